/* Prints the trips of each loop that a run entered, with its other parts. */
#include "cli/loops.h"

#include <inttypes.h>

#include "cli/phrases.h"

static bool was_entered(const nmr_result *result, uint32_t source_loop) {
    for (size_t i = 0; i < result->loop_count; i++) {
        if (result->loops[i].source_loop == source_loop && result->loops[i].trips > 0) {
            return true;
        }
    }
    return false;
}

static void print_loop(nmr_output *output, const nmr_nmethod_info *info, const nmr_loop *loop) {
    nmr_print(output, NMR_STYLE_PLAIN, "  ");
    nmr_print_offset(output, info, loop->offset);
    nmr_print(output, NMR_STYLE_NAME, "  %*s%-6s ", (int)loop->depth * 2, "",
              loop->part == NMR_LOOP_WHOLE ? "loop" : nmr_loop_part_name(loop->part));
    nmr_print_count(output, NMR_STYLE_PLAIN, loop->trips, "trip");
    if (loop->entries > 1) {
        nmr_print(output, NMR_STYLE_PLAIN, " in %" PRIu64 " entries", loop->entries);
    }
    if (loop->stride != 0) {
        nmr_print(output, NMR_STYLE_PLAIN, ", stride %" PRId64, loop->stride);
    }
    nmr_print(output, NMR_STYLE_FAINT, ", %s\n", loop->has_poll ? "polls" : "no poll");
}

void nmr_print_loops(nmr_output *output, const nmr_nmethod_info *info, const nmr_result *result) {
    bool any = false;
    for (size_t i = 0; i < result->loop_count; i++) {
        if (was_entered(result, result->loops[i].source_loop)) {
            if (!any) {
                nmr_print_heading(output, "Loops");
            }
            any = true;
            print_loop(output, info, &result->loops[i]);
        }
    }
    if (any) {
        const nmr_stretch *longest = &result->longest_stretch;
        nmr_print(output, NMR_STYLE_PLAIN, "  longest stretch with no safepoint: ");
        nmr_print_count(output, NMR_STYLE_PLAIN, longest->instructions, "instruction");
        nmr_print(output, NMR_STYLE_PLAIN, " and ");
        nmr_print_count(output, NMR_STYLE_PLAIN, longest->back_edges, "back edge");
        nmr_print(output, NMR_STYLE_PLAIN, ", from +0x%" PRIx32 " to +0x%" PRIx32 "\n",
                  longest->from, longest->to);
    }
}
