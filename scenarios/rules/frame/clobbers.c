/*
 * Finds uses of a register that a call has destroyed. The analysis tells where one could be, and
 * the pattern that the call left in the register tells whether this run's path has one. A copy is
 * no use, because stubs save registers that are dead.
 */
#include "scenarios/rules/frame/clobbers.h"

#include "loader/analysis/passes.h"

enum {
    MAX_USES = 6,
};

typedef struct use {
    nmr_location location;
    uint32_t def;
} use;

typedef struct uses {
    use items[MAX_USES];
    size_t count;
} uses;

static void add(uses *list, nmr_location_kind kind, int64_t index, uint32_t def) {
    list->items[list->count++] = (use){{kind, (int32_t)index}, def};
}

static bool only_copies(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_def *result = nmr_def_of(analysis, site->result);
    const bool moves = site->result == site->operands[1] || result->op == NMR_DEF_LOW_HALF ||
                       result->op == NMR_DEF_MERGE;
    const bool spills = site->memory == NULL && site->instruction.operands[0].written &&
                        site->instruction.operands[0].kind == NMR_OPERAND_MEMORY &&
                        !site->instruction.operands[0].read;
    return site->instruction.mnemonic == ZYDIS_MNEMONIC_PUSH || spills ||
           (site->memory == NULL && site->instruction.operands[0].written && moves);
}

/* A poll or a null check compares whatever rax holds, and nothing looks at the flags. */
static bool only_probes(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_site *next = nmr_site_at(analysis, nmr_site_end(site));
    return site->memory != NULL && nmr_site_compares(site) &&
           (next == NULL || !next->instruction.reads_flags);
}

/* `sbb r, r` and `pcmpeqd x, x` do not depend on the register, but `test r, r` does. */
static bool cancels_itself(const nmr_site *site) {
    const nmr_instruction *instruction = &site->instruction;
    if (instruction->operand_count < 2 || nmr_site_compares(site) ||
        instruction->mnemonic == ZYDIS_MNEMONIC_ADD) {
        return false;
    }
    const nmr_operand *last = &instruction->operands[instruction->operand_count - 1];
    return last->kind == last[-1].kind && last->reg == last[-1].reg && last[-1].read &&
           (last->kind == NMR_OPERAND_GPR || last->kind == NMR_OPERAND_VECTOR);
}

/* Other vector instructions may only pass the upper lanes of their first source on. */
static bool uses_both_vectors(ZydisMnemonic mnemonic) {
    static const char *const OPERATIONS[] = {"*add*", "*sub*", "*mul*", "*div*", "*comis*"};
    const nmr_text name = nmr_text_of(ZydisMnemonicGetString(mnemonic));
    for (size_t i = 0; i < NMR_COUNT(OPERATIONS); i++) {
        if (nmr_text_matches(name, OPERATIONS[i])) {
            return true;
        }
    }
    return false;
}

static void add_operands(const nmr_site *site, uses *list) {
    const nmr_instruction *instruction = &site->instruction;
    for (size_t i = 0; i < NMR_COUNT(site->operands) && i < instruction->operand_count; i++) {
        const nmr_operand *operand = &instruction->operands[i];
        if (!operand->read) {
            continue;
        }
        if (operand->kind == NMR_OPERAND_GPR) {
            add(list, NMR_LOCATION_GPR, operand->reg, site->operands[i]);
        } else if (operand->kind == NMR_OPERAND_VECTOR &&
                   (i + 1 == instruction->operand_count ||
                    uses_both_vectors(instruction->mnemonic))) {
            add(list, NMR_LOCATION_VECTOR, operand->reg, site->operands[i]);
        }
    }
    /* The analysis keeps no definition for a third operand or for the address of a lea. */
    const nmr_operand *third = &instruction->operands[2];
    if (instruction->operand_count == 3 && third->kind == NMR_OPERAND_VECTOR &&
        uses_both_vectors(instruction->mnemonic)) {
        add(list, NMR_LOCATION_VECTOR, third->reg, 0);
    }
}

static void add_address(uses *list, const nmr_operand *address, uint32_t base, uint32_t index) {
    if (address->base != NMR_NO_REGISTER) {
        add(list, NMR_LOCATION_GPR, address->base, base);
    }
    if (address->index != NMR_NO_REGISTER) {
        add(list, NMR_LOCATION_GPR, address->index, index);
    }
}

static void add_arguments(const nmr_analysis *analysis, const nmr_site *site, uses *list) {
    const bool has_receiver =
        site->virtual_call ||
        (site->relocation != NULL && site->relocation->kind == NMR_RELOCATION_OPT_VIRTUAL_CALL);
    for (uint32_t i = 0; i < (has_receiver ? 1U : site->stub->arguments) && i < MAX_USES; i++) {
        const nmr_location location = nmr_stub_argument(site->stub, analysis->convention, i);
        if (location.kind == NMR_LOCATION_GPR) {
            add(list, location.kind, location.index, site->arguments[i]);
        }
    }
}

