/* Rebuilds the Java frames at an instruction from its scope, with their values at a safepoint. */
#include "base/error.h"
#include "hooks/run.h"

static nmr_slot slot_of(nmr_run *run, nmr_arena *arena, nmr_type type, uint64_t bits,
                        uint32_t size) {
    nmr_snapshot snapshot = {.heap = &run->heap, .arena = &run->text};
    const nmr_value *value = nmr_snapshot_value(&snapshot, type, bits, size);
    return (nmr_slot){
        .value = value != NULL ? nmr_value_print(arena, value) : NULL,
        .name = nmr_heap_brief(&run->heap, arena, type, bits, size),
    };
}

static bool read_slot(nmr_run *run, nmr_arena *arena, const nmr_scope_value *value, nmr_slot *slot,
                      nmr_error *error) {
    static const nmr_type TYPES[] = {
        [NMR_SCOPE_INT] = NMR_TYPE_INT,
        [NMR_SCOPE_LONG] = NMR_TYPE_LONG,
        [NMR_SCOPE_FLOAT] = NMR_TYPE_FLOAT,
        [NMR_SCOPE_DOUBLE] = NMR_TYPE_DOUBLE,
        [NMR_SCOPE_REFERENCE] = NMR_TYPE_REFERENCE,
        [NMR_SCOPE_NARROW_REFERENCE] = NMR_TYPE_REFERENCE,
    };
    const uint32_t size = value->type == NMR_SCOPE_NARROW_REFERENCE ? sizeof(uint32_t) : NMR_WORD;
    if (value->kind == NMR_SCOPE_OPAQUE) {
        *slot = (nmr_slot){"?", "?"};
    } else if (value->kind == NMR_SCOPE_OOP) {
        const nmr_constant constant = {.oop = value->oop, .name = value->oop.class_name};
        const nmr_object *object =
            constant.name != NULL ? nmr_heap_constant(&run->heap, &constant, error) : NULL;
        if (object == NULL && constant.name != NULL) {
            return false;
        }
        *slot =
            slot_of(run, arena, NMR_TYPE_REFERENCE, object != NULL ? object->address : 0, NMR_WORD);
    } else if (value->kind != NMR_SCOPE_DEAD) {
        const uint64_t bits =
            value->kind == NMR_SCOPE_LOCATION ? nmr_run_read(run, value->location) : value->bits;
        *slot = slot_of(run, arena, TYPES[value->type], bits, size);
    }
    return true;
}

static const nmr_slot *read_slots(nmr_run *run, nmr_arena *arena, const nmr_scope_values *values,
                                  nmr_error *error) {
    nmr_slot *slots = NMR_NEW_ARRAY(arena, nmr_slot, values->count);
    if (slots == NULL) {
        nmr_fail_memory(error);
    }
    for (size_t i = 0; slots != NULL && i < values->count; i++) {
        if (!read_slot(run, arena, &values->items[i], &slots[i], error)) {
            return NULL;
        }
    }
    return slots;
}

static void list_oops(nmr_arena *arena, const nmr_oop_map *map, nmr_frames *frames) {
    NMR_ARRAY(const char *) oops = {0};
    for (size_t i = 0; i < map->entries.count; i++) {
        if (map->entries.items[i].kind != NMR_OOP_CALLEE_SAVED) {
            NMR_PUSH(arena, oops, nmr_location_text(arena, map->entries.items[i].location));
        }
    }
    frames->has_oop_map = true;
    frames->oops = oops.items;
    frames->oop_count = oops.count;
}

static nmr_frame *place_frames(nmr_arena *arena, const nmr_scope *scope, size_t *count) {
    *count = scope != NULL ? scope->frames.count : 0;
    nmr_frame *items = NMR_NEW_ARRAY(arena, nmr_frame, *count);
    *count = items != NULL ? *count : 0;
    for (size_t i = 0; i < *count; i++) {
        const nmr_scope_frame *frame = &scope->frames.items[i];
        items[i] = (nmr_frame){
            .method = nmr_arena_string(arena, frame->method),
            .bci = frame->bci,
            .line = frame->line,
            .reexecute = i == 0 && scope->reexecute,
        };
    }
    return items;
}

nmr_frames nmr_site_frames(const nmr_image *image, nmr_arena *arena, const nmr_site *site) {
    nmr_frames frames = {0};
    frames.items = place_frames(arena, nmr_site_scope(image, site), &frames.count);
    return frames;
}

bool nmr_read_frames(nmr_run *run, nmr_arena *arena, const nmr_site *site, nmr_frames *frames,
                     nmr_error *error) {
    const nmr_scope *scope = site != NULL ? nmr_site_scope(run->image, site) : NULL;
    size_t count = 0;
    nmr_frame *items = place_frames(arena, scope, &count);
    *frames = (nmr_frames){.items = items, .count = count};
    const bool with_values = site != NULL && site->oop_map != NULL;
    if (with_values) {
        list_oops(arena, site->oop_map, frames);
    }
    for (size_t i = 0; with_values && i < count; i++) {
        const nmr_scope_frame *frame = &scope->frames.items[i];
        items[i].has_values = frame->has_values;
        if (items[i].has_values) {
            items[i].locals = read_slots(run, arena, &frame->locals, error);
            items[i].local_count = frame->locals.count;
            items[i].stack =
                items[i].locals != NULL ? read_slots(run, arena, &frame->stack, error) : NULL;
            items[i].stack_count = frame->stack.count;
            if (items[i].stack == NULL) {
                return false;
            }
        }
    }
    return !(arena->failed || run->text.failed) || nmr_fail_memory(error);
}

bool nmr_run_frames(nmr_run *run, nmr_frames *frames, nmr_error *error) {
    return nmr_read_frames(run, &run->text, run->site, frames, error);
}

bool nmr_run_call_arguments(nmr_run *run, const char *descriptor, const nmr_slot **arguments,
                            size_t *count, nmr_error *error) {
    nmr_signature signature;
    if (run->event == NULL || run->event->kind != NMR_EVENT_CALL) {
        return nmr_fail(error, NMR_ERROR_INPUT, "there is no call here to read arguments from");
    }
    if (!nmr_signature_parse(&run->text, descriptor, &signature, error)) {
        return false;
    }
    nmr_slot *slots = NMR_NEW_ARRAY(&run->text, nmr_slot, signature.parameters.count);
    nmr_argument_cursor cursor = {.convention = run->analysis->convention};
    const bool leaf = run->site->stub->linkage == NMR_LINKAGE_LEAF;
    for (size_t i = 0; slots != NULL && i < signature.parameters.count; i++) {
        const nmr_type type = signature.parameters.items[i].type;
        nmr_location location = nmr_next_argument(&cursor, nmr_type_is_floating(type));
        if (leaf && !nmr_type_is_floating(type)) {
            if (cursor.gprs > NMR_LEAF_ARGUMENTS) {
                return nmr_fail(error, NMR_ERROR_INPUT,
                                "only the first %d arguments of a C function can be read",
                                NMR_LEAF_ARGUMENTS);
            }
            location = nmr_stub_argument(run->site->stub, cursor.convention, cursor.gprs - 1);
        }
        slots[i] = slot_of(run, &run->text, type, nmr_run_read(run, location), NMR_WORD);
    }
    *arguments = slots;
    *count = signature.parameters.count;
    return !run->text.failed || nmr_fail_memory(error);
}
