/* Executes the instruction at the crash on the logged state, and compares the two faults. */
#include <string.h>

#include "base/error.h"
#include "hooks/crash/inquiry.h"

enum {
    XMM_SIZE = 16,
};

/* The access that is taken to be the one that faults. */
typedef struct watch {
    nmr_inquiry *inquiry;
    bool found;
    bool shown;  /* the log shows that the chosen access cannot succeed */
    bool agrees; /* it is the one that the log reports */
    nmr_access access;
    uint64_t address;
} watch;

static bool reports_access(const nmr_logged_signal *signal) {
    return signal->kind == NMR_SIGNAL_ACCESS || signal->kind == NMR_SIGNAL_BUS ||
           signal->kind == NMR_SIGNAL_STACK;
}

/*
 * An access faults at its first byte on a page that refuses it. Where the log does not show any
 * page to refuse, its signal says that one did: the page that it names, or else the first that
 * the log knows nothing of.
 */
static nmr_verdict on_access(void *context, const nmr_instruction *instruction,
                             const nmr_access *access) {
    (void)instruction;
    watch *seen = context;
    const nmr_crash_log *log = &seen->inquiry->log;
    const uint64_t last = access->address + access->size - 1;
    const uint64_t next_page = last & ~(uint64_t)(NMR_PAGE_SIZE - 1);
    const bool straddles = next_page - access->address < access->size;
    const uint64_t bytes[] = {access->address, straddles ? next_page : access->address};
    for (size_t i = 0; i < NMR_COUNT(bytes) && !seen->shown && !seen->agrees; i++) {
        const nmr_presence open = nmr_is_accessible(log, bytes[i], access->write);
        const bool signalled = reports_access(&log->signal);
        seen->shown = open == NMR_PRESENCE_NO;
        seen->agrees = signalled && log->signal.has_address && log->signal.address == bytes[i];
        if (seen->shown || seen->agrees ||
            (signalled && open == NMR_PRESENCE_UNKNOWN && !seen->found)) {
            seen->found = true;
            seen->access = *access;
            seen->address = bytes[i];
        }
    }
    return seen->shown || seen->agrees ? NMR_VERDICT_STOP : NMR_VERDICT_PROCEED;
}

static void take_access(nmr_inquiry *inquiry, const nmr_access *access,
                        const nmr_instruction *executed) {
    inquiry->access = *access;
    inquiry->access.operand = NULL;
    for (size_t i = 0; executed != NULL && i < executed->operand_count; i++) {
        if (access->operand == &executed->operands[i]) {
            inquiry->operand = &inquiry->instruction.operands[i];
        }
    }
    if (access->operand != NULL && inquiry->operand == NULL) {
        inquiry->operand = nmr_memory_operand(&inquiry->instruction);
    }
}

static void take_page_fault(nmr_inquiry *inquiry, const watch *seen, const nmr_stop *stop) {
    const nmr_crash_log *log = &inquiry->log;
    take_access(inquiry, &seen->access, stop->instruction);
    inquiry->exception =
        nmr_is_canonical(seen->address) ? NMR_EXCEPTION_PAGE : NMR_EXCEPTION_NONCANONICAL;
    inquiry->crash.fault.address = seen->address;
    if (seen->shown || log->signal.kind == NMR_SIGNAL_BUS) {
        return;
    }
    if (nmr_is_accessible(log, seen->address, seen->access.write) == NMR_PRESENCE_YES) {
        NMR_SAY(inquiry, unknown,
                "Why the access was refused: the log, which was written a moment later, shows "
                "that page as accessible. Another thread may have mapped it meanwhile.");
    } else {
        NMR_SAY(inquiry, unknown,
                "What was mapped at 0x%" PRIx64 ": the log has no memory map of it. The replay "
                "computed the address, and takes the signal's word that it was refused.",
                seen->address);
    }
}

