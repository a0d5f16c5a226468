/* Moves and broadcasts: whole vectors, parts of them, and the lanes that a mask selects. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

enum {
    VEX_REGISTER_COUNT = 16,
};

static void move_whole(const nmr_execution *execution) {
    nmr_vector value = nmr_source(execution, 1);
    nmr_write_result(execution, &value);
}

/* The low element, with zeros above it. */
static void move_low(const nmr_execution *execution) {
    uint64_t element =
        nmr_read_scalar(execution, 1) & nmr_low_bits(UINT64_C(8) * execution->form->element);
    nmr_write_result(execution, &(nmr_vector){.u64 = {element}});
}

static void merge_low(const nmr_execution *execution) {
    nmr_vector result = nmr_source(execution, 1);
    nmr_vector low = nmr_source(execution, 2);
    memcpy(result.u8, low.u8, execution->form->element);
    nmr_write_result(execution, &result);
}

static void low_to_high(const nmr_execution *execution) {
    nmr_vector result = nmr_source(execution, 1);
    result.u64[1] = nmr_source(execution, 2).u64[0];
    nmr_write_result(execution, &result);
}

static void high_to_low(const nmr_execution *execution) {
    nmr_vector result = nmr_source(execution, 1);
    result.u64[0] = nmr_source(execution, 2).u64[1];
    nmr_write_result(execution, &result);
}

static void store_high(const nmr_execution *execution) {
    nmr_write_scalar(execution, 0, nmr_source(execution, 1).u64[1]);
}

/* The form's parameter says which lane of each pair is copied to the other. */
static void duplicate(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    nmr_vector value = nmr_source(execution, 1);
    for (uint32_t i = execution->form->parameter; i < NMR_VECTOR_SIZE / size; i += 2) {
        nmr_set_lane(&value, size, i ^ 1, nmr_lane(&value, size, i));
    }
    nmr_write_result(execution, &value);
}

/* The form's parameter is the number of bytes that repeat. */
static void broadcast(const nmr_execution *execution) {
    size_t size = execution->form->parameter;
    nmr_vector value = nmr_source(execution, 1);
    for (size_t at = size; at < NMR_VECTOR_SIZE; at += size) {
        memcpy(&value.u8[at], value.u8, size);
    }
    nmr_write_result(execution, &value);
}

static void move_signs(const nmr_execution *execution) {
    nmr_write_scalar(execution, 0, nmr_sign_bits(execution, 1));
}

static void declare_selected(const nmr_execution *execution, nmr_accesses *accesses) {
    nmr_declare_lanes(execution, accesses, execution->form->element, nmr_sign_bits(execution, 1));
}

/* The signs in position 1 select the lanes. A load clears the others, and a store skips them. */
static void move_selected(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    uint64_t selected = nmr_sign_bits(execution, 1);
    nmr_vector value = nmr_source(execution, 2);
    if (nmr_operand_at(execution, 0)->kind == NMR_OPERAND_MEMORY) {
        nmr_store_lanes(execution, &value, selected);
        return;
    }
    for (uint32_t i = nmr_lane_count(execution); i-- > 0;) {
        if ((selected >> i & 1) == 0) {
            nmr_set_lane(&value, size, i, 0);
        }
    }
    nmr_write_result(execution, &value);
}

/* The form's parameter is the number of low bytes that stay. */
static void zero_registers(const nmr_execution *execution) {
    size_t kept = execution->form->parameter;
    for (size_t i = 0; i < VEX_REGISTER_COUNT; i++) {
        memset(&execution->cpu->vector[i].u8[kept], 0, NMR_VECTOR_SIZE - kept);
    }
}

