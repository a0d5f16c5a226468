/*
 * Putting back together a listing that other threads interrupted. The JVM marks each change of
 * thread with `<writer>`, and first ends the line in hand, whether or not it was whole.
 */
#include <string.h>

#include "loader/read/scan.h"
#include "loader/read/source/shapes.h"
#include "loader/read/source/stages.h"

enum {
    /* How far a thread is waited for, which bounds memory and keeps the time linear. */
    MOST_LINES_AWAY = 50000,
    MOST_BYTES_AWAY = 4 << 20,
};

static bool is_writer(nmr_text line, int64_t *thread) {
    return nmr_is_element(line) && nmr_text_take(&line, "<writer thread='") &&
           nmr_text_take_integer(&line, thread);
}

static bool opens_listing(nmr_text line) {
    const int first = line.length > 0 ? line.data[0] : ' ';
    return (first == 'C' && nmr_text_starts_with(line, "Compiled method")) ||
           (first == 'D' && nmr_text_starts_with(line, "Decoding compiled method")) ||
           (first == '<' && (nmr_text_starts_with(line, "<print_n") ||
                             nmr_text_starts_with(line, "<opto_assembly")));
}

static bool names_method(nmr_text line) {
    return nmr_text_starts_with(nmr_text_trim(line), "# {method}");
}

/* The kinds of line that are printed piece by piece, and that a reader depends on. */
static bool was_cut(nmr_text head, nmr_text tail) {
    const nmr_text start = nmr_text_trim(head);
    if (nmr_is_element(head) || nmr_is_element(tail) || head.length == 0 ||
        nmr_text_starts_with(tail, "[Loaded ")) {
        return false;
    }
    if (start.length == 0 || nmr_text_trim(tail).length == 0) {
        return true;
    }
    if (nmr_begins_like(start, "0x\a") || start.data[0] == '#' || start.data[0] == ';' ||
        opens_listing(start)) {
        /* A semicolon at the margin belongs to a signature, or trails an instruction. */
        return !nmr_is_listing_line(tail) || (tail.data[0] == ';' && start.data[0] == '#');
    }
    return false;
}

typedef enum search {
    FOUND,
    NOT_YET,
    NEVER
} search;

/* Finds the thread's next marker after `at`, and the end of what it then adds to its listing. */
static search find_return(const nmr_writers *writers, const nmr_batch *batch, size_t at,
                          size_t *marker, size_t *end) {
    const nmr_source_line *lines = batch->lines.items;
    size_t size = 0;
    *marker = 0;
    for (*end = at; *end < batch->lines.count; ++*end) {
        const nmr_text text = lines[*end].text;
        int64_t writer = 0;
        size += text.length;
        /* Without LogCompilation no element ends a listing, and the next header is the only sign.
         */
        if (*marker != 0 && writers->has_rows && opens_listing(text)) {
            return *end > *marker + 1 ? FOUND : NEVER;
        }
        if (*marker != 0 && nmr_is_element(text)) {
            *end += !is_writer(text, &writer);
            return FOUND;
        }
        if (size > MOST_BYTES_AWAY || *end - at > MOST_LINES_AWAY ||
            nmr_text_equals(text, "</tty>")) {
            return *marker != 0 ? FOUND : NEVER;
        }
        if (is_writer(text, &writer) && writer == writers->thread) {
            *marker = *end;
        }
    }
    return !batch->last ? NOT_YET : *marker != 0 ? FOUND : NEVER;
}

static void reverse(nmr_source_line *first, nmr_source_line *end) {
    for (; first + 1 < end; first++, end--) {
        const nmr_source_line line = *first;
        *first = end[-1];
        end[-1] = line;
    }
}

static void remove_line(nmr_source_lines *lines, size_t at) {
    lines->count--;
    memmove(lines->items + at, lines->items + at + 1, (lines->count - at) * sizeof(*lines->items));
}

/* Moves the lines between `marker` and `end` up to `at`. The marker stays if more follow them. */
static void bring_forward(nmr_batch *batch, size_t at, size_t marker, size_t end) {
    nmr_source_line *lines = batch->lines.items;
    int64_t thread = 0;
    reverse(lines + at, lines + marker + 1);
    reverse(lines + marker + 1, lines + end);
    reverse(lines + at, lines + end);
    if (end == batch->lines.count ? batch->last : is_writer(lines[end].text, &thread)) {
        remove_line(&batch->lines, end - 1);
    }
    if (at > 0 && end > marker + 1 && was_cut(lines[at - 1].text, lines[at].text)) {
        lines[at - 1].text = nmr_batch_join(batch, lines + at - 1, 2, "");
        remove_line(&batch->lines, at);
    }
}

static void follow(nmr_writers *writers, nmr_text line) {
    if (opens_listing(line) || (!writers->in_listing && names_method(line))) {
        writers->in_listing = true;
        writers->has_rows = false;
    } else if (nmr_is_element(line)) {
        writers->in_listing = false;
    } else if (!writers->has_rows) {
        writers->has_rows = nmr_begins_row(nmr_text_trim(line));
    }
}

void nmr_rejoin_writers(nmr_writers *writers, nmr_batch *batch) {
    nmr_carry_restore(&writers->carry, batch);
    size_t at = 0;
    while (at < batch->lines.count) {
        const nmr_text text = batch->lines.items[at].text;
        int64_t thread = 0;
        if (!is_writer(text, &thread)) {
            if (writers->seen) {
                follow(writers, text);
            }
            at++;
            continue;
        }
        size_t marker = 0;
        size_t end = 0;
        const search result =
            writers->in_listing ? find_return(writers, batch, at, &marker, &end) : NEVER;
        if (result == NOT_YET) {
            break;
        }
        if (result == FOUND) {
            bring_forward(batch, at, marker, end);
        } else {
            *writers = (nmr_writers){.carry = writers->carry, .thread = thread, .seen = true};
            at++;
        }
    }
    /* The last line so far may turn out to have been cut. */
    if (!batch->last && writers->in_listing && at > 0) {
        nmr_carry_keep(&writers->carry, batch, at - 1);
    }
}
