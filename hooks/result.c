/* Turns a finished run into a result that owns all its data. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "hooks/doubts.h"

typedef NMR_ARRAY(const nmr_value *) value_list;
typedef NMR_ARRAY(nmr_static) static_list;

typedef struct owned_result {
    nmr_result result; /* first, so that a pointer to it is a pointer to this */
    nmr_arena arena;
    NMR_ARRAY(const char *) root_names;
    value_list root_values;
} owned_result;

const char *nmr_outcome_name(nmr_outcome outcome) {
    static const char *const NAMES[] = {
        [NMR_OUTCOME_RETURN] = "return",
        [NMR_OUTCOME_TRAP] = "trap",
        [NMR_OUTCOME_THROW] = "throw",
        [NMR_OUTCOME_IC_MISS] = "ic_miss",
        [NMR_OUTCOME_FAULT] = "fault",
        [NMR_OUTCOME_LIMIT] = "limit",
        [NMR_OUTCOME_UNSUPPORTED] = "unsupported",
    };
    return NAMES[outcome];
}

void nmr_result_free(nmr_result *result) {
    if (result != NULL) {
        nmr_arena_free(&((owned_result *)result)->arena);
        free(result);
    }
}

const char *nmr_result_get(nmr_result *result, const char *place, nmr_error *error) {
    owned_result *owned = (owned_result *)result;
    nmr_place parsed;
    if (!nmr_place_parse(&owned->arena, place, owned->root_names.items, owned->root_names.count,
                         &parsed, error)) {
        return NULL;
    }
    const nmr_value *value =
        nmr_place_follow(&owned->arena, &parsed, owned->root_values.items[parsed.root], error);
    const char *text = value != NULL ? nmr_value_print(&owned->arena, value) : NULL;
    if (value != NULL && text == NULL) {
        nmr_fail_memory(error);
    }
    return text;
}

/* The fields of a constant object are statics. One with a label is given whole, to define that. */
static void add_statics(nmr_arena *arena, const char *holder, const nmr_value *object,
                        static_list *statics, value_list *values) {
    if (object != NULL && object->kind == NMR_VALUE_OBJECT && object->label != 0) {
        NMR_PUSH(arena, *statics, (nmr_static){.place = nmr_arena_string(arena, holder)});
        NMR_PUSH(arena, *values, object);
        return;
    }
    for (size_t i = 0; object != NULL && i < object->fields.count; i++) {
        const nmr_value_field *field = &object->fields.items[i];
        const char *place = field->name != NULL
                                ? nmr_arena_format(arena, "%s.%s", holder, field->name)
                                : nmr_arena_format(arena, "%s.@%u", holder, field->offset);
        NMR_PUSH(arena, *statics, (nmr_static){.place = place});
        NMR_PUSH(arena, *values, field->value);
    }
}

/* Prints the arguments and then the statics together, so that what they share has one label. */
static const char **print_together(nmr_arena *arena, const value_list *values,
                                   static_list *statics) {
    const char **texts = NMR_NEW_ARRAY(arena, const char *, values->count);
    if (arena->failed || !nmr_values_print(arena, values->items, values->count, texts)) {
        arena->failed = true;
        return NULL;
    }
    for (size_t i = 0; i < statics->count; i++) {
        statics->items[i].value = texts[values->count - statics->count + i];
    }
    return texts;
}

static void add_root(owned_result *owned, const char *name, const nmr_value *value) {
    NMR_PUSH(&owned->arena, owned->root_names, nmr_arena_string(&owned->arena, name));
    NMR_PUSH(&owned->arena, owned->root_values, value);
}

static void read_return_value(nmr_run *run, owned_result *owned, nmr_snapshot *snapshot) {
    nmr_result *result = &owned->result;
    const nmr_signature *signature = run->analysis->signature;
    result->return_type_known = signature != NULL;
    if (result->outcome != NMR_OUTCOME_RETURN) {
        return;
    }
    result->rax = nmr_returned_bits(run, NMR_TYPE_LONG);
    result->xmm0 = nmr_returned_bits(run, NMR_TYPE_DOUBLE);
    if (signature != NULL && signature->result.type != NMR_TYPE_VOID) {
        const nmr_type type = signature->result.type;
        const nmr_value *value =
            nmr_snapshot_value(snapshot, type, nmr_returned_bits(run, type), NMR_WORD);
        result->value = value != NULL ? nmr_value_print(&owned->arena, value) : NULL;
        result->value_name =
            nmr_heap_brief(&run->heap, &owned->arena, type, nmr_returned_bits(run, type), NMR_WORD);
        add_root(owned, "result", value);
    }
}

