/* Finds the collector, its constants and its thread offsets from the barriers in the code. */
#include <string.h>

#include "loader/profile/infer.h"

enum {
    LOWEST_CARD_SHIFT = 7,
    HIGHEST_CARD_SHIFT = 10,
    LOWEST_REGION_SHIFT = 18,
    MAX_ADDRESS_DEPTH = 3,
};

/* The addends of an address, as far as barriers have them. */
typedef struct addends {
    uint64_t constant;
    int64_t card_shift; /* of an address that is shifted right; else 0 */
    int64_t thread_offsets[2];
    size_t thread_count;
    bool other;
} addends;

static void collect(const nmr_analysis *analysis, uint32_t id, int depth, addends *found) {
    const nmr_def *def = nmr_def_of(analysis, id);
    int64_t value = 0;
    if (id == 0) {
        return;
    }
    if (def->op == NMR_DEF_CONSTANT) {
        found->constant += (uint64_t)def->constant;
    } else if (def->op == NMR_DEF_ADD && def->scale <= 1 && depth < MAX_ADDRESS_DEPTH) {
        found->constant += (uint64_t)def->constant;
        collect(analysis, def->a, depth + 1, found);
        collect(analysis, def->b, depth + 1, found);
    } else if (def->op == NMR_DEF_SHIFT_RIGHT && def->size == NMR_WORD &&
               def->constant >= LOWEST_CARD_SHIFT && def->constant <= HIGHEST_CARD_SHIFT) {
        found->card_shift = def->constant;
    } else if (def->op == NMR_DEF_MERGE && def->inputs.count > 0 && depth < MAX_ADDRESS_DEPTH) {
        collect(analysis, def->inputs.items[0], depth + 1, found);
    } else if (nmr_def_from_thread(analysis, id, &value) &&
               found->thread_count < NMR_COUNT(found->thread_offsets)) {
        found->thread_offsets[found->thread_count++] = value;
    } else {
        found->other = true;
    }
}

static addends addends_of_access(const nmr_analysis *analysis, const nmr_site *site) {
    addends found = {.constant = (uint64_t)site->memory->value};
    collect(analysis, site->base, 0, &found);
    collect(analysis, site->index, 0, &found);
    return found;
}

static bool is_card(const addends *address) {
    return address->card_shift != 0 && !address->other;
}

bool nmr_site_in_card_table(const nmr_analysis *analysis, const nmr_site *site) {
    if (site->memory == NULL || site->memory->size != 1) {
        return false;
    }
    const addends address = addends_of_access(analysis, site);
    return is_card(&address);
}

uint8_t nmr_young_card_at(const nmr_analysis *analysis, const nmr_site *site) {
    uint32_t def = 0;
    int64_t value = 0;
    if (!nmr_compared_constant(analysis, site, &def, &value) || (uint8_t)value == NMR_CLEAN_CARD) {
        return 0;
    }
    const nmr_site *load = nmr_def_load(analysis, nmr_def_strip(analysis, def));
    return load != NULL && nmr_site_in_card_table(analysis, load) ? (uint8_t)value : 0;
}

static void infer_cards(nmr_profile *profile, const nmr_analysis *analysis, const nmr_site *site) {
    if (nmr_site_in_card_table(analysis, site)) {
        const addends address = addends_of_access(analysis, site);
        nmr_infer_at(profile, NMR_VM_CARD_SHIFT, address.card_shift, site);
        if (address.thread_count > 0) {
            nmr_infer_at(profile, NMR_VM_CARD_TABLE, address.thread_offsets[0], site);
        } else {
            nmr_infer_at(profile, NMR_VM_CARD_BASE, (int64_t)address.constant, site);
        }
    }
    if (nmr_young_card_at(analysis, site) != 0) {
        nmr_infer_at(profile, NMR_VM_YOUNG_CARD, nmr_young_card_at(analysis, site), site);
    }
}

/* The index is the one of the two thread fields that the code also writes. */
static bool writes_thread(const nmr_analysis *analysis, int64_t offset) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (nmr_site_in_thread(analysis, site) && site->memory->written &&
            site->address.offset == offset) {
            return true;
        }
    }
    return false;
}