static uses uses_of(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_instruction *instruction = &site->instruction;
    const nmr_type returned =
        analysis->signature ? analysis->signature->result.type : NMR_TYPE_VOID;
    uses list = {0};
    if (site->stub != NULL) {
        add_arguments(analysis, site, &list);
    } else if (instruction->flow == NMR_FLOW_RETURN && nmr_type_is_floating(returned)) {
        add(&list, NMR_LOCATION_VECTOR, 0, site->arguments[1]);
    } else if (instruction->flow == NMR_FLOW_RETURN && returned != NMR_TYPE_VOID) {
        add(&list, NMR_LOCATION_GPR, NMR_RAX, site->arguments[0]);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_LEA) {
        const nmr_def *sum = nmr_def_of(analysis, site->result);
        add_address(&list, &instruction->operands[1], sum->a, sum->b);
    } else if (site->poll == NMR_POLL_NONE && instruction->mnemonic != ZYDIS_MNEMONIC_NOP) {
        if (site->memory != NULL) {
            add_address(&list, site->memory, site->base, site->index);
        }
        if (!only_copies(analysis, site) && !only_probes(analysis, site) && !cancels_itself(site)) {
            add_operands(site, &list);
        }
    }
    return list;
}

/* A stub with no result leaves nothing in rax or xmm0 either. */
static bool *find_lost(const nmr_analysis *analysis, nmr_arena *arena) {
    bool *lost = NMR_NEW_ARRAY(arena, bool, analysis->defs.count);
    for (size_t i = 0; lost != NULL && i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->stub != NULL && site->stub->kind != NMR_STUB_UNKNOWN) {
            lost[site->result] |= site->stub->linkage == NMR_LINKAGE_LEAF;
            lost[site->vector_result] = true;
        }
    }
    for (bool changed = lost != NULL; changed;) {
        lost[0] = true;
        changed = false;
        for (uint32_t id = 1; id < analysis->defs.count; id++) {
            const nmr_def *def = nmr_def_of(analysis, id);
            bool copies_lost = def->op == NMR_DEF_LOW_HALF && lost[def->a];
            for (size_t i = 0; i < def->inputs.count; i++) {
                copies_lost |= lost[def->inputs.items[i]];
            }
            changed |= copies_lost && !lost[id];
            lost[id] |= copies_lost;
        }
    }
    return lost;
}

const bool *nmr_plan_clobbers(const nmr_analysis *analysis, nmr_arena *arena, bool *steps) {
    const bool *lost = find_lost(analysis, arena);
    bool calls = false;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_stub *stub = analysis->sites.items[i].stub;
        calls |= stub != NULL && !stub->never_returns &&
                 nmr_stub_clobbers(stub, analysis->convention) != 0;
    }
    for (size_t i = 0; lost != NULL && calls && i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const uses list = uses_of(analysis, site);
        for (size_t j = 0; j < list.count; j++) {
            steps[site->offset] |= lost[list.items[j].def];
        }
    }
    return lost;
}

void nmr_note_clobbers(nmr_clobbers *clobbers, const nmr_run *run) {
    const nmr_site *site = run->site;
    const uint16_t gprs = nmr_stub_clobbers(site->stub, run->analysis->convention);
    for (uint32_t gpr = 0; gpr < NMR_GPR_COUNT; gpr++) {
        clobbers->gprs[gpr] = (gprs >> gpr & 1) != 0 ? site : clobbers->gprs[gpr];
    }
    if (nmr_stub_clobbers_vectors(site->stub, run->analysis->convention) != 0) {
        clobbers->vectors = site;
    }
}

/* The call whose pattern a register holds, perhaps as a 32-bit copy; or NULL. */
static const nmr_site *culprit(const nmr_clobbers *clobbers, nmr_run *run, nmr_location location) {
    const uint32_t number = (uint32_t)(nmr_run_read(run, location) - NMR_CLOBBERED_REGISTER);
    if (number >= NMR_GPR_COUNT) {
        return NULL;
    }
    return number == 0 && location.kind == NMR_LOCATION_VECTOR ? clobbers->vectors
                                                               : clobbers->gprs[number];
}

void nmr_check_clobbers(const nmr_clobbers *clobbers, nmr_run *run, const bool *lost) {
    const uses list = uses_of(run->analysis, run->site);
    for (size_t i = 0; i < list.count; i++) {
        const nmr_location location = list.items[i].location;
        const nmr_site *call = lost[list.items[i].def] ? culprit(clobbers, run, location) : NULL;
        if (call == NULL) {
            continue;
        }
        const char *name = nmr_location_text(run->arena, location);
        const char *callee = nmr_callee_text(run->arena, call);
        const bool known = call->java_call || call->oop_map != NULL ||
                           (call->stub->kind != NMR_STUB_UNKNOWN && !call->callee_guessed);
        if (name != NULL && callee != NULL) {
            nmr_run_report(run, NMR_RULE_FRAME, run->site,
                           known ? NULL : "which registers that callee preserves",
                           "%s is used, but its value was destroyed by the call of %s at +0x%x",
                           name, callee, call->offset);
        }
        return;
    }
}
