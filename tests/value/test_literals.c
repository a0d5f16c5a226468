/* The value syntax: what it takes, what it prints, and what it refuses. */
#include "tests/value/fixture.h"

typedef struct pair {
    const char *written;
    const char *expected;
} pair;

static void assert_reprinted(nmr_arena *arena, const pair *pairs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *expected = pairs[i].expected != NULL ? pairs[i].expected : pairs[i].written;
        assert_string_equal(nmr_value_print(arena, parsed(arena, pairs[i].written)), expected);
        assert_string_equal(nmr_value_print(arena, parsed(arena, expected)), expected);
    }
}

static void canonical_literals_print_as_written(void **state) {
    static const char *const literals[] = {
        "42",
        "-7L",
        "1.5",
        "1.5f",
        "1.0E-300",
        "NaN",
        "NaNf",
        "-Infinity",
        "Infinityf",
        "-0.0",
        "'c'",
        "'\\''",
        "'\"'",
        "true",
        "null",
        "?",
        "\"text\"",
        "\"é😀'\\\"\\n\\u001b\\ud800\"",
        "int[]{1, 2, 3}",
        "long[]{1L, ?}",
        "int[1000]",
        "int[]{}",
        "String[17][]",
        "Object[]{null, {}}",
        "Point{x=1, y=2}",
        "{next={next=null}}",
        "{@16=5L}",
        "#1={next=#1}",
        "#7=int[]{0}",
        "native byte[]{1, 2}",
        "native byte[2147483648]",
        "int[1000000]{[5]=7}",
        "native long[1099511627776]{[1099511627775]=-1L}",
        "a.B$C{this$0=null}",
        "Foo$$Lambda/0x00007f{}",
        "Foo$$Lambda+0x00007f{}",
        "NaN{}",
        "{größe=1}",
    };
    for (size_t i = 0; i < NMR_COUNT(literals); i++) {
        assert_reprinted(*state, &(pair){.written = literals[i]}, 1);
    }
}

static void what_users_paste_is_taken(void **state) {
    static const pair pairs[] = {
        {"0x1f", "31"},
        {"0b101", "5"},
        {"+1_000_000l", "1000000L"},
        {"-2147483648", "-2147483648"},
        {"2147483648", "2147483648L"},
        {"-9223372036854775808", "-9223372036854775808L"},
        {"Integer.MIN_VALUE", "-2147483648"},
        {"1e3", "1000.0"},
        {".5F", "0.5f"},
        {"2d", "2.0"},
        {"0x1.8p1", "3.0"},
        {"'\\u0041'", "'A'"},
        {"\"\\101\\s\\0\"", "\"A \\u0000\""},
        {"\"\\ud83d\\ude00\"", "\"😀\""},
        {" new int [ ] {\r\n\t1 , 2 , } ", "int[]{1, 2}"},
        {"Point { x = 1, }", "Point{x=1}"},
        {"{@0x10=1}", "{@16=1}"},
        {"long[]{1, 2}", "long[]{1L, 2L}"},
        {"float[]{1, 0.1}", "float[]{1.0f, 0.1f}"},
        {"char[]{65, 'b'}", "char[]{'A', 'b'}"},
        {"boolean[]{0, true, 0x02}", "boolean[]{false, true, 0x02}"},
        {"byte[]{0xff, -128}", "byte[]{-1, -128}"},
        {"int[3]", "int[]{0, 0, 0}"},
        {"int[4]{7, [2]=8}", "int[]{7, 0, 8, 0}"},
        {"int[][]{int[]{1}, {2, 3}}", "int[][]{int[]{1}, int[]{2, 3}}"},
        {"int[2][]", "int[][]{null, null}"},
        {"int[2][1]", "int[][]{int[]{0}, int[]{0}}"},
        {"{a=#1, b=#1={}}", "{a=#1={}, b=#1}"},
    };
    assert_reprinted(*state, pairs, NMR_COUNT(pairs));
}

/* From the specifications of Double.toString and Float.toString, and their classes' constants. */
static void floating_point_prints_as_java_specifies(void **state) {
    static const pair pairs[] = {
        {"0x1.fffffffffffffp1023", "1.7976931348623157E308"},
        {"0x1p-1022", "2.2250738585072014E-308"},
        {"0x1p-1074", "4.9E-324"},
        {"0x1p-1073", "9.9E-324"},
        {"0x1.fffffep127f", "3.4028235E38f"},
        {"0x1p-126f", "1.1754944E-38f"},
        {"0x1p-149f", "1.4E-45f"},
        {"0x1p-44", "5.684341886080802E-14"},
        {"2e23", "2.0E23"},
        {"1e23", "1.0E23"},
        {"123e-5", "0.00123"},
        {"123e2", "12300.0"},
        {"123e-1", "12.3"},
        {"123e-21", "1.23E-19"},
        {"0.001", "0.001"},
        {"0.0009999", "9.999E-4"},
        {"9999999.0", "9999999.0"},
        {"10000000.0", "1.0E7"},
        {"0.30000000000000004", "0.30000000000000004"},
        {"16777217f", "1.6777216E7f"},
    };
    assert_reprinted(*state, pairs, NMR_COUNT(pairs));

    nmr_buffer text = {.arena = *state};
    nmr_primitive_print(&text, NMR_TYPE_DOUBLE, UINT64_C(0xfff8000000000123));
    assert_string_equal(nmr_buffer_string(&text), "NaN");
}

