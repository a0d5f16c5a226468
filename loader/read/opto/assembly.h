/*
 * An OptoAssembly listing on its way to bytes. The text is cut into nodes, each node is lowered to
 * operations, and the operations are laid out at the printed offsets. The steps run in the order of
 * this file.
 */
#ifndef NMR_LOADER_READ_OPTO_ASSEMBLY_H
#define NMR_LOADER_READ_OPTO_ASSEMBLY_H

#include "emu/instruction.h"
#include "loader/read/listing/draft.h"
#include "loader/read/text/encode.h"

#define NMR_NO_OPERATION UINT32_MAX

enum {
    NMR_OPTO_TEMPORARY = 32, /* follows APX's registers, and is renamed as they are */
    NMR_OPTO_GPR_COUNT,
    NMR_OPTO_CONSTANT_SIZE = 16,
};

/* What C2 printed for one of its nodes: a line with an offset, and those after it with none. */
typedef struct nmr_opto_node {
    uint32_t offset;
    uint32_t size;    /* as the offsets give it, less padding; NMR_NO_OFFSET for the last */
    uint32_t padding; /* that is printed after it */
    uint64_t line;
    nmr_text text; /* lines with single spaces, each ended by a line feed */
} nmr_opto_node;

typedef enum nmr_opto_operand_kind {
    NMR_OPTO_NONE,
    NMR_OPTO_GPR,
    NMR_OPTO_VECTOR,
    NMR_OPTO_IMMEDIATE,
    NMR_OPTO_MEMORY,
    NMR_OPTO_NEARBY,   /* memory at `value` bytes from the start of the code */
    NMR_OPTO_LABEL,    /* a branch to the operation's `target` */
    NMR_OPTO_EXTERNAL, /* a branch to `value` bytes from the start of the code */
} nmr_opto_operand_kind;

/* A number that is known only when the whole listing has been read. */
typedef enum nmr_opto_symbol {
    NMR_OPTO_NO_SYMBOL,
    NMR_OPTO_OOP_SHIFT, /* an immediate, or the scale of an index */
    NMR_OPTO_KLASS_SHIFT,
    NMR_OPTO_POLL_WORD,
    NMR_OPTO_POLL_PAGE,
    NMR_OPTO_NARROW_CONSTANT,
    NMR_OPTO_WIDE_CONSTANT,
} nmr_opto_symbol;

typedef struct nmr_opto_operand {
    nmr_opto_operand_kind kind;
    nmr_opto_symbol symbol;
    uint8_t size;
    uint8_t reg; /* or the base; NMR_NO_REGISTER when absent */
    uint8_t index;
    uint8_t shift;
    int64_t value;
} nmr_opto_operand;

/* An instruction, a hole, or with neither a mark that takes no room. */
typedef struct nmr_opto_operation {
    ZydisMnemonic mnemonic;
    ZydisInstructionAttributes prefixes;
    uint8_t operand_count;
    nmr_opto_operand operands[NMR_MAX_TERMS];
    const char *hole;

    uint32_t node;
    uint32_t printed_offset; /* NMR_NO_OFFSET when it just follows the one before */
    nmr_text label;          /* that a mark defines, or that a branch names */
    nmr_text remark;
    nmr_text constant;  /* the type of an object or class that is an operand */
    nmr_text safepoint; /* the printed frames and oop map */
    bool is_block;
    bool is_short;
    bool checks_null;
    bool is_examined; /* its constant object is read through or compared */
    bool has_relocation;
    nmr_relocation relocation;
    nmr_block_note block;

    uint32_t target;      /* of a branch, or of a null check */
    uint32_t predecessor; /* on one path from the entry */
    NMR_ARRAY(uint32_t) successors;
    NMR_ARRAY(nmr_scope_frame) frames;
    nmr_oop_map oop_map;

    uint32_t offset;
    uint32_t length;
    uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE];
} nmr_opto_operation;

