/* Runs the passes of the analysis. */
#include "loader/analysis/analysis.h"

#include <string.h>

#include "base/text.h"
#include "loader/analysis/passes.h"

static bool place_arguments(nmr_analysis *analysis) {
    nmr_argument_cursor cursor = {.convention = analysis->convention};
    const nmr_text method = nmr_text_of(analysis->nmethod->info.method);
    analysis->holder =
        nmr_text_copy(analysis->arena, nmr_text_head(method, nmr_text_find(method, "::")));
    if (analysis->nmethod->info.osr || analysis->nmethod->gaps.lacks_entry) {
        return true;
    }
    if (analysis->nmethod->receiver == NMR_PRESENCE_YES) {
        const nmr_argument receiver = {
            .location = nmr_next_argument(&cursor, false),
            .declared = {NMR_TYPE_REFERENCE, analysis->holder},
        };
        NMR_PUSH(analysis->arena, analysis->arguments, receiver);
    }
    const nmr_signature *signature = analysis->signature;
    for (size_t i = 0; signature != NULL && i < signature->parameters.count; i++) {
        const nmr_declared_type declared = signature->parameters.items[i];
        const nmr_argument argument = {
            .location = nmr_next_argument(&cursor, nmr_type_is_floating(declared.type)),
            .declared = declared,
        };
        NMR_PUSH(analysis->arena, analysis->arguments, argument);
    }
    return !analysis->arena->failed;
}

static bool trace_values(nmr_analysis *analysis, uint32_t **cells_before) {
    if (!nmr_build_graph(analysis) || !nmr_find_loops(analysis) || !nmr_find_liveness(analysis) ||
        !nmr_build_defs(analysis, cells_before)) {
        return false;
    }
    /* Which addend is the pointer depends on what each holds, which depends on origins in turn. */
    const nmr_presence compressed_oops = analysis->compressed_oops;
    for (int round = 0; round < 2; round++) {
        analysis->compressed_oops = compressed_oops;
        nmr_find_origins(analysis);
        nmr_find_holdings(analysis);
    }
    nmr_find_polls(analysis);
    return true;
}

static bool lacks_checks(const nmr_nmethod *nmethod) {
    return !nmethod->gaps.lacks_relocations &&
           (nmethod->gaps.implicit_check_count < 0 ||
            (size_t)nmethod->gaps.implicit_check_count > nmethod->implicit_checks.count);
}

/* Whether code that nothing reaches does no more than pass an exception on to the caller. */
static bool only_rethrows(const nmr_analysis *analysis, const nmr_block *block) {
    for (uint32_t i = block->first; i <= block->last; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const nmr_operand *memory = nmr_memory_operand(&site->instruction);
        if (site->stub != NULL) {
            return site->stub->kind == NMR_STUB_UNWIND || site->stub->kind == NMR_STUB_STOP;
        }
        if (site->instruction.flow == NMR_FLOW_RETURN ||
            (memory != NULL && memory->base != NMR_RSP)) {
            return false;
        }
    }
    for (size_t i = 0; i < block->successors.count; i++) {
        const nmr_block *next = &analysis->blocks.items[block->successors.items[i].block];
        const nmr_site *last = &analysis->sites.items[next->last];
        const bool padding =
            analysis->sites.items[block->last].instruction.mnemonic == ZYDIS_MNEMONIC_NOP;
        if (next->order != NMR_NONE && !padding &&
            (last->stub == NULL || last->stub->kind != NMR_STUB_UNWIND)) {
            return false;
        }
    }
    return true;
}

/* The load with which a handler of C1's takes the exception from a field that it then clears. */
static bool takes_exception(const nmr_analysis *analysis, size_t index) {
    const nmr_instruction *load = &analysis->sites.items[index].instruction;
    const nmr_operand *field = &load->operands[1];
    if (load->mnemonic != ZYDIS_MNEMONIC_MOV || field->kind != NMR_OPERAND_MEMORY ||
        load->operands[0].reg != NMR_RAX || field->size != NMR_WORD || field->base == NMR_RSP) {
        return false;
    }
    for (size_t i = index + 1; i <= index + 2 && i < analysis->sites.count; i++) {
        const nmr_operand *store = nmr_memory_operand(&analysis->sites.items[i].instruction);
        if (store != NULL && store->written && store->base == field->base &&
            store->value == field->value) {
            return true;
        }
    }
    return false;
}

