/* Delivers events to observers, and describes them in Java terms. */
#include <inttypes.h>
#include <string.h>

#include "hooks/run.h"

static const char *const EVENT_NAMES[NMR_EVENT_KIND_COUNT] = {
    [NMR_EVENT_BLOCK] = "block",
    [NMR_EVENT_STEP] = "step",
    [NMR_EVENT_LOAD] = "load",
    [NMR_EVENT_STORE] = "store",
    [NMR_EVENT_COMPARE] = "compare",
    [NMR_EVENT_FENCE] = "fence",
    [NMR_EVENT_POLL] = "poll",
    [NMR_EVENT_SAFEPOINT] = "safepoint",
    [NMR_EVENT_CALL] = "call",
    [NMR_EVENT_STUB] = "stub",
    [NMR_EVENT_ALLOCATION] = "allocation",
    [NMR_EVENT_FAULT] = "fault",
    [NMR_EVENT_TRAP] = "trap",
    [NMR_EVENT_THROW] = "throw",
    [NMR_EVENT_RETURN] = "return",
};

static const char *const SPACE_NAMES[] = {
    [NMR_SPACE_HEAP] = "heap",
    [NMR_SPACE_NATIVE] = "native",
    [NMR_SPACE_STACK] = "stack",
    [NMR_SPACE_THREAD] = "thread",
    [NMR_SPACE_CARD_TABLE] = "card_table",
    [NMR_SPACE_QUEUE] = "queue",
    [NMR_SPACE_CODE] = "code",
    [NMR_SPACE_VM] = "vm",
};

const char *nmr_event_name(nmr_event_kind kind) {
    return EVENT_NAMES[kind];
}

const char *nmr_space_name(nmr_space space) {
    return SPACE_NAMES[space];
}

bool nmr_run_observes(const nmr_run *run, nmr_event_kind kind) {
    return (run->observed & NMR_EVENT_BIT(kind)) != 0;
}

static bool wants(const nmr_observer *observer, const nmr_event *event) {
    bool here =
        event->kind != NMR_EVENT_STEP ||
        (observer->steps != NULL ? observer->steps[event->offset] : observer->offset_count == 0);
    for (size_t i = 0; !here && i < observer->offset_count; i++) {
        here = observer->offsets[i] == event->offset;
    }
    return here && (observer->events & NMR_EVENT_BIT(event->kind)) != 0;
}

bool nmr_run_emit(nmr_run *run, nmr_event event) {
    if (!nmr_run_observes(run, event.kind)) {
        return true;
    }
    event.offset = run->site->offset;
    event.instructions = nmr_run_instructions(run);
    run->event = &event;
    for (size_t i = 0; i < run->request.observer_count && !run->failed; i++) {
        const nmr_observer *observer = &run->request.observers[i];
        if (wants(observer, &event)) {
            nmr_run_require(run, observer->notify(observer->context, run, &event, run->error));
        }
    }
    run->event = NULL;
    nmr_arena_reset(&run->text);
    return !run->failed;
}

/* A word of the runtime, by what it points to where that is known. */
static const char *word_text(nmr_run *run, uint64_t bits) {
    const nmr_nmethod_info *info = &run->image->nmethod->info;
    const nmr_object *object = nmr_heap_object_at(&run->heap, bits);
    if (object != NULL) {
        return nmr_path_text(&run->text, object->path);
    }
    if (bits - info->address < info->code_size) {
        return nmr_arena_format(&run->text, "+0x%" PRIx64, bits - info->address);
    }
    const bool small = (int64_t)bits >= INT32_MIN && (int64_t)bits <= INT32_MAX;
    return small ? nmr_arena_format(&run->text, "%" PRId64, (int64_t)bits)
                 : nmr_arena_format(&run->text, "0x%" PRIx64, bits);
}

static const char *slot_text(nmr_run *run, const nmr_access_event *access,
                             const nmr_object *object) {
    const nmr_layout *layout = &run->image->layout;
    const nmr_field *field = nmr_object_field(object, (uint64_t)access->offset);
    nmr_type type = nmr_heap_type(&run->heap, NULL, access->size);
    if (access->size > NMR_WORD) {
        return nmr_arena_format(&run->text, "%u bytes", access->size);
    }
    if (object->kind != NMR_OBJECT_NATIVE && access->offset < layout->first_field) {
        const bool names =
            access->offset > 0 && object->klass != NULL && object->klass->name != NULL;
        return names ? object->klass->name
                     : nmr_arena_format(&run->text, "0x%" PRIx64, access->bits);
    }
    if (object->kind == NMR_OBJECT_INSTANCE && field != NULL && field->size == access->size) {
        type = field->type;
    } else if (access->offset >= object->data_offset && access->size == object->element_size) {
        type = object->element_type;
    }
    return nmr_heap_brief(&run->heap, &run->text, type, access->bits, access->size);
}

