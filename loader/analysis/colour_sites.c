/*
 * Finds the barriers of generational ZGC by their shapes, since JDK 21 notes none of them and a hex
 * dump hides some notes. The JVM has patched the good colour into the code before it prints it.
 */
#include "loader/analysis/passes.h"

enum {
    LOWEST_SHIFT = 13,
    HIGHEST_SHIFT = 16,
    PLAIN_GC_DATA_END = 64, /* in the thread; this entry barrier lies past it */
    MAX_SLOW_PATH = 128,    /* instructions before the call, most of them spills */
    MARK_FIELDS = NMR_COLOUR_BITS & ~NMR_REMEMBERED_BITS,
};

#define STUB(stub_name, stub_kind, count, stub_linkage) \
    { .name = (stub_name), .kind = (stub_kind), .linkage = (stub_linkage), .arguments = (count) }

#define BARRIER(...) \
    { STUB(__VA_ARGS__, NMR_LINKAGE_LEAF), STUB(__VA_ARGS__, NMR_LINKAGE_C1) }

enum {
    LOAD,
    WEAK_LOAD,
    STORE,
    ATOMIC
};

/* As C2 and as C1 call each. */
static const nmr_stub BARRIERS[][2] = {
    [LOAD] = BARRIER("load_barrier_on_oop_field_preloaded", NMR_STUB_COLOURED_LOAD, 2),
    [WEAK_LOAD] = BARRIER("load_barrier_on_weak_oop_field_preloaded", NMR_STUB_COLOURED_LOAD, 2),
    [STORE] = BARRIER("store_barrier_on_oop_field_without_healing", NMR_STUB_COLOURED_STORE, 1),
    [ATOMIC] = BARRIER("store_barrier_on_oop_field_with_healing", NMR_STUB_COLOURED_ATOMIC, 1),
};

static const struct {
    const char *pattern;
    size_t barrier;
} NAMES[] = {
    {"load_barrier_on_oop_field_preloaded*", LOAD},
    {"*load_barrier_on_weak_oop_field_preloaded*", WEAK_LOAD},
    {"*load_barrier_on_phantom_oop_field_preloaded*", WEAK_LOAD},
    {"*store_barrier_on_*oop_field_without_healing*", STORE},
    {"store_barrier_on_oop_field_with_healing*", ATOMIC},
};

static nmr_site *beside(const nmr_analysis *analysis, const nmr_site *site, int distance) {
    const size_t index = (size_t)(site - analysis->sites.items + distance);
    return index < analysis->sites.count ? &analysis->sites.items[index] : NULL;
}

static bool is(const nmr_site *site, ZydisMnemonic mnemonic) {
    return site != NULL && site->instruction.mnemonic == mnemonic;
}

static bool noted(const nmr_site *site) {
    return site->relocation != NULL && site->relocation->kind == NMR_RELOCATION_BARRIER;
}

/* The immediate of `mnemonic target, immediate`; or -1. */
static int64_t immediate(const nmr_site *site, ZydisMnemonic mnemonic, nmr_operand_kind target,
                         uint32_t size) {
    if (site == NULL || site->instruction.mnemonic != mnemonic) {
        return -1;
    }
    const nmr_operand *operands = site->instruction.operands;
    const bool fits = operands[0].kind == target && operands[0].size == size &&
                      operands[1].kind == NMR_OPERAND_IMMEDIATE;
    return !fits ? -1 : size == sizeof(uint16_t) ? (uint16_t)operands[1].value : operands[1].value;
}

static int64_t shift_of(const nmr_site *site, ZydisMnemonic mnemonic) {
    const int64_t shift = immediate(site, mnemonic, NMR_OPERAND_GPR, NMR_WORD);
    return shift >= LOWEST_SHIFT && shift <= HIGHEST_SHIFT ? shift : 0;
}

static nmr_site *slow_path(const nmr_analysis *analysis, const nmr_site *test) {
    const nmr_site *branch = beside(analysis, test, 1);
    const nmr_site *start =
        is(branch, ZYDIS_MNEMONIC_JNZ) || is(branch, ZYDIS_MNEMONIC_JNBE)
            ? nmr_site_at(analysis, branch->instruction.target - analysis->nmethod->info.address)
            : NULL;
    return start != NULL ? beside(analysis, start, 0) : NULL;
}

/* The first call or exit on the slow path of a test, or NULL. */
static nmr_site *slow_path_end(const nmr_analysis *analysis, const nmr_site *test) {
    nmr_site *site = slow_path(analysis, test);
    for (int i = 0; site != NULL && site->stub == NULL; i++) {
        const bool goes_on = site->instruction.flow != NMR_FLOW_RETURN && i < MAX_SLOW_PATH;
        site = goes_on ? beside(analysis, site, 1) : NULL;
    }
    return site;
}

static bool may_be_barrier(const nmr_site *call) {
    return call != NULL && call->oop_map == NULL && !call->java_call &&
           !call->stub->never_returns &&
           (call->callee == NULL || nmr_text_matches(nmr_text_of(call->callee), "*_barrier_on_*"));
}

