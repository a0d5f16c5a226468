/* New objects: those that the code takes from the TLAB, and those that it asks a stub for. */
#include "base/error.h"
#include "hooks/run.h"

enum {
    MAX_RANK = 255,
};

static bool announce(nmr_run *run, const nmr_object *object, bool slow) {
    if (object == NULL) {
        return run->heap.full
                   ? nmr_run_stop(run, NMR_OUTCOME_LIMIT, "the new object does not fit in the heap")
                   : nmr_run_require(run, nmr_fail_memory(run->error));
    }
    return nmr_run_emit(run, (nmr_event){.kind = NMR_EVENT_ALLOCATION,
                                         .as.allocation = {object->id, object->size, slow}});
}

bool nmr_on_tlab_bump(nmr_run *run) {
    const nmr_area *tlab = &run->heap.areas[NMR_AREA_TLAB];
    const uint64_t top = nmr_thread_load(run, NMR_VM_TLAB_TOP);
    if (top <= tlab->next || top > nmr_thread_load(run, NMR_VM_TLAB_END) || top > tlab->range.end) {
        return nmr_run_stop(run, NMR_OUTCOME_FAULT, "the TLAB's top is set outside its free space");
    }
    const nmr_class *klass = nmr_class_allocated_at(&run->heap.classes, run->analysis, run->site);
    return announce(run, nmr_heap_take_tlab(&run->heap, top, klass), false);
}

static const nmr_class *class_argument(nmr_run *run) {
    const nmr_class *klass = nmr_class_at(&run->heap.classes, nmr_call_argument(run, 0));
    if (klass == NULL) {
        nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED,
                     "the input does not name the class that %s is to allocate", run->site->callee);
    }
    return klass;
}

static bool hand_over(nmr_run *run, nmr_object *object) {
    if (object != NULL) {
        object->shape = nmr_shape_of(&run->image->shapes, run->analysis, run->site->result);
    }
    return announce(run, object, true) && object != NULL && nmr_call_returns(run, object->address);
}

bool nmr_new_exception(nmr_run *run) {
    const nmr_class *klass =
        nmr_class_named(&run->heap.classes, run->site->stub->exception, run->error);
    return nmr_run_require(run, klass != NULL) &&
           hand_over(run, nmr_heap_new_instance(&run->heap, klass, 0));
}

bool nmr_new_instance(nmr_run *run) {
    const nmr_class *klass = class_argument(run);
    return klass != NULL &&
           hand_over(run, nmr_heap_new_instance(&run->heap, klass, klass->instance_size));
}

/* An array with all the arrays in it. The lengths are one for each dimension that is made. */
static nmr_object *make_array(nmr_run *run, const nmr_class *klass, const int32_t *lengths,
                              uint32_t rank) {
    nmr_object *array = nmr_heap_new_array(&run->heap, klass, (uint64_t)lengths[0]);
    if (rank == 1 || array == NULL) {
        return array;
    }
    const nmr_class *inner = nmr_class_named(
        &run->heap.classes, nmr_element_type(run->arena, klass->name).class_name, run->error);
    for (uint64_t i = 0; inner != NULL && i < array->length; i++) {
        const nmr_object *element = make_array(run, inner, lengths + 1, rank - 1);
        if (element == NULL) {
            return NULL;
        }
        nmr_memory_store(run->memory, array->address + array->data_offset + i * array->element_size,
                         array->element_size,
                         nmr_heap_encode(&run->heap, element->address, array->element_size));
    }
    return inner != NULL ? array : NULL;
}

static uint32_t dimensions_of(const nmr_class *klass) {
    uint32_t count = 0;
    for (const char *at = klass->name; at != NULL && *at != '\0'; at++) {
        count += *at == '[';
    }
    return count;
}

/* Each array inside another stands for at least one instruction. */
static bool affordable(const nmr_run *run, const int32_t *lengths, uint32_t rank) {
    uint64_t level = 1;
    uint64_t total = run->heap.objects.count;
    for (uint32_t i = 0; i + 1 < rank && total < NMR_MAX_OBJECTS; i++) {
        level *= (uint64_t)lengths[i];
        total += level;
    }
    return rank == 1 ||
           (total < NMR_MAX_OBJECTS && total - run->heap.objects.count <= run->request.budget);
}

bool nmr_new_array(nmr_run *run) {
    const nmr_stub *stub = run->site->stub;
    const bool listed = stub->kind == NMR_STUB_NEW_MULTI_ARRAY;
    const uint32_t rank = listed ? (uint32_t)nmr_call_argument(run, 1) : stub->arguments - 1U;
    const nmr_class *klass = class_argument(run);
    if (klass == NULL) {
        return false;
    }
    if (rank == 0 || rank > MAX_RANK || rank > dimensions_of(klass)) {
        return nmr_run_stop(run, NMR_OUTCOME_FAULT,
                            "%s is called with a class that is no such array", run->site->callee);
    }
    int32_t lengths[MAX_RANK];
    for (uint32_t i = 0; i < rank; i++) {
        lengths[i] =
            (int32_t)(listed ? nmr_memory_load(run->memory,
                                               nmr_call_argument(run, 2) + i * sizeof(int32_t),
                                               sizeof(int32_t))
                             : nmr_call_argument(run, i + 1));
        if (lengths[i] < 0) {
            return nmr_throw(run, "java.lang.NegativeArraySizeException", true);
        }
    }
    if (!affordable(run, lengths, rank)) {
        return nmr_run_stop(run, NMR_OUTCOME_LIMIT,
                            "the array holds more arrays than the heap or the budget allows");
    }
    return hand_over(run, make_array(run, klass, lengths, rank));
}
