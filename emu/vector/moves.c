/* Moving and zeroing vector registers, as integer code does to spill, copy and clear. */
#include <string.h>

#include "base/arena.h"
#include "emu/forms/operand.h"

enum {
    VEX_REGISTER_COUNT = 16,
};

static void move_whole(const nmr_execution *execution) {
    nmr_vector value = nmr_read_vector(execution, 1);
    nmr_write_vector(execution, 0, &value);
}

/* The low element, with zeros above it. */
static void move_low(const nmr_execution *execution) {
    uint64_t element =
        nmr_read_scalar(execution, 1) & nmr_low_bits(UINT64_C(8) * execution->form->element);
    nmr_write_vector(execution, 0, &(nmr_vector){.u64 = {element}});
}

/* In every encoding the sources are the last two operands; a legacy one overwrites the first. */
static nmr_vector left_source(const nmr_execution *execution) {
    return nmr_read_vector(execution, execution->instruction->operand_count - 2U);
}

static nmr_vector right_source(const nmr_execution *execution) {
    return nmr_read_vector(execution, execution->instruction->operand_count - 1U);
}

static void merge_low(const nmr_execution *execution) {
    nmr_vector result = left_source(execution);
    nmr_vector low = right_source(execution);
    memcpy(result.u8, low.u8, execution->form->element);
    nmr_write_vector(execution, 0, &result);
}

static void each_lane(const nmr_execution *execution) {
    nmr_vector result = left_source(execution);
    nmr_vector right = right_source(execution);
    uint32_t size = execution->form->element;
    for (uint32_t at = 0; at < execution->instruction->operands[0].size; at += size) {
        uint64_t lanes[2] = {0, 0};
        memcpy(&lanes[0], &result.u8[at], size);
        memcpy(&lanes[1], &right.u8[at], size);
        uint64_t lane = execution->form->operation(lanes[0], lanes[1], 8 * size);
        memcpy(&result.u8[at], &lane, size);
    }
    nmr_write_vector(execution, 0, &result);
}

