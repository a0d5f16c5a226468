/* Puts the code into static single assignment form, over registers and stack cells. */
#include <string.h>

#include "loader/analysis/passes.h"

enum {
    UNDEFINED = 0,
    MAX_SAVED_CELLS = 1 << 26,
    SHIFT_MASK = 63,
};

typedef struct builder {
    nmr_analysis *analysis;
    uint32_t *cells; /* the definition in each cell, at the current instruction */
    uint32_t **block_cells;
    uint32_t **cells_before;
    size_t saved_cells;
    uint32_t site;
} builder;

static uint32_t add_def(builder *build, nmr_def def) {
    nmr_analysis *analysis = build->analysis;
    def.site = build->site;
    return NMR_PUSH(analysis->arena, analysis->defs, def) ? (uint32_t)analysis->defs.count - 1 : 0;
}

static void add_input(builder *build, uint32_t merge, uint32_t input) {
    if (merge != UNDEFINED) {
        NMR_PUSH(build->analysis->arena, build->analysis->defs.items[merge].inputs, input);
    }
}

static uint32_t cell_def(const builder *build, uint32_t cell) {
    return cell == NMR_NONE ? UNDEFINED : build->cells[cell];
}

static uint32_t gpr_def(const builder *build, uint8_t gpr) {
    return gpr == NMR_NO_REGISTER ? UNDEFINED : build->cells[gpr];
}

static uint32_t location_def(const builder *build, const nmr_site *site, nmr_location location) {
    return cell_def(build, nmr_cell_of(build->analysis, location, site->depth));
}

static void write_cell(builder *build, uint32_t cell, uint32_t size, uint32_t def) {
    if (cell == NMR_NONE) {
        return;
    }
    build->cells[cell] = def;
    for (uint32_t i = 1; cell >= NMR_FIRST_STACK_CELL && i < size / NMR_CELL_SIZE; i++) {
        if (cell + i < build->analysis->cell_count) {
            build->cells[cell + i] = UNDEFINED;
        }
    }
}

static uint32_t read_operand(builder *build, nmr_site *site, const nmr_operand *operand) {
    if (operand->kind == NMR_OPERAND_IMMEDIATE) {
        /* A 32-bit move clears the upper half, whatever the sign of its immediate. */
        const bool cleared = site->instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
                             site->instruction.operands[0].size == sizeof(uint32_t);
        return add_def(build,
                       (nmr_def){.op = NMR_DEF_CONSTANT,
                                 .size = site->instruction.operands[0].size,
                                 .constant = cleared ? (uint32_t)operand->value : operand->value});
    }
    if (site->reads_buffer && operand->kind == NMR_OPERAND_MEMORY) {
        site->local = add_def(
            build, (nmr_def){.op = NMR_DEF_ENTRY, .size = operand->size, .constant = NMR_NONE});
        return site->local;
    }
    if (operand == site->memory) {
        return site->loaded;
    }
    return operand->read ? cell_def(build, nmr_operand_cell(build->analysis, site, operand))
                         : UNDEFINED;
}

bool nmr_copies(const nmr_instruction *instruction) {
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_MOVSS:
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_VMOVD:
    case ZYDIS_MNEMONIC_VMOVQ:
    case ZYDIS_MNEMONIC_VMOVSS:
    case ZYDIS_MNEMONIC_VMOVSD:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVAPD:
    case ZYDIS_MNEMONIC_VMOVDQU:
        return instruction->operand_count == 2;
    default:
        return false;
    }
}

static uint32_t copy_of(builder *build, const nmr_operand *target, uint32_t source) {
    const nmr_def *def = nmr_def_of(build->analysis, source);
    const bool truncates = target->kind == NMR_OPERAND_GPR && target->size == sizeof(uint32_t) &&
                           def->size != sizeof(uint32_t) && source != UNDEFINED;
    if (!truncates) {
        return source;
    }
    return add_def(build, (nmr_def){.op = NMR_DEF_LOW_HALF, .size = target->size, .a = source});
}

