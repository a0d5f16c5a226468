/*
 * A collector's invariant. The barrier rule finds the reference accesses and the windows between
 * safepoints, and a model judges the state that each window leaves.
 */
#ifndef NMR_SCENARIOS_RULES_COLLECTORS_COLLECTOR_H
#define NMR_SCENARIOS_RULES_COLLECTORS_COLLECTOR_H

#include "hooks/run.h"

/* A load or store of a reference in the heap. An exchange is a load and then a store. */
typedef struct nmr_reference_access {
    const nmr_site *site;
    nmr_object *holder;
    int64_t offset;
    uint32_t size;
    bool store;
    bool atomic;
    bool element;           /* of an array */
    bool fresh;             /* the holder was allocated in this window */
    uint64_t previous_bits; /* what the slot held, as it is stored */
    uint64_t bits;          /* what it holds now */
    nmr_object *previous;   /* NULL for null */
    nmr_object *value;      /* for a load, the same */
    uint64_t address;       /* of the slot; these three are as they were at the access */
    uint64_t holder_address;
    uint64_t value_address; /* 0 for null */
    bool previous_unknown;  /* the slot had no value yet, so the code has never read it */
    bool weak;              /* the referent of a java.lang.ref.Reference */
    bool escapes;           /* a load whose value is used for more than a comparison */
    const char *doubt;      /* why it may not be a reference, or a strong one; else NULL */
} nmr_reference_access;

/* What can decide the path through a barrier. `barriers` tries each combination. */
typedef enum nmr_condition {
    NMR_CONDITION_MARKING = 1 << 0,
    NMR_CONDITION_PREVIOUS_NULL = 1 << 1, /* for a load: the value that is read */
    NMR_CONDITION_SATB_QUEUE = 1 << 2,    /* full or not; ZGC's store buffer too */
    NMR_CONDITION_VALUE_NULL = 1 << 3,
    NMR_CONDITION_REGION = 1 << 4, /* the value in the holder's region or not */
    NMR_CONDITION_CARD = 1 << 5,
    NMR_CONDITION_CARD_QUEUE = 1 << 6,
    NMR_CONDITION_EVACUATING = 1 << 7,
    NMR_CONDITION_COLOUR = 1 << 8, /* of what the slot held */
} nmr_condition;

enum {
    NMR_COLLECTOR_PARTS = 2,
};

/* `state` is `state_size` bytes, which start each run as zeros. Any function may be NULL. */
typedef struct nmr_collector_model {
    const char *name;
    uint32_t load_conditions; /* nmr_condition */
    uint32_t store_conditions;
    uint32_t events; /* that `notify` wants; steps come for every instruction */
    /* Other models that run beside this one, each with its own state. Their parts do not. */
    const struct nmr_collector_model *parts[NMR_COLLECTOR_PARTS];
    size_t state_size;
    void (*begin)(void *state, nmr_run *run);
    void (*notify)(void *state, nmr_run *run, const nmr_event *event);
    void (*access)(void *state, nmr_run *run, const nmr_reference_access *access);
    /* Before mfence or a locked instruction. It costs less than the event. */
    void (*fence)(void *state, nmr_run *run);
    /* At a poll, armed or not, a call that is no leaf, and each way out. */
    void (*end_window)(void *state, nmr_run *run);
} nmr_collector_model;

/* The model for a profile; NULL when there is none. */
const nmr_collector_model *nmr_collector_of(const nmr_profile *profile);

extern const nmr_collector_model nmr_card_marking_model;
extern const nmr_collector_model nmr_cms_model;
extern const nmr_collector_model nmr_satb_model;
extern const nmr_collector_model nmr_shenandoah_model;
extern const nmr_collector_model nmr_generational_shenandoah_model;
extern const nmr_collector_model nmr_z_model;
extern const nmr_collector_model nmr_z_generational_model;
extern const nmr_collector_model nmr_g1_model;
extern const nmr_collector_model nmr_g1_two_tables_model;

/* "this.next" or "arg0[3]", in the run's arena. */
const char *nmr_slot_name(nmr_run *run, const nmr_reference_access *access);

/* "the store of arg0 to this.next" */
const char *nmr_store_name(nmr_run *run, const nmr_reference_access *access);

/* Reports a broken barrier, as suspect where the access or the collector is a guess. */
void nmr_report_barrier(nmr_run *run, const nmr_reference_access *access, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Lists a setting as taken on trust, if it was learnt from the code. */
void nmr_trust_setting(nmr_run *run, nmr_vm_key key);

#endif
