/* Works out what each value holds from how the code uses it. */
#include "loader/analysis/passes.h"

enum {
    HEADER_SIZE = 8, /* the least that any layout has */
    KLASS_OFFSET = 8,
    LOWEST_HEAP_ADDRESS = 1 << 26,
    COMPRESSED_HEAP_BITS = 35,
    CARD_SHIFT_AT_LEAST = 7,
};

static void mark(nmr_analysis *analysis, uint32_t def, uint32_t holds) {
    const uint32_t root = nmr_root_of(analysis, def);
    if (root != 0 && root != analysis->entry_defs[NMR_HEAP_BASE_REGISTER]) {
        analysis->defs.items[root].holds |= holds;
    }
}

static uint32_t holds_of_type(nmr_type type) {
    if (type == NMR_TYPE_UNKNOWN || type == NMR_TYPE_VOID) {
        return 0;
    }
    return type == NMR_TYPE_REFERENCE ? NMR_HOLDS_REFERENCE : NMR_HOLDS_PRIMITIVE;
}

/* The word at 8 is the class unless headers are compact, which the profile decides later. */
static bool may_be_class_word(const nmr_analysis *analysis, uint32_t def) {
    const nmr_site *load = nmr_def_load(analysis, def);
    return load != NULL && !load->address.variable && load->address.offset == KLASS_OFFSET;
}

/* Nothing but a move or a compare is done to a compressed reference in 32 bits. */
static bool is_int_arithmetic(const nmr_analysis *analysis, const nmr_def *def) {
    const bool computes =
        def->op == NMR_DEF_ADD || def->op == NMR_DEF_SUBTRACT || def->op == NMR_DEF_XOR ||
        def->op == NMR_DEF_AND || def->op == NMR_DEF_SHIFT_LEFT ||
        (def->op == NMR_DEF_OTHER && def->site != NMR_NONE &&
         analysis->sites.items[def->site].instruction.mnemonic == ZYDIS_MNEMONIC_IMUL);
    return def->op == NMR_DEF_EXTEND || (computes && def->size < NMR_WORD);
}

static void mark_by_definition(nmr_analysis *analysis, uint32_t id) {
    const nmr_def *def = nmr_def_of(analysis, id);
    const nmr_relocation *note = nmr_def_relocation(analysis, id);
    const bool expands_class = def->op == NMR_DEF_ADD &&
                               def->origin.offset >= LOWEST_HEAP_ADDRESS &&
                               may_be_class_word(analysis, def->origin.root);
    if (def->declared != NULL) {
        mark(analysis, id, holds_of_type(def->declared->type));
    } else if (note != NULL && note->kind == NMR_RELOCATION_OOP) {
        mark(analysis, id, NMR_HOLDS_REFERENCE);
    } else if (expands_class || (note != NULL && note->kind == NMR_RELOCATION_CLASS)) {
        mark(analysis, id, NMR_HOLDS_CLASS);
    } else if (is_int_arithmetic(analysis, def) ||
               (def->op == NMR_DEF_LOAD && def->size < sizeof(uint32_t))) {
        mark(analysis, def->a, NMR_HOLDS_PRIMITIVE);
        mark(analysis, def->b, NMR_HOLDS_PRIMITIVE);
        mark(analysis, id, NMR_HOLDS_PRIMITIVE);
    }
}

static void mark_by_call(nmr_analysis *analysis, const nmr_site *site) {
    const nmr_stub_kind kind = site->stub->kind;
    if (kind == NMR_STUB_NEW_INSTANCE || kind == NMR_STUB_NEW_ARRAY ||
        kind == NMR_STUB_NEW_MULTI_ARRAY) {
        mark(analysis, site->arguments[0], NMR_HOLDS_CLASS);
        mark(analysis, site->result, NMR_HOLDS_REFERENCE);
    } else if (kind == NMR_STUB_LOAD_BARRIER) {
        /* A stub that loads the slot again takes only its address. */
        mark(analysis, site->stub->arguments > 1 ? site->arguments[0] : 0, NMR_HOLDS_REFERENCE);
        mark(analysis, site->result, NMR_HOLDS_REFERENCE);
    } else if (kind == NMR_STUB_THROW_OBJECT || kind == NMR_STUB_UNWIND ||
               kind == NMR_STUB_SATB_LOG || site->virtual_call) {
        mark(analysis, site->arguments[0], NMR_HOLDS_REFERENCE);
    }
}

