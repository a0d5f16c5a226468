/* What a replay knows about its nmethod without running it. Text lives as long as the replay. */
#ifndef NMREPLAY_INSPECT_H
#define NMREPLAY_INSPECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nmreplay/replay.h"

typedef enum nmr_source {
    NMR_SOURCE_DEFAULT,
    NMR_SOURCE_INFERRED, /* from the code or the form of the dump */
    NMR_SOURCE_READ,     /* the input states it */
    NMR_SOURCE_GIVEN,    /* the user pinned it */
} nmr_source;

/* One setting of the profile. */
typedef struct nmr_setting {
    const char *key;
    const char *value; /* as `--vm key=value` takes it */
    nmr_source source;
    const char *evidence; /* "+0x1c", or a phrase; NULL unless inferred */
} nmr_setting;

/* A field that the code uses. */
typedef struct nmr_field_use {
    const char *object; /* "this", "arg0.next", a class for statics; "?" when it has no place */
    uint32_t offset;
    const char *name; /* NULL when the input lacks it */
    const char *type; /* "int", "reference", "4 bytes" */
} nmr_field_use;

/* A local that an OSR entry reads. */
typedef struct nmr_local_use {
    uint32_t slot;
    const char *name; /* "this", "local2" */
    const char *type; /* "int", "reference", "int[]", "long or reference" */
} nmr_local_use;

/* What an OSR entry takes from the interpreter. All zero for any other nmethod. */
typedef struct nmr_osr_entry {
    uint32_t max_locals;
    const char *settled_by; /* what shows max_locals; NULL when it is only the least that fits */
    const nmr_local_use *locals;
    size_t local_count;
    size_t monitor_count;
} nmr_osr_entry;

typedef struct nmr_position {
    const char *method; /* NULL when unknown */
    int32_t bci;
    int32_t line; /* 0 when unknown */
} nmr_position;

typedef enum nmr_syntax {
    NMR_SYNTAX_ATT,
    NMR_SYNTAX_INTEL,
} nmr_syntax;

/* One instruction, or a run of bytes that is none. */
typedef struct nmr_line {
    uint32_t offset;
    uint32_t size;
    const uint8_t *bytes;
    const char *text;
    const char *label;        /* "Verified Entry Point"; else NULL */
    const char *block;        /* the name of the block that starts here; else NULL */
    const char *block_note;   /* its successors, and its loop */
    nmr_position position;    /* the innermost Java frame */
    const char *const *notes; /* field, stub, trap, poll, oop map, frames */
    size_t note_count;
} nmr_line;

/* "default", "inferred", "read" or "given". */
const char *nmr_source_name(nmr_source source);

const nmr_nmethod_info *nmr_replay_nmethod(const nmr_replay *replay);
size_t nmr_replay_settings(const nmr_replay *replay, const nmr_setting **settings);
size_t nmr_replay_fields(const nmr_replay *replay, const nmr_field_use **fields);
const nmr_osr_entry *nmr_replay_osr_entry(const nmr_replay *replay);

/* The Java position of the instruction at an offset, as near as the input tells. */
nmr_position nmr_replay_position(const nmr_replay *replay, uint32_t offset);

/* The annotated disassembly, in address order. */
bool nmr_replay_listing(nmr_replay *replay, nmr_syntax syntax, const nmr_line **lines,
                        size_t *count, nmr_error *error);

/* The line that holds an offset, or NULL. */
const nmr_line *nmr_line_at(const nmr_line *lines, size_t count, uint32_t offset);

#endif
