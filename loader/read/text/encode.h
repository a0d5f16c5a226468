/* Encoding a statement to exactly the bytes that it has room for. */
#ifndef NMR_LOADER_READ_TEXT_ENCODE_H
#define NMR_LOADER_READ_TEXT_ENCODE_H

#include "emu/disassemble.h"
#include "loader/read/text/statement.h"

typedef struct nmr_encoder {
    nmr_vocabulary vocabulary;
    ZydisDecoder decoder;
    nmr_disassembler *checker;
} nmr_encoder;

/* False when memory is short. Close it either way. */
bool nmr_encoder_open(nmr_encoder *encoder, nmr_arena *arena);
void nmr_encoder_close(nmr_encoder *encoder);

/*
 * Writes `length` bytes that a second decoder reads back as the same statement. Only real encodings
 * are used, never padding: a length that none of them has means that the text is not all there.
 */
bool nmr_encode(nmr_encoder *encoder, const nmr_statement *statement, uint64_t address,
                uint32_t length, uint8_t *bytes);

/* Bit n is set when the statement has an encoding of n bytes. */
uint32_t nmr_encodable_lengths(nmr_encoder *encoder, const nmr_statement *statement,
                               uint64_t address);

/* Whether a second decoder reads these bytes as the statement. */
bool nmr_bytes_agree(nmr_encoder *encoder, const nmr_statement *statement, uint64_t address,
                     uint32_t length, const uint8_t *bytes);

#endif
