/* The flow of control between operations, and the search along it for where a value was made. */
#include <string.h>

#include "loader/read/opto/assembly.h"
#include "loader/read/scan.h"

enum {
    LONGEST_SEARCH = 1 << 13, /* operations, which keeps the time linear */
};

#define BIT(gpr) (UINT64_C(1) << (gpr))

static const ZydisMnemonic readers[] = {
    ZYDIS_MNEMONIC_CMP,      ZYDIS_MNEMONIC_TEST,     ZYDIS_MNEMONIC_PUSH,
    ZYDIS_MNEMONIC_UCOMISS,  ZYDIS_MNEMONIC_UCOMISD,  ZYDIS_MNEMONIC_DIV,
    ZYDIS_MNEMONIC_IDIV,     ZYDIS_MNEMONIC_MUL,      ZYDIS_MNEMONIC_PREFETCHW,
    ZYDIS_MNEMONIC_VUCOMISS, ZYDIS_MNEMONIC_VUCOMISD, ZYDIS_MNEMONIC_PREFETCHNTA,
};

static const ZydisMnemonic replacers[] = {
    ZYDIS_MNEMONIC_MOV,    ZYDIS_MNEMONIC_MOVSX, ZYDIS_MNEMONIC_MOVSXD,    ZYDIS_MNEMONIC_MOVZX,
    ZYDIS_MNEMONIC_MOVD,   ZYDIS_MNEMONIC_MOVQ,  ZYDIS_MNEMONIC_LEA,       ZYDIS_MNEMONIC_POP,
    ZYDIS_MNEMONIC_POPCNT, ZYDIS_MNEMONIC_LZCNT, ZYDIS_MNEMONIC_TZCNT,     ZYDIS_MNEMONIC_ANDN,
    ZYDIS_MNEMONIC_BLSI,   ZYDIS_MNEMONIC_BLSR,  ZYDIS_MNEMONIC_BLSMSK,    ZYDIS_MNEMONIC_SARX,
    ZYDIS_MNEMONIC_SHLX,   ZYDIS_MNEMONIC_SHRX,  ZYDIS_MNEMONIC_RORX,      ZYDIS_MNEMONIC_PEXT,
    ZYDIS_MNEMONIC_PDEP,   ZYDIS_MNEMONIC_MOVBE, ZYDIS_MNEMONIC_CVTTSS2SI, ZYDIS_MNEMONIC_CVTTSD2SI,
};

static bool is_among(ZydisMnemonic mnemonic, const ZydisMnemonic *list, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (list[i] == mnemonic) {
            return true;
        }
    }
    return false;
}

static bool is_wide_multiply(const nmr_opto_operation *operation) {
    return operation->mnemonic == ZYDIS_MNEMONIC_IMUL && operation->operand_count == 1;
}

bool nmr_opto_writes_first(const nmr_opto_operation *operation) {
    return operation->operand_count > 0 && !is_wide_multiply(operation) &&
           !is_among(operation->mnemonic, readers, NMR_COUNT(readers));
}

bool nmr_opto_replaces_first(const nmr_opto_operation *operation) {
    return is_among(operation->mnemonic, replacers, NMR_COUNT(replacers)) ||
           (operation->mnemonic == ZYDIS_MNEMONIC_IMUL && operation->operand_count == 3);
}

uint64_t nmr_opto_hidden_writes(const nmr_opto_operation *operation) {
    switch (operation->mnemonic) {
    case ZYDIS_MNEMONIC_CDQ:
    case ZYDIS_MNEMONIC_CQO:
        return BIT(NMR_RDX);
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
    case ZYDIS_MNEMONIC_MUL:
        return BIT(NMR_RAX) | BIT(NMR_RDX);
    case ZYDIS_MNEMONIC_CMPXCHG:
        return BIT(NMR_RAX);
    case ZYDIS_MNEMONIC_STOSQ:
        return BIT(NMR_RCX) | BIT(NMR_RDI);
    default:
        return is_wide_multiply(operation) ? BIT(NMR_RAX) | BIT(NMR_RDX) : 0;
    }
}

