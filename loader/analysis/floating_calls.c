/* Names the calls for floating-point conversion and remainder, which JDK 17 and 21 leave unnamed.
 */
#include <Zydis/Zydis.h>

#include "loader/analysis/passes.h"

enum {
    FIXUP_SETUP = 2, /* sub rsp, 8 and the store of the operand */
    MAX_MERGE_DEPTH = 4,
    STUB_SPAN = 16 << 20, /* the generated stubs and blobs lie within this of one another */
};

static nmr_text mnemonic_of(const nmr_site *site) {
    return nmr_text_of(ZydisMnemonicGetString(site->instruction.mnemonic));
}

static void name(nmr_site *site, const char *callee) {
    site->callee = callee;
    site->stub = nmr_stub_find(nmr_text_of(callee), NMR_COMPILER_UNKNOWN);
}

/* The branch that skips the code at `first`, or that goes to it when it is out of line. */
static const nmr_site *branch_for(const nmr_analysis *analysis, const nmr_site *first) {
    if (first[-1].instruction.flow == NMR_FLOW_BRANCH) {
        return first - 1;
    }
    for (const nmr_site *site = analysis->sites.items; site < first; site++) {
        if (site->instruction.flow == NMR_FLOW_BRANCH &&
            site->instruction.target == first->instruction.address) {
            return site;
        }
    }
    return NULL;
}

/* A conversion's result is compared with the mark of overflow, and the operand is then pushed. C2
 * may push a float with a double's move, so the conversion tells the type. */
void nmr_name_fixup(const nmr_analysis *analysis, nmr_site *call) {
    static const char *const NAMES[2][2] = {{"f2i_fixup", "f2l_fixup"}, {"d2i_fixup", "d2l_fixup"}};
    if (call->stub == NULL || call->stub->kind != NMR_STUB_UNKNOWN || call->oop_map != NULL ||
        call <= analysis->sites.items + FIXUP_SETUP) {
        return;
    }
    const nmr_site *first = call - FIXUP_SETUP;
    const nmr_operand *slot = nmr_memory_operand(&call[-1].instruction);
    if (first->instruction.mnemonic != ZYDIS_MNEMONIC_SUB || slot == NULL ||
        slot->base != NMR_RSP || slot->value != 0 || call[-1].instruction.vectors_read == 0) {
        return;
    }
    const nmr_site *site = branch_for(analysis, first);
    /* The compare may need an instruction before it, to load a far address. */
    for (int back = 0; site != NULL && site > analysis->sites.items && back < 3; back++) {
        site--;
        if (nmr_text_matches(mnemonic_of(site), "*cvtts*2si")) {
            name(call, NAMES[nmr_text_ends_with(mnemonic_of(site), "sd2si")]
                            [site->instruction.operands[0].size == NMR_WORD]);
            return;
        }
    }
}

static nmr_type type_of(const nmr_analysis *analysis, uint32_t id, int depth) {
    const nmr_def *def = nmr_def_of(analysis, id);
    nmr_type type = def->declared != NULL ? def->declared->type : NMR_TYPE_UNKNOWN;
    for (size_t i = 0; i < def->inputs.count && depth < MAX_MERGE_DEPTH && type == NMR_TYPE_UNKNOWN;
         i++) {
        type = type_of(analysis, def->inputs.items[i], depth + 1);
    }
    if (type != NMR_TYPE_UNKNOWN || def->site == NMR_NONE) {
        return type;
    }
    const nmr_site *site = &analysis->sites.items[def->site];
    if (site->stub != NULL) {
        return site->stub->result;
    }
    /* One instruction zeroes a register of either type. */
    const nmr_text mnemonic = def->op != NMR_DEF_CONSTANT ? mnemonic_of(site) : nmr_text_of("");
    if (nmr_text_ends_with(mnemonic, "ss") || nmr_text_ends_with(mnemonic, "ps")) {
        return NMR_TYPE_FLOAT;
    }
    return nmr_text_ends_with(mnemonic, "sd") || nmr_text_ends_with(mnemonic, "pd")
               ? NMR_TYPE_DOUBLE
               : NMR_TYPE_UNKNOWN;
}

/* The type that the method declares for a call's result, if it returns that as it is. */
static nmr_type returned_type(const nmr_analysis *analysis, const nmr_site *call) {
    for (size_t i = 0; analysis->signature != NULL && i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->instruction.flow == NMR_FLOW_RETURN &&
            site->arguments[1] == call->vector_result) {
            return analysis->signature->result.type;
        }
    }
    return NMR_TYPE_UNKNOWN;
}