static void a_literal_takes_the_type_of_its_slot(void **state) {
    static const struct {
        const char *literal;
        nmr_type type;
        uint64_t bits;
    } conversions[] = {
        {"-1", NMR_TYPE_LONG, UINT64_MAX},
        {"0xffffffff", NMR_TYPE_INT, UINT64_MAX},
        {"0xffffffff", NMR_TYPE_LONG, UINT32_MAX},
        {"0x80", NMR_TYPE_BYTE, (uint64_t)-128},
        {"0x7fc00001", NMR_TYPE_FLOAT, 0x7fc00001},
        {"2", NMR_TYPE_FLOAT, 0x40000000},
        {"2.0", NMR_TYPE_INT, 2},
        {"5L", NMR_TYPE_SHORT, 5},
        {"65535", NMR_TYPE_CHAR, 65535},
        {"'A'", NMR_TYPE_INT, 65},
        {"true", NMR_TYPE_BYTE, 1},
        {"true", NMR_TYPE_INT, 1},
        {"1", NMR_TYPE_BOOLEAN, 1},
        {"NaN", NMR_TYPE_FLOAT, 0x7fc00000},
        {"1.5f", NMR_TYPE_DOUBLE, UINT64_C(0x3ff8000000000000)},
        /* Just above halfway between two floats: by way of double it would round down. */
        {"1.00000005960464477539062500001", NMR_TYPE_FLOAT, 0x3f800001},
    };
    for (size_t i = 0; i < NMR_COUNT(conversions); i++) {
        nmr_error error;
        uint64_t bits = 0;
        assert_true(nmr_value_convert(parsed(*state, conversions[i].literal), conversions[i].type,
                                      &bits, &error));
        assert_int_equal(bits, conversions[i].bits);
    }
}

static void a_conversion_that_would_change_the_value_is_refused(void **state) {
    static const struct {
        const char *literal;
        nmr_type type;
    } refused[] = {
        {"128", NMR_TYPE_BYTE},
        {"1.5", NMR_TYPE_INT},
        {"2147483648", NMR_TYPE_INT},
        {"-1", NMR_TYPE_CHAR},
        {"2", NMR_TYPE_BOOLEAN},
        {"0xffffffffL", NMR_TYPE_INT},
        {"16777217", NMR_TYPE_FLOAT},
        {"1e300", NMR_TYPE_FLOAT},
        {"1e-300", NMR_TYPE_FLOAT},
        {"NaN", NMR_TYPE_LONG},
        {"1e19", NMR_TYPE_LONG},
        {"true", NMR_TYPE_DOUBLE},
        {"null", NMR_TYPE_INT},
        {"1", NMR_TYPE_REFERENCE},
        {"Long.MAX_VALUE", NMR_TYPE_DOUBLE},
    };
    for (size_t i = 0; i < NMR_COUNT(refused); i++) {
        nmr_error error;
        uint64_t bits = 0;
        assert_false(
            nmr_value_convert(parsed(*state, refused[i].literal), refused[i].type, &bits, &error));
        assert_says(&error, refused[i].literal);
        assert_says(&error, nmr_type_name(refused[i].type));
    }
}

