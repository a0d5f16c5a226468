/* What happens around each instruction, whichever engine runs it: checks, callbacks, counting. */
#include <stdio.h>
#include <string.h>

#include "emu/backing.h"
#include "emu/engine.h"
#include "emu/vector/lanes.h"

void nmr_machine_stop(nmr_machine *machine, nmr_stop_kind kind, const nmr_decoded *decoded) {
    machine->stopped = true;
    machine->stop = (nmr_stop){
        .kind = kind,
        .instruction = decoded != NULL && decoded->valid ? &decoded->instruction : NULL,
        .address = machine->cpu.rip,
    };
}

/* The checks below return whether the instruction may go on, and these two are their no. */
static bool stop(nmr_machine *machine, nmr_stop_kind kind, const nmr_decoded *decoded) {
    nmr_machine_stop(machine, kind, decoded);
    return false;
}

static bool refuse(nmr_machine *machine, const nmr_decoded *decoded, const char *circumstance) {
    char *reason = machine->stop.reason;
    nmr_machine_stop(machine, NMR_STOP_UNSUPPORTED, decoded);
    nmr_form_name(&decoded->instruction, reason);
    if (circumstance != NULL) {
        size_t length = strlen(reason);
        snprintf(reason + length, NMR_STOP_REASON_SIZE - length, " with %s", circumstance);
    }
    return false;
}

static nmr_execution execution_of(nmr_machine *machine, const nmr_decoded *decoded) {
    return (nmr_execution){&decoded->instruction, decoded->form, &machine->cpu, machine->memory};
}

static nmr_decoded *find_instruction(nmr_machine *machine) {
    uint64_t rip = machine->cpu.rip;
    const nmr_decoded *last = machine->last_rip == rip ? machine->last : NULL;
    if (last != NULL && last->next != NULL && last->next->instruction.address == rip) {
        return last->next;
    }
    nmr_decoded *decoded = nmr_code_at(&machine->code, rip);
    if (decoded == NULL) {
        bool in_code = nmr_code_overlaps(&machine->code, rip, 1);
        nmr_machine_stop(machine, in_code ? NMR_STOP_MEMORY : NMR_STOP_LEFT_CODE, last);
    }
    return decoded;
}

static bool begin(nmr_machine *machine, const nmr_decoded *decoded) {
    const nmr_machine_client *client = &machine->client;
    if (machine->instructions >= machine->budget) {
        return stop(machine, NMR_STOP_BUDGET, decoded);
    }
    if (!decoded->valid) {
        return stop(machine, NMR_STOP_UNDECODABLE, NULL);
    }
    if (decoded->mark != NULL && *decoded->mark != 0 && client->before != NULL &&
        client->before(client->context, &decoded->instruction) == NMR_VERDICT_STOP) {
        return stop(machine, NMR_STOP_CLIENT, decoded);
    }
    machine->history[machine->begun++ % NMR_MACHINE_HISTORY] = decoded->instruction.address;
    if (decoded->instruction.flow == NMR_FLOW_HALT) {
        return stop(machine, NMR_STOP_HALT, decoded);
    }
    return decoded->form != NULL || refuse(machine, decoded, NULL);
}

static bool protection_fault(nmr_machine *machine, const nmr_decoded *decoded, uint64_t address) {
    nmr_machine_stop(machine, NMR_STOP_PROTECTION, decoded);
    machine->stop.address = address;
    return false;
}

static bool is_misaligned(nmr_machine *machine, const nmr_decoded *decoded,
                          const nmr_operand *operand) {
    uint32_t traits = decoded->form->traits;
    if (operand == NULL) {
        return false;
    }
    bool is_sse = decoded->instruction.encoding == NMR_ENCODING_LEGACY &&
                  operand->size == NMR_XMM_SIZE && (traits & NMR_TRAIT_UNALIGNED) == 0;
    return (is_sse || (traits & NMR_TRAIT_ALIGNED) != 0) &&
           nmr_operand_address(operand, &machine->cpu) % operand->size != 0;
}

static bool allow_access(nmr_machine *machine, const nmr_decoded *decoded,
                         const nmr_access *access) {
    const nmr_machine_client *client = &machine->client;
    if (is_misaligned(machine, decoded, access->operand)) {
        return protection_fault(machine, decoded, access->address);
    }
    if (client->access != NULL &&
        client->access(client->context, &decoded->instruction, access) == NMR_VERDICT_STOP) {
        return stop(machine, NMR_STOP_CLIENT, decoded);
    }
    if (access->address > NMR_ADDRESS_LIMIT - access->size) {
        return protection_fault(machine, decoded, access->address);
    }
    if (access->write && nmr_code_overlaps(&machine->code, access->address, access->size)) {
        return refuse(machine, decoded, "a write to the code");
    }
    /* After a dropped write, a read could give a wrong value. */
    if (nmr_memory_exhausted(machine->memory) ||
        (access->write && !nmr_memory_claim(machine->memory, access->address, access->size))) {
        return stop(machine, NMR_STOP_MEMORY, decoded);
    }
    return true;
}

static bool allow_accesses(nmr_machine *machine, const nmr_decoded *decoded) {
    nmr_accesses *accesses = &machine->accesses;
    accesses->count = 0;
    if (!decoded->accesses_memory) {
        return true;
    }
    nmr_execution execution = execution_of(machine, decoded);
    nmr_machine_fetch(machine, decoded->instruction.gprs_read);
    if (decoded->form->declare != NULL) {
        decoded->form->declare(&execution, accesses);
    } else if (decoded->instruction.write_mask != 0) {
        nmr_declare_masked(&execution, accesses);
    } else {
        nmr_declare_operands(&execution, accesses);
    }
    for (size_t i = 0; i < accesses->count; i++) {
        if (!allow_access(machine, decoded, &accesses->items[i])) {
            return false;
        }
    }
    return true;
}

