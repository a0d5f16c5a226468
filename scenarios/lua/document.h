/* JSON documents as Lua tables, so that a script sees the very keys that --json prints. */
#ifndef NMR_SCENARIOS_LUA_DOCUMENT_H
#define NMR_SCENARIOS_LUA_DOCUMENT_H

#include <stddef.h>

#include <jansson.h>
#include <lua.h>

#include "nmreplay/result.h"

/*
 * Sets four keys of the table on top of the stack, which api/record.lua completes:
 *   dead      stands for null in an array
 *   object    the metatable of every object
 *   nulls     for an object, the set of its keys that were null
 *   names     for a list of slots, the same list by name
 */
void nmr_lua_share_document_tables(lua_State *lua);

/* Pushes an owner for a document that is about to be made, so that no error can leak it. */
json_t **nmr_lua_hold_document(lua_State *lua);

/* Replaces the owner, on top of the stack, with the tables. */
void nmr_lua_convert_document(lua_State *lua, json_t **document);

/* A list of slots, like those of a frame. */
void nmr_lua_push_slots(lua_State *lua, const nmr_slot *slots, size_t count);

#endif
