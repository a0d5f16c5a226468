/* Which accesses could be implicit null checks whose entries a dump leaves out. */
#include "emu/memory.h"
#include "loader/analysis/passes.h"

enum {
    MAX_SITES_SEARCHED = 20000,
    MAX_PHI_INPUTS = 8,
    MAX_PHI_DEPTH = 3,
};

/* An object, or the class of a mirror, which is null for a primitive type. No mark word or lock. */
static bool may_be_checked(const nmr_analysis *analysis, uint32_t id) {
    const nmr_def *root = nmr_def_of(analysis, id);
    const nmr_site *load = nmr_def_load(analysis, id);
    if (id == analysis->entry_defs[NMR_RSP]) {
        return false;
    }
    if (load == NULL) {
        return (root->holds & NMR_HOLDS_OBJECT) != 0 ||
               (root->op == NMR_DEF_MERGE && (root->holds & NMR_HOLDS_CLASS) == 0);
    }
    const bool from_object = (nmr_holds_of(analysis, load->address.root) & NMR_HOLDS_OBJECT) != 0;
    if ((root->holds & NMR_HOLDS_CLASS) != 0) {
        return from_object && root->size == NMR_WORD && load->address.offset > NMR_WORD;
    }
    return !from_object || load->address.variable || load->address.offset != 0;
}

static bool faults_on_null(const nmr_analysis *analysis, const nmr_site *site) {
    const bool sets_header =
        site->memory != NULL && site->memory->written && site->address.offset == 0;
    return site->memory != NULL && site->poll == NMR_POLL_NONE && !sets_header &&
           may_be_checked(analysis, site->address.root) && site->address.offset >= 0 &&
           site->address.offset < NMR_PAGE_SIZE;
}

bool nmr_may_lack_entry(const nmr_analysis *analysis, const nmr_site *site) {
    const uint32_t alignment = analysis->nmethod->gaps.implicit_check_alignment;
    /* The inline cache check, before the verified entry, has no frame to go on in. */
    return site->offset >= analysis->nmethod->verified_entry &&
           site->check_target == NMR_NO_OFFSET && !site->check_deoptimizes &&
           (alignment == 0 || site->offset % alignment != 0);
}

bool nmr_may_be_unprinted_check(const nmr_analysis *analysis, const nmr_site *site) {
    const bool divides = site->instruction.mnemonic == ZYDIS_MNEMONIC_IDIV;
    return (divides || faults_on_null(analysis, site)) && nmr_site_reachable(analysis, site) &&
           nmr_may_lack_entry(analysis, site);
}

static bool never_null(const nmr_analysis *analysis, uint32_t root, bool through_merge) {
    const nmr_def *def = nmr_def_of(analysis, root);
    int64_t offset = 0;
    switch (def->op) {
    case NMR_DEF_CONSTANT:
        return def->constant != 0;
    case NMR_DEF_ENTRY:
        /* An OSR entry takes the interpreter's buffer where another takes the receiver. */
        return (analysis->nmethod->info.osr || analysis->nmethod->receiver == NMR_PRESENCE_YES) &&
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

/* Whether an edge is taken only when a test found the value not to be null. */
static bool guarded(const nmr_analysis *analysis, nmr_edge edge, uint32_t root) {
    const nmr_site *branch = &analysis->sites.items[edge.site];
    const nmr_site *guard = branch;
    while (guard > &analysis->sites.items[analysis->blocks.items[branch->block].first] &&
           !guard->instruction.writes_flags) {
        guard--;
    }
    const bool taken = analysis->blocks.items[edge.block].first != edge.site + 1;
    if (!nmr_site_compares(guard) ||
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

/* The edges into a block, numbered as the inputs of its phis are. */
static nmr_edge way_in(const nmr_analysis *analysis, uint32_t block, size_t number) {
    const nmr_block *blocks = analysis->blocks.items;
    const nmr_edge *edges = blocks[block].predecessors.items;
    const size_t count = blocks[block].predecessors.count;
    for (size_t i = 0; i < count; i++) {
        const uint32_t order = blocks[analysis->sites.items[edges[i].site].block].order;
        size_t earlier = 0;
        for (size_t j = 0; j < count; j++) {
            const uint32_t other = blocks[analysis->sites.items[edges[j].site].block].order;
            earlier += other < order || (other == order && j < i);
        }
        if (earlier == number) {
            return edges[i];
        }
    }
    return edges[0];
}

static bool not_null_before(const nmr_analysis *analysis, const nmr_site *site, uint32_t root) {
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
        if (block->predecessors.count == 1 && guarded(analysis, way_in(analysis, index, 0), root)) {
            return true;
        }
        index = block->dominator;
        end = index != NMR_NONE ? analysis->blocks.items[index].last + 1 : 0;
    }
    return false;
}

bool nmr_base_known_not_null(const nmr_analysis *analysis, const nmr_site *site) {
    return not_null_before(analysis, site, site->address.root);
}

static bool merges_not_null(const nmr_analysis *analysis, uint32_t root, int depth) {
    const nmr_def *phi = nmr_def_of(analysis, root);
    if (phi->op != NMR_DEF_MERGE || phi->site != NMR_NONE || phi->inputs.count > MAX_PHI_INPUTS ||
        depth == MAX_PHI_DEPTH ||
        phi->inputs.count != analysis->blocks.items[phi->constant].predecessors.count) {
        return false;
    }
    for (size_t i = 0; i < phi->inputs.count; i++) {
        const nmr_edge edge = way_in(analysis, (uint32_t)phi->constant, i);
        const nmr_site *last = &analysis->sites.items[edge.site];
        const uint32_t input = nmr_root_of(analysis, phi->inputs.items[i]);
        if (input != root && (last->memory == NULL || last->address.root != input) &&
            !guarded(analysis, edge, input) && !not_null_before(analysis, last, input) &&
            !merges_not_null(analysis, input, depth + 1)) {
            return false;
        }
    }
    return true;
}

bool nmr_base_merges_not_null(const nmr_analysis *analysis, const nmr_site *site) {
    return merges_not_null(analysis, site->address.root, 0);
}