/* Works on magnitudes, since the most negative dividend would overflow a signed division here. */
static bool quotient_fits(const nmr_execution *execution) {
    const uint64_t *gpr = execution->cpu->gpr;
    uint32_t bits = 8U * execution->instruction->operands[0].size;
    uint64_t mask = nmr_low_bits(bits);
    uint64_t divisor = nmr_read_scalar(execution, 0);
    uint64_t high = (bits == 8 ? gpr[NMR_RAX] >> 8 : gpr[NMR_RDX]) & mask;
    if (execution->instruction->mnemonic == ZYDIS_MNEMONIC_DIV || divisor == 0) {
        return high < divisor;
    }
    bool negative_dividend = high > mask / 2;
    bool negative_divisor = divisor > mask / 2;
    __uint128_t dividend = (__uint128_t)high << bits | (gpr[NMR_RAX] & mask);
    if (negative_dividend) {
        dividend = (0 - dividend) & ((__uint128_t)mask << bits | mask);
    }
    if (negative_divisor) {
        divisor = (0 - divisor) & mask;
    }
    return dividend / divisor <= mask / 2 + (negative_dividend != negative_divisor);
}

static bool allow_division(nmr_machine *machine, const nmr_decoded *decoded) {
    if ((decoded->form->traits & NMR_TRAIT_DIVIDES) == 0) {
        return true;
    }
    nmr_execution execution = execution_of(machine, decoded);
    nmr_machine_fetch(machine, decoded->instruction.gprs_read);
    return quotient_fits(&execution) || stop(machine, NMR_STOP_DIVIDE, decoded);
}

static void complete(nmr_machine *machine, const nmr_decoded *decoded) {
    const nmr_machine_client *client = &machine->client;
    machine->instructions++;
    machine->last = decoded;
    machine->last_rip = machine->cpu.rip;
    for (size_t i = 0; i < machine->accesses.count && client->stored != NULL; i++) {
        const nmr_access *access = &machine->accesses.items[i];
        if (access->write &&
            client->stored(client->context, &decoded->instruction, access) == NMR_VERDICT_STOP) {
            nmr_machine_stop(machine, NMR_STOP_CLIENT, decoded);
        }
    }
}

void nmr_machine_executed(nmr_machine *machine, const nmr_decoded *decoded, uint64_t rip) {
    const nmr_instruction *instruction = &decoded->instruction;
    machine->stale |= instruction->gprs_written | (instruction->writes_flags ? NMR_FLAGS_BIT : 0U);
    machine->cpu.rip = rip;
    complete(machine, decoded);
}

static void execute_outside(nmr_machine *machine, const nmr_decoded *decoded) {
    nmr_execution execution = execution_of(machine, decoded);
    nmr_cpu *cpu = nmr_machine_edit_cpu(machine);
    const char *objection =
        decoded->form->refuse == NULL ? NULL : decoded->form->refuse(&execution);
    if (objection != NULL) {
        refuse(machine, decoded, objection);
        return;
    }
    cpu->rip += decoded->instruction.length;
    decoded->form->execute(&execution);
    complete(machine, decoded);
}

/* As on the hardware, rip stays at the instruction until its last element, so it can be resumed. */
static void repeat(nmr_machine *machine, const nmr_decoded *decoded) {
    const nmr_instruction *instruction = &decoded->instruction;
    nmr_execution execution = execution_of(machine, decoded);
    nmr_cpu *cpu = nmr_machine_edit_cpu(machine);
    bool done = cpu->gpr[NMR_RCX] == 0;
    if (done) {
        machine->accesses.count = 0;
        cpu->rip += instruction->length;
        complete(machine, decoded);
    }
    while (!done && !machine->stopped && allow_accesses(machine, decoded)) {
        decoded->form->execute(&execution);
        bool equal = (cpu->rflags & NMR_FLAG_ZERO) != 0;
        done = --cpu->gpr[NMR_RCX] == 0 ||
               (instruction->writes_flags && equal == instruction->until_equal);
        cpu->rip += done ? instruction->length : 0;
        complete(machine, decoded);
        if (!done && !machine->stopped && machine->instructions >= machine->budget) {
            nmr_machine_stop(machine, NMR_STOP_BUDGET, decoded);
        }
    }
}

static bool is_for_engine(nmr_machine *machine, nmr_decoded *decoded) {
    return decoded->form->execute == NULL || ((decoded->form->traits & NMR_TRAIT_ENGINE) != 0 &&
                                              nmr_code_is_open_after(&machine->code, decoded));
}

const nmr_decoded *nmr_machine_next(nmr_machine *machine) {
    while (!machine->stopped) {
        nmr_decoded *decoded = find_instruction(machine);
        if (decoded == NULL || !begin(machine, decoded)) {
            break;
        }
        if (decoded->instruction.repeated) {
            repeat(machine, decoded);
        } else if (allow_accesses(machine, decoded) && allow_division(machine, decoded)) {
            if (is_for_engine(machine, decoded)) {
                return decoded;
            }
            execute_outside(machine, decoded);
        }
    }
    return NULL;
}
