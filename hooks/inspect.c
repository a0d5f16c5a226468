/* What a replay knows without running: its settings, the fields that the code uses, positions. */
#include "hooks/replay.h"

enum {
    MAX_NAME_DEPTH = 8,
};

const nmr_nmethod_info *nmr_replay_nmethod(const nmr_replay *replay) {
    return &replay->image.nmethod->info;
}

size_t nmr_replay_settings(const nmr_replay *replay, const nmr_setting **settings) {
    *settings = replay->settings;
    return replay->setting_count;
}

size_t nmr_replay_fields(const nmr_replay *replay, const nmr_field_use **fields) {
    *fields = replay->fields.items;
    return replay->fields.count;
}

const nmr_osr_entry *nmr_replay_osr_entry(const nmr_replay *replay) {
    return &replay->osr_entry;
}

/*
 * A safepoint has its own scope. Any other describes the code before it, but C2 leaves much
 * without one, so there it is not taken from a later block.
 */
const nmr_scope *nmr_site_scope(const nmr_image *image, const nmr_site *site) {
    const nmr_nmethod *nmethod = image->nmethod;
    if (site->oop_map != NULL) {
        return nmr_scope_at(nmethod, site->oop_map->offset);
    }
    const nmr_scope *scope = nmr_scope_after(nmethod, site->offset);
    if (scope == NULL || site->offset >= nmethod->stub_offset) {
        return NULL;
    }
    const nmr_site *last =
        &image->analysis->sites.items[image->analysis->blocks.items[site->block].last];
    const bool notes_everything =
        nmethod->info.compiler == NMR_COMPILER_C1 && nmr_oop_map_at(nmethod, scope->offset) == NULL;
    return scope->offset <= nmr_site_end(last) || notes_everything ? scope : NULL;
}

nmr_position nmr_replay_position(const nmr_replay *replay, uint32_t offset) {
    const nmr_site *site = nmr_site_at(replay->image.analysis, offset);
    const nmr_scope *scope = site != NULL ? nmr_site_scope(&replay->image, site) : NULL;
    if (scope == NULL || scope->frames.count == 0) {
        return (nmr_position){0};
    }
    const nmr_scope_frame *frame = &scope->frames.items[0];
    return (nmr_position){frame->method, frame->bci, frame->line};
}

const char *nmr_location_text(nmr_arena *arena, nmr_location location) {
    if (location.kind == NMR_LOCATION_GPR) {
        return nmr_gpr_name((nmr_gpr)((uint32_t)location.index % NMR_GPR_COUNT), NMR_WORD);
    }
    return nmr_arena_format(arena, location.kind == NMR_LOCATION_VECTOR ? "xmm%d" : "[%d]",
                            location.index);
}

const char *nmr_callee_text(nmr_arena *arena, const nmr_site *site) {
    const char *text = site->callee;
    if (text == NULL) {
        text = nmr_arena_format(arena, "%s at +0x%x",
                                site->java_call ? "the method called" : "the unnamed stub",
                                site->offset);
    }
    return text != NULL ? text : "?";
}

const char *nmr_argument_name(nmr_arena *arena, const nmr_nmethod *nmethod, size_t index) {
    const bool receiver = nmethod->receiver == NMR_PRESENCE_YES;
    return receiver && index == 0 ? "this" : nmr_arena_format(arena, "arg%zu", index - receiver);
}

typedef struct named_shape {
    const nmr_shape *shape;
    const char *name;
    uint32_t depth;
} named_shape;

typedef struct walk {
    nmr_replay *replay;
    bool *seen;
    NMR_ARRAY(named_shape) queue;
} walk;

static void reach(walk *shapes, const nmr_shape *shape, const char *name, uint32_t depth) {
    if (shape != NULL && name != NULL && !shapes->seen[shape->id]) {
        shapes->seen[shape->id] = true;
        NMR_PUSH(&shapes->replay->arena, shapes->queue,
                 (named_shape){shape, depth < MAX_NAME_DEPTH ? name : "?", depth});
    }
}

