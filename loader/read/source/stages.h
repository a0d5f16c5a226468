/* The stages that take off what was wrapped round a JVM's output, in the order in which they run.
 */
#ifndef NMR_LOADER_READ_SOURCE_STAGES_H
#define NMR_LOADER_READ_SOURCE_STAGES_H

#include "loader/read/source/batch.h"

/* Each state starts as all zero. */

typedef struct nmr_writers {
    nmr_carry carry;
    int64_t thread;
    bool seen;
    bool in_listing;
} nmr_writers;

/* characters.c */
void nmr_clean_characters(nmr_batch *batch);
nmr_text nmr_plain_characters(nmr_arena *arena, nmr_text text);

/* xml.c and writers.c */
bool nmr_is_element(nmr_text line);
void nmr_separate_elements(nmr_batch *batch);
void nmr_rejoin_writers(nmr_writers *writers, nmr_batch *batch);
void nmr_undo_escapes(nmr_batch *batch);

#endif
