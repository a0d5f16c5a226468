/* Text that can stand for several statements, of which the length or the opcode leaves one. */
#include "loader/read/text/statement.h"

enum reading {
    AS_WRITTEN,
    RELATIVE,
    WIDENING,
    INDEX_ALONE,
    BY_PREDICATE,
    BROADCAST_TO_2, /* then 4, 8, 16 and 32 */
};

static nmr_term *memory_of(nmr_statement *statement) {
    for (size_t i = 0; i < statement->term_count; i++) {
        if (statement->terms[i].kind == NMR_TERM_MEMORY) {
            return &statement->terms[i];
        }
    }
    return NULL;
}

/* `vpcmpeqd` is an opcode, and also how `vpcmpd $0`, which is a byte longer, is printed. */
static bool spell_out_equality(nmr_statement *statement) {
    static const ZydisMnemonic pairs[][2] = {
        {ZYDIS_MNEMONIC_VPCMPEQB, ZYDIS_MNEMONIC_VPCMPB},
        {ZYDIS_MNEMONIC_VPCMPEQW, ZYDIS_MNEMONIC_VPCMPW},
        {ZYDIS_MNEMONIC_VPCMPEQD, ZYDIS_MNEMONIC_VPCMPD},
        {ZYDIS_MNEMONIC_VPCMPEQQ, ZYDIS_MNEMONIC_VPCMPQ},
    };
    for (size_t i = 0; i < NMR_COUNT(pairs) && statement->term_count < NMR_MAX_TERMS; i++) {
        if (statement->mnemonic == pairs[i][0]) {
            statement->mnemonic = pairs[i][1];
            statement->terms[statement->term_count++] = (nmr_term){.kind = NMR_TERM_IMMEDIATE};
            return true;
        }
    }
    return false;
}

bool nmr_reread_statement(nmr_statement *statement, uint32_t reading, uint64_t end) {
    nmr_term *memory = memory_of(statement);
    const bool lacks_index = memory != NULL && memory->index == ZYDIS_REGISTER_NONE;
    const bool lacks_count = statement->broadcast == NMR_BROADCAST_TO_ALL;
    switch (reading) {
    case AS_WRITTEN:
        return !lacks_count;
    case RELATIVE:
        /* FCML prints the address that a RIP-relative operand comes to. */
        if (!lacks_index || memory->reg != ZYDIS_REGISTER_NONE) {
            return false;
        }
        memory->reg = ZYDIS_REGISTER_RIP;
        memory->value = (int64_t)((uint64_t)memory->value - end);
        return true;
    case WIDENING:
        /* FCML writes `imul ecx` as `imul eax, ecx`, an instruction that is a byte longer. */
        return statement->mnemonic == ZYDIS_MNEMONIC_IMUL && nmr_drop_accumulator(statement);
    case INDEX_ALONE:
        /* Intel syntax drops a scale of one, after which an index looks like a base. */
        if (!lacks_index || !memory->may_be_index) {
            return false;
        }
        *memory = (nmr_term){
            .kind = NMR_TERM_MEMORY, .index = memory->reg, .scale = 1, .value = memory->value};
        return true;
    case BY_PREDICATE:
        return !lacks_count && spell_out_equality(statement);
    default:
        statement->broadcast = (uint8_t)(2U << (reading - BROADCAST_TO_2));
        return lacks_count;
    }
}
