/*
 * Recognises the calls that the input leaves unnamed, from the code around each and its bytecode.
 * JDK 7 and 8 name none, and a hex dump hides some names.
 */
#include <string.h>

#include "base/map.h"
#include "loader/analysis/passes.h"

enum {
    MAX_STUB_LENGTH = 10, /* instructions of a slow path before its call */
    MAX_GUARD_LENGTH = 8, /* from a barrier's test to its branch */
    MAX_SPILLS = 24,      /* from the test of a divisor to the call */
    MAX_C2_DIMENSIONS = 5,
};

/* What the code shows about a call, one bit each. */
typedef enum trait {
    SAFEPOINT = 1 << 0,       /* it has an oop map */
    EXIT = 1 << 1,            /* it is a jump */
    RUNTIME = 1 << 2,         /* a note says that it is no Java call */
    COMES_BACK = 1 << 3,      /* a jump to earlier code follows */
    HALTS = 1 << 4,           /* a breakpoint follows */
    SLOT_0 = 1 << 5,          /* [rsp] is stored just before it */
    SLOT_1 = 1 << 6,          /* and [rsp+8] */
    CONSTANT_SLOT = 1 << 7,   /* [rsp] gets an immediate */
    BRANCHED_TO = 1 << 8,     /* a conditional branch leads to it */
    OUT_OF_RANGE = 1 << 9,    /* which is unsigned */
    FAULTED_TO = 1 << 10,     /* an implicit check leads to it */
    NEGATIVE = 1 << 11,       /* the first Java argument is a negative int constant */
    NOT_NEGATIVE = 1 << 12,   /* or another int constant */
    ARRAY_CLASS = 1 << 13,    /* or an array class */
    INSTANCE_CLASS = 1 << 14, /* or another class */
    TLAB_FULL = 1 << 15,      /* a compare with a word of the thread leads to it */
} trait;

typedef struct call_shape {
    nmr_site *site;
    const nmr_site *branch; /* that leads to it; or NULL */
    const nmr_scope *scope; /* at its return address; or NULL */
    const char *class_name; /* in the first Java argument; or NULL */
    uint32_t traits;
} call_shape;

typedef struct recogniser {
    const char *stub;
    nmr_compiler compiler; /* NMR_COMPILER_UNKNOWN: any */
    uint32_t with;
    uint32_t without;
    bool guess;            /* the shape leaves a doubt, so a run lists the callee as invented */
    const char *bytecodes; /* with a space after each; NULL for any */
    bool (*fits)(const nmr_analysis *analysis, const call_shape *call);
} recogniser;

/* NULL beyond either end of the code. */
static const nmr_site *beside(const nmr_analysis *analysis, const nmr_site *site, int distance) {
    const size_t index = (size_t)(site - analysis->sites.items + distance);
    return index < analysis->sites.count ? &analysis->sites.items[index] : NULL;
}

static bool is(const nmr_site *site, ZydisMnemonic mnemonic) {
    return site != NULL && site->instruction.mnemonic == mnemonic;
}

static bool moves_to(const nmr_site *site, uint8_t gpr, nmr_operand_kind source) {
    return is(site, ZYDIS_MNEMONIC_MOV) && site->instruction.operands[0].kind == NMR_OPERAND_GPR &&
           site->instruction.operands[0].reg == gpr && site->instruction.operands[1].kind == source;
}

static const nmr_site *destination(const nmr_analysis *analysis, const nmr_site *site) {
    return site != NULL && site->instruction.direct && site->instruction.flow != NMR_FLOW_CALL
               ? nmr_site_at(analysis, site->instruction.target - analysis->nmethod->info.address)
               : NULL;
}

static bool at_bytecode(const nmr_scope *scope, const char *bytecodes) {
    nmr_text rest = nmr_text_of(bytecodes);
    while (scope != NULL && scope->bytecode != NULL && rest.length > 0) {
        const nmr_text word = nmr_text_head(rest, nmr_text_find(rest, " "));
        if (nmr_text_equals(word, scope->bytecode)) {
            return true;
        }
        rest = nmr_text_tail(rest, word.length + 1);
    }
    return false;
}

