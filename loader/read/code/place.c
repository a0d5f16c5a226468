/* Moving each note from the row that it was printed on to the instruction that it is about. */
#include <string.h>

#include "loader/read/code/code.h"

enum {
    /* An opcode and a 32-bit field, which is the least that a relocation can change. */
    SHORTEST_RELOCATED = 5,
    MOVE_IMMEDIATE64_SIZE = 10,
};

typedef enum barrier_anchor {
    FIRST_BYTE,
    LAST_BYTE,
    NEXT_BYTE,
} barrier_anchor;

/* The instruction that ZGC patches for each format, and where on it the relocation lies. */
static const struct {
    const char *name;
    barrier_anchor anchor;
    ZydisMnemonic mnemonics[2];
} barrier_formats[] = {
    {"format=0", FIRST_BYTE, {ZYDIS_MNEMONIC_SHR, ZYDIS_MNEMONIC_SHL}},
    {"format=1", NEXT_BYTE, {ZYDIS_MNEMONIC_TEST}},
    {"format=2", NEXT_BYTE, {ZYDIS_MNEMONIC_TEST}},
    {"format=3", NEXT_BYTE, {ZYDIS_MNEMONIC_CMP}},
    {"format=4", NEXT_BYTE, {ZYDIS_MNEMONIC_TEST}},
    {"format=5", NEXT_BYTE, {ZYDIS_MNEMONIC_OR}},
    {"format=6", LAST_BYTE, {ZYDIS_MNEMONIC_MOV}},
};

static uint32_t row_end(const nmr_draft *draft, uint32_t row) {
    const uint32_t size = draft->nmethod->info.code_size;
    const uint32_t end = row + (draft->form == NMR_FORM_HEX ? NMR_HEX_UNIT : draft->lengths[row]);
    return end < size ? end : size;
}

/* The start of the instruction that ends at an offset, or NMR_NO_OFFSET. */
static uint32_t start_before(const nmr_draft *draft, uint32_t end) {
    for (uint32_t length = 1; length <= NMR_MAX_INSTRUCTION_SIZE && length <= end; length++) {
        if (draft->lengths[end - length] == length) {
            return end - length;
        }
    }
    return NMR_NO_OFFSET;
}

static bool is_page_poll(const nmr_instruction *instruction) {
    const nmr_operand *memory = nmr_memory_operand(instruction);
    return instruction->mnemonic == ZYDIS_MNEMONIC_TEST && memory != NULL &&
           (memory->value == 0 || memory->base == NMR_NO_REGISTER) &&
           instruction->operands[1].kind == NMR_OPERAND_GPR &&
           instruction->operands[1].reg == NMR_RAX;
}

static bool is_watermark_poll(const nmr_instruction *instruction) {
    const nmr_operand *memory = nmr_memory_operand(instruction);
    return instruction->mnemonic == ZYDIS_MNEMONIC_CMP && memory != NULL && memory->base == NMR_R15;
}

static bool leaves_code(const nmr_draft *draft, const nmr_instruction *instruction) {
    return instruction->direct && nmr_draft_offset(draft, instruction->target) == NMR_NO_OFFSET;
}

static bool can_carry(const nmr_draft *draft, const nmr_instruction *instruction,
                      nmr_relocation_kind kind) {
    const bool wide = instruction->length >= SHORTEST_RELOCATED;
    const bool is_nop = instruction->mnemonic == ZYDIS_MNEMONIC_NOP;
    switch (kind) {
    case NMR_RELOCATION_POLL:
        return is_page_poll(instruction);
    case NMR_RELOCATION_POLL_RETURN:
        return is_page_poll(instruction) || is_watermark_poll(instruction);
    case NMR_RELOCATION_STATIC_CALL:
    case NMR_RELOCATION_VIRTUAL_CALL:
    case NMR_RELOCATION_OPT_VIRTUAL_CALL:
        return instruction->flow == NMR_FLOW_CALL;
    case NMR_RELOCATION_OTHER:
        /* A filler falls anywhere. It is kept only where it may be hiding a relocation. */
        return leaves_code(draft, instruction) || (instruction->mnemonic == ZYDIS_MNEMONIC_MOV &&
                                                   instruction->length == MOVE_IMMEDIATE64_SIZE);
    default:
        return wide && !is_nop;
    }
}

static bool follows_call(const nmr_draft *draft, uint32_t offset) {
    nmr_instruction instruction;
    return nmr_draft_instruction(draft, start_before(draft, offset), &instruction) &&
           instruction.flow == NMR_FLOW_CALL;
}

