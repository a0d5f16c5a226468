/* AT&T syntax as LLVM prints it: `movsbl 0x10(%r11, %rbx), %edx`. */
#include <string.h>

#include "loader/read/scan.h"
#include "loader/read/text/statement.h"

/* Names that are not an Intel name with a suffix. `size` is that of a source in memory. */
static const struct {
    const char *name;
    ZydisMnemonic mnemonic;
    uint8_t size;
} own_names[] = {
    {"cbtw", ZYDIS_MNEMONIC_CBW, 0},     {"cwtl", ZYDIS_MNEMONIC_CWDE, 0},
    {"cltq", ZYDIS_MNEMONIC_CDQE, 0},    {"cwtd", ZYDIS_MNEMONIC_CWD, 0},
    {"cltd", ZYDIS_MNEMONIC_CDQ, 0},     {"cqto", ZYDIS_MNEMONIC_CQO, 0},
    {"movabs", ZYDIS_MNEMONIC_MOV, 0},   {"sal", ZYDIS_MNEMONIC_SHL, 0},
    {"movsbw", ZYDIS_MNEMONIC_MOVSX, 1}, {"movsbl", ZYDIS_MNEMONIC_MOVSX, 1},
    {"movsbq", ZYDIS_MNEMONIC_MOVSX, 1}, {"movswl", ZYDIS_MNEMONIC_MOVSX, 2},
    {"movswq", ZYDIS_MNEMONIC_MOVSX, 2}, {"movslq", ZYDIS_MNEMONIC_MOVSXD, 4},
    {"movzbw", ZYDIS_MNEMONIC_MOVZX, 1}, {"movzbl", ZYDIS_MNEMONIC_MOVZX, 1},
    {"movzbq", ZYDIS_MNEMONIC_MOVZX, 1}, {"movzwl", ZYDIS_MNEMONIC_MOVZX, 2},
    {"movzwq", ZYDIS_MNEMONIC_MOVZX, 2},
};

static const struct {
    char letter;
    uint8_t size;
} suffixes[] = {
    {'b', 1}, {'w', 2}, {'l', 4}, {'q', 8}, {'x', 16}, {'y', 32}, {'z', 64},
};

/* By the size of an element: b, w, l and q, as in `suffixes`. */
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

/* The segments that mean something in 64-bit code, then those that do not. */
static const struct {
    const char *text;
    ZydisInstructionAttributes attribute;
} segments[] = {
    {"%fs:", ZYDIS_ATTRIB_HAS_SEGMENT_FS},
    {"%gs:", ZYDIS_ATTRIB_HAS_SEGMENT_GS},
    {"%cs:", 0},
    {"%ds:", 0},
    {"%es:", 0},
};

typedef struct parser {
    const nmr_vocabulary *vocabulary;
    nmr_text text;
    nmr_statement *statement;
    bool indirect;
} parser;

static bool take(parser *p, const char *token) {
    nmr_text_skip_spaces(&p->text);
    return nmr_text_take(&p->text, token);
}

static nmr_text take_name(nmr_text *text) {
    size_t length = 0;
    while (length < text->length && (nmr_is_digit(text->data[length]) ||
                                     (text->data[length] >= 'a' && text->data[length] <= 'z'))) {
        length++;
    }
    const nmr_text name = nmr_text_head(*text, length);
    *text = nmr_text_tail(*text, length);
    return name;
}

/* True also when no register is there. `%riz` is the index that stands for none. */
static bool take_optional_register(parser *p, ZydisRegister *reg) {
    if (!take(p, "%")) {
        return true;
    }
    const nmr_text name = take_name(&p->text);
    *reg = nmr_register_named(p->vocabulary, name);
    return *reg != ZYDIS_REGISTER_NONE || nmr_text_equals(name, "riz");
}

/* What follows the opening parenthesis. */
static bool take_address(parser *p, nmr_term *term) {
    int64_t scale = 1;
    if (!take_optional_register(p, &term->reg) ||
        (take(p, ",") && !take_optional_register(p, &term->index))) {
        return false;
    }
    if (take(p, ",")) {
        nmr_text_skip_spaces(&p->text);
        if (!nmr_text_take_integer(&p->text, &scale) || scale < 1 || scale > 8) {
            return false;
        }
    }
    term->scale = term->index != ZYDIS_REGISTER_NONE ? (uint8_t)scale : 0;
    return take(p, ")");
}

static bool take_term(parser *p, nmr_term *term) {
    p->indirect |= take(p, "*");
    for (size_t i = 0; i < NMR_COUNT(segments); i++) {
        p->statement->prefixes |= take(p, segments[i].text) ? segments[i].attribute : 0;
    }
    if (take(p, "$")) {
        term->kind = NMR_TERM_IMMEDIATE;
        return nmr_text_take_integer(&p->text, &term->value);
    }
    if (nmr_text_starts_with(p->text, "%")) {
        term->kind = NMR_TERM_REGISTER;
        return take_optional_register(p, &term->reg) && term->reg != ZYDIS_REGISTER_NONE;
    }
    term->kind = NMR_TERM_MEMORY;
    const bool has_displacement = nmr_text_take_integer(&p->text, &term->value);
    return take(p, "(") ? take_address(p, term) : has_displacement;
}

