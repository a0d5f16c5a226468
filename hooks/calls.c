/* Calls and jumps out of the nmethod: the table of models, and the small ones among them. */
#include "hooks/run.h"
#include "loader/profile/traps.h"

uint64_t nmr_call_argument(nmr_run *run, uint32_t index) {
    return nmr_run_read(run, nmr_stub_argument(run->site->stub, run->analysis->convention, index));
}

bool nmr_call_returns(nmr_run *run, uint64_t rax) {
    const nmr_site *site = run->site;
    if (site->instruction.flow != NMR_FLOW_CALL || site->stub->never_returns) {
        return nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED, "%s does not come back to the nmethod",
                            nmr_callee_text(run->arena, site));
    }
    if (site->oop_map != NULL && !nmr_pass_safepoint(run)) {
        return false;
    }
    run->evacuation.calls += site->oop_map != NULL || site->java_call;
    nmr_cpu *cpu = nmr_machine_edit_cpu(run->machine);
    const uint16_t clobbers = nmr_stub_clobbers(site->stub, run->analysis->convention);
    for (uint32_t gpr = 0; gpr < NMR_GPR_COUNT; gpr++) {
        if ((clobbers >> gpr & 1) != 0) {
            cpu->gpr[gpr] = gpr == NMR_RAX ? rax : NMR_CLOBBERED_REGISTER + gpr;
        }
    }
    const uint32_t vectors = nmr_stub_clobbers_vectors(site->stub, run->analysis->convention);
    for (uint32_t i = 0; i < NMR_VECTOR_COUNT; i++) {
        if ((vectors >> i & 1) != 0) {
            cpu->vector[i] = (nmr_vector){.u64 = {NMR_CLOBBERED_REGISTER, NMR_CLOBBERED_REGISTER}};
        }
    }
    cpu->rip = site->instruction.address + site->instruction.length;
    return true;
}

static bool carry_on(nmr_run *run) {
    return nmr_call_returns(run, NMR_CLOBBERED_REGISTER);
}

static uint64_t pending_request(nmr_run *run) {
    const nmr_site *store = nmr_pending_request(run->analysis, run->site);
    return nmr_memory_load(run->memory, run->image->thread + (uint64_t)store->address.offset,
                           sizeof(int32_t));
}

static bool uncommon_trap(nmr_run *run) {
    const bool pending = run->site->stub->kind == NMR_STUB_PENDING_TRAP;
    const int32_t request = (int32_t)(pending ? pending_request(run) : nmr_call_argument(run, 0));
    const int64_t numbering = run->image->profile.value[NMR_VM_TRAP_NUMBERING];
    return nmr_trap_out(run, (nmr_trap){.reason = nmr_trap_reason(numbering, request),
                                        .action = nmr_trap_action(request),
                                        .request = request});
}

/* The JVM books C1's exits under one reason. That for a failed predicate has no request. */
static bool deoptimize(nmr_run *run) {
    nmr_trap trap = {.reason = "constraint", .action = "make_not_entrant"};
    if (run->site->stub->arguments > 0) {
        trap.request = (int32_t)nmr_call_argument(run, 0);
        trap.action = nmr_trap_action(trap.request);
    }
    return nmr_trap_out(run, trap);
}

static bool ic_miss(nmr_run *run) {
    return nmr_run_end(run, NMR_OUTCOME_IC_MISS);
}

static bool entry_barrier(nmr_run *run) {
    nmr_thread_store(run, NMR_VM_ENTRY_BARRIER, sizeof(int32_t),
                     (uint64_t)run->image->profile.value[NMR_VM_ENTRY_BARRIER_VALUE]);
    return carry_on(run);
}

static bool throw_new(nmr_run *run) {
    return nmr_throw(run, run->site->stub->exception, true);
}

static bool throw_object(nmr_run *run) {
    nmr_object *exception = nmr_heap_object_at(&run->heap, nmr_call_argument(run, 0));
    if (exception == NULL) {
        return nmr_run_stop(run, NMR_OUTCOME_FAULT, "what is thrown is not an object");
    }
    nmr_heap_settle(&run->heap, exception);
    if (!nmr_run_require(run, nmr_heap_decide_class(&run->heap, exception, run->error))) {
        return false;
    }
    if (exception->klass == NULL || exception->klass->name == NULL) {
        return nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED,
                            "the input does not name the class of what is thrown");
    }
    return nmr_throw(run, exception->klass->name, run->site->stub->kind == NMR_STUB_THROW_OBJECT);
}

static bool divide_longs(nmr_run *run) {
    const int64_t divisor = (int64_t)nmr_call_argument(run, 0);
    const int64_t dividend = (int64_t)nmr_call_argument(run, 1);
    const bool remainder = run->site->stub->kind == NMR_STUB_LONG_REMAINDER;
    if (divisor == 0) {
        return nmr_run_stop(run, NMR_OUTCOME_FAULT, "%s is called with a divisor of zero",
                            run->site->callee);
    }
    if (divisor == -1) {
        return nmr_call_returns(run, remainder ? 0 : 0 - (uint64_t)dividend);
    }
    return nmr_call_returns(run, (uint64_t)(remainder ? dividend % divisor : dividend / divisor));
}

