/* The runtime stubs that compiled code calls, and the contract of each. */
#include "loader/analysis/stubs.h"

#include <string.h>

#include "base/arena.h"

#define C1_THROW(stub_name, class_name)                                             \
    {                                                                               \
        .name = (stub_name), .kind = NMR_STUB_THROW_NEW, .linkage = NMR_LINKAGE_C1, \
        .never_returns = true, .exception = "java.lang." class_name                 \
    }

#define C1_NEW(stub_name, stub_kind, count)                                    \
    {                                                                          \
        .name = (stub_name), .compiler = NMR_COMPILER_C1, .kind = (stub_kind), \
        .linkage = NMR_LINKAGE_C1_NEW, .arguments = (count)                    \
    }

#define LEAF(stub_name, stub_kind, count) \
    { .name = (stub_name), .kind = (stub_kind), .linkage = NMR_LINKAGE_LEAF, .arguments = (count) }

#define FIXUP(stub_name, from, to)                                                         \
    {                                                                                      \
        .name = (stub_name), .kind = NMR_STUB_CONVERSION_FIXUP, .linkage = NMR_LINKAGE_C1, \
        .arguments = 1, .operand = (from), .result = (to)                                  \
    }

#define REMAINDER(stub_name, type)                                                             \
    {                                                                                          \
        .name = (stub_name), .kind = NMR_STUB_FLOATING_REMAINDER, .linkage = NMR_LINKAGE_LEAF, \
        .operand = (type), .result = (type)                                                    \
    }

#define C1_LOAD_BARRIER(stub_name)                                                            \
    {                                                                                         \
        .name = (stub_name), .kind = NMR_STUB_LOAD_BARRIER, .linkage = NMR_LINKAGE_C1_RESULT, \
        .arguments = 2                                                                        \
    }

#define REGISTER_STUB(number)                    \
    [number] = {.name = "load_barrier_stub",     \
                .kind = NMR_STUB_LOAD_BARRIER,   \
                .linkage = NMR_LINKAGE_REGISTER, \
                .arguments = 1,                  \
                .gpr = (number)}

