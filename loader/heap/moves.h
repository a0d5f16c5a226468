/*
 * Moves objects as a copying collector does. The objects of an area slide together to a part of it
 * that is free, so each keeps its generation, its neighbours and its place on a card.
 */
#ifndef NMR_LOADER_HEAP_MOVES_H
#define NMR_LOADER_HEAP_MOVES_H

#include "loader/heap/heap.h"

enum {
    NMR_REMEMBERED_MOVES = 4096,
};

/* Where the objects of an area lay before one collection. */
typedef struct nmr_vacated {
    nmr_range range;
    uint32_t area;
    uint32_t cause; /* as the collection was given it */
} nmr_vacated;

/* All zero before the first collection. */
typedef struct nmr_moves {
    nmr_vacated *vacated; /* a ring of the latest NMR_REMEMBERED_MOVES */
    uint64_t count;
    uint64_t homes[NMR_AREA_COUNT];  /* where each area's first object lay at first */
    nmr_range from[NMR_AREA_COUNT];  /* of the latest collection; empty where nothing moved */
    uint64_t shifts[NMR_AREA_COUNT]; /* likewise; modulo 2^64 */
    uint64_t work;                   /* done so far, roughly in words */
    bool crowded;                    /* an area had no room to move its objects in */
} nmr_moves;

/* Moves all but constants, placed objects and native buffers, and updates the heap's references. */
void nmr_heap_move(nmr_heap *heap, nmr_moves *moves, uint32_t cause);

/* Where the latest collection put what was at an address. Any other address stays as it is. */
uint64_t nmr_moved_address(const nmr_moves *moves, uint64_t address);

/* The object that an address lay in before a collection, unless one lies there now; or NULL. */
nmr_object *nmr_heap_former_object(const nmr_heap *heap, const nmr_moves *moves, uint64_t address,
                                   uint32_t *cause);

#endif
