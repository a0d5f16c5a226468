/* What the parts of the oop-map rule share. */
#ifndef NMR_SCENARIOS_RULES_OOP_MAP_OOP_MAP_H
#define NMR_SCENARIOS_RULES_OOP_MAP_OOP_MAP_H

#include "scenarios/rules/rule.h"

/* An omitted value that is a reference or a derived pointer, or that a run may show to be one. */
typedef struct nmr_candidate {
    nmr_omission omission;
    bool reference; /* the code alone shows it */
} nmr_candidate;

typedef NMR_ARRAY(nmr_candidate) nmr_candidates;

/* By site; NULL when the method is too large. */
const nmr_candidates *nmr_find_candidates(const nmr_image *image, nmr_arena *arena);

void nmr_check_omissions(nmr_run *run, const nmr_candidates *candidates);
void nmr_check_entries(nmr_run *run);

/* The object that a location refers to or was derived from, as `def` says it was; or NULL. */
nmr_object *nmr_base_object(nmr_run *run, nmr_location location, uint32_t def);

/* Whether `def` is a reference plus something. */
bool nmr_is_derived(const nmr_analysis *analysis, uint32_t def);

/* Whether the tool chose what is at a place, and not the case or the code. */
bool nmr_was_invented(nmr_run *run, nmr_path path);

/* Blames the safepoint at which an object was moved. `use` is a clause. */
void nmr_report_stale(nmr_run *run, const nmr_site *safepoint, const nmr_object *object,
                      const char *doubt, const char *use);

/* "the loop poll", "the call of hashCode"... */
const char *nmr_safepoint_text(nmr_run *run, const nmr_site *site);

#endif
