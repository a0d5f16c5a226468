/* What every command shares: help, options, bad input, and where and how output goes. */
#include <string.h>

#include "tests/cli/harness.h"

static void help_and_version_go_to_standard_output(void **state) {
    (void)state;
    const reply overview = NMREPLAY("--help");
    assert_int_equal(overview.status, 0);
    assert_contains(overview.out, "list FILE...");
    assert_string_equal(overview.err, "");

    const reply help = NMREPLAY("help", "run");
    assert_int_equal(help.status, 0);
    assert_contains(help.out, "-a, --arg VALUE");
    assert_string_equal(NMREPLAY("run", "--help").out, help.out);
    assert_string_equal(NMREPLAY("--version").out, "nmreplay " NMR_VERSION "\n");
}

static void bad_usage_names_the_word_at_fault(void **state) {
    (void)state;
    assert_refused(NMREPLAY(NULL), "Usage:");
    assert_refused(NMREPLAY("frobnicate"), "unknown command 'frobnicate'");
    assert_refused(NMREPLAY("run"), "needs a FILE");
    assert_refused(NMREPLAY("run", "numbers.txt", "5"), "'5' follows");
    assert_refused(NMREPLAY("run", "numbers.txt", "--frob"), "unknown option '--frob'");
    assert_refused(NMREPLAY("run", "numbers.txt", "--jso"), "unknown option '--jso'");
    assert_refused(NMREPLAY("run", "numbers.txt", "-a"), "'-a' needs VALUE");
    assert_refused(NMREPLAY("run", "numbers.txt", "--json=1"), "takes no value");
    assert_refused(NMREPLAY("run", "numbers.txt", "--seed", "-1"), "--seed takes a whole number");
    assert_refused(NMREPLAY("run", "numbers.txt", "--max-instructions", "0"), "from 1 to");
    assert_refused(NMREPLAY("run", "numbers.txt", "--entry", "x"), "unverified or ic-miss");
    assert_refused(NMREPLAY("run", "numbers.txt", "--static", "A.b"), "CLASS.FIELD=VALUE");
    assert_refused(NMREPLAY("run", "numbers.txt", "--engine", "steam"), "steam");
    assert_refused(NMREPLAY("show", "numbers.txt", "--vm", "colour=red"), "colour");
    assert_refused(NMREPLAY("show", "numbers.txt", "--sig", "(int)"), "descriptor");
}

static void options_may_come_before_or_after_the_file(void **state) {
    (void)state;
    const reply after = NMREPLAY("run", "numbers.txt", "-m", "*::gcd", "-a", "-6", "-a", "-4");
    assert_contains(after.out, "returned -2");
    assert_string_equal(
        NMREPLAY("run", "-a-6", "--method=*::gcd", "--arg", "-4", "--", "numbers.txt").out,
        after.out);
}

static void an_input_without_code_gets_the_flags_that_print_it(void **state) {
    (void)state;
    write_text("empty.txt", "Hello, world\n");
    static const char *const commands[] = {"list", "show", "run"};
    for (size_t i = 0; i < sizeof(commands) / sizeof(*commands); i++) {
        const reply got = NMREPLAY(commands[i], "empty.txt", "--json");
        assert_refused(got, "empty.txt:");
        assert_contains(got.err, "-XX:CompileCommand=print");
        assert_refused(NMREPLAY(commands[i], "absent.txt"), "absent.txt:");
        assert_refused(NMREPLAY(commands[i], "numbers.txt", "-m", "No::such"), "numbers.txt:");
    }
}

static void a_truncated_nmethod_is_listed_shown_and_run_as_far_as_it_goes(void **state) {
    (void)state;
    char *text = read_file("numbers.txt");
    const char *entry = strstr(text, "[Verified Entry Point]");
    assert_non_null(entry);
    const char *cut = strchr(strstr(entry, "\n  0x") + 1, '\n');
    write_file("cut.txt", text, (size_t)(cut + 1 - text));

    assert_json(document_of(NMREPLAY("list", "cut.txt", "--json"), 0), "nmethods.0.complete",
                "false");
    assert_contains(NMREPLAY("show", "cut.txt").out, "incomplete");
    const reply got = NMREPLAY("run", "cut.txt");
    assert_int_equal(got.status, 3);
    assert_contains(got.out, "the listing lacks these bytes");
}

