/* The case that a command line describes: a saved one, with the other options laid over it. */
#include "cli/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const nmr_option nmr_input_options[] = {
    {.name = "arg",
     .letter = 'a',
     .argument = "VALUE",
     .help = "the next argument or OSR local, the receiver first"},
    {.name = "local", .argument = "SLOT=VALUE", .help = "a local of an OSR nmethod"},
    {.name = "max-locals", .argument = "N", .help = "of an OSR nmethod, as javap -v prints it"},
    {.name = "from", .argument = "+OFFSET|ADDRESS|first", .help = "start inside the code"},
    {.name = "set",
     .argument = "REGISTER=VALUE",
     .help = "with --from: a register, or a slot [16]"},
    {.name = "static", .argument = "CLASS.FIELD=VALUE", .help = "a static field"},
    {.name = "mock", .argument = "CALLEE[=VALUE]", .help = "what a call returns"},
    {.name = "mock-throw", .argument = "CALLEE=CLASS", .help = "what a call throws"},
    {.name = "case", .argument = "FILE", .help = "start from a saved case"},
    {.name = "seed", .argument = "N", .help = "of what is invented; 0 by default"},
    {.name = "settled", .help = "keep the first invention, even if it leads to a trap"},
    {.name = "max-instructions", .argument = "N", .help = "the budget of a run"},
    {0},
};

const nmr_option nmr_state_options[] = {
    {.name = "entry", .argument = "ENTRY", .help = "verified (default), unverified or ic-miss"},
    {.name = "polls-armed", .help = "every safepoint poll is taken"},
    {.name = "entry-barrier-armed", .help = "the entry barrier calls its stub"},
    {.name = "tlab-full", .help = "every allocation takes its slow stub"},
    {.name = "marking", .help = "concurrent marking is on"},
    {.name = "evacuating", .help = "Shenandoah or ZGC is moving objects, so load barriers act"},
    {.name = "gc-at-polls", .help = "a collector moves every object at each safepoint"},
    {.name = "satb-queue-full", .help = "the first SATB entry takes the leaf call"},
    {.name = "card-queue-full", .help = "the first dirty card takes the leaf call"},
    {.name = "satb-queue-room", .argument = "N", .help = "entries that fit before it is full"},
    {.name = "card-queue-room", .argument = "N", .help = "the same for the dirty card queue"},
    {.name = "cards", .argument = "CARD", .help = "clean (default), dirty or young"},
    {.name = "place",
     .argument = "PLACE=WHERE",
     .help = "an object's place in the heap: old,region=2,card=dirty"},
    {0},
};

static const char *const entries[] = {
    [NMR_ENTRY_VERIFIED] = "verified",
    [NMR_ENTRY_UNVERIFIED] = "unverified",
    [NMR_ENTRY_IC_MISS] = "ic-miss",
    NULL,
};

static bool read_settings(nmr_case *input, const nmr_invocation *invocation, nmr_error *error) {
    nmr_runtime_state *state = &input->state;
    state->polls_armed |= nmr_option_value(invocation, "polls-armed") != NULL;
    state->entry_barrier_armed |= nmr_option_value(invocation, "entry-barrier-armed") != NULL;
    state->tlab_full |= nmr_option_value(invocation, "tlab-full") != NULL;
    state->marking |= nmr_option_value(invocation, "marking") != NULL;
    state->evacuating |= nmr_option_value(invocation, "evacuating") != NULL;
    state->gc_at_polls |= nmr_option_value(invocation, "gc-at-polls") != NULL;
    state->satb_queue_full |= nmr_option_value(invocation, "satb-queue-full") != NULL;
    state->card_queue_full |= nmr_option_value(invocation, "card-queue-full") != NULL;
    input->settled |= nmr_option_value(invocation, "settled") != NULL;
    unsigned entry = input->entry;
    unsigned card = state->cards;
    const bool valid =
        nmr_option_choice(invocation, "entry", entries, &entry, error) &&
        nmr_option_choice(invocation, "cards", nmr_card_names, &card, error) &&
        nmr_option_number(invocation, "satb-queue-room", 1, UINT16_MAX, &state->satb_queue_room,
                          error) &&
        nmr_option_number(invocation, "card-queue-room", 1, UINT16_MAX, &state->card_queue_room,
                          error) &&
        nmr_option_number(invocation, "seed", 0, UINT64_MAX, &input->seed, error) &&
        nmr_option_number(invocation, "max-locals", 1, UINT16_MAX, &input->max_locals, error) &&
        nmr_option_number(invocation, "max-instructions", 1, UINT64_MAX, &input->max_instructions,
                          error);
    input->entry = (nmr_entry)entry;
    state->cards = (nmr_card)card;
    return valid;
}

