/* Intel syntax, from binutils, LLVM, Capstone and FCML: `movsx edx, byte ptr [r11 + rbx + 10h]`. */
#include "loader/read/scan.h"
#include "loader/read/text/parser.h"

static const struct {
    const char *word;
    uint8_t size;
} sizes[] = {
    {"dword ", 4},    {"qword ", 8},    {"byte ", 1},   {"word ", 2},    {"xmmword ", 16},
    {"ymmword ", 32}, {"zmmword ", 64}, {"oword ", 16}, {"dqword ", 16}, {"qqword ", 32},
    {"mmword ", 8},   {"tbyte ", 10},   {"xword ", 10}, {"tword ", 10},
};

static const char element_letters[] = "bwdq";

static bool take_size(nmr_parser *parser) {
    nmr_statement *statement = parser->statement;
    for (size_t i = 0; i < NMR_COUNT(sizes); i++) {
        if (nmr_parser_take(parser, sizes[i].word)) {
            statement->memory_size = sizes[i].size;
            if (nmr_parser_take(parser, "bcst")) {
                statement->broadcast = NMR_BROADCAST_TO_ALL;
            }
            (void)nmr_parser_take(parser, "ptr");
            return true;
        }
    }
    return false;
}

/* A number, a register, or a register and its scale in either order. */
static bool take_summand(nmr_parser *parser, bool negative, nmr_term *term) {
    int64_t number = 1;
    const bool number_first = nmr_parser_take_number(parser, &number);
    if (number_first && !nmr_parser_take(parser, "*")) {
        const uint64_t addend = negative ? 0 - (uint64_t)number : (uint64_t)number;
        term->value = (int64_t)((uint64_t)term->value + addend);
        return true;
    }
    ZydisRegister reg = ZYDIS_REGISTER_NONE;
    if (negative || !nmr_parser_take_register(parser, &reg)) {
        return false;
    }
    const bool scale_follows = !number_first && nmr_parser_take(parser, "*");
    if ((scale_follows && !nmr_parser_take_number(parser, &number)) || number < 1 || number > 8) {
        return false;
    }
    const nmr_term as_term = {.reg = reg};
    if (!number_first && !scale_follows && term->reg == ZYDIS_REGISTER_NONE &&
        nmr_register_size(&as_term) <= sizeof(uint64_t)) {
        term->reg = reg;
        term->may_be_index = true;
        return true;
    }
    if (term->index != ZYDIS_REGISTER_NONE) {
        return false;
    }
    term->index = reg;
    term->scale = reg != ZYDIS_REGISTER_NONE ? (uint8_t)number : 0;
    return true;
}

/* What follows the opening bracket. */
static bool take_address(nmr_parser *parser, nmr_term *term) {
    (void)nmr_parser_take_segment(parser);
    bool negative = false;
    do {
        if (!take_summand(parser, negative, term)) {
            return false;
        }
        negative = nmr_parser_take(parser, "-");
    } while (negative || nmr_parser_take(parser, "+"));
    return nmr_parser_take(parser, "]");
}

static bool take_term(nmr_parser *parser, nmr_term *term) {
    (void)nmr_parser_take(parser, "indirect ");
    const bool has_size = take_size(parser);
    const bool has_segment = nmr_parser_take_segment(parser);
    if (nmr_parser_take(parser, "[")) {
        term->kind = NMR_TERM_MEMORY;
        return take_address(parser, term);
    }
    if (nmr_parser_take_number(parser, &term->value)) {
        term->kind = has_size || has_segment ? NMR_TERM_MEMORY : NMR_TERM_IMMEDIATE;
        return true;
    }
    term->kind = NMR_TERM_REGISTER;
    return !has_size && !has_segment && nmr_parser_take_register(parser, &term->reg) &&
           term->reg != ZYDIS_REGISTER_NONE;
}

bool nmr_parse_intel_operands(nmr_parser *parser) {
    nmr_statement *statement = parser->statement;
    for (bool more = parser->text.length > 0; more; more = nmr_parser_take(parser, ",")) {
        nmr_text_skip_spaces(&parser->text);
        if (!nmr_text_starts_with(parser->text, "{") &&
            (statement->term_count == NMR_MAX_TERMS ||
             !take_term(parser, &statement->terms[statement->term_count++]))) {
            return false;
        }
        if (!nmr_parser_take_decorations(parser)) {
            return false;
        }
    }
    return parser->text.length == 0;
}

bool nmr_name_intel_instruction(nmr_parser *parser, nmr_text name) {
    const nmr_text stem = nmr_text_head(name, name.length - 1);
    for (uint32_t i = 0; element_letters[i] != '\0'; i++) {
        if (element_letters[i] == name.data[stem.length] &&
            nmr_parser_name_string_instruction(parser, stem, 1U << i)) {
            return true;
        }
    }
    /* Capstone keeps a suffix of AT&T syntax on some conversions. */
    if (nmr_text_matches(name, "vcvt*x")) {
        return nmr_parser_name(parser, name) || nmr_parser_name(parser, stem);
    }
    return nmr_parser_name_string_instruction(parser, name, parser->statement->memory_size) ||
           nmr_parser_name(parser, name);
}
