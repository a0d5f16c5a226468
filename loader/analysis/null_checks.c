/* Which accesses could be implicit null checks whose entries a dump leaves out. */
#include "emu/memory.h"
#include "loader/analysis/passes.h"

enum {
    MAX_SITES_SEARCHED = 20000,
};

static bool faults_on_null(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_def *root = nmr_def_of(analysis, site->address.root);
    const bool object = (root->holds & NMR_HOLDS_OBJECT) != 0 ||
                        ((root->op == NMR_DEF_LOAD || root->op == NMR_DEF_MERGE) &&
                         (root->holds & NMR_HOLDS_CLASS) == 0);
    return site->memory != NULL && site->poll == NMR_POLL_NONE && object &&
           site->address.offset >= 0 && site->address.offset < NMR_PAGE_SIZE;
}

bool nmr_may_be_unprinted_check(const nmr_analysis *analysis, const nmr_site *site) {
    const uint32_t alignment = analysis->nmethod->gaps.implicit_check_alignment;
    const bool divides = site->instruction.mnemonic == ZYDIS_MNEMONIC_IDIV;
    return (divides || faults_on_null(analysis, site)) && nmr_site_reachable(analysis, site) &&
           site->check_target == NMR_NO_OFFSET && !site->check_deoptimizes &&
           (alignment == 0 || site->offset % alignment != 0);
}

static bool never_null(const nmr_analysis *analysis, uint32_t root, bool through_merge) {
    const nmr_def *def = nmr_def_of(analysis, root);
    int64_t offset = 0;
    switch (def->op) {
    case NMR_DEF_CONSTANT:
        return def->constant != 0;
    case NMR_DEF_ENTRY:
        return analysis->nmethod->receiver == NMR_PRESENCE_YES &&
               def->constant == analysis->convention->java[0];
    case NMR_DEF_RESULT:
        return analysis->sites.items[def->site].stub->kind != NMR_STUB_UNKNOWN;
    case NMR_DEF_MERGE:
        for (size_t i = 0; i < def->inputs.count; i++) {
            const uint32_t input = nmr_root_of(analysis, def->inputs.items[i]);
            if (!through_merge || (input != root && !never_null(analysis, input, false))) {
                return false;
            }
        }
        return true;
    default:
        return nmr_def_from_thread(analysis, root, &offset);
    }
}

/* Whether a block is entered only when a test found the value not to be null. */
static bool guarded(const nmr_analysis *analysis, const nmr_block *block, uint32_t root) {
    if (block->predecessors.count != 1) {
        return false;
    }
    const nmr_site *branch = &analysis->sites.items[block->predecessors.items[0].site];
    const nmr_site *guard = nmr_block_guard(analysis, (uint32_t)(block - analysis->blocks.items));
    const bool taken = analysis->sites.items[block->first].offset != nmr_site_end(branch);
    if (guard == NULL ||
        branch->instruction.mnemonic != (taken ? ZYDIS_MNEMONIC_JNZ : ZYDIS_MNEMONIC_JZ)) {
        return false;
    }
    for (size_t i = 0; i < NMR_COUNT(guard->operands); i++) {
        const uint32_t other = guard->operands[1 - i];
        int64_t value = 0;
        if (nmr_root_of(analysis, guard->operands[i]) == root &&
            (other == guard->operands[i] || other == analysis->entry_defs[NMR_HEAP_BASE_REGISTER] ||
             (nmr_def_constant(analysis, other, &value) && value == 0))) {
            return true;
        }
    }
    return false;
}

bool nmr_base_known_not_null(const nmr_analysis *analysis, const nmr_site *site) {
    const uint32_t root = site->address.root;
    if (never_null(analysis, root, true)) {
        return true;
    }
    size_t searched = 0;
    uint32_t end = (uint32_t)(site - analysis->sites.items);
    for (uint32_t index = site->block; index != NMR_NONE && searched < MAX_SITES_SEARCHED;) {
        const nmr_block *block = &analysis->blocks.items[index];
        for (uint32_t i = end; i-- > block->first; searched++) {
            const nmr_site *earlier = &analysis->sites.items[i];
            if (earlier->memory != NULL && earlier->address.root == root) {
                return true;
            }
            if (earlier->loaded == root) {
                return false;
            }
        }
        if (guarded(analysis, block, root)) {
            return true;
        }
        index = block->dominator;
        end = index != NMR_NONE ? analysis->blocks.items[index].last + 1 : 0;
    }
    return false;
}
