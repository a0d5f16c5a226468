/* Disassembly by Capstone, and by Zydis where Capstone cannot be trusted. */
#include "emu/disassemble.h"

#include <stdio.h>
#include <stdlib.h>

#include <Zydis/Zydis.h>
#include <capstone.h>

#include "emu/instruction.h"

struct nmr_disassembler {
    csh capstone;
    cs_insn *scratch;
    ZydisDecoder decoder;
    ZydisFormatter formatter;
};

/* As near to Capstone's text as Zydis comes. */
static const struct {
    ZydisFormatterProperty property;
    ZyanUPointer value;
} FORMAT[] = {
    {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
    {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
    {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
    {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
    {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
};

static void open_zydis(nmr_disassembler *disassembler, bool intel) {
    ZydisFormatter *formatter = &disassembler->formatter;
    ZydisDecoderInit(&disassembler->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(formatter, intel ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, intel);
    for (size_t i = 0; i < sizeof(FORMAT) / sizeof(FORMAT[0]); i++) {
        ZydisFormatterSetProperty(formatter, FORMAT[i].property, FORMAT[i].value);
    }
}

nmr_disassembler *nmr_disassembler_new(bool intel) {
    nmr_disassembler *disassembler = calloc(1, sizeof(*disassembler));
    if (disassembler == NULL) {
        return NULL;
    }
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &disassembler->capstone) != CS_ERR_OK) {
        free(disassembler);
        return NULL;
    }
    cs_option(disassembler->capstone, CS_OPT_SYNTAX,
              intel ? CS_OPT_SYNTAX_INTEL : CS_OPT_SYNTAX_ATT);
    disassembler->scratch = cs_malloc(disassembler->capstone);
    if (disassembler->scratch == NULL) {
        nmr_disassembler_free(disassembler);
        return NULL;
    }
    open_zydis(disassembler, intel);
    return disassembler;
}

void nmr_disassembler_free(nmr_disassembler *disassembler) {
    if (disassembler == NULL) {
        return;
    }
    if (disassembler->scratch != NULL) {
        cs_free(disassembler->scratch, 1);
    }
    cs_close(&disassembler->capstone);
    free(disassembler);
}

static bool capstone_text(nmr_disassembler *disassembler, const uint8_t *bytes, size_t length,
                          uint64_t address, char text[NMR_DISASSEMBLY_SIZE]) {
    cs_insn *result = disassembler->scratch;
    if (!cs_disasm_iter(disassembler->capstone, &bytes, &length, &address, result) || length != 0) {
        return false;
    }
    snprintf(text, NMR_DISASSEMBLY_SIZE, "%s%s%s", result->mnemonic,
             result->op_str[0] == '\0' ? "" : " ", result->op_str);
    return true;
}

size_t nmr_disassemble(nmr_disassembler *disassembler, const uint8_t *bytes, size_t size,
                       uint64_t address, char text[NMR_DISASSEMBLY_SIZE]) {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    nmr_instruction instruction;
    text[0] = '\0';
    if (!nmr_decode(bytes, size, address, &instruction) ||
        ZYAN_FAILED(
            ZydisDecoderDecodeFull(&disassembler->decoder, bytes, size, &decoded, operands))) {
        return 0;
    }
    /* Capstone 4 gives some EVEX forms the wrong operands, and no error. */
    if (decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX &&
        capstone_text(disassembler, bytes, decoded.length, address, text)) {
        return decoded.length;
    }
    ZyanStatus status = ZydisFormatterFormatInstruction(&disassembler->formatter, &decoded,
                                                        operands, decoded.operand_count_visible,
                                                        text, NMR_DISASSEMBLY_SIZE, address, NULL);
    return ZYAN_SUCCESS(status) ? decoded.length : 0;
}