static void mark_by_colouring(nmr_analysis *analysis, const nmr_site *site) {
    if (site->stub != NULL && site->stub->kind == NMR_STUB_COLOURED_LOAD) {
        mark(analysis, site->arguments[0], NMR_HOLDS_REFERENCE);
        mark(analysis, site->result, NMR_HOLDS_REFERENCE);
    } else if (analysis->colours.present && site->instruction.locked) {
        mark(analysis, site->loaded, nmr_holds_of(analysis, site->stored) & NMR_HOLDS_REFERENCE);
    } else if (site->colouring == NMR_COLOURING_NULL) {
        mark(analysis, site->stored, NMR_HOLDS_REFERENCE);
    } else if (site->colouring != NMR_COLOURING_NONE &&
               site->colouring != NMR_COLOURING_MAY_STRIP &&
               site->colouring != NMR_COLOURING_SLOW_PATH) {
        mark(analysis, site->operands[0], NMR_HOLDS_REFERENCE);
    }
}

static void mark_by_site(nmr_analysis *analysis, const nmr_site *site) {
    mark_by_colouring(analysis, site);
    if (site->stub != NULL) {
        mark_by_call(analysis, site);
    } else if (site->instruction.flow == NMR_FLOW_RETURN && analysis->signature != NULL &&
               analysis->signature->result.type == NMR_TYPE_REFERENCE) {
        mark(analysis, site->arguments[0], NMR_HOLDS_REFERENCE);
    }
    if (site->memory == NULL) {
        return;
    }
    if (nmr_site_tests_bad_mask(analysis, site)) {
        mark(analysis, site->operands[1], NMR_HOLDS_REFERENCE);
    }
    /* All that C1 records of an object in a method's profile is its class. */
    const nmr_relocation *note = nmr_def_relocation(analysis, site->address.root);
    for (size_t i = 0;
         note != NULL && note->kind == NMR_RELOCATION_METADATA && i < NMR_COUNT(site->operands);
         i++) {
        if (may_be_class_word(analysis, nmr_root_of(analysis, site->operands[i]))) {
            mark(analysis, site->operands[i], NMR_HOLDS_CLASS);
        }
    }
    const nmr_origin *address = &site->address;
    const nmr_def *root = nmr_def_of(analysis, address->root);
    const bool class_space = address->offset >= LOWEST_HEAP_ADDRESS && root->op != NMR_DEF_CONSTANT;
    mark(analysis, address->root, class_space ? NMR_HOLDS_CLASS : NMR_HOLDS_POINTER);
    /* No access to an object is narrower than its header and inside it, except for a class word. */
    if (address->offset < HEADER_SIZE && address->offset >= 0 && root->size == NMR_WORD &&
        (site->memory->size < sizeof(uint32_t) || address->variable)) {
        mark(analysis, address->root, NMR_HOLDS_NATIVE_ADDRESS);
    }
}

/* Two values that are compared for equality, or exchanged, hold the same kind of thing. */
static bool spread_by_compare(nmr_analysis *analysis, const nmr_site *site) {
    const uint32_t kinds = NMR_HOLDS_REFERENCE | NMR_HOLDS_CLASS;
    const ZydisMnemonic mnemonic = site->instruction.mnemonic;
    const bool exchanges = site->memory != NULL &&
                           (mnemonic == ZYDIS_MNEMONIC_CMPXCHG || mnemonic == ZYDIS_MNEMONIC_XCHG);
    const bool may_be_mark = site->address.offset == 0 && !(exchanges && site->address.variable);
    if ((mnemonic != ZYDIS_MNEMONIC_CMP && !exchanges) || (site->memory != NULL && may_be_mark)) {
        return false;
    }
    const uint32_t before[] = {nmr_holds_of(analysis, site->operands[0]),
                               nmr_holds_of(analysis, site->operands[1])};
    bool changed = false;
    for (size_t i = 0; i < NMR_COUNT(before); i++) {
        const uint32_t root = nmr_root_of(analysis, site->operands[i]);
        int64_t offset = 0;
        if (nmr_def_of(analysis, root)->op != NMR_DEF_CONSTANT &&
            !nmr_def_from_thread(analysis, root, &offset)) {
            mark(analysis, root, before[1 - i] & kinds);
            changed |= nmr_holds_of(analysis, root) != before[i];
        }
    }
    return changed;
}