typedef struct nmr_opto_assembly {
    nmr_draft *draft;
    nmr_arena *scratch;
    nmr_encoder encoder;
    nmr_text preamble;
    bool windows;
    bool compact_headers;
    uint8_t vector_size; /* that a line added by the user states for the whole listing; or 0 */
    NMR_ARRAY(nmr_opto_node) nodes;
    NMR_ARRAY(nmr_opto_operation) operations;
    NMR_ARRAY(uint64_t) pool; /* each fills NMR_OPTO_CONSTANT_SIZE bytes, downwards from the code */
    NMR_ARRAY(const char *) callees;
    uint32_t entry; /* the operation that begins the first block */

    /* Of the node that is being lowered. */
    uint32_t node;
    uint64_t last_block;
    const char *failure;
} nmr_opto_assembly;

static inline bool nmr_opto_is_mark(const nmr_opto_operation *operation) {
    return operation->mnemonic == ZYDIS_MNEMONIC_INVALID && operation->hole == NULL;
}

static inline bool nmr_opto_falls_through(const nmr_opto_operation *operation) {
    const ZydisMnemonic mnemonic = operation->mnemonic;
    return mnemonic != ZYDIS_MNEMONIC_JMP && mnemonic != ZYDIS_MNEMONIC_RET &&
           mnemonic != ZYDIS_MNEMONIC_HLT && mnemonic != ZYDIS_MNEMONIC_INT3;
}

/* nodes.c */
void nmr_opto_cut_nodes(nmr_opto_assembly *assembly);

/* method.c */
void nmr_opto_describe_method(nmr_opto_assembly *assembly);
/* The class in a type as C2 prints it; NULL when it names none. */
const char *nmr_opto_class_of(nmr_arena *arena, nmr_text type);

/* lower.c, forms.c, plain.c, operands.c. Each that fails may leave a reason in `failure`. */
void nmr_opto_lower(nmr_opto_assembly *assembly);
nmr_opto_operation *nmr_opto_add(nmr_opto_assembly *assembly, ZydisMnemonic mnemonic);
bool nmr_opto_lower_form(nmr_opto_assembly *assembly, nmr_text code, nmr_text remark);
/* Instructions with semicolons between them. */
bool nmr_opto_lower_sequence(nmr_opto_assembly *assembly, nmr_text sequence, nmr_text remark);
bool nmr_opto_lower_plain(nmr_opto_assembly *assembly, nmr_text code, nmr_text remark);
/* Gives their number, which is past NMR_MAX_TERMS when they are too many. */
size_t nmr_opto_split_operands(nmr_text text, nmr_text operands[NMR_MAX_TERMS]);
bool nmr_opto_take_register(const nmr_opto_assembly *assembly, nmr_text *text,
                            nmr_opto_operand *operand);
bool nmr_opto_parse_operand(nmr_opto_assembly *assembly, nmr_text text,
                            nmr_opto_operation *operation, nmr_opto_operand *operand);
/* Makes an operation a branch to a stub or method, at an address that is made up. */
void nmr_opto_aim(nmr_opto_assembly *assembly, nmr_opto_operation *operation,
                  nmr_relocation_kind kind, nmr_text name);

/* graph.c */
void nmr_opto_link(nmr_opto_assembly *assembly);
/* Whether an operation's first operand is one that it changes, and one that it does not read. */
bool nmr_opto_writes_first(const nmr_opto_operation *operation);
bool nmr_opto_replaces_first(const nmr_opto_operation *operation);
/* The general registers that it changes without naming them, one bit each. */
uint64_t nmr_opto_hidden_writes(const nmr_opto_operation *operation);
/*
 * Where the value in a register or stack slot was made, looking through spills. NULL when that is
 * not known; `place` is then where the value was on entry, or of kind NMR_OPTO_NONE.
 */
const nmr_opto_operation *nmr_opto_origin(const nmr_opto_assembly *assembly,
                                          const nmr_opto_operation *user, nmr_opto_operand *place);

/* symbols.c */
void nmr_opto_resolve_symbols(nmr_opto_assembly *assembly);

/* safepoints.c. Locations name registers as they are printed. */
void nmr_opto_read_safepoints(nmr_opto_assembly *assembly);

/* rename.c */
void nmr_opto_rename_registers(nmr_opto_assembly *assembly);

/* layout.c */
void nmr_opto_lay_out(nmr_opto_assembly *assembly);

/* annotate.c */
void nmr_opto_annotate(nmr_opto_assembly *assembly);

#endif
