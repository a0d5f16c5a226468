/*
 * The reference engine. Unicorn runs with one code hook, in which the machine finishes the previous
 * instruction and rules on the next, so Unicorn never faults and never runs what is not allowed.
 */
#include "emu/engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <unicorn/unicorn.h>

#include "base/error.h"
#include "emu/backing.h"

/* Past either of these a fresh Unicorn takes over. */
enum {
    MAX_MAPPED_WINDOWS = 128,   /* each mapping costs more than the one before */
    MAX_BARRIER_STARTS = 20000, /* each start with an exit address leaks a translated block */
};

static const int GPR_IDS[NMR_GPR_COUNT] = {
    UC_X86_REG_RAX, UC_X86_REG_RCX, UC_X86_REG_RDX, UC_X86_REG_RBX, UC_X86_REG_RSP, UC_X86_REG_RBP,
    UC_X86_REG_RSI, UC_X86_REG_RDI, UC_X86_REG_R8,  UC_X86_REG_R9,  UC_X86_REG_R10, UC_X86_REG_R11,
    UC_X86_REG_R12, UC_X86_REG_R13, UC_X86_REG_R14, UC_X86_REG_R15,
};

typedef enum phase {
    PHASE_ENTERING,  /* rip was set, and the next hook is that of the pending instruction */
    PHASE_EXECUTING, /* the next hook follows the pending instruction */
    PHASE_LEAVING,   /* the hook has asked Unicorn to return */
    PHASE_LOST,      /* a hook came that should not have */
} phase;

typedef struct engine {
    nmr_machine *machine;
    const nmr_decoded *pending; /* allowed by the machine, and not yet reported as executed */
    phase phase;

    /* What belongs to one Unicorn. */
    uc_engine *unicorn;
    uint64_t gpr[NMR_GPR_COUNT]; /* what it holds, for each register that is not stale */
    uint64_t barrier;            /* its exit address, at which it stops translating */
    uint32_t barrier_starts;
    uint64_t generation; /* of the memory whose windows it maps */
    uint32_t mapped_count;
    size_t mapped_ranges; /* how many ranges of code there were when their windows were mapped */
    bool mapped[NMR_WINDOW_COUNT];
} engine;

static void fetch(void *state, uint32_t registers) {
    engine *self = state;
    nmr_cpu *cpu = &self->machine->cpu;
    for (uint32_t rest = registers & (NMR_FLAGS_BIT - 1); rest != 0; rest &= rest - 1) {
        int gpr = __builtin_ctz(rest);
        uc_reg_read(self->unicorn, GPR_IDS[gpr], &self->gpr[gpr]);
        cpu->gpr[gpr] = self->gpr[gpr];
    }
    if ((registers & NMR_FLAGS_BIT) != 0) {
        uint64_t flags = 0;
        uc_reg_read(self->unicorn, UC_X86_REG_RFLAGS, &flags);
        cpu->rflags = (cpu->rflags & ~(uint64_t)NMR_STATUS_FLAGS) | (flags & NMR_STATUS_FLAGS);
    }
}

/* Unicorn's lazy flags need not survive its leaving a block midway, so they are always written. */
static void prepare_entry(engine *self) {
    const nmr_cpu *cpu = nmr_machine_cpu(self->machine);
    for (size_t gpr = 0; gpr < NMR_GPR_COUNT; gpr++) {
        if (self->gpr[gpr] != cpu->gpr[gpr]) {
            self->gpr[gpr] = cpu->gpr[gpr];
            uc_reg_write(self->unicorn, GPR_IDS[gpr], &self->gpr[gpr]);
        }
    }
    uint64_t flags = cpu->rflags & NMR_STATUS_FLAGS;
    uc_reg_write(self->unicorn, UC_X86_REG_RFLAGS, &flags);
    self->machine->edited = false;
    self->phase = PHASE_ENTERING;
}

static bool find_unmapped(const engine *self, uint64_t first, uint64_t last, size_t *window) {
    for (*window = first >> NMR_WINDOW_BITS; *window <= last >> NMR_WINDOW_BITS; ++*window) {
        if (!self->mapped[*window]) {
            return true;
        }
    }
    return false;
}

