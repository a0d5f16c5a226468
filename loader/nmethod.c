/* Looking things up in an nmethod by their offset. */
#include "loader/nmethod.h"

#include <string.h>

/* Every table's entries begin with their offset. */
static uint32_t offset_of(const void *items, size_t index, size_t size) {
    uint32_t offset = 0;
    memcpy(&offset, (const char *)items + index * size, sizeof(offset));
    return offset;
}

/* How many entries lie at or before an offset. */
static size_t count_through(const void *items, size_t count, size_t size, uint32_t offset) {
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (offset_of(items, middle, size) <= offset) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

static const void *entry_at(const void *items, size_t count, size_t size, uint32_t offset) {
    const size_t through = count_through(items, count, size, offset);
    if (through == 0 || offset_of(items, through - 1, size) != offset) {
        return NULL;
    }
    return (const char *)items + (through - 1) * size;
}

#define TABLE(array) (array).items, (array).count, sizeof(*(array).items)

const nmr_relocation *nmr_relocation_at(const nmr_nmethod *nmethod, uint32_t offset) {
    return entry_at(TABLE(nmethod->relocations), offset);
}

const nmr_oop_map *nmr_oop_map_at(const nmr_nmethod *nmethod, uint32_t offset) {
    return entry_at(TABLE(nmethod->oop_maps), offset);
}

const nmr_scope *nmr_scope_at(const nmr_nmethod *nmethod, uint32_t offset) {
    return entry_at(TABLE(nmethod->scopes), offset);
}

const nmr_implicit_check *nmr_implicit_check_at(const nmr_nmethod *nmethod, uint32_t offset) {
    return entry_at(TABLE(nmethod->implicit_checks), offset);
}

const nmr_block_note *nmr_block_note_at(const nmr_nmethod *nmethod, uint32_t offset) {
    return entry_at(TABLE(nmethod->block_notes), offset);
}

const nmr_field_note *nmr_field_note_at(const nmr_nmethod *nmethod, uint32_t offset) {
    return entry_at(TABLE(nmethod->field_notes), offset);
}

const nmr_trap_note *nmr_trap_note_at(const nmr_nmethod *nmethod, uint32_t offset) {
    return entry_at(TABLE(nmethod->trap_notes), offset);
}

const nmr_scope *nmr_scope_after(const nmr_nmethod *nmethod, uint32_t offset) {
    const size_t through = count_through(TABLE(nmethod->scopes), offset);
    return through < nmethod->scopes.count ? &nmethod->scopes.items[through] : NULL;
}

const nmr_hole *nmr_hole_at(const nmr_nmethod *nmethod, uint32_t offset) {
    const size_t through = count_through(TABLE(nmethod->holes), offset);
    if (through == 0) {
        return NULL;
    }
    const nmr_hole *hole = &nmethod->holes.items[through - 1];
    return offset - hole->offset < hole->size ? hole : NULL;
}

const nmr_nmethod_info *nmr_nmethod_describe(const nmr_nmethod *nmethod) {
    return &nmethod->info;
}

void nmr_nmethod_free(nmr_nmethod *nmethod) {
    if (nmethod != NULL) {
        nmr_arena arena = nmethod->arena;
        nmr_arena_free(&arena);
    }
}

const char *nmr_compiler_name(nmr_compiler compiler) {
    static const char *const names[] = {
        [NMR_COMPILER_UNKNOWN] = "unknown", [NMR_COMPILER_C1] = "c1",
        [NMR_COMPILER_C2] = "c2",           [NMR_COMPILER_JVMCI] = "jvmci",
        [NMR_COMPILER_NATIVE] = "native",
    };
    return (size_t)compiler < NMR_COUNT(names) ? names[compiler] : names[NMR_COMPILER_UNKNOWN];
}
