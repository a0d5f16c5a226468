/* The recording client. */
#include "tests/emu/rig.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tests/unit.h"

static nmr_verdict verdict(rig *self) {
    return ++self->callbacks == self->stop_at ? NMR_VERDICT_STOP : NMR_VERDICT_PROCEED;
}

static nmr_verdict on_before(void *context, const nmr_instruction *instruction) {
    rig *self = context;
    nmr_buffer_format(&self->log, "before+%" PRIu64 " ", instruction->address - CODE);
    if (self->on_mark != NULL) {
        self->on_mark(self);
    }
    return verdict(self);
}

static nmr_verdict on_access(void *context, const nmr_instruction *instruction,
                             const nmr_access *access) {
    (void)instruction;
    rig *self = context;
    nmr_buffer_format(&self->log, "%s%s%" PRIu32 "@%" PRIx64 " ", access->read ? "read" : "",
                      access->write ? "write" : "", access->size, access->address);
    return verdict(self);
}

static nmr_verdict on_stored(void *context, const nmr_instruction *instruction,
                             const nmr_access *access) {
    (void)instruction;
    rig *self = context;
    nmr_buffer_format(&self->log, "stored@%" PRIx64 "=%" PRIx64 " ", access->address,
                      nmr_memory_load(self->memory, access->address, access->size));
    return verdict(self);
}

int rig_set_up(void **state) {
    nmr_error error;
    rig *self = calloc(1, sizeof(*self));
    *state = self;
    if (self == NULL) {
        return -1;
    }
    self->memory = nmr_memory_new((uint64_t)RIG_PAGES * NMR_PAGE_SIZE);
    self->machine = nmr_machine_new(NULL, self->memory, &error);
    return self->machine == NULL ? -1 : 0;
}

int rig_tear_down(void **state) {
    rig *self = *state;
    nmr_machine_free(self->machine);
    nmr_memory_free(self->memory);
    nmr_arena_free(&self->arena);
    free(self);
    return 0;
}

nmr_cpu *rig_load(rig *self, const uint8_t *bytes, size_t size) {
    nmr_error error;
    assert_true(size <= RIG_CODE_SIZE);
    assert_true(nmr_machine_add_code(self->machine, CODE, bytes, size, self->marks, &error));
    return rig_restart(self);
}

nmr_cpu *rig_restart(rig *self) {
    nmr_arena_reset(&self->arena);
    self->log = (nmr_buffer){.arena = &self->arena};
    self->callbacks = 0;
    nmr_memory_reset(self->memory);
    nmr_machine_reset(self->machine);
    nmr_cpu *cpu = nmr_machine_edit_cpu(self->machine);
    cpu->rip = CODE;
    cpu->gpr[NMR_RSP] = STACK;
    return cpu;
}

nmr_stop rig_run(rig *self, uint64_t budget) {
    nmr_machine_client client = {on_before, on_access, on_stored, self};
    return nmr_machine_run(self->machine, &client, budget);
}

nmr_stop rig_expect(rig *self, nmr_stop_kind kind, uint64_t rip, uint64_t instructions) {
    nmr_stop stop = rig_run(self, instructions + 1);
    assert_int_equal(stop.kind, kind);
    assert_int_equal(nmr_machine_cpu(self->machine)->rip, rip);
    assert_int_equal(nmr_machine_instructions(self->machine), instructions);
    return stop;
}
