/* The readers of each part of a listing. Those that return a bool say whether the line was theirs.
 */
#ifndef NMR_LOADER_READ_LISTING_PARTS_H
#define NMR_LOADER_READ_LISTING_PARTS_H

#include "loader/read/listing/draft.h"

/* Where the code of a listing with no size table lies. */
typedef struct nmr_extent {
    uint64_t address;
    uint64_t stub_address; /* 0 when there is no stub code */
    uint64_t end;
    uint64_t constants_address;
    uint32_t constants_size;
} nmr_extent;

/* sizes.c */
void nmr_set_extent(nmr_draft *draft, const nmr_extent *extent);
/* The entries in a null check table of this size, or -1. */
int32_t nmr_null_check_count(uint64_t table_size);
bool nmr_read_size_rows(nmr_draft *draft, nmr_text line);
bool nmr_read_constant_row(nmr_draft *draft, uint64_t address, nmr_text text);

/* hex.c. `text` is what follows the address, and is empty on a row that only has notes. */
bool nmr_looks_like_hex(nmr_text text);
void nmr_read_hex_row(nmr_draft *draft, uint32_t offset, nmr_text text);
void nmr_read_hex_remnant(nmr_draft *draft, nmr_text line);
void nmr_close_hex_rows(nmr_draft *draft);

/* mend.c. A comment that is not whole waits for a line that mends it, or for the listing to go on.
 */
void nmr_read_hex_comment(nmr_draft *draft, nmr_text comment);
bool nmr_mend_comment(nmr_draft *draft, nmr_text line);
void nmr_end_cut_comment(nmr_draft *draft);

/* disassembly.c. Gives the offset of the instruction that the row is part of. */
uint32_t nmr_read_text_row(nmr_draft *draft, uint32_t offset, nmr_text text);
/* `...` or a lone `:`, after which the next address says nothing of the last row's length. */
bool nmr_read_elision(nmr_draft *draft, nmr_text line);
/* Any other line, which may be an instruction that has lost its address. */
void nmr_read_text_remnant(nmr_draft *draft, nmr_text line);
void nmr_close_text_rows(nmr_draft *draft);

/* notes.c. `comment` is what follows the semicolon. */
void nmr_read_comment(nmr_draft *draft, nmr_text comment);
/* `pkg.Class::method@12 (line 3)`; consumes that much. */
bool nmr_take_scope_frame(nmr_arena *arena, nmr_text *text, nmr_scope_frame *frame);
/* `NarrowOop`, or `Derived_oop_`, which the location of a base follows. */
bool nmr_take_oop_kind(nmr_text *text, nmr_oop_kind *kind, bool *has_base);
/* `rbp=NarrowOop` */
bool nmr_parse_oop_map_entry(nmr_text word, nmr_oop_map_entry *entry);
/* A register's name, or `[16]`. */
bool nmr_take_location(nmr_text *text, nmr_location *location);
/* `B2: # out( B12 B3 ) <- in( B1 )`, or the older `B2: # B12 B3 <- B1`. */
bool nmr_parse_block(nmr_arena *arena, nmr_text text, nmr_block_note *block);

/* descs.c */
bool nmr_read_desc_line(nmr_draft *draft, nmr_text line);
/* Adds what a debug JVM prints around the code, once the notes have been placed. */
void nmr_apply_debug_tables(nmr_draft *draft);

/* opto.c. Sets `typed`, one for each scope, where it gives the types of the scope's constants. */
void nmr_apply_opto(nmr_draft *draft, bool *typed);

#endif
