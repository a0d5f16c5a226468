/* The paths of one access: runs that took the same blocks with the same effects make one. */
#ifndef NMR_SCENARIOS_BARRIERS_PATHS_H
#define NMR_SCENARIOS_BARRIERS_PATHS_H

#include "scenarios/barriers/driver.h"

/* What can differ between the runs of an access. None decides whether an earlier one is read. */
typedef enum nmr_dimension {
    NMR_BY_EXCHANGE,
    NMR_BY_TLAB,
    NMR_BY_MARKING,
    NMR_BY_EVACUATING,
    NMR_BY_COLOUR,
    NMR_BY_PREVIOUS,
    NMR_BY_SATB_QUEUE,
    NMR_BY_VALUE,
    NMR_BY_REGION,
    NMR_BY_CARD,
    NMR_BY_CARD_QUEUE,
    NMR_DIMENSION_COUNT,
} nmr_dimension;

/* The settings of NMR_BY_COLOUR. */
enum {
    NMR_SLOT_GOOD,
    NMR_SLOT_UNMARKED,
    NMR_SLOT_STALE,
};

enum {
    NMR_MAX_SETTINGS = 3,
    NMR_UNREAD = NMR_MAX_SETTINGS,
};

/*
 * For each dimension: for the card an nmr_card; else 1 for on, full, null, the same region or a
 * failed exchange. In what a run met, it is NMR_UNREAD where the barrier did not look.
 */
typedef struct nmr_combination {
    uint8_t settings[NMR_DIMENSION_COUNT];
} nmr_combination;

typedef struct nmr_found_path {
    nmr_passage passage;
    uint8_t met[NMR_DIMENSION_COUNT]; /* a bit for each setting, and for NMR_UNREAD */
    uint32_t rank;
    nmr_path_verdict verdict;
    nmr_result *result; /* of the first run with that verdict */
    bool kept;          /* the report owns the result already */
} nmr_found_path;

typedef NMR_ARRAY(nmr_found_path) nmr_found_paths;

/* Takes over the result of a run that reached the access. */
void nmr_paths_add(nmr_driver *driver, nmr_found_paths *paths, const nmr_recorder *recorder,
                   nmr_combination met, nmr_result *result);

/* Moves the paths into the report. */
void nmr_paths_report(nmr_driver *driver, nmr_found_paths *paths, nmr_barrier_access *reported);

#endif
