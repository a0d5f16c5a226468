/* The runtime stubs that compiled code calls, and the contract of each. */
#ifndef NMR_LOADER_ANALYSIS_STUBS_H
#define NMR_LOADER_ANALYSIS_STUBS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"
#include "loader/analysis/convention.h"
#include "loader/value/type.h"
#include "nmreplay/program.h"

typedef enum nmr_stub_kind {
    NMR_STUB_UNKNOWN, /* a Java method, or a stub with no model */
    NMR_STUB_UNCOMMON_TRAP,
    NMR_STUB_PENDING_TRAP, /* Graal's: the request is in the thread */
    NMR_STUB_DEOPTIMIZE,   /* C1's way back to the interpreter */
    NMR_STUB_IC_MISS,
    NMR_STUB_RETURN_SAFEPOINT,
    NMR_STUB_ENTRY_BARRIER,
    NMR_STUB_NEW_INSTANCE,
    NMR_STUB_NEW_ARRAY,       /* takes a length for each dimension */
    NMR_STUB_NEW_MULTI_ARRAY, /* takes the number of dimensions, and the address of their lengths */
    NMR_STUB_NEW_EXCEPTION,   /* creates and returns `exception` */
    NMR_STUB_THROW_NEW,       /* creates and throws `exception` */
    NMR_STUB_THROW_OBJECT,    /* throws its argument, at a pc that a handler may cover */
    NMR_STUB_UNWIND,          /* throws its argument to the caller; the frame is gone */
    NMR_STUB_SATB_LOG,        /* logs its argument */
    NMR_STUB_CARD_LOG,        /* logs its argument, a card that the code has dirtied */
    NMR_STUB_G1_POST,         /* all of the post-barrier that concerns the card, for an address */
    NMR_STUB_COLOURED_LOAD,   /* generational ZGC: takes a slot's bits and address, and heals */
    NMR_STUB_COLOURED_STORE,  /* records the slot at an address, with what it holds */
    NMR_STUB_COLOURED_ATOMIC, /* the same, and gives the slot the good colour */
    NMR_STUB_LOAD_BARRIER,    /* takes a reference and its slot, and returns it healed */
    NMR_STUB_CLONE_BARRIER,   /* heals the slots of its argument */
    NMR_STUB_LONG_DIVIDE,     /* takes the divisor first */
    NMR_STUB_LONG_REMAINDER,
    NMR_STUB_CONVERSION_FIXUP,   /* replaces the pushed operand by the result */
    NMR_STUB_FLOATING_REMAINDER, /* of xmm0 by xmm1 */
    NMR_STUB_COUNTER_OVERFLOW,
    NMR_STUB_OSR_MIGRATION_END, /* frees the buffer of an OSR entry */
    NMR_STUB_REGISTER_FINALIZER,
    NMR_STUB_SUBTYPE_CHECK,
    NMR_STUB_STOP, /* ShouldNotReachHere */
    NMR_STUB_KIND_COUNT,
} nmr_stub_kind;

typedef enum nmr_linkage {
    NMR_LINKAGE_JAVA,         /* Java argument registers; only rsp, rbp, r12 and r15 survive */
    NMR_LINKAGE_LEAF,         /* the C convention */
    NMR_LINKAGE_C1,           /* arguments at [rsp] and [rsp+8]; every register survives */
    NMR_LINKAGE_C1_RESULT,    /* the same, but rax takes a result */
    NMR_LINKAGE_REGISTER,     /* `gpr` is the argument and then the result; all others survive */
    NMR_LINKAGE_C1_NEW,       /* the class in rdx or rax, then rbx and rcx; only rax changes */
    NMR_LINKAGE_C1_EXCEPTION, /* the exception in rax */
    NMR_LINKAGE_GRAAL,        /* Java argument registers; only a result changes anything */
} nmr_linkage;

typedef struct nmr_stub {
    const char *name;      /* without its decoration; `*` is a wildcard */
    nmr_compiler compiler; /* NMR_COMPILER_UNKNOWN: any */
    nmr_stub_kind kind;
    nmr_linkage linkage;
    uint8_t arguments; /* that the model reads */
    uint8_t gpr;       /* of NMR_LINKAGE_REGISTER */
    bool never_returns;
    const char *exception;
    nmr_type operand; /* of a floating-point stub */
    nmr_type result;
} nmr_stub;

enum {
    NMR_STUB_ARGUMENTS = NMR_JAVA_GPR_ARGUMENTS,
};

/* `new_array` from `_new_array_Java`, `C2 Runtime new_array_blob` and the other spellings. */
nmr_text nmr_stub_bare_name(const char *printed);

/* NULL when the name is not in the table. */
const nmr_stub *nmr_stub_find(nmr_text bare_name, nmr_compiler compiler);

/* The contract of a callee that is known only by its linkage. */
const nmr_stub *nmr_stub_unknown(nmr_linkage linkage);

/* Whether a load barrier is that of a weak or a phantom reference. */
bool nmr_stub_loads_weakly(const nmr_stub *stub);

/* The load barrier of JDK 11's ZGC that takes a slot in this register. */
const nmr_stub *nmr_stub_of_register(uint8_t gpr);

/* A stack location counts from rsp before the call. */
nmr_location nmr_stub_argument(const nmr_stub *stub, const nmr_convention *convention,
                               uint32_t index);

/* The general and the vector registers that a call destroys, one bit each. */
uint16_t nmr_stub_clobbers(const nmr_stub *stub, const nmr_convention *convention);
uint32_t nmr_stub_clobbers_vectors(const nmr_stub *stub, const nmr_convention *convention);

#endif