static bool in_entry_check(const nmr_analysis *analysis, const call_shape *call) {
    return analysis->nmethod->unverified_entry != NMR_NO_OFFSET &&
           call->site->offset < analysis->nmethod->verified_entry;
}

static bool pops_frame(const nmr_analysis *analysis, const call_shape *call) {
    return is(beside(analysis, call->site, -1), ZYDIS_MNEMONIC_POP);
}

static bool stops_vm(const nmr_analysis *analysis, const call_shape *call) {
    return is(beside(analysis, call->site, -1), ZYDIS_MNEMONIC_AND) &&
           is(beside(analysis, call->site, 1), ZYDIS_MNEMONIC_HLT);
}

/* A Java call could take a negative constant too, but it would have an exception handler. */
static bool cannot_be_java_call(const nmr_analysis *analysis, const call_shape *call) {
    return (call->traits & RUNTIME) != 0 ||
           (call->scope != NULL && call->scope->bytecode != NULL &&
            (analysis->nmethod->gaps.handler_table == NMR_PRESENCE_NO || call->scope->reexecute ||
             !nmr_text_starts_with(nmr_text_of(call->scope->bytecode), "invoke")));
}

static bool follows_trap(const nmr_analysis *analysis, const call_shape *call) {
    const nmr_site *trap = beside(analysis, call->site, call->site->instruction.direct ? -1 : -2);
    return trap != NULL && trap->stub != NULL && trap->stub->kind == NMR_STUB_UNCOMMON_TRAP;
}

/* The patch record before the call reads as a move to eax. The stub goes back to the patch site. */
static bool patches(const nmr_analysis *analysis, const call_shape *call) {
    const nmr_site *patch_site = destination(analysis, beside(analysis, call->site, 1));
    return destination(analysis, patch_site) == call->site ||
           moves_to(beside(analysis, call->site, -1), NMR_RAX, NMR_OPERAND_IMMEDIATE);
}

static bool passes_class(const nmr_analysis *analysis, const call_shape *call) {
    return moves_to(beside(analysis, call->site, -1), NMR_RDX, NMR_OPERAND_GPR);
}

static bool passes_own_pc(const nmr_analysis *analysis, const call_shape *call) {
    const nmr_site *move = beside(analysis, call->site, -1);
    return moves_to(move, NMR_RDX, NMR_OPERAND_IMMEDIATE) &&
           (uint64_t)move->instruction.operands[1].value == move->instruction.address;
}

static bool between_pushes_and_pops(const nmr_analysis *analysis, const call_shape *call) {
    return is(beside(analysis, call->site, -2), ZYDIS_MNEMONIC_PUSH) &&
           is(beside(analysis, call->site, -1), ZYDIS_MNEMONIC_PUSH) &&
           is(beside(analysis, call->site, 1), ZYDIS_MNEMONIC_POP) &&
           is(beside(analysis, call->site, 2), ZYDIS_MNEMONIC_POP);
}

/* A failed receiver check looks the same as a failed predicate, but belongs to an invoke. */
static bool at_no_invoke(const nmr_analysis *analysis, const call_shape *call) {
    return call->scope != NULL && call->scope->bytecode != NULL &&
           !nmr_text_starts_with(nmr_text_of(call->scope->bytecode), "invoke") &&
           destination(analysis, call->branch) == call->site;
}

static bool checks_buffer_index(const nmr_analysis *analysis, const call_shape *call) {
    (void)analysis;
    return call->scope->operand != NULL && strcmp(call->scope->operand, "checkIndex") == 0;
}

/* The stub for a divisor of zero has the bytecode, even where the call itself has no note. */
static bool follows_zero_test(const nmr_analysis *analysis, const call_shape *call,
                              const char *bytecode) {
    const nmr_site *site = beside(analysis, call->site, -1);
    for (int i = 0; i < MAX_SPILLS && site != NULL && site->instruction.flow == NMR_FLOW_NEXT;
         i++) {
        site = beside(analysis, site, -1);
    }
    const nmr_site *stub = is(site, ZYDIS_MNEMONIC_JZ) ? destination(analysis, site) : NULL;
    return at_bytecode(call->scope, bytecode) ||
           (stub != NULL && stub->instruction.flow == NMR_FLOW_CALL &&
            at_bytecode(nmr_scope_at(analysis->nmethod, nmr_site_end(stub)), bytecode));
}