/* C1 pushes the subclass and then the superclass, and finds the answer in place of the first. */
static bool check_subtype(nmr_run *run) {
    const nmr_class *super = nmr_class_at(&run->heap.classes, nmr_call_argument(run, 0));
    const nmr_class *sub = nmr_class_at(&run->heap.classes, nmr_call_argument(run, 1));
    if (sub == NULL || super == NULL) {
        return nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED,
                            "the input does not name a class in this subtype check");
    }
    nmr_memory_store(run->memory, nmr_machine_gpr(run->machine, NMR_RSP) + NMR_WORD, NMR_WORD,
                     nmr_is_subtype(run, sub, super));
    return carry_on(run);
}

static bool should_not_reach(nmr_run *run) {
    nmr_note_fault(run, 0);
    run->ending.cause = NMR_CAUSE_HALT;
    return nmr_run_stop(run, NMR_OUTCOME_FAULT,
                        "ShouldNotReachHere, which correct code never reaches");
}

static bool (*const MODELS[NMR_STUB_KIND_COUNT])(nmr_run *run) = {
    [NMR_STUB_UNKNOWN] = nmr_unmodelled_call,
    [NMR_STUB_UNCOMMON_TRAP] = uncommon_trap,
    [NMR_STUB_PENDING_TRAP] = uncommon_trap,
    [NMR_STUB_DEOPTIMIZE] = deoptimize,
    [NMR_STUB_IC_MISS] = ic_miss,
    [NMR_STUB_RETURN_SAFEPOINT] = nmr_on_return_safepoint,
    [NMR_STUB_ENTRY_BARRIER] = entry_barrier,
    [NMR_STUB_NEW_INSTANCE] = nmr_new_instance,
    [NMR_STUB_NEW_ARRAY] = nmr_new_array,
    [NMR_STUB_NEW_MULTI_ARRAY] = nmr_new_array,
    [NMR_STUB_NEW_EXCEPTION] = nmr_new_exception,
    [NMR_STUB_THROW_NEW] = throw_new,
    [NMR_STUB_THROW_OBJECT] = throw_object,
    [NMR_STUB_UNWIND] = throw_object,
    [NMR_STUB_SATB_LOG] = nmr_log_satb,
    [NMR_STUB_CARD_LOG] = nmr_log_card,
    [NMR_STUB_G1_POST] = nmr_g1_post_barrier,
    [NMR_STUB_COLOURED_LOAD] = nmr_coloured_load,
    [NMR_STUB_COLOURED_STORE] = nmr_coloured_store,
    [NMR_STUB_COLOURED_ATOMIC] = nmr_coloured_atomic,
    [NMR_STUB_LOAD_BARRIER] = nmr_load_barrier,
    [NMR_STUB_CLONE_BARRIER] = nmr_clone_barrier,
    [NMR_STUB_LONG_DIVIDE] = divide_longs,
    [NMR_STUB_LONG_REMAINDER] = divide_longs,
    [NMR_STUB_CONVERSION_FIXUP] = nmr_fix_conversion,
    [NMR_STUB_FLOATING_REMAINDER] = nmr_floating_remainder,
    [NMR_STUB_COUNTER_OVERFLOW] = carry_on,
    [NMR_STUB_OSR_MIGRATION_END] = carry_on,
    [NMR_STUB_REGISTER_FINALIZER] = carry_on,
    [NMR_STUB_SUBTYPE_CHECK] = check_subtype,
    [NMR_STUB_STOP] = should_not_reach,
};

static void note_guess(nmr_run *run, const nmr_site *site) {
    const char *doubt = site->stub->kind == NMR_STUB_FLOATING_REMAINDER
                            ? "unless the JVM ran with -XX:-UseLibmIntrinsic"
                            : "by the code around it";
    nmr_heap_note_invention(&run->heap,
                            nmr_arena_format(run->arena, "callee at +0x%x", site->offset),
                            nmr_arena_format(run->arena, "%s, %s", site->callee, doubt));
}

bool nmr_on_call(nmr_run *run) {
    const nmr_site *site = run->site;
    if (site->oop_map != NULL || site->java_call) {
        run->evacuation.older_objects = run->heap.objects.count;
    }
    if (site->callee_guessed && run->visits[site - run->analysis->sites.items] == 1) {
        note_guess(run, site);
    }
    if (site->stub->kind != NMR_STUB_UNKNOWN &&
        !nmr_run_emit(run, (nmr_event){.kind = NMR_EVENT_STUB, .as.call.name = site->callee})) {
        return false;
    }
    if (site->stub->kind != NMR_STUB_UNKNOWN && site->stub->kind != NMR_STUB_RETURN_SAFEPOINT) {
        nmr_offer_collection(run);
    }
    return MODELS[site->stub->kind](run);
}
