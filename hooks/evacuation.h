/*
 * An evacuation under Shenandoah or non-generational ZGC. Every object has been moved already, and
 * has an old copy in the image's from-space. A slot turns stale, and then refers to that copy, just
 * before the code first loads it between two safepoints, unless the code has stored to it there.
 */
#ifndef NMR_HOOKS_EVACUATION_H
#define NMR_HOOKS_EVACUATION_H

#include "base/map.h"
#include "emu/machine.h"
#include "loader/heap/heap.h"
#include "nmreplay/event.h"

typedef struct nmr_evacuation {
    bool active;          /* some slot may be stale */
    uint64_t calls;       /* so far, of those at which a collector could have begun a new cycle */
    size_t older_objects; /* those that were there at the latest safepoint */
    nmr_map settled;      /* by slot: the window in which it was last loaded or stored, plus one */
} nmr_evacuation;

/* Sets the thread's state byte and bad mask, once the placements are taken. */
void nmr_evacuation_start(nmr_run *run);

/* Notes an access to a slot. False when it has had one in this window already. */
bool nmr_settle_slot(nmr_run *run, uint64_t slot);

void nmr_evacuation_before_load(nmr_run *run, nmr_object *holder, uint64_t offset, uint32_t size);
void nmr_evacuation_after_store(nmr_run *run, uint64_t address, uint32_t size);

/* Whether the access is to Shenandoah's collection set, whose byte is then filled. */
bool nmr_read_collection_set(nmr_run *run, const nmr_access *access);

/* An access through a stale reference. Only Shenandoah leaves anything there: the header. */
bool nmr_access_old_copy(nmr_run *run, const nmr_access *access, const nmr_object *object);

/* The models of the stubs. */
bool nmr_load_barrier(nmr_run *run);
bool nmr_clone_barrier(nmr_run *run);

#endif
