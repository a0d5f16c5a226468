/* Calls the nmethod: builds the case's statics and arguments, and sets up registers and stack. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "hooks/run.h"

/* What a register holds that the caller did not set: no valid address, and easy to spot. */
#define UNSET_REGISTER UINT64_C(0xdead0000dead0000)

enum {
    MAX_ARGUMENTS = 255,
    INLINE_CACHE_CLASS = 8, /* in a CompiledICData */
    INITIAL_FLAGS = 0x202,
    UNSET_STACK_SIZE = 1024,
    UNSET_STACK_BYTE = 0xde,
};

uint64_t nmr_run_read(nmr_run *run, nmr_location location) {
    const nmr_cpu *cpu = nmr_machine_cpu(run->machine);
    switch (location.kind) {
    case NMR_LOCATION_GPR:
        return cpu->gpr[(uint32_t)location.index % NMR_GPR_COUNT];
    case NMR_LOCATION_VECTOR:
        return cpu->vector[(uint32_t)location.index % NMR_VECTOR_COUNT].u64[0];
    default:
        return nmr_memory_load(run->memory, cpu->gpr[NMR_RSP] + (uint64_t)(int64_t)location.index,
                               NMR_WORD);
    }
}

bool nmr_run_realise(nmr_run *run, nmr_value *value, const nmr_shape *shape, const char *name,
                     nmr_type *type, uint64_t *bits) {
    const bool primitive = value->kind == NMR_VALUE_PRIMITIVE;
    const nmr_type own = primitive                         ? value->type
                         : value->kind == NMR_VALUE_NATIVE ? NMR_TYPE_LONG
                                                           : NMR_TYPE_REFERENCE;
    *type = *type == NMR_TYPE_UNKNOWN ? own : *type;
    nmr_heap_learn_type(&run->heap, shape, *type);
    if (primitive) {
        return nmr_value_convert(value, *type, bits, run->error);
    }
    if (own != *type) {
        return nmr_fail(run->error, NMR_ERROR_INPUT, "expected %s, not %s", nmr_type_name(*type),
                        own == NMR_TYPE_LONG ? "a native buffer" : "a reference");
    }
    return nmr_heap_build(&run->heap, value, shape, (nmr_path){.step = {NMR_STEP_NAME, name, 0}},
                          bits, run->error);
}

static nmr_type type_of_uses(const nmr_analysis *analysis, uint32_t def, bool floating) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        for (size_t j = 0; j < NMR_COUNT(site->operands); j++) {
            if (site->operands[j] == def && site->instruction.operands[j].size == sizeof(int32_t)) {
                return floating ? NMR_TYPE_FLOAT : NMR_TYPE_INT;
            }
        }
    }
    return floating ? NMR_TYPE_DOUBLE : NMR_TYPE_LONG;
}

nmr_type nmr_run_guess_type(const nmr_run *run, uint32_t def, bool floating) {
    const nmr_shape *shape = nmr_shape_of(&run->image->shapes, run->analysis, def);
    if (!floating && shape != NULL && (shape->holds & NMR_HOLDS_OBJECT) != 0) {
        return NMR_TYPE_REFERENCE;
    }
    return type_of_uses(run->analysis, def, floating);
}

static bool is_used(const nmr_run *run, nmr_location location) {
    const uint32_t def = nmr_argument_def(run->analysis, location);
    return def != 0 && nmr_def_of(run->analysis, def)->used;
}

/* With no signature: whether the code uses an argument of this kind that is still to come. */
static bool uses_more(const nmr_run *run, nmr_argument_cursor cursor, bool floating) {
    for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
        const nmr_location location = nmr_next_argument(&cursor, floating);
        if (floating && location.kind == NMR_LOCATION_STACK) {
            break;
        }
        if (is_used(run, location)) {
            return true;
        }
    }
    return false;
}

static void pass(nmr_run *run, nmr_location location, const nmr_run_argument *argument,
                 bool declared) {
    nmr_cpu *cpu = nmr_machine_edit_cpu(run->machine);
    /* An integer whose parameter is unknown keeps its sign, in case that is a long. */
    const bool narrow = nmr_type_size(argument->type) != 0 &&
                        nmr_type_size(argument->type) < NMR_WORD &&
                        (declared || argument->type == NMR_TYPE_FLOAT);
    const uint64_t bits = narrow ? (uint32_t)argument->bits : argument->bits;
    if (location.kind == NMR_LOCATION_GPR) {
        cpu->gpr[location.index] = bits;
    } else if (location.kind == NMR_LOCATION_VECTOR) {
        cpu->vector[location.index].u64[0] = bits;
    } else {
        nmr_memory_store(run->memory, cpu->gpr[NMR_RSP] + NMR_WORD + (uint64_t)location.index,
                         NMR_WORD, bits);
    }
}

