/* Single instructions, through Zydis's encoder. */
#include "tests/emu/encode.h"

#include "tests/unit.h"

enum {
    HLT = 0xf4,
};

ZydisEncoderRequest encode_begin(ZydisMnemonic mnemonic) {
    return (ZydisEncoderRequest){.machine_mode = ZYDIS_MACHINE_MODE_LONG_64, .mnemonic = mnemonic};
}

void encode_register(ZydisEncoderRequest *request, ZydisRegister reg) {
    request->operands[request->operand_count++] =
        (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = reg};
}

void encode_immediate(ZydisEncoderRequest *request, uint8_t value) {
    request->operands[request->operand_count++] =
        (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.u = value};
}

void encode_memory(ZydisEncoderRequest *request, uint16_t size) {
    request->operands[request->operand_count++] = (ZydisEncoderOperand){
        .type = ZYDIS_OPERAND_TYPE_MEMORY,
        .mem = {.base = ZYDIS_REGISTER_RSI, .size = size},
    };
}

nmr_cpu *encode_load(void **state, const ZydisEncoderRequest *request) {
    uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE + 1];
    ZyanUSize size = NMR_MAX_INSTRUCTION_SIZE;
    if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(request, bytes, &size))) {
        fail_msg("%s has no such encoding", ZydisMnemonicGetString(request->mnemonic));
    }
    bytes[size] = HLT;
    rig_tear_down(state);
    assert_int_equal(rig_set_up(state), 0);
    nmr_cpu *cpu = rig_load(*state, bytes, size + 1);
    cpu->gpr[NMR_RSI] = ENCODED_DATA;
    return cpu;
}

const nmr_cpu *encode_run(rig *self) {
    assert_int_equal(rig_run(self, 2).kind, NMR_STOP_HALT);
    return nmr_machine_cpu(self->machine);
}
