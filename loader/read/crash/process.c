/* The address space of the crashed process: its heap, the thread's stack and the memory map. */
#include "loader/read/crash/reader.h"

#define UNSCALED_HEAP_LIMIT (UINT64_C(1) << 32)

enum {
    USUAL_OOP_SHIFT = 3,
    MAX_OOP_SHIFT = 8,
    MAX_RANGES = 1 << 20,
    FIRST_JDK_NAMING_CLASS_POINTERS = 15,
    FIRST_JDK_WITH_PACKED_ELEMENTS = 23,
};

void nmr_read_stack_range(nmr_crash_reader *reader, nmr_text line) {
    nmr_range stack;
    if (nmr_hex_after(line, "[", &stack.start) && nmr_hex_after(line, ",", &stack.end)) {
        reader->log->stack = stack;
    }
}

/* `Heap address: 0x..., size: 4020 MB, Compressed Oops mode: Zero based, Oop shift amount: 3`. */
void nmr_read_heap_address(nmr_crash_reader *reader, nmr_text line) {
    nmr_crash_log *log = reader->log;
    uint64_t start;
    uint64_t number;
    if (!nmr_hex_after(line, "address:", &start) || !nmr_skip_past(&line, "size: ") ||
        !nmr_text_take_digits(&line, 10, &number)) {
        return;
    }
    log->heap = (nmr_range){start, start + (number << 20)};
    reader->states_heap = true;
    if (nmr_skip_past(&line, "Compressed Oops mode:")) {
        log->compressed_oops = true;
        log->states_oop_mode = true;
        (void)(nmr_hex_after(line, "base:", &log->oop_base) ||
               nmr_hex_after(line, "based:", &log->oop_base));
        if (nmr_skip_past(&line, "shift amount: ") && nmr_text_take_digits(&line, 10, &number) &&
            number <= MAX_OOP_SHIFT) {
            log->oop_shift = (uint32_t)number;
        }
    }
}

void nmr_read_class_base(nmr_crash_reader *reader, nmr_text line) {
    (void)line;
    reader->compressed_classes = true;
}

/* `PSYoungGen total 133184K, used 117601K [start, committed, end)`. */
void nmr_read_generation(nmr_crash_reader *reader, nmr_text line) {
    nmr_range *heap = &reader->log->heap;
    nmr_range range;
    const size_t last = nmr_find_last(line, ",");
    if (line.length == 0 && heap->end != 0) {
        reader->section = NULL;
    } else if (!reader->states_heap && nmr_contains(line, " total ") && last != NMR_NOT_FOUND &&
               !nmr_contains(line, "Metaspace") && nmr_hex_after(line, "[", &range.start) &&
               nmr_hex_after(nmr_text_tail(line, last), ",", &range.end)) {
        heap->start = heap->end == 0 || range.start < heap->start ? range.start : heap->start;
        heap->end = range.end > heap->end ? range.end : heap->end;
    }
}

/* G1's `|  12|bottom, top, end|  0%| F|  |...`. */
void nmr_read_region(nmr_crash_reader *reader, nmr_text line) {
    nmr_range region;
    if (!nmr_text_take(&line, "|")) {
        reader->section = line.length == 0 ? reader->section : NULL;
    } else if (nmr_contains(line, "%| F|") && nmr_hex_after(line, "|", &region.start) &&
               nmr_skip_past(&line, ",") && nmr_hex_after(line, ",", &region.end) &&
               reader->log->free_regions.count < MAX_RANGES) {
        NMR_PUSH(reader->arena, reader->log->free_regions, region);
    }
}

/* `start-end rw-p offset device inode name`, as in /proc/self/maps. */
void nmr_read_mapping(nmr_crash_reader *reader, nmr_text line) {
    nmr_crash_log *log = reader->log;
    nmr_mapping mapping;
    nmr_text rights;
    nmr_text skipped;
    if (line.length == 0) {
        return;
    }
    const bool titled = line.data[0] >= 'A' && line.data[0] <= 'Z';
    const bool row = nmr_text_take_digits(&line, 16, &mapping.range.start) &&
                     nmr_text_take(&line, "-") &&
                     nmr_text_take_digits(&line, 16, &mapping.range.end) &&
                     nmr_take_token(&line, &rights) && rights.length == sizeof("rwxp") - 1;
    if (!row || log->mappings.count >= MAX_RANGES) {
        /* A title ends the list; any other line, such as `...`, shows that rows were left out. */
        log->mappings_ended = titled;
        reader->section = NULL;
        return;
    }
    for (int column = 0; column < 3; column++) {
        (void)nmr_take_token(&line, &skipped);
    }
    mapping.readable = rights.data[0] == 'r';
    mapping.writable = rights.data[1] == 'w';
    mapping.executable = rights.data[2] == 'x';
    mapping.name = nmr_text_copy(reader->arena, nmr_text_trim(line));
    NMR_PUSH(reader->arena, log->mappings, mapping);
}

void nmr_settle_layout(nmr_crash_reader *reader) {
    nmr_crash_log *log = reader->log;
    log->compressed_oops |= !log->states_vm;
    reader->compressed_classes |= !log->states_vm;
    if (log->compressed_oops && !log->states_oop_mode) {
        const bool unscaled = log->heap.end != 0 && log->heap.end <= UNSCALED_HEAP_LIMIT;
        log->oop_shift = unscaled ? 0 : USUAL_OOP_SHIFT;
        log->oop_base = log->top.type == 'J' ? log->cpu.gpr[NMR_R12] : 0;
    }
    const bool narrow_classes =
        reader->compressed_classes ||
        (log->compressed_oops && log->jdk < FIRST_JDK_NAMING_CLASS_POINTERS);
    nmr_layout *layout = &log->layout;
    layout->klass_offset = sizeof(uint64_t);
    layout->klass_size = narrow_classes ? sizeof(uint32_t) : sizeof(uint64_t);
    layout->klass_size = reader->compact_headers ? 0 : layout->klass_size;
    layout->first_field = layout->klass_offset + layout->klass_size;
    layout->reference_size = log->compressed_oops ? sizeof(uint32_t) : sizeof(uint64_t);
    layout->aligns_elements = log->jdk < FIRST_JDK_WITH_PACKED_ELEMENTS;
}
