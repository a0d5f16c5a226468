/* Looking for a proved finding in one of the subjects, or in a mutant of it. */
#ifndef NMR_TESTS_MUTATION_HUNT_H
#define NMR_TESTS_MUTATION_HUNT_H

#include "loader/nmethod.h"
#include "nmreplay/finding.h"

enum {
    ACCOUNT_SIZE = 512,
};

typedef struct quarry {
    bool proved;
    bool failed;                /* the library refused the nmethod or an input */
    char account[ACCOUNT_SIZE]; /* the finding and its input; else the nearest thing to one */
} quarry;

/*
 * Runs the subject's inputs in each state, and then the `barriers` search if that rule is among
 * `rules`, until one of those rules proves something. `pins` is NULL, or a list of settings such
 * as "gc=g1" that ends in NULL. `wide` says that references are not compressed.
 */
quarry hunt(const nmr_nmethod *nmethod, bool wide, uint32_t rules, const char *const *pins);

#endif
