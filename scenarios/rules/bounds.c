/* The rule `bounds`: an access stays inside the object or array that its address came from. */
#include "hooks/doubts.h"
#include "loader/profile/infer.h"
#include "scenarios/rules/rule.h"

typedef struct bounds_state {
    bool *judged; /* by site: a loop that strays on every trip is looked into once */
    bool told_untraced;
    bool told_constant;
} bounds_state;

static bool is_new(const nmr_object *object) {
    return object->initial == NULL;
}

/* The class of an array is known when the code made it, or a signature declares it. */
static bool has_known_class(const nmr_object *array) {
    const char *declared = array->shape != NULL ? array->shape->declared.class_name : NULL;
    return is_new(array) || (declared != NULL && !nmr_could_hold_array(declared));
}

/* The bytes between neighbouring elements, as the address shows them; 0 when it does not. */
static uint32_t stride_of(const nmr_run *run, const nmr_site *site) {
    if (site->index == 0 || !site->address.variable || site->memory->scale <= 1 ||
        nmr_root_of(run->analysis, site->index) == site->address.root) {
        return 0;
    }
    return site->memory->scale;
}

static bool suits_elements(const nmr_run *run, const nmr_site *site, const nmr_object *array) {
    const bool vector = site->instruction.vectors_read + site->instruction.vectors_written != 0;
    const uint32_t stride = stride_of(run, site);
    return stride != 0 ? stride == array->element_size
                       : site->memory->size == array->element_size ||
                             (vector && array->element_size == 1 && site->index != 0);
}

static const char *doubt_of_layout(nmr_run *run, const nmr_site *site, const nmr_object *object) {
    const char *name = nmr_path_text(run->arena, object->path);
    if (object->kind == NMR_OBJECT_NATIVE) {
        return nmr_arena_format(run->arena, "that the code was told the true size of %s", name);
    }
    if (object->kind == NMR_OBJECT_ARRAY) {
        return has_known_class(object) || suits_elements(run, site, object)
                   ? NULL
                   : nmr_arena_format(run->arena, "the class of %s", name);
    }
    const bool sized = nmr_range_holds(run->heap.areas[NMR_AREA_TLAB].range, object->address, 1);
    return sized ? NULL : nmr_arena_format(run->arena, "the size and class of %s", name);
}

static void report(nmr_run *run, const nmr_site *site, const nmr_object *object, const char *what) {
    const char *doubt = NULL;
    if (!object->freed) {
        doubt = doubt_of_layout(run, site, object);
        doubt = doubt != NULL ? doubt : nmr_doubt_of_address(run, site);
        doubt = doubt != NULL ? doubt : nmr_doubt_of_library(run, site, object);
    }
    if (what != NULL) {
        nmr_run_report(run, NMR_RULE_BOUNDS, site, doubt, "%s", what);
    }
}

/*
 * An allocation clears and copies whole words, and an intrinsic may read some. An element that is
 * read or written by itself, or as a lane of a vector, has no business in the padding.
 */
static bool may_use_padding(const nmr_run *run, const nmr_object *array, const nmr_event *event) {
    const nmr_site *site = run->site;
    const nmr_access_event *access = &event->as.access;
    const bool vector = site->instruction.vectors_read + site->instruction.vectors_written != 0;
    const bool wide = access->size > array->element_size;
    if (event->kind == NMR_EVENT_LOAD) {
        const bool aligned = access->offset % access->size == 0;
        return wide && ((!vector && aligned) || nmr_may_be_unchecked(run, site, array));
    }
    return is_new(array) && (site->instruction.repeated || (wide && !vector) || access->bits == 0);
}

static void check_array(nmr_run *run, nmr_object *array, const nmr_event *event, bool *judged) {
    const nmr_site *site = run->site;
    const nmr_access_event *access = &event->as.access;
    const uint64_t start = (uint64_t)access->offset;
    const bool writes = event->kind == NMR_EVENT_STORE;
    /* The mark word is written by locks, and the rest of the header only by the allocation. */
    const bool in_header =
        start < array->data_offset &&
        (site->address.variable || (writes && start >= NMR_WORD && !is_new(array)));
    const bool in_padding =
        start + access->size > array->data_offset + array->length * array->element_size &&
        (start >= array->data_offset || site->address.variable);
    if ((!in_header && !in_padding) || *judged || nmr_site_scans_string(run->analysis, site)) {
        return;
    }
    if (in_header ? is_new(array) && writes && may_use_padding(run, array, event)
                  : may_use_padding(run, array, event)) {
        return;
    }
    *judged = true;
    const nmr_access stray = {.address = access->address, .size = access->size, .write = writes};
    report(run, site, array, nmr_describe_stray(run, &stray, array));
}

static void begin(void *context, nmr_run *run, const nmr_rule_plan *plan) {
    bounds_state *state = context;
    (void)plan;
    state->judged = NMR_NEW_ARRAY(run->arena, bool, run->analysis->sites.count);
}

static void notify(void *context, nmr_run *run, const nmr_event *event) {
    bounds_state *state = context;
    const nmr_access_event *access = &event->as.access;
    if (access->space != NMR_SPACE_HEAP || access->object == 0) {
        return;
    }
    const nmr_site *site = run->site;
    nmr_object *object = run->heap.objects.items[access->object - 1];
    if (object->kind == NMR_OBJECT_ARRAY) {
        check_array(run, object, event, &state->judged[site - run->analysis->sites.items]);
    } else if (site->address.variable && !is_new(object) && !state->told_constant) {
        state->told_constant = true;
        nmr_run_unchecked(run, NMR_RULE_BOUNDS,
                          nmr_arena_format(run->arena, "an index into %s, whose size is not known",
                                           nmr_path_text(run->arena, object->path)));
    }
    if (site->address.untraced && !is_new(object) && !state->told_untraced) {
        state->told_untraced = true;
        nmr_run_unchecked(run, NMR_RULE_BOUNDS,
                          nmr_arena_format(run->arena,
                                           "whether the address at +0x%x came from the object "
                                           "that it lies in",
                                           site->offset));
    }
}

static void end(void *context, nmr_run *run) {
    const nmr_ending *ending = &run->ending;
    (void)context;
    if (ending->cause == NMR_CAUSE_NO_OBJECT) {
        nmr_run_unchecked(run, NMR_RULE_BOUNDS,
                          nmr_arena_format(run->arena,
                                           "the access at +0x%x, whose address is from no object",
                                           ending->offset));
    }
    if (ending->cause != NMR_CAUSE_OUTSIDE_OBJECT) {
        return;
    }
    const nmr_object *object = ending->object;
    const char *name = nmr_path_text(run->arena, object->path);
    if (object->kind == NMR_OBJECT_NATIVE && !object->freed && nmr_is_made_up(run, name)) {
        nmr_run_unchecked(
            run, NMR_RULE_BOUNDS,
            nmr_arena_format(run->arena, "native memory at %s, as it was not given", name));
    } else {
        report(run, ending->site, object, ending->message);
    }
}

const nmr_rule_model nmr_bounds_rule = {
    .events = NMR_EVENT_BIT(NMR_EVENT_LOAD) | NMR_EVENT_BIT(NMR_EVENT_STORE),
    .state_size = sizeof(bounds_state),
    .begin = begin,
    .notify = notify,
    .end = end,
};
