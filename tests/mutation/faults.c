/* Where each kind of fault can be seeded, by the patterns in which HotSpot emits the code. */
#include <string.h>

#include "tests/mutation/mutants.h"

#define SHENANDOAHS (BIT(SHENANDOAH) | BIT(SHENANDOAH_GENERATIONAL))
#define CARD_MARKERS \
    (BIT(SERIAL) | BIT(PARALLEL) | BIT(CMS) | BIT(G1) | BIT(SHENANDOAH_GENERATIONAL))
#define ANY_COLLECTOR (BIT(COLLECTOR_COUNT) - 1)

const fault_kind FAULTS[FAULT_COUNT] = {
    [CARD_MARK] = {"card mark", NMR_RULE_BARRIER, CARD_MARKERS},
    [CARD_PUSH] = {"card push", NMR_RULE_BARRIER, BIT(G1)},
    [SATB_PUSH] = {"SATB push", NMR_RULE_BARRIER, BIT(G1) | SHENANDOAHS},
    [SATB_BARRIER] = {"SATB barrier", NMR_RULE_BARRIER, BIT(G1) | SHENANDOAHS},
    [QUEUE_CALL] = {"full-queue call", NMR_RULE_BARRIER, BIT(G1) | SHENANDOAHS},
    [FENCE] = {"fence", NMR_RULE_BARRIER, BIT(G1)},
    [LOAD_BARRIER] = {"load barrier", NMR_RULE_BARRIER, SHENANDOAHS | BIT(Z) | BIT(Z_GENERATIONAL)},
    [STORE_BARRIER] = {"store barrier", NMR_RULE_BARRIER, BIT(Z_GENERATIONAL)},
    [RANGE_CHECK] = {"range check", NMR_RULE_BOUNDS, ANY_COLLECTOR},
    [WIDER_BOUND] = {"wider bound", NMR_RULE_BOUNDS, ANY_COLLECTOR},
    [POLL] = {"poll", NMR_RULE_POLL, ANY_COLLECTOR},
    [MAP_ENTRY] = {"oop map entry", NMR_RULE_OOP_MAP, ANY_COLLECTOR},
    [DERIVED_POINTER] = {"derived pointer", NMR_RULE_OOP_MAP, ANY_COLLECTOR},
};

enum {
    THREAD = NMR_R15,
    HEAP_BASE = NMR_R12, /* zero in a heap that has no base */
    NEARBY = 4,          /* instructions */
    STUB_LENGTH = 16,
    RANGE_CHECK_REQUEST = -28,
    SHENANDOAH_FORWARDED = 1,
    SHENANDOAH_MARKING = 2,
    /* Generational ZGC's colours before the first collection. */
    Z_SHIFT = 13,
    Z_STORE_GOOD = 0x1510,
    Z_STORE_BAD = 0xeae0,
    Z_MARK_BAD = 0xeac0,
};

/* Says whether a fault can be seeded at an instruction. `change` starts as a drop of it. */
typedef bool finder(const listing *code, size_t at, collector gc, mutation *change);

static bool is(const nmr_instruction *instruction, ZydisMnemonic mnemonic) {
    return instruction->mnemonic == mnemonic;
}

static bool has_immediate(const nmr_instruction *instruction, int64_t value) {
    const nmr_operand *source = &instruction->operands[1];
    return source->kind == NMR_OPERAND_IMMEDIATE && source->value == value;
}

static bool in_thread(const nmr_instruction *instruction, size_t size) {
    const nmr_operand *memory = nmr_memory_operand(instruction);
    return memory != NULL && memory->base == THREAD && memory->size == size;
}

/* The subjects store no bytes and read none near a barrier, so any other byte is a card. */
static bool touches_card(const nmr_instruction *instruction) {
    const nmr_operand *memory = nmr_memory_operand(instruction);
    return memory != NULL && memory->size == 1 && memory->base != THREAD &&
           memory->base != NMR_RSP && !instruction->string;
}

