/* Classes, methods and constant objects as HotSpot prints them. */
#ifndef NMR_LOADER_READ_LISTING_NAMES_H
#define NMR_LOADER_READ_LISTING_NAMES_H

#include "base/text.h"
#include "loader/nmethod.h"

typedef struct nmr_printed_method {
    nmr_text name;
    nmr_text signature;
    nmr_text holder;
} nmr_printed_method;

/* Finds `'name' '(I)V' in 'pkg/Holder'`. */
bool nmr_parse_method(nmr_text text, nmr_printed_method *method);

/* `java/util/Map$Entry`, `[[I` or `[Ljava/lang/Object;` as Java writes it; NULL if it is none. */
const char *nmr_java_class_name(nmr_arena *arena, nmr_text internal_name);

/* `'java/lang/String'[][]` or `{type array int}[]`, likewise. */
const char *nmr_parse_klass(nmr_arena *arena, nmr_text text);

bool nmr_is_null(nmr_text text);

/* False when the text is no object and not null. */
bool nmr_parse_oop(nmr_arena *arena, nmr_text text, nmr_constant_oop *oop);

#endif
