/* Small steps through text that several parts of the reader take. */
#ifndef NMR_LOADER_READ_SCAN_H
#define NMR_LOADER_READ_SCAN_H

#include "base/text.h"

static inline bool nmr_is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline bool nmr_is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* HotSpot prints hex in lower case only. */
static inline bool nmr_is_hex_digit(char c) {
    return nmr_is_digit(c) || (c >= 'a' && c <= 'f');
}

static inline bool nmr_contains(nmr_text text, const char *needle) {
    return nmr_text_find(text, needle) != NMR_NOT_FOUND;
}

/* Each of these leaves the text as it was when it fails. */

/* Consumes up to and including the first `needle`. */
bool nmr_skip_past(nmr_text *text, const char *needle);

/* The same, and gives what came before the needle. */
bool nmr_take_until(nmr_text *text, const char *needle, nmr_text *before);

/* Skips spaces, then takes a run of anything else. */
bool nmr_take_token(nmr_text *text, nmr_text *word);

/* `0x` and hex digits. */
bool nmr_take_hex(nmr_text *text, uint64_t *number);

bool nmr_take_int32(nmr_text *text, int32_t *number);

/* `0x`, sixteen digits and a colon: how a row of a listing begins. */
bool nmr_take_row_address(nmr_text *text, uint64_t *address);

size_t nmr_find_last(nmr_text text, const char *needle);

#endif
