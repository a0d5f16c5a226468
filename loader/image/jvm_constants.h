/* Constants that live in the JVM and not in the nmethod, where the code's idiom shows their value.
 */
#ifndef NMR_LOADER_IMAGE_JVM_CONSTANTS_H
#define NMR_LOADER_IMAGE_JVM_CONSTANTS_H

#include <stdint.h>

#include "loader/analysis/analysis.h"

/* One value, repeated in every lane. */
typedef struct nmr_jvm_constant {
    const char *name;
    uint32_t lane_size;
    uint64_t lane;
} nmr_jvm_constant;

/* What an access to the JVM's data reads; NULL unless the idiom leaves no doubt. */
const nmr_jvm_constant *nmr_jvm_constant_at(const nmr_analysis *analysis, const nmr_site *site);

#endif
