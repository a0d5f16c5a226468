/* What a crash log says went wrong, and where: the signal, the VM, the thread and its frames. */
#include <string.h>

#include "loader/read/crash/reader.h"

enum {
    MAX_FRAMES = 256,
};

static const struct {
    const char *name;
    const char *code; /* Windows may print this alone */
    nmr_signal kind;
} SIGNALS[] = {
    {"SIGSEGV", NULL, NMR_SIGNAL_ACCESS},
    {"SIGBUS", NULL, NMR_SIGNAL_BUS},
    {"SIGFPE", NULL, NMR_SIGNAL_DIVIDE},
    {"SIGILL", NULL, NMR_SIGNAL_ILLEGAL},
    {"SIGTRAP", NULL, NMR_SIGNAL_BREAKPOINT},
    {"EXCEPTION_ACCESS_VIOLATION", "0xc0000005", NMR_SIGNAL_ACCESS},
    {"EXCEPTION_GUARD_PAGE", "0x80000001", NMR_SIGNAL_ACCESS},
    {"EXCEPTION_IN_PAGE_ERROR", "0xc0000006", NMR_SIGNAL_BUS},
    {"EXCEPTION_STACK_OVERFLOW", "0xc00000fd", NMR_SIGNAL_STACK},
    {"EXCEPTION_INT_DIVIDE_BY_ZERO", "0xc0000094", NMR_SIGNAL_DIVIDE},
    {"EXCEPTION_INT_OVERFLOW", "0xc0000095", NMR_SIGNAL_DIVIDE},
    {"EXCEPTION_ILLEGAL_INSTRUCTION", "0xc000001d", NMR_SIGNAL_ILLEGAL},
    {"EXCEPTION_PRIV_INSTRUCTION", "0xc0000096", NMR_SIGNAL_PRIVILEGED},
    {"EXCEPTION_BREAKPOINT", "0x80000003", NMR_SIGNAL_BREAKPOINT},
};

static const struct {
    const char *word;
    nmr_compiler compiler;
} COMPILERS[] = {
    {"c1 ", NMR_COMPILER_C1}, {"C1 ", NMR_COMPILER_C1},       {"c2 ", NMR_COMPILER_C2},
    {"C2 ", NMR_COMPILER_C2}, {"jvmci ", NMR_COMPILER_JVMCI}, {"JVMCI ", NMR_COMPILER_JVMCI},
};

static void name_signal(nmr_crash_log *log, nmr_text line) {
    for (size_t i = 0; i < NMR_COUNT(SIGNALS) && log->signal.kind == NMR_SIGNAL_NONE; i++) {
        const char *code = SIGNALS[i].code;
        if (nmr_contains(line, SIGNALS[i].name) || (code != NULL && nmr_contains(line, code))) {
            log->signal.kind = SIGNALS[i].kind;
            log->signal.name = SIGNALS[i].name;
            log->windows |= code != NULL;
        }
    }
}

/* `25.0.2+10`, `8.0_472-b08` or `1.6.0_20`. */
static void read_version(nmr_crash_log *log, nmr_text line) {
    (void)nmr_skip_past(&line, "Environment");
    while (line.length > 0 && !nmr_is_digit(line.data[0])) {
        const size_t open = nmr_text_find(line, "(");
        line = nmr_text_tail(line, open == NMR_NOT_FOUND ? 1 : open + 1);
    }
    (void)nmr_text_take(&line, "1.");
    (void)nmr_text_take_digits(&line, 10, &log->jdk);
}

void nmr_read_banner(nmr_crash_reader *reader, nmr_text line) {
    nmr_crash_log *log = reader->log;
    nmr_text name;
    if (nmr_text_take(&line, "JRE version:")) {
        read_version(log, line);
    } else if (nmr_contains(line, ") at pc=") && !nmr_contains(line, "[error occurred")) {
        log->signal.has_pc = nmr_hex_after(line, "at pc=", &log->signal.pc);
        log->signal.sent = nmr_contains(line, "sent by kill");
        (void)nmr_take_until(&line, " at pc=", &name);
        name_signal(log, name);
        if (log->signal.kind == NMR_SIGNAL_NONE) {
            log->signal.kind = NMR_SIGNAL_OTHER;
            log->signal.name = nmr_text_copy(reader->arena, name);
        }
    } else if (log->failure == NULL && (nmr_text_starts_with(line, "Internal Error") ||
                                        nmr_text_starts_with(line, "Out of Memory Error") ||
                                        nmr_text_starts_with(line, "There is insufficient"))) {
        log->out_of_memory = line.data[0] != 'I';
        log->failure =
            nmr_text_copy(reader->arena, nmr_text_head(line, nmr_text_find(line, ", pid=")));
    } else if (log->failure != NULL && log->detail == NULL && log->jdk == 0 && line.length > 0) {
        log->detail = nmr_text_copy(reader->arena, line);
        log->out_of_memory |= nmr_contains(line, "OutOfMemory");
    }
}

void nmr_read_vm(nmr_crash_reader *reader, nmr_text line) {
    reader->log->states_vm |= nmr_text_starts_with(line, "Java VM");
    reader->log->compressed_oops |= nmr_contains(line, "compressed oops");
    reader->compressed_classes |= nmr_contains(line, "compressed class ptrs");
    reader->compact_headers |= nmr_contains(line, "compact obj headers");
    reader->log->windows |= nmr_contains(line, "windows-");
    reader->log->macos |= nmr_contains(line, "bsd-");
    nmr_processor_clues clues = {0};
    nmr_weigh_processor(&clues, line, 0);
    if (nmr_likely_processor(&clues) != NMR_PROCESSOR_UNKNOWN) {
        reader->processor = nmr_likely_processor(&clues);
    }
}

