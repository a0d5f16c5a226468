/* Decodes the instructions, and works out what each call, exit and poll is. */
#include <string.h>

#include "base/map.h"
#include "loader/analysis/passes.h"

enum {
    MAX_SETUP_INSTRUCTIONS = 64,
};

static bool leaves_code(const nmr_analysis *analysis, const nmr_instruction *instruction) {
    const nmr_nmethod_info *info = &analysis->nmethod->info;
    return instruction->flow == NMR_FLOW_CALL ||
           (instruction->direct && instruction->target - info->address >= info->code_size);
}

static bool decode_sites(nmr_analysis *analysis) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    const uint32_t size = nmethod->info.code_size;
    analysis->site_at = NMR_NEW_ARRAY(analysis->arena, uint32_t, size);
    analysis->sites.capacity = nmethod->instructions.count;
    analysis->sites.items = NMR_NEW_ARRAY(analysis->arena, nmr_site, analysis->sites.capacity);
    if (analysis->site_at == NULL || analysis->sites.items == NULL) {
        return false;
    }
    memset(analysis->site_at, 0xff, size * sizeof(uint32_t));
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        const uint32_t offset = nmethod->instructions.items[i];
        const nmr_implicit_check *check = nmr_implicit_check_at(nmethod, offset);
        nmr_site site = {
            .offset = offset,
            .relocation = nmr_relocation_at(nmethod, offset),
            .check_target = check != NULL ? check->target : NMR_NO_OFFSET,
            .check_deoptimizes = check != NULL && check->target == NMR_NO_OFFSET,
            .check_rival = NMR_NO_OFFSET,
        };
        if (offset < size && nmr_decode(nmethod->code + offset, size - offset,
                                        nmethod->info.address + offset, &site.instruction)) {
            analysis->site_at[offset] = (uint32_t)analysis->sites.count;
            analysis->sites.items[analysis->sites.count++] = site;
        }
    }
    return true;
}

const nmr_site *nmr_setup_of(const nmr_analysis *analysis, const nmr_site *call, uint8_t gpr) {
    const nmr_site *site = call;
    for (int i = 0; i < MAX_SETUP_INSTRUCTIONS && site > analysis->sites.items; i++) {
        site--;
        if (site->instruction.flow != NMR_FLOW_NEXT) {
            break;
        }
        if ((site->instruction.gprs_written >> gpr & 1) != 0) {
            return site;
        }
    }
    return NULL;
}

static bool sets_constant(const nmr_site *site) {
    return site != NULL && site->instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
           site->instruction.operands[1].kind == NMR_OPERAND_IMMEDIATE;
}

/* A far call loads its target into a register first, and that load has the note. */
static const nmr_site *target_site(const nmr_analysis *analysis, const nmr_site *call) {
    const nmr_operand *target = &call->instruction.operands[0];
    if (call->instruction.direct || target->kind != NMR_OPERAND_GPR) {
        return call;
    }
    const nmr_site *setup = nmr_setup_of(analysis, call, target->reg);
    return sets_constant(setup) ? setup : call;
}

static uint64_t target_of(const nmr_site *site) {
    return sets_constant(site) ? (uint64_t)site->instruction.operands[1].value
                               : site->instruction.target;
}

static const nmr_relocation *call_note(const nmr_analysis *analysis, const nmr_site *call) {
    const nmr_site *sites[] = {call, target_site(analysis, call)};
    for (size_t i = 0; i < NMR_COUNT(sites); i++) {
        const nmr_relocation *note = sites[i]->relocation;
        if (note != NULL && note->kind <= NMR_RELOCATION_OPT_VIRTUAL_CALL &&
            (note->kind != NMR_RELOCATION_RUNTIME_CALL || note->name != NULL)) {
            return note;
        }
    }
    return NULL;
}

