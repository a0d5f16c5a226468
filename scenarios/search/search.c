/* Searches the inventions for runs that reach the goals, guided by edges and by compares. */
#include "scenarios/search/search.h"

#include <limits.h>

#include "base/error.h"

enum {
    VISITS_NOTED = 2, /* of a block in one run: a loop's later trips repeat its second */
    ELEMENTS_NOTED = 32,
    MATCHES_TRIED = 3,
};

/* How hard an input is worked on. Every input gets one effort before any gets the next. */
static const struct effort {
    size_t choices; /* the latest ones before the branch */
    uint32_t picks;
    bool once; /* a change is not repeated for a branch at which another input has tried it */
} EFFORTS[] = {
    {.choices = 2, .picks = 2, .once = true},
    {.choices = 4, .picks = UINT32_MAX, .once = true},
    {.choices = SIZE_MAX, .picks = 3, .once = true},
    {.choices = SIZE_MAX, .picks = UINT32_MAX},
};

/* Where a run left a block, or ended in it. */
typedef struct decision {
    uint32_t block;
    size_t choices; /* made by then */
    uint32_t size;  /* of the operands of the latest compare; 0 with none */
    uint64_t operands[2];
} decision;

typedef NMR_ARRAY(decision) decision_list;

typedef struct kept_input {
    size_t number;
    const nmr_attempt *attempt;
    nmr_choices made;
    decision_list decisions;
    size_t effort; /* the next one */
} kept_input;

typedef struct search {
    nmr_replay *replay;
    const nmr_analysis *analysis;
    nmr_arena *arena;
    const nmr_search_request *request;
    nmr_search_summary *summary;
    nmr_error *error;
    bool failed;

    NMR_ARRAY(kept_input *) inputs;
    nmr_map edges;
    nmr_map changes; /* that have been tried */
    bool *covered;
    bool *promising; /* by block: it holds a goal, or leads to one through uncovered blocks alone */
    uint32_t *worklist;
    bool goals_left;

    decision_list decisions; /* of the run in progress */
    decision current;
    size_t elements_read;
    bool novel;
} search;

bool nmr_attempt_execute(nmr_run *run, nmr_replay *replay, const nmr_attempt *attempt,
                         const nmr_observer *observers, size_t observer_count, nmr_error *error) {
    const nmr_run_request request = {
        .input = &attempt->input,
        .observers = observers,
        .observer_count = observer_count,
        .choices = &attempt->choices,
        .budget = attempt->input.max_instructions,
    };
    return nmr_run_execute(run, replay, &request, error);
}

static void leave_block(search *s, const nmr_run *run, bool ended) {
    const uint32_t block = s->current.block;
    if (block != NMR_NONE &&
        (ended || run->visits[s->analysis->blocks.items[block].first] <= VISITS_NOTED)) {
        s->current.choices = run->heap.made.count;
        NMR_PUSH(s->arena, s->decisions, s->current);
    }
}

/* An array has too many elements to vary them all, so only those that the code reads count. */
static void offer_element(search *s, nmr_run *run, const nmr_access_event *read) {
    const nmr_object *array =
        read->space == NMR_SPACE_HEAP ? run->heap.objects.items[read->object - 1] : NULL;
    if (array != NULL && array->kind == NMR_OBJECT_ARRAY && array->initial != NULL &&
        array->element_type != NMR_TYPE_REFERENCE && !nmr_type_is_floating(array->element_type) &&
        read->size == array->element_size && read->offset >= array->data_offset &&
        s->elements_read++ < ELEMENTS_NOTED) {
        const uint64_t index = (uint64_t)(read->offset - array->data_offset) / read->size;
        nmr_heap_offer_element(&run->heap, array, index, read->bits);
    }
}

static bool watch(void *context, nmr_run *run, const nmr_event *event, nmr_error *error) {
    search *s = context;
    if (event->kind == NMR_EVENT_LOAD) {
        offer_element(s, run, &event->as.access);
        return true;
    }
    if (event->kind == NMR_EVENT_COMPARE) {
        s->current.size = event->as.compare.size;
        s->current.operands[0] = event->as.compare.left;
        s->current.operands[1] = event->as.compare.right;
        return true;
    }
    const uint32_t block = run->site->block;
    const uint64_t edge = (uint64_t)s->current.block << (CHAR_BIT * sizeof(uint32_t)) | block;
    if (nmr_map_get(&s->edges, edge) == 0) {
        nmr_map_put(s->arena, &s->edges, edge, 1);
        s->covered[block] = s->novel = true;
    }
    leave_block(s, run, false);
    s->current.block = block; /* the compare stays, since a branch may test an earlier block's */
    return !s->arena->failed || nmr_fail_memory(error);
}

