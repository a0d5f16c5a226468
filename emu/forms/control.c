/* Control transfers, the flags as a whole, and the forms that one thread cannot observe. */
#include "base/arena.h"
#include "emu/forms/operand.h"

enum {
    KEPT_FLAGS = NMR_STATUS_FLAGS | NMR_FLAG_DIRECTION,
    /* The reserved bit and the interrupt flag, which user code always sees set. */
    CONSTANT_FLAGS = 0x202,
    /* Trap, nested task, alignment check and identification: popf changes these too. */
    SYSTEM_FLAGS = 0x244100,
};

/* In the order of the condition codes, whose low bit negates. */
typedef enum condition {
    IF_OVERFLOW = 0,
    IF_BELOW = 2,
    IF_ZERO = 4,
    IF_BELOW_OR_EQUAL = 6,
    IF_SIGN = 8,
    IF_PARITY = 10,
    IF_LESS = 12,
    IF_LESS_OR_EQUAL = 14,
    NEGATED = 1,
} condition;

static bool holds(condition tested, uint64_t flags) {
    bool less = ((flags & NMR_FLAG_SIGN) != 0) != ((flags & NMR_FLAG_OVERFLOW) != 0);
    switch (tested) {
    case IF_OVERFLOW:
        return (flags & NMR_FLAG_OVERFLOW) != 0;
    case IF_BELOW:
        return (flags & NMR_FLAG_CARRY) != 0;
    case IF_ZERO:
        return (flags & NMR_FLAG_ZERO) != 0;
    case IF_BELOW_OR_EQUAL:
        return (flags & (NMR_FLAG_CARRY | NMR_FLAG_ZERO)) != 0;
    case IF_SIGN:
        return (flags & NMR_FLAG_SIGN) != 0;
    case IF_PARITY:
        return (flags & NMR_FLAG_PARITY) != 0;
    case IF_LESS:
        return less;
    default:
        return less || (flags & NMR_FLAG_ZERO) != 0;
    }
}

static void push(const nmr_execution *execution, uint64_t value) {
    execution->cpu->gpr[NMR_RSP] -= NMR_STACK_SLOT_SIZE;
    nmr_memory_store(execution->memory, execution->cpu->gpr[NMR_RSP], NMR_STACK_SLOT_SIZE, value);
}

static uint64_t top_of_stack(const nmr_execution *execution) {
    return nmr_memory_load(execution->memory, execution->cpu->gpr[NMR_RSP], NMR_STACK_SLOT_SIZE);
}

static uint64_t pop(const nmr_execution *execution) {
    uint64_t value = top_of_stack(execution);
    execution->cpu->gpr[NMR_RSP] += NMR_STACK_SLOT_SIZE;
    return value;
}

static void jump(const nmr_execution *execution) {
    execution->cpu->rip = nmr_read_scalar(execution, 0);
}

static void branch(const nmr_execution *execution) {
    uint8_t code = execution->form->parameter;
    if (holds((condition)(code & ~NEGATED), execution->cpu->rflags) != ((code & NEGATED) != 0)) {
        jump(execution);
    }
}

static void call(const nmr_execution *execution) {
    uint64_t return_address = execution->cpu->rip;
    jump(execution);
    push(execution, return_address);
}

static void return_to_caller(const nmr_execution *execution) {
    execution->cpu->rip = pop(execution);
}

static void declare_leave(const nmr_execution *execution, nmr_accesses *accesses) {
    accesses->items[accesses->count++] = (nmr_access){
        .address = execution->cpu->gpr[NMR_RBP],
        .size = NMR_STACK_SLOT_SIZE,
        .read = true,
    };
}

static void leave(const nmr_execution *execution) {
    execution->cpu->gpr[NMR_RSP] = execution->cpu->gpr[NMR_RBP];
    execution->cpu->gpr[NMR_RBP] = pop(execution);
}

static void push_flags(const nmr_execution *execution) {
    push(execution, (execution->cpu->rflags & KEPT_FLAGS) | CONSTANT_FLAGS);
}

static const char *refuse_system_flags(const nmr_execution *execution) {
    return (top_of_stack(execution) & SYSTEM_FLAGS) != 0 ? "a system flag set" : NULL;
}

static void pop_flags(const nmr_execution *execution) {
    nmr_cpu *cpu = execution->cpu;
    cpu->rflags = (cpu->rflags & ~(uint64_t)KEPT_FLAGS) | (pop(execution) & KEPT_FLAGS);
}

