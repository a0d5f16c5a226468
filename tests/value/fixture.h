/* An arena for each test, and assertions on text. */
#ifndef NMR_TESTS_VALUE_FIXTURE_H
#define NMR_TESTS_VALUE_FIXTURE_H

#include <stdlib.h>
#include <string.h>

#include "loader/value/value.h"
#include "tests/unit.h"

static inline int open_arena(void **state) {
    *state = calloc(1, sizeof(nmr_arena));
    return *state == NULL;
}

static inline int close_arena(void **state) {
    nmr_arena_free(*state);
    free(*state);
    return 0;
}

#define ARENA_TEST(test) cmocka_unit_test_setup_teardown(test, open_arena, close_arena)

static inline nmr_value *parsed(nmr_arena *arena, const char *literal) {
    nmr_error error;
    nmr_value *value = nmr_value_parse(arena, literal, NULL, &error);
    if (value == NULL) {
        fail_msg("%s", error.message);
        abort();
    }
    return value;
}

static inline void assert_says(const nmr_error *error, const char *part) {
    assert_int_equal(error->status, NMR_ERROR_INPUT);
    if (strstr(error->message, part) == NULL) {
        fail_msg("\"%s\" lacks \"%s\"", error->message, part);
    }
}

#endif
