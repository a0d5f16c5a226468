/* The oop-map rule: at each safepoint, a collector could move any object and harm nothing. */
#include "scenarios/rules/oop_map/oop_map.h"

#include "hooks/doubts.h"

enum {
    FIRST_JDK_WITH_INLINE_MAPS = 11,
};

typedef struct rule_state {
    const nmr_candidates *candidates;
    bool noted_handlers;
} rule_state;

const char *nmr_safepoint_text(nmr_run *run, const nmr_site *site) {
    if (site->stub == NULL) {
        return "the loop poll";
    }
    if (site->stub->kind == NMR_STUB_UNCOMMON_TRAP) {
        return "the trap";
    }
    const char *text =
        nmr_arena_format(&run->text, "the call of %s", nmr_callee_text(&run->text, site));
    return text != NULL ? text : "the call";
}

bool nmr_was_invented(nmr_run *run, nmr_path path) {
    return nmr_is_made_up(run, nmr_path_text(&run->text, path));
}

void nmr_report_stale(nmr_run *run, const nmr_site *safepoint, const nmr_object *object,
                      const char *doubt, const char *use) {
    nmr_run_report(run, NMR_RULE_OOP_MAP, safepoint, doubt,
                   "%s was moved at this safepoint, but a pointer to it was not updated, and %s",
                   nmr_path_text(&run->text, object->path), use != NULL ? use : "");
}

static void plan(const nmr_image *image, nmr_arena *arena, nmr_rule_plan *planned) {
    planned->tables = nmr_find_candidates(image, arena);
}

static void begin(void *state, nmr_run *run, const nmr_rule_plan *planned) {
    (void)run;
    ((rule_state *)state)->candidates = planned->tables;
}

/* With no map at all, the input may be of a kind that has none, or be cut short of their list. */
static bool prints_maps(const nmr_image *image) {
    const nmr_nmethod *nmethod = image->nmethod;
    return !nmethod->gaps.lacks_relocations &&
           (nmethod->oop_maps.count > 0 ||
            (nmethod->info.complete && nmethod->scopes.count > 0 &&
             nmr_profile_knows(&image->profile, NMR_VM_JDK) &&
             image->profile.value[NMR_VM_JDK] >= FIRST_JDK_WITH_INLINE_MAPS));
}

static void report_no_map(nmr_run *run) {
    if (!prints_maps(run->image)) {
        nmr_run_unchecked(run, NMR_RULE_OOP_MAP, "safepoints, since the input has no oop maps");
        return;
    }
    const char *doubt = !run->image->nmethod->info.complete
                            ? "that the map was not cut from the input"
                        : run->site->callee_guessed ? "which stub is called"
                                                    : NULL;
    nmr_run_report(run, NMR_RULE_OOP_MAP, run->site, doubt, "%s has no oop map",
                   nmr_safepoint_text(run, run->site));
}

static void notify(void *context, nmr_run *run, const nmr_event *event) {
    rule_state *state = context;
    const nmr_site *site = run->site;
    (void)event;
    if (run->image->nmethod->info.compiler == NMR_COMPILER_NATIVE) {
        return;
    }
    if (site->oop_map == NULL) {
        if (nmr_site_needs_oop_map(site)) {
            report_no_map(run);
        }
        return;
    }
    if (state->candidates == NULL || site->cells == NULL || site->depth == NMR_UNKNOWN_DEPTH) {
        nmr_run_unchecked(run, NMR_RULE_OOP_MAP,
                          "what is live at a safepoint that was not analysed");
    } else {
        nmr_check_omissions(run, &state->candidates[site - run->analysis->sites.items]);
    }
    nmr_check_entries(run);
    if (run->analysis->may_catch && site->stub != NULL && !state->noted_handlers) {
        state->noted_handlers = true;
        nmr_run_unchecked(run, NMR_RULE_OOP_MAP,
                          "what only an exception handler uses: the input lacks their table");
    }
}

static void report_stale_access(nmr_run *run, const nmr_stale_access *stale) {
    const nmr_sources sources = nmr_sources_of(run->analysis, stale->site->address.root);
    const bool guessed = !nmr_sources_show_reference(run->image, &sources) &&
                         nmr_was_invented(run, stale->object->path);
    nmr_report_stale(run, stale->safepoint, stale->object,
                     guessed ? "that the invented value is a reference, and not a number" : NULL,
                     nmr_arena_format(&run->text, "the code %s its old copy at +0x%x",
                                      stale->write ? "writes" : "reads", stale->site->offset));
}

static void end(void *state, nmr_run *run) {
    const nmr_moving *moving = &run->moving;
    (void)state;
    if (moving->stale.object != NULL) {
        report_stale_access(run, &moving->stale);
    }
    if (moving->skipped > 0) {
        nmr_run_unchecked(run, NMR_RULE_OOP_MAP,
                          "moving at some later trips of a loop, which would have taken too long");
    }
    if (moving->moves.vacated != NULL && run->heap.placements.count > 0) {
        nmr_run_unchecked(run, NMR_RULE_OOP_MAP, "moving the objects that the case places");
    }
    if (moving->moves.crowded) {
        nmr_run_unchecked(run, NMR_RULE_OOP_MAP, "moving objects too large to fit the heap twice");
    }
}

const nmr_rule_model nmr_oop_map_rule = {
    .events = NMR_EVENT_BIT(NMR_EVENT_POLL) | NMR_EVENT_BIT(NMR_EVENT_CALL) |
              NMR_EVENT_BIT(NMR_EVENT_STUB),
    .state_size = sizeof(rule_state),
    .plan = plan,
    .begin = begin,
    .notify = notify,
    .end = end,
};
