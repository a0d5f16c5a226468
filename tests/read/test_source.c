/* The lines that the source gives, for inputs small enough to spell out. */
#include <string.h>

#include "loader/read/source/lines.h"
#include "tests/read/reading.h"
#include "tests/read/resave.h"

/* Each line as `number:text|`, and then any error. */
static const char *lines_of_text(nmr_text text) {
    nmr_lines lines;
    nmr_text line;
    nmr_error error;
    const char *all = "";
    bool read = true;
    nmr_lines_open_text(&lines, text, "log");
    while ((read = nmr_lines_next(&lines, &line, &error)) && line.data != NULL) {
        all = format_text("%s%d:%.*s|", all, (int)lines.number, (int)line.length, line.data);
    }
    nmr_lines_close(&lines);
    return read ? all : format_text("%s%s", all, error.message);
}

static const char *lines_of(const char *text) {
    return lines_of_text(nmr_text_of(text));
}

static void assert_unchanged(const char *text) {
    const char *expected = "";
    int number = 0;
    for (const char *line = text; *line != '\0'; line = strchr(line, '\n') + 1) {
        expected = format_text("%s%d:%.*s|", expected, ++number, (int)strcspn(line, "\n"), line);
    }
    assert_string_equal(lines_of(text), expected);
}

static void a_progress_bar_does_not_change_the_numbers_of_lines(void **state) {
    (void)state;
    assert_string_equal(lines_of("1%\r2%\ra\nb"), "1:1%|1:2%|1:a|2:b|");
    assert_string_equal(lines_of("a\rb\r"), "1:a|2:b|");
}

static void bytes_that_are_not_utf8_are_read_as_windows_1252(void **state) {
    (void)state;
    assert_string_equal(lines_of("caf\xe9 \x91x\x92\xa0y \xc3\xa9"), "1:café 'x' y é|");
    /* An overlong form, a surrogate, a number past the last, and a cut sequence. */
    assert_string_equal(lines_of("\xc0\xaf \xed\xb0\xb0 \xf4\xb0\xb0\xb0 \xe2\xb0"),
                        "1:À¯ í°° ô°°° â°|");
}

static void utf16_has_surrogate_pairs_and_may_follow_plain_text(void **state) {
    (void)state;
    static const char pairs[] = "\xff\xfe\x3d\xd8\x00\xde\x3d\xd8x\0";
    static const char appended[] = "plain text\n\xff\xfex\0\r\0\n\0y\0";
    assert_string_equal(lines_of_text((nmr_text){pairs, sizeof(pairs) - 1}),
                        "1:\U0001f600\ufffdx|");
    assert_string_equal(lines_of_text((nmr_text){appended, sizeof(appended) - 1}),
                        "1:plain text|2:x|3:y|");
}

static void damaged_gzip_is_an_error_after_the_lines_that_it_gave(void **state) {
    (void)state;
    nmr_arena arena = {0};
    const nmr_text packed = resaved(&arena, resaving_named("gzip"), nmr_text_of("a\nb\n"));
    char *copy = nmr_text_copy(&arena, packed);
    assert_string_equal(lines_of_text((nmr_text){copy, packed.length + 1}), "1:a|2:b|");
    assert_contains(lines_of_text((nmr_text){copy, packed.length - 1}),
                    "2:b|the gzip data is cut short");
    copy[packed.length - 6] ^= 1; /* in the checksum */
    assert_contains(lines_of_text((nmr_text){copy, packed.length}), "the gzip data is corrupt");
    nmr_arena_free(&arena);
}

static void a_string_constant_keeps_what_looks_like_markup(void **state) {
    (void)state;
    assert_unchanged("  0x00007f0000001000: ;   {oop(\"&lt;a&amp; `b` \\[ <tty> ``` x\"{0x10})}\n");
    assert_string_equal(lines_of("; {oop(&quot;&amp;lt; `b` &lt;tty&gt;&quot;)}"),
                        "1:; {oop(\"&lt; `b` <tty>\")}|");
}

static void an_element_gets_a_line_of_its_own(void **state) {
    (void)state;
    assert_string_equal(lines_of("code: 15<nmethod method='A &lt;init&gt;'/>\nA::<init>"),
                        "1:code: 15|1:<nmethod method='A <init>'/>|2:A::<init>|");
}

static void listings_of_two_threads_are_taken_apart(void **state) {
    (void)state;
    assert_string_equal(
        lines_of("<writer thread='1'/>\n"
                 "Decoding compiled method 0x1:\n"
                 "  # {method} &ap\n"
                 "<writer thread='2'/>\n"
                 "Decoding compiled method 0x2:\n"
                 "  0x00002000: ret\n"
                 "<writer thread='1'/>\n"
                 "os;m&apos;\n"
                 "<nmethod id='1'/>\n"
                 "<writer thread='2'/>\n"
                 "  0x00002001: hlt\n"),
        "1:<writer thread='1'/>|2:Decoding compiled method 0x1:|"
        "3:  # {method} 'm'|9:<nmethod id='1'/>|4:<writer thread='2'/>|"
        "5:Decoding compiled method 0x2:|6:  0x00002000: ret|11:  0x00002001: hlt|");
}

static void labels_before_addresses_are_not_taken_for_a_prefix(void **state) {
    (void)state;
    assert_unchanged("stack at sp + 0 slots: 0x00007f0000001000: f+0x10 in libc.so\n"
                     "stack at sp + 1 slots: 0x00007f0000081000: g+0x10 in libc.so\n"
                     "stack at sp + 2 slots: 0x00007f00000a1000: h+0x10 in libc.so\n");
    assert_unchanged(" @0x00007f0000001000: b02d\n @0x00007f0000001002: 0013\n"
                     " @0x00007f0000001004: 6400\n");
    assert_unchanged(" 1.5%  0x00001000: nop\n 2.5%  0x00001001: nop\n 0.5%  0x00001002: nop\n");
    assert_unchanged("-  0x00001000: nop\n-  0x00001001: nop\n-  0x00001002: nop\n");
}

static void a_prefix_ends_where_the_lines_that_have_it_do(void **state) {
    (void)state;
    assert_string_equal(lines_of("1: 0x00001000: nop\n2: 0x00001001: nop\n3: 0x00001002: ret\n"
                                 "[Entry Point]\n12: text\n"),
                        "1:0x00001000: nop|2:0x00001001: nop|3:0x00001002: ret|"
                        "4:[Entry Point]|5:12: text|");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_progress_bar_does_not_change_the_numbers_of_lines),
        cmocka_unit_test(bytes_that_are_not_utf8_are_read_as_windows_1252),
        cmocka_unit_test(utf16_has_surrogate_pairs_and_may_follow_plain_text),
        cmocka_unit_test(damaged_gzip_is_an_error_after_the_lines_that_it_gave),
        cmocka_unit_test(a_string_constant_keeps_what_looks_like_markup),
        cmocka_unit_test(an_element_gets_a_line_of_its_own),
        cmocka_unit_test(listings_of_two_threads_are_taken_apart),
        cmocka_unit_test(labels_before_addresses_are_not_taken_for_a_prefix),
        cmocka_unit_test(a_prefix_ends_where_the_lines_that_have_it_do),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
