/* The lines, other than `Compiled method`, that announce code or say that it has ended. */
#ifndef NMR_LOADER_READ_FRAME_OPENER_H
#define NMR_LOADER_READ_FRAME_OPENER_H

#include "loader/read/frame/header.h"

typedef enum nmr_opener {
    NMR_OPENS_NOTHING,
    NMR_OPENS_METHOD,   /* a whole listing follows, perhaps that of the header before */
    NMR_OPENS_BLOB,     /* a stub, an adapter or the interpreter */
    NMR_OPENS_REGION,   /* perfasm's; the title is the next line */
    NMR_OPENS_DEBUGGER, /* gdb's own listing */
    NMR_ENDS_CODE,
} nmr_opener;

nmr_opener nmr_opener_of(nmr_text line);

/* The nmr_clue of a line that opens a method. */
uint32_t nmr_opener_clue(nmr_text line);

/* Takes from the title of a hot region what it has: the method, compiler, tier and id. */
void nmr_parse_region_title(nmr_text line, nmr_header *header);

#endif
