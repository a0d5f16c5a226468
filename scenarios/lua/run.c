/* Runs a case for a script, and calls the script back at the events that it watches. */
#include "scenarios/lua/run.h"

#include "base/error.h"
#include "nmreplay/rules.h"
#include "scenarios/lua/convert.h"
#include "scenarios/lua/live.h"
#include "scenarios/lua/method.h"
#include "scenarios/lua/result.h"
#include "scenarios/lua/sandbox.h"

enum {
    RUN_STEPS = 500,
    INSTRUCTIONS_PER_STEP = 64,
};

/* The arguments of host.run. */
enum {
    METHOD = 1,
    CASE,
    WATCHES,
    CALLBACK,
};

/* Events are sifted here, so that waiting for the millionth poll costs the script nothing. */
typedef struct watch {
    nmr_event_kind kind;
    bool by_offset;
    uint32_t offset;
    uint64_t nth; /* 0 means every one */
    bool in_loop;
    bool at_return;
} watch;

typedef struct watcher {
    lua_State *lua;
    const watch *watches;
    size_t count;
    nmr_lua_live *live;
    int live_index;
    nmr_lua_result *handle;
    bool raised; /* the callback's error is on top of the stack */
} watcher;

static bool is_watched(const watch *wanted, const nmr_event *event) {
    if (wanted->kind != event->kind || (wanted->by_offset && wanted->offset != event->offset)) {
        return false;
    }
    switch (event->kind) {
    case NMR_EVENT_STEP:
        return wanted->nth == 0 || wanted->nth == event->as.step.nth;
    case NMR_EVENT_CALL:
        return wanted->nth == 0 || wanted->nth == event->as.call.nth;
    case NMR_EVENT_POLL:
        if (event->as.poll.at_return) {
            return !wanted->in_loop;
        }
        return !wanted->at_return && (wanted->nth == 0 || wanted->nth == event->as.poll.nth);
    default:
        return true;
    }
}

/* The library's frames are below this, so nothing here may raise: pushing these three cannot. */
static bool notify(void *context, nmr_run *run, const nmr_event *event, nmr_error *error) {
    watcher *state = context;
    for (size_t i = 0; i < state->count && !state->raised; i++) {
        if (!is_watched(&state->watches[i], event)) {
            continue;
        }
        state->handle->called_back = true;
        state->handle->offset = event->offset;
        state->handle->instructions = event->instructions;
        *state->live = (nmr_lua_live){.run = run, .event = event};
        lua_pushvalue(state->lua, CALLBACK);
        lua_pushinteger(state->lua, (lua_Integer)i + 1);
        lua_pushvalue(state->lua, state->live_index);
        state->raised = lua_pcall(state->lua, 2, 0, 0) != LUA_OK;
        *state->live = (nmr_lua_live){0};
    }
    return !state->raised || nmr_fail(error, NMR_ERROR_INPUT, "the script stopped the run");
}

static watch read_watch(lua_State *lua, int table) {
    return (watch){
        .kind = (nmr_event_kind)nmr_lua_get_integer(lua, table, "kind"),
        .by_offset = nmr_lua_get_boolean(lua, table, "offset"),
        .offset = (uint32_t)nmr_lua_get_integer(lua, table, "offset"),
        .nth = (uint64_t)nmr_lua_get_integer(lua, table, "nth"),
        .in_loop = nmr_lua_get_boolean(lua, table, "in_loop"),
        .at_return = nmr_lua_get_boolean(lua, table, "at_return"),
    };
}

static nmr_observer read_watches(lua_State *lua, watcher *state) {
    state->count = lua_rawlen(lua, WATCHES);
    watch *watches = lua_newuserdatauv(lua, state->count * sizeof(watch), 0);
    uint32_t *offsets = lua_newuserdatauv(lua, state->count * sizeof(uint32_t), 0);
    nmr_observer observer = {.offsets = offsets, .notify = notify, .context = state};
    bool every_step = false;
    for (size_t i = 0; i < state->count; i++) {
        lua_rawgeti(lua, WATCHES, (lua_Integer)i + 1);
        watches[i] = read_watch(lua, -1);
        lua_pop(lua, 1);
        observer.events |= NMR_EVENT_BIT(watches[i].kind);
        if (watches[i].kind == NMR_EVENT_STEP) {
            offsets[observer.offset_count++] = watches[i].offset;
            every_step = every_step || !watches[i].by_offset;
        }
    }
    if (every_step) {
        observer.offset_count = 0;
    }
    state->watches = watches;
    return observer;
}

static void read_statics(lua_State *lua, nmr_case *input) {
    size_t value_count = 0;
    const char *const *places = nmr_lua_get_strings(lua, CASE, "places", &input->static_count);
    const char *const *values = nmr_lua_get_strings(lua, CASE, "statics", &value_count);
    luaL_argcheck(lua, value_count == input->static_count, CASE, "a static has no value");
    nmr_static *statics = lua_newuserdatauv(lua, value_count * sizeof(nmr_static), 0);
    for (size_t i = 0; i < value_count; i++) {
        statics[i] = (nmr_static){.place = places[i], .value = values[i]};
    }
    input->statics = statics;
}