/* Finds a window that the pending instruction needs and Unicorn does not have. */
static bool lacks_window(const engine *self, size_t *window) {
    const nmr_accesses *accesses = &self->machine->accesses;
    for (size_t i = 0; i < accesses->count; i++) {
        const nmr_access *access = &accesses->items[i];
        if (find_unmapped(self, access->address, access->address + access->size - 1, window)) {
            return true;
        }
    }
    return false;
}

static void on_instruction(uc_engine *unicorn, uint64_t address, uint32_t size, void *state) {
    (void)size;
    engine *self = state;
    nmr_machine *machine = self->machine;
    if (self->phase == PHASE_ENTERING && address == self->pending->instruction.address) {
        self->phase = PHASE_EXECUTING;
        return;
    }
    if (self->phase != PHASE_EXECUTING) {
        self->phase = PHASE_LOST;
        uc_emu_stop(unicorn);
        return;
    }
    nmr_machine_executed(machine, self->pending, address);
    self->pending = nmr_machine_next(machine);
    size_t window = 0;
    if (self->pending == NULL || self->pending->barrier != self->barrier ||
        lacks_window(self, &window)) {
        nmr_machine_fetch(machine, NMR_ALL_REGISTERS);
        self->phase = PHASE_LEAVING;
        uc_emu_stop(unicorn);
    } else if (machine->edited) {
        prepare_entry(self);
        uc_reg_write(unicorn, UC_X86_REG_RIP, &machine->cpu.rip);
    }
}

static void close_unicorn(engine *self) {
    if (self->unicorn != NULL) {
        uc_close(self->unicorn);
        self->unicorn = NULL;
    }
}

/* No register may be stale. */
static uc_err open_unicorn(engine *self) {
    close_unicorn(self);
    self->barrier = NMR_NO_BARRIER;
    self->barrier_starts = 0;
    self->generation = nmr_memory_generation(self->machine->memory);
    self->mapped_count = 0;
    self->mapped_ranges = 0;
    memset(self->mapped, 0, sizeof(self->mapped));
    memset(self->gpr, 0, sizeof(self->gpr));

    uc_hook hook = 0;
    uc_err status = uc_open(UC_ARCH_X86, UC_MODE_64, &self->unicorn);
    if (status != UC_ERR_OK) {
        self->unicorn = NULL;
        return status;
    }
    status = uc_ctl_set_cpu_model(self->unicorn, UC_CPU_X86_BROADWELL);
    if (status == UC_ERR_OK) {
        status = uc_ctl_exits_enable(self->unicorn);
    }
    if (status == UC_ERR_OK) {
        status =
            uc_hook_add(self->unicorn, &hook, UC_HOOK_CODE, (void *)on_instruction, self, 1, 0);
    }
    for (size_t gpr = 0; gpr < NMR_GPR_COUNT && status == UC_ERR_OK; gpr++) {
        status = uc_reg_write(self->unicorn, GPR_IDS[gpr], &self->gpr[gpr]);
    }
    if (status != UC_ERR_OK) {
        close_unicorn(self);
    }
    return status;
}

static uc_err map_window(engine *self, size_t window) {
    uint8_t *bytes = nmr_memory_window(self->machine->memory, window);
    if (bytes == NULL) {
        return UC_ERR_NOMEM;
    }
    uc_err status = uc_mem_map_ptr(self->unicorn, (uint64_t)window << NMR_WINDOW_BITS,
                                   NMR_WINDOW_SIZE, UC_PROT_ALL, bytes);
    self->mapped[window] = status == UC_ERR_OK;
    self->mapped_count++;
    return status;
}

