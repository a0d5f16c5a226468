/* The operands of OptoAssembly: registers with no width, addresses, constants and symbols. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "loader/read/opto/assembly.h"
#include "loader/read/scan.h"

enum {
    YMM_SIZE = 32,
    PRINTED_DECIMALS = 6,
    /* Made-up places, as distances from the code. */
    POLL_PAGE_DISTANCE = 0x10000000,
    FIRST_CALLEE_DISTANCE = -0x1000000,
    CALLEE_SPACING = 0x100,
    /* A made-up place in the thread, past those that HotSpot's code uses. */
    ENTRY_BARRIER_OFFSET = 0xf10,
};

static const struct {
    const char *name;
    uint8_t number;
} register_aliases[] = {
    {"rscratch1", NMR_R10},
    {"rscratch2", NMR_R11},
    {"r15_thread", NMR_R15},
    {"r12_heapbase", NMR_R12},
    {"temporary", NMR_OPTO_TEMPORARY},
};

static const struct {
    const char *name;
    int64_t value;
    nmr_opto_symbol symbol;
} named_numbers[] = {
    {.name = "oopDesc::klass_offset_in_bytes()", .value = 8},
    {.name = "CompiledICData::speculated_klass_offset()", .value = 8},
    {.name = "Universe::non_oop_word()", .value = -1},
    {.name = "disarmed_guard_value_offset", .value = ENTRY_BARRIER_OFFSET},
    {.name = "disarmed_offset", .value = ENTRY_BARRIER_OFFSET},
    {.name = "disarmed_guard_value"},
    {.name = "disarmed_value"},
    {.name = "poll_word", .symbol = NMR_OPTO_POLL_WORD},
    {.name = "poll_page", .symbol = NMR_OPTO_POLL_PAGE},
    {.name = "oop_shift", .symbol = NMR_OPTO_OOP_SHIFT},
    {.name = "klass_shift", .symbol = NMR_OPTO_KLASS_SHIFT},
    {.name = "narrowoop: NULL"},
    {.name = "narrowoop: null"},
    {.name = "NULL"},
    {.name = "nullptr"},
    {.name = "ptr:null"},
    {.name = "null"},
};

size_t nmr_opto_split_operands(nmr_text text, nmr_text operands[NMR_MAX_TERMS]) {
    size_t count = 0;
    size_t start = 0;
    size_t depth = 0;
    text = nmr_text_trim(text);
    for (size_t i = 0; text.length > 0 && i <= text.length; i++) {
        if (i == text.length || (text.data[i] == ',' && depth == 0)) {
            if (count == NMR_MAX_TERMS) {
                return count + 1;
            }
            operands[count++] = nmr_text_trim(nmr_text_tail(nmr_text_head(text, i), start));
            start = i + 1;
        } else if (text.data[i] == '(') {
            depth++;
        } else if (text.data[i] == ')' && depth > 0) {
            depth--;
        }
    }
    return count;
}

static bool is_named(nmr_text word, const char *name) {
    return word.length == strlen(name) && strncasecmp(word.data, name, word.length) == 0;
}

static bool is_numbered(nmr_text word, const char *stem, uint64_t limit, uint8_t *number) {
    nmr_text digits = nmr_text_tail(word, strlen(stem));
    uint64_t value = 0;
    if (!is_named(nmr_text_head(word, strlen(stem)), stem) ||
        !nmr_text_take_digits(&digits, 10, &value) || digits.length != 0 || value >= limit) {
        return false;
    }
    *number = (uint8_t)value;
    return true;
}

bool nmr_opto_take_register(const nmr_opto_assembly *assembly, nmr_text *text,
                            nmr_opto_operand *operand) {
    nmr_text word = {text->data, 0};
    while (word.length < text->length && strchr(" ]=+-<,}\n", text->data[word.length]) == NULL) {
        word.length++;
    }
    nmr_opto_operand found = {.kind = NMR_OPTO_GPR, .reg = NMR_NO_REGISTER};
    for (uint8_t gpr = 0; gpr < (uint8_t)NMR_R8; gpr++) {
        found.reg = is_named(word, nmr_gpr_name((nmr_gpr)gpr, sizeof(uint64_t))) ? gpr : found.reg;
    }
    for (size_t i = 0; i < NMR_COUNT(register_aliases); i++) {
        found.reg =
            is_named(word, register_aliases[i].name) ? register_aliases[i].number : found.reg;
    }
    if (is_named(word, "j_rarg0")) {
        found.reg = assembly->windows ? NMR_RDX : NMR_RSI;
    } else if (is_numbered(word, "xmm", NMR_VECTOR_COUNT, &found.reg)) {
        found.kind = NMR_OPTO_VECTOR;
    } else if (is_numbered(word, "ymm", NMR_VECTOR_COUNT, &found.reg)) {
        found.kind = NMR_OPTO_VECTOR;
        found.size = YMM_SIZE;
    } else if (found.reg == NMR_NO_REGISTER &&
               !(is_numbered(word, "r", NMR_OPTO_TEMPORARY, &found.reg) && found.reg >= NMR_R8)) {
        return false;
    }
    *operand = found;
    *text = nmr_text_tail(*text, word.length);
    return true;
}

