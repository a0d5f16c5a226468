/*
 * What the code of an nmethod shows without running it: its control flow and loops, which
 * locations are live, where each value comes from, what it holds, and the base of each access.
 */
#ifndef NMR_LOADER_ANALYSIS_ANALYSIS_H
#define NMR_LOADER_ANALYSIS_ANALYSIS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "emu/instruction.h"
#include "loader/analysis/colours.h"
#include "loader/analysis/convention.h"
#include "loader/analysis/stubs.h"
#include "loader/nmethod.h"
#include "loader/value/type.h"

#define NMR_NONE UINT32_MAX
#define NMR_UNKNOWN_DEPTH INT32_MIN

/* A cell is a location that the analysis follows: a register, or 4 bytes of the stack. */
enum {
    NMR_FIRST_VECTOR_CELL = NMR_GPR_COUNT,
    NMR_FIRST_STACK_CELL = NMR_FIRST_VECTOR_CELL + NMR_VECTOR_COUNT,
    NMR_CELL_SIZE = 4,
};

/* A definition is one value of the code, in static single assignment form. Copies make none. */
typedef enum nmr_def_op {
    NMR_DEF_UNDEFINED, /* never set, or destroyed by a call */
    NMR_DEF_ENTRY,     /* what cell `constant` holds on entry; NMR_NONE for an OSR buffer's word */
    NMR_DEF_CONSTANT,
    NMR_DEF_LOAD,        /* by the access of `site` */
    NMR_DEF_RESULT,      /* of the call at `site` */
    NMR_DEF_ADD,         /* a + b * scale + constant; either of a and b may be absent */
    NMR_DEF_SUBTRACT,    /* a - b */
    NMR_DEF_SHIFT_LEFT,  /* a << constant */
    NMR_DEF_SHIFT_RIGHT, /* a >>> constant */
    NMR_DEF_LOW_HALF,    /* the low 32 bits of a */
    NMR_DEF_EXTEND,      /* any other widening of a */
    NMR_DEF_XOR,
    NMR_DEF_AND,
    NMR_DEF_MERGE, /* a phi at the start of block `constant`, or a conditional move */
    NMR_DEF_OTHER,
} nmr_def_op;

/* What the uses of a value show it to be. A reference may be compressed or not. */
typedef enum nmr_holds {
    NMR_HOLDS_REFERENCE = 1 << 0,
    NMR_HOLDS_LIKELY_REFERENCE = 1 << 1, /* treated as one, but an integer could be too */
    NMR_HOLDS_POINTER = 1 << 2,          /* memory is accessed through it */
    NMR_HOLDS_NATIVE_ADDRESS = 1 << 3,
    NMR_HOLDS_PRIMITIVE = 1 << 4,
    NMR_HOLDS_CLASS = 1 << 5,
    NMR_HOLDS_OBJECT = NMR_HOLDS_REFERENCE | NMR_HOLDS_LIKELY_REFERENCE,
} nmr_holds;

/*
 * A value as `(root << shift) + offset`, plus an index if `variable`. Compressing and expanding a
 * reference keep its root, so the root stands for the object. A derived pointer is one with an
 * offset or an index.
 */
typedef struct nmr_origin {
    uint32_t root; /* a definition; 0 for none */
    int32_t shift;
    int64_t offset;
    bool variable;
    bool untraced; /* the base object cannot be told from a register, here or earlier */
} nmr_origin;

typedef struct nmr_def {
    nmr_def_op op;
    uint8_t size; /* bytes that were read or computed */
    uint8_t scale;
    uint32_t site; /* NMR_NONE for an entry value or a phi */
    uint32_t a;
    uint32_t b;
    int64_t constant;
    NMR_ARRAY(uint32_t) inputs; /* of a merge */
    nmr_origin origin;
    uint32_t holds;                    /* nmr_holds; kept on roots */
    bool surely_reference;             /* whichever way implicit checks are paired; on roots */
    bool in_gpr;                       /* it passes through a general register */
    bool used;                         /* by more than a copy or a call that might not take it */
    const nmr_declared_type *declared; /* of an argument, where the signature is known */
} nmr_def;

typedef enum nmr_poll_kind {
    NMR_POLL_NONE,
    NMR_POLL_GLOBAL_PAGE, /* test [page], eax */
    NMR_POLL_THREAD_PAGE, /* the same, through a pointer from the thread */
    NMR_POLL_THREAD_WORD, /* cmp rsp, [thread + word] */
} nmr_poll_kind;