static bool check_argument(nmr_run *run, const nmr_value *value, size_t index, uint32_t def) {
    const nmr_analysis *analysis = run->analysis;
    const bool receiver = index == 0 && analysis->nmethod->receiver == NMR_PRESENCE_YES;
    if (receiver && value->kind == NMR_VALUE_NULL) {
        return nmr_fail(run->error, NMR_ERROR_INPUT, "the receiver cannot be null");
    }
    if (index < analysis->arguments.count) {
        const nmr_declared_type declared = analysis->arguments.items[index].declared;
        return declared.type != NMR_TYPE_REFERENCE ||
               nmr_check_assignable(run->arena, value, declared.class_name, run->error);
    }
    const uint32_t holds =
        nmr_holds_of(analysis, def) & (NMR_HOLDS_REFERENCE | NMR_HOLDS_PRIMITIVE);
    if (holds == NMR_HOLDS_PRIMITIVE && value->kind != NMR_VALUE_PRIMITIVE &&
        value->kind != NMR_VALUE_NATIVE) {
        return nmr_fail(run->error, NMR_ERROR_INPUT,
                        "the code uses it as a number, not a reference");
    }
    return holds != NMR_HOLDS_REFERENCE ||
           nmr_check_assignable(run->arena, value, NULL, run->error);
}

/* `value` is NULL or `?` for an argument that is to be invented. */
static bool add_argument(nmr_run *run, nmr_value *value, nmr_argument_cursor *cursor) {
    const nmr_analysis *analysis = run->analysis;
    const size_t index = run->arguments.count;
    const bool declared = index < analysis->arguments.count;
    const bool given = value != NULL && value->kind != NMR_VALUE_ANY;
    nmr_run_argument argument = {
        .name = nmr_argument_name(run->arena, analysis->nmethod, index),
        .type = declared ? analysis->arguments.items[index].declared.type : NMR_TYPE_UNKNOWN,
    };
    bool floating = nmr_type_is_floating(argument.type);
    if (!declared) {
        floating = given ? value->kind == NMR_VALUE_PRIMITIVE && nmr_type_is_floating(value->type)
                         : !uses_more(run, *cursor, false) && uses_more(run, *cursor, true);
    }
    const nmr_location location = nmr_next_argument(cursor, floating);
    const uint32_t def = nmr_argument_def(analysis, location);
    const nmr_shape *shape = nmr_shape_of(&run->image->shapes, analysis, def);
    if (!given && argument.name != NULL) {
        const nmr_declared_type slot =
            declared ? analysis->arguments.items[index].declared
                     : (nmr_declared_type){.type = nmr_run_guess_type(run, def, floating)};
        argument.type = slot.type;
        value = nmr_heap_invent(&run->heap, slot, shape,
                                (nmr_path){.step = {NMR_STEP_NAME, argument.name, 0}});
    }
    if (value == NULL || argument.name == NULL) {
        return nmr_fail_memory(run->error);
    }
    argument.value = value;
    if ((given && !check_argument(run, value, index, def)) ||
        !nmr_run_realise(run, value, shape, argument.name, &argument.type, &argument.bits)) {
        return nmr_error_prefix(run->error, "argument %zu", index + 1);
    }
    pass(run, location, &argument, declared);
    return NMR_PUSH(run->arena, run->arguments, argument) || nmr_fail_memory(run->error);
}

/* With no signature, an int that was written for a double goes to the wrong register. */
static void note_guessed_parameters(nmr_run *run) {
    nmr_buffer types = {.arena = run->arena};
    for (size_t i = run->analysis->arguments.count; i < run->arguments.count; i++) {
        nmr_buffer_format(&types, "%s%s", types.length > 0 ? ", " : "",
                          nmr_type_name(run->arguments.items[i].type));
    }
    if (types.length > 0) {
        nmr_heap_note_invention(&run->heap, "parameter types", nmr_buffer_string(&types));
    }
}