static void infer_queue(nmr_profile *profile, const nmr_analysis *analysis, const nmr_site *site) {
    if (site->stored == 0 || site->memory->size != NMR_WORD) {
        return;
    }
    const addends address = addends_of_access(analysis, site);
    addends entry = {0};
    collect(analysis, site->stored, 0, &entry);
    const nmr_vm_key index_key = is_card(&entry) ? NMR_VM_CARD_INDEX : NMR_VM_SATB_INDEX;
    const nmr_vm_key buffer_key = is_card(&entry) ? NMR_VM_CARD_BUFFER : NMR_VM_SATB_BUFFER;
    if (address.thread_count == 2 && !address.other && !nmr_profile_knows(profile, buffer_key)) {
        const size_t index = writes_thread(analysis, address.thread_offsets[0]) ? 0 : 1;
        nmr_infer_at(profile, index_key, address.thread_offsets[index], site);
        nmr_infer_at(profile, buffer_key, address.thread_offsets[1 - index], site);
    }
}

static bool thread_field(const nmr_analysis *analysis, uint32_t def, uint32_t size,
                         int64_t *offset) {
    def = nmr_def_strip(analysis, def);
    return nmr_def_from_thread(analysis, def, offset) && nmr_def_of(analysis, def)->size == size;
}

/* Graal compares the regions of two references with a mask, where the others shift. */
static bool masks_region(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_def *difference = nmr_def_of(analysis, site->operands[0]);
    const nmr_operand *mask = &site->instruction.operands[1];
    return site->instruction.mnemonic == ZYDIS_MNEMONIC_TEST && difference->op == NMR_DEF_XOR &&
           mask->kind == NMR_OPERAND_IMMEDIATE && mask->value < 0 &&
           (nmr_holds_of(analysis, difference->a) & NMR_HOLDS_REFERENCE) != 0;
}

int64_t nmr_region_shift_at(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_def *result = nmr_def_of(analysis, site->result);
    const nmr_def *difference = nmr_def_of(analysis, result->a);
    if (masks_region(analysis, site)) {
        return __builtin_ctzll((uint64_t)site->instruction.operands[1].value);
    }
    const bool shifts = result->op == NMR_DEF_SHIFT_RIGHT && result->size == NMR_WORD &&
                        result->constant >= LOWEST_REGION_SHIFT && difference->op == NMR_DEF_XOR &&
                        (nmr_holds_of(analysis, difference->a) & NMR_HOLDS_REFERENCE) != 0;
    return shifts ? result->constant : 0;
}

/* The marks that only one collector leaves. */
static void infer_kind(nmr_profile *profile, const nmr_analysis *analysis, const nmr_site *site) {
    const ZydisMnemonic mnemonic = site->instruction.mnemonic;
    const bool masks = mnemonic == ZYDIS_MNEMONIC_TEST || mnemonic == ZYDIS_MNEMONIC_AND;
    int64_t offset = 0;
    int64_t mask = 0;
    if (masks && thread_field(analysis, site->operands[0], 1, &offset) &&
        nmr_def_constant(analysis, site->operands[1], &mask)) {
        nmr_infer_at(profile, NMR_VM_GC, NMR_GC_SHENANDOAH, site);
        nmr_infer_at(profile, NMR_VM_GC_STATE, offset, site);
    } else if (mnemonic == ZYDIS_MNEMONIC_TEST && nmr_site_in_thread(analysis, site) &&
               site->memory->size == NMR_WORD &&
               site->instruction.operands[1].kind == NMR_OPERAND_GPR) {
        nmr_infer_at(profile, NMR_VM_GC, NMR_GC_Z, site);
        nmr_infer_at(profile, NMR_VM_BAD_MASK, site->address.offset, site);
    } else if (nmr_region_shift_at(analysis, site) != 0) {
        if (!masks_region(analysis, site)) {
            nmr_infer_at(profile, NMR_VM_GC, NMR_GC_G1, site);
        }
        nmr_infer_at(profile, NMR_VM_REGION_SHIFT, nmr_region_shift_at(analysis, site), site);
    }
}

