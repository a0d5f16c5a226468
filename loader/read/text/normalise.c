/* Giving one form to what dialects write in several ways. */
#include <string.h>

#include "loader/read/text/statement.h"

static const ZydisMnemonic shifts[] = {
    ZYDIS_MNEMONIC_SHL, ZYDIS_MNEMONIC_SHR, ZYDIS_MNEMONIC_SAR, ZYDIS_MNEMONIC_ROL,
    ZYDIS_MNEMONIC_ROR, ZYDIS_MNEMONIC_RCL, ZYDIS_MNEMONIC_RCR,
};

static const ZydisMnemonic on_accumulator[] = {ZYDIS_MNEMONIC_DIV, ZYDIS_MNEMONIC_IDIV,
                                               ZYDIS_MNEMONIC_MUL};

static const ZydisMnemonic on_xmm0[] = {
    ZYDIS_MNEMONIC_BLENDVPS,
    ZYDIS_MNEMONIC_BLENDVPD,
    ZYDIS_MNEMONIC_PBLENDVB,
    ZYDIS_MNEMONIC_SHA256RNDS2,
};

static const ZydisMnemonic on_stack_words[] = {
    ZYDIS_MNEMONIC_PUSH,
    ZYDIS_MNEMONIC_POP,
    ZYDIS_MNEMONIC_CALL,
    ZYDIS_MNEMONIC_JMP,
};

static const ZydisMnemonic into_dword[] = {
    ZYDIS_MNEMONIC_PEXTRB,   ZYDIS_MNEMONIC_PEXTRW,    ZYDIS_MNEMONIC_PEXTRD,
    ZYDIS_MNEMONIC_PMOVMSKB, ZYDIS_MNEMONIC_VPEXTRB,   ZYDIS_MNEMONIC_VPEXTRW,
    ZYDIS_MNEMONIC_VPEXTRD,  ZYDIS_MNEMONIC_VPMOVMSKB, ZYDIS_MNEMONIC_MOVMSKPS,
    ZYDIS_MNEMONIC_MOVMSKPD, ZYDIS_MNEMONIC_VMOVMSKPS, ZYDIS_MNEMONIC_VMOVMSKPD,
};

/* These write another register than st(0), which is st(1) unless the text names it. */
static const ZydisMnemonic x87_into_other[] = {
    ZYDIS_MNEMONIC_FADDP, ZYDIS_MNEMONIC_FMULP,  ZYDIS_MNEMONIC_FSUBP, ZYDIS_MNEMONIC_FSUBRP,
    ZYDIS_MNEMONIC_FDIVP, ZYDIS_MNEMONIC_FDIVRP, ZYDIS_MNEMONIC_FXCH,  ZYDIS_MNEMONIC_FSTP,
};

static bool is_symmetric(const nmr_statement *statement) {
    return statement->term_count == 2 && statement->terms[1].kind != NMR_TERM_IMMEDIATE &&
           (statement->mnemonic == ZYDIS_MNEMONIC_TEST ||
            statement->mnemonic == ZYDIS_MNEMONIC_XCHG);
}

/* 0xff and -1 are the same byte. A number that fits the width neither way is left to fail. */
static int64_t sign_extended(int64_t value, uint32_t size) {
    if (size >= sizeof(uint64_t)) {
        return value;
    }
    const int64_t range = INT64_C(1) << 8 * size;
    return value >= range / 2 && value < range ? value - range : value;
}

static bool is_one_of(ZydisMnemonic mnemonic, const ZydisMnemonic *list, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (mnemonic == list[i]) {
            return true;
        }
    }
    return false;
}

static void drop_term(nmr_statement *statement, size_t index) {
    statement->term_count--;
    memmove(&statement->terms[index], &statement->terms[index + 1],
            (statement->term_count - index) * sizeof(nmr_term));
    statement->terms[statement->term_count] = (nmr_term){0};
}

bool nmr_drop_accumulator(nmr_statement *statement) {
    const nmr_term *first = &statement->terms[0];
    if (statement->term_count == 2 && first->kind == NMR_TERM_REGISTER &&
        statement->terms[1].kind != NMR_TERM_IMMEDIATE &&
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, first->reg) ==
            ZYDIS_REGISTER_RAX) {
        if (statement->memory_size == 0 && first->reg != ZYDIS_REGISTER_AX) {
            statement->memory_size = (uint8_t)nmr_register_size(first);
        }
        drop_term(statement, 0);
        return true;
    }
    return false;
}

/* Dialects differ on whether to write st(0), st(1) and xmm0 where the opcode implies them. */
static void drop_implied_terms(nmr_statement *statement) {
    const ZydisMnemonic mnemonic = statement->mnemonic;
    const nmr_term *terms = statement->terms;
    if (is_one_of(mnemonic, on_accumulator, NMR_COUNT(on_accumulator))) {
        (void)nmr_drop_accumulator(statement);
    } else if (is_one_of(mnemonic, on_xmm0, NMR_COUNT(on_xmm0))) {
        if (statement->term_count == 3 && terms[2].reg == ZYDIS_REGISTER_XMM0) {
            drop_term(statement, 2);
        }
    } else if (nmr_is_x87(statement)) {
        const bool pops = is_one_of(mnemonic, x87_into_other, NMR_COUNT(x87_into_other));
        if (statement->term_count == 2 && terms[0].reg == ZYDIS_REGISTER_ST0) {
            drop_term(statement, 0);
        } else if (statement->term_count == 2 && pops && terms[1].reg == ZYDIS_REGISTER_ST0) {
            drop_term(statement, 1);
        } else if (statement->term_count == 0 && pops) {
            statement->terms[statement->term_count++] = (nmr_term){.reg = ZYDIS_REGISTER_ST1};
        }
    }
}

