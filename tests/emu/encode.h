/* Running one instruction that a test spells out by its mnemonic and operands. */
#ifndef NMR_TESTS_EMU_ENCODE_H
#define NMR_TESTS_EMU_ENCODE_H

#include <Zydis/Zydis.h>

#include "tests/emu/rig.h"

enum {
    ENCODED_DATA = 0x1000,
};

ZydisEncoderRequest encode_begin(ZydisMnemonic mnemonic);
void encode_register(ZydisEncoderRequest *request, ZydisRegister reg);
void encode_immediate(ZydisEncoderRequest *request, uint8_t value);

/* Memory at ENCODED_DATA. */
void encode_memory(ZydisEncoderRequest *request, uint16_t size);

/* Replaces the rig with a fresh one that holds the instruction and a hlt. */
nmr_cpu *encode_load(void **state, const ZydisEncoderRequest *request);

/* Runs the instruction, and asserts that it completes. */
const nmr_cpu *encode_run(rig *self);

#endif
