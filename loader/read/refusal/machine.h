/* Telling which processor a listing is for, which the listing itself seldom says. */
#ifndef NMR_LOADER_READ_REFUSAL_MACHINE_H
#define NMR_LOADER_READ_REFUSAL_MACHINE_H

#include "base/text.h"

typedef enum nmr_processor {
    NMR_PROCESSOR_X86_64,
    NMR_PROCESSOR_X86_32,
    NMR_PROCESSOR_AARCH64,
    NMR_PROCESSOR_ARM_32,
    NMR_PROCESSOR_RISC_V,
    NMR_PROCESSOR_POWER,
    NMR_PROCESSOR_S390,
    NMR_PROCESSOR_LOONGARCH,
    NMR_PROCESSOR_SPARC,
    NMR_PROCESSOR_UNKNOWN,
} nmr_processor;

/* Start with all zero. */
typedef struct nmr_processor_clues {
    uint64_t weights[NMR_PROCESSOR_UNKNOWN];
    uint64_t first_lines[NMR_PROCESSOR_UNKNOWN];
    uint32_t last_bytes; /* of hex rows */
    bool settled;        /* for x86-64, after which lines cost nothing */
} nmr_processor_clues;

void nmr_weigh_processor(nmr_processor_clues *clues, nmr_text line, uint64_t number);

/* No one clue from the code is enough to call it foreign. */
nmr_processor nmr_likely_processor(const nmr_processor_clues *clues);

/* Why code for that processor is refused; NULL for x86-64 and when it is unknown. */
const char *nmr_processor_refusal(nmr_processor processor);

#endif
