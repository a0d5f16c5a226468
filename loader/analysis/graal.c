/* Graal's own ways: the names and linkage of its stubs, its traps and its implicit checks. */
#include "loader/analysis/passes.h"

#define GRAAL(stub_name, stub_kind, count) \
    { .name = (stub_name), .kind = (stub_kind), .linkage = NMR_LINKAGE_GRAAL, .arguments = (count) }

#define NEW_EXCEPTION(stub_name, class_name)                                               \
    {                                                                                      \
        .name = (stub_name), .kind = NMR_STUB_NEW_EXCEPTION, .linkage = NMR_LINKAGE_GRAAL, \
        .exception = "java.lang." class_name                                               \
    }

static const nmr_stub STUBS[] = {
    GRAAL("new_instance*", NMR_STUB_NEW_INSTANCE, 1),
    GRAAL("new_array*", NMR_STUB_NEW_ARRAY, 2),
    GRAAL("*.newInstance", NMR_STUB_NEW_INSTANCE, 1),
    GRAAL("*.newArray", NMR_STUB_NEW_ARRAY, 2),
    GRAAL("new_multi_array*", NMR_STUB_NEW_MULTI_ARRAY, 3),
    NEW_EXCEPTION("*.createNullPointerException", "NullPointerException"),
    NEW_EXCEPTION("*.createOutOfBoundsException", "ArrayIndexOutOfBoundsException"),
    NEW_EXCEPTION("*.createClassCastException", "ClassCastException"),
    NEW_EXCEPTION("*.createArrayStoreException", "ArrayStoreException"),
    NEW_EXCEPTION("*.createDivisionByZeroException", "ArithmeticException"),
    NEW_EXCEPTION("*.createNegativeArraySizeException", "NegativeArraySizeException"),
    GRAAL("write_barrier_pre", NMR_STUB_SATB_LOG, 1),
    GRAAL("write_barrier_post", NMR_STUB_CARD_LOG, 1),
    GRAAL("OSR_migration_end", NMR_STUB_OSR_MIGRATION_END, 1),
    {.name = "*unwindExceptionToCaller",
     .kind = NMR_STUB_UNWIND,
     .linkage = NMR_LINKAGE_GRAAL,
     .arguments = 1,
     .never_returns = true},
    {.name = "*exceptionHandler", .linkage = NMR_LINKAGE_GRAAL, .never_returns = true},
    GRAAL("*", NMR_STUB_UNKNOWN, 0),
};

static const nmr_stub PENDING_TRAP = {
    .name = "DeoptimizationBlob",
    .kind = NMR_STUB_PENDING_TRAP,
    .linkage = NMR_LINKAGE_GRAAL,
    .never_returns = true,
};

/* The request is the only 4-byte store to the thread on the way to the call. */
const nmr_site *nmr_pending_request(const nmr_analysis *analysis, const nmr_site *call) {
    for (const nmr_site *site = call; site > analysis->sites.items;) {
        const nmr_instruction *instruction = &(--site)->instruction;
        const nmr_operand *field = nmr_memory_operand(instruction);
        if (instruction->flow != NMR_FLOW_NEXT) {
            break;
        }
        if (field != NULL && field->written && field->base == NMR_THREAD_REGISTER &&
            field->size == sizeof(int32_t)) {
            return site;
        }
    }
    return NULL;
}

static void name_stub(const nmr_analysis *analysis, nmr_site *site) {
    nmr_text name = nmr_text_of(site->callee != NULL ? site->callee : "");
    if (nmr_text_take(&name, "Stub<")) {
        name = nmr_text_head(name, nmr_text_find(name, ">"));
        site->callee = nmr_text_copy(analysis->arena, name);
        site->stub = STUBS;
        while (!nmr_text_matches(name, site->stub->name)) {
            site->stub++;
        }
        return;
    }
    const bool traps = name.length == 0 || nmr_text_starts_with(name, "Deoptimization") ||
                       nmr_text_starts_with(name, "UncommonTrap");
    if (traps && !site->java_call && site->oop_map != NULL &&
        nmr_pending_request(analysis, site) != NULL) {
        site->callee = PENDING_TRAP.name;
        site->stub = &PENDING_TRAP;
    }
}

/* Before JDK 14 there is no table: an instruction that may fault has an oop map, and deoptimises.
 */
static void find_implicit_check(const nmr_analysis *analysis, nmr_site *site) {
    const nmr_oop_map *map = nmr_oop_map_at(analysis->nmethod, site->offset);
    const bool polls = site->relocation != NULL && site->relocation->kind == NMR_RELOCATION_POLL;
    const nmr_operand *memory = nmr_memory_operand(&site->instruction);
    const bool may_fault = site->instruction.mnemonic == ZYDIS_MNEMONIC_IDIV ||
                           (memory != NULL && memory->base != NMR_RSP);
    if (map != NULL && may_fault && !polls && site->check_target == NMR_NO_OFFSET &&
        (site == analysis->sites.items || site[-1].instruction.flow != NMR_FLOW_CALL)) {
        site->oop_map = map;
        site->check_deoptimizes = true;
    }
}

void nmr_find_graal_sites(nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        if (analysis->sites.items[i].stub != NULL) {
            name_stub(analysis, &analysis->sites.items[i]);
        } else {
            find_implicit_check(analysis, &analysis->sites.items[i]);
        }
    }
}
