/* Makes the Lua state for one script, and starts the API in it. */
#include "scenarios/lua/sandbox.h"

#include <string.h>

#include <lualib.h>

#include "base/error.h"
#include "scenarios/lua/convert.h"
#include "scenarios/lua/document.h"

/* The API runs with these as its globals. api/stdlib.lua chooses from them what scripts get. */
static const luaL_Reg LIBRARIES[] = {
    {LUA_GNAME, luaopen_base},       {LUA_COLIBNAME, luaopen_coroutine},
    {LUA_MATHLIBNAME, luaopen_math}, {LUA_STRLIBNAME, luaopen_string},
    {LUA_TABLIBNAME, luaopen_table}, {LUA_UTF8LIBNAME, luaopen_utf8},
};

static const luaL_Reg *const HOST_FUNCTIONS[] = {
    nmr_lua_budget_functions, nmr_lua_order_functions,   nmr_lua_pattern_functions,
    nmr_lua_script_functions, nmr_lua_verdict_functions, nmr_lua_value_functions,
    nmr_lua_method_functions, nmr_lua_run_functions,     nmr_lua_result_functions,
    nmr_lua_live_functions,   nmr_lua_barrier_functions,
};

static const char MODULES[] = "nmr.modules";

nmr_sandbox *nmr_lua_sandbox(lua_State *lua) {
    return *(nmr_sandbox **)lua_getextraspace(lua);
}

nmr_arena *nmr_lua_scratch(lua_State *lua) {
    nmr_arena *scratch = &nmr_lua_sandbox(lua)->scratch;
    nmr_arena_reset(scratch);
    return scratch;
}

void *nmr_lua_new_handle(lua_State *lua, const char *type, size_t size, lua_CFunction release) {
    void *handle = memset(lua_newuserdatauv(lua, size, 1), 0, size);
    if (luaL_newmetatable(lua, type) && release != NULL) {
        lua_pushcfunction(lua, release);
        lua_setfield(lua, -2, "__gc");
    }
    lua_setmetatable(lua, -2);
    return handle;
}

/* require(name), among the embedded modules and "host". */
static int require_module(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    lua_getfield(lua, LUA_REGISTRYINDEX, MODULES);
    if (lua_getfield(lua, 2, name) != LUA_TNIL) {
        return 1;
    }
    const nmr_embedded_module *module = nmr_lua_modules;
    while (module->name != NULL && strcmp(module->name, name) != 0) {
        module++;
    }
    luaL_argcheck(lua, module->name != NULL, 1, "no such module");
    if (luaL_loadbufferx(lua, (const char *)module->text, module->size, "=[nmr]", "t") != LUA_OK) {
        return lua_error(lua);
    }
    lua_call(lua, 0, 1);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, 2, name);
    return 1;
}

static void push_host(lua_State *lua, const nmr_sandbox *sandbox) {
    const nmr_scenario_options *options = sandbox->options;
    lua_newtable(lua);
    for (size_t i = 0; i < NMR_COUNT(HOST_FUNCTIONS); i++) {
        luaL_setfuncs(lua, HOST_FUNCTIONS[i], 0);
    }
    nmr_lua_set_string(lua, "script", sandbox->path);
    nmr_lua_set_string(lua, "filter", options->filter);
    nmr_lua_set_strings(lua, "defines", options->defines, options->define_count);
    nmr_lua_set_strings(lua, "vm", options->replay.vm, options->replay.vm_count);
    nmr_lua_set_strings(lua, "card_names", nmr_card_names, NMR_CARD_YOUNG + 1);
    nmr_lua_share_document_tables(lua);
    lua_newtable(lua);
    for (nmr_event_kind kind = 0; kind < NMR_EVENT_KIND_COUNT; kind++) {
        nmr_lua_set_integer(lua, nmr_event_name(kind), kind);
    }
    lua_setfield(lua, -2, "event_kinds");
}

static int start(lua_State *lua) {
    /* Not registered as loaded: Lua would search them, in no fixed order, to name a function. */
    for (size_t i = 0; i < NMR_COUNT(LIBRARIES); i++) {
        lua_pushcfunction(lua, LIBRARIES[i].func);
        lua_call(lua, 0, 1);
        lua_setglobal(lua, LIBRARIES[i].name);
    }
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, MODULES);
    push_host(lua, nmr_lua_sandbox(lua));
    lua_setfield(lua, -2, "host");
    lua_register(lua, "require", require_module);
    nmr_budget_enforce(lua);

    lua_pushcfunction(lua, require_module);
    lua_pushliteral(lua, "main");
    lua_call(lua, 1, 0);
    return 0;
}

bool nmr_scenario_run(const char *path, const nmr_scenario_options *options,
                      const nmr_scenario_listener *listener, nmr_error *error) {
    nmr_sandbox sandbox = {.options = options, .listener = listener, .path = path};
    lua_State *lua = nmr_budget_new_state(&sandbox.budget);
    if (lua == NULL) {
        return nmr_fail_memory(error);
    }
    *(nmr_sandbox **)lua_getextraspace(lua) = &sandbox;
    lua_pushcfunction(lua, start);
    bool started = lua_pcall(lua, 0, 0, 0) == LUA_OK;
    if (!started) {
        const char *cause = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "unknown";
        nmr_fail(error, NMR_ERROR_INTERNAL, "the scenario sandbox broke down: %s", cause);
    }
    lua_close(lua);
    nmr_arena_free(&sandbox.scratch);
    nmr_arena_free(&sandbox.arena);
    return started;
}