static bool follows_thread_compare(const nmr_analysis *analysis, const nmr_site *branch,
                                   uint32_t size) {
    if (branch == analysis->sites.items || branch->instruction.flow != NMR_FLOW_BRANCH) {
        return false;
    }
    const nmr_instruction *compare = &branch[-1].instruction;
    const nmr_operand *memory = nmr_memory_operand(compare);
    if (compare->mnemonic != ZYDIS_MNEMONIC_CMP || memory == NULL ||
        memory->base != NMR_THREAD_REGISTER || memory->size != size) {
        return false;
    }
    return size == NMR_WORD
               ? compare->operands[0].kind == NMR_OPERAND_GPR && compare->operands[0].reg == NMR_RSP
               : compare->operands[1].kind == NMR_OPERAND_IMMEDIATE;
}

static void name_stub(const nmr_analysis *analysis, nmr_site *site, const char *name) {
    site->callee = name;
    site->stub = nmr_stub_find(nmr_text_of(name), analysis->nmethod->info.compiler);
}

/* The entry barrier and the return poll's stub are known by the compare that leads to them. */
static void name_thread_checks(nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *branch = &analysis->sites.items[i];
        const uint64_t taken = branch->instruction.target - analysis->nmethod->info.address;
        const nmr_site *found = NULL;
        const char *name = "SafepointBlob";
        if (follows_thread_compare(analysis, branch, NMR_WORD)) {
            found = nmr_next_call(analysis, taken);
            found = found != NULL && found->instruction.flow == NMR_FLOW_JUMP ? found : NULL;
        } else if (follows_thread_compare(analysis, branch, sizeof(uint32_t))) {
            const bool on_equal = branch->instruction.mnemonic == ZYDIS_MNEMONIC_JZ;
            const nmr_site *first = nmr_site_at(analysis, on_equal ? nmr_site_end(branch) : taken);
            found = first != NULL ? nmr_next_call(analysis, first->offset) : NULL;
            const bool bare_call = found != NULL && found->oop_map == NULL &&
                                   (found == first || target_site(analysis, found) == first);
            found = bare_call ? found : NULL;
            name = "method_entry_barrier";
        }
        if (found != NULL && found->stub->kind == NMR_STUB_UNKNOWN) {
            name_stub(analysis, &analysis->sites.items[found - analysis->sites.items], name);
        }
    }
}

static void name_by_note(const nmr_analysis *analysis, nmr_site *site, const nmr_relocation *note) {
    const bool call = site->instruction.flow == NMR_FLOW_CALL;
    site->oop_map = call ? nmr_oop_map_at(analysis->nmethod, nmr_site_end(site)) : NULL;
    if (note != NULL && note->kind == NMR_RELOCATION_RUNTIME_CALL) {
        const char *name = nmr_text_copy(analysis->arena, nmr_stub_bare_name(note->name));
        name_stub(analysis, site, name != NULL ? name : "");
    }
}

static void leave_unmodelled(const nmr_analysis *analysis, nmr_site *site,
                             const nmr_relocation *note) {
    const nmr_scope *scope =
        site->oop_map != NULL ? nmr_scope_at(analysis->nmethod, nmr_site_end(site)) : NULL;
    if (note == NULL && site->relocation != NULL &&
        site->relocation->kind == NMR_RELOCATION_RUNTIME_CALL) {
        note = site->relocation;
    }
    const bool invokes = scope != NULL && scope->bytecode != NULL &&
                         nmr_text_starts_with(nmr_text_of(scope->bytecode), "invoke");
    site->java_call = note != NULL ? note->kind != NMR_RELOCATION_RUNTIME_CALL : invokes;
    site->virtual_call = note != NULL && note->kind == NMR_RELOCATION_VIRTUAL_CALL;
    if (site->java_call && invokes) {
        site->callee = scope->operand;
    }
    const bool java_linkage = site->java_call || site->oop_map != NULL;
    site->stub = nmr_stub_unknown(java_linkage ? NMR_LINKAGE_JAVA : NMR_LINKAGE_LEAF);
}

