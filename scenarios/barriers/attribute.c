/* Picks out, from the notes of a window, those of one access's barrier, and puts them in words. */
#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "scenarios/barriers/passage.h"

/* One execution of a span, as positions among the notes. */
typedef struct episode {
    nmr_span_role role;
    size_t head;   /* its first block */
    size_t branch; /* the block after that */
    size_t end;    /* the block where the paths meet; or the number of notes */
} episode;

/* Whose a note is. */
typedef enum claim {
    CLAIM_NOBODYS,
    CLAIM_ANOTHERS,
    CLAIM_SHARED, /* it is in the block where an own span starts or ends */
    CLAIM_OWN,
} claim;

typedef struct attribution {
    nmr_recorder *recorder;
    nmr_run *run;
    const nmr_note *notes;
    size_t count;
    claim *claims; /* by note */
} attribution;

static const nmr_span_mark *mark_of(const attribution *a, size_t note) {
    return &a->recorder->survey->spans[a->notes[note].site->block];
}

static size_t next_block(const attribution *a, size_t note) {
    do {
        note++;
    } while (note < a->count && a->notes[note].kind != NMR_NOTE_BLOCK);
    return note;
}

static bool is_store(const attribution *a, size_t note) {
    return nmr_surveyed_at(a->recorder->survey, a->notes[note].site)->store;
}

static bool is_own_card(const attribution *a, uint64_t address) {
    const nmr_image *image = a->run->image;
    return a->recorder->access->store &&
           (address == nmr_card_for(image, a->recorder->slot) ||
            address == nmr_card_for(image, a->recorder->holder->address));
}

static bool refers_to(const attribution *a, uint64_t bits, const nmr_object *object) {
    const nmr_heap *heap = &a->run->heap;
    const uint32_t size = a->recorder->slot_size;
    return object != NULL &&
           (nmr_heap_referent(heap, NMR_TYPE_REFERENCE, bits, NMR_WORD) == object ||
            nmr_heap_referent(heap, NMR_TYPE_REFERENCE, bits, size) == object);
}

/* What some bits are to the access; or NULL. */
static const char *name_of(const attribution *a, uint64_t bits) {
    const nmr_recorder *recorder = a->recorder;
    if (nmr_decode_reference(a->run->image, bits, NMR_WORD) == 0) {
        return "null";
    }
    if (refers_to(a, bits, recorder->previous)) {
        return recorder->access->store ? "old value" : "value";
    }
    return bits == a->run->image->thread            ? "thread"
           : bits == recorder->slot                 ? "slot"
           : is_own_card(a, bits)                   ? "card"
           : refers_to(a, bits, recorder->holder)   ? "holder"
           : refers_to(a, bits, recorder->value)    ? "new value"
           : refers_to(a, bits, recorder->expected) ? "expected value"
                                                    : NULL;
}

static size_t last_access_before(const attribution *a, size_t note, bool store) {
    while (note-- > 0) {
        if (a->notes[note].kind == NMR_NOTE_ACCESS && is_store(a, note) == store) {
            return note;
        }
    }
    return SIZE_MAX;
}

/* The latest access, if it is an exchange: that loads too, so all its barriers may follow it. */
static size_t exchange_before(const attribution *a, size_t note) {
    while (note-- > 0) {
        if (a->notes[note].kind == NMR_NOTE_ACCESS) {
            return a->notes[note].site->instruction.mnemonic == ZYDIS_MNEMONIC_XCHG ? note
                                                                                    : SIZE_MAX;
        }
    }
    return SIZE_MAX;
}

/* A store has one such span, so one that another follows belongs to a load. */
static size_t access_of_early_span(const attribution *a, const episode *span) {
    for (size_t i = span->branch; i < a->count; i++) {
        if (a->notes[i].kind == NMR_NOTE_ACCESS && is_store(a, i)) {
            return i;
        }
        if (i >= span->end && i + 1 < a->count && a->notes[i + 1].kind == NMR_NOTE_BLOCK &&
            mark_of(a, i)->opens == NMR_SPAN_BEFORE_STORE) {
            break;
        }
    }
    return last_access_before(a, span->branch, false);
}

static bool is_overwritten_first(const attribution *a, size_t from) {
    for (size_t i = from; i < a->recorder->access_note; i++) {
        if (a->notes[i].kind == NMR_NOTE_ACCESS && is_store(a, i) &&
            a->notes[i].access.address == a->recorder->slot) {
            return true;
        }
    }
    return from > a->recorder->access_note;
}