static const nmr_form FORMS[] = {
    {ZYDIS_MNEMONIC_VZEROUPPER, .operands = {0}, zero_registers, .parameter = NMR_XMM_SIZE},
    {ZYDIS_MNEMONIC_VZEROALL, .operands = {0}, zero_registers, .parameter = 0},

    {NMR_SSE_AVX(MOVD), .operands = {NMR_XMM | NMR_RM32, NMR_XMM | NMR_RM32}, move_low,
     .element = 4},
    {NMR_SSE_AVX(MOVQ), .operands = {NMR_XMM | NMR_RM64, NMR_XMM | NMR_RM64}, move_low,
     .element = 8},
    {NMR_SSE_AVX(MOVSS), .operands = {NMR_XMM, NMR_M32}, move_low, .element = 4,
     .traits = NMR_TRAIT_SCALAR | NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(MOVSS), .operands = {NMR_M32, NMR_XMM}, move_low, .element = 4,
     .traits = NMR_TRAIT_SCALAR | NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(MOVSS), .operands = {NMR_XMM, NMR_XMM, NMR_XMM}, merge_low, .element = 4,
     .traits = NMR_TRAIT_SCALAR | NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(MOVSD), .operands = {NMR_XMM, NMR_M64}, move_low, .element = 8,
     .traits = NMR_TRAIT_SCALAR | NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(MOVSD), .operands = {NMR_M64, NMR_XMM}, move_low, .element = 8,
     .traits = NMR_TRAIT_SCALAR | NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(MOVSD), .operands = {NMR_XMM, NMR_XMM, NMR_XMM}, merge_low, .element = 8,
     .traits = NMR_TRAIT_SCALAR | NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(MOVLPS), .operands = {NMR_XMM, NMR_XMM, NMR_M64}, merge_low, .element = 8},
    {NMR_SSE_AVX(MOVLPS), .operands = {NMR_M64, NMR_XMM}, move_low, .element = 8},
    {NMR_SSE_AVX(MOVHPS), .operands = {NMR_XMM, NMR_XMM, NMR_M64}, low_to_high},
    {NMR_SSE_AVX(MOVHPS), .operands = {NMR_M64, NMR_XMM}, store_high},
    {NMR_SSE_AVX(MOVLPD), .operands = {NMR_XMM, NMR_XMM, NMR_M64}, merge_low, .element = 8},
    {NMR_SSE_AVX(MOVLPD), .operands = {NMR_M64, NMR_XMM}, move_low, .element = 8},
    {NMR_SSE_AVX(MOVHPD), .operands = {NMR_XMM, NMR_XMM, NMR_M64}, low_to_high},
    {NMR_SSE_AVX(MOVHPD), .operands = {NMR_M64, NMR_XMM}, store_high},
    {NMR_SSE_AVX(MOVLHPS), .operands = {NMR_XMM, NMR_XMM, NMR_XMM}, low_to_high},
    {NMR_SSE_AVX(MOVHLPS), .operands = {NMR_XMM, NMR_XMM, NMR_XMM}, high_to_low},

    {NMR_SSE_AVX(MOVDQU), .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole,
     .traits = NMR_TRAIT_UNALIGNED},
    {NMR_SSE_AVX(LDDQU), .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole,
     .traits = NMR_TRAIT_UNALIGNED},
    {NMR_SSE_AVX(MOVUPS), .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole, .element = 4,
     .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_UNALIGNED},
    {NMR_SSE_AVX(MOVUPD), .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole, .element = 8,
     .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_UNALIGNED},
    {ZYDIS_MNEMONIC_VMOVDQU8, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole, .element = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VMOVDQU16, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole, .element = 2,
     .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VMOVDQU32, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole, .element = 4,
     .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VMOVDQU64, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole, .element = 8,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(MOVDQA), .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {NMR_SSE_AVX(MOVAPS), .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole, .element = 4,
     .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_ALIGNED},
    {NMR_SSE_AVX(MOVAPD), .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole, .element = 8,
     .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_VMOVDQA32, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole, .element = 4,
     .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_VMOVDQA64, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole, .element = 8,
     .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_ALIGNED},
    {NMR_SSE_AVX(MOVNTDQ), .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {NMR_SSE_AVX(MOVNTDQA), .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {NMR_SSE_AVX(MOVNTPS), .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {NMR_SSE_AVX(MOVNTPD), .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_MOVNTI, .operands = {NMR_M_WIDE, NMR_R_WIDE}, move_whole},

    {NMR_SSE_AVX(MOVSLDUP), NMR_UNARY, duplicate, .element = 4, .parameter = 0,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(MOVSHDUP), NMR_UNARY, duplicate, .element = 4, .parameter = 1,
     .traits = NMR_TRAIT_MASKABLE},
    {NMR_SSE_AVX(MOVDDUP), .operands = {NMR_V_ANY, NMR_VM_PART}, duplicate, .element = 8,
     .parameter = 0, .traits = NMR_TRAIT_MASKABLE},

    {ZYDIS_MNEMONIC_VPBROADCASTB, .operands = {NMR_V_ANY, NMR_XMM | NMR_M_ANY | NMR_R_WIDE},
     broadcast, .element = 1, .parameter = 1, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VPBROADCASTW, .operands = {NMR_V_ANY, NMR_XMM | NMR_M_ANY | NMR_R_WIDE},
     broadcast, .element = 2, .parameter = 2, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VPBROADCASTD, .operands = {NMR_V_ANY, NMR_XMM | NMR_M_ANY | NMR_R_WIDE},
     broadcast, .element = 4, .parameter = 4, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VPBROADCASTQ, .operands = {NMR_V_ANY, NMR_XMM | NMR_M_ANY | NMR_R_WIDE},
     broadcast, .element = 8, .parameter = 8, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTSS, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 4,
     .parameter = 4, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTSD, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 8,
     .parameter = 8, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTI128, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast,
     .parameter = 16},
    {ZYDIS_MNEMONIC_VBROADCASTI32X2, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 4,
     .parameter = 8, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTI32X4, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 4,
     .parameter = 16, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTI32X8, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 4,
     .parameter = 32, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTI64X2, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 8,
     .parameter = 16, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTI64X4, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 8,
     .parameter = 32, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTF128, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast,
     .parameter = 16},
    {ZYDIS_MNEMONIC_VBROADCASTF32X2, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 4,
     .parameter = 8, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTF32X4, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 4,
     .parameter = 16, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTF32X8, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 4,
     .parameter = 32, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTF64X2, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 8,
     .parameter = 16, .traits = NMR_TRAIT_MASKABLE},
    {ZYDIS_MNEMONIC_VBROADCASTF64X4, .operands = {NMR_V_ANY, NMR_VM_PART}, broadcast, .element = 8,
     .parameter = 32, .traits = NMR_TRAIT_MASKABLE},

    {ZYDIS_MNEMONIC_VMASKMOVPS, .operands = {NMR_VM256, NMR_V_ANY, NMR_VM256}, move_selected,
     declare_selected, .element = 4},
    {ZYDIS_MNEMONIC_VMASKMOVPD, .operands = {NMR_VM256, NMR_V_ANY, NMR_VM256}, move_selected,
     declare_selected, .element = 8},
    {ZYDIS_MNEMONIC_VPMASKMOVD, .operands = {NMR_VM256, NMR_V_ANY, NMR_VM256}, move_selected,
     declare_selected, .element = 4},
    {ZYDIS_MNEMONIC_VPMASKMOVQ, .operands = {NMR_VM256, NMR_V_ANY, NMR_VM256}, move_selected,
     declare_selected, .element = 8},
    {NMR_SSE_AVX(PMOVMSKB), .operands = {NMR_R_WIDE, NMR_V_ANY}, move_signs, .element = 1},
    {NMR_SSE_AVX(MOVMSKPS), .operands = {NMR_R_WIDE, NMR_V_ANY}, move_signs, .element = 4},
    {NMR_SSE_AVX(MOVMSKPD), .operands = {NMR_R_WIDE, NMR_V_ANY}, move_signs, .element = 8},
};

const nmr_form_family nmr_vector_move_forms = {"vector move", FORMS, NMR_COUNT(FORMS)};