bool nmr_moves_conditionally(const nmr_instruction *instruction) {
    return instruction->mnemonic >= ZYDIS_MNEMONIC_CMOVB &&
           instruction->mnemonic <= ZYDIS_MNEMONIC_CMOVZ;
}

static nmr_def arithmetic(const builder *build, const nmr_site *site) {
    const nmr_instruction *instruction = &site->instruction;
    const nmr_operand *source = &instruction->operands[1];
    const bool immediate = instruction->operand_count == 2 && source->kind == NMR_OPERAND_IMMEDIATE;
    const uint32_t a = site->operands[0];
    const uint32_t b = site->operands[1];
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        return (nmr_def){.op = NMR_DEF_ADD,
                         .a = gpr_def(build, source->base),
                         .b = gpr_def(build, source->index),
                         .scale = source->scale,
                         .constant = source->value};
    case ZYDIS_MNEMONIC_ADD:
        return immediate ? (nmr_def){.op = NMR_DEF_ADD, .a = a, .constant = source->value}
                         : (nmr_def){.op = NMR_DEF_ADD, .a = a, .b = b, .scale = 1};
    case ZYDIS_MNEMONIC_SUB:
        return immediate ? (nmr_def){.op = NMR_DEF_ADD, .a = a, .constant = -source->value}
                         : (nmr_def){.op = NMR_DEF_SUBTRACT, .a = a, .b = b};
    case ZYDIS_MNEMONIC_INC:
        return (nmr_def){.op = NMR_DEF_ADD, .a = a, .constant = 1};
    case ZYDIS_MNEMONIC_DEC:
        return (nmr_def){.op = NMR_DEF_ADD, .a = a, .constant = -1};
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHR:
        if (!immediate) {
            break;
        }
        return (nmr_def){.op = instruction->mnemonic == ZYDIS_MNEMONIC_SHL ? NMR_DEF_SHIFT_LEFT
                                                                           : NMR_DEF_SHIFT_RIGHT,
                         .a = a,
                         .constant = source->value & SHIFT_MASK};
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
        return (nmr_def){.op = NMR_DEF_EXTEND, .a = b};
    case ZYDIS_MNEMONIC_XOR:
        return (nmr_def){.op = NMR_DEF_XOR, .a = a, .b = b};
    case ZYDIS_MNEMONIC_AND:
        return (nmr_def){.op = NMR_DEF_AND, .a = a, .b = b};
    default:
        break;
    }
    return (nmr_def){.op = NMR_DEF_OTHER, .a = a, .b = b};
}

/* The value that an instruction writes to its first operand. */
static uint32_t compute(builder *build, const nmr_site *site) {
    const nmr_instruction *instruction = &site->instruction;
    const nmr_operand *target = &instruction->operands[0];
    if (nmr_site_restores_heap_base(build->analysis, site)) {
        return build->analysis->entry_defs[NMR_HEAP_BASE_REGISTER];
    }
    /* A reference stays the same value with its colour and without. */
    if (site->colouring == NMR_COLOURING_ADDS || site->colouring == NMR_COLOURING_STRIPS ||
        site->colouring == NMR_COLOURING_MAY_STRIP) {
        return site->operands[0];
    }
    if (nmr_zeroes_register(instruction) || site->colouring == NMR_COLOURING_NULL) {
        return add_def(build, (nmr_def){.op = NMR_DEF_CONSTANT, .size = NMR_WORD});
    }
    if (nmr_copies(instruction) || instruction->mnemonic == ZYDIS_MNEMONIC_XCHG ||
        instruction->mnemonic == ZYDIS_MNEMONIC_CMPXCHG) {
        return copy_of(build, target, site->operands[1]);
    }
    if (nmr_moves_conditionally(instruction)) {
        const uint32_t merge = add_def(build, (nmr_def){.op = NMR_DEF_MERGE, .size = target->size});
        add_input(build, merge, site->operands[0]);
        add_input(build, merge, site->operands[1]);
        return merge;
    }
    nmr_def def = arithmetic(build, site);
    def.size = target->size;
    /* An operand that nothing defined must not read as an absent one. */
    const nmr_operand *source = &instruction->operands[1];
    const bool lea = instruction->mnemonic == ZYDIS_MNEMONIC_LEA;
    if (lea ? (def.a == UNDEFINED && source->base != NMR_NO_REGISTER) : def.a == UNDEFINED) {
        def.op = NMR_DEF_OTHER;
    }
    return add_def(build, def);
}

