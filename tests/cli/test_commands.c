/* The commands list, show and run, on the example dumps and on bare bytes. */
#include <string.h>

#include "tests/cli/harness.h"

#define GCD "run", "numbers.txt", "-m", "Numbers::gcd"
#define SUM "run", "numbers.txt", "-m", "Numbers::sum"
#define WRITE_CODE(path, bytes) write_file((path), (bytes), sizeof(bytes) - 1)

static void list_has_a_line_or_a_record_for_each_nmethod(void **state) {
    (void)state;
    const char *lines = NMREPLAY("list", "numbers.txt").out;
    size_t line_count = 0;
    for (const char *end = strchr(lines, '\n'); end != NULL; end = strchr(end + 1, '\n')) {
        line_count++;
    }
    json_t *all = document_of(NMREPLAY("list", "numbers.txt", "--json"), 0);
    assert_int_equal(json_array_size(json_at(all, "nmethods")), line_count);

    json_t *some =
        document_of(NMREPLAY("list", "numbers.txt", "checksum.txt", "-m", "*::sum", "--json"), 0);
    assert_int_equal(json_array_size(json_at(some, "nmethods")), 2);
    assert_json(some, "nmethods.0.method", "'Numbers::sum'");
    assert_json(some, "nmethods.1.method", "'Checksum::sum'");
    assert_json(some, "nmethods.1.index", "0");
    assert_json(some, "nmethods.1.compiler", "'c2'");
    assert_json(some, "nmethods.1.osr", "false");
    assert_json(some, "nmethods.1.complete", "true");
    assert_true(json_is_integer(json_at(some, "nmethods.1.id")));
}

static void an_unusable_file_does_not_hide_the_others(void **state) {
    (void)state;
    const reply got = NMREPLAY("list", "absent.txt", "checksum.txt", "--json");
    assert_json(document_of(got, 2), "nmethods.0.method", "'Checksum::sum'");
    assert_contains(got.err, "absent.txt");
}

static void a_choice_among_several_is_told_on_standard_error(void **state) {
    (void)state;
    assert_contains(NMREPLAY("show", "numbers.txt").err, "2 nmethods match");
    assert_string_equal(NMREPLAY("show", "numbers.txt", "--index", "0").err, "");
}

static void show_has_the_profile_and_the_code_in_either_syntax(void **state) {
    (void)state;
    const reply att = NMREPLAY("show", "numbers.txt", "-m", "*::gcd", "--vm", "gc=g1");
    assert_contains(att.out, "Numbers::gcd(II)I");
    assert_contains(att.out, "given");
    assert_contains(att.out, "%rsp");
    assert_contains(att.out, "div0_check");
    const reply intel = NMREPLAY("show", "numbers.txt", "-m", "*::gcd", "--syntax", "intel");
    assert_contains(intel.out, "sub rsp, ");

    json_t *document = document_of(NMREPLAY("show", "checksum.txt", "--json"), 0);
    assert_json(document, "code.0.offset", "0");
    assert_json(document, "fields.0.object", "'this'");
    assert_true(json_is_string(json_at(document, "profile.0.source")));
}

static void a_return_has_every_key(void **state) {
    (void)state;
    json_t *run = document_of(NMREPLAY(GCD, "-a", "1071", "-a", "462", "--json"), 0);
    assert_json(run, "outcome", "'return'");
    assert_json(run, "value", "'21'");
    assert_json(run, "args", "['1071', '462']");
    assert_json(run, "exception", "null");
    assert_json(run, "trap", "null");
    assert_json(run, "fault", "null");
    assert_json(run, "invented", "[]");
    assert_json(run, "findings", "[]");
    assert_true(json_integer_value(json_at(run, "instructions")) > 0);
    assert_true(json_integer_value(json_at(run, "loop_polls")) > 0);
}

