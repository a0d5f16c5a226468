/* Between the library's structures and plain Lua tables. */
#ifndef NMR_SCENARIOS_LUA_CONVERT_H
#define NMR_SCENARIOS_LUA_CONVERT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <lua.h>

#include "nmreplay/event.h"

/* Each sets a key of the table on top of the stack. A NULL string leaves the key out. */
void nmr_lua_set_string(lua_State *lua, const char *key, const char *value);
void nmr_lua_set_integer(lua_State *lua, const char *key, int64_t value);
void nmr_lua_set_boolean(lua_State *lua, const char *key, bool value);
void nmr_lua_set_address(lua_State *lua, const char *key, uint64_t address);
void nmr_lua_set_strings(lua_State *lua, const char *key, const char *const *values, size_t count);

/* Each reads a key of a table that the API has checked. What is absent is NULL, 0 or false. */
const char *nmr_lua_get_string(lua_State *lua, int table, const char *key);
int64_t nmr_lua_get_integer(lua_State *lua, int table, const char *key);
bool nmr_lua_get_boolean(lua_State *lua, int table, const char *key);
/* The array is a userdata, which is left on the stack. */
const char *const *nmr_lua_get_strings(lua_State *lua, int table, const char *key, size_t *count);

void nmr_lua_push_event(lua_State *lua, nmr_run *run, const nmr_event *event);

#endif
