/* Stale slots, old copies, and the load barriers of Shenandoah and non-generational ZGC. */
#include "hooks/evacuation.h"

#include "hooks/run.h"

enum {
    HAS_FORWARDED = 1, /* the bits of Shenandoah's state byte */
    MARKING = 2,
    EVACUATING = 4,
    WEAK_ROOTS = 16,
    FORWARDED_MARK = 3,
};

static bool is_shenandoah(const nmr_run *run) {
    return run->image->profile.value[NMR_VM_GC] == NMR_GC_SHENANDOAH;
}

/* ZGC marks in its load barriers, so to it a slot that is unmarked is as bad as a stale one. */
static bool is_bad(const nmr_run *run, nmr_colour colour) {
    const nmr_runtime_state *state = &run->request.input->state;
    if (colour == NMR_COLOUR_ANY) {
        return state->evacuating || (state->marking && !is_shenandoah(run));
    }
    return colour == NMR_COLOUR_STALE || (colour == NMR_COLOUR_UNMARKED && !is_shenandoah(run));
}

static bool any_is_bad(const nmr_run *run) {
    bool found = is_bad(run, NMR_COLOUR_ANY);
    for (size_t i = 0; i < run->heap.placements.count; i++) {
        found |= is_bad(run, run->heap.placements.items[i].colour);
    }
    return found;
}

void nmr_evacuation_start(nmr_run *run) {
    const nmr_runtime_state *state = &run->request.input->state;
    const nmr_range from_space = run->image->from_space;
    run->evacuation.active = from_space.end != 0 && any_is_bad(run);
    nmr_thread_store(run, NMR_VM_GC_STATE, 1,
                     (state->marking ? MARKING : 0U) |
                         (run->evacuation.active ? HAS_FORWARDED | EVACUATING | WEAK_ROOTS : 0U));
    if (from_space.end != 0 && !is_shenandoah(run)) {
        nmr_thread_store(run, NMR_VM_BAD_MASK, NMR_WORD, from_space.start);
    }
}

bool nmr_settle_slot(nmr_run *run, uint64_t slot) {
    const uint64_t window = run->loop_polls + run->evacuation.calls + 1;
    return nmr_map_get(&run->evacuation.settled, slot) != window &&
           nmr_map_put(run->arena, &run->evacuation.settled, slot, window);
}

/* The object in a slot that is known to hold a reference, and that is as wide as `size`. */
static nmr_object *object_in(const nmr_run *run, const nmr_object *holder, uint64_t offset,
                             uint32_t size) {
    const nmr_field *field = nmr_object_field(holder, offset);
    const bool reference =
        holder->kind == NMR_OBJECT_ARRAY
            ? holder->element_type == NMR_TYPE_REFERENCE && holder->element_size == size &&
                  offset >= holder->data_offset
            : field != NULL && field->type == NMR_TYPE_REFERENCE && field->size == size;
    return reference
               ? nmr_heap_referent(&run->heap, NMR_TYPE_REFERENCE,
                                   nmr_memory_load(run->memory, holder->address + offset, size),
                                   size)
               : NULL;
}

void nmr_evacuation_before_load(nmr_run *run, nmr_object *holder, uint64_t offset, uint32_t size) {
    const uint64_t slot = holder->address + offset;
    const nmr_object *object = run->evacuation.active ? object_in(run, holder, offset, size) : NULL;
    const uint64_t old_copy = object != NULL ? nmr_heap_old_copy(&run->heap, object) : 0;
    if (old_copy != 0 && nmr_settle_slot(run, slot) &&
        is_bad(run, nmr_slot_colour(&run->heap, holder, offset, object))) {
        nmr_memory_store(run->memory, slot, size, nmr_encode_reference(run->image, old_copy, size));
    }
}

void nmr_evacuation_after_store(nmr_run *run, uint64_t address, uint32_t size) {
    const uint32_t step = run->image->layout.reference_size;
    for (uint32_t at = 0; run->evacuation.active && at + step <= size; at += step) {
        nmr_settle_slot(run, address + at);
    }
}

