/* Giving back their addresses to the rows of a JITWatch view, which has labels in their place. */
#ifndef NMR_LOADER_READ_FRAME_LABELS_H
#define NMR_LOADER_READ_FRAME_LABELS_H

#include "loader/read/frame/excerpt.h"

/* Rewrites the lines in place. Rows that cannot be placed become left-out lines. */
void nmr_resolve_labels(nmr_excerpt *excerpt);

/* The length of the shortest encoding of a row's text; 0 when it has none. */
uint32_t nmr_shortest_length(nmr_arena *arena, nmr_text text, uint64_t address);

#endif