static void a_trap_is_an_outcome_with_frames(void **state) {
    (void)state;
    json_t *run = document_of(NMREPLAY(SUM, "-a", "null", "-a", "3", "--json"), 0);
    assert_json(run, "outcome", "'trap'");
    assert_json(run, "value", "null");
    assert_json(run, "trap.frames.0.method", "'Numbers::sum'");
    assert_true(json_integer_value(json_at(run, "trap.request")) < 0);
    assert_null(json_object_get(json_at(run, "trap.frames.0"), "locals")); /* the dump has none */

    const reply text = NMREPLAY(SUM, "-a", "null", "-a", "3");
    assert_contains(text.out, json_string_value(json_at(run, "trap.reason")));
    assert_contains(text.out, "at Numbers::sum @ bci");
}

static void an_inline_cache_miss_is_an_outcome(void **state) {
    (void)state;
    json_t *run = document_of(NMREPLAY("run", "checksum.txt", "--entry", "ic-miss", "--json"), 0);
    assert_json(run, "outcome", "'ic_miss'");
}

static void armed_polls_are_taken(void **state) {
    (void)state;
    assert_json(document_of(NMREPLAY(GCD, "-a9", "-a6", "--json"), 0), "safepoints", "0");
    json_t *run = document_of(NMREPLAY(GCD, "-a9", "-a6", "--polls-armed", "--json"), 0);
    assert_json(run, "value", "'3'");
    assert_int_equal(json_integer_value(json_at(run, "safepoints")),
                     json_integer_value(json_at(run, "loop_polls")) + 1);
}

static void bare_bytes_run_with_a_signature(void **state) {
    (void)state;
    WRITE_CODE("add.bin", "\x8d\x04\x16\xc3"); /* lea eax, [rsi+rdx]; ret */
    json_t *run = document_of(
        NMREPLAY("run", "--raw", "add.bin", "--sig", "(II)I", "-a2", "-a", "-5", "--json"), 0);
    assert_json(run, "value", "'-3'");
    assert_json(run, "instructions", "2");
}

static void an_unknown_return_type_shows_the_registers(void **state) {
    (void)state;
    WRITE_CODE("seven.bin", "\xb8\x07\x00\x00\x00\xc3"); /* mov eax, 7; ret */
    const reply got = NMREPLAY("run", "--raw", "seven.bin");
    assert_contains(got.out, "rax   0x0000000000000007");
    assert_contains(got.out, "--sig");
    assert_json(document_of(NMREPLAY("run", "--raw", "seven.bin", "--json"), 0), "rax", "'0x7'");
}

static void a_run_that_cannot_finish_exits_with_3(void **state) {
    (void)state;
    WRITE_CODE("spin.bin", "\xeb\xfe"); /* jmp . */
    json_t *spin =
        document_of(NMREPLAY("run", "--raw", "spin.bin", "--sig", "()V", "--max-instructions", "50",
                             "--skip-rules", "poll", "--json"),
                    3);
    assert_json(spin, "outcome", "'limit'");
    assert_json(spin, "instructions", "50");

    WRITE_CODE("peek.bin", "\x48\x8b\x06\xc3"); /* mov rax, [rsi]; ret */
    json_t *peek = document_of(
        NMREPLAY("run", "--raw", "peek.bin", "--sig", "(J)J", "-a", "0x123456789000", "--json"), 3);
    assert_json(peek, "outcome", "'fault'");
    assert_json(peek, "fault.address", "'0x123456789000'");

    WRITE_CODE("clock.bin", "\x90\x0f\x31\xc3"); /* nop; rdtsc; ret */
    const reply clock = NMREPLAY("run", "--raw", "clock.bin", "--sig", "()I");
    assert_int_equal(clock.status, 3);
    assert_contains(clock.out, "unsupported");
    assert_contains(clock.out, "rdtsc");
    assert_contains(clock.out, "Last instructions");
}

static void a_call_stops_the_run_unless_it_is_mocked(void **state) {
    (void)state;
    /* push rbp; call far away; inc eax; pop rbp; ret */
    WRITE_CODE("call.bin", "\x55\xe8\x00\x00\x10\x00\xff\xc0\x5d\xc3");
#define CALLER "run", "--raw", "call.bin", "--sig", "()I", "--json"
    assert_json(document_of(NMREPLAY(CALLER), 3), "outcome", "'unsupported'");
    assert_json(document_of(NMREPLAY(CALLER, "--mock", "+0x1=41"), 0), "value", "'42'");
    assert_json(document_of(NMREPLAY(CALLER, "--mock-throw", "*=java.io.IOException"), 0),
                "exception", "'java.io.IOException'");
}

