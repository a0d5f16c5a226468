/* Making a mutant: a copy of an nmethod with one edit, and with notes that fit the edited code. */
#include <string.h>

#include "tests/mutation/mutants.h"

enum {
    OPERAND_SIZE_PREFIX = 0x66,
    NOP = 0x90,
    HALT = 0xf4,
    SHORT_JUMP = 0xeb,
    NEAR_JUMP = 0xe9,
    SHORT_BRANCH_SIZE = 2,
    /* Turns jb into jbe, jae into ja, and back. */
    EQUAL_CONDITION_BIT = 0x04,
};

#define COPY(arena, array) \
    ((array).items = copy_of(arena, (array).items, (array).count, sizeof *(array).items))

/* Removes each entry of a table for which `condition`, an expression in `entry`, holds. */
#define REMOVE_IF(array, type, condition)            \
    do {                                             \
        size_t kept = 0;                             \
        for (size_t i = 0; i < (array).count; i++) { \
            const type *entry = &(array).items[i];   \
            if (!(condition)) {                      \
                (array).items[kept++] = *entry;      \
            }                                        \
        }                                            \
        (array).count = kept;                        \
    } while (false)

static void *copy_of(nmr_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = must_allocate(arena, count, size);
    return count != 0 ? memcpy(copy, items, count * size) : copy;
}

/* A call's map and scope lie at its end, and a poll's at its start. */
static void drop_notes(nmr_nmethod *mutant, const nmr_instruction *instruction) {
    const uint64_t start = instruction->address;
    const nmr_relocation *note = nmr_relocation_at(mutant, (uint32_t)start);
    const bool polls = note != NULL && note->kind == NMR_RELOCATION_POLL;
    const uint64_t safepoint = polls ? start : start + instruction->length;
    if (polls || instruction->flow == NMR_FLOW_CALL) {
        REMOVE_IF(mutant->oop_maps, nmr_oop_map, entry->offset == safepoint);
        REMOVE_IF(mutant->scopes, nmr_scope, entry->offset == safepoint);
    }
    REMOVE_IF(mutant->relocations, nmr_relocation, entry->offset == start);
    REMOVE_IF(mutant->implicit_checks, nmr_implicit_check, entry->offset == start);
}

/* One no-op of the same length, so that every instruction keeps its offset. */
static void drop(nmr_nmethod *mutant, uint8_t *bytes, const nmr_instruction *instruction) {
    memset(bytes + instruction->address, OPERAND_SIZE_PREFIX, instruction->length);
    bytes[instruction->address + instruction->length - 1] = NOP;
    drop_notes(mutant, instruction);
}

static void make_jump(uint8_t *branch, size_t length) {
    if (length == SHORT_BRANCH_SIZE) {
        branch[0] = SHORT_JUMP;
    } else {
        branch[0] = NOP;
        branch[1] = NEAR_JUMP;
    }
}

/* Instructions start at each byte of a run of halts, and after a no-op that pads a jump. */
static void list_instructions(nmr_arena *arena, nmr_nmethod *mutant, const listing *original) {
    mutant->instructions.items = must_allocate(arena, mutant->info.code_size, sizeof(uint32_t));
    mutant->instructions.count = 0;
    for (size_t i = 0; i < original->count; i++) {
        const uint64_t end = original->items[i].address + original->items[i].length;
        nmr_instruction next;
        for (uint64_t at = original->items[i].address;
             at < end && nmr_decode(mutant->code + at, end - at, at, &next); at += next.length) {
            mutant->instructions.items[mutant->instructions.count++] = (uint32_t)at;
        }
    }
}

/* A compiler that forgot a check would not emit its slow path, which would give the fault away. */
static void erase_orphans(nmr_arena *arena, nmr_nmethod *mutant, uint8_t *bytes,
                          const listing *original) {
    const listing edited = listing_of(arena, mutant);
    bool *before = must_allocate(arena, original->count, sizeof *before);
    bool *after = must_allocate(arena, edited.count, sizeof *after);
    mark_reachable(original, instruction_at(original, mutant->verified_entry), before);
    mark_reachable(&edited, instruction_at(&edited, mutant->verified_entry), after);
    for (size_t i = 0; i < original->count; i++) {
        const nmr_instruction *instruction = &original->items[i];
        /* What the entry never reached is a handler, or padding. */
        if (!before[i] && instruction->mnemonic != ZYDIS_MNEMONIC_NOP) {
            mark_reachable(&edited, instruction_at(&edited, instruction->address), after);
        }
    }
    for (size_t i = 0; i < original->count; i++) {
        const nmr_instruction *instruction = &original->items[i];
        if (before[i] && !after[instruction_at(&edited, instruction->address)]) {
            memset(bytes + instruction->address, HALT, instruction->length);
            drop_notes(mutant, instruction);
        }
    }
    list_instructions(arena, mutant, original);
}

static void drop_entry(nmr_arena *arena, nmr_nmethod *mutant, const mutation *change) {
    nmr_oop_map *map =
        &mutant->oop_maps.items[nmr_oop_map_at(mutant, change->offset) - mutant->oop_maps.items];
    COPY(arena, map->entries);
    REMOVE_IF(map->entries, nmr_oop_map_entry, entry == &map->entries.items[change->entry]);
}

const nmr_nmethod *mutate(nmr_arena *arena, const listing *code, const mutation *change) {
    nmr_nmethod *mutant = copy_of(arena, code->nmethod, 1, sizeof *mutant);
    uint8_t *bytes = copy_of(arena, mutant->code, mutant->info.code_size, 1);
    mutant->arena = (nmr_arena){0};
    mutant->code = bytes;
    COPY(arena, mutant->relocations);
    COPY(arena, mutant->oop_maps);
    COPY(arena, mutant->scopes);
    COPY(arena, mutant->implicit_checks);
    if (change->edit == EDIT_DROP_ENTRY) {
        drop_entry(arena, mutant, change);
        return mutant;
    }
    const nmr_instruction *instruction = &code->items[instruction_at(code, change->offset)];
    uint8_t *first = bytes + change->offset;
    if (change->edit == EDIT_EQUAL_FLIPS) {
        first[instruction->length == SHORT_BRANCH_SIZE ? 0 : 1] ^= EQUAL_CONDITION_BIT;
    } else if (change->edit == EDIT_ALWAYS_TAKEN) {
        make_jump(first, instruction->length);
    } else {
        drop(mutant, bytes, instruction);
    }
    if (change->traceless && change->test != NMR_NO_OFFSET) {
        drop(mutant, bytes, &code->items[instruction_at(code, change->test)]);
    }
    list_instructions(arena, mutant, code);
    if (change->traceless) {
        erase_orphans(arena, mutant, bytes, code);
    }
    return mutant;
}
