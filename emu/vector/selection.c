/* Gathering a form's sources, and asking a selector for each lane of its result. */
#include "emu/vector/selection.h"

void nmr_select_lanes(const nmr_execution *execution, nmr_selector *selector) {
    const nmr_form *form = execution->form;
    size_t last_source = (form->operands[2] & NMR_V_ANY) != 0 ? 2 : 1;
    nmr_selection from = {
        .first = nmr_source(execution, 0),
        .left = nmr_source(execution, 1),
        .right = nmr_source(execution, last_source),
        .immediate = form->operands[last_source + 1] != 0 ? nmr_immediate(execution) : 0,
        .element = form->element,
        .lanes = nmr_lane_count(execution),
        .block_lanes = NMR_XMM_SIZE / (uint32_t)form->element,
    };
    nmr_vector result = {{0}};
    for (uint32_t lane = 0; lane < from.lanes; lane++) {
        nmr_set_lane(&result, from.element, lane, selector(&from, lane));
    }
    nmr_write_result(execution, &result);
}