/* `{%k1}`, `{z}` and `{1to16}`. */
static bool take_decorations(parser *p) {
    nmr_statement *statement = p->statement;
    while (take(p, "{")) {
        uint64_t count = 0;
        if (take(p, "z")) {
            statement->zeroing = true;
        } else if (take(p, "1to") && nmr_text_take_digits(&p->text, 10, &count) &&
                   count <= UINT8_MAX) {
            statement->broadcast = (uint8_t)count;
        } else if (!take_optional_register(p, &statement->mask)) {
            return false;
        }
        if (!take(p, "}")) {
            return false;
        }
    }
    return true;
}

static bool take_terms(parser *p) {
    nmr_statement *statement = p->statement;
    nmr_text_skip_spaces(&p->text);
    for (bool more = p->text.length > 0; more; more = take(p, ",")) {
        nmr_term term = {0};
        if (statement->term_count == NMR_MAX_TERMS || !take_term(p, &term) ||
            !take_decorations(p)) {
            return false;
        }
        memmove(statement->terms + 1, statement->terms, statement->term_count * sizeof(term));
        statement->terms[0] = term;
        statement->term_count++;
    }
    return p->text.length == 0;
}

static bool name_whole(parser *p, nmr_text name) {
    nmr_statement *statement = p->statement;
    for (size_t i = 0; i < NMR_COUNT(own_names); i++) {
        if (nmr_text_equals(name, own_names[i].name)) {
            statement->mnemonic = own_names[i].mnemonic;
            statement->memory_size = own_names[i].size;
            return true;
        }
    }
    int32_t predicate = -1;
    statement->mnemonic = nmr_mnemonic_named(p->vocabulary, name, &predicate);
    if (predicate >= 0 && statement->term_count < NMR_MAX_TERMS) {
        statement->terms[statement->term_count++] =
            (nmr_term){.kind = NMR_TERM_IMMEDIATE, .value = predicate};
    }
    /* With no vector register, `movq` is a plain move of eight bytes. */
    return statement->mnemonic != ZYDIS_MNEMONIC_INVALID &&
           (statement->mnemonic != ZYDIS_MNEMONIC_MOVQ || nmr_has_vector_term(statement));
}

/* The operands of a string instruction are implied, unless they are 32-bit addresses. */
static bool name_string_instruction(parser *p, nmr_text stem, size_t suffix) {
    nmr_statement *statement = p->statement;
    for (size_t i = 0; i < statement->term_count; i++) {
        const nmr_term *term = &statement->terms[i];
        if (term->kind == NMR_TERM_MEMORY && term->reg != ZYDIS_REGISTER_RSI &&
            term->reg != ZYDIS_REGISTER_RDI) {
            return false;
        }
    }
    for (size_t i = 0; i < NMR_COUNT(string_instructions); i++) {
        if (nmr_text_equals(stem, string_instructions[i].stem) &&
            suffix < NMR_COUNT(string_instructions[i].mnemonics)) {
            statement->mnemonic = string_instructions[i].mnemonics[suffix];
            statement->term_count = 0;
            return true;
        }
    }
    return false;
}

static bool name_instruction(parser *p, nmr_text name) {
    const nmr_text stem = nmr_text_head(name, name.length - 1);
    size_t suffix = 0;
    while (suffix < NMR_COUNT(suffixes) && suffixes[suffix].letter != name.data[stem.length]) {
        suffix++;
    }
    if (name_string_instruction(p, stem, suffix) || name_whole(p, name)) {
        return true;
    }
    if (suffix == NMR_COUNT(suffixes) || !name_whole(p, stem)) {
        return false;
    }
    p->statement->memory_size = suffixes[suffix].size;
    return true;
}

/* Brackets, or a register with no percent sign, belong to Intel syntax. */
static bool is_other_syntax(const nmr_vocabulary *vocabulary, nmr_text operands) {
    nmr_text_skip_spaces(&operands);
    return !nmr_contains(operands, "%") &&
           (nmr_contains(operands, "ptr [") || nmr_contains(operands, "PTR [") ||
            nmr_register_named(vocabulary, take_name(&operands)) != ZYDIS_REGISTER_NONE);
}

static bool is_branch(nmr_text name) {
    return nmr_text_starts_with(name, "j") || nmr_text_starts_with(name, "call") ||
           nmr_text_starts_with(name, "loop") || nmr_text_starts_with(name, "xbegin");
}

nmr_parse_result nmr_parse_att(const nmr_vocabulary *vocabulary, nmr_text text,
                               nmr_statement *statement) {
    text = nmr_text_head(text, nmr_text_find(text, "#"));
    text = nmr_text_trim(nmr_text_head(text, nmr_text_find(text, "//")));
    *statement = (nmr_statement){.prefixes = nmr_take_prefixes(&text)};
    nmr_text name;
    if (!nmr_take_token(&text, &name)) {
        return NMR_NOT_AN_INSTRUCTION;
    }
    parser p = {.vocabulary = vocabulary, .text = text, .statement = statement};
    if (!take_terms(&p)) {
        return is_other_syntax(vocabulary, text) ? NMR_OTHER_SYNTAX : NMR_NOT_AN_INSTRUCTION;
    }
    if (!name_instruction(&p, name)) {
        return NMR_NOT_AN_INSTRUCTION;
    }
    nmr_term *first = &statement->terms[0];
    if (is_branch(name) && !p.indirect && statement->term_count == 1 &&
        first->kind == NMR_TERM_MEMORY && first->reg == ZYDIS_REGISTER_NONE &&
        first->index == ZYDIS_REGISTER_NONE) {
        first->kind = NMR_TERM_TARGET;
    }
    nmr_normalise_statement(statement);
    return NMR_PARSED;
}
