/* Turning one row of a disassembly back into bytes, or into the reason why it cannot be. */
#include "loader/read/listing/rebuild.h"

#include <string.h>

#include "emu/instruction.h"
#include "loader/read/scan.h"

enum {
    LONGEST_QUOTE = 80,
    /* No code cache lies in the first pages of memory. */
    LOWEST_CODE_ADDRESS = 1 << 16,
    /* A stub with no printed address is put this far away, past the end of any nmethod. */
    STUB_DISTANCE = 4 * NMR_MAX_NMETHOD_SIZE,
    STUB_PLACES = 1 << 20,
};

/* What disassemblers print for bytes that they cannot decode. They go on at an arbitrary byte. */
static const char *const undecoded_marks[] = {
    "*(bad)*", "*{bad}*", ".byte*", "db *", "*<unknown>*", "*invalid*", "Fatal error*", "*.long *",
};

static nmr_term *target_of(nmr_statement *statement) {
    return statement->term_count == 1 && statement->terms[0].kind == NMR_TERM_TARGET
               ? &statement->terms[0]
               : NULL;
}

static bool parse_row(const nmr_rebuilder *rebuilder, const nmr_text_row *row,
                      nmr_statement *statement) {
    return nmr_parse_statement(&rebuilder->encoder.vocabulary, rebuilder->syntax, row->text,
                               statement);
}

/* The first branch that can be read in only one way settles it. */
static bool find_displacements(const nmr_rebuilder *rebuilder) {
    const nmr_draft *draft = rebuilder->draft;
    for (size_t i = 0; i < draft->text_rows.count; i++) {
        const nmr_text_row *row = &draft->text_rows.items[i];
        nmr_statement statement;
        if (!(nmr_text_starts_with(row->text, "j") || nmr_text_starts_with(row->text, "call")) ||
            !parse_row(rebuilder, row, &statement) || target_of(&statement) == NULL ||
            statement.symbol.length > 0) {
            continue;
        }
        const int64_t value = target_of(&statement)->value;
        const int64_t distance = (int64_t)((uint64_t)value - draft->nmethod->info.address);
        if (value > INT32_MAX || nmr_draft_offset(draft, (uint64_t)value) != NMR_NO_OFFSET) {
            return false;
        }
        if (distance < INT32_MIN || value < 0 ||
            (value < LOWEST_CODE_ADDRESS && draft->nmethod->info.address >= LOWEST_CODE_ADDRESS)) {
            return true;
        }
    }
    return false;
}

bool nmr_rebuilder_open(nmr_rebuilder *rebuilder, nmr_draft *draft) {
    *rebuilder = (nmr_rebuilder){.draft = draft};
    if (!nmr_encoder_open(&rebuilder->encoder, &draft->scratch)) {
        draft->scratch.failed = true;
        return false;
    }
    for (size_t i = 0; i < draft->text_rows.count && rebuilder->syntax == NMR_SYNTAX_EITHER; i++) {
        rebuilder->syntax =
            nmr_syntax_shown(&rebuilder->encoder.vocabulary, draft->text_rows.items[i].text);
    }
    for (size_t i = 0; i < draft->text_rows.count && rebuilder->printer == NMR_PRINTER_UNKNOWN;
         i++) {
        rebuilder->printer = nmr_printer_shown(draft->text_rows.items[i].text);
    }
    rebuilder->prints_displacements = find_displacements(rebuilder);
    return true;
}

void nmr_rebuilder_close(nmr_rebuilder *rebuilder) {
    nmr_encoder_close(&rebuilder->encoder);
}

uint32_t nmr_text_row_end(const nmr_draft *draft, size_t index) {
    const nmr_nmethod *nmethod = draft->nmethod;
    const nmr_text_row *row = &draft->text_rows.items[index];
    const uint32_t end =
        index + 1 < draft->text_rows.count ? row[1].offset : nmethod->info.code_size;
    /* No instruction spans the two sections, so the stub code may be left out. */
    return row->offset < nmethod->stub_offset && end > nmethod->stub_offset ? nmethod->stub_offset
                                                                            : end;
}

