/* The executable ranges, and their instructions, each decoded when control first comes near it. */
#ifndef NMR_EMU_CODE_H
#define NMR_EMU_CODE_H

#include "base/arena.h"
#include "emu/forms/form.h"

#define NMR_NO_BARRIER UINT64_MAX

typedef struct nmr_decoded nmr_decoded;

struct nmr_decoded {
    nmr_instruction instruction;
    bool valid;           /* otherwise the bytes are no instruction */
    const nmr_form *form; /* NULL when it is not supported */
    const uint8_t *mark;  /* the client's, or NULL */
    bool accesses_memory;
    /*
     * Where the straight line from here runs into something that must not even be looked at by an
     * engine that translates ahead: unsupported or undecodable bytes, or the end of the code.
     * NMR_NO_BARRIER when a control transfer or a halt comes first.
     */
    uint64_t barrier;
    bool leads_to_open_code; /* a direct branch or jump: no successor of it has a barrier */
    nmr_decoded *next;       /* the next of the straight line, if any */
};

typedef struct nmr_code_range {
    uint64_t address;
    size_t size;
    const uint8_t *bytes;
    const uint8_t *marks;
    nmr_decoded **decoded; /* by offset */
} nmr_code_range;

/* All zero is empty. */
typedef struct nmr_code {
    nmr_arena arena;
    NMR_ARRAY(nmr_code_range) ranges; /* in order of address */
} nmr_code;

bool nmr_code_add(nmr_code *code, nmr_memory *memory, uint64_t address, const uint8_t *bytes,
                  size_t size, const uint8_t *marks, nmr_error *error);
void nmr_code_free(nmr_code *code);

bool nmr_code_overlaps(const nmr_code *code, uint64_t address, uint64_t size);

/* NULL outside the code, and when host memory is short. */
nmr_decoded *nmr_code_at(nmr_code *code, uint64_t address);

/* Whether an engine may take a direct branch or jump by itself, whichever way it goes. */
bool nmr_code_is_open_after(nmr_code *code, nmr_decoded *transfer);

#endif
