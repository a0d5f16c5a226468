/* Traces each value and each address back to the pointer that it was derived from. */
#include "loader/analysis/passes.h"

enum {
    MAX_ROUNDS = 64,
    MAX_SHIFT = 16,
    MAX_OOP_SHIFT = 5,
    LARGE_OFFSET = 1 << 20, /* the base of the class space or the card table, not a field */
};

/* How surely an addend is the pointer, and not the index. */
typedef enum rank {
    RANK_INDEX,
    RANK_UNKNOWN,
    RANK_WIDE_LOAD,
    RANK_BASED,
    RANK_DEREFERENCED,
    RANK_REFERENCE,
} rank;

typedef struct sum {
    nmr_origin origin;
    uint32_t pointer; /* the addend that the origin came from */
    bool indexed;     /* another addend, neither constant nor the heap base, was added */
} sum;

static bool is_heap_base(const nmr_analysis *analysis, uint32_t def) {
    return def == analysis->entry_defs[NMR_HEAP_BASE_REGISTER];
}

static bool plain_constant(const nmr_analysis *analysis, uint32_t def, int64_t *value) {
    return nmr_def_relocation(analysis, nmr_root_of(analysis, def)) == NULL &&
           nmr_def_constant(analysis, def, value);
}

static rank rank_of(const nmr_analysis *analysis, uint32_t def) {
    const nmr_origin *origin = &nmr_def_of(analysis, def)->origin;
    const nmr_def *root = nmr_def_of(analysis, origin->root);
    if ((root->holds & NMR_HOLDS_REFERENCE) != 0 ||
        nmr_def_relocation(analysis, origin->root) != NULL ||
        origin->root == analysis->entry_defs[NMR_THREAD_REGISTER] ||
        origin->root == analysis->entry_defs[NMR_RSP]) {
        return RANK_REFERENCE;
    }
    if ((root->holds & NMR_HOLDS_POINTER) != 0 && (root->holds & NMR_HOLDS_NATIVE_ADDRESS) == 0) {
        return RANK_DEREFERENCED;
    }
    if (origin->offset >= LARGE_OFFSET) {
        return RANK_BASED;
    }
    if (root->op == NMR_DEF_LOAD) {
        return root->size == NMR_WORD ? RANK_WIDE_LOAD : RANK_UNKNOWN;
    }
    const bool computed =
        root->op != NMR_DEF_ENTRY && root->op != NMR_DEF_MERGE && root->op != NMR_DEF_RESULT;
    const bool small = root->declared != NULL && root->declared->type != NMR_TYPE_LONG;
    return computed || small ? RANK_INDEX : RANK_UNKNOWN;
}

static nmr_origin shifted(nmr_origin origin, int32_t shift) {
    origin.shift += shift;
    origin.offset = (int64_t)((uint64_t)origin.offset << shift);
    return origin;
}

/* The origin of a + b * scale + constant. With no pointer in it, the root is 0. */
static sum add(const nmr_analysis *analysis, uint32_t a, uint32_t b, uint32_t scale,
               int64_t constant) {
    uint64_t offset = (uint64_t)constant;
    int64_t value = 0;
    const uint32_t only = a == 0 ? b : b == 0 ? a : 0;
    if (a != 0 && a != only && (is_heap_base(analysis, a) || plain_constant(analysis, a, &value))) {
        offset += (uint64_t)value;
        a = 0;
    } else if (b != 0 && b != only &&
               (is_heap_base(analysis, b) || plain_constant(analysis, b, &value))) {
        offset += (uint64_t)value * scale;
        b = 0;
    }
    const bool from_b =
        a == 0 || (b != 0 && scale == 1 && rank_of(analysis, b) > rank_of(analysis, a));
    sum result = {.pointer = from_b ? b : a, .indexed = a != 0 && b != 0};
    result.origin = nmr_def_of(analysis, result.pointer)->origin;
    if (from_b && b != 0) {
        result.origin = shifted(result.origin, __builtin_ctz(scale));
    }
    result.origin.offset = (int64_t)((uint64_t)result.origin.offset + offset);
    result.origin.variable |= result.indexed;
    return result;
}

/* The register that holds an addend, if it is one of the instruction's. */
static uint8_t register_of(const nmr_site *site, const nmr_operand *address, uint32_t def,
                           uint32_t base) {
    if (address != NULL) {
        return def == base ? address->base : address->index;
    }
    const nmr_operand *operand = &site->instruction.operands[def == site->operands[0] ? 0 : 1];
    return operand->kind == NMR_OPERAND_GPR ? operand->reg : NMR_NO_REGISTER;
}

