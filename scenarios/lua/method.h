/* The handle behind a method that a script has loaded. */
#ifndef NMR_SCENARIOS_LUA_METHOD_H
#define NMR_SCENARIOS_LUA_METHOD_H

#include <stdbool.h>
#include <stddef.h>

#include <lua.h>

#include "nmreplay/inspect.h"
#include "nmreplay/replay.h"

typedef struct nmr_lua_method {
    nmr_nmethod *nmethod;
    nmr_replay *replay;
    const nmr_line *lines; /* NULL until nmr_lua_method_list has succeeded */
    size_t line_count;
    bool running;
} nmr_lua_method;

nmr_lua_method *nmr_lua_check_method(lua_State *lua, int index);
bool nmr_lua_method_list(nmr_lua_method *method, nmr_error *error);

#endif
