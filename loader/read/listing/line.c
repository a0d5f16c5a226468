/* Telling which part of a listing a line is, even when other output is glued to its start. */
#include "emu/instruction.h"
#include "loader/read/listing/names.h"
#include "loader/read/listing/parts.h"
#include "loader/read/listing/row.h"
#include "loader/read/scan.h"

typedef enum label {
    LABEL_ENTRY,
    LABEL_VERIFIED_ENTRY,
    LABEL_VERIFIED_INLINE_ENTRY,
    LABEL_EXCEPTION_HANDLER,
    LABEL_DEOPT_HANDLER,
    LABEL_COUNT,
} label;

static const char *const label_texts[LABEL_COUNT] = {
    [LABEL_ENTRY] = "[Entry Point]",
    [LABEL_VERIFIED_ENTRY] = "[Verified Entry Point]",
    [LABEL_VERIFIED_INLINE_ENTRY] = "[Verified Inline Entry Point]",
    [LABEL_EXCEPTION_HANDLER] = "[Exception Handler]",
    [LABEL_DEOPT_HANDLER] = "[Deopt Handler Code]",
};

static void attach_labels(nmr_draft *draft, uint32_t offset) {
    nmr_nmethod *nmethod = draft->nmethod;
    uint32_t *const entries[LABEL_COUNT] = {
        [LABEL_ENTRY] = &nmethod->unverified_entry,
        [LABEL_VERIFIED_ENTRY] = &nmethod->verified_entry,
        [LABEL_VERIFIED_INLINE_ENTRY] = &nmethod->verified_entry,
        [LABEL_EXCEPTION_HANDLER] = &nmethod->exception_handler,
        [LABEL_DEOPT_HANDLER] = &nmethod->deopt_handler,
    };
    for (uint32_t i = 0; i < LABEL_COUNT; i++) {
        /* Of Valhalla's entries, this one takes value objects whole, as the signature says. */
        const bool outranks = i == LABEL_VERIFIED_INLINE_ENTRY;
        if ((draft->pending_labels >> i & 1) != 0 && (outranks || *entries[i] == NMR_NO_OFFSET)) {
            *entries[i] = offset;
            draft->marks[offset] |= NMR_BYTE_TARGET;
        }
    }
    draft->pending_labels = 0;
    /* In hex a block's name would be as rounded as any other note. */
    if (draft->has_pending_block && draft->form == NMR_FORM_TEXT &&
        nmr_block_note_at(nmethod, offset) == NULL) {
        draft->pending_block.offset = offset;
        (void)NMR_PUSH(&nmethod->arena, nmethod->block_notes, draft->pending_block);
    }
    draft->has_pending_block = false;
}

static void read_comment(nmr_draft *draft, nmr_text comment) {
    nmr_end_cut_comment(draft);
    if (draft->form == NMR_FORM_HEX) {
        nmr_read_hex_comment(draft, comment);
    } else {
        nmr_read_comment(draft, comment);
    }
}

static void read_code_row(nmr_draft *draft, uint32_t offset, nmr_text text) {
    nmr_end_cut_comment(draft);
    draft->cut_row = NMR_NO_OFFSET;
    draft->row_lost_scope = false;
    if (draft->row != NMR_NO_OFFSET && offset < draft->row) {
        /* With no closing tag, this is how a quotation after the listing shows. */
        draft->ended = draft->row + NMR_MAX_INSTRUCTION_SIZE >= draft->nmethod->stub_offset;
        if (!draft->ended) {
            nmr_draft_defect(draft, draft->line, "the rows of the listing are out of order");
        }
        return;
    }
    const size_t semicolon = nmr_text_find(text, ";");
    nmr_text code = nmr_text_head(text, semicolon);
    nmr_text_skip_spaces(&code);
    if (draft->form == NMR_FORM_NONE) {
        draft->form = code.length == 0 || nmr_looks_like_hex(code) ? NMR_FORM_HEX : NMR_FORM_TEXT;
    }
    if (draft->form == NMR_FORM_HEX) {
        attach_labels(draft, offset);
        nmr_read_hex_row(draft, offset, code);
    } else {
        offset = nmr_read_text_row(draft, offset, code);
        attach_labels(draft, offset);
    }
    draft->row = offset;
    if (semicolon != NMR_NOT_FOUND) {
        read_comment(draft, nmr_text_tail(text, semicolon + 1));
    }
}

static bool read_row(nmr_draft *draft, nmr_text line) {
    uint64_t address = 0;
    while (nmr_take_row(&line, &address)) {
        const uint32_t offset = nmr_draft_offset(draft, address);
        if (offset != NMR_NO_OFFSET) {
            read_code_row(draft, offset, line);
            return true;
        }
        if (nmr_read_constant_row(draft, address, line)) {
            return true;
        }
    }
    return false;
}

