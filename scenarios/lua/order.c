/* An order of table keys, and identities of objects, that owe nothing to addresses or hashes. */
#include <stdlib.h>
#include <string.h>

#include "scenarios/lua/sandbox.h"

enum {
    STEPS_PER_KEY = 8,
};

static const char BARE_FUNCTIONS[] = "nmr.bare_functions";

typedef enum key_rank {
    RANK_NUMBER,
    RANK_STRING,
    RANK_BOOLEAN,
    RANK_OBJECT,
} key_rank;

typedef struct sort_key {
    key_rank rank;
    lua_Number number;   /* orders numbers, as far as a float can tell them apart */
    lua_Integer integer; /* orders the rest of them, and booleans and objects */
    const char *string;
    size_t length;
    lua_Integer position; /* in the unsorted list */
} sort_key;

/* A bare C function gets its number when first asked. api/stdlib.lua asks for all, in order. */
static lua_Integer identity_of(lua_State *lua, int index) {
    index = lua_absindex(lua, index);
    lua_Integer serial = (lua_Integer)nmr_budget_serial(lua, index);
    if (serial != 0 || !lua_iscfunction(lua, index)) {
        return serial;
    }
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, BARE_FUNCTIONS);
    lua_pushvalue(lua, index);
    lua_rawget(lua, -2);
    serial = lua_tointeger(lua, -1);
    if (serial == 0) {
        serial = (lua_Integer)++nmr_lua_sandbox(lua)->budget.objects;
        lua_pushvalue(lua, index);
        lua_pushinteger(lua, serial);
        lua_rawset(lua, -4);
    }
    lua_pop(lua, 2);
    return serial;
}

static sort_key key_at(lua_State *lua, int index) {
    sort_key key = {.rank = RANK_OBJECT};
    switch (lua_type(lua, index)) {
    case LUA_TNUMBER:
        key.rank = RANK_NUMBER;
        key.number = lua_tonumber(lua, index);
        key.integer = lua_isinteger(lua, index) ? lua_tointeger(lua, index) : 0;
        break;
    case LUA_TSTRING:
        key.rank = RANK_STRING;
        key.string = lua_tolstring(lua, index, &key.length);
        break;
    case LUA_TBOOLEAN:
        key.rank = RANK_BOOLEAN;
        key.integer = lua_toboolean(lua, index);
        break;
    default:
        key.integer = identity_of(lua, index);
        break;
    }
    return key;
}

static int compare_keys(const void *first, const void *second) {
    const sort_key *left = first;
    const sort_key *right = second;
    if (left->rank != right->rank) {
        return left->rank < right->rank ? -1 : 1;
    }
    if (left->rank == RANK_STRING) {
        size_t shared = left->length < right->length ? left->length : right->length;
        int order = memcmp(left->string, right->string, shared);
        return order != 0 ? order : (left->length > right->length) - (left->length < right->length);
    }
    if (left->number != right->number) {
        return left->number < right->number ? -1 : 1;
    }
    return (left->integer > right->integer) - (left->integer < right->integer);
}

/* host.keys(table) lists its keys: numbers, strings, booleans, then objects as they were made. */
static int sorted_keys(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 1);
    lua_newtable(lua);
    size_t count = 0;
    lua_pushnil(lua);
    while (lua_next(lua, 1) != 0) {
        lua_copy(lua, -2, -1);
        lua_rawseti(lua, 2, (lua_Integer)++count);
    }
    nmr_budget_charge(lua, count * STEPS_PER_KEY);

    sort_key *keys = lua_newuserdatauv(lua, count * sizeof(sort_key), 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, 2, (lua_Integer)i + 1);
        keys[i] = key_at(lua, -1);
        keys[i].position = (lua_Integer)i + 1;
        lua_pop(lua, 1);
    }
    qsort(keys, count, sizeof(sort_key), compare_keys);
    lua_createtable(lua, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, 2, keys[i].position);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* host.precedes(key, other) */
static int precedes(lua_State *lua) {
    sort_key left = key_at(lua, 1);
    sort_key right = key_at(lua, 2);
    lua_pushboolean(lua, compare_keys(&left, &right) < 0);
    return 1;
}

/* host.identity(value) is 0 for a value that is no table, function or coroutine. */
static int identity(lua_State *lua) {
    luaL_checkany(lua, 1);
    lua_pushinteger(lua, identity_of(lua, 1));
    return 1;
}

/* host.metatable(value) looks past __metatable. */
static int raw_metatable(lua_State *lua) {
    luaL_checkany(lua, 1);
    if (!lua_getmetatable(lua, 1)) {
        lua_pushnil(lua);
    }
    return 1;
}

/* host.set_metatable(table, metatable) does so too. */
static int set_raw_metatable(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_checktype(lua, 2, LUA_TTABLE);
    lua_settop(lua, 2);
    lua_setmetatable(lua, 1);
    return 1;
}

const luaL_Reg nmr_lua_order_functions[] = {
    {"keys", sorted_keys},
    {"precedes", precedes},
    {"identity", identity},
    {"metatable", raw_metatable},
    {"set_metatable", set_raw_metatable},
    {NULL, NULL},
};