bool nmr_is_x87(const nmr_statement *statement) {
    return ZydisMnemonicGetString(statement->mnemonic)[0] == 'f';
}

/* Capstone 4 names the xmm register of the same number as the index, when a source is above 15. */
static void mend_index(const nmr_statement *statement, nmr_term *term) {
    const char *name = ZydisMnemonicGetString(statement->mnemonic);
    if (term->index >= ZYDIS_REGISTER_XMM0 && term->index <= ZYDIS_REGISTER_XMM15 &&
        strstr(name, "gather") == NULL && strstr(name, "scatter") == NULL) {
        term->index = (ZydisRegister)(ZYDIS_REGISTER_RAX + (term->index - ZYDIS_REGISTER_XMM0));
        if (term->index == ZYDIS_REGISTER_RSP) {
            term->index = ZYDIS_REGISTER_NONE;
            term->scale = 0;
        }
    }
}

static void normalise_memory(nmr_statement *statement, nmr_term *term) {
    mend_index(statement, term);
    /* FCML prints a negative displacement as 32 unsigned bits. */
    if (term->reg != ZYDIS_REGISTER_NONE || term->index != ZYDIS_REGISTER_NONE) {
        term->value = sign_extended(term->value, sizeof(int32_t));
    }
    if (statement->memory_size == 0 &&
        is_one_of(statement->mnemonic, on_stack_words, NMR_COUNT(on_stack_words))) {
        statement->memory_size = sizeof(uint64_t);
    }
}

/* What only one disassembler writes, and only by mistake. */
static void mend_misprints(nmr_statement *statement) {
    nmr_term *last = &statement->terms[statement->term_count > 0 ? statement->term_count - 1 : 0];
    /* FCML names a general register as the source. */
    if (statement->mnemonic == ZYDIS_MNEMONIC_VCVTSS2SD && last->kind == NMR_TERM_REGISTER &&
        ZydisRegisterGetClass(last->reg) == ZYDIS_REGCLASS_GPR32) {
        last->reg = (ZydisRegister)(ZYDIS_REGISTER_XMM0 + (last->reg - ZYDIS_REGISTER_EAX));
    }
    /* It also widens a 32-bit result, and leaves a 32-bit immediate unsigned. */
    nmr_term *first = &statement->terms[0];
    if (is_one_of(statement->mnemonic, into_dword, NMR_COUNT(into_dword)) &&
        first->kind == NMR_TERM_REGISTER &&
        ZydisRegisterGetClass(first->reg) == ZYDIS_REGCLASS_GPR64) {
        first->reg = (ZydisRegister)(ZYDIS_REGISTER_EAX + (first->reg - ZYDIS_REGISTER_RAX));
    }
    if ((statement->mnemonic == ZYDIS_MNEMONIC_IMUL ||
         statement->mnemonic == ZYDIS_MNEMONIC_PUSH) &&
        last->kind == NMR_TERM_IMMEDIATE) {
        last->value = sign_extended(last->value, sizeof(int32_t));
    }
    /* Capstone gives a scalar the size of a vector. */
    if (statement->mnemonic == ZYDIS_MNEMONIC_VCOMISS ||
        statement->mnemonic == ZYDIS_MNEMONIC_VCOMISD) {
        statement->memory_size = 0;
    }
}

void nmr_normalise_statement(nmr_statement *statement) {
    nmr_term *terms = statement->terms;
    drop_implied_terms(statement);
    mend_misprints(statement);
    if (statement->term_count == 1 && is_one_of(statement->mnemonic, shifts, NMR_COUNT(shifts))) {
        terms[statement->term_count++] = (nmr_term){.kind = NMR_TERM_IMMEDIATE, .value = 1};
    }
    if (is_symmetric(statement) &&
        (terms[1].kind == NMR_TERM_MEMORY ||
         (terms[0].kind == NMR_TERM_REGISTER && terms[0].reg < terms[1].reg))) {
        const nmr_term first = terms[0];
        terms[0] = terms[1];
        terms[1] = first;
    }
    if (statement->mnemonic == ZYDIS_MNEMONIC_XCHG && terms[0].kind == NMR_TERM_REGISTER &&
        terms[0].reg == ZYDIS_REGISTER_AX && terms[1].reg == ZYDIS_REGISTER_AX) {
        *statement = (nmr_statement){.mnemonic = ZYDIS_MNEMONIC_NOP};
    }
    for (size_t i = 0; i < statement->term_count; i++) {
        if (terms[i].kind == NMR_TERM_IMMEDIATE) {
            terms[i].value = sign_extended(terms[i].value, nmr_immediate_size(statement));
        } else if (terms[i].kind == NMR_TERM_MEMORY) {
            normalise_memory(statement, &terms[i]);
        } else if (nmr_register_size(&terms[i]) == sizeof(uint64_t)) {
            statement->mnemonic = statement->mnemonic == ZYDIS_MNEMONIC_MOVD ? ZYDIS_MNEMONIC_MOVQ
                                  : statement->mnemonic == ZYDIS_MNEMONIC_VMOVD
                                      ? ZYDIS_MNEMONIC_VMOVQ
                                      : statement->mnemonic;
        }
    }
}