static uint64_t exclusive_or(uint64_t left, uint64_t right, uint32_t bits) {
    (void)bits;
    return left ^ right;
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

    {ZYDIS_MNEMONIC_MOVD, .operands = {NMR_XMM | NMR_RM32, NMR_XMM | NMR_RM32}, move_low,
     .element = 4},
    {ZYDIS_MNEMONIC_VMOVD, .operands = {NMR_XMM | NMR_RM32, NMR_XMM | NMR_RM32}, move_low,
     .element = 4},
    {ZYDIS_MNEMONIC_MOVQ, .operands = {NMR_XMM | NMR_RM64, NMR_XMM | NMR_RM64}, move_low,
     .element = 8},
    {ZYDIS_MNEMONIC_VMOVQ, .operands = {NMR_XMM | NMR_RM64, NMR_XMM | NMR_RM64}, move_low,
     .element = 8},
    {ZYDIS_MNEMONIC_MOVSS, .operands = {NMR_XMM, NMR_M32}, move_low, .element = 4},
    {ZYDIS_MNEMONIC_VMOVSS, .operands = {NMR_XMM, NMR_M32}, move_low, .element = 4},
    {ZYDIS_MNEMONIC_MOVSS, .operands = {NMR_M32, NMR_XMM}, move_low, .element = 4},
    {ZYDIS_MNEMONIC_VMOVSS, .operands = {NMR_M32, NMR_XMM}, move_low, .element = 4},
    {ZYDIS_MNEMONIC_MOVSS, .operands = {NMR_XMM, NMR_XMM}, merge_low, .element = 4},
    {ZYDIS_MNEMONIC_VMOVSS, .operands = {NMR_XMM, NMR_XMM, NMR_XMM}, merge_low, .element = 4},
    {ZYDIS_MNEMONIC_MOVSD, .operands = {NMR_XMM, NMR_M64}, move_low, .element = 8},
    {ZYDIS_MNEMONIC_VMOVSD, .operands = {NMR_XMM, NMR_M64}, move_low, .element = 8},
    {ZYDIS_MNEMONIC_MOVSD, .operands = {NMR_M64, NMR_XMM}, move_low, .element = 8},
    {ZYDIS_MNEMONIC_VMOVSD, .operands = {NMR_M64, NMR_XMM}, move_low, .element = 8},
    {ZYDIS_MNEMONIC_MOVSD, .operands = {NMR_XMM, NMR_XMM}, merge_low, .element = 8},
    {ZYDIS_MNEMONIC_VMOVSD, .operands = {NMR_XMM, NMR_XMM, NMR_XMM}, merge_low, .element = 8},
    {ZYDIS_MNEMONIC_MOVLPD, .operands = {NMR_XMM, NMR_M64}, merge_low, .element = 8},
    {ZYDIS_MNEMONIC_VMOVLPD, .operands = {NMR_XMM, NMR_XMM, NMR_M64}, merge_low, .element = 8},
    {ZYDIS_MNEMONIC_MOVLPD, .operands = {NMR_M64, NMR_XMM}, move_low, .element = 8},
    {ZYDIS_MNEMONIC_VMOVLPD, .operands = {NMR_M64, NMR_XMM}, move_low, .element = 8},

    {ZYDIS_MNEMONIC_MOVDQU, .operands = {NMR_VM128, NMR_VM128}, move_whole,
     .traits = NMR_TRAIT_UNALIGNED},
    {ZYDIS_MNEMONIC_MOVUPS, .operands = {NMR_VM128, NMR_VM128}, move_whole,
     .traits = NMR_TRAIT_UNALIGNED},
    {ZYDIS_MNEMONIC_MOVUPD, .operands = {NMR_VM128, NMR_VM128}, move_whole,
     .traits = NMR_TRAIT_UNALIGNED},
    {ZYDIS_MNEMONIC_VMOVDQU, .operands = {NMR_VM256, NMR_VM256}, move_whole},
    {ZYDIS_MNEMONIC_VMOVUPS, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole},
    {ZYDIS_MNEMONIC_VMOVUPD, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole},
    {ZYDIS_MNEMONIC_VMOVDQU8, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole},
    {ZYDIS_MNEMONIC_VMOVDQU16, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole},
    {ZYDIS_MNEMONIC_VMOVDQU32, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole},
    {ZYDIS_MNEMONIC_VMOVDQU64, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole},
    {ZYDIS_MNEMONIC_MOVDQA, .operands = {NMR_VM128, NMR_VM128}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_MOVAPS, .operands = {NMR_VM128, NMR_VM128}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_MOVAPD, .operands = {NMR_VM128, NMR_VM128}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_VMOVDQA, .operands = {NMR_VM256, NMR_VM256}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_VMOVAPS, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_VMOVAPD, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_VMOVDQA32, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_VMOVDQA64, .operands = {NMR_VM_ANY, NMR_VM_ANY}, move_whole,
     .traits = NMR_TRAIT_ALIGNED},

    {ZYDIS_MNEMONIC_PXOR, .operands = {NMR_XMM, NMR_VM128}, each_lane, .operation = exclusive_or,
     .element = 8, .traits = NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_XORPS, .operands = {NMR_XMM, NMR_VM128}, each_lane, .operation = exclusive_or,
     .element = 4, .traits = NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_XORPD, .operands = {NMR_XMM, NMR_VM128}, each_lane, .operation = exclusive_or,
     .element = 8, .traits = NMR_TRAIT_ALIGNED},
    {ZYDIS_MNEMONIC_VPXOR, .operands = {NMR_XMM | NMR_YMM, NMR_XMM | NMR_YMM, NMR_VM256}, each_lane,
     .operation = exclusive_or, .element = 8},
    {ZYDIS_MNEMONIC_VXORPS, .operands = {NMR_V_ANY, NMR_V_ANY, NMR_VM_ANY}, each_lane,
     .operation = exclusive_or, .element = 4},
    {ZYDIS_MNEMONIC_VXORPD, .operands = {NMR_V_ANY, NMR_V_ANY, NMR_VM_ANY}, each_lane,
     .operation = exclusive_or, .element = 8},
    {ZYDIS_MNEMONIC_VPXORD, .operands = {NMR_V_ANY, NMR_V_ANY, NMR_VM_ANY}, each_lane,
     .operation = exclusive_or, .element = 4},
    {ZYDIS_MNEMONIC_VPXORQ, .operands = {NMR_V_ANY, NMR_V_ANY, NMR_VM_ANY}, each_lane,
     .operation = exclusive_or, .element = 8},
};

const nmr_form_family nmr_vector_move_forms = {"vector move", FORMS, NMR_COUNT(FORMS)};
