/* The rows of a listing that a disassembler has turned into text. */
#include "loader/read/listing/parts.h"

void nmr_read_text_row(nmr_draft *draft, uint32_t offset, nmr_text text) {
    (void)offset;
    (void)text;
    nmr_draft_defect(draft, draft->line, "disassembly text is not read");
}

void nmr_close_text_rows(nmr_draft *draft) {
    (void)draft;
}