/* A wrongly inferred check can keep a dead phi alive, so when `wary` no input speaks for another.
 */
static bool spread_by_merge(nmr_analysis *analysis, uint32_t id, bool wary) {
    const nmr_def *merge = nmr_def_of(analysis, id);
    bool changed = false;
    if (merge->op == NMR_DEF_MERGE && merge->site == NMR_NONE &&
        analysis->blocks.items[merge->constant].doubted) {
        return false;
    }
    for (size_t i = 0; merge->used && i < merge->inputs.count; i++) {
        const uint32_t input = nmr_root_of(analysis, merge->inputs.items[i]);
        const nmr_def *def = nmr_def_of(analysis, input);
        if (input == 0 || (def->op == NMR_DEF_CONSTANT && def->constant == 0)) {
            continue;
        }
        const uint32_t before[] = {nmr_holds_of(analysis, id), def->holds};
        mark(analysis, id, wary ? 0 : before[1]);
        mark(analysis, input, before[0]);
        changed |= nmr_holds_of(analysis, id) != before[0] || def->holds != before[1];
    }
    return changed;
}

static void spread(nmr_analysis *analysis, bool wary) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t id = 1; id < analysis->defs.count; id++) {
            changed |= spread_by_merge(analysis, id, wary);
        }
        for (size_t i = 0; i < analysis->sites.count; i++) {
            changed |= spread_by_compare(analysis, &analysis->sites.items[i]);
        }
    }
}

/* Whether a load could be of a field or an element, as opposed to the VM's own data. */
static bool loads_from_heap(const nmr_analysis *analysis, const nmr_site *load) {
    const uint32_t root = load->address.root;
    const nmr_relocation *note = nmr_def_relocation(analysis, root);
    int64_t offset = 0;
    return root != 0 && root != analysis->entry_defs[NMR_THREAD_REGISTER] &&
           root != analysis->entry_defs[NMR_RAX] &&
           (nmr_holds_of(analysis, root) & NMR_HOLDS_CLASS) == 0 &&
           (note == NULL || note->kind == NMR_RELOCATION_OOP) &&
           (load->address.variable || load->address.offset >= HEADER_SIZE) &&
           (!nmr_def_from_thread(analysis, root, &offset) ||
            (nmr_holds_of(analysis, root) & NMR_HOLDS_REFERENCE) != 0);
}

static bool is_load_from_heap(const nmr_analysis *analysis, uint32_t def, uint32_t size) {
    const nmr_site *load = nmr_def_load(analysis, def);
    return load != NULL && load->memory->size == size && loads_from_heap(analysis, load);
}

static void mark_narrow_loads(nmr_analysis *analysis) {
    for (uint32_t id = 1; id < analysis->defs.count; id++) {
        const nmr_def *def = nmr_def_of(analysis, id);
        const uint32_t root = def->origin.root;
        const uint32_t holds = nmr_holds_of(analysis, id);
        if (!is_load_from_heap(analysis, root, sizeof(uint32_t)) ||
            (holds & NMR_HOLDS_CLASS) != 0) {
            continue;
        }
        /* Java would widen an int with its sign before a 64-bit shift. */
        const bool expanded = def->origin.shift > 0 && def->origin.offset == 0 &&
                              def->size == NMR_WORD && (holds & NMR_HOLDS_PRIMITIVE) == 0;
        if ((holds & NMR_HOLDS_POINTER) != 0 && !may_be_class_word(analysis, root)) {
            mark(analysis, root, NMR_HOLDS_REFERENCE);
        } else if ((holds & NMR_HOLDS_POINTER) != 0 || expanded) {
            mark(analysis, root, NMR_HOLDS_LIKELY_REFERENCE);
        }
    }
}

static nmr_presence shows_compressed_oops(const nmr_analysis *analysis) {
    nmr_presence shown = NMR_PRESENCE_UNKNOWN;
    if (nmr_def_of(analysis, analysis->entry_defs[NMR_HEAP_BASE_REGISTER])->used) {
        return NMR_PRESENCE_YES;
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->memory == NULL || !loads_from_heap(analysis, site) ||
            (nmr_holds_of(analysis, site->address.root) & NMR_HOLDS_NATIVE_ADDRESS) != 0 ||
            ((nmr_holds_of(analysis, site->loaded) | nmr_holds_of(analysis, site->stored)) &
             NMR_HOLDS_REFERENCE) == 0) {
            continue;
        }
        if (site->memory->size == sizeof(uint32_t)) {
            return NMR_PRESENCE_YES;
        }
        shown = site->memory->size == NMR_WORD ? NMR_PRESENCE_NO : shown;
    }
    return shown;
}

