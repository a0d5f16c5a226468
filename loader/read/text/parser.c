/* The parts of an instruction's text that both syntaxes write alike. */
#include "loader/read/text/parser.h"

#include "loader/read/scan.h"

/* The segments that mean something in 64-bit code, then those that do not. */
static const struct {
    const char *text;
    ZydisInstructionAttributes attribute;
} segments[] = {
    {"fs:", ZYDIS_ATTRIB_HAS_SEGMENT_FS},
    {"gs:", ZYDIS_ATTRIB_HAS_SEGMENT_GS},
    {"cs:", 0},
    {"ds:", 0},
    {"es:", 0},
    {"ss:", 0},
};

static const struct {
    const char *text;
    ZydisRoundingMode mode;
} roundings[] = {
    {"rn-sae", ZYDIS_ROUNDING_MODE_RN},   {"rd-sae", ZYDIS_ROUNDING_MODE_RD},
    {"ru-sae", ZYDIS_ROUNDING_MODE_RU},   {"rz-sae", ZYDIS_ROUNDING_MODE_RZ},
    {"sae", ZYDIS_ROUNDING_MODE_INVALID},
};

/* By the size of an element: 1, 2, 4 and 8 bytes. */
static const struct {
    const char *stem;
    ZydisMnemonic mnemonics[4];
} string_instructions[] = {
    {"stos",
     {ZYDIS_MNEMONIC_STOSB, ZYDIS_MNEMONIC_STOSW, ZYDIS_MNEMONIC_STOSD, ZYDIS_MNEMONIC_STOSQ}},
    {"scas",
     {ZYDIS_MNEMONIC_SCASB, ZYDIS_MNEMONIC_SCASW, ZYDIS_MNEMONIC_SCASD, ZYDIS_MNEMONIC_SCASQ}},
    {"movs",
     {ZYDIS_MNEMONIC_MOVSB, ZYDIS_MNEMONIC_MOVSW, ZYDIS_MNEMONIC_MOVSD, ZYDIS_MNEMONIC_MOVSQ}},
    {"cmps",
     {ZYDIS_MNEMONIC_CMPSB, ZYDIS_MNEMONIC_CMPSW, ZYDIS_MNEMONIC_CMPSD, ZYDIS_MNEMONIC_CMPSQ}},
    {"lods",
     {ZYDIS_MNEMONIC_LODSB, ZYDIS_MNEMONIC_LODSW, ZYDIS_MNEMONIC_LODSD, ZYDIS_MNEMONIC_LODSQ}},
};

bool nmr_parser_take(nmr_parser *parser, const char *token) {
    nmr_text_skip_spaces(&parser->text);
    return nmr_text_take(&parser->text, token);
}

static nmr_text take_word(nmr_text *text) {
    size_t length = 0;
    while (length < text->length && (nmr_is_digit(text->data[length]) ||
                                     (text->data[length] >= 'a' && text->data[length] <= 'z'))) {
        length++;
    }
    const nmr_text word = nmr_text_head(*text, length);
    *text = nmr_text_tail(*text, length);
    return word;
}

bool nmr_parser_take_number(nmr_parser *parser, int64_t *number) {
    nmr_text_skip_spaces(&parser->text);
    nmr_text rest = parser->text;
    const bool negative = nmr_text_take(&rest, "-");
    nmr_text digits = take_word(&rest);
    if (digits.length == 0 || !nmr_is_digit(digits.data[0])) {
        return false;
    }
    const bool has_suffix = nmr_text_ends_with(digits, "h");
    digits.length -= has_suffix;
    const uint32_t radix = has_suffix || nmr_text_take(&digits, "0x") ? 16 : 10;
    uint64_t magnitude = 0;
    if (!nmr_text_take_digits(&digits, radix, &magnitude) || digits.length > 0) {
        return false;
    }
    *number = (int64_t)(negative ? 0 - magnitude : magnitude);
    parser->text = rest;
    return true;
}

