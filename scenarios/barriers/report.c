/* Finds the accesses of an nmethod, searches for inputs that reach them, and builds the report. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "scenarios/barriers/copies.h"
#include "scenarios/barriers/driver.h"

enum {
    SEARCH_INSTRUCTIONS = 20000,
    SEARCH_RUNS = 200,
    SEARCH_RUNS_PER_ACCESS = 25,
    COST_OF_NO_END = 1000, /* in mocked calls */
};

/* The best run so far that reaches an access. */
typedef struct witness {
    const nmr_attempt *attempt;
    uint64_t cost;
    uint64_t calls; /* that the present run made before the access, plus one; 0 before it comes */
} witness;

typedef struct hunt {
    const nmr_survey *survey;
    witness *witnesses; /* by access */
    bool *goals;
} hunt;

bool nmr_driver_keep(nmr_driver *driver, nmr_result *result) {
    const bool kept = NMR_PUSH(&driver->owned->arena, driver->owned->results, result);
    if (!kept) {
        nmr_result_free(result);
    }
    return kept;
}

void nmr_driver_note_error(nmr_driver *driver) {
    driver->failed |= driver->error->status != NMR_ERROR_INPUT;
}

static void take_caveats(nmr_arena *arena, nmr_caveats *all, const nmr_caveat *caveats,
                         size_t count) {
    for (size_t i = 0; i < count && !arena->failed; i++) {
        bool known = false;
        for (size_t j = 0; j < all->count && !known; j++) {
            known = all->items[j].rule == caveats[i].rule &&
                    strcmp(all->items[j].text, caveats[i].text) == 0;
        }
        if (!known) {
            NMR_PUSH(arena, *all,
                     (nmr_caveat){caveats[i].rule, nmr_arena_string(arena, caveats[i].text)});
        }
    }
}

void nmr_driver_note_unchecked(nmr_driver *driver, const char *why) {
    const nmr_caveat caveat = {NMR_RULE_BARRIER, why};
    take_caveats(&driver->owned->arena, &driver->owned->unchecked, &caveat, 1);
}

bool nmr_driver_take_findings(nmr_driver *driver, const nmr_result *result) {
    nmr_owned_report *owned = driver->owned;
    bool taken = false;
    /* What a run cannot check only because no object moves, another one does. */
    for (size_t i = 0; i < result->unchecked_count; i++) {
        if (result->unchecked[i].rule != NMR_RULE_BARRIER || !driver->survey.heals_loads ||
            result->reproducer.state.evacuating) {
            take_caveats(&owned->arena, &owned->unchecked, &result->unchecked[i], 1);
        }
    }
    take_caveats(&owned->arena, &owned->trusted, result->trusted, result->trusted_count);
    for (size_t i = 0; i < result->finding_count; i++) {
        const nmr_barrier_finding found = {result->findings[i], &result->reproducer};
        size_t at = 0;
        while (at < owned->findings.count &&
               (owned->findings.items[at].finding.rule != found.finding.rule ||
                owned->findings.items[at].finding.offset != found.finding.offset)) {
            at++;
        }
        if (at == owned->findings.count) {
            taken |= NMR_PUSH(&owned->arena, owned->findings, found);
        } else if (found.finding.grade < owned->findings.items[at].finding.grade) {
            owned->findings.items[at] = found;
            taken = true;
        }
    }
    return taken;
}

static bool notice_access(void *context, nmr_run *run, const nmr_event *event, nmr_error *error) {
    const hunt *h = context;
    const nmr_surveyed_access *access = nmr_surveyed_at(h->survey, run->site);
    (void)error;
    if (access != NULL && access->store == (event->kind == NMR_EVENT_STORE) &&
        event->as.access.space == NMR_SPACE_HEAP) {
        witness *found = &h->witnesses[access - h->survey->accesses.items];
        found->calls = found->calls != 0 ? found->calls : run->unmodelled_calls + 1;
    }
    return true;
}

static bool forget_last_run(void *context, nmr_run *run, nmr_error *error) {
    const hunt *h = context;
    (void)run;
    (void)error;
    for (size_t i = 0; i < h->survey->accesses.count; i++) {
        h->witnesses[i].calls = 0;
    }
    return true;
}