static void list_fields(walk *shapes, named_shape named) {
    nmr_replay *replay = shapes->replay;
    nmr_arena *arena = &replay->arena;
    const nmr_shape *shape = named.shape;
    if (shape->array) {
        reach(shapes, shape->element, nmr_arena_format(arena, "%s[]", named.name), named.depth + 1);
        return;
    }
    for (size_t i = 0; i < shape->slots.count; i++) {
        const nmr_shape_slot *slot = &shape->slots.items[i];
        const nmr_type type = nmr_shape_type(slot->content, slot->size, &replay->image.layout);
        const bool typed = type == NMR_TYPE_REFERENCE || slot->content->declared.type == type;
        const char *text =
            typed ? nmr_type_name(type)
                  : nmr_arena_format(arena, "%u byte%s", slot->size, slot->size > 1 ? "s" : "");
        NMR_PUSH(arena, replay->fields,
                 (nmr_field_use){named.name, slot->offset, slot->name, text});
        reach(shapes, slot->content,
              slot->name != NULL ? nmr_arena_format(arena, "%s.%s", named.name, slot->name)
                                 : nmr_arena_format(arena, "%s.@%u", named.name, slot->offset),
              named.depth + 1);
    }
}

static void list_locals(walk *shapes) {
    nmr_replay *replay = shapes->replay;
    const nmr_osr_frame *frame = &replay->image.osr_frame;
    const nmr_osr_layout layout = frame->layout;
    const bool typed = nmr_osr_layout_fits(frame, layout);
    nmr_local_use *uses = NMR_NEW_ARRAY(&replay->arena, nmr_local_use, frame->locals.count);
    for (size_t i = 0; uses != NULL && i < frame->locals.count; i++) {
        const nmr_osr_word *word = &frame->locals.items[i];
        const uint32_t last = layout.max_locals - 1 - word->index;
        const nmr_type own = typed ? nmr_osr_parameter(frame, layout, last).type : NMR_TYPE_UNKNOWN;
        const bool wide = own == NMR_TYPE_UNKNOWN ? last > 0 && nmr_type_slots(word->type) == 2
                                                  : own == NMR_TYPE_VOID;
        const uint32_t slot = last - wide;
        const nmr_declared_type declared = nmr_osr_parameter(frame, layout, slot);
        const char *type = word->ambiguous && wide ? "long, or a reference in the next slot"
                                                   : nmr_type_name(word->type);
        if (own != NMR_TYPE_UNKNOWN) {
            type = declared.class_name != NULL ? declared.class_name : nmr_type_name(declared.type);
        }
        uses[i] = (nmr_local_use){slot, nmr_local_name(&replay->arena, layout, slot), type};
        reach(shapes, word->shape, uses[i].name, 0);
    }
    replay->osr_entry = (nmr_osr_entry){layout.max_locals, frame->settled_by, uses,
                                        frame->locals.count, frame->monitors.count};
}

bool nmr_replay_collect_fields(nmr_replay *replay) {
    const nmr_image *image = &replay->image;
    const nmr_analysis *analysis = image->analysis;
    walk shapes = {replay, .seen = NMR_NEW_ARRAY(&replay->arena, bool, image->shapes.count)};
    if (shapes.seen == NULL) {
        return false;
    }
    nmr_argument_cursor cursor = {.convention = analysis->convention};
    const size_t count =
        analysis->signature != NULL ? analysis->arguments.count : NMR_JAVA_GPR_ARGUMENTS;
    if (image->nmethod->info.osr) {
        list_locals(&shapes);
    }
    for (size_t i = 0; i < count && !image->nmethod->info.osr; i++) {
        const nmr_location location = analysis->signature != NULL
                                          ? analysis->arguments.items[i].location
                                          : nmr_next_argument(&cursor, false);
        reach(&shapes, nmr_shape_of(&image->shapes, analysis, nmr_argument_def(analysis, location)),
              nmr_argument_name(&replay->arena, image->nmethod, i), 0);
    }
    for (size_t i = 0; i < image->shapes.constants.count; i++) {
        reach(&shapes, image->shapes.constants.items[i].shape,
              image->shapes.constants.items[i].name, 0);
    }
    size_t done = 0;
    for (size_t i = 0; i <= image->shapes.all.count; i++) {
        for (; done < shapes.queue.count; done++) {
            list_fields(&shapes, shapes.queue.items[done]);
        }
        if (i < image->shapes.all.count && image->shapes.all.items[i]->merged_into == NULL) {
            reach(&shapes, image->shapes.all.items[i], "?", MAX_NAME_DEPTH);
        }
    }
    return !replay->arena.failed;
}
