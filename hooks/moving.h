/* The collector that moves every object at a safepoint, and what it leaves for the oop-map rule. */
#ifndef NMR_HOOKS_MOVING_H
#define NMR_HOOKS_MOVING_H

#include "emu/machine.h"
#include "loader/heap/moves.h"
#include "nmreplay/event.h"

/* An access to the place that an object was moved from. It ends the run. */
typedef struct nmr_stale_access {
    nmr_object *object; /* NULL while there has been none */
    const nmr_site *safepoint;
    const nmr_site *site;
    bool write;
} nmr_stale_access;

typedef struct nmr_moving {
    nmr_moves moves;
    bool requested;       /* an action asks for a collection at the next safepoint */
    uint64_t requests;    /* so far */
    uint64_t skipped;     /* safepoints that went without one, for the sake of time */
    size_t refined_cards; /* entries of the card queue that a collection has dealt with */
    nmr_stale_access stale;
} nmr_moving;

/* Whether the next safepoint is to have a collection, so that a poll must be taken. */
bool nmr_wants_collection(const nmr_run *run);

/* At a poll that is taken, and inside a call. It does nothing unless a collection is due there. */
void nmr_offer_collection(nmr_run *run);

/* `base` is the address that the access was derived from, or 0. False when it ends the run. */
bool nmr_check_not_stale(nmr_run *run, const nmr_access *access, uint64_t base);

#endif
