/* Extending and truncating integer lanes. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

/* A form's parameter. The last two keep the nearest value that fits; the first keeps low bits. */
enum {
    PLAIN,
    SIGNED,
    UNSIGNED,
};

static uint64_t resized(const nmr_form *form, uint64_t lane) {
    uint32_t bits = 8U * form->element;
    if (form->parameter == SIGNED) {
        return nmr_saturate_signed(nmr_signed(lane, 8U * form->source_element), bits);
    }
    return form->parameter == UNSIGNED && lane > nmr_low_bits(bits) ? UINT64_MAX : lane;
}

static void resize(const nmr_execution *execution) {
    const nmr_form *form = execution->form;
    nmr_vector source = nmr_source(execution, 1);
    nmr_vector result = {{0}};
    for (uint32_t i = nmr_lane_count(execution); i-- > 0;) {
        nmr_set_lane(&result, form->element, i,
                     resized(form, nmr_lane(&source, form->source_element, i)));
    }
    nmr_write_result(execution, &result);
}

static const nmr_form FORMS[] = {
    {NMR_SSE_AVX(PMOVZXBW), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 2,
     .source_element = 1, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMOVSXBW), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 2,
     .source_element = 1, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMOVZXBD), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 4,
     .source_element = 1, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMOVSXBD), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 4,
     .source_element = 1, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMOVZXBQ), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 8,
     .source_element = 1, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMOVSXBQ), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 8,
     .source_element = 1, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMOVZXWD), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 4,
     .source_element = 2, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMOVSXWD), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 4,
     .source_element = 2, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMOVZXWQ), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 8,
     .source_element = 2, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMOVSXWQ), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 8,
     .source_element = 2, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMOVZXDQ), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 8,
     .source_element = 4, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(PMOVSXDQ), .operands = {NMR_V_ANY, NMR_VM_PART}, resize, .element = 8,
     .source_element = 4, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE},

    {ZYDIS_MNEMONIC_VPMOVWB, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 1,
     .source_element = 2, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVSWB, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 1,
     .source_element = 2, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVUSWB, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 1,
     .source_element = 2, .parameter = UNSIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVDB, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 1,
     .source_element = 4, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVSDB, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 1,
     .source_element = 4, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVUSDB, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 1,
     .source_element = 4, .parameter = UNSIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVQB, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 1,
     .source_element = 8, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVSQB, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 1,
     .source_element = 8, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVUSQB, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 1,
     .source_element = 8, .parameter = UNSIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVDW, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 2,
     .source_element = 4, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVSDW, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 2,
     .source_element = 4, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVUSDW, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 2,
     .source_element = 4, .parameter = UNSIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVQW, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 2,
     .source_element = 8, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVSQW, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 2,
     .source_element = 8, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVUSQW, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 2,
     .source_element = 8, .parameter = UNSIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVQD, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 4,
     .source_element = 8, .parameter = PLAIN, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVSQD, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 4,
     .source_element = 8, .parameter = SIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
    {ZYDIS_MNEMONIC_VPMOVUSQD, .operands = {NMR_VM_PART, NMR_V_ANY}, resize, .element = 4,
     .source_element = 8, .parameter = UNSIGNED, .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN},
};

const nmr_form_family nmr_vector_width_forms = {"vector integer width", FORMS, NMR_COUNT(FORMS)};
