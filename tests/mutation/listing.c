/* Decoding an nmethod, and walking its control flow. */
#include "tests/mutation/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"

enum {
    BARRIER_ARGUMENTS = 1 << NMR_RDI | 1 << NMR_RSI,
    JAVA_ARGUMENTS = BARRIER_ARGUMENTS | 1 << NMR_RDX | 1 << NMR_RCX | 1 << NMR_R8 | 1 << NMR_R9,
};

/* Words in the names of the stubs that never come back. */
static const char *const EXITS[] = {
    "UncommonTrapBlob", "throw", "exception", "deoptimize", "predicate_failed", "_patching",
};

/* Words in the names of C1's stubs, which keep every register that they return nothing in. */
static const char *const KEEPERS[] = {"Runtime1", "C1 Runtime"};

void *must_allocate(nmr_arena *arena, size_t count, size_t size) {
    void *memory = nmr_arena_alloc(arena, count + 1, size);
    if (memory == NULL) {
        puts("Bail out! out of memory");
        exit(EXIT_FAILURE);
    }
    return memory;
}

listing listing_of(nmr_arena *arena, const nmr_nmethod *nmethod) {
    listing code = {.nmethod = nmethod};
    code.items = must_allocate(arena, nmethod->instructions.count, sizeof *code.items);
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        const uint32_t offset = nmethod->instructions.items[i];
        code.count += nmr_decode(nmethod->code + offset, nmethod->info.code_size - offset, offset,
                                 &code.items[code.count]);
    }
    return code;
}

static int compare_offset(const void *offset, const void *item) {
    const uint64_t left = *(const uint64_t *)offset;
    const uint64_t right = ((const nmr_instruction *)item)->address;
    return (left > right) - (left < right);
}

size_t instruction_at(const listing *code, uint64_t offset) {
    const nmr_instruction *found =
        bsearch(&offset, code->items, code->count, sizeof *found, compare_offset);
    return found != NULL ? (size_t)(found - code->items) : NO_INSTRUCTION;
}

size_t branch_target(const listing *code, size_t at) {
    const nmr_instruction *branch = &code->items[at];
    return branch->direct && branch->flow != NMR_FLOW_CALL ? instruction_at(code, branch->target)
                                                           : NO_INSTRUCTION;
}

bool is_noted(const listing *code, size_t at, const char *word) {
    const nmr_relocation *note =
        nmr_relocation_at(code->nmethod, (uint32_t)code->items[at].address);
    return note != NULL && note->name != NULL && strstr(note->name, word) != NULL;
}

static bool calls_any(const listing *code, size_t at, const char *const *words, size_t count) {
    for (size_t i = 0; code->items[at].flow == NMR_FLOW_CALL && i < count; i++) {
        if (is_noted(code, at, words[i])) {
            return true;
        }
    }
    return false;
}

static size_t fall_through(const listing *code, size_t at) {
    const nmr_flow flow = code->items[at].flow;
    const bool goes_on = flow == NMR_FLOW_NEXT || flow == NMR_FLOW_BRANCH ||
                         (flow == NMR_FLOW_CALL && !calls_any(code, at, EXITS, NMR_COUNT(EXITS)));
    return goes_on && at + 1 < code->count ? at + 1 : NO_INSTRUCTION;
}

void mark_reachable(const listing *code, size_t from, bool *reached) {
    for (size_t at = from; at != NO_INSTRUCTION && !reached[at]; at = fall_through(code, at)) {
        reached[at] = true;
        mark_reachable(code, branch_target(code, at), reached);
    }
}

/* The call or poll that a map belongs to. */
static size_t safepoint_of(const listing *code, const nmr_oop_map *map) {
    const nmr_relocation *note = nmr_relocation_at(code->nmethod, map->offset);
    size_t at = 0;
    while (at + 1 < code->count && code->items[at + 1].address < map->offset) {
        at++;
    }
    const bool at_poll = note != NULL && note->kind == NMR_RELOCATION_POLL;
    return at_poll || code->items[at].flow != NMR_FLOW_CALL ? at + 1 : at;
}

bool frame_resumes(const listing *code, const nmr_oop_map *map) {
    return fall_through(code, safepoint_of(code, map)) != NO_INSTRUCTION;
}

static const nmr_oop_map *map_of(const listing *code, size_t at) {
    const nmr_instruction *instruction = &code->items[at];
    const uint64_t past = instruction->flow == NMR_FLOW_CALL ? instruction->length : 0;
    const nmr_oop_map *map = nmr_oop_map_at(code->nmethod, (uint32_t)(instruction->address + past));
    return map != NULL && safepoint_of(code, map) == at ? map : NULL;
}

static bool names(const nmr_oop_map *map, nmr_location location) {
    for (size_t i = 0; map != NULL && i < map->entries.count; i++) {
        const nmr_location named = map->entries.items[i].location;
        if (named.kind == location.kind && named.index == location.index) {
            return true;
        }
    }
    return false;
}

typedef enum effect {
    EFFECT_NONE,
    EFFECT_USES,
    EFFECT_REPLACES,
} effect;

static effect effect_on_slot(const nmr_instruction *instruction, int32_t slot) {
    const nmr_operand *memory = nmr_memory_operand(instruction);
    if (memory == NULL || memory->base != NMR_RSP || memory->value != slot) {
        return EFFECT_NONE;
    }
    return memory->read ? EFFECT_USES : EFFECT_REPLACES;
}

