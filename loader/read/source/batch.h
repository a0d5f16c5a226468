/* A run of consecutive lines, which each stage of the source rewrites in turn. */
#ifndef NMR_LOADER_READ_SOURCE_BATCH_H
#define NMR_LOADER_READ_SOURCE_BATCH_H

#include "base/text.h"

typedef struct nmr_source_line {
    nmr_text text;
    uint64_t number; /* in the user's file */
} nmr_source_line;

typedef NMR_ARRAY(nmr_source_line) nmr_source_lines;

/* Rewritten text goes in the arena, whose `failed` the caller checks after the last stage. */
typedef struct nmr_batch {
    nmr_arena arena;
    nmr_source_lines lines;
    nmr_text bytes; /* what the lines were cut from */
    bool last;
} nmr_batch;

/* The lines that a stage cannot judge until it sees what follows them. All zero is empty. */
typedef struct nmr_carry {
    nmr_arena arena;
    nmr_source_lines lines;
} nmr_carry;

void nmr_batch_add(nmr_batch *batch, nmr_text text, uint64_t number);

/* Empties the batch and gives its lines, for a stage that adds them back cut differently. */
nmr_source_lines nmr_batch_take(nmr_batch *batch);

/* The texts of `count` lines as one, with `between` at each joint. */
nmr_text nmr_batch_join(nmr_batch *batch, const nmr_source_line *lines, size_t count,
                        const char *between);

/* Moves the lines from `first` on out of the batch. */
void nmr_carry_keep(nmr_carry *carry, nmr_batch *batch, size_t first);

/* Puts them before the lines of the next batch. */
void nmr_carry_restore(nmr_carry *carry, nmr_batch *batch);

#endif