/* The first row that matches is taken. */
static const nmr_stub STUBS[] = {
    {.name = "UncommonTrapBlob",
     .kind = NMR_STUB_UNCOMMON_TRAP,
     .arguments = 1,
     .never_returns = true},
    {.name = "ic_miss*", .kind = NMR_STUB_IC_MISS, .never_returns = true},
    {.name = "SafepointBlob", .kind = NMR_STUB_RETURN_SAFEPOINT, .never_returns = true},
    {.name = "polling_page_return_handler",
     .kind = NMR_STUB_RETURN_SAFEPOINT,
     .never_returns = true},
    {.name = "*method_entry_barrier", .kind = NMR_STUB_ENTRY_BARRIER, .linkage = NMR_LINKAGE_C1},
    {.name = "breakpoint",
     .kind = NMR_STUB_STOP,
     .linkage = NMR_LINKAGE_LEAF,
     .never_returns = true},
    {.name = "debug64", .kind = NMR_STUB_STOP, .linkage = NMR_LINKAGE_LEAF, .never_returns = true},

    {.name = "new_instance",
     .compiler = NMR_COMPILER_C2,
     .kind = NMR_STUB_NEW_INSTANCE,
     .arguments = 1},
    {.name = "new_array*", .compiler = NMR_COMPILER_C2, .kind = NMR_STUB_NEW_ARRAY, .arguments = 2},
    {.name = "multianewarray2", .kind = NMR_STUB_NEW_ARRAY, .arguments = 3},
    {.name = "multianewarray3", .kind = NMR_STUB_NEW_ARRAY, .arguments = 4},
    {.name = "multianewarray4", .kind = NMR_STUB_NEW_ARRAY, .arguments = 5},
    {.name = "multianewarray5", .kind = NMR_STUB_NEW_ARRAY, .arguments = 6},
    {.name = "rethrow", .kind = NMR_STUB_UNWIND, .arguments = 1, .never_returns = true},
    {.name = "athrow", .kind = NMR_STUB_THROW_OBJECT, .arguments = 1, .never_returns = true},

    C1_NEW("*new_instance*", NMR_STUB_NEW_INSTANCE, 1),
    C1_NEW("new_type_array", NMR_STUB_NEW_ARRAY, 2),
    C1_NEW("new_object_array", NMR_STUB_NEW_ARRAY, 2),
    C1_NEW("new_multi_array", NMR_STUB_NEW_MULTI_ARRAY, 3),
    C1_THROW("throw_null_pointer_exception", "NullPointerException"),
    C1_THROW("throw_range_check_failed", "ArrayIndexOutOfBoundsException"),
    C1_THROW("throw_index_exception", "IndexOutOfBoundsException"),
    C1_THROW("throw_div0_exception", "ArithmeticException"),
    C1_THROW("throw_class_cast_exception", "ClassCastException"),
    C1_THROW("throw_array_store_exception", "ArrayStoreException"),
    C1_THROW("throw_incompatible_class_change_error", "IncompatibleClassChangeError"),
    {.name = "handle_exception*",
     .kind = NMR_STUB_THROW_OBJECT,
     .linkage = NMR_LINKAGE_C1_EXCEPTION,
     .arguments = 1,
     .never_returns = true},
    {.name = "unwind_exception",
     .kind = NMR_STUB_UNWIND,
     .linkage = NMR_LINKAGE_C1_EXCEPTION,
     .arguments = 1,
     .never_returns = true},
    {.name = "predicate_failed_trap",
     .kind = NMR_STUB_DEOPTIMIZE,
     .linkage = NMR_LINKAGE_C1,
     .never_returns = true},
    {.name = "deoptimize",
     .kind = NMR_STUB_DEOPTIMIZE,
     .linkage = NMR_LINKAGE_C1,
     .arguments = 1,
     .never_returns = true},
    {.name = "counter_overflow", .kind = NMR_STUB_COUNTER_OVERFLOW, .linkage = NMR_LINKAGE_C1},
    {.name = "slow_subtype_check",
     .kind = NMR_STUB_SUBTYPE_CHECK,
     .linkage = NMR_LINKAGE_C1,
     .arguments = 2},
    {.name = "g1_pre_barrier_slow",
     .kind = NMR_STUB_SATB_LOG,
     .linkage = NMR_LINKAGE_C1,
     .arguments = 1},
    {.name = "shenandoah_pre_barrier_slow",
     .kind = NMR_STUB_SATB_LOG,
     .linkage = NMR_LINKAGE_C1,
     .arguments = 1},
    {.name = "g1_post_barrier_slow",
     .kind = NMR_STUB_G1_POST,
     .linkage = NMR_LINKAGE_C1,
     .arguments = 1},
    {.name = "monitorenter*", .compiler = NMR_COMPILER_C1, .linkage = NMR_LINKAGE_C1},
    {.name = "monitorexit*", .compiler = NMR_COMPILER_C1, .linkage = NMR_LINKAGE_C1},
    {.name = "register_finalizer",
     .compiler = NMR_COMPILER_C1,
     .kind = NMR_STUB_REGISTER_FINALIZER,
     .linkage = NMR_LINKAGE_C1},
    {.name = "*_patching", .linkage = NMR_LINKAGE_C1, .never_returns = true},

    FIXUP("f2i_fixup", NMR_TYPE_FLOAT, NMR_TYPE_INT),
    FIXUP("f2l_fixup", NMR_TYPE_FLOAT, NMR_TYPE_LONG),
    FIXUP("d2i_fixup", NMR_TYPE_DOUBLE, NMR_TYPE_INT),
    FIXUP("d2l_fixup", NMR_TYPE_DOUBLE, NMR_TYPE_LONG),
    REMAINDER("frem", NMR_TYPE_FLOAT),
    REMAINDER("drem", NMR_TYPE_DOUBLE),

    C1_LOAD_BARRIER("shenandoah_load_reference_barrier*"),
    C1_LOAD_BARRIER("load_barrier_on_*_runtime"),
    LEAF("load_reference_barrier*", NMR_STUB_LOAD_BARRIER, 2),
    LEAF("load_barrier_on_*_preloaded*", NMR_STUB_LOAD_BARRIER, 2),
    LEAF("*clone_barrier", NMR_STUB_CLONE_BARRIER, 1),

    LEAF("write_ref_field_pre*", NMR_STUB_SATB_LOG, 1),
    LEAF("g1_wb_pre", NMR_STUB_SATB_LOG, 1),
    LEAF("write_ref_field_post_entry", NMR_STUB_CARD_LOG, 1),
    LEAF("g1_wb_post", NMR_STUB_CARD_LOG, 1),
    LEAF("OSR_migration_end", NMR_STUB_OSR_MIGRATION_END, 1),
    LEAF("ldiv", NMR_STUB_LONG_DIVIDE, 2),
    LEAF("lrem", NMR_STUB_LONG_REMAINDER, 2),
};

static const nmr_stub UNKNOWN[] = {
    [NMR_LINKAGE_JAVA] = {.name = "", .linkage = NMR_LINKAGE_JAVA},
    [NMR_LINKAGE_LEAF] = {.name = "", .linkage = NMR_LINKAGE_LEAF},
    [NMR_LINKAGE_C1] = {.name = "", .linkage = NMR_LINKAGE_C1},
};

static const nmr_stub REGISTER_STUBS[NMR_GPR_COUNT] = {
    REGISTER_STUB(NMR_RAX), REGISTER_STUB(NMR_RCX), REGISTER_STUB(NMR_RDX), REGISTER_STUB(NMR_RBX),
    REGISTER_STUB(NMR_RSP), REGISTER_STUB(NMR_RBP), REGISTER_STUB(NMR_RSI), REGISTER_STUB(NMR_RDI),
    REGISTER_STUB(NMR_R8),  REGISTER_STUB(NMR_R9),  REGISTER_STUB(NMR_R10), REGISTER_STUB(NMR_R11),
    REGISTER_STUB(NMR_R12), REGISTER_STUB(NMR_R13), REGISTER_STUB(NMR_R14), REGISTER_STUB(NMR_R15),
};

