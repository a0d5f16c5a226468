/* What the dialects of disassembly share: names, prefixes and the comparison of statements. */
#include "loader/read/text/statement.h"

#include <string.h>

#include "loader/read/scan.h"

enum {
    LONGEST_NAME = 32,
};

static const char *const conditional_stems[] = {"j", "set", "cmov"};

static const struct {
    const char *spelling;
    const char *name;
} conditions[] = {
    {"e", "z"},   {"ne", "nz"}, {"a", "nbe"}, {"ae", "nb"}, {"na", "be"},
    {"nae", "b"}, {"c", "b"},   {"nc", "nb"}, {"g", "nle"}, {"ge", "nl"},
    {"ng", "le"}, {"nge", "l"}, {"pe", "p"},  {"po", "np"},
};

/* Each list is in the order of the immediate that it stands for. */
static const char float_predicates[] =
    "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true eq_os lt_oq le_oq "
    "unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us";
static const char integer_predicates[] = "eq lt le false neq nlt nle true";

static const struct {
    const char *stem;
    const char *predicates;
} comparisons[] = {
    {"cmp", float_predicates},
    {"vcmp", float_predicates},
    {"vpcmp", integer_predicates},
};

/* Other names for an instruction. */
static const struct {
    const char *name;
    ZydisMnemonic mnemonic;
} aliases[] = {
    {"movabs", ZYDIS_MNEMONIC_MOV},    {"sal", ZYDIS_MNEMONIC_SHL},
    {"wait", ZYDIS_MNEMONIC_FWAIT},    {"fucompi", ZYDIS_MNEMONIC_FUCOMIP},
    {"fcompi", ZYDIS_MNEMONIC_FCOMIP}, {"retn", ZYDIS_MNEMONIC_RET},
    {"loopz", ZYDIS_MNEMONIC_LOOPE},   {"loopnz", ZYDIS_MNEMONIC_LOOPNE},
    {"bexr", ZYDIS_MNEMONIC_BEXTR},    {"ud2a", ZYDIS_MNEMONIC_UD2},
    {"pushf", ZYDIS_MNEMONIC_PUSHFQ},  {"popf", ZYDIS_MNEMONIC_POPFQ},
};

/* A prefix with no attribute changes nothing, or nothing that the operands do not show. */
static const struct {
    const char *word;
    ZydisInstructionAttributes attribute;
} prefix_words[] = {
    {"lock", ZYDIS_ATTRIB_HAS_LOCK},
    {"rep", ZYDIS_ATTRIB_HAS_REP},
    {"repe", ZYDIS_ATTRIB_HAS_REP},
    {"repz", ZYDIS_ATTRIB_HAS_REP},
    {"repne", ZYDIS_ATTRIB_HAS_REPNE},
    {"repnz", ZYDIS_ATTRIB_HAS_REPNE},
    {"data16", ZYDIS_ATTRIB_HAS_OPERANDSIZE},
    {"data32", ZYDIS_ATTRIB_HAS_OPERANDSIZE},
    {"cs", 0},
    {"ds", 0},
    {"es", 0},
    {"ss", 0},
    {"rex", 0},
    {"rex64", 0},
    {"{evex}", 0},
    {"{vex}", 0},
    {"{vex3}", 0},
};

uint64_t nmr_key_of_name(nmr_text name) {
    uint64_t key = 0;
    for (size_t i = 0; i < name.length; i++) {
        key = nmr_mix(key + (uint8_t)name.data[i] + 1);
    }
    return key;
}

bool nmr_vocabulary_init(nmr_vocabulary *vocabulary, nmr_arena *arena) {
    *vocabulary = (nmr_vocabulary){0};
    for (uint32_t i = 1; i <= ZYDIS_MNEMONIC_MAX_VALUE; i++) {
        const nmr_text name = nmr_text_of(ZydisMnemonicGetString((ZydisMnemonic)i));
        (void)nmr_map_put(arena, &vocabulary->mnemonics, nmr_key_of_name(name), i);
    }
    for (size_t i = 0; i < NMR_COUNT(aliases); i++) {
        (void)nmr_map_put(arena, &vocabulary->mnemonics,
                          nmr_key_of_name(nmr_text_of(aliases[i].name)), aliases[i].mnemonic);
    }
    for (uint32_t i = 1; i <= ZYDIS_REGISTER_MAX_VALUE; i++) {
        const nmr_text name = nmr_text_of(ZydisRegisterGetString((ZydisRegister)i));
        (void)nmr_map_put(arena, &vocabulary->registers, nmr_key_of_name(name), i);
    }
    return !arena->failed;
}

ZydisRegister nmr_register_named(const nmr_vocabulary *vocabulary, nmr_text name) {
    return (ZydisRegister)nmr_map_get(&vocabulary->registers, nmr_key_of_name(name));
}

static ZydisMnemonic look_up(const nmr_vocabulary *vocabulary, const char *stem, nmr_text rest) {
    char name[LONGEST_NAME];
    const size_t length = strlen(stem);
    if (length + rest.length >= sizeof(name)) {
        return ZYDIS_MNEMONIC_INVALID;
    }
    for (size_t i = 0; i < length + rest.length; i++) {
        name[i] = *(i < length ? &stem[i] : &rest.data[i - length]);
    }
    return (ZydisMnemonic)nmr_map_get(&vocabulary->mnemonics,
                                      nmr_key_of_name((nmr_text){name, length + rest.length}));
}

