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
    const nmr_text mnemonic = mnemonic_of(&analysis->sites.items[def->site]);
    if (nmr_text_ends_with(mnemonic, "ss")) {
        return NMR_TYPE_FLOAT;
    }
    return nmr_text_ends_with(mnemonic, "sd") ? NMR_TYPE_DOUBLE : NMR_TYPE_UNKNOWN;
}

/* The type of a call's operands, if the code takes a result from xmm0. */
static nmr_type operand_type(const nmr_analysis *analysis, const nmr_site *call) {
    nmr_type type =
        nmr_def_of(analysis, call->vector_result)->used ? NMR_TYPE_UNKNOWN : NMR_TYPE_VOID;
    for (size_t i = 0; i < NMR_COUNT(call->vector_arguments) && type == NMR_TYPE_UNKNOWN; i++) {
        type = type_of(analysis, call->vector_arguments[i], 0);
    }
    return type;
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

/*
 * The Math intrinsics are generated stubs, so a function in libjvm with a floating-point result is
 * a remainder, unless those intrinsics were turned off. A bytecode note, where there is one, must
 * agree.
 */
void nmr_name_remainder(nmr_analysis *analysis, nmr_site *call) {
    int64_t target = (int64_t)call->instruction.target;
    if (call->stub == NULL || call->callee != NULL || call->stub->linkage != NMR_LINKAGE_LEAF ||
        call->vector_result == 0 || call->vector_arguments[1] == 0 ||
        (!call->instruction.direct && !nmr_def_constant(analysis, call->operands[0], &target)) ||
        is_generated_stub(analysis, (uint64_t)target)) {
        return;
    }
    const nmr_scope *scope = nmr_scope_after(analysis->nmethod, call->offset);
    const bool noted =
        scope != NULL && scope->bytecode != NULL && scope->offset <= nmr_site_end(call) + NMR_WORD;
    const nmr_text bytecode = nmr_text_of(noted ? scope->bytecode : "");
    const nmr_type type = operand_type(analysis, call);
    if (nmr_text_equals(bytecode, "frem") || nmr_text_equals(bytecode, "drem")) {
        name(call, bytecode.data[0] == 'f' ? "frem" : "drem");
    } else if (nmr_type_is_floating(type) && !nmr_text_starts_with(bytecode, "invoke")) {
        name(call, type == NMR_TYPE_FLOAT ? "frem" : "drem");
        call->callee_guessed = true;
    } else {
        return;
    }
    for (size_t i = 0; i < NMR_COUNT(call->vector_arguments); i++) {
        analysis->defs.items[call->vector_arguments[i]].used = true;
    }
}