static const char *const PREFIXES[] = {
    "C1 Runtime ", "C2 Runtime ", "Shared Runtime ", "Stub Generator ", "_",
};

static const char *const SUFFIXES[] = {
    " Runtime1 stub",
    "_Java",
    "_blob",
    "_stub",
};

nmr_text nmr_stub_bare_name(const char *printed) {
    nmr_text name = nmr_text_of(printed);
    /* This names only the blob that holds the stub, so it is kept whole. */
    if (nmr_text_starts_with(name, "StubRoutines (")) {
        return name;
    }
    name = nmr_text_trim(nmr_text_head(name, nmr_text_find(name, "(")));
    for (size_t at = nmr_text_find(name, "::"); at != NMR_NOT_FOUND;) {
        name = nmr_text_tail(name, at + strlen("::"));
        at = nmr_text_find(name, "::");
    }
    for (size_t i = 0; i < NMR_COUNT(PREFIXES); i++) {
        nmr_text_take(&name, PREFIXES[i]);
    }
    for (size_t i = 0; i < NMR_COUNT(SUFFIXES); i++) {
        if (nmr_text_ends_with(name, SUFFIXES[i])) {
            name.length -= strlen(SUFFIXES[i]);
        }
    }
    return name;
}

const nmr_stub *nmr_stub_find(nmr_text bare_name, nmr_compiler compiler) {
    for (size_t i = 0; i < NMR_COUNT(STUBS); i++) {
        const nmr_stub *stub = &STUBS[i];
        if ((stub->compiler == NMR_COMPILER_UNKNOWN || stub->compiler == compiler) &&
            nmr_text_matches(bare_name, stub->name)) {
            return stub;
        }
    }
    return NULL;
}

const nmr_stub *nmr_stub_unknown(nmr_linkage linkage) {
    return &UNKNOWN[linkage];
}

bool nmr_stub_loads_weakly(const nmr_stub *stub) {
    return strstr(stub->name, "weak") != NULL || strstr(stub->name, "phantom") != NULL;
}

const nmr_stub *nmr_stub_of_register(uint8_t gpr) {
    return &REGISTER_STUBS[gpr];
}

nmr_location nmr_stub_argument(const nmr_stub *stub, const nmr_convention *convention,
                               uint32_t index) {
    switch (stub->linkage) {
    case NMR_LINKAGE_JAVA:
    case NMR_LINKAGE_GRAAL:
        return (nmr_location){NMR_LOCATION_GPR, (int32_t)convention->java[index]};
    case NMR_LINKAGE_LEAF:
        return (nmr_location){NMR_LOCATION_GPR, (int32_t)convention->leaf[index]};
    case NMR_LINKAGE_C1_NEW:
        if (index == 0) {
            return (nmr_location){NMR_LOCATION_GPR,
                                  stub->kind == NMR_STUB_NEW_MULTI_ARRAY ? NMR_RAX : NMR_RDX};
        }
        return (nmr_location){NMR_LOCATION_GPR, index == 1 ? NMR_RBX : NMR_RCX};
    case NMR_LINKAGE_REGISTER:
        return (nmr_location){NMR_LOCATION_GPR, stub->gpr};
    case NMR_LINKAGE_C1_EXCEPTION:
        return (nmr_location){NMR_LOCATION_GPR, NMR_RAX};
    default:
        return (nmr_location){NMR_LOCATION_STACK, (int32_t)(index * NMR_WORD)};
    }
}

uint16_t nmr_stub_clobbers(const nmr_stub *stub, const nmr_convention *convention) {
    switch (stub->linkage) {
    case NMR_LINKAGE_JAVA:
        return (uint16_t) ~(1 << NMR_RSP | 1 << NMR_RBP | 1 << NMR_R12 | 1 << NMR_R15);
    case NMR_LINKAGE_LEAF:
        return (uint16_t)~convention->leaf_preserves;
    case NMR_LINKAGE_C1_NEW:
    case NMR_LINKAGE_C1_RESULT:
        return 1 << NMR_RAX;
    case NMR_LINKAGE_GRAAL:
        return stub->kind == NMR_STUB_SATB_LOG || stub->kind == NMR_STUB_CARD_LOG ||
                       stub->kind == NMR_STUB_OSR_MIGRATION_END
                   ? 0
                   : 1 << NMR_RAX;
    default:
        return stub->kind == NMR_STUB_COLOURED_LOAD ? 1 << NMR_RAX : 0;
    }
}

uint32_t nmr_stub_clobbers_vectors(const nmr_stub *stub, const nmr_convention *convention) {
    if (stub->linkage == NMR_LINKAGE_LEAF) {
        return ~convention->leaf_preserves_vectors;
    }
    return stub->linkage == NMR_LINKAGE_JAVA ? UINT32_MAX : 0;
}
