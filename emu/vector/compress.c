/* The moves that a write mask directs: compress, expand and blend. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

/* As many of the lowest lanes as the mask selects anywhere. */
static uint64_t packed_lanes(const nmr_execution *execution) {
    return nmr_low_bits((uint64_t)__builtin_popcountll(nmr_active_lanes(execution)));
}

static void declare_packed(const nmr_execution *execution, nmr_accesses *accesses) {
    nmr_declare_lanes(execution, accesses, execution->form->element, packed_lanes(execution));
}

static nmr_vector source_or_zeros(const nmr_execution *execution, size_t position) {
    return execution->instruction->zeroing ? (nmr_vector){{0}} : nmr_source(execution, position);
}

static void compress(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    bool to_memory = nmr_operand_at(execution, 0)->kind == NMR_OPERAND_MEMORY;
    nmr_vector source = nmr_source(execution, 1);
    nmr_vector result = to_memory ? source : source_or_zeros(execution, 0);
    size_t next = 0;
    for (uint64_t rest = nmr_active_lanes(execution); rest != 0; rest &= rest - 1) {
        nmr_set_lane(&result, size, next++, nmr_lane(&source, size, (size_t)__builtin_ctzll(rest)));
    }
    if (to_memory) {
        nmr_store_lanes(execution, &result, packed_lanes(execution));
    } else {
        nmr_write_vector(execution, 0, &result);
    }
}

static void expand(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    nmr_vector source = nmr_source(execution, 1);
    nmr_vector result = {{0}};
    size_t next = 0;
    for (uint64_t rest = nmr_active_lanes(execution); rest != 0; rest &= rest - 1) {
        nmr_set_lane(&result, size, (size_t)__builtin_ctzll(rest), nmr_lane(&source, size, next++));
    }
    nmr_write_result(execution, &result);
}

/* A lane that the mask drops comes from the first source, and not from the destination. */
static void blend(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    nmr_vector result = source_or_zeros(execution, 1);
    nmr_vector right = nmr_source(execution, 2);
    for (uint64_t rest = nmr_active_lanes(execution); rest != 0; rest &= rest - 1) {
        size_t lane = (size_t)__builtin_ctzll(rest);
        nmr_set_lane(&result, size, lane, nmr_lane(&right, size, lane));
    }
    nmr_write_vector(execution, 0, &result);
}

// clang-format off
#define ROW(name, size, ...)                                                                       \
    {ZYDIS_MNEMONIC_##name, __VA_ARGS__, .element = (size),                                        \
     .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN}
#define EACH_TYPE(name, ...)                                                                       \
    ROW(VP##name##B, 1, __VA_ARGS__), ROW(VP##name##W, 2, __VA_ARGS__),                            \
    ROW(VP##name##D, 4, __VA_ARGS__), ROW(VP##name##Q, 8, __VA_ARGS__),                            \
    ROW(V##name##PS, 4, __VA_ARGS__), ROW(V##name##PD, 8, __VA_ARGS__)
// clang-format on

static const nmr_form FORMS[] = {
    EACH_TYPE(COMPRESS, .operands = {NMR_VM_ANY, NMR_V_ANY}, compress, declare_packed),
    EACH_TYPE(EXPAND, NMR_UNARY, expand, declare_packed),
    EACH_TYPE(BLENDM, NMR_BINARY, blend),
};

const nmr_form_family nmr_vector_compress_forms = {"vector compress", FORMS, NMR_COUNT(FORMS)};
