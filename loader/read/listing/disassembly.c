/* The rows of a listing that a disassembler has turned into text, and what they leave out. */
#include <string.h>

#include "emu/instruction.h"
#include "loader/read/listing/parts.h"
#include "loader/read/listing/rebuild.h"
#include "loader/read/scan.h"

enum {
    /* Enough to tell another processor's code, whose mnemonics are partly those of x86. */
    SAMPLED_ROWS = 24,
    MOST_STRAYS = 16,
    LONGEST_STRAY = 128,
};

static nmr_text_row *last_row(const nmr_draft *draft) {
    const size_t count = draft->text_rows.count;
    return count > 0 ? &draft->text_rows.items[count - 1] : NULL;
}

/* A lone `rex` is no such prefix: binutils prints one that the next instruction does not use. */
static bool is_prefix_of(const nmr_text_row *row, uint32_t offset) {
    nmr_text text = row->text;
    return offset == row->offset + nmr_count_lone_prefixes(text) && nmr_take_prefixes(&text) != 0;
}

uint32_t nmr_read_text_row(nmr_draft *draft, uint32_t offset, nmr_text text) {
    nmr_arena *scratch = &draft->scratch;
    nmr_text_row *last = last_row(draft);
    if (last != NULL && last->offset == offset) {
        return offset;
    }
    text = nmr_text_trim(text);
    const nmr_byte_column column = nmr_take_byte_column(&text);
    const char *copy = nmr_text_copy(scratch, text);
    if (copy == NULL) {
        return offset;
    }
    /* LLVM gives a lock prefix a row of its own. */
    if (last != NULL && is_prefix_of(last, offset)) {
        const char *joined = nmr_arena_format(scratch, "%s %s", last->text.data, copy);
        last->column.count = 0;
        last->text = joined != NULL ? nmr_text_of(joined) : last->text;
        return last->offset;
    }
    const nmr_text_row row = {
        .offset = offset,
        .text = nmr_text_of(copy),
        .line = draft->line,
        .column = column,
    };
    (void)NMR_PUSH(scratch, draft->text_rows, row);
    draft->marks[offset] |= NMR_BYTE_ROW;
    return offset;
}

/* What people write for lines that they cut, in any brackets or comment. */
static bool is_elision(nmr_text line) {
    static const char *const starts[] = {"..",    ". . ", "snip", "SNIP",  "Snip",
                                         "skipp", "cut",  "etc",  "\u22ee"};
    static const char *const parts[] = {"omit",      "Omit",       "elided",
                                        "truncated", "left out",   "removed",
                                        "skipped",   "more lines", "\u7701\u7565"};
    bool found = nmr_text_equals(line, ":");
    if (line.length > LONGEST_STRAY || nmr_contains(line, "::") || nmr_contains(line, "{") ||
        nmr_text_starts_with(line, ";*") || nmr_text_starts_with(line, ";;")) {
        return nmr_text_starts_with(line, "...");
    }
    while (line.length > 0 && strchr(" \t;#/*<[(-=~_", line.data[0]) != NULL) {
        line = nmr_text_tail(line, 1);
    }
    for (size_t i = 0; i < NMR_COUNT(starts); i++) {
        found |= nmr_text_starts_with(line, starts[i]);
    }
    for (size_t i = 0; i < NMR_COUNT(parts); i++) {
        found |= nmr_contains(line, parts[i]);
    }
    return found;
}

bool nmr_read_elision(nmr_draft *draft, nmr_text line) {
    nmr_text_row *last = last_row(draft);
    if (last == NULL || !is_elision(nmr_text_trim(line))) {
        return false;
    }
    last->precedes_elision = true;
    return true;
}

void nmr_read_text_remnant(nmr_draft *draft, nmr_text line) {
    nmr_text_row *last = last_row(draft);
    if (last == NULL || last->strays.count == MOST_STRAYS) {
        return;
    }
    line = nmr_text_head(line, nmr_text_find(line, ";"));
    if (line.length <= LONGEST_STRAY &&
        (line.data = nmr_text_copy(&draft->scratch, line)) != NULL) {
        (void)NMR_PUSH(&draft->scratch, last->strays, line);
    }
}

/* Such an instruction has its share of the gap, which a longer form of the row must not fill. */
static bool precedes_unaddressed(const nmr_rebuilder *rebuilder, const nmr_text_row *row) {
    for (size_t i = 0; i < row->strays.count; i++) {
        nmr_statement statement;
        if (nmr_parse_statement(&rebuilder->encoder.vocabulary, rebuilder->syntax,
                                row->strays.items[i], &statement)) {
            return true;
        }
    }
    return false;
}

static void check_gaps(nmr_draft *draft) {
    const nmr_text_row *rows = draft->text_rows.items;
    if (rows[0].offset > 0) {
        nmr_draft_lack(draft, rows[0].line, "the listing lacks the code before +0x%x",
                       rows[0].offset);
    }
    for (size_t i = 0; i < draft->text_rows.count; i++) {
        const uint32_t end = nmr_text_row_end(draft, i);
        if (rows[i].offset < draft->nmethod->stub_offset &&
            end - rows[i].offset > NMR_MAX_INSTRUCTION_SIZE) {
            nmr_draft_lack(draft, rows[i].line, "the listing lacks the code from +0x%x to +0x%x",
                           rows[i].offset, end);
        }
    }
}

static bool is_mostly_readable(const nmr_rebuilder *rebuilder) {
    const nmr_draft *draft = rebuilder->draft;
    const size_t stride = draft->text_rows.count / SAMPLED_ROWS + 1;
    size_t sampled = 0;
    size_t failures = 0;
    for (size_t i = 0; i < draft->text_rows.count; i += stride) {
        nmr_statement statement;
        sampled++;
        failures += !nmr_parse_statement(&rebuilder->encoder.vocabulary, rebuilder->syntax,
                                         draft->text_rows.items[i].text, &statement);
    }
    return failures <= sampled / 2;
}

/* The rows whose address gap is in doubt decide whether code is missing. */
static void check_open_ends(nmr_rebuilder *rebuilder) {
    nmr_draft *draft = rebuilder->draft;
    for (size_t i = 0; i < draft->text_rows.count; i++) {
        nmr_text_row *row = &draft->text_rows.items[i];
        const uint32_t end = nmr_text_row_end(draft, i);
        row->precedes_elision |= precedes_unaddressed(rebuilder, row);
        const bool is_last = i + 1 == draft->text_rows.count;
        if ((is_last || row->precedes_elision) && row->offset < draft->nmethod->stub_offset &&
            row->offset + nmr_rebuild_row(rebuilder, i) < end) {
            nmr_draft_lack(draft, row->line,
                           is_last ? "the listing is cut short at +0x%x"
                                   : "lines are left out after +0x%x",
                           row->offset);
        }
    }
}

void nmr_close_text_rows(nmr_draft *draft) {
    if (draft->text_rows.count == 0) {
        return;
    }
    check_gaps(draft);
    nmr_rebuilder rebuilder;
    if (nmr_rebuilder_open(&rebuilder, draft)) {
        check_open_ends(&rebuilder);
        if (!is_mostly_readable(&rebuilder)) {
            nmr_draft_defect(draft, draft->text_rows.items[0].line, "most rows are not x86-64");
        }
        for (size_t i = 0; i < draft->text_rows.count; i++) {
            (void)nmr_rebuild_row(&rebuilder, i);
        }
    }
    nmr_rebuilder_close(&rebuilder);
}