static bool divides(const nmr_analysis *analysis, const call_shape *call) {
    return follows_zero_test(analysis, call, "ldiv ");
}

static bool takes_remainder(const nmr_analysis *analysis, const call_shape *call) {
    return follows_zero_test(analysis, call, "lrem ");
}

/* Both of G1's slow paths skip their call for null. This finds what sent the code there. */
static const nmr_site *barrier_test(const nmr_analysis *analysis, const call_shape *call) {
    const nmr_site *site = call->branch;
    if (site == NULL || !is(beside(analysis, call->site, -2), ZYDIS_MNEMONIC_JZ) ||
        !is(beside(analysis, call->site, -3), ZYDIS_MNEMONIC_CMP)) {
        return NULL;
    }
    for (int i = 0; i < MAX_GUARD_LENGTH && (site = beside(analysis, site, -1)) != NULL; i++) {
        const nmr_operand *memory = nmr_memory_operand(&site->instruction);
        if (is(site, ZYDIS_MNEMONIC_XOR) ||
            (memory != NULL && memory->base == NMR_THREAD_REGISTER)) {
            return site;
        }
    }
    return NULL;
}

static bool while_marking(const nmr_analysis *analysis, const call_shape *call) {
    const nmr_site *test = barrier_test(analysis, call);
    return test != NULL && !is(test, ZYDIS_MNEMONIC_XOR);
}

static bool across_regions(const nmr_analysis *analysis, const call_shape *call) {
    return is(barrier_test(analysis, call), ZYDIS_MNEMONIC_XOR);
}

static bool passes_lock(const nmr_analysis *analysis, const call_shape *call) {
    return is(beside(analysis, call->site, -2), ZYDIS_MNEMONIC_LEA);
}

/* The class bounds the dimensions. A length may be in its register already, and show no move. */
static uint32_t dimensions(const nmr_analysis *analysis, const call_shape *call) {
    uint32_t rank = 0;
    for (const char *at = call->class_name; *at != '\0'; at++) {
        rank += *at == '[';
    }
    for (uint32_t count = rank; count > 1 && rank <= MAX_C2_DIMENSIONS; count--) {
        if (nmr_setup_of(analysis, call->site, (uint8_t)analysis->convention->java[count])) {
            return count;
        }
    }
    return rank;
}

#define MAKES_DIMENSIONS(count)                                                       \
    static bool makes_##count(const nmr_analysis *analysis, const call_shape *call) { \
        return dimensions(analysis, call) == (count);                                 \
    }
MAKES_DIMENSIONS(2)
MAKES_DIMENSIONS(3)
MAKES_DIMENSIONS(4)
MAKES_DIMENSIONS(5)

#define C1 NMR_COMPILER_C1
#define C2 NMR_COMPILER_C2
#define SLOTS (SLOT_0 | SLOT_1)
#define ELEMENT_ACCESSES                                       \
    "baload caload saload iaload laload faload daload aaload " \
    "bastore castore sastore iastore lastore fastore dastore aastore "
#define MULTI_ARRAY(count)                                                       \
    {                                                                            \
        "multianewarray" #count, C2, SAFEPOINT | ARRAY_CLASS, TLAB_FULL,         \
            .bytecodes = "multianewarray ", .fits = makes_##count, .guess = true \
    }

/*
 * Each row in turn names the calls that fit it, and with them all other calls of the same address.
 * So a row need not exclude what an earlier one finds anywhere in the nmethod.
 */