static bool calls(const listing *code, size_t at, const char *name) {
    return code->items[at].flow == NMR_FLOW_CALL && is_noted(code, at, name);
}

/* Makes the next branch go as it would after a result of zero, and drops the test. */
static bool as_if_zero(const listing *code, size_t test, mutation *change) {
    for (size_t at = test + 1; at <= test + NEARBY + 1 && at < code->count; at++) {
        const nmr_instruction *branch = &code->items[at];
        if (branch->flow != NMR_FLOW_NEXT) {
            change->edit = is(branch, ZYDIS_MNEMONIC_JZ) ? EDIT_ALWAYS_TAKEN : EDIT_NEVER_TAKEN;
            change->offset = (uint32_t)branch->address;
            change->test = (uint32_t)code->items[test].address;
            return is(branch, ZYDIS_MNEMONIC_JZ) || is(branch, ZYDIS_MNEMONIC_JNZ);
        }
    }
    return false;
}

static bool find_card_mark(const listing *code, size_t at, collector gc, mutation *change) {
    (void)gc;
    (void)change;
    const nmr_instruction *store = &code->items[at];
    const nmr_operand *source = &store->operands[1];
    return calls(code, at, "g1_post_barrier_slow") ||
           (is(store, ZYDIS_MNEMONIC_MOV) && touches_card(store) &&
            (has_immediate(store, 0) ||
             (source->kind == NMR_OPERAND_GPR && source->reg == HEAP_BASE)));
}

/* `mov [buffer + index - 8], entry`, or from JDK 24 on `add index, [buffer]; mov [index], entry`.
 */
static bool is_push(const listing *code, size_t at) {
    const nmr_instruction *store = &code->items[at];
    const nmr_operand *slot = &store->operands[0];
    if (at == 0 || !is(store, ZYDIS_MNEMONIC_MOV) || slot->kind != NMR_OPERAND_MEMORY ||
        slot->size != sizeof(uint64_t)) {
        return false;
    }
    return (slot->index != NMR_NO_REGISTER && slot->value == -(int64_t)sizeof(uint64_t)) ||
           (is(store - 1, ZYDIS_MNEMONIC_ADD) && in_thread(store - 1, sizeof(uint64_t)));
}

/* Whether a card was dirtied on the way here, which may be a branch from just above. */
static bool follows_card_mark(const listing *code, size_t at) {
    for (size_t back = 1; back <= at && back <= STUB_LENGTH; back++) {
        const nmr_instruction *earlier = &code->items[at - back];
        const bool entered =
            branch_target(code, at - back) <= at && branch_target(code, at - back) > at - NEARBY;
        if (touches_card(earlier) || is_push(code, at - back) ||
            (!entered && earlier->flow == NMR_FLOW_RETURN)) {
            return touches_card(earlier) && earlier->operands[0].written;
        }
    }
    return false;
}

static bool find_card_push(const listing *code, size_t at, collector gc, mutation *change) {
    (void)gc;
    (void)change;
    return is_push(code, at) && follows_card_mark(code, at);
}

static bool find_satb_push(const listing *code, size_t at, collector gc, mutation *change) {
    (void)change;
    return calls(code, at, "pre_barrier_slow") ||
           (is_push(code, at) && (gc != G1 || !follows_card_mark(code, at)));
}

/* The bits of Shenandoah's state that are tested after this read of it; 0 for none. */
static int64_t tested_state(const listing *code, size_t at) {
    if (!in_thread(&code->items[at], 1)) {
        return 0;
    }
    for (size_t next = at; next < at + NEARBY && next < code->count; next++) {
        if (code->items[next].operands[1].kind == NMR_OPERAND_IMMEDIATE) {
            return code->items[next].operands[1].value;
        }
    }
    return 0;
}

