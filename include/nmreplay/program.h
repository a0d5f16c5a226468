/* A program: the nmethods of one input, read as a stream so that a log may have any size. */
#ifndef NMREPLAY_PROGRAM_H
#define NMREPLAY_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nmreplay/error.h"

typedef struct nmr_program nmr_program;

/* Immutable, and independent of the program that it came from. */
typedef struct nmr_nmethod nmr_nmethod;

typedef enum nmr_compiler {
    NMR_COMPILER_UNKNOWN,
    NMR_COMPILER_C1,
    NMR_COMPILER_C2,
    NMR_COMPILER_JVMCI,
    NMR_COMPILER_NATIVE,
} nmr_compiler;

typedef struct nmr_nmethod_info {
    size_t index;          /* position in the input, from 0 */
    int64_t id;            /* compile id; -1 when the input has none */
    const char *method;    /* pkg.Class::name */
    const char *signature; /* JVM descriptor; NULL when the input lacks it */
    nmr_compiler compiler;
    int32_t tier; /* 0 to 4; where not printed, 1 for C1 and 4 for C2 and JVMCI */
    bool osr;
    int32_t osr_bci;    /* where an OSR nmethod is entered; -1 when unknown, and for any other */
    bool complete;      /* a header and all of the main code */
    const char *defect; /* why it is not complete; else NULL */
    bool damaged;       /* the defect is worse than missing code, so it cannot be run at all */
    uint64_t address;   /* of the first instruction; offsets count from here */
    uint32_t code_size; /* main and stub code */
    const char *file;
    uint64_t line;        /* of the header */
    uint64_t defect_line; /* where the defect shows */
} nmr_nmethod_info;

/* All zero selects everything. */
typedef struct nmr_selector {
    const char *method; /* Class::method; `*` is a wildcard, and the package is optional */
    bool by_id;
    int64_t id;
    bool by_index;
    size_t index;
} nmr_selector;

/* The path "-" is standard input. */
nmr_program *nmr_program_open(const char *path, nmr_error *error);

/* The text must outlive the program. `name` stands for the file in errors. */
nmr_program *nmr_program_open_text(const char *name, const char *text, size_t size,
                                   nmr_error *error);

/* Takes the file as the bare bytes of one static method, entered at its first byte. */
nmr_program *nmr_program_open_raw(const char *path, nmr_error *error);

void nmr_program_close(nmr_program *program);

/*
 * Gives the next nmethod, which the caller frees, or NULL at the end. An input with no nmethod at
 * all is an error that names the JVM flags which print one.
 */
bool nmr_program_next(nmr_program *program, nmr_nmethod **nmethod, nmr_error *error);

/*
 * Reads the rest of the input and gives one nmethod, which the caller frees. Of several matches it
 * takes the last non-OSR one of the highest tier, and a complete one before any other. No match is
 * an error.
 */
nmr_nmethod *nmr_program_select(nmr_program *program, const nmr_selector *selector,
                                size_t *match_count, nmr_error *error);

bool nmr_selector_matches(const nmr_selector *selector, const nmr_nmethod_info *info);

const nmr_nmethod_info *nmr_nmethod_describe(const nmr_nmethod *nmethod);
void nmr_nmethod_free(nmr_nmethod *nmethod);

/* "c1", "c2", "jvmci", "native" or "unknown". */
const char *nmr_compiler_name(nmr_compiler compiler);

#endif
