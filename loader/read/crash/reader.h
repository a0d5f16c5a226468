/* What the parts of the crash log's reader share. Each takes one trimmed line. */
#ifndef NMR_LOADER_READ_CRASH_READER_H
#define NMR_LOADER_READ_CRASH_READER_H

#include "loader/read/crash/log.h"
#include "loader/read/refusal/machine.h"
#include "loader/read/scan.h"

typedef struct nmr_crash_reader nmr_crash_reader;
typedef void nmr_crash_line(nmr_crash_reader *reader, nmr_text line);

struct nmr_crash_reader {
    nmr_crash_log *log;
    nmr_arena *arena;
    nmr_crash_line *section; /* reads the lines under the last title; NULL to pass over them */
    bool saw_banner;
    bool flattened;
    bool in_object; /* the lines describe the last of the objects */
    nmr_processor processor;
    bool compressed_classes;
    bool compact_headers;
    bool states_heap;
};

/* banner.c */
nmr_crash_line nmr_read_banner, nmr_read_top_frame, nmr_read_siginfo, nmr_read_thread,
    nmr_read_compile_task, nmr_read_stack_frame, nmr_read_vm;

/* flattened.c */
bool nmr_shows_flattening(nmr_text line);

/* Takes the first of the lines that were run together, which is one of `section` or its title. */
nmr_text nmr_take_crash_line(nmr_crash_line *section, nmr_text *text);

/* state.c */
nmr_crash_line nmr_read_registers, nmr_read_stack_words, nmr_read_instruction_bytes,
    nmr_read_value_note;

/* process.c */
nmr_crash_line nmr_read_stack_range, nmr_read_heap_address, nmr_read_class_base,
    nmr_read_generation, nmr_read_region, nmr_read_mapping;
void nmr_settle_layout(nmr_crash_reader *reader);

/* The hex number after the first `label`. */
static inline bool nmr_hex_after(nmr_text text, const char *label, uint64_t *number) {
    if (!nmr_skip_past(&text, label)) {
        return false;
    }
    nmr_text_skip_spaces(&text);
    return nmr_take_hex(&text, number);
}

#endif