static bool writes_card(const nmr_analysis *analysis, const nmr_block *block) {
    for (uint32_t i = block->first; i <= block->last; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (nmr_site_in_card_table(analysis, site) && site->memory->written) {
            return true;
        }
    }
    return false;
}

/* JDK 17 and 21 do not name the G1 leaves: each is called when its queue's index is zero. */
static void name_leaf(const nmr_profile *profile, nmr_analysis *analysis, nmr_site *site) {
    static const struct {
        nmr_vm_key index;
        const char *name;
    } LEAVES[] = {
        {NMR_VM_SATB_INDEX, "write_ref_field_pre_entry"},
        {NMR_VM_CARD_INDEX, "write_ref_field_post_entry"},
    };
    if (site->stub == NULL || site->callee != NULL || site->stub->linkage != NMR_LINKAGE_LEAF) {
        return;
    }
    const nmr_site *guard = nmr_block_guard(analysis, site->block);
    addends argument = {0};
    collect(analysis, site->arguments[0], 0, &argument);
    int64_t offset = 0;
    for (size_t i = 0; i < NMR_COUNT(LEAVES); i++) {
        const bool guarded = guard != NULL && nmr_profile_knows(profile, LEAVES[i].index) &&
                             nmr_def_from_thread(analysis, guard->operands[0], &offset) &&
                             offset == profile->value[LEAVES[i].index];
        const bool takes_card = LEAVES[i].index == NMR_VM_CARD_INDEX && is_card(&argument) &&
                                writes_card(analysis, &analysis->blocks.items[site->block]);
        if (guarded || takes_card) {
            site->callee = LEAVES[i].name;
            site->stub = nmr_stub_find(nmr_text_of(site->callee), NMR_COMPILER_UNKNOWN);
            /* Where null is stored, nothing else shows that the slot holds a reference. */
            const uint32_t logged = nmr_root_of(analysis, site->arguments[0]);
            if (site->stub->kind == NMR_STUB_SATB_LOG && nmr_def_load(analysis, logged) != NULL) {
                analysis->defs.items[logged].holds |= NMR_HOLDS_REFERENCE;
            }
        }
    }
}

static void infer_buffer(nmr_profile *profile, const nmr_analysis *analysis, const nmr_block *block,
                         nmr_vm_key key, int64_t index) {
    for (uint32_t i = block->first; i <= block->last; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->loaded != 0 && nmr_site_in_thread(analysis, site) &&
            site->memory->size == NMR_WORD && site->address.offset != index) {
            nmr_infer_at(profile, key, site->address.offset, site);
        }
    }
}

/* A barrier that lacks its store to the queue still tests the index before it calls its leaf. */
static void infer_queue_from_leaf(nmr_profile *profile, const nmr_analysis *analysis,
                                  const nmr_site *site) {
    if (site->stub == NULL || site->stub->linkage != NMR_LINKAGE_LEAF ||
        (site->stub->kind != NMR_STUB_SATB_LOG && site->stub->kind != NMR_STUB_CARD_LOG)) {
        return;
    }
    const bool logs_card = site->stub->kind == NMR_STUB_CARD_LOG;
    const nmr_vm_key index_key = logs_card ? NMR_VM_CARD_INDEX : NMR_VM_SATB_INDEX;
    const nmr_vm_key buffer_key = logs_card ? NMR_VM_CARD_BUFFER : NMR_VM_SATB_BUFFER;
    const nmr_site *guard = nmr_block_guard(analysis, site->block);
    int64_t index = 0;
    if (guard == NULL || !thread_field(analysis, guard->operands[0], NMR_WORD, &index)) {
        return;
    }
    const nmr_block *test = &analysis->blocks.items[guard->block];
    const nmr_site *load = nmr_def_load(analysis, nmr_def_strip(analysis, guard->operands[0]));
    nmr_infer_at(profile, index_key, index, guard);
    for (size_t i = 0; i < test->successors.count; i++) {
        infer_buffer(profile, analysis, &analysis->blocks.items[test->successors.items[i].block],
                     buffer_key, index);
    }
    if (load != NULL) {
        infer_buffer(profile, analysis, &analysis->blocks.items[load->block], buffer_key, index);
    }
}