static void note_mapped(builder *build, nmr_site *site) {
    nmr_analysis *analysis = build->analysis;
    if (build->saved_cells < MAX_SAVED_CELLS) {
        build->saved_cells += analysis->cell_count;
        site->cells =
            nmr_arena_copy(analysis->arena, build->cells, analysis->cell_count, sizeof(uint32_t));
    }
    for (size_t i = 0; i < site->oop_map->entries.count; i++) {
        const nmr_oop_map_entry *entry = &site->oop_map->entries.items[i];
        const nmr_mapped_def mapped = {
            location_def(build, site, entry->location),
            build->site,
            entry->kind,
        };
        if (mapped.def != UNDEFINED && entry->kind != NMR_OOP_CALLEE_SAVED) {
            NMR_PUSH(analysis->arena, analysis->mapped, mapped);
        }
    }
}

static void transfer_call(builder *build, nmr_site *site) {
    const nmr_convention *convention = build->analysis->convention;
    for (uint32_t i = 0; i == 0 || i < site->stub->arguments; i++) {
        site->arguments[i] =
            location_def(build, site, nmr_stub_argument(site->stub, convention, i));
    }
    if (site->instruction.flow != NMR_FLOW_CALL) {
        return;
    }
    memcpy(site->vector_arguments, build->cells + NMR_FIRST_VECTOR_CELL,
           sizeof(site->vector_arguments));
    const uint16_t clobbers = nmr_stub_clobbers(site->stub, convention);
    for (uint32_t gpr = 0; gpr < NMR_GPR_COUNT; gpr++) {
        build->cells[gpr] = (clobbers >> gpr & 1) != 0 ? UNDEFINED : build->cells[gpr];
    }
    if (site->stub->kind == NMR_STUB_CONVERSION_FIXUP) {
        const nmr_location top = {NMR_LOCATION_STACK, 0};
        write_cell(build, nmr_cell_of(build->analysis, top, site->depth), NMR_WORD,
                   add_def(build, (nmr_def){.op = NMR_DEF_OTHER, .size = NMR_WORD}));
    }
    const bool in_place = site->stub->linkage == NMR_LINKAGE_REGISTER;
    if (in_place || (clobbers >> NMR_RAX & 1) != 0) {
        site->result = add_def(build, (nmr_def){.op = NMR_DEF_RESULT, .size = NMR_WORD});
        build->cells[in_place ? site->stub->gpr : NMR_RAX] = site->result;
    }
    const uint32_t vectors = nmr_stub_clobbers_vectors(site->stub, convention);
    for (uint32_t i = 0; i < NMR_VECTOR_COUNT; i++) {
        uint32_t *cell = &build->cells[NMR_FIRST_VECTOR_CELL + i];
        *cell = (vectors >> i & 1) != 0 ? UNDEFINED : *cell;
    }
    if (vectors != 0) {
        site->vector_result = add_def(build, (nmr_def){.op = NMR_DEF_OTHER});
        build->cells[NMR_FIRST_VECTOR_CELL] = site->vector_result;
    }
}

static void read_operands(builder *build, nmr_site *site) {
    const nmr_instruction *instruction = &site->instruction;
    const nmr_operand *memory = nmr_memory_operand(instruction);
    if (memory != NULL && memory->base != NMR_RSP && !site->reads_buffer) {
        site->memory = memory;
        site->base = gpr_def(build, memory->base);
        site->index = gpr_def(build, memory->index);
        if (memory->read) {
            site->loaded = add_def(build, (nmr_def){.op = NMR_DEF_LOAD, .size = memory->size});
        }
    }
    for (size_t i = 0; i < instruction->operand_count && !nmr_zeroes_register(instruction); i++) {
        const uint32_t def = read_operand(build, site, &instruction->operands[i]);
        if (i < NMR_COUNT(site->operands)) {
            site->operands[i] = def;
        } else if (def != UNDEFINED) {
            build->analysis->defs.items[def].used = true;
        }
    }
}

