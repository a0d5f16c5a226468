/* Counts a script's steps and memory, and decides when its garbage is collected. */
#include "scenarios/lua/budget.h"

#include <stdlib.h>

#include "scenarios/lua/sandbox.h"
#include "scenarios/lua/script.h"

#define MEMORY_LIMIT ((size_t)NMR_SCRIPT_MEMORY_MIB << 20U)
/* The limit is checked between instructions, where the line is known. Within one, this holds. */
#define MEMORY_CEILING (3 * MEMORY_LIMIT)
#define FIRST_COLLECTION ((size_t)16 << 20U)

enum {
    LONG_STRING_BYTES = 256, /* Lua never shares a string this long, so its cost is fixed */
    STRING_BYTES_PER_STEP = 32,
};

static const char METATABLES[] = "nmr.metatables";

typedef union block_header {
    uint64_t serial;
    max_align_t alignment;
} block_header;

static void take_steps(nmr_budget *budget, uint64_t steps) {
    budget->steps -= steps < budget->steps ? steps : budget->steps;
}

/* For a new block, Lua passes the type of the object in place of the old size. */
static void note_new_block(nmr_budget *budget, block_header *header, size_t type, size_t size) {
    bool has_identity = type == LUA_TTABLE || type == LUA_TFUNCTION || type == LUA_TTHREAD;
    header->serial = has_identity ? ++budget->objects : 0;
    if (type == LUA_TSTRING && size >= LONG_STRING_BYTES) {
        take_steps(budget, size / STRING_BYTES_PER_STEP);
    }
}

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    nmr_budget *budget = context;
    block_header *header = block == NULL ? NULL : (block_header *)block - 1;
    size_t held = block == NULL ? 0 : old_size + sizeof(block_header);
    if (size == 0) {
        budget->bytes -= held;
        free(header);
        return NULL;
    }
    if (size > held && (size > MEMORY_CEILING || budget->bytes - held + size > MEMORY_CEILING)) {
        if (budget->shortage == NMR_SHORTAGE_NONE) {
            budget->shortage = NMR_SHORTAGE_MEMORY;
        }
        return NULL;
    }
    header = realloc(header, size + sizeof(block_header));
    if (header == NULL) {
        return NULL;
    }
    budget->bytes += size + sizeof(block_header) - held;
    if (block == NULL) {
        note_new_block(budget, header, old_size, size);
    }
    return header + 1;
}

uint64_t nmr_budget_serial(lua_State *lua, int index) {
    const block_header *block = NULL;
    if (lua_isthread(lua, index)) {
        block = lua_getextraspace(lua_tothread(lua, index));
    } else if (lua_iscfunction(lua, index)) {
        /* Without upvalues, a C function is a bare address. */
        if (lua_getupvalue(lua, index, 1) != NULL) {
            lua_pop(lua, 1);
            block = lua_topointer(lua, index);
        }
    } else if (lua_istable(lua, index) || lua_isfunction(lua, index)) {
        block = lua_topointer(lua, index);
    }
    return block == NULL ? 0 : block[-1].serial;
}

/*
 * A weak table would show when the collector ran. So each metatable of a script is known here, and
 * lacks its __mode for the length of a collection. `strengthened` keeps the modes meanwhile.
 */
static void hide_modes(lua_State *lua, int metatables, int strengthened) {
    lua_pushnil(lua);
    while (lua_next(lua, metatables) != 0) {
        lua_pop(lua, 1);
        int metatable = lua_gettop(lua);
        lua_pushliteral(lua, "__mode");
        if (lua_rawget(lua, metatable) == LUA_TSTRING) {
            lua_pushvalue(lua, metatable);
            lua_insert(lua, -2);
            lua_rawset(lua, strengthened);
            lua_pushliteral(lua, "__mode");
            lua_pushboolean(lua, false);
            lua_rawset(lua, metatable);
        }
        lua_settop(lua, metatable);
    }
}

static void restore_modes(lua_State *lua, int strengthened) {
    lua_pushnil(lua);
    while (lua_next(lua, strengthened) != 0) {
        lua_pushliteral(lua, "__mode");
        lua_insert(lua, -2);
        lua_rawset(lua, -3);
    }
}

