/* What a log states about its JVM, and what the form of a listing implies about it. */
#ifndef NMR_LOADER_READ_FRAME_FACTS_H
#define NMR_LOADER_READ_FRAME_FACTS_H

#include "base/text.h"
#include "loader/nmethod.h"

/* Zero and NULL mean unknown. The strings are literals. */
typedef struct nmr_stated_facts {
    int32_t jdk;
    const char *gc;
    const char *os;
    const char *compressed_oops;
} nmr_stated_facts;

/* Marks of a listing's form that its nmethod does not keep. */
typedef enum nmr_clue {
    NMR_CLUE_SCOPES_DATA = 1 << 0,
    NMR_CLUE_IMMUTABLE_DATA = 1 << 1,
    NMR_CLUE_MUTABLE_DATA = 1 << 2,
    NMR_CLUE_POST_CALL_NOP = 1 << 3,
    NMR_CLUE_NULLPTR = 1 << 4,
    NMR_CLUE_MUTABLE_OOP_MAP = 1 << 5,
    NMR_CLUE_UNSPACED_OOP_MAP = 1 << 6,
    NMR_CLUE_FIRST_ARGUMENT_RSI = 1 << 7,
    NMR_CLUE_FIRST_ARGUMENT_RDX = 1 << 8,
    NMR_CLUE_METHOD_WITHOUT_POINTER = 1 << 9,
    NMR_CLUE_DECODING_LINE = 1 << 10,
    NMR_CLUE_RANGE_LINE = 1 << 11,
    NMR_CLUE_BYTECODE_WITHOUT_FLAGS = 1 << 12,
} nmr_clue;

/* Learns from a line outside any listing. A later statement replaces an earlier one. */
void nmr_read_stated_facts(nmr_stated_facts *facts, nmr_text line);

void nmr_add_vm_facts(nmr_nmethod *nmethod, const nmr_stated_facts *stated, uint32_t clues);

#endif