/* The compiler may put other accesses between one and its barrier, so data counts before order. */
static nmr_ownership evidence_in(const attribution *a, const episode *span) {
    const nmr_recorder *recorder = a->recorder;
    const bool store = recorder->access->store;
    const size_t first = span->role == NMR_SPAN_OF_CARD ? span->head : span->branch;
    for (size_t i = first; i < span->end; i++) {
        const nmr_note *note = &a->notes[i];
        const bool reads = note->kind == NMR_NOTE_READ;
        if (reads && note->access.space == NMR_SPACE_CARD_TABLE &&
            (span->role == NMR_SPAN_OF_CARD || !is_own_card(a, note->access.address))) {
            return is_own_card(a, note->access.address) ? NMR_OWNERSHIP_OWN : NMR_OWNERSHIP_FOREIGN;
        }
        if (reads && note->access.space == NMR_SPACE_HEAP && span->role == NMR_SPAN_BEFORE_STORE) {
            return store && note->access.address == recorder->slot && !is_overwritten_first(a, i)
                       ? NMR_OWNERSHIP_OWN
                       : NMR_OWNERSHIP_FOREIGN;
        }
        if (note->kind == NMR_NOTE_CALL && span->role == NMR_SPAN_AFTER_LOAD &&
            i > recorder->access_note) {
            const bool named = note->arguments[0] == recorder->slot ||
                               note->arguments[1] == recorder->slot ||
                               refers_to(a, note->arguments[0], recorder->previous);
            return named ? NMR_OWNERSHIP_OWN : NMR_OWNERSHIP_FOREIGN;
        }
    }
    return NMR_OWNERSHIP_UNKNOWN;
}

static bool is_own(const attribution *a, const episode *span) {
    const size_t own = a->recorder->access_note;
    nmr_ownership *known = &a->recorder->ownership[a->notes[span->head].site->block];
    *known = *known != NMR_OWNERSHIP_UNKNOWN ? *known : evidence_in(a, span);
    if (*known != NMR_OWNERSHIP_UNKNOWN) {
        return *known == NMR_OWNERSHIP_OWN;
    }
    if (exchange_before(a, span->branch) == own) {
        return true;
    }
    if (span->role == NMR_SPAN_BEFORE_STORE) {
        return access_of_early_span(a, span) == own;
    }
    return last_access_before(a, span->end, span->role != NMR_SPAN_AFTER_LOAD) == own;
}

static void set_claims(const attribution *a, size_t from, size_t to, claim whose) {
    for (size_t i = from; i < to && i < a->count; i++) {
        a->claims[i] = whose > a->claims[i] ? whose : a->claims[i];
    }
}

static void claim_spans(const attribution *a) {
    for (size_t head = 0; head < a->count;) {
        episode span = {mark_of(a, head)->opens, head, next_block(a, head), next_block(a, head)};
        while (span.end < a->count && mark_of(a, span.end)->inside != NMR_SPAN_NONE) {
            span.end = next_block(a, span.end);
        }
        const bool opens = span.role != NMR_SPAN_NONE && span.branch < a->count;
        if (opens && is_own(a, &span)) {
            set_claims(a, head, span.end + 1, CLAIM_SHARED);
            set_claims(a, span.branch, span.end, CLAIM_OWN);
        } else if (opens) {
            set_claims(a, span.branch, span.end, CLAIM_ANOTHERS);
        }
        head = span.end;
    }
}

static void add_effect(const attribution *a, const char *effect) {
    nmr_passage *passage = &a->recorder->passage;
    const size_t count = passage->effects.count;
    if (effect != NULL && (count == 0 || strcmp(passage->effects.items[count - 1], effect) != 0)) {
        NMR_PUSH(a->recorder->arena, passage->effects, effect);
    }
}

static void see_card(nmr_passage *passage, uint64_t bits) {
    if (!passage->reads_card) {
        passage->reads_card = true;
        passage->card = bits == NMR_CLEAN_CARD ? NMR_CARD_CLEAN
                        : bits == 0            ? NMR_CARD_DIRTY
                                               : NMR_CARD_YOUNG;
    }
}

/* The queue whose index lies at an address; or NULL. */
static nmr_queue_sight *queue_indexed_at(const attribution *a, uint64_t address) {
    const nmr_image *image = a->run->image;
    nmr_passage *passage = &a->recorder->passage;
    return address == nmr_index_address(image, NMR_QUEUE_SATB)    ? &passage->satb_queue
           : address == nmr_index_address(image, NMR_QUEUE_CARDS) ? &passage->card_queue
                                                                  : NULL;
}

static void see_queue(const attribution *a, nmr_queue_sight *queue, uint64_t index) {
    const bool cards = queue == &a->recorder->passage.card_queue;
    const uint64_t start = a->recorder->first_indexes[cards ? NMR_QUEUE_CARDS : NMR_QUEUE_SATB];
    const uint64_t words = a->run->image->profile.value[NMR_VM_COLOURED_POINTERS] ? 2 : 1;
    if (!queue->read) {
        *queue = (nmr_queue_sight){true, index, (start - index) / (words * NMR_WORD)};
    }
}

