/* Loads an nmethod for a script, and tells what is known of it without a run. */
#include "scenarios/lua/method.h"

#include "scenarios/lua/convert.h"
#include "scenarios/lua/sandbox.h"

/* What a method costs the budget. Its true size would differ between hosts. */
enum {
    LOAD_STEPS = 50000,
    METHOD_BYTES = 512 << 10,
};

static const char METHOD_TYPE[] = "nmr.method";

nmr_lua_method *nmr_lua_check_method(lua_State *lua, int index) {
    return luaL_checkudata(lua, index, METHOD_TYPE);
}

bool nmr_lua_method_list(nmr_lua_method *method, nmr_error *error) {
    return method->lines != NULL || nmr_replay_listing(method->replay, NMR_SYNTAX_ATT,
                                                       &method->lines, &method->line_count, error);
}

static int release_method(lua_State *lua) {
    nmr_lua_method *method = lua_touserdata(lua, 1);
    if (method->replay != NULL) {
        nmr_replay_close(method->replay);
    }
    if (method->nmethod != NULL) {
        nmr_nmethod_free(method->nmethod);
    }
    nmr_lua_sandbox(lua)->budget.bytes -= METHOD_BYTES;
    return 0;
}

static nmr_nmethod *select_nmethod(lua_State *lua, const char *path, int options, size_t *matches,
                                   nmr_error *error) {
    nmr_selector selector = {
        .method = nmr_lua_get_string(lua, options, "method"),
        .by_id = nmr_lua_get_boolean(lua, options, "id"),
        .id = nmr_lua_get_integer(lua, options, "id"),
        .by_index = nmr_lua_get_boolean(lua, options, "index"),
        .index = (size_t)nmr_lua_get_integer(lua, options, "index"),
    };
    nmr_program *program = nmr_lua_get_boolean(lua, options, "raw")
                               ? nmr_program_open_raw(path, error)
                               : nmr_program_open(path, error);
    if (program == NULL) {
        return NULL;
    }
    nmr_nmethod *nmethod = nmr_program_select(program, &selector, matches, error);
    nmr_program_close(program);
    return nmethod;
}

static void push_info(lua_State *lua, const nmr_nmethod_info *info) {
    lua_newtable(lua);
    nmr_lua_set_integer(lua, "index", (int64_t)info->index);
    if (info->id >= 0) {
        nmr_lua_set_integer(lua, "id", info->id);
    }
    nmr_lua_set_string(lua, "method", info->method);
    nmr_lua_set_string(lua, "signature", info->signature);
    nmr_lua_set_string(lua, "compiler", nmr_compiler_name(info->compiler));
    nmr_lua_set_boolean(lua, "osr", info->osr);
    nmr_lua_set_boolean(lua, "complete", info->complete);
    nmr_lua_set_address(lua, "address", info->address);
    nmr_lua_set_integer(lua, "size", info->code_size);
}

/* host.load_method(path, options) gives a handle and a description. */
static int load_method(lua_State *lua) {
    nmr_sandbox *sandbox = nmr_lua_sandbox(lua);
    const char *path = luaL_checkstring(lua, 1);
    nmr_budget_charge(lua, LOAD_STEPS);
    nmr_replay_options options = sandbox->options->replay;
    options.signature = nmr_lua_get_string(lua, 2, "sig");
    options.vm = nmr_lua_get_strings(lua, 2, "vm", &options.vm_count);

    nmr_lua_method *method = nmr_lua_new_handle(lua, METHOD_TYPE, sizeof *method, release_method);
    sandbox->budget.bytes += METHOD_BYTES;
    /* The replay may point into the options. */
    lua_createtable(lua, 2, 0);
    lua_pushvalue(lua, 2);
    lua_rawseti(lua, -2, 1);
    lua_pushvalue(lua, -3);
    lua_rawseti(lua, -2, 2);
    lua_setiuservalue(lua, -2, 1);

    nmr_error error = {0};
    size_t matches = 0;
    method->nmethod = select_nmethod(lua, path, 2, &matches, &error);
    if (method->nmethod != NULL) {
        method->replay = nmr_replay_open(method->nmethod, &options, &error);
    }
    if (method->replay == NULL) {
        return nmr_lua_raise_error(lua, &error);
    }
    const nmr_nmethod_info *info = nmr_nmethod_describe(method->nmethod);
    if (matches > 1) {
        const char *notice =
            lua_pushfstring(lua, "%s: %I nmethods match; took %s at index %I", path,
                            (lua_Integer)matches, info->method, (lua_Integer)info->index);
        sandbox->listener->notice(sandbox->listener->context, notice);
        lua_pop(lua, 1);
    }
    push_info(lua, info);
    return 2;
}

/* host.listing(method) */
static int listing(lua_State *lua) {
    nmr_lua_method *method = nmr_lua_check_method(lua, 1);
    nmr_error error = {0};
    if (!nmr_lua_method_list(method, &error)) {
        return nmr_lua_raise_error(lua, &error);
    }
    lua_newtable(lua);
    for (size_t i = 0; i < method->line_count; i++) {
        const nmr_line *line = &method->lines[i];
        lua_newtable(lua);
        nmr_lua_set_integer(lua, "offset", line->offset);
        nmr_lua_set_integer(lua, "size", line->size);
        nmr_lua_set_string(lua, "text", line->text);
        nmr_lua_set_string(lua, "label", line->label);
        nmr_lua_set_string(lua, "block", line->block);
        nmr_lua_set_strings(lua, "notes", line->notes, line->note_count);
        if (line->position.method != NULL) {
            nmr_lua_set_string(lua, "method", line->position.method);
            nmr_lua_set_integer(lua, "bci", line->position.bci);
        }
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* host.settings(method) */
static int settings(lua_State *lua) {
    const nmr_setting *items = NULL;
    size_t count = nmr_replay_settings(nmr_lua_check_method(lua, 1)->replay, &items);
    lua_newtable(lua);
    for (size_t i = 0; i < count; i++) {
        nmr_lua_set_string(lua, items[i].key, items[i].value);
    }
    return 1;
}

const luaL_Reg nmr_lua_method_functions[] = {
    {"load_method", load_method},
    {"listing", listing},
    {"settings", settings},
    {NULL, NULL},
};
