/* Judging two encodings by their decoded fields, with no use of the reader's parser or encoder. */
#include <Zydis/Zydis.h>

#include "tests/roundtrip/roundtrip.h"

typedef struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    size_t count;
} decoded;

static const ZydisInstructionAttributes meaningful_prefixes =
    ZYDIS_ATTRIB_HAS_LOCK | ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE |
    ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS;

/* Leaves out the mask that stands for none, so that a VEX form can equal an EVEX one. */
static bool decode(const uint8_t *bytes, size_t size, decoded *result) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &result->instruction,
                                           result->operands))) {
        return false;
    }
    result->count = 0;
    for (size_t i = 0; i < result->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &result->operands[i];
        if (operand->encoding != ZYDIS_OPERAND_ENCODING_MASK ||
            operand->reg.value != ZYDIS_REGISTER_K0) {
            result->operands[result->count++] = *operand;
        }
    }
    return true;
}

static bool same_operand(const ZydisDecodedOperand *a, const ZydisDecodedOperand *b,
                         uint32_t width) {
    if (a->type != b->type) {
        return false;
    }
    switch (a->type) {
    case ZYDIS_OPERAND_TYPE_REGISTER:
        return a->reg.value == b->reg.value;
    case ZYDIS_OPERAND_TYPE_MEMORY:
        return a->size == b->size && a->mem.base == b->mem.base && a->mem.index == b->mem.index &&
               (a->mem.index == ZYDIS_REGISTER_NONE || a->mem.scale == b->mem.scale) &&
               a->mem.disp.value == b->mem.disp.value;
    default:
        return (a->imm.value.u ^ b->imm.value.u) << (a->imm.is_relative ? 0 : 64 - width) == 0;
    }
}

static bool same_operands(const decoded *a, const decoded *b, bool swapped) {
    for (size_t i = 0; i < a->count; i++) {
        if (!same_operand(&a->operands[i], &b->operands[swapped && i < 2 ? 1 - i : i],
                          a->instruction.operand_width)) {
            return false;
        }
    }
    return true;
}

/* The JVM keeps data in the displacement of a long nop. */
static bool same_nop(const ZydisDecodedInstruction *a, const ZydisDecodedInstruction *b) {
    return a->raw.disp.value == b->raw.disp.value;
}

bool are_equivalent(const uint8_t *first, const uint8_t *second, size_t size) {
    decoded a;
    decoded b;
    if (!decode(first, size, &a) || !decode(second, size, &b)) {
        return false;
    }
    const ZydisDecodedInstruction *x = &a.instruction;
    const ZydisDecodedInstruction *y = &b.instruction;
    if (x->mnemonic != y->mnemonic || x->length != y->length) {
        return false;
    }
    if (x->mnemonic == ZYDIS_MNEMONIC_NOP) {
        return same_nop(x, y);
    }
    const bool commutes = x->mnemonic == ZYDIS_MNEMONIC_TEST || x->mnemonic == ZYDIS_MNEMONIC_XCHG;
    return a.count == b.count && ((x->attributes ^ y->attributes) & meaningful_prefixes) == 0 &&
           (x->avx.mask.mode == ZYDIS_MASK_MODE_ZEROING) ==
               (y->avx.mask.mode == ZYDIS_MASK_MODE_ZEROING) &&
           x->avx.broadcast.mode == y->avx.broadcast.mode &&
           x->avx.rounding.mode == y->avx.rounding.mode && x->avx.has_sae == y->avx.has_sae &&
           (same_operands(&a, &b, false) || (commutes && same_operands(&a, &b, true)));
}
