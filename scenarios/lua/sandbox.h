/*
 * The state of one script, and the `host` functions on which the Lua half of the API (api/) is
 * built. Scripts never see a host function or a userdata.
 *
 * A Lua error is a longjmp. So C memory that is held across a call into Lua belongs to a userdata
 * or to an arena of the sandbox, and the library calls back into Lua only under lua_pcall.
 */
#ifndef NMR_SCENARIOS_LUA_SANDBOX_H
#define NMR_SCENARIOS_LUA_SANDBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <lauxlib.h>
#include <lua.h>

#include "base/arena.h"
#include "nmreplay/scenario.h"
#include "scenarios/lua/budget.h"

/* Lua shortens a long path in its messages, so each script is remembered in both forms. */
typedef struct nmr_script {
    const char *path;
    const char *short_path;
} nmr_script;

typedef struct nmr_sandbox {
    const nmr_scenario_options *options;
    const nmr_scenario_listener *listener;
    const char *path;
    nmr_budget budget;
    nmr_arena arena;   /* lives as long as the sandbox */
    nmr_arena scratch; /* reset by nmr_lua_scratch */
    NMR_ARRAY(nmr_script) scripts;
    nmr_script_position raised_at; /* of the latest error that no script caught */
} nmr_sandbox;

/* A module of api/, which the build embeds. The table ends with a NULL name. */
typedef struct nmr_embedded_module {
    const char *name;
    const unsigned char *text;
    size_t size;
} nmr_embedded_module;

extern const nmr_embedded_module nmr_lua_modules[];

nmr_sandbox *nmr_lua_sandbox(lua_State *lua);

/* An empty arena, good until the next call of this or of a script's function. */
nmr_arena *nmr_lua_scratch(lua_State *lua);

/* Pushes a zeroed userdata with one user value. `release` frees what it comes to hold. */
void *nmr_lua_new_handle(lua_State *lua, const char *type, size_t size, lua_CFunction release);

/* Raises a message, or an error of the library, at the script's current line. Neither returns. */
int nmr_lua_raise(lua_State *lua, const char *message);
int nmr_lua_raise_error(lua_State *lua, const nmr_error *error);

/* The `host` table is the union of these. */
extern const luaL_Reg nmr_lua_budget_functions[];
extern const luaL_Reg nmr_lua_order_functions[];
extern const luaL_Reg nmr_lua_pattern_functions[];
extern const luaL_Reg nmr_lua_script_functions[];
extern const luaL_Reg nmr_lua_verdict_functions[];
extern const luaL_Reg nmr_lua_value_functions[];
extern const luaL_Reg nmr_lua_method_functions[];
extern const luaL_Reg nmr_lua_run_functions[];
extern const luaL_Reg nmr_lua_result_functions[];
extern const luaL_Reg nmr_lua_live_functions[];
extern const luaL_Reg nmr_lua_barrier_functions[];

#endif
