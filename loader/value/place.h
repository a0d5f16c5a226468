/* Places: paths such as this.segment.@20, arg1[3], #2.next or pkg.Class.count. */
#ifndef NMR_LOADER_VALUE_PLACE_H
#define NMR_LOADER_VALUE_PLACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "loader/value/value.h"
#include "nmreplay/error.h"

typedef enum nmr_step_kind {
    NMR_STEP_NAME,
    NMR_STEP_OFFSET,
    NMR_STEP_INDEX,
} nmr_step_kind;

typedef struct nmr_step {
    nmr_step_kind kind;
    const char *name;
    uint64_t number;
} nmr_step;

typedef struct nmr_place {
    size_t root; /* which of the roots that it was parsed against */
    NMR_ARRAY(nmr_step) steps;
} nmr_place;

/*
 * Parses a place that starts at one of `roots`, which are names such as this, arg0 and #1, or class
 * names, matched as by nmr_class_name_matches. An error lists the roots.
 */
bool nmr_place_parse(nmr_arena *arena, const char *text, const char *const *roots,
                     size_t root_count, nmr_place *place, nmr_error *error);

/*
 * Follows the steps through a value graph. `length` is a step on an array or string. An error names
 * the step that failed and what is there instead.
 */
const nmr_value *nmr_place_follow(nmr_arena *arena, const nmr_place *place, const nmr_value *root,
                                  nmr_error *error);

#endif
