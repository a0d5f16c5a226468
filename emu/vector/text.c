/* The string comparisons of SSE4.2: pcmpestri, pcmpestrm, pcmpistri and pcmpistrm. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

/* The fields of the immediate. */
enum {
    CONTROL_WORDS = 0x01,
    CONTROL_SIGNED = 0x02,
    CONTROL_AGGREGATION_SHIFT = 2,
    CONTROL_NEGATE = 0x10,
    CONTROL_ONLY_VALID = 0x20,
    CONTROL_LAST_OR_EXPANDED = 0x40,
};

/* The form's parameter. */
enum {
    ENDS_AT_ZERO,
    LENGTH_IN_REGISTER,
};

typedef struct text {
    uint32_t capacity;
    uint32_t length;
    int32_t characters[NMR_XMM_SIZE];
} text;

static uint32_t explicit_length(const nmr_execution *execution, nmr_gpr reg, uint32_t capacity) {
    uint64_t value = execution->cpu->gpr[reg];
    int64_t length = execution->instruction->operand_size == 8 ? (int64_t)value : (int32_t)value;
    uint64_t magnitude = length < 0 ? 0 - (uint64_t)length : (uint64_t)length;
    return magnitude < capacity ? (uint32_t)magnitude : capacity;
}

static text read_text(const nmr_execution *execution, size_t position, uint64_t control) {
    nmr_vector vector = nmr_read_vector(execution, position);
    bool words = (control & CONTROL_WORDS) != 0;
    int32_t sign = (control & CONTROL_SIGNED) == 0 ? 0 : words ? 0x8000 : 0x80;
    text result = {.capacity = words ? NMR_XMM_SIZE / 2 : NMR_XMM_SIZE};
    for (uint32_t i = 0; i < result.capacity; i++) {
        result.characters[i] = ((words ? vector.u16[i] : vector.u8[i]) ^ sign) - sign;
    }
    if (execution->form->parameter == LENGTH_IN_REGISTER) {
        result.length =
            explicit_length(execution, position == 0 ? NMR_RAX : NMR_RDX, result.capacity);
        return result;
    }
    while (result.length < result.capacity && result.characters[result.length] != 0) {
        result.length++;
    }
    return result;
}

/* Whether the subject matches the pattern at one index. */
typedef bool aggregation(const text *pattern, const text *subject, uint32_t at);

static bool equals_any(const text *pattern, const text *subject, uint32_t at) {
    for (uint32_t i = 0; at < subject->length && i < pattern->length; i++) {
        if (pattern->characters[i] == subject->characters[at]) {
            return true;
        }
    }
    return false;
}

static bool in_ranges(const text *pattern, const text *subject, uint32_t at) {
    int32_t character = subject->characters[at];
    for (uint32_t i = 0; at < subject->length && i + 1 < pattern->length; i += 2) {
        if (pattern->characters[i] <= character && character <= pattern->characters[i + 1]) {
            return true;
        }
    }
    return false;
}

static bool equals_each(const text *pattern, const text *subject, uint32_t at) {
    if (at >= pattern->length || at >= subject->length) {
        return at >= pattern->length && at >= subject->length;
    }
    return pattern->characters[at] == subject->characters[at];
}

/* The pattern may run past the end of the register, but not past the end of the subject. */
static bool equals_in_order(const text *pattern, const text *subject, uint32_t at) {
    for (uint32_t i = 0; i < pattern->length && at + i < subject->capacity; i++) {
        if (at + i >= subject->length || pattern->characters[i] != subject->characters[at + i]) {
            return false;
        }
    }
    return true;
}

/* Sets the flags, and returns one bit for each character of the subject. */
static uint32_t compare(const nmr_execution *execution, uint64_t control) {
    static aggregation *const AGGREGATIONS[] = {equals_any, in_ranges, equals_each,
                                                equals_in_order};
    aggregation *matches_at = AGGREGATIONS[(control >> CONTROL_AGGREGATION_SHIFT) & 3];
    text pattern = read_text(execution, 0, control);
    text subject = read_text(execution, 1, control);
    uint32_t matches = 0;
    for (uint32_t at = 0; at < subject.capacity; at++) {
        matches |= (uint32_t)matches_at(&pattern, &subject, at) << at;
    }
    if ((control & CONTROL_NEGATE) != 0) {
        bool only_valid = (control & CONTROL_ONLY_VALID) != 0;
        matches ^= (uint32_t)nmr_low_bits(only_valid ? subject.length : subject.capacity);
    }
    nmr_set_status(execution->cpu, (matches != 0 ? NMR_FLAG_CARRY : 0U) |
                                       (subject.length < subject.capacity ? NMR_FLAG_ZERO : 0U) |
                                       (pattern.length < pattern.capacity ? NMR_FLAG_SIGN : 0U) |
                                       ((matches & 1) != 0 ? NMR_FLAG_OVERFLOW : 0U));
    return matches;
}

static void compare_to_index(const nmr_execution *execution) {
    uint64_t control = nmr_immediate(execution);
    uint32_t matches = compare(execution, control);
    int index = NMR_XMM_SIZE >> (control & CONTROL_WORDS);
    if (matches != 0) {
        index = (control & CONTROL_LAST_OR_EXPANDED) != 0 ? 31 - __builtin_clz(matches)
                                                          : __builtin_ctz(matches);
    }
    execution->cpu->gpr[NMR_RCX] = (uint64_t)index;
}

static void compare_to_mask(const nmr_execution *execution) {
    uint64_t control = nmr_immediate(execution);
    uint32_t matches = compare(execution, control);
    nmr_vector result = {.u32 = {matches}};
    for (uint32_t i = 0; (control & CONTROL_LAST_OR_EXPANDED) != 0 && i < NMR_XMM_SIZE; i++) {
        result.u8[i] = ((matches >> (i >> (control & CONTROL_WORDS))) & 1) != 0 ? UINT8_MAX : 0;
    }
    bool keeps_upper = execution->instruction->encoding == NMR_ENCODING_LEGACY;
    memcpy(execution->cpu->vector[0].u8, result.u8, keeps_upper ? NMR_XMM_SIZE : NMR_VECTOR_SIZE);
}

static const nmr_form FORMS[] = {
    {NMR_SSE_AVX(PCMPESTRI), NMR_UNARY_IMMEDIATE, compare_to_index, .parameter = LENGTH_IN_REGISTER,
     .traits = NMR_TRAIT_UNALIGNED},
    {NMR_SSE_AVX(PCMPESTRM), NMR_UNARY_IMMEDIATE, compare_to_mask, .parameter = LENGTH_IN_REGISTER,
     .traits = NMR_TRAIT_UNALIGNED},
    {NMR_SSE_AVX(PCMPISTRI), NMR_UNARY_IMMEDIATE, compare_to_index, .parameter = ENDS_AT_ZERO,
     .traits = NMR_TRAIT_UNALIGNED},
    {NMR_SSE_AVX(PCMPISTRM), NMR_UNARY_IMMEDIATE, compare_to_mask, .parameter = ENDS_AT_ZERO,
     .traits = NMR_TRAIT_UNALIGNED},
};

const nmr_form_family nmr_vector_text_forms = {"vector text", FORMS, NMR_COUNT(FORMS)};
