/* Inserting and extracting one lane, or one block of 128 or 256 bits. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

/* Where the part that the immediate numbers begins in the vector at `position`. */
static size_t part_offset(const nmr_execution *execution, size_t position, size_t part_size) {
    return nmr_immediate(execution) * part_size % nmr_operand_at(execution, position)->size;
}

/* The form's parameter is the size of the part, and its element is what a write mask selects. */
static void insert(const nmr_execution *execution) {
    size_t size = execution->form->parameter;
    nmr_vector result = nmr_source(execution, 1);
    nmr_vector part = nmr_source(execution, 2);
    memcpy(&result.u8[part_offset(execution, 0, size)], part.u8, size);
    nmr_write_result(execution, &result);
}

static void extract(const nmr_execution *execution) {
    size_t size = execution->form->parameter;
    nmr_vector source = nmr_source(execution, 1);
    nmr_vector part = {{0}};
    memcpy(part.u8, &source.u8[part_offset(execution, 1, size)], size);
    nmr_write_result(execution, &part);
}

/* From the top, the immediate has the source's lane, the destination's, and the lanes to clear. */
static void insert_single(const nmr_execution *execution) {
    uint8_t control = nmr_immediate(execution);
    bool in_memory = nmr_memory_operand(execution->instruction) != NULL;
    nmr_vector result = nmr_source(execution, 1);
    nmr_vector source = nmr_source(execution, 2);
    result.u32[(control >> 4) & 3] = source.u32[in_memory ? 0 : control >> 6];
    for (size_t i = 0; i < 4; i++) {
        result.u32[i] = ((control >> i) & 1) != 0 ? 0 : result.u32[i];
    }
    nmr_write_vector(execution, 0, &result);
}

// clang-format off
#define INSERTS(size)                                                                              \
    .operands = {NMR_V_ANY, NMR_V_ANY, NMR_VM_PART | NMR_R_WIDE, NMR_IMMEDIATE}, insert,           \
    .parameter = (size)
#define EXTRACTS(size)                                                                             \
    .operands = {NMR_VM_PART | NMR_R_WIDE, NMR_V_ANY, NMR_IMMEDIATE}, extract, .parameter = (size)
#define MASKED_BY(size) .element = (size), .traits = NMR_TRAIT_MASKABLE | NMR_TRAIT_NO_TWIN
// clang-format on

static const nmr_form FORMS[] = {
    {NMR_SSE_AVX(PINSRB), INSERTS(1)},
    {NMR_SSE_AVX(PINSRW), INSERTS(2)},
    {NMR_SSE_AVX(PINSRD), INSERTS(4)},
    {NMR_SSE_AVX(PINSRQ), INSERTS(8)},
    {NMR_SSE_AVX(INSERTPS), .operands = {NMR_XMM, NMR_XMM, NMR_XMM | NMR_M32, NMR_IMMEDIATE},
     insert_single},
    {ZYDIS_MNEMONIC_VINSERTF128, INSERTS(16)},
    {ZYDIS_MNEMONIC_VINSERTF32X4, INSERTS(16), MASKED_BY(4)},
    {ZYDIS_MNEMONIC_VINSERTF64X2, INSERTS(16), MASKED_BY(8)},
    {ZYDIS_MNEMONIC_VINSERTF32X8, INSERTS(32), MASKED_BY(4)},
    {ZYDIS_MNEMONIC_VINSERTF64X4, INSERTS(32), MASKED_BY(8)},
    {ZYDIS_MNEMONIC_VINSERTI128, INSERTS(16)},
    {ZYDIS_MNEMONIC_VINSERTI32X4, INSERTS(16), MASKED_BY(4)},
    {ZYDIS_MNEMONIC_VINSERTI64X2, INSERTS(16), MASKED_BY(8)},
    {ZYDIS_MNEMONIC_VINSERTI32X8, INSERTS(32), MASKED_BY(4)},
    {ZYDIS_MNEMONIC_VINSERTI64X4, INSERTS(32), MASKED_BY(8)},

    {NMR_SSE_AVX(PEXTRB), EXTRACTS(1)},
    {NMR_SSE_AVX(PEXTRW), EXTRACTS(2)},
    {NMR_SSE_AVX(PEXTRD), EXTRACTS(4)},
    {NMR_SSE_AVX(PEXTRQ), EXTRACTS(8)},
    {NMR_SSE_AVX(EXTRACTPS), EXTRACTS(4)},
    {ZYDIS_MNEMONIC_VEXTRACTF128, EXTRACTS(16)},
    {ZYDIS_MNEMONIC_VEXTRACTF32X4, EXTRACTS(16), MASKED_BY(4)},
    {ZYDIS_MNEMONIC_VEXTRACTF64X2, EXTRACTS(16), MASKED_BY(8)},
    {ZYDIS_MNEMONIC_VEXTRACTF32X8, EXTRACTS(32), MASKED_BY(4)},
    {ZYDIS_MNEMONIC_VEXTRACTF64X4, EXTRACTS(32), MASKED_BY(8)},
    {ZYDIS_MNEMONIC_VEXTRACTI128, EXTRACTS(16)},
    {ZYDIS_MNEMONIC_VEXTRACTI32X4, EXTRACTS(16), MASKED_BY(4)},
    {ZYDIS_MNEMONIC_VEXTRACTI64X2, EXTRACTS(16), MASKED_BY(8)},
    {ZYDIS_MNEMONIC_VEXTRACTI32X8, EXTRACTS(32), MASKED_BY(4)},
    {ZYDIS_MNEMONIC_VEXTRACTI64X4, EXTRACTS(32), MASKED_BY(8)},
};

const nmr_form_family nmr_vector_insert_forms = {"vector insert", FORMS, NMR_COUNT(FORMS)};
