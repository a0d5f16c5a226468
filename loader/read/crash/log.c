/* Cuts a crash log into its sections, and refuses what is no crash log of an x86-64 JVM. */
#include "loader/read/crash/log.h"

#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "loader/read/crash/reader.h"
#include "loader/read/source/lines.h"

enum {
    /* Console output may hold any amount before the crash, and its listing is near the end. */
    KEPT_BEFORE = 8 << 20,
    KEPT_IN_ALL = 32 << 20,
};

static const char *const BANNERS[] = {
    "A fatal error has been detected by",
    "An unexpected error has been detected by",
    "There is insufficient memory for the Java Runtime",
};

static const struct {
    const char *start;
    nmr_crash_line *title; /* reads the line itself */
    nmr_crash_line *body;
} SECTIONS[] = {
    {"Problematic frame:", .body = nmr_read_top_frame},
    {"Java VM:", nmr_read_vm, nmr_read_banner},
    {"vm_info:", .title = nmr_read_vm},
    {"Current thread", .title = nmr_read_thread},
    {"Current CompileTask:", .body = nmr_read_compile_task},
    {"Stack: [", .title = nmr_read_stack_range},
    {"Native frames:", .body = nmr_read_stack_frame},
    {"Java frames:", nmr_read_stack_frame, nmr_read_stack_frame},
    {"siginfo:", .title = nmr_read_siginfo},
    {"Registers:", .body = nmr_read_registers},
    {"Register to memory mapping:", .body = nmr_read_value_note},
    {"Stack slot to memory mapping:", .body = nmr_read_value_note},
    {"Top of Stack:", .body = nmr_read_stack_words},
    {"Instructions:", .body = nmr_read_instruction_bytes},
    {"Heap address:", .title = nmr_read_heap_address},
    {"heap address:", .title = nmr_read_heap_address},
    {"Narrow klass base:", .title = nmr_read_class_base},
    {"Heap Regions:", .body = nmr_read_region},
    {"Heap:", .body = nmr_read_generation},
    {"Dynamic libraries:", .body = nmr_read_mapping},
    {.start = "Compiled method"},
    {.start = "Lock stack of"},
    {.start = "[MachCode]"},
    {.start = "---------------"},
};

bool nmr_logged_bytes_get(const nmr_logged_bytes *from, uint64_t address, void *bytes,
                          size_t size) {
    const uint64_t offset = address - from->address;
    if (offset >= from->bytes.count || size > from->bytes.count - offset) {
        return false;
    }
    memcpy(bytes, from->bytes.items + offset, size);
    return true;
}

static bool is_banner(nmr_text line) {
    for (size_t i = 0; i < NMR_COUNT(BANNERS); i++) {
        if (nmr_text_starts_with(line, BANNERS[i])) {
            return true;
        }
    }
    return false;
}

static nmr_text without_hash(nmr_text line) {
    line = nmr_text_trim(line);
    (void)nmr_text_take(&line, "#");
    nmr_text_skip_spaces(&line);
    return line;
}

/* The section that the lines after this one are in. */
static nmr_crash_line *section_after(const nmr_crash_reader *reader, nmr_text line) {
    for (size_t i = 0; i < NMR_COUNT(SECTIONS); i++) {
        if (nmr_text_starts_with(line, SECTIONS[i].start)) {
            return SECTIONS[i].body;
        }
    }
    return reader->section;
}

static void read_section_line(nmr_crash_reader *reader, nmr_text line) {
    if (nmr_text_equals(line, "Heap")) { /* before JDK 8 */
        line = nmr_text_of("Heap:");
    }
    for (size_t i = 0; i < NMR_COUNT(SECTIONS); i++) {
        if (nmr_text_starts_with(line, SECTIONS[i].start)) {
            reader->section = SECTIONS[i].body;
            reader->in_object = false;
            if (SECTIONS[i].title != NULL) {
                SECTIONS[i].title(reader, line);
            }
            return;
        }
    }
    if (reader->section != NULL) {
        reader->section(reader, line);
    }
}

static void keep(nmr_buffer *kept, nmr_text line, bool in_crash) {
    if (!in_crash && kept->length > 2 * (size_t)KEPT_BEFORE) {
        memmove(kept->data, kept->data + kept->length - KEPT_BEFORE, KEPT_BEFORE);
        kept->length = KEPT_BEFORE;
    }
    if (kept->length + line.length < KEPT_IN_ALL) {
        nmr_buffer_bytes(kept, line.data, line.length);
        nmr_buffer_add(kept, "\n");
    }
}

/*
 * The console shows a banner alone, so a later one with its registers takes its place. Gives false
 * at the banner of another crash.
 */
static bool read_line(nmr_crash_reader *reader, nmr_text line) {
    nmr_crash_log *log = reader->log;
    if (!is_banner(line)) {
        read_section_line(reader, line);
        return true;
    }
    if (log->has_rip) {
        return false;
    }
    *log = (nmr_crash_log){.file = log->file};
    *reader = (nmr_crash_reader){.log = log,
                                 .arena = reader->arena,
                                 .section = nmr_read_banner,
                                 .saw_banner = true,
                                 .flattened = reader->flattened};
    nmr_read_banner(reader, line);
    return true;
}

static bool read_joined_lines(nmr_crash_reader *reader, nmr_text text) {
    reader->flattened = reader->flattened || nmr_shows_flattening(text);
    if (!reader->flattened || text.length == 0) {
        return read_line(reader, without_hash(text));
    }
    bool more = true;
    while (more && text.length > 0) {
        nmr_crash_line *section = section_after(reader, without_hash(text));
        more = read_line(reader, without_hash(nmr_take_crash_line(section, &text)));
    }
    return more;
}

static bool read_lines(nmr_crash_reader *reader, nmr_lines *lines, nmr_error *error) {
    nmr_crash_log *log = reader->log;
    nmr_buffer kept = {.arena = reader->arena};
    nmr_text whole;
    bool readable;
    while ((readable = nmr_lines_next(lines, &whole, error)) && whole.data != NULL &&
           read_joined_lines(reader, whole)) {
        keep(&kept, whole, reader->saw_banner);
    }
    log->text = (nmr_text){nmr_buffer_string(&kept), kept.length};
    return readable;
}

bool nmr_crash_log_read(nmr_crash_log *log, nmr_arena *arena, const char *path, nmr_error *error) {
    const char *name = nmr_arena_string(arena, strcmp(path, "-") == 0 ? "<stdin>" : path);
    if (name == NULL) {
        return nmr_fail_memory(error);
    }
    *log = (nmr_crash_log){.file = name};
    nmr_crash_reader reader = {.log = log, .arena = arena, .section = nmr_read_banner};
    nmr_lines lines;
    const bool readable =
        nmr_lines_open(&lines, path, name, error) && read_lines(&reader, &lines, error);
    nmr_lines_close(&lines);
    if (!readable || arena->failed) {
        return readable && nmr_fail_memory(error);
    }
    if (reader.processor != NMR_PROCESSOR_X86_64) {
        return nmr_fail_at(error, name, 0, "%s", nmr_processor_refusal(reader.processor));
    }
    if (!reader.saw_banner && !log->has_rip && !log->signal.has_pc && log->top.type == 0) {
        return nmr_fail_at(error, name, 0,
                           "this is not a HotSpot crash log (hs_err_pid*.log): it has no \"%s\" "
                           "banner and no registers; 'nmreplay list' reads dumps of compiled code",
                           BANNERS[0]);
    }
    nmr_settle_layout(&reader);
    return true;
}