static void take_stop(nmr_inquiry *inquiry, const watch *seen, const nmr_stop *stop) {
    const nmr_instruction *instruction = &inquiry->instruction;
    const nmr_operand *memory = nmr_memory_operand(instruction);
    uint64_t divisor;
    if (seen->found) {
        take_page_fault(inquiry, seen, stop);
    } else if (stop->kind == NMR_STOP_PROTECTION && memory != NULL) {
        inquiry->exception = NMR_EXCEPTION_MISALIGNED;
        inquiry->crash.fault.address = stop->address;
        inquiry->access =
            (nmr_access){stop->address, memory->size, memory->read, memory->written, 0};
        inquiry->operand = memory;
    } else if (stop->kind == NMR_STOP_DIVIDE && memory != NULL &&
               !nmr_logged_bytes_get(&inquiry->log.stack_words,
                                     nmr_operand_address(memory, &inquiry->log.cpu), &divisor,
                                     memory->size)) {
        NMR_SAY(inquiry, unknown, "The divisor: it is in memory that the log does not show.");
    } else if (stop->kind == NMR_STOP_DIVIDE) {
        inquiry->exception = NMR_EXCEPTION_DIVIDE;
    } else if (stop->kind == NMR_STOP_HALT) {
        inquiry->exception = instruction->mnemonic == ZYDIS_MNEMONIC_HLT ? NMR_EXCEPTION_HALT
                             : instruction->mnemonic == ZYDIS_MNEMONIC_INT3
                                 ? NMR_EXCEPTION_BREAKPOINT
                                 : NMR_EXCEPTION_ILLEGAL;
    } else if (stop->kind == NMR_STOP_UNDECODABLE) {
        inquiry->exception = NMR_EXCEPTION_ILLEGAL;
    } else if (stop->kind == NMR_STOP_BUDGET || stop->kind == NMR_STOP_LEFT_CODE) {
        NMR_SAY(inquiry, explanation,
                "On the logged registers the instruction runs without a fault, so the crash is "
                "not reproduced.");
    } else {
        NMR_SAY(inquiry, unknown, "What the instruction does: %s is unsupported.", stop->reason);
    }
}

/* No log holds a mask register or the upper lanes of a vector, so every lane counts as enabled. */
static void load_cpu(nmr_inquiry *inquiry, nmr_cpu *cpu) {
    const nmr_crash_log *log = &inquiry->log;
    const nmr_instruction *instruction = &inquiry->instruction;
    *cpu = log->cpu;
    cpu->mxcsr = NMR_MXCSR_DEFAULT;
    memset(cpu->mask, UINT8_MAX, sizeof(cpu->mask));
    for (size_t i = 0; i < NMR_VECTOR_COUNT; i++) {
        const size_t known = (log->known_xmms >> i & 1) != 0 ? XMM_SIZE : 0;
        memset(cpu->vector[i].u8 + known, UINT8_MAX, NMR_VECTOR_SIZE - known);
    }
    const ZydisMnemonic mnemonic = instruction->mnemonic;
    if (instruction->write_mask != 0 || mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS ||
        mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD || mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD ||
        mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ) {
        NMR_SAY(inquiry, unknown,
                "The instruction's mask: lanes that the log does not show were taken as enabled.");
    }
}

static bool run(nmr_inquiry *inquiry, const char *engine, const uint8_t *bytes, size_t size,
                nmr_error *error) {
    const nmr_crash_log *log = &inquiry->log;
    nmr_memory *memory = nmr_memory_new(NMR_DEFAULT_MEMORY_LIMIT);
    if (memory == NULL) {
        return nmr_fail_memory(error);
    }
    nmr_machine *machine = nmr_machine_new(engine, memory, error);
    if (log->stack_words.bytes.count > 0) {
        nmr_memory_write(memory, log->stack_words.address, log->stack_words.bytes.items,
                         log->stack_words.bytes.count);
    }
    const bool ready =
        machine != NULL && nmr_machine_add_code(machine, inquiry->pc, bytes, size, NULL, error);
    if (ready) {
        watch seen = {.inquiry = inquiry};
        const nmr_machine_client client = {.access = on_access, .context = &seen};
        load_cpu(inquiry, nmr_machine_edit_cpu(machine));
        const nmr_stop stop = nmr_machine_run(machine, &client, 1);
        take_stop(inquiry, &seen, &stop);
        uint64_t begun[NMR_MACHINE_HISTORY];
        const bool began = nmr_machine_history(machine, begun) > 0;
        inquiry->crash.fault.pc = began ? begun[0] : nmr_machine_cpu(machine)->rip;
    }
    nmr_machine_free(machine);
    nmr_memory_free(memory);
    return ready;
}

/* Why the instruction cannot be replayed; or NULL. */
static const char *obstacle(const nmr_inquiry *inquiry, const uint8_t *bytes, size_t size) {
    const nmr_crash_log *log = &inquiry->log;
    const nmr_instruction *instruction = &inquiry->instruction;
    const nmr_operand *memory = nmr_memory_operand(instruction);
    const nmr_site *site = inquiry->site;
    if (!log->has_rip || (instruction->gprs_read & ~log->known_gprs) != 0) {
        return "the log does not hold the registers";
    }
    if (log->signal.sent) {
        return "the signal was sent by a process, not raised by an instruction";
    }
    if ((!inquiry->decoded && size < NMR_MAX_INSTRUCTION_SIZE) ||
        inquiry->pc > NMR_ADDRESS_LIMIT - size) {
        return "the log does not hold the bytes at the pc";
    }
    if (site != NULL &&
        (site->instruction.length > size ||
         memcmp(inquiry->nmethod->code + site->offset, bytes, site->instruction.length) != 0)) {
        return "the listing and the Instructions section hold different bytes at the pc";
    }
    if (memory != NULL && memory->index_size != 0 &&
        (memory->index_size > XMM_SIZE || (log->known_xmms >> memory->index_vector & 1) == 0)) {
        return "its addresses come from vector lanes that the log does not hold";
    }
    return NULL;
}

