/* The host CPU as an oracle: it runs test code natively, from a given state to the first signal. */
#ifndef NMR_TESTS_EMU_NATIVE_H
#define NMR_TESTS_EMU_NATIVE_H

#include <Zydis/Zydis.h>

#include "emu/machine.h"

/* Low enough for absolute addressing. The data straddles two windows of guest memory. */
enum {
    NATIVE_CODE = 0x3f000000,
    NATIVE_CODE_SIZE = 0x100000,
    NATIVE_DATA = 0x40000000 - 512,
    NATIVE_DATA_SIZE = 1024,
};

typedef struct test_state {
    nmr_cpu cpu;
    uint8_t data[NATIVE_DATA_SIZE];
} test_state;

/* False where the host cannot be an oracle. */
bool native_open(void);

bool native_has(ZydisISAExt extension);

/* Also knows the subsets of AVX-512. */
bool native_runs(const ZydisDecodedInstruction *decoded);

/* How many bytes of a vector register the host has. It leaves the others as they are. */
size_t native_vector_size(void);

/* The host's view of an address in the code or the data. */
uint8_t *native_bytes(uint64_t address);

/* Tells a signal as the machine would: int3 is a halt. SIGILL is NMR_STOP_UNDECODABLE. */
nmr_stop_kind native_run(test_state *state);

#endif
