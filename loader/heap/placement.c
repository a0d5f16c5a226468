/* Puts the objects that a case places into regions of their own choosing. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "loader/heap/heap.h"

enum {
    REGION_LIMIT = 64,
    FIRST_JDK_WITHOUT_YOUNG_CARDS = 26,
};

const char *const nmr_card_names[] = {
    [NMR_CARD_CLEAN] = "clean",
    [NMR_CARD_DIRTY] = "dirty",
    [NMR_CARD_YOUNG] = "young",
    NULL,
};

static const char *const GENERATIONS[] = {
    [NMR_GENERATION_ANY] = "any",
    [NMR_GENERATION_YOUNG] = "young",
    [NMR_GENERATION_OLD] = "old",
    NULL,
};

static const char *const COLOURS[] = {
    [NMR_COLOUR_ANY] = "any",
    [NMR_COLOUR_GOOD] = "good",
    [NMR_COLOUR_STALE] = "stale",
    [NMR_COLOUR_UNMARKED] = "unmarked",
    NULL,
};

static uint64_t region_size(const nmr_heap *heap) {
    return UINT64_C(1) << heap->image->profile.value[NMR_VM_REGION_SHIFT];
}

static uint64_t round_up(uint64_t value, uint64_t unit) {
    return (value + unit - 1) & ~(unit - 1);
}

static bool is_word(nmr_text text, const char *const *words, unsigned *index) {
    for (*index = 0; words[*index] != NULL; ++*index) {
        if (nmr_text_equals(text, words[*index])) {
            return true;
        }
    }
    return false;
}

static bool is_number(nmr_text text, uint64_t *number) {
    return nmr_text_take_digits(&text, 10, number) && text.length == 0;
}

/* NULL, or what was expected instead. */
static const char *parse_item(nmr_arena *arena, nmr_text item, nmr_placement *placement) {
    unsigned word = 0;
    if (nmr_text_take(&item, "card=")) {
        placement->has_card = is_word(item, nmr_card_names, &word);
        placement->card = (nmr_card)word;
        return placement->has_card ? NULL : "a card is clean, dirty or young";
    }
    if (nmr_text_take(&item, "colour=") || nmr_text_take(&item, "color=")) {
        const bool valid = is_word(item, COLOURS, &word);
        placement->colour = (nmr_colour)word;
        return valid ? NULL : "a colour is good, stale or unmarked";
    }
    if (nmr_text_take(&item, "region=")) {
        placement->has_region = is_number(item, &placement->region);
        placement->region_of = placement->has_region ? NULL : nmr_text_copy(arena, item);
        return placement->region < REGION_LIMIT ? NULL : "regions are numbered from 0 to 63";
    }
    if (nmr_text_take(&item, "offset=")) {
        placement->has_offset = is_number(item, &placement->offset) &&
                                placement->offset < NMR_LARGEST_CARD &&
                                placement->offset % NMR_WORD == 0;
        return placement->has_offset ? NULL : "an offset is a multiple of 8 below 1024";
    }
    nmr_text_take(&item, "generation=");
    if (!is_word(item, GENERATIONS, &word)) {
        return "expected young, old, region=, card=, offset= or colour=";
    }
    placement->generation = (nmr_generation)word;
    return NULL;
}

static const char *parse(nmr_arena *arena, nmr_placement *placement) {
    nmr_text rest = nmr_text_of(placement->text);
    const nmr_text place = nmr_text_head(rest, nmr_text_find(rest, "="));
    placement->place = nmr_text_copy(arena, nmr_text_trim(place));
    if (place.length == 0 || place.length == rest.length) {
        return "expected a place, `=`, and a list such as old,region=2,card=dirty";
    }
    const char *problem = NULL;
    for (rest = nmr_text_tail(rest, place.length); problem == NULL && rest.length > 0;) {
        rest = nmr_text_tail(rest, 1);
        const nmr_text item = nmr_text_head(rest, nmr_text_find(rest, ","));
        problem = parse_item(arena, nmr_text_trim(item), placement);
        rest = nmr_text_tail(rest, item.length);
    }
    return problem;
}

