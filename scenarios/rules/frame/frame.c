/* The rule `frame`: the stack and the registers are as the calling convention has them. */
#include <inttypes.h>

#include "scenarios/rules/frame/clobbers.h"

enum {
    STACK_ALIGNMENT = 16,
};

typedef struct frame_plan {
    const bool *lost;
    int32_t depth; /* of rsp in the built frame; 0 when the code builds none */
} frame_plan;

typedef struct frame_state {
    const frame_plan *plan;
    bool applies;
    bool whole; /* the run began at an entry, so it has a caller */
    uint64_t entry[NMR_GPR_COUNT];
    nmr_clobbers clobbers;
} frame_state;

/* The prologue ends with the first subtraction from rsp, before any call. */
static int32_t built_depth(const nmr_analysis *analysis) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    const nmr_site *site =
        nmr_site_at(analysis, nmethod->info.osr ? nmethod->osr_entry : nmethod->verified_entry);
    for (; site != NULL && site->instruction.flow == NMR_FLOW_NEXT;
         site = nmr_site_at(analysis, nmr_site_end(site))) {
        const nmr_operand *operands = site->instruction.operands;
        if (site->instruction.mnemonic == ZYDIS_MNEMONIC_SUB && site->depth != NMR_UNKNOWN_DEPTH &&
            operands[0].kind == NMR_OPERAND_GPR && operands[0].reg == NMR_RSP &&
            operands[1].kind == NMR_OPERAND_IMMEDIATE) {
            return (int32_t)(site->depth - operands[1].value);
        }
    }
    return 0;
}

static void plan(const nmr_image *image, nmr_arena *arena, nmr_rule_plan *made) {
    const nmr_analysis *analysis = image->analysis;
    bool *steps = NMR_NEW_ARRAY(arena, bool, image->nmethod->info.code_size);
    frame_plan *tables = NMR_NEW(arena, frame_plan);
    if (steps == NULL || tables == NULL) {
        return;
    }
    *tables = (frame_plan){nmr_plan_clobbers(analysis, arena, steps), built_depth(analysis)};
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        steps[site->offset] |= site->instruction.flow == NMR_FLOW_RETURN;
    }
    made->steps = steps;
    made->tables = tables;
}

static void begin(void *context, nmr_run *run, const nmr_rule_plan *made) {
    frame_state *state = context;
    state->plan = made->tables;
    state->applies = run->image->nmethod->info.compiler != NMR_COMPILER_NATIVE;
    state->whole = run->request.input->from == NULL;
    for (uint32_t gpr = 0; gpr < NMR_GPR_COUNT; gpr++) {
        state->entry[gpr] = nmr_machine_gpr(run->machine, gpr);
    }
    if (!state->applies || !state->whole) {
        nmr_run_unchecked(run, NMR_RULE_FRAME,
                          state->applies ? "the stack and the caller's registers, after --from"
                                         : "the frame of a native wrapper");
    }
}

static int64_t depth_of(const nmr_run *run) {
    return (int64_t)(nmr_machine_gpr(run->machine, NMR_RSP) - run->image->entry_rsp);
}

static void check_preserved(const frame_state *state, nmr_run *run, nmr_gpr gpr, const char *role,
                            const char *when) {
    if (nmr_machine_gpr(run->machine, gpr) == state->entry[gpr]) {
        return;
    }
    const char *name =
        nmr_location_text(run->arena, (nmr_location){NMR_LOCATION_GPR, (int32_t)gpr});
    if (name != NULL) {
        nmr_run_report(run, NMR_RULE_FRAME, run->site, NULL, "%s no longer holds %s %s", name, role,
                       when);
    }
}

/* Other compiled code and the runtime rely on these two. */
static void check_reserved(const frame_state *state, nmr_run *run, const char *when) {
    const nmr_profile *profile = &run->image->profile;
    check_preserved(state, run, (nmr_gpr)NMR_THREAD_REGISTER, "the thread", when);
    if (nmr_profile_knows(profile, NMR_VM_COMPRESSED_OOPS) &&
        profile->value[NMR_VM_COMPRESSED_OOPS] != 0) {
        check_preserved(state, run, (nmr_gpr)NMR_HEAP_BASE_REGISTER, "the heap base", when);
    }
}

