/* Seeded instructions and states. Encodings come from a walk of the opcode space, not from a list.
 */
#ifndef NMR_TESTS_EMU_SAMPLE_H
#define NMR_TESTS_EMU_SAMPLE_H

#include "emu/forms/form.h"
#include "tests/emu/native.h"

/* Code under test lies in the middle of a slot of int3, into which its branches go. */
enum {
    SLOT_SIZE = 1024,
    SLOT_ENTRY = 128,
};

typedef struct sample {
    uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE];
    nmr_instruction instruction;
    const nmr_form *form;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} sample;

uint64_t random_below(uint64_t *seed, uint64_t bound);

/* The number of combinations of encoding, prefix, width, map, opcode and ModRM class. */
size_t sample_space(void);

/* Fills in the other bits of one combination. False unless the product supports the result. */
bool sample_draw(uint64_t *seed, size_t combination, sample *drawn);

/* Moves it to an address, and aims its displacement at the data and its branch into the slot. */
void sample_place(uint64_t *seed, sample *placed, uint64_t address);

/* An address in the data with room on both sides, which is more often aligned than not. */
uint64_t sample_data_address(uint64_t *seed);

void sample_state(uint64_t *seed, test_state *state);

/* Makes a state safe for the sample on the host, and likely to reach its rare cases. */
void sample_fit_state(uint64_t *seed, const sample *placed, test_state *state);

#endif
