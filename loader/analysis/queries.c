/* Questions that the later passes, the profile and the hooks ask of an analysis. */
#include "loader/analysis/analysis.h"

enum {
    MAX_CONSTANT_DEPTH = 6,
    MAX_STRAIGHT_BLOCKS = 8,
};

const nmr_site *nmr_site_at(const nmr_analysis *analysis, uint64_t offset) {
    if (offset >= analysis->nmethod->info.code_size || analysis->site_at[offset] == NMR_NONE) {
        return NULL;
    }
    return &analysis->sites.items[analysis->site_at[offset]];
}

uint32_t nmr_site_end(const nmr_site *site) {
    return site->offset + site->instruction.length;
}

bool nmr_site_reachable(const nmr_analysis *analysis, const nmr_site *site) {
    return analysis->blocks.items[site->block].order != NMR_NONE;
}

bool nmr_site_compares(const nmr_site *site) {
    return site->instruction.mnemonic == ZYDIS_MNEMONIC_CMP ||
           site->instruction.mnemonic == ZYDIS_MNEMONIC_TEST;
}

uint32_t nmr_cell_of(const nmr_analysis *analysis, nmr_location location, int32_t depth) {
    if (location.kind != NMR_LOCATION_STACK) {
        const bool vector = location.kind == NMR_LOCATION_VECTOR;
        const uint32_t number = (uint32_t)location.index;
        if (number >= (vector ? (uint32_t)NMR_VECTOR_COUNT : (uint32_t)NMR_GPR_COUNT)) {
            return NMR_NONE;
        }
        return vector ? NMR_FIRST_VECTOR_CELL + number : number;
    }
    const int64_t bytes = (int64_t)depth + location.index - analysis->lowest_depth;
    if (depth == NMR_UNKNOWN_DEPTH || location.index < -NMR_WORD || bytes < 0 ||
        bytes % NMR_CELL_SIZE != 0 ||
        NMR_FIRST_STACK_CELL + bytes / NMR_CELL_SIZE >= analysis->cell_count) {
        return NMR_NONE;
    }
    return (uint32_t)(NMR_FIRST_STACK_CELL + bytes / NMR_CELL_SIZE);
}

uint32_t nmr_argument_def(const nmr_analysis *analysis, nmr_location location) {
    const uint32_t cell = nmr_cell_of(analysis, location, NMR_WORD);
    return cell == NMR_NONE ? 0 : analysis->entry_defs[cell];
}

const nmr_def *nmr_def_of(const nmr_analysis *analysis, uint32_t def) {
    return &analysis->defs.items[def];
}

uint32_t nmr_root_of(const nmr_analysis *analysis, uint32_t def) {
    return analysis->defs.items[def].origin.root;
}

uint32_t nmr_holds_of(const nmr_analysis *analysis, uint32_t def) {
    return nmr_def_of(analysis, nmr_root_of(analysis, def))->holds;
}

uint32_t nmr_def_strip(const nmr_analysis *analysis, uint32_t def) {
    const nmr_def *defs = analysis->defs.items;
    while (defs[def].op == NMR_DEF_LOW_HALF || defs[def].op == NMR_DEF_EXTEND) {
        def = defs[def].a;
    }
    return def;
}

static bool evaluate(const nmr_analysis *analysis, uint32_t id, int depth, uint64_t *value) {
    const nmr_def *def = nmr_def_of(analysis, id);
    uint64_t a = 0;
    uint64_t b = 0;
    if (depth > MAX_CONSTANT_DEPTH || (def->a != 0 && !evaluate(analysis, def->a, depth + 1, &a)) ||
        (def->b != 0 && !evaluate(analysis, def->b, depth + 1, &b))) {
        return false;
    }
    const uint64_t constant = (uint64_t)def->constant;
    switch (def->op) {
    case NMR_DEF_CONSTANT:
        *value = constant;
        return true;
    case NMR_DEF_ADD:
        *value = a + b * def->scale + constant;
        break;
    case NMR_DEF_SUBTRACT:
        *value = a - b;
        break;
    case NMR_DEF_SHIFT_LEFT:
        *value = a << constant;
        break;
    case NMR_DEF_SHIFT_RIGHT:
        *value = (def->size == NMR_WORD ? a : (uint32_t)a) >> constant;
        break;
    case NMR_DEF_LOW_HALF:
        *value = a;
        break;
    case NMR_DEF_EXTEND:
        if (def->a == 0 ||
            analysis->sites.items[def->site].instruction.mnemonic != ZYDIS_MNEMONIC_MOVSXD) {
            return false;
        }
        *value = (uint64_t)(int64_t)(int32_t)a;
        break;
    default:
        return false;
    }
    *value = def->size == NMR_WORD ? *value : (uint32_t)*value;
    return true;
}

bool nmr_def_constant(const nmr_analysis *analysis, uint32_t def, int64_t *value) {
    uint64_t bits = 0;
    if (!evaluate(analysis, def, 0, &bits)) {
        return false;
    }
    *value = (int64_t)bits;
    return true;
}

const nmr_relocation *nmr_def_relocation(const nmr_analysis *analysis, uint32_t def) {
    const nmr_def *constant = nmr_def_of(analysis, def);
    if (constant->op != NMR_DEF_CONSTANT) {
        return NULL;
    }
    const nmr_relocation *relocation = analysis->sites.items[constant->site].relocation;
    return relocation != NULL && relocation->kind != NMR_RELOCATION_OTHER ? relocation : NULL;
}