static bool find_satb_barrier(const listing *code, size_t at, collector gc, mutation *change) {
    return (gc == G1 ? in_thread(&code->items[at], 1)
                     : tested_state(code, at) == SHENANDOAH_MARKING) &&
           as_if_zero(code, at, change);
}

/* C2 passes the thread to both leaves as their second argument. */
static bool find_queue_call(const listing *code, size_t at, collector gc, mutation *change) {
    (void)gc;
    (void)change;
    for (size_t back = 1; code->items[at].flow == NMR_FLOW_CALL && back < NEARBY && back <= at;
         back++) {
        const nmr_instruction *move = &code->items[at - back];
        if (move->flow != NMR_FLOW_NEXT) {
            break;
        }
        if (is(move, ZYDIS_MNEMONIC_MOV) && move->gprs_written == BIT(NMR_RSI) &&
            move->operands[1].kind == NMR_OPERAND_GPR && move->operands[1].reg == THREAD) {
            return true;
        }
    }
    return false;
}

/* The fence after a volatile store is the memory model's, and no card is read after it. */
static bool find_fence(const listing *code, size_t at, collector gc, mutation *change) {
    (void)gc;
    (void)change;
    const nmr_instruction *fence = &code->items[at];
    for (size_t next = at + 1; fence->locked && is(fence, ZYDIS_MNEMONIC_ADD) &&
                               next < at + NEARBY && code->items[next].flow == NMR_FLOW_NEXT;
         next++) {
        if (touches_card(&code->items[next])) {
            return true;
        }
    }
    return false;
}

static bool find_load_barrier(const listing *code, size_t at, collector gc, mutation *change) {
    const nmr_instruction *test = &code->items[at];
    if (gc == Z_GENERATIONAL && is(test, ZYDIS_MNEMONIC_JNBE)) {
        change->edit = EDIT_NEVER_TAKEN;
        return is(test - 1, ZYDIS_MNEMONIC_SHR) && has_immediate(test - 1, Z_SHIFT);
    }
    const bool tests = is(test, ZYDIS_MNEMONIC_TEST);
    const bool found = gc == Z_GENERATIONAL ? tests && has_immediate(test, Z_MARK_BAD)
                       : gc == Z            ? tests && in_thread(test, sizeof(uint64_t))
                                            : (tested_state(code, at) & SHENANDOAH_FORWARDED) != 0;
    return found && as_if_zero(code, at, change);
}

static bool find_store_barrier(const listing *code, size_t at, collector gc, mutation *change) {
    (void)gc;
    const nmr_instruction *test = &code->items[at];
    const nmr_operand *slot = nmr_memory_operand(test);
    return slot != NULL && slot->base != THREAD &&
           ((is(test, ZYDIS_MNEMONIC_TEST) && (uint16_t)test->operands[1].value == Z_STORE_BAD) ||
            (is(test, ZYDIS_MNEMONIC_CMP) && has_immediate(test, Z_STORE_GOOD))) &&
           as_if_zero(code, at, change);
}

/* Whether straight code from here throws or traps for an index that is out of range. */
static bool rejects_index(const listing *code, size_t from) {
    bool requested = false;
    for (size_t at = from, steps = 0; at < code->count && steps < STUB_LENGTH; steps++) {
        const nmr_instruction *next = &code->items[at];
        if (next->flow != NMR_FLOW_NEXT && next->flow != NMR_FLOW_JUMP) {
            return calls(code, at, "throw_range_check_failed") ||
                   (requested && calls(code, at, "UncommonTrapBlob"));
        }
        requested |= next->gprs_written == BIT(NMR_RSI) &&
                     has_immediate(next, (uint32_t)RANGE_CHECK_REQUEST);
        at = next->flow == NMR_FLOW_JUMP ? branch_target(code, at) : at + 1;
    }
    return false;
}

