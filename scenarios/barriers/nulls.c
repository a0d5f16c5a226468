/*
 * Makes the old and the new value of an access null or not. It edits the values that a finished
 * run started from, so the outcome is an ordinary case, and a second run shows what it does.
 */
#include <string.h>

#include "scenarios/barriers/driver.h"

enum {
    MAX_GUESSES = 6, /* of which null in the case it was that the access met */
};

typedef struct editor {
    nmr_run *run;
    const nmr_recorder *recorder;
    NMR_ARRAY(nmr_value **) slots; /* that hold a value of the case, but for the access's own */
    nmr_value **own;               /* NULL for a holder that the run made */
} editor;

static nmr_value *new_value(const editor *e, nmr_value_kind kind) {
    return nmr_arena_copy(e->run->arena, &(nmr_value){.kind = kind}, 1, sizeof(nmr_value));
}

static nmr_value **own_element(const editor *e, nmr_value *array, uint64_t index) {
    size_t at = 0;
    while (at < array->elements.count && array->elements.items[at].index < index) {
        at++;
    }
    if (at == array->elements.count || array->elements.items[at].index != index) {
        const nmr_value_element added = {.index = index, .value = new_value(e, NMR_VALUE_NULL)};
        if (!NMR_PUSH(e->run->arena, array->elements, added)) {
            return NULL;
        }
        nmr_value_element *items = array->elements.items;
        memmove(&items[at + 1], &items[at], (array->elements.count - 1 - at) * sizeof(*items));
        items[at] = added;
    }
    return &array->elements.items[at].value;
}

static nmr_value **own_slot(const editor *e) {
    const nmr_object *holder = e->recorder->holder;
    const uint64_t offset = e->recorder->slot - holder->address;
    nmr_value *initial = holder->initial;
    if (initial != NULL && holder->kind == NMR_OBJECT_ARRAY) {
        return own_element(e, initial, (offset - holder->data_offset) / holder->element_size);
    }
    for (size_t i = 0; initial != NULL && i < initial->fields.count; i++) {
        if (initial->fields.items[i].offset == offset) {
            return &initial->fields.items[i].value;
        }
    }
    return NULL;
}

static void add_slot(editor *e, nmr_value **slot) {
    if (*slot != NULL && slot != e->own) {
        NMR_PUSH(e->run->arena, e->slots, slot);
    }
}

static void collect_slots(editor *e) {
    nmr_run *run = e->run;
    e->own = own_slot(e);
    for (size_t i = 0; i < run->heap.objects.count; i++) {
        nmr_value *initial = run->heap.objects.items[i]->initial;
        for (size_t j = 0; initial != NULL && j < initial->fields.count; j++) {
            add_slot(e, &initial->fields.items[j].value);
        }
        for (size_t j = 0; initial != NULL && j < initial->elements.count; j++) {
            add_slot(e, &initial->elements.items[j].value);
        }
    }
    for (size_t i = 0; i < run->answered.count; i++) {
        add_slot(e, &run->answered.items[i].value);
    }
    for (size_t i = 0; i < run->arguments.count; i++) {
        add_slot(e, &run->arguments.items[i].value);
    }
}

static bool holds(const editor *e, nmr_value *const *slot, const nmr_object *object) {
    return nmr_map_get(&e->run->heap.by_value, (uintptr_t)*slot) == object->id;
}

static bool replace_by_null(const editor *e, const nmr_object *object, bool previous) {
    const bool own = previous && e->own != NULL && holds(e, e->own, object);
    bool replaced = own;
    if (own) {
        *e->own = new_value(e, NMR_VALUE_NULL);
    }
    for (size_t i = 0; i < e->slots.count && (!own || object == e->recorder->expected); i++) {
        if (holds(e, e->slots.items[i], object)) {
            *e->slots.items[i] = new_value(e, NMR_VALUE_NULL);
            replaced = true;
        }
    }
    return replaced;
}

/* A null has no identity to trace, so each is tried in turn. */
static bool replace_a_null(const editor *e, bool previous, size_t guess) {
    if (previous && e->own != NULL && (*e->own)->kind == NMR_VALUE_NULL && guess < 2) {
        *e->own = new_value(e, guess == 0 ? NMR_VALUE_ANY : NMR_VALUE_OBJECT);
        return true;
    }
    for (size_t i = e->slots.count; i-- > 0;) {
        if ((*e->slots.items[i])->kind == NMR_VALUE_NULL && guess-- == 0) {
            *e->slots.items[i] = new_value(e, NMR_VALUE_ANY);
            return true;
        }
    }
    return false;
}

/* Puts what a compare-and-exchange expects into its slot, or takes it out. */
static bool turn_exchange(const editor *e) {
    const nmr_recorder *recorder = e->recorder;
    if (e->own == NULL || recorder->access->site->instruction.mnemonic != ZYDIS_MNEMONIC_CMPXCHG) {
        return false;
    }
    if (!recorder->passage.exchange_fails || recorder->expected == NULL) {
        *e->own =
            new_value(e, recorder->passage.exchange_fails ? NMR_VALUE_NULL : NMR_VALUE_OBJECT);
        return true;
    }
    for (size_t i = 0; i < e->slots.count; i++) {
        if (holds(e, e->slots.items[i], recorder->expected)) {
            *e->own = *e->slots.items[i];
            return true;
        }
    }
    return false;
}

