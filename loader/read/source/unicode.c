/* UTF-8 and UTF-16, with a stand-in for whatever is not well formed. */
#include "loader/read/source/unicode.h"

enum {
    REPLACEMENT = 0xfffd,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    AFTER_SURROGATES = 0xe000,
    SUPPLEMENTARY = 0x10000,
    LAST_CHARACTER = 0x10ffff,
    ENCODING_SAMPLE = 4096,
};

/* Bytes 0x80 to 0x9f. The rest of Windows-1252 is numbered as in Unicode. */
static const uint16_t windows_1252[] = {
    0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
    0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
    0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
};

nmr_charset nmr_detect_charset(nmr_text start) {
    if (nmr_text_starts_with(start, "\xff\xfe")) {
        return NMR_CHARSET_UTF16_LE;
    }
    if (nmr_text_starts_with(start, "\xfe\xff")) {
        return NMR_CHARSET_UTF16_BE;
    }
    const size_t units = nmr_text_head(start, ENCODING_SAMPLE).length / 2;
    size_t little = 0;
    size_t big = 0;
    for (size_t i = 0; i < units; i++) {
        little += start.data[2 * i] != 0 && start.data[2 * i + 1] == 0;
        big += start.data[2 * i] == 0 && start.data[2 * i + 1] != 0;
    }
    const size_t most = units - units / 4;
    return little > most ? NMR_CHARSET_UTF16_LE
           : big > most  ? NMR_CHARSET_UTF16_BE
                         : NMR_CHARSET_BYTES;
}

static bool is_character(uint32_t number) {
    return number < HIGH_SURROGATES || (number >= AFTER_SURROGATES && number <= LAST_CHARACTER);
}

static size_t utf8_length(uint32_t character) {
    return character < 0x80 ? 1 : character < 0x800 ? 2 : character < SUPPLEMENTARY ? 3 : 4;
}

size_t nmr_put_utf8(char *out, uint32_t character) {
    static const uint8_t leads[] = {[2] = 0xc0, [3] = 0xe0, [4] = 0xf0};
    uint32_t bits = is_character(character) ? character : REPLACEMENT;
    const size_t length = utf8_length(bits);
    for (size_t i = length - 1; i > 0; i--, bits >>= 6) {
        out[i] = (char)(0x80 | (bits & 0x3f));
    }
    out[0] = (char)(leads[length] | bits);
    return length;
}

uint32_t nmr_take_utf8(nmr_text *text) {
    const uint8_t *bytes = (const uint8_t *)text->data;
    const uint32_t lead = bytes[0];
    size_t length = lead >= 0xf8 || lead < 0xc0 ? 1 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    uint32_t character = lead & (0x7fU >> length);
    size_t count = 1;
    for (; count < length && count < text->length && (bytes[count] & 0xc0) == 0x80; count++) {
        character = character << 6 | (bytes[count] & 0x3fU);
    }
    if (length == 1 || count < length || utf8_length(character) != length ||
        !is_character(character)) {
        length = 1;
        character = lead - 0x80 < NMR_COUNT(windows_1252) ? windows_1252[lead - 0x80] : lead;
    }
    text->data += length;
    text->length -= length;
    return character;
}

static uint32_t unit_at(nmr_text text, size_t at, nmr_charset encoding) {
    const uint32_t first = (uint8_t)text.data[at];
    const uint32_t second = (uint8_t)text.data[at + 1];
    return encoding == NMR_CHARSET_UTF16_LE ? second << 8 | first : first << 8 | second;
}

size_t nmr_utf16_to_utf8(nmr_text *text, nmr_charset encoding, char *out) {
    size_t length = 0;
    size_t at = 0;
    for (; at + 2 <= text->length; at += 2) {
        uint32_t character = unit_at(*text, at, encoding);
        if (character >= HIGH_SURROGATES && character < LOW_SURROGATES) {
            if (at + 4 > text->length) {
                break;
            }
            const uint32_t low = unit_at(*text, at + 2, encoding);
            if (low >= LOW_SURROGATES && low < AFTER_SURROGATES) {
                character =
                    SUPPLEMENTARY + ((character - HIGH_SURROGATES) << 10) + low - LOW_SURROGATES;
                at += 2;
            }
        }
        length += nmr_put_utf8(out + length, character);
    }
    *text = nmr_text_tail(*text, at);
    return length;
}