static const recogniser RECOGNISERS[] = {
    {"ic_miss", .with = EXIT, .fits = in_entry_check},
    {"unwind_exception", C1, .with = EXIT, .fits = pops_frame},
    {"rethrow", .with = EXIT, .fits = pops_frame},
    {"debug64", .without = EXIT | SAFEPOINT, .fits = stops_vm},

    {"UncommonTrapBlob", C2, SAFEPOINT | NEGATIVE, .fits = cannot_be_java_call},
    {"UncommonTrapBlob", C2, SAFEPOINT | NOT_NEGATIVE | HALTS, .fits = cannot_be_java_call},
    {"breakpoint", C2, .without = EXIT | SAFEPOINT | BRANCHED_TO, .fits = follows_trap},
    {"new_array", C2, .with = SAFEPOINT | ARRAY_CLASS | TLAB_FULL},
    {"new_instance", C2, .with = SAFEPOINT | INSTANCE_CLASS | TLAB_FULL},
    {"new_array", C2, SAFEPOINT, .bytecodes = "newarray anewarray "},
    {"new_instance", C2, SAFEPOINT | INSTANCE_CLASS, .bytecodes = "new "},
    {"new_instance", C2, SAFEPOINT | TLAB_FULL, .bytecodes = "new "},
    MULTI_ARRAY(2),
    MULTI_ARRAY(3),
    MULTI_ARRAY(4),
    MULTI_ARRAY(5),

    {"access_field_patching", C1, SAFEPOINT | COMES_BACK, SLOTS, .bytecodes = "getfield putfield ",
     .fits = patches},
    {"code_patching", C1, SAFEPOINT | COMES_BACK, SLOTS, .fits = patches},
    {"counter_overflow", C1, .with = SAFEPOINT | COMES_BACK | SLOTS | CONSTANT_SLOT},
    {"monitorenter", C1, .with = SAFEPOINT | COMES_BACK | SLOTS},
    {"new_instance", C1, SAFEPOINT | COMES_BACK, SLOTS, .bytecodes = "new ", .fits = passes_class},
    {"new_type_array", C1, SAFEPOINT | COMES_BACK, SLOTS, .bytecodes = "newarray "},
    {"new_object_array", C1, SAFEPOINT | COMES_BACK, SLOTS, .bytecodes = "anewarray "},
    {"new_multi_array", C1, SAFEPOINT, BRANCHED_TO | FAULTED_TO, .bytecodes = "multianewarray "},
    {"register_finalizer", C1, SAFEPOINT, BRANCHED_TO | SLOTS, .bytecodes = "return "},

    {"throw_range_check_failed", C1, SAFEPOINT | SLOT_0 | OUT_OF_RANGE,
     .bytecodes = ELEMENT_ACCESSES},
    {"throw_range_check_failed", C1, SAFEPOINT | SLOTS, .bytecodes = ELEMENT_ACCESSES},
    {"throw_range_check_failed", C1, SAFEPOINT | CONSTANT_SLOT, .bytecodes = ELEMENT_ACCESSES},
    {"throw_array_store_exception", C1, SAFEPOINT | SLOT_0, .bytecodes = "aastore "},
    {"throw_class_cast_exception", C1, SAFEPOINT | SLOT_0, .bytecodes = "checkcast "},
    {"throw_index_exception", C1, SAFEPOINT | SLOT_0 | OUT_OF_RANGE, COMES_BACK,
     .bytecodes = "invokevirtual ", .fits = checks_buffer_index},
    {"throw_div0_exception", C1, SAFEPOINT, SLOTS, .bytecodes = "idiv irem ldiv lrem "},
    /* A predicate that may fault comes with one that branches, so these precede null checks. */
    {"predicate_failed_trap", C1, SAFEPOINT | BRANCHED_TO, SLOTS | COMES_BACK,
     .fits = at_no_invoke},
    {"throw_null_pointer_exception", C1, SAFEPOINT | FAULTED_TO, .without = SLOTS},
    {"throw_null_pointer_exception", C1, SAFEPOINT, SLOTS | COMES_BACK,
     .bytecodes = "arraylength getfield putfield " ELEMENT_ACCESSES},
    {"handle_exception", C1, .without = EXIT, .fits = passes_own_pc},

    {"ldiv", C1, .without = EXIT | SAFEPOINT, .fits = divides},
    {"lrem", C1, .without = EXIT | SAFEPOINT, .fits = takes_remainder},
    {"slow_subtype_check", C1, .without = EXIT | SAFEPOINT, .fits = between_pushes_and_pops},
    {"g1_pre_barrier_slow", C1, COMES_BACK | SLOT_0, SAFEPOINT | SLOT_1, .fits = while_marking},
    {"g1_post_barrier_slow", C1, COMES_BACK | SLOT_0, SAFEPOINT | SLOT_1, .fits = across_regions},
    {"monitorexit", C1, COMES_BACK | SLOT_0, SAFEPOINT | SLOT_1, .fits = passes_lock},
};

