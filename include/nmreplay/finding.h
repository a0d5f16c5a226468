/* What the rules say about a run. */
#ifndef NMREPLAY_FINDING_H
#define NMREPLAY_FINDING_H

#include <stdbool.h>
#include <stdint.h>

#include "nmreplay/error.h"
#include "nmreplay/frame.h"

typedef enum nmr_rule {
    NMR_RULE_BOUNDS,
    NMR_RULE_NULL,
    NMR_RULE_OOP_MAP,
    NMR_RULE_BARRIER,
    NMR_RULE_POLL,
    NMR_RULE_FRAME,
    NMR_RULE_ANNOTATION,
    NMR_RULE_COUNT,
} nmr_rule;

#define NMR_RULE_BIT(rule) (UINT32_C(1) << (rule))
#define NMR_ALL_RULES (NMR_RULE_BIT(NMR_RULE_COUNT) - 1)

typedef enum nmr_grade {
    NMR_GRADE_PROVED,  /* a Java caller could supply the inputs */
    NMR_GRADE_SUSPECT, /* it rests on a guess */
} nmr_grade;

/* A run has one for each rule and instruction at most. The run's reproducer is its case. */
typedef struct nmr_finding {
    nmr_rule rule;
    nmr_grade grade;
    uint32_t offset;         /* of the instruction to blame */
    const char *instruction; /* its disassembly */
    const char *message;
    const char *doubt; /* the guess that a suspect finding rests on; else NULL */
    nmr_frames frames; /* without values */
} nmr_finding;

/* Something that a rule could not check, or a constant that it took from the code under test. */
typedef struct nmr_caveat {
    nmr_rule rule;
    const char *text;
} nmr_caveat;

/* "bounds", "null", "oop-map"... and "proved" or "suspect". */
const char *nmr_rule_name(nmr_rule rule);
const char *nmr_grade_name(nmr_grade grade);

/* Reads "bounds,null", "all" or "none" as a set of NMR_RULE_BIT. */
bool nmr_rules_parse(const char *list, uint32_t *rules, nmr_error *error);

#endif