static void clear_direction(const nmr_execution *execution) {
    execution->cpu->rflags &= ~(uint64_t)NMR_FLAG_DIRECTION;
}

static void set_direction(const nmr_execution *execution) {
    execution->cpu->rflags |= NMR_FLAG_DIRECTION;
}

static void do_nothing(const nmr_execution *execution) {
    (void)execution;
}

#define BRANCH(code) \
    .operands = {NMR_IMMEDIATE}, branch, .parameter = (code), .traits = NMR_TRAIT_ENGINE

static const nmr_form FORMS[] = {
    {ZYDIS_MNEMONIC_JO, BRANCH(IF_OVERFLOW)},
    {ZYDIS_MNEMONIC_JNO, BRANCH(IF_OVERFLOW | NEGATED)},
    {ZYDIS_MNEMONIC_JB, BRANCH(IF_BELOW)},
    {ZYDIS_MNEMONIC_JNB, BRANCH(IF_BELOW | NEGATED)},
    {ZYDIS_MNEMONIC_JZ, BRANCH(IF_ZERO)},
    {ZYDIS_MNEMONIC_JNZ, BRANCH(IF_ZERO | NEGATED)},
    {ZYDIS_MNEMONIC_JBE, BRANCH(IF_BELOW_OR_EQUAL)},
    {ZYDIS_MNEMONIC_JNBE, BRANCH(IF_BELOW_OR_EQUAL | NEGATED)},
    {ZYDIS_MNEMONIC_JS, BRANCH(IF_SIGN)},
    {ZYDIS_MNEMONIC_JNS, BRANCH(IF_SIGN | NEGATED)},
    {ZYDIS_MNEMONIC_JP, BRANCH(IF_PARITY)},
    {ZYDIS_MNEMONIC_JNP, BRANCH(IF_PARITY | NEGATED)},
    {ZYDIS_MNEMONIC_JL, BRANCH(IF_LESS)},
    {ZYDIS_MNEMONIC_JNL, BRANCH(IF_LESS | NEGATED)},
    {ZYDIS_MNEMONIC_JLE, BRANCH(IF_LESS_OR_EQUAL)},
    {ZYDIS_MNEMONIC_JNLE, BRANCH(IF_LESS_OR_EQUAL | NEGATED)},
    {ZYDIS_MNEMONIC_JMP, .operands = {NMR_IMMEDIATE}, jump, .traits = NMR_TRAIT_ENGINE},
    {ZYDIS_MNEMONIC_JMP, .operands = {NMR_RM64}, jump},
    {ZYDIS_MNEMONIC_CALL, .operands = {NMR_RM64 | NMR_IMMEDIATE}, call, nmr_declare_push},
    {ZYDIS_MNEMONIC_RET, .operands = {0}, return_to_caller, nmr_declare_pop},
    {ZYDIS_MNEMONIC_LEAVE, .operands = {0}, leave, declare_leave},

    {ZYDIS_MNEMONIC_PUSHFQ, .operands = {0}, push_flags, nmr_declare_push},
    {ZYDIS_MNEMONIC_POPFQ, .operands = {0}, pop_flags, nmr_declare_pop, refuse_system_flags},
    {ZYDIS_MNEMONIC_CLD, .operands = {0}, clear_direction},
    {ZYDIS_MNEMONIC_STD, .operands = {0}, set_direction},

    {ZYDIS_MNEMONIC_LFENCE, .operands = {0}, do_nothing},
    {ZYDIS_MNEMONIC_SFENCE, .operands = {0}, do_nothing},
    {ZYDIS_MNEMONIC_MFENCE, .operands = {0}, do_nothing},
    {ZYDIS_MNEMONIC_PAUSE, .operands = {0}, do_nothing},
    {ZYDIS_MNEMONIC_PREFETCHNTA, .operands = {NMR_ADDRESS}, do_nothing},
    {ZYDIS_MNEMONIC_PREFETCHT0, .operands = {NMR_ADDRESS}, do_nothing},
    {ZYDIS_MNEMONIC_PREFETCHT1, .operands = {NMR_ADDRESS}, do_nothing},
    {ZYDIS_MNEMONIC_PREFETCHT2, .operands = {NMR_ADDRESS}, do_nothing},
    {ZYDIS_MNEMONIC_PREFETCHW, .operands = {NMR_ADDRESS}, do_nothing},
    {ZYDIS_MNEMONIC_PREFETCH, .operands = {NMR_ADDRESS}, do_nothing},
};

const nmr_form_family nmr_control_forms = {"control", FORMS, NMR_COUNT(FORMS)};
