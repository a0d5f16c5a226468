/*
 * Drives each feasible combination of the collector's state through one access. It starts from the
 * state that asks most of a barrier, and varies a condition only where the barrier looked at it.
 */
#include "nmreplay/rules.h"
#include "scenarios/barriers/paths.h"

enum {
    SLACK_INSTRUCTIONS = 2000, /* for the slow paths that a run takes beyond the first one's */
};

typedef struct access_driver {
    nmr_driver *driver;
    nmr_recorder recorder; /* as for a new run */
    uint32_t conditions;
    nmr_null_cases cases;
    nmr_found_paths paths;
} access_driver;

/* One run to make. A queue is to be full at the access, so it has room for what comes before. */
typedef struct trial {
    nmr_combination wanted;
    uint64_t satb_entries;
    uint64_t card_entries;
} trial;

typedef NMR_ARRAY(const char *) placement_list;

static void place(access_driver *d, placement_list *list, const nmr_party *party,
                  const char *region) {
    nmr_arena *arena = &d->driver->arena;
    if (party->place != NULL && !party->constant) {
        NMR_PUSH(arena, *list, nmr_arena_format(arena, "%s=region=%s", party->place, region));
    }
}

/*
 * Regions 0 and 1 differ in the lowest bit alone, which is the hardest pair for a filter. A placed
 * array has its elements on another card than its header. What was stored into the holder earlier
 * goes beside it, so that those stores leave its card clean.
 */
static void place_objects(access_driver *d, const nmr_passage *seen, bool same_region,
                          nmr_case *input) {
    placement_list list = {0};
    const bool regions = (d->conditions & NMR_CONDITION_REGION) != 0 && seen->value.place != NULL;
    const char *home = seen->holder.constant                 ? seen->holder.place
                       : same_region && seen->value.constant ? seen->value.place
                                                             : "0";
    for (size_t i = 0; i < input->placement_count; i++) {
        NMR_PUSH(&d->driver->arena, list, input->placements[i]);
    }
    for (size_t i = 0; regions && i < seen->earlier_values.count; i++) {
        place(d, &list, &seen->earlier_values.items[i], home);
    }
    if (regions && !seen->stores_holder) {
        place(d, &list, &seen->value, same_region ? home : "1");
    }
    if (regions || (seen->element && (d->conditions & NMR_CONDITION_CARD) != 0)) {
        place(d, &list, &seen->holder, home);
    }
    input->placements = list.items;
    input->placement_count = list.count;
}

static void set_state(const trial *t, nmr_runtime_state *state) {
    const uint8_t *wanted = t->wanted.settings;
    state->tlab_full = wanted[NMR_BY_TLAB];
    state->marking = wanted[NMR_BY_MARKING] || wanted[NMR_BY_COLOUR] == NMR_SLOT_UNMARKED;
    state->evacuating = wanted[NMR_BY_EVACUATING] || wanted[NMR_BY_COLOUR] == NMR_SLOT_STALE;
    state->cards = (nmr_card)wanted[NMR_BY_CARD];
    state->satb_queue_full = wanted[NMR_BY_SATB_QUEUE] && t->satb_entries == 0;
    state->satb_queue_room = wanted[NMR_BY_SATB_QUEUE] ? t->satb_entries : 0;
    state->card_queue_full = wanted[NMR_BY_CARD_QUEUE] && t->card_entries == 0;
    state->card_queue_room = wanted[NMR_BY_CARD_QUEUE] ? t->card_entries : 0;
}

static uint8_t setting_of_queue(const nmr_queue_sight *queue) {
    return queue->read ? queue->first_index == 0 : NMR_UNREAD;
}

/* An earlier store or a constant may overrule what was wanted, so the table says what was met. */
static nmr_combination combination_met(const access_driver *d, const trial *t,
                                       const nmr_passage *passage) {
    const bool store = d->recorder.access->store;
    const bool regions = (d->conditions & NMR_CONDITION_REGION) != 0;
    nmr_combination met = t->wanted;
    met.settings[NMR_BY_EXCHANGE] = passage->exchange_fails;
    met.settings[NMR_BY_PREVIOUS] =
        passage->reads_slot && !passage->exchange_fails ? passage->previous_null : NMR_UNREAD;
    met.settings[NMR_BY_SATB_QUEUE] = setting_of_queue(&passage->satb_queue);
    met.settings[NMR_BY_VALUE] = store ? passage->value.place == NULL : NMR_UNREAD;
    met.settings[NMR_BY_REGION] =
        regions && passage->value.place != NULL ? passage->same_region : NMR_UNREAD;
    met.settings[NMR_BY_CARD] = passage->reads_card ? (uint8_t)passage->card : NMR_UNREAD;
    met.settings[NMR_BY_CARD_QUEUE] = setting_of_queue(&passage->card_queue);
    return met;
}

/* False when the case is refused. */
static bool run_case(access_driver *d, const trial *t, const nmr_case *input,
                     nmr_passage *passage) {
    nmr_driver *driver = d->driver;
    nmr_recorder recorder = d->recorder;
    const nmr_observer observer = nmr_recorder_observer(&recorder);
    nmr_result *result =
        nmr_replay_check(driver->replay, input, driver->rules, &observer, 1, driver->error);
    driver->owned->report.runs++;
    if (result == NULL) {
        nmr_driver_note_error(driver);
        return false;
    }
    *passage = recorder.passage;
    if (passage->reached) {
        nmr_paths_add(driver, &d->paths, &recorder, combination_met(d, t, passage), result);
    } else if (nmr_driver_take_findings(driver, result)) {
        nmr_driver_keep(driver, result);
    } else {
        nmr_result_free(result);
    }
    return true;
}