bool nmr_find_sites(nmr_analysis *analysis) {
    if (!decode_sites(analysis)) {
        return false;
    }
    /* A dump hides some notes, but calls to one address are calls to one stub. */
    nmr_map noted_site = {0};
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (leaves_code(analysis, &site->instruction) && call_note(analysis, site) != NULL) {
            nmr_map_put(analysis->arena, &noted_site, target_of(target_site(analysis, site)),
                        i + 1);
        }
    }
    NMR_ARRAY(nmr_unnamed_call) unnamed = {0};
    for (size_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *site = &analysis->sites.items[i];
        if (leaves_code(analysis, &site->instruction)) {
            const nmr_relocation *note = call_note(analysis, site);
            const uint64_t target = target_of(target_site(analysis, site));
            const uint64_t twin = target != 0 ? nmr_map_get(&noted_site, target) : 0;
            if (note == NULL && twin != 0) {
                note = call_note(analysis, &analysis->sites.items[twin - 1]);
            }
            name_by_note(analysis, site, note);
            if (note == NULL) {
                NMR_PUSH(analysis->arena, unnamed, (nmr_unnamed_call){site, target});
            } else if (site->stub == NULL) {
                leave_unmodelled(analysis, site, note);
                nmr_name_fixup(analysis, site);
            }
        } else if (site->instruction.mnemonic == ZYDIS_MNEMONIC_TEST &&
                   nmr_memory_operand(&site->instruction) != NULL &&
                   (i == 0 || site[-1].instruction.flow != NMR_FLOW_CALL)) {
            site->oop_map = nmr_oop_map_at(analysis->nmethod, site->offset);
        }
    }
    if (!nmr_recognise_calls(analysis, unnamed.items, unnamed.count)) {
        return false;
    }
    for (size_t i = 0; i < unnamed.count; i++) {
        if (unnamed.items[i].site->stub == NULL) {
            leave_unmodelled(analysis, unnamed.items[i].site, NULL);
            nmr_name_fixup(analysis, unnamed.items[i].site);
        }
    }
    name_thread_checks(analysis);
    return !analysis->arena->failed;
}

/* Code that is entered with its frame built is above that depth once it has taken the frame down.
 */
static bool frame_may_be_gone(const nmr_analysis *analysis, const nmr_site *site) {
    return site->depth == 0 || (analysis->nmethod->gaps.lacks_entry && site->depth > 0);
}

static nmr_poll_kind poll_kind(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_instruction *instruction = &site->instruction;
    const nmr_operand *first = &instruction->operands[0];
    if (instruction->mnemonic == ZYDIS_MNEMONIC_CMP) {
        const bool polls = nmr_site_in_thread(analysis, site) &&
                           frame_may_be_gone(analysis, site) && first->kind == NMR_OPERAND_GPR &&
                           first->reg == NMR_RSP;
        return polls ? NMR_POLL_THREAD_WORD : NMR_POLL_NONE;
    }
    if (instruction->mnemonic != ZYDIS_MNEMONIC_TEST || site->memory == NULL ||
        instruction->operands[1].kind != NMR_OPERAND_GPR ||
        instruction->operands[1].reg != NMR_RAX) {
        return NMR_POLL_NONE;
    }
    int64_t offset = 0;
    if (site->address.offset == 0 && nmr_def_from_thread(analysis, site->address.root, &offset)) {
        return NMR_POLL_THREAD_PAGE;
    }
    const nmr_relocation *note = site->relocation;
    const bool noted = note != NULL && (note->kind == NMR_RELOCATION_POLL ||
                                        note->kind == NMR_RELOCATION_POLL_RETURN);
    const bool absolute =
        site->address.root == 0 || nmr_def_of(analysis, site->address.root)->op == NMR_DEF_CONSTANT;
    return absolute && (noted || site->oop_map != NULL || site->address.root == 0)
               ? NMR_POLL_GLOBAL_PAGE
               : NMR_POLL_NONE;
}

void nmr_find_polls(nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *site = &analysis->sites.items[i];
        site->poll = poll_kind(analysis, site);
        site->poll_at_return = site->poll != NMR_POLL_NONE && frame_may_be_gone(analysis, site) &&
                               site->oop_map == NULL;
    }
}