/* The check is unsigned, and of two neighbouring conditions the stricter one rejects equality. */
static bool find_range_check(const listing *code, size_t at, collector gc, mutation *change) {
    (void)gc;
    const nmr_instruction *branch = &code->items[at];
    if (is(branch, ZYDIS_MNEMONIC_JNB) || is(branch, ZYDIS_MNEMONIC_JBE)) {
        change->edit = EDIT_NEVER_TAKEN;
        return rejects_index(code, branch_target(code, at));
    }
    change->edit = EDIT_ALWAYS_TAKEN;
    return (is(branch, ZYDIS_MNEMONIC_JB) || is(branch, ZYDIS_MNEMONIC_JNBE)) &&
           rejects_index(code, at + 1);
}

static bool find_wider_bound(const listing *code, size_t at, collector gc, mutation *change) {
    const bool found = find_range_check(code, at, gc, change);
    change->edit = EDIT_EQUAL_FLIPS;
    return found;
}

static bool find_poll(const listing *code, size_t at, collector gc, mutation *change) {
    (void)at;
    (void)gc;
    const nmr_relocation *note = nmr_relocation_at(code->nmethod, change->offset);
    return note != NULL && note->kind == NMR_RELOCATION_POLL;
}

static finder *const FINDERS[FAULT_COUNT] = {
    [CARD_MARK] = find_card_mark,
    [CARD_PUSH] = find_card_push,
    [SATB_PUSH] = find_satb_push,
    [SATB_BARRIER] = find_satb_barrier,
    [QUEUE_CALL] = find_queue_call,
    [FENCE] = find_fence,
    [LOAD_BARRIER] = find_load_barrier,
    [STORE_BARRIER] = find_store_barrier,
    [RANGE_CHECK] = find_range_check,
    [WIDER_BOUND] = find_wider_bound,
    [POLL] = find_poll,
};

/* C1 inlines a VarHandle with calls that only other constants lead to, so no input reaches them. */
static bool in_var_handle(const listing *code, const nmr_oop_map *map) {
    const nmr_scope *scope = nmr_scope_at(code->nmethod, map->offset);
    for (size_t i = 0; scope != NULL && i < scope->frames.count; i++) {
        if (strstr(scope->frames.items[i].method, ".VarHandle") != NULL) {
            return true;
        }
    }
    return false;
}

mutations find_mutations(nmr_arena *arena, const listing *code, collector gc) {
    mutations found = {0};
    for (fault kind = 0; kind < FAULT_COUNT; kind++) {
        const bool applies = FINDERS[kind] != NULL && (FAULTS[kind].collectors & BIT(gc)) != 0;
        size_t ordinal = 0;
        for (size_t at = 0; applies && at < code->count; at++) {
            mutation change = {.fault = kind,
                               .edit = EDIT_DROP,
                               .offset = (uint32_t)code->items[at].address,
                               .test = NMR_NO_OFFSET};
            if (!FINDERS[kind](code, at, gc, &change)) {
                continue;
            }
            change.ordinal = ++ordinal;
            NMR_PUSH(arena, found, change);
            change.traceless = true;
            if (change.edit == EDIT_NEVER_TAKEN || change.edit == EDIT_ALWAYS_TAKEN) {
                NMR_PUSH(arena, found, change);
            }
        }
    }
    for (size_t i = 0; i < code->nmethod->oop_maps.count; i++) {
        const nmr_oop_map *map = &code->nmethod->oop_maps.items[i];
        for (size_t entry = 0; entry < map->entries.count && !in_var_handle(code, map); entry++) {
            const bool derived = map->entries.items[entry].kind == NMR_OOP_DERIVED;
            NMR_PUSH(arena, found,
                     (mutation){.fault = derived ? DERIVED_POINTER : MAP_ENTRY,
                                .edit = EDIT_DROP_ENTRY,
                                .offset = map->offset,
                                .entry = entry,
                                .test = NMR_NO_OFFSET});
        }
    }
    return found;
}
