/* Script files: loading them, the paths that they name, and positions in them. */
#include "scenarios/lua/script.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "scenarios/lua/sandbox.h"

enum {
    MAX_SEARCHED_FRAMES = 4096,
    SCRIPT_BYTES_PER_STEP = 4,
};

static const nmr_script *script_of(const nmr_sandbox *sandbox, const char *path) {
    for (size_t i = 0; i < sandbox->scripts.count; i++) {
        if (strcmp(sandbox->scripts.items[i].path, path) == 0) {
            return &sandbox->scripts.items[i];
        }
    }
    return NULL;
}

static const nmr_script *innermost_script(lua_State *lua, uint64_t *line) {
    lua_Debug frame;
    for (int level = 0; level < MAX_SEARCHED_FRAMES && lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        const nmr_script *script =
            frame.source[0] == '@' ? script_of(nmr_lua_sandbox(lua), frame.source + 1) : NULL;
        if (script != NULL && frame.currentline > 0) {
            *line = (uint64_t)frame.currentline;
            return script;
        }
    }
    return NULL;
}

nmr_script_position nmr_script_here(lua_State *lua) {
    nmr_script_position position = {0};
    const nmr_script *script = innermost_script(lua, &position.line);
    position.file = script == NULL ? NULL : script->path;
    return position;
}

static bool take_position(nmr_text *message, const char *file, uint64_t *line) {
    nmr_text rest = *message;
    if (nmr_text_take(&rest, file) && nmr_text_take(&rest, ":") &&
        nmr_text_take_digits(&rest, 10, line) && nmr_text_take(&rest, ": ")) {
        *message = rest;
        return true;
    }
    return false;
}

static bool take_script_position(const nmr_sandbox *sandbox, nmr_text *message,
                                 nmr_script_position *position) {
    uint64_t line = 0;
    for (size_t i = 0; i < sandbox->scripts.count; i++) {
        const nmr_script *script = &sandbox->scripts.items[i];
        if (take_position(message, script->short_path, &line)) {
            *position = (nmr_script_position){.file = script->path, .line = line};
            return true;
        }
    }
    /* A line of the API, whose modules all have this name, means nothing to the script's author. */
    return take_position(message, "[nmr]", &line);
}

const char *nmr_script_locate(lua_State *lua, const char *message, nmr_script_position *position) {
    nmr_text text = nmr_text_of(message);
    while (take_script_position(nmr_lua_sandbox(lua), &text, position)) {
        /* An error that was passed on has several, and the last is where it began. */
    }
    return text.data;
}

int nmr_lua_raise(lua_State *lua, const char *message) {
    uint64_t line = 0;
    const nmr_script *script = innermost_script(lua, &line);
    if (script == NULL) {
        lua_pushstring(lua, message);
    } else {
        lua_pushfstring(lua, "%s:%I: %s", script->short_path, (lua_Integer)line, message);
    }
    return lua_error(lua);
}

int nmr_lua_raise_error(lua_State *lua, const nmr_error *error) {
    if (error->file[0] == '\0') {
        return nmr_lua_raise(lua, error->message);
    }
    if (error->line == 0) {
        return nmr_lua_raise(lua, lua_pushfstring(lua, "%s: %s", error->file, error->message));
    }
    return nmr_lua_raise(lua, lua_pushfstring(lua, "%s:%I: %s", error->file,
                                              (lua_Integer)error->line, error->message));
}

/* host.raise(message) */
static int raise_message(lua_State *lua) {
    return nmr_lua_raise(lua, luaL_checkstring(lua, 1));
}

/* host.where() gives the file and line of the innermost script. */
static int where(lua_State *lua) {
    nmr_script_position position = nmr_script_here(lua);
    lua_pushstring(lua, position.file);
    lua_pushinteger(lua, (lua_Integer)position.line);
    return 2;
}

static int call_upvalue(lua_State *lua) {
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
    return lua_gettop(lua);
}

/* host.keep_caller(function) wraps it in C: a tail call of Lua code would hide the calling script.
 */
static int keep_caller(lua_State *lua) {
    lua_settop(lua, 1);
    lua_pushcclosure(lua, call_upvalue, 1);
    return 1;
}

/* host.resolve(path) finds a file from the calling script, or from the working folder before one
 * runs. A pipe or a device might never end, and is refused. */
static int resolve(lua_State *lua) {
    size_t length = 0;
    const char *path = luaL_checklstring(lua, 1, &length);
    if (length != strlen(path)) {
        return nmr_lua_raise(lua, "a path cannot hold a zero byte");
    }
    const char *caller = nmr_script_here(lua).file;
    const char *slash = caller == NULL ? NULL : strrchr(caller, '/');
    if (path[0] != '/' && slash != NULL) {
        lua_pushlstring(lua, caller, (size_t)(slash - caller) + 1);
    } else {
        /* To the readers, a bare "-" is standard input. */
        lua_pushstring(lua, strcmp(path, "-") == 0 ? "./" : "");
    }
    lua_pushvalue(lua, 1);
    lua_concat(lua, 2);
    path = lua_tostring(lua, -1);

    struct stat status;
    const char *problem = stat(path, &status) != 0   ? strerror(errno)
                          : !S_ISREG(status.st_mode) ? "not a regular file"
                                                     : NULL;
    if (problem != NULL) {
        return nmr_lua_raise(lua, lua_pushfstring(lua, "cannot open %s: %s", path, problem));
    }
    /* The second result is the same for every spelling of the path. It is only ever compared. */
    lua_pushfstring(lua, "%I:%I", (lua_Integer)status.st_dev, (lua_Integer)status.st_ino);
    return 2;
}

static void remember_script(lua_State *lua, const char *path) {
    nmr_sandbox *sandbox = nmr_lua_sandbox(lua);
    if (script_of(sandbox, path) != NULL) {
        return;
    }
    if (luaL_loadbufferx(lua, "", 0, lua_pushfstring(lua, "@%s", path), "t") != LUA_OK) {
        lua_error(lua);
    }
    lua_Debug empty_chunk;
    lua_getinfo(lua, ">S", &empty_chunk);
    lua_pop(lua, 1);
    nmr_script script = {
        .path = nmr_arena_string(&sandbox->arena, path),
        .short_path = nmr_arena_string(&sandbox->arena, empty_chunk.short_src),
    };
    if (sandbox->arena.failed || !NMR_PUSH(&sandbox->arena, sandbox->scripts, script)) {
        nmr_lua_raise(lua, "out of memory");
    }
}

/* host.load_script(path, environment) gives the script as a function. */
static int load_script(lua_State *lua) {
    const char *path = luaL_checkstring(lua, 1);
    luaL_checktype(lua, 2, LUA_TTABLE);
    remember_script(lua, path);
    struct stat status;
    if (stat(path, &status) == 0) {
        nmr_budget_charge(lua, (uint64_t)status.st_size / SCRIPT_BYTES_PER_STEP);
    }
    /* This skips a byte order mark and a first line that starts with `#`, and refuses bytecode. */
    if (luaL_loadfilex(lua, path, "t") != LUA_OK) {
        return lua_error(lua);
    }
    lua_pushvalue(lua, 2);
    lua_setupvalue(lua, -2, 1);
    return 1;
}

const luaL_Reg nmr_lua_script_functions[] = {
    {"raise", raise_message},     {"where", where},
    {"keep_caller", keep_caller}, {"resolve", resolve},
    {"load_script", load_script}, {NULL, NULL},
};
