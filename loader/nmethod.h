/*
 * An nmethod as every reader yields it. Nothing here tells which dialect it came from.
 *
 * Offsets count from `info.address`, are exact even where the dump rounded them, and each array is
 * sorted by them. Class names are dotted, as Java source writes them with `$` kept:
 * `java.util.Map$Entry`, `int[]`, `java.lang.Object[][]`.
 */
#ifndef NMR_LOADER_NMETHOD_H
#define NMR_LOADER_NMETHOD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "nmreplay/program.h"

#define NMR_NO_OFFSET UINT32_MAX

enum {
    NMR_MAX_NMETHOD_SIZE = 16 << 20,
};

typedef enum nmr_relocation_kind {
    NMR_RELOCATION_RUNTIME_CALL,
    NMR_RELOCATION_STATIC_CALL,
    NMR_RELOCATION_VIRTUAL_CALL,
    NMR_RELOCATION_OPT_VIRTUAL_CALL,
    NMR_RELOCATION_STATIC_STUB,
    NMR_RELOCATION_POLL,
    NMR_RELOCATION_POLL_RETURN,
    NMR_RELOCATION_OOP,
    NMR_RELOCATION_CLASS,    /* metadata that is a Klass, full or narrow */
    NMR_RELOCATION_METADATA, /* any other: a Method, a MethodData, null */
    NMR_RELOCATION_EXTERNAL_WORD,
    NMR_RELOCATION_INTERNAL_WORD, /* section_word too */
    NMR_RELOCATION_BARRIER,
    NMR_RELOCATION_OTHER,
} nmr_relocation_kind;

/* A constant object, as far as its printed form tells. */
typedef struct nmr_constant_oop {
    uint64_t address;       /* 0 for null, and when it was not printed */
    const char *class_name; /* NULL for null */
    const char *mirror_of;  /* for a java.lang.Class: the class whose statics it holds */
    const char *string;     /* for a java.lang.String: its text in UTF-8 */
} nmr_constant_oop;

typedef struct nmr_relocation {
    uint32_t offset; /* of the instruction */
    nmr_relocation_kind kind;
    const char *name;     /* the stub as printed, the class, or the metadata's text; or NULL */
    nmr_constant_oop oop; /* for NMR_RELOCATION_OOP */
} nmr_relocation;

typedef enum nmr_location_kind {
    NMR_LOCATION_GPR,
    NMR_LOCATION_VECTOR,
    NMR_LOCATION_STACK,
} nmr_location_kind;

typedef struct nmr_location {
    nmr_location_kind kind;
    int32_t index; /* the register's number, or bytes from rsp with the frame built */
} nmr_location;

typedef enum nmr_oop_kind {
    NMR_OOP_FULL,
    NMR_OOP_NARROW,
    NMR_OOP_DERIVED,
    NMR_OOP_CALLEE_SAVED,
} nmr_oop_kind;

typedef struct nmr_oop_map_entry {
    nmr_location location;
    nmr_oop_kind kind;
    nmr_location base; /* of a derived pointer, or the register that was saved */
} nmr_oop_map_entry;

/*
 * At the return address of a call, or at the first byte of a loop poll. For an athrow, C1 puts it
 * at the `mov rdx, pc` before its call to the runtime.
 */
typedef struct nmr_oop_map {
    uint32_t offset;
    NMR_ARRAY(nmr_oop_map_entry) entries;
} nmr_oop_map;

typedef enum nmr_scope_value_kind {
    NMR_SCOPE_DEAD, /* also the second slot of a long or double */
    NMR_SCOPE_LOCATION,
    NMR_SCOPE_CONSTANT,
    NMR_SCOPE_OOP,
    NMR_SCOPE_OPAQUE, /* present, in a form that is not rebuilt: a scalar-replaced object */
} nmr_scope_value_kind;

typedef enum nmr_scope_type {
    NMR_SCOPE_INT, /* or a float, where the input does not tell them apart */
    NMR_SCOPE_LONG,
    NMR_SCOPE_FLOAT,
    NMR_SCOPE_DOUBLE,
    NMR_SCOPE_REFERENCE,
    NMR_SCOPE_NARROW_REFERENCE,
} nmr_scope_type;

/* One JVM slot. A long or double is in the first of its two. */
typedef struct nmr_scope_value {
    nmr_scope_value_kind kind;
    nmr_scope_type type;
    nmr_location location;
    uint64_t bits;
    nmr_constant_oop oop;
} nmr_scope_value;

typedef NMR_ARRAY(nmr_scope_value) nmr_scope_values;

typedef struct nmr_scope_frame {
    const char *method; /* pkg.Class::name */
    int32_t bci;
    int32_t line; /* 0 when unknown */
    bool has_values;
    nmr_scope_values locals;
    nmr_scope_values stack;
} nmr_scope_frame;

/*
 * A PcDesc. With an oop map at its offset it is a safepoint. Without one it describes the code that
 * ends at its offset.
 */
