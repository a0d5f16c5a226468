/* The ways out of compiled code: return, trap and throw, and the faults that lead to them. */
#include <inttypes.h>

#include "hooks/run.h"

bool nmr_return(nmr_run *run) {
    const int64_t imbalance =
        (int64_t)(nmr_machine_gpr(run->machine, NMR_RSP) - run->image->entry_rsp - NMR_WORD);
    if (imbalance != 0) {
        return nmr_run_stop(run, NMR_OUTCOME_FAULT,
                            "the method returns with rsp off by %" PRId64 " bytes", imbalance);
    }
    const nmr_signature *signature = run->analysis->signature;
    const uint64_t rax = nmr_machine_gpr(run->machine, NMR_RAX);
    if (signature != NULL && signature->result.type == NMR_TYPE_REFERENCE && rax != 0 &&
        nmr_heap_referent(&run->heap, NMR_TYPE_REFERENCE, rax, NMR_WORD) == NULL) {
        return nmr_run_stop(run, NMR_OUTCOME_FAULT,
                            "the method returns 0x%" PRIx64 ", which is not an object", rax);
    }
    return nmr_run_emit(run, (nmr_event){.kind = NMR_EVENT_RETURN}) &&
           nmr_run_end(run, NMR_OUTCOME_RETURN);
}

bool nmr_trap_out(nmr_run *run, nmr_trap trap) {
    trap.offset = run->site->offset;
    run->ending.trap = trap;
    return nmr_run_emit(run, (nmr_event){.kind = NMR_EVENT_TRAP, .as.trap = trap}) &&
           nmr_run_end(run, NMR_OUTCOME_TRAP);
}

bool nmr_throw(nmr_run *run, const char *exception, bool handled_here) {
    if (!nmr_run_emit(run,
                      (nmr_event){.kind = NMR_EVENT_THROW, .as.thrown.exception = exception})) {
        return false;
    }
    if (handled_here && run->analysis->may_catch) {
        return nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED,
                            "%s is thrown here, and the method may catch it: the input lacks the "
                            "exception handler table",
                            exception);
    }
    run->ending.exception = exception;
    return nmr_run_end(run, NMR_OUTCOME_THROW);
}

void nmr_note_fault(nmr_run *run, uint64_t address) {
    run->faulted = run->site != NULL;
    if (run->faulted) {
        run->fault = (nmr_fault){
            .pc = run->site->instruction.address, .offset = run->site->offset, .address = address};
    }
}

static void note_pairing(nmr_run *run, const nmr_site *site) {
    const char *what = nmr_arena_format(run->arena, "implicit check at +0x%x", site->offset);
    nmr_run_doubt(run, nmr_arena_format(run->arena, "where the implicit check at +0x%x goes on",
                                        site->offset));
    const char *rival =
        site->check_rival != NMR_NO_OFFSET
            ? nmr_arena_format(run->arena, ", though +0x%x fits too", site->check_rival)
            : "";
    if (rival != NULL) {
        nmr_heap_note_invention(
            &run->heap, what,
            nmr_arena_format(run->arena, "goes on at +0x%x%s", site->check_target, rival));
    }
}

bool nmr_implicit_fault(nmr_run *run, uint64_t address, const char *what) {
    const nmr_site *site = run->site;
    const nmr_nmethod *nmethod = run->image->nmethod;
    nmr_note_fault(run, address);
    if (site->check_target == NMR_NO_OFFSET && !site->check_deoptimizes) {
        run->ending.cause =
            site->memory != NULL && site->instruction.mnemonic != ZYDIS_MNEMONIC_IDIV
                ? NMR_CAUSE_NULL_ACCESS
                : NMR_CAUSE_OTHER;
        const bool complete =
            nmethod->gaps.implicit_check_count == (int32_t)nmethod->implicit_checks.count;
        return nmr_run_stop(run, NMR_OUTCOME_FAULT, "%s, %s", what,
                            complete ? "which has no entry in the implicit exception table"
                                     : "and the input does not say where the JVM would go on");
    }
    run->fault.dispatched = true;
    run->fault.target = site->check_deoptimizes ? site->offset : site->check_target;
    if (site->check_paired) {
        note_pairing(run, site);
    }
    if (!nmr_run_emit(run, (nmr_event){.kind = NMR_EVENT_FAULT, .as.fault = run->fault})) {
        return false;
    }
    if (site->check_deoptimizes) {
        const bool divides = site->instruction.mnemonic == ZYDIS_MNEMONIC_IDIV;
        return nmr_trap_out(run, (nmr_trap){.reason = divides ? "div0_check" : "null_check",
                                            .action = "reinterpret"});
    }
    /* A faulting instruction is not counted, so faults have a budget of their own. */
    if (++run->faults > run->request.budget) {
        return nmr_run_stop(run, NMR_OUTCOME_LIMIT,
                            "the implicit checks lead to one another for ever");
    }
    nmr_machine_edit_cpu(run->machine)->rip = nmethod->info.address + site->check_target;
    return true;
}

uint64_t nmr_returned_bits(nmr_run *run, nmr_type type) {
    const nmr_cpu *cpu = nmr_machine_cpu(run->machine);
    return nmr_type_is_floating(type) ? cpu->vector[0].u64[0] : cpu->gpr[NMR_RAX];
}
