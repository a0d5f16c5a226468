/* Text that can stand for several statements, of which the length or the opcode leaves one. */
#include "loader/read/text/statement.h"

enum reading {
    AS_WRITTEN,
    RELATIVE,
    WIDENING,
    INDEX_ALONE,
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
    default:
        statement->broadcast = (uint8_t)(2U << (reading - BROADCAST_TO_2));
        return lacks_count;
    }
}