static void find_promising_blocks(search *s) {
    const nmr_analysis *analysis = s->analysis;
    size_t count = 0;
    for (uint32_t i = 0; i < analysis->blocks.count; i++) {
        const nmr_block *block = &analysis->blocks.items[i];
        s->promising[i] = false;
        for (uint32_t site = block->first; site <= block->last && !s->promising[i]; site++) {
            s->promising[i] = s->request->goals[site];
        }
        if (s->promising[i]) {
            s->worklist[count++] = i;
        }
    }
    s->goals_left = count > 0;
    while (count > 0) {
        const nmr_block *block = &analysis->blocks.items[s->worklist[--count]];
        for (size_t i = 0; i < block->predecessors.count; i++) {
            const uint32_t earlier = analysis->sites.items[block->predecessors.items[i].site].block;
            if (!s->promising[earlier] && !s->covered[earlier]) {
                s->promising[earlier] = true;
                s->worklist[count++] = earlier;
            }
        }
    }
}

static bool goes_on(const search *s) {
    return !s->failed && !s->arena->failed && s->goals_left && s->summary->runs < s->request->runs;
}

static bool is_worth_changing(const search *s, const decision *made) {
    const nmr_block *block = &s->analysis->blocks.items[made->block];
    bool worth = s->promising[made->block];
    for (size_t i = 0; i < block->successors.count && !worth; i++) {
        worth = s->promising[block->successors.items[i].block];
    }
    return worth && goes_on(s);
}

static void keep(search *s, const nmr_run *run, const nmr_attempt *attempt) {
    const nmr_choices *made = &run->heap.made;
    const kept_input input = {
        .number = s->inputs.count,
        .attempt = attempt,
        .made = {nmr_arena_copy(s->arena, made->items, made->count, sizeof(nmr_choice)),
                 made->count, made->count},
        .decisions = s->decisions,
    };
    s->decisions = (decision_list){0};
    NMR_PUSH(s->arena, s->inputs, nmr_arena_copy(s->arena, &input, 1, sizeof(input)));
}

static void note_dead_end(search *s, const char *why) {
    if (why != NULL && s->current.block != NMR_NONE &&
        s->summary->dead_ends[s->current.block] == NULL) {
        s->summary->dead_ends[s->current.block] = nmr_arena_string(s->arena, why);
    }
}

/* An error that an invention led to is a dead end. One in the case itself shows before any block.
 */
static void try_attempt(search *s, const nmr_attempt *attempt) {
    const nmr_search_request *request = s->request;
    const nmr_observer observers[] = {
        {.events = NMR_EVENT_BIT(NMR_EVENT_BLOCK) | NMR_EVENT_BIT(NMR_EVENT_COMPARE) |
                   NMR_EVENT_BIT(NMR_EVENT_LOAD),
         .notify = watch,
         .context = s},
        request->observer != NULL ? *request->observer : (nmr_observer){0},
    };
    s->decisions.count = 0;
    s->current = (decision){.block = NMR_NONE};
    s->elements_read = 0;
    s->novel = false;
    s->summary->runs++;
    nmr_run run;
    if (nmr_attempt_execute(&run, s->replay, attempt, observers, NMR_COUNT(observers), s->error)) {
        note_dead_end(s, run.ending.message);
        request->tried(request->context, &run, attempt);
    } else {
        note_dead_end(s, s->error->message);
        s->failed = s->error->status != NMR_ERROR_INPUT ||
                    (s->summary->runs == 1 && s->current.block == NMR_NONE);
    }
    if (s->novel && !s->failed) {
        leave_block(s, &run, true);
        keep(s, &run, attempt);
    }
    nmr_run_release(&run);
    find_promising_blocks(s);
}

static bool is_first_try(search *s, uint64_t change) {
    return nmr_map_get(&s->changes, change) == 0 && nmr_map_put(s->arena, &s->changes, change, 1);
}

static void try_change(search *s, const kept_input *input, const decision *at, nmr_choice change) {
    const uint64_t what =
        nmr_mix(change.key ^ nmr_mix(change.numeric ? ~(uint64_t)change.number : change.pick));
    const nmr_choices *earlier = &input->attempt->choices;
    if (!is_worth_changing(s, at) ||
        (EFFORTS[input->effort].once && !is_first_try(s, nmr_mix(what + at->block))) ||
        !is_first_try(s, nmr_mix(~what + input->number))) {
        return;
    }
    nmr_attempt attempt = {.input = input->attempt->input};
    for (size_t i = 0; i < earlier->count; i++) {
        if (earlier->items[i].key != change.key) {
            NMR_PUSH(s->arena, attempt.choices, earlier->items[i]);
        }
    }
    NMR_PUSH(s->arena, attempt.choices, change);
    const nmr_attempt *lasting = nmr_arena_copy(s->arena, &attempt, 1, sizeof(attempt));
    if (!s->arena->failed) {
        try_attempt(s, lasting);
    }
}

static int64_t extend(uint64_t bits, uint32_t size) {
    const uint32_t spare = CHAR_BIT * (NMR_WORD - size);
    return (int64_t)(bits << spare) >> spare;
}

