/*
 * A case: everything that decides a run, as values. All zero is a valid case, in which the tool
 * invents the arguments.
 *
 * Values are literals in the value syntax. A place is a path to a slot: it starts at `this`,
 * `arg0`, `arg1`..., `result`, a label such as `#1` or a class name for statics, and goes on with
 * `.field`, `.@16` or `[3]`.
 */
#ifndef NMREPLAY_CASE_H
#define NMREPLAY_CASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nmreplay/error.h"

#define NMR_DEFAULT_MAX_INSTRUCTIONS UINT64_C(100000000)

typedef enum nmr_entry {
    NMR_ENTRY_VERIFIED,
    NMR_ENTRY_UNVERIFIED, /* the inline cache holds the receiver's class */
    NMR_ENTRY_IC_MISS,    /* the unverified entry, with another class in the inline cache */
} nmr_entry;

typedef enum nmr_card {
    NMR_CARD_CLEAN,
    NMR_CARD_DIRTY,
    NMR_CARD_YOUNG, /* G1 only */
} nmr_card;

/* "clean", "dirty" and "young", by value, and then NULL. */
extern const char *const nmr_card_names[];

/* The state of the thread and the collector when the method is entered. */
typedef struct nmr_runtime_state {
    bool polls_armed;         /* every poll is taken */
    bool entry_barrier_armed; /* the nmethod entry barrier calls its stub */
    bool tlab_full;           /* every allocation takes its slow stub */
    bool marking;             /* concurrent marking is on, so SATB barriers log */
    bool evacuating;          /* Shenandoah or ZGC is moving objects, so load barriers act */
    bool gc_at_polls;         /* a collector moves every object at each safepoint */
    bool satb_queue_full;     /* the first SATB entry takes the leaf call */
    bool card_queue_full;     /* the first dirty card takes the leaf call */
    uint64_t satb_queue_room; /* the entries that fit before it is full; 0 means it is empty */
    uint64_t card_queue_room;
    nmr_card cards; /* what every card holds */
} nmr_runtime_state;

typedef struct nmr_static {
    const char *place; /* Class.field or Class.@112 */
    const char *value;
} nmr_static;

/* A local of an OSR entry, by its slot. It replaces the argument that would go there. */
typedef struct nmr_local {
    uint64_t slot;
    const char *value;
} nmr_local;

typedef enum nmr_action_kind {
    NMR_ACTION_ARM,          /* the current poll, or else the next one, is taken */
    NMR_ACTION_DEOPTIMIZE,   /* arms, and the frame is deoptimised at its next safepoint */
    NMR_ACTION_SET,          /* `target` is a place, which gets `value` */
    NMR_ACTION_FREE,         /* `target` is a place that holds a native buffer */
    NMR_ACTION_SET_REGISTER, /* `target` is a register such as r9, ecx or xmm0 */
    NMR_ACTION_GC,           /* arms, and every object is moved at the next safepoint */
    NMR_ACTION_SET_MARKING,  /* to `value`, true or false; only at a poll, which it arms, or a call
                              */
} nmr_action_kind;

typedef struct nmr_action {
    nmr_action_kind kind;
    const char *target;
    const char *value;
} nmr_action;

typedef enum nmr_moment {
    NMR_AT_LOOP_POLL,   /* before the nth loop poll */
    NMR_AT_RETURN_POLL, /* before the return poll */
    NMR_AT_OFFSET,      /* before the nth execution of the instruction at `offset` */
    NMR_AT_CALL,        /* inside the nth call that is not modelled, before it is answered */
} nmr_moment;

typedef struct nmr_scheduled_action {
    nmr_moment moment;
    uint32_t offset;
    uint64_t nth; /* from 1; 0 means every time */
    nmr_action action;
} nmr_scheduled_action;

/* The answer to a call that is not modelled. The first mock that matches a call is used. */
typedef struct nmr_mock {
    const char *callee;    /* its name, with `*` as a wildcard, or the call's offset: "+0x4f" */
    uint64_t nth;          /* only the nth call that is not modelled; 0 means every one */
    const char *value;     /* a literal; NULL for a void callee */
    const char *exception; /* a class name, to throw instead of returning */
} nmr_mock;

typedef struct nmr_case {
    /* The receiver first; missing ones are invented. For an OSR nmethod, its locals in order. */
    const char *const *args;
    size_t arg_count;
    const nmr_local *locals;
    size_t local_count;
    uint64_t max_locals; /* of an OSR nmethod's method; 0 means that it is worked out */
    const nmr_static *statics;
    size_t static_count;
    nmr_entry entry;
    /*
     * An instruction to start from instead: "+0x20", an address, or "first". Each of `args` then
     * goes to the register, or the stack slot such as "[16]", at its position in `registers`.
     */
    const char *from;
    const char *const *registers;
    size_t register_count;
    nmr_runtime_state state;
    /*
     * Each is a place, `=`, and a list such as "old,region=2,card=dirty". It may hold young or old,
     * region=NUMBER or region=CONSTANT, card=CARD, offset=BYTES into the object's first card, and
     * colour=good, stale or unmarked.
     */
    const char *const *placements;
    size_t placement_count;
    const nmr_scheduled_action *schedule;
    size_t schedule_count;
    const nmr_mock *mocks;
    size_t mock_count;
    const char *const *subtypes; /* each "Sub:Super", for the subtype checks that no dump answers */
    size_t subtype_count;
    /* The arguments and native buffers that an earlier run made up, which bear on grades. */
    const char *const *invented;
    size_t invented_count;
    bool settled;              /* what is missing takes its first invention, even if that traps */
    uint64_t seed;             /* of the inventions */
    uint64_t max_instructions; /* 0 means NMR_DEFAULT_MAX_INSTRUCTIONS */

    /* What to open the replay with, as in nmr_replay_options. A run itself does not read these. */
    const char *signature;
    const char *const *vm;
    size_t vm_count;
} nmr_case;

/* Reads the JSON form. The case is released with nmr_case_free. */
nmr_case *nmr_case_load(const char *path, nmr_error *error);
void nmr_case_free(nmr_case *loaded);

/* The JSON form, which the caller releases with free(). */
char *nmr_case_json(const nmr_case *input, nmr_error *error);

#endif
