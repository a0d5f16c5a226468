/*
 * What the code expects of each value that it can reach: the slots that it uses in an object, their
 * names and types, the classes that it tests for, and the constants that it compares with. Values
 * that flow into one another share a shape.
 */
#ifndef NMR_LOADER_IMAGE_SHAPES_H
#define NMR_LOADER_IMAGE_SHAPES_H

#include <stdbool.h>
#include <stdint.h>

#include "loader/analysis/analysis.h"
#include "loader/image/classes.h"
#include "loader/profile/profile.h"
#include "loader/value/type.h"

typedef struct nmr_shape nmr_shape;

typedef struct nmr_shape_slot {
    uint32_t offset;
    uint32_t size;
    const char *name; /* NULL when the input lacks it, or gives two */
    bool named_twice;
    bool name_guessed;
    nmr_shape *content;
} nmr_shape_slot;

struct nmr_shape {
    nmr_shape *merged_into;
    uint32_t id;
    uint32_t holds;                  /* nmr_holds */
    nmr_declared_type declared;      /* or, for a primitive, the type that its instructions imply */
    NMR_ARRAY(nmr_shape_slot) slots; /* by offset */
    bool array;
    uint32_t element_size; /* 0 when unknown */
    uint32_t stride;       /* of an access that scales its index by its own size; else 0 */
    nmr_shape *element;
    NMR_ARRAY(const nmr_class *) classes;
    NMR_ARRAY(int64_t) constants;
};

/* An object whose address is in the code. */
typedef struct nmr_constant {
    nmr_constant_oop oop;
    const char *name; /* the class for a mirror; else const0, const1... */
    nmr_shape *shape;
} nmr_constant;

typedef struct nmr_field_name {
    const char *name; /* NULL when unknown */
    bool guessed;     /* the input does not tie it to this access beyond doubt */
} nmr_field_name;

typedef struct nmr_shapes {
    nmr_arena *arena;
    uint32_t count;
    nmr_shape **of_root;         /* by definition */
    nmr_field_name *field_names; /* by site */
    NMR_ARRAY(nmr_shape *) all;
    NMR_ARRAY(nmr_constant) constants;
    uint32_t largest_field_end;
} nmr_shapes;

bool nmr_shapes_build(nmr_shapes *shapes, const nmr_analysis *analysis, const nmr_profile *profile,
                      const nmr_classes *classes);

/* The name of the field that each site accesses, where the input shows it. */
nmr_field_name *nmr_find_field_names(const nmr_analysis *analysis, const nmr_profile *profile);

/* NULL when the code expects nothing of the value. */
const nmr_shape *nmr_shape_of(const nmr_shapes *shapes, const nmr_analysis *analysis, uint32_t def);

/* A size of 0 matches any. The shape may be NULL. */
const nmr_shape_slot *nmr_shape_slot_at(const nmr_shape *shape, uint32_t offset, uint32_t size);

/*
 * The type of a slot of this size with this content, which may be NULL. Where the code shows
 * nothing more, it is the integer of that size.
 */
nmr_type nmr_shape_type(const nmr_shape *content, uint32_t size, const nmr_layout *layout);

/* The primitive type that an instruction's form implies for its access; unknown for a plain move.
 */
nmr_type nmr_access_type(const nmr_analysis *analysis, const nmr_site *site);

#endif