static void check_exit(const frame_state *state, nmr_run *run) {
    if (depth_of(run) != 0) {
        nmr_run_report(run, NMR_RULE_FRAME, run->site, NULL,
                       "the method leaves with rsp off by %" PRId64 " bytes", depth_of(run));
    }
    check_preserved(state, run, NMR_RBP, "the caller's value", "when the method leaves");
    check_reserved(state, run, "when the method leaves");
}

/* At a safepoint the JVM finds the caller by the size of the frame, and its rbp in the top slot. */
static void check_walkable(const frame_state *state, nmr_run *run, const char *what) {
    const int64_t excess = depth_of(run) - state->plan->depth;
    if (state->plan->depth != 0 && excess != 0) {
        nmr_run_report(run, NMR_RULE_FRAME, run->site, NULL,
                       "rsp is off by %" PRId64 " bytes from the frame at %s", excess, what);
    }
    const uint64_t saved = nmr_memory_load(run->memory, run->image->entry_rsp - NMR_WORD, NMR_WORD);
    if (run->image->nmethod->info.compiler != NMR_COMPILER_JVMCI &&
        saved != state->entry[NMR_RBP]) {
        nmr_run_report(run, NMR_RULE_FRAME, run->site, NULL,
                       "the frame does not hold the caller's rbp at %s", what);
    }
}

static void check_call(const frame_state *state, nmr_run *run) {
    const nmr_site *site = run->site;
    const nmr_stub *stub = site->stub;
    if (stub->kind == NMR_STUB_RETURN_SAFEPOINT || stub->kind == NMR_STUB_IC_MISS ||
        (stub->kind == NMR_STUB_UNWIND && site->instruction.flow != NMR_FLOW_CALL)) {
        check_exit(state, run);
        return;
    }
    const bool walked = site->oop_map != NULL && stub->linkage == NMR_LINKAGE_JAVA;
    const bool leaf = stub->linkage == NMR_LINKAGE_LEAF && stub->kind != NMR_STUB_STOP &&
                      stub->kind != NMR_STUB_UNKNOWN && !site->callee_guessed;
    if (site->instruction.flow != NMR_FLOW_CALL || !(walked || leaf || site->java_call)) {
        return;
    }
    if (!leaf) {
        check_walkable(state, run, "a call");
        check_reserved(state, run, "at a call");
    }
    if (nmr_machine_gpr(run->machine, NMR_RSP) % STACK_ALIGNMENT != 0) {
        nmr_run_report(run, NMR_RULE_FRAME, site, NULL, "rsp is not a multiple of %d at a call",
                       STACK_ALIGNMENT);
    }
}

static void check_store(nmr_run *run, const nmr_access_event *store) {
    if (store->space == NMR_SPACE_STACK && store->offset < NMR_WORD &&
        store->offset + store->size > 0 &&
        nmr_memory_load(run->memory, run->image->entry_rsp, NMR_WORD) !=
            run->image->return_address) {
        nmr_run_report(run, NMR_RULE_FRAME, run->site, NULL, "the return address is overwritten");
    }
}

static void notify(void *context, nmr_run *run, const nmr_event *event) {
    frame_state *state = context;
    const bool framed = state->applies && state->whole;
    switch (event->kind) {
    case NMR_EVENT_STORE:
        if (framed) {
            check_store(run, &event->as.access);
        }
        break;
    case NMR_EVENT_STEP:
        if (framed && run->site->instruction.flow == NMR_FLOW_RETURN) {
            check_exit(state, run);
        }
        if (state->applies) {
            nmr_check_clobbers(&state->clobbers, run, state->plan->lost);
        }
        break;
    case NMR_EVENT_POLL:
        if (framed && run->site->oop_map != NULL && !event->as.poll.at_return &&
            event->as.poll.armed) {
            check_walkable(state, run, "a poll");
        }
        break;
    default:
        if (framed) {
            check_call(state, run);
        }
        nmr_note_clobbers(&state->clobbers, run);
    }
}

const nmr_rule_model nmr_frame_rule = {
    .events = NMR_EVENT_BIT(NMR_EVENT_STEP) | NMR_EVENT_BIT(NMR_EVENT_STORE) |
              NMR_EVENT_BIT(NMR_EVENT_POLL) | NMR_EVENT_BIT(NMR_EVENT_CALL) |
              NMR_EVENT_BIT(NMR_EVENT_STUB),
    .state_size = sizeof(frame_state),
    .plan = plan,
    .begin = begin,
    .notify = notify,
};
