/* Finding the address that begins a row, whatever a profiler or other output has put before it. */
#include "loader/read/listing/row.h"

#include <string.h>

#include "loader/read/listing/parts.h"
#include "loader/read/scan.h"

enum {
    SHORTEST_ADDRESS = 8, /* in characters, as are the next two */
    FULL_ADDRESS = 18,
    LABEL_SIZE = 5,
};

static bool take_percentage(nmr_text *text) {
    size_t at = 0;
    while (at < text->length &&
           (nmr_is_digit(text->data[at]) || text->data[at] == '.' || text->data[at] == ',')) {
        at++;
    }
    if (at == 0 || at == text->length || text->data[at] != '%') {
        return false;
    }
    *text = nmr_text_tail(*text, at + 1);
    return true;
}

/* Arrows lie outside ASCII, and become question marks on a console that lacks them. */
static bool is_margin(char c) {
    return nmr_is_blank(c) || (uint8_t)c > INT8_MAX || c == '?' || c == '|';
}

nmr_text nmr_strip_margin(nmr_text line) {
    do {
        while (line.length > 0 && is_margin(line.data[0])) {
            line.data++;
            line.length--;
        }
    } while (take_percentage(&line) || nmr_text_take(&line, "=>"));
    return line;
}

/* gdb names the place after the address, and JDK 8 gives a constant's offset there. */
static bool take_colon(nmr_text *text) {
    if (nmr_text_starts_with(*text, " <")) {
        return nmr_skip_past(text, ">:");
    }
    if (nmr_text_starts_with(*text, " (offset:")) {
        return nmr_skip_past(text, "):");
    }
    return nmr_text_take(text, ":");
}

bool nmr_take_row(nmr_text *text, uint64_t *address) {
    nmr_text line = *text;
    for (size_t at; (at = nmr_text_find(line, "0x")) != NMR_NOT_FOUND;) {
        const nmr_text start = nmr_text_tail(line, at);
        nmr_text rest = start;
        if (nmr_take_hex(&rest, address)) {
            const size_t size = start.length - rest.length;
            const bool is_address =
                size == FULL_ADDRESS ||
                (start.data == text->data && size >= SHORTEST_ADDRESS && size < FULL_ADDRESS);
            if (is_address && take_colon(&rest)) {
                *text = rest;
                return true;
            }
        }
        line = nmr_text_tail(start, 2);
    }
    return false;
}

static bool is_all_hex(nmr_text word) {
    uint64_t number = 0;
    return nmr_text_take_digits(&word, 16, &number) && word.length == 0;
}

static bool is_byte(nmr_text word) {
    return word.length == 2 && is_all_hex(word);
}

/* Longer than any mnemonic that is spelled in hex digits. */
static bool is_number(nmr_text word) {
    return word.length >= SHORTEST_ADDRESS && is_all_hex(word);
}

nmr_row_kind nmr_row_kind_of(nmr_text text) {
    nmr_text word = {0};
    nmr_text_skip_spaces(&text);
    if (nmr_text_starts_with(text, ";")) {
        return NMR_ROW_NOTES;
    }
    if (nmr_text_starts_with(text, "0x")) {
        return NMR_ROW_WORD;
    }
    if (nmr_looks_like_hex(text)) {
        return NMR_ROW_HEX;
    }
    /* A column of bytes may come first. With nothing after it, it is a dump of memory. */
    do {
        if (!nmr_take_token(&text, &word)) {
            return NMR_ROW_OTHER;
        }
    } while (is_byte(word));
    const char first = word.data[0];
    const bool is_mnemonic = (first >= 'a' && first <= 'z') || strchr(".({", first) != NULL;
    return is_mnemonic && !is_number(word) ? NMR_ROW_INSTRUCTION : NMR_ROW_OTHER;
}

bool nmr_is_entry_label(nmr_text line) {
    return nmr_contains(line, "Entry Point]") || nmr_contains(line, "[Instructions begin]") ||
           nmr_contains(line, "[MachCode]");
}

bool nmr_is_stub_label(nmr_text line) {
    return nmr_contains(line, "[Stub Code]") || nmr_contains(line, "[Exception Handler]") ||
           nmr_contains(line, "[Deopt Handler Code]");
}

bool nmr_take_label(nmr_text *text, uint32_t *label) {
    nmr_text digits = nmr_text_head(*text, LABEL_SIZE);
    uint64_t number = 0;
    if (digits.length < LABEL_SIZE || !nmr_text_take(&digits, "L") ||
        !nmr_text_take_digits(&digits, 16, &number) || digits.length > 0) {
        return false;
    }
    *label = (uint32_t)number;
    *text = nmr_text_tail(*text, LABEL_SIZE);
    return true;
}
