/* What the steps that explain a crash share. */
#ifndef NMR_HOOKS_CRASH_INQUIRY_H
#define NMR_HOOKS_CRASH_INQUIRY_H

#include <inttypes.h>

#include "emu/disassemble.h"
#include "emu/machine.h"
#include "hooks/crash/terms.h"
#include "nmreplay/crash.h"

enum {
    NMR_NULL_REACH = 64 << 10, /* no system maps the addresses below */
};

/* How the replayed instruction ended. */
typedef enum nmr_exception {
    NMR_EXCEPTION_NONE,
    NMR_EXCEPTION_PAGE,
    NMR_EXCEPTION_NONCANONICAL,
    NMR_EXCEPTION_MISALIGNED,
    NMR_EXCEPTION_DIVIDE,
    NMR_EXCEPTION_HALT,
    NMR_EXCEPTION_BREAKPOINT,
    NMR_EXCEPTION_ILLEGAL,
} nmr_exception;

typedef NMR_ARRAY(const char *) nmr_sentence_list;

typedef struct nmr_inquiry {
    nmr_crash crash; /* first, so that the result leads back here */
    nmr_arena arena;
    nmr_crash_log log;
    nmr_disassembler *disassembler;
    uint64_t pc;

    /* Of the compiled method, where the log lists it whole; else NULL. */
    nmr_nmethod *nmethod;
    const nmr_analysis *analysis;
    const nmr_site *site;

    bool decoded;
    nmr_instruction instruction;
    nmr_exception exception;
    nmr_access access;          /* that faulted; its size is 0 when none did */
    const nmr_operand *operand; /* of that access, in `instruction`; or NULL */
    nmr_terms terms;

    nmr_sentence_list explanation;
    nmr_sentence_list unknown;
    nmr_sentence_list advice;
} nmr_inquiry;

#define NMR_TEXT(inquiry, ...) nmr_crash_text(nmr_arena_format(&(inquiry)->arena, __VA_ARGS__))

/* Adds a sentence to `explanation`, `unknown` or `advice`. */
#define NMR_SAY(inquiry, list, ...) \
    nmr_crash_say((inquiry), &(inquiry)->list, NMR_TEXT((inquiry), __VA_ARGS__))

/* phrases.c. A text that could not be allocated is empty, and the arena is marked. */
const char *nmr_crash_text(const char *allocated);
void nmr_crash_say(nmr_inquiry *inquiry, nmr_sentence_list *list, const char *sentence);
const char *nmr_crash_disassemble(nmr_inquiry *inquiry, uint64_t pc);
const char *nmr_object_phrase(nmr_inquiry *inquiry, const nmr_logged_object *object);
const nmr_logged_field *nmr_field_at(const nmr_logged_object *object, uint64_t offset);
/* What a value is in Java terms: "parm1", "the length of int[4] at 0x10". NULL when unknown. */
const char *nmr_term_phrase(nmr_inquiry *inquiry, uint32_t term);

/* memory.c */
size_t nmr_crash_code(const nmr_inquiry *inquiry, uint64_t pc,
                      uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE]);
bool nmr_is_canonical(uint64_t address);
const nmr_mapping *nmr_mapping_at(const nmr_crash_log *log, uint64_t address);
nmr_presence nmr_is_accessible(const nmr_crash_log *log, uint64_t address, bool write);
const nmr_logged_object *nmr_object_at(const nmr_crash_log *log, uint64_t address);
/* Completes "the address is ...". */
const char *nmr_address_phrase(nmr_inquiry *inquiry, uint64_t address);

/* base.c: the addend of an address that the others are offsets from. */
typedef struct nmr_crash_base {
    uint32_t term;
    uint32_t narrow; /* the compressed oop that it is decoded from; or 0 */
    uint64_t value;
    bool reference;                  /* something shows that it is meant as one */
    const nmr_logged_object *object; /* where the log describes it; else NULL */
    uint32_t class_holder;           /* the object from whose header it was loaded; or 0 */
} nmr_crash_base;

nmr_crash_base nmr_crash_find_base(const nmr_inquiry *inquiry, uint32_t address);

/* The steps, each in the file of its name. */
bool nmr_crash_execute(nmr_inquiry *inquiry, const char *engine, nmr_error *error);
void nmr_crash_position(nmr_inquiry *inquiry);
void nmr_crash_guards(nmr_inquiry *inquiry);
void nmr_crash_diagnose(nmr_inquiry *inquiry, uint32_t address);
void nmr_crash_elsewhere(nmr_inquiry *inquiry);

/* guards.c: the last guard that compares the term, or what is loaded from the address; or NULL. */
const nmr_term_guard *nmr_guard_on_term(const nmr_inquiry *inquiry, uint32_t term);
const nmr_term_guard *nmr_guard_on_load(const nmr_inquiry *inquiry, uint64_t address);
/* "+0x1c", or the address where the start of the code is unknown. */
const char *nmr_pc_phrase(nmr_inquiry *inquiry, uint64_t pc);

#endif
