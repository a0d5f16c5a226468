/*
 * The rows of a [MachCode] listing: `4881 ec18 | 0000 0048`.
 *
 * The JVM writes a row in many pieces, so the program's own output can land inside one. A row's
 * layout is fixed and the next address gives its length, which shows both that it was cut and how
 * its two parts fit together.
 */
#include <string.h>

#include "loader/read/listing/parts.h"
#include "loader/read/scan.h"

enum {
    ROW_SIZE = 32,
    UNIT_TEXT_SIZE = 12,
};

static const char unit_layout[UNIT_TEXT_SIZE + 1] = "xxxx xxxx | ";
static const uint8_t byte_columns[NMR_HEX_UNIT] = {0, 2, 5, 7};

static size_t column_of(uint32_t byte) {
    return (size_t)(byte / NMR_HEX_UNIT) * UNIT_TEXT_SIZE + byte_columns[byte % NMR_HEX_UNIT];
}

static size_t text_size_of(uint32_t count) {
    return column_of(count - 1) + 2;
}

/* How much of the text follows the layout of a row. */
static size_t regular_length(const char *text, size_t length) {
    size_t at = 0;
    for (; at < length; at++) {
        const char expected = unit_layout[at % UNIT_TEXT_SIZE];
        if (expected == 'x' ? !nmr_is_hex_digit(text[at]) : text[at] != expected) {
            break;
        }
    }
    return at;
}

bool nmr_looks_like_hex(nmr_text text) {
    return regular_length(text.data, text.length) >= text_size_of(NMR_HEX_UNIT);
}

static uint32_t digit_value(char c) {
    return (uint32_t)(nmr_is_digit(c) ? c - '0' : c - 'a' + 10);
}

static void store(nmr_draft *draft, const char *text, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const char *digits = text + column_of(i);
        const uint32_t offset = draft->hex.offset + i;
        draft->code[offset] = (uint8_t)(digit_value(digits[0]) << 4 | digit_value(digits[1]));
        draft->marks[offset] |= NMR_BYTE_KNOWN;
    }
}

/* Whether the head holds all the bytes. Output of digits alone could pass for the last of them. */
static bool is_whole(nmr_hex_row *row, uint32_t count) {
    const size_t size = text_size_of(count);
    const size_t regular = regular_length(row->head, row->head_length);
    if (regular < size || (regular > size + strlen(" | ") && row->tail_count == 0)) {
        return false;
    }
    const bool ends_in_space = row->head_length > size && row->head[size] == ' ';
    if (!ends_in_space && row->tail_count > 0 &&
        (row->rows_end_in_space || row->head_length > size)) {
        return false;
    }
    row->rows_end_in_space = ends_in_space;
    return true;
}

static bool rejoin(nmr_hex_row *row, uint32_t count) {
    const size_t size = text_size_of(count);
    if (row->tail_count != 1 || row->tail_length > size) {
        return false;
    }
    const size_t cut = size - row->tail_length;
    char joined[NMR_HEX_ROW_TEXT_SIZE];
    memcpy(joined, row->head, cut);
    memcpy(joined + cut, row->tail, row->tail_length);
    if (row->head_length < cut || regular_length(joined, size) != size) {
        return false;
    }
    memcpy(row->head, joined, size);
    return true;
}

/* The bytes that are certain in a row that is not whole: the units that a space ends. */
static uint32_t certain_count(const nmr_hex_row *row) {
    const size_t regular = regular_length(row->head, row->head_length);
    const size_t units = (regular + strlen("| ")) / UNIT_TEXT_SIZE;
    return row->tail_count > 0 ? 0 : (uint32_t)units * NMR_HEX_UNIT;
}

/* Settles the bytes up to `end`, and says how far they are known. */
static uint32_t settle(nmr_draft *draft, uint32_t end) {
    nmr_hex_row *row = &draft->hex;
    const uint32_t count = end - row->offset;
    const bool pending = row->pending;
    row->pending = false;
    if (!pending || count == 0) {
        return row->offset;
    }
    if (count <= ROW_SIZE && (is_whole(row, count) || rejoin(row, count))) {
        store(draft, row->head, count);
        return end;
    }
    const uint32_t certain = certain_count(row);
    if (certain >= count) {
        return row->offset;
    }
    store(draft, row->head, certain);
    return row->offset + certain;
}

void nmr_read_hex_row(nmr_draft *draft, uint32_t offset, nmr_text text) {
    nmr_hex_row *row = &draft->hex;
    const uint64_t line =
        row->pending && offset - row->offset <= ROW_SIZE ? row->line : draft->line;
    const uint32_t known = settle(draft, offset);
    if (known < offset && known < draft->nmethod->stub_offset) {
        nmr_draft_lack(draft, line, "the bytes from +0x%x to +0x%x are missing or damaged", known,
                       offset);
    }
    const nmr_text head = nmr_text_head(text, sizeof(row->head));
    row->pending = true;
    row->offset = offset;
    row->line = draft->line;
    row->head_length = head.length;
    row->tail_count = 0;
    memcpy(row->head, head.data, head.length);
}

void nmr_read_hex_remnant(nmr_draft *draft, nmr_text line) {
    nmr_hex_row *row = &draft->hex;
    if (!row->pending) {
        return;
    }
    const nmr_text trimmed = nmr_text_trim(line);
    /* A piece begins with a whole byte or a separator. */
    if (trimmed.data[0] != '|' && (trimmed.length < 2 || !nmr_is_hex_digit(trimmed.data[0]) ||
                                   !nmr_is_hex_digit(trimmed.data[1]))) {
        return;
    }
    const nmr_text tail =
        nmr_text_head((nmr_text){line.data, (size_t)(trimmed.data - line.data) + trimmed.length},
                      sizeof(row->tail));
    row->rows_end_in_space |= nmr_text_ends_with(line, " ");
    row->tail_count++;
    row->tail_length = tail.length;
    memcpy(row->tail, tail.data, tail.length);
}

void nmr_close_hex_rows(nmr_draft *draft) {
    const nmr_nmethod *nmethod = draft->nmethod;
    const uint32_t known = settle(draft, nmethod->info.code_size);
    if (known < nmethod->stub_offset) {
        nmr_draft_lack(draft, draft->last_line,
                       "the listing is cut short: it has %u of the %u bytes of main code", known,
                       nmethod->stub_offset);
    }
}
