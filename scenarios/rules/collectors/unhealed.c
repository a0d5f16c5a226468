/* Reports each use of a stale reference that needs a healed one. */
#include "scenarios/rules/collectors/unhealed.h"

#include "loader/profile/infer.h"

enum {
    MAX_MERGES = 3,
};

void nmr_unhealed_report(nmr_run *run, const nmr_stale_copy *copy, const char *use) {
    if (copy == NULL || copy->load == NULL) {
        return;
    }
    const nmr_reference_access load = {
        .site = copy->load, .holder = copy->holder, .offset = copy->offset, .doubt = copy->doubt};
    nmr_report_barrier(
        run, &load, "a stale reference is %s at +0x%x, with no load barrier since the load of %s",
        use, run->site->offset, nmr_slot_name(run, &load));
}

/* The uses that one instruction makes. */

static bool is_null(nmr_run *run, const nmr_operand *operand) {
    uint64_t bits = (uint64_t)operand->value;
    if (operand->kind == NMR_OPERAND_GPR) {
        bits = nmr_machine_gpr(run->machine, operand->reg);
    } else if (operand->kind == NMR_OPERAND_MEMORY) {
        bits = nmr_memory_load(run->memory,
                               nmr_operand_address(operand, nmr_machine_cpu(run->machine)),
                               operand->size);
    }
    return operand->size == sizeof(uint32_t)
               ? (uint32_t)bits == 0
               : bits == 0 || bits == (uint64_t)run->image->profile.value[NMR_VM_OOP_BASE];
}

/* Whether a reference is null does not depend on where its object is. */
static void check_compare(nmr_run *run, nmr_stale_copy *copy, const nmr_operand *other) {
    if (copy != NULL && run->site->colouring == NMR_COLOURING_NONE && !is_null(run, other)) {
        nmr_unhealed_report(run, copy, "compared with another");
    }
}

/*
 * Shenandoah's old copy keeps the class and the length, which never change, and its own barrier for
 * a compare-and-swap reads the forwarding mark there.
 */
static bool may_use_old_copy(const nmr_run *run, const nmr_stale_copy *copy) {
    const nmr_site *site = run->site;
    const nmr_layout *layout = &run->image->layout;
    if (run->image->profile.value[NMR_VM_GC] != NMR_GC_SHENANDOAH || site->memory->written ||
        site->address.variable || site->address.offset < 0) {
        return false;
    }
    return site->address.offset < NMR_WORD
               ? copy->atomic
               : site->address.offset < layout->first_field ||
                     (site->address.offset == layout->first_field && copy->array);
}

/* Whether the JVM would take a fault here for a null reference, or the input names the field. */
static bool shows_object(const nmr_run *run) {
    const nmr_site *site = run->site;
    return !run->image->profile.value[NMR_VM_COLOURED_POINTERS] &&
           (site->check_target != NMR_NO_OFFSET ||
            run->image->shapes.field_names[site - run->analysis->sites.items].name != NULL);
}

static void check_uses(nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_site *site = run->site;
    const nmr_operand *operands = site->instruction.operands;
    nmr_stale_copy *base =
        site->memory != NULL ? nmr_copy_in_address(unhealed, site->memory) : NULL;
    if (base != NULL && !may_use_old_copy(run, base)) {
        nmr_stale_copy shown = *base;
        shown.doubt = shows_object(run) ? NULL : base->doubt;
        nmr_unhealed_report(run, &shown, "dereferenced");
    }
    if (site->instruction.mnemonic == ZYDIS_MNEMONIC_CMP) {
        /* A slot of the heap may not be filled yet, so that case waits for its load. */
        for (size_t i = 0; i < 2 && site->memory == NULL; i++) {
            check_compare(run, nmr_copy_in_operand(unhealed, run, &operands[i]), &operands[1 - i]);
        }
    }
    const nmr_stale_copy *expected = site->instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG
                                         ? nmr_copy_in_cell(unhealed, NMR_RAX)
                                         : NULL;
    if (expected != NULL && !expected->atomic && site->colouring == NMR_COLOURING_NONE) {
        nmr_unhealed_report(run, expected, "expected by a compare-and-set");
    }
    const bool tests_colour =
        site->colouring != NMR_COLOURING_NONE || nmr_site_in_thread(run->analysis, site);
    const uint64_t read = tests_colour || site->poll != NMR_POLL_NONE
                              ? 0
                              : unhealed->cells & site->instruction.gprs_read;
    for (uint32_t gpr = 0; read >> gpr != 0; gpr++) {
        unhealed->registers[gpr].read |= (read >> gpr & 1) != 0;
    }
}