static bool is_post_call_nop(const nmr_draft *draft, uint32_t offset,
                             const nmr_instruction *instruction) {
    return instruction->mnemonic == ZYDIS_MNEMONIC_NOP && instruction->length == sizeof(uint64_t) &&
           follows_call(draft, offset);
}

static uint32_t place_barrier(const nmr_draft *draft, const nmr_relocation *relocation) {
    size_t format = 0;
    while (
        format < NMR_COUNT(barrier_formats) &&
        (relocation->name == NULL || strcmp(relocation->name, barrier_formats[format].name) != 0)) {
        format++;
    }
    const uint32_t end = row_end(draft, relocation->offset);
    for (uint32_t at = relocation->offset; at < end && format < NMR_COUNT(barrier_formats); at++) {
        const barrier_anchor anchor = barrier_formats[format].anchor;
        const uint32_t offset =
            anchor == FIRST_BYTE ? at : start_before(draft, anchor == LAST_BYTE ? at + 1 : at);
        nmr_instruction instruction;
        if (nmr_draft_instruction(draft, offset, &instruction) &&
            (instruction.mnemonic == barrier_formats[format].mnemonics[0] ||
             instruction.mnemonic == barrier_formats[format].mnemonics[1])) {
            return offset;
        }
    }
    return NMR_NO_OFFSET;
}

static uint32_t place_relocation(nmr_draft *draft, const nmr_relocation *relocation) {
    if (relocation->kind == NMR_RELOCATION_BARRIER) {
        return place_barrier(draft, relocation);
    }
    const uint32_t end = row_end(draft, relocation->offset);
    for (uint32_t offset = relocation->offset; offset < end; offset++) {
        nmr_instruction instruction;
        if (!nmr_draft_instruction(draft, offset, &instruction)) {
            continue;
        }
        if (relocation->kind == NMR_RELOCATION_OTHER &&
            is_post_call_nop(draft, offset, &instruction)) {
            draft->clues |= NMR_CLUE_POST_CALL_NOP;
            return offset;
        }
        if (can_carry(draft, &instruction, relocation->kind)) {
            return offset;
        }
    }
    return NMR_NO_OFFSET;
}

static bool touches_hole(const nmr_draft *draft, uint32_t row) {
    for (uint32_t offset = row; offset <= row_end(draft, row); offset++) {
        if (nmr_hole_at(draft->nmethod, offset) != NULL) {
            return true;
        }
    }
    return false;
}

/* C1 and C2 put every note on an instruction that fits it, so the bytes or the note are wrong. */
static void report_misfit(nmr_draft *draft, uint32_t row, const char *what) {
    const nmr_nmethod_info *info = &draft->nmethod->info;
    if ((info->compiler == NMR_COMPILER_C1 || info->compiler == NMR_COMPILER_C2) &&
        row < draft->nmethod->stub_offset && !touches_hole(draft, row)) {
        nmr_draft_defect(draft, info->line, "%s at +0x%x fits no instruction there", what, row);
    }
}

/* A poll that someone has overwritten with nops is gone, and so is the oop map that led to it. */
static bool drop_blanked_poll(nmr_draft *draft, uint32_t row) {
    nmr_instruction instruction;
    uint32_t nop = row;
    while (nop < row_end(draft, row) && !(nmr_draft_instruction(draft, nop, &instruction) &&
                                          instruction.mnemonic == ZYDIS_MNEMONIC_NOP)) {
        nop++;
    }
    if (nop == row_end(draft, row)) {
        return false;
    }
    nmr_oop_map *maps = draft->nmethod->oop_maps.items;
    size_t kept = 0;
    for (size_t i = 0; i < draft->nmethod->oop_maps.count; i++) {
        if (maps[i].offset >= nop || row_end(draft, maps[i].offset) < nop ||
            follows_call(draft, nop)) {
            maps[kept++] = maps[i];
        }
    }
    draft->nmethod->oop_maps.count = kept;
    return true;
}

static void place_relocations(nmr_draft *draft) {
    nmr_relocation *items = draft->nmethod->relocations.items;
    size_t kept = 0;
    for (size_t i = 0; i < draft->nmethod->relocations.count; i++) {
        const uint32_t offset = place_relocation(draft, &items[i]);
        if (offset == NMR_NO_OFFSET && items[i].kind != NMR_RELOCATION_OTHER &&
            !(items[i].kind == NMR_RELOCATION_POLL && drop_blanked_poll(draft, items[i].offset))) {
            report_misfit(draft, items[i].offset, "the relocation");
        }
        if (offset != NMR_NO_OFFSET && (kept == 0 || items[kept - 1].offset < offset)) {
            items[kept] = items[i];
            items[kept++].offset = offset;
        }
    }
    draft->nmethod->relocations.count = kept;
}