static effect effect_on_register(const listing *code, size_t at, uint32_t number) {
    const nmr_instruction *instruction = &code->items[at];
    const nmr_operand *operands = instruction->operands;
    if (instruction->flow == NMR_FLOW_CALL) {
        /* What a call takes is unknown, and to say that it is used excuses nothing. */
        const bool takes_none = calls_any(code, at, KEEPERS, NMR_COUNT(KEEPERS)) ||
                                fall_through(code, at) == NO_INSTRUCTION;
        const uint32_t taken = map_of(code, at) != NULL ? JAVA_ARGUMENTS : BARRIER_ARGUMENTS;
        return !takes_none && (taken >> number & 1U) != 0 ? EFFECT_USES : EFFECT_NONE;
    }
    if (instruction->flow == NMR_FLOW_RETURN) {
        return number == NMR_RAX ? EFFECT_USES : EFFECT_NONE;
    }
    /* Neither depends on where an object is. */
    const bool clears_or_tests = (instruction->mnemonic == ZYDIS_MNEMONIC_XOR ||
                                  instruction->mnemonic == ZYDIS_MNEMONIC_TEST) &&
                                 operands[0].kind == NMR_OPERAND_GPR &&
                                 operands[1].kind == NMR_OPERAND_GPR &&
                                 operands[0].reg == operands[1].reg;
    const nmr_relocation *note = nmr_relocation_at(code->nmethod, (uint32_t)instruction->address);
    const bool polls = note != NULL && note->kind == NMR_RELOCATION_POLL;
    if (!clears_or_tests && !polls && (instruction->gprs_read >> number & 1U) != 0) {
        return EFFECT_USES;
    }
    return (instruction->gprs_written >> number & 1U) != 0 ? EFFECT_REPLACES : EFFECT_NONE;
}

/* How far an instruction moves rsp down. */
static int32_t stack_growth(const nmr_instruction *instruction) {
    const nmr_operand *operands = instruction->operands;
    const bool on_rsp = operands[0].kind == NMR_OPERAND_GPR && operands[0].reg == NMR_RSP;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        return (int32_t)sizeof(uint64_t);
    case ZYDIS_MNEMONIC_POP:
        return -(int32_t)sizeof(uint64_t);
    case ZYDIS_MNEMONIC_SUB:
        return on_rsp ? (int32_t)operands[1].value : 0;
    case ZYDIS_MNEMONIC_ADD:
        return on_rsp ? -(int32_t)operands[1].value : 0;
    default:
        return 0;
    }
}

/* Where a plain move puts its source, if that is a register or a slot of the stack. */
static bool copies_to(const nmr_instruction *instruction, nmr_location *copy) {
    const nmr_operand *to = &instruction->operands[0];
    const nmr_operand *memory = nmr_memory_operand(instruction);
    *copy = to == memory ? (nmr_location){NMR_LOCATION_STACK, (int32_t)to->value}
                         : (nmr_location){NMR_LOCATION_GPR, to->reg};
    return instruction->mnemonic == ZYDIS_MNEMONIC_MOV &&
           (memory == NULL || memory->base == NMR_RSP);
}

typedef struct walk {
    const listing *code;
    const nmr_oop_map *start;
    nmr_arena arena;
    nmr_map seen; /* each instruction with each location */
} walk;

static bool is_new(walk *paths, size_t at, nmr_location location) {
    const uint64_t key =
        (at * 2 + 2 + (location.kind == NMR_LOCATION_STACK)) << 32 | (uint32_t)location.index;
    return nmr_map_get(&paths->seen, key) == 0 && nmr_map_put(&paths->arena, &paths->seen, key, 1);
}

static bool is_used_from(walk *paths, size_t from, nmr_location location) {
    const listing *code = paths->code;
    for (size_t at = from; at != NO_INSTRUCTION && is_new(paths, at, location);
         at = fall_through(code, at)) {
        const nmr_instruction *instruction = &code->items[at];
        const bool on_stack = location.kind == NMR_LOCATION_STACK;
        const effect does = on_stack ? effect_on_slot(instruction, location.index)
                                     : effect_on_register(code, at, (uint32_t)location.index);
        const nmr_oop_map *map = map_of(code, at);
        nmr_location copy;
        if (does == EFFECT_USES &&
            (!copies_to(instruction, &copy) || is_used_from(paths, fall_through(code, at), copy))) {
            return true;
        }
        if (map != paths->start && names(map, location) && frame_resumes(code, map)) {
            return true;
        }
        if (does == EFFECT_REPLACES) {
            return false;
        }
        location.index += on_stack ? stack_growth(instruction) : 0;
        if (is_used_from(paths, branch_target(code, at), location)) {
            return true;
        }
    }
    return false;
}

bool is_used_after(const listing *code, const nmr_oop_map *map, nmr_location location) {
    walk paths = {.code = code, .start = map};
    const bool used = location.kind == NMR_LOCATION_VECTOR ||
                      is_used_from(&paths, fall_through(code, safepoint_of(code, map)), location) ||
                      paths.arena.failed;
    nmr_arena_free(&paths.arena);
    return used;
}
