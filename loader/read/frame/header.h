/* The `Compiled method` line that opens a listing. */
#ifndef NMR_LOADER_READ_FRAME_HEADER_H
#define NMR_LOADER_READ_FRAME_HEADER_H

#include "base/text.h"
#include "nmreplay/program.h"

enum {
    NMR_HIGHEST_TIER = 4,
};

typedef struct nmr_header {
    nmr_text method;
    nmr_text rest; /* of the line, where a flattened listing has its size table */
    int64_t id;
    nmr_compiler compiler;
    int32_t tier; /* the highest that it may be, where the compiler is unknown */
    bool osr;
    int32_t osr_bci; /* -1 when unknown */
    bool cut;        /* it stops short, so its name and numbers are not to be trusted */
} nmr_header;

/* The header may follow other output on its line. */
bool nmr_parse_header(nmr_text line, nmr_header *header);

/* Sets the compiler that the word names, if any, and its usual tier. */
void nmr_set_compiler(nmr_header *header, nmr_text word);

#endif
