/*
 * An x86-64 machine that knows no Java. It runs code exactly or stops, and asks its client about
 * every memory access. Which engine does the work cannot be observed.
 */
#ifndef NMR_EMU_MACHINE_H
#define NMR_EMU_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "emu/cpu.h"
#include "emu/instruction.h"
#include "emu/memory.h"
#include "nmreplay/error.h"

typedef struct nmr_machine nmr_machine;

typedef struct nmr_access {
    uint64_t address;
    uint32_t size;
    bool read; /* both are set for a read-modify-write */
    bool write;
    /* The instruction's operand; NULL for the stack slot of push, pop, call and ret. */
    const nmr_operand *operand;
} nmr_access;

typedef enum nmr_verdict {
    NMR_VERDICT_PROCEED,
    NMR_VERDICT_STOP, /* the instruction is not executed or counted, and rip stays at it */
} nmr_verdict;

/*
 * The order for one instruction is: the budget, `before`, the check that it is supported, `access`
 * for each of its accesses, the division check, its execution, `stored` for each write. A repeated
 * string instruction counts once and has one `before`, and accesses for each element; an element
 * after the first is also counted, so that the budget bounds it. Any callback may be NULL.
 * A misaligned access stops before `access` is called, and one beyond NMR_ADDRESS_LIMIT after it.
 */
typedef struct nmr_machine_client {
    /* For marked instructions. It may edit memory and any register but rip. */
    nmr_verdict (*before)(void *context, const nmr_instruction *instruction);
    /* Nothing of the instruction has happened yet. It may edit memory, to fill a slot. */
    nmr_verdict (*access)(void *context, const nmr_instruction *instruction,
                          const nmr_access *access);
    /* The instruction is done and counted. A stop takes effect before the next one. */
    nmr_verdict (*stored)(void *context, const nmr_instruction *instruction,
                          const nmr_access *access);
    void *context;
} nmr_machine_client;

typedef enum nmr_stop_kind {
    NMR_STOP_CLIENT,      /* a callback said so */
    NMR_STOP_LEFT_CODE,   /* `instruction` was executed and counted, and rip is in no code */
    NMR_STOP_BUDGET,      /* rip is at the first instruction that did not fit */
    NMR_STOP_DIVIDE,      /* #DE; like the rest, the instruction had no effect and rip is at it */
    NMR_STOP_PROTECTION,  /* #GP: misaligned, or beyond NMR_ADDRESS_LIMIT; see `address` */
    NMR_STOP_HALT,        /* hlt, int3 or ud2 */
    NMR_STOP_UNSUPPORTED, /* a form that is not known to run exactly; see `reason` */
    NMR_STOP_UNDECODABLE, /* `instruction` is NULL */
    NMR_STOP_MEMORY,      /* guest memory is exhausted */
    NMR_STOP_FAILED,      /* the engine failed, which is a bug; see `reason` */
} nmr_stop_kind;

enum {
    NMR_STOP_REASON_SIZE = 160,
    NMR_MACHINE_HISTORY = 8,
};

typedef struct nmr_stop {
    nmr_stop_kind kind;
    const nmr_instruction *instruction; /* lives as long as the machine */
    uint64_t address;
    char reason[NMR_STOP_REASON_SIZE]; /* the form by name: "vrcpps ymm, m256" */
} nmr_stop;

/* `engine` is a name, or NULL for the reference engine. The memory must outlive the machine. */
nmr_machine *nmr_machine_new(const char *engine, nmr_memory *memory, nmr_error *error);
void nmr_machine_free(nmr_machine *machine);

/*
 * Makes bytes executable at an address, and readable through the memory, across resets. The client
 * must refuse writes to them. `marks` has a byte for each of them, which the client owns and may
 * change between runs: `before` is called where it is not zero. It may be NULL. Code must not
 * overlap other code, and cannot be added from a callback.
 */
bool nmr_machine_add_code(nmr_machine *machine, uint64_t address, const uint8_t *bytes, size_t size,
                          const uint8_t *marks, nmr_error *error);

/* Zeroes the registers, the instruction count and the history. MXCSR gets its default. */
void nmr_machine_reset(nmr_machine *machine);

/* Runs from rip until something stops it, at the latest when the count has reached `budget`. */
nmr_stop nmr_machine_run(nmr_machine *machine, const nmr_machine_client *client, uint64_t budget);

/* The registers, between runs or in a callback. The pointer is valid until either goes on. */
const nmr_cpu *nmr_machine_cpu(nmr_machine *machine);
nmr_cpu *nmr_machine_edit_cpu(nmr_machine *machine);

/* One general register: cheaper than the whole CPU. */
uint64_t nmr_machine_gpr(nmr_machine *machine, nmr_gpr gpr);

/* Instructions completed since the reset. */
uint64_t nmr_machine_instructions(const nmr_machine *machine);

/* The addresses of the last instructions that were begun, oldest first. Returns how many. */
size_t nmr_machine_history(const nmr_machine *machine, uint64_t addresses[NMR_MACHINE_HISTORY]);

#endif
