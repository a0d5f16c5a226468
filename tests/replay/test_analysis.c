/* The analysis of a listing with two nested loops, and the promises of the replay interface. */
#include "tests/unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "loader/analysis/passes.h"
#include "loader/image/image.h"

enum {
    OUTER_HEADER = 0xa,
    INNER_HEADER = 0xe,
    LOAD_OF_NEXT = 0x12,
    OUTER_LATCH = 0x1f,
    EXIT = 0x23,
};

typedef struct fixture {
    nmr_nmethod *nmethod;
    nmr_arena arena;
    nmr_image image;
} fixture;

static int load(void **state) {
    char path[NMR_ERROR_FILE_SIZE];
    nmr_error error;
    size_t matches = 0;
    fixture *loaded = calloc(1, sizeof(*loaded));
    *state = loaded;
    snprintf(path, sizeof(path), "%s/tests/replay/listings.txt", getenv("NMREPLAY_SOURCE"));
    nmr_program *program = nmr_program_open(path, &error);
    if (program == NULL || loaded == NULL) {
        return 1;
    }
    loaded->nmethod =
        nmr_program_select(program, &(nmr_selector){.method = "Walks::nested"}, &matches, &error);
    nmr_program_close(program);
    return loaded->nmethod == NULL ||
           !nmr_image_build(&loaded->image, &loaded->arena, loaded->nmethod,
                            &(nmr_replay_options){0}, &error);
}

static int unload(void **state) {
    fixture *loaded = *state;
    nmr_arena_free(&loaded->arena);
    nmr_nmethod_free(loaded->nmethod);
    free(loaded);
    return 0;
}

static const nmr_analysis *analysis_of(void **state) {
    return ((const fixture *)*state)->image.analysis;
}

static uint32_t block_at(const nmr_analysis *analysis, uint32_t offset) {
    return nmr_site_at(analysis, offset)->block;
}

static void loops_nest(void **state) {
    const nmr_analysis *analysis = analysis_of(state);
    const nmr_block *blocks = analysis->blocks.items;
    const uint32_t outer = block_at(analysis, OUTER_HEADER);
    const uint32_t inner = block_at(analysis, INNER_HEADER);
    assert_int_equal(blocks[inner].loop, inner);
    assert_int_equal(blocks[inner].outer_loop, outer);
    assert_int_equal(blocks[block_at(analysis, OUTER_LATCH)].loop, outer);
    assert_int_equal(blocks[outer].outer_loop, NMR_NONE);
    assert_int_equal(blocks[block_at(analysis, EXIT)].loop, NMR_NONE);
    assert_true(nmr_block_dominates(analysis, inner, block_at(analysis, EXIT)));
    assert_false(nmr_block_dominates(analysis, inner, outer));
}

static void a_spilled_argument_is_live_in_its_slot_and_dead_in_its_register(void **state) {
    const nmr_analysis *analysis = analysis_of(state);
    const nmr_site *site = nmr_site_at(analysis, INNER_HEADER);
    const uint64_t *in_loop = analysis->blocks.items[site->block].live_in;
    const uint32_t slot = nmr_cell_of(analysis, (nmr_location){NMR_LOCATION_STACK, 0}, site->depth);
    assert_int_equal(site->depth, -0x18);
    assert_true(nmr_cell_in(in_loop, slot));
    assert_true(nmr_cell_in(in_loop, NMR_RDX));
    assert_false(nmr_cell_in(in_loop, NMR_RSI));
    assert_false(nmr_cell_in(analysis->blocks.items[block_at(analysis, EXIT)].live_in, slot));
}

static void a_word_that_is_expanded_and_followed_is_a_reference(void **state) {
    const nmr_analysis *analysis = analysis_of(state);
    const nmr_site *next = nmr_site_at(analysis, LOAD_OF_NEXT);
    const nmr_site *value = nmr_site_at(analysis, INNER_HEADER);
    assert_true(nmr_holds_of(analysis, next->loaded) & NMR_HOLDS_REFERENCE);
    assert_int_equal(nmr_holds_of(analysis, value->loaded), NMR_HOLDS_PRIMITIVE);
    assert_int_equal(next->address.root, value->address.root);
    assert_int_equal(next->address.offset, 16);
}

typedef struct tally {
    uint64_t counts[NMR_EVENT_KIND_COUNT];
    uint64_t last_instruction;
    bool ordered;
} tally;

static bool count_event(void *context, nmr_run *run, const nmr_event *event, nmr_error *error) {
    (void)run;
    (void)error;
    tally *seen = context;
    seen->counts[event->kind]++;
    seen->ordered &= event->instructions >= seen->last_instruction;
    seen->last_instruction = event->instructions;
    return true;
}

static void events_come_in_order_and_one_step_for_each_instruction(void **state) {
    nmr_error error;
    nmr_replay *replay = nmr_replay_open(((const fixture *)*state)->nmethod, NULL, &error);
    const char *const args[] = {"{@12=1, @16={@12=2, @16=null}}", "3"};
    tally seen = {.ordered = true};
    const nmr_observer observer = {.events = UINT32_MAX, .notify = count_event, .context = &seen};
    nmr_result *result =
        nmr_replay_run(replay, &(nmr_case){.args = args, .arg_count = 2}, &observer, 1, &error);
    assert_string_equal(result->value, "9");
    assert_int_equal(result->instructions, 3 + 3 * (1 + 2 * 5 + 2) + 2);
    assert_int_equal(seen.counts[NMR_EVENT_STEP], result->instructions);
    assert_int_equal(seen.counts[NMR_EVENT_COMPARE], 3 * 2);
    assert_int_equal(seen.counts[NMR_EVENT_RETURN], 1);
    assert_true(seen.ordered);
    nmr_result_free(result);
    nmr_replay_close(replay);
}

static void a_reproducer_repeats_its_run_and_invents_nothing(void **state) {
    nmr_error error;
    nmr_replay *replay = nmr_replay_open(((const fixture *)*state)->nmethod, NULL, &error);
    for (uint64_t seed = 0; seed < 50; seed++) {
        nmr_result *first = nmr_replay_run(replay, &(nmr_case){.seed = seed}, NULL, 0, &error);
        nmr_result *again = nmr_replay_run(replay, &first->reproducer, NULL, 0, &error);
        assert_true(first->invented_count > 0);
        assert_int_equal(again->invented_count, 0);
        assert_int_equal(again->instructions, first->instructions);
        assert_string_equal(again->value, first->value);
        nmr_result_free(first);
        nmr_result_free(again);
    }
    nmr_replay_close(replay);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_nest),
        cmocka_unit_test(a_spilled_argument_is_live_in_its_slot_and_dead_in_its_register),
        cmocka_unit_test(a_word_that_is_expanded_and_followed_is_a_reference),
        cmocka_unit_test(events_come_in_order_and_one_step_for_each_instruction),
        cmocka_unit_test(a_reproducer_repeats_its_run_and_invents_nothing),
    };
    return cmocka_run_group_tests(tests, load, unload);
}
