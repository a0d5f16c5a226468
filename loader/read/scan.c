/* Small steps through text that several parts of the reader take. */
#include "loader/read/scan.h"

#include <string.h>

bool nmr_take_until(nmr_text *text, const char *needle, nmr_text *before) {
    const size_t at = nmr_text_find(*text, needle);
    if (at == NMR_NOT_FOUND) {
        return false;
    }
    *before = nmr_text_head(*text, at);
    *text = nmr_text_tail(*text, at + strlen(needle));
    return true;
}

bool nmr_skip_past(nmr_text *text, const char *needle) {
    nmr_text before;
    return nmr_take_until(text, needle, &before);
}

bool nmr_take_token(nmr_text *text, nmr_text *word) {
    nmr_text rest = *text;
    nmr_text_skip_spaces(&rest);
    size_t length = 0;
    while (length < rest.length && !nmr_is_blank(rest.data[length]) && rest.data[length] != '\n') {
        length++;
    }
    if (length == 0) {
        return false;
    }
    *word = nmr_text_head(rest, length);
    *text = nmr_text_tail(rest, length);
    return true;
}

bool nmr_take_hex(nmr_text *text, uint64_t *number) {
    nmr_text rest = *text;
    if (!nmr_text_take(&rest, "0x") || !nmr_text_take_digits(&rest, 16, number)) {
        return false;
    }
    *text = rest;
    return true;
}

bool nmr_take_int32(nmr_text *text, int32_t *number) {
    nmr_text rest = *text;
    int64_t wide = 0;
    if (!nmr_text_take_integer(&rest, &wide) || wide < INT32_MIN || wide > INT32_MAX) {
        return false;
    }
    *number = (int32_t)wide;
    *text = rest;
    return true;
}

bool nmr_take_row_address(nmr_text *text, uint64_t *address) {
    enum {
        COLON = 18,
    };
    if (text->length <= COLON || text->data[COLON] != ':') {
        return false;
    }
    nmr_text digits = nmr_text_head(*text, COLON);
    if (!nmr_take_hex(&digits, address) || digits.length != 0) {
        return false;
    }
    *text = nmr_text_tail(*text, COLON + 1);
    return true;
}

size_t nmr_find_last(nmr_text text, const char *needle) {
    for (size_t at = text.length; at-- > 0;) {
        if (text.data[at] == needle[0] && nmr_text_starts_with(nmr_text_tail(text, at), needle)) {
            return at;
        }
    }
    return NMR_NOT_FOUND;
}
