/*
 * Java values as a graph, and their one syntax for arguments, output and saved cases.
 * Sharing and cycles are shared nodes.
 */
#ifndef NMR_LOADER_VALUE_VALUE_H
#define NMR_LOADER_VALUE_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "loader/value/type.h"
#include "nmreplay/error.h"

enum {
    NMR_MAX_VALUE_NESTING = 1000,
};

typedef enum nmr_value_kind {
    NMR_VALUE_ANY, /* ? */
    NMR_VALUE_NULL,
    NMR_VALUE_PRIMITIVE,
    NMR_VALUE_STRING,
    NMR_VALUE_OBJECT,
    NMR_VALUE_ARRAY,
    NMR_VALUE_NATIVE, /* an off-heap array, whose value is its address */
} nmr_value_kind;

typedef struct nmr_value nmr_value;

typedef struct nmr_value_field {
    const char *name; /* NULL when it goes by offset alone; printed in preference to the offset */
    bool has_offset;
    uint32_t offset;
    nmr_value *value;
} nmr_value_field;

typedef struct nmr_value_element {
    uint64_t index;
    uint64_t bits;    /* of a primitive, as nmr_type_extend gives them */
    nmr_value *value; /* of a reference, or `?`; NULL for a primitive */
} nmr_value_element;

struct nmr_value {
    nmr_value_kind kind;
    nmr_type type;          /* of a primitive, or of the elements */
    uint64_t bits;          /* of a primitive, as nmr_type_extend gives them */
    const char *literal;    /* a primitive as it was written; NULL when it was not parsed */
    const char *class_name; /* of an object, where known; of an array always, with its `[]` */
    uint64_t length;        /* of an array or string */
    const uint16_t *chars;  /* of a string */
    uint32_t label;         /* the n of `#n=` that it was parsed with, or 0 */
    NMR_ARRAY(nmr_value_field) fields;
    NMR_ARRAY(nmr_value_element) elements; /* by rising index; those left out are zero or null */
};

/* The labels that literals have defined. Literals of one case share them. All zero is empty. */
typedef struct nmr_labels {
    NMR_ARRAY(nmr_value *) values;
    nmr_map positions; /* from a label to its index in `values`, plus one */
} nmr_labels;

/* NULL unless the label is defined. */
nmr_value *nmr_labels_find(const nmr_labels *labels, uint32_t label);

/*
 * A literal may use a label that a later one defines; until then its node is a `?` with that label.
 * So once the last literal of a case is parsed, this fails for a label that is still undefined.
 */
bool nmr_labels_check(const nmr_labels *labels, nmr_error *error);

/*
 * Parses one whole literal. An error quotes it and gives the column. With NULL for `labels` the
 * literal stands alone, and must define each label that it uses.
 */
nmr_value *nmr_value_parse(nmr_arena *arena, const char *literal, nmr_labels *labels,
                           nmr_error *error);

/*
 * The bits of a primitive as the primitive type of its slot, extended as by nmr_type_extend. It is
 * an error if that would change the value (300 as a byte, 1.5 as an int), except that a decimal
 * fraction is rounded once, and hex digits that fill the type are its bits.
 */
bool nmr_value_convert(const nmr_value *value, nmr_type type, uint64_t *bits, nmr_error *error);

/*
 * Prints values that belong together, each to its own text. Nodes that occur twice among them get
 * labels, and so does every node with a `label` of its own, which it keeps. A NULL value gives
 * NULL. Any depth is printed.
 */
bool nmr_values_print(nmr_arena *arena, const nmr_value *const *values, size_t count,
                      const char **texts);

/* One value alone. NULL when memory is short. */
const char *nmr_value_print(nmr_arena *arena, const nmr_value *value);

/* As Java prints it, with the suffix or quotes that make it parse back to the same bits. */
void nmr_primitive_print(nmr_buffer *buffer, nmr_type type, uint64_t bits);

/* A string value from UTF-8 text. NULL when memory is short. */
nmr_value *nmr_value_string(nmr_arena *arena, const char *utf8);

#endif
