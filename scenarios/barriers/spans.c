/* Finds the barriers in the control-flow graph. This only divides the code among the accesses for
 * the table of paths: no verdict depends on it. */
#include "scenarios/barriers/spans.h"

#include "loader/profile/infer.h"

enum {
    MAX_SPAN_BLOCKS = 32,
    MAX_TEST_DEPTH = 4,
    SHENANDOAH_HAS_FORWARDED = 1,
};

static bool is_field(const nmr_profile *profile, nmr_vm_key key, const nmr_site *load) {
    return nmr_profile_knows(profile, key) && load->address.offset == profile->value[key];
}

static nmr_span_role role_of_load(const nmr_image *image, const nmr_site *load, int64_t mask) {
    const nmr_profile *profile = &image->profile;
    if (!nmr_site_in_thread(image->analysis, load)) {
        return nmr_site_in_card_table(image->analysis, load) ? NMR_SPAN_OF_CARD : NMR_SPAN_NONE;
    }
    if (is_field(profile, NMR_VM_GC_STATE, load)) {
        return (mask & SHENANDOAH_HAS_FORWARDED) != 0 ? NMR_SPAN_AFTER_LOAD : NMR_SPAN_BEFORE_STORE;
    }
    return is_field(profile, NMR_VM_SATB_ACTIVE, load) ? NMR_SPAN_BEFORE_STORE
           : is_field(profile, NMR_VM_BAD_MASK, load)  ? NMR_SPAN_AFTER_LOAD
                                                       : NMR_SPAN_NONE;
}

static bool compares_regions(const nmr_image *image, const nmr_def *def) {
    const uint32_t holds =
        nmr_holds_of(image->analysis, def->a) | nmr_holds_of(image->analysis, def->b);
    return image->profile.value[NMR_VM_GC] == NMR_GC_G1 && def->size == NMR_WORD &&
           (holds & NMR_HOLDS_REFERENCE) != 0;
}

/* `mask` is the constant that the value is tested with, or 0. */
static nmr_span_role role_of_value(const nmr_image *image, uint32_t id, int64_t mask, int depth) {
    const nmr_analysis *analysis = image->analysis;
    const nmr_def *def = nmr_def_of(analysis, nmr_def_strip(analysis, id));
    if (id == 0 || depth > MAX_TEST_DEPTH) {
        return NMR_SPAN_NONE;
    }
    switch (def->op) {
    case NMR_DEF_LOAD:
        return role_of_load(image, &analysis->sites.items[def->site], mask);
    case NMR_DEF_XOR:
        return compares_regions(image, def) ? NMR_SPAN_AFTER_STORE : NMR_SPAN_NONE;
    case NMR_DEF_SHIFT_RIGHT:
        return role_of_value(image, def->a, mask, depth + 1);
    case NMR_DEF_AND:
        nmr_def_constant(analysis, def->b, &mask);
        return role_of_value(image, def->a, mask, depth + 1);
    default:
        return NMR_SPAN_NONE;
    }
}

/* Generational ZGC tests the slot itself before a store, and the loaded value after a load. */
static nmr_span_role role_of_colour_test(const nmr_site *test, const nmr_site *branch) {
    const bool strips = test->colouring == NMR_COLOURING_STRIPS &&
                        branch->instruction.mnemonic == ZYDIS_MNEMONIC_JNBE;
    return test->colouring == NMR_COLOURING_TESTS_SLOT             ? NMR_SPAN_BEFORE_STORE
           : strips || test->colouring == NMR_COLOURING_TESTS_MARK ? NMR_SPAN_AFTER_LOAD
                                                                   : NMR_SPAN_NONE;
}

static nmr_span_role role_of_branch(const nmr_image *image, const nmr_block *block) {
    const nmr_site *sites = image->analysis->sites.items;
    const nmr_site *branch = &sites[block->last];
    const nmr_site *test = branch;
    while (test > &sites[block->first] && !test->instruction.writes_flags) {
        test--;
    }
    if (branch->instruction.flow != NMR_FLOW_BRANCH || !test->instruction.writes_flags) {
        return NMR_SPAN_NONE;
    }
    if (image->profile.value[NMR_VM_COLOURED_POINTERS]) {
        return role_of_colour_test(test, branch);
    }
    int64_t mask = 0;
    nmr_def_constant(image->analysis, test->operands[1], &mask);
    const nmr_span_role role = role_of_value(image, test->operands[0], mask, 0);
    return role != NMR_SPAN_NONE ? role : role_of_value(image, test->operands[1], 0, 0);
}

/* The blocks that paths from a branch have come to, of which the first `passed` lie behind. */
typedef struct front {
    uint32_t blocks[MAX_SPAN_BLOCKS];
    uint32_t ranks[MAX_SPAN_BLOCKS];
    size_t count;
    size_t passed;
} front;

/* A trap or a failed assertion inside a barrier is no path through it. */
static bool is_dead_end(const nmr_analysis *analysis, const nmr_block *block) {
    const nmr_site *last = &analysis->sites.items[block->last];
    return block->successors.count == 0 && last->instruction.flow != NMR_FLOW_RETURN;
}

/* A loop's header ranks last, so that the paths which go back to it meet there. */
static bool advance(const nmr_analysis *analysis, const nmr_block *head, uint32_t from, front *f) {
    const nmr_block *block = &analysis->blocks.items[from];
    for (size_t i = 0; i < block->successors.count; i++) {
        const nmr_edge *edge = &block->successors.items[i];
        const nmr_block *next = &analysis->blocks.items[edge->block];
        bool known = edge->implicit || (block != head && is_dead_end(analysis, next));
        for (size_t j = 0; j < f->count; j++) {
            known |= f->blocks[j] == edge->block;
        }
        if (known) {
            continue;
        }
        if (f->count == MAX_SPAN_BLOCKS) {
            return false;
        }
        f->ranks[f->count] = next->order <= head->order ? NMR_NONE : next->order;
        f->blocks[f->count++] = edge->block;
    }
    return true;
}

static bool find_meeting_point(const nmr_analysis *analysis, uint32_t first, front *f) {
    const nmr_block *head = &analysis->blocks.items[first];
    bool fits = advance(analysis, head, first, f);
    while (fits && f->count - f->passed > 1) {
        size_t next = f->passed;
        for (size_t i = next; i < f->count; i++) {
            next = f->ranks[i] < f->ranks[next] ? i : next;
        }
        const uint32_t block = f->blocks[next];
        if (f->ranks[next] == NMR_NONE || analysis->blocks.items[block].successors.count == 0) {
            return false;
        }
        f->blocks[next] = f->blocks[f->passed];
        f->ranks[next] = f->ranks[f->passed];
        f->blocks[f->passed++] = block;
        fits = advance(analysis, head, block, f);
    }
    return fits;
}

const nmr_span_mark *nmr_find_spans(const nmr_image *image, nmr_arena *arena) {
    const nmr_analysis *analysis = image->analysis;
    nmr_span_mark *marks = NMR_NEW_ARRAY(arena, nmr_span_mark, analysis->blocks.count);
    for (size_t i = 0; marks != NULL && i < analysis->order.count; i++) {
        const uint32_t head = analysis->order.items[i];
        front f = {0};
        if (marks[head].inside != NMR_SPAN_NONE) {
            continue;
        }
        marks[head].opens = role_of_branch(image, &analysis->blocks.items[head]);
        if (marks[head].opens != NMR_SPAN_NONE && find_meeting_point(analysis, head, &f)) {
            for (size_t j = 0; j < f.passed; j++) {
                marks[f.blocks[j]].inside = marks[head].opens;
            }
        }
    }
    return marks;
}
