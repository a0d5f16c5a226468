/* The host memory behind guest memory, for the machine and its engines. */
#ifndef NMR_EMU_BACKING_H
#define NMR_EMU_BACKING_H

#include "emu/memory.h"

/* The address space is a row of windows, each of which is contiguous on the host. */
enum {
    NMR_WINDOW_BITS = 30,
    NMR_WINDOW_COUNT = 1 << (47 - NMR_WINDOW_BITS),
};

#define NMR_WINDOW_SIZE (UINT64_C(1) << NMR_WINDOW_BITS)

/* The bytes of a window, mapped on first use. NULL, and exhausted, when the host refuses. */
uint8_t *nmr_memory_window(nmr_memory *memory, size_t index);

/* Changes when a reset gives windows back to the host, which ends the life of their pointers. */
uint64_t nmr_memory_generation(const nmr_memory *memory);

/* Counts a range as written, ahead of a write through a window. False when memory is exhausted. */
bool nmr_memory_claim(nmr_memory *memory, uint64_t address, uint64_t size);

/* Writes bytes that every reset restores, and returns the memory's own copy of them, or NULL. */
const uint8_t *nmr_memory_pin(nmr_memory *memory, uint64_t address, const uint8_t *bytes,
                              size_t size);

#endif
