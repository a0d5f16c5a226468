/* Saying why an input gave no code that can be replayed, and what to do about it. */
#ifndef NMR_LOADER_READ_REFUSAL_REFUSAL_H
#define NMR_LOADER_READ_REFUSAL_REFUSAL_H

#include "loader/read/refusal/machine.h"
#include "loader/read/source/lines.h"

/* What an input may be instead, the most telling first. */
typedef enum nmr_sign {
    NMR_SIGN_CRASH_LOG,
    NMR_SIGN_NO_ADDRESSES,
    NMR_SIGN_NO_DISASSEMBLER,
    NMR_SIGN_HEADER,
    NMR_SIGN_BYTECODE,
    NMR_SIGN_LOCKED_OPTION,
    NMR_SIGN_OTHER_JVM,
    NMR_SIGN_COMMAND,
    NMR_SIGN_COMPILATIONS,
    NMR_SIGN_TEXT,
    NMR_SIGN_COUNT,
} nmr_sign;

/* Start with all zero. */
typedef struct nmr_signs {
    nmr_processor_clues processor;
    uint64_t first_lines[NMR_SIGN_COUNT]; /* 0 for a sign that was not seen */
    char class_name[512];                 /* the first that is declared */
} nmr_signs;

/* For nmr_lines, with an nmr_signs as the watcher. */
void nmr_note_signs(void *watcher, nmr_text line, uint64_t number);

/* Both return false. The first is for clues that nmr_processor_refusal has a refusal for. */
bool nmr_refuse_processor(const nmr_processor_clues *clues, const char *file, nmr_error *error);
bool nmr_refuse_input(const nmr_signs *signs, const nmr_lines *lines, nmr_error *error);

#endif
