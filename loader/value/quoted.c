/* Java's char and string literals: UTF-8 with escapes outside, UTF-16 inside. */
#include "loader/value/quoted.h"

#include <string.h>

#include "loader/value/value.h"
#include "nmreplay/utf8.h"

enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_SUPPLEMENTARY = 0x10000,
    UNICODE_ESCAPE_DIGITS = 4,
};

static const struct {
    char letter;
    char meaning;
} escapes[] = {
    {'b', '\b'}, {'t', '\t'}, {'n', '\n'},  {'f', '\f'},  {'r', '\r'},
    {'s', ' '},  {'"', '"'},  {'\'', '\''}, {'\\', '\\'},
};

static void append(uint16_t *chars, uint64_t *length, uint32_t code_point) {
    if (code_point >= FIRST_SUPPLEMENTARY) {
        const uint32_t above = code_point - FIRST_SUPPLEMENTARY;
        chars[(*length)++] = (uint16_t)(HIGH_SURROGATE + (above >> SURROGATE_BITS));
        code_point = LOW_SURROGATE + above % (1U << SURROGATE_BITS);
    }
    chars[(*length)++] = (uint16_t)code_point;
}

/* Takes `fewest` to `most` digits. */
static bool take_code(nmr_text *text, uint32_t radix, size_t fewest, size_t most, uint32_t *code) {
    nmr_text digits = nmr_text_head(*text, most);
    uint64_t number = 0;
    if (!nmr_text_take_digits(&digits, radix, &number) ||
        (size_t)(digits.data - text->data) < fewest) {
        return false;
    }
    *text = nmr_text_tail(*text, (size_t)(digits.data - text->data));
    *code = (uint32_t)number;
    return true;
}

/* Takes what follows a backslash (JLS 3.3 and 3.10.7). */
static bool take_escape(nmr_text *text, uint32_t *code) {
    if (text->length == 0) {
        return false;
    }
    for (size_t i = 0; i < NMR_COUNT(escapes); i++) {
        if (text->data[0] == escapes[i].letter) {
            *text = nmr_text_tail(*text, 1);
            *code = (uint32_t)escapes[i].meaning;
            return true;
        }
    }
    if (nmr_text_take(text, "u")) {
        return take_code(text, 16, UNICODE_ESCAPE_DIGITS, UNICODE_ESCAPE_DIGITS, code);
    }
    return take_code(text, 8, 1, text->data[0] <= '3' ? 3 : 2, code);
}

/* The index of the quote that closes the one at the start, or the length of the text. */
static size_t closing_quote(nmr_text text) {
    size_t at = 1;
    while (at < text.length && text.data[at] != text.data[0]) {
        at += text.data[at] == '\\' ? 2 : 1;
    }
    return at < text.length ? at : text.length;
}

const char *nmr_quoted_take(nmr_arena *arena, nmr_text *text, const uint16_t **chars,
                            uint64_t *length) {
    const size_t close = closing_quote(*text);
    if (close == text->length) {
        return "the closing quote is missing";
    }
    const char *end = text->data + close;
    uint16_t *taken = NMR_NEW_ARRAY(arena, uint16_t, close);
    if (taken == NULL) {
        return "out of memory";
    }
    *chars = taken;
    *length = 0;
    *text = nmr_text_tail(*text, 1);
    while (text->data < end) {
        uint32_t code = 0;
        if (nmr_text_take(text, "\\")) {
            if (!take_escape(text, &code)) {
                return "bad escape; Java has \\b \\t \\n \\f \\r \\s \\\" \\' \\\\ \\0 and \\u0000";
            }
        } else {
            const size_t size = nmr_utf8_decode(text->data, text->length, &code);
            if (size == 0) {
                return "the text is not UTF-8";
            }
            *text = nmr_text_tail(*text, size);
        }
        append(taken, length, code);
    }
    *text = nmr_text_tail(*text, 1);
    return NULL;
}

static void print_character(nmr_buffer *buffer, char quote, uint32_t code_point) {
    if (nmr_is_printable(code_point) && code_point != (uint32_t)quote && code_point != '\\') {
        char bytes[NMR_UTF8_MAX_SIZE];
        nmr_buffer_bytes(buffer, bytes, nmr_utf8_encode(code_point, bytes));
        return;
    }
    for (size_t i = 0; i < NMR_COUNT(escapes); i++) {
        if (code_point == (uint32_t)escapes[i].meaning) {
            nmr_buffer_format(buffer, "\\%c", escapes[i].letter);
            return;
        }
    }
    nmr_buffer_format(buffer, "\\u%04x", (unsigned)code_point);
}

static bool is_surrogate(uint32_t unit, uint32_t half) {
    return unit >> SURROGATE_BITS == half >> SURROGATE_BITS;
}

void nmr_quoted_print(nmr_buffer *buffer, char quote, const uint16_t *chars, uint64_t length) {
    nmr_buffer_bytes(buffer, &quote, 1);
    for (uint64_t i = 0; i < length; i++) {
        uint32_t code_point = chars[i];
        if (is_surrogate(code_point, HIGH_SURROGATE) && i + 1 < length &&
            is_surrogate(chars[i + 1], LOW_SURROGATE)) {
            const uint32_t low = chars[++i];
            code_point = FIRST_SUPPLEMENTARY + ((code_point - HIGH_SURROGATE) << SURROGATE_BITS) +
                         (low - LOW_SURROGATE);
        }
        print_character(buffer, quote, code_point);
    }
    nmr_buffer_bytes(buffer, &quote, 1);
}

nmr_value *nmr_value_string(nmr_arena *arena, const char *utf8) {
    nmr_text text = nmr_text_of(utf8);
    nmr_value *value = NMR_NEW(arena, nmr_value);
    uint16_t *chars = NMR_NEW_ARRAY(arena, uint16_t, text.length);
    if (value == NULL || chars == NULL) {
        return NULL;
    }
    *value = (nmr_value){.kind = NMR_VALUE_STRING, .chars = chars};
    while (text.length > 0) {
        uint32_t code_point = NMR_REPLACEMENT_CHARACTER;
        const size_t size = nmr_utf8_decode(text.data, text.length, &code_point);
        append(chars, &value->length, code_point);
        text = nmr_text_tail(text, size == 0 ? 1 : size);
    }
    return value;
}
