/* The replay of the instruction at which a JVM crashed, from its log, and what it means in Java. */
#ifndef NMREPLAY_CRASH_H
#define NMREPLAY_CRASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nmreplay/error.h"
#include "nmreplay/inspect.h"
#include "nmreplay/program.h"

/* Where the JVM was. The first three are code that it generated, and only they are replayed. */
typedef enum nmr_crash_place {
    NMR_CRASH_IN_COMPILED_CODE,
    NMR_CRASH_IN_STUB,
    NMR_CRASH_IN_INTERPRETER,
    NMR_CRASH_IN_NATIVE_CODE,
    NMR_CRASH_IN_COMPILER,
    NMR_CRASH_IN_COLLECTOR,
    NMR_CRASH_IN_VM,
    NMR_CRASH_OUT_OF_MEMORY,
    NMR_CRASH_INTERNAL_ERROR,
    NMR_CRASH_PLACE_UNKNOWN,
} nmr_crash_place;

/* The likely cause. It is a judgement, and is made only of a fault that was reproduced. */
typedef enum nmr_crash_kind {
    NMR_CRASH_UNKNOWN,
    NMR_CRASH_OUT_OF_BOUNDS,
    NMR_CRASH_NULL,
    NMR_CRASH_NATIVE_MEMORY,
    NMR_CRASH_NON_OOP,
    NMR_CRASH_MAPPED_FILE,
    NMR_CRASH_STACK_OVERFLOW,
    NMR_CRASH_MISALIGNED,
    NMR_CRASH_DIVISION,
    NMR_CRASH_HALT,
    NMR_CRASH_ILLEGAL_INSTRUCTION,
} nmr_crash_kind;

typedef struct nmr_crash_fault {
    bool has_pc;
    bool has_address;
    uint64_t pc;
    uint64_t address;
} nmr_crash_fault;

/* A branch that every way to the fault passes. */
typedef struct nmr_crash_guard {
    uint64_t pc;
    bool taken;
    const char *code;      /* "cmp edx, r8d; jge 0x..." */
    const char *condition; /* what held, with the values that are known; NULL for no compare */
} nmr_crash_guard;

typedef struct nmr_crash_object {
    uint64_t address;
    const char *class_name; /* NULL when unknown */
    int64_t length;         /* of an array; else -1 */
    int64_t offset;         /* of the access, in bytes */
    bool has_index;
    int64_t index;
    const char *field; /* NULL when unknown */
} nmr_crash_object;

typedef struct nmr_sentences {
    const char *const *items;
    size_t count;
} nmr_sentences;

/* Strings and pointers are NULL where the log does not tell. */
typedef struct nmr_crash {
    nmr_crash_place place;
    const char *signal;
    const char *thread;
    nmr_crash_fault reported;

    const char *method; /* the compiled method that crashed */
    nmr_compiler compiler;
    int64_t id; /* -1 when unknown */
    bool osr;
    uint64_t code; /* where its offsets count from; 0 when unknown */

    const char *instruction;
    nmr_crash_fault fault; /* of the replay */
    bool reproduced;

    /* Innermost first, with a bci of -1 where it is unknown. */
    const nmr_position *frames; /* the method and those inlined into it, at the nearest bci */
    size_t frame_count;
    const nmr_position *callers; /* the Java frames below, as the log lists them */
    size_t caller_count;

    nmr_crash_kind kind;
    const nmr_crash_object *object;
    const nmr_crash_guard *guards; /* in the order in which they ran */
    size_t guard_count;

    const char *explanation; /* a sentence or two on each line */
    nmr_sentences unknown;   /* what could not be known, and what was assumed in its place */
    nmr_sentences advice;
} nmr_crash;

typedef struct nmr_crash_options {
    const char *engine; /* NULL for the reference engine */
    nmr_syntax syntax;
} nmr_crash_options;

/* The path "-" is standard input. Fails for a file that is no crash log of an x86-64 JVM. */
nmr_crash *nmr_crash_explain(const char *path, const nmr_crash_options *options, nmr_error *error);
void nmr_crash_free(nmr_crash *crash);

/* "compiled", "native", "out_of_memory"; "out_of_bounds", "non_oop". */
const char *nmr_crash_place_name(nmr_crash_place place);
const char *nmr_crash_kind_name(nmr_crash_kind kind);

#endif