static void try_around(search *s, const kept_input *input, const decision *at,
                       const nmr_choice *made, uint64_t number) {
    static const int64_t STEPS[] = {0, 1, -1};
    for (size_t i = 0; i < NMR_COUNT(STEPS); i++) {
        const int64_t near = (int64_t)(number + (uint64_t)STEPS[i]);
        if (near != made->number) {
            try_change(s, input, at,
                       (nmr_choice){.key = made->key, .numeric = true, .number = near});
        }
    }
}

/*
 * An invented number that equals one operand is given the other. Failing that, the latest numbers
 * are moved by the operands' difference, in case an operand is one of them plus something.
 */
static void follow_compare(search *s, const kept_input *input, const decision *at, bool exact) {
    const int64_t left = extend(at->operands[0], at->size);
    const int64_t right = extend(at->operands[1], at->size);
    const uint64_t difference = (uint64_t)right - (uint64_t)left;
    for (size_t i = at->choices, matches = 0; i-- > 0 && matches < MATCHES_TRIED;) {
        const nmr_choice *made = &input->made.items[i];
        if (!made->numeric || (exact && made->number != left && made->number != right)) {
            continue;
        }
        matches++;
        if (!exact || made->number == left) {
            try_around(s, input, at, made, (uint64_t)made->number + difference);
        }
        if (!exact || made->number == right) {
            try_around(s, input, at, made, (uint64_t)made->number - difference);
        }
    }
}

static void work_on_decision(search *s, const kept_input *input, const decision *at) {
    const struct effort *effort = &EFFORTS[input->effort];
    const size_t first = at->choices > effort->choices ? at->choices - effort->choices : 0;
    for (size_t i = at->choices; i-- > first && is_worth_changing(s, at);) {
        const nmr_choice *made = &input->made.items[i];
        for (uint32_t pick = 0; pick < made->count && pick < effort->picks; pick++) {
            if (pick != made->pick) {
                try_change(s, input, at, (nmr_choice){.key = made->key, .pick = pick});
            }
        }
    }
    if (at->size != 0 && input->effort != 2) {
        follow_compare(s, input, at, input->effort == 0);
    }
}

/* The compiler may have copied code onto the slow path of an allocation or of a barrier. */
static void try_slow_paths(search *s, const kept_input *input) {
    nmr_attempt *attempt = nmr_arena_copy(s->arena, input->attempt, 1, sizeof(nmr_attempt));
    if (attempt != NULL && goes_on(s)) {
        nmr_runtime_state *state = &attempt->input.state;
        state->tlab_full = state->marking = state->evacuating = true;
        try_attempt(s, attempt);
    }
}

/* The newest among those that have had the least effort; NULL when all have had the most. */
static kept_input *next_input(const search *s) {
    kept_input *best = NULL;
    for (size_t i = s->inputs.count; i-- > 0;) {
        kept_input *input = s->inputs.items[i];
        if (input->effort < (best != NULL ? best->effort : NMR_COUNT(EFFORTS))) {
            best = input;
        }
    }
    return best;
}

static const nmr_attempt *first_attempt(nmr_arena *arena, const nmr_search_request *request) {
    nmr_attempt attempt = {.input = *request->input};
    NMR_ARRAY(nmr_mock) mocks = {0};
    for (size_t i = 0; i < request->input->mock_count; i++) {
        NMR_PUSH(arena, mocks, request->input->mocks[i]);
    }
    NMR_PUSH(arena, mocks, (nmr_mock){.callee = "*"});
    attempt.input.mocks = mocks.items;
    attempt.input.mock_count = mocks.count;
    if (attempt.input.max_instructions == 0) {
        attempt.input.max_instructions = request->instructions;
    }
    return nmr_arena_copy(arena, &attempt, 1, sizeof(attempt));
}

bool nmr_search(nmr_replay *replay, nmr_arena *arena, const nmr_search_request *request,
                nmr_search_summary *summary, nmr_error *error) {
    const size_t blocks = replay->image.analysis->blocks.count;
    search s = {
        .replay = replay,
        .analysis = replay->image.analysis,
        .arena = arena,
        .request = request,
        .summary = summary,
        .error = error,
        .covered = NMR_NEW_ARRAY(arena, bool, blocks),
        .promising = NMR_NEW_ARRAY(arena, bool, blocks),
        .worklist = NMR_NEW_ARRAY(arena, uint32_t, blocks),
    };
    *summary = (nmr_search_summary){.dead_ends = NMR_NEW_ARRAY(arena, const char *, blocks),
                                    .covered = s.covered};
    const nmr_attempt *first = first_attempt(arena, request);
    if (!arena->failed) {
        try_attempt(&s, first);
    }
    for (kept_input *input; goes_on(&s) && (input = next_input(&s)) != NULL; input->effort++) {
        for (size_t i = input->decisions.count; i-- > 0;) {
            if (is_worth_changing(&s, &input->decisions.items[i])) {
                work_on_decision(&s, input, &input->decisions.items[i]);
            }
        }
        if (input->effort == 2) {
            try_slow_paths(&s, input);
        }
    }
    return !s.failed && (!arena->failed || nmr_fail_memory(error));
}
