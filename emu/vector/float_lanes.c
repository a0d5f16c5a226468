/* The loop over floating-point lanes, and its dealings with MXCSR. */
#include "emu/vector/float_lanes.h"

enum {
    IMMEDIATE_MODE = 3,
    IMMEDIATE_DEFERS = 4,
};

nmr_ieee nmr_float_unit(const nmr_execution *execution) {
    static const nmr_ieee_rounding EMBEDDED[] = {
        [NMR_ROUNDING_NEAREST] = NMR_IEEE_NEAREST,
        [NMR_ROUNDING_DOWN] = NMR_IEEE_DOWN,
        [NMR_ROUNDING_UP] = NMR_IEEE_UP,
        [NMR_ROUNDING_TO_ZERO] = NMR_IEEE_TOWARD_ZERO,
    };
    nmr_rounding embedded = execution->instruction->rounding;
    uint64_t mode = (execution->cpu->mxcsr & NMR_MXCSR_ROUNDING) >> NMR_MXCSR_ROUNDING_SHIFT;
    return (nmr_ieee){
        .bits = 8U * execution->form->element,
        .rounding = embedded == NMR_ROUNDING_DEFAULT ? (nmr_ieee_rounding)mode : EMBEDDED[embedded],
    };
}

void nmr_float_report(const nmr_execution *execution, const nmr_ieee *unit) {
    if (!execution->instruction->suppresses_exceptions) {
        execution->cpu->mxcsr |= unit->raised;
    }
}

void nmr_float_round_by_immediate(nmr_float_lane *lane) {
    uint8_t immediate = nmr_immediate(lane->execution);
    if ((immediate & IMMEDIATE_DEFERS) == 0) {
        lane->unit.rounding = (nmr_ieee_rounding)(immediate & IMMEDIATE_MODE);
    }
}

void nmr_float_lanes(const nmr_execution *execution, nmr_float_operation *operation,
                     const nmr_vector sources[NMR_MAX_FLOAT_SOURCES], const nmr_vector *upper) {
    const nmr_form *form = execution->form;
    const nmr_ieee unit = nmr_float_unit(execution);
    nmr_vector result = (form->traits & NMR_TRAIT_SCALAR) != 0 ? *upper : (nmr_vector){{0}};
    uint64_t nonzero = 0;
    uint64_t active = nmr_active_lanes(execution);
    for (size_t index = 0; active >> index != 0; index++) {
        if ((active >> index & 1) == 0) {
            continue;
        }
        nmr_float_lane lane = {.execution = execution, .unit = unit, .index = index};
        for (size_t i = 0; i < NMR_MAX_FLOAT_SOURCES; i++) {
            lane.in[i] = nmr_lane(&sources[i], nmr_source_element(form), index);
        }
        uint64_t value = operation(&lane);
        nmr_float_report(execution, &lane.unit);
        nmr_set_lane(&result, form->element, index, value);
        nonzero |= (uint64_t)(value != 0) << index;
    }
    if (execution->instruction->operands[0].kind == NMR_OPERAND_MASK) {
        nmr_write_mask_result(execution, nonzero);
    } else {
        nmr_write_result(execution, &result);
    }
}

void nmr_float_unary(const nmr_execution *execution, nmr_float_operation *operation) {
    uint32_t third = execution->form->operands[2];
    const nmr_vector first = nmr_source(execution, 1);
    const nmr_vector sources[NMR_MAX_FLOAT_SOURCES] = {
        third == 0 || third == NMR_IMMEDIATE ? first : nmr_source(execution, 2),
    };
    nmr_float_lanes(execution, operation, sources, &first);
}

void nmr_float_binary(const nmr_execution *execution, nmr_float_operation *operation) {
    const nmr_vector sources[NMR_MAX_FLOAT_SOURCES] = {nmr_source(execution, 1),
                                                       nmr_source(execution, 2)};
    nmr_float_lanes(execution, operation, sources, &sources[0]);
}
