/* Between the library's structures and plain Lua tables. */
#include "scenarios/lua/convert.h"

#include <inttypes.h>
#include <stdio.h>

#include <lauxlib.h>

void nmr_lua_set_string(lua_State *lua, const char *key, const char *value) {
    lua_pushstring(lua, value);
    lua_setfield(lua, -2, key);
}

void nmr_lua_set_integer(lua_State *lua, const char *key, int64_t value) {
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, key);
}

void nmr_lua_set_boolean(lua_State *lua, const char *key, bool value) {
    lua_pushboolean(lua, value);
    lua_setfield(lua, -2, key);
}

void nmr_lua_set_address(lua_State *lua, const char *key, uint64_t address) {
    char text[sizeof "0x0123456789abcdef"];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    nmr_lua_set_string(lua, key, text);
}

void nmr_lua_set_strings(lua_State *lua, const char *key, const char *const *values, size_t count) {
    lua_newtable(lua);
    for (size_t i = 0; i < count; i++) {
        lua_pushstring(lua, values[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_setfield(lua, -2, key);
}

const char *nmr_lua_get_string(lua_State *lua, int table, const char *key) {
    const char *value = lua_getfield(lua, table, key) == LUA_TSTRING ? lua_tostring(lua, -1) : NULL;
    lua_pop(lua, 1);
    return value;
}

int64_t nmr_lua_get_integer(lua_State *lua, int table, const char *key) {
    lua_getfield(lua, table, key);
    int64_t value = lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return value;
}

bool nmr_lua_get_boolean(lua_State *lua, int table, const char *key) {
    lua_getfield(lua, table, key);
    bool value = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return value;
}

const char *const *nmr_lua_get_strings(lua_State *lua, int table, const char *key, size_t *count) {
    lua_getfield(lua, table, key);
    luaL_checktype(lua, -1, LUA_TTABLE);
    *count = lua_rawlen(lua, -1);
    const char **strings = lua_newuserdatauv(lua, *count * sizeof(const char *), 0);
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(lua, -2, (lua_Integer)i + 1);
        luaL_checktype(lua, -1, LUA_TSTRING);
        strings[i] = lua_tostring(lua, -1);
        lua_pop(lua, 1);
    }
    lua_remove(lua, -2);
    return strings;
}

static void describe_block(lua_State *lua, const nmr_event *event) {
    nmr_lua_set_string(lua, "name", event->as.block.name);
}

static void describe_step(lua_State *lua, const nmr_event *event) {
    nmr_lua_set_integer(lua, "nth", (int64_t)event->as.step.nth);
}

static void describe_access(lua_State *lua, const nmr_event *event) {
    nmr_lua_set_address(lua, "address", event->as.access.address);
    nmr_lua_set_integer(lua, "size", event->as.access.size);
    nmr_lua_set_string(lua, "space", nmr_space_name(event->as.access.space));
    nmr_lua_set_integer(lua, "displacement", event->as.access.offset);
    nmr_lua_set_integer(lua, "bits", (int64_t)event->as.access.bits);
    if (event->as.access.object != 0) {
        nmr_lua_set_integer(lua, "object", event->as.access.object);
    }
}

static void describe_compare(lua_State *lua, const nmr_event *event) {
    nmr_lua_set_integer(lua, "left", (int64_t)event->as.compare.left);
    nmr_lua_set_integer(lua, "right", (int64_t)event->as.compare.right);
    nmr_lua_set_integer(lua, "size", event->as.compare.size);
}

static void describe_poll(lua_State *lua, const nmr_event *event) {
    nmr_lua_set_boolean(lua, "at_return", event->as.poll.at_return);
    nmr_lua_set_boolean(lua, "armed", event->as.poll.armed);
    if (!event->as.poll.at_return) {
        nmr_lua_set_integer(lua, "nth", (int64_t)event->as.poll.nth);
    }
}

static void describe_call(lua_State *lua, const nmr_event *event) {
    nmr_lua_set_string(lua, "name", event->as.call.name);
    if (event->as.call.nth != 0) {
        nmr_lua_set_integer(lua, "nth", (int64_t)event->as.call.nth);
    }
}

static void describe_allocation(lua_State *lua, const nmr_event *event) {
    nmr_lua_set_integer(lua, "object", event->as.allocation.object);
    nmr_lua_set_integer(lua, "size", (int64_t)event->as.allocation.size);
    nmr_lua_set_boolean(lua, "slow", event->as.allocation.slow);
}

static void describe_fault(lua_State *lua, const nmr_event *event) {
    nmr_lua_set_address(lua, "address", event->as.fault.address);
    if (event->as.fault.dispatched) {
        nmr_lua_set_integer(lua, "target", event->as.fault.target);
    }
}

static void describe_trap(lua_State *lua, const nmr_event *event) {
    nmr_lua_set_string(lua, "reason", event->as.trap.reason);
    nmr_lua_set_string(lua, "action", event->as.trap.action);
}

static void describe_throw(lua_State *lua, const nmr_event *event) {
    nmr_lua_set_string(lua, "exception", event->as.thrown.exception);
}

void nmr_lua_push_event(lua_State *lua, nmr_run *run, const nmr_event *event) {
    static void (*const DETAILS[NMR_EVENT_KIND_COUNT])(lua_State *, const nmr_event *) = {
        [NMR_EVENT_BLOCK] = describe_block,     [NMR_EVENT_STEP] = describe_step,
        [NMR_EVENT_LOAD] = describe_access,     [NMR_EVENT_STORE] = describe_access,
        [NMR_EVENT_COMPARE] = describe_compare, [NMR_EVENT_POLL] = describe_poll,
        [NMR_EVENT_SAFEPOINT] = describe_poll,  [NMR_EVENT_CALL] = describe_call,
        [NMR_EVENT_STUB] = describe_call,       [NMR_EVENT_ALLOCATION] = describe_allocation,
        [NMR_EVENT_FAULT] = describe_fault,     [NMR_EVENT_TRAP] = describe_trap,
        [NMR_EVENT_THROW] = describe_throw,
    };
    nmr_event_text text = nmr_run_describe(run, event);
    lua_newtable(lua);
    nmr_lua_set_string(lua, "kind", nmr_event_name(event->kind));
    nmr_lua_set_integer(lua, "offset", event->offset);
    nmr_lua_set_integer(lua, "instructions", (int64_t)event->instructions);
    nmr_lua_set_string(lua, "subject", text.subject);
    nmr_lua_set_string(lua, "value", text.value);
    if (DETAILS[event->kind] != NULL) {
        DETAILS[event->kind](lua, event);
    }
}
