/* The handle behind a run's result, and the latest of them, which a failure shows. */
#ifndef NMR_SCENARIOS_LUA_RESULT_H
#define NMR_SCENARIOS_LUA_RESULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <lua.h>

#include "nmreplay/scenario.h"

typedef struct nmr_lua_result {
    nmr_result *result; /* NULL while it runs, and for good when a script stopped it */
    size_t bytes;       /* that the budget counts for it */
    bool called_back;   /* a script's function was called, at the two below */
    uint32_t offset;
    uint64_t instructions;
} nmr_lua_result;

/* Pushes a handle with no result yet, which keeps the method at `method` alive. */
nmr_lua_result *nmr_lua_new_result(lua_State *lua, int method);
void nmr_lua_keep_result(lua_State *lua, nmr_lua_result *handle, nmr_result *result);

/* The result of a finished run, or NULL when the value is no such handle. */
nmr_result *nmr_lua_test_result(lua_State *lua, int index);

/* The latest run is a handle or nil. */
void nmr_lua_push_latest_run(lua_State *lua);
void nmr_lua_set_latest_run(lua_State *lua, int index);

/* The description lives as long as the values that this leaves on the stack. */
bool nmr_lua_describe_latest_run(lua_State *lua, nmr_last_run *description);

#endif