/* Splits NAME=VALUE at its first `=`. Without one, `*value` is NULL. */
static bool split(nmr_inputs *inputs, const nmr_given_option *given, bool needs_value,
                  const char **name, const char **value, nmr_error *error) {
    const size_t length = strcspn(given->value, "=");
    *value = given->value[length] == '=' ? given->value + length + 1 : NULL;
    if (length == 0 || (*value == NULL ? needs_value : **value == '\0')) {
        return nmr_reject(error, "--%s takes %s, not '%s'", given->option->name,
                          given->option->argument, given->value);
    }
    *name = inputs->names[inputs->name_count++] = strndup(given->value, length);
    return *name != NULL || nmr_reject(error, "out of memory");
}

static void put_static(nmr_inputs *inputs, nmr_static added) {
    size_t at = 0;
    while (at < inputs->input.static_count && strcmp(inputs->statics[at].place, added.place) != 0) {
        at++;
    }
    inputs->statics[at] = added;
    inputs->input.static_count += at == inputs->input.static_count;
}

static bool read_local(nmr_inputs *inputs, const nmr_given_option *given, nmr_error *error) {
    enum {
        DECIMAL = 10
    };
    nmr_local *local = &inputs->locals[inputs->input.local_count++];
    const char *slot = "";
    if (!split(inputs, given, true, &slot, &local->value, error)) {
        return false;
    }
    local->slot = strtoull(slot, NULL, DECIMAL);
    return slot[strspn(slot, "0123456789")] == '\0' ||
           nmr_reject(error, "--local takes the number of a slot, not '%s'", slot);
}

/* A register's value is the argument at its position, and replaces one that a saved case has. */
static bool read_registers(nmr_inputs *inputs, const nmr_invocation *invocation, nmr_error *error) {
    nmr_case *input = &inputs->input;
    const char *from = nmr_option_value(invocation, "from");
    input->from = from != NULL ? from : input->from;
    inputs->registers = calloc(input->register_count + invocation->given_count + 1, sizeof(char *));
    if (inputs->registers == NULL) {
        return nmr_reject(error, "out of memory");
    }
    for (size_t i = 0; i < input->register_count; i++) {
        inputs->registers[i] = input->registers[i];
    }
    input->registers = inputs->registers;
    for (size_t i = 0; i < invocation->given_count; i++) {
        const char *name = "";
        const char *value = NULL;
        if (strcmp(invocation->given[i].option->name, "set") != 0) {
            continue;
        }
        if (input->register_count != input->arg_count) {
            return nmr_reject(error,
                              "--set gives registers in place of arguments, not beside them");
        }
        if (!split(inputs, &invocation->given[i], true, &name, &value, error)) {
            return false;
        }
        size_t at = 0;
        while (at < input->register_count && strcmp(inputs->registers[at], name) != 0) {
            at++;
        }
        inputs->registers[at] = name;
        inputs->args[at] = value;
        input->arg_count = input->register_count += at == input->register_count;
    }
    return true;
}

static bool read_literal(nmr_inputs *inputs, const nmr_given_option *given, size_t *arg_count,
                         nmr_error *error) {
    const char *option = given->option->name;
    const bool throws = strcmp(option, "mock-throw") == 0;
    if (strcmp(option, "arg") == 0) {
        inputs->args[(*arg_count)++] = given->value;
    } else if (strcmp(option, "local") == 0) {
        if (!read_local(inputs, given, error)) {
            return false;
        }
    } else if (strcmp(option, "static") == 0) {
        nmr_static added = {.place = ""};
        if (!split(inputs, given, true, &added.place, &added.value, error)) {
            return false;
        }
        put_static(inputs, added);
    } else if (throws || strcmp(option, "mock") == 0) {
        nmr_mock *mock = &inputs->mocks[inputs->input.mock_count++];
        if (!split(inputs, given, throws, &mock->callee, throws ? &mock->exception : &mock->value,
                   error)) {
            return false;
        }
    } else {
        return true;
    }
    inputs->file = NULL;
    return true;
}

