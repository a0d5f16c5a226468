/* A hash map from 64-bit keys to non-zero 64-bit values. It has no iteration, and so no order. */
#ifndef NMR_BASE_MAP_H
#define NMR_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

typedef struct nmr_map_entry {
    uint64_t key;
    uint64_t value;
} nmr_map_entry;

/* All zero is an empty map. */
typedef struct nmr_map {
    nmr_map_entry *entries;
    size_t count;
    size_t capacity;
} nmr_map;

/* 0 when the key is absent. */
uint64_t nmr_map_get(const nmr_map *map, uint64_t key);
bool nmr_map_put(nmr_arena *arena, nmr_map *map, uint64_t key, uint64_t value);

/* Scrambles 64 bits (the SplitMix64 finaliser). Over a counter it is a seeded random stream. */
uint64_t nmr_mix(uint64_t bits);

#endif
