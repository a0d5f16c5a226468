/* The quoted-printable encoding of mail (RFC 2045), known by its look even without the headers. */
#include "loader/read/scan.h"
#include "loader/read/source/stages.h"

enum {
    /* Headers and attachments have equals signs of their own. */
    ESCAPES_PER_STRAY = 2,
    MOST_PIECES = 1 << 16,
};

static int digit_value(char c) {
    return nmr_is_digit(c) ? c - '0' : c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1;
}

/* The byte that an escape at `at` stands for, or -1. */
static int escaped_byte(nmr_text text, size_t at) {
    if (text.data[at] != '=' || at + 2 >= text.length) {
        return -1;
    }
    const int high = digit_value(text.data[at + 1]);
    const int low = digit_value(text.data[at + 2]);
    return high < 0 || low < 0 ? -1 : high * 16 + low;
}

/* A JVM prints equals signs all the time, and the encoding leaves none of them as it is. */
static bool is_encoded(const nmr_batch *batch) {
    size_t escapes = 0;
    size_t strays = 0;
    for (size_t i = 0; i < batch->lines.count; i++) {
        const nmr_text text = batch->lines.items[i].text;
        if (nmr_text_starts_with(text, "Content-Transfer-Encoding: quoted-printable")) {
            return true;
        }
        for (size_t at = 0; at + 1 < text.length; at++) {
            if (text.data[at] == '=') {
                *(escaped_byte(text, at) >= 0 ? &escapes : &strays) += 1;
            }
        }
    }
    return escapes >= strays * ESCAPES_PER_STRAY;
}

static bool is_broken(nmr_text text) {
    return text.length > 0 && text.data[text.length - 1] == '=';
}

static void add_pieces(nmr_batch *batch, const nmr_source_line *pieces, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += pieces[i].text.length;
    }
    char *out = nmr_arena_alloc(&batch->arena, size, 1);
    size_t length = 0;
    for (size_t i = 0; i < count && out != NULL; i++) {
        const nmr_text text = pieces[i].text;
        for (size_t at = 0; at < text.length - is_broken(text); at++) {
            const int byte = escaped_byte(text, at);
            out[length++] = (char)(byte >= 0 ? byte : text.data[at]);
            at += byte >= 0 ? 2 : 0;
        }
    }
    if (out != NULL) {
        nmr_add_decoded(batch, (nmr_text){out, length}, pieces[0].number);
    }
}

void nmr_decode_quoted_printable(nmr_mail *mail, nmr_batch *batch) {
    mail->encoded = (mail->encoded || nmr_contains(batch->bytes, "=3D")) && is_encoded(batch);
    nmr_carry_restore(&mail->carry, batch);
    if (!mail->encoded) {
        return;
    }
    size_t whole = batch->lines.count;
    while (!batch->last && whole > 0 && is_broken(batch->lines.items[whole - 1].text)) {
        whole--;
    }
    if (batch->lines.count - whole <= MOST_PIECES) {
        nmr_carry_keep(&mail->carry, batch, whole);
    }
    const nmr_source_lines lines = nmr_batch_take(batch);
    size_t first = 0;
    for (size_t i = 0; i < lines.count; i++) {
        if (!is_broken(lines.items[i].text) || i + 1 == lines.count) {
            add_pieces(batch, lines.items + first, i + 1 - first);
            first = i + 1;
        }
    }
}
