/*
 * Replays a batch of cases on one dump for the JVM test, which would be slow with a process for
 * each. Usage: driver DUMP REQUESTS. Each line of REQUESTS is a JSON request, in the order of the
 * dump's compile ids, and each gets one line of JSON in reply.
 */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "nmreplay/rules.h"

enum {
    MAX_ARGS = 32,
    MAX_STATICS = 8,
};

typedef struct driver {
    nmr_program *program;
    nmr_nmethod *nmethod; /* of the last request */
    nmr_replay *replay;   /* of that nmethod, once it has opened */
} driver;

typedef struct request_case {
    nmr_case input;
    const char *args[MAX_ARGS];
    nmr_static statics[MAX_STATICS];
} request_case;

static bool is_on(const json_t *request, const char *name) {
    return json_is_true(json_object_get(request, name));
}

static const char *text_of(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

static bool read_case(const json_t *request, request_case *out) {
    const json_t *args = json_object_get(request, "args");
    const json_t *statics = json_object_get(request, "statics");
    out->input = (nmr_case){
        .args = out->args,
        .arg_count = json_array_size(args),
        .statics = out->statics,
        .static_count = json_array_size(statics),
        .entry = is_on(request, "unverified_entry") ? NMR_ENTRY_UNVERIFIED : NMR_ENTRY_VERIFIED,
        .state.polls_armed = is_on(request, "polls_armed"),
        .state.entry_barrier_armed = is_on(request, "entry_barrier_armed"),
        .state.tlab_full = is_on(request, "tlab_full"),
        .state.evacuating = is_on(request, "evacuating"),
        .state.gc_at_polls = is_on(request, "gc_at_polls"),
        .state.marking = is_on(request, "marking"),
        .state.satb_queue_full = is_on(request, "satb_queue_full"),
        .state.card_queue_full = is_on(request, "card_queue_full"),
        .state.cards = is_on(request, "cards_dirty") ? NMR_CARD_DIRTY : NMR_CARD_CLEAN,
    };
    if (out->input.arg_count > MAX_ARGS || out->input.static_count > MAX_STATICS) {
        return false;
    }
    for (size_t i = 0; i < out->input.arg_count; i++) {
        out->args[i] = json_string_value(json_array_get(args, i));
    }
    for (size_t i = 0; i < out->input.static_count; i++) {
        const json_t *item = json_array_get(statics, i);
        out->statics[i] = (nmr_static){text_of(item, "place"), text_of(item, "value")};
    }
    return true;
}

static void drop_nmethod(driver *state) {
    if (state->nmethod != NULL) {
        if (state->replay != NULL) {
            nmr_replay_close(state->replay);
        }
        nmr_nmethod_free(state->nmethod);
    }
    state->replay = NULL;
    state->nmethod = NULL;
}

static bool advance_to(driver *state, int64_t id) {
    while (state->nmethod == NULL || nmr_nmethod_describe(state->nmethod)->id != id) {
        drop_nmethod(state);
        nmr_error error = {0};
        if (!nmr_program_next(state->program, &state->nmethod, &error) || state->nmethod == NULL) {
            fprintf(stderr, "no nmethod has compile id %lld: %s\n", (long long)id, error.message);
            return false;
        }
    }
    return true;
}

/* Appends the size of a store to the heap to a JSON array, unless it repeats the last. */
static bool note_store_size(void *sizes, nmr_run *run, const nmr_event *event, nmr_error *error) {
    (void)run;
    (void)error;
    const json_t *last = json_array_get(sizes, json_array_size(sizes) - 1);
    if (event->as.access.space == NMR_SPACE_HEAP &&
        json_integer_value(last) != event->as.access.size) {
        json_array_append_new(sizes, json_integer(event->as.access.size));
    }
    return true;
}

/* What `run --json` prints, and the statics. NULL after an error. `store_sizes` may be NULL. */
static json_t *replay(driver *state, const char *signature, const nmr_case *input,
                      json_t *store_sizes, nmr_error *error) {
    if (state->replay == NULL) {
        nmr_replay_options options = {.signature = signature};
        state->replay = nmr_replay_open(state->nmethod, &options, error);
    }
    if (state->replay == NULL) {
        return NULL;
    }
    nmr_observer stores = {
        .events = NMR_EVENT_BIT(NMR_EVENT_STORE),
        .notify = note_store_size,
        .context = store_sizes,
    };
    nmr_result *result = nmr_replay_check(state->replay, input, NMR_ALL_RULES, &stores,
                                          store_sizes == NULL ? 0 : 1, error);
    if (result == NULL) {
        return NULL;
    }
    char *text = nmr_result_json(result, error);
    json_t *run = text == NULL ? NULL : json_loads(text, 0, NULL);
    json_t *statics = json_object();
    for (size_t i = 0; i < result->static_count; i++) {
        const nmr_static *item = &result->statics[i];
        json_object_set_new(statics, item->place, json_string(item->value));
    }
    json_object_set_new(run, "statics", statics);
    free(text);
    nmr_result_free(result);
    return run;
}

static bool answer(driver *state, const json_t *request) {
    request_case wanted;
    if (!read_case(request, &wanted)) {
        fputs("a request has too many values\n", stderr);
        return false;
    }
    if (!advance_to(state, json_integer_value(json_object_get(request, "id")))) {
        return false;
    }
    nmr_error error = {0};
    char *saved = nmr_case_json(&wanted.input, &error);
    json_t *sizes = is_on(request, "store_sizes") ? json_array() : NULL;
    json_t *run = replay(state, text_of(request, "signature"), &wanted.input, sizes, &error);
    json_t *reply = json_pack("{s:s?, s:o?, s:s?, s:o?}", "case", saved, "run", run, "error",
                              run == NULL ? error.message : NULL, "store_sizes", sizes);
    /* Flushed at once, so that after a crash the missing reply names the request. */
    bool written =
        json_dumpf(reply, stdout, JSON_COMPACT) == 0 && putchar('\n') != EOF && fflush(stdout) == 0;
    json_decref(reply);
    free(saved);
    return written;
}

static bool answer_all(driver *state, FILE *requests) {
    bool ok = true;
    json_t *request = NULL;
    while (ok && (request = json_loadf(requests, JSON_DISABLE_EOF_CHECK, NULL)) != NULL) {
        ok = answer(state, request);
        json_decref(request);
    }
    return ok;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: driver DUMP REQUESTS\n", stderr);
        return EXIT_FAILURE;
    }
    FILE *requests = fopen(argv[2], "r");
    if (requests == NULL) {
        perror(argv[2]);
        return EXIT_FAILURE;
    }
    nmr_error error = {0};
    driver state = {.program = nmr_program_open(argv[1], &error)};
    bool ok = state.program != NULL;
    if (ok) {
        ok = answer_all(&state, requests);
        drop_nmethod(&state);
        nmr_program_close(state.program);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    fclose(requests);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
