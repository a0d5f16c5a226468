/* AT&T syntax, from binutils, LLVM, Capstone and FCML: `movsbl 0x10(%r11, %rbx), %edx`. */
#include <string.h>

#include "loader/read/scan.h"
#include "loader/read/text/parser.h"

/* Names that are not an Intel name with a suffix. `size` is that of a source in memory. */
static const struct {
    const char *name;
    ZydisMnemonic mnemonic;
    uint8_t size;
} own_names[] = {
    {"cbtw", ZYDIS_MNEMONIC_CBW, 0},     {"cwtl", ZYDIS_MNEMONIC_CWDE, 0},
    {"cltq", ZYDIS_MNEMONIC_CDQE, 0},    {"cwtd", ZYDIS_MNEMONIC_CWD, 0},
    {"cltd", ZYDIS_MNEMONIC_CDQ, 0},     {"cqto", ZYDIS_MNEMONIC_CQO, 0},
    {"movsbw", ZYDIS_MNEMONIC_MOVSX, 1}, {"movsbl", ZYDIS_MNEMONIC_MOVSX, 1},
    {"movsbq", ZYDIS_MNEMONIC_MOVSX, 1}, {"movswl", ZYDIS_MNEMONIC_MOVSX, 2},
    {"movswq", ZYDIS_MNEMONIC_MOVSX, 2}, {"movslq", ZYDIS_MNEMONIC_MOVSXD, 4},
    {"movzbw", ZYDIS_MNEMONIC_MOVZX, 1}, {"movzbl", ZYDIS_MNEMONIC_MOVZX, 1},
    {"movzbq", ZYDIS_MNEMONIC_MOVZX, 1}, {"movzwl", ZYDIS_MNEMONIC_MOVZX, 2},
    {"movzwq", ZYDIS_MNEMONIC_MOVZX, 2},
};

/* The size that a suffix gives to most instructions, and to the x87's integers and reals. */
static const struct suffix {
    const char *letters;
    uint8_t size;
    uint8_t x87_integer;
    uint8_t x87_real;
} suffixes[] = {
    {"ll", 0, 8, 0}, {"l", 4, 4, 8},  {"q", 8, 8, 0},  {"b", 1, 0, 0}, {"w", 2, 2, 0},
    {"x", 16, 0, 0}, {"y", 32, 0, 0}, {"z", 64, 0, 0}, {"s", 0, 2, 4}, {"t", 0, 0, 10},
};

/* Their suffix is the size of the register, and says nothing of the memory operand. */
static const char *const suffixed_by_register[] = {"lea", "*cvt*2si", "*cvt*2usi"};

/* AT&T syntax swaps each of these pairs when the result goes to a register other than st(0). */
static const ZydisMnemonic reversed_pairs[][2] = {
    {ZYDIS_MNEMONIC_FSUB, ZYDIS_MNEMONIC_FSUBR},
    {ZYDIS_MNEMONIC_FSUBP, ZYDIS_MNEMONIC_FSUBRP},
    {ZYDIS_MNEMONIC_FDIV, ZYDIS_MNEMONIC_FDIVR},
    {ZYDIS_MNEMONIC_FDIVP, ZYDIS_MNEMONIC_FDIVRP},
};

/* What follows the opening parenthesis. */
static bool take_address(nmr_parser *parser, nmr_term *term) {
    int64_t scale = 1;
    (void)nmr_parser_take_register(parser, &term->reg);
    if (nmr_parser_take(parser, ",")) {
        (void)nmr_parser_take_register(parser, &term->index);
    }
    if (nmr_parser_take(parser, ",") &&
        (!nmr_parser_take_number(parser, &scale) || scale < 1 || scale > 8)) {
        return false;
    }
    term->scale = term->index != ZYDIS_REGISTER_NONE ? (uint8_t)scale : 0;
    return nmr_parser_take(parser, ")");
}