static void a_wrong_literal_gets_its_column_and_cause(void **state) {
    static const pair wrong[] = {
        {"", "column 1: expected a value"},
        {"12abc", "`12abc`, column 1: malformed number"},
        {"1 2", "column 3: unexpected text"},
        {"010", "octal"},
        {"9223372036854775808", "too large"},
        {"1e999", "range of double"},
        {"1e39f", "range of float"},
        {"'ab'", "one UTF-16 unit"},
        {"\"é\\q\"", "column 4: bad escape"},
        {"\"\\u12\"", "bad escape"},
        {"\"open", "closing quote"},
        {"\"\xff\"", "not UTF-8"},
        {"{1, 2}", "an array needs its type"},
        {"{x=1", "column 5: expected `,` or `}`"},
        {"{x=1, x=2}", "column 7: this field is given twice"},
        {"int[]", "a length or elements"},
        {"int[-1]", "expected a length"},
        {"int[2147483648]", "from 0 to 2147483647"},
        {"int[1]{1, 2}", "past the end"},
        {"int[9]{[5]=1, [2]=1}", "an index from 6"},
        {"int[1000][1000][1000]", "more than 100000 arrays"},
        {"byte[]{1, 300}", "column 11: 300 is not a value of type byte"},
        {"Object[]{1}", "not a value of type Object"},
        {"int[][]{long[]{}}", "not a value of type int[]"},
        {"native Object[2]", "primitives"},
        {"#1=5", "can have a label"},
        {"{a=#1={}, b=#1={}}", "defined twice"},
        {"{a=#3}", "#3 is used but not defined"},
    };
    for (size_t i = 0; i < NMR_COUNT(wrong); i++) {
        nmr_error error;
        assert_null(nmr_value_parse(*state, wrong[i].written, NULL, &error));
        assert_says(&error, wrong[i].expected);
    }
}

static void labels_reach_across_the_literals_of_a_case(void **state) {
    nmr_labels labels = {0};
    nmr_error error;
    const nmr_value *values[] = {nmr_value_parse(*state, "{a=#2}", &labels, &error), NULL, NULL};
    assert_null(nmr_labels_find(&labels, 2));
    assert_false(nmr_labels_check(&labels, &error));

    values[2] = nmr_value_parse(*state, "#2={x=1}", &labels, &error);
    assert_true(nmr_labels_check(&labels, &error));
    assert_ptr_equal(nmr_labels_find(&labels, 2), values[2]);

    const char *texts[NMR_COUNT(values)];
    assert_true(nmr_values_print(*state, values, NMR_COUNT(values), texts));
    assert_string_equal(texts[0], "{a=#2={x=1}}");
    assert_null(texts[1]);
    assert_string_equal(texts[2], "#2");
}

static void a_fresh_label_avoids_those_that_were_given(void **state) {
    nmr_value *value = parsed(*state, "{a={}, b=null, c=#1={}}");
    value->fields.items[1].value = value->fields.items[0].value;
    assert_string_equal(nmr_value_print(*state, value), "{a=#2={}, b=#2, c=#1={}}");
}

static const char *nested_list(nmr_arena *arena, size_t depth) {
    nmr_buffer text = {.arena = arena};
    for (size_t i = 0; i < depth; i++) {
        nmr_buffer_add(&text, "{next=");
    }
    nmr_buffer_add(&text, "null");
    for (size_t i = 0; i < depth; i++) {
        nmr_buffer_add(&text, "}");
    }
    return nmr_buffer_string(&text);
}

static void nesting_is_taken_up_to_the_limit(void **state) {
    nmr_error error;
    assert_non_null(nmr_value_parse(*state, nested_list(*state, 1000), NULL, &error));
    assert_null(nmr_value_parse(*state, nested_list(*state, 1001), NULL, &error));
    assert_says(&error, "limit of 1000");
}

static void a_list_of_any_depth_prints(void **state) {
    enum {
        DEPTH = 100000
    };
    nmr_value *head = parsed(*state, "null");
    for (size_t i = 0; i < DEPTH; i++) {
        nmr_value *node = parsed(*state, "{next=null}");
        node->fields.items[0].value = head;
        head = node;
    }
    assert_string_equal(nmr_value_print(*state, head), nested_list(*state, DEPTH));
}

static void a_name_that_would_not_parse_is_not_printed(void **state) {
    nmr_value *value = parsed(*state, "{@12=1}");
    value->class_name = "not a class";
    value->fields.items[0].name = "not a field";
    assert_string_equal(nmr_value_print(*state, value), "{@12=1}");
}

static void a_string_from_malformed_text_has_replacement_characters(void **state) {
    assert_string_equal(nmr_value_print(*state, nmr_value_string(*state, "é\xc0😀")),
                        "\"é\xef\xbf\xbd😀\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(canonical_literals_print_as_written),
        ARENA_TEST(what_users_paste_is_taken),
        ARENA_TEST(floating_point_prints_as_java_specifies),
        ARENA_TEST(a_literal_takes_the_type_of_its_slot),
        ARENA_TEST(a_conversion_that_would_change_the_value_is_refused),
        ARENA_TEST(a_wrong_literal_gets_its_column_and_cause),
        ARENA_TEST(labels_reach_across_the_literals_of_a_case),
        ARENA_TEST(a_fresh_label_avoids_those_that_were_given),
        ARENA_TEST(nesting_is_taken_up_to_the_limit),
        ARENA_TEST(a_list_of_any_depth_prints),
        ARENA_TEST(a_name_that_would_not_parse_is_not_printed),
        ARENA_TEST(a_string_from_malformed_text_has_replacement_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
