/* The text of an instruction, for people. */
#ifndef NMR_EMU_DISASSEMBLE_H
#define NMR_EMU_DISASSEMBLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct nmr_disassembler nmr_disassembler;

enum {
    NMR_DISASSEMBLY_SIZE = 200,
};

/* AT&T syntax unless `intel`. NULL when memory is short. */
nmr_disassembler *nmr_disassembler_new(bool intel);
void nmr_disassembler_free(nmr_disassembler *disassembler);

/* Writes the first instruction of the bytes and returns its length, or 0 if there is none. */
size_t nmr_disassemble(nmr_disassembler *disassembler, const uint8_t *bytes, size_t size,
                       uint64_t address, char text[NMR_DISASSEMBLY_SIZE]);

#endif
