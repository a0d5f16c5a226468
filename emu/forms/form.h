/* The supported forms of instructions. What no row of these tables matches is never executed. */
#ifndef NMR_EMU_FORMS_FORM_H
#define NMR_EMU_FORMS_FORM_H

#include "emu/machine.h"

/* An operand falls into one class, and a form accepts a set of classes in each position. */
enum {
    NMR_R8BIT = 1 << 0,
    NMR_R16BIT = 1 << 1,
    NMR_R32BIT = 1 << 2,
    NMR_R64BIT = 1 << 3,
    NMR_M8 = 1 << 4,
    NMR_M16 = 1 << 5,
    NMR_M32 = 1 << 6,
    NMR_M64 = 1 << 7,
    NMR_M128 = 1 << 8,
    NMR_M256 = 1 << 9,
    NMR_M512 = 1 << 10,
    NMR_XMM = 1 << 11,
    NMR_YMM = 1 << 12,
    NMR_ZMM = 1 << 13,
    NMR_OPMASK = 1 << 14,
    NMR_IMMEDIATE = 1 << 15,
    NMR_ADDRESS = 1 << 16,
    NMR_UNCLASSIFIED = 1 << 17,
    NMR_VSIB = 1 << 18, /* memory with a vector index */

    /* "Wide" is 32 or 64 bits, and "word" is 16 or more. */
    NMR_R_WIDE = NMR_R32BIT | NMR_R64BIT,
    NMR_R_WORD = NMR_R16BIT | NMR_R_WIDE,
    NMR_R_ANY = NMR_R8BIT | NMR_R_WORD,
    NMR_M_WIDE = NMR_M32 | NMR_M64,
    NMR_M_WORD = NMR_M16 | NMR_M_WIDE,
    NMR_M_ANY = NMR_M8 | NMR_M_WORD,
    NMR_RM8 = NMR_R8BIT | NMR_M8,
    NMR_RM16 = NMR_R16BIT | NMR_M16,
    NMR_RM32 = NMR_R32BIT | NMR_M32,
    NMR_RM64 = NMR_R64BIT | NMR_M64,
    NMR_RM_WIDE = NMR_R_WIDE | NMR_M_WIDE,
    NMR_RM_WORD = NMR_R_WORD | NMR_M_WORD,
    NMR_RM_ANY = NMR_R_ANY | NMR_M_ANY,
    NMR_V_ANY = NMR_XMM | NMR_YMM | NMR_ZMM,
    NMR_VM128 = NMR_XMM | NMR_M128,
    NMR_VM256 = NMR_VM128 | NMR_YMM | NMR_M256,
    NMR_VM_ANY = NMR_VM256 | NMR_ZMM | NMR_M512,
    NMR_VM_PART = NMR_VM_ANY | NMR_M_ANY, /* also memory that holds only some lanes */
};

enum {
    NMR_TRAIT_ENGINE = 1 << 0,  /* the engine runs it, though it has an executor to fall back on */
    NMR_TRAIT_ALIGNED = 1 << 1, /* its memory operand must be aligned to its size */
    NMR_TRAIT_DIVIDES = 1 << 2,
    NMR_TRAIT_STRING = 1 << 3,
    NMR_TRAIT_MASKABLE = 1 << 4,   /* it honours an EVEX write mask */
    NMR_TRAIT_BROADCASTS = 1 << 5, /* its memory operand may be one element, of any class */
    NMR_TRAIT_ROUNDS = 1 << 6,     /* it honours embedded rounding */
    NMR_TRAIT_SCALAR = 1 << 7,     /* it works on the lowest lane alone */
    NMR_TRAIT_UNALIGNED = 1 << 8,  /* exempt from the rule that legacy SSE aligns 16 bytes */
    /* Some of its EVEX encodings have no VEX twin, and a test from the specification stands in. */
    NMR_TRAIT_NO_TWIN = 1 << 9,
    NMR_TRAIT_LANES = NMR_TRAIT_MASKABLE | NMR_TRAIT_BROADCASTS,
};

enum {
    /* Enough for one access a lane of the widest vector. */
    NMR_MAX_ACCESSES = NMR_VECTOR_SIZE,
};

