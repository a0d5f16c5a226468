/* The way to a fault: the instructions that must have run before it, and those that may have. */
#include "hooks/crash/terms.h"

enum {
    MAX_DOMINATORS = 256,
};

typedef struct walk {
    nmr_terms *terms;
    const nmr_analysis *analysis;
    uint32_t *seen_from; /* by block: the block that it was last found to lead to, plus 1 */
    NMR_ARRAY(uint32_t) between;
} walk;

static void visit(const walk *way, uint32_t first, uint32_t end,
                  void (*step)(nmr_terms *, const nmr_instruction *)) {
    for (uint32_t site = first; site < end; site++) {
        step(way->terms, &way->analysis->sites.items[site].instruction);
    }
}

/* Collects the blocks that can run after the last run of `from` and before the last of `to`. */
static void find_between(walk *way, uint32_t from, uint32_t to) {
    const nmr_analysis *analysis = way->analysis;
    way->between.count = 0;
    for (size_t next = 0; next <= way->between.count; next++) {
        const nmr_block *block =
            &analysis->blocks.items[next == 0 ? to : way->between.items[next - 1]];
        for (size_t i = 0; i < block->predecessors.count; i++) {
            const uint32_t source = analysis->sites.items[block->predecessors.items[i].site].block;
            if (source != from && way->seen_from[source] != to + 1) {
                way->seen_from[source] = to + 1;
                NMR_PUSH(way->terms->arena, way->between, source);
            }
        }
    }
}

/* `from` is NMR_NONE for the way into an entry, which a loop may also reach. */
static void cross(walk *way, uint32_t from, uint32_t to) {
    const nmr_analysis *analysis = way->analysis;
    find_between(way, from, to);
    if (from != NMR_NONE) {
        const nmr_block *block = &analysis->blocks.items[from];
        const nmr_instruction *last = &analysis->sites.items[block->last].instruction;
        size_t ways = 0;
        bool implicit = false;
        bool taken = false;
        for (size_t i = 0; i < block->successors.count; i++) {
            const nmr_edge *edge = &block->successors.items[i];
            if (edge->block == to || way->seen_from[edge->block] == to + 1) {
                const uint32_t first = analysis->blocks.items[edge->block].first;
                ways++;
                implicit |= edge->implicit;
                taken = analysis->sites.items[first].instruction.address == last->target;
            }
        }
        visit(way, block->first, block->last + 1, implicit ? nmr_terms_forget : nmr_terms_execute);
        if (last->flow == NMR_FLOW_BRANCH && ways == 1 && !implicit &&
            last->target != last->address + last->length) {
            nmr_terms_branch(way->terms, last, taken);
        }
    }
    for (size_t i = 0; i < way->between.count; i++) {
        const nmr_block *block = &analysis->blocks.items[way->between.items[i]];
        visit(way, block->first, block->last + 1, nmr_terms_forget);
    }
}

static void name_arguments(nmr_terms *terms) {
    const nmr_analysis *analysis = terms->analysis;
    const size_t receivers = analysis->nmethod->receiver == NMR_PRESENCE_YES;
    for (size_t i = 0; i < analysis->arguments.count; i++) {
        const nmr_argument *argument = &analysis->arguments.items[i];
        if (argument->location.kind == NMR_LOCATION_GPR) {
            nmr_term *term = nmr_term_at(terms, terms->registers[argument->location.index]);
            term->name =
                i < receivers ? "this" : nmr_arena_format(terms->arena, "parm%zu", i - receivers);
            term->type = argument->declared.type;
            term->class_name = argument->declared.class_name;
        }
    }
}

void nmr_follow_dominators(nmr_terms *terms, const nmr_site *site) {
    const nmr_analysis *analysis = terms->analysis;
    const nmr_block *blocks = analysis->blocks.items;
    walk way = {
        terms, analysis, NMR_NEW_ARRAY(terms->arena, uint32_t, analysis->blocks.count), {0}};
    if (way.seen_from == NULL) {
        return;
    }
    uint32_t chain[MAX_DOMINATORS] = {site->block};
    size_t count = 1;
    const bool reachable = nmr_site_reachable(analysis, site);
    while (reachable && count < MAX_DOMINATORS && blocks[chain[count - 1]].dominator != NMR_NONE) {
        chain[count] = blocks[chain[count - 1]].dominator;
        count++;
    }
    const nmr_block *top = &blocks[chain[count - 1]];
    terms->from_entry = reachable && top->dominator == NMR_NONE;
    if (terms->from_entry && !analysis->nmethod->info.osr &&
        analysis->sites.items[top->first].offset <= analysis->nmethod->verified_entry) {
        name_arguments(terms);
        cross(&way, NMR_NONE, chain[count - 1]);
    }
    for (size_t i = count - 1; i > 0; i--) {
        cross(&way, chain[i], chain[i - 1]);
    }
    visit(&way, blocks[site->block].first, (uint32_t)(site - analysis->sites.items),
          nmr_terms_execute);
}

typedef NMR_ARRAY(nmr_instruction) instructions;

/* Says whether one of the instructions from `start` on begins at `pc`. */
static bool decode_through(nmr_arena *arena, const nmr_logged_bytes *code, uint64_t start,
                           uint64_t pc, instructions *decoded) {
    bool lands = false;
    nmr_instruction instruction;
    decoded->count = 0;
    for (uint64_t at = start - code->address;
         at < code->bytes.count && nmr_decode(code->bytes.items + at, code->bytes.count - at,
                                              code->address + at, &instruction);
         at += instruction.length) {
        lands |= instruction.address == pc;
        NMR_PUSH(arena, *decoded, instruction);
    }
    return lands;
}

/*
 * Decoding that starts in the middle of an instruction soon falls into step, so its first bytes
 * are left out. So is all before a place that control is seen to reach by a jump.
 */
void nmr_follow_bytes(nmr_terms *terms, const nmr_logged_bytes *code, uint64_t start, uint64_t pc) {
    enum {
        REACH = 256,
        OUT_OF_STEP = 8,
    };
    if (pc - code->address >= code->bytes.count) {
        return;
    }
    const uint64_t lowest = pc - code->address > REACH ? pc - REACH : code->address;
    const uint64_t method = start;
    instructions decoded = {0};
    start = start >= lowest && start <= pc ? start : lowest;
    while (start < pc && !decode_through(terms->arena, code, start, pc, &decoded)) {
        start++;
    }
    start = start == method ? start : start + OUT_OF_STEP;
    for (size_t i = 0; i < decoded.count; i++) {
        const nmr_instruction *instruction = &decoded.items[i];
        const uint64_t end = instruction->address + instruction->length;
        const nmr_flow flow = instruction->flow;
        if (flow != NMR_FLOW_NEXT && flow != NMR_FLOW_BRANCH && flow != NMR_FLOW_CALL &&
            end <= pc && end > start) {
            start = end;
        }
        if (instruction->direct && instruction->target <= pc && instruction->target > start) {
            start = instruction->target;
        }
    }
    for (size_t i = 0; i < decoded.count && decoded.items[i].address < pc; i++) {
        if (decoded.items[i].address >= start) {
            nmr_terms_execute(terms, &decoded.items[i]);
            if (decoded.items[i].flow == NMR_FLOW_BRANCH) {
                nmr_terms_branch(terms, &decoded.items[i], false);
            }
        }
    }
}
