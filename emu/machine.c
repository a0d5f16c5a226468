/* The life of a machine, its choice of engine, and its registers as the client sees them. */
#include "emu/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "emu/engine.h"

/* The first is the reference. */
static const nmr_engine *const ENGINES[] = {&nmr_unicorn_engine};

static const nmr_engine *find_engine(const char *name, nmr_error *error) {
    char names[NMR_STOP_REASON_SIZE] = "";
    for (size_t i = 0; i < NMR_COUNT(ENGINES); i++) {
        if (name == NULL || strcmp(name, ENGINES[i]->name) == 0) {
            return ENGINES[i];
        }
        size_t length = strlen(names);
        snprintf(names + length, sizeof(names) - length, "%s%s", i == 0 ? "" : ", ",
                 ENGINES[i]->name);
    }
    nmr_fail(error, NMR_ERROR_INPUT, "unknown engine '%s'; the engines are: %s", name, names);
    return NULL;
}

nmr_machine *nmr_machine_new(const char *engine, nmr_memory *memory, nmr_error *error) {
    const nmr_engine *chosen = find_engine(engine, error);
    if (chosen == NULL) {
        return NULL;
    }
    nmr_machine *machine = calloc(1, sizeof(*machine));
    if (machine == NULL) {
        nmr_fail_memory(error);
        return NULL;
    }
    machine->engine = chosen;
    machine->memory = memory;
    machine->cpu.mxcsr = NMR_MXCSR_DEFAULT;
    machine->engine_state = chosen->open(machine, error);
    if (machine->engine_state == NULL) {
        free(machine);
        return NULL;
    }
    return machine;
}

void nmr_machine_free(nmr_machine *machine) {
    if (machine == NULL) {
        return;
    }
    machine->engine->close(machine->engine_state);
    nmr_code_free(&machine->code);
    free(machine);
}

bool nmr_machine_add_code(nmr_machine *machine, uint64_t address, const uint8_t *bytes, size_t size,
                          const uint8_t *marks, nmr_error *error) {
    return nmr_code_add(&machine->code, machine->memory, address, bytes, size, marks, error);
}

void nmr_machine_reset(nmr_machine *machine) {
    memset(&machine->cpu, 0, sizeof(machine->cpu));
    machine->cpu.mxcsr = NMR_MXCSR_DEFAULT;
    machine->stale = 0;
    machine->edited = true;
    machine->instructions = 0;
    machine->begun = 0;
    machine->last = NULL;
}

nmr_stop nmr_machine_run(nmr_machine *machine, const nmr_machine_client *client, uint64_t budget) {
    machine->client = client == NULL ? (nmr_machine_client){0} : *client;
    machine->budget = budget;
    machine->stopped = false;
    machine->engine->run(machine->engine_state);
    return machine->stop;
}

const nmr_cpu *nmr_machine_cpu(nmr_machine *machine) {
    nmr_machine_fetch(machine, NMR_ALL_REGISTERS);
    return &machine->cpu;
}

nmr_cpu *nmr_machine_edit_cpu(nmr_machine *machine) {
    nmr_machine_fetch(machine, NMR_ALL_REGISTERS);
    machine->edited = true;
    return &machine->cpu;
}

uint64_t nmr_machine_gpr(nmr_machine *machine, nmr_gpr gpr) {
    nmr_machine_fetch(machine, UINT32_C(1) << gpr);
    return machine->cpu.gpr[gpr];
}

uint64_t nmr_machine_instructions(const nmr_machine *machine) {
    return machine->instructions;
}

size_t nmr_machine_history(const nmr_machine *machine, uint64_t addresses[NMR_MACHINE_HISTORY]) {
    size_t count = machine->begun < NMR_MACHINE_HISTORY ? machine->begun : NMR_MACHINE_HISTORY;
    for (size_t i = 0; i < count; i++) {
        addresses[i] = machine->history[(machine->begun - count + i) % NMR_MACHINE_HISTORY];
    }
    return count;
}
