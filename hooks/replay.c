/* Opens a replay, and chooses the inventions that its runs use. */
#include "hooks/replay.h"

#include <stdlib.h>

#include "base/error.h"
#include "hooks/run.h"

enum {
    MAX_PROBES = 256,
    PROBE_BUDGET = 100000,
    SMALL_PICKS = 6, /* later picks of a number are the code's own constants, which may be huge */
};

/* The hooks need control at blocks, calls, polls and derived pointers, and where nothing is known.
 */
static void mark_sites(nmr_replay *replay) {
    const nmr_analysis *analysis = replay->image.analysis;
    for (uint32_t offset = 0; offset < analysis->nmethod->info.code_size; offset++) {
        const nmr_site *site = nmr_site_at(analysis, offset);
        replay->usual_marks[offset] =
            site == NULL || site->stub != NULL || site->poll != NMR_POLL_NONE || site->derives ||
            &analysis->sites.items[analysis->blocks.items[site->block].first] == site;
    }
}

static bool start_machine(nmr_replay *replay, const char *engine, nmr_error *error) {
    const nmr_nmethod *nmethod = replay->image.nmethod;
    replay->marks = NMR_NEW_ARRAY(&replay->arena, uint8_t, nmethod->info.code_size);
    replay->usual_marks = NMR_NEW_ARRAY(&replay->arena, uint8_t, nmethod->info.code_size);
    replay->memory = nmr_memory_new(NMR_DEFAULT_MEMORY_LIMIT);
    if (replay->arena.failed || replay->memory == NULL) {
        return nmr_fail_memory(error);
    }
    mark_sites(replay);
    replay->machine = nmr_machine_new(engine, replay->memory, error);
    if (replay->machine == NULL) {
        return false;
    }
    return nmethod->info.damaged ||
           nmr_machine_add_code(replay->machine, nmethod->info.address, nmethod->code,
                                nmethod->info.code_size, replay->marks, error) ||
           nmr_error_locate(error, nmethod->info.file, nmethod->info.line);
}

static void keep_options(nmr_replay *replay, const nmr_replay_options *options) {
    nmr_arena *arena = &replay->arena;
    const char **vm = NMR_NEW_ARRAY(arena, const char *, options->vm_count);
    for (size_t i = 0; vm != NULL && i < options->vm_count; i++) {
        vm[i] = nmr_arena_string(arena, options->vm[i]);
    }
    replay->options = *options;
    replay->options.signature = nmr_arena_string(arena, options->signature);
    replay->options.engine = nmr_arena_string(arena, options->engine);
    replay->options.vm = vm;
}

nmr_replay *nmr_replay_open(const nmr_nmethod *nmethod, const nmr_replay_options *options,
                            nmr_error *error) {
    const nmr_replay_options none = {0};
    options = options != NULL ? options : &none;
    nmr_replay *replay = calloc(1, sizeof(*replay));
    if (replay == NULL) {
        nmr_fail_memory(error);
        return NULL;
    }
    keep_options(replay, options);
    if (!nmr_image_build(&replay->image, &replay->arena, nmethod, options, error) ||
        !start_machine(replay, options->engine, error)) {
        nmr_replay_close(replay);
        return NULL;
    }
    replay->settings = nmr_profile_settings(&replay->image.profile, &replay->setting_count);
    if (replay->settings == NULL || !nmr_replay_collect_fields(replay)) {
        nmr_fail_memory(error);
        nmr_replay_close(replay);
        return NULL;
    }
    return replay;
}

void nmr_replay_close(nmr_replay *replay) {
    if (replay == NULL) {
        return;
    }
    nmr_replay_close(replay->midway);
    if (replay->machine != NULL) {
        nmr_machine_free(replay->machine);
    }
    if (replay->memory != NULL) {
        nmr_memory_free(replay->memory);
    }
    nmr_arena_free(&replay->run_arena);
    nmr_arena_free(&replay->arena);
    free(replay);
}

/* How a short, unobserved run went. */
typedef struct probe {
    bool avoids_traps;
    bool unfinished;
    size_t blocks;
    nmr_choices made;
} probe;

static bool avoids_traps(const nmr_ending *ending) {
    return ending->outcome == NMR_OUTCOME_TRAP
               ? ending->trap.requested
               : ending->outcome != NMR_OUTCOME_THROW && ending->outcome != NMR_OUTCOME_FAULT;
}

