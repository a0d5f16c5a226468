/* Watches a run, and notes the events of the window in which it first makes one access. */
#include "scenarios/barriers/passage.h"

#include "base/error.h"
#include "scenarios/rules/barrier.h"

enum {
    MAX_EARLIER_STORES = 64,
};

static bool is_noting(const nmr_recorder *recorder) {
    return !recorder->passage.judged && !recorder->repeated;
}

static void add_note(nmr_recorder *recorder, nmr_run *run, nmr_note note) {
    note.site = run->site;
    if (is_noting(recorder)) {
        NMR_PUSH(run->arena, recorder->notes, note);
    }
}

static const nmr_object *referent(const nmr_run *run, uint64_t bits, uint32_t size) {
    return nmr_heap_referent(&run->heap, NMR_TYPE_REFERENCE, bits, size);
}

static nmr_party party_of(const nmr_recorder *recorder, const nmr_run *run,
                          const nmr_object *object) {
    nmr_party party = {object != NULL ? nmr_path_text(recorder->arena, object->path) : NULL, false};
    for (size_t i = 0; i < run->heap.constants.count; i++) {
        party.constant |= run->heap.constants.items[i] == object;
    }
    return party;
}

static void list_earlier_values(nmr_recorder *recorder, const nmr_run *run) {
    for (size_t i = 0; i < recorder->earlier_stores.count; i++) {
        const nmr_access_event *store = &recorder->earlier_stores.items[i];
        const nmr_object *value = referent(run, store->bits, store->size);
        if (store->object == recorder->holder->id && value != NULL && value != recorder->value &&
            value != recorder->holder) {
            NMR_PUSH(recorder->arena, recorder->passage.earlier_values,
                     party_of(recorder, run, value));
        }
    }
}

static void reach(nmr_recorder *recorder, nmr_run *run, const nmr_access_event *access) {
    nmr_object *holder = run->heap.objects.items[access->object - 1];
    const nmr_object *value =
        recorder->exchange_fails ? recorder->value : referent(run, access->bits, access->size);
    const int64_t region_shift = run->image->profile.value[NMR_VM_REGION_SHIFT];
    const char *field = run->image->shapes.field_names[run->site - run->analysis->sites.items].name;
    const nmr_path path = {holder, nmr_heap_step(&run->heap, holder, access->offset, field)};
    recorder->holder = holder;
    recorder->value = value;
    recorder->previous = recorder->access->store ? recorder->previous : value;
    recorder->slot = access->address;
    recorder->slot_size = access->size;
    recorder->access_note = recorder->notes.count;
    recorder->passage = (nmr_passage){
        .reached = true,
        .place = nmr_path_text(recorder->arena, path),
        .holder = party_of(recorder, run, holder),
        .value = party_of(recorder, run, value),
        .exchange_fails = recorder->exchange_fails,
        .stores_holder = value == holder,
        .previous_null =
            recorder->previous == NULL && !(recorder->access->store && recorder->previous_open),
        .element = holder->kind == NMR_OBJECT_ARRAY,
        .involves_new = holder->initial == NULL || (value != NULL && value->initial == NULL),
        .same_region = value != NULL && (value->address ^ holder->address) >> region_shift == 0,
    };
    list_earlier_values(recorder, run);
}

static uint64_t register_bits(const nmr_run *run, uint32_t gpr, uint32_t size) {
    const uint64_t bits = nmr_machine_gpr(run->machine, (nmr_gpr)gpr);
    return size == NMR_WORD ? bits : (uint32_t)bits;
}

/* The load of an exchange comes before its store, and fills a slot that had no value yet. */
static void note_exchange(nmr_recorder *recorder, const nmr_run *run,
                          const nmr_access_event *read) {
    const nmr_instruction *instruction = &run->site->instruction;
    recorder->previous = referent(run, read->bits, read->size);
    recorder->previous_open = false;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_CMPXCHG) {
        const uint64_t expected = register_bits(run, NMR_RAX, read->size);
        const uint64_t offered = register_bits(run, instruction->operands[1].reg, read->size);
        recorder->expected = referent(run, expected, read->size);
        recorder->value = referent(run, offered, read->size);
        recorder->exchange_fails = expected != read->bits;
    }
}

static void note_access(nmr_recorder *recorder, nmr_run *run, const nmr_event *event) {
    const nmr_access_event *access = &event->as.access;
    const bool writes = event->kind == NMR_EVENT_STORE;
    const nmr_surveyed_access *known = nmr_surveyed_at(recorder->survey, run->site);
    nmr_note note = {.kind = writes ? NMR_NOTE_WRITE : NMR_NOTE_READ, .access = *access};
    if (known == recorder->access && known->store && !writes && !recorder->passage.reached) {
        note_exchange(recorder, run, access);
    }
    if (known != NULL && known->store == writes && access->space == NMR_SPACE_HEAP) {
        note.kind = NMR_NOTE_ACCESS;
        if (known == recorder->access && !recorder->passage.reached) {
            reach(recorder, run, access);
        } else if (writes && recorder->earlier_stores.count < MAX_EARLIER_STORES) {
            NMR_PUSH(run->arena, recorder->earlier_stores, *access);
        }
    }
    if (access->space != NMR_SPACE_STACK) {
        add_note(recorder, run, note);
    }
}

/* A slot that nothing has read yet is still to be invented, and so counts as not null. */
static void note_step(nmr_recorder *recorder, nmr_run *run) {
    const nmr_operand *memory = run->site->memory;
    const uint64_t slot = nmr_operand_address(memory, nmr_machine_cpu(run->machine));
    const nmr_object *holder = nmr_heap_object_near(&run->heap, slot, true);
    recorder->repeated = recorder->passage.reached;
    if (!recorder->passage.reached && holder != NULL) {
        recorder->previous =
            referent(run, nmr_memory_load(run->memory, slot, memory->size), memory->size);
        recorder->previous_open = holder->open && nmr_heap_defined(&run->heap, slot, 1) == 0;
    }
}

