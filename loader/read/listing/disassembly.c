/* The rows of a listing that a disassembler has turned into text, and their way back to bytes. */
#include "emu/instruction.h"
#include "loader/read/listing/parts.h"
#include "loader/read/scan.h"
#include "loader/read/text/encode.h"

enum {
    LONGEST_QUOTE = 80,
};

static bool is_only_prefixes(nmr_text text) {
    return nmr_take_prefixes(&text) != 0 && nmr_text_trim(text).length == 0;
}

uint32_t nmr_read_text_row(nmr_draft *draft, uint32_t offset, nmr_text text) {
    nmr_arena *scratch = &draft->scratch;
    const size_t count = draft->text_rows.count;
    nmr_text_row *last = count > 0 ? &draft->text_rows.items[count - 1] : NULL;
    if (last != NULL && last->offset == offset) {
        return offset;
    }
    const char *copy = nmr_text_copy(scratch, nmr_text_trim(text));
    if (copy == NULL) {
        return offset;
    }
    /* LLVM gives a lock prefix a row of its own. */
    if (last != NULL && offset == last->offset + 1 && is_only_prefixes(last->text)) {
        const char *joined = nmr_arena_format(scratch, "%s %s", last->text.data, copy);
        last->text = joined != NULL ? nmr_text_of(joined) : last->text;
        return last->offset;
    }
    const nmr_text_row row = {.offset = offset, .text = nmr_text_of(copy), .line = draft->line};
    (void)NMR_PUSH(scratch, draft->text_rows, row);
    draft->marks[offset] |= NMR_BYTE_ROW;
    return offset;
}

static void fail_row(nmr_draft *draft, nmr_text_row *row, const char *why) {
    const nmr_text quote = nmr_text_head(row->text, LONGEST_QUOTE);
    const char *failure =
        nmr_arena_format(&draft->nmethod->arena, "`%.*s` %s", (int)quote.length, quote.data, why);
    row->failure = failure != NULL ? failure : why;
}

static void rebuild_row(nmr_draft *draft, nmr_encoder *encoder, nmr_syntax syntax, nmr_text_row *row, uint32_t end) {
    const nmr_nmethod *nmethod = draft->nmethod;
    const bool in_main_code = row->offset < nmethod->stub_offset;
    /* No instruction spans the two sections, so the stub code may be left out. */
    end = in_main_code && end > nmethod->stub_offset ? nmethod->stub_offset : end;
    const uint32_t length = end - row->offset;
    nmr_statement statement;
    const bool parsed = nmr_parse_statement(&encoder->vocabulary, syntax, row->text, &statement) &&
        statement.symbol.length == 0;
    if (length > NMR_MAX_INSTRUCTION_SIZE) {
        fail_row(draft, row, "is followed by lines that are left out");
        if (in_main_code) {
            nmr_draft_defect(draft, row->line, "the listing lacks the code from +0x%x to +0x%x",
                             row->offset, end);
        }
    } else if (!parsed) {
        fail_row(draft, row, "cannot be read as an instruction");
    } else if (!nmr_encode(encoder, &statement, nmethod->info.address + row->offset, length,
                           draft->code + row->offset)) {
        fail_row(draft, row, "has no encoding that ends at the next address");
    } else {
        for (uint32_t offset = row->offset; offset < end; offset++) {
            draft->marks[offset] |= NMR_BYTE_KNOWN;
        }
    }
}

void nmr_close_text_rows(nmr_draft *draft) {
    nmr_text_row *rows = draft->text_rows.items;
    const size_t count = draft->text_rows.count;
    if (count > 0 && rows[0].offset > 0) {
        nmr_draft_defect(draft, rows[0].line, "the listing lacks the code before +0x%x",
                         rows[0].offset);
    }
    nmr_encoder encoder;
    if (nmr_encoder_open(&encoder, &draft->scratch)) {
        nmr_syntax syntax = NMR_SYNTAX_EITHER;
        for (size_t i = 0; i < count && syntax == NMR_SYNTAX_EITHER; i++) {
            syntax = nmr_syntax_shown(&encoder.vocabulary, rows[i].text);
        }
        size_t failures = 0;
        for (size_t i = 0; i < count; i++) {
            rebuild_row(draft, &encoder, syntax, &rows[i],
                        i + 1 < count ? rows[i + 1].offset : draft->nmethod->info.code_size);
            failures += rows[i].failure != NULL;
        }
        if (count > 0 && rows[count - 1].failure != NULL &&
            rows[count - 1].offset < draft->nmethod->stub_offset) {
            nmr_draft_defect(draft, rows[count - 1].line, "the listing is cut short at +0x%x",
                             rows[count - 1].offset);
        }
        if (failures > count / 2) {
            nmr_draft_defect(draft, rows[0].line, "most rows are not x86-64");
        }
    } else {
        draft->scratch.failed = true;
    }
    nmr_encoder_close(&encoder);
}