/* The field of the thread that an instruction loads, or NULL. */
static const nmr_operand *thread_field(const nmr_site *site) {
    const nmr_operand *source =
        is(site, ZYDIS_MNEMONIC_MOV) ? &site->instruction.operands[1] : NULL;
    return source != NULL && source->kind == NMR_OPERAND_MEMORY &&
                   source->base == NMR_THREAD_REGISTER
               ? source
               : NULL;
}

/* It loads the store buffer's address, and the next instruction tests the index there. */
static bool opens_buffer(const nmr_analysis *analysis, const nmr_site *site) {
    return thread_field(site) != NULL && immediate(beside(analysis, site, 1), ZYDIS_MNEMONIC_CMP,
                                                   NMR_OPERAND_MEMORY, NMR_WORD) == 0;
}

/* Java code could hold the same constant, but it would branch on it, and not to a barrier. */
static bool guards(const nmr_analysis *analysis, const nmr_site *test) {
    const nmr_site *next = beside(analysis, test, 1);
    return noted(test) || may_be_barrier(slow_path_end(analysis, test)) ||
           opens_buffer(analysis, slow_path(analysis, test)) ||
           (analysis->colours.present && is(next, ZYDIS_MNEMONIC_NOP)) ||
           (!analysis->nmethod->info.complete && is(next, ZYDIS_MNEMONIC_JNZ) &&
            slow_path(analysis, test) == NULL);
}

/* Each of these gives the good colour that an instruction implies, or 0. */

static uint32_t good_or_none(int64_t bits) {
    return nmr_is_good_colour(bits) ? (uint32_t)bits : 0;
}

/* The collector disarms an nmethod by writing the good colour into its entry barrier. */
static uint32_t by_entry_barrier(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_operand *field = &site->instruction.operands[0];
    const int64_t guard = immediate(site, ZYDIS_MNEMONIC_CMP, NMR_OPERAND_MEMORY, sizeof(int32_t));
    (void)analysis;
    return field->base == NMR_THREAD_REGISTER && field->value > PLAIN_GC_DATA_END
               ? good_or_none(guard)
               : 0;
}

static uint32_t by_colouring(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_site *shift = beside(analysis, site, -1);
    const uint32_t good =
        good_or_none(immediate(site, ZYDIS_MNEMONIC_OR, NMR_OPERAND_GPR, NMR_WORD));
    return good != 0 && shift_of(shift, ZYDIS_MNEMONIC_SHL) == nmr_colour_shift(good) &&
                   shift->instruction.operands[0].reg == site->instruction.operands[0].reg
               ? good
               : 0;
}

static uint32_t by_store_test(const nmr_analysis *analysis, const nmr_site *site) {
    const int64_t bad = immediate(site, ZYDIS_MNEMONIC_TEST, NMR_OPERAND_MEMORY, sizeof(int32_t));
    const uint32_t good = good_or_none(bad ^ NMR_COLOUR_BITS);
    return good != 0 && guards(analysis, site) ? good : 0;
}

static uint32_t by_atomic_test(const nmr_analysis *analysis, const nmr_site *site) {
    const uint32_t good =
        good_or_none(immediate(site, ZYDIS_MNEMONIC_CMP, NMR_OPERAND_MEMORY, sizeof(uint16_t)));
    return good != 0 && guards(analysis, site) ? good : 0;
}

/* Loads show only a part of the colour, and do not depend on the rest. */
static uint32_t by_mark_test(const nmr_analysis *analysis, const nmr_site *site) {
    const int64_t bad = immediate(site, ZYDIS_MNEMONIC_TEST, NMR_OPERAND_GPR, sizeof(int32_t));
    const uint32_t good =
        good_or_none(bad ^ MARK_FIELDS ^ (NMR_FIRST_COLOUR & NMR_REMEMBERED_BITS));
    return good != 0 && guards(analysis, site) ? good : 0;
}

static uint32_t by_load_test(const nmr_analysis *analysis, const nmr_site *site) {
    const int64_t shift = shift_of(site, ZYDIS_MNEMONIC_SHR);
    return shift != 0 && (noted(site) || is(beside(analysis, site, 1), ZYDIS_MNEMONIC_JNBE))
               ? (NMR_FIRST_COLOUR & ~(uint32_t)NMR_REMAPPED_BITS) | 1U << (shift - 1)
               : 0;
}

static void find_good_colour(nmr_analysis *analysis) {
    static uint32_t (*const WITNESSES[])(const nmr_analysis *, const nmr_site *) = {
        by_entry_barrier, by_colouring, by_store_test, by_atomic_test, by_mark_test, by_load_test,
    };
    nmr_colours *colours = &analysis->colours;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const nmr_operand *patched = &site->instruction.operands[1];
        if (noted(site)) {
            colours->evidence = colours->present ? colours->evidence : site->offset;
            colours->present = true;
            colours->unpatched |= patched->kind == NMR_OPERAND_IMMEDIATE && patched->value == 0;
        }
    }
    for (size_t i = 0; i < NMR_COUNT(WITNESSES); i++) {
        for (size_t j = 0; j < analysis->sites.count; j++) {
            colours->good = WITNESSES[i](analysis, &analysis->sites.items[j]);
            if (colours->good != 0) {
                colours->present = true;
                colours->evidence = analysis->sites.items[j].offset;
                return;
            }
        }
    }
}