static void anchor(const nmr_analysis *analysis, nmr_site *site, sum *total,
                   const nmr_operand *address, uint32_t base) {
    const nmr_origin *pointer = &nmr_def_of(analysis, total->pointer)->origin;
    if (total->indexed && !pointer->variable) {
        site->anchor = register_of(site, address, total->pointer, base);
        site->anchor_offset = pointer->offset;
        total->origin.untraced |= site->anchor == NMR_NO_REGISTER;
    }
}

static nmr_origin origin_of_sum(nmr_analysis *analysis, uint32_t id) {
    const nmr_def *def = nmr_def_of(analysis, id);
    nmr_site *site = &analysis->sites.items[def->site];
    sum total = add(analysis, def->a, def->b, def->scale, def->constant);
    if (def->a == 0 && def->b == 0) {
        return (nmr_origin){.root = id};
    }
    if (site->memory != NULL) {
        total.origin.untraced |= total.indexed;
        return total.origin;
    }
    const bool lea = site->instruction.mnemonic == ZYDIS_MNEMONIC_LEA;
    site->anchor = NMR_NO_REGISTER;
    anchor(analysis, site, &total, lea ? &site->instruction.operands[1] : NULL, def->a);
    site->derives = site->anchor != NMR_NO_REGISTER;
    return total.origin;
}

/* A phi of one object's forms keeps its root. One that has become its own root stays so. */
static nmr_origin origin_of_merge(const nmr_analysis *analysis, uint32_t id) {
    const nmr_def *def = nmr_def_of(analysis, id);
    nmr_origin met = {0};
    bool own_root = def->origin.root == id;
    bool derived = def->origin.variable;
    for (size_t i = 0; i < def->inputs.count; i++) {
        const nmr_origin *input = &nmr_def_of(analysis, def->inputs.items[i])->origin;
        if (input->root == 0 || (def->site != NMR_NONE && is_heap_base(analysis, input->root))) {
            continue;
        }
        if (met.root == 0) {
            met = *input;
        }
        own_root |= input->root != met.root || input->shift != met.shift;
        derived |= input->variable || input->offset != met.offset;
    }
    if (own_root) {
        derived |= met.offset != 0;
        met = (nmr_origin){.root = id};
    }
    met.variable |= derived;
    met.untraced |= derived;
    return met;
}

static nmr_origin origin_of(nmr_analysis *analysis, uint32_t id) {
    const nmr_def *def = nmr_def_of(analysis, id);
    nmr_origin a = nmr_def_of(analysis, def->a)->origin;
    const bool wide = def->size == NMR_WORD;
    if (def->op == NMR_DEF_UNDEFINED) {
        return (nmr_origin){0};
    }
    if (def->op == NMR_DEF_MERGE) {
        return origin_of_merge(analysis, id);
    }
    if (def->op == NMR_DEF_ADD && wide) {
        return origin_of_sum(analysis, id);
    }
    if (def->op == NMR_DEF_LOW_HALF ||
        (def->op == NMR_DEF_SUBTRACT && wide && is_heap_base(analysis, def->b))) {
        return a;
    }
    if (def->op == NMR_DEF_SHIFT_LEFT && wide && a.shift + def->constant <= MAX_SHIFT) {
        return shifted(a, (int32_t)def->constant);
    }
    if (def->op == NMR_DEF_SHIFT_RIGHT && wide && def->constant <= MAX_OOP_SHIFT && a.offset == 0 &&
        !a.variable) {
        a.shift -= (int32_t)def->constant;
        return a;
    }
    return (nmr_origin){.root = id};
}

static bool same_origin(const nmr_origin *a, const nmr_origin *b) {
    return a->root == b->root && a->shift == b->shift && a->offset == b->offset &&
           a->variable == b->variable && a->untraced == b->untraced;
}

void nmr_find_origins(nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        analysis->sites.items[i].anchor = NMR_NO_REGISTER;
        analysis->sites.items[i].derives = false;
    }
    for (uint32_t id = 0; id < analysis->defs.count; id++) {
        analysis->defs.items[id].origin = (nmr_origin){0};
    }
    bool changed = true;
    for (int round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        for (uint32_t id = 1; id < analysis->defs.count; id++) {
            const nmr_origin origin = origin_of(analysis, id);
            changed |= !same_origin(&origin, &analysis->defs.items[id].origin);
            analysis->defs.items[id].origin = origin;
        }
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *site = &analysis->sites.items[i];
        site->address = (nmr_origin){0};
        if (site->memory != NULL) {
            sum total =
                add(analysis, site->base, site->index, site->memory->scale, site->memory->value);
            anchor(analysis, site, &total, site->memory, site->base);
            site->address = total.origin;
            /* A string instruction moves its pointer as it goes. */
            site->address.variable |= site->instruction.repeated;
            site->address.untraced |= site->instruction.repeated || changed;
        }
    }
}
