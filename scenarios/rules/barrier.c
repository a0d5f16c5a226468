/* The barrier rule: it gives a run's reference accesses and windows to the collector's model. */
#include "scenarios/rules/barrier.h"

#include "scenarios/rules/rule.h"

enum {
    MODEL_LIMIT = NMR_COLLECTOR_PARTS + 1,
    WINDOW_EVENTS = NMR_EVENT_BIT(NMR_EVENT_POLL) | NMR_EVENT_BIT(NMR_EVENT_CALL) |
                    NMR_EVENT_BIT(NMR_EVENT_STUB) | NMR_EVENT_BIT(NMR_EVENT_TRAP) |
                    NMR_EVENT_BIT(NMR_EVENT_THROW) | NMR_EVENT_BIT(NMR_EVENT_RETURN),
    ACCESS_EVENTS = NMR_EVENT_BIT(NMR_EVENT_LOAD) | NMR_EVENT_BIT(NMR_EVENT_STORE),
};

typedef struct barrier_tables {
    const nmr_reference_site *sites;
    const nmr_collector_model *models[MODEL_LIMIT];
    size_t model_count;
    bool every_step;
    const char *obstacle; /* why the accesses cannot be judged; or NULL */
} barrier_tables;

typedef struct barrier_state {
    const barrier_tables *tables;
    nmr_access_tracker tracker;
    void *model_states[MODEL_LIMIT];
    bool owes; /* a reference was stored in this window, so a barrier may be yet to come */
} barrier_state;

static bool is_fence(const nmr_site *site) {
    return site->instruction.locked || site->instruction.mnemonic == ZYDIS_MNEMONIC_MFENCE;
}

/* Without compressed oops, code that has no barrier at all may be ZGC's, and right. */
static const char *obstacle_of(const nmr_image *image) {
    const nmr_profile *profile = &image->profile;
    if (image->nmethod->gaps.lacks_barriers) {
        return "the barriers, which this OptoAssembly does not show";
    }
    if (nmr_collector_of(profile) == NULL) {
        return "the barriers of this collector";
    }
    return !nmr_profile_knows(profile, NMR_VM_GC) && !profile->value[NMR_VM_COMPRESSED_OOPS]
               ? "stores of references: the code shows no collector; --vm gc= names one"
               : NULL;
}

static void choose_models(const nmr_image *image, barrier_tables *tables) {
    const nmr_collector_model *model = nmr_collector_of(&image->profile);
    tables->obstacle = obstacle_of(image);
    if (tables->obstacle != NULL) {
        return;
    }
    tables->models[tables->model_count++] = model;
    for (size_t i = 0; i < NMR_COLLECTOR_PARTS && model->parts[i] != NULL; i++) {
        tables->models[tables->model_count++] = model->parts[i];
    }
}

/* Code with no such instruction runs unobserved, and so at full speed. */
static bool concerns_collector(const nmr_image *image, const nmr_site *site,
                               const nmr_reference_site *known) {
    const nmr_collector_model *model = nmr_collector_of(&image->profile);
    return known->possible &&
           (site->memory->written || model == NULL || model->load_conditions != 0 ||
            (known->escapes &&
             site->address.offset == nmr_referent_offset(image, site->memory->size)));
}

static void plan(const nmr_image *image, nmr_arena *arena, nmr_rule_plan *planned) {
    const nmr_analysis *analysis = image->analysis;
    barrier_tables *tables = NMR_NEW(arena, barrier_tables);
    bool *steps = NMR_NEW_ARRAY(arena, bool, image->nmethod->info.code_size);
    const nmr_reference_site *sites = nmr_find_reference_sites(image, arena);
    if (tables == NULL || steps == NULL || sites == NULL) {
        return;
    }
    tables->sites = sites;
    choose_models(image, tables);
    bool relevant = false;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        steps[site->offset] = is_fence(site);
        relevant |= concerns_collector(image, site, &sites[i]);
    }
    uint32_t events = 0;
    for (size_t i = 0; i < tables->model_count; i++) {
        events |= tables->models[i]->events;
    }
    tables->every_step = relevant && (events & NMR_EVENT_BIT(NMR_EVENT_STEP)) != 0;
    events |= WINDOW_EVENTS | ACCESS_EVENTS | NMR_EVENT_BIT(NMR_EVENT_STEP);
    *planned = (nmr_rule_plan){.events = relevant ? events : 0,
                               .steps = tables->every_step ? NULL : steps,
                               .tables = tables};
}