const nmr_site *nmr_def_load(const nmr_analysis *analysis, uint32_t def) {
    const nmr_def *load = nmr_def_of(analysis, def);
    return load->op == NMR_DEF_LOAD ? &analysis->sites.items[load->site] : NULL;
}

bool nmr_site_in_thread(const nmr_analysis *analysis, const nmr_site *site) {
    return site->memory != NULL && !site->address.variable &&
           site->address.root == analysis->entry_defs[NMR_THREAD_REGISTER];
}

bool nmr_def_from_thread(const nmr_analysis *analysis, uint32_t def, int64_t *offset) {
    const nmr_site *load = nmr_def_load(analysis, def);
    if (load == NULL || !nmr_site_in_thread(analysis, load)) {
        return false;
    }
    *offset = load->address.offset;
    return true;
}

const nmr_site *nmr_block_guard(const nmr_analysis *analysis, uint32_t block) {
    for (int steps = 0; steps < MAX_STRAIGHT_BLOCKS; steps++) {
        const nmr_block *current = &analysis->blocks.items[block];
        if (current->predecessors.count != 1 || current->predecessors.items[0].implicit) {
            return NULL;
        }
        const uint32_t last = current->predecessors.items[0].site;
        block = analysis->sites.items[last].block;
        if (analysis->sites.items[last].instruction.flow != NMR_FLOW_BRANCH) {
            continue;
        }
        for (uint32_t i = last; i-- > analysis->blocks.items[block].first;) {
            const nmr_site *site = &analysis->sites.items[i];
            if (site->instruction.writes_flags) {
                return nmr_site_compares(site) ? site : NULL;
            }
        }
        return NULL;
    }
    return NULL;
}

const nmr_site *nmr_next_call(const nmr_analysis *analysis, uint64_t offset) {
    int jumps = 0;
    for (const nmr_site *site = nmr_site_at(analysis, offset); site != NULL;) {
        const nmr_instruction *instruction = &site->instruction;
        if (site->stub != NULL) {
            return site;
        }
        if (instruction->flow == NMR_FLOW_NEXT) {
            site = nmr_site_at(analysis, nmr_site_end(site));
        } else if (instruction->flow == NMR_FLOW_JUMP && instruction->direct &&
                   jumps++ < MAX_STRAIGHT_BLOCKS) {
            site = nmr_site_at(analysis, instruction->target - analysis->nmethod->info.address);
        } else {
            return NULL;
        }
    }
    return NULL;
}

bool nmr_block_dominates(const nmr_analysis *analysis, uint32_t dominator, uint32_t block) {
    const nmr_block *blocks = analysis->blocks.items;
    while (block != NMR_NONE && blocks[block].order > blocks[dominator].order) {
        block = blocks[block].dominator;
    }
    return block == dominator;
}

static bool loads_heap_base_register(const nmr_instruction *instruction) {
    return instruction->gprs_written == 1U << NMR_HEAP_BASE_REGISTER &&
           (instruction->mnemonic == ZYDIS_MNEMONIC_XOR ||
            (instruction->mnemonic == ZYDIS_MNEMONIC_MOV &&
             instruction->operands[1].kind == NMR_OPERAND_IMMEDIATE));
}

/* Without compressed oops, r12 is allocated like any other register. */
static bool computes_in_heap_base_register(const nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_instruction *instruction = &analysis->sites.items[i].instruction;
        if ((instruction->gprs_written >> NMR_HEAP_BASE_REGISTER & 1) != 0 &&
            instruction->mnemonic != ZYDIS_MNEMONIC_POP && !loads_heap_base_register(instruction)) {
            return true;
        }
    }
    return false;
}

bool nmr_site_restores_heap_base(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_site *first = analysis->sites.items;
    if (site < first + 2 || !loads_heap_base_register(&site->instruction)) {
        return false;
    }
    const nmr_site *use = site[-1].instruction.mnemonic == ZYDIS_MNEMONIC_SHR ? site - 2 : site - 1;
    const ZydisMnemonic step = use->instruction.mnemonic;
    return use > first &&
           (step == ZYDIS_MNEMONIC_ADD || step == ZYDIS_MNEMONIC_SUB ||
            step == ZYDIS_MNEMONIC_LEA) &&
           (use->instruction.gprs_read >> NMR_HEAP_BASE_REGISTER & 1) != 0 &&
           use[-1].instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
           loads_heap_base_register(&use[-1].instruction) &&
           !computes_in_heap_base_register(analysis);
}

/* Past the depth, which also ends a cycle of merges, the answer is that it may. */
static bool may_be(const nmr_analysis *analysis, uint32_t def, uint32_t wanted, uint32_t depth) {
    const nmr_def *merge = nmr_def_of(analysis, def);
    for (size_t i = 0; def != wanted && i < merge->inputs.count; i++) {
        const uint32_t input = merge->inputs.items[i];
        if (input != def && (depth == 0 || may_be(analysis, input, wanted, depth - 1))) {
            return true;
        }
    }
    return def == wanted;
}

bool nmr_def_is_dead(const nmr_analysis *analysis, uint32_t def) {
    enum {
        MERGE_DEPTH = 3
    };
    if (def == 0 || nmr_def_of(analysis, def)->used) {
        return false;
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *call = &analysis->sites.items[i];
        const bool takes_any = call->stub != NULL && call->stub->kind == NMR_STUB_UNKNOWN;
        for (size_t j = 0; takes_any && j < NMR_COUNT(call->arguments); j++) {
            if (may_be(analysis, call->arguments[j], def, MERGE_DEPTH)) {
                return false;
            }
        }
    }
    return true;
}