bool nmr_read_collection_set(nmr_run *run, const nmr_access *access) {
    const nmr_profile *profile = &run->image->profile;
    nmr_region_table table;
    if (access->size != 1 || !nmr_profile_knows(profile, NMR_VM_COLLECTION_SET) ||
        !nmr_site_reads_collection_set(run->analysis, run->site, &table)) {
        return false;
    }
    const nmr_range from_space = run->image->from_space;
    const int64_t shift = profile->value[NMR_VM_REGION_SHIFT];
    const uint64_t region = access->address - (uint64_t)profile->value[NMR_VM_COLLECTION_SET];
    nmr_memory_store(run->memory, access->address, 1,
                     run->evacuation.active && region >= from_space.start >> shift &&
                         region <= (from_space.end - 1) >> shift);
    return true;
}

bool nmr_access_old_copy(nmr_run *run, const nmr_access *access, const nmr_object *object) {
    const uint64_t old_copy = nmr_heap_old_copy(&run->heap, object);
    const uint64_t offset = access->address - old_copy;
    const uint64_t header =
        run->image->layout.first_field + (object->kind == NMR_OBJECT_ARRAY ? sizeof(int32_t) : 0);
    if (!is_shenandoah(run) || access->write ||
        !nmr_range_holds((nmr_range){0, header}, offset, access->size)) {
        nmr_note_fault(run, access->address);
        return nmr_run_stop(
            run, NMR_OUTCOME_FAULT, "%s of the old copy of %s, which the collector has moved",
            access->write ? "write" : "read", nmr_path_text(run->arena, object->path));
    }
    uint8_t bytes[NMR_OLD_COPY_SIZE];
    nmr_memory_read(run->memory, object->address, bytes, header);
    nmr_memory_write(run->memory, old_copy, bytes, header);
    nmr_memory_store(run->memory, old_copy, NMR_WORD, object->address | FORWARDED_MARK);
    return true;
}

/* The address may be null or anything else where there is no slot, and the slot may have changed.
 */
static void heal(nmr_run *run, uint64_t slot, const nmr_object *object) {
    const uint32_t size = run->image->layout.reference_size;
    const uint64_t old_copy = nmr_heap_old_copy(&run->heap, object);
    if (nmr_map_get(&run->evacuation.settled, slot) != 0 &&
        nmr_memory_load(run->memory, slot, size) ==
            nmr_encode_reference(run->image, old_copy, size)) {
        nmr_memory_store(run->memory, slot, size,
                         nmr_encode_reference(run->image, object->address, size));
    }
}

/* Every referent is alive, so the weak and the phantom barrier do what the strong one does. */
bool nmr_load_barrier(nmr_run *run) {
    const nmr_stub *stub = run->site->stub;
    const bool reloads = stub->linkage == NMR_LINKAGE_REGISTER;
    const uint64_t slot = nmr_call_argument(run, reloads ? 0 : 1);
    uint64_t value =
        reloads ? nmr_memory_load(run->memory, slot, NMR_WORD) : nmr_call_argument(run, 0);
    const nmr_object *object = nmr_heap_moved_from(&run->heap, value);
    if (object != NULL) {
        heal(run, slot, object);
        value = object->address;
    }
    if (reloads) {
        nmr_machine_edit_cpu(run->machine)->gpr[stub->gpr] = value;
    }
    return nmr_call_returns(run, value);
}

/* Heals all that an object refers to, so that its clone can be copied as plain words. */
bool nmr_clone_barrier(nmr_run *run) {
    const nmr_object *source = nmr_heap_object_at(&run->heap, nmr_call_argument(run, 0));
    const uint32_t size = run->image->layout.reference_size;
    const bool holds_references = source != NULL && (source->kind == NMR_OBJECT_INSTANCE ||
                                                     source->element_type == NMR_TYPE_REFERENCE);
    const uint64_t count = !holds_references                  ? 0
                           : source->kind == NMR_OBJECT_ARRAY ? source->length
                                                              : source->fields.count;
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t offset = source->kind == NMR_OBJECT_ARRAY ? source->data_offset + i * size
                                                                 : source->fields.items[i].offset;
        const nmr_object *object = object_in(run, source, offset, size);
        if (object != NULL) {
            nmr_settle_slot(run, source->address + offset);
            heal(run, source->address + offset, object);
        }
    }
    return nmr_call_returns(run, 0);
}