/* A change to the old value, the new one or an exchange's outcome. Guesses count from 0. */
typedef struct edit {
    bool previous;
    size_t guess;
    bool exchange;
} edit;

static bool apply(nmr_run *run, const nmr_recorder *recorder, const edit *change) {
    editor e = {.run = run, .recorder = recorder};
    const nmr_object *object = change->previous ? recorder->previous : recorder->value;
    if (change->previous && object == NULL && !recorder->passage.previous_null) {
        return false;
    }
    collect_slots(&e);
    const bool applied = change->exchange ? turn_exchange(&e)
                         : object != NULL
                             ? change->guess == 0 && replace_by_null(&e, object, change->previous)
                             : replace_a_null(&e, change->previous, change->guess);
    return applied && !run->arena->failed;
}

/* Runs a case, and gives a result whose reproducer has the edit, if any; or NULL. */
static nmr_result *run_and_edit(nmr_driver *driver, nmr_recorder recorder,
                                const nmr_attempt *attempt, const edit *change,
                                nmr_passage *passage) {
    const nmr_observer observer = nmr_recorder_observer(&recorder);
    nmr_result *result = NULL;
    nmr_run run;
    driver->owned->report.runs++;
    bool failed = !nmr_attempt_execute(&run, driver->replay, attempt, &observer, 1, driver->error);
    if (!failed && recorder.passage.reached && (change == NULL || apply(&run, &recorder, change))) {
        result = nmr_run_result(&run);
        failed = result == NULL;
    }
    if (failed) {
        nmr_driver_note_error(driver);
    }
    nmr_run_release(&run);
    *passage = recorder.passage;
    return result;
}

static bool add_case(nmr_driver *driver, const nmr_recorder *recorder, const nmr_attempt *attempt,
                     nmr_null_cases *cases) {
    nmr_passage passage;
    nmr_result *result = run_and_edit(driver, *recorder, attempt, NULL, &passage);
    const bool value_null = recorder->access->store && passage.value.place == NULL;
    if (result == NULL || passage.exchange_fails != cases->exchange_fails ||
        cases->results[passage.previous_null][value_null] != NULL) {
        nmr_result_free(result);
        return false;
    }
    cases->results[passage.previous_null][value_null] = result;
    cases->passages[passage.previous_null][value_null] = passage;
    return true;
}

static void vary(nmr_driver *driver, const nmr_recorder *recorder, const nmr_result *from,
                 bool previous, nmr_null_cases *cases) {
    const nmr_attempt original = {.input = from->reproducer};
    bool done = false;
    for (edit change = {.previous = previous}; !done && change.guess < MAX_GUESSES;
         change.guess++) {
        nmr_passage passage;
        nmr_result *edited = run_and_edit(driver, *recorder, &original, &change, &passage);
        const bool guessed = previous ? passage.previous_null : passage.value.place == NULL;
        done = edited == NULL ||
               add_case(driver, recorder, &(nmr_attempt){.input = edited->reproducer}, cases) ||
               !guessed;
        nmr_result_free(edited);
    }
}

/* Shenandoah's first try fails on any stale slot, which hides what the case would make it do. */
static bool compares_before_healing(const nmr_driver *driver, const nmr_surveyed_access *access) {
    return driver->replay->image.profile.value[NMR_VM_GC] == NMR_GC_SHENANDOAH &&
           access->site->instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG;
}

void nmr_find_null_cases(nmr_driver *driver, const nmr_recorder *recorder,
                         const nmr_attempt *witness, bool fails, nmr_null_cases *cases) {
    const uint32_t conditions = recorder->access->conditions;
    /* With the barriers at work, the case comes to hold all that they read. */
    nmr_attempt busy = *witness;
    busy.input.state.marking = (conditions & (NMR_CONDITION_MARKING | NMR_CONDITION_COLOUR)) != 0;
    busy.input.state.evacuating =
        (conditions & (NMR_CONDITION_EVACUATING | NMR_CONDITION_COLOUR)) != 0 &&
        !compares_before_healing(driver, recorder->access);
    *cases = (nmr_null_cases){.exchange_fails = fails};
    if (!add_case(driver, recorder, &busy, cases) && !add_case(driver, recorder, witness, cases)) {
        nmr_passage passage;
        nmr_result *edited =
            run_and_edit(driver, *recorder, &busy, &(edit){.exchange = true}, &passage);
        if (edited != NULL) {
            add_case(driver, recorder, &(nmr_attempt){.input = edited->reproducer}, cases);
        }
        nmr_result_free(edited);
    }
    for (size_t i = 0; i < 4 && (conditions & NMR_CONDITION_VALUE_NULL) != 0; i++) {
        if (cases->results[i / 2][i % 2] != NULL && cases->results[i / 2][1 - i % 2] == NULL) {
            vary(driver, recorder, cases->results[i / 2][i % 2], false, cases);
        }
    }
    for (size_t i = 0; i < 4 && (conditions & NMR_CONDITION_PREVIOUS_NULL) != 0; i++) {
        if (cases->results[i / 2][i % 2] != NULL && cases->results[1 - i / 2][i % 2] == NULL) {
            vary(driver, recorder, cases->results[i / 2][i % 2], true, cases);
        }
    }
}

void nmr_null_cases_free(nmr_null_cases *cases) {
    for (size_t i = 0; i < 4; i++) {
        nmr_result_free(cases->results[i / 2][i % 2]);
    }
}
