/* Recognising the text that FCML and Capstone get wrong with no sign of an error. */
#include "loader/read/text/misprints.h"

#include "loader/read/scan.h"

enum {
    BINUTILS_OPERAND_COLUMN = 7,
    FCML_OPERAND_COLUMN = 8,
    EVEX_PREFIX = 0x62,
};

nmr_printer nmr_printer_shown(nmr_text text) {
    nmr_text operands = text;
    nmr_text mnemonic = {0};
    (void)nmr_take_token(&operands, &mnemonic);
    if (nmr_text_starts_with(operands, "\t\t")) {
        return NMR_PRINTER_CAPSTONE;
    }
    const bool has_tab = nmr_text_starts_with(operands, "\t");
    const bool is_padded = nmr_text_starts_with(operands, "  ");
    nmr_text_skip_spaces(&operands);
    const size_t column = text.length - operands.length;
    if (has_tab || (is_padded && column == BINUTILS_OPERAND_COLUMN) ||
        nmr_contains(operands, "PTR ") || nmr_contains(operands, ", ")) {
        return NMR_PRINTER_OTHER;
    }
    return (is_padded && column == FCML_OPERAND_COLUMN) || nmr_contains(operands, "h]")
               ? NMR_PRINTER_FCML
               : NMR_PRINTER_UNKNOWN;
}

static bool decode(nmr_encoder *encoder, const nmr_encoded *encoded,
                   ZydisDecodedInstruction *decoded) {
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&encoder->decoder, NULL, encoded->bytes,
                                                      encoded->length, decoded));
}

/* Whether the length is more than the text needs, and just what it would be with r12 as index. */
static bool has_room_for_r12(nmr_encoder *encoder, const nmr_encoded *encoded, size_t memory) {
    nmr_statement indexed = *encoded->statement;
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    indexed.terms[memory].index = ZYDIS_REGISTER_R12;
    indexed.terms[memory].scale = 1;
    return nmr_encode(encoder, &indexed, encoded->address, encoded->length, bytes) &&
           nmr_encode(encoder, encoded->statement, encoded->address, encoded->length - 1, bytes);
}

/* FCML drops an index that is r12, and one that has no base: `0x17(,%r9,4)` becomes `0x17`. */
static bool may_lack_index(nmr_encoder *encoder, nmr_printer printer, const nmr_encoded *encoded) {
    for (size_t i = 0; i < encoded->statement->term_count; i++) {
        const nmr_term *term = &encoded->statement->terms[i];
        ZydisDecodedInstruction decoded;
        if (term->kind != NMR_TERM_MEMORY || term->index != ZYDIS_REGISTER_NONE) {
            continue;
        }
        if (term->reg == ZYDIS_REGISTER_NONE) {
            return decode(encoder, encoded, &decoded) &&
                   (decoded.attributes & ZYDIS_ATTRIB_HAS_SIB) != 0;
        }
        return printer == NMR_PRINTER_FCML && term->reg != ZYDIS_REGISTER_RSP &&
               encoded->statement->mnemonic != ZYDIS_MNEMONIC_NOP &&
               has_room_for_r12(encoder, encoded, i);
    }
    return false;
}

/* Capstone 4 swaps the numbers of two registers, or scales a short displacement wrongly. */
static bool is_garbled_evex(nmr_encoder *encoder, const nmr_encoded *encoded) {
    const nmr_text name = nmr_text_of(ZydisMnemonicGetString(encoded->statement->mnemonic));
    ZydisDecodedInstruction decoded;
    if (nmr_text_starts_with(name, "vpmovm2")) {
        return true;
    }
    return (nmr_text_starts_with(name, "vpsllv") || nmr_text_matches(name, "vpsr*v*")) &&
           decode(encoder, encoded, &decoded) && decoded.raw.disp.size == 8 &&
           decoded.raw.disp.value != 0;
}

const char *nmr_misprint_in(nmr_encoder *encoder, nmr_printer printer, const nmr_encoded *encoded) {
    if ((printer == NMR_PRINTER_FCML || printer == NMR_PRINTER_UNKNOWN) &&
        may_lack_index(encoder, printer, encoded)) {
        return "may lack an index register: FCML misprints some";
    }
    if (printer == NMR_PRINTER_CAPSTONE && encoded->bytes[0] == EVEX_PREFIX &&
        is_garbled_evex(encoder, encoded)) {
        return "is a form whose operands Capstone 4 misprints";
    }
    return NULL;
}
