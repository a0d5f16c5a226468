/*
 * An instruction as text states it, in no particular syntax and with no encoding chosen. A dialect
 * is a parser that yields one.
 */
#ifndef NMR_LOADER_READ_TEXT_STATEMENT_H
#define NMR_LOADER_READ_TEXT_STATEMENT_H

#include <Zydis/Zydis.h>

#include "base/map.h"
#include "base/text.h"

typedef enum nmr_term_kind {
    NMR_TERM_REGISTER,
    NMR_TERM_IMMEDIATE,
    NMR_TERM_MEMORY,
    NMR_TERM_TARGET, /* the absolute address of a direct branch */
} nmr_term_kind;

/* An operand. Fields that its kind does not use are zero. */
typedef struct nmr_term {
    nmr_term_kind kind;
    ZydisRegister reg; /* or the base */
    ZydisRegister index;
    uint8_t scale;
    bool may_be_index; /* the base, as far as the text tells */
    int64_t value;     /* immediate, displacement or target */
} nmr_term;

enum {
    NMR_MAX_TERMS = 4,
    NMR_READING_COUNT = 10,
    NMR_BROADCAST_TO_ALL = 1, /* the text leaves the count to the instruction */
};

typedef struct nmr_statement {
    ZydisMnemonic mnemonic;
    ZydisInstructionAttributes prefixes;
    uint8_t memory_size; /* in bytes; 0 when the text does not say */
    uint8_t term_count;
    nmr_term terms[NMR_MAX_TERMS]; /* destination first; a string instruction has none */
    ZydisRegister mask;
    bool zeroing;
    uint8_t broadcast; /* the N of {1toN}, or 0 */
    uint8_t padding;   /* `cs` prefixes written as words, which only take up room */
    bool suppresses_exceptions;
    ZydisRoundingMode rounding;
    nmr_text symbol; /* all that the text gives of a branch's target, whose value is then 0 */
} nmr_statement;

/* The names of mnemonics and registers, which all dialects share. */
typedef struct nmr_vocabulary {
    nmr_map mnemonics;
    nmr_map registers;
} nmr_vocabulary;

bool nmr_vocabulary_init(nmr_vocabulary *vocabulary, nmr_arena *arena);

uint64_t nmr_key_of_name(nmr_text name);

/* ZYDIS_REGISTER_NONE for any other word. */
ZydisRegister nmr_register_named(const nmr_vocabulary *vocabulary, nmr_text name);

/*
 * The mnemonic with an Intel name, in any spelling of a condition. A name that spells out a
 * comparison, as `vcmpltps` does, also gives `predicate`, which is otherwise -1.
 */
ZydisMnemonic nmr_mnemonic_named(const nmr_vocabulary *vocabulary, nmr_text name,
                                 int32_t *predicate);

/* Consumes the prefixes that are written as words. */
ZydisInstructionAttributes nmr_take_prefixes(nmr_text *text);

/* The number of words in text that has nothing but prefixes; else 0. */
uint32_t nmr_count_lone_prefixes(nmr_text text);

/* In bytes; 0 for a term that is no register. */
uint32_t nmr_register_size(const nmr_term *term);

bool nmr_has_vector_term(const nmr_statement *statement);
bool nmr_is_x87(const nmr_statement *statement);

/* The width in bytes at which an immediate is read. */
uint32_t nmr_immediate_size(const nmr_statement *statement);

/* Gives one form to what dialects write in several ways. Every parser ends with it. */
void nmr_normalise_statement(nmr_statement *statement);

/* FCML writes out the accumulator of a multiplication or division that has one operand. */
bool nmr_drop_accumulator(nmr_statement *statement);

/* Changes an instruction that ends at `end` to another reading of its text, if it has that one. */
bool nmr_reread_statement(nmr_statement *statement, uint32_t reading, uint64_t end);

bool nmr_statements_agree(const nmr_statement *first, const nmr_statement *second);

typedef enum nmr_syntax {
    NMR_SYNTAX_EITHER, /* read as AT&T */
    NMR_SYNTAX_ATT,
    NMR_SYNTAX_INTEL,
} nmr_syntax;

/* The syntax that the text of one instruction proves. */
nmr_syntax nmr_syntax_shown(const nmr_vocabulary *vocabulary, nmr_text text);

/* False when the text is not an instruction. */
bool nmr_parse_statement(const nmr_vocabulary *vocabulary, nmr_syntax syntax, nmr_text text,
                         nmr_statement *statement);

#endif
