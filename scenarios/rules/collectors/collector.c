/* The table of collectors' models, and the words and grades that their findings share. */
#include "scenarios/rules/collectors/collector.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_JDK_WITH_TWO_CARD_TABLES = 26,
};

static const nmr_collector_model *const MODELS[] = {
    [NMR_GC_G1] = &nmr_g1_model,
    [NMR_GC_SERIAL] = &nmr_card_marking_model,
    [NMR_GC_PARALLEL] = &nmr_card_marking_model,
    [NMR_GC_CMS] = &nmr_cms_model,
    [NMR_GC_SHENANDOAH] = &nmr_shenandoah_model,
    [NMR_GC_Z] = &nmr_z_model,
};

const nmr_collector_model *nmr_collector_of(const nmr_profile *profile) {
    const int64_t gc = profile->value[NMR_VM_GC];
    if (gc == NMR_GC_G1 && (nmr_profile_knows(profile, NMR_VM_CARD_TABLE) ||
                            profile->value[NMR_VM_JDK] >= FIRST_JDK_WITH_TWO_CARD_TABLES)) {
        return &nmr_g1_two_tables_model;
    }
    if (profile->value[NMR_VM_COLOURED_POINTERS]) {
        return &nmr_z_generational_model;
    }
    if (gc == NMR_GC_SHENANDOAH && profile->value[NMR_VM_GENERATIONAL]) {
        return &nmr_generational_shenandoah_model;
    }
    return MODELS[gc];
}

const char *nmr_slot_name(nmr_run *run, const nmr_reference_access *access) {
    const size_t site = (size_t)(access->site - run->analysis->sites.items);
    const nmr_step step = nmr_heap_step(&run->heap, access->holder, access->offset,
                                        run->image->shapes.field_names[site].name);
    return nmr_path_text(run->arena, (nmr_path){access->holder, step});
}

const char *nmr_store_name(nmr_run *run, const nmr_reference_access *access) {
    const char *value = access->value != NULL ? nmr_path_text(run->arena, access->value->path)
                        : access->value_address == 0 ? "null"
                                                     : "a reference";
    const char *slot = nmr_slot_name(run, access);
    const char *name = run->arena->failed
                           ? NULL
                           : nmr_arena_format(run->arena, "the store of %s to %s", value, slot);
    return name != NULL ? name : "";
}

void nmr_report_barrier(nmr_run *run, const nmr_reference_access *access, const char *format, ...) {
    char message[NMR_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    const char *doubt = access->doubt;
    if (!nmr_profile_knows(&run->image->profile, NMR_VM_GC)) {
        doubt = "the collector is G1: the code shows none, and --vm gc= names one";
    } else if (doubt == NULL && run->request.input->from != NULL) {
        doubt = "no part of the barrier comes before the instruction where the run starts";
    }
    nmr_run_report(run, NMR_RULE_BARRIER, access->site, doubt, "%s", message);
}

void nmr_trust_setting(nmr_run *run, nmr_vm_key key) {
    const nmr_replay *replay = run->replay;
    for (size_t i = 0; i < replay->setting_count; i++) {
        const nmr_setting *setting = &replay->settings[i];
        if (setting->source == NMR_SOURCE_INFERRED &&
            strcmp(setting->key, nmr_vm_key_name(key)) == 0) {
            nmr_run_trusted(run, NMR_RULE_BARRIER,
                            nmr_arena_format(run->arena, "%s=%s", setting->key, setting->value));
        }
    }
}