static void read_locals(lua_State *lua, nmr_case *input) {
    const char *const *values = nmr_lua_get_strings(lua, CASE, "locals", &input->local_count);
    nmr_local *locals = lua_newuserdatauv(lua, input->local_count * sizeof(nmr_local), 0);
    lua_getfield(lua, CASE, "slots");
    for (size_t i = 0; i < input->local_count; i++) {
        lua_geti(lua, -1, (lua_Integer)i + 1);
        locals[i] = (nmr_local){.slot = (uint64_t)lua_tointeger(lua, -1), .value = values[i]};
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
    input->locals = locals;
    input->max_locals = (uint64_t)nmr_lua_get_integer(lua, CASE, "max_locals");
}

static int read_choice(lua_State *lua, const char *key, const char *const *choices) {
    lua_getfield(lua, CASE, key);
    int choice = luaL_checkoption(lua, -1, choices[0], choices);
    lua_pop(lua, 1);
    return choice;
}

nmr_case nmr_lua_read_case(lua_State *lua) {
    static const char *const ENTRIES[] = {
        [NMR_ENTRY_VERIFIED] = "verified",
        [NMR_ENTRY_UNVERIFIED] = "unverified",
        [NMR_ENTRY_IC_MISS] = "ic_miss",
        NULL,
    };
    nmr_case input = {
        .entry = (nmr_entry)read_choice(lua, "entry", ENTRIES),
        .state.polls_armed = nmr_lua_get_boolean(lua, CASE, "polls_armed"),
        .state.entry_barrier_armed = nmr_lua_get_boolean(lua, CASE, "entry_barrier_armed"),
        .state.tlab_full = nmr_lua_get_boolean(lua, CASE, "tlab_full"),
        .state.marking = nmr_lua_get_boolean(lua, CASE, "marking"),
        .state.evacuating = nmr_lua_get_boolean(lua, CASE, "evacuating"),
        .state.gc_at_polls = nmr_lua_get_boolean(lua, CASE, "gc_at_polls"),
        .state.satb_queue_full = nmr_lua_get_boolean(lua, CASE, "satb_queue_full"),
        .state.card_queue_full = nmr_lua_get_boolean(lua, CASE, "card_queue_full"),
        .state.cards = (nmr_card)read_choice(lua, "cards", nmr_card_names),
        .state.satb_queue_room = (uint64_t)nmr_lua_get_integer(lua, CASE, "satb_queue_room"),
        .state.card_queue_room = (uint64_t)nmr_lua_get_integer(lua, CASE, "card_queue_room"),
        .seed = (uint64_t)nmr_lua_get_integer(lua, CASE, "seed"),
        .max_instructions = (uint64_t)nmr_lua_get_integer(lua, CASE, "max_instructions"),
    };
    if (input.max_instructions == 0) {
        input.max_instructions = nmr_lua_sandbox(lua)->options->max_instructions;
    }
    input.args = nmr_lua_get_strings(lua, CASE, "args", &input.arg_count);
    input.placements = nmr_lua_get_strings(lua, CASE, "placements", &input.placement_count);
    read_statics(lua, &input);
    read_locals(lua, &input);
    input.from = nmr_lua_get_string(lua, CASE, "from");
    input.registers = nmr_lua_get_strings(lua, CASE, "registers", &input.register_count);
    return input;
}

/* A run that was allowed more than the default costs no more than the default. */
static uint64_t steps_for(uint64_t instructions) {
    uint64_t most = NMR_DEFAULT_MAX_INSTRUCTIONS;
    return RUN_STEPS + (instructions < most ? instructions : most) / INSTRUCTIONS_PER_STEP;
}

/*
 * host.run(method, case, watches, callback) gives a result's handle, and calls callback(index,
 * live) for each watch that an event matches. Given a result as the case, it repeats that run.
 */
static int run(lua_State *lua) {
    nmr_lua_method *method = nmr_lua_check_method(lua, METHOD);
    luaL_checktype(lua, WATCHES, LUA_TTABLE);
    luaL_checktype(lua, CALLBACK, LUA_TFUNCTION);
    if (method->running) {
        return nmr_lua_raise(lua, "this method is running already: load it again to nest runs");
    }
    const nmr_result *earlier = nmr_lua_test_result(lua, CASE);
    nmr_case input = earlier != NULL ? earlier->reproducer : nmr_lua_read_case(lua);
    const uint32_t rules = earlier != NULL ? 0 : (uint32_t)nmr_lua_get_integer(lua, CASE, "rules");
    watcher state = {.lua = lua};
    nmr_observer observer = read_watches(lua, &state);
    state.live = nmr_lua_new_live(lua);
    state.live_index = lua_gettop(lua);
    state.handle = nmr_lua_new_result(lua, METHOD);
    if (earlier == NULL) {
        nmr_lua_set_latest_run(lua, -1);
    }
    luaL_checkstack(lua, LUA_MINSTACK, NULL);

    nmr_error error = {0};
    method->running = true;
    nmr_result *result =
        nmr_replay_check(method->replay, &input, rules, &observer, state.count > 0, &error);
    method->running = false;
    if (result != NULL) {
        nmr_lua_keep_result(lua, state.handle, result);
    }
    nmr_budget_charge(
        lua, steps_for(result != NULL ? result->instructions : state.handle->instructions));
    if (state.raised) {
        return lua_error(lua);
    }
    if (result == NULL) {
        return nmr_lua_raise_error(lua, &error);
    }
    if (earlier == NULL) {
        nmr_lua_set_latest_run(lua, -1);
    } else if (result->outcome != earlier->outcome || result->offset != earlier->offset ||
               result->instructions != earlier->instructions) {
        return nmr_lua_raise(lua, "the run went another way when it was repeated for its events, "
                                  "which is a bug in nmreplay");
    }
    return 1;
}

/* host.parse_rules(list) gives the set of rules that a case takes as `rules`. */
static int parse_rules(lua_State *lua) {
    nmr_error error = {0};
    uint32_t rules = 0;
    if (!nmr_rules_parse(luaL_checkstring(lua, 1), &rules, &error)) {
        return nmr_lua_raise_error(lua, &error);
    }
    lua_pushinteger(lua, rules);
    return 1;
}

const luaL_Reg nmr_lua_run_functions[] = {
    {"parse_rules", parse_rules},
    {"run", run},
    {NULL, NULL},
};
