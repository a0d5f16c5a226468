/* Cutting a log into listings: those under a size table as they come, and the rest once gathered.
 */
#ifndef NMR_LOADER_READ_FRAME_FRAMER_H
#define NMR_LOADER_READ_FRAME_FRAMER_H

#include "base/buffer.h"
#include "loader/read/frame/gather.h"
#include "loader/read/listing/draft.h"
#include "loader/read/opto/collect.h"
#include "loader/read/source/lines.h"

enum {
    NMR_ELEMENT_SIZE = 4096,
};

/* Start with all zero and open `lines`. */
typedef struct nmr_framer {
    nmr_lines lines;
    nmr_stated_facts facts;
    size_t count; /* of listings so far */
    bool saw_code;

    /* The header of the next listing. It points into the line last read, or into the excerpt. */
    bool has_header;
    nmr_header header;
    nmr_excerpt *excerpt; /* that listing, if it has no size table */

    nmr_gatherer gatherer;
    nmr_text line; /* last read */
    bool is_put_back;
    /* The latest `<nmethod>` element, which since JDK 9 comes before its listing. */
    char element[NMR_ELEMENT_SIZE];

    nmr_opto_collector opto;
    bool is_opto; /* the next listing is OptoAssembly alone */
} nmr_framer;

/* Reads up to the next header, after which `has_header` says whether there is one. */
bool nmr_framer_seek(nmr_framer *framer, nmr_error *error);

/* Starts a draft from that header. NULL when memory is short. */
nmr_draft *nmr_framer_begin(const nmr_framer *framer);

/*
 * Reads the listing under that header into the draft, or passes over it when the draft is NULL.
 * `counts` is false when the header had no code. It goes on to seek the next header.
 */
bool nmr_framer_read(nmr_framer *framer, nmr_draft *draft, bool *counts, nmr_error *error);

void nmr_framer_close(nmr_framer *framer);

#endif