static nmr_passage run_trial(access_driver *d, const trial *t) {
    const uint8_t *wanted = t->wanted.settings;
    const nmr_result *base = d->cases.results[wanted[NMR_BY_PREVIOUS]][wanted[NMR_BY_VALUE]];
    const nmr_passage *seen = &d->cases.passages[wanted[NMR_BY_PREVIOUS]][wanted[NMR_BY_VALUE]];
    nmr_passage passage = {0};
    if (base == NULL || d->driver->failed || d->driver->arena.failed) {
        return passage;
    }
    nmr_case input = base->reproducer;
    set_state(t, &input.state);
    if (seen->judged && base->instructions > 2 * seen->due + SLACK_INSTRUCTIONS) {
        input.max_instructions = 2 * seen->due + SLACK_INSTRUCTIONS;
    }
    nmr_case placed = input;
    place_objects(d, seen, wanted[NMR_BY_REGION], &placed);
    if (d->driver->arena.failed || !run_case(d, t, &placed, &passage) ||
        (!passage.reached && placed.placement_count > input.placement_count)) {
        run_case(d, t, &input, &passage);
    }
    return passage;
}

/* How many settings of a dimension are worth a run, given how the barrier went with the first. */
static uint8_t settings_to_try(const access_driver *d, nmr_dimension by, const nmr_passage *seen) {
    const uint32_t conditions = d->conditions;
    switch (by) {
    case NMR_BY_EXCHANGE: /* each outcome has cases of its own */
        return 1;
    case NMR_BY_TLAB:
        return seen->involves_new ? 2 : 1;
    case NMR_BY_MARKING:
        return (conditions & NMR_CONDITION_MARKING) != 0 ? 2 : 1;
    case NMR_BY_EVACUATING:
        return (conditions & NMR_CONDITION_EVACUATING) != 0 ? 2 : 1;
    case NMR_BY_COLOUR:
        return (conditions & NMR_CONDITION_COLOUR) != 0 ? NMR_MAX_SETTINGS : 1;
    case NMR_BY_PREVIOUS:
        return seen->reads_slot || !seen->reached ? 2 : 1;
    case NMR_BY_SATB_QUEUE:
        return seen->satb_queue.read ? 2 : 1;
    case NMR_BY_VALUE:
        return 2;
    case NMR_BY_REGION:
        return (conditions & NMR_CONDITION_REGION) != 0 && seen->value.place != NULL ? 2 : 1;
    case NMR_BY_CARD: /* young cards came and went with the dirty card queue */
        return !seen->reads_card ? 1 : (conditions & NMR_CONDITION_CARD_QUEUE) != 0 ? 3 : 2;
    default:
        return seen->card_queue.read ? 2 : 1;
    }
}

static void explore(access_driver *d, trial t, nmr_dimension first) {
    const nmr_passage seen = run_trial(d, &t);
    for (nmr_dimension by = first; by < NMR_DIMENSION_COUNT; by++) {
        trial other = t;
        other.satb_entries = by == NMR_BY_SATB_QUEUE ? seen.satb_queue.entries : t.satb_entries;
        other.card_entries = by == NMR_BY_CARD_QUEUE ? seen.card_queue.entries : t.card_entries;
        const uint8_t count = settings_to_try(d, by, &seen);
        for (uint8_t setting = 0; count > 1 && setting < count; setting++) {
            other.wanted.settings[by] = setting;
            if (setting != t.wanted.settings[by]) {
                explore(d, other, by + 1);
            }
        }
    }
}

static void explore_cases(access_driver *d, const nmr_attempt *witness,
                          nmr_barrier_access *reported) {
    uint8_t first = 0;
    while (first < 4 && d->cases.results[first / 2][first % 2] == NULL) {
        first++;
    }
    if (first == 4) {
        return;
    }
    const trial hardest = {
        .wanted.settings = {
            [NMR_BY_TLAB] = witness->input.state.tlab_full,
            [NMR_BY_MARKING] = (d->conditions & NMR_CONDITION_MARKING) != 0,
            [NMR_BY_EVACUATING] = (d->conditions & NMR_CONDITION_EVACUATING) != 0,
            [NMR_BY_COLOUR] = (d->conditions & NMR_CONDITION_COLOUR) != 0 ? NMR_SLOT_STALE : 0,
            [NMR_BY_PREVIOUS] = first / 2,
            [NMR_BY_VALUE] = first % 2,
        }};
    reported->place =
        nmr_arena_string(&d->driver->owned->arena, d->cases.passages[first / 2][first % 2].place);
    explore(d, hardest, 0);
}

void nmr_drive_access(nmr_driver *driver, const nmr_surveyed_access *access,
                      const nmr_attempt *witness, nmr_barrier_access *reported) {
    const size_t blocks = driver->survey.analysis->blocks.count;
    access_driver d = {
        .driver = driver,
        .recorder = {.survey = &driver->survey,
                     .access = access,
                     .arena = &driver->arena,
                     .covered = driver->covered,
                     .ownership = NMR_NEW_ARRAY(&driver->arena, nmr_ownership, blocks)},
        .conditions = access->conditions,
    };
    if (driver->arena.failed) {
        return;
    }
    const bool compares = access->site->instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG;
    for (int fails = 0; fails <= compares; fails++) {
        nmr_find_null_cases(driver, &d.recorder, witness, fails, &d.cases);
        explore_cases(&d, witness, reported);
        nmr_null_cases_free(&d.cases);
    }
    nmr_paths_report(driver, &d.paths, reported);
}