typedef struct nmr_scope {
    uint32_t offset;
    /* Where a rounded note fits several instruction ends: the last of them, `offset` being the
     * first. Otherwise equal to `offset`. */
    uint32_t latest_offset;
    const char *bytecode; /* "getfield", "invokestatic"; NULL when unknown */
    const char *operand;  /* the field's or callee's name as printed; or NULL */
    bool reexecute;
    NMR_ARRAY(nmr_scope_frame) frames; /* innermost first */
} nmr_scope;

typedef struct nmr_implicit_check {
    uint32_t offset;
    uint32_t target; /* NMR_NO_OFFSET when the fault deoptimises instead */
} nmr_implicit_check;

/* A block as the compiler names it. */
typedef struct nmr_block_note {
    uint32_t offset;
    const char *name;
    NMR_ARRAY(const char *) successors;
} nmr_block_note;

/* The compiler's word that an instruction accesses a field. */
typedef struct nmr_field_note {
    uint32_t offset;
    const char *holder;
    const char *name;
    int32_t displacement; /* that the note prints beside the real instruction; else 0 */
} nmr_field_note;

/* The compiler's word on the trap that a call takes. */
typedef struct nmr_trap_note {
    uint32_t offset;
    const char *reason;
    const char *action;
} nmr_trap_note;

/* Bytes that are not known to be the real code. Reaching one ends a run. */
typedef struct nmr_hole {
    uint32_t offset;
    uint32_t size;
    const char *reason;
} nmr_hole;

/* A profile setting that the input states, or that its form implies. */
typedef struct nmr_vm_fact {
    const char *key; /* as for `--vm`: "jdk", "gc", "os" */
    const char *value;
    const char *implied_by; /* a phrase; NULL when it is stated outright */
} nmr_vm_fact;

typedef enum nmr_presence {
    NMR_PRESENCE_UNKNOWN,
    NMR_PRESENCE_NO,
    NMR_PRESENCE_YES,
} nmr_presence;

/* What the source lacked. */
typedef struct nmr_gaps {
    /* Entries that the real implicit-exception table has; -1 when unknown. */
    int32_t implicit_check_count;
    /*
     * Where the printed checks are fewer: each one at a multiple of this many bytes was printed.
     * 0 when nothing of the kind is known.
     */
    uint32_t implicit_check_alignment;
    nmr_presence handler_table; /* whether the real nmethod has one; no text gives its entries */
    bool lacks_relocations;     /* wholly, as bare bytes do */
    /* The code that builds the frame. `verified_entry` is then only where analysis begins. */
    bool lacks_entry;
    bool lacks_barriers; /* some reference is accessed without the barrier that it has */
} nmr_gaps;

struct nmr_nmethod {
    nmr_arena arena; /* holds everything, this struct included */
    nmr_nmethod_info info;
    nmr_presence receiver; /* whether it is an instance method */

    const uint8_t *code;  /* info.code_size bytes */
    uint32_t stub_offset; /* where the main code ends */
    uint64_t constants_address;
    const uint8_t *constants; /* NULL when there are none, or they were not printed */
    uint32_t constants_size;

    /* NMR_NO_OFFSET where there is none. The verified entry always exists. */
    uint32_t unverified_entry;
    uint32_t verified_entry;
    uint32_t osr_entry;
    uint32_t exception_handler;
    uint32_t deopt_handler;

    NMR_ARRAY(uint32_t) instructions; /* where each starts, reachable or not; none is in a hole */
    NMR_ARRAY(nmr_hole) holes;
    NMR_ARRAY(nmr_relocation) relocations;
    NMR_ARRAY(nmr_oop_map) oop_maps;
    NMR_ARRAY(nmr_scope) scopes;
    NMR_ARRAY(nmr_implicit_check) implicit_checks;
    NMR_ARRAY(nmr_block_note) block_notes;
    NMR_ARRAY(nmr_field_note) field_notes;
    NMR_ARRAY(nmr_trap_note) trap_notes;
    NMR_ARRAY(nmr_vm_fact) vm_facts;
    nmr_gaps gaps;
};

/* Each gives the entry at exactly this offset, or NULL. */
const nmr_relocation *nmr_relocation_at(const nmr_nmethod *nmethod, uint32_t offset);
const nmr_oop_map *nmr_oop_map_at(const nmr_nmethod *nmethod, uint32_t offset);
const nmr_scope *nmr_scope_at(const nmr_nmethod *nmethod, uint32_t offset);
const nmr_implicit_check *nmr_implicit_check_at(const nmr_nmethod *nmethod, uint32_t offset);
const nmr_block_note *nmr_block_note_at(const nmr_nmethod *nmethod, uint32_t offset);
const nmr_field_note *nmr_field_note_at(const nmr_nmethod *nmethod, uint32_t offset);
const nmr_trap_note *nmr_trap_note_at(const nmr_nmethod *nmethod, uint32_t offset);

/* The first scope past an offset, which describes the instruction there if any does; or NULL. */
const nmr_scope *nmr_scope_after(const nmr_nmethod *nmethod, uint32_t offset);

/* The hole that covers an offset, or NULL. */
const nmr_hole *nmr_hole_at(const nmr_nmethod *nmethod, uint32_t offset);

#endif