/* Under G1 a card is young exactly when its region is, so each of the two implies the other. */
static const char *settle_card(const nmr_profile *profile, nmr_placement *placement) {
    const bool has_young_cards = profile->value[NMR_VM_GC] == NMR_GC_G1 &&
                                 !nmr_profile_knows(profile, NMR_VM_CARD_TABLE) &&
                                 profile->value[NMR_VM_JDK] < FIRST_JDK_WITHOUT_YOUNG_CARDS;
    const bool young_card = placement->has_card && placement->card == NMR_CARD_YOUNG;
    if (!has_young_cards) {
        return young_card ? "only G1 up to JDK 25 has young cards" : NULL;
    }
    if (placement->has_card) {
        const nmr_generation implied = young_card ? NMR_GENERATION_YOUNG : NMR_GENERATION_OLD;
        if (placement->generation != NMR_GENERATION_ANY && placement->generation != implied) {
            return "under G1 the cards of young objects are young, and no others are";
        }
        placement->generation = implied;
    } else if (placement->generation == NMR_GENERATION_YOUNG) {
        placement->has_card = true;
        placement->card = NMR_CARD_YOUNG;
    }
    return NULL;
}

static bool strip_suffix(nmr_text *text, const char *suffix) {
    const bool ends = suffix != NULL && nmr_text_ends_with(*text, suffix);
    text->length -= ends ? strlen(suffix) : 0;
    return ends;
}

/* A field that the path has by name may be written by its offset. */
static bool strip_step(const nmr_heap *heap, nmr_text *text, nmr_path path) {
    nmr_arena *arena = heap->arena;
    const nmr_step step = path.step;
    if (step.kind != NMR_STEP_NAME) {
        return strip_suffix(
            text,
            nmr_arena_format(arena, step.kind == NMR_STEP_INDEX ? "[%" PRIu64 "]" : ".@%" PRIu64,
                             step.number));
    }
    const size_t length = strlen(step.name);
    if (nmr_text_ends_with(*text, step.name) && text->length > length &&
        text->data[text->length - length - 1] == '.') {
        text->length -= length + 1;
        return true;
    }
    nmr_text head = *text;
    while (head.length > 0 && head.data[head.length - 1] != '@') {
        head.length--;
    }
    uint64_t offset = 0;
    if (!is_number(nmr_text_tail(*text, head.length), &offset) || !strip_suffix(&head, ".@")) {
        return false;
    }
    const nmr_field *field = nmr_object_field(path.parent, offset);
    const nmr_shape_slot *slot = nmr_shape_slot_at(path.parent->shape, (uint32_t)offset, 0);
    const char *name = field != NULL && field->name != NULL ? field->name
                       : slot != NULL                       ? slot->name
                                                            : NULL;
    *text = head;
    return name != NULL && strcmp(name, step.name) == 0;
}

static bool is_label_of(nmr_text text, const nmr_object *object) {
    uint64_t label = 0;
    return object != NULL && object->initial != NULL && nmr_text_take(&text, "#") &&
           is_number(text, &label) && label != 0 && label == object->initial->label;
}

/* Whether a place is the path of an object, which is NULL for a slot. */
static bool names(const nmr_heap *heap, const char *place, nmr_path path,
                  const nmr_object *object) {
    nmr_text text = nmr_text_of(place);
    while (!is_label_of(text, object)) {
        if (path.parent == NULL) {
            const char *root = nmr_text_copy(heap->arena, text);
            const char *own = nmr_path_text(heap->arena, path);
            return root != NULL && own != NULL && nmr_class_name_matches(root, own);
        }
        if (!strip_step(heap, &text, path)) {
            return false;
        }
        object = path.parent;
        path = object->path;
    }
    return true;
}

nmr_placement *nmr_placement_of(const nmr_heap *heap, const nmr_object *object) {
    for (size_t i = heap->placements.count; object->kind != NMR_OBJECT_NATIVE && i-- > 0;) {
        nmr_placement *placement = &heap->placements.items[i];
        if (placement->object == NULL && names(heap, placement->place, object->path, object)) {
            return placement;
        }
    }
    return NULL;
}

