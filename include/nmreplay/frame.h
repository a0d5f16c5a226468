/* The Java frames at an instruction. */
#ifndef NMREPLAY_FRAME_H
#define NMREPLAY_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One JVM slot. Both are NULL for a dead slot and for the second slot of a long or double. */
typedef struct nmr_slot {
    const char *value; /* in the value syntax, in full */
    const char *name;  /* the same, except that an object goes by its place: this.segment */
} nmr_slot;

typedef struct nmr_frame {
    const char *method; /* pkg.Class::name */
    int32_t bci;
    int32_t line; /* 0 when unknown */
    bool reexecute;
    bool has_values; /* the input holds the locals and the expression stack */
    const nmr_slot *locals;
    size_t local_count;
    const nmr_slot *stack;
    size_t stack_count;
} nmr_frame;

/* The Java state at one pc. */
typedef struct nmr_frames {
    const nmr_frame *items; /* innermost first */
    size_t count;
    bool has_oop_map;
    const char *const *oops; /* the locations in the oop map: "r10", "[8]" */
    size_t oop_count;
} nmr_frames;

#endif
