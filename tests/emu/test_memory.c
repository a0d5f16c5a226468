/* Guest memory: sparseness, the limit and resets. */
#include "tests/unit.h"

#include "emu/backing.h"

#define GIB (UINT64_C(1) << 30)
#define PAGE ((uint64_t)NMR_PAGE_SIZE)

static void memory_is_zero_until_written_and_again_after_a_reset(void **state) {
    (void)state;
    const uint64_t addresses[] = {0, PAGE - 3, 32 * GIB - 4, NMR_ADDRESS_LIMIT - 8};
    nmr_memory *memory = nmr_memory_new(NMR_DEFAULT_MEMORY_LIMIT);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(nmr_memory_load(memory, addresses[i], 8), 0);
        nmr_memory_store(memory, addresses[i], 8, 0x0807060504030201);
        assert_int_equal(nmr_memory_load(memory, addresses[i] + 2, 3), 0x050403);
    }
    nmr_memory_reset(memory);
    for (size_t i = 0; i < 4; i++) {
        nmr_memory_store(memory, addresses[i] + 7, 1, 9);
        assert_int_equal(nmr_memory_load(memory, addresses[i], 8), 0x0900000000000000);
    }
    nmr_memory_free(memory);
}

static void nothing_lies_beyond_the_address_limit_and_nothing_wraps(void **state) {
    (void)state;
    nmr_memory *memory = nmr_memory_new(NMR_DEFAULT_MEMORY_LIMIT);
    nmr_memory_store(memory, NMR_ADDRESS_LIMIT - 2, 8, UINT64_MAX);
    assert_int_equal(nmr_memory_load(memory, NMR_ADDRESS_LIMIT - 2, 8), 0xffff);
    nmr_memory_store(memory, 0, 1, 7);
    nmr_memory_store(memory, UINT64_MAX, 8, UINT64_MAX);
    assert_int_equal(nmr_memory_load(memory, UINT64_MAX, 8), 0);
    assert_int_equal(nmr_memory_load(memory, 0, 8), 7);
    nmr_memory_free(memory);
}

static void the_limit_counts_the_pages_written_since_the_reset(void **state) {
    (void)state;
    nmr_memory *memory = nmr_memory_new(2 * PAGE);
    nmr_memory_fill(memory, PAGE, 0xab, 2 * PAGE);
    assert_false(nmr_memory_exhausted(memory));
    nmr_memory_store(memory, GIB, 1, 1);
    assert_true(nmr_memory_exhausted(memory));
    assert_int_equal(nmr_memory_load(memory, GIB, 1), 0);
    nmr_memory_reset(memory);
    nmr_memory_store(memory, GIB, 1, 1);
    assert_false(nmr_memory_exhausted(memory));
    nmr_memory_free(memory);
}

static void zeroing_a_huge_range_costs_nothing_against_the_limit(void **state) {
    (void)state;
    nmr_memory *memory = nmr_memory_new(PAGE);
    nmr_memory_store(memory, 5 * GIB, 2, 0xffff);
    nmr_memory_fill(memory, 5 * GIB + 1, 0, UINT64_MAX);
    assert_int_equal(nmr_memory_load(memory, 5 * GIB, 2), 0xff);
    assert_false(nmr_memory_exhausted(memory));
    nmr_memory_free(memory);
}

static void the_search_for_written_pages_skips_the_rest(void **state) {
    (void)state;
    nmr_memory *memory = nmr_memory_new(NMR_DEFAULT_MEMORY_LIMIT);
    uint64_t page = 9 * GIB + 3 * PAGE;
    nmr_memory_store(memory, page + 100, 1, 1);
    assert_int_equal(nmr_memory_next_written(memory, 1, UINT64_MAX), page);
    assert_int_equal(nmr_memory_next_written(memory, page + 200, UINT64_MAX), page + 200);
    assert_int_equal(nmr_memory_next_written(memory, 0, page - 1), page - 1);
    assert_int_equal(nmr_memory_next_written(memory, page + PAGE, UINT64_MAX), UINT64_MAX);
    nmr_memory_free(memory);
}

static void code_survives_a_reset_and_the_data_on_its_page_does_not(void **state) {
    (void)state;
    nmr_memory *memory = nmr_memory_new(NMR_DEFAULT_MEMORY_LIMIT);
    assert_non_null(nmr_memory_pin(memory, GIB - 1, (const uint8_t *)"\x11\x22", 2));
    /* The second round is wide enough for the reset to give memory back to the host. */
    for (uint64_t windows = 1; windows <= 300; windows += 299) {
        for (uint64_t i = 1; i <= windows; i++) {
            nmr_memory_store(memory, i * GIB - 2, 4, UINT32_MAX);
        }
        nmr_memory_reset(memory);
        assert_int_equal(nmr_memory_load(memory, GIB - 2, 4), 0x00221100);
    }
    assert_int_not_equal(nmr_memory_generation(memory), 0);
    nmr_memory_free(memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_zero_until_written_and_again_after_a_reset),
        cmocka_unit_test(nothing_lies_beyond_the_address_limit_and_nothing_wraps),
        cmocka_unit_test(the_limit_counts_the_pages_written_since_the_reset),
        cmocka_unit_test(zeroing_a_huge_range_costs_nothing_against_the_limit),
        cmocka_unit_test(the_search_for_written_pages_skips_the_rest),
        cmocka_unit_test(code_survives_a_reset_and_the_data_on_its_page_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