static void write_results(builder *build, nmr_site *site) {
    nmr_analysis *analysis = build->analysis;
    const nmr_instruction *instruction = &site->instruction;
    const nmr_operand *target = &instruction->operands[0];
    const nmr_location top = {NMR_LOCATION_STACK, 0};
    if (instruction->mnemonic == ZYDIS_MNEMONIC_POP) {
        site->result = location_def(build, site, top);
    } else if (instruction->operand_count > 0 && target->written) {
        site->result = compute(build, site);
    }
    const uint32_t cell = site->result != UNDEFINED || target->written
                              ? nmr_operand_cell(analysis, site, target)
                              : NMR_NONE;
    const uint64_t written = instruction->gprs_written | (uint64_t)instruction->vectors_written
                                                             << NMR_FIRST_VECTOR_CELL;
    const uint32_t stack_pointer = build->cells[NMR_RSP];
    for (uint32_t other = 0; other < NMR_FIRST_STACK_CELL; other++) {
        if ((written >> other & 1) != 0 && other != cell && other != NMR_RSP) {
            build->cells[other] = add_def(build, (nmr_def){.op = NMR_DEF_OTHER});
        }
    }
    write_cell(build, cell, target->size, site->result);
    build->cells[NMR_RSP] = stack_pointer;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_XCHG) {
        const nmr_operand *other = &instruction->operands[1];
        write_cell(build, nmr_operand_cell(analysis, site, other), other->size, site->operands[0]);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_PUSH && site->depth != NMR_UNKNOWN_DEPTH) {
        const uint32_t pushed = nmr_cell_of(analysis, top, site->depth - NMR_WORD);
        write_cell(build, pushed, NMR_WORD, site->operands[0]);
    }
    if (site->memory != NULL && site->memory->written) {
        site->stored = site->memory == target ? site->result : site->operands[0];
    }
}

static void transfer(builder *build, nmr_site *site) {
    nmr_analysis *analysis = build->analysis;
    read_operands(build, site);
    const bool leads = analysis->blocks.items[site->block].first == build->site;
    if ((site->memory != NULL || leads) && build->cells_before != NULL &&
        build->saved_cells < MAX_SAVED_CELLS) {
        build->saved_cells += analysis->cell_count;
        build->cells_before[build->site] =
            nmr_arena_copy(analysis->arena, build->cells, analysis->cell_count, sizeof(uint32_t));
    }
    if (site->oop_map != NULL) {
        note_mapped(build, site);
    }
    if (site->stub != NULL) {
        transfer_call(build, site);
    } else if (site->instruction.flow == NMR_FLOW_RETURN) {
        site->arguments[0] = build->cells[NMR_RAX];
        site->arguments[1] = build->cells[NMR_FIRST_VECTOR_CELL];
    } else {
        write_results(build, site);
    }
}

/* A block with several ways in gets a phi for each live cell; the needless ones go later. */
static void flow_into(builder *build, uint32_t target) {
    nmr_analysis *analysis = build->analysis;
    const nmr_block *block = &analysis->blocks.items[target];
    const bool merges = block->predecessors.count + nmr_block_is_entry(analysis, target) > 1;
    const bool first = build->block_cells[target] == NULL;
    if (first) {
        build->block_cells[target] =
            nmr_arena_copy(analysis->arena, build->cells, analysis->cell_count, sizeof(uint32_t));
    }
    uint32_t *cells = build->block_cells[target];
    const uint32_t site = build->site;
    build->site = NMR_NONE;
    for (uint32_t cell = 0; merges && cells != NULL && cell < analysis->cell_count; cell++) {
        if (nmr_cell_in(block->live_in, cell)) {
            if (first) {
                cells[cell] = add_def(build, (nmr_def){.op = NMR_DEF_MERGE, .constant = target});
            }
            add_input(build, cells[cell], build->cells[cell]);
        } else if (build->cells[cell] == UNDEFINED) {
            /* A dead cell may yet be wanted by a trap whose way in is not known. */
            cells[cell] = UNDEFINED;
        }
    }
    build->site = site;
}

