/* The column of bytes that some disassemblers print before an instruction. */
#ifndef NMR_LOADER_READ_TEXT_COLUMN_H
#define NMR_LOADER_READ_TEXT_COLUMN_H

#include <Zydis/Zydis.h>

#include "base/text.h"

/* It may stop before the instruction does. */
typedef struct nmr_byte_column {
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    uint8_t count;
} nmr_byte_column;

/* Consumes `48 83 ec 18`, `4883ec18` or `4883 ec18 |`. Empty where there is none. */
nmr_byte_column nmr_take_byte_column(nmr_text *text);

#endif
