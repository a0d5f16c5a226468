/* The XML of LogCompilation: elements get lines of their own, and escapes are undone. */
#include <string.h>

#include "loader/read/scan.h"
#include "loader/read/source/stages.h"
#include "loader/read/source/unicode.h"

enum {
    /* Bounds every look ahead, which keeps the time linear. */
    LONGEST_PART = 4096,
};

/* What a JVM writes between listings, and a web page round them. In text that is not escaped,
 * `<init>` is no element. */
static const char *const element_names[] = {
    "nmethod",
    "print_nmethod",
    "print_native_nmethod",
    "opto_assembly",
    "writer",
    "task_queued",
    "task_dequeued",
    "make_not_entrant",
    "uncommon_trap",
    "deoptimized",
    "make_not_compilable",
    "dependency_failed",
    "thread_logfile",
    "sweeper",
    "blob",
    "tty",
    "tty_done",
    "destroy_vm",
    "hotspot_log",
    "statistics",
    "pre",
    "code",
};

static const struct {
    const char *escape;
    char character;
} entities[] = {
    {"&apos;", '\''}, {"&quot;", '"'}, {"&lt;", '<'},
    {"&gt;", '>'},    {"&amp;", '&'},  {"&nbsp;", ' '},
};

static bool has(nmr_text text, char c) {
    return text.length > 0 && memchr(text.data, c, text.length) != NULL;
}

bool nmr_is_element(nmr_text line) {
    return line.length > 2 && line.data[0] == '<' && line.data[line.length - 1] == '>';
}

/* A string constant between plain quotes was never escaped, and may hold anything. */
static size_t constant_length(nmr_text text) {
    text = nmr_text_head(text, LONGEST_PART);
    for (size_t at = 1; at < text.length; at++) {
        if (text.data[at] == '"' && (at + 1 == text.length || text.data[at + 1] == ')' ||
                                     text.data[at + 1] == '{' || text.data[at + 1] == ' ')) {
            return at + 1;
        }
    }
    return text.length;
}

/* The length of the known element that the text begins with, or 0. */
static size_t element_length(nmr_text text) {
    const nmr_text name = nmr_text_tail(text, nmr_text_starts_with(text, "</") ? 2 : 1);
    for (size_t i = 0; i < NMR_COUNT(element_names) && name.length > 0; i++) {
        nmr_text rest = name;
        if (name.data[0] == element_names[i][0] && nmr_text_take(&rest, element_names[i]) &&
            rest.length > 0 && (rest.data[0] == ' ' || rest.data[0] == '>')) {
            const size_t end = nmr_text_find(nmr_text_head(text, LONGEST_PART), ">");
            return end == NMR_NOT_FOUND ? 0 : end + 1;
        }
    }
    return 0;
}

static void add_separated(nmr_batch *batch, nmr_source_line line) {
    nmr_text text = line.text;
    for (size_t at = 0; at < text.length;) {
        const char c = text.data[at];
        const size_t length = c == '<' ? element_length(nmr_text_tail(text, at)) : 0;
        if (length == 0) {
            at += c == '"' ? constant_length(nmr_text_tail(text, at)) : 1;
            continue;
        }
        if (nmr_text_trim(nmr_text_head(text, at)).length > 0) {
            nmr_batch_add(batch, nmr_text_head(text, at), line.number);
        }
        nmr_batch_add(batch, (nmr_text){text.data + at, length}, line.number);
        text = nmr_text_tail(text, at + length);
        at = 0;
    }
    if (nmr_text_trim(text).length > 0) {
        nmr_batch_add(batch, text, line.number);
    }
}

void nmr_separate_elements(nmr_batch *batch) {
    const nmr_source_lines lines = nmr_batch_take(batch);
    for (size_t i = 0; i < lines.count; i++) {
        const nmr_source_line line = lines.items[i];
        if (!has(line.text, '<')) {
            nmr_batch_add(batch, line.text, line.number);
        } else if (!nmr_text_equals(line.text, "<![CDATA[")) {
            add_separated(batch, line);
        }
    }
}

/* Gives 0 where there is no escape. */
static uint32_t take_escape(nmr_text *text) {
    for (size_t i = 0; i < NMR_COUNT(entities); i++) {
        if (nmr_text_take(text, entities[i].escape)) {
            return (uint32_t)entities[i].character;
        }
    }
    nmr_text rest = *text;
    uint64_t number = 0;
    if (!nmr_text_take(&rest, "&#") ||
        !nmr_text_take_digits(&rest, nmr_text_take(&rest, "x") ? 16 : 10, &number) ||
        !nmr_text_take(&rest, ";") || number > UINT32_MAX) {
        return 0;
    }
    *text = rest;
    return number < ' ' || (number > '~' && number <= 0xa0) ? ' ' : (uint32_t)number;
}

/* An element keeps its escaped apostrophes, as plain ones end its attributes. */
static nmr_text unescaped(nmr_arena *arena, nmr_text text) {
    const bool is_element = nmr_is_element(text);
    char *out = nmr_arena_alloc(arena, text.length, 1);
    if (out == NULL) {
        return text;
    }
    size_t length = 0;
    while (text.length > 0) {
        nmr_text rest = text;
        const uint32_t character = text.data[0] == '&' ? take_escape(&rest) : 0;
        if (character != 0 && !(is_element && character == '\'')) {
            length += nmr_put_utf8(out + length, character);
            text = rest;
            continue;
        }
        size_t count = text.data[0] == '"' ? constant_length(text) : 1;
        while (count < text.length && text.data[count] != '&' && text.data[count] != '"') {
            count++;
        }
        memcpy(out + length, text.data, count);
        length += count;
        text = nmr_text_tail(text, count);
    }
    return (nmr_text){out, length};
}

void nmr_undo_escapes(nmr_batch *batch) {
    for (size_t i = 0; i < batch->lines.count; i++) {
        nmr_text *text = &batch->lines.items[i].text;
        if (has(*text, '&')) {
            *text = unescaped(&batch->arena, *text);
        }
    }
}
