/* A hash map from 64-bit keys to non-zero 64-bit values, with linear probing. */
#include "base/map.h"

enum {
    FIRST_CAPACITY = 16,
};

uint64_t nmr_mix(uint64_t bits) {
    bits += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static nmr_map_entry *probe(const nmr_map *map, uint64_t key) {
    size_t at = nmr_mix(key) & (map->capacity - 1);
    while (map->entries[at].value != 0 && map->entries[at].key != key) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->entries[at];
}

uint64_t nmr_map_get(const nmr_map *map, uint64_t key) {
    return map->capacity == 0 ? 0 : probe(map, key)->value;
}

static bool grow(nmr_arena *arena, nmr_map *map) {
    nmr_map larger = {
        .count = map->count,
        .capacity = map->capacity == 0 ? FIRST_CAPACITY : map->capacity * 2,
    };
    larger.entries = NMR_NEW_ARRAY(arena, nmr_map_entry, larger.capacity);
    if (larger.entries == NULL) {
        return false;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].value != 0) {
            *probe(&larger, map->entries[i].key) = map->entries[i];
        }
    }
    *map = larger;
    return true;
}

bool nmr_map_put(nmr_arena *arena, nmr_map *map, uint64_t key, uint64_t value) {
    if (map->count * 2 >= map->capacity && !grow(arena, map)) {
        return false;
    }
    nmr_map_entry *entry = probe(map, key);
    if (entry->value == 0) {
        map->count++;
    }
    *entry = (nmr_map_entry){.key = key, .value = value};
    return true;
}
