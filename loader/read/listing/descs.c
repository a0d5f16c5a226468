/* The PcDescs and ScopeDescs that a debug JVM prints after the code. */
#include "loader/read/listing/parts.h"

bool nmr_read_desc_line(nmr_draft *draft, nmr_text line) {
    (void)draft;
    (void)line;
    return false;
}

void nmr_apply_debug_tables(nmr_draft *draft) {
    (void)draft;
}