/* A constant where a compressed heap could lie, whose note the dump may have hidden. */
static bool may_be_unnoted_object(const nmr_analysis *analysis, uint32_t id) {
    const nmr_def *def = nmr_def_of(analysis, id);
    return def->op == NMR_DEF_CONSTANT && nmr_def_relocation(analysis, id) == NULL &&
           !analysis->nmethod->gaps.lacks_relocations && def->constant % NMR_WORD == 0 &&
           def->constant >= LOWEST_HEAP_ADDRESS && def->constant >> COMPRESSED_HEAP_BITS == 0;
}

/* A 64-bit value that is only known to be a pointer: to an object, or to native memory? */
static void mark_wide_pointer(nmr_analysis *analysis, uint32_t id) {
    nmr_def *def = &analysis->defs.items[id];
    const uint32_t settled = NMR_HOLDS_REFERENCE | NMR_HOLDS_CLASS;
    if ((def->holds & NMR_HOLDS_POINTER) == 0 || (def->holds & settled) != 0) {
        def->holds &= ~(uint32_t)NMR_HOLDS_NATIVE_ADDRESS;
        return;
    }
    const bool loaded =
        is_load_from_heap(analysis, id, NMR_WORD) && !may_be_class_word(analysis, id);
    const bool argument = def->op == NMR_DEF_ENTRY && def->constant != NMR_THREAD_REGISTER &&
                          def->constant != NMR_RSP && def->constant != NMR_RAX;
    if ((loaded && analysis->compressed_oops == NMR_PRESENCE_YES) ||
        (argument && def->declared != NULL)) {
        def->holds |= NMR_HOLDS_NATIVE_ADDRESS;
    } else if ((loaded || argument || def->op == NMR_DEF_RESULT ||
                may_be_unnoted_object(analysis, id)) &&
               (def->holds & NMR_HOLDS_NATIVE_ADDRESS) == 0) {
        def->holds |= NMR_HOLDS_LIKELY_REFERENCE;
    }
}

/* Compressing a value, or comparing its region with that of a slot, is done to references. */
static void mark_stored_references(nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const nmr_def *result = nmr_def_of(analysis, site->result);
        const nmr_def *source = nmr_def_of(analysis, result->a);
        if (site->stored != 0 && site->memory->size == sizeof(uint32_t) &&
            nmr_def_of(analysis, site->stored)->origin.shift < 0 &&
            (nmr_holds_of(analysis, site->stored) & NMR_HOLDS_PRIMITIVE) == 0) {
            mark(analysis, site->stored, NMR_HOLDS_LIKELY_REFERENCE);
        } else if (result->op == NMR_DEF_SHIFT_RIGHT && result->constant >= CARD_SHIFT_AT_LEAST &&
                   source->op == NMR_DEF_XOR &&
                   ((nmr_holds_of(analysis, source->a) | nmr_holds_of(analysis, source->b)) &
                    NMR_HOLDS_OBJECT) != 0) {
            mark(analysis, source->a, NMR_HOLDS_REFERENCE);
            mark(analysis, source->b, NMR_HOLDS_REFERENCE);
        }
    }
}

static bool is_overwritten(const nmr_analysis *analysis, const nmr_site *load) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->memory != NULL && site->memory->written &&
            site->memory->size == load->memory->size && site->address.root == load->address.root &&
            site->address.offset == load->address.offset) {
            return true;
        }
    }
    return false;
}

/* What is tested for null just behind a flag in the thread, and then overwritten, is SATB's. */
static void mark_old_values(nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const uint32_t root =
            nmr_site_compares(site) ? nmr_root_of(analysis, site->operands[0]) : 0;
        const nmr_site *load = root != 0 ? nmr_def_load(analysis, root) : NULL;
        if (load == NULL || load->block != site->block || load->memory->size < sizeof(uint32_t) ||
            !loads_from_heap(analysis, load) ||
            (nmr_holds_of(analysis, root) & NMR_HOLDS_PRIMITIVE) != 0) {
            continue;
        }
        const nmr_site *guard = nmr_block_guard(analysis, site->block);
        const uint32_t flag = guard != NULL ? nmr_def_strip(analysis, guard->operands[0]) : 0;
        int64_t value = 0;
        const bool tests_null =
            site->operands[0] == site->operands[1] ||
            (nmr_def_constant(analysis, site->operands[1], &value) && value == 0);
        /* The path with marking off joins the barrier's, so its block has another way in. */
        if (tests_null && flag != 0 &&
            analysis->blocks.items[site->block].predecessors.count == 1 &&
            nmr_def_from_thread(analysis, flag, &value) && nmr_def_of(analysis, flag)->size == 1 &&
            is_overwritten(analysis, load)) {
            mark(analysis, root, NMR_HOLDS_REFERENCE);
        }
    }
}

