/* Turning the rows of a disassembly back into bytes. */
#ifndef NMR_LOADER_READ_LISTING_REBUILD_H
#define NMR_LOADER_READ_LISTING_REBUILD_H

#include "loader/read/listing/draft.h"
#include "loader/read/text/misprints.h"

/* Holds what only the listing as a whole can tell of its dialect. */
typedef struct nmr_rebuilder {
    nmr_draft *draft;
    nmr_encoder encoder;
    nmr_syntax syntax;
    nmr_printer printer;
    bool prints_displacements; /* where others print the target of a branch */
} nmr_rebuilder;

/* False when memory is short, which the draft then knows. Close it either way. */
bool nmr_rebuilder_open(nmr_rebuilder *rebuilder, nmr_draft *draft);
void nmr_rebuilder_close(nmr_rebuilder *rebuilder);

/* Where the next row starts, or else the section ends. */
uint32_t nmr_text_row_end(const nmr_draft *draft, size_t index);

/* Writes the row's bytes and gives their number, or gives 0 and sets the row's failure. */
uint32_t nmr_rebuild_row(nmr_rebuilder *rebuilder, size_t index);

#endif
