/* Drives the machine through one run, and hands each stop to the hook that deals with it. */
#include "hooks/run.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

uint64_t nmr_run_instructions(const nmr_run *run) {
    return nmr_machine_instructions(run->machine) + run->calls_made;
}

bool nmr_run_goes_on(const nmr_run *run) {
    return !run->failed && !run->ending.reached;
}

bool nmr_run_require(nmr_run *run, bool succeeded) {
    run->failed |= !succeeded;
    return succeeded;
}

bool nmr_run_end(nmr_run *run, nmr_outcome outcome) {
    run->ending.reached = true;
    run->ending.outcome = outcome;
    run->ending.site = run->site;
    run->ending.offset = run->site != NULL ? run->site->offset : run->ending.offset;
    return false;
}

bool nmr_run_stop(nmr_run *run, nmr_outcome outcome, const char *format, ...) {
    char message[NMR_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    run->ending.message = nmr_arena_string(run->arena, message);
    return nmr_run_end(run, outcome);
}

static bool reach_unknown_bytes(nmr_run *run, uint64_t address) {
    const nmr_nmethod *nmethod = run->image->nmethod;
    const uint32_t offset = (uint32_t)(address - nmethod->info.address);
    const nmr_hole *hole = nmr_hole_at(nmethod, offset);
    run->site = NULL;
    run->ending.offset = offset;
    return nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED, "the code at +0x%x is not known: %s", offset,
                        hole != NULL ? hole->reason : "no instruction starts there");
}

static uint64_t operand_bits(nmr_run *run, const nmr_operand *operand) {
    const nmr_cpu *cpu = nmr_machine_cpu(run->machine);
    return operand->kind == NMR_OPERAND_GPR
               ? cpu->gpr[operand->reg] >> (operand->high_byte ? CHAR_BIT : 0)
               : (uint64_t)operand->value;
}

/* A compare with memory is announced with its load, when the slot has been filled. */
static bool announce(nmr_run *run, const nmr_site *site) {
    const nmr_instruction *instruction = &site->instruction;
    if (instruction->locked || instruction->mnemonic == ZYDIS_MNEMONIC_MFENCE) {
        return nmr_run_emit(run, (nmr_event){.kind = NMR_EVENT_FENCE});
    }
    return nmr_memory_operand(instruction) != NULL || nmr_announce_compare(run, 0);
}

bool nmr_announce_compare(nmr_run *run, uint64_t loaded) {
    const nmr_site *site = run->site;
    if (!nmr_run_observes(run, NMR_EVENT_COMPARE) || !nmr_site_compares(site) ||
        site->poll != NMR_POLL_NONE) {
        return true;
    }
    const nmr_operand *operands = site->instruction.operands;
    const uint64_t mask = UINT64_MAX >> (CHAR_BIT * (NMR_WORD - operands[0].size));
    uint64_t bits[2];
    for (size_t i = 0; i < NMR_COUNT(bits); i++) {
        bits[i] = mask & (operands[i].kind == NMR_OPERAND_MEMORY ? loaded
                                                                 : operand_bits(run, &operands[i]));
    }
    return nmr_run_emit(run, (nmr_event){.kind = NMR_EVENT_COMPARE,
                                         .as.compare = {bits[0], bits[1], operands[0].size}});
}

static bool visit(nmr_run *run, const nmr_site *site) {
    const nmr_analysis *analysis = run->analysis;
    const nmr_block *block = &analysis->blocks.items[site->block];
    const uint64_t nth = ++run->visits[site - analysis->sites.items];
    if (site == &analysis->sites.items[block->first]) {
        if (nth == 1) {
            NMR_PUSH(run->arena, run->blocks, site->block);
        }
        nmr_count_block(run, site->block);
        if (!nmr_run_emit(run,
                          (nmr_event){.kind = NMR_EVENT_BLOCK, .as.block.name = block->name})) {
            return false;
        }
    }
    if (!nmr_run_scheduled(run, NMR_AT_OFFSET, nth) ||
        !nmr_run_emit(run, (nmr_event){.kind = NMR_EVENT_STEP, .as.step.nth = nth}) ||
        (site->poll != NMR_POLL_NONE && !nmr_on_poll(run)) || !announce(run, site)) {
        return false;
    }
    if (site->poll != NMR_POLL_NONE || site->oop_map != NULL || site->java_call) {
        nmr_count_safepoint(run);
    }
    if (site->derives) {
        run->anchors[nmr_root_of(analysis, site->result)] =
            nmr_machine_gpr(run->machine, site->anchor) - (uint64_t)site->anchor_offset;
    }
    run->at_call = site->instruction.flow == NMR_FLOW_CALL || site->hands_over;
    return !run->at_call;
}

