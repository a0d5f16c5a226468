/* A machine with a client that records its callbacks, and stops at the one that it is told to. */
#ifndef NMR_TESTS_EMU_RIG_H
#define NMR_TESTS_EMU_RIG_H

#include "base/buffer.h"
#include "emu/machine.h"

#define CODE UINT64_C(0x7f0012345000)
#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

enum {
    STACK = 0x9000,
    RIG_CODE_SIZE = 64,
    RIG_PAGES = 512,
};

typedef struct rig {
    nmr_arena arena;
    nmr_memory *memory;
    nmr_machine *machine;
    uint8_t marks[RIG_CODE_SIZE];
    nmr_buffer log; /* "before+3 read8@1000 write8@8ff8 stored@8ff8=2a " */
    size_t callbacks;
    size_t stop_at; /* counted from 1 */
    void (*on_mark)(struct rig *self);
} rig;

int rig_set_up(void **state);
int rig_tear_down(void **state);

/* Adds the code at CODE, and then restarts. */
nmr_cpu *rig_load(rig *self, const uint8_t *bytes, size_t size);

/* Resets everything, and sets rip to CODE and rsp to STACK. */
nmr_cpu *rig_restart(rig *self);

nmr_stop rig_run(rig *self, uint64_t budget);

/* Runs, and asserts how it stops, where, and after how many instructions since the reset. */
nmr_stop rig_expect(rig *self, nmr_stop_kind kind, uint64_t rip, uint64_t instructions);

#endif
