/* Where the values of a run came from: what tells a reference from a number with the same bits. */
#ifndef NMR_HOOKS_PROVENANCE_H
#define NMR_HOOKS_PROVENANCE_H

#include "loader/analysis/safepoints.h"
#include "loader/heap/heap.h"
#include "nmreplay/event.h"

/* What a definition took in when it last ran. */
typedef struct nmr_intake {
    nmr_cell slot; /* that a load read; it has no object otherwise */
    bool answered_reference;
} nmr_intake;

/* The type that the heap has for a slot; NMR_TYPE_UNKNOWN where it has none. */
nmr_type nmr_slot_type(const nmr_cell *slot);

/* Whether the code alone shows a value to be a reference, or to be derived from one. */
bool nmr_sources_show_reference(const nmr_image *image, const nmr_sources *sources);

/* Whether a value that is this object, or points into it, came into the run as a reference. */
bool nmr_came_as_reference(const nmr_run *run, const nmr_sources *sources,
                           const nmr_object *object);

/* Makes a field a reference when the current instruction has copied one there. */
void nmr_follow_store(nmr_run *run, const nmr_cell *slot);

#endif
