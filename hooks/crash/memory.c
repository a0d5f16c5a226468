/* What a crash log shows of the memory at an address. */
#include <string.h>

#include "hooks/crash/inquiry.h"

/* The dump around the pc is preferred, since every log with registers has one. */
size_t nmr_crash_code(const nmr_inquiry *inquiry, uint64_t pc,
                      uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE]) {
    const nmr_nmethod *nmethod = inquiry->nmethod;
    size_t size = 0;
    for (; size < NMR_MAX_INSTRUCTION_SIZE; size++) {
        if (!nmr_logged_bytes_get(&inquiry->log.instructions, pc + size, &bytes[size], 1)) {
            const uint64_t offset = nmethod != NULL ? pc + size - nmethod->info.address : 0;
            if (nmethod == NULL || offset >= nmethod->info.code_size ||
                nmr_hole_at(nmethod, (uint32_t)offset) != NULL) {
                break;
            }
            bytes[size] = nmethod->code[offset];
        }
    }
    return size;
}

bool nmr_is_canonical(uint64_t address) {
    return address < NMR_ADDRESS_LIMIT || address >= 0 - NMR_ADDRESS_LIMIT;
}

const nmr_mapping *nmr_mapping_at(const nmr_crash_log *log, uint64_t address) {
    for (size_t i = 0; i < log->mappings.count; i++) {
        if (nmr_range_holds(log->mappings.items[i].range, address)) {
            return &log->mappings.items[i];
        }
    }
    return NULL;
}

static bool map_covers(const nmr_crash_log *log, uint64_t address) {
    const size_t count = log->mappings.count;
    return count > 0 && (log->mappings_ended || address < log->mappings.items[count - 1].range.end);
}

const nmr_logged_object *nmr_object_at(const nmr_crash_log *log, uint64_t address) {
    for (size_t i = 0; i < log->objects.count && address != 0; i++) {
        if (log->objects.items[i].address == address) {
            return &log->objects.items[i];
        }
    }
    return NULL;
}

nmr_presence nmr_is_accessible(const nmr_crash_log *log, uint64_t address, bool write) {
    const nmr_mapping *mapping = nmr_mapping_at(log, address);
    uint8_t byte;
    if (mapping != NULL) {
        return (write ? mapping->writable : mapping->readable) ? NMR_PRESENCE_YES : NMR_PRESENCE_NO;
    }
    if (map_covers(log, address) || address < NMR_NULL_REACH || address >= NMR_ADDRESS_LIMIT) {
        return NMR_PRESENCE_NO;
    }
    bool seen = nmr_logged_bytes_get(&log->stack_words, address, &byte, 1) ||
                (!write && nmr_logged_bytes_get(&log->instructions, address, &byte, 1));
    for (size_t i = 0; i < log->objects.count; i++) {
        const uint64_t start = log->objects.items[i].address;
        seen |= start != 0 && start / NMR_PAGE_SIZE == address / NMR_PAGE_SIZE;
    }
    return seen ? NMR_PRESENCE_YES : NMR_PRESENCE_UNKNOWN;
}

static const char *map_phrase(nmr_inquiry *inquiry, uint64_t address) {
    const nmr_mapping *mapping = nmr_mapping_at(&inquiry->log, address);
    if (mapping == NULL) {
        return map_covers(&inquiry->log, address) ? "in no mapping of the process" : NULL;
    }
    const char *rights = mapping->writable   ? "writable"
                         : mapping->readable ? "read-only"
                                             : "inaccessible";
    const char *name = nmr_crash_text(mapping->name);
    return NMR_TEXT(inquiry, "in the %s mapping 0x%" PRIx64 "-0x%" PRIx64 "%s%s", rights,
                    mapping->range.start, mapping->range.end, name[0] != '\0' ? " of " : "", name);
}

static const char *heap_phrase(const nmr_crash_log *log, uint64_t address) {
    for (size_t i = 0; i < log->free_regions.count; i++) {
        if (nmr_range_holds(log->free_regions.items[i], address)) {
            return "in a free region of the Java heap";
        }
    }
    if (nmr_range_holds(log->stack, address)) {
        return "in the thread's stack";
    }
    if (log->heap.end == 0) {
        return NULL;
    }
    return nmr_range_holds(log->heap, address) ? "in the range reserved for the Java heap"
                                               : "outside the Java heap";
}

const char *nmr_address_phrase(nmr_inquiry *inquiry, uint64_t address) {
    if (!nmr_is_canonical(address)) {
        return "not canonical, so no memory can be there";
    }
    if (address < NMR_NULL_REACH) {
        return "just above 0, where nothing is mapped";
    }
    const char *heap = heap_phrase(&inquiry->log, address);
    const char *map = map_phrase(inquiry, address);
    if (heap != NULL && map != NULL) {
        return NMR_TEXT(inquiry, "%s and %s", heap, map);
    }
    return heap != NULL ? heap : map != NULL ? map : "in no range that the log describes";
}
