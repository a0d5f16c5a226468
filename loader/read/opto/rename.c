/*
 * Giving each value in one of APX's registers a register that the machine has. A web is all the
 * points at which one such value is live; it takes a register that is free at every one of them.
 */
#include "loader/read/opto/assembly.h"
#include "loader/read/scan.h"

#define BIT(gpr) (UINT64_C(1) << (gpr))

enum {
    EXTRA_COUNT = NMR_OPTO_GPR_COUNT - NMR_GPR_COUNT,
};

static const uint64_t arguments =
    BIT(NMR_RSI) | BIT(NMR_RDX) | BIT(NMR_RCX) | BIT(NMR_R8) | BIT(NMR_R9) | BIT(NMR_RDI);
static const uint8_t candidates[] = {NMR_R11, NMR_R10, NMR_R13, NMR_R14, NMR_RBX, NMR_R9, NMR_R8,
                                     NMR_RDI, NMR_RCX, NMR_RDX, NMR_RSI, NMR_RAX, NMR_RBP};

/*
 * Point 2i is just before operation i, and 2i + 1 just after it. A cell is one extra register at
 * one point, and the cells of a web form a ring.
 */
typedef struct renamer {
    nmr_opto_assembly *assembly;
    uint64_t *live;
    uint64_t *reads;
    uint64_t *writes;
    uint32_t *parent;
    uint32_t *ring;
    uint8_t *chosen; /* for each cell: its register plus one, or 0 */
} renamer;

typedef void location_visitor(nmr_location *location, void *context);

static void visit_values(nmr_scope_values *values, location_visitor *visit, void *context) {
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i].kind == NMR_SCOPE_LOCATION) {
            visit(&values->items[i].location, context);
        }
    }
}

static void visit_locations(nmr_opto_operation *operation, location_visitor *visit, void *context) {
    for (size_t i = 0; i < operation->oop_map.entries.count; i++) {
        nmr_oop_map_entry *entry = &operation->oop_map.entries.items[i];
        visit(&entry->location, context);
        if (entry->kind == NMR_OOP_DERIVED) {
            visit(&entry->base, context);
        }
    }
    for (size_t i = 0; i < operation->frames.count; i++) {
        visit_values(&operation->frames.items[i].locals, visit, context);
        visit_values(&operation->frames.items[i].stack, visit, context);
    }
}

static void note_read(nmr_location *location, void *context) {
    *(uint64_t *)context |= location->kind == NMR_LOCATION_GPR ? BIT(location->index) : 0;
}

static uint64_t bit_of(uint8_t reg) {
    return reg < NMR_OPTO_GPR_COUNT ? BIT(reg) : 0;
}

static uint64_t hidden_reads(const nmr_opto_assembly *assembly,
                             const nmr_opto_operation *operation) {
    const uint64_t first_argument = BIT(assembly->windows ? NMR_RDX : NMR_RSI);
    if (operation->mnemonic == ZYDIS_MNEMONIC_RET) {
        return BIT(NMR_RAX) | BIT(NMR_RBP);
    }
    if (operation->operands[0].kind != NMR_OPTO_EXTERNAL) {
        const uint64_t written = nmr_opto_hidden_writes(operation);
        return written != 0 ? written | BIT(NMR_RAX) : 0;
    }
    const nmr_text name = nmr_text_of(operation->relocation.name);
    if (operation->mnemonic != ZYDIS_MNEMONIC_CALL) {
        return (nmr_contains(name, "rethrow") ? first_argument : BIT(NMR_RAX)) | BIT(NMR_RBP);
    }
    if (nmr_text_equals(name, "UncommonTrapBlob")) {
        return first_argument;
    }
    const bool takes_none = nmr_text_equals(name, "debug64") ||
                            nmr_text_ends_with(name, "_fixup") ||
                            nmr_text_ends_with(name, "entry_barrier");
    const bool is_virtual = operation->relocation.kind == NMR_RELOCATION_VIRTUAL_CALL;
    return takes_none ? 0 : arguments | (is_virtual ? BIT(NMR_RAX) : 0);
}

