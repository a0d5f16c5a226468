/*
 * Follows the stale references that the code loads, through registers and the stack, and reports
 * one that is used in place of what a load barrier would have made of it. It goes by provenance.
 */
#ifndef NMR_SCENARIOS_RULES_COLLECTORS_UNHEALED_H
#define NMR_SCENARIOS_RULES_COLLECTORS_UNHEALED_H

#include "scenarios/rules/collectors/collector.h"
#include "scenarios/rules/collectors/stale_copies.h"

#define NMR_UNHEALED_EVENTS                                           \
    (NMR_EVENT_BIT(NMR_EVENT_STEP) | NMR_EVENT_BIT(NMR_EVENT_LOAD) |  \
     NMR_EVENT_BIT(NMR_EVENT_STORE) | NMR_EVENT_BIT(NMR_EVENT_POLL) | \
     NMR_EVENT_BIT(NMR_EVENT_CALL) | NMR_EVENT_BIT(NMR_EVENT_STUB) |  \
     NMR_EVENT_BIT(NMR_EVENT_RETURN))

/* For a load that has read a stale reference, before the next instruction. */
void nmr_unhealed_load(nmr_unhealed *unhealed, nmr_run *run, const nmr_reference_access *access);

/* Reports a use, such as "returned", if there is a copy. */
void nmr_unhealed_report(nmr_run *run, const nmr_stale_copy *copy, const char *use);

/* For each of NMR_UNHEALED_EVENTS. It ignores others. */
void nmr_unhealed_notify(nmr_unhealed *unhealed, nmr_run *run, const nmr_event *event);

#endif
