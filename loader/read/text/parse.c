/* From the text of one instruction, in any dialect, to a statement. */
#include "loader/read/scan.h"
#include "loader/read/text/parser.h"

enum {
    LONGEST_TEXT = 256,
};

static const char *const branch_stems[] = {"j", "call", "loop", "xbegin"};

/* The disassembler's own, and those with which people point at a row. */
static const char *const comment_starts[] = {"#", "//", "/*", "<-", "<=", " <<", "\u2190"};

static nmr_text without_comment(nmr_text text) {
    for (size_t i = 0; i < NMR_COUNT(comment_starts); i++) {
        text = nmr_text_head(text, nmr_text_find(text, comment_starts[i]));
    }
    return nmr_text_trim(text);
}

/* Empty when it is too long to be an instruction. */
static nmr_text in_lower_case(nmr_text text, char buffer[LONGEST_TEXT]) {
    const size_t length = text.length <= LONGEST_TEXT ? text.length : 0;
    for (size_t i = 0; i < length; i++) {
        const char c = text.data[i];
        buffer[i] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    }
    return (nmr_text){buffer, length};
}

static bool is_branch(nmr_text name) {
    for (size_t i = 0; i < NMR_COUNT(branch_stems); i++) {
        if (nmr_text_starts_with(name, branch_stems[i])) {
            return true;
        }
    }
    return false;
}

nmr_syntax nmr_syntax_shown(const nmr_vocabulary *vocabulary, nmr_text text) {
    char buffer[LONGEST_TEXT];
    nmr_statement statement = {0};
    nmr_parser parser = {vocabulary, in_lower_case(without_comment(text), buffer), &statement};
    nmr_text name;
    ZydisRegister reg = ZYDIS_REGISTER_NONE;
    (void)nmr_take_prefixes(&parser.text);
    if (!nmr_take_token(&parser.text, &name)) {
        return NMR_SYNTAX_EITHER;
    }
    if (nmr_contains(parser.text, "%")) {
        return NMR_SYNTAX_ATT;
    }
    return nmr_contains(parser.text, "ptr ") || nmr_parser_take(&parser, "[") ||
                   nmr_parser_take(&parser, "indirect ") || nmr_parser_take_register(&parser, &reg)
               ? NMR_SYNTAX_INTEL
               : NMR_SYNTAX_EITHER;
}

/* A number, alone, before `<symbol>` or after `symbol+offset`. */
static bool take_target(nmr_parser parser, int64_t *target) {
    const size_t symbol = nmr_text_find(parser.text, " <");
    nmr_text digits = nmr_text_head(parser.text, symbol);
    uint64_t address = 0;
    if (symbol != NMR_NOT_FOUND && nmr_text_take_digits(&digits, 16, &address) &&
        digits.length == 0) {
        *target = (int64_t)address;
        return true;
    }
    if (nmr_parser_take_number(&parser, target)) {
        return parser.text.length == 0 || nmr_parser_take(&parser, "<") ||
               nmr_parser_take(&parser, "= ");
    }
    nmr_text last = nmr_text_tail(parser.text, nmr_find_last(parser.text, " 0x"));
    nmr_text_skip_spaces(&last);
    const bool found = nmr_take_hex(&last, &address) && last.length == 0;
    *target = (int64_t)address;
    return found;
}

/* HotSpot writes `Stub::name` for the start of a stub, and `Stub::name+8` for a place inside. */
static bool is_symbol(nmr_text operand) {
    return nmr_contains(operand, "::") && !nmr_contains(operand, "+") &&
           !nmr_contains(operand, "[") && !nmr_contains(operand, "%");
}

static bool take_operands(nmr_parser *parser, nmr_syntax syntax, nmr_text name,
                          nmr_text as_written) {
    nmr_statement *statement = parser->statement;
    int64_t target = 0;
    if (is_branch(name)) {
        const bool has_address = take_target(*parser, &target);
        if (has_address || is_symbol(parser->text)) {
            statement->terms[statement->term_count++] =
                (nmr_term){.kind = NMR_TERM_TARGET, .value = has_address ? target : 0};
            statement->symbol = has_address ? (nmr_text){0} : as_written;
            return true;
        }
    }
    return syntax == NMR_SYNTAX_INTEL ? nmr_parse_intel_operands(parser)
                                      : nmr_parse_att_operands(parser);
}

bool nmr_parse_statement(const nmr_vocabulary *vocabulary, nmr_syntax syntax, nmr_text text,
                         nmr_statement *statement) {
    char buffer[LONGEST_TEXT];
    text = without_comment(text);
    nmr_parser parser = {vocabulary, in_lower_case(text, buffer), statement};
    /* JITWatch stops at the dot of `rep rex.W stos`. HotSpot emits nothing else that starts so. */
    if (nmr_text_equals(parser.text, "rep rex")) {
        *statement =
            (nmr_statement){.mnemonic = ZYDIS_MNEMONIC_STOSB, .prefixes = ZYDIS_ATTRIB_HAS_REP};
        return true;
    }
    *statement = (nmr_statement){0};
    while (nmr_parser_take(&parser, "cs ")) {
        statement->padding++;
    }
    statement->prefixes = nmr_take_prefixes(&parser.text);
    nmr_text name;
    if (!nmr_take_token(&parser.text, &name)) {
        return false;
    }
    nmr_text_skip_spaces(&parser.text);
    const nmr_text operands = nmr_text_tail(text, text.length - parser.text.length);
    if (!take_operands(&parser, syntax, name, operands) ||
        !(syntax == NMR_SYNTAX_INTEL ? nmr_name_intel_instruction(&parser, name)
                                     : nmr_name_att_instruction(&parser, name))) {
        return false;
    }
    nmr_normalise_statement(statement);
    return true;
}
