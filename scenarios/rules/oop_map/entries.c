/* Each entry of a safepoint's oop map must hold what it says: null, an object, or a pointer from
 * its base. */
#include <inttypes.h>

#include "scenarios/rules/oop_map/oop_map.h"

/* How a number came to be where the map wants a reference. */
typedef struct blame {
    const char *place; /* that it was loaded from; or NULL */
    const char *doubt;
    bool invented; /* so the input is at fault, and not the code */
} blame;

static blame blame_for(nmr_run *run, uint32_t def) {
    const nmr_sources sources = nmr_sources_of(run->analysis, def);
    blame found = {0};
    for (size_t i = 0; i < sources.count; i++) {
        const nmr_def *source = nmr_def_of(run->analysis, sources.defs[i]);
        const nmr_cell *slot = &run->intakes[sources.defs[i]].slot;
        /* The code itself filled such a slot, perhaps with a copy of an invented number. */
        const bool copied = slot->object != NULL && (slot->object->initial == NULL ||
                                                     nmr_slot_type(slot) == NMR_TYPE_REFERENCE);
        if (copied) {
            found.doubt = "that what the code had stored in the slot was no reference";
            found.invented |= run->heap.invented.count > 0;
        } else if (slot->object != NULL) {
            const nmr_path path = {
                slot->object, nmr_heap_step(&run->heap, slot->object, (int64_t)slot->offset, NULL)};
            return (blame){.place = nmr_path_text(&run->text, path),
                           .invented = nmr_was_invented(run, path) ||
                                       nmr_was_invented(run, slot->object->path)};
        }
        if (source->op == NMR_DEF_UNDEFINED || source->op == NMR_DEF_RESULT ||
            (source->op == NMR_DEF_ENTRY && source->declared == NULL)) {
            found.doubt = "the type of a value that comes from outside the code";
        } else if (source->op == NMR_DEF_CONSTANT && source->constant != 0 &&
                   (source->holds & NMR_HOLDS_PRIMITIVE) == 0) {
            found.doubt = "that the constant is no object whose note the input lacks";
        }
    }
    return found;
}

static void report_number(nmr_run *run, const nmr_oop_map_entry *entry, uint32_t def,
                          uint64_t bits) {
    const blame cause = blame_for(run, def);
    if (cause.invented) {
        nmr_run_unchecked(run, NMR_RULE_OOP_MAP,
                          "a mapped slot that was filled from an invented number");
        return;
    }
    nmr_run_report(
        run, NMR_RULE_OOP_MAP, run->site, cause.doubt,
        "the oop map of %s lists %s, which holds 0x%" PRIx64 "%s%s: neither null nor an object",
        nmr_safepoint_text(run, run->site), nmr_location_text(&run->text, entry->location), bits,
        cause.place != NULL ? " from " : "", cause.place != NULL ? cause.place : "");
}

/* The omission that left a stale pointer is to blame, and has been reported where it was. */
static bool report_stale(nmr_run *run, const nmr_oop_map_entry *entry, uint64_t address) {
    uint32_t cause = 0;
    const nmr_object *object =
        nmr_heap_former_object(&run->heap, &run->moving.moves, address, &cause);
    if (object != NULL) {
        nmr_report_stale(run, &run->analysis->sites.items[cause], object, NULL,
                         nmr_arena_format(&run->text, "the oop map at +0x%x lists it in %s",
                                          run->site->offset,
                                          nmr_location_text(&run->text, entry->location)));
    }
    return object != NULL;
}

static void check_reference(nmr_run *run, const nmr_oop_map_entry *entry) {
    const bool narrow = entry->kind == NMR_OOP_NARROW;
    const uint32_t size = narrow ? sizeof(uint32_t) : NMR_WORD;
    const uint64_t word = nmr_run_read(run, entry->location);
    const uint64_t address = nmr_decode_reference(run->image, word, size);
    /* C2 may expand a null without a test, and the collector knows the result. */
    const bool null =
        address == 0 || address == (uint64_t)run->image->profile.value[NMR_VM_OOP_BASE];
    if (null || nmr_heap_referent(&run->heap, NMR_TYPE_REFERENCE, word, size) != NULL ||
        report_stale(run, entry, address)) {
        return;
    }
    const uint32_t def = nmr_def_at_safepoint(run->analysis, run->site, entry->location);
    const nmr_object *object = nmr_base_object(run, entry->location, def);
    if (object == NULL) {
        report_number(run, entry, def, narrow ? (uint32_t)word : word);
        return;
    }
    const bool derived = nmr_is_derived(run->analysis, def);
    const bool scale_known = nmr_profile_knows(&run->image->profile, NMR_VM_OOP_SHIFT);
    nmr_run_report(
        run, NMR_RULE_OOP_MAP, run->site, derived || scale_known ? NULL : "how oops are compressed",
        "the oop map of %s lists %s as %s, but it holds %s %s", nmr_safepoint_text(run, run->site),
        nmr_location_text(&run->text, entry->location), narrow ? "a narrow oop" : "an oop",
        derived  ? "a pointer into"
        : narrow ? "the full address of"
                 : "a narrow oop for",
        nmr_path_text(&run->text, object->path));
}

/* A pointer that moves with a loop has no traced base, but a base that is listed shares its root.
 */
static const nmr_object *true_base(nmr_run *run, const nmr_oop_map_entry *derived) {
    const nmr_analysis *analysis = run->analysis;
    const nmr_oop_map *map = run->site->oop_map;
    const uint32_t def = nmr_def_at_safepoint(analysis, run->site, derived->location);
    if (def == 0 || !nmr_def_of(analysis, def)->origin.untraced) {
        return def != 0 ? nmr_base_object(run, derived->location, def) : NULL;
    }
    for (size_t i = 0; i < map->entries.count; i++) {
        const nmr_oop_map_entry *entry = &map->entries.items[i];
        const uint32_t other = nmr_def_at_safepoint(analysis, run->site, entry->location);
        if (entry->kind == NMR_OOP_FULL &&
            nmr_root_of(analysis, other) == nmr_root_of(analysis, def)) {
            return nmr_base_object(run, entry->location, other);
        }
    }
    return NULL;
}

static void check_derived(nmr_run *run, const nmr_oop_map_entry *entry) {
    const nmr_object *object = true_base(run, entry);
    const uint64_t listed = nmr_run_read(run, entry->base);
    const nmr_object *base = nmr_heap_referent(&run->heap, NMR_TYPE_REFERENCE, listed, NMR_WORD);
    if (object != NULL && object != base && (base != NULL || listed == 0)) {
        nmr_run_report(run, NMR_RULE_OOP_MAP, run->site, NULL,
                       "%s holds a pointer into %s, but the oop map of %s derives it from %s, "
                       "which holds %s",
                       nmr_location_text(&run->text, entry->location),
                       nmr_path_text(&run->text, object->path), nmr_safepoint_text(run, run->site),
                       nmr_location_text(&run->text, entry->base),
                       base != NULL ? nmr_path_text(&run->text, base->path) : "null");
    }
}

void nmr_check_entries(nmr_run *run) {
    const nmr_oop_map *map = run->site->oop_map;
    for (size_t i = 0; i < map->entries.count; i++) {
        const nmr_oop_map_entry *entry = &map->entries.items[i];
        if (entry->kind == NMR_OOP_DERIVED) {
            check_derived(run, entry);
        } else if (entry->kind != NMR_OOP_CALLEE_SAVED) {
            check_reference(run, entry);
        }
    }
}