static nmr_verdict on_marked(void *context, const nmr_instruction *instruction) {
    nmr_run *run = context;
    run->site =
        nmr_site_at(run->analysis, instruction->address - run->image->nmethod->info.address);
    const bool goes_on =
        run->site != NULL ? visit(run, run->site) : reach_unknown_bytes(run, instruction->address);
    return goes_on ? NMR_VERDICT_PROCEED : NMR_VERDICT_STOP;
}

static bool leave_code(nmr_run *run) {
    const uint64_t rip = nmr_machine_cpu(run->machine)->rip;
    if (rip == run->image->return_address) {
        return nmr_return(run);
    }
    if (run->site != NULL && run->site->stub != NULL) {
        return nmr_on_call(run);
    }
    return nmr_run_stop(run, NMR_OUTCOME_FAULT, "control leaves the nmethod for 0x%" PRIx64, rip);
}

static bool fault_at(nmr_run *run, uint64_t address, const char *why) {
    nmr_note_fault(run, address);
    return nmr_run_stop(run, NMR_OUTCOME_FAULT, "%s", why);
}

static bool handle_stop(nmr_run *run, const nmr_stop *stop) {
    if (stop->instruction != NULL) {
        run->site = nmr_site_at(run->analysis,
                                stop->instruction->address - run->image->nmethod->info.address);
    }
    switch (stop->kind) {
    case NMR_STOP_CLIENT:
        if (run->at_call) {
            run->at_call = false;
            run->calls_made++;
            return nmr_on_call(run);
        }
        return nmr_implicit_fault(run, run->null_address, "null access");
    case NMR_STOP_LEFT_CODE:
        return leave_code(run);
    case NMR_STOP_BUDGET:
        run->site = nmr_site_at(run->analysis, nmr_machine_cpu(run->machine)->rip -
                                                   run->image->nmethod->info.address);
        return nmr_run_stop(run, NMR_OUTCOME_LIMIT,
                            "the budget of %" PRIu64 " instructions is spent", run->request.budget);
    case NMR_STOP_DIVIDE:
        return nmr_implicit_fault(run, 0, "division by zero or overflow");
    case NMR_STOP_PROTECTION:
        return fault_at(run, stop->address, "the address is misaligned, or beyond 47 bits");
    case NMR_STOP_HALT:
        run->ending.cause = NMR_CAUSE_HALT;
        return fault_at(run, 0, "a halt instruction, which correct code never reaches");
    case NMR_STOP_UNSUPPORTED:
        return nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED, "the instruction %s is not supported",
                            stop->reason);
    case NMR_STOP_UNDECODABLE:
        return reach_unknown_bytes(run, nmr_machine_cpu(run->machine)->rip);
    case NMR_STOP_MEMORY:
        return nmr_run_stop(run, NMR_OUTCOME_LIMIT,
                            "the run has touched more than %" PRIu64 " MiB of memory",
                            NMR_DEFAULT_MEMORY_LIMIT >> 20);
    default:
        return nmr_run_require(
            run, nmr_fail(run->error, NMR_ERROR_INTERNAL, "the engine failed: %s", stop->reason));
    }
}

static bool mark_observed(nmr_run *run) {
    nmr_replay *replay = run->replay;
    const uint32_t size = run->image->nmethod->info.code_size;
    const uint32_t everywhere = NMR_EVENT_BIT(NMR_EVENT_COMPARE) | NMR_EVENT_BIT(NMR_EVENT_FENCE);
    memcpy(replay->marks, replay->usual_marks, size);
    for (size_t i = 0; i < run->request.observer_count; i++) {
        const nmr_observer *observer = &run->request.observers[i];
        const bool steps = (observer->events & NMR_EVENT_BIT(NMR_EVENT_STEP)) != 0;
        run->observed |= observer->events;
        if ((observer->events & everywhere) != 0 ||
            (steps && observer->offset_count == 0 && observer->steps == NULL)) {
            memset(replay->marks, 1, size);
        }
        for (uint32_t offset = 0; observer->steps != NULL && offset < size; offset++) {
            replay->marks[offset] |= observer->steps[offset];
        }
        for (size_t j = 0; j < observer->offset_count; j++) {
            if (!nmr_run_mark(run, observer->offsets[j])) {
                return false;
            }
        }
    }
    return nmr_check_schedule(run);
}

