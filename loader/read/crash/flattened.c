/* Putting the line breaks back into a crash log whose lines were run together. */
#include "loader/read/crash/reader.h"
#include "loader/read/source/shapes.h"

enum {
    MOST_STARTS = 8,
};

/* All patterns are those of nmr_begins_like. */
static const char *const TITLES[] = {
    "Current thread",
    "Current CompileTask:",
    "Stack: [0x",
    "Native frames:",
    "Java frames:",
    "siginfo:",
    "Registers:",
    "Register to memory mapping:",
    "Stack slot to memory mapping:",
    "Top of Stack:",
    "Instructions:",
    "Heap address:",
    "heap address:",
    "Narrow klass base:",
    "Heap Regions:",
    "Heap:",
    "Dynamic libraries:",
    "VM Arguments:",
    "vm_info:",
    "Lock stack of",
    "Polling page:",
    "Card table",
};

/* Before JDK 8 this title has no colon, so the first generation tells it. */
static const char *const OLD_HEAP_TITLES[] = {"Heap PSYoungGen", "Heap par new", "Heap def new",
                                              "Heap garbage-first"};

/* How the lines under a title begin. */
static const struct {
    nmr_crash_line *section;
    const char *starts[MOST_STARTS];
} BODIES[] = {
    {nmr_read_banner, {"#"}},
    {nmr_read_top_frame, {"#"}},
    {nmr_read_compile_task, {"C9:", "JVMCI"}},
    {nmr_read_stack_frame, {"J ", "j ", "A 9", "V [", "V 0x", "v ", "C [", "C 0x"}},
    {nmr_read_registers, {"RAX=", "EAX=", "R0=", "x0=", "X0 ="}},
    {nmr_read_value_note, {"stack at sp", "- ", "{0x\a} - klass"}},
    {nmr_read_stack_words, {"0x\a: "}},
    {nmr_read_instruction_bytes, {"0x\a: ", "=>0x"}},
    {nmr_read_region, {"| 9|0x", "|9|0x"}},
    {nmr_read_mapping, {"\a-\a r", "\a-\a -", "..."}},
};

static bool begins_like_any(nmr_text text, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count && patterns[i] != NULL; i++) {
        if (nmr_begins_like(text, patterns[i])) {
            return true;
        }
    }
    return false;
}

static bool begins_register(nmr_text text) {
    const nmr_text name = nmr_text_head(text, sizeof("RAX=") - 1);
    return name.data[0] == 'R' && nmr_contains(name, "=");
}

/* `previous` is the last character before the blanks that precede the text. */
static bool begins_body_line(nmr_crash_line *section, char previous, nmr_text text) {
    if (section == nmr_read_generation) {
        return previous == ':' || previous == ')';
    }
    if (section == nmr_read_value_note && (begins_register(text) || previous == '}')) {
        /* `- klass:` shares its line with the object's address, but `- length:` does not. */
        return !nmr_text_starts_with(text, "- klass");
    }
    for (size_t i = 0; i < NMR_COUNT(BODIES); i++) {
        if (BODIES[i].section == section) {
            return begins_like_any(text, BODIES[i].starts, MOST_STARTS);
        }
    }
    return false;
}

bool nmr_shows_flattening(nmr_text line) {
    static const char *const JOINS[][2] = {
        {"Runtime Environment:", " # "},
        {"to continue.", " # "},
        {"Problematic frame:", " # "},
        {"Registers:", " RAX="},
    };
    for (size_t i = 0; i < NMR_COUNT(JOINS); i++) {
        nmr_text rest = line;
        if (nmr_skip_past(&rest, JOINS[i][0]) && nmr_begins_like(rest, JOINS[i][1])) {
            return true;
        }
    }
    return false;
}

nmr_text nmr_take_crash_line(nmr_crash_line *section, nmr_text *text) {
    const nmr_text heap = nmr_text_head(*text, sizeof("Heap") - 1);
    if (begins_like_any(*text, OLD_HEAP_TITLES, NMR_COUNT(OLD_HEAP_TITLES))) {
        *text = nmr_text_tail(*text, heap.length);
        return heap;
    }
    size_t at = 0;
    for (char previous = '\0'; at < text->length; at++) {
        const nmr_text rest = nmr_text_tail(*text, at);
        if (nmr_is_blank(rest.data[0])) {
            continue;
        }
        if (previous != '\0' && nmr_is_blank(text->data[at - 1]) &&
            (begins_like_any(rest, TITLES, NMR_COUNT(TITLES)) ||
             begins_like_any(rest, OLD_HEAP_TITLES, NMR_COUNT(OLD_HEAP_TITLES)) ||
             begins_body_line(section, previous, rest))) {
            break;
        }
        previous = rest.data[0];
    }
    const nmr_text line = nmr_text_head(*text, at);
    *text = nmr_text_tail(*text, at);
    return nmr_text_trim(line);
}