static bool read_literals(nmr_inputs *inputs, const nmr_invocation *invocation, nmr_error *error) {
    nmr_case *input = &inputs->input;
    const nmr_case saved = *input;
    const size_t room = invocation->given_count + 1;
    input->args = inputs->args = calloc(saved.arg_count + room, sizeof(*inputs->args));
    input->statics = inputs->statics = calloc(saved.static_count + room, sizeof(nmr_static));
    input->locals = inputs->locals = calloc(saved.local_count + room, sizeof(nmr_local));
    input->mocks = inputs->mocks = calloc(saved.mock_count + room, sizeof(nmr_mock));
    inputs->names = calloc(room, sizeof(*inputs->names));
    if (!inputs->args || !inputs->locals || !inputs->statics || !inputs->mocks || !inputs->names) {
        return nmr_reject(error, "out of memory");
    }
    input->static_count = 0;
    for (; input->static_count < saved.static_count; input->static_count++) {
        inputs->statics[input->static_count] = saved.statics[input->static_count];
    }
    for (size_t i = 0; i < saved.local_count; i++) {
        inputs->locals[i] = saved.locals[i];
    }
    input->arg_count = 0;
    input->mock_count = 0;
    for (size_t i = 0; i < invocation->given_count; i++) {
        if (!read_literal(inputs, &invocation->given[i], &input->arg_count, error)) {
            return false;
        }
    }
    for (; input->arg_count < saved.arg_count; input->arg_count++) {
        inputs->args[input->arg_count] = saved.args[input->arg_count];
    }
    /* The first mock that matches is used, so the saved ones go last. */
    for (size_t i = 0; i < saved.mock_count; i++) {
        inputs->mocks[input->mock_count++] = saved.mocks[i];
    }
    return true;
}

/* A later placement of an object replaces an earlier one, so the saved ones go first. */
static bool read_placements(nmr_inputs *inputs, const nmr_invocation *invocation,
                            nmr_error *error) {
    nmr_case *input = &inputs->input;
    inputs->placements =
        calloc(input->placement_count + invocation->given_count + 1, sizeof(char *));
    if (inputs->placements == NULL) {
        return nmr_reject(error, "out of memory");
    }
    for (size_t i = 0; i < input->placement_count; i++) {
        inputs->placements[i] = input->placements[i];
    }
    for (size_t i = 0; i < invocation->given_count; i++) {
        if (strcmp(invocation->given[i].option->name, "place") == 0) {
            inputs->placements[input->placement_count++] = invocation->given[i].value;
            inputs->file = NULL;
        }
    }
    input->placements = inputs->placements;
    return true;
}

bool nmr_inputs_read(nmr_inputs *inputs, const nmr_invocation *invocation, nmr_error *error) {
    const char *path = nmr_option_value(invocation, "case");
    *inputs = (nmr_inputs){.file = path};
    if (path != NULL) {
        if (strcmp(path, "-") == 0 && strcmp(invocation->operands[0], "-") == 0) {
            return nmr_reject(error, "the dump and the case cannot both be standard input");
        }
        inputs->loaded = nmr_case_load(path, error);
        if (inputs->loaded == NULL) {
            return false;
        }
        inputs->input = *inputs->loaded;
    }
    return read_settings(&inputs->input, invocation, error) &&
           read_placements(inputs, invocation, error) && read_literals(inputs, invocation, error) &&
           read_registers(inputs, invocation, error);
}

void nmr_inputs_free(nmr_inputs *inputs) {
    for (size_t i = 0; i < inputs->name_count; i++) {
        free(inputs->names[i]);
    }
    free(inputs->names);
    free(inputs->mocks);
    free(inputs->placements);
    free(inputs->statics);
    free(inputs->locals);
    free(inputs->registers);
    free(inputs->args);
    nmr_case_free(inputs->loaded);
}

bool nmr_save_case(const char *path, const nmr_case *input, nmr_error *error) {
    char *text = nmr_case_json(input, error);
    if (text == NULL) {
        return false;
    }
    FILE *file = fopen(path, "w");
    bool saved = file != NULL && fprintf(file, "%s\n", text) > 0;
    saved = file != NULL && fclose(file) == 0 && saved;
    if (!saved) {
        nmr_reject(error, "cannot save the case: %s", strerror(errno));
        nmr_blame(error, path, 0);
    }
    free(text);
    return saved;
}