/* Other output can come between a row's address and its colon. */
static bool read_cut_row(nmr_draft *draft, nmr_text line) {
    enum {
        ADDRESS_SIZE = 18,
    };
    nmr_text digits = nmr_text_head(line, ADDRESS_SIZE);
    uint64_t address = 0;
    if (draft->cut_row != NMR_NO_OFFSET && nmr_text_take(&line, ":")) {
        read_code_row(draft, draft->cut_row, line);
        return true;
    }
    if (draft->form == NMR_FORM_HEX && nmr_take_hex(&digits, &address) &&
        nmr_draft_offset(draft, address) != NMR_NO_OFFSET) {
        draft->cut_row = nmr_draft_offset(draft, address);
        return true;
    }
    return false;
}

/* `# this: rsi:rsi = 'Point'` and `# parm0: rdx = int`. */
static void read_argument(nmr_draft *draft, nmr_text place, bool is_receiver) {
    nmr_nmethod *nmethod = draft->nmethod;
    if (nmethod->receiver == NMR_PRESENCE_UNKNOWN) {
        nmethod->receiver = is_receiver ? NMR_PRESENCE_YES : NMR_PRESENCE_NO;
    }
    nmr_text_skip_spaces(&place);
    if (!draft->saw_integer_argument && nmr_text_starts_with(place, "r")) {
        draft->saw_integer_argument = true;
        draft->clues |= nmr_text_starts_with(place, "rsi")   ? NMR_CLUE_FIRST_ARGUMENT_RSI
                        : nmr_text_starts_with(place, "rdx") ? NMR_CLUE_FIRST_ARGUMENT_RDX
                                                             : 0;
    }
}

static bool read_method_line(nmr_draft *draft, nmr_text line) {
    nmr_nmethod *nmethod = draft->nmethod;
    nmr_printed_method method;
    if (nmr_skip_past(&line, "# {method}")) {
        draft->clues |= nmr_text_starts_with(line, " '") ? NMR_CLUE_METHOD_WITHOUT_POINTER : 0;
        if (nmethod->info.signature == NULL && nmr_parse_method(line, &method)) {
            nmethod->info.signature = nmr_text_copy(&nmethod->arena, method.signature);
        }
    } else if (nmr_skip_past(&line, "# this:")) {
        read_argument(draft, line, true);
    } else if (nmr_skip_past(&line, "# parm") && nmr_skip_past(&line, ":")) {
        /* A region may begin among these lines, so that this is not the first argument. */
        if (nmethod->info.signature != NULL || !draft->is_excerpt) {
            read_argument(draft, line, false);
        }
    } else {
        return false;
    }
    return true;
}

static bool read_label(nmr_draft *draft, nmr_text line) {
    for (uint32_t i = 0; i < LABEL_COUNT; i++) {
        if (nmr_contains(line, label_texts[i])) {
            draft->pending_labels |= 1U << i;
            return true;
        }
    }
    if (nmr_contains(line, "[/MachCode]") || nmr_contains(line, "[/Disassembly]")) {
        draft->ended = true;
        return true;
    }
    if (draft->form == NMR_FORM_NONE && draft->code != NULL && nmr_contains(line, "[MachCode]")) {
        draft->form = NMR_FORM_HEX;
        return true;
    }
    return nmr_contains(line, "[Stub Code]");
}

/* A comment that continues a row is indented far, which other output before it does not change. */
static bool read_continuation(nmr_draft *draft, nmr_text line) {
    if (!nmr_text_take(&line, ";") && !nmr_skip_past(&line, "        ;")) {
        return false;
    }
    read_comment(draft, line);
    return true;
}

static bool read_listing_line(nmr_draft *draft, nmr_text line) {
    const nmr_text text = nmr_strip_margin(line);
    if (nmr_text_trim(line).length == 0 || nmr_read_desc_line(draft, text) || draft->ended) {
        return false;
    }
    if (nmr_text_starts_with(text, ";")) {
        return nmr_read_elision(draft, text) || read_continuation(draft, text);
    }
    if (read_row(draft, text) || read_cut_row(draft, text) || read_continuation(draft, text)) {
        return true;
    }
    draft->clues |= nmr_text_starts_with(text, "ImmutableOopMap{") ? NMR_CLUE_UNSPACED_OOP_MAP : 0;
    if (nmr_read_elision(draft, text)) {
        return true;
    }
    if ((draft->form == NMR_FORM_NONE && !draft->is_excerpt && nmr_read_size_rows(draft, text)) ||
        read_label(draft, text) || read_method_line(draft, text)) {
        return true;
    }
    if (nmr_mend_comment(draft, line)) {
        return true;
    }
    nmr_read_hex_remnant(draft, line);
    nmr_read_text_remnant(draft, text);
    return false;
}

void nmr_draft_read_line(nmr_draft *draft, nmr_text line, uint64_t number) {
    draft->line = number;
    nmr_weigh_processor(&draft->processor, line, number);
    if (read_listing_line(draft, line)) {
        draft->last_line = number;
    }
}