static bool take_number(nmr_text *text, int64_t *value, nmr_opto_symbol *symbol) {
    nmr_text_skip_spaces(text);
    (void)nmr_text_take(text, "#");
    for (size_t i = 0; i < NMR_COUNT(named_numbers); i++) {
        if (nmr_text_take(text, named_numbers[i].name)) {
            *value = named_numbers[i].value;
            *symbol = named_numbers[i].symbol;
            return true;
        }
    }
    return nmr_text_take_integer(text, value);
}

static bool take_address_term(const nmr_opto_assembly *assembly, nmr_text *text, bool negative,
                              nmr_opto_operand *operand) {
    nmr_opto_operand reg;
    int64_t number = 0;
    if (!nmr_opto_take_register(assembly, text, &reg)) {
        if (!take_number(text, &number, &operand->symbol) || number != (int32_t)number) {
            return false;
        }
        operand->value += negative ? -number : number;
        (void)(nmr_text_take(text, " (8-bit)") || nmr_text_take(text, " (32-bit)"));
        return true;
    }
    nmr_text_skip_spaces(text);
    const bool scaled = nmr_text_take(text, "<<");
    uint8_t *slot = scaled || operand->reg != NMR_NO_REGISTER ? &operand->index : &operand->reg;
    if (negative || reg.kind != NMR_OPTO_GPR || *slot != NMR_NO_REGISTER ||
        (scaled && (!take_number(text, &number, &operand->symbol) || number < 0 || number > 3))) {
        return false;
    }
    *slot = reg.reg;
    operand->shift = scaled ? (uint8_t)number : operand->shift;
    return true;
}

static bool parse_address(const nmr_opto_assembly *assembly, nmr_text text,
                          nmr_opto_operand *operand) {
    *operand = (nmr_opto_operand){
        .kind = NMR_OPTO_MEMORY, .reg = NMR_NO_REGISTER, .index = NMR_NO_REGISTER};
    for (bool negative = false;;) {
        nmr_text_skip_spaces(&text);
        if (!take_address_term(assembly, &text, negative, operand)) {
            return false;
        }
        nmr_text_skip_spaces(&text);
        negative = nmr_text_take(&text, "-");
        if (!negative && !nmr_text_take(&text, "+")) {
            break;
        }
    }
    return (operand->reg != NMR_NO_REGISTER || operand->index != NMR_NO_REGISTER) &&
           (nmr_text_equals(text, "]") || nmr_text_equals(text, "] (compressed oop addressing)"));
}

static bool add_to_pool(nmr_opto_assembly *assembly, uint64_t bits, nmr_opto_operand *operand) {
    const int64_t count = (int64_t)assembly->pool.count + 1;
    *operand =
        (nmr_opto_operand){.kind = NMR_OPTO_NEARBY, .value = -count * NMR_OPTO_CONSTANT_SIZE};
    return NMR_PUSH(assembly->scratch, assembly->pool, bits);
}

/* Digits with no point read the same in every locale. */
static double read_decimal(nmr_text whole, nmr_text decimals, bool single) {
    char digits[NMR_ERROR_MESSAGE_SIZE];
    const int length = snprintf(digits, sizeof(digits), "%.*s%.*se-%zu", (int)whole.length,
                                whole.data, (int)decimals.length, decimals.data, decimals.length);
    char *end = NULL;
    const double value = single ? strtof(digits, &end) : strtod(digits, &end);
    return end == digits + length ? value : NAN;
}