static void read_heap(nmr_run *run, owned_result *owned) {
    nmr_arena *arena = &owned->arena;
    nmr_result *result = &owned->result;
    nmr_snapshot snapshot = {.heap = &run->heap, .arena = arena};
    value_list values = {0};
    static_list statics = {0};
    for (size_t i = 0; i < run->arguments.count; i++) {
        const nmr_run_argument *argument = &run->arguments.items[i];
        const nmr_value *value =
            argument->type == NMR_TYPE_UNKNOWN
                ? NMR_NEW(arena, nmr_value) /* a dead local, which prints as `?` */
                : nmr_snapshot_value(&snapshot, argument->type, argument->bits, NMR_WORD);
        add_root(owned, argument->name, value);
        NMR_PUSH(arena, values, value);
    }
    result->arg_names =
        nmr_arena_copy(arena, owned->root_names.items, owned->root_names.count, sizeof(char *));
    result->arg_count = run->arguments.count;
    read_return_value(run, owned, &snapshot);
    for (size_t i = 0; i < snapshot.objects.count; i++) {
        nmr_heap_note_constant_text(&run->heap, snapshot.objects.items[i]);
    }
    const nmr_roots roots = nmr_run_roots(run, run->arena);
    for (size_t i = run->arguments.count; i < roots.names.count; i++) {
        const nmr_value *value = nmr_snapshot_object(&snapshot, roots.objects.items[i]);
        add_root(owned, roots.names.items[i], value);
        if (i < run->arguments.count + run->heap.constants.count) {
            add_statics(arena, roots.names.items[i], value, &statics, &values);
        }
    }
    result->args = print_together(arena, &values, &statics);
    result->statics = statics.items;
    result->static_count = statics.count;
}

static nmr_scheduled_action copy_action(nmr_arena *arena, nmr_scheduled_action planned) {
    planned.action.target = nmr_arena_string(arena, planned.action.target);
    planned.action.value = nmr_arena_string(arena, planned.action.value);
    return planned;
}

static nmr_mock copy_mock(nmr_arena *arena, nmr_mock mock) {
    return (nmr_mock){nmr_arena_string(arena, mock.callee), mock.nth,
                      nmr_arena_string(arena, mock.value), nmr_arena_string(arena, mock.exception)};
}

static void write_reproducer(const nmr_run *run, nmr_arena *arena, nmr_case *reproducer) {
    const nmr_case *input = run->request.input;
    value_list values = {0};
    static_list statics = {0};
    NMR_ARRAY(nmr_scheduled_action) schedule = {0};
    NMR_ARRAY(nmr_mock) mocks = {0};
    for (size_t i = 0; i < run->arguments.count; i++) {
        NMR_PUSH(arena, values, run->arguments.items[i].value);
    }
    for (size_t i = 0; i < run->heap.constants.count; i++) {
        const nmr_object *constant = run->heap.constants.items[i];
        if (!constant->string) {
            add_statics(arena, constant->path.step.name, constant->initial, &statics, &values);
        }
    }
    for (size_t i = 0; i < input->schedule_count + run->acted.count; i++) {
        const bool given = i < input->schedule_count;
        NMR_PUSH(arena, schedule,
                 copy_action(arena, given ? input->schedule[i]
                                          : run->acted.items[i - input->schedule_count]));
    }
    for (size_t i = 0; i < run->answered.count; i++) {
        const nmr_answered_call *call = &run->answered.items[i];
        nmr_mock mock = copy_mock(arena, call->mock);
        mock.value = call->value != NULL ? nmr_value_print(arena, call->value) : mock.value;
        NMR_PUSH(arena, mocks, mock);
    }
    for (size_t i = 0; i < input->mock_count; i++) {
        NMR_PUSH(arena, mocks, copy_mock(arena, input->mocks[i]));
    }
    NMR_ARRAY(const char *) subtypes = {0};
    for (size_t i = run->pinned_subtypes; i < run->subtypes.count; i++) {
        const nmr_subtype *subtype = &run->subtypes.items[i];
        NMR_PUSH(arena, subtypes, nmr_arena_format(arena, "%s:%s", subtype->sub, subtype->super));
    }
    NMR_ARRAY(const char *) registers = {0};
    for (size_t i = 0; input->from != NULL && i < run->arguments.count; i++) {
        NMR_PUSH(arena, registers, nmr_arena_string(arena, run->arguments.items[i].name));
    }
    NMR_ARRAY(const char *) placements = {0};
    for (size_t i = 0; i < input->placement_count; i++) {
        NMR_PUSH(arena, placements, nmr_arena_string(arena, input->placements[i]));
    }
    *reproducer = (nmr_case){
        .placements = placements.items,
        .placement_count = placements.count,
        .args = print_together(arena, &values, &statics),
        .arg_count = run->arguments.count,
        .max_locals = run->max_locals,
        .statics = statics.items,
        .static_count = statics.count,
        .entry = input->entry,
        .from = nmr_arena_string(arena, input->from),
        .registers = registers.items,
        .register_count = registers.count,
        .state = input->state,
        .schedule = schedule.items,
        .schedule_count = schedule.count,
        .mocks = mocks.items,
        .mock_count = mocks.count,
        .subtypes = subtypes.items,
        .subtype_count = subtypes.count,
        .settled = true,
        .max_instructions = input->max_instructions,
    };
}

