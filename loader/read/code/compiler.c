/* Telling the compiler and the tier from the code, where no header or element names them. */
#include <string.h>

#include "loader/read/code/code.h"

enum {
    THREAD_IN_NATIVE = 4,
    /* C1 may zero a register between loading the pending exception and clearing it. */
    CLEARING_DISTANCE = 2,
};

/* The first row that applies wins. Tier 0 leaves the tier to other evidence. */
static const struct {
    const char *pattern;
    nmr_compiler compiler;
    int32_t tier;
} relocation_names[] = {
    {"method data for *", NMR_COMPILER_C1, 3}, {"*Runtime1 stub", NMR_COMPILER_C1, 0},
    {"UncommonTrapBlob", NMR_COMPILER_C2, 4},  {"ExceptionBlob", NMR_COMPILER_C2, 4},
    {"_*_Java", NMR_COMPILER_C2, 4},           {"Stub<*", NMR_COMPILER_JVMCI, 4},
};

static bool decide(nmr_nmethod *nmethod, nmr_compiler compiler, int32_t tier) {
    nmethod->info.compiler = compiler;
    nmethod->info.tier = tier;
    return true;
}

static bool has_named(const nmr_nmethod *nmethod, const char *pattern) {
    for (size_t i = 0; i < nmethod->relocations.count; i++) {
        const char *name = nmethod->relocations.items[i].name;
        if (name != NULL && nmr_text_matches(nmr_text_of(name), pattern)) {
            return true;
        }
    }
    return false;
}

/* With no profile to fill, C1 names a method only to report that its counter has overflowed. */
static int32_t unprofiled_tier(const nmr_nmethod *nmethod) {
    return has_named(nmethod, "{method} *") ? 2 : 1;
}

static bool by_names(nmr_nmethod *nmethod) {
    for (size_t i = 0; i < NMR_COUNT(relocation_names); i++) {
        if (has_named(nmethod, relocation_names[i].pattern)) {
            const int32_t tier = relocation_names[i].tier;
            return decide(nmethod, relocation_names[i].compiler,
                          tier != 0 ? tier : unprofiled_tier(nmethod));
        }
    }
    return false;
}

static bool instruction_number(const nmr_draft *draft, size_t index, nmr_instruction *instruction) {
    return index < draft->nmethod->instructions.count &&
           nmr_draft_instruction(draft, draft->nmethod->instructions.items[index], instruction);
}

static bool moves_thread_field(const nmr_instruction *instruction, size_t operand) {
    const nmr_operand *field = &instruction->operands[operand];
    return instruction->mnemonic == ZYDIS_MNEMONIC_MOV && field->kind == NMR_OPERAND_MEMORY &&
           field->base == NMR_R15;
}

/* C1 ends every method with a nop and a handler that takes the thread's exception into rax. */
static bool begins_unwind_handler(const nmr_draft *draft, size_t index) {
    nmr_instruction nop;
    nmr_instruction load;
    nmr_instruction store;
    if (!instruction_number(draft, index, &nop) || nop.mnemonic != ZYDIS_MNEMONIC_NOP ||
        nop.length != 1 || !instruction_number(draft, index + 1, &load) ||
        !moves_thread_field(&load, 1) || load.operands[0].reg != NMR_RAX) {
        return false;
    }
    for (size_t i = 1; i <= CLEARING_DISTANCE && instruction_number(draft, index + 1 + i, &store);
         i++) {
        if (moves_thread_field(&store, 0) && store.operands[0].value == load.operands[1].value) {
            return true;
        }
    }
    return false;
}

static bool enters_native(const nmr_draft *draft, size_t index) {
    nmr_instruction store;
    return instruction_number(draft, index, &store) && moves_thread_field(&store, 0) &&
           store.operands[1].kind == NMR_OPERAND_IMMEDIATE &&
           store.operands[1].value == THREAD_IN_NATIVE;
}

static bool by_main_code(const nmr_draft *draft) {
    nmr_nmethod *nmethod = draft->nmethod;
    const bool is_bare = nmethod->scopes.count == 0 && nmethod->exception_handler == NMR_NO_OFFSET;
    if (is_bare && (strstr(nmethod->info.method, ".MethodHandle::linkTo") != NULL ||
                    strstr(nmethod->info.method, ".MethodHandle::invokeBasic") != NULL)) {
        return decide(nmethod, NMR_COMPILER_NATIVE, 0);
    }
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        if (is_bare && enters_native(draft, i)) {
            return decide(nmethod, NMR_COMPILER_NATIVE, 0);
        }
        if (begins_unwind_handler(draft, i)) {
            return decide(nmethod, NMR_COMPILER_C1, unprofiled_tier(nmethod));
        }
    }
    return false;
}

/* Only C2's exception handler jumps to the runtime; those of C1 and Graal call it. */
static bool by_handler(const nmr_draft *draft) {
    nmr_instruction first;
    return nmr_draft_instruction(draft, draft->nmethod->exception_handler, &first) &&
           first.flow == NMR_FLOW_JUMP && decide(draft->nmethod, NMR_COMPILER_C2, 4);
}

/* Only C1 pushes its own address to deoptimise; the others call the next instruction. */
static bool by_deopt_handler(const nmr_draft *draft) {
    nmr_instruction first;
    return nmr_draft_instruction(draft, draft->nmethod->deopt_handler, &first) &&
           first.mnemonic == ZYDIS_MNEMONIC_MOV &&
           (uint64_t)first.operands[1].value == first.address &&
           decide(draft->nmethod, NMR_COMPILER_C1, unprofiled_tier(draft->nmethod));
}

void nmr_find_compiler(nmr_draft *draft) {
    if (draft->nmethod->info.compiler == NMR_COMPILER_UNKNOWN) {
        (void)(by_names(draft->nmethod) || by_main_code(draft) || by_handler(draft) ||
               by_deopt_handler(draft));
    }
}