/* A general-protection fault has no address: Windows reports all ones, and the others 0. */
static bool reports_protection(const nmr_crash_log *log) {
    return reports_access(&log->signal) && log->signal.has_address &&
           log->signal.address == (log->windows ? UINT64_MAX : 0);
}

static bool same_fault(const nmr_inquiry *inquiry) {
    const nmr_logged_signal *signal = &inquiry->log.signal;
    const nmr_access *access = &inquiry->access;
    switch (inquiry->exception) {
    case NMR_EXCEPTION_PAGE:
        return reports_access(signal) && signal->has_address &&
               signal->address == inquiry->crash.fault.address &&
               (signal->writing != NMR_PRESENCE_YES || access->write) &&
               (signal->writing != NMR_PRESENCE_NO || access->read);
    case NMR_EXCEPTION_NONCANONICAL:
    case NMR_EXCEPTION_MISALIGNED:
        return reports_protection(&inquiry->log);
    case NMR_EXCEPTION_HALT:
        return signal->kind == NMR_SIGNAL_PRIVILEGED || reports_protection(&inquiry->log);
    case NMR_EXCEPTION_DIVIDE:
        return signal->kind == NMR_SIGNAL_DIVIDE;
    case NMR_EXCEPTION_BREAKPOINT:
        return signal->kind == NMR_SIGNAL_BREAKPOINT;
    case NMR_EXCEPTION_ILLEGAL:
        return signal->kind == NMR_SIGNAL_ILLEGAL;
    default:
        return false;
    }
}

static void compare(nmr_inquiry *inquiry) {
    static const char *const RAISES[] = {
        [NMR_EXCEPTION_DIVIDE] = "raises a divide error",
        [NMR_EXCEPTION_HALT] = "raises a protection fault",
        [NMR_EXCEPTION_BREAKPOINT] = "raises a breakpoint",
        [NMR_EXCEPTION_ILLEGAL] = "raises an illegal-instruction fault",
    };
    nmr_crash *crash = &inquiry->crash;
    const nmr_access *access = &inquiry->access;
    crash->fault.has_pc = true;
    crash->fault.has_address = access->size != 0;
    crash->reproduced =
        same_fault(inquiry) && (!crash->reported.has_pc || crash->reported.pc == crash->fault.pc);
    const char *what =
        access->size == 0
            ? RAISES[inquiry->exception]
            : NMR_TEXT(inquiry, "%s %" PRIu32 " byte%s at 0x%" PRIx64 " and faults%s",
                       access->write ? "writes" : "reads", access->size,
                       access->size == 1 ? "" : "s", access->address,
                       access->address != crash->fault.address ? " on the next page" : "");
    const char *verdict = "as the log reports";
    if (!crash->reproduced) {
        verdict = crash->reported.has_address || access->size == 0
                      ? "which is not the fault that the log reports"
                      : "but the log reports no address to compare with";
    } else if (access->size != 0 && inquiry->exception != NMR_EXCEPTION_PAGE) {
        verdict = "which the log reports as a protection fault, without its address";
    }
    NMR_SAY(inquiry, explanation, "Replayed, the instruction %s, %s.", what, verdict);
}

bool nmr_crash_execute(nmr_inquiry *inquiry, const char *engine, nmr_error *error) {
    uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE];
    const size_t size = nmr_crash_code(inquiry, inquiry->pc, bytes);
    inquiry->decoded = size > 0 && nmr_decode(bytes, size, inquiry->pc, &inquiry->instruction);
    if (inquiry->decoded) {
        inquiry->crash.instruction = nmr_crash_disassemble(inquiry, inquiry->pc);
    }
    const char *reason = obstacle(inquiry, bytes, size);
    if (reason != NULL) {
        NMR_SAY(inquiry, explanation, "The instruction cannot be replayed: %s.", reason);
        return true;
    }
    if (!run(inquiry, engine, bytes, inquiry->decoded ? inquiry->instruction.length : size,
             error)) {
        return nmr_error_locate(error, inquiry->log.file, 0);
    }
    if (inquiry->exception != NMR_EXCEPTION_NONE) {
        compare(inquiry);
    }
    return true;
}
