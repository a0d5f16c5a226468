/* Undoing what mail archives and web pages do to the text that they show. */
#include <string.h>

#include "loader/read/scan.h"
#include "loader/read/source/shapes.h"
#include "loader/read/source/stages.h"

enum {
    FEWEST_SPACED_LINES = 8,
    /* The prose round a paste may be spaced as usual. */
    SPACED_PER_UNSPACED = 10,
    LONGEST_FRAME = 1024,
};

static char *copy_of(nmr_batch *batch, nmr_text text) {
    char *copy = nmr_arena_alloc(&batch->arena, text.length, 1);
    return copy != NULL ? memcpy(copy, text.data, text.length) : NULL;
}

/* Where a string constant begins, which may hold anything. */
static size_t plain_length(nmr_text text) {
    text = nmr_text_head(text, nmr_text_find(text, "\""));
    return nmr_text_head(text, nmr_text_find(text, "&quot;")).length;
}

static bool is_indented_by_marks(nmr_text line) {
    (void)nmr_text_take(&line, "#");
    const size_t length = line.length;
    while (nmr_text_take(&line, "?")) {
    }
    return line.length < length &&
           (nmr_begins_like(line, " 0x\a:") || nmr_begins_like(line, " #") ||
            nmr_begins_like(line, " ;") || nmr_begins_like(line, " pushq") ||
            nmr_contains(line, ") at pc=0x"));
}

/*
 * A mailer keeps a run of blanks by making all but the last a no-break space, and an archive prints
 * those as `?`. Marks that follow a space are the JVM's own, for memory that it could not read.
 */
static void blank_marks(nmr_batch *batch, nmr_text *text) {
    const size_t length = plain_length(*text);
    char *out = nmr_contains(*text, "? ") ? copy_of(batch, *text) : NULL;
    for (size_t at = 0; out != NULL && at < length; at++) {
        const size_t start = at;
        while (at < length && out[at] == '?') {
            at++;
        }
        if (at < length && out[at] == ' ' && (start == 0 || out[start - 1] != ' ')) {
            memset(out + start, ' ', at - start);
        }
    }
    text->data = out != NULL ? out : text->data;
}

static bool ends_with_method(nmr_text text) {
    size_t at = text.length;
    while (at > 0 && text.length - at < LONGEST_FRAME && !nmr_is_blank(text.data[at - 1])) {
        at--;
    }
    return nmr_contains(nmr_text_tail(text, at), "::");
}

/* Mailman takes `Class::method@12` for an address, and hides it as `Class::method at 12`. */
static void restore_at_signs(nmr_batch *batch, nmr_text *text) {
    char *out =
        nmr_contains(*text, " at ") && nmr_contains(*text, "::") ? copy_of(batch, *text) : NULL;
    if (out == NULL) {
        return;
    }
    size_t length = 0;
    for (nmr_text rest = *text; rest.length > 0;) {
        const bool is_bci = nmr_begins_like(rest, " at 9") || nmr_begins_like(rest, " at -9");
        if (is_bci && !nmr_begins_like(rest, " at 0x") &&
            ends_with_method((nmr_text){out, length}) && nmr_text_take(&rest, " at ")) {
            out[length++] = '@';
        } else {
            out[length++] = rest.data[0];
            rest = nmr_text_tail(rest, 1);
        }
    }
    *text = (nmr_text){out, length};
}

static void drop_break(nmr_text *text) {
    static const char *const breaks[] = {"<br>", "<br/>", "<br />", "<BR>"};
    for (size_t i = 0; i < NMR_COUNT(breaks); i++) {
        if (nmr_text_ends_with(*text, breaks[i])) {
            text->length -= strlen(breaks[i]);
        }
    }
}

void nmr_undo_archive(nmr_batch *batch) {
    bool has_marks = false;
    for (size_t i = 0; i < batch->lines.count && !has_marks; i++) {
        const nmr_text text = batch->lines.items[i].text;
        has_marks = text.length > 1 && (text.data[0] == '?' || text.data[1] == '?') &&
                    is_indented_by_marks(text);
    }
    const bool has_words = nmr_contains(batch->bytes, " at ");
    for (size_t i = 0; i < batch->lines.count; i++) {
        nmr_text *text = &batch->lines.items[i].text;
        if (text->length > 0 && text->data[text->length - 1] == '>') {
            drop_break(text);
        }
        if (has_marks) {
            blank_marks(batch, text);
        }
        if (has_words) {
            restore_at_signs(batch, text);
        }
    }
}

static bool is_empty(const nmr_batch *batch, size_t index) {
    return nmr_text_trim(batch->lines.items[index].text).length == 0;
}

static bool is_double_spaced(const nmr_batch *batch) {
    size_t spaced = 0;
    size_t unspaced = 0;
    for (size_t i = 1; i < batch->lines.count; i++) {
        if (!is_empty(batch, i - 1)) {
            *(is_empty(batch, i) ? &spaced : &unspaced) += 1;
        }
        if (unspaced * SPACED_PER_UNSPACED > batch->lines.count) {
            return false;
        }
    }
    return spaced >= FEWEST_SPACED_LINES && spaced >= unspaced * SPACED_PER_UNSPACED;
}

void nmr_undo_double_spacing(nmr_batch *batch) {
    if (!is_double_spaced(batch)) {
        return;
    }
    size_t kept = 0;
    size_t empty_run = 0;
    for (size_t i = 0; i < batch->lines.count; i++) {
        empty_run = is_empty(batch, i) ? empty_run + 1 : 0;
        if (empty_run % 2 == 0) {
            batch->lines.items[kept++] = batch->lines.items[i];
        }
    }
    batch->lines.count = kept;
}
