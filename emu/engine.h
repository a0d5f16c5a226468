/*
 * Between the machine and an engine. The machine does all that can be observed, and hands the
 * engine one allowed instruction at a time, which cannot fault and cannot leave the code by a jump.
 */
#ifndef NMR_EMU_ENGINE_H
#define NMR_EMU_ENGINE_H

#include "emu/code.h"
#include "emu/machine.h"

/* A set of registers has a bit for each general register, and this one for the status flags. */
enum {
    NMR_FLAGS_BIT = 1 << NMR_GPR_COUNT,
    NMR_ALL_REGISTERS = 2 * NMR_FLAGS_BIT - 1,
};

typedef struct nmr_engine {
    const char *name;
    /* Returns the engine's own state, or NULL. */
    void *(*open)(nmr_machine *machine, nmr_error *error);
    void (*close)(void *state);
    /* Executes what nmr_machine_next gives it, until that is nothing. */
    void (*run)(void *state);
    /* Brings a set of registers in the machine's CPU up to date. */
    void (*fetch)(void *state, uint32_t registers);
} nmr_engine;

struct nmr_machine {
    const nmr_engine *engine;
    void *engine_state;
    nmr_memory *memory;
    nmr_code code;

    nmr_cpu cpu;
    uint32_t stale; /* the registers of which the engine holds a newer value */
    bool edited;    /* `cpu` may have changed behind the engine's back; the engine clears this */

    uint64_t instructions;
    uint64_t history[NMR_MACHINE_HISTORY]; /* a ring */
    uint64_t begun;
    const nmr_decoded *last; /* the last completed instruction, which left rip at `last_rip` */
    uint64_t last_rip;

    /* Of the run in progress. */
    nmr_machine_client client;
    uint64_t budget;
    nmr_accesses accesses; /* those of the current instruction */
    bool stopped;
    nmr_stop stop;
};

extern const nmr_engine nmr_unicorn_engine;

/* Runs from rip up to an instruction that the engine is to execute now. NULL once the run stops. */
const nmr_decoded *nmr_machine_next(nmr_machine *machine);

/* The engine has executed that instruction, and arrived at `rip`. */
void nmr_machine_executed(nmr_machine *machine, const nmr_decoded *decoded, uint64_t rip);

/* Ends the run. `decoded` may be NULL. */
void nmr_machine_stop(nmr_machine *machine, nmr_stop_kind kind, const nmr_decoded *decoded);

/* Makes a set of registers current in `cpu`. */
static inline void nmr_machine_fetch(nmr_machine *machine, uint32_t registers) {
    if ((machine->stale & registers) != 0) {
        machine->engine->fetch(machine->engine_state, machine->stale & registers);
        machine->stale &= ~registers;
    }
}

#endif
