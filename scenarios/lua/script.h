/* Script files: loading them, the paths that they name, and positions in them. */
#ifndef NMR_SCENARIOS_LUA_SCRIPT_H
#define NMR_SCENARIOS_LUA_SCRIPT_H

#include <lua.h>

#include "scenarios/lua/budget.h"

/* The line that the innermost script is executing. Frames of the API are passed over. */
nmr_script_position nmr_script_here(lua_State *lua);

/* Takes Lua's "file:line: " off a message. `position` changes only when the file is a script. */
const char *nmr_script_locate(lua_State *lua, const char *message, nmr_script_position *position);

#endif
