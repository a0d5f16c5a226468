/* The thread's fields. Only those that the profile explains are defined; reading another is
 * refused. */
#include "hooks/run.h"

enum {
    POLL_DISARMED = -2,
};

uint64_t nmr_thread_load(const nmr_run *run, nmr_vm_key key) {
    return nmr_memory_load(run->memory, nmr_thread_field(run->image, key), NMR_WORD);
}

void nmr_thread_store(nmr_run *run, nmr_vm_key key, uint32_t size, uint64_t bits) {
    const uint64_t address = nmr_thread_field(run->image, key);
    nmr_memory_store(run->memory, address, size, bits);
    nmr_heap_define(&run->heap, address, size);
}

void nmr_thread_push_lock(nmr_run *run, uint64_t object) {
    const uint32_t top = (uint32_t)nmr_thread_load(run, NMR_VM_LOCK_STACK_TOP);
    nmr_memory_store(run->memory, run->image->thread + top, NMR_WORD, object);
    nmr_heap_define(&run->heap, run->image->thread + top, NMR_WORD);
    nmr_thread_store(run, NMR_VM_LOCK_STACK_TOP, sizeof(uint32_t), top + NMR_WORD);
}

/* The lock stack follows its top, and begins with a word that equals no object. */
static void start_lock_stack(nmr_run *run) {
    const nmr_profile *profile = &run->image->profile;
    if (nmr_profile_knows(profile, NMR_VM_LOCK_STACK_TOP)) {
        nmr_thread_store(run, NMR_VM_LOCK_STACK_TOP, sizeof(uint32_t),
                         (uint64_t)profile->value[NMR_VM_LOCK_STACK_TOP] + NMR_WORD);
        nmr_thread_push_lock(run, UINT64_MAX);
    }
}

void nmr_thread_start(nmr_run *run) {
    const nmr_image *image = run->image;
    const nmr_runtime_state *state = &run->request.input->state;
    const nmr_range tlab = run->heap.areas[NMR_AREA_TLAB].range;
    const int64_t *value = image->profile.value;
    const struct {
        nmr_vm_key key;
        uint32_t size;
        uint64_t bits;
    } fields[] = {
        {NMR_VM_ENTRY_BARRIER, sizeof(int32_t),
         (uint64_t)value[NMR_VM_ENTRY_BARRIER_VALUE] + state->entry_barrier_armed},
        {NMR_VM_POLL_WORD, NMR_WORD, (uint64_t)POLL_DISARMED},
        {NMR_VM_POLL_PAGE, NMR_WORD, image->poll_page},
        {NMR_VM_TLAB_TOP, NMR_WORD, tlab.start},
        {NMR_VM_TLAB_END, NMR_WORD, state->tlab_full ? tlab.start : tlab.end},
        {NMR_VM_SATB_ACTIVE, 1, state->marking},
        {NMR_VM_CARD_TABLE, NMR_WORD, (uint64_t)value[NMR_VM_CARD_BASE]},
        {NMR_VM_BAD_MASK, NMR_WORD, 0},
    };
    for (size_t i = 0; i < NMR_COUNT(fields); i++) {
        nmr_thread_store(run, fields[i].key, fields[i].size, fields[i].bits);
    }
    start_lock_stack(run);
    nmr_colours_start(run);
}
