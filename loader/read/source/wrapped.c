/*
 * Rejoining the lines of a listing that a mailer or a terminal wrapped. The width is that of the
 * longest, and a line is joined only to one that could not have held its first word.
 */
#include "loader/read/listing/row.h"
#include "loader/read/scan.h"
#include "loader/read/source/shapes.h"
#include "loader/read/source/stages.h"

enum {
    NARROWEST = 56,
    WIDEST = 200,
    BREAKS_TO_AGREE = 3,
    MOST_LINES_PER_BREAK = 100,
    MOST_PIECES = 256,
    /* A terminal fills every line that it breaks, but for blanks that were then stripped. */
    FULL_PER_SHORT = 3,
};

static size_t columns(nmr_text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        count += ((uint8_t)text.data[i] & 0xc0) != 0x80;
    }
    return count;
}

static bool begins_element(nmr_text line) {
    return nmr_text_starts_with(line, "<") && nmr_contains(line, "='");
}

/* Besides a listing's own lines: an element, a signal, a banner, a hot region's title. */
static bool may_be_wrapped(nmr_text line) {
    return nmr_is_listing_line(line) || nmr_begins_opto_row(line) || begins_element(line) ||
           nmr_text_starts_with(line, "siginfo:") || nmr_contains(line, " Server VM (") ||
           nmr_contains(line, ", level ");
}

static size_t longest_line(const nmr_batch *batch) {
    size_t longest = 0;
    for (size_t i = 0; i < batch->lines.count && longest <= WIDEST; i++) {
        const nmr_text text = batch->lines.items[i].text;
        /* A word is never broken to fit, and nor is a rule. */
        if (text.length > longest && may_be_wrapped(text) &&
            nmr_contains(nmr_strip_margin(text), " ")) {
            longest = columns(text) > longest ? columns(text) : longest;
        }
    }
    return longest;
}

static bool starts_anew(nmr_text line) {
    const nmr_text text = nmr_text_trim(nmr_strip_margin(line));
    if (text.length == 0) {
        return nmr_text_trim(line).length == 0;
    }
    return nmr_begins_line(text) || nmr_is_element(text) || begins_element(text) ||
           nmr_is_size_row(text) || nmr_begins_opto_row(line) ||
           nmr_text_starts_with(text, "....") || nmr_text_starts_with(text, "Decoding ");
}

/* A comment that was moved to a line of its own reads the same there. */
static bool continues_words(nmr_text head, nmr_text tail, size_t width) {
    if (tail.length == 0 || nmr_is_blank(tail.data[0]) || tail.data[0] == ';') {
        return false;
    }
    const nmr_text word = nmr_text_head(tail, nmr_text_find(tail, " "));
    return head.length + 1 + word.length > width && columns(head) + 1 + columns(word) > width &&
           !starts_anew(tail) && !(tail.data[0] == '#' && nmr_text_starts_with(head, "#"));
}

static bool continues_full(nmr_text head, nmr_text tail, size_t width) {
    if (head.length < width || columns(head) != width || starts_anew(tail)) {
        return false;
    }
    const bool is_indented_note =
        nmr_begins_like(tail, " ") &&
        (nmr_text_starts_with(nmr_strip_margin(tail), ";") || nmr_begins_like(tail, " #"));
    return !is_indented_note || nmr_is_blank(head.data[head.length - 1]);
}

static size_t count_listing_lines(const nmr_batch *batch) {
    size_t count = 0;
    for (size_t i = 0; i < batch->lines.count; i++) {
        count += may_be_wrapped(batch->lines.items[i].text);
    }
    return count;
}

static void find_width(nmr_wrapping *wrapping, const nmr_batch *batch) {
    const nmr_source_line *lines = batch->lines.items;
    const size_t width = longest_line(batch);
    size_t full = 0;
    size_t short_of_full = 0;
    for (size_t i = 1; i < batch->lines.count && width >= NARROWEST && width <= WIDEST; i++) {
        const nmr_text head = lines[i - 1].text;
        const nmr_text tail = lines[i].text;
        if (continues_full(head, tail, width) && !nmr_is_listing_line(tail)) {
            full += may_be_wrapped(head);
        } else if (continues_words(head, tail, width)) {
            short_of_full += may_be_wrapped(head);
        }
    }
    const size_t breaks = full + short_of_full;
    if (breaks >= BREAKS_TO_AGREE && breaks * MOST_LINES_PER_BREAK >= count_listing_lines(batch)) {
        wrapping->width = width;
        wrapping->cuts_words = full > short_of_full * FULL_PER_SHORT;
    } else if (width > wrapping->width) {
        wrapping->width = 0;
    }
}

static size_t count_pieces(const nmr_wrapping *wrapping, const nmr_source_line *lines,
                           size_t available) {
    bool (*const continues)(nmr_text, nmr_text, size_t) =
        wrapping->cuts_words ? continues_full : continues_words;
    const nmr_text first = lines[0].text;
    size_t count = 1;
    if (wrapping->cuts_words || may_be_wrapped(first) || nmr_begins_like(first, " ")) {
        while (count < available && count < MOST_PIECES &&
               continues(lines[count - 1].text, lines[count].text, wrapping->width)) {
            count++;
        }
    }
    return count;
}

void nmr_rejoin_wrapped(nmr_wrapping *wrapping, nmr_batch *batch) {
    nmr_carry_restore(&wrapping->carry, batch);
    find_width(wrapping, batch);
    if (wrapping->width == 0) {
        return;
    }
    const nmr_source_lines lines = nmr_batch_take(batch);
    for (size_t at = 0, count = 0; at < lines.count; at += count) {
        const nmr_source_line *pieces = lines.items + at;
        count = count_pieces(wrapping, pieces, lines.count - at);
        if (at + count == lines.count && !batch->last) {
            const size_t joined = batch->lines.count;
            for (size_t i = 0; i < count; i++) {
                nmr_batch_add(batch, pieces[i].text, pieces[i].number);
            }
            nmr_carry_keep(&wrapping->carry, batch, joined);
        } else {
            nmr_batch_add(batch,
                          nmr_batch_join(batch, pieces, count, wrapping->cuts_words ? "" : " "),
                          pieces[0].number);
        }
    }
}
