/* Drops the phis that merge nothing, and marks the values that the code really uses. */
#include "loader/analysis/passes.h"

static uint32_t resolve(uint32_t *replacement, uint32_t def) {
    while (replacement[def] != def) {
        replacement[def] = replacement[replacement[def]];
        def = replacement[def];
    }
    return def;
}

static void replace_trivial_merges(const nmr_analysis *analysis, uint32_t *replacement) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t id = 0; id < analysis->defs.count; id++) {
            const nmr_def *def = nmr_def_of(analysis, id);
            if (def->op != NMR_DEF_MERGE || replacement[id] != id) {
                continue;
            }
            uint32_t only = NMR_NONE;
            bool trivial = true;
            for (size_t i = 0; i < def->inputs.count && trivial; i++) {
                const uint32_t input = resolve(replacement, def->inputs.items[i]);
                trivial = input == id || only == NMR_NONE || input == only;
                only = input == id ? only : input;
            }
            if (trivial && only != NMR_NONE) {
                replacement[id] = only;
                changed = true;
            }
        }
    }
}

/*
 * Nested loops leave rings of phis that carry one outside value between them. Each phi starts from
 * the hope that it is such a one, and becomes itself when two values meet in it.
 */
static void replace_rings(const nmr_analysis *analysis, uint32_t *replacement, uint32_t *hope) {
    for (uint32_t id = 0; id < analysis->defs.count; id++) {
        hope[id] = nmr_def_of(analysis, id)->op == NMR_DEF_MERGE ? NMR_NONE : id;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t id = 0; id < analysis->defs.count; id++) {
            const nmr_def *def = nmr_def_of(analysis, id);
            if (def->op != NMR_DEF_MERGE || replacement[id] != id || hope[id] == id) {
                continue;
            }
            uint32_t met = NMR_NONE;
            for (size_t i = 0; i < def->inputs.count; i++) {
                const uint32_t input = hope[resolve(replacement, def->inputs.items[i])];
                if (input != NMR_NONE) {
                    met = met == NMR_NONE || met == input ? input : id;
                }
            }
            changed |= met != hope[id];
            hope[id] = hope[id] == NMR_NONE || met == hope[id] ? met : id;
        }
    }
    for (uint32_t id = 0; id < analysis->defs.count; id++) {
        if (replacement[id] == id && hope[id] != NMR_NONE) {
            replacement[id] = hope[id];
        }
    }
}

static void resolve_all(uint32_t *replacement, uint32_t *defs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        defs[i] = resolve(replacement, defs[i]);
    }
}

static void rewrite(nmr_analysis *analysis, uint32_t *replacement, uint32_t **cells_before) {
    for (uint32_t id = 0; id < analysis->defs.count; id++) {
        nmr_def *def = &analysis->defs.items[id];
        if (replacement[id] != id) {
            *def = (nmr_def){.op = NMR_DEF_UNDEFINED, .site = NMR_NONE};
        }
        resolve_all(replacement, &def->a, 1);
        resolve_all(replacement, &def->b, 1);
        resolve_all(replacement, def->inputs.items, def->inputs.count);
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *site = &analysis->sites.items[i];
        uint32_t *const singles[] = {&site->result, &site->stored, &site->base, &site->index};
        for (size_t j = 0; j < NMR_COUNT(singles); j++) {
            resolve_all(replacement, singles[j], 1);
        }
        resolve_all(replacement, site->operands, NMR_COUNT(site->operands));
        resolve_all(replacement, site->arguments, NMR_COUNT(site->arguments));
        resolve_all(replacement, site->vector_arguments, NMR_COUNT(site->vector_arguments));
        resolve_all(replacement, site->cells, site->cells != NULL ? analysis->cell_count : 0);
        if (cells_before != NULL && cells_before[i] != NULL) {
            resolve_all(replacement, cells_before[i], analysis->cell_count);
        }
    }
    for (size_t i = 0; i < analysis->mapped.count; i++) {
        resolve_all(replacement, &analysis->mapped.items[i].def, 1);
    }
}

bool nmr_ignores_operands(const nmr_site *site) {
    const nmr_instruction *instruction = &site->instruction;
    if (!nmr_site_compares(site) || site->memory == NULL || site->memory->value != 0) {
        return false;
    }
    const nmr_operand *other = &instruction->operands[site->memory == instruction->operands];
    return other->kind == NMR_OPERAND_GPR && other->reg == NMR_RAX && site->index == 0;
}

static void mark_site_uses(nmr_analysis *analysis, const nmr_site *site) {
    nmr_def *defs = analysis->defs.items;
    const nmr_instruction *instruction = &site->instruction;
    const bool copy =
        site->result == site->operands[1] || instruction->mnemonic == ZYDIS_MNEMONIC_PUSH;
    if (!(copy && site->result != 0) && instruction->mnemonic != ZYDIS_MNEMONIC_PUSH &&
        !nmr_ignores_operands(site)) {
        defs[site->operands[0]].used = true;
        defs[site->operands[1]].used = true;
    }
    for (size_t i = 0; i < NMR_COUNT(site->operands) && i < instruction->operand_count; i++) {
        if (instruction->operands[i].kind == NMR_OPERAND_GPR) {
            defs[instruction->operands[i].read ? site->operands[i] : site->result].in_gpr = true;
        }
    }
    defs[site->base].used = true;
    defs[site->index].used = true;
    defs[site->stored].used = true;
    for (uint32_t i = 0; site->stub != NULL && i < site->stub->arguments; i++) {
        defs[site->arguments[i]].used = true;
    }
    if (site->stub != NULL && site->stub->kind == NMR_STUB_FLOATING_REMAINDER) {
        defs[site->vector_arguments[0]].used = true;
        defs[site->vector_arguments[1]].used = true;
    }
    if (instruction->flow == NMR_FLOW_RETURN) {
        const nmr_type type =
            analysis->signature != NULL ? analysis->signature->result.type : NMR_TYPE_UNKNOWN;
        nmr_def *result = &defs[site->arguments[nmr_type_is_floating(type)]];
        result->used |=
            type != NMR_TYPE_VOID && (result->op != NMR_DEF_ENTRY || result->constant != NMR_RAX);
    }
}

static void mark_uses(nmr_analysis *analysis) {
    nmr_def *defs = analysis->defs.items;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        mark_site_uses(analysis, &analysis->sites.items[i]);
    }
    for (size_t i = 0; i < analysis->mapped.count; i++) {
        defs[analysis->mapped.items[i].def].used = true;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t id = analysis->defs.count; id-- > 1;) {
            defs[defs[id].a].used = true;
            defs[defs[id].b].used = true;
            for (size_t i = 0; defs[id].used && i < defs[id].inputs.count; i++) {
                changed |= !defs[defs[id].inputs.items[i]].used;
                defs[defs[id].inputs.items[i]].used = true;
            }
        }
    }
}

bool nmr_simplify_defs(nmr_analysis *analysis, uint32_t **cells_before) {
    uint32_t *replacement = NMR_NEW_ARRAY(analysis->arena, uint32_t, analysis->defs.count);
    uint32_t *hope = NMR_NEW_ARRAY(analysis->arena, uint32_t, analysis->defs.count);
    if (replacement == NULL || hope == NULL) {
        return false;
    }
    for (uint32_t id = 0; id < analysis->defs.count; id++) {
        replacement[id] = id;
    }
    replace_rings(analysis, replacement, hope);
    replace_trivial_merges(analysis, replacement);
    rewrite(analysis, replacement, cells_before);
    mark_uses(analysis);
    return true;
}
