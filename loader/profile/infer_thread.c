/* Finds the thread's offsets for polls, the entry barrier and the TLAB from how they are used. */
#include "loader/profile/infer.h"

static void infer_polls(nmr_profile *profile, const nmr_analysis *analysis, const nmr_site *site) {
    int64_t offset = 0;
    if (site->poll == NMR_POLL_THREAD_WORD) {
        nmr_infer_at(profile, NMR_VM_POLL_WORD, site->address.offset, site);
    } else if (site->poll == NMR_POLL_THREAD_PAGE &&
               nmr_def_from_thread(analysis, site->address.root, &offset)) {
        nmr_infer_at(profile, NMR_VM_POLL_PAGE, offset, nmr_def_load(analysis, site->address.root));
    } else if (site->stored != 0 && nmr_site_in_thread(analysis, site)) {
        const nmr_site *exit = nmr_next_call(analysis, site->offset);
        if (exit != NULL && exit->stub->kind == NMR_STUB_RETURN_SAFEPOINT) {
            nmr_infer_at(profile, NMR_VM_SAVED_EXCEPTION_PC, site->address.offset, site);
        }
    }
}

/* A partial listing lacks the barrier's call, but its compare comes right after the frame is built.
 */
static bool ends_prologue(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_instruction *instruction = &site->instruction;
    if (instruction->mnemonic != ZYDIS_MNEMONIC_CMP || !nmr_site_in_thread(analysis, site) ||
        site->memory->size != sizeof(int32_t) ||
        instruction->operands[1].kind != NMR_OPERAND_IMMEDIATE ||
        analysis->nmethod->info.complete) {
        return false;
    }
    for (uint32_t i = analysis->blocks.items[site->block].first; &analysis->sites.items[i] < site;
         i++) {
        const nmr_site *before = &analysis->sites.items[i];
        if (before->memory != NULL || (before->instruction.gprs_written & ~(1 << NMR_RSP)) != 0) {
            return false;
        }
    }
    return site->depth < 0 && site->depth != NMR_UNKNOWN_DEPTH &&
           analysis->blocks.items[site->block].first != site - analysis->sites.items;
}

static void infer_entry_barrier(nmr_profile *profile, const nmr_analysis *analysis,
                                const nmr_site *site) {
    const nmr_site *guard = NULL;
    if (site->stub != NULL && site->stub->kind == NMR_STUB_ENTRY_BARRIER) {
        guard = nmr_block_guard(analysis, site->block);
    } else if (ends_prologue(analysis, site)) {
        guard = site;
    }
    if (guard != NULL && nmr_site_in_thread(analysis, guard)) {
        nmr_infer_at(profile, NMR_VM_ENTRY_BARRIER, guard->address.offset, guard);
        nmr_infer_at(profile, NMR_VM_ENTRY_BARRIER_VALUE, guard->instruction.operands[1].value,
                     guard);
    }
}

/* The new top is the old one plus a size, and is stored back after a compare with the end. */
static void infer_tlab(nmr_profile *profile, const nmr_analysis *analysis, const nmr_site *site) {
    if (site->stored == 0 || !nmr_site_in_thread(analysis, site) || site->memory->read) {
        return;
    }
    const nmr_def *top = nmr_def_of(analysis, site->stored);
    const nmr_site *guard = nmr_block_guard(analysis, site->block);
    int64_t end = 0;
    if (top->op == NMR_DEF_ADD && guard != NULL && guard->operands[0] == site->stored &&
        nmr_def_from_thread(analysis, guard->operands[1], &end)) {
        nmr_infer_at(profile, NMR_VM_TLAB_TOP, site->address.offset, site);
        nmr_infer_at(profile, NMR_VM_TLAB_END, end, guard);
    }
}

/* The top of the lock stack is an offset from the thread, and nothing else indexes the thread. */
static void infer_lock_stack(nmr_profile *profile, const nmr_analysis *analysis,
                             const nmr_site *site) {
    int64_t offset = 0;
    if (site->memory != NULL && site->base == analysis->entry_defs[NMR_THREAD_REGISTER] &&
        nmr_def_from_thread(analysis, nmr_def_strip(analysis, site->index), &offset)) {
        nmr_infer_at(profile, NMR_VM_LOCK_STACK_TOP, offset, site);
    }
}

void nmr_infer_thread(nmr_profile *profile, const nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        infer_polls(profile, analysis, site);
        infer_entry_barrier(profile, analysis, site);
        infer_tlab(profile, analysis, site);
        infer_lock_stack(profile, analysis, site);
    }
}
