/*
 * The values on the way to a fault, as terms over one another. The log gives the values at the
 * end of the way; solving gives those earlier ones that follow from them.
 */
#ifndef NMR_HOOKS_CRASH_TERMS_H
#define NMR_HOOKS_CRASH_TERMS_H

#include "base/map.h"
#include "loader/analysis/analysis.h"
#include "loader/read/crash/log.h"

typedef enum nmr_term_op {
    NMR_TERM_CONSTANT,
    NMR_TERM_UNKNOWN,
    NMR_TERM_SUM,    /* a + b * scale */
    NMR_TERM_LOW,    /* the low 32 bits of a, extended with zeros */
    NMR_TERM_SIGNED, /* the same, extended with their sign */
    NMR_TERM_LOAD,   /* `size` bytes at a, extended with zeros */
} nmr_term_op;

/* Term 0 is the constant 0, and a term's operands come before it. */
typedef struct nmr_term {
    nmr_term_op op;
    uint32_t a;
    uint32_t b;
    int64_t scale;
    uint8_t size;
    uint8_t known; /* how many of the low bytes of `bits` are: 0, 4 or 8 */
    uint64_t bits;
    uint64_t pc;            /* of the instruction that loads it */
    const char *name;       /* of an argument, or of the class that a constant stands for */
    const char *class_name; /* of the object, as declared or as a guard has checked */
    nmr_type type;          /* of an argument */
} nmr_term;

typedef struct nmr_term_slot {
    int64_t offset; /* from rsp */
    uint32_t size;
    uint32_t term;
} nmr_term_slot;

/* A conditional branch, and the compare that it tests. */
typedef struct nmr_term_guard {
    const nmr_instruction *branch;
    bool taken;
    const nmr_instruction *compare; /* NULL when something else set the flags */
    uint32_t left;
    uint32_t right;
} nmr_term_guard;

typedef struct nmr_terms {
    nmr_arena *arena;
    const nmr_analysis *analysis; /* NULL without a listing */
    NMR_ARRAY(nmr_term) all;
    nmr_map shared;
    uint32_t registers[NMR_FIRST_STACK_CELL]; /* by cell; of a vector, its low 64 bits */
    NMR_ARRAY(nmr_term_slot) slots;
    nmr_term_guard flags;
    NMR_ARRAY(nmr_term_guard) guards;
    uint32_t heap_base; /* r12 as the way begins */
    bool from_entry;    /* the way begins at the method's entry */
} nmr_terms;

/* terms.c. After a failed allocation, which marks the arena, new terms are term 0. */
bool nmr_terms_start(nmr_terms *terms, nmr_arena *arena, const nmr_analysis *analysis);
void nmr_terms_execute(nmr_terms *terms, const nmr_instruction *instruction);
/* For an instruction that may or may not have run. */
void nmr_terms_forget(nmr_terms *terms, const nmr_instruction *instruction);
void nmr_terms_branch(nmr_terms *terms, const nmr_instruction *branch, bool taken);
uint32_t nmr_terms_address(nmr_terms *terms, const nmr_operand *operand);

/* path.c. Each follows the way up to the instruction at `pc`. */
void nmr_follow_dominators(nmr_terms *terms, const nmr_site *site);
void nmr_follow_bytes(nmr_terms *terms, const nmr_logged_bytes *code, uint64_t start, uint64_t pc);

/* solve.c */
void nmr_terms_solve(nmr_terms *terms, const nmr_crash_log *log);

static inline nmr_term *nmr_term_at(const nmr_terms *terms, uint32_t term) {
    return &terms->all.items[term];
}

/* Skips changes of width. */
uint32_t nmr_term_strip(const nmr_terms *terms, uint32_t term);

/* Takes the constant off `term + constant`. */
uint32_t nmr_term_split(const nmr_terms *terms, uint32_t term, int64_t *constant);

#endif