static void describe_read(const attribution *a, const nmr_note *note, bool own) {
    nmr_passage *passage = &a->recorder->passage;
    const nmr_access_event *access = &note->access;
    nmr_queue_sight *queue = queue_indexed_at(a, access->address);
    passage->reads_slot |= access->address == a->recorder->slot;
    if (access->space == NMR_SPACE_CARD_TABLE && is_own_card(a, access->address)) {
        see_card(passage, access->bits);
    } else if (own && queue != NULL) {
        see_queue(a, queue, access->bits);
    }
}

static const char *describe_write(const attribution *a, const nmr_note *note, bool own) {
    nmr_arena *arena = a->recorder->arena;
    const nmr_access_event *access = &note->access;
    const nmr_queue_sight *queue = queue_indexed_at(a, access->address);
    if (access->space == NMR_SPACE_CARD_TABLE && (own || is_own_card(a, access->address))) {
        return nmr_arena_format(arena, "%scard = %" PRIu64,
                                is_own_card(a, access->address) ? "" : "another ", access->bits);
    }
    if (own && queue != NULL) {
        return nmr_arena_format(arena, "index down by %" PRId64,
                                (int64_t)(queue->first_index - access->bits));
    }
    if (own && access->space == NMR_SPACE_QUEUE) {
        const char *name = name_of(a, access->bits);
        return nmr_arena_format(arena, "%s pushed", name != NULL ? name : "something else");
    }
    return own && access->address == a->recorder->slot ? "slot healed" : NULL;
}

static void describe_call(const attribution *a, const nmr_note *note) {
    const nmr_stub_kind kind = note->site->stub->kind;
    const bool logs = kind == NMR_STUB_SATB_LOG || kind == NMR_STUB_CARD_LOG;
    nmr_buffer text = {.arena = a->recorder->arena};
    nmr_buffer_format(&text, "%s(", nmr_callee_text(a->run->arena, note->site));
    for (uint32_t i = 0; i < NMR_NOTED_ARGUMENTS; i++) {
        const char *name = name_of(a, note->arguments[i]);
        if (i >= note->site->stub->arguments && (name == NULL || !logs)) {
            break;
        }
        nmr_buffer_format(&text, "%s%s", i > 0 ? ", " : "", name != NULL ? name : "?");
    }
    nmr_buffer_add(&text, ")");
    add_effect(a, nmr_buffer_string(&text));
    a->recorder->passage.reads_slot |= kind != NMR_STUB_CARD_LOG && kind != NMR_STUB_G1_POST;
    if (kind == NMR_STUB_G1_POST) {
        see_card(&a->recorder->passage, note->access.bits);
    }
    if (note->changes_card) {
        add_effect(a, "card = 0");
        add_effect(a, "card pushed");
    }
    add_effect(a, note->changes_slot ? "slot healed" : NULL);
}

/* Says whether the note's block is on the path. */
static bool describe(const attribution *a, size_t index) {
    const nmr_note *note = &a->notes[index];
    const bool own = a->claims[index] == CLAIM_OWN;
    const size_t effects = a->recorder->passage.effects.count;
    if (a->claims[index] == CLAIM_ANOTHERS && index != a->recorder->access_note) {
        return false;
    }
    if (note->kind == NMR_NOTE_READ) {
        describe_read(a, note, own);
    } else if (note->kind == NMR_NOTE_WRITE) {
        add_effect(a, describe_write(a, note, own));
    } else if (note->kind == NMR_NOTE_FENCE && own) {
        add_effect(a, "fence");
    } else if (note->kind == NMR_NOTE_CALL && own) {
        describe_call(a, note);
    }
    return a->claims[index] >= CLAIM_SHARED || index == a->recorder->access_note ||
           a->recorder->passage.effects.count > effects;
}

void nmr_attribute_notes(nmr_recorder *recorder, nmr_run *run) {
    const attribution a = {recorder, run, recorder->notes.items, recorder->notes.count,
                           NMR_NEW_ARRAY(run->arena, claim, recorder->notes.count)};
    nmr_passage *passage = &recorder->passage;
    if (run->arena->failed) {
        return;
    }
    claim_spans(&a);
    passage->reads_slot = !recorder->access->store;
    for (size_t i = 0; i < a.count; i++) {
        const uint32_t block = a.notes[i].site->block;
        const size_t count = passage->blocks.count;
        if (describe(&a, i) && (count == 0 || passage->blocks.items[count - 1] != block)) {
            NMR_PUSH(recorder->arena, passage->blocks, block);
        }
    }
}