bool nmr_parser_take_register(nmr_parser *parser, ZydisRegister *reg) {
    nmr_text_skip_spaces(&parser->text);
    nmr_text rest = parser->text;
    (void)nmr_text_take(&rest, "%");
    const nmr_text name = take_word(&rest);
    ZydisRegister found = nmr_register_named(parser->vocabulary, name);
    /* FCML has AMD's old names for the low bytes. */
    if (found == ZYDIS_REGISTER_NONE && nmr_text_matches(name, "r*l")) {
        const ZydisRegister whole =
            nmr_register_named(parser->vocabulary, nmr_text_head(name, name.length - 1));
        if (whole >= ZYDIS_REGISTER_R8 && whole <= ZYDIS_REGISTER_R15) {
            found = (ZydisRegister)(ZYDIS_REGISTER_R8B + (whole - ZYDIS_REGISTER_R8));
        }
    } else if (nmr_text_equals(name, "st")) {
        uint64_t number = 0;
        if (nmr_text_take(&rest, "(") &&
            !(nmr_text_take_digits(&rest, 8, &number) && number < 8 && nmr_text_take(&rest, ")"))) {
            return false;
        }
        found = (ZydisRegister)(ZYDIS_REGISTER_ST0 + number);
    }
    if (found == ZYDIS_REGISTER_NONE && !nmr_text_equals(name, "riz")) {
        return false;
    }
    *reg = found;
    parser->text = rest;
    return true;
}

bool nmr_parser_take_segment(nmr_parser *parser) {
    nmr_text_skip_spaces(&parser->text);
    nmr_text rest = parser->text;
    (void)nmr_text_take(&rest, "%");
    for (size_t i = 0; rest.length > 2 && rest.data[2] == ':' && i < NMR_COUNT(segments); i++) {
        if (nmr_text_take(&rest, segments[i].text)) {
            parser->statement->prefixes |= segments[i].attribute;
            parser->text = rest;
            return true;
        }
    }
    return false;
}

static bool take_decoration(nmr_parser *parser) {
    nmr_statement *statement = parser->statement;
    for (size_t i = 0; i < NMR_COUNT(roundings); i++) {
        if (nmr_parser_take(parser, roundings[i].text)) {
            statement->rounding = roundings[i].mode;
            statement->suppresses_exceptions = true;
            return true;
        }
    }
    uint64_t count = 0;
    if (nmr_parser_take(parser, "z")) {
        statement->zeroing = true;
        return true;
    }
    if (nmr_parser_take(parser, "1to")) {
        const bool valid = nmr_text_take_digits(&parser->text, 10, &count) && count > 1;
        statement->broadcast = (uint8_t)count;
        return valid && count <= UINT8_MAX;
    }
    return nmr_parser_take_register(parser, &statement->mask);
}

bool nmr_parser_take_decorations(nmr_parser *parser) {
    while (nmr_parser_take(parser, "{")) {
        if (!take_decoration(parser) || !nmr_parser_take(parser, "}")) {
            return false;
        }
    }
    return true;
}

bool nmr_parser_name(nmr_parser *parser, nmr_text name) {
    nmr_statement *statement = parser->statement;
    int32_t predicate = -1;
    statement->mnemonic = nmr_mnemonic_named(parser->vocabulary, name, &predicate);
    if (predicate >= 0) {
        if (statement->term_count == NMR_MAX_TERMS) {
            return false;
        }
        statement->terms[statement->term_count++] =
            (nmr_term){.kind = NMR_TERM_IMMEDIATE, .value = predicate};
    }
    return statement->mnemonic != ZYDIS_MNEMONIC_INVALID;
}

/* With a 32-bit address, or a vector register, it is another instruction. */
static bool is_string_operand(const nmr_term *term) {
    if (term->kind == NMR_TERM_MEMORY) {
        return (term->reg == ZYDIS_REGISTER_RSI || term->reg == ZYDIS_REGISTER_RDI) &&
               term->index == ZYDIS_REGISTER_NONE && term->value == 0;
    }
    return term->kind == NMR_TERM_REGISTER &&
           ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, term->reg) ==
               ZYDIS_REGISTER_RAX;
}

bool nmr_parser_name_string_instruction(nmr_parser *parser, nmr_text stem, uint32_t size) {
    nmr_statement *statement = parser->statement;
    size_t kind = 0;
    while (kind < NMR_COUNT(string_instructions) &&
           !nmr_text_equals(stem, string_instructions[kind].stem)) {
        kind++;
    }
    if (kind == NMR_COUNT(string_instructions)) {
        return false;
    }
    for (size_t i = 0; i < statement->term_count; i++) {
        if (!is_string_operand(&statement->terms[i])) {
            return false;
        }
        size = size != 0 ? size : nmr_register_size(&statement->terms[i]);
    }
    /* The byte forms ignore REX.W: `rex.W stos %al` stores one byte at a time. */
    for (size_t i = 0; i < NMR_COUNT(string_instructions[kind].mnemonics); i++) {
        if (size == 1U << i) {
            statement->mnemonic = string_instructions[kind].mnemonics[i];
            statement->term_count = 0;
            statement->memory_size = 0;
            return true;
        }
    }
    return false;
}
