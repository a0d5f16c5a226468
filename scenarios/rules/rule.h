/*
 * A rule is a subscriber to a run's events. It never changes the run: it reads the state that the
 * hooks share, and reports through hooks/findings.h.
 */
#ifndef NMR_SCENARIOS_RULES_RULE_H
#define NMR_SCENARIOS_RULES_RULE_H

#include "hooks/run.h"

/* What a rule works out once for an nmethod. */
typedef struct nmr_rule_plan {
    uint32_t events;    /* NMR_EVENT_BIT of each kind that it wants */
    const bool *steps;  /* by offset: where it wants steps; NULL means everywhere */
    const void *tables; /* its own */
} nmr_rule_plan;

/* `state` is `state_size` bytes, which start each run as zeros. Any function may be NULL. */
typedef struct nmr_rule_model {
    uint32_t events; /* what the plan starts from */
    size_t state_size;
    void (*plan)(const nmr_image *image, nmr_arena *arena, nmr_rule_plan *plan);
    void (*begin)(void *state, nmr_run *run, const nmr_rule_plan *plan);
    void (*notify)(void *state, nmr_run *run, const nmr_event *event);
    void (*end)(void *state, nmr_run *run); /* `run->ending` says how it ended */
} nmr_rule_model;

extern const nmr_rule_model nmr_bounds_rule;
extern const nmr_rule_model nmr_null_rule;
extern const nmr_rule_model nmr_frame_rule;
extern const nmr_rule_model nmr_annotation_rule;
extern const nmr_rule_model nmr_barrier_rule;
extern const nmr_rule_model nmr_oop_map_rule;
extern const nmr_rule_model nmr_poll_rule;

#endif
