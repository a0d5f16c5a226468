/* JSON documents as Lua tables, so that a script sees the very keys that --json prints. */
#include "scenarios/lua/document.h"

#include "scenarios/lua/sandbox.h"

static const char DEAD[] = "nmr.dead";
static const char OBJECT[] = "nmr.object";
static const char NULLS[] = "nmr.nulls";
static const char NAMES[] = "nmr.names";
static const char DOCUMENT_TYPE[] = "nmr.document";

static const struct {
    const char *values;
    const char *names;
} SLOT_KEYS[] = {
    {.values = "locals", .names = "locals_by_name"},
    {.values = "stack", .names = "stack_by_name"},
};

void nmr_lua_share_document_tables(lua_State *lua) {
    static const char *const TABLES[] = {DEAD, OBJECT, NULLS, NAMES};
    for (size_t i = 0; i < NMR_COUNT(TABLES); i++) {
        luaL_getsubtable(lua, LUA_REGISTRYINDEX, TABLES[i]);
        lua_setfield(lua, -2, TABLES[i] + sizeof "nmr");
    }
}

/* Pops a value into one of the shared tables, under the table at `owner`. */
static void attach(lua_State *lua, const char *shared, int owner) {
    lua_getfield(lua, LUA_REGISTRYINDEX, shared);
    lua_pushvalue(lua, owner);
    lua_rotate(lua, -3, -1);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
}

static void link_names(lua_State *lua, int object) {
    for (size_t i = 0; i < NMR_COUNT(SLOT_KEYS); i++) {
        if (lua_getfield(lua, object, SLOT_KEYS[i].values) == LUA_TTABLE) {
            lua_getfield(lua, object, SLOT_KEYS[i].names);
            attach(lua, NAMES, object + 1);
        }
        lua_pop(lua, 1);
    }
}

static void push_value(lua_State *lua, json_t *value);

static void push_object(lua_State *lua, json_t *json) {
    lua_newtable(lua);
    int object = lua_gettop(lua);
    lua_newtable(lua);
    for (void *at = json_object_iter(json); at != NULL; at = json_object_iter_next(json, at)) {
        json_t *value = json_object_iter_value(at);
        push_value(lua, value);
        lua_setfield(lua, json_is_null(value) ? object + 1 : object, json_object_iter_key(at));
    }
    attach(lua, NULLS, object);
    link_names(lua, object);
    luaL_setmetatable(lua, OBJECT);
}

static void push_value(lua_State *lua, json_t *value) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    nmr_budget_charge(lua, 1);
    if (json_is_object(value)) {
        push_object(lua, value);
    } else if (json_is_array(value)) {
        lua_newtable(lua);
        for (size_t i = 0; i < json_array_size(value); i++) {
            push_value(lua, json_array_get(value, i));
            lua_rawseti(lua, -2, (lua_Integer)i + 1);
        }
    } else if (json_is_string(value)) {
        lua_pushlstring(lua, json_string_value(value), json_string_length(value));
    } else if (json_is_integer(value)) {
        lua_pushinteger(lua, json_integer_value(value));
    } else if (json_is_real(value)) {
        lua_pushnumber(lua, json_real_value(value));
    } else if (json_is_boolean(value)) {
        lua_pushboolean(lua, json_is_true(value));
    } else {
        lua_getfield(lua, LUA_REGISTRYINDEX, DEAD);
    }
}

static int release_document(lua_State *lua) {
    json_decref(*(json_t **)lua_touserdata(lua, 1));
    return 0;
}

json_t **nmr_lua_hold_document(lua_State *lua) {
    return nmr_lua_new_handle(lua, DOCUMENT_TYPE, sizeof(json_t *), release_document);
}

void nmr_lua_convert_document(lua_State *lua, json_t **document) {
    if (*document == NULL) {
        nmr_lua_raise(lua, "out of memory");
    }
    push_value(lua, *document);
    json_decref(*document);
    *document = NULL;
    lua_remove(lua, -2);
}

static void append_slot(lua_State *lua, int list, size_t index, const char *text) {
    if (text == NULL) {
        lua_getfield(lua, LUA_REGISTRYINDEX, DEAD);
    } else {
        lua_pushstring(lua, text);
    }
    lua_rawseti(lua, list, (lua_Integer)index + 1);
}

void nmr_lua_push_slots(lua_State *lua, const nmr_slot *slots, size_t count) {
    lua_newtable(lua);
    int values = lua_gettop(lua);
    lua_newtable(lua);
    for (size_t i = 0; i < count; i++) {
        append_slot(lua, values, i, slots[i].value);
        append_slot(lua, values + 1, i, slots[i].name);
    }
    attach(lua, NAMES, values);
}