static bool pass_arguments(nmr_run *run, nmr_value *const *values) {
    const nmr_analysis *analysis = run->analysis;
    const nmr_nmethod_info *info = &analysis->nmethod->info;
    const size_t given = run->request.input->arg_count;
    const size_t most = analysis->signature != NULL ? analysis->arguments.count : MAX_ARGUMENTS;
    if (given > most) {
        return nmr_fail_at(
            run->error, info->file, info->line, "too many arguments: %s takes %zu%s, not %zu",
            info->method, most,
            analysis->nmethod->receiver == NMR_PRESENCE_YES ? ", the receiver first" : "", given);
    }
    nmr_argument_cursor cursor = {.convention = analysis->convention};
    for (size_t i = 0; i < most; i++) {
        if (i >= given && i >= analysis->arguments.count && !uses_more(run, cursor, false) &&
            !uses_more(run, cursor, true)) {
            break;
        }
        if (!add_argument(run, i < given ? values[i] : NULL, &cursor)) {
            return false;
        }
    }
    note_guessed_parameters(run);
    return true;
}

/* A whole constant is given so that its label can stand for it. That comes before the arguments. */
static bool set_static(nmr_run *run, const char *text, nmr_value *value, bool whole_constants) {
    NMR_ARRAY(const char *) names = {0};
    for (size_t i = 0; i < run->heap.constants.count; i++) {
        NMR_PUSH(run->arena, names, run->heap.constants.items[i]->path.step.name);
    }
    nmr_place place;
    if (names.count == 0) {
        return nmr_fail(run->error, NMR_ERROR_INPUT, "the code uses no static field");
    }
    if (!nmr_place_parse(run->arena, text, names.items, names.count, &place, run->error)) {
        return false;
    }
    nmr_object *holder = run->heap.constants.items[place.root];
    const bool open = holder->kind == NMR_OBJECT_INSTANCE && !holder->string;
    if (place.steps.count == 0 && value->kind == NMR_VALUE_OBJECT && open) {
        return !whole_constants || nmr_heap_build_constant(&run->heap, holder, value, run->error);
    }
    const nmr_step step =
        place.steps.count == 1 ? place.steps.items[0] : (nmr_step){.kind = NMR_STEP_INDEX};
    if (step.kind == NMR_STEP_INDEX || step.number > UINT32_MAX || !open) {
        return nmr_fail(run->error, NMR_ERROR_INPUT,
                        "expected Class.field, Class.@offset, or a constant and an object for it");
    }
    nmr_value_field field = {step.name, step.kind == NMR_STEP_OFFSET, (uint32_t)step.number, value};
    return whole_constants ||
           (nmr_heap_build_field(&run->heap, holder, &field, run->error) &&
            (NMR_PUSH(run->arena, holder->initial->fields, field) || nmr_fail_memory(run->error)));
}

static bool set_statics(nmr_run *run, nmr_value *const *values, bool whole_constants) {
    const nmr_case *input = run->request.input;
    for (size_t i = 0; i < input->static_count; i++) {
        if (!set_static(run, input->statics[i].place, values[i], whole_constants)) {
            return nmr_error_prefix(run->error, "static %s", input->statics[i].place);
        }
    }
    return true;
}

/* As in a Java declaration, the braces alone will do for a parameter that is an array. */
static nmr_value *parse_argument(nmr_run *run, size_t index) {
    const nmr_analysis *analysis = run->analysis;
    const char *literal = run->request.input->args[index];
    const char *declared = index < analysis->arguments.count
                               ? analysis->arguments.items[index].declared.class_name
                               : NULL;
    if (declared != NULL && nmr_text_ends_with(nmr_text_of(declared), "[]") && literal[0] == '{') {
        const char *typed = nmr_arena_format(run->arena, "%s%s", declared, literal);
        literal = typed != NULL ? typed : literal;
    }
    return nmr_value_parse(run->arena, literal, &run->heap.labels, run->error);
}

/* Every literal is parsed before any is built, because one may use a label that another defines. */
static bool build_values(nmr_run *run) {
    const nmr_case *input = run->request.input;
    const nmr_nmethod_info *info = &run->image->nmethod->info;
    if (!info->osr && (input->local_count > 0 || input->max_locals != 0)) {
        return nmr_fail_at(run->error, info->file, info->line,
                           "only an OSR nmethod takes locals, and this one of %s is not one",
                           info->method);
    }
    const size_t passed = input->arg_count + input->local_count;
    nmr_value **values = NMR_NEW_ARRAY(run->arena, nmr_value *, passed + input->static_count);
    if (values == NULL) {
        return nmr_fail_memory(run->error);
    }
    nmr_value **statics = values + passed;
    for (size_t i = 0; i < input->arg_count; i++) {
        values[i] = parse_argument(run, i);
        if (values[i] == NULL) {
            return nmr_error_prefix(run->error, "argument %zu", i + 1);
        }
    }
    for (size_t i = input->arg_count; i < passed; i++) {
        const nmr_local *local = &input->locals[i - input->arg_count];
        values[i] = nmr_value_parse(run->arena, local->value, &run->heap.labels, run->error);
        if (values[i] == NULL) {
            return nmr_error_prefix(run->error, "slot %" PRIu64, local->slot);
        }
    }
    for (size_t i = 0; i < input->static_count; i++) {
        statics[i] =
            nmr_value_parse(run->arena, input->statics[i].value, &run->heap.labels, run->error);
        if (statics[i] == NULL) {
            return nmr_error_prefix(run->error, "static %s", input->statics[i].place);
        }
    }
    return nmr_labels_check(&run->heap.labels, run->error) && set_statics(run, statics, true) &&
           (input->from != NULL ? nmr_pass_registers(run, values)
            : info->osr         ? nmr_pass_locals(run, values)
                                : pass_arguments(run, values)) &&
           set_statics(run, statics, false);
}

