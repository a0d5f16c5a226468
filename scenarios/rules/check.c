/* The table of rules, and how they are attached to a run. */
#include "base/error.h"
#include "nmreplay/rules.h"
#include "scenarios/rules/rule.h"

static const nmr_rule_model *const MODELS[NMR_RULE_COUNT] = {
    [NMR_RULE_BOUNDS] = &nmr_bounds_rule,

    [NMR_RULE_NULL] = &nmr_null_rule,

    [NMR_RULE_OOP_MAP] = &nmr_oop_map_rule,

    [NMR_RULE_BARRIER] = &nmr_barrier_rule,

    [NMR_RULE_POLL] = &nmr_poll_rule,

    [NMR_RULE_FRAME] = &nmr_frame_rule,

    [NMR_RULE_ANNOTATION] = &nmr_annotation_rule,
};

typedef struct attached_rule {
    const nmr_rule_model *model;
    const nmr_rule_plan *plan;
    void *state;
} attached_rule;

static bool begin(void *context, nmr_run *run, nmr_error *error) {
    attached_rule *rule = context;
    rule->state = nmr_arena_alloc(run->arena, 1, rule->model->state_size);
    if (rule->state != NULL && rule->model->begin != NULL) {
        rule->model->begin(rule->state, run, rule->plan);
    }
    return !run->arena->failed || nmr_fail_memory(error);
}

static bool notify(void *context, nmr_run *run, const nmr_event *event, nmr_error *error) {
    const attached_rule *rule = context;
    rule->model->notify(rule->state, run, event);
    return !run->arena->failed || nmr_fail_memory(error);
}

static bool end(void *context, nmr_run *run, nmr_error *error) {
    const attached_rule *rule = context;
    if (rule->model->end != NULL) {
        rule->model->end(rule->state, run);
    }
    return !run->arena->failed || nmr_fail_memory(error);
}

/* NULL when memory is short. */
static const nmr_rule_plan *plan_of(nmr_replay *replay, nmr_rule rule) {
    if (replay->rule_plans[rule] == NULL) {
        nmr_rule_plan *plan = NMR_NEW(&replay->arena, nmr_rule_plan);
        if (plan == NULL) {
            return NULL;
        }
        plan->events = MODELS[rule]->events;
        if (MODELS[rule]->plan != NULL) {
            MODELS[rule]->plan(&replay->image, &replay->arena, plan);
        }
        replay->rule_plans[rule] = plan;
    }
    return replay->arena.failed ? NULL : replay->rule_plans[rule];
}

/* The caller's observers come first, so that a rule sees the run as they have changed it. */
nmr_result *nmr_replay_check(nmr_replay *replay, const nmr_case *input, uint32_t rules,
                             const nmr_observer *observers, size_t observer_count,
                             nmr_error *error) {
    nmr_replay *planned =
        input->from != NULL ? nmr_replay_from(replay, input->from, error) : replay;
    if (planned == NULL) {
        return NULL;
    }
    attached_rule attached[NMR_RULE_COUNT];
    nmr_arena arena = {0};
    NMR_ARRAY(nmr_observer) all = {0};
    for (size_t i = 0; i < observer_count; i++) {
        NMR_PUSH(&arena, all, observers[i]);
    }
    for (nmr_rule rule = 0; rule < NMR_RULE_COUNT && !arena.failed; rule++) {
        if ((rules & NMR_RULE_BIT(rule)) == 0 || MODELS[rule] == NULL) {
            continue;
        }
        const nmr_rule_plan *plan = plan_of(planned, rule);
        attached[rule] = (attached_rule){.model = MODELS[rule], .plan = plan};
        arena.failed = plan == NULL || !NMR_PUSH(&arena, all,
                                                 (nmr_observer){.events = plan->events,
                                                                .steps = plan->steps,
                                                                .begin = begin,
                                                                .notify = notify,
                                                                .end = end,
                                                                .restartable = true,
                                                                .context = &attached[rule]});
    }
    nmr_result *result = NULL;
    if (!arena.failed || nmr_fail_memory(error)) {
        result = nmr_replay_run(replay, input, all.items, all.count, error);
    }
    if (result != NULL) {
        result->rules = rules & NMR_ALL_RULES;
    }
    nmr_arena_free(&arena);
    return result;
}
