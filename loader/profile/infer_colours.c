/* Takes the settings of generational ZGC from what the analysis found of its barriers. */
#include "loader/profile/infer.h"

enum {
    FIRST_JDK_WITH_ONE_ZGC = 24,
};

void nmr_infer_colours(nmr_profile *profile, const nmr_analysis *analysis) {
    const nmr_colours *colours = &analysis->colours;
    const struct {
        nmr_vm_key key;
        int64_t value;
    } found[] = {
        {NMR_VM_GC, NMR_GC_Z},
        {NMR_VM_COLOURED_POINTERS, true},
        {NMR_VM_GOOD_COLOUR, colours->good},
        {NMR_VM_STORE_BUFFER, colours->store_buffer},
        {NMR_VM_STORE_BUFFER_INDEX, colours->store_buffer_index},
        {NMR_VM_GOOD_COLOUR_FIELD, colours->good_colour},
    };
    for (size_t i = 0; colours->present && i < NMR_COUNT(found); i++) {
        const bool offset = found[i].key > NMR_VM_GOOD_COLOUR;
        if (found[i].value != 0) {
            nmr_profile_infer(profile, found[i].key, found[i].value,
                              offset
                                  ? "the store barrier"
                                  : nmr_arena_format(profile->arena, "+0x%x", colours->evidence));
        }
    }
    /* OptoAssembly shows neither the barriers nor the colours. */
    if (profile->value[NMR_VM_GC] == NMR_GC_Z && !analysis->nmethod->gaps.lacks_barriers &&
        profile->value[NMR_VM_JDK] >= FIRST_JDK_WITH_ONE_ZGC) {
        nmr_profile_infer(profile, NMR_VM_COLOURED_POINTERS, true, "the collector and the JDK");
    }
}
