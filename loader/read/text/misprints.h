/* Well-formed text that a disassembler is known to print for another instruction. */
#ifndef NMR_LOADER_READ_TEXT_MISPRINTS_H
#define NMR_LOADER_READ_TEXT_MISPRINTS_H

#include "loader/read/text/encode.h"

typedef enum nmr_printer {
    NMR_PRINTER_UNKNOWN, /* as when a paste has squeezed the white space */
    NMR_PRINTER_FCML,
    NMR_PRINTER_CAPSTONE,
    NMR_PRINTER_OTHER,
} nmr_printer;

/* The disassembler that the layout of one instruction's text shows. */
nmr_printer nmr_printer_shown(nmr_text text);

typedef struct nmr_encoded {
    const nmr_statement *statement;
    uint64_t address;
    const uint8_t *bytes;
    uint32_t length;
} nmr_encoded;

/* Why the statement may not be what the JVM emitted, or NULL. */
const char *nmr_misprint_in(nmr_encoder *encoder, nmr_printer printer, const nmr_encoded *encoded);

#endif