/* One instruction and what is known about it. */
typedef struct nmr_site {
    nmr_instruction instruction;
    uint32_t offset;
    uint32_t block;
    int32_t depth;           /* rsp before it, less rsp at entry; NMR_UNKNOWN_DEPTH when unknown */
    nmr_colouring colouring; /* a test of a slot counts as a load of all of it */
    const nmr_relocation *relocation;
    const nmr_oop_map *oop_map; /* of a call or a loop poll */

    const nmr_stub *stub; /* of a call, or a jump out of the code; else NULL */
    const char *callee;   /* its name; NULL when the input lacks it */
    bool callee_guessed;  /* the code suggests it, and leaves a doubt */
    bool java_call;
    bool hands_over;   /* to the code that a wrapper stands for, whose result is the method's */
    bool virtual_call; /* the callee's entry checks the receiver */
    nmr_poll_kind poll;
    bool poll_at_return;

    bool check_deoptimizes;
    bool check_paired;     /* the input lacks the entry, so the target was worked out */
    uint32_t check_target; /* the offset at which a fault goes on; or NMR_NO_OFFSET */
    uint32_t check_rival;  /* another target that fits as well; or NMR_NO_OFFSET */

    /* A read of an OSR entry's buffer counts as taking an argument, not as an access. */
    bool reads_buffer;
    uint32_t buffer_word;

    /* Definitions; 0 where there is none. */
    uint32_t local; /* what is read from the buffer */
    uint32_t operands[2];
    uint32_t result;
    uint32_t loaded;
    uint32_t stored;
    uint32_t base;
    uint32_t index;
    uint32_t arguments[NMR_STUB_ARGUMENTS]; /* of a call or exit; rax and xmm0 at a return */

    uint32_t *cells; /* at a reachable oop map: the definition in each live cell; or NULL */

    uint32_t vector_arguments[2]; /* of a call */
    uint32_t vector_result;

    const nmr_operand *memory; /* the operand of an access that is not to a stack cell */
    nmr_origin address;
    /*
     * For an indexed access, and for an instruction that adds an index to a reference: the
     * register that holds the base object's address plus `anchor_offset`. Else NMR_NO_REGISTER.
     */
    uint8_t anchor;
    bool derives; /* the anchor belongs to `result`, not to an access */
    int64_t anchor_offset;
} nmr_site;

typedef struct nmr_edge {
    uint32_t site;  /* a block's last instruction, or one with an implicit check */
    uint32_t block; /* the target */
    bool implicit;
} nmr_edge;

typedef struct nmr_block {
    uint32_t first; /* site */
    uint32_t last;
    const char *name;
    NMR_ARRAY(nmr_edge) successors;
    NMR_ARRAY(nmr_edge) predecessors; /* from reachable blocks */
    uint32_t order;                   /* in reverse postorder; NMR_NONE when no entry reaches it */
    uint32_t dominator;               /* NMR_NONE for an entry */
    uint32_t loop;       /* the header of the innermost loop that holds it; or NMR_NONE */
    uint32_t outer_loop; /* of a header: the header of the loop around it; or NMR_NONE */
    bool doubted;        /* for the time of a pass: an inferred implicit check leads to it */
    uint64_t *live_in;   /* one bit a cell */
} nmr_block;

/* A value that an oop map or a scope names. */
typedef struct nmr_mapped_def {
    uint32_t def;
    uint32_t site;
    nmr_oop_kind kind;
} nmr_mapped_def;

typedef struct nmr_argument {
    nmr_location location; /* as nmr_next_argument gives it */
    nmr_declared_type declared;
} nmr_argument;

/* What the analysis is told. */
typedef struct nmr_analysis_input {
    const nmr_nmethod *nmethod;
    const nmr_convention *convention;
    const nmr_signature *signature; /* NULL when unknown */
    nmr_presence compressed_oops;
} nmr_analysis_input;

