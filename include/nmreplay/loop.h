/* What the loops of a run did. */
#ifndef NMREPLAY_LOOP_H
#define NMREPLAY_LOOP_H

#include <stdbool.h>
#include <stdint.h>

/* C2 splits a counted loop of the source into several loops of the code. */
typedef enum nmr_loop_part {
    NMR_LOOP_WHOLE,
    NMR_LOOP_PRE,
    NMR_LOOP_MAIN,
    NMR_LOOP_POST,
    NMR_LOOP_STRIP,     /* around a main loop, to poll after each strip of its trips */
    NMR_LOOP_EXPANSION, /* no loop of the source: clearing, or a string intrinsic */
} nmr_loop_part;

typedef struct nmr_loop {
    const char *block; /* its header */
    uint32_t offset;
    nmr_loop_part part;
    uint32_t source_loop; /* shared by the parts of one loop: the offset of the main part */
    uint32_t depth;       /* the loops around it */
    int64_t stride;       /* of its counter in one trip; 0 when it has none */
    bool has_poll;        /* outside the loops within it */
    uint64_t entries;
    uint64_t trips;            /* executions of its header */
    uint64_t longest_unpolled; /* back edges in a row with no safepoint between */
} nmr_loop;

/* A part of a run between two safepoints; entry and exit count as such. */
typedef struct nmr_stretch {
    uint32_t from; /* offsets */
    uint32_t to;
    uint64_t instructions;
    uint64_t back_edges;
} nmr_stretch;

/* "whole", "pre", "main", "post", "strip" or "expansion". */
const char *nmr_loop_part_name(nmr_loop_part part);

#endif
