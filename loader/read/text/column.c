/* Reading the column of bytes before an instruction. */
#include "loader/read/text/column.h"

#include "loader/read/scan.h"

/* Those that are an even number of hex digits. */
static const char *const hex_mnemonics[] = {"adcb", "addb", "decb", "fadd"};

static bool append_bytes(nmr_byte_column *column, nmr_text word) {
    nmr_byte_column longer = *column;
    if (word.length % 2 != 0) {
        return false;
    }
    for (size_t i = 0; i < NMR_COUNT(hex_mnemonics); i++) {
        if (nmr_text_equals(word, hex_mnemonics[i])) {
            return false;
        }
    }
    for (; word.length > 0; word = nmr_text_tail(word, 2)) {
        nmr_text digits = nmr_text_head(word, 2);
        uint64_t byte = 0;
        if (longer.count == ZYDIS_MAX_INSTRUCTION_LENGTH ||
            !nmr_text_take_digits(&digits, 16, &byte) || digits.length > 0) {
            return false;
        }
        longer.bytes[longer.count++] = (uint8_t)byte;
    }
    *column = longer;
    return true;
}

nmr_byte_column nmr_take_byte_column(nmr_text *text) {
    nmr_byte_column column = {0};
    nmr_text rest = *text;
    nmr_text word;
    while (nmr_take_token(&rest, &word) &&
           (nmr_text_equals(word, "|") || append_bytes(&column, word))) {
        *text = rest;
    }
    nmr_text_skip_spaces(text);
    return column;
}
