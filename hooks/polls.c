/* Safepoint polls of all three generations, and deoptimisation at a safepoint. */
#include "hooks/run.h"

enum {
    POLL_ARMED = 1,
};

static nmr_event poll_event(const nmr_run *run, nmr_event_kind kind, bool at_return) {
    const bool armed = kind == NMR_EVENT_SAFEPOINT || run->armed ||
                       run->request.input->state.polls_armed || nmr_wants_collection(run);
    return (nmr_event){.kind = kind,
                       .as.poll = {at_return, at_return ? 0 : run->loop_polls, armed}};
}

static bool take_safepoint(nmr_run *run, bool at_return) {
    run->safepoints++;
    run->armed = false;
    if (!nmr_run_emit(run, poll_event(run, NMR_EVENT_SAFEPOINT, at_return))) {
        return false;
    }
    nmr_offer_collection(run);
    return true;
}

/* HotSpot books a deoptimisation that it was asked for under this reason. */
bool nmr_pass_safepoint(nmr_run *run) {
    return !run->deoptimize ||
           nmr_trap_out(run,
                        (nmr_trap){.reason = "constraint", .action = "none", .requested = true});
}

/*
 * A poll that reads a page would fault, and come back to the same instruction, so its safepoint is
 * taken here. One that compares a word branches to its own stub. At a return the frame is gone, so
 * there is nothing to deoptimise.
 */
bool nmr_on_poll(nmr_run *run) {
    run->evacuation.older_objects = run->heap.objects.count;
    const nmr_site *site = run->site;
    const bool at_return = site->poll_at_return;
    run->loop_polls += !at_return;
    if (!nmr_run_scheduled(run, at_return ? NMR_AT_RETURN_POLL : NMR_AT_LOOP_POLL,
                           at_return ? 1 : run->loop_polls) ||
        !nmr_run_emit(run, poll_event(run, NMR_EVENT_POLL, at_return))) {
        return false;
    }
    if (!poll_event(run, NMR_EVENT_POLL, at_return).as.poll.armed) {
        return true;
    }
    if (site->poll == NMR_POLL_THREAD_WORD) {
        nmr_thread_store(run, NMR_VM_POLL_WORD, NMR_WORD, POLL_ARMED);
        return true;
    }
    return take_safepoint(run, at_return) && (at_return || nmr_pass_safepoint(run));
}

/* The blob returns to the caller in the method's place. */
bool nmr_on_return_safepoint(nmr_run *run) {
    if (!take_safepoint(run, true)) {
        return false;
    }
    nmr_machine_edit_cpu(run->machine)->gpr[NMR_RSP] += NMR_WORD;
    return nmr_return(run);
}
