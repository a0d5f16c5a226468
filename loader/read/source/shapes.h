/* How the lines that a JVM prints begin. Stages go by this to tell them from what was added. */
#ifndef NMR_LOADER_READ_SOURCE_SHAPES_H
#define NMR_LOADER_READ_SOURCE_SHAPES_H

#include "base/text.h"

static inline bool nmr_is_letter_or_digit(char c) {
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* In a pattern, a space stands for any blanks, `9` for a number and `\a` for a hex number. */
bool nmr_begins_like(nmr_text text, const char *pattern);

/* `0x`, an address and a colon. */
bool nmr_begins_row(nmr_text text);

/* An offset in OptoAssembly, and the wide gap after it. */
bool nmr_begins_opto_row(nmr_text text);

/* A line of the size table, without its indentation. */
bool nmr_is_size_row(nmr_text line);

/* A mark that is not seen in the middle of a line. The text must not be empty. */
bool nmr_begins_line(nmr_text text);

/* The same for a comment, which may also follow an instruction. */
bool nmr_begins_comment(nmr_text text);

/* Whether a line, after its margin, is of a kind that listings are known to hold. */
bool nmr_is_listing_line(nmr_text line);

#endif
