/* Finds where an OSR entry reads the interpreter's buffer, and the call that gives it back. */
#include "loader/analysis/passes.h"

enum {
    /* The class file format allows 65535 locals. The rest is room for monitors. */
    MAX_BUFFER_SIZE = (UINT16_MAX + 1024) * NMR_WORD,
};

void nmr_find_buffer_reads(nmr_analysis *analysis) {
    const uint32_t buffer = analysis->entry_defs[analysis->convention->java[0]];
    for (size_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *site = &analysis->sites.items[i];
        const nmr_origin *address = &site->address;
        if (site->memory != NULL && !site->memory->written && address->root == buffer &&
            !address->variable && address->offset >= 0 && address->offset < MAX_BUFFER_SIZE) {
            site->reads_buffer = true;
            site->buffer_word = (uint32_t)(address->offset / NMR_WORD);
        } else if (site->stub != NULL && site->stub->kind == NMR_STUB_UNKNOWN &&
                   site->stub->linkage == NMR_LINKAGE_LEAF && site->arguments[0] == buffer) {
            site->callee = "OSR_migration_end";
            site->stub = nmr_stub_find(nmr_text_of(site->callee), NMR_COMPILER_UNKNOWN);
        }
    }
}
