/* Finds Shenandoah's collection set and mode, and the collector of a barrier whose test is gone. */
#include "loader/profile/infer.h"

void nmr_infer_load_barriers(nmr_profile *profile, const nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->stub != NULL && site->stub->kind == NMR_STUB_LOAD_BARRIER) {
            const bool z = nmr_text_starts_with(nmr_text_of(site->stub->name), "load_barrier");
            nmr_infer_at(profile, NMR_VM_GC, z ? NMR_GC_Z : NMR_GC_SHENANDOAH, site);
        }
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        nmr_region_table table;
        if (profile->value[NMR_VM_GC] == NMR_GC_SHENANDOAH &&
            nmr_site_reads_collection_set(analysis, site, &table)) {
            nmr_infer_at(profile, NMR_VM_COLLECTION_SET, (int64_t)table.base, site);
            nmr_infer_at(profile, NMR_VM_REGION_SHIFT, table.shift, site);
        }
    }
    if (profile->value[NMR_VM_GC] == NMR_GC_SHENANDOAH &&
        nmr_profile_knows(profile, NMR_VM_CARD_SHIFT)) {
        nmr_profile_infer(profile, NMR_VM_GENERATIONAL, true, "card marks");
    }
}