static void give_stub(const nmr_analysis *analysis, nmr_site *call, size_t barrier) {
    call->stub = &BARRIERS[barrier][analysis->nmethod->info.compiler == NMR_COMPILER_C1];
    call->callee = call->callee != NULL ? call->callee : call->stub->name;
}

static void note_offsets(nmr_analysis *analysis, const nmr_site *site, size_t barrier) {
    nmr_colours *colours = &analysis->colours;
    if (barrier == STORE && opens_buffer(analysis, site)) {
        colours->store_buffer = thread_field(site)->value;
        colours->store_buffer_index = site[1].instruction.operands[0].value;
    } else if (barrier == ATOMIC && thread_field(site) != NULL &&
               is(beside(analysis, site, 1), ZYDIS_MNEMONIC_CMPXCHG)) {
        colours->good_colour = thread_field(site)->value;
    }
}

static void mark_test(nmr_analysis *analysis, nmr_site *test, nmr_colouring colouring,
                      size_t barrier) {
    nmr_site *end = slow_path_end(analysis, test);
    test->colouring = colouring;
    if (may_be_barrier(end) && end->callee == NULL) {
        give_stub(analysis, end, barrier);
    }
    for (nmr_site *site = slow_path(analysis, test); end != NULL && site < end; site++) {
        site->colouring = NMR_COLOURING_SLOW_PATH;
        note_offsets(analysis, site, barrier);
    }
}

/* The instruction before, skipping a branch and what an edit has left of one. */
static const nmr_site *before(const nmr_analysis *analysis, const nmr_site *site) {
    do {
        site = beside(analysis, site, -1);
    } while (is(site, ZYDIS_MNEMONIC_NOP) || is(site, ZYDIS_MNEMONIC_JNZ));
    return site;
}

static nmr_colouring role_of_shift(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_site *source = before(analysis, site);
    if (source == NULL) {
        return NMR_COLOURING_NONE;
    }
    const nmr_operand *memory = nmr_memory_operand(&source->instruction);
    if (source->colouring == NMR_COLOURING_TESTS_MARK) {
        return NMR_COLOURING_STRIPS;
    }
    return memory != NULL && memory->read && memory->size == NMR_WORD && memory->base != NMR_RSP
               ? NMR_COLOURING_MAY_STRIP
               : NMR_COLOURING_NONE;
}

static void mark_site(nmr_analysis *analysis, nmr_site *site) {
    const uint32_t good = analysis->colours.good;
    const bool atomic = by_atomic_test(analysis, site) != 0;
    if (atomic || by_store_test(analysis, site) != 0) {
        mark_test(analysis, site, NMR_COLOURING_TESTS_SLOT, atomic ? ATOMIC : STORE);
        site->instruction.operands[0].size = NMR_WORD;
    } else if (by_load_test(analysis, site) != 0) {
        mark_test(analysis, site, NMR_COLOURING_STRIPS, LOAD);
    } else if (by_mark_test(analysis, site) != 0) {
        mark_test(analysis, site, NMR_COLOURING_TESTS_MARK, WEAK_LOAD);
    } else if (by_colouring(analysis, site) != 0) {
        site[-1].colouring = site->colouring = NMR_COLOURING_ADDS;
    } else if (good != 0 && shift_of(site, ZYDIS_MNEMONIC_SHR) == nmr_colour_shift(good)) {
        site->colouring = role_of_shift(analysis, site);
    } else if (good != 0 &&
               immediate(site, ZYDIS_MNEMONIC_MOV, NMR_OPERAND_MEMORY, NMR_WORD) == good) {
        const nmr_site *test = before(analysis, site);
        const bool tested = (test != NULL && test->colouring == NMR_COLOURING_TESTS_SLOT) ||
                            is(beside(analysis, site, -1), ZYDIS_MNEMONIC_NOP);
        site->colouring = tested || noted(site) ? NMR_COLOURING_NULL : NMR_COLOURING_NONE;
    }
}

void nmr_find_colour_sites(nmr_analysis *analysis) {
    if (analysis->compressed_oops != NMR_PRESENCE_YES) {
        find_good_colour(analysis);
    }
    for (size_t i = 0; analysis->colours.present && i < analysis->sites.count; i++) {
        nmr_site *site = &analysis->sites.items[i];
        mark_site(analysis, site);
        for (size_t j = 0; site->callee != NULL && !site->java_call && j < NMR_COUNT(NAMES); j++) {
            if (nmr_text_matches(nmr_text_of(site->callee), NAMES[j].pattern)) {
                give_stub(analysis, site, NAMES[j].barrier);
            }
        }
    }
}