static bool take_term(nmr_parser *parser, nmr_term *term) {
    (void)nmr_parser_take(parser, "*");
    (void)nmr_parser_take_segment(parser);
    if (nmr_parser_take(parser, "$")) {
        term->kind = NMR_TERM_IMMEDIATE;
        return nmr_parser_take_number(parser, &term->value);
    }
    if (nmr_text_starts_with(parser->text, "%")) {
        term->kind = NMR_TERM_REGISTER;
        return nmr_parser_take_register(parser, &term->reg) && term->reg != ZYDIS_REGISTER_NONE;
    }
    term->kind = NMR_TERM_MEMORY;
    const bool has_displacement = nmr_parser_take_number(parser, &term->value);
    return nmr_parser_take(parser, "(") ? take_address(parser, term) : has_displacement;
}

bool nmr_parse_att_operands(nmr_parser *parser) {
    nmr_statement *statement = parser->statement;
    for (bool more = parser->text.length > 0; more; more = nmr_parser_take(parser, ",")) {
        nmr_text_skip_spaces(&parser->text);
        if (!nmr_text_starts_with(parser->text, "{")) {
            nmr_term term = {0};
            if (statement->term_count == NMR_MAX_TERMS || !take_term(parser, &term)) {
                return false;
            }
            memmove(statement->terms + 1, statement->terms, statement->term_count * sizeof(term));
            statement->terms[0] = term;
            statement->term_count++;
        }
        if (!nmr_parser_take_decorations(parser)) {
            return false;
        }
    }
    return parser->text.length == 0;
}

static bool name_whole(nmr_parser *parser, nmr_text name) {
    nmr_statement *statement = parser->statement;
    if (nmr_parser_name(parser, name)) {
        /* With no vector register, `movq` is a plain move of eight bytes. */
        return statement->mnemonic != ZYDIS_MNEMONIC_MOVQ || nmr_has_vector_term(statement);
    }
    for (size_t i = 0; i < NMR_COUNT(own_names); i++) {
        if (nmr_text_equals(name, own_names[i].name)) {
            statement->mnemonic = own_names[i].mnemonic;
            statement->memory_size = own_names[i].size;
            return true;
        }
    }
    return false;
}

static uint8_t size_given(const struct suffix *suffix, nmr_text stem) {
    if (nmr_text_starts_with(stem, "fi")) {
        return suffix->x87_integer;
    }
    return nmr_text_starts_with(stem, "f") ? suffix->x87_real : suffix->size;
}

static bool name_with_suffix(nmr_parser *parser, nmr_text name, bool is_string) {
    for (size_t i = 0; i < NMR_COUNT(suffixes); i++) {
        if (!nmr_text_ends_with(name, suffixes[i].letters)) {
            continue;
        }
        const nmr_text stem = nmr_text_head(name, name.length - strlen(suffixes[i].letters));
        uint8_t size = size_given(&suffixes[i], stem);
        if (size != 0 && is_string) {
            return nmr_parser_name_string_instruction(parser, stem, size);
        }
        if (size != 0 && name_whole(parser, stem)) {
            for (size_t j = 0; j < NMR_COUNT(suffixed_by_register); j++) {
                size = nmr_text_matches(stem, suffixed_by_register[j]) ? 0 : size;
            }
            parser->statement->memory_size = size;
            return true;
        }
    }
    return false;
}

static void unreverse(nmr_statement *statement) {
    const nmr_term *first = &statement->terms[0];
    for (size_t i = 0; i < NMR_COUNT(reversed_pairs); i++) {
        const bool pops = i % 2 == 1;
        const bool to_other = statement->term_count == 2 && first->reg != ZYDIS_REGISTER_ST0;
        for (size_t side = 0; side < 2 && (pops || to_other); side++) {
            if (statement->mnemonic == reversed_pairs[i][side]) {
                statement->mnemonic = reversed_pairs[i][1 - side];
                return;
            }
        }
    }
}

bool nmr_name_att_instruction(nmr_parser *parser, nmr_text name) {
    /* The form that reads its lengths from rax and rdx has no mnemonic of its own. */
    if (nmr_text_matches(name, "*pcmpestr*q")) {
        return false;
    }
    const bool named = name_with_suffix(parser, name, true) ||
                       nmr_parser_name_string_instruction(parser, name, 0) ||
                       name_whole(parser, name) || name_with_suffix(parser, name, false);
    unreverse(parser->statement);
    return named;
}
