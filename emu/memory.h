/*
 * Guest memory: a sparse 47-bit address space that reads as zero until it is written. It has no
 * permissions, because the machine's client rules on each access.
 */
#ifndef NMR_EMU_MEMORY_H
#define NMR_EMU_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NMR_ADDRESS_LIMIT (UINT64_C(1) << 47)
#define NMR_DEFAULT_MEMORY_LIMIT (UINT64_C(1) << 30)

enum {
    NMR_PAGE_SIZE = 4096,
};

typedef struct nmr_memory nmr_memory;

/* `limit` bounds the bytes of the pages that are written between two resets. */
nmr_memory *nmr_memory_new(uint64_t limit);
void nmr_memory_free(nmr_memory *memory);

/* Zeroes what was written, in time proportional to it. The machine's code stays. */
void nmr_memory_reset(nmr_memory *memory);

/* Set once a write was dropped, for the limit or for lack of host memory; cleared by a reset. */
bool nmr_memory_exhausted(const nmr_memory *memory);

/* Addresses from NMR_ADDRESS_LIMIT up read as zero, and a write there is dropped. */
void nmr_memory_read(const nmr_memory *memory, uint64_t address, void *bytes, size_t size);
void nmr_memory_write(nmr_memory *memory, uint64_t address, const void *bytes, size_t size);
void nmr_memory_fill(nmr_memory *memory, uint64_t address, uint8_t byte, uint64_t size);

/* A little-endian integer of 1 to 8 bytes, zero-extended. */
uint64_t nmr_memory_load(const nmr_memory *memory, uint64_t address, uint32_t size);
void nmr_memory_store(nmr_memory *memory, uint64_t address, uint32_t size, uint64_t bits);

/* The first address in [from, to) on a page that was written, or `to`: all before it is zero. */
uint64_t nmr_memory_next_written(const nmr_memory *memory, uint64_t from, uint64_t to);

#endif
