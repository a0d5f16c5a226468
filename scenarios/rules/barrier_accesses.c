/* Turns the loads and stores of a run into reference accesses, and finds where windows end. */
#include <string.h>

#include "hooks/doubts.h"
#include "scenarios/rules/barrier.h"

bool nmr_event_ends_window(const nmr_run *run, const nmr_event *event) {
    switch (event->kind) {
    case NMR_EVENT_POLL:
    case NMR_EVENT_TRAP:
    case NMR_EVENT_THROW:
    case NMR_EVENT_RETURN:
        return true;
    case NMR_EVENT_CALL:
    case NMR_EVENT_STUB:
        return nmr_call_is_safepoint(run->site);
    default:
        return false;
    }
}

static bool is_reference_class(const char *name) {
    return name != NULL && nmr_text_matches(nmr_text_of(name), "java.lang.ref.*Reference");
}

static bool is_referent(const nmr_run *run, const nmr_reference_access *access) {
    if (access->element || access->offset != nmr_referent_offset(run->image, access->size)) {
        return false;
    }
    const nmr_object *holder = access->holder;
    const nmr_declared_type *declared =
        nmr_def_of(run->analysis, access->site->address.root)->declared;
    return is_reference_class(holder->klass != NULL ? holder->klass->name : NULL) ||
           is_reference_class(declared != NULL ? declared->class_name : NULL);
}

/* The size of the slot at an offset, if the heap's records have a reference there; else 0. */
static uint32_t recorded_size(const nmr_object *holder, int64_t offset) {
    if (holder->kind == NMR_OBJECT_ARRAY) {
        return holder->element_type == NMR_TYPE_REFERENCE && offset >= holder->data_offset &&
                       (offset - holder->data_offset) % holder->element_size == 0
                   ? holder->element_size
                   : 0;
    }
    const nmr_field *field = nmr_object_field(holder, (uint64_t)offset);
    return field != NULL && field->type == NMR_TYPE_REFERENCE ? field->size : 0;
}

/* A stub that has no model may have allocated what it returns. */
static bool may_be_fresh(const nmr_run *run, const nmr_reference_access *access) {
    const nmr_path *path = &access->holder->path;
    const nmr_def *root = nmr_def_of(run->analysis, access->site->address.root);
    nmr_text name = nmr_text_of(path->parent == NULL ? path->step.name : "");
    uint64_t nth = 0;
    return nmr_text_take(&name, "call") && nmr_text_take_digits(&name, 10, &nth) &&
           (root->op != NMR_DEF_RESULT || !run->analysis->sites.items[root->site].java_call);
}

/* No other load can be blamed, so no other is worth the search. */
static bool is_given_and_stale(nmr_run *run, const nmr_reference_access *load) {
    return load->value_address != load->value->address &&
           !nmr_is_made_up(run, nmr_path_text(&run->text, load->value->path));
}

/*
 * Where the code does not show the type, the heap's records do. Those that the case gave are the
 * user's word, and those that follow from a shape are a guess.
 */
static const char *doubt_of(nmr_run *run, const nmr_reference_site *known,
                            const nmr_reference_access *access) {
    if (may_be_fresh(run, access)) {
        return "the object that a mocked call returned is not a new one";
    }
    const bool guessed =
        !known->certain && (known->loads || known->stores) &&
        (access->value == NULL || (!access->store && !is_given_and_stale(run, access)));
    return guessed ? "the slot holds a reference" : NULL;
}

