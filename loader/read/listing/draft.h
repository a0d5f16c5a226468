/*
 * An nmethod while it is being read. Lines fill a draft, closing it settles whether it is complete,
 * and finishing it decodes the code.
 *
 * Until then each note's offset is that of the row it was printed on. A row is a four-byte unit of
 * hex or one instruction of text; either way the JVM prints a relocation that lies in
 * [row, row end), and an oop map or scope that lies in (row, row end].
 */
#ifndef NMR_LOADER_READ_LISTING_DRAFT_H
#define NMR_LOADER_READ_LISTING_DRAFT_H

#include "base/text.h"
#include "loader/nmethod.h"
#include "loader/read/frame/facts.h"
#include "loader/read/refusal/machine.h"
#include "loader/read/text/column.h"

enum {
    NMR_HEX_UNIT = 4,
    NMR_HEX_ROW_TEXT_SIZE = 128,
    NMR_CUT_COMMENT_SIZE = 1024,
};

typedef enum nmr_listing_form {
    NMR_FORM_NONE, /* no code so far */
    NMR_FORM_HEX,
    NMR_FORM_TEXT,
    NMR_FORM_OPTO,
    NMR_FORM_RAW,
} nmr_listing_form;

/* What is known of one byte of code. */
typedef enum nmr_byte_mark {
    NMR_BYTE_KNOWN = 1 << 0,
    NMR_BYTE_ROW = 1 << 1,    /* a row of text starts here */
    NMR_BYTE_TARGET = 1 << 2, /* control arrives here, so an instruction starts */
    NMR_BYTE_PATCH = 1 << 3,  /* part of the template and record of a C1 patch */
} nmr_byte_mark;

/* A row of hex, held until the next address tells how long it should be. */
typedef struct nmr_hex_row {
    bool pending;
    bool rows_end_in_space;
    uint32_t offset;
    uint64_t line;
    size_t head_length;
    size_t tail_length;
    size_t tail_count; /* lines since the head that could be its other part */
    char head[NMR_HEX_ROW_TEXT_SIZE];
    char tail[NMR_HEX_ROW_TEXT_SIZE];
} nmr_hex_row;

/* A comment that is not whole, held until its other part comes. */
typedef struct nmr_cut_comment {
    bool pending;
    uint64_t line;
    size_t length;
    char head[NMR_CUT_COMMENT_SIZE];
} nmr_cut_comment;

typedef struct nmr_text_row {
    uint32_t offset;
    nmr_text text;
    uint64_t line;
    const char *failure; /* why it could not be rebuilt; else NULL */
    nmr_byte_column column;
    NMR_ARRAY(nmr_text) strays; /* the lines after it that are no known part of a listing */
    bool precedes_elision;
    bool loses_step; /* the disassembler may have gone on in the middle of an instruction */
} nmr_text_row;

/* A debug JVM's table of PcDescs. The last one is unfinished while `open`. */
typedef struct nmr_desc_table {
    NMR_ARRAY(nmr_scope) scopes;
    nmr_scope_values *values; /* the list that is being read, or NULL */
    bool open;
    bool done;
} nmr_desc_table;

typedef struct nmr_draft {
    nmr_arena scratch; /* holds this struct, and all that the nmethod does not keep */
    nmr_nmethod *nmethod;
    nmr_listing_form form;
    uint64_t line;      /* being read */
    uint64_t last_line; /* that belonged to the listing */
    nmr_processor_clues processor;
    bool has_size_table;
    bool is_excerpt;  /* its extent was worked out from its rows */
    bool lacks_start; /* nothing says that its first row is the first of the nmethod */
    bool ended;       /* the closing tag was seen */

    uint8_t *code;
    uint8_t *marks;   /* nmr_byte_mark, for each byte and one more */
    uint8_t *lengths; /* of the instruction at each offset, or 0; filled when finishing */
    uint8_t *constants;
    uint32_t constants_read;

    uint32_t row;            /* that notes now belong to; NMR_NO_OFFSET when none */
    uint32_t pending_labels; /* one bit a label that waits for the next row */
    bool has_pending_block;
    nmr_block_note pending_block;
    bool saw_integer_argument;
    bool row_lost_scope;
    uint32_t cut_row; /* whose line ended after its address; NMR_NO_OFFSET when none */
    nmr_cut_comment cut;
    nmr_hex_row hex;
    NMR_ARRAY(nmr_text_row) text_rows;
    nmr_desc_table descs;
    nmr_text opto;
    uint64_t opto_line;

    nmr_stated_facts facts;
    uint32_t clues; /* nmr_clue */
} nmr_draft;

/* Each is NULL when memory is short. `info.method` is taken from `method`. */
nmr_draft *nmr_draft_new(const nmr_nmethod_info *info, nmr_text method);
nmr_draft *nmr_draft_of_bytes(const char *file, nmr_text bytes);

/* Takes any line: those that are no part of a listing are passed over. */
void nmr_draft_read_line(nmr_draft *draft, nmr_text line, uint64_t number);
void nmr_draft_close(nmr_draft *draft);

/* Frees the draft, whether or not it succeeds. */
nmr_nmethod *nmr_draft_finish(nmr_draft *draft, nmr_error *error);
void nmr_draft_free(nmr_draft *draft);

/* Makes the nmethod incomplete for want of code, which leaves the rest fit to run. */
void nmr_draft_lack(nmr_draft *draft, uint64_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Makes it incomplete and unfit to run. The first defect is kept, and outranks any lack. */
void nmr_draft_defect(nmr_draft *draft, uint64_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Makes room for code of a size within the limit. */
bool nmr_draft_reserve_code(nmr_draft *draft, uint32_t size);

/* NMR_NO_OFFSET for an address outside the code. */
uint32_t nmr_draft_offset(const nmr_draft *draft, uint64_t address);

#endif