nmr_colour nmr_slot_colour(const nmr_heap *heap, nmr_object *holder, uint64_t offset,
                           const nmr_object *referent) {
    for (size_t i = heap->placements.count; i-- > 0;) {
        const nmr_placement *placement = &heap->placements.items[i];
        if (placement->colour == NMR_COLOUR_ANY) {
            continue;
        }
        const nmr_path path = {holder,
                               nmr_heap_step((nmr_heap *)heap, holder, (int64_t)offset, NULL)};
        if (names(heap, placement->place, path, NULL)) {
            return placement->colour;
        }
    }
    return referent != NULL && referent->placement != NULL ? referent->placement->colour
                                                           : NMR_COLOUR_ANY;
}

static const nmr_object *constant_named(const nmr_heap *heap, const char *name) {
    for (size_t i = 0; i < heap->constants.count; i++) {
        if (names(heap, name, heap->constants.items[i]->path, NULL)) {
            return heap->constants.items[i];
        }
    }
    return NULL;
}

uint64_t nmr_object_end(const nmr_heap *heap, const nmr_object *object) {
    const bool constant =
        object->kind == NMR_OBJECT_INSTANCE && object->size == NMR_CONSTANT_EXTENT;
    return object->address +
           (constant ? heap->image->shapes.largest_field_end + NMR_WORD : object->size);
}

/* The first address from `start` at which `size` bytes share no card with a fixed object. */
static uint64_t first_fit(const nmr_heap *heap, uint64_t start, uint64_t size) {
    const size_t constants = heap->constants.count;
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t i = 0; i < constants + heap->placements.count; i++) {
            const nmr_object *other = i < constants ? heap->constants.items[i]
                                                    : heap->placements.items[i - constants].object;
            if (other != NULL && other->address < start + size &&
                start <= nmr_object_end(heap, other)) {
                start = round_up(nmr_object_end(heap, other) + 1, NMR_LARGEST_CARD);
                moved = true;
            }
        }
    }
    return start;
}

uint64_t nmr_placement_address(nmr_heap *heap, const nmr_placement *placement,
                               const nmr_object *object) {
    const uint64_t region = region_size(heap);
    uint64_t offset = placement->offset;
    if (!placement->has_offset && object->element_type == NMR_TYPE_REFERENCE) {
        offset = NMR_LARGEST_CARD - (object->data_offset & ~(uint32_t)(NMR_WORD - 1));
    }
    const uint64_t size = round_up(offset + object->size + 1, NMR_LARGEST_CARD);
    const uint64_t start = placement->region_of != NULL
                               ? constant_named(heap, placement->region_of)->address & ~(region - 1)
                               : heap->first_region + placement->region * region;
    const uint64_t address = first_fit(heap, start != 0 ? start : region / 2, size);
    if (object->size < region && address + size <= start + region) {
        return address + offset;
    }
    nmr_area *large = &heap->areas[NMR_AREA_LARGE];
    const uint64_t humongous = (large->range.end - size) & ~(region - 1);
    if (!placement->has_region && placement->region_of == NULL &&
        placement->generation != NMR_GENERATION_YOUNG && size < large->range.end &&
        humongous >= large->next) {
        large->range.end = humongous;
        return humongous + offset;
    }
    heap->full = true;
    heap->misplaced = nmr_arena_format(
        heap->arena, "placement '%s': %s does not fit in a region of %" PRIu64 " KiB",
        placement->text, placement->place, region >> 10);
    return 0;
}

nmr_object *nmr_placed_object_near(const nmr_heap *heap, uint64_t address) {
    for (size_t i = 0; i < heap->placements.count; i++) {
        nmr_object *object = heap->placements.items[i].object;
        if (object != NULL && address >= (object->address & ~(uint64_t)(NMR_LARGEST_CARD - 1)) &&
            address < round_up(nmr_object_end(heap, object), NMR_LARGEST_CARD)) {
            return object;
        }
    }
    return NULL;
}

