/* An arena, which frees all its allocations at once, and growable arrays that live in one. */
#ifndef NMR_BASE_ARENA_H
#define NMR_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

typedef struct nmr_arena_chunk nmr_arena_chunk;

/*
 * All zero is an empty arena. `failed` stays set once an allocation has failed, so a pass that only
 * appends may check it once at its end.
 */
typedef struct nmr_arena {
    nmr_arena_chunk *chunks;
    bool failed;
} nmr_arena;

/* Zeroed memory for `count` items, or NULL. A count of zero still gives a valid pointer. */
void *nmr_arena_alloc(nmr_arena *arena, size_t count, size_t size);
void *nmr_arena_copy(nmr_arena *arena, const void *items, size_t count, size_t size);

/* Copies a C string. NULL gives NULL. */
char *nmr_arena_string(nmr_arena *arena, const char *string);
char *nmr_arena_format(nmr_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Forgets every allocation and keeps the largest chunk, so a steady state does not allocate. */
void nmr_arena_reset(nmr_arena *arena);
void nmr_arena_free(nmr_arena *arena);

#define NMR_NEW(arena, type) ((type *)nmr_arena_alloc((arena), 1, sizeof(type)))
#define NMR_NEW_ARRAY(arena, type, count) ((type *)nmr_arena_alloc((arena), (count), sizeof(type)))
#define NMR_COUNT(table) (sizeof(table) / sizeof((table)[0]))

/* All zero is an empty array. Growing moves the items. */
#define NMR_ARRAY(type)          \
    struct {                     \
        __typeof__(type) *items; \
        size_t count;            \
        size_t capacity;         \
    }

/* Makes room for one more item. `items` is the address of the array's pointer. */
bool nmr_array_reserve(nmr_arena *arena, void *items, size_t count, size_t *capacity, size_t size);

/* Appends an item and says whether it could. `array` is evaluated more than once. */
#define NMR_PUSH(arena, array, ...)                                                       \
    (nmr_array_reserve((arena), &(array).items, (array).count, &(array).capacity,         \
                       sizeof(*(array).items))                                            \
         ? ((array).items[(array).count] = (__VA_ARGS__), nmr_array_grew(&(array).count)) \
         : false)

static inline bool nmr_array_grew(size_t *count) {
    *count += 1;
    return true;
}

#endif