static void begin(void *context, nmr_run *run, const nmr_rule_plan *planned) {
    barrier_state *state = context;
    const barrier_tables *tables = state->tables = planned->tables;
    state->tracker.sites = tables->sites;
    if (run->image->profile.rival_gc != NULL) {
        nmr_run_unchecked(
            run, NMR_RULE_BARRIER,
            nmr_arena_format(run->arena,
                             "the code has a barrier of gc=%s, but another collector is pinned",
                             run->image->profile.rival_gc));
    }
    for (size_t i = 0; i < tables->model_count; i++) {
        const nmr_collector_model *model = tables->models[i];
        state->model_states[i] = nmr_arena_alloc(run->arena, 1, model->state_size);
        if (state->model_states[i] != NULL && model->begin != NULL) {
            model->begin(state->model_states[i], run);
        }
    }
}

static void tell_model(const nmr_collector_model *model, void *state, nmr_run *run,
                       const nmr_event *event) {
    if (model->fence != NULL && event->kind == NMR_EVENT_STEP && is_fence(run->site)) {
        model->fence(state, run);
    }
    if (model->notify != NULL && (model->events & NMR_EVENT_BIT(event->kind)) != 0) {
        model->notify(state, run, event);
    }
}

/* Nothing tells a null from a 0 whose slot has no value yet, and only the first needs a barrier. */
static void note_untyped_zero(const barrier_state *state, nmr_run *run, const nmr_event *event) {
    const nmr_access_event *access = &event->as.access;
    if (event->kind == NMR_EVENT_STORE && access->space == NMR_SPACE_HEAP && access->bits == 0 &&
        run->barriers.marking && run->barriers.overwrote_unknown &&
        nmr_heap_fits_reference(&run->heap, access->size) &&
        state->tables->sites[run->site - run->analysis->sites.items].possible) {
        nmr_run_unchecked(run, NMR_RULE_BARRIER,
                          "stores of zero to fields of unknown type; give such a field an object");
    }
}

static void notify(void *context, nmr_run *run, const nmr_event *event) {
    barrier_state *state = context;
    const barrier_tables *tables = state->tables;
    nmr_reference_access accesses[NMR_MAX_ACCESSES_PER_EVENT];
    const size_t count = nmr_track_accesses(&state->tracker, run, event, accesses);
    if (count == 0) {
        note_untyped_zero(state, run, event);
    }
    const bool ends = nmr_event_ends_window(run, event);
    for (size_t i = 0; i < count; i++) {
        const bool owes = accesses[i].store && !accesses[i].fresh;
        state->owes |= owes;
        if (tables->obstacle != NULL &&
            (owes || nmr_profile_knows(&run->image->profile, NMR_VM_GC))) {
            nmr_run_unchecked(run, NMR_RULE_BARRIER, tables->obstacle);
        }
    }
    for (size_t i = 0; i < tables->model_count; i++) {
        const nmr_collector_model *model = tables->models[i];
        tell_model(model, state->model_states[i], run, event);
        for (size_t j = 0; model->access != NULL && j < count; j++) {
            model->access(state->model_states[i], run, &accesses[j]);
        }
        if (ends && model->end_window != NULL) {
            model->end_window(state->model_states[i], run);
        }
    }
    state->owes &= !ends;
}

/* A push onto a full queue lands just below its buffer. */
static void check_overflow(nmr_run *run) {
    const uint64_t end = run->fault.address + NMR_WORD;
    if (run->ending.outcome == NMR_OUTCOME_FAULT && run->faulted && run->ending.site != NULL &&
        (end == run->image->satb_buffer || end == run->image->card_buffer)) {
        nmr_run_report(run, NMR_RULE_BARRIER, run->ending.site, NULL,
                       "an entry is pushed onto the %s queue, which is full",
                       end == run->image->satb_buffer ? "SATB" : "dirty card");
    }
}

static void end(void *context, nmr_run *run) {
    const barrier_state *state = context;
    check_overflow(run);
    if (state->owes) {
        nmr_run_unchecked(run, NMR_RULE_BARRIER,
                          "the last stores: the run stopped before their barriers were due");
    }
}

const nmr_rule_model nmr_barrier_rule = {
    .state_size = sizeof(barrier_state),
    .plan = plan,
    .begin = begin,
    .notify = notify,
    .end = end,
};
