/* What a run collects for the rules: findings, their grades, and caveats. */
#ifndef NMR_HOOKS_FINDINGS_H
#define NMR_HOOKS_FINDINGS_H

#include "base/map.h"
#include "loader/analysis/analysis.h"
#include "nmreplay/event.h"

typedef struct nmr_pending_finding {
    nmr_rule rule;
    const nmr_site *site;
    const char *message;
    const char *doubt;
} nmr_pending_finding;

typedef NMR_ARRAY(nmr_caveat) nmr_caveats;

typedef struct nmr_findings {
    NMR_ARRAY(nmr_pending_finding) items;
    nmr_map by_site; /* the position of each, plus one */
    nmr_caveats unchecked;
    nmr_caveats trusted;
    const char *doubt; /* the first guess that the rest of the run depends on; or NULL */
} nmr_findings;

/*
 * Records that an instruction broke a rule. The finding is proved when neither `doubt` nor the run
 * has a guess to name. The Java position and the offset are added to the message.
 */
void nmr_run_report(nmr_run *run, nmr_rule rule, const nmr_site *site, const char *doubt,
                    const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Makes every later finding of the run suspect. The text must last as long as the run. */
void nmr_run_doubt(nmr_run *run, const char *guess);

/* Each text is listed once, and must last as long as the run. */
void nmr_run_unchecked(nmr_run *run, nmr_rule rule, const char *what);
void nmr_run_trusted(nmr_run *run, nmr_rule rule, const char *constant);

void nmr_copy_findings(const nmr_run *run, nmr_arena *arena, nmr_result *result);

#endif
