/*
 * Runs each nmethod of logs with every poll taken, once with objects at rest and once with them
 * moving, and fails unless both runs end alike and with no proved finding of the oop-map rule.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "nmreplay/rules.h"

enum {
    EXIT_USAGE = 2,
    BUDGET = 20000,
};

static const struct {
    const char *options;
    nmr_runtime_state state;
} STATES[] = {
    {"", {.polls_armed = true}},
    {" --tlab-full --marking", {.polls_armed = true, .tlab_full = true, .marking = true}},
    {" --entry-barrier-armed --evacuating",
     {.polls_armed = true, .entry_barrier_armed = true, .evacuating = true}},
};

typedef struct tally {
    size_t pairs;
    size_t failures;
} tally;

static void add(nmr_buffer *text, const char *part) {
    nmr_buffer_format(text, " | %s", part != NULL ? part : "");
}

/* All that Java could see of a run, and what the tool made up for it. */
static const char *outline(nmr_arena *arena, const nmr_result *result) {
    nmr_buffer text = {.arena = arena};
    nmr_buffer_format(&text, "%s at +0x%x", nmr_outcome_name(result->outcome), result->offset);
    add(&text, result->value);
    add(&text, result->exception);
    for (size_t i = 0; i < result->arg_count; i++) {
        add(&text, result->args[i]);
    }
    for (size_t i = 0; i < result->static_count; i++) {
        add(&text, result->statics[i].value);
    }
    for (size_t i = 0; i < result->invented_count; i++) {
        add(&text, result->invented[i].what);
        add(&text, result->invented[i].value);
    }
    for (size_t i = 0; i < result->satb_queue_count; i++) {
        add(&text, result->satb_queue[i]);
    }
    return nmr_buffer_string(&text);
}

static const char *run(nmr_arena *arena, nmr_replay *replay, const nmr_case *input, bool *proved) {
    nmr_error error = {0};
    nmr_result *result =
        nmr_replay_check(replay, input, NMR_RULE_BIT(NMR_RULE_OOP_MAP), NULL, 0, &error);
    if (result == NULL) {
        return nmr_arena_string(arena, error.message);
    }
    *proved |= nmr_result_has_proved_finding(result);
    const char *text = outline(arena, result);
    nmr_result_free(result);
    return text;
}

static void compare(tally *all, const nmr_nmethod *nmethod) {
    const nmr_nmethod_info *info = nmr_nmethod_describe(nmethod);
    nmr_error error = {0};
    nmr_replay *replay = info->damaged ? NULL : nmr_replay_open(nmethod, NULL, &error);
    for (size_t i = 0; replay != NULL && i < NMR_COUNT(STATES); i++) {
        nmr_arena arena = {0};
        nmr_case input = {.state = STATES[i].state,
                          .mocks = &(nmr_mock){.callee = "*"},
                          .mock_count = 1,
                          .seed = i,
                          .max_instructions = BUDGET};
        bool proved = false;
        const char *at_rest = run(&arena, replay, &input, &proved);
        input.state.gc_at_polls = true;
        const char *moving = run(&arena, replay, &input, &proved);
        all->pairs++;
        if (proved || arena.failed || strcmp(at_rest, moving) != 0) {
            all->failures++;
            printf("nmreplay run %s --index %zu --mock '*' --seed %zu --gc-at-polls%s\n"
                   "  %s%s\n  at rest: %s\n  moving:  %s\n",
                   info->file, info->index, i, STATES[i].options, info->method,
                   proved ? " has a proved finding" : "", at_rest, moving);
        }
        nmr_arena_free(&arena);
    }
    nmr_replay_close(replay);
}

static bool compare_log(tally *all, const char *log) {
    nmr_error error = {0};
    nmr_program *program = nmr_program_open(log, &error);
    bool ok = program != NULL;
    nmr_nmethod *nmethod = NULL;
    while (ok && (ok = nmr_program_next(program, &nmethod, &error)) && nmethod != NULL) {
        compare(all, nmethod);
        nmr_nmethod_free(nmethod);
    }
    nmr_program_close(program);
    if (!ok) {
        fprintf(stderr, "moved: %s: %s\n", log, error.message);
    }
    return ok;
}

int main(int argc, char **argv) {
    tally all = {0};
    for (int i = 1; i < argc; i++) {
        if (!compare_log(&all, argv[i])) {
            return EXIT_USAGE;
        }
    }
    printf("%zu of %zu pairs of runs differ\n", all.failures, all.pairs);
    return all.failures == 0 && all.pairs > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
