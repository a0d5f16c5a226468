/* A view of text that is not terminated, with the steps that parsers take through one. */
#ifndef NMR_BASE_TEXT_H
#define NMR_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/arena.h"

typedef struct nmr_text {
    const char *data;
    size_t length;
} nmr_text;

#define NMR_NOT_FOUND SIZE_MAX

/* These are inline so that a literal is measured and compared at compile time. */

static inline nmr_text nmr_text_of(const char *string) {
    return (nmr_text){.data = string, .length = strlen(string)};
}

/* The first `count` bytes, and what follows them. A count past the end means the end. */
static inline nmr_text nmr_text_head(nmr_text text, size_t count) {
    return (nmr_text){.data = text.data, .length = count < text.length ? count : text.length};
}

static inline nmr_text nmr_text_tail(nmr_text text, size_t count) {
    const size_t skipped = count < text.length ? count : text.length;
    return skipped == 0 ? text : (nmr_text){text.data + skipped, text.length - skipped};
}

static inline bool nmr_text_starts_with(nmr_text text, const char *prefix) {
    const size_t length = strlen(prefix);
    return length == 0 || (text.length >= length && memcmp(text.data, prefix, length) == 0);
}

static inline bool nmr_text_equals(nmr_text text, const char *string) {
    return text.length == strlen(string) && nmr_text_starts_with(text, string);
}

/* Consumes the prefix, if the text has it. */
static inline bool nmr_text_take(nmr_text *text, const char *prefix) {
    if (!nmr_text_starts_with(*text, prefix)) {
        return false;
    }
    *text = nmr_text_tail(*text, strlen(prefix));
    return true;
}

nmr_text nmr_text_trim(nmr_text text);

bool nmr_text_ends_with(nmr_text text, const char *suffix);
size_t nmr_text_find(nmr_text text, const char *needle);

/* Whether all of the text matches a pattern in which `*` stands for any run of characters. */
bool nmr_text_matches(nmr_text text, const char *pattern);

/* Each of these consumes what it recognises, and otherwise leaves the text as it was. */
void nmr_text_skip_spaces(nmr_text *text);
bool nmr_text_take_digits(nmr_text *text, uint32_t radix, uint64_t *number);
/* Decimal or 0x, with an optional minus. Magnitudes up to 2^64 - 1 are taken, and wrap. */
bool nmr_text_take_integer(nmr_text *text, int64_t *number);

/* A terminated copy, or NULL. */
char *nmr_text_copy(nmr_arena *arena, nmr_text text);

#endif
