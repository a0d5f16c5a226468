/* Finds where a native wrapper or a method-handle intrinsic hands the call over. */
#include <string.h>

#include "loader/analysis/passes.h"

enum {
    THREAD_IN_NATIVE = 4,
};

static bool enters_native_state(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_operand *state = &site->instruction.operands[1];
    return site->instruction.mnemonic == ZYDIS_MNEMONIC_MOV && nmr_site_in_thread(analysis, site) &&
           site->memory->size == sizeof(int32_t) && state->kind == NMR_OPERAND_IMMEDIATE &&
           state->value == THREAD_IN_NATIVE;
}

/*
 * An intrinsic does nothing but jump through the JVM's own tables, which no input holds, so it
 * hands over at its first instruction.
 */
static const nmr_site *find_handover(const nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (enters_native_state(analysis, site)) {
            return nmr_next_call(analysis, site->offset);
        }
    }
    const bool intrinsic = strcmp(analysis->holder, "java.lang.invoke.MethodHandle") == 0;
    return intrinsic ? nmr_site_at(analysis, analysis->nmethod->verified_entry) : NULL;
}

void nmr_find_handover(nmr_analysis *analysis) {
    const nmr_nmethod_info *info = &analysis->nmethod->info;
    const nmr_site *found = info->compiler == NMR_COMPILER_NATIVE && analysis->holder != NULL
                                ? find_handover(analysis)
                                : NULL;
    if (found == NULL) {
        return;
    }
    nmr_site *site = &analysis->sites.items[found - analysis->sites.items];
    site->hands_over = true;
    site->stub = nmr_stub_unknown(NMR_LINKAGE_LEAF);
    if (site->callee == NULL) {
        nmr_text name = nmr_text_tail(nmr_text_of(info->method), strlen(analysis->holder));
        nmr_text_take(&name, "::");
        site->callee = nmr_text_copy(analysis->arena, name);
    }
}