static void wrong_arguments_are_refused(void **state) {
    (void)state;
    const reply malformed = NMREPLAY("run", "numbers.txt", "-m", "*::gcd", "-a", "12x");
    assert_refused(malformed, "12x");
    assert_contains(malformed.err, "numbers.txt:");
    assert_refused(NMREPLAY("run", "numbers.txt", "-m", "*::gcd", "-a", "1.5"), "1.5");
    assert_refused(NMREPLAY("run", "numbers.txt", "-m", "*::gcd", "-a1", "-a2", "-a3"), "argument");
    assert_refused(NMREPLAY("run", "numbers.txt", "-m", "*::sum", "-a", "#4"), "#4");
    assert_refused(NMREPLAY("run", "checksum.txt", "-a", "{nosuch=1}", "--json", "--trace"),
                   "nosuch");
}

static void a_dash_is_standard_input(void **state) {
    (void)state;
    const setting piped = {.input = "numbers.txt"};
    assert_string_equal(NMREPLAY_WITH(piped, "list", "-").out, NMREPLAY("list", "numbers.txt").out);
    assert_contains(NMREPLAY_WITH(piped, "run", "-", "-m", "*::gcd", "-a6", "-a4").out,
                    "returned 2");
    assert_refused(NMREPLAY_WITH(piped, "run", "-", "--case", "-"), "both be standard input");
}

static void colour_is_for_terminals_and_yields_to_no_color(void **state) {
    (void)state;
    const setting terminal = {.terminal = true};
    const setting refusing = {.terminal = true, .no_color = "1"};
    const setting indifferent = {.terminal = true, .no_color = ""};
    assert_lacks(NMREPLAY("run", "numbers.txt").out, "\033");
    assert_contains(NMREPLAY_WITH(terminal, "run", "numbers.txt").out, "\033[");
    assert_contains(NMREPLAY_WITH(indifferent, "run", "numbers.txt").out, "\033[");
    assert_lacks(NMREPLAY_WITH(refusing, "run", "numbers.txt").out, "\033");
    assert_lacks(NMREPLAY_WITH(terminal, "run", "numbers.txt", "--json", "--trace").out, "\033");
}

static void control_characters_are_dropped_from_dumps_and_escaped_in_names(void **state) {
    (void)state;
    write_edited("odd.txt", "numbers.txt", "gcd", "g\033c\xff\xc2\x9b");
    static const char *const commands[] = {"list", "show", "run"};
    for (size_t i = 0; i < sizeof(commands) / sizeof(*commands); i++) {
        const reply text = NMREPLAY(commands[i], "odd.txt", "-m", "Numbers::g*");
        assert_contains(text.out, "Numbers::g\u00ff");
        assert_lacks(text.out, "\033");
        json_t *document =
            document_of(NMREPLAY(commands[i], "odd.txt", "-m", "Numbers::g*", "--json"), 0);
        assert_json(document, i == 0 ? "nmethods.0.method" : "method", "'Numbers::g\u00ff'");
    }
    static const char odd_name[] = "g\033c\xff\xc2\x9b";
    write_edited(odd_name, "numbers.txt", "gcd", "gcd");
    assert_contains(NMREPLAY("list", odd_name, "odd.txt").out, "g\\x1bc\\xff\\u009b");
    assert_json(document_of(NMREPLAY("list", odd_name, "--json"), 0), "nmethods.0.file",
                "'g\\u001bc\\ufffd\\u009b'");
}

static void a_failed_write_is_an_error(void **state) {
    (void)state;
    const setting full = {.output = "/dev/full"};
    assert_refused(NMREPLAY_WITH(full, "list", "numbers.txt"), "cannot write");
    assert_refused(NMREPLAY_WITH(full, "run", "numbers.txt", "--json"), "cannot write");
    assert_refused(NMREPLAY("run", "numbers.txt", "--save-case", "no/case.json"), "no/case.json:");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_and_version_go_to_standard_output),
        cmocka_unit_test(bad_usage_names_the_word_at_fault),
        cmocka_unit_test(options_may_come_before_or_after_the_file),
        cmocka_unit_test(an_input_without_code_gets_the_flags_that_print_it),
        cmocka_unit_test(a_truncated_nmethod_is_listed_shown_and_run_as_far_as_it_goes),
        cmocka_unit_test(wrong_arguments_are_refused),
        cmocka_unit_test(a_dash_is_standard_input),
        cmocka_unit_test(colour_is_for_terminals_and_yields_to_no_color),
        cmocka_unit_test(control_characters_are_dropped_from_dumps_and_escaped_in_names),
        cmocka_unit_test(a_failed_write_is_an_error),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