/* A mocked call is a guess, and a run that stops short may not come to where the barrier is due. */
static void choose_witnesses(void *context, nmr_run *run, const nmr_attempt *attempt) {
    const hunt *h = context;
    for (size_t i = 0; i < h->survey->accesses.count; i++) {
        witness *found = &h->witnesses[i];
        const uint64_t cost = found->calls + (run->ending.message != NULL ? COST_OF_NO_END : 0);
        if (found->calls != 0 && (found->attempt == NULL || cost < found->cost)) {
            found->attempt = attempt;
            found->cost = cost;
            h->goals[h->survey->accesses.items[i].site - run->analysis->sites.items] = false;
        }
    }
}

/* What stopped the runs that came nearest: those that ended in the last block on the way. */
static const char *obstacle_of(nmr_driver *driver, const nmr_site *site,
                               const nmr_search_summary *summary) {
    const nmr_analysis *analysis = driver->survey.analysis;
    nmr_arena *arena = &driver->owned->arena;
    uint32_t block = site->block;
    while (block != NMR_NONE && !summary->covered[block]) {
        block = analysis->blocks.items[block].dominator;
    }
    if (block == NMR_NONE) {
        return "only another entry or an exception handler leads to it";
    }
    if (summary->dead_ends[block] != NULL) {
        return nmr_arena_format(arena, "runs stop in %s: %s", analysis->blocks.items[block].name,
                                summary->dead_ends[block]);
    }
    return nmr_arena_format(
        arena, "no input was found that leads there from %s, in %" PRIu64 " run%s",
        analysis->blocks.items[block].name, summary->runs, summary->runs == 1 ? "" : "s");
}

static void report_accesses(nmr_driver *driver, const hunt *h, const nmr_search_summary *summary) {
    nmr_owned_report *owned = driver->owned;
    const nmr_image *image = &driver->replay->image;
    NMR_ARRAY(nmr_barrier_access) accesses = {0};
    for (size_t i = 0; i < driver->survey.accesses.count && !driver->failed; i++) {
        const nmr_surveyed_access *access = &driver->survey.accesses.items[i];
        if (access->conditions == 0) {
            (*(access->store ? &owned->report.plain_stores : &owned->report.plain_loads))++;
            continue;
        }
        const char *field =
            image->shapes.field_names[access->site - image->analysis->sites.items].name;
        nmr_barrier_access reported = {
            .offset = access->site->offset,
            .store = access->store,
            .place = nmr_arena_string(&owned->arena, field),
            .position = nmr_replay_position(driver->replay, access->site->offset),
        };
        reported.position.method = nmr_arena_string(&owned->arena, reported.position.method);
        if (h->witnesses[i].attempt != NULL) {
            nmr_drive_access(driver, access, h->witnesses[i].attempt, &reported);
        }
        if (reported.path_count == 0) {
            reported.obstacle = h->witnesses[i].attempt != NULL
                                    ? "the input that reached it cannot be written as a case"
                                    : obstacle_of(driver, access->site, summary);
        }
        NMR_PUSH(&owned->arena, accesses, reported);
    }
    owned->report.accesses = accesses.items;
    owned->report.access_count = accesses.count;
}

static void report_blocks(nmr_driver *driver) {
    const nmr_analysis *analysis = driver->survey.analysis;
    nmr_owned_report *owned = driver->owned;
    NMR_ARRAY(nmr_barrier_block) blocks = {0};
    for (size_t i = 0; i < analysis->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[i];
        if (driver->survey.spans[i].inside != NMR_SPAN_NONE && !driver->covered[i]) {
            NMR_PUSH(&owned->arena, blocks,
                     (nmr_barrier_block){nmr_arena_string(&owned->arena, block->name),
                                         analysis->sites.items[block->first].offset});
        }
    }
    owned->report.unreached_blocks = blocks.items;
    owned->report.unreached_block_count = blocks.count;
}

static void report_rest(nmr_driver *driver) {
    nmr_owned_report *owned = driver->owned;
    nmr_barrier_report *report = &owned->report;
    const nmr_setting *settings = NULL;
    const size_t count = nmr_replay_settings(driver->replay, &settings);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(settings[i].key, nmr_vm_key_name(NMR_VM_GC)) == 0) {
            report->collector = nmr_arena_string(&owned->arena, settings[i].value);
            report->collector_source = settings[i].source;
        }
    }
    report->method = nmr_arena_string(&owned->arena, nmr_replay_nmethod(driver->replay)->method);
    report->findings = owned->findings.items;
    report->finding_count = owned->findings.count;
    report->unchecked = owned->unchecked.items;
    report->unchecked_count = owned->unchecked.count;
    report->trusted = owned->trusted.items;
    report->trusted_count = owned->trusted.count;
}