static void a_trace_speaks_java_unless_asked_for_instructions(void **state) {
    (void)state;
    const reply java = NMREPLAY(SUM, "-a", "int[]{5, 6}", "-a", "2", "--trace");
    assert_contains(java.out, "arg0.length -> 2");
    assert_contains(java.out, "arg0[1] -> 6");
    assert_contains(java.out, "bci ");
    assert_lacks(java.out, "rsp");
    assert_contains(NMREPLAY(SUM, "-a", "int[]{5, 6}", "-a2", "--trace=instructions").out, "%rsp");

    json_t *run = document_of(NMREPLAY(GCD, "-a9", "-a6", "--trace=instructions", "--json"), 0);
    json_int_t steps = 0;
    for (size_t i = 0; i < json_array_size(json_at(run, "trace")); i++) {
        json_t *event = json_at(json_array_get(json_at(run, "trace"), i), "event");
        steps += strcmp(json_string_value(event), "step") == 0;
    }
    assert_int_equal(steps, json_integer_value(json_at(run, "instructions")));
}

static void inventions_are_listed_and_depend_on_the_seed_alone(void **state) {
    (void)state;
    const reply first = NMREPLAY(SUM, "--seed", "7", "--trace", "--json");
    assert_true(json_array_size(json_at(document_of(first, 0), "invented")) > 0);
    assert_string_equal(NMREPLAY(SUM, "--seed", "7", "--trace", "--json").out, first.out);
    assert_string_not_equal(NMREPLAY(SUM, "--seed", "7").out, NMREPLAY(SUM, "--seed", "8").out);
}

static void a_saved_case_repeats_its_run(void **state) {
    (void)state;
    const reply got = NMREPLAY(SUM, "--seed", "3", "--polls-armed", "--save-case", "c", "--json");
    json_t *first = document_of(got, 0);
    write_text("whole", got.out);
    static const char *const files[] = {"c", "whole"};
    static const char *const keys[] = {"outcome", "value", "args", "instructions", "safepoints"};
    for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++) {
        json_t *again = document_of(NMREPLAY(SUM, "--case", files[i], "--seed", "4", "--json"), 0);
        for (size_t key = 0; key < sizeof(keys) / sizeof(*keys); key++) {
            assert_true(json_equal(json_at(first, keys[key]), json_at(again, keys[key])));
        }
    }
}

static void options_override_a_saved_case(void **state) {
    (void)state;
    write_text("c", "{\"format\": 1, \"args\": [\"12\", \"18\"]}");
    assert_json(document_of(NMREPLAY(GCD, "--case", "c", "--json"), 0), "value", "'6'");
    assert_json(document_of(NMREPLAY(GCD, "--case", "c", "-a27", "--json"), 0), "value", "'9'");
    write_text("bad.json", "{\"args\": [\"12x\"]}");
    assert_refused(NMREPLAY(GCD, "--case", "bad.json"), "bad.json:");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(list_has_a_line_or_a_record_for_each_nmethod),
        cmocka_unit_test(an_unusable_file_does_not_hide_the_others),
        cmocka_unit_test(a_choice_among_several_is_told_on_standard_error),
        cmocka_unit_test(show_has_the_profile_and_the_code_in_either_syntax),
        cmocka_unit_test(a_return_has_every_key),
        cmocka_unit_test(a_trap_is_an_outcome_with_frames),
        cmocka_unit_test(an_inline_cache_miss_is_an_outcome),
        cmocka_unit_test(armed_polls_are_taken),
        cmocka_unit_test(bare_bytes_run_with_a_signature),
        cmocka_unit_test(an_unknown_return_type_shows_the_registers),
        cmocka_unit_test(a_run_that_cannot_finish_exits_with_3),
        cmocka_unit_test(a_call_stops_the_run_unless_it_is_mocked),
        cmocka_unit_test(a_trace_speaks_java_unless_asked_for_instructions),
        cmocka_unit_test(inventions_are_listed_and_depend_on_the_seed_alone),
        cmocka_unit_test(a_saved_case_repeats_its_run),
        cmocka_unit_test(options_override_a_saved_case),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