/* Unicorn fetches from the target of a jump before the hook can tell, so all code is mapped. */
static uc_err map_windows(engine *self) {
    const nmr_code *code = &self->machine->code;
    uc_err status = UC_ERR_OK;
    size_t window = 0;
    for (size_t i = 0; self->mapped_ranges != code->ranges.count && i < code->ranges.count; i++) {
        const nmr_code_range *range = &code->ranges.items[i];
        while (status == UC_ERR_OK &&
               find_unmapped(self, range->address, range->address + range->size - 1, &window)) {
            status = map_window(self, window);
        }
    }
    self->mapped_ranges = code->ranges.count;
    while (status == UC_ERR_OK && lacks_window(self, &window)) {
        status = map_window(self, window);
    }
    return status;
}

/*
 * Unicorn translates a straight line before it runs any of it, and some invalid bytes make it abort
 * the process. An exit address keeps it from reading them, or anything beyond the code.
 */
static uc_err set_barrier(engine *self, uint64_t barrier) {
    size_t count = barrier != NMR_NO_BARRIER;
    self->barrier_starts += (uint32_t)count;
    if (self->barrier == barrier) {
        return UC_ERR_OK;
    }
    self->barrier = barrier;
    return uc_ctl_set_exits(self->unicorn, &barrier, count);
}

static uc_err start(engine *self) {
    uc_err status = UC_ERR_OK;
    if (self->unicorn == NULL || self->mapped_count > MAX_MAPPED_WINDOWS ||
        self->barrier_starts > MAX_BARRIER_STARTS ||
        self->generation != nmr_memory_generation(self->machine->memory)) {
        status = open_unicorn(self);
    }
    if (status == UC_ERR_OK) {
        status = map_windows(self);
    }
    if (status == UC_ERR_OK) {
        status = set_barrier(self, self->pending->barrier);
    }
    if (status == UC_ERR_OK) {
        prepare_entry(self);
        status = uc_emu_start(self->unicorn, self->pending->instruction.address, 0, 0, 0);
    }
    return status;
}

static void fail(engine *self, uc_err status) {
    nmr_machine *machine = self->machine;
    nmr_machine_fetch(machine, NMR_ALL_REGISTERS);
    close_unicorn(self);
    nmr_machine_stop(machine, status == UC_ERR_NOMEM ? NMR_STOP_MEMORY : NMR_STOP_FAILED,
                     self->pending);
    snprintf(machine->stop.reason, sizeof(machine->stop.reason), "Unicorn: %s",
             status == UC_ERR_OK ? "it did not run the instruction that it was given"
                                 : uc_strerror(status));
}

/* Between two starts no register is stale, so Unicorn can be replaced at any of them. */
static void run(void *state) {
    engine *self = state;
    nmr_machine *machine = self->machine;
    self->pending = nmr_machine_next(machine);
    while (self->pending != NULL) {
        uc_err status = start(self);
        if (status == UC_ERR_OK && self->phase == PHASE_ENTERING) {
            /* A block that ends at a former exit is still cached, and code has come to lie there.
             */
            close_unicorn(self);
            status = start(self);
        }
        if (status != UC_ERR_OK || self->phase == PHASE_ENTERING || self->phase == PHASE_LOST) {
            fail(self, status);
            return;
        }
        if (self->phase == PHASE_EXECUTING) {
            uint64_t barrier = 0;
            uc_reg_read(self->unicorn, UC_X86_REG_RIP, &barrier);
            nmr_machine_executed(machine, self->pending, barrier);
            nmr_machine_fetch(machine, NMR_ALL_REGISTERS);
            self->pending = nmr_machine_next(machine);
        }
    }
}

static void close_engine(void *state) {
    close_unicorn(state);
    free(state);
}

static void *open_engine(nmr_machine *machine, nmr_error *error) {
    engine *self = calloc(1, sizeof(*self));
    if (self == NULL) {
        nmr_fail_memory(error);
        return NULL;
    }
    self->machine = machine;
    uc_err status = open_unicorn(self);
    if (status != UC_ERR_OK) {
        nmr_fail(error, NMR_ERROR_SYSTEM, "cannot start Unicorn: %s", uc_strerror(status));
        free(self);
        return NULL;
    }
    return self;
}

const nmr_engine nmr_unicorn_engine = {
    .name = "unicorn",
    .open = open_engine,
    .close = close_engine,
    .run = run,
    .fetch = fetch,
};
