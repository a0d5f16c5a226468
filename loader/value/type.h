/* Java's types, and method descriptors. */
#ifndef NMR_LOADER_VALUE_TYPE_H
#define NMR_LOADER_VALUE_TYPE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"
#include "nmreplay/error.h"

typedef enum nmr_type {
    NMR_TYPE_UNKNOWN,
    NMR_TYPE_VOID,
    NMR_TYPE_BOOLEAN,
    NMR_TYPE_BYTE,
    NMR_TYPE_CHAR,
    NMR_TYPE_SHORT,
    NMR_TYPE_INT,
    NMR_TYPE_LONG,
    NMR_TYPE_FLOAT,
    NMR_TYPE_DOUBLE,
    NMR_TYPE_REFERENCE,
} nmr_type;

typedef struct nmr_declared_type {
    nmr_type type;
    const char *class_name; /* of a reference, where known: java.lang.String, int[][] */
} nmr_declared_type;

typedef struct nmr_signature {
    NMR_ARRAY(nmr_declared_type) parameters; /* without the receiver */
    nmr_declared_type result;
} nmr_signature;

/* "int", "reference", "unknown". */
const char *nmr_type_name(nmr_type type);

/* The primitive type with this Java name; unknown for any other name. */
nmr_type nmr_primitive_named(nmr_text name);

/* The bytes of a primitive; 0 for any other type. */
uint32_t nmr_type_size(nmr_type type);

bool nmr_type_is_floating(nmr_type type);

/* The low bytes of `bits` as a value of this type, sign- or zero-extended as Java widens it. */
uint64_t nmr_type_extend(nmr_type type, uint64_t bits);

/* The elements of the array class "int[]" or "p.C[][]". Unknown for NULL and for other classes. */
nmr_declared_type nmr_element_type(nmr_arena *arena, const char *class_name);

/*
 * Whether a name that a user wrote means a class. It may leave out the package and outer classes,
 * and write `/` or `$` as `.`: Entry, Map.Entry and java/util/Map$Entry all mean
 * java.util.Map$Entry.
 */
bool nmr_class_name_matches(const char *written, const char *class_name);

bool nmr_signature_parse(nmr_arena *arena, const char *descriptor, nmr_signature *signature,
                         nmr_error *error);

#endif
