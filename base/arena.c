/* An arena, which frees all its allocations at once, and growable arrays that live in one. */
#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer each allocation gets a red zone, as one from malloc would. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define RED_ZONE 16
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define RED_ZONE 0
#endif

enum {
    FIRST_CHUNK_SIZE = 4096,
    LARGEST_DOUBLED_CHUNK = 16 << 20,
    FIRST_ARRAY_CAPACITY = 4,
};

struct nmr_arena_chunk {
    nmr_arena_chunk *next;
    size_t size;
    size_t used;
    alignas(max_align_t) unsigned char bytes[];
};

static nmr_arena_chunk *add_chunk(nmr_arena *arena, size_t needed) {
    size_t size = arena->chunks != NULL ? arena->chunks->size * 2 : FIRST_CHUNK_SIZE;
    if (size > LARGEST_DOUBLED_CHUNK) {
        size = LARGEST_DOUBLED_CHUNK;
    }
    if (size < needed) {
        size = needed;
    }
    nmr_arena_chunk *chunk = malloc(sizeof(nmr_arena_chunk) + size);
    if (chunk == NULL) {
        return NULL;
    }
    *chunk = (nmr_arena_chunk){.next = arena->chunks, .size = size};
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size);
    arena->chunks = chunk;
    return chunk;
}

void *nmr_arena_alloc(nmr_arena *arena, size_t count, size_t size) {
    if (size != 0 && count > SIZE_MAX / 4 / size) {
        arena->failed = true;
        return NULL;
    }
    const size_t wanted = count * size;
    const size_t taken = (wanted + RED_ZONE + alignof(max_align_t) - 1) & -alignof(max_align_t);
    nmr_arena_chunk *chunk = arena->chunks;
    if (chunk == NULL || chunk->size - chunk->used < taken) {
        chunk = add_chunk(arena, taken);
    }
    if (chunk == NULL) {
        arena->failed = true;
        return NULL;
    }
    void *memory = chunk->bytes + chunk->used;
    chunk->used += taken;
    ASAN_UNPOISON_MEMORY_REGION(memory, wanted);
    return memset(memory, 0, wanted);
}

void *nmr_arena_copy(nmr_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = nmr_arena_alloc(arena, count, size);
    if (copy != NULL && count > 0) {
        memcpy(copy, items, count * size);
    }
    return copy;
}

char *nmr_arena_string(nmr_arena *arena, const char *string) {
    return string != NULL ? nmr_arena_copy(arena, string, strlen(string) + 1, 1) : NULL;
}

char *nmr_arena_format(nmr_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = nmr_arena_alloc(arena, length < 0 ? SIZE_MAX : (size_t)length + 1, 1);
    if (text != NULL) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

void nmr_arena_reset(nmr_arena *arena) {
    nmr_arena_chunk *largest = NULL;
    while (arena->chunks != NULL) {
        nmr_arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        if (largest == NULL || chunk->size > largest->size) {
            free(largest);
            largest = chunk;
        } else {
            free(chunk);
        }
    }
    if (largest != NULL) {
        largest->next = NULL;
        largest->used = 0;
        ASAN_POISON_MEMORY_REGION(largest->bytes, largest->size);
    }
    *arena = (nmr_arena){.chunks = largest};
}

void nmr_arena_free(nmr_arena *arena) {
    nmr_arena_reset(arena);
    free(arena->chunks);
    arena->chunks = NULL;
}

bool nmr_array_reserve(nmr_arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity) {
        return true;
    }
    const size_t larger = count == 0 ? FIRST_ARRAY_CAPACITY : count * 2;
    void *moved = nmr_arena_alloc(arena, larger, size);
    if (moved == NULL) {
        return false;
    }
    if (count > 0) {
        const void *old = NULL;
        memcpy(&old, items, sizeof(old));
        memcpy(moved, old, count * size);
    }
    memcpy(items, &moved, sizeof(moved));
    *capacity = larger;
    return true;
}
