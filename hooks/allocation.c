/* New objects: those that the code takes from the TLAB, and those that it asks a stub for. */
#include "base/error.h"
#include "hooks/run.h"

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

bool nmr_new_instance(nmr_run *run) {
    const nmr_class *klass = class_argument(run);
    return klass != NULL &&
           hand_over(run, nmr_heap_new_instance(&run->heap, klass, klass->instance_size));
}

bool nmr_new_array(nmr_run *run) {
    const nmr_class *klass = class_argument(run);
    const int32_t length = (int32_t)nmr_call_argument(run, 1);
    if (klass == NULL) {
        return false;
    }
    if (nmr_element_type(run->arena, klass->name).type == NMR_TYPE_UNKNOWN) {
        return nmr_run_stop(run, NMR_OUTCOME_FAULT, "%s is called with a class that is no array",
                            run->site->callee);
    }
    if (length < 0) {
        return nmr_throw(run, "java.lang.NegativeArraySizeException", true);
    }
    return hand_over(run, nmr_heap_new_array(&run->heap, klass, (uint64_t)length));
}