static const char *thread_text(nmr_run *run, int64_t offset) {
    const nmr_profile *profile = &run->image->profile;
    for (nmr_vm_key key = NMR_VM_FIRST_THREAD_OFFSET; key < NMR_VM_KEY_COUNT; key++) {
        if (nmr_profile_knows(profile, key) && profile->value[key] == offset) {
            return nmr_arena_format(&run->text, "thread.%s", nmr_vm_key_name(key));
        }
    }
    return nmr_arena_format(&run->text, "thread.@%" PRId64, offset);
}

static const char *runtime_text(nmr_run *run, const nmr_access_event *access) {
    const nmr_image *image = run->image;
    switch (access->space) {
    case NMR_SPACE_STACK:
        return nmr_arena_format(&run->text, "stack[%" PRId64 "]", access->offset);
    case NMR_SPACE_THREAD:
        return thread_text(run, access->offset);
    case NMR_SPACE_CARD_TABLE:
        return "card";
    case NMR_SPACE_QUEUE:
        return access->address < image->card_buffer ? "SATB queue" : "card queue";
    case NMR_SPACE_CODE:
        return "constant";
    default:
        return run->site->poll != NMR_POLL_NONE ? "polling page" : "VM data";
    }
}

/* For an object whose only name is that of the slot that it is read from. */
static const char *outline(nmr_run *run, const nmr_object *object) {
    const char *name =
        object != NULL && object->initial != NULL ? object->initial->class_name : NULL;
    if (name == NULL || object->kind == NMR_OBJECT_INSTANCE) {
        return nmr_arena_format(&run->text, "%s{...}", name != NULL ? name : "");
    }
    const int element = (int)strcspn(name, "[");
    return nmr_arena_format(&run->text, "%s%.*s[%" PRIu64 "%s",
                            object->kind == NMR_OBJECT_NATIVE ? "native " : "", element, name,
                            object->length, name + element + 1);
}

static nmr_event_text describe_access(nmr_run *run, const nmr_access_event *access) {
    if (access->object == 0) {
        return (nmr_event_text){runtime_text(run, access), word_text(run, access->bits)};
    }
    nmr_object *object = run->heap.objects.items[access->object - 1];
    const char *name = run->image->shapes.field_names[run->site - run->analysis->sites.items].name;
    const nmr_path path = {object, nmr_heap_step(&run->heap, object, access->offset, name)};
    nmr_event_text text = {nmr_path_text(&run->text, path), slot_text(run, access, object)};
    if (text.value != NULL && strcmp(text.subject, text.value) == 0) {
        const nmr_type type =
            access->size == NMR_WORD &&
                    nmr_heap_referent(&run->heap, NMR_TYPE_LONG, access->bits, NMR_WORD) != NULL
                ? NMR_TYPE_LONG
                : NMR_TYPE_REFERENCE;
        text.value = outline(run, nmr_heap_referent(&run->heap, type, access->bits, access->size));
    }
    return text;
}

static nmr_event_text describe_return(nmr_run *run) {
    const nmr_signature *signature = run->analysis->signature;
    if (signature == NULL || signature->result.type == NMR_TYPE_VOID) {
        return (nmr_event_text){0};
    }
    const nmr_type type = signature->result.type;
    return (nmr_event_text){.value = nmr_heap_brief(&run->heap, &run->text, type,
                                                    nmr_returned_bits(run, type), NMR_WORD)};
}

nmr_event_text nmr_run_describe(nmr_run *run, const nmr_event *event) {
    nmr_arena *text = &run->text;
    switch (event->kind) {
    case NMR_EVENT_BLOCK:
        return (nmr_event_text){.subject = event->as.block.name};
    case NMR_EVENT_LOAD:
    case NMR_EVENT_STORE:
        return describe_access(run, &event->as.access);
    case NMR_EVENT_POLL:
    case NMR_EVENT_SAFEPOINT:
        return (nmr_event_text){
            .subject = event->as.poll.at_return
                           ? "return poll"
                           : nmr_arena_format(text, "loop poll %" PRIu64, event->as.poll.nth)};
    case NMR_EVENT_CALL:
    case NMR_EVENT_STUB: {
        const bool logs = run->site->stub->kind == NMR_STUB_SATB_LOG;
        return (nmr_event_text){event->as.call.name,
                                logs ? word_text(run, nmr_call_argument(run, 0)) : NULL};
    }
    case NMR_EVENT_ALLOCATION: {
        const nmr_object *object = run->heap.objects.items[event->as.allocation.object - 1];
        return (nmr_event_text){nmr_path_text(text, object->path),
                                object->klass != NULL ? object->klass->name : NULL};
    }
    case NMR_EVENT_FAULT:
        return (nmr_event_text){
            .subject = nmr_arena_format(
                text, "%s check, going on at +0x%x",
                run->site->instruction.mnemonic == ZYDIS_MNEMONIC_IDIV ? "division" : "null",
                event->as.fault.target)};
    case NMR_EVENT_TRAP:
        return (nmr_event_text){.subject = event->as.trap.reason};
    case NMR_EVENT_THROW:
        return (nmr_event_text){.subject = event->as.thrown.exception};
    case NMR_EVENT_RETURN:
        return describe_return(run);
    default:
        return (nmr_event_text){0};
    }
}