typedef struct nmr_form nmr_form;

/* An instruction that is about to run. Its accesses have been allowed before an executor sees it.
 */
typedef struct nmr_execution {
    const nmr_instruction *instruction;
    const nmr_form *form;
    nmr_cpu *cpu; /* for an executor, rip is already past the instruction */
    nmr_memory *memory;
} nmr_execution;

typedef struct nmr_accesses {
    size_t count;
    nmr_access items[NMR_MAX_ACCESSES];
} nmr_accesses;

/* One lane, or one scalar, of `bits` bits. The caller drops any higher bits of the result. */
typedef uint64_t nmr_operation(uint64_t left, uint64_t right, uint32_t bits);

struct nmr_form {
    ZydisMnemonic mnemonic;
    /* The SSE spelling of a VEX row, if any. It has the same operands, or all but the second. */
    ZydisMnemonic legacy;
    uint32_t operands[NMR_MAX_OPERANDS];
    /* Runs it outside the engine; NULL leaves it to the engine. */
    void (*execute)(const nmr_execution *execution);
    /* Lists its accesses; NULL stands for each memory operand, whole or under the write mask.
     * It may read the registers that form an address, and the vector and mask registers. */
    void (*declare)(const nmr_execution *execution, nmr_accesses *accesses);
    /* For a form with an executor that is exact for some values only: NULL, or why it is not. */
    const char *(*refuse)(const nmr_execution *execution);
    nmr_operation *operation;
    uint8_t element;        /* the size in bytes of the lanes, or of the scalar, that it works on */
    uint8_t parameter;      /* the executor's own */
    uint8_t source_element; /* where a source's lanes differ in size from the result's */
    uint32_t traits;
};

typedef struct nmr_form_family {
    const char *name;
    const nmr_form *forms;
    size_t count;
} nmr_form_family;

extern const nmr_form_family nmr_integer_forms;
extern const nmr_form_family nmr_control_forms;
extern const nmr_form_family nmr_bit_forms;
extern const nmr_form_family nmr_string_forms;
extern const nmr_form_family nmr_float_arithmetic_forms;
extern const nmr_form_family nmr_float_compare_forms;
extern const nmr_form_family nmr_float_conversion_forms;
extern const nmr_form_family nmr_float_fused_forms;
extern const nmr_form_family nmr_vector_move_forms;
extern const nmr_form_family nmr_vector_compare_forms;
extern const nmr_form_family nmr_vector_logic_forms;
extern const nmr_form_family nmr_vector_shift_forms;
extern const nmr_form_family nmr_vector_width_forms;
extern const nmr_form_family nmr_vector_arithmetic_forms;
extern const nmr_form_family nmr_vector_gather_forms;
extern const nmr_form_family nmr_vector_shuffle_forms;
extern const nmr_form_family nmr_vector_insert_forms;
extern const nmr_form_family nmr_vector_permute_forms;
extern const nmr_form_family nmr_vector_compress_forms;
extern const nmr_form_family nmr_vector_mask_forms;
extern const nmr_form_family nmr_vector_text_forms;
extern const nmr_form_family nmr_vector_polynomial_forms;
extern const nmr_form_family nmr_vector_aes_forms;
extern const nmr_form_family nmr_vector_sha_forms;

/* The families in order, and NULL after the last. */
const nmr_form_family *nmr_form_family_at(size_t index);

uint32_t nmr_operand_class(const nmr_operand *operand);

/* Whether it is a legacy instruction whose destination is also the row's second operand. */
static inline bool nmr_omits_first_source(const nmr_form *form,
                                          const nmr_instruction *instruction) {
    return instruction->mnemonic == form->legacy && instruction->operand_count < NMR_MAX_OPERANDS &&
           form->operands[instruction->operand_count] != 0;
}

/* NULL when the instruction is not supported. */
const nmr_form *nmr_form_of(const nmr_instruction *instruction);

/* "vaddps ymm, ymm, m256", for any instruction. */
void nmr_form_name(const nmr_instruction *instruction, char name[NMR_STOP_REASON_SIZE]);

#endif
