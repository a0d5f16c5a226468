/* Undoing what terminals, browsers and word processors do to characters. Gives valid UTF-8. */
#include <string.h>

#include "loader/read/source/stages.h"
#include "loader/read/source/unicode.h"

enum {
    ESCAPE = 0x1b,
    BELL = 0x07,
};

/* No replacement is longer than NMR_UTF8_GROWTH. */
static const struct {
    uint32_t first;
    uint32_t last;
    const char *plain;
} substitutes[] = {
    {0x0000, 0x0008, ""},  {0x000a, 0x001f, ""},   {0x007f, 0x009f, ""},    /* controls */
    {0x00a0, 0x00a0, " "}, {0x2000, 0x200a, " "},  {0x202f, 0x202f, " "},   /* spaces */
    {0x205f, 0x205f, " "}, {0x3000, 0x3000, " "},  {0x2028, 0x2029, " "},   /* spaces */
    {0x00ad, 0x00ad, ""},  {0x200b, 0x200f, ""},   {0x202a, 0x202e, ""},    /* no width */
    {0x2060, 0x2069, ""},  {0xfeff, 0xfeff, ""},   {0x180e, 0x180e, ""},    /* no width */
    {0x2018, 0x201b, "'"}, {0x201c, 0x201f, "\""}, {0x2026, 0x2026, "..."}, /* typography */
    {0x2010, 0x2013, "-"}, {0x2014, 0x2015, "--"}, {0x2212, 0x2212, "-"},   /* dashes */
};

static bool is_odd(char c) {
    return (uint8_t)(c - ' ') > '~' - ' ' && c != '\t' && c != '\n' && c != '\r';
}

/* Nearly every batch is plain, so this looks at sixteen bytes at a time. */
static bool is_plain(nmr_text text) {
    typedef int8_t lanes __attribute__((vector_size(16)));
    lanes odd = {0};
    size_t at = 0;
    for (; at + sizeof(odd) <= text.length; at += sizeof(odd)) {
        lanes c;
        memcpy(&c, text.data + at, sizeof(c));
        odd |= ((c < ' ') | (c > '~')) & (c != '\t') & (c != '\n') & (c != '\r');
    }
    uint64_t halves[2];
    memcpy(halves, &odd, sizeof(halves));
    while (at < text.length && !is_odd(text.data[at])) {
        at++;
    }
    return at == text.length && (halves[0] | halves[1]) == 0;
}

static size_t run_end(nmr_text text, size_t at, char first, char last) {
    while (at < text.length && text.data[at] >= first && text.data[at] <= last) {
        at++;
    }
    return at;
}

/* ECMA-48: a control sequence such as a colour, a command string, or a short escape. */
static size_t escape_length(nmr_text text) {
    if (nmr_text_starts_with(text, "\x1b[8mha:")) {
        /* Jenkins hides its annotations in concealed text, which the next escape ends. */
        return run_end(text, 1, ' ', '~');
    }
    if (nmr_text_starts_with(text, "\x1b[")) {
        return run_end(text, 2, ' ', '?') + 1;
    }
    if (nmr_text_starts_with(text, "\x1b]") || nmr_text_starts_with(text, "\x1b_")) {
        size_t at = 2;
        while (at < text.length && text.data[at] != BELL && text.data[at] != ESCAPE) {
            at++;
        }
        return at;
    }
    return run_end(text, 1, ' ', '/') + 1;
}

static size_t put_plain(char *out, uint32_t character) {
    for (size_t i = 0; i < NMR_COUNT(substitutes); i++) {
        if (character >= substitutes[i].first && character <= substitutes[i].last) {
            const nmr_text plain = nmr_text_of(substitutes[i].plain);
            memcpy(out, plain.data, plain.length);
            return plain.length;
        }
    }
    return nmr_put_utf8(out, character);
}

static nmr_text plain_characters(nmr_arena *arena, nmr_text text) {
    char *out = is_plain(text) ? NULL : nmr_arena_alloc(arena, text.length, NMR_UTF8_GROWTH);
    if (out == NULL) {
        return text;
    }
    size_t length = 0;
    while (text.length > 0) {
        if (!is_odd(text.data[0])) {
            out[length++] = *text.data++;
            text.length--;
        } else if (text.data[0] == ESCAPE) {
            text = nmr_text_tail(text, escape_length(text));
        } else if (nmr_text_take(&text, "\u00c2\u00a0")) { /* UTF-8 that was read as Latin-1 */
            out[length++] = ' ';
        } else if (!nmr_text_take(&text, "\xff\xfe")) { /* where UTF-16 was appended */
            length += put_plain(out + length, nmr_take_utf8(&text));
        }
    }
    return (nmr_text){out, length};
}

void nmr_clean_characters(nmr_batch *batch) {
    if (is_plain(batch->bytes)) {
        return;
    }
    for (size_t i = 0; i < batch->lines.count; i++) {
        nmr_text *text = &batch->lines.items[i].text;
        *text = plain_characters(&batch->arena, *text);
    }
}

void nmr_add_decoded(nmr_batch *batch, nmr_text text, uint64_t number) {
    do {
        nmr_text line = nmr_text_head(text, nmr_text_find(text, "\n"));
        text = nmr_text_tail(text, line.length + 1);
        while (nmr_text_ends_with(line, "\r")) {
            line.length--;
        }
        do {
            const nmr_text part = nmr_text_head(line, nmr_text_find(line, "\r"));
            line = nmr_text_tail(line, part.length + 1);
            nmr_batch_add(batch, plain_characters(&batch->arena, part), number);
        } while (line.length > 0);
    } while (text.length > 0);
}
