/* The arena, arrays, map, buffer, text view and errors. */
#include "tests/unit.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/text.h"

static void an_array_keeps_its_items_as_it_grows(void **state) {
    (void)state;
    nmr_arena arena = {0};
    NMR_ARRAY(size_t) squares = {0};
    for (size_t i = 0; i < 10000; i++) {
        assert_true(NMR_PUSH(&arena, squares, i * i));
    }
    for (size_t i = 0; i < squares.count; i++) {
        assert_int_equal(squares.items[i], i * i);
    }
    assert_int_equal(squares.count, 10000);
    nmr_arena_free(&arena);
}

static void an_impossible_allocation_marks_the_arena_until_it_is_reset(void **state) {
    (void)state;
    nmr_arena arena = {0};
    assert_null(nmr_arena_alloc(&arena, SIZE_MAX / 2, 8));
    assert_non_null(NMR_NEW(&arena, int));
    assert_true(arena.failed);
    nmr_arena_reset(&arena);
    assert_false(arena.failed);
    nmr_arena_free(&arena);
}

static void a_map_finds_what_was_put_and_nothing_else(void **state) {
    (void)state;
    nmr_arena arena = {0};
    nmr_map map = {0};
    for (uint64_t key = 0; key < 2000; key += 2) {
        assert_true(nmr_map_put(&arena, &map, key << 12, key + 1));
    }
    for (uint64_t key = 0; key < 2000; key++) {
        assert_int_equal(nmr_map_get(&map, key << 12), key % 2 == 0 ? key + 1 : 0);
    }
    nmr_arena_free(&arena);
}

static void a_buffer_joins_its_pieces(void **state) {
    (void)state;
    nmr_arena arena = {0};
    nmr_buffer buffer = {.arena = &arena};
    assert_string_equal(nmr_buffer_string(&buffer), "");
    nmr_buffer_add(&buffer, "int[");
    nmr_buffer_format(&buffer, "%d]", 1000);
    assert_string_equal(nmr_buffer_string(&buffer), "int[1000]");
    nmr_arena_free(&arena);
}

static void a_star_matches_any_run(void **state) {
    (void)state;
    assert_true(nmr_text_matches(nmr_text_of("a.B::abab"), "*B::*ab"));
    assert_true(nmr_text_matches(nmr_text_of(""), "**"));
    assert_false(nmr_text_matches(nmr_text_of("a.B::aba"), "*B::*ab"));
}

static void a_number_that_overflows_is_not_taken(void **state) {
    (void)state;
    int64_t number = 0;
    nmr_text text = nmr_text_of("-0x1f,");
    assert_true(nmr_text_take_integer(&text, &number));
    assert_int_equal(number, -31);
    assert_true(nmr_text_equals(text, ","));
    text = nmr_text_of("18446744073709551616");
    assert_false(nmr_text_take_integer(&text, &number));
    assert_int_equal(text.length, 20);
}

static void an_error_keeps_its_first_place_and_gains_context(void **state) {
    (void)state;
    nmr_error error;
    nmr_fail_at(&error, "dump.txt", 7, "bad %s", "byte");
    nmr_error_prefix(&error, "argument %d", 2);
    nmr_error_locate(&error, "script.lua", 1);
    assert_string_equal(error.file, "dump.txt");
    assert_int_equal(error.line, 7);
    assert_string_equal(error.message, "argument 2: bad byte");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_keeps_its_items_as_it_grows),
        cmocka_unit_test(an_impossible_allocation_marks_the_arena_until_it_is_reset),
        cmocka_unit_test(a_map_finds_what_was_put_and_nothing_else),
        cmocka_unit_test(a_buffer_joins_its_pieces),
        cmocka_unit_test(a_star_matches_any_run),
        cmocka_unit_test(a_number_that_overflows_is_not_taken),
        cmocka_unit_test(an_error_keeps_its_first_place_and_gains_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