static void step(nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_instruction *instruction = &run->site->instruction;
    nmr_copies_settle(unhealed, run);
    unhealed->branches += instruction->flow == NMR_FLOW_BRANCH;
    if ((unhealed->cells != 0 || unhealed->stack.count > 0) && instruction->flow == NMR_FLOW_NEXT &&
        instruction->operand_count > 0) {
        check_uses(unhealed, run);
        nmr_copies_transfer(unhealed, run);
    }
}

void nmr_unhealed_load(nmr_unhealed *unhealed, nmr_run *run, const nmr_reference_access *access) {
    const nmr_instruction *instruction = &access->site->instruction;
    const bool memory_first = instruction->operands[0].kind == NMR_OPERAND_MEMORY;
    const nmr_operand *other = &instruction->operands[memory_first ? 1 : 0];
    nmr_stale_copy copy = {
        .load = access->site,
        .holder = access->holder,
        .offset = access->offset,
        .doubt = access->doubt,
        .array = access->value != NULL && access->value->kind == NMR_OBJECT_ARRAY,
        .serial = ++unhealed->loads,
        .branches = unhealed->branches,
        .atomic = instruction->locked,
    };
    if (instruction->mnemonic == ZYDIS_MNEMONIC_CMP) {
        check_compare(run, &copy, other);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_CMPXCHG) {
        nmr_copy_to_cell(unhealed, NMR_RAX, copy);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_PUSH) {
        nmr_copy_to_slot(unhealed, run, nmr_machine_gpr(run->machine, NMR_RSP) - NMR_WORD, NMR_WORD,
                         copy);
    } else if (other->written) {
        nmr_copy_to_cell(unhealed, nmr_register_cell(other), copy);
    }
}

/* Safepoints, calls and returns. */

static bool comes_from(const nmr_analysis *analysis, uint32_t def, uint32_t load, int depth) {
    const uint32_t root = nmr_root_of(analysis, def);
    const nmr_def *merge = nmr_def_of(analysis, root);
    bool found = root == load;
    for (size_t i = 0; !found && depth < MAX_MERGES && i < merge->inputs.count; i++) {
        found = comes_from(analysis, merge->inputs.items[i], load, depth + 1);
    }
    return found;
}

static bool is_tested_for_null(const nmr_analysis *analysis, const nmr_site *load) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        uint32_t def = 0;
        int64_t constant = 0;
        if (nmr_compared_constant(analysis, &analysis->sites.items[i], &def, &constant) &&
            constant == 0 && comes_from(analysis, def, load->loaded, 0)) {
            return true;
        }
    }
    return false;
}

/*
 * Shenandoah copes with a stale reference in a frame, and C2 keeps one there for a later test for
 * null. It stays stale, so any other use is still found. The interpreter must never get one.
 */
static bool may_be_held(nmr_unhealed *unhealed, nmr_run *run, const nmr_stale_copy *copy) {
    const nmr_stub *stub = run->site->stub;
    if (run->image->profile.value[NMR_VM_GC] != NMR_GC_SHENANDOAH ||
        (stub != NULL && stub->never_returns)) {
        return false;
    }
    if (nmr_map_get(&unhealed->null_tested, copy->load->offset + 1) == 0) {
        nmr_map_put(run->arena, &unhealed->null_tested, copy->load->offset + 1,
                    1 + (uint64_t)is_tested_for_null(run->analysis, copy->load));
    }
    return nmr_map_get(&unhealed->null_tested, copy->load->offset + 1) != 1;
}

static void check_map(nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_oop_map *map = run->site->oop_map;
    for (size_t i = 0; map != NULL && i < map->entries.count; i++) {
        const nmr_oop_map_entry *entry = &map->entries.items[i];
        nmr_stale_copy *copy = entry->kind != NMR_OOP_CALLEE_SAVED
                                   ? nmr_copy_in_location(unhealed, run, entry->location)
                                   : NULL;
        if (copy != NULL && may_be_held(unhealed, run, copy)) {
            copy->read = true;
        } else {
            nmr_unhealed_report(run, copy, "held over a safepoint");
        }
    }
}

/*
 * With no signature, a place that could hold an argument or a result may hold a dead copy instead.
 * It is none if nothing else could have been meant to read it.
 */
static void check_unsigned(nmr_unhealed *unhealed, nmr_run *run, nmr_stale_copy *copy,
                           const char *use) {
    if (copy == NULL || copy->healed || copy->atomic) {
        return;
    }
    if (!copy->read && copy->branches == unhealed->branches) {
        nmr_unhealed_report(run, copy, use);
    } else {
        nmr_run_unchecked(run, NMR_RULE_BARRIER,
                          "whether a stale reference that is left in a register is an argument or "
                          "a result, since the input lacks the signature");
    }
}

