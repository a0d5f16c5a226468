/* Arithmetic on polynomials over GF(2): carry-less products, CRC-32C and affine maps of bytes. */
#include "base/arena.h"
#include "emu/vector/selection.h"

static const uint32_t CASTAGNOLI_REFLECTED = 0x82f63b78;

static void accumulate_crc(const nmr_execution *execution) {
    uint32_t crc = (uint32_t)nmr_read_scalar(execution, 0);
    uint64_t data = nmr_read_scalar(execution, 1);
    for (uint32_t bit = 0; bit < 8U * execution->instruction->operands[1].size; bit++) {
        crc = crc >> 1 ^ (((crc ^ data >> bit) & 1) != 0 ? CASTAGNOLI_REFLECTED : 0);
    }
    nmr_write_scalar(execution, 0, crc);
}

/* One half of a block's product. Bits 0 and 4 of the immediate choose the factors. */
static uint64_t product(const nmr_selection *from, uint32_t lane) {
    uint32_t first = lane - lane % 2;
    uint64_t left = from->left.u64[first + (from->immediate & 1)];
    uint64_t right = from->right.u64[first + ((from->immediate >> 4) & 1)];
    uint64_t half = 0;
    for (; right != 0; right &= right - 1) {
        int bit = __builtin_ctzll(right);
        half ^= lane == first ? left << bit : left >> 1 >> (63 - bit);
    }
    return half;
}

/* Each 64 bits on the right are a matrix, whose highest byte is the row for the lowest bit. */
static uint64_t affine_map(const nmr_selection *from, uint32_t lane) {
    uint64_t result = from->immediate;
    for (uint32_t bit = 0; bit < 8; bit++) {
        uint8_t row = from->right.u8[(lane | 7) - bit];
        result ^= (uint64_t)__builtin_parity(row & from->left.u8[lane]) << bit;
    }
    return result;
}

static void multiply_without_carry(const nmr_execution *execution) {
    nmr_select_lanes(execution, product);
}

static void map_bytes(const nmr_execution *execution) {
    nmr_select_lanes(execution, affine_map);
}

static const nmr_form FORMS[] = {
    {ZYDIS_MNEMONIC_CRC32, .operands = {NMR_R_WIDE, NMR_RM_ANY}, accumulate_crc},
    {NMR_SSE_AVX(PCLMULQDQ), NMR_BINARY_IMMEDIATE, multiply_without_carry, .element = 8},
    /* A selected byte needs all of its matrix, so the mask does not narrow the access. */
    {NMR_SSE_AVX(GF2P8AFFINEQB), NMR_BINARY_IMMEDIATE, map_bytes, nmr_declare_operands,
     .element = 1, .traits = NMR_TRAIT_LANES | NMR_TRAIT_NO_TWIN},
};

const nmr_form_family nmr_vector_polynomial_forms = {"vector polynomial", FORMS, NMR_COUNT(FORMS)};