/* `at` counts from the start of the event's access. False when the slot has no reference. */
static bool read_slot(nmr_access_tracker *tracker, nmr_run *run, uint32_t at,
                      nmr_reference_access *access) {
    const nmr_reference_site *known = &tracker->sites[run->site - run->analysis->sites.items];
    const nmr_heap *heap = &run->heap;
    access->bits = access->previous_bits =
        nmr_memory_load(run->memory, access->address, access->size);
    access->value_address = nmr_decode_reference(run->image, access->bits, access->size);
    access->value = nmr_heap_referent(heap, NMR_TYPE_REFERENCE, access->bits, access->size);
    access->previous = access->value;
    if (access->store) {
        access->previous_bits = 0;
        memcpy(&access->previous_bits, run->barriers.overwritten + at, access->size);
        access->previous_unknown = run->barriers.overwrote_unknown;
        access->previous =
            nmr_heap_referent(heap, NMR_TYPE_REFERENCE, access->previous_bits, access->size);
    } else if (access->value != NULL) {
        nmr_map_put(run->arena, &tracker->loaded, access->bits, 1);
    }
    access->escapes = !access->store && known->escapes;
    access->weak = is_referent(run, access) || (known->may_clear && access->value_address == 0);
    access->doubt = doubt_of(run, known, access);
    const bool failed_exchange = access->store && access->bits == access->previous_bits &&
                                 run->site->instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG;
    return !failed_exchange &&
           (known->certain || access->value != NULL || access->value_address == 0);
}

/* A value that is only copied has no type in the code, but the slot that it came from has. */
static bool stores_reference(const nmr_access_tracker *tracker, const nmr_run *run,
                             const nmr_access_event *event) {
    const nmr_reference_site *known = &tracker->sites[run->site - run->analysis->sites.items];
    const nmr_def_op source =
        nmr_def_of(run->analysis, nmr_root_of(run->analysis, run->site->stored))->op;
    return nmr_heap_fits_reference(&run->heap, event->size) &&
           (known->certain || ((source == NMR_DEF_LOAD || source == NMR_DEF_MERGE) &&
                               nmr_map_get(&tracker->loaded, event->bits) != 0));
}

size_t nmr_track_accesses(nmr_access_tracker *tracker, nmr_run *run, const nmr_event *event,
                          nmr_reference_access found[NMR_MAX_ACCESSES_PER_EVENT]) {
    if (event->kind != NMR_EVENT_LOAD && event->kind != NMR_EVENT_STORE) {
        if (nmr_event_ends_window(run, event)) {
            tracker->older_objects = run->heap.objects.count;
        }
        return 0;
    }
    const nmr_access_event *whole = &event->as.access;
    if (whole->space != NMR_SPACE_HEAP || whole->size > NMR_VECTOR_SIZE ||
        !tracker->sites[run->site - run->analysis->sites.items].possible ||
        whole->offset < run->image->layout.first_field) {
        return 0;
    }
    nmr_object *holder = run->heap.objects.items[whole->object - 1];
    const bool store = event->kind == NMR_EVENT_STORE;
    if (holder->kind == NMR_OBJECT_ARRAY && holder->element_type != NMR_TYPE_REFERENCE) {
        return 0;
    }
    const bool whole_slot =
        store && holder->kind == NMR_OBJECT_INSTANCE && stores_reference(tracker, run, whole);
    size_t count = 0;
    for (uint32_t at = 0; at < whole->size; at += sizeof(uint32_t)) {
        const int64_t offset = whole->offset + at;
        const uint32_t size = whole_slot && at == 0 ? whole->size : recorded_size(holder, offset);
        if (size == 0 || at + size > whole->size) {
            continue;
        }
        found[count] = (nmr_reference_access){
            .site = run->site,
            .holder = holder,
            .offset = offset,
            .size = size,
            .store = store,
            .atomic = run->site->instruction.locked,
            .element =
                holder->kind == NMR_OBJECT_ARRAY ||
                (holder->shape != NULL && holder->shape->array && holder->klass != NULL &&
                 nmr_element_type(&run->text, holder->klass->name).type == NMR_TYPE_REFERENCE),
            .fresh = holder->initial == NULL && holder->id > tracker->older_objects,
            .address = whole->address + at,
            .holder_address = whole->address - (uint64_t)whole->offset,
        };
        count += read_slot(tracker, run, at, &found[count]);
    }
    return count;
}