typedef struct nmr_analysis {
    nmr_arena *arena;
    const nmr_nmethod *nmethod;
    const nmr_convention *convention;
    const nmr_signature *signature;
    const char *holder;                /* the method's class */
    nmr_presence compressed_oops;      /* as given, or as the uses of references show */
    NMR_ARRAY(nmr_argument) arguments; /* the receiver first; only it, with no signature */

    NMR_ARRAY(nmr_site) sites;
    uint32_t *site_at; /* by offset; NMR_NONE where no instruction starts */
    NMR_ARRAY(nmr_block) blocks;
    NMR_ARRAY(uint32_t) order; /* the reachable blocks in reverse postorder */

    int32_t lowest_depth; /* of the first stack cell */
    uint32_t cell_count;
    NMR_ARRAY(nmr_def) defs; /* defs.items[0] is a placeholder */
    uint32_t *entry_defs;    /* by cell */
    NMR_ARRAY(nmr_mapped_def) mapped;

    nmr_colours colours;
    bool may_catch; /* an exception from a call or stub might be handled in this nmethod */
} nmr_analysis;

/* Whether the code follows the Windows convention; `*offset` is the instruction that shows it. */
nmr_presence nmr_shows_windows(const nmr_nmethod *nmethod, uint32_t *offset);

/* Everything is allocated in the arena. NULL when memory is short. */
nmr_analysis *nmr_analyse(nmr_arena *arena, const nmr_analysis_input *input);

/* The instruction that starts at an offset, or NULL. */
const nmr_site *nmr_site_at(const nmr_analysis *analysis, uint64_t offset);
uint32_t nmr_site_end(const nmr_site *site);
bool nmr_site_reachable(const nmr_analysis *analysis, const nmr_site *site);

/* Whether it is an integer cmp or test. */
bool nmr_site_compares(const nmr_site *site);

/* JDK 8 and 11 borrow r12 to expand a class pointer, and then set it to the heap base again. */
bool nmr_site_restores_heap_base(const nmr_analysis *analysis, const nmr_site *site);

/* The cell of a location, where a stack location counts from rsp at `depth`; or NMR_NONE. */
uint32_t nmr_cell_of(const nmr_analysis *analysis, nmr_location location, int32_t depth);

/* The entry value of an argument's location; 0 when the code never looks there. */
uint32_t nmr_argument_def(const nmr_analysis *analysis, nmr_location location);

const nmr_def *nmr_def_of(const nmr_analysis *analysis, uint32_t def);
uint32_t nmr_root_of(const nmr_analysis *analysis, uint32_t def);

/* The nmr_holds of a value's root. */
uint32_t nmr_holds_of(const nmr_analysis *analysis, uint32_t def);

/* Whether nothing uses a value, and no callee could find it in an argument register. */
bool nmr_def_is_dead(const nmr_analysis *analysis, uint32_t def);

/* Skips widenings and 32-bit copies. */
uint32_t nmr_def_strip(const nmr_analysis *analysis, uint32_t def);

/* Evaluates a value that depends on constants alone. */
bool nmr_def_constant(const nmr_analysis *analysis, uint32_t def, int64_t *value);

/* The relocation of a constant, or NULL. */
const nmr_relocation *nmr_def_relocation(const nmr_analysis *analysis, uint32_t def);

/* The access that loaded a value, or NULL. */
const nmr_site *nmr_def_load(const nmr_analysis *analysis, uint32_t def);

/* Whether an access, or the load of a value, is at a fixed offset in the thread. */
bool nmr_site_in_thread(const nmr_analysis *analysis, const nmr_site *site);
bool nmr_def_from_thread(const nmr_analysis *analysis, uint32_t def, int64_t *offset);

/* A table with a byte for each region of the heap, such as Shenandoah's collection set. */
typedef struct nmr_region_table {
    uint64_t base;
    int64_t shift;
    uint32_t reference; /* the definition whose region is looked up */
} nmr_region_table;

/* Whether a site looks up the region of a reference. `site` may be NULL. */
bool nmr_site_reads_collection_set(const nmr_analysis *analysis, const nmr_site *site,
                                   nmr_region_table *table);

/* The compare that decides whether a block is entered, looking up through plain jumps; or NULL. */
const nmr_site *nmr_block_guard(const nmr_analysis *analysis, uint32_t block);

/* The call or exit that control reaches from an offset with no branch on the way; or NULL. */
const nmr_site *nmr_next_call(const nmr_analysis *analysis, uint64_t offset);

/* The store that leaves a trap's request in the thread before a call, as Graal does; or NULL. */
const nmr_site *nmr_pending_request(const nmr_analysis *analysis, const nmr_site *call);

/* Whether a block is in the loop with this header, or in one within it. */
bool nmr_loop_holds(const nmr_analysis *analysis, uint32_t header, uint32_t block);

bool nmr_block_dominates(const nmr_analysis *analysis, uint32_t dominator, uint32_t block);

#endif
