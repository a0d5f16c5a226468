/* Giving the nmethod its entries and notes, at the offsets where their operations came to lie. */
#include "loader/read/listing/names.h"
#include "loader/read/opto/assembly.h"
#include "loader/read/scan.h"

static const char *quoted(nmr_arena *arena, nmr_text text, const char *key) {
    nmr_text value;
    return nmr_skip_past(&text, key) && nmr_take_until(&text, "'", &value)
               ? nmr_text_copy(arena, value)
               : NULL;
}

static bool accesses_object(const nmr_opto_operation *operation) {
    for (size_t i = 0; i < operation->operand_count; i++) {
        const nmr_opto_operand *operand = &operation->operands[i];
        if (operand->kind == NMR_OPTO_MEMORY && operand->reg != NMR_RSP &&
            operand->reg != NMR_R15) {
            return operation->mnemonic != ZYDIS_MNEMONIC_LEA;
        }
    }
    return false;
}

/* `! Field: pkg/Holder.name` ends the last line of its node. */
static void note_field(nmr_nmethod *nmethod, const nmr_opto_operation *operation, nmr_text text) {
    nmr_text word;
    nmr_text holder;
    if (!accesses_object(operation) || !nmr_skip_past(&text, "! Field")) {
        return;
    }
    (void)nmr_text_take(&text, ":");
    (void)nmr_text_take(&text, " volatile");
    text = nmr_text_head(text, nmr_text_find(text, "\n"));
    if (nmr_take_token(&text, &word) && nmr_take_until(&word, ".", &holder) && word.length > 0) {
        const nmr_field_note note = {.offset = operation->offset,
                                     .holder = nmr_java_class_name(&nmethod->arena, holder),
                                     .name = nmr_text_copy(&nmethod->arena, word)};
        if (note.holder != NULL) {
            (void)NMR_PUSH(&nmethod->arena, nmethod->field_notes, note);
        }
    }
}

static void note_safepoint(nmr_nmethod *nmethod, const nmr_opto_operation *operation) {
    nmr_arena *arena = &nmethod->arena;
    const bool is_call = operation->mnemonic == ZYDIS_MNEMONIC_CALL;
    const uint32_t offset = operation->offset + (is_call ? operation->length : 0);
    const nmr_trap_note trap = {operation->offset, quoted(arena, operation->remark, "reason='"),
                                quoted(arena, operation->remark, "action='")};
    nmr_oop_map map = operation->oop_map;
    nmr_scope scope = {
        .offset = offset,
        .latest_offset = offset,
        .reexecute = !is_call || trap.reason != NULL,
        .frames = {operation->frames.items, operation->frames.count, operation->frames.capacity},
    };
    nmr_text callee = operation->remark;
    if (is_call && operation->relocation.kind != NMR_RELOCATION_RUNTIME_CALL) {
        scope.bytecode = "invoke";
        scope.operand = nmr_skip_past(&callee, "::") ? nmr_text_copy(arena, callee) : NULL;
    }
    map.offset = offset;
    (void)NMR_PUSH(arena, nmethod->oop_maps, map);
    if (scope.frames.count > 0) {
        (void)NMR_PUSH(arena, nmethod->scopes, scope);
    }
    if (trap.reason != NULL && trap.action != NULL) {
        (void)NMR_PUSH(arena, nmethod->trap_notes, trap);
    }
}

static void note_block(nmr_nmethod *nmethod, const nmr_opto_operation *operation) {
    nmr_block_note block = operation->block;
    const size_t count = nmethod->block_notes.count;
    block.offset = operation->offset;
    /* An empty block shares its offset with the next, whose code it is. */
    if (count > 0 && nmethod->block_notes.items[count - 1].offset == block.offset) {
        nmethod->block_notes.count--;
    }
    (void)NMR_PUSH(&nmethod->arena, nmethod->block_notes, block);
}

static void note_operation(const nmr_opto_assembly *assembly, const nmr_opto_operation *operation) {
    nmr_nmethod *nmethod = assembly->draft->nmethod;
    if (operation->is_block) {
        note_block(nmethod, operation);
    }
    if (operation->hole != NULL || operation->length == 0) {
        return;
    }
    if (operation->has_relocation) {
        nmr_relocation relocation = operation->relocation;
        relocation.offset = operation->offset;
        (void)NMR_PUSH(&nmethod->arena, nmethod->relocations, relocation);
    }
    if (operation->checks_null && operation->target != NMR_NO_OPERATION) {
        const nmr_implicit_check check = {operation->offset,
                                          assembly->operations.items[operation->target].offset};
        (void)NMR_PUSH(&nmethod->arena, nmethod->implicit_checks, check);
    }
    if (operation->safepoint.length > 0) {
        note_safepoint(nmethod, operation);
    }
    note_field(nmethod, operation, assembly->nodes.items[operation->node].text);
}

void nmr_opto_annotate(nmr_opto_assembly *assembly) {
    nmr_nmethod *nmethod = assembly->draft->nmethod;
    const nmr_text text = assembly->draft->opto;
    if (assembly->operations.count == 0) {
        return;
    }
    for (size_t i = 0; i < assembly->operations.count; i++) {
        note_operation(assembly, &assembly->operations.items[i]);
    }
    const uint32_t entry = assembly->operations.items[assembly->entry].offset;
    nmethod->verified_entry = nmethod->info.osr ? 0 : entry;
    nmethod->osr_entry = nmethod->info.osr ? entry : NMR_NO_OFFSET;
    nmethod->unverified_entry = nmr_contains(text, "Inline cache check") ? 0 : NMR_NO_OFFSET;
    nmethod->gaps.implicit_check_count = (int32_t)nmethod->implicit_checks.count;
    nmethod->gaps.implicit_check_alignment = 1;
    nmethod->gaps.handler_table =
        nmr_contains(text, "exception oop") ? NMR_PRESENCE_YES : NMR_PRESENCE_NO;
}