static void find_holdings(nmr_analysis *analysis, bool wary) {
    for (uint32_t id = 0; id < analysis->defs.count; id++) {
        analysis->defs.items[id].holds = 0;
    }
    for (uint32_t id = 1; id < analysis->defs.count; id++) {
        mark_by_definition(analysis, id);
    }
    for (size_t i = 0; i < analysis->mapped.count; i++) {
        const nmr_mapped_def *mapped = &analysis->mapped.items[i];
        if (!analysis->blocks.items[analysis->sites.items[mapped->site].block].doubted) {
            mark(analysis, mapped->def, NMR_HOLDS_REFERENCE);
        }
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        if (!analysis->blocks.items[analysis->sites.items[i].block].doubted) {
            mark_by_site(analysis, &analysis->sites.items[i]);
        }
    }
    spread(analysis, wary);
    mark_old_values(analysis);
    mark_narrow_loads(analysis);
    mark_stored_references(analysis);
    spread(analysis, wary);
    if (analysis->compressed_oops == NMR_PRESENCE_UNKNOWN) {
        analysis->compressed_oops = shows_compressed_oops(analysis);
    }
    for (uint32_t id = 1; id < analysis->defs.count; id++) {
        mark_wide_pointer(analysis, id);
    }
    spread(analysis, wary);
}

void nmr_find_holdings(nmr_analysis *analysis) {
    find_holdings(analysis, false);
}

/* A block that an inferred check leads to, or that only such blocks lead to. Says if there is one.
 */
static bool doubt_blocks(nmr_analysis *analysis) {
    bool any = false;
    for (size_t i = 0; i < analysis->order.count; i++) {
        nmr_block *block = &analysis->blocks.items[analysis->order.items[i]];
        bool inferred = false;
        bool only_doubted = block->predecessors.count > 0;
        for (size_t j = 0; j < block->predecessors.count; j++) {
            const nmr_edge edge = block->predecessors.items[j];
            const nmr_site *from = &analysis->sites.items[edge.site];
            const bool doubted = analysis->blocks.items[from->block].doubted;
            /* Traps share their last instructions. */
            inferred |=
                (edge.implicit && from->check_paired) || (doubted && block->successors.count == 0);
            only_doubted &= doubted;
        }
        block->doubted = inferred || only_doubted;
        any |= block->doubted;
    }
    return any;
}

void nmr_find_sure_references(nmr_analysis *analysis) {
    const nmr_presence compressed_oops = analysis->compressed_oops;
    uint32_t *kept = NMR_NEW_ARRAY(analysis->arena, uint32_t, analysis->defs.count);
    if (kept == NULL) {
        return;
    }
    for (size_t id = 0; id < analysis->defs.count; id++) {
        kept[id] = analysis->defs.items[id].holds;
    }
    if (doubt_blocks(analysis)) {
        find_holdings(analysis, true);
    }
    const uint32_t kinds = NMR_HOLDS_REFERENCE | NMR_HOLDS_PRIMITIVE | NMR_HOLDS_CLASS;
    for (size_t id = 0; id < analysis->defs.count; id++) {
        nmr_def *def = &analysis->defs.items[id];
        /* One zero may serve as null and as a number. */
        const bool zero = def->op == NMR_DEF_CONSTANT && def->constant == 0;
        def->surely_reference = def->declared != NULL
                                    ? def->declared->type == NMR_TYPE_REFERENCE
                                    : !zero && (def->holds & kinds) == NMR_HOLDS_REFERENCE;
        def->holds = kept[id];
    }
    for (size_t i = 0; i < analysis->blocks.count; i++) {
        analysis->blocks.items[i].doubted = false;
    }
    analysis->compressed_oops = compressed_oops;
}
