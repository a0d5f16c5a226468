/* Tells Windows code from other code where no parameter line does, before it is analysed. */
#include <string.h>

#include "loader/analysis/analysis.h"

enum {
    MAX_ENTRY_INSTRUCTIONS = 16,
    /* The shadow zone is 6 to 8 pages on Windows, and 20 or more elsewhere. */
    LARGEST_WINDOWS_BANG = 0xa000,
    SMALLEST_OTHER_BANG = 0x14000,
};

static bool decode_at(const nmr_nmethod *nmethod, uint32_t offset, nmr_instruction *instruction) {
    return offset < nmethod->info.code_size && nmr_hole_at(nmethod, offset) == NULL &&
           nmr_decode(nmethod->code + offset, nmethod->info.code_size - offset,
                      nmethod->info.address + offset, instruction);
}

static nmr_presence shown_by_register(uint32_t first_argument) {
    if (first_argument == nmr_convention_for(true)->java[0]) {
        return NMR_PRESENCE_YES;
    }
    return first_argument == nmr_convention_for(false)->java[0] ? NMR_PRESENCE_NO
                                                                : NMR_PRESENCE_UNKNOWN;
}

/* The inline cache check and an OSR entry both begin by reading through the first argument. */
static nmr_presence shown_by_entry(const nmr_nmethod *nmethod, uint32_t *offset) {
    nmr_instruction instruction;
    uint32_t written = 0;
    *offset = nmethod->info.osr ? nmethod->osr_entry : nmethod->unverified_entry;
    for (int i = 0; i < MAX_ENTRY_INSTRUCTIONS && decode_at(nmethod, *offset, &instruction); i++) {
        const nmr_operand *memory = nmr_memory_operand(&instruction);
        if (memory != NULL && memory->base < NMR_GPR_COUNT && (written >> memory->base & 1) == 0 &&
            memory->base != NMR_RSP && memory->base != NMR_THREAD_REGISTER) {
            return shown_by_register(memory->base);
        }
        written |= instruction.gprs_written;
        *offset += instruction.length;
    }
    return NMR_PRESENCE_UNKNOWN;
}

static bool calls_trap(const nmr_nmethod *nmethod, uint32_t offset) {
    const nmr_relocation *note = nmr_relocation_at(nmethod, offset);
    return nmr_trap_note_at(nmethod, offset) != NULL ||
           (note != NULL && note->name != NULL && strstr(note->name, "UncommonTrap") != NULL);
}

/* The request of an uncommon trap is a negative constant in the first argument. */
static nmr_presence shown_by_trap(const nmr_nmethod *nmethod, uint32_t *offset) {
    nmr_presence shown = NMR_PRESENCE_UNKNOWN;
    size_t constants = 0;
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        nmr_instruction instruction;
        *offset = nmethod->instructions.items[i];
        if (!decode_at(nmethod, *offset, &instruction)) {
            continue;
        }
        const nmr_operand *operands = instruction.operands;
        if (instruction.flow == NMR_FLOW_CALL && constants == 1 && calls_trap(nmethod, *offset)) {
            return shown;
        }
        if (instruction.flow != NMR_FLOW_NEXT) {
            constants = 0;
        } else if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
                   operands[0].kind == NMR_OPERAND_GPR &&
                   operands[1].kind == NMR_OPERAND_IMMEDIATE && (int32_t)operands[1].value < 0 &&
                   shown_by_register(operands[0].reg) != NMR_PRESENCE_UNKNOWN) {
            shown = shown_by_register(operands[0].reg);
            constants++;
        }
    }
    return NMR_PRESENCE_UNKNOWN;
}

static nmr_presence shown_by_bang(const nmr_nmethod *nmethod, uint32_t *offset) {
    nmr_instruction instruction;
    *offset = nmethod->info.osr ? nmethod->osr_entry : nmethod->verified_entry;
    if (!decode_at(nmethod, *offset, &instruction)) {
        return NMR_PRESENCE_UNKNOWN;
    }
    const nmr_operand *slot = nmr_memory_operand(&instruction);
    if (slot == NULL || !slot->written || slot->base != NMR_RSP || slot->value >= 0) {
        return NMR_PRESENCE_UNKNOWN;
    }
    if (-slot->value >= SMALLEST_OTHER_BANG) {
        return NMR_PRESENCE_NO;
    }
    return -slot->value <= LARGEST_WINDOWS_BANG ? NMR_PRESENCE_YES : NMR_PRESENCE_UNKNOWN;
}

nmr_presence nmr_shows_windows(const nmr_nmethod *nmethod, uint32_t *offset) {
    static nmr_presence (*const CLUES[])(const nmr_nmethod *, uint32_t *) = {
        shown_by_entry,
        shown_by_trap,
        shown_by_bang,
    };
    nmr_presence shown = NMR_PRESENCE_UNKNOWN;
    for (size_t i = 0; i < NMR_COUNT(CLUES) && shown == NMR_PRESENCE_UNKNOWN; i++) {
        shown = nmethod->code != NULL ? CLUES[i](nmethod, offset) : shown;
    }
    return shown;
}
