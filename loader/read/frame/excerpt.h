/*
 * A listing with no size table: that of JDK 8 and older, a hot region, a view or a paste. Its lines
 * are held until it ends, since only then is it known where its code lies and what it is.
 */
#ifndef NMR_LOADER_READ_FRAME_EXCERPT_H
#define NMR_LOADER_READ_FRAME_EXCERPT_H

#include "loader/read/frame/element.h"
#include "loader/read/listing/draft.h"
#include "loader/read/listing/row.h"

typedef struct nmr_held_line {
    nmr_text text;
    uint64_t number;
} nmr_held_line;

typedef enum nmr_opening {
    NMR_OPENED_BY_ROWS,   /* nothing announced it */
    NMR_OPENED_BY_LABELS, /* an entry point or the method's line */
    NMR_OPENED_BY_JVM,    /* a line that the JVM prints before each whole listing */
    NMR_OPENED_BY_REGION, /* perfasm's title */
} nmr_opening;

/* All zero is empty. */
typedef struct nmr_excerpt {
    nmr_arena arena;
    NMR_ARRAY(nmr_held_line) lines;
    size_t size;       /* of the lines, in bytes */
    size_t settled;    /* lines up to the last row. The rest may turn out to lead the next one. */
    size_t idle_count; /* lines since the last row that were no part of a listing */
    nmr_opening opening;
    uint64_t line; /* that opened it */
    nmr_stated_facts facts;
    uint32_t clues;

    size_t row_count;
    uint64_t first_address;
    uint64_t last_address;
    bool is_hex;
    bool has_labels;    /* in place of addresses */
    bool names_method;  /* in the settled lines */
    bool leads_method;  /* the lines after those name a method */
    bool leads_entry;   /* or have the label of an entry point */
    bool has_start;     /* the first row is the first of the nmethod */
    bool has_stub_code; /* so the main code has ended */
    bool closed;        /* by a closing tag, its element or the JVM's next listing */

    nmr_text title;    /* of a region, or a header that had no size table */
    nmr_header header; /* once it is named */
    bool has_element;
    nmr_element element;
} nmr_excerpt;

void nmr_excerpt_reset(nmr_excerpt *excerpt);
void nmr_excerpt_free(nmr_excerpt *excerpt);

/* Whether a row of code at this address carries on from those that are held. */
bool nmr_excerpt_continues(const nmr_excerpt *excerpt, uint64_t address);

void nmr_excerpt_add_row(nmr_excerpt *excerpt, nmr_held_line line, uint64_t address,
                         nmr_row_kind kind);

/* Takes any other line, and keeps it if it could be part of a listing. */
void nmr_excerpt_add_line(nmr_excerpt *excerpt, nmr_held_line line);

/* Hands the labels and constants after the last row to the excerpt that they lead. */
void nmr_excerpt_pass_lead(nmr_excerpt *excerpt, nmr_excerpt *next);

void nmr_excerpt_set_title(nmr_excerpt *excerpt, nmr_text line);

/* Keeps the element if it is about this code, and says whether it is. */
bool nmr_excerpt_take_element(nmr_excerpt *excerpt, nmr_text line);

/* survey.c. Completes the header, once all lines are in. */
void nmr_name_excerpt(nmr_excerpt *excerpt);
/* Tells the draft where the code lies, and gives it the lines. */
void nmr_read_excerpt(nmr_excerpt *excerpt, nmr_draft *draft);

#endif
