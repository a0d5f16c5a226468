/* Gathers and scatters. A form's `source_element` is the size of an index. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

/* AVX2 selects lanes by the signs of a third operand, and AVX-512 by the write mask. */
static bool has_vector_mask(const nmr_execution *execution) {
    return execution->instruction->encoding == NMR_ENCODING_VEX;
}

static uint64_t selected_lanes(const nmr_execution *execution) {
    return nmr_active_lanes(execution) &
           (has_vector_mask(execution) ? nmr_sign_bits(execution, 2) : UINT64_MAX);
}

static uint64_t lane_address(const nmr_execution *execution, uint32_t lane) {
    const nmr_operand *memory = nmr_memory_operand(execution->instruction);
    uint32_t size = execution->form->source_element;
    uint64_t index = nmr_lane(&execution->cpu->vector[memory->index_vector], size, lane);
    return nmr_operand_address(memory, execution->cpu) +
           (uint64_t)nmr_signed(index, 8 * size) * memory->scale;
}

static void declare_elements(const nmr_execution *execution, nmr_accesses *accesses) {
    const nmr_operand *memory = nmr_memory_operand(execution->instruction);
    uint64_t selected = selected_lanes(execution);
    for (uint32_t i = 0; selected >> i != 0; i++) {
        if ((selected >> i & 1) != 0) {
            accesses->items[accesses->count++] = (nmr_access){
                .address = lane_address(execution, i),
                .size = execution->form->element,
                .read = !memory->written,
                .write = memory->written,
                .operand = memory,
            };
        }
    }
}

static void clear_mask(const nmr_execution *execution) {
    if (has_vector_mask(execution)) {
        nmr_write_vector(execution, 2, &(nmr_vector){{0}});
    } else {
        execution->cpu->mask[execution->instruction->write_mask] = 0;
    }
}

static void gather(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    uint64_t selected = selected_lanes(execution);
    nmr_vector kept = nmr_source(execution, 0);
    nmr_vector result = {{0}};
    for (uint32_t i = nmr_lane_count(execution); i-- > 0;) {
        nmr_set_lane(&result, size, i,
                     (selected >> i & 1) != 0
                         ? nmr_memory_load(execution->memory, lane_address(execution, i), size)
                         : nmr_lane(&kept, size, i));
    }
    nmr_write_vector(execution, 0, &result);
    clear_mask(execution);
}

/* From the lowest lane up, so the highest wins where they overlap. */
static void scatter(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    uint64_t selected = selected_lanes(execution);
    nmr_vector value = nmr_source(execution, 1);
    for (uint32_t i = 0; selected >> i != 0; i++) {
        if ((selected >> i & 1) != 0) {
            nmr_memory_store(execution->memory, lane_address(execution, i), size,
                             nmr_lane(&value, size, i));
        }
    }
    clear_mask(execution);
}

static const nmr_form FORMS[] = {
    {ZYDIS_MNEMONIC_VPGATHERDD, .operands = {NMR_V_ANY, NMR_VSIB, NMR_V_ANY}, gather,
     declare_elements, .element = 4, .source_element = 4},
    {ZYDIS_MNEMONIC_VPGATHERDD, .operands = {NMR_V_ANY, NMR_VSIB}, gather, declare_elements,
     .element = 4, .source_element = 4, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPSCATTERDD, .operands = {NMR_VSIB, NMR_V_ANY}, scatter, declare_elements,
     .element = 4, .source_element = 4, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPGATHERQD, .operands = {NMR_V_ANY, NMR_VSIB, NMR_V_ANY}, gather,
     declare_elements, .element = 4, .source_element = 8},
    {ZYDIS_MNEMONIC_VPGATHERQD, .operands = {NMR_V_ANY, NMR_VSIB}, gather, declare_elements,
     .element = 4, .source_element = 8, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPSCATTERQD, .operands = {NMR_VSIB, NMR_V_ANY}, scatter, declare_elements,
     .element = 4, .source_element = 8, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPGATHERDQ, .operands = {NMR_V_ANY, NMR_VSIB, NMR_V_ANY}, gather,
     declare_elements, .element = 8, .source_element = 4},
    {ZYDIS_MNEMONIC_VPGATHERDQ, .operands = {NMR_V_ANY, NMR_VSIB}, gather, declare_elements,
     .element = 8, .source_element = 4, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPSCATTERDQ, .operands = {NMR_VSIB, NMR_V_ANY}, scatter, declare_elements,
     .element = 8, .source_element = 4, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPGATHERQQ, .operands = {NMR_V_ANY, NMR_VSIB, NMR_V_ANY}, gather,
     declare_elements, .element = 8, .source_element = 8},
    {ZYDIS_MNEMONIC_VPGATHERQQ, .operands = {NMR_V_ANY, NMR_VSIB}, gather, declare_elements,
     .element = 8, .source_element = 8, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPSCATTERQQ, .operands = {NMR_VSIB, NMR_V_ANY}, scatter, declare_elements,
     .element = 8, .source_element = 8, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VGATHERDPS, .operands = {NMR_V_ANY, NMR_VSIB, NMR_V_ANY}, gather,
     declare_elements, .element = 4, .source_element = 4},
    {ZYDIS_MNEMONIC_VGATHERDPS, .operands = {NMR_V_ANY, NMR_VSIB}, gather, declare_elements,
     .element = 4, .source_element = 4, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VSCATTERDPS, .operands = {NMR_VSIB, NMR_V_ANY}, scatter, declare_elements,
     .element = 4, .source_element = 4, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VGATHERQPS, .operands = {NMR_V_ANY, NMR_VSIB, NMR_V_ANY}, gather,
     declare_elements, .element = 4, .source_element = 8},
    {ZYDIS_MNEMONIC_VGATHERQPS, .operands = {NMR_V_ANY, NMR_VSIB}, gather, declare_elements,
     .element = 4, .source_element = 8, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VSCATTERQPS, .operands = {NMR_VSIB, NMR_V_ANY}, scatter, declare_elements,
     .element = 4, .source_element = 8, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VGATHERDPD, .operands = {NMR_V_ANY, NMR_VSIB, NMR_V_ANY}, gather,
     declare_elements, .element = 8, .source_element = 4},
    {ZYDIS_MNEMONIC_VGATHERDPD, .operands = {NMR_V_ANY, NMR_VSIB}, gather, declare_elements,
     .element = 8, .source_element = 4, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VSCATTERDPD, .operands = {NMR_VSIB, NMR_V_ANY}, scatter, declare_elements,
     .element = 8, .source_element = 4, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VGATHERQPD, .operands = {NMR_V_ANY, NMR_VSIB, NMR_V_ANY}, gather,
     declare_elements, .element = 8, .source_element = 8},
    {ZYDIS_MNEMONIC_VGATHERQPD, .operands = {NMR_V_ANY, NMR_VSIB}, gather, declare_elements,
     .element = 8, .source_element = 8, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VSCATTERQPD, .operands = {NMR_VSIB, NMR_V_ANY}, scatter, declare_elements,
     .element = 8, .source_element = 8, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
};

const nmr_form_family nmr_vector_gather_forms = {"vector gather", FORMS, NMR_COUNT(FORMS)};