/* By site, one more than the index of the last branch that leads there. */
static uint32_t *find_branches(const nmr_analysis *analysis) {
    uint32_t *branches = NMR_NEW_ARRAY(analysis->arena, uint32_t, analysis->sites.count);
    for (uint32_t i = 0; branches != NULL && i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const nmr_site *target = destination(analysis, site);
        if (target != NULL && site->instruction.flow == NMR_FLOW_BRANCH) {
            branches[target - analysis->sites.items] = i + 1;
        }
    }
    return branches;
}

static bool compares_thread_word(const nmr_site *site) {
    const nmr_operand *memory = site != NULL ? nmr_memory_operand(&site->instruction) : NULL;
    return is(site, ZYDIS_MNEMONIC_CMP) && memory != NULL && memory->base == NMR_THREAD_REGISTER &&
           memory->size == NMR_WORD;
}

/* Looks back over the slow path that ends in the call. C2 may spill much on its way there. */
static void trace_approach(const nmr_analysis *analysis, const uint32_t *branches,
                           call_shape *call) {
    const bool c1 = analysis->nmethod->info.compiler == NMR_COMPILER_C1;
    const nmr_site *site = call->site;
    for (int i = 0; site != NULL && i <= (c1 ? MAX_STUB_LENGTH : MAX_SPILLS); i++) {
        const uint32_t source = branches[site - analysis->sites.items];
        const nmr_site *branch = source != 0 ? &analysis->sites.items[source - 1] : NULL;
        const bool skips_null = c1 && branch != NULL && site - branch == 2; /* in a decode */
        if (branch != NULL && call->branch == NULL && !skips_null) {
            const bool out_of_range =
                is(branch, ZYDIS_MNEMONIC_JNB) || is(branch, ZYDIS_MNEMONIC_JBE);
            call->branch = branch;
            call->traits |= BRANCHED_TO | (out_of_range ? OUT_OF_RANGE : 0);
        }
        if (is(branch, ZYDIS_MNEMONIC_JNB) && compares_thread_word(beside(analysis, branch, -1))) {
            call->traits |= TLAB_FULL;
        }
        site = beside(analysis, site, -1);
        const nmr_flow flow = site != NULL ? site->instruction.flow : NMR_FLOW_HALT;
        if (flow != NMR_FLOW_NEXT && !(c1 && flow == NMR_FLOW_BRANCH && call->branch == NULL)) {
            break;
        }
    }
}

/* C1 stores a stub's arguments at the top of the frame, and may load a constant for one first. */
static uint32_t stored_slots(const nmr_analysis *analysis, const nmr_site *site) {
    uint32_t traits = 0;
    while (is(site = beside(analysis, site, -1), ZYDIS_MNEMONIC_MOV)) {
        const nmr_operand *to = &site->instruction.operands[0];
        const bool constant = site->instruction.operands[1].kind == NMR_OPERAND_IMMEDIATE;
        if (to->kind != NMR_OPERAND_MEMORY || to->base != NMR_RSP ||
            (to->value != 0 && to->value != NMR_WORD)) {
            break;
        }
        traits |= to->value != 0 ? SLOT_1 : constant ? SLOT_0 | CONSTANT_SLOT : SLOT_0;
    }
    return traits;
}

static void read_first_argument(const nmr_analysis *analysis, call_shape *call) {
    const uint8_t gpr = (uint8_t)analysis->convention->java[0];
    const nmr_site *setup = nmr_setup_of(analysis, call->site, gpr);
    if (!moves_to(setup, gpr, NMR_OPERAND_IMMEDIATE)) {
        return;
    }
    const nmr_relocation *note = setup->relocation;
    if (note != NULL && note->kind == NMR_RELOCATION_CLASS && note->name != NULL) {
        call->class_name = note->name;
        call->traits |=
            nmr_text_ends_with(nmr_text_of(note->name), "]") ? ARRAY_CLASS : INSTANCE_CLASS;
    } else if (setup->instruction.operands[0].size == sizeof(int32_t)) {
        call->traits |= (int32_t)setup->instruction.operands[1].value < 0 ? NEGATIVE : NOT_NEGATIVE;
    }
}