static uint64_t block_number(nmr_text name) {
    uint64_t number = 0;
    return nmr_text_take(&name, "B") && nmr_text_take_digits(&name, 10, &number) && name.length == 0
               ? number
               : 0;
}

static uint32_t find_block(const nmr_map *blocks, nmr_text name) {
    return (uint32_t)(nmr_map_get(blocks, block_number(name)) - 1);
}

/* A paste often leaves out the cold blocks. Each becomes a hole after the rest. */
static void require_block(nmr_opto_assembly *assembly, nmr_map *blocks, nmr_text name,
                          uint32_t node) {
    if (block_number(name) == 0 || find_block(blocks, name) != NMR_NO_OPERATION) {
        return;
    }
    const char *reason =
        nmr_arena_format(&assembly->draft->nmethod->arena, "the OptoAssembly lacks block %.*s",
                         (int)name.length, name.data);
    nmr_opto_operation *hole = nmr_opto_add(assembly, ZYDIS_MNEMONIC_INVALID);
    if (hole != NULL && reason != NULL) {
        hole->hole = reason;
        nmr_draft_lack(assembly->draft, assembly->nodes.items[node].line, "%s", reason);
        (void)nmr_map_put(assembly->scratch, blocks, block_number(name),
                          assembly->operations.count);
    }
}

static void require_blocks(nmr_opto_assembly *assembly, nmr_map *blocks) {
    for (size_t i = 0; i < assembly->operations.count; i++) {
        const nmr_opto_operation user = assembly->operations.items[i];
        require_block(assembly, blocks, user.label, user.node);
        for (size_t j = 0; j < user.block.successors.count; j++) {
            require_block(assembly, blocks, nmr_text_of(user.block.successors.items[j]), user.node);
        }
    }
}

static uint32_t find_label(const nmr_opto_assembly *assembly, size_t branch) {
    const nmr_opto_operation *operations = assembly->operations.items;
    const nmr_text label = operations[branch].label;
    for (size_t i = branch + 1;
         i < assembly->operations.count && operations[i].node == operations[branch].node; i++) {
        if (nmr_opto_is_mark(&operations[i]) && operations[i].label.length == label.length &&
            memcmp(operations[i].label.data, label.data, label.length) == 0) {
            return (uint32_t)i;
        }
    }
    return NMR_NO_OPERATION;
}

static void resolve_branch(nmr_opto_assembly *assembly, const nmr_map *blocks, size_t index) {
    nmr_opto_operation *branch = &assembly->operations.items[index];
    const bool to_block = block_number(branch->label) != 0;
    branch->target = to_block ? find_block(blocks, branch->label) : find_label(assembly, index);
    branch->is_short |= !to_block;
    if (branch->target == NMR_NO_OPERATION) {
        branch->hole = nmr_arena_format(&assembly->draft->nmethod->arena,
                                        "a branch to %.*s, which the OptoAssembly lacks",
                                        (int)branch->label.length, branch->label.data);
        branch->mnemonic = ZYDIS_MNEMONIC_INVALID;
        branch->operand_count = 0;
        branch->operands[0].kind = NMR_OPTO_NONE;
    }
}

static void add_successor(nmr_opto_assembly *assembly, nmr_opto_operation *from, uint32_t to) {
    if (to < assembly->operations.count) {
        (void)NMR_PUSH(assembly->scratch, from->successors, to);
    }
}

/* A null check goes to its block's first successor, and an exception to any of them. */
static void link_operation(nmr_opto_assembly *assembly, const nmr_map *blocks, size_t index,
                           const nmr_block_note *block) {
    nmr_opto_operation *operation = &assembly->operations.items[index];
    const size_t count = block != NULL ? block->successors.count : 0;
    if (operation->operands[0].kind == NMR_OPTO_LABEL && operation->target == NMR_NO_OPERATION) {
        resolve_branch(assembly, blocks, index);
    } else if (operation->checks_null && count > 0) {
        operation->target = find_block(blocks, nmr_text_of(block->successors.items[0]));
    }
    if (nmr_opto_falls_through(operation)) {
        add_successor(assembly, operation, (uint32_t)index + 1);
    }
    add_successor(assembly, operation, operation->target);
    const bool may_throw =
        operation->mnemonic == ZYDIS_MNEMONIC_CALL && operation->safepoint.length > 0;
    for (size_t i = 0; i < count && may_throw; i++) {
        const uint32_t successor = find_block(blocks, nmr_text_of(block->successors.items[i]));
        if (successor != NMR_NO_OPERATION && successor + 1 < assembly->operations.count) {
            const uint32_t node = assembly->operations.items[successor + 1].node;
            if (nmr_contains(assembly->nodes.items[node].text, "exception oop")) {
                add_successor(assembly, operation, successor);
            }
        }
    }
}

