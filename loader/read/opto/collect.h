/*
 * Finding OptoAssembly in a log. It is printed before its nmethod, so only what follows tells
 * whether it stands alone or annotates real code.
 */
#ifndef NMR_LOADER_READ_OPTO_COLLECT_H
#define NMR_LOADER_READ_OPTO_COLLECT_H

#include "base/buffer.h"
#include "loader/read/frame/header.h"
#include "loader/read/listing/draft.h"

/* Start with all zero. */
typedef struct nmr_opto_collector {
    nmr_arena preamble_arena;
    nmr_buffer preamble; /* the lines that may turn out to precede a listing */
    uint64_t preamble_line;

    nmr_arena arena;
    nmr_buffer listing; /* the latest, with its preamble */
    size_t code_start;
    uint64_t line;
    uint32_t last_offset;
    size_t indent;
    bool in_code;
    bool in_node;

    bool is_waiting; /* for real code, or to be offered */
    bool has_header; /* a `Compiled method` line for it was seen */
    nmr_header header;
    uint64_t address; /* from that header's size table; or 0 */
} nmr_opto_collector;

/* Takes every line but a `Compiled method` one, which goes to the function after it. */
void nmr_opto_collect(nmr_opto_collector *collector, nmr_text line, uint64_t number);
void nmr_opto_note_header(nmr_opto_collector *collector, const nmr_header *header);

/* Whether this line, or with NULL data the end of the log, shows that the listing stands alone. */
bool nmr_opto_stands_alone(const nmr_opto_collector *collector, nmr_text line);

/* Ends the wait of such a listing. The header lasts until the next line is collected. */
nmr_header nmr_opto_offer(nmr_opto_collector *collector);

/* Gives the draft the listing, if it is the one just offered or was printed for the last header. */
void nmr_opto_attach(const nmr_opto_collector *collector, nmr_draft *draft, bool alone);

bool nmr_opto_collector_failed(const nmr_opto_collector *collector);
void nmr_opto_collector_close(nmr_opto_collector *collector);

#endif