bool nmr_run_mark(nmr_run *run, uint32_t offset) {
    if (nmr_site_at(run->analysis, offset) == NULL) {
        return nmr_run_require(run, nmr_fail(run->error, NMR_ERROR_INPUT,
                                             "no instruction of %s starts at +0x%x",
                                             run->image->nmethod->info.method, offset));
    }
    run->replay->marks[offset] = 1;
    return true;
}

static bool tell_observers(nmr_run *run, bool ended) {
    for (size_t i = 0; i < run->request.observer_count && !run->failed; i++) {
        const nmr_observer *observer = &run->request.observers[i];
        bool (*const tell)(void *, nmr_run *, nmr_error *) =
            ended ? observer->end : observer->begin;
        nmr_run_require(run, tell == NULL || tell(observer->context, run, run->error));
    }
    return !run->failed;
}

static bool prepare(nmr_run *run) {
    const nmr_nmethod *nmethod = run->image->nmethod;
    nmr_arena_reset(run->arena);
    nmr_memory_reset(run->memory);
    nmr_machine_reset(run->machine);
    run->visits = NMR_NEW_ARRAY(run->arena, uint64_t, run->analysis->sites.count);
    run->anchors = NMR_NEW_ARRAY(run->arena, uint64_t, run->analysis->defs.count);
    run->trips.loops = NMR_NEW_ARRAY(run->arena, nmr_loop_count, run->image->loops.loops.count);
    run->intakes = NMR_NEW_ARRAY(run->arena, nmr_intake, run->analysis->defs.count);
    run->mock_values = NMR_NEW_ARRAY(run->arena, nmr_value *, run->request.input->mock_count);
    if (!nmr_run_require(run, !run->arena->failed || nmr_fail_memory(run->error)) ||
        !nmr_run_require(
            run, nmr_heap_start(&run->heap, run->image, run->memory, run->arena, run->error))) {
        return false;
    }
    run->heap.seed = run->request.input->seed;
    run->heap.forced = run->request.choices;
    if (nmethod->constants != NULL) {
        nmr_memory_write(run->memory, nmethod->constants_address, nmethod->constants,
                         nmethod->constants_size);
    }
    if (run->request.input->from != NULL) {
        nmr_run_doubt(run, "that a real execution reaches the first instruction in this state");
    }
    nmr_thread_start(run);
    return nmr_start_barriers(run) && nmr_take_subtypes(run) && mark_observed(run) &&
           nmr_check_start(run) && nmr_enter(run) && nmr_check_placements(run);
}

bool nmr_run_execute(nmr_run *run, nmr_replay *replay, const nmr_run_request *request,
                     nmr_error *error) {
    *run = (nmr_run){
        .replay = replay,
        .image = &replay->image,
        .analysis = replay->image.analysis,
        .machine = replay->machine,
        .memory = replay->memory,
        .arena = &replay->run_arena,
        .request = *request,
        .error = error,
    };
    const nmr_machine_client client = {on_marked, nmr_on_access, nmr_on_stored, run};
    const bool begun = prepare(run) && tell_observers(run, false);
    for (bool goes_on = begun; goes_on && !run->arena->failed;) {
        const uint64_t budget =
            request->budget > run->calls_made ? request->budget - run->calls_made : 0;
        const nmr_stop stop = nmr_machine_run(run->machine, &client, budget);
        goes_on = nmr_run_goes_on(run) && handle_stop(run, &stop);
    }
    if (begun && !run->arena->failed) {
        tell_observers(run, true);
    }
    return !run->failed && (!run->arena->failed || nmr_fail_memory(error));
}

void nmr_run_release(nmr_run *run) {
    nmr_arena_free(&run->text);
}