static void find_paths(nmr_opto_assembly *assembly) {
    nmr_opto_operation *operations = assembly->operations.items;
    NMR_ARRAY(uint32_t) queue = {0};
    (void)NMR_PUSH(assembly->scratch, queue, assembly->entry);
    for (size_t next = 0; next < queue.count; next++) {
        const uint32_t from = queue.items[next];
        for (size_t i = 0; i < operations[from].successors.count; i++) {
            const uint32_t to = operations[from].successors.items[i];
            if (to != assembly->entry && operations[to].predecessor == NMR_NO_OPERATION) {
                operations[to].predecessor = from;
                (void)NMR_PUSH(assembly->scratch, queue, to);
            }
        }
    }
}

void nmr_opto_link(nmr_opto_assembly *assembly) {
    nmr_map blocks = {0};
    for (size_t i = 0; i < assembly->operations.count; i++) {
        const nmr_opto_operation *operation = &assembly->operations.items[i];
        if (operation->is_block && operation->block.name != NULL) {
            assembly->entry = blocks.count == 0 ? (uint32_t)i : assembly->entry;
            (void)nmr_map_put(assembly->scratch, &blocks,
                              block_number(nmr_text_of(operation->block.name)), i + 1);
        }
    }
    if (assembly->draft->nmethod->arena.failed) {
        return;
    }
    require_blocks(assembly, &blocks);
    const nmr_block_note *block = NULL;
    for (size_t i = 0; i < assembly->operations.count && !assembly->draft->nmethod->arena.failed;
         i++) {
        block =
            assembly->operations.items[i].is_block ? &assembly->operations.items[i].block : block;
        link_operation(assembly, &blocks, i, block);
    }
    find_paths(assembly);
}

static bool is_place(const nmr_opto_operand *operand, const nmr_opto_operand *place) {
    return operand->kind == place->kind && operand->reg == place->reg &&
           (place->kind != NMR_OPTO_MEMORY ||
            (operand->index == NMR_NO_REGISTER && operand->value == place->value));
}

const nmr_opto_operation *nmr_opto_origin(const nmr_opto_assembly *assembly,
                                          const nmr_opto_operation *user, nmr_opto_operand *place) {
    const nmr_opto_operation *operations = assembly->operations.items;
    for (size_t steps = 0; steps < LONGEST_SEARCH && user->predecessor != NMR_NO_OPERATION;
         steps++) {
        user = &operations[user->predecessor];
        const bool in_gpr = place->kind == NMR_OPTO_GPR;
        const bool returns = user->mnemonic == ZYDIS_MNEMONIC_CALL && place->reg == 0 &&
                             place->kind != NMR_OPTO_MEMORY;
        if (user->hole != NULL || returns ||
            (in_gpr && (nmr_opto_hidden_writes(user) >> place->reg & 1) != 0)) {
            return user;
        }
        if (!nmr_opto_writes_first(user) || !is_place(&user->operands[0], place)) {
            continue;
        }
        const nmr_text text = assembly->nodes.items[user->node].text;
        if (!nmr_contains(text, "spill")) {
            return user;
        }
        /* A move between slots is a push and a pop, or goes through rax and then restores it. */
        if (user->mnemonic == ZYDIS_MNEMONIC_POP && user[-1].mnemonic == ZYDIS_MNEMONIC_PUSH) {
            user--;
            *place = user->operands[0];
        } else {
            *place = user->operands[1];
        }
    }
    if (user != &operations[assembly->entry]) {
        place->kind = NMR_OPTO_NONE;
    }
    return NULL;
}
