/* The classes that the code names, and those made up for a run, each with its two pointers. */
#ifndef NMR_LOADER_IMAGE_CLASSES_H
#define NMR_LOADER_IMAGE_CLASSES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/map.h"
#include "loader/analysis/analysis.h"
#include "loader/profile/profile.h"

typedef struct nmr_class {
    const char *name; /* NULL for the class that stands for any that is not named */
    uint64_t address; /* of its Klass */
    uint64_t narrow;
    uint32_t instance_size; /* where an inline allocation shows it; else 0 */
} nmr_class;

/* A run starts from a copy of its replay's classes, with `named` pointing at the original. */
typedef struct nmr_classes {
    nmr_arena *arena;
    const nmr_profile *profile;
    const struct nmr_classes *named;
    NMR_ARRAY(nmr_class *) items;
    uint64_t next_narrow; /* for a class that is made up */
} nmr_classes;

enum {
    NMR_MADE_UP_CLASS_SPAN = 1 << 24, /* bytes of address space from the first made-up class */
};

bool nmr_classes_collect(nmr_classes *classes, const nmr_profile *profile,
                         const nmr_analysis *analysis);

/* The class that a constant of the code names, or NULL. */
const nmr_class *nmr_class_of_def(const nmr_classes *classes, const nmr_analysis *analysis,
                                  uint32_t def);

/* The class of an inline allocation, given the store of its new top; NULL unless it is constant. */
const nmr_class *nmr_class_allocated_at(const nmr_classes *classes, const nmr_analysis *analysis,
                                        const nmr_site *store);

/* The one class that a written name means, made up if there is none. NULL names the unnamed one. */
const nmr_class *nmr_class_named(nmr_classes *classes, const char *written, nmr_error *error);

const nmr_class *nmr_class_at(const nmr_classes *classes, uint64_t address);
const nmr_class *nmr_class_with_narrow(const nmr_classes *classes, uint64_t narrow);

/* Whether a class that is no array is a supertype of every array, or is unknown (NULL). */
bool nmr_could_hold_array(const char *class_name);

/* The address that goes with a narrow class pointer. */
uint64_t nmr_class_address(const nmr_profile *profile, uint64_t narrow);

#endif
