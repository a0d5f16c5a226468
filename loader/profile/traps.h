/* The reason and action in an uncommon trap's request. */
#ifndef NMR_LOADER_PROFILE_TRAPS_H
#define NMR_LOADER_PROFILE_TRAPS_H

#include <stdint.h>

/* The first JDK that numbers its reasons as this one does. */
int64_t nmr_trap_numbering(int64_t jdk);

/* The numbering that came after one, or 0. The first follows 0. */
int64_t nmr_next_trap_numbering(int64_t numbering);

/* "unknown" for a number that the JDK does not have. */
const char *nmr_trap_reason(int64_t jdk, int32_t request);
const char *nmr_trap_action(int32_t request);

#endif