static void end_window(nmr_recorder *recorder, const nmr_event *event) {
    if (!recorder->passage.reached) {
        recorder->notes.count = 0;
    } else if (!recorder->passage.judged) {
        recorder->passage.judged = true;
        recorder->passage.due = event->instructions;
    }
}

static uint64_t slot_bits(const nmr_recorder *recorder, const nmr_run *run) {
    return recorder->passage.reached
               ? nmr_memory_load(run->memory, recorder->slot, recorder->slot_size)
               : 0;
}

static void note_call(nmr_recorder *recorder, nmr_run *run, const nmr_event *event) {
    const nmr_site *site = run->site;
    if (nmr_event_ends_window(run, event)) {
        end_window(recorder, event);
        return;
    }
    nmr_note note = {.kind = NMR_NOTE_CALL, .slot_bits = slot_bits(recorder, run)};
    const uint32_t count =
        site->stub->linkage == NMR_LINKAGE_LEAF ? NMR_NOTED_ARGUMENTS : site->stub->arguments;
    for (uint32_t i = 0; i < count && i < NMR_NOTED_ARGUMENTS; i++) {
        note.arguments[i] = nmr_call_argument(run, i);
    }
    if (site->stub->kind == NMR_STUB_G1_POST) {
        note.access.address = nmr_card_for(run->image, note.arguments[0]);
        note.access.bits = nmr_card_value(run, note.access.address);
    }
    add_note(recorder, run, note);
}

/* What a stub has done shows at the event after it. */
static void finish_call(nmr_recorder *recorder, const nmr_run *run) {
    nmr_note *last =
        recorder->notes.count > 0 ? &recorder->notes.items[recorder->notes.count - 1] : NULL;
    if (last != NULL && last->kind == NMR_NOTE_CALL && !last->finished) {
        last->finished = true;
        last->changes_slot = last->slot_bits != slot_bits(recorder, run);
        last->changes_card = last->site->stub->kind == NMR_STUB_G1_POST &&
                             last->access.bits != nmr_card_value(run, last->access.address);
    }
}

static bool notify(void *context, nmr_run *run, const nmr_event *event, nmr_error *error) {
    nmr_recorder *recorder = context;
    if (event->kind == NMR_EVENT_BLOCK) {
        recorder->covered[run->site->block] = true;
    }
    if (recorder->passage.judged) {
        return true;
    }
    finish_call(recorder, run);
    switch (event->kind) {
    case NMR_EVENT_BLOCK:
        add_note(recorder, run, (nmr_note){.kind = NMR_NOTE_BLOCK});
        break;
    case NMR_EVENT_FENCE:
        add_note(recorder, run, (nmr_note){.kind = NMR_NOTE_FENCE});
        break;
    case NMR_EVENT_STEP:
        note_step(recorder, run);
        break;
    case NMR_EVENT_LOAD:
    case NMR_EVENT_STORE:
        note_access(recorder, run, event);
        break;
    case NMR_EVENT_CALL:
    case NMR_EVENT_STUB:
        note_call(recorder, run, event);
        break;
    default:
        end_window(recorder, event);
    }
    return !recorder->arena->failed || nmr_fail_memory(error);
}

uint64_t nmr_index_address(const nmr_image *image, nmr_queue_kind kind) {
    if (kind == NMR_QUEUE_SATB && image->profile.value[NMR_VM_COLOURED_POINTERS]) {
        return image->satb_buffer + (uint64_t)image->profile.value[NMR_VM_STORE_BUFFER_INDEX];
    }
    return nmr_thread_field(image, kind == NMR_QUEUE_SATB ? NMR_VM_SATB_INDEX : NMR_VM_CARD_INDEX);
}

static bool begin(void *context, nmr_run *run, nmr_error *error) {
    nmr_recorder *recorder = context;
    (void)error;
    for (nmr_queue_kind kind = 0; kind < NMR_QUEUE_COUNT; kind++) {
        recorder->first_indexes[kind] =
            nmr_memory_load(run->memory, nmr_index_address(run->image, kind), NMR_WORD);
    }
    return true;
}

static bool end(void *context, nmr_run *run, nmr_error *error) {
    nmr_recorder *recorder = context;
    if (recorder->passage.reached) {
        nmr_attribute_notes(recorder, run);
    }
    return !recorder->arena->failed || nmr_fail_memory(error);
}

nmr_observer nmr_recorder_observer(nmr_recorder *recorder) {
    return (nmr_observer){
        .events = NMR_EVENT_BIT(NMR_EVENT_BLOCK) | NMR_EVENT_BIT(NMR_EVENT_STEP) |
                  NMR_EVENT_BIT(NMR_EVENT_LOAD) | NMR_EVENT_BIT(NMR_EVENT_STORE) |
                  NMR_EVENT_BIT(NMR_EVENT_FENCE) | NMR_EVENT_BIT(NMR_EVENT_POLL) |
                  NMR_EVENT_BIT(NMR_EVENT_CALL) | NMR_EVENT_BIT(NMR_EVENT_STUB) |
                  NMR_EVENT_BIT(NMR_EVENT_TRAP) | NMR_EVENT_BIT(NMR_EVENT_THROW) |
                  NMR_EVENT_BIT(NMR_EVENT_RETURN),
        .offsets = &recorder->access->site->offset,
        .offset_count = 1,
        .notify = notify,
        .begin = begin,
        .end = end,
        .context = recorder,
    };
}
