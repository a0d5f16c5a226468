/* A view of text that is not terminated, with the steps that parsers take through one. */
#include "base/text.h"

#include <string.h>

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

nmr_text nmr_text_trim(nmr_text text) {
    nmr_text_skip_spaces(&text);
    while (text.length > 0 && is_space(text.data[text.length - 1])) {
        text.length--;
    }
    return text;
}

bool nmr_text_ends_with(nmr_text text, const char *suffix) {
    const size_t length = strlen(suffix);
    return text.length >= length &&
           nmr_text_starts_with(nmr_text_tail(text, text.length - length), suffix);
}

size_t nmr_text_find(nmr_text text, const char *needle) {
    const size_t length = strlen(needle);
    if (length == 0) {
        return 0;
    }
    for (size_t at = 0; at + length <= text.length; at++) {
        const char *first = memchr(text.data + at, needle[0], text.length - length - at + 1);
        if (first == NULL) {
            break;
        }
        at = (size_t)(first - text.data);
        if (first[length - 1] == needle[length - 1] && memcmp(first, needle, length) == 0) {
            return at;
        }
    }
    return NMR_NOT_FOUND;
}

bool nmr_text_matches(nmr_text text, const char *pattern) {
    const char *after_star = NULL;
    size_t star_covers = 0;
    size_t at = 0;
    while (at < text.length) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_covers = at;
        } else if (*pattern != '\0' && *pattern == text.data[at]) {
            pattern++;
            at++;
        } else if (after_star != NULL) {
            pattern = after_star;
            at = ++star_covers;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

void nmr_text_skip_spaces(nmr_text *text) {
    /* The comments of a listing are indented by sixty columns. */
    static const char run[8] = "        ";
    size_t count = 0;
    while (count + sizeof(run) <= text->length &&
           memcmp(text->data + count, run, sizeof(run)) == 0) {
        count += sizeof(run);
    }
    while (count < text->length && is_space(text->data[count])) {
        count++;
    }
    *text = nmr_text_tail(*text, count);
}

static uint32_t digit_value(char c) {
    if (c >= '0' && c <= '9') {
        return (uint32_t)(c - '0');
    }
    const int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? (uint32_t)(lower - 'a' + 10) : UINT32_MAX;
}

bool nmr_text_take_digits(nmr_text *text, uint32_t radix, uint64_t *number) {
    uint64_t value = 0;
    size_t at = 0;
    for (; at < text->length && digit_value(text->data[at]) < radix; at++) {
        if (__builtin_mul_overflow(value, radix, &value) ||
            __builtin_add_overflow(value, digit_value(text->data[at]), &value)) {
            return false;
        }
    }
    if (at == 0) {
        return false;
    }
    *text = nmr_text_tail(*text, at);
    *number = value;
    return true;
}

bool nmr_text_take_integer(nmr_text *text, int64_t *number) {
    nmr_text rest = *text;
    const bool negative = nmr_text_take(&rest, "-");
    const uint32_t radix = nmr_text_take(&rest, "0x") ? 16 : 10;
    uint64_t magnitude = 0;
    if (!nmr_text_take_digits(&rest, radix, &magnitude)) {
        return false;
    }
    *number = (int64_t)(negative ? 0 - magnitude : magnitude);
    *text = rest;
    return true;
}

char *nmr_text_copy(nmr_arena *arena, nmr_text text) {
    char *copy = nmr_arena_alloc(arena, text.length + 1, 1);
    if (copy != NULL && text.length > 0) {
        memcpy(copy, text.data, text.length);
    }
    return copy;
}
