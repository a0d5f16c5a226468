/* The faults that can be seeded into a real nmethod, and the mutants that result. */
#ifndef NMR_TESTS_MUTATION_MUTANTS_H
#define NMR_TESTS_MUTATION_MUTANTS_H

#include "nmreplay/finding.h"
#include "tests/mutation/listing.h"

#define BIT(number) (1U << (number))

typedef enum collector {
    SERIAL,
    PARALLEL,
    CMS,
    G1,
    SHENANDOAH,
    SHENANDOAH_GENERATIONAL,
    Z,
    Z_GENERATIONAL,
    COLLECTOR_COUNT,
} collector;

typedef enum fault {
    CARD_MARK,
    CARD_PUSH,
    SATB_PUSH,
    SATB_BARRIER,
    QUEUE_CALL,
    FENCE,
    LOAD_BARRIER,
    STORE_BARRIER,
    RANGE_CHECK,
    WIDER_BOUND,
    POLL,
    MAP_ENTRY,
    DERIVED_POINTER,
    FAULT_COUNT,
} fault;

typedef struct fault_kind {
    const char *name;
    nmr_rule rule;       /* that it breaks */
    uint32_t collectors; /* a BIT of each under which it can be seeded */
} fault_kind;

extern const fault_kind FAULTS[FAULT_COUNT];

typedef enum edit {
    EDIT_DROP,        /* the instruction goes, with its notes */
    EDIT_NEVER_TAKEN, /* of a branch, as the next two are */
    EDIT_ALWAYS_TAKEN,
    EDIT_EQUAL_FLIPS, /* the branch goes the other way when its operands are equal */
    EDIT_DROP_ENTRY,
} edit;

typedef struct mutation {
    fault fault;
    edit edit;
    uint32_t offset; /* of the instruction, or of the oop map */
    size_t ordinal;  /* among the nmethod's sites for this fault, from 1 */
    size_t entry;    /* in the oop map */
    uint32_t test;   /* the instruction that sets the branch's flags; or NMR_NO_OFFSET */
    bool traceless;  /* the test goes too, with all the code that the edit leaves unreachable */
} mutation;

typedef NMR_ARRAY(mutation) mutations;

/* Every fault that can be seeded, by offset within each kind. */
mutations find_mutations(nmr_arena *arena, const listing *code, collector gc);

/* What a reader would have made of the faulty code. It lives in the arena, and is not freed. */
const nmr_nmethod *mutate(nmr_arena *arena, const listing *code, const mutation *change);

/*
 * Why a mutant of one of the subjects breaks no rule that a text dump can show; else NULL. The
 * argument rests on the Java source or on the original code, never on a rule's verdict.
 */
const char *excuse_for(const listing *code, collector gc, const mutation *change);

#endif