static bool survey_accesses(nmr_driver *driver, const nmr_barrier_options *options) {
    const nmr_image *image = &driver->replay->image;
    bool *stores_object = NMR_NEW_ARRAY(&driver->arena, bool, image->analysis->sites.count);
    const nmr_search_request limits = {
        .input = options->input,
        .runs = options->search_runs != 0 ? options->search_runs : SEARCH_RUNS,
        .instructions = SEARCH_INSTRUCTIONS,
    };
    if (driver->arena.failed) {
        return nmr_fail_memory(driver->error);
    }
    if (!nmr_find_given_stores(driver, &limits, stores_object)) {
        return false;
    }
    nmr_survey_code(&driver->survey, image, stores_object, &driver->arena);
    return true;
}

static bool search_and_drive(nmr_driver *driver, const nmr_barrier_options *options) {
    const nmr_analysis *analysis = driver->replay->image.analysis;
    nmr_arena *arena = &driver->arena;
    driver->covered = NMR_NEW_ARRAY(arena, bool, analysis->blocks.count);
    hunt h = {&driver->survey, NMR_NEW_ARRAY(arena, witness, driver->survey.accesses.count),
              NMR_NEW_ARRAY(arena, bool, analysis->sites.count)};
    if (arena->failed) {
        return nmr_fail_memory(driver->error);
    }
    uint64_t runs = SEARCH_RUNS;
    for (size_t i = 0; i < driver->survey.accesses.count; i++) {
        const nmr_surveyed_access *access = &driver->survey.accesses.items[i];
        runs += access->conditions != 0 ? SEARCH_RUNS_PER_ACCESS : 0;
        h.goals[access->site - analysis->sites.items] = access->conditions != 0;
    }
    const nmr_observer observer = {
        .events = NMR_EVENT_BIT(NMR_EVENT_LOAD) | NMR_EVENT_BIT(NMR_EVENT_STORE),
        .notify = notice_access,
        .begin = forget_last_run,
        .context = &h,
    };
    const nmr_search_request request = {
        .input = options->input,
        .goals = h.goals,
        .runs = options->search_runs != 0 ? options->search_runs : runs,
        .instructions = SEARCH_INSTRUCTIONS,
        .observer = &observer,
        .tried = choose_witnesses,
        .context = &h,
    };
    nmr_search_summary summary;
    if (!nmr_search(driver->replay, arena, &request, &summary, driver->error)) {
        return false;
    }
    driver->owned->report.runs += summary.runs;
    report_accesses(driver, &h, &summary);
    report_blocks(driver);
    nmr_report_untyped_copies(driver);
    report_rest(driver);
    return !driver->failed &&
           (!(arena->failed || driver->owned->arena.failed) || nmr_fail_memory(driver->error));
}

nmr_barrier_report *nmr_replay_barriers(nmr_replay *replay, const nmr_barrier_options *options,
                                        nmr_error *error) {
    const nmr_case nothing = {0};
    nmr_barrier_options given = options != NULL ? *options : (nmr_barrier_options){0};
    given.input = given.input != NULL ? given.input : &nothing;
    if (!nmr_replay_can_run(replay, error)) {
        return NULL;
    }
    if (given.input->from != NULL) {
        nmr_fail(error, NMR_ERROR_INPUT, "barriers are driven from the entry, not from %s",
                 given.input->from);
        return NULL;
    }
    nmr_driver driver = {
        .replay = replay,
        .rules = NMR_ALL_RULES & ~given.skipped_rules,
        .owned = calloc(1, sizeof(nmr_owned_report)),
        .error = error,
    };
    if (driver.owned == NULL) {
        nmr_fail_memory(error);
        return NULL;
    }
    const bool done = survey_accesses(&driver, &given) && search_and_drive(&driver, &given);
    nmr_arena_free(&driver.arena);
    if (!done) {
        nmr_barrier_report_free(&driver.owned->report);
        return NULL;
    }
    return &driver.owned->report;
}

void nmr_barrier_report_free(nmr_barrier_report *report) {
    nmr_owned_report *owned = (nmr_owned_report *)report;
    if (owned == NULL) {
        return;
    }
    for (size_t i = 0; i < owned->results.count; i++) {
        nmr_result_free(owned->results.items[i]);
    }
    nmr_arena_free(&owned->arena);
    free(owned);
}

bool nmr_barrier_report_has_proved_finding(const nmr_barrier_report *report) {
    bool proved = false;
    for (size_t i = 0; i < report->finding_count; i++) {
        proved |= report->findings[i].finding.grade == NMR_GRADE_PROVED;
    }
    return proved;
}