static void find_uses(renamer *r, size_t index) {
    nmr_opto_operation *operation = &r->assembly->operations.items[index];
    const nmr_opto_operand *operands = operation->operands;
    uint64_t reads = hidden_reads(r->assembly, operation);
    uint64_t writes = nmr_opto_hidden_writes(operation);
    const bool clears = operation->mnemonic == ZYDIS_MNEMONIC_XOR &&
                        operands[1].kind == operands[0].kind && operands[1].reg == operands[0].reg;
    const bool exchanges =
        operation->mnemonic == ZYDIS_MNEMONIC_XCHG || operation->mnemonic == ZYDIS_MNEMONIC_XADD;
    for (size_t i = 0; i < operation->operand_count; i++) {
        if (operands[i].kind == NMR_OPTO_MEMORY) {
            reads |= bit_of(operands[i].reg) | bit_of(operands[i].index);
        } else if (operands[i].kind == NMR_OPTO_GPR) {
            const bool written = exchanges || (i == 0 && nmr_opto_writes_first(operation));
            const bool replaced = clears || (i == 0 && nmr_opto_replaces_first(operation));
            writes |= written ? BIT(operands[i].reg) : 0;
            reads |= replaced ? 0 : BIT(operands[i].reg);
        }
    }
    /* C2 keeps nothing in a register across a call with an oop map, but in rbp. */
    if (operation->mnemonic == ZYDIS_MNEMONIC_CALL && operation->safepoint.length > 0) {
        writes |= (BIT(NMR_GPR_COUNT) - 1) & ~BIT(NMR_RBP);
    } else if (operation->mnemonic == ZYDIS_MNEMONIC_CALL && (reads & arguments) == arguments) {
        writes |= BIT(NMR_RAX);
    }
    visit_locations(operation, note_read, &reads);
    r->reads[index] = reads;
    r->writes[index] = writes;
}

/* A null check that faults has written nothing, so what its target needs is live before it. */
static void find_live(const renamer *r) {
    const nmr_opto_operation *operations = r->assembly->operations.items;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = r->assembly->operations.count; i-- > 0;) {
            const nmr_opto_operation *operation = &operations[i];
            uint64_t after = 0;
            for (size_t j = 0; j < operation->successors.count && operation->hole == NULL; j++) {
                after |= r->live[2 * (size_t)operation->successors.items[j]];
            }
            uint64_t before = r->reads[i] | (after & ~r->writes[i]);
            if (operation->checks_null && operation->target != NMR_NO_OPERATION) {
                before |= r->live[2 * (size_t)operation->target];
            }
            changed |= before != r->live[2 * i];
            r->live[2 * i] = before;
            r->live[2 * i + 1] = after | r->writes[i];
        }
    }
}

static uint32_t root_of(const renamer *r, uint32_t cell) {
    while (r->parent[cell] != cell) {
        r->parent[cell] = r->parent[r->parent[cell]];
        cell = r->parent[cell];
    }
    return cell;
}

static void join(const renamer *r, size_t first_point, size_t second_point) {
    const uint64_t shared = (r->live[first_point] & r->live[second_point]) >> NMR_GPR_COUNT;
    for (size_t extra = 0; shared >> extra != 0; extra++) {
        const uint32_t first = root_of(r, (uint32_t)(first_point * EXTRA_COUNT + extra));
        const uint32_t second = root_of(r, (uint32_t)(second_point * EXTRA_COUNT + extra));
        if ((shared >> extra & 1) != 0 && first != second) {
            const uint32_t next = r->ring[first];
            r->parent[second] = first;
            r->ring[first] = r->ring[second];
            r->ring[second] = next;
        }
    }
}

static bool choose(const renamer *r, uint32_t web) {
    uint64_t busy = 0;
    uint32_t cell = web;
    do {
        busy |= r->live[cell / EXTRA_COUNT];
        cell = r->ring[cell];
    } while (cell != web);
    size_t free = 0;
    while (free < NMR_COUNT(candidates) && (busy & BIT(candidates[free])) != 0) {
        free++;
    }
    const uint8_t reg = candidates[free < NMR_COUNT(candidates) ? free : 0];
    do {
        r->live[cell / EXTRA_COUNT] |= BIT(reg);
        r->chosen[cell] = reg + 1;
        cell = r->ring[cell];
    } while (cell != web);
    return free < NMR_COUNT(candidates);
}

