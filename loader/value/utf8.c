/* Decoding and encoding UTF-8, and which characters are safe to show. */
#include "nmreplay/utf8.h"

#include "base/arena.h"

enum {
    LAST_CODE_POINT = 0x10ffff,
    FIRST_SURROGATE = 0xd800,
    LAST_SURROGATE = 0xdfff,
};

/* By the number of continuation bytes. */
static const struct {
    uint8_t mask;
    uint8_t lead;
    uint32_t first;
} forms[NMR_UTF8_MAX_SIZE] = {
    {.mask = 0x80, .lead = 0x00, .first = 0},
    {.mask = 0xe0, .lead = 0xc0, .first = 0x80},
    {.mask = 0xf0, .lead = 0xe0, .first = 0x800},
    {.mask = 0xf8, .lead = 0xf0, .first = 0x10000},
};

static const struct {
    uint32_t first;
    uint32_t last;
} unprintable[] = {
    {0x0000, 0x001f},                  /* C0 controls */
    {0x007f, 0x009f},                  /* delete and C1 controls */
    {0x200e, 0x200f},                  /* direction marks */
    {0x2028, 0x202e},                  /* line separators and direction overrides */
    {0x2066, 0x2069},                  /* direction isolates */
    {FIRST_SURROGATE, LAST_SURROGATE}, /* halves of a character */
    {0xfeff, 0xfeff},                  /* byte order mark */
    {0xfffe, 0xffff},                  /* noncharacters */
};

size_t nmr_utf8_decode(const char *bytes, size_t size, uint32_t *code_point) {
    for (size_t more = 0; more < NMR_COUNT(forms) && more < size; more++) {
        const uint8_t lead = (uint8_t)bytes[0];
        if ((lead & forms[more].mask) != forms[more].lead) {
            continue;
        }
        uint32_t code = lead ^ forms[more].lead;
        for (size_t i = 1; i <= more; i++) {
            if (((uint8_t)bytes[i] & 0xc0) != 0x80) {
                return 0;
            }
            code = code << 6 | ((uint8_t)bytes[i] & 0x3f);
        }
        if (code < forms[more].first || code > LAST_CODE_POINT ||
            (code >= FIRST_SURROGATE && code <= LAST_SURROGATE)) {
            return 0;
        }
        *code_point = code;
        return more + 1;
    }
    return 0;
}

size_t nmr_utf8_encode(uint32_t code_point, char bytes[NMR_UTF8_MAX_SIZE]) {
    size_t more = NMR_COUNT(forms) - 1;
    while (code_point < forms[more].first) {
        more--;
    }
    for (size_t i = more; i > 0; i--) {
        bytes[i] = (char)(0x80 | (code_point & 0x3f));
        code_point >>= 6;
    }
    bytes[0] = (char)(forms[more].lead | code_point);
    return more + 1;
}

bool nmr_is_printable(uint32_t code_point) {
    for (size_t i = 0; i < NMR_COUNT(unprintable) && code_point >= unprintable[i].first; i++) {
        if (code_point <= unprintable[i].last) {
            return false;
        }
    }
    return true;
}