/* JDK 7 and 8 follow a call that never returns with int3, or with a call of os::breakpoint. */
static uint32_t what_follows(const nmr_analysis *analysis, const nmr_site *call) {
    const nmr_site *next = beside(analysis, call, 1);
    const nmr_site *target = destination(analysis, next);
    if (target != NULL && next->instruction.flow == NMR_FLOW_JUMP && target < call) {
        return COMES_BACK;
    }
    if (moves_to(next, NMR_R10, NMR_OPERAND_IMMEDIATE)) {
        next = beside(analysis, next, 1);
    }
    return next != NULL && (next->instruction.flow == NMR_FLOW_HALT ||
                            (next->instruction.flow == NMR_FLOW_CALL && next->oop_map == NULL))
               ? HALTS
               : 0;
}

static call_shape shape_of(const nmr_analysis *analysis, const uint32_t *branches,
                           const nmr_map *fault_targets, nmr_site *site) {
    call_shape call = {.site = site, .scope = nmr_scope_at(analysis->nmethod, nmr_site_end(site))};
    if (site->instruction.flow != NMR_FLOW_CALL) {
        call.traits = EXIT;
        return call;
    }
    const bool runtime =
        site->relocation != NULL && site->relocation->kind == NMR_RELOCATION_RUNTIME_CALL;
    call.traits = (site->oop_map != NULL ? SAFEPOINT : 0) | (runtime ? RUNTIME : 0) |
                  (nmr_map_get(fault_targets, site->offset + 1) != 0 ? FAULTED_TO : 0) |
                  what_follows(analysis, site) | stored_slots(analysis, site);
    trace_approach(analysis, branches, &call);
    read_first_argument(analysis, &call);
    return call;
}

static bool recognises(const nmr_analysis *analysis, const recogniser *row,
                       const call_shape *call) {
    return (row->compiler == NMR_COMPILER_UNKNOWN ||
            row->compiler == analysis->nmethod->info.compiler) &&
           (call->traits & row->with) == row->with && (call->traits & row->without) == 0 &&
           (row->bytecodes == NULL || at_bytecode(call->scope, row->bytecodes)) &&
           (row->fits == NULL || row->fits(analysis, call));
}

static void name(const nmr_analysis *analysis, nmr_site *site, const recogniser *row) {
    site->callee = row->stub;
    site->stub = nmr_stub_find(nmr_text_of(row->stub), analysis->nmethod->info.compiler);
    site->callee_guessed = row->guess;
}

bool nmr_recognise_calls(nmr_analysis *analysis, const nmr_unnamed_call *unnamed, size_t count) {
    const uint32_t *branches = find_branches(analysis);
    call_shape *calls = NMR_NEW_ARRAY(analysis->arena, call_shape, count);
    nmr_map fault_targets = {0};
    if (branches == NULL || calls == NULL) {
        return false;
    }
    for (size_t i = 0; i < analysis->nmethod->implicit_checks.count; i++) {
        const uint64_t target = analysis->nmethod->implicit_checks.items[i].target;
        nmr_map_put(analysis->arena, &fault_targets, target + 1, true);
    }
    for (size_t i = 0; i < count; i++) {
        calls[i] = shape_of(analysis, branches, &fault_targets, unnamed[i].site);
    }
    for (const recogniser *row = RECOGNISERS; row < RECOGNISERS + NMR_COUNT(RECOGNISERS); row++) {
        nmr_map found = {0};
        for (size_t i = 0; i < count; i++) {
            if (calls[i].site->callee == NULL && recognises(analysis, row, &calls[i])) {
                name(analysis, calls[i].site, row);
                nmr_map_put(analysis->arena, &found, unnamed[i].target + 1, unnamed[i].target != 0);
            }
        }
        for (size_t i = 0; i < count; i++) {
            if (calls[i].site->callee == NULL && nmr_map_get(&found, unnamed[i].target + 1) != 0) {
                name(analysis, calls[i].site, row);
            }
        }
    }
    return !analysis->arena->failed;
}
