/* Tells from where a value came whether it is a reference, where the code's own uses do not. */
#include "hooks/provenance.h"

#include "hooks/run.h"

nmr_type nmr_slot_type(const nmr_cell *slot) {
    const nmr_object *object = slot->object;
    if (object == NULL) {
        return NMR_TYPE_UNKNOWN;
    }
    if (object->kind != NMR_OBJECT_INSTANCE) {
        return slot->offset >= object->data_offset ? object->element_type : NMR_TYPE_INT;
    }
    const nmr_field *field = nmr_object_field(object, slot->offset);
    return field != NULL ? field->type : NMR_TYPE_UNKNOWN;
}

static bool is_argument(const nmr_run *run, const nmr_object *object) {
    for (size_t i = 0; i < run->arguments.count; i++) {
        const nmr_run_argument *argument = &run->arguments.items[i];
        if (argument->type == NMR_TYPE_REFERENCE && argument->bits == object->address) {
            return true;
        }
    }
    return false;
}

bool nmr_came_as_reference(const nmr_run *run, const nmr_sources *sources,
                           const nmr_object *object) {
    for (size_t i = 0; i < sources->count; i++) {
        const nmr_def *def = nmr_def_of(run->analysis, sources->defs[i]);
        const nmr_intake *intake = &run->intakes[sources->defs[i]];
        if (intake->answered_reference || nmr_slot_type(&intake->slot) == NMR_TYPE_REFERENCE ||
            (def->op == NMR_DEF_ENTRY && def->declared == NULL && is_argument(run, object))) {
            return true;
        }
    }
    return false;
}

void nmr_follow_store(nmr_run *run, const nmr_cell *slot) {
    if (slot->object->kind != NMR_OBJECT_INSTANCE ||
        !nmr_heap_fits_reference(&run->heap, slot->size) ||
        (nmr_holds_of(run->analysis, run->site->stored) & NMR_HOLDS_PRIMITIVE) != 0) {
        return;
    }
    const uint64_t bits =
        nmr_memory_load(run->memory, slot->object->address + slot->offset, slot->size);
    const nmr_object *value = nmr_heap_referent(&run->heap, NMR_TYPE_REFERENCE, bits, slot->size);
    nmr_field *field = value != NULL ? nmr_object_field(slot->object, slot->offset) : NULL;
    if (field == NULL || field->size != slot->size || field->type == NMR_TYPE_REFERENCE) {
        return;
    }
    const nmr_sources sources = nmr_sources_of(run->analysis, run->site->stored);
    if (nmr_sources_show_reference(run->image, &sources) ||
        nmr_came_as_reference(run, &sources, value)) {
        field->type = NMR_TYPE_REFERENCE;
    }
}

bool nmr_sources_show_reference(const nmr_image *image, const nmr_sources *sources) {
    const nmr_profile *profile = &image->profile;
    for (size_t i = 0; i < sources->count; i++) {
        int64_t offset = 0;
        const bool allocated = nmr_def_from_thread(image->analysis, sources->defs[i], &offset) &&
                               nmr_profile_knows(profile, NMR_VM_TLAB_TOP) &&
                               offset == profile->value[NMR_VM_TLAB_TOP];
        if (allocated || nmr_def_of(image->analysis, sources->defs[i])->surely_reference) {
            return true;
        }
    }
    return false;
}
