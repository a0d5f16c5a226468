/* The form of a prefix, such as a time and a host name, apart from what varies between lines. */
#ifndef NMR_LOADER_READ_SOURCE_TEMPLATE_H
#define NMR_LOADER_READ_SOURCE_TEMPLATE_H

#include "base/text.h"

enum {
    NMR_MOST_TEMPLATE_PARTS = 64,
};

/* A mark of punctuation, a word, or anything in square brackets. Blanks between parts are free. */
typedef struct nmr_template_part {
    char mark;         /* 0 for a word */
    uint64_t spelling; /* a hash in which all that hold a digit are alike; 0 once it has varied */
} nmr_template_part;

typedef struct nmr_template {
    nmr_template_part parts[NMR_MOST_TEMPLATE_PARTS];
    size_t count;
    size_t gap; /* the most blanks after the last part that belong to the prefix */
} nmr_template;

/* False for a sample that has no parts, or too many. */
bool nmr_template_of(nmr_text sample, nmr_template *form);

/* Widens the first to cover the second. False, with no change, when they differ in kind. */
bool nmr_template_merge(nmr_template *form, const nmr_template *other);

/* The length of the prefix of a line, or 0. */
size_t nmr_template_match(const nmr_template *form, nmr_text line);

#endif
