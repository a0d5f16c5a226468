/* The ways in which a dump changes on its way from the JVM to a user's file. */
#ifndef NMR_TESTS_READ_RESAVE_H
#define NMR_TESTS_READ_RESAVE_H

#include "base/buffer.h"
#include "base/text.h"

/* In the order in which they happen. Two of one layer are not combined. */
typedef enum resave_layer {
    LAYER_MARKUP,
    LAYER_LAYOUT,
    LAYER_PREFIX,
    LAYER_CHARACTERS,
    LAYER_LINE_ENDS,
    LAYER_ENCODING,
    LAYER_COMPRESSION,
    LAYER_COUNT,
} resave_layer;

typedef struct resaving resaving;

struct resaving {
    const char *name;
    /* One of the two. A line comes without its end, and `number` counts from 1. */
    void (*each_line)(const resaving *how, nmr_buffer *out, nmr_text line, size_t number);
    void (*whole)(const resaving *how, nmr_buffer *out, nmr_text text);
    const char *from;
    const char *to;
    size_t size;
    resave_layer layer;
    bool moves_lines;
    bool is_alone; /* is left out of combinations */
};

extern const resaving resavings[];
extern const size_t resaving_count;

const resaving *resaving_named(const char *name);
nmr_text resaved(nmr_arena *arena, const resaving *how, nmr_text text);

#endif
