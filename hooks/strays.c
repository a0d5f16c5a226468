/* Accesses that stray from their object: the words for one, and the kind that is legal. */
#include <inttypes.h>

#include "hooks/run.h"

enum {
    SCANNED_BYTES = 16,
    MOST_SITES_BEFORE_SCAN = 48,
};

/* The first element that an access has no right to. */
static int64_t stray_index(const nmr_object *array, int64_t offset, uint32_t size) {
    const int64_t bytes = offset - array->data_offset;
    const int64_t each = array->element_size;
    const int64_t first = bytes / each - (bytes % each < 0);
    const int64_t length = (int64_t)array->length;
    if (first >= 0 && first < length && !array->freed && bytes + size > length * each) {
        return length;
    }
    /* A negative int that the code took as unsigned is shown as Java has it. */
    const bool wrapped =
        array->kind == NMR_OBJECT_ARRAY && first > INT32_MAX && first <= UINT32_MAX;
    return wrapped ? (int32_t)first : first;
}

const char *nmr_describe_stray(nmr_run *run, const nmr_access *access, nmr_object *object) {
    const int64_t offset = (int64_t)(access->address - object->address);
    const char *verb = access->write ? "write" : "read";
    const char *name = nmr_path_text(run->arena, object->path);
    nmr_heap_settle(&run->heap, object);
    if (name == NULL) {
        return NULL;
    }
    if (object->kind == NMR_OBJECT_INSTANCE) {
        return nmr_arena_format(run->arena, "%s of %s at offset %" PRId64 ", outside the object",
                                verb, name, offset);
    }
    const bool references = object->element_type == NMR_TYPE_REFERENCE;
    return nmr_arena_format(run->arena, "%s of %s%s[%" PRIu64 "] at index %" PRId64 " (%s)%s", verb,
                            object->kind == NMR_OBJECT_NATIVE ? "native " : "",
                            references ? "Object" : nmr_type_name(object->element_type),
                            object->length, stray_index(object, offset, access->size), name,
                            object->freed ? ": use after free" : ", out of bounds");
}

bool nmr_site_scans_string(const nmr_analysis *analysis, const nmr_site *site) {
    if (site->memory == NULL || site->memory->written || site->memory->size != SCANNED_BYTES) {
        return false;
    }
    const nmr_site *end = analysis->sites.items + analysis->sites.count;
    for (const nmr_site *at = site; at < end && at - site < MOST_SITES_BEFORE_SCAN; at++) {
        if (at->instruction.mnemonic == ZYDIS_MNEMONIC_PCMPESTRI ||
            at->instruction.mnemonic == ZYDIS_MNEMONIC_VPCMPESTRI) {
            return at->instruction.operands[0].reg == site->instruction.operands[0].reg;
        }
    }
    return false;
}