static void write_invented(const nmr_run *run, nmr_arena *arena, nmr_case *reproducer) {
    NMR_ARRAY(const char *) places = {0};
    const nmr_area *native = &run->heap.areas[NMR_AREA_NATIVE];
    for (size_t i = 0; i < run->arguments.count + native->objects.count; i++) {
        const nmr_object *buffer =
            i < run->arguments.count ? NULL : native->objects.items[i - run->arguments.count];
        const char *place =
            buffer != NULL ? nmr_path_text(arena, buffer->path) : run->arguments.items[i].name;
        if ((buffer == NULL || buffer->path.parent != NULL) && nmr_is_made_up(run, place)) {
            NMR_PUSH(arena, places, nmr_arena_string(arena, place));
        }
    }
    reproducer->invented = places.items;
    reproducer->invented_count = places.count;
}

static void write_options(const nmr_replay_options *options, nmr_arena *arena,
                          nmr_case *reproducer) {
    NMR_ARRAY(const char *) vm = {0};
    for (size_t i = 0; i < options->vm_count; i++) {
        NMR_PUSH(arena, vm, nmr_arena_string(arena, options->vm[i]));
    }
    reproducer->signature = nmr_arena_string(arena, options->signature);
    reproducer->vm = vm.items;
    reproducer->vm_count = vm.count;
}

static void read_history(const nmr_run *run, nmr_arena *arena, nmr_result *result) {
    const nmr_analysis *analysis = run->analysis;
    nmr_block_visits *blocks = NMR_NEW_ARRAY(arena, nmr_block_visits, run->blocks.count);
    for (size_t i = 0; blocks != NULL && i < run->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[run->blocks.items[i]];
        blocks[i] = (nmr_block_visits){nmr_arena_string(arena, block->name),
                                       analysis->sites.items[block->first].offset,
                                       run->visits[block->first]};
    }
    result->blocks = blocks;
    result->block_count = run->blocks.count;

    nmr_invention *invented = NMR_NEW_ARRAY(arena, nmr_invention, run->heap.invented.count);
    for (size_t i = 0; invented != NULL && i < run->heap.invented.count; i++) {
        const nmr_invention *made = &run->heap.invented.items[i];
        invented[i] = (nmr_invention){nmr_arena_string(arena, made->what),
                                      nmr_arena_string(arena, made->value)};
    }
    result->invented = invented;
    result->invented_count = run->heap.invented.count;

    uint64_t recent[NMR_MACHINE_HISTORY];
    const size_t count = nmr_machine_history(run->machine, recent);
    for (size_t i = count > NMR_RECENT_INSTRUCTIONS ? count - NMR_RECENT_INSTRUCTIONS : 0;
         i < count; i++) {
        result->recent[result->recent_count++] =
            (uint32_t)(recent[i] - run->image->nmethod->info.address);
    }
}

nmr_result *nmr_run_result(nmr_run *run) {
    owned_result *owned = calloc(1, sizeof(*owned));
    if (owned == NULL) {
        nmr_fail_memory(run->error);
        return NULL;
    }
    nmr_arena *arena = &owned->arena;
    const nmr_ending *ending = &run->ending;
    nmr_result *result = &owned->result;
    *result = (nmr_result){
        .method = nmr_arena_string(arena, run->image->nmethod->info.method),
        .outcome = ending->outcome,
        .offset = ending->offset,
        .message = nmr_arena_string(arena, ending->message),
        .exception = nmr_arena_string(arena, ending->exception),
        .trap = ending->outcome == NMR_OUTCOME_TRAP
                    ? nmr_arena_copy(arena, &ending->trap, 1, sizeof(nmr_trap))
                    : NULL,
        .fault = run->faulted ? nmr_arena_copy(arena, &run->fault, 1, sizeof(nmr_fault)) : NULL,
        .instructions = nmr_run_instructions(run),
        .loop_polls = run->loop_polls,
        .safepoints = run->safepoints,
    };
    const bool in_frame =
        ending->outcome != NMR_OUTCOME_RETURN && ending->outcome != NMR_OUTCOME_IC_MISS;
    if (in_frame && !nmr_read_frames(run, arena, ending->site, &result->frames, run->error)) {
        nmr_result_free(result);
        return NULL;
    }
    read_heap(run, owned);
    write_reproducer(run, arena, &result->reproducer);
    write_invented(run, arena, &result->reproducer);
    write_options(&run->replay->options, arena, &result->reproducer);
    read_history(run, arena, result);
    nmr_copy_trips(run, arena, result);
    nmr_copy_findings(run, arena, result);
    nmr_copy_barrier_state(run, arena, result);
    if (arena->failed || run->arena->failed) {
        nmr_fail_memory(run->error);
        nmr_result_free(result);
        return NULL;
    }
    return result;
}
