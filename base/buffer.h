/* Text that is built up piece by piece in an arena. */
#ifndef NMR_BASE_BUFFER_H
#define NMR_BASE_BUFFER_H

#include <stddef.h>

#include "base/arena.h"

/* Start with `{.arena = arena}`. A failed append marks the arena and drops the piece. */
typedef struct nmr_buffer {
    nmr_arena *arena;
    char *data;
    size_t length;
    size_t capacity;
} nmr_buffer;

void nmr_buffer_bytes(nmr_buffer *buffer, const char *bytes, size_t length);
void nmr_buffer_add(nmr_buffer *buffer, const char *string);
void nmr_buffer_format(nmr_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The text so far, terminated and never NULL. It lives as long as the arena's allocations. */
const char *nmr_buffer_string(const nmr_buffer *buffer);

#endif
