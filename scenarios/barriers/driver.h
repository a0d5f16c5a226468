/* What the parts of nmr_replay_barriers share. */
#ifndef NMR_SCENARIOS_BARRIERS_DRIVER_H
#define NMR_SCENARIOS_BARRIERS_DRIVER_H

#include "nmreplay/barriers.h"
#include "scenarios/barriers/passage.h"
#include "scenarios/search/search.h"

typedef struct nmr_owned_report {
    nmr_barrier_report report; /* first, so that a pointer to it is a pointer to this */
    nmr_arena arena;
    NMR_ARRAY(nmr_result *) results; /* that its cases and findings lie in */
    NMR_ARRAY(nmr_barrier_finding) findings;
    nmr_caveats unchecked;
    nmr_caveats trusted;
} nmr_owned_report;

typedef struct nmr_driver {
    nmr_replay *replay;
    uint32_t rules;
    nmr_arena arena; /* of all that the report does not keep */
    nmr_survey survey;
    bool *covered; /* by block */
    nmr_owned_report *owned;
    nmr_error *error;
    bool failed;
} nmr_driver;

/* report.c */

/* Makes a result last as long as the report. False, with it freed, when memory is short. */
bool nmr_driver_keep(nmr_driver *driver, nmr_result *result);

/* Adds a run's caveats and new findings to the report. Says whether that needs the result kept. */
bool nmr_driver_take_findings(nmr_driver *driver, const nmr_result *result);

/* Lists why a run ended before its path could be judged. */
void nmr_driver_note_unchecked(nmr_driver *driver, const char *why);

/* After a run that gave no result. Bad input only rules out the case that was tried. */
void nmr_driver_note_error(nmr_driver *driver);

/* nulls.c */

/* The cases that reach an access, by whether what it replaces and what it stores are null. */
typedef struct nmr_null_cases {
    nmr_result *results[2][2]; /* each holds its case as its reproducer; NULL where none is found */
    nmr_passage passages[2][2];
    bool exchange_fails;
} nmr_null_cases;

/* `recorder` is as for a new run. `fails` is what a compare-and-exchange is to do, else false. */
void nmr_find_null_cases(nmr_driver *driver, const nmr_recorder *recorder,
                         const nmr_attempt *witness, bool fails, nmr_null_cases *cases);
void nmr_null_cases_free(nmr_null_cases *cases);

/* drive.c */

/* Fills in the place and the paths of an access that `witness` reaches. */
void nmr_drive_access(nmr_driver *driver, const nmr_surveyed_access *access,
                      const nmr_attempt *witness, nmr_barrier_access *reported);

#endif