static uint32_t fail_row(nmr_draft *draft, nmr_text_row *row, const char *why) {
    const nmr_text quote = nmr_text_head(row->text, LONGEST_QUOTE);
    const char *failure =
        nmr_arena_format(&draft->nmethod->arena, "`%.*s` %s", (int)quote.length, quote.data, why);
    row->failure = failure != NULL ? failure : why;
    return 0;
}

static uint32_t fail_unreadable(nmr_draft *draft, nmr_text_row *row, uint32_t length) {
    /* A lone prefix is one byte. JITWatch leaves `rex` for a whole instruction that has one. */
    row->loses_step = length <= nmr_count_lone_prefixes(row->text);
    for (size_t i = 0; i < NMR_COUNT(undecoded_marks); i++) {
        row->loses_step |= nmr_text_matches(row->text, undecoded_marks[i]);
    }
    if (nmr_contains(row->text, "[abs ")) {
        return fail_row(draft, row, "lacks an index register: FCML misprints some");
    }
    return fail_row(draft, row,
                    row->loses_step ? "stands for bytes that the disassembler could not decode"
                                    : "cannot be read as an instruction");
}

/* Odd, so that it is no real stub's address, and the same for each mention of the name. */
static int64_t address_for(const nmr_draft *draft, nmr_text symbol) {
    const uint64_t address = draft->nmethod->info.address + STUB_DISTANCE;
    return (int64_t)((address + nmr_key_of_name(symbol) % STUB_PLACES) | 1);
}

/* The name in the text is exact, whereas the note may only say `StubRoutines (2)`. */
static void name_call(nmr_draft *draft, uint32_t offset, nmr_text symbol) {
    nmr_nmethod *nmethod = draft->nmethod;
    (void)nmr_text_take(&symbol, "Stub::");
    const nmr_relocation named = {
        .offset = offset,
        .kind = NMR_RELOCATION_RUNTIME_CALL,
        .name = nmr_text_copy(&nmethod->arena, symbol),
    };
    const nmr_relocation *noted = nmr_relocation_at(nmethod, offset);
    size_t at = noted != NULL ? (size_t)(noted - nmethod->relocations.items) : 0;
    if (noted == NULL) {
        if (!NMR_PUSH(&nmethod->arena, nmethod->relocations, named)) {
            return;
        }
        nmr_relocation *items = nmethod->relocations.items;
        for (at = nmethod->relocations.count - 1; at > 0 && items[at - 1].offset > offset; at--) {
            items[at] = items[at - 1];
        }
    }
    while (at > 0 && nmethod->relocations.items[at - 1].offset == offset) {
        at--;
    }
    nmethod->relocations.items[at] = named;
}

/* A byte column that covers the row is used as it is, provided that the text says the same. */
static bool encode_row(nmr_rebuilder *rebuilder, const nmr_text_row *row, nmr_statement statement,
                       uint32_t length) {
    nmr_draft *draft = rebuilder->draft;
    const uint64_t address = draft->nmethod->info.address + row->offset;
    const nmr_byte_column *column = &row->column;
    nmr_term *target = target_of(&statement);
    uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE];
    if (statement.symbol.length > 0) {
        target->value = address_for(draft, statement.symbol);
    } else if (target != NULL && rebuilder->prints_displacements) {
        target->value = (int64_t)((uint64_t)target->value + address + length);
    }
    if (column->count == length && statement.symbol.length == 0) {
        memcpy(bytes, column->bytes, length);
        if (!nmr_bytes_agree(&rebuilder->encoder, &statement, address, length, bytes)) {
            return false;
        }
    } else if (column->count > length ||
               !nmr_encode(&rebuilder->encoder, &statement, address, length, bytes)) {
        return false;
    }
    memcpy(draft->code + row->offset, bytes, length);
    return true;
}