/* The type of a call's two operands, if it has two and the code takes a result from xmm0. */
static nmr_type operand_type(const nmr_analysis *analysis, const nmr_site *call) {
    const nmr_def *second = nmr_def_of(analysis, call->vector_arguments[1]);
    if (!nmr_def_of(analysis, call->vector_result)->used ||
        (second->op == NMR_DEF_ENTRY && second->declared == NULL && analysis->signature != NULL)) {
        return NMR_TYPE_UNKNOWN;
    }
    nmr_type type = NMR_TYPE_UNKNOWN;
    for (size_t i = 0; i < NMR_COUNT(call->vector_arguments) && !nmr_type_is_floating(type); i++) {
        type = type_of(analysis, call->vector_arguments[i], 0);
    }
    return nmr_type_is_floating(type) ? type : returned_type(analysis, call);
}

static bool is_generated_stub(const nmr_analysis *analysis, uint64_t target) {
    for (size_t i = analysis->sites.count; i-- > 0;) {
        const nmr_site *blob = &analysis->sites.items[i];
        if (blob->stub != NULL && blob->instruction.flow == NMR_FLOW_JUMP &&
            blob->instruction.direct) {
            return target - blob->instruction.target + STUB_SPAN < UINT64_C(2) * STUB_SPAN;
        }
    }
    return true;
}

/* The address that a call of a C function goes to, or 0. */
static uint64_t leaf_target(const nmr_analysis *analysis, const nmr_site *call) {
    int64_t target = (int64_t)call->instruction.target;
    const bool leaf =
        call->stub != NULL && call->stub->linkage == NMR_LINKAGE_LEAF && call->vector_result != 0;
    return leaf && (call->instruction.direct ||
                    nmr_def_constant(analysis, call->operands[0], &target))
               ? (uint64_t)target
               : 0;
}

/* Before JDK 9 the Math intrinsics use the x87, and fall back on functions in libjvm. */
static bool uses_x87(const nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        if (analysis->sites.items[i].instruction.mnemonic == ZYDIS_MNEMONIC_FLD) {
            return true;
        }
    }
    return false;
}

/*
 * The Math intrinsics are generated stubs, so a function in libjvm with a floating-point result is
 * a remainder, unless those intrinsics were turned off. A bytecode note, where there is one, must
 * agree.
 */
static const char *guess_remainder(const nmr_analysis *analysis, const nmr_site *call,
                                   bool *noted) {
    const nmr_scope *scope = nmr_scope_after(analysis->nmethod, call->offset);
    const bool near =
        scope != NULL && scope->bytecode != NULL && scope->offset <= nmr_site_end(call) + NMR_WORD;
    const nmr_text bytecode = nmr_text_of(near ? scope->bytecode : "");
    *noted = nmr_text_equals(bytecode, "frem") || nmr_text_equals(bytecode, "drem");
    if (call->vector_arguments[1] == 0 ||
        is_generated_stub(analysis, leaf_target(analysis, call)) ||
        nmr_text_starts_with(bytecode, "invoke")) {
        return NULL;
    }
    if (*noted) {
        return bytecode.data[0] == 'f' ? "frem" : "drem";
    }
    const nmr_type type = uses_x87(analysis) ? NMR_TYPE_UNKNOWN : operand_type(analysis, call);
    return type == NMR_TYPE_FLOAT ? "frem" : type == NMR_TYPE_DOUBLE ? "drem" : NULL;
}

static void name_calls_to(nmr_analysis *analysis, uint64_t target, const char *callee,
                          bool guessed) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *call = &analysis->sites.items[i];
        if (call->callee == NULL && leaf_target(analysis, call) == target) {
            name(call, callee);
            call->callee_guessed = guessed;
            analysis->defs.items[call->vector_arguments[0]].used = true;
            analysis->defs.items[call->vector_arguments[1]].used = true;
        }
    }
}

/* One remainder's result may be another's operand, so naming one can help with the next. */
void nmr_name_remainders(nmr_analysis *analysis) {
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < analysis->sites.count; i++) {
            const nmr_site *call = &analysis->sites.items[i];
            const uint64_t target = call->callee == NULL ? leaf_target(analysis, call) : 0;
            bool noted = false;
            const char *callee = target != 0 ? guess_remainder(analysis, call, &noted) : NULL;
            if (callee != NULL) {
                name_calls_to(analysis, target, callee, !noted);
                changed = true;
            }
        }
    }
}
