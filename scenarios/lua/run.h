/* The case that a script hands to the host. */
#ifndef NMR_SCENARIOS_LUA_RUN_H
#define NMR_SCENARIOS_LUA_RUN_H

#include <lua.h>

#include "nmreplay/case.h"

/* Reads the table at index 2. The case lives as long as the values that this leaves on the stack.
 */
nmr_case nmr_lua_read_case(lua_State *lua);

#endif