/* Six decimals give the bits only of a number so large that its neighbours differ in them. */
static bool parse_floating(nmr_opto_assembly *assembly, nmr_text remark,
                           nmr_opto_operand *operand) {
    const bool single = nmr_skip_past(&remark, "float=");
    nmr_text number;
    nmr_text whole;
    if ((!single && !nmr_skip_past(&remark, "double=")) || !nmr_take_token(&remark, &number)) {
        assembly->failure = "reads the constant table, which is not printed";
        return false;
    }
    (void)nmr_text_take(&number, "#");
    const double value =
        nmr_take_until(&number, ".", &whole) ? read_decimal(whole, number, single) : NAN;
    const double smallest_exact = single ? 0x1p5 : 0x1p34;
    if (isnan(value) ||
        (number.length == PRINTED_DECIMALS && value < smallest_exact && value > -smallest_exact)) {
        assembly->failure = "has a constant that is rounded to six decimals; to run it, write the "
                            "exact value there with more or fewer";
        return false;
    }
    const float narrow = (float)value;
    uint64_t bits = 0;
    memcpy(&bits, single ? (const void *)&narrow : &value, single ? sizeof(narrow) : sizeof(value));
    return add_to_pool(assembly, bits, operand);
}

static bool parse_memory(nmr_opto_assembly *assembly, nmr_text text, nmr_opto_operation *operation,
                         nmr_opto_operand *operand) {
    uint64_t mask = 0;
    if (nmr_text_starts_with(text, "constant table base")) {
        return parse_floating(assembly, operation->remark, operand);
    }
    if (nmr_text_equals(text, "rip + #offset_to_poll_page]")) {
        *operand = (nmr_opto_operand){.kind = NMR_OPTO_NEARBY, .value = POLL_PAGE_DISTANCE};
        return true;
    }
    /* The brackets of a sign mask hold its lane, not its address. */
    if (nmr_text_matches(text, "0x7fffffff*]") || nmr_text_matches(text, "0x80000000*]")) {
        return nmr_take_hex(&text, &mask) &&
               add_to_pool(assembly, mask <= UINT32_MAX ? mask << 32 | mask : mask, operand);
    }
    return parse_address(assembly, text, operand);
}

/* `right_n_bits(#511, 8)` is the low eight bits of the number. */
static bool parse_low_bits(nmr_text text, nmr_opto_operand *operand) {
    uint64_t count = 0;
    if (!nmr_text_take_integer(&text, &operand->value) || !nmr_text_take(&text, ", ") ||
        !nmr_text_take_digits(&text, 10, &count) || count >= 32 || !nmr_text_equals(text, ")")) {
        return false;
    }
    operand->value &= (INT64_C(1) << count) - 1;
    return true;
}

bool nmr_opto_parse_operand(nmr_opto_assembly *assembly, nmr_text text,
                            nmr_opto_operation *operation, nmr_opto_operand *operand) {
    nmr_text rest = text;
    if (nmr_text_take(&rest, "[")) {
        return parse_memory(assembly, rest, operation, operand);
    }
    if (nmr_opto_take_register(assembly, &rest, operand) && rest.length == 0) {
        return true;
    }
    *operand = (nmr_opto_operand){.kind = NMR_OPTO_IMMEDIATE};
    if (nmr_text_ends_with(text, "*")) {
        operand->symbol = nmr_text_starts_with(text, "narrow") ? NMR_OPTO_NARROW_CONSTANT
                                                               : NMR_OPTO_WIDE_CONSTANT;
        operation->constant = text;
        return true;
    }
    if (nmr_text_equals(text, "#polling_page_address")) {
        operand->value = (int64_t)(assembly->draft->nmethod->info.address + POLL_PAGE_DISTANCE);
        return true;
    }
    rest = text;
    if (nmr_text_take(&rest, "right_n_bits(#")) {
        return parse_low_bits(rest, operand);
    }
    (void)nmr_text_take(&rest, "rawptr:");
    return take_number(&rest, &operand->value, &operand->symbol) &&
           (operand->value != 0 || !nmr_text_take(&rest, "+") ||
            nmr_text_take_integer(&rest, &operand->value)) &&
           rest.length == 0;
}

void nmr_opto_aim(nmr_opto_assembly *assembly, nmr_opto_operation *operation,
                  nmr_relocation_kind kind, nmr_text name) {
    size_t index = 0;
    while (index < assembly->callees.count &&
           !nmr_text_equals(name, assembly->callees.items[index])) {
        index++;
    }
    if (index == assembly->callees.count) {
        const char *copy = nmr_text_copy(&assembly->draft->nmethod->arena, name);
        if (copy == NULL || !NMR_PUSH(assembly->scratch, assembly->callees, copy)) {
            return;
        }
    }
    operation->operand_count = 1;
    operation->operands[0] = (nmr_opto_operand){
        .kind = NMR_OPTO_EXTERNAL,
        .value = FIRST_CALLEE_DISTANCE - (int64_t)index * CALLEE_SPACING,
    };
    operation->has_relocation = true;
    operation->relocation = (nmr_relocation){.kind = kind, .name = assembly->callees.items[index]};
}
