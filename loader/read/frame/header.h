/* The `Compiled method` line that opens a listing. */
#ifndef NMR_LOADER_READ_FRAME_HEADER_H
#define NMR_LOADER_READ_FRAME_HEADER_H

#include "base/text.h"
#include "nmreplay/program.h"

typedef struct nmr_header {
    nmr_text method;
    nmr_text rest; /* of the line, where a flattened listing has its size table */
    int64_t id;
    nmr_compiler compiler;
    int32_t tier;
    bool osr;
    bool cut; /* it stops short, so its name and numbers are not to be trusted */
} nmr_header;

/* The header may follow other output on its line. */
bool nmr_parse_header(nmr_text line, nmr_header *header);

#endif
