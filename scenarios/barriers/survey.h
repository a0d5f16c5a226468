/* What the code shows of its reference accesses and their barriers, before any run. */
#ifndef NMR_SCENARIOS_BARRIERS_SURVEY_H
#define NMR_SCENARIOS_BARRIERS_SURVEY_H

#include "scenarios/barriers/spans.h"
#include "scenarios/rules/collectors/collector.h"

/* An exchange counts as a store. */
typedef struct nmr_surveyed_access {
    const nmr_site *site;
    bool store;
    uint32_t conditions; /* nmr_condition; 0 for an access that needs no barrier */
} nmr_surveyed_access;

typedef struct nmr_survey {
    const nmr_analysis *analysis;
    NMR_ARRAY(nmr_surveyed_access) accesses; /* by offset */
    uint32_t *positions;                     /* by site: that among the accesses, plus one */
    bool heals_loads;                        /* the collector has a load barrier */
    const nmr_span_mark *spans;              /* by block */
} nmr_survey;

/* `stores_object` is what runs showed, by site. The arena shows whether memory was short. */
void nmr_survey_code(nmr_survey *survey, const nmr_image *image, const bool *stores_object,
                     nmr_arena *arena);

/* NULL unless the instruction is one of the accesses. */
const nmr_surveyed_access *nmr_surveyed_at(const nmr_survey *survey, const nmr_site *site);

/* Shenandoah repeats an exchange that failed only because the slot held an old copy. */
bool nmr_retries_exchange(const nmr_survey *survey, const nmr_site *first, const nmr_site *site);

#endif