static void walk_block(builder *build, uint32_t index) {
    nmr_analysis *analysis = build->analysis;
    const nmr_block *block = &analysis->blocks.items[index];
    const nmr_edge *edge = block->successors.items;
    size_t edges = block->successors.count;
    memcpy(build->cells, build->block_cells[index], analysis->cell_count * sizeof(uint32_t));
    for (build->site = block->first; build->site <= block->last; build->site++) {
        for (; edges > 0 && edge->site == build->site && edge->implicit; edge++, edges--) {
            flow_into(build, edge->block);
        }
        transfer(build, &analysis->sites.items[build->site]);
    }
    for (; edges > 0; edge++, edges--) {
        flow_into(build, edge->block);
    }
}

static bool define_entry(builder *build) {
    nmr_analysis *analysis = build->analysis;
    analysis->defs.count = 0;
    analysis->mapped.count = 0;
    build->site = NMR_NONE;
    add_def(build, (nmr_def){.op = NMR_DEF_UNDEFINED});
    for (uint32_t cell = 0; cell < analysis->cell_count; cell++) {
        const int64_t depth =
            analysis->lowest_depth + ((int64_t)cell - NMR_FIRST_STACK_CELL) * NMR_CELL_SIZE;
        if (cell < NMR_FIRST_STACK_CELL ||
            depth >= (analysis->nmethod->gaps.lacks_entry ? 0 : NMR_WORD)) {
            build->cells[cell] =
                add_def(build, (nmr_def){.op = NMR_DEF_ENTRY, .size = NMR_WORD, .constant = cell});
        }
    }
    analysis->entry_defs =
        nmr_arena_copy(analysis->arena, build->cells, analysis->cell_count, sizeof(uint32_t));
    if (analysis->arena->failed) {
        return false;
    }
    for (size_t i = 0; i < analysis->arguments.count; i++) {
        const nmr_argument *argument = &analysis->arguments.items[i];
        const uint32_t def = nmr_argument_def(analysis, argument->location);
        analysis->defs.items[def].declared = def != UNDEFINED ? &argument->declared : NULL;
    }
    for (uint32_t block = 0; block < analysis->blocks.count; block++) {
        if (nmr_block_is_entry(analysis, block)) {
            flow_into(build, block);
        }
    }
    return !analysis->arena->failed;
}

static void forget_defs(nmr_site *site) {
    memset(site->operands, 0, sizeof(site->operands));
    memset(site->arguments, 0, sizeof(site->arguments));
    site->result = site->loaded = site->stored = site->base = site->index = UNDEFINED;
    memset(site->vector_arguments, 0, sizeof(site->vector_arguments));
    site->vector_result = site->local = UNDEFINED;
    site->memory = NULL;
    site->cells = NULL;
}

bool nmr_build_defs(nmr_analysis *analysis, uint32_t **cells_before) {
    builder build = {
        .analysis = analysis,
        .cells = NMR_NEW_ARRAY(analysis->arena, uint32_t, analysis->cell_count),
        .block_cells = NMR_NEW_ARRAY(analysis->arena, uint32_t *, analysis->blocks.count),
        .cells_before = cells_before,
    };
    if (build.cells == NULL || build.block_cells == NULL || !define_entry(&build)) {
        return false;
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        forget_defs(&analysis->sites.items[i]);
    }
    for (size_t i = 0; i < analysis->order.count && !analysis->arena->failed; i++) {
        walk_block(&build, analysis->order.items[i]);
    }
    return !analysis->arena->failed && nmr_simplify_defs(analysis, cells_before);
}