static bool steps_index(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_def *stored = nmr_def_of(analysis, site->stored);
    int64_t offset = 0;
    return site->stored != 0 && nmr_site_in_thread(analysis, site) && !stored->origin.variable &&
           stored->origin.offset == -(int64_t)NMR_WORD &&
           thread_field(analysis, stored->origin.root, NMR_WORD, &offset) &&
           offset == site->address.offset;
}

/* Where the leaf has no name either, the index is the thread's word that falls by one entry. */
static void infer_queue_from_step(nmr_profile *profile, const nmr_analysis *analysis,
                                  const nmr_site *site) {
    const nmr_site *guard =
        steps_index(analysis, site) ? nmr_block_guard(analysis, site->block) : NULL;
    if (guard == NULL) {
        return;
    }
    const nmr_block *test = &analysis->blocks.items[guard->block];
    const nmr_site *load = nmr_def_load(analysis, nmr_root_of(analysis, site->stored));
    const int64_t index = site->address.offset;
    const bool cards =
        writes_card(analysis, test) || (nmr_profile_knows(profile, NMR_VM_SATB_INDEX) &&
                                        profile->value[NMR_VM_SATB_INDEX] != index);
    const nmr_vm_key buffer_key = cards ? NMR_VM_CARD_BUFFER : NMR_VM_SATB_BUFFER;
    if (nmr_profile_knows(profile, NMR_VM_CARD_INDEX) &&
        profile->value[NMR_VM_CARD_INDEX] == index) {
        return;
    }
    nmr_infer_at(profile, cards ? NMR_VM_CARD_INDEX : NMR_VM_SATB_INDEX, index, site);
    infer_buffer(profile, analysis, &analysis->blocks.items[site->block], buffer_key, index);
    infer_buffer(profile, analysis, &analysis->blocks.items[load->block], buffer_key, index);
}

/* In code with G1 or SATB barriers, the marking flag is the thread byte that is tested. */
static void infer_marking_flag(nmr_profile *profile, const nmr_analysis *analysis,
                               const nmr_site *site) {
    uint32_t def = 0;
    int64_t value = 0;
    int64_t offset = 0;
    if (nmr_compared_constant(analysis, site, &def, &value) && value == 0 &&
        thread_field(analysis, def, 1, &offset) &&
        !(nmr_profile_knows(profile, NMR_VM_GC_STATE) &&
          offset == profile->value[NMR_VM_GC_STATE])) {
        nmr_infer_at(profile, NMR_VM_SATB_ACTIVE, offset, site);
        nmr_infer_at(profile, NMR_VM_GC, NMR_GC_G1, site);
    }
}

void nmr_infer_collector(nmr_profile *profile, nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        infer_kind(profile, analysis, &analysis->sites.items[i]);
        infer_cards(profile, analysis, &analysis->sites.items[i]);
        infer_queue(profile, analysis, &analysis->sites.items[i]);
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        infer_queue_from_step(profile, analysis, &analysis->sites.items[i]);
    }
    bool logs = nmr_profile_knows(profile, NMR_VM_SATB_INDEX) ||
                nmr_profile_knows(profile, NMR_VM_REGION_SHIFT) ||
                (nmr_profile_knows(profile, NMR_VM_GC) && profile->value[NMR_VM_GC] == NMR_GC_G1) ||
                profile->value[NMR_VM_GC] == NMR_GC_SHENANDOAH;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        nmr_site *site = &analysis->sites.items[i];
        name_leaf(profile, analysis, site);
        infer_queue_from_leaf(profile, analysis, site);
        logs |= site->stub != NULL && site->stub->kind == NMR_STUB_SATB_LOG;
    }
    for (size_t i = 0; logs && i < analysis->sites.count; i++) {
        infer_marking_flag(profile, analysis, &analysis->sites.items[i]);
    }
    if (nmr_profile_knows(profile, NMR_VM_CARD_SHIFT)) {
        nmr_profile_infer(profile, NMR_VM_GC, NMR_GC_SERIAL, "card marks, which Parallel shares");
    }
}