/* C1's athrow loads its own address as the throwing pc, and has its oop map there. */
static bool is_throw(const nmr_instruction *instruction) {
    return instruction->mnemonic == ZYDIS_MNEMONIC_MOV &&
           instruction->operands[1].kind == NMR_OPERAND_IMMEDIATE &&
           (uint64_t)instruction->operands[1].value == instruction->address;
}

static bool is_safepoint(const nmr_draft *draft, uint32_t offset) {
    nmr_instruction instruction;
    /* Graal gives a map to each instruction that may fault, and a row of text is one instruction.
     */
    if (draft->nmethod->info.compiler == NMR_COMPILER_JVMCI && draft->form == NMR_FORM_TEXT &&
        nmr_draft_instruction(draft, offset, &instruction)) {
        return true;
    }
    return follows_call(draft, offset) || (nmr_draft_instruction(draft, offset, &instruction) &&
                                           (is_page_poll(&instruction) || is_throw(&instruction)));
}

/* The offset in (after, end] that suits an oop map: the first, or else the surest. */
static uint32_t find_safepoint(const nmr_draft *draft, uint32_t after, uint32_t end, bool first) {
    uint32_t found = NMR_NO_OFFSET;
    for (uint32_t offset = after + 1; offset <= end; offset++) {
        const nmr_relocation *relocation = nmr_relocation_at(draft->nmethod, offset);
        if (relocation != NULL && relocation->kind == NMR_RELOCATION_POLL) {
            return first && found != NMR_NO_OFFSET ? found : offset;
        }
        if (found == NMR_NO_OFFSET && is_safepoint(draft, offset)) {
            found = offset;
        }
    }
    return found;
}

static void place_oop_maps(nmr_draft *draft) {
    nmr_oop_map *items = draft->nmethod->oop_maps.items;
    const size_t count = draft->nmethod->oop_maps.count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t row = items[i].offset;
        const uint32_t last = kept > 0 ? items[kept - 1].offset : 0;
        const bool shares_row = i + 1 < count && items[i + 1].offset == row;
        const nmr_implicit_check *check = nmr_implicit_check_at(draft->nmethod, row);
        /* An implicit check that deoptimises has its map at the faulting instruction. */
        const uint32_t offset =
            check != NULL && check->target == NMR_NO_OFFSET && last < row
                ? row
                : find_safepoint(draft, last > row ? last : row, row_end(draft, row), shares_row);
        if (offset == NMR_NO_OFFSET) {
            report_misfit(draft, row, "the oop map");
        } else {
            items[kept] = items[i];
            items[kept++].offset = offset;
        }
    }
    draft->nmethod->oop_maps.count = kept;
}

/*
 * Only the first scope of a row is printed. It is the safepoint's own unless an instruction ends
 * before a poll in the same row, and then a poll's scope is told by its being reexecuted.
 */
static bool place_scope(const nmr_draft *draft, nmr_scope *scope) {
    const uint32_t row = scope->offset;
    uint32_t first = NMR_NO_OFFSET;
    uint32_t latest = NMR_NO_OFFSET;
    for (uint32_t offset = row + 1; offset <= row_end(draft, row); offset++) {
        if (nmr_oop_map_at(draft->nmethod, offset) != NULL) {
            if (first == NMR_NO_OFFSET || scope->reexecute || follows_call(draft, offset)) {
                first = latest = offset;
            }
            break;
        }
        if (start_before(draft, offset) != NMR_NO_OFFSET) {
            first = first == NMR_NO_OFFSET ? offset : first;
            latest = offset;
        }
    }
    scope->offset = first;
    scope->latest_offset = latest;
    return first != NMR_NO_OFFSET && scope->frames.count > 0;
}

static void place_scopes(nmr_draft *draft) {
    nmr_scope *items = draft->nmethod->scopes.items;
    size_t kept = 0;
    for (size_t i = 0; i < draft->nmethod->scopes.count; i++) {
        if (place_scope(draft, &items[i]) &&
            (kept == 0 || items[kept - 1].latest_offset < items[i].offset)) {
            items[kept++] = items[i];
        }
    }
    draft->nmethod->scopes.count = kept;
}

void nmr_place_notes(nmr_draft *draft) {
    place_relocations(draft);
    place_oop_maps(draft);
    place_scopes(draft);
}