static void choose_all(const renamer *r, size_t cell_count) {
    for (uint32_t cell = 0; cell < cell_count; cell++) {
        const uint32_t reg = NMR_GPR_COUNT + cell % EXTRA_COUNT;
        if ((r->live[cell / EXTRA_COUNT] & BIT(reg)) == 0 || r->chosen[cell] != 0 ||
            choose(r, cell)) {
            continue;
        }
        nmr_opto_operation *operation = &r->assembly->operations.items[cell / EXTRA_COUNT / 2];
        const nmr_opto_node *node = &r->assembly->nodes.items[operation->node];
        if (reg == NMR_OPTO_TEMPORARY) {
            operation->hole = "this node needs a spare register, and none is free";
        } else {
            nmr_draft_defect(r->assembly->draft, node->line,
                             "too many registers are live to rename APX's R%u at +0x%x", reg,
                             node->offset);
        }
    }
}

static void rename_location(nmr_location *location, void *context) {
    const uint8_t *chosen = context;
    if (location->kind == NMR_LOCATION_GPR && location->index >= NMR_GPR_COUNT) {
        location->index = chosen[location->index - NMR_GPR_COUNT] - 1;
    }
}

static void rename_register(uint8_t *reg, const uint8_t *chosen) {
    if (*reg >= NMR_GPR_COUNT && *reg < NMR_OPTO_GPR_COUNT) {
        *reg = (uint8_t)(chosen[*reg - NMR_GPR_COUNT] - 1);
    }
}

static void apply(const renamer *r, size_t index) {
    nmr_opto_operation *operation = &r->assembly->operations.items[index];
    uint8_t *before = r->chosen + 2 * index * EXTRA_COUNT;
    for (size_t i = 0; i < operation->operand_count; i++) {
        nmr_opto_operand *operand = &operation->operands[i];
        if (operand->kind == NMR_OPTO_MEMORY) {
            rename_register(&operand->reg, before);
            rename_register(&operand->index, before);
        } else if (operand->kind == NMR_OPTO_GPR) {
            const bool is_read = (r->reads[index] & BIT(operand->reg)) != 0;
            rename_register(&operand->reg, is_read ? before : before + EXTRA_COUNT);
        }
    }
    visit_locations(operation, rename_location, before);
}

void nmr_opto_rename_registers(nmr_opto_assembly *assembly) {
    const size_t count = assembly->operations.count;
    const size_t cell_count = 2 * count * EXTRA_COUNT;
    renamer r = {
        .assembly = assembly,
        .reads = NMR_NEW_ARRAY(assembly->scratch, uint64_t, count),
        .writes = NMR_NEW_ARRAY(assembly->scratch, uint64_t, count),
    };
    uint64_t used = 0;
    for (size_t i = 0; i < count && !assembly->scratch->failed; i++) {
        find_uses(&r, i);
        used |= r.reads[i] | r.writes[i];
    }
    if (used >> NMR_GPR_COUNT == 0) {
        return;
    }
    r.live = NMR_NEW_ARRAY(assembly->scratch, uint64_t, 2 * count);
    r.parent = NMR_NEW_ARRAY(assembly->scratch, uint32_t, cell_count);
    r.ring = NMR_NEW_ARRAY(assembly->scratch, uint32_t, cell_count);
    r.chosen = NMR_NEW_ARRAY(assembly->scratch, uint8_t, cell_count);
    if (assembly->scratch->failed) {
        return;
    }
    find_live(&r);
    for (uint32_t cell = 0; cell < cell_count; cell++) {
        r.parent[cell] = r.ring[cell] = cell;
    }
    for (size_t i = 0; i < count; i++) {
        const nmr_opto_operation *operation = &assembly->operations.items[i];
        join(&r, 2 * i, 2 * i + 1);
        for (size_t j = 0; j < operation->successors.count && operation->hole == NULL; j++) {
            join(&r, 2 * i + 1, 2 * (size_t)operation->successors.items[j]);
        }
    }
    choose_all(&r, cell_count);
    for (size_t i = 0; i < count; i++) {
        apply(&r, i);
    }
}