static const char *check_region(const nmr_heap *heap, const nmr_placement *placement) {
    if (placement->region_of != NULL && constant_named(heap, placement->region_of) == NULL) {
        return "a region is a number, or the name of a constant of the code";
    }
    for (size_t i = 0; placement->has_region && i < heap->placements.count; i++) {
        const nmr_placement *other = &heap->placements.items[i];
        if (other->has_region && other->region == placement->region &&
            other->generation != NMR_GENERATION_ANY &&
            placement->generation != NMR_GENERATION_ANY &&
            other->generation != placement->generation) {
            return "a region cannot hold both young and old objects";
        }
    }
    return NULL;
}

/* An object whose generation is open takes that of the others in its region. */
static void share_generations(nmr_heap *heap) {
    for (size_t i = 0; i < heap->placements.count; i++) {
        nmr_placement *placement = &heap->placements.items[i];
        for (size_t j = 0; placement->has_region && j < heap->placements.count; j++) {
            const nmr_placement *other = &heap->placements.items[j];
            if (other->has_region && other->region == placement->region &&
                placement->generation == NMR_GENERATION_ANY) {
                placement->generation = other->generation;
                settle_card(&heap->image->profile, placement);
            }
        }
    }
}

/* Region 0 starts at an even one, so that a filter whose shift is too large mixes it with 1. */
static bool reserve_regions(nmr_heap *heap, nmr_error *error) {
    uint64_t count = 0;
    for (size_t i = 0; i < heap->placements.count; i++) {
        const nmr_placement *placement = &heap->placements.items[i];
        count = placement->has_region && placement->region >= count ? placement->region + 1 : count;
    }
    for (size_t i = 0; i < heap->placements.count; i++) {
        nmr_placement *placement = &heap->placements.items[i];
        placement->region = placement->has_region ? placement->region : count++;
    }
    nmr_area *large = &heap->areas[NMR_AREA_LARGE];
    heap->first_region = round_up(large->next, 2 * region_size(heap));
    const uint64_t end = heap->first_region + count * region_size(heap);
    if (end > large->range.end) {
        return nmr_fail(
            error, NMR_ERROR_INPUT,
            "the placements need %" PRIu64 " regions, and the heap has no room for them", count);
    }
    large->range.start = large->next = end;
    return true;
}

static bool place_constants(nmr_heap *heap, nmr_error *error) {
    for (size_t i = 0; i < heap->constants.count; i++) {
        nmr_object *constant = heap->constants.items[i];
        nmr_placement *placement = nmr_placement_of(heap, constant);
        if (placement == NULL) {
            continue;
        }
        if (placement->has_region || placement->region_of != NULL || placement->has_offset) {
            return nmr_fail(error, NMR_ERROR_INPUT,
                            "placement '%s': a constant keeps its address; region=%s puts another "
                            "object beside it",
                            placement->text, placement->place);
        }
        placement->object = constant;
        constant->placement = placement;
    }
    return true;
}

static void forget(nmr_heap *heap, const char *place) {
    size_t kept = 0;
    for (size_t i = 0; i < heap->placements.count; i++) {
        if (strcmp(heap->placements.items[i].place, place) != 0) {
            heap->placements.items[kept++] = heap->placements.items[i];
        }
    }
    heap->placements.count = kept;
}

bool nmr_heap_take_placements(nmr_heap *heap, const nmr_case *input, nmr_error *error) {
    for (size_t i = 0; i < input->placement_count; i++) {
        nmr_placement placement = {.text = input->placements[i]};
        const char *problem = parse(heap->arena, &placement);
        if (heap->arena->failed) {
            return nmr_fail_memory(error);
        }
        forget(heap, placement.place);
        problem = problem != NULL ? problem : settle_card(&heap->image->profile, &placement);
        problem = problem != NULL ? problem : check_region(heap, &placement);
        if (problem != NULL) {
            return nmr_fail(error, NMR_ERROR_INPUT, "placement '%s': %s", placement.text, problem);
        }
        NMR_PUSH(heap->arena, heap->placements, placement);
    }
    share_generations(heap);
    return heap->placements.count == 0 ||
           (reserve_regions(heap, error) && place_constants(heap, error));
}
