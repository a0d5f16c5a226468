/* Deciding, line by line, where the listings that have no size table begin and end. */
#ifndef NMR_LOADER_READ_FRAME_GATHER_H
#define NMR_LOADER_READ_FRAME_GATHER_H

#include "loader/read/frame/excerpt.h"
#include "loader/read/frame/opener.h"

enum {
    NMR_REMEMBERED_TASKS = 64,
};

/* Start with all zero. */
typedef struct nmr_gatherer {
    nmr_excerpt excerpts[2]; /* the one that is open, and the one that ended last */
    size_t open;
    bool saw_listing; /* that something announced */
    bool in_region;
    bool awaits_title;
    bool in_blob;
    nmr_osr_task osr_tasks[NMR_REMEMBERED_TASKS]; /* a ring of the latest */
    size_t osr_task_count;
} nmr_gatherer;

/* Each of these says whether a listing has ended, which `nmr_gathered` then gives. */
bool nmr_gather_line(nmr_gatherer *gatherer, nmr_held_line line, const nmr_stated_facts *facts);
/* At a header, and at the end of the input. */
bool nmr_gather_end(nmr_gatherer *gatherer);

/* Opens a listing with a header, in case no size table follows. None may be open. */
void nmr_gather_header(nmr_gatherer *gatherer, nmr_held_line line);
bool nmr_gathering_rows(const nmr_gatherer *gatherer);

/* It lasts until the next line is gathered. */
nmr_excerpt *nmr_gathered(nmr_gatherer *gatherer);

/* Whether memory has been short. */
bool nmr_gatherer_failed(const nmr_gatherer *gatherer);
void nmr_gatherer_close(nmr_gatherer *gatherer);

#endif
