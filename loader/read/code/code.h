/* What is learnt by decoding a draft's code. The steps run in this order. */
#ifndef NMR_LOADER_READ_CODE_CODE_H
#define NMR_LOADER_READ_CODE_CODE_H

#include "emu/instruction.h"
#include "loader/read/listing/draft.h"

/* Divides every byte between instructions and holes. */
void nmr_find_instructions(nmr_draft *draft);

/* Moves each note from its row to its exact offset. */
void nmr_place_notes(nmr_draft *draft);

/* Sets the compiler and the tier, where they are unknown and the code shows them clearly. */
void nmr_find_compiler(nmr_draft *draft);

/* Recovers what went with the labels that were not printed. */
void nmr_find_entries(nmr_draft *draft);

/* False when no instruction starts at the offset, which may be any number. */
bool nmr_draft_instruction(const nmr_draft *draft, uint32_t offset, nmr_instruction *instruction);

#endif
