/* Enters an OSR nmethod: fills the buffer in which the interpreter hands over its frame. */
#include "base/error.h"
#include "hooks/osr_slots.h"

/* Far below any frame. The code reads each word once, before it gives the buffer back. */
static uint64_t word_address(const nmr_run *run, uint32_t index) {
    return run->image->stack.start + (uint64_t)index * NMR_WORD;
}

static nmr_value *invent(nmr_run *run, nmr_declared_type slot, const nmr_osr_word *word,
                         const char *name) {
    return nmr_heap_invent(&run->heap, slot, word->shape,
                           (nmr_path){.step = {NMR_STEP_NAME, name, 0}});
}

static bool pass_local(nmr_run *run, nmr_osr_layout layout, const nmr_osr_local *local) {
    const nmr_osr_word *word = local->word;
    nmr_run_argument argument = {.name = nmr_local_name(run->arena, layout, local->slot),
                                 .value = local->value,
                                 .type = local->declared.type};
    if (argument.name != NULL && argument.value == NULL) {
        argument.value = word != NULL ? invent(run, local->declared, word, argument.name)
                                      : NMR_NEW(run->arena, nmr_value);
    }
    if (argument.name == NULL || argument.value == NULL) {
        return nmr_fail_memory(run->error);
    }
    if (argument.value->kind == NMR_VALUE_ANY) {
        argument.type = NMR_TYPE_UNKNOWN;
    } else if (!nmr_run_realise(run, argument.value, word != NULL ? word->shape : NULL,
                                argument.name, &argument.type, &argument.bits)) {
        return nmr_error_prefix(run->error, "slot %u", local->slot);
    }
    if (word != NULL) {
        nmr_memory_store(run->memory, word_address(run, word->index), NMR_WORD, argument.bits);
    }
    return NMR_PUSH(run->arena, run->arguments, argument) || nmr_fail_memory(run->error);
}

/*
 * A lock word of zero, or a second entry on the lock stack, says that a caller holds the monitor
 * too. Leaving it then changes nothing in the object.
 */
static bool pass_monitor(nmr_run *run, size_t nth) {
    const nmr_osr_word *word = &run->image->osr_frame.monitors.items[nth];
    const char *name = nmr_arena_format(run->arena, "monitor%zu", nth);
    nmr_value *object = NMR_NEW(run->arena, nmr_value);
    if (name == NULL || object == NULL) {
        return nmr_fail_memory(run->error);
    }
    object->kind = NMR_VALUE_OBJECT;
    nmr_type type = NMR_TYPE_REFERENCE;
    uint64_t address = 0;
    if (!nmr_run_realise(run, object, word->shape, name, &type, &address)) {
        return false;
    }
    nmr_heap_note_invention(&run->heap, name, "{}, locked by a caller too");
    nmr_memory_store(run->memory, word_address(run, word->index), NMR_WORD, address);
    nmr_memory_store(run->memory, word_address(run, word->index - 1), NMR_WORD, 0);
    if (nmr_profile_knows(&run->image->profile, NMR_VM_LOCK_STACK_TOP)) {
        nmr_thread_push_lock(run, address);
        nmr_thread_push_lock(run, address);
    }
    return true;
}

bool nmr_pass_locals(nmr_run *run, nmr_value *const *values) {
    const nmr_osr_frame *frame = &run->image->osr_frame;
    nmr_osr_slots slots;
    if (!nmr_assign_slots(run, values, &slots)) {
        return false;
    }
    run->max_locals = slots.layout.max_locals;
    /* Values that match the live locals one for one leave no doubt about their slots. */
    if (frame->settled_by == NULL && run->request.input->max_locals == 0 &&
        slots.unread + slots.missing > 0) {
        nmr_heap_note_invention(&run->heap, "max_locals",
                                nmr_arena_format(run->arena, "%u", slots.layout.max_locals));
    }
    for (size_t i = 0; i < slots.locals.count; i++) {
        if (!pass_local(run, slots.layout, &slots.locals.items[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < frame->monitors.count; i++) {
        if (!pass_monitor(run, i)) {
            return false;
        }
    }
    nmr_cpu *cpu = nmr_machine_edit_cpu(run->machine);
    cpu->gpr[run->analysis->convention->java[0]] = word_address(run, 0);
    cpu->rip = run->image->nmethod->info.address + run->image->nmethod->osr_entry;
    return true;
}