void nmr_read_siginfo(nmr_crash_reader *reader, nmr_text line) {
    nmr_logged_signal *signal = &reader->log->signal;
    name_signal(reader->log, nmr_text_head(line, nmr_text_find(line, ",")));
    signal->sent |= nmr_contains(line, "SI_USER") || nmr_contains(line, "SI_TKILL") ||
                    nmr_contains(line, "SI_QUEUE");
    uint64_t operation;
    if (nmr_hex_after(line, "si_addr:", &signal->address) ||
        nmr_hex_after(line, "si_addr=", &signal->address) ||
        nmr_hex_after(line, " address", &signal->address)) {
        signal->has_address = true;
        signal->writing = nmr_contains(line, "writing")   ? NMR_PRESENCE_YES
                          : nmr_contains(line, "reading") ? NMR_PRESENCE_NO
                                                          : NMR_PRESENCE_UNKNOWN;
    } else if (nmr_skip_past(&line, "ExceptionInformation=") && nmr_take_hex(&line, &operation)) {
        signal->has_address = nmr_hex_after(line, " ", &signal->address);
    }
}

void nmr_read_thread(nmr_crash_reader *reader, nmr_text line) {
    if (reader->log->thread == NULL && nmr_skip_past(&line, "):")) {
        line = nmr_text_trim(nmr_text_head(line, nmr_text_find(line, " [")));
        reader->log->thread = nmr_text_copy(reader->arena, line);
    }
}

/* `C2:   1234  567 %  4   pkg.Class::name @ 2 (25 bytes)`. */
void nmr_read_compile_task(nmr_crash_reader *reader, nmr_text line) {
    nmr_text word;
    while (reader->log->compile_task == NULL && nmr_take_token(&line, &word)) {
        if (nmr_contains(word, "::")) {
            reader->log->compile_task = nmr_text_copy(reader->arena, word);
        }
    }
}

/* `pkg.Class.name(I)V`, of which the descriptor is left. */
static const char *take_method(nmr_arena *arena, nmr_text *text) {
    nmr_text name;
    nmr_text_skip_spaces(text);
    const size_t dot = nmr_take_until(text, "(", &name) ? nmr_find_last(name, ".") : NMR_NOT_FOUND;
    if (dot == NMR_NOT_FOUND) {
        return NULL;
    }
    return nmr_arena_format(arena, "%.*s::%.*s", (int)dot, name.data, (int)(name.length - dot - 1),
                            name.data + dot + 1);
}

/* `12% c2 pkg.Class.name(I)V (9 bytes) @ pc [code+offset]`; JDK 7 prints the method alone. */
static void parse_compiled(nmr_arena *arena, nmr_text line, nmr_logged_frame *frame) {
    if (nmr_text_take_integer(&line, &frame->id)) {
        frame->osr = nmr_text_take(&line, "%");
        nmr_text_skip_spaces(&line);
        frame->compiler = nmr_contains(line, "(0 bytes)") ? NMR_COMPILER_NATIVE : frame->compiler;
    }
    for (size_t i = 0; i < NMR_COUNT(COMPILERS); i++) {
        if (nmr_text_take(&line, COMPILERS[i].word)) {
            frame->compiler = COMPILERS[i].compiler;
        }
    }
    frame->method = take_method(arena, &line);
    if (nmr_skip_past(&line, " @ ")) {
        (void)nmr_hex_after(line, "[", &frame->code);
    }
}

static bool parse_frame(nmr_arena *arena, nmr_text line, nmr_logged_frame *frame) {
    if (line.length < 3 || line.data[0] == '\0' || strchr("JAjvVC", line.data[0]) == NULL ||
        !nmr_is_blank(line.data[1])) {
        return false;
    }
    *frame = (nmr_logged_frame){.type = line.data[0], .id = -1, .bci = -1};
    line = nmr_text_trim(nmr_text_tail(line, 1));
    frame->text = nmr_text_copy(arena, line);
    if (frame->type == 'J' || frame->type == 'A') {
        frame->type = 'J';
        parse_compiled(arena, line, frame);
    } else if (frame->type == 'j') {
        frame->method = take_method(arena, &line);
        nmr_text word;
        if (nmr_take_token(&line, &word)) {
            const size_t plus = nmr_find_last(word, "+");
            word = nmr_text_tail(word, plus == NMR_NOT_FOUND ? word.length : plus + 1);
            (void)nmr_take_int32(&word, &frame->bci);
        }
    }
    return frame->text != NULL;
}

void nmr_read_top_frame(nmr_crash_reader *reader, nmr_text line) {
    if (line.length > 0) {
        (void)parse_frame(reader->arena, line, &reader->log->top);
        reader->section = NULL;
    }
}

/* The native frames may stop short; the list of Java frames that then follows starts over. */
void nmr_read_stack_frame(nmr_crash_reader *reader, nmr_text line) {
    nmr_crash_log *log = reader->log;
    nmr_logged_frame frame;
    if (nmr_text_starts_with(line, "Java frames:")) {
        log->frames.count = 0;
    } else if (log->frames.count < MAX_FRAMES && parse_frame(reader->arena, line, &frame)) {
        log->top = log->top.type == 0 ? frame : log->top;
        if (frame.method != NULL) {
            NMR_PUSH(reader->arena, log->frames, frame);
        }
    }
}