void nmr_budget_collect(lua_State *lua) {
    nmr_budget *budget = &nmr_lua_sandbox(lua)->budget;
    int top = lua_gettop(lua);
    /* This table is made at no fixed moment, so it must not take a number. */
    uint64_t objects = budget->objects;
    lua_getfield(lua, LUA_REGISTRYINDEX, METATABLES);
    lua_newtable(lua);
    budget->objects = objects;
    hide_modes(lua, top + 1, top + 2);
    lua_gc(lua, LUA_GCCOLLECT, 0);
    restore_modes(lua, top + 2);
    lua_settop(lua, top);

    size_t live = budget->bytes;
    size_t room = live < MEMORY_LIMIT / 2 ? live : MEMORY_LIMIT / 4;
    budget->collect_at = live + (room > FIRST_COLLECTION ? room : FIRST_COLLECTION);
}

static void stop(lua_State *lua, nmr_budget *budget, nmr_shortage shortage) {
    if (budget->shortage == NMR_SHORTAGE_NONE) {
        budget->shortage = shortage;
    }
    if (budget->ran_out_at.file == NULL) {
        budget->ran_out_at = nmr_script_here(lua);
    }
    lua_pushliteral(lua, "out of budget");
    lua_error(lua);
}

void nmr_budget_charge(lua_State *lua, uint64_t steps) {
    nmr_budget *budget = &nmr_lua_sandbox(lua)->budget;
    if (budget->steps < steps || budget->shortage != NMR_SHORTAGE_NONE) {
        take_steps(budget, steps);
        stop(lua, budget, NMR_SHORTAGE_STEPS);
    }
    budget->steps -= steps;
    if (budget->bytes > budget->collect_at) {
        nmr_budget_collect(lua);
        if (budget->bytes > MEMORY_LIMIT) {
            stop(lua, budget, NMR_SHORTAGE_MEMORY);
        }
    }
}

static void before_instruction(lua_State *lua, lua_Debug *activation) {
    (void)activation;
    nmr_budget_charge(lua, 1);
}

lua_State *nmr_budget_new_state(nmr_budget *budget) {
    *budget = (nmr_budget){.steps = UINT64_MAX, .collect_at = FIRST_COLLECTION};
    lua_State *lua = lua_newstate(allocate, budget);
    if (lua != NULL) {
        lua_gc(lua, LUA_GCSTOP, 0);
    }
    return lua;
}

void nmr_budget_enforce(lua_State *lua) {
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushliteral(lua, "k");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
    lua_setfield(lua, LUA_REGISTRYINDEX, METATABLES);
    /* Each coroutine inherits the hook with a count of its own, so only a count of 1 is exact. */
    lua_sethook(lua, before_instruction, LUA_MASKCOUNT, 1);
}

/* host.charge(steps) */
static int charge(lua_State *lua) {
    lua_Number steps = luaL_checknumber(lua, 1);
    if (steps > 0) {
        nmr_budget_charge(lua, steps < (lua_Number)INT64_MAX ? (uint64_t)steps : INT64_MAX);
    }
    return 0;
}

/* host.reserve(bytes) stops the script, at its line, before one allocation passes the limit. */
static int reserve(lua_State *lua) {
    if (luaL_checknumber(lua, 1) > (lua_Number)MEMORY_LIMIT) {
        stop(lua, &nmr_lua_sandbox(lua)->budget, NMR_SHORTAGE_MEMORY);
    }
    return 0;
}

/* host.note_metatable(metatable) */
static int note_metatable(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_getfield(lua, LUA_REGISTRYINDEX, METATABLES);
    lua_pushvalue(lua, 1);
    lua_pushboolean(lua, true);
    lua_rawset(lua, -3);
    return 0;
}

const luaL_Reg nmr_lua_budget_functions[] = {
    {"charge", charge},
    {"reserve", reserve},
    {"note_metatable", note_metatable},
    {NULL, NULL},
};
