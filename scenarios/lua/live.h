/* The handle through which a script's function reads and changes a run in progress. */
#ifndef NMR_SCENARIOS_LUA_LIVE_H
#define NMR_SCENARIOS_LUA_LIVE_H

#include <lua.h>

#include "nmreplay/event.h"

/* Both are NULL outside a callback. */
typedef struct nmr_lua_live {
    nmr_run *run;
    const nmr_event *event;
} nmr_lua_live;

nmr_lua_live *nmr_lua_new_live(lua_State *lua);

#endif
