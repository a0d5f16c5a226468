/*
 * Finds the stores of references that the code only copies. A card mark does not settle which
 * store it is for: one serves a whole object, and it outlives a store that C2 found redundant.
 */
#include "scenarios/barriers/copies.h"

#include "base/error.h"
#include "loader/profile/infer.h"
#include "scenarios/rules/barrier.h"

typedef struct probe {
    nmr_access_tracker tracker;
    bool *goals;
    bool *stores_object;
} probe;

static bool computes_card_of(const nmr_image *image, uint32_t holder) {
    const nmr_analysis *analysis = image->analysis;
    for (uint32_t id = 1; id < analysis->defs.count; id++) {
        const nmr_def *def = nmr_def_of(analysis, id);
        if (def->op == NMR_DEF_SHIFT_RIGHT && def->size == NMR_WORD &&
            def->constant == image->profile.value[NMR_VM_CARD_SHIFT] &&
            nmr_root_of(analysis, def->a) == holder) {
            return true;
        }
    }
    return false;
}

static bool is_untyped_copy(const nmr_image *image, const nmr_site *site,
                            const nmr_reference_site *known) {
    const nmr_analysis *analysis = image->analysis;
    return known->possible && !known->stores && site->stored != 0 &&
           nmr_has_reference_size(image, site) &&
           nmr_def_of(analysis, nmr_root_of(analysis, site->stored))->op != NMR_DEF_CONSTANT &&
           nmr_site_in_object(&image->profile, analysis, site);
}

static bool begin(void *context, nmr_run *run, nmr_error *error) {
    probe *p = context;
    (void)run;
    (void)error;
    p->tracker = (nmr_access_tracker){.sites = p->tracker.sites};
    return true;
}

static bool notify(void *context, nmr_run *run, const nmr_event *event, nmr_error *error) {
    probe *p = context;
    const size_t site = (size_t)(run->site - run->analysis->sites.items);
    nmr_reference_access found[NMR_MAX_ACCESSES_PER_EVENT];
    const size_t count = nmr_track_accesses(&p->tracker, run, event, found);
    (void)error;
    p->goals[site] = false;
    p->stores_object[site] |= count == 1 && found[0].store && found[0].value != NULL &&
                              found[0].size == event->as.access.size;
    return true;
}

static void ignore_attempt(void *context, nmr_run *run, const nmr_attempt *attempt) {
    (void)context;
    (void)run;
    (void)attempt;
}

bool nmr_find_given_stores(nmr_driver *driver, const nmr_search_request *limits,
                           bool *stores_object) {
    const nmr_image *image = &driver->replay->image;
    const nmr_analysis *analysis = image->analysis;
    const nmr_case *input = limits->input;
    if (input->arg_count + input->local_count + input->static_count + input->mock_count == 0) {
        return true;
    }
    probe p = {.tracker.sites = nmr_find_reference_sites(image, &driver->arena),
               .goals = NMR_NEW_ARRAY(&driver->arena, bool, analysis->sites.count)};
    p.stores_object = stores_object;
    if (driver->arena.failed) {
        return nmr_fail_memory(driver->error);
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        p.goals[i] = is_untyped_copy(image, &analysis->sites.items[i], &p.tracker.sites[i]);
    }
    const nmr_observer observer = {
        .events = NMR_EVENT_BIT(NMR_EVENT_LOAD) | NMR_EVENT_BIT(NMR_EVENT_STORE),
        .notify = notify,
        .begin = begin,
        .context = &p,
    };
    nmr_search_request request = *limits;
    request.goals = p.goals;
    request.observer = &observer;
    request.tried = ignore_attempt;
    nmr_search_summary summary;
    const bool done = nmr_search(driver->replay, &driver->arena, &request, &summary, driver->error);
    driver->owned->report.runs += summary.runs;
    return done;
}

void nmr_report_untyped_copies(nmr_driver *driver) {
    const nmr_image *image = &driver->replay->image;
    const nmr_analysis *analysis = image->analysis;
    const nmr_reference_site *known = nmr_find_reference_sites(image, &driver->arena);
    nmr_owned_report *owned = driver->owned;
    /* G1's barriers handle the value itself, and so show which stores are of references. */
    if (known == NULL || (nmr_profile_knows(&image->profile, NMR_VM_GC) &&
                          image->profile.value[NMR_VM_GC] == NMR_GC_G1)) {
        return;
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (is_untyped_copy(image, site, &known[i]) &&
            nmr_surveyed_at(&driver->survey, site) == NULL &&
            computes_card_of(image, site->address.root)) {
            const char *text = nmr_arena_format(
                &owned->arena,
                "the store at +0x%x, which may copy a reference; if so, give its source an object",
                site->offset);
            NMR_PUSH(&owned->arena, owned->unchecked, (nmr_caveat){NMR_RULE_BARRIER, text});
        }
    }
}