static probe try_choices(nmr_replay *replay, nmr_arena *arena, nmr_run_request request) {
    nmr_error ignored;
    nmr_run run;
    probe tried = {0};
    if (nmr_run_execute(&run, replay, &request, &ignored)) {
        tried.avoids_traps = avoids_traps(&run.ending);
        tried.unfinished = run.ending.outcome == NMR_OUTCOME_LIMIT;
        tried.blocks = run.blocks.count;
        tried.made.items =
            nmr_arena_copy(arena, run.heap.made.items, run.heap.made.count, sizeof(nmr_choice));
        tried.made.count = tried.made.items != NULL ? run.heap.made.count : 0;
    }
    nmr_run_release(&run);
    return tried;
}

/* Changes one choice at a time, the latest first. Says whether that got any further. */
static bool improve(nmr_replay *replay, nmr_arena *arena, nmr_run_request request,
                    nmr_choices *forced, probe *best, int *probes) {
    for (size_t i = best->made.count; i-- > 0;) {
        const nmr_choice made = best->made.items[i];
        for (uint32_t pick = 0; pick < made.count; pick++) {
            if (pick == made.pick) {
                continue;
            }
            if ((*probes)++ >= MAX_PROBES ||
                !NMR_PUSH(arena, *forced, (nmr_choice){.key = made.key, .pick = pick})) {
                return false;
            }
            const probe tried = try_choices(replay, arena, request);
            const bool runs_away = tried.unfinished && pick >= SMALL_PICKS;
            if (!runs_away && (tried.avoids_traps || tried.blocks > best->blocks)) {
                *best = tried;
                return true;
            }
            forced->count--;
        }
    }
    return false;
}

/*
 * Looks for inventions with which the method does not trap, throw or fault. If there are none, the
 * given values are to blame, and the inventions that led furthest stand.
 */
static void choose_inventions(nmr_replay *replay, nmr_arena *arena, const nmr_run_request *real,
                              nmr_choices *forced) {
    const nmr_run_request request = {
        .input = real->input,
        .choices = forced,
        .budget = real->budget < PROBE_BUDGET ? real->budget : PROBE_BUDGET,
        .probing = true,
    };
    probe best = try_choices(replay, arena, request);
    int probes = 0;
    while (!best.avoids_traps && improve(replay, arena, request, forced, &best, &probes)) {
    }
}

static bool can_restart(const nmr_run_request *request) {
    for (size_t i = 0; i < request->observer_count; i++) {
        if (!request->observers[i].restartable) {
            return false;
        }
    }
    return true;
}

/* Where a run may be thrown away, the first is the real one unless its inventions led to a trap. */
static bool execute(nmr_run *run, nmr_replay *replay, nmr_arena *arena, nmr_run_request request,
                    nmr_error *error) {
    nmr_choices *forced = NMR_NEW(arena, nmr_choices);
    request.choices = forced;
    if (forced != NULL && !request.input->settled) {
        if (can_restart(&request)) {
            if (nmr_run_execute(run, replay, &request, error) &&
                (run->heap.made.count == 0 || avoids_traps(&run->ending))) {
                return true;
            }
            nmr_run_release(run);
        }
        choose_inventions(replay, arena, &request, forced);
    }
    return nmr_run_execute(run, replay, &request, error);
}

bool nmr_replay_can_run(const nmr_replay *replay, nmr_error *error) {
    const nmr_nmethod_info *info = &replay->image.nmethod->info;
    if (info->damaged) {
        nmr_fail_at(error, info->file, info->defect_line, "%s cannot be run: %s", info->method,
                    info->defect);
        return false;
    }
    if (replay->running) {
        nmr_fail(error, NMR_ERROR_INPUT, "%s cannot be run from inside its own run", info->method);
        return false;
    }
    return true;
}

nmr_result *nmr_replay_run(nmr_replay *replay, const nmr_case *input, const nmr_observer *observers,
                           size_t observer_count, nmr_error *error) {
    if (!nmr_replay_can_run(replay, error)) {
        return NULL;
    }
    nmr_replay *runner = input->from != NULL ? nmr_replay_from(replay, input->from, error) : replay;
    if (runner == NULL) {
        return NULL;
    }
    nmr_arena arena = {0};
    const nmr_run_request request = {
        .input = input,
        .observers = observers,
        .observer_count = observer_count,
        .budget =
            input->max_instructions != 0 ? input->max_instructions : NMR_DEFAULT_MAX_INSTRUCTIONS,
    };
    replay->running = true;
    nmr_run run;
    nmr_result *result = NULL;
    if (execute(&run, runner, &arena, request, error) &&
        (!arena.failed || nmr_fail_memory(error))) {
        result = nmr_run_result(&run);
    }
    nmr_run_release(&run);
    nmr_arena_free(&arena);
    replay->running = false;
    return result;
}
