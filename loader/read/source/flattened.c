/* Putting the line breaks back into a listing that was pasted onto one line. */
#include "loader/read/source/flattened.h"

#include "loader/read/scan.h"
#include "loader/read/source/shapes.h"

enum {
    /* Shorter than a header with its size table and one row of code. */
    SHORTEST_FLATTENED = 160,
    ROWS_IN_FLATTENED = 3,
    /* Bounds every look ahead, which keeps the time linear. */
    LONGEST_NOTE = 4096,
};

/* `pkg.Class::method@12`, which has a line to itself in the scope tables. */
static bool begins_frame(nmr_text text) {
    nmr_text word;
    return nmr_take_token(&text, &word) && nmr_skip_past(&word, "::") && nmr_contains(word, "@");
}

/* A string constant may hold anything, so nothing inside one is a break. */
static size_t string_note_length(nmr_text text) {
    if (!nmr_text_starts_with(text, "{oop(\"")) {
        return 0;
    }
    const size_t end = nmr_text_find(nmr_text_head(text, LONGEST_NOTE), "})}");
    return end == NMR_NOT_FOUND ? 0 : end;
}

/* Perfasm's columns, JITWatch's labels and gdb's pointer come before the row that they are about.
 */
static bool begins_columns(nmr_text text) {
    return nmr_begins_like(text, "9.9% ") || nmr_begins_like(text, "9,9% ") ||
           nmr_begins_like(text, "=> 0x") || nmr_text_starts_with(text, "\xe2\x94") ||
           nmr_text_starts_with(text, "\xe2\x95") || nmr_text_starts_with(text, "\xe2\x86");
}

static size_t columns_length(nmr_text text) {
    nmr_text rest = text;
    nmr_text word;
    while (begins_columns(rest) && nmr_take_token(&rest, &word)) {
        nmr_text_skip_spaces(&rest);
    }
    return text.length - rest.length;
}

bool nmr_is_flattened(nmr_text line) {
    if (line.length < SHORTEST_FLATTENED) {
        return false;
    }
    if (line.data[0] == '#' && nmr_contains(line, " # A fatal error has been")) {
        return true;
    }
    size_t rows = 0;
    for (nmr_text rest = line; rows < ROWS_IN_FLATTENED && nmr_skip_past(&rest, "x");) {
        const size_t at = line.length - rest.length;
        rows += at > 2 && nmr_is_blank(line.data[at - 3]) &&
                nmr_begins_row(nmr_text_tail(line, at - 2));
    }
    const size_t constant = nmr_text_find(line, "{oop(\"");
    if (rows == ROWS_IN_FLATTENED) {
        return constant == NMR_NOT_FOUND || constant >= SHORTEST_FLATTENED;
    }
    line = nmr_text_head(line, constant);
    return nmr_skip_past(&line, "Compiled method (") && nmr_skip_past(&line, "main code") &&
           nmr_contains(line, "[0x");
}

bool nmr_holds_several_lines(nmr_text line) {
    nmr_text word;
    line = nmr_text_trim(line);
    size_t comments = nmr_text_starts_with(line, ";");
    while (nmr_take_token(&line, &word)) {
        nmr_text_skip_spaces(&line);
        comments += line.length > 0 && nmr_begins_comment(line);
        if (comments > 1 || (line.length > 0 && nmr_begins_line(line))) {
            return true;
        }
    }
    return false;
}

static bool begins_any_line(nmr_text rest) {
    return nmr_begins_line(rest) || begins_columns(rest) || nmr_begins_like(rest, "L\a: ") ||
           nmr_begins_like(rest, "Code: [") || nmr_begins_like(rest, "Code: Argument");
}

/* How much of the start of a line would otherwise be taken for the start of another. */
static size_t opening_length(nmr_text text) {
    static const char *const openings[] = {";;", "Decoding compiled method 0"};
    for (size_t i = 0; i < NMR_COUNT(openings); i++) {
        if (nmr_text_starts_with(text, openings[i])) {
            return nmr_text_of(openings[i]).length;
        }
    }
    return 1;
}

nmr_text nmr_take_flattened_line(nmr_text *text) {
    const size_t columns = columns_length(*text);
    const nmr_text start = nmr_text_tail(*text, columns);
    const bool is_comment = nmr_text_starts_with(start, ";");
    const bool is_rule = nmr_text_starts_with(start, "- - ");
    size_t at = columns + opening_length(start);
    if (nmr_text_starts_with(start, "....[") &&
        nmr_contains(nmr_text_head(start, LONGEST_NOTE), ". ")) {
        /* The title of a hot region follows its rule. */
        const nmr_text rule = nmr_text_head(start, nmr_text_find(start, ". ") + 1);
        *text = nmr_text_trim(nmr_text_tail(start, rule.length));
        return rule;
    }
    /* A comment's first frame is its own text, not the start of another line. */
    bool owns_frame = is_comment;
    for (; at < text->length; at++) {
        const char c = text->data[at];
        const bool begins_word = nmr_is_blank(text->data[at - 1]) && !nmr_is_blank(c);
        if (c != ';' && !begins_word) {
            continue;
        }
        const nmr_text rest = nmr_text_tail(*text, at);
        if (c == ';') {
            if (nmr_begins_comment(rest)) {
                break;
            }
        } else if (!(is_rule && c == '-') && begins_any_line(rest)) {
            break;
        } else if (begins_frame(rest)) {
            if (!owns_frame && !nmr_begins_row(start) && columns == 0 &&
                !nmr_begins_like(start, "Compiled method (")) {
                break;
            }
            owns_frame = false;
        } else if (is_comment && at < LONGEST_NOTE) {
            at += string_note_length(rest);
        }
    }
    const nmr_text line = nmr_text_head(*text, at);
    *text = nmr_text_tail(*text, at);
    return nmr_text_trim(line);
}