static bool is_relative(const nmr_rebuilder *rebuilder, const nmr_statement *statement) {
    for (size_t i = 0; i < statement->term_count; i++) {
        if (statement->terms[i].reg == ZYDIS_REGISTER_RIP ||
            (statement->terms[i].kind == NMR_TERM_TARGET && rebuilder->prints_displacements)) {
            return true;
        }
    }
    return false;
}

static bool can_end_code(const nmr_statement *statement) {
    static const ZydisMnemonic mnemonics[] = {
        ZYDIS_MNEMONIC_RET, ZYDIS_MNEMONIC_JMP, ZYDIS_MNEMONIC_CALL,
        ZYDIS_MNEMONIC_HLT, ZYDIS_MNEMONIC_UD2, ZYDIS_MNEMONIC_NOP,
    };
    for (size_t i = 0; i < NMR_COUNT(mnemonics); i++) {
        if (statement->mnemonic == mnemonics[i]) {
            return true;
        }
    }
    return statement->terms[0].kind == NMR_TERM_TARGET;
}

/*
 * With no address to say where it ends, a row gets its shortest encoding, which cannot overlap the
 * code that is missing. That will not do where the meaning depends on the length.
 */
static uint32_t encode_open_row(nmr_rebuilder *rebuilder, nmr_text_row *row,
                                const nmr_statement *statement, uint32_t room) {
    const uint32_t stated = row->column.count;
    if (stated > 0 && stated <= room && encode_row(rebuilder, row, *statement, stated)) {
        return stated;
    }
    /* The input may stop in the middle of a register's name or a number. */
    const bool may_be_cut = row->line >= rebuilder->draft->line && !can_end_code(statement);
    if (!is_relative(rebuilder, statement) && !may_be_cut) {
        for (uint32_t length = 1; length <= room && length <= NMR_MAX_INSTRUCTION_SIZE; length++) {
            if (encode_row(rebuilder, row, *statement, length)) {
                return length;
            }
        }
    }
    return fail_row(rebuilder->draft, row, "is followed by lines that are left out");
}

static uint32_t encode_any_row(nmr_rebuilder *rebuilder, size_t index,
                               const nmr_statement *statement) {
    nmr_draft *draft = rebuilder->draft;
    nmr_text_row *row = &draft->text_rows.items[index];
    const uint32_t room = nmr_text_row_end(draft, index) - row->offset;
    const bool meets_row = (draft->marks[row->offset + room] & NMR_BYTE_ROW) != 0;
    const bool is_open = row->precedes_elision || !meets_row || room > NMR_MAX_INSTRUCTION_SIZE;
    const bool may_fill = !is_open || (!row->precedes_elision && can_end_code(statement));
    if (may_fill && encode_row(rebuilder, row, *statement, room)) {
        return room;
    }
    if (is_open) {
        return encode_open_row(rebuilder, row, statement, room);
    }
    return fail_row(draft, row,
                    row->column.count > 0 ? "is not what the bytes and addresses beside it say"
                                          : "has no encoding that ends at the next address");
}

uint32_t nmr_rebuild_row(nmr_rebuilder *rebuilder, size_t index) {
    nmr_draft *draft = rebuilder->draft;
    nmr_text_row *row = &draft->text_rows.items[index];
    nmr_statement statement;
    if (!parse_row(rebuilder, row, &statement)) {
        return fail_unreadable(draft, row, nmr_text_row_end(draft, index) - row->offset);
    }
    const uint32_t length = encode_any_row(rebuilder, index, &statement);
    const nmr_encoded encoded = {&statement, draft->nmethod->info.address + row->offset,
                                 draft->code + row->offset, length};
    const char *misprint = length > row->column.count
                               ? nmr_misprint_in(&rebuilder->encoder, rebuilder->printer, &encoded)
                               : NULL;
    if (misprint != NULL) {
        memset(draft->code + row->offset, 0, length);
        return fail_row(draft, row, misprint);
    }
    for (uint32_t i = 0; i < length; i++) {
        draft->marks[row->offset + i] |= NMR_BYTE_KNOWN;
    }
    if (length > 0 && statement.symbol.length > 0) {
        name_call(draft, row->offset, statement.symbol);
    }
    return length;
}
