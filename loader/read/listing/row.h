/* Finding the address that begins a row, whatever a profiler or other output has put before it. */
#ifndef NMR_LOADER_READ_LISTING_ROW_H
#define NMR_LOADER_READ_LISTING_ROW_H

#include "base/text.h"

typedef enum nmr_row_kind {
    NMR_ROW_INSTRUCTION,
    NMR_ROW_HEX,
    NMR_ROW_NOTES, /* an address and a comment, as hex has before its bytes */
    NMR_ROW_WORD,  /* a constant, or a word of a stack or a table */
    NMR_ROW_OTHER,
} nmr_row_kind;

/* The line without its indent, and without the percentages and arrows of perfasm and gdb. */
nmr_text nmr_strip_margin(nmr_text line);

/*
 * Consumes up to the colon of the next address. One of fewer than sixteen digits counts only at the
 * start of the text.
 */
bool nmr_take_row(nmr_text *text, uint64_t *address);

/* `text` is what follows the colon. */
nmr_row_kind nmr_row_kind_of(nmr_text text);

/* Whether the line has a label that comes before the first code, or one of the stub code. */
bool nmr_is_entry_label(nmr_text line);
bool nmr_is_stub_label(nmr_text line);

/* `L002b`, which JITWatch writes in place of an address. Consumes it. */
bool nmr_take_label(nmr_text *text, uint32_t *label);

#endif
