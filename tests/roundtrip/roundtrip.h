/* The parts of the round trip from real bytes, through a disassembler's text, back to bytes. */
#ifndef NMR_TESTS_ROUNDTRIP_ROUNDTRIP_H
#define NMR_TESTS_ROUNDTRIP_ROUNDTRIP_H

#include "base/text.h"
#include "loader/nmethod.h"

/* The code of many nmethods end to end, so that a disassembler starts once for them all. */
typedef struct batch {
    uint64_t address;
    uint8_t *code;
    size_t size;
} batch;

typedef struct row {
    uint64_t address;
    nmr_text text;
} row;

typedef NMR_ARRAY(row) rows;

typedef struct dialect {
    const char *name;
    /* The program and its options; none for Capstone, which is a library. */
    const char *command[6];
    bool intel;
} dialect;

/* disassemblers.c. False, with a message on standard error, when the disassembler fails. */
bool disassemble_batch(const dialect *dialect, const batch *batch, nmr_arena *arena, rows *result);

/* equivalence.c. Whether two instructions have one length and one effect. */
bool are_equivalent(const uint8_t *first, const uint8_t *second, size_t size);

#endif