static void check_unknown_arguments(nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_site *site = run->site;
    const bool java = site->stub->linkage == NMR_LINKAGE_JAVA;
    const bool leaf = site->stub->linkage == NMR_LINKAGE_LEAF;
    const uint32_t count = java ? NMR_JAVA_GPR_ARGUMENTS : leaf ? NMR_LEAF_ARGUMENTS : 0;
    const bool receives =
        site->virtual_call ||
        (site->relocation != NULL && site->relocation->kind == NMR_RELOCATION_OPT_VIRTUAL_CALL);
    for (uint32_t i = 0; i < count; i++) {
        nmr_stale_copy *copy = nmr_copy_in_location(
            unhealed, run, nmr_stub_argument(site->stub, run->analysis->convention, i));
        if (i == 0 && receives) {
            nmr_unhealed_report(run, copy, "the receiver of a call");
        } else {
            check_unsigned(unhealed, run, copy, "passed to a call");
        }
    }
    for (size_t i = 0; i < unhealed->stack.count; i++) {
        check_unsigned(unhealed, run, &unhealed->stack.items[i], "passed to a call");
    }
}

static void note_healed(nmr_unhealed *unhealed, const nmr_stale_copy *given) {
    const uint64_t serial = given != NULL ? given->serial : 0;
    for (size_t i = 0; i < NMR_COUNT(unhealed->registers); i++) {
        unhealed->registers[i].healed |= unhealed->registers[i].serial == serial;
    }
    for (size_t i = 0; i < unhealed->stack.count; i++) {
        unhealed->stack.items[i].healed |= unhealed->stack.items[i].serial == serial;
    }
}

static void call(nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_stub *stub = run->site->stub;
    const nmr_convention *convention = run->analysis->convention;
    check_map(unhealed, run);
    if (stub->kind == NMR_STUB_UNKNOWN) {
        check_unknown_arguments(unhealed, run);
    }
    for (uint32_t i = 0; i < stub->arguments; i++) {
        nmr_stale_copy *copy =
            nmr_copy_in_location(unhealed, run, nmr_stub_argument(stub, convention, i));
        const bool heals =
            stub->kind == NMR_STUB_LOAD_BARRIER || stub->kind == NMR_STUB_COLOURED_LOAD;
        if (heals && i == 0) {
            note_healed(unhealed, copy);
        } else if (stub->kind == NMR_STUB_SATB_LOG) {
            nmr_copy_take(unhealed, copy);
        } else if (!heals) {
            nmr_unhealed_report(run, copy, "passed to the runtime");
        }
    }
    unhealed->cells &=
        ~(nmr_stub_clobbers(stub, convention) |
          (uint64_t)nmr_stub_clobbers_vectors(stub, convention) << NMR_FIRST_VECTOR_CELL);
    if (stub->kind == NMR_STUB_COLOURED_LOAD) {
        nmr_copy_to_cell(unhealed, NMR_RAX, (nmr_stale_copy){0});
    }
}

static void check_result(nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_type type = run->image->signature.result.type;
    if (type == NMR_TYPE_REFERENCE) {
        nmr_unhealed_report(run, nmr_copy_in_cell(unhealed, NMR_RAX), "returned");
    } else if (type == NMR_TYPE_UNKNOWN) {
        check_unsigned(unhealed, run, nmr_copy_in_cell(unhealed, NMR_RAX), "returned");
    }
}

/* `cmp` with a slot of the heap, which is filled by now. */
static void check_compare_with_slot(nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_site *site = run->site;
    const nmr_operand *operands = site->instruction.operands;
    if (site->instruction.mnemonic == ZYDIS_MNEMONIC_CMP) {
        check_compare(run,
                      nmr_copy_in_cell(
                          unhealed, nmr_register_cell(&operands[site->memory == operands ? 1 : 0])),
                      site->memory);
    }
}

void nmr_unhealed_notify(nmr_unhealed *unhealed, nmr_run *run, const nmr_event *event) {
    if (unhealed->loads == 0) {
        return;
    }
    const bool in_heap = (event->kind == NMR_EVENT_LOAD || event->kind == NMR_EVENT_STORE) &&
                         event->as.access.space == NMR_SPACE_HEAP;
    if (event->kind == NMR_EVENT_STEP) {
        step(unhealed, run);
    } else if (event->kind == NMR_EVENT_LOAD && in_heap) {
        check_compare_with_slot(unhealed, run);
    } else if (event->kind == NMR_EVENT_STORE && in_heap) {
        nmr_unhealed_report(run, &unhealed->storing, "stored");
    } else if (event->kind == NMR_EVENT_POLL) {
        check_map(unhealed, run);
    } else if (event->kind == NMR_EVENT_CALL || event->kind == NMR_EVENT_STUB) {
        call(unhealed, run);
    } else if (event->kind == NMR_EVENT_RETURN) {
        check_result(unhealed, run);
    }
}