static ZydisMnemonic conditional_named(const nmr_vocabulary *vocabulary, nmr_text name) {
    for (size_t i = 0; i < NMR_COUNT(conditional_stems); i++) {
        nmr_text condition = name;
        const bool has_stem = nmr_text_take(&condition, conditional_stems[i]);
        for (size_t j = 0; has_stem && j < NMR_COUNT(conditions); j++) {
            if (nmr_text_equals(condition, conditions[j].spelling)) {
                return look_up(vocabulary, conditional_stems[i], nmr_text_of(conditions[j].name));
            }
        }
    }
    return ZYDIS_MNEMONIC_INVALID;
}

static ZydisMnemonic comparison_named(const nmr_vocabulary *vocabulary, nmr_text name,
                                      int32_t *predicate) {
    for (size_t i = 0; i < NMR_COUNT(comparisons); i++) {
        nmr_text rest = name;
        nmr_text predicates = nmr_text_of(comparisons[i].predicates);
        nmr_text word;
        const bool has_stem = nmr_text_take(&rest, comparisons[i].stem);
        for (int32_t number = 0; has_stem && nmr_take_token(&predicates, &word); number++) {
            if (rest.length <= word.length || memcmp(rest.data, word.data, word.length) != 0) {
                continue;
            }
            const ZydisMnemonic mnemonic =
                look_up(vocabulary, comparisons[i].stem, nmr_text_tail(rest, word.length));
            if (mnemonic != ZYDIS_MNEMONIC_INVALID) {
                *predicate = number;
                return mnemonic;
            }
        }
    }
    return ZYDIS_MNEMONIC_INVALID;
}

ZydisMnemonic nmr_mnemonic_named(const nmr_vocabulary *vocabulary, nmr_text name,
                                 int32_t *predicate) {
    *predicate = -1;
    /* Zydis has this name for an instruction of the Xeon Phi, with another opcode. */
    if (nmr_text_equals(name, "vpcmpltd")) {
        return comparison_named(vocabulary, name, predicate);
    }
    ZydisMnemonic mnemonic = look_up(vocabulary, "", name);
    if (mnemonic == ZYDIS_MNEMONIC_INVALID) {
        mnemonic = conditional_named(vocabulary, name);
    }
    return mnemonic != ZYDIS_MNEMONIC_INVALID ? mnemonic
                                              : comparison_named(vocabulary, name, predicate);
}

ZydisInstructionAttributes nmr_take_prefixes(nmr_text *text) {
    ZydisInstructionAttributes prefixes = 0;
    nmr_text rest = *text;
    nmr_text word;
    while (nmr_take_token(&rest, &word)) {
        /* binutils spells out the bits of a REX prefix that the instruction does not use. */
        word = nmr_text_starts_with(word, "rex.") ? nmr_text_of("rex") : word;
        size_t i = 0;
        while (i < NMR_COUNT(prefix_words) && !nmr_text_equals(word, prefix_words[i].word)) {
            i++;
        }
        if (i == NMR_COUNT(prefix_words)) {
            break;
        }
        prefixes |= prefix_words[i].attribute;
        *text = rest;
    }
    return prefixes;
}

uint32_t nmr_count_lone_prefixes(nmr_text text) {
    nmr_text rest = text;
    nmr_text word;
    uint32_t count = 0;
    (void)nmr_take_prefixes(&rest);
    while (nmr_text_trim(rest).length == 0 && nmr_take_token(&text, &word)) {
        count++;
    }
    return count;
}

uint32_t nmr_register_size(const nmr_term *term) {
    return term->kind == NMR_TERM_REGISTER
               ? ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, term->reg) / 8U
               : 0;
}

bool nmr_has_vector_term(const nmr_statement *statement) {
    for (size_t i = 0; i < statement->term_count; i++) {
        if (nmr_register_size(&statement->terms[i]) > sizeof(uint64_t)) {
            return true;
        }
    }
    return false;
}

uint32_t nmr_immediate_size(const nmr_statement *statement) {
    if (nmr_has_vector_term(statement) || statement->mnemonic == ZYDIS_MNEMONIC_RORX) {
        return 1;
    }
    const uint32_t size = statement->terms[0].kind == NMR_TERM_MEMORY
                              ? statement->memory_size
                              : nmr_register_size(&statement->terms[0]);
    return size > 0 && size < sizeof(uint64_t) ? size : sizeof(uint64_t);
}

bool nmr_statements_agree(const nmr_statement *first, const nmr_statement *second) {
    if (first->mnemonic != second->mnemonic || first->prefixes != second->prefixes ||
        first->term_count != second->term_count || first->mask != second->mask ||
        first->zeroing != second->zeroing || first->rounding != second->rounding ||
        first->suppresses_exceptions != second->suppresses_exceptions ||
        first->broadcast != second->broadcast) {
        return false;
    }
    for (size_t i = 0; i < first->term_count; i++) {
        const nmr_term *a = &first->terms[i];
        const nmr_term *b = &second->terms[i];
        if (a->kind != b->kind || a->reg != b->reg || a->index != b->index ||
            a->scale != b->scale || a->value != b->value) {
            return false;
        }
        if (a->kind == NMR_TERM_MEMORY && first->memory_size != 0 && second->memory_size != 0 &&
            first->memory_size != second->memory_size) {
            return false;
        }
    }
    return true;
}
