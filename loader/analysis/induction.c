/* Traces a value back to a phi through constant steps, narrowings and merges. */
#include "loader/analysis/induction.h"

enum {
    MAX_TRACED_DEFS = 256,
};

typedef struct trace {
    const nmr_analysis *analysis;
    uint32_t header;
    uint32_t phi;
    uint64_t sum;
    struct {
        uint32_t def;
        uint64_t sum;
    } seen[MAX_TRACED_DEFS];
    size_t seen_count;
} trace;

static bool is_phi(const nmr_def *def) {
    return def->op == NMR_DEF_MERGE && def->site == NMR_NONE;
}

/* The sum with which a value was met before; or NULL. */
static const uint64_t *met_with(const trace *search, uint32_t def) {
    for (size_t i = 0; i < search->seen_count; i++) {
        if (search->seen[i].def == def) {
            return &search->seen[i].sum;
        }
    }
    return NULL;
}

static bool meet(trace *search, uint32_t def, uint64_t sum) {
    if (def == 0 || search->seen_count == MAX_TRACED_DEFS) {
        return false;
    }
    search->seen[search->seen_count].def = def;
    search->seen[search->seen_count++].sum = sum;
    return true;
}

/* The operand that a step adds a constant to, or merely narrows; 0 for any other step. */
static uint32_t stepped_from(const nmr_analysis *analysis, const nmr_def *def, uint64_t *step) {
    int64_t constant = 0;
    *step = 0;
    switch (def->op) {
    case NMR_DEF_LOW_HALF:
    case NMR_DEF_EXTEND:
    case NMR_DEF_AND:
        return def->a;
    case NMR_DEF_SUBTRACT:
        if (!nmr_def_constant(analysis, def->b, &constant)) {
            return 0;
        }
        *step = 0 - (uint64_t)constant;
        return def->a;
    case NMR_DEF_ADD:
        if (def->b == 0 || nmr_def_constant(analysis, def->b, &constant)) {
            *step = (uint64_t)def->constant + (uint64_t)constant * def->scale;
            return def->a;
        }
        if (def->scale == 1 && (def->a == 0 || nmr_def_constant(analysis, def->a, &constant))) {
            *step = (uint64_t)def->constant + (uint64_t)constant;
            return def->b;
        }
        return 0;
    default:
        return 0;
    }
}

static bool some_path_reaches(trace *search, uint32_t id) {
    if (id == search->phi) {
        return true;
    }
    if (met_with(search, id) != NULL || !meet(search, id, 0)) {
        return false;
    }
    const nmr_def *def = nmr_def_of(search->analysis, id);
    for (size_t i = 0; is_phi(def) && i < def->inputs.count; i++) {
        if (some_path_reaches(search, def->inputs.items[i])) {
            return true;
        }
    }
    uint64_t step = 0;
    return some_path_reaches(search, stepped_from(search->analysis, def, &step));
}

bool nmr_may_follow_from(const nmr_analysis *analysis, uint32_t def, uint32_t phi) {
    trace search = {.analysis = analysis, .phi = phi};
    return some_path_reaches(&search, def);
}

static bool every_path_reaches(trace *search, uint32_t id, uint64_t sum) {
    const uint64_t *before = met_with(search, id);
    if (before != NULL) {
        return (uint32_t)*before == (uint32_t)sum;
    }
    if (!meet(search, id, sum)) {
        return false;
    }
    const nmr_def *def = nmr_def_of(search->analysis, id);
    if (!is_phi(def)) {
        uint64_t step = 0;
        const uint32_t from = stepped_from(search->analysis, def, &step);
        return every_path_reaches(search, from, sum + step);
    }
    if (def->constant == search->header) {
        const bool first = search->phi == 0;
        search->phi = id;
        search->sum = sum;
        return first;
    }
    bool reaches = nmr_loop_holds(search->analysis, search->header, (uint32_t)def->constant);
    for (size_t i = 0; reaches && i < def->inputs.count; i++) {
        reaches = every_path_reaches(search, def->inputs.items[i], sum);
    }
    return reaches;
}

uint32_t nmr_induction_phi(const nmr_analysis *analysis, uint32_t header, uint32_t def,
                           uint64_t *sum) {
    trace search = {.analysis = analysis, .header = header};
    const bool reaches = every_path_reaches(&search, def, 0);
    *sum = search.sum;
    return reaches ? search.phi : 0;
}