/* The class that the call site expects: in rax up to JDK 22, and behind it after that. */
static bool set_inline_cache(nmr_run *run) {
    const nmr_image *image = run->image;
    const nmr_nmethod_info *info = &image->nmethod->info;
    nmr_object *receiver = run->arguments.count > 0
                               ? nmr_heap_object_at(&run->heap, run->arguments.items[0].bits)
                               : NULL;
    if (info->osr) {
        return nmr_fail_at(run->error, info->file, info->line,
                           "an OSR nmethod is entered only at its loop");
    }
    if (image->nmethod->unverified_entry == NMR_NO_OFFSET || receiver == NULL) {
        return nmr_fail_at(run->error, info->file, info->line,
                           "%s has no unverified entry: only an instance method has one",
                           info->method);
    }
    if (!nmr_heap_decide_class(&run->heap, receiver, run->error)) {
        return false;
    }
    const bool misses = run->request.input->entry == NMR_ENTRY_IC_MISS;
    const nmr_class *expected =
        misses ? nmr_class_named(&run->heap.classes, NULL, run->error) : receiver->klass;
    if (expected == NULL) {
        return false;
    }
    const uint32_t cache = image->analysis->entry_defs[NMR_RAX];
    const bool indirect = (nmr_holds_of(image->analysis, cache) & NMR_HOLDS_POINTER) != 0;
    nmr_cpu *cpu = nmr_machine_edit_cpu(run->machine);
    cpu->gpr[NMR_RAX] = indirect ? image->inline_cache : expected->address;
    cpu->rip = info->address + image->nmethod->unverified_entry;
    nmr_memory_store(run->memory, image->inline_cache + INLINE_CACHE_CLASS, NMR_WORD,
                     image->layout.klass_size == NMR_WORD ? expected->address : expected->narrow);
    nmr_heap_define(&run->heap, image->inline_cache + INLINE_CACHE_CLASS, NMR_WORD);
    return true;
}

/* Why this nmethod cannot be entered at all, or NULL. */
static const char *obstacle(const nmr_image *image) {
    if (image->nmethod->info.osr && image->nmethod->osr_entry == NMR_NO_OFFSET) {
        return "the input does not show where this OSR nmethod is entered";
    }
    return image->analysis->colours.unpatched
               ? "the code was printed before the JVM had patched the colours of ZGC into it"
               : NULL;
}

bool nmr_enter(nmr_run *run) {
    const nmr_image *image = run->image;
    if (obstacle(image) != NULL) {
        return nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED, "%s", obstacle(image));
    }
    nmr_cpu *cpu = nmr_machine_edit_cpu(run->machine);
    for (uint32_t gpr = 0; gpr < NMR_GPR_COUNT; gpr++) {
        cpu->gpr[gpr] = UNSET_REGISTER + gpr;
    }
    for (uint32_t i = 0; i < NMR_VECTOR_COUNT; i++) {
        cpu->vector[i].u64[0] = UNSET_REGISTER;
    }
    nmr_memory_fill(run->memory, image->entry_rsp - UNSET_STACK_SIZE, UNSET_STACK_BYTE,
                    UNSET_STACK_SIZE);
    cpu->gpr[NMR_RSP] = image->entry_rsp;
    cpu->gpr[NMR_THREAD_REGISTER] = image->thread;
    cpu->gpr[NMR_HEAP_BASE_REGISTER] = (uint64_t)image->profile.value[NMR_VM_OOP_BASE];
    cpu->rip = image->nmethod->info.address + image->nmethod->verified_entry;
    cpu->rflags = INITIAL_FLAGS;
    nmr_memory_store(run->memory, image->entry_rsp, NMR_WORD, image->return_address);
    return nmr_run_require(
        run, build_values(run) &&
                 (run->request.input->entry == NMR_ENTRY_VERIFIED || set_inline_cache(run)));
}
