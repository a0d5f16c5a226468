/* The handle through which a script's function reads and changes a run in progress. */
#include "scenarios/lua/live.h"

#include "scenarios/json/json.h"
#include "scenarios/lua/convert.h"
#include "scenarios/lua/document.h"
#include "scenarios/lua/sandbox.h"

static const char LIVE_TYPE[] = "nmr.live";

nmr_lua_live *nmr_lua_new_live(lua_State *lua) {
    return nmr_lua_new_handle(lua, LIVE_TYPE, sizeof(nmr_lua_live), NULL);
}

static const nmr_lua_live *check_live(lua_State *lua) {
    const nmr_lua_live *live = luaL_checkudata(lua, 1, LIVE_TYPE);
    if (live->run == NULL) {
        nmr_lua_raise(lua, "this run is over: use `live` only in the function that it is given to");
    }
    return live;
}

/* host.live_event(live) */
static int live_event(lua_State *lua) {
    const nmr_lua_live *live = check_live(lua);
    nmr_lua_push_event(lua, live->run, live->event);
    return 1;
}

/* host.live_get(live, place) */
static int live_get(lua_State *lua) {
    nmr_error error = {0};
    const char *value = nmr_run_get(check_live(lua)->run, luaL_checkstring(lua, 2), &error);
    if (value == NULL) {
        return nmr_lua_raise_error(lua, &error);
    }
    lua_pushstring(lua, value);
    return 1;
}

/* host.live_register(live, name) */
static int live_register(lua_State *lua) {
    nmr_error error = {0};
    uint64_t bits = 0;
    if (!nmr_run_register(check_live(lua)->run, luaL_checkstring(lua, 2), &bits, &error)) {
        return nmr_lua_raise_error(lua, &error);
    }
    lua_pushinteger(lua, (lua_Integer)bits);
    return 1;
}

/* host.live_frames(live) gives the frames, and their oop map or nmr.dead. */
static int live_frames(lua_State *lua) {
    nmr_error error = {0};
    nmr_frames frames = {0};
    if (!nmr_run_frames(check_live(lua)->run, &frames, &error)) {
        return nmr_lua_raise_error(lua, &error);
    }
    json_t **document = nmr_lua_hold_document(lua);
    *document = nmr_json_frames(&frames);
    nmr_lua_convert_document(lua, document);
    document = nmr_lua_hold_document(lua);
    *document = nmr_json_oop_map(&frames);
    nmr_lua_convert_document(lua, document);
    return 2;
}

/* host.live_arguments(live, descriptor) */
static int live_arguments(lua_State *lua) {
    nmr_error error = {0};
    const nmr_slot *arguments = NULL;
    size_t count = 0;
    if (!nmr_run_call_arguments(check_live(lua)->run, luaL_checkstring(lua, 2), &arguments, &count,
                                &error)) {
        return nmr_lua_raise_error(lua, &error);
    }
    nmr_lua_push_slots(lua, arguments, count);
    return 1;
}

/* host.live_act(live, kind, target, value) */
static int live_act(lua_State *lua) {
    static const char *const KINDS[] = {
        [NMR_ACTION_ARM] = "arm",
        [NMR_ACTION_DEOPTIMIZE] = "deoptimize",
        [NMR_ACTION_SET] = "set",
        [NMR_ACTION_FREE] = "free",
        [NMR_ACTION_SET_REGISTER] = "set_register",
        [NMR_ACTION_GC] = "gc",
        [NMR_ACTION_SET_MARKING] = "set_marking",
        NULL,
    };
    nmr_action action = {
        .kind = (nmr_action_kind)luaL_checkoption(lua, 2, NULL, KINDS),
        .target = luaL_optstring(lua, 3, NULL),
        .value = luaL_optstring(lua, 4, NULL),
    };
    nmr_error error = {0};
    return nmr_run_act(check_live(lua)->run, &action, &error) ? 0
                                                              : nmr_lua_raise_error(lua, &error);
}

/* host.live_answer(live, value, exception) */
static int live_answer(lua_State *lua) {
    nmr_error error = {0};
    bool answered = nmr_run_answer(check_live(lua)->run, luaL_optstring(lua, 2, NULL),
                                   luaL_optstring(lua, 3, NULL), &error);
    return answered ? 0 : nmr_lua_raise_error(lua, &error);
}

const luaL_Reg nmr_lua_live_functions[] = {
    {"live_event", live_event},         {"live_get", live_get},
    {"live_register", live_register},   {"live_frames", live_frames},
    {"live_arguments", live_arguments}, {"live_act", live_act},
    {"live_answer", live_answer},       {NULL, NULL},
};