/* C1's last handler only unwinds. Any other would use the same field of the thread. */
static bool only_unwinds(const nmr_analysis *analysis) {
    const nmr_site *sites = analysis->sites.items;
    size_t at = analysis->sites.count;
    while (at > 0 && (sites[at - 1].stub == NULL || sites[at - 1].stub->kind != NMR_STUB_UNWIND)) {
        at--;
    }
    while (at > 0 && !takes_exception(analysis, at - 1)) {
        at--;
    }
    if (at == 0 || nmr_site_reachable(analysis, &sites[at - 1])) {
        return false;
    }
    const int64_t field = sites[at - 1].instruction.operands[1].value;
    for (size_t i = 0; i + 1 < at; i++) {
        const nmr_operand *memory = nmr_memory_operand(&sites[i].instruction);
        if (memory != NULL && memory->base == NMR_THREAD_REGISTER && memory->value == field) {
            return false;
        }
    }
    return true;
}

/*
 * C1 has a handler table only for a method that catches. C2 has one for every call, so there the
 * handlers themselves are looked at: they are the blocks that no edge reaches.
 */
static bool may_catch(const nmr_analysis *analysis) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    if (nmethod->gaps.handler_table == NMR_PRESENCE_NO ||
        nmethod->info.compiler == NMR_COMPILER_NATIVE) {
        return false;
    }
    if (nmethod->info.compiler == NMR_COMPILER_C1) {
        return nmethod->gaps.handler_table == NMR_PRESENCE_YES || !nmethod->info.complete ||
               !only_unwinds(analysis);
    }
    for (size_t i = 0; i < analysis->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[i];
        if (block->order == NMR_NONE &&
            analysis->sites.items[block->first].offset < nmethod->stub_offset &&
            !only_rethrows(analysis, block)) {
            return true;
        }
    }
    return false;
}

nmr_analysis *nmr_analyse(nmr_arena *arena, const nmr_analysis_input *input) {
    nmr_analysis *analysis = NMR_NEW(arena, nmr_analysis);
    if (analysis == NULL) {
        return NULL;
    }
    *analysis = (nmr_analysis){
        .arena = arena,
        .nmethod = input->nmethod,
        .convention = input->convention,
        .signature = input->signature,
        .compressed_oops = input->compressed_oops,
    };
    if (!place_arguments(analysis) || !nmr_find_sites(analysis)) {
        return NULL;
    }
    nmr_find_colour_sites(analysis);
    if (input->nmethod->info.compiler == NMR_COMPILER_JVMCI) {
        nmr_find_graal_sites(analysis);
    }
    if (input->nmethod->osr_entry != NMR_NO_OFFSET) {
        if (!trace_values(analysis, NULL)) {
            return NULL;
        }
        nmr_find_buffer_reads(analysis);
        analysis->compressed_oops = input->compressed_oops;
    }
    if (lacks_checks(input->nmethod)) {
        const bool c1 = input->nmethod->info.compiler == NMR_COMPILER_C1;
        uint32_t **cells = NMR_NEW_ARRAY(arena, uint32_t *, analysis->sites.count);
        if (cells == NULL || !trace_values(analysis, c1 ? NULL : cells) ||
            !(c1 ? nmr_pair_c1_checks(analysis) : nmr_pair_c2_checks(analysis, cells))) {
            return NULL;
        }
        analysis->compressed_oops = input->compressed_oops;
    }
    if (!trace_values(analysis, NULL)) {
        return NULL;
    }
    if (nmr_name_load_barriers(analysis)) {
        analysis->compressed_oops = input->compressed_oops;
        if (!trace_values(analysis, NULL)) {
            return NULL;
        }
    }
    nmr_find_sure_references(analysis);
    nmr_name_remainders(analysis);
    analysis->may_catch = may_catch(analysis);
    nmr_find_handover(analysis);
    return arena->failed ? NULL : analysis;
}
