/* The handle behind a run's result, and the latest of them, which a failure shows. */
#include "scenarios/lua/result.h"

#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "scenarios/json/json.h"
#include "scenarios/lua/document.h"
#include "scenarios/lua/method.h"
#include "scenarios/lua/sandbox.h"

/* What a result costs the budget. Its true size would differ between hosts. */
enum {
    RESULT_BYTES = 16 << 10,
    BYTES_PER_CHARACTER = 16,
};

static const char RESULT_TYPE[] = "nmr.result";
static const char LATEST_RUN[] = "nmr.latest_run";

static int release_result(lua_State *lua) {
    nmr_lua_result *handle = lua_touserdata(lua, 1);
    if (handle->result != NULL) {
        nmr_result_free(handle->result);
    }
    nmr_lua_sandbox(lua)->budget.bytes -= handle->bytes;
    return 0;
}

nmr_lua_result *nmr_lua_new_result(lua_State *lua, int method) {
    nmr_lua_result *handle = nmr_lua_new_handle(lua, RESULT_TYPE, sizeof *handle, release_result);
    lua_pushvalue(lua, method);
    lua_setiuservalue(lua, -2, 1);
    return handle;
}

void nmr_lua_keep_result(lua_State *lua, nmr_lua_result *handle, nmr_result *result) {
    handle->result = result;
    handle->bytes = RESULT_BYTES + result->reproducer.schedule_count * BYTES_PER_CHARACTER;
    for (size_t i = 0; i < result->arg_count; i++) {
        handle->bytes +=
            result->args[i] == NULL ? 0 : strlen(result->args[i]) * BYTES_PER_CHARACTER;
    }
    nmr_lua_sandbox(lua)->budget.bytes += handle->bytes;
}

nmr_result *nmr_lua_test_result(lua_State *lua, int index) {
    const nmr_lua_result *handle = luaL_testudata(lua, index, RESULT_TYPE);
    return handle == NULL ? NULL : handle->result;
}

void nmr_lua_push_latest_run(lua_State *lua) {
    lua_getfield(lua, LUA_REGISTRYINDEX, LATEST_RUN);
}

void nmr_lua_set_latest_run(lua_State *lua, int index) {
    lua_pushvalue(lua, index);
    lua_setfield(lua, LUA_REGISTRYINDEX, LATEST_RUN);
}

static const char *describe_ending(nmr_arena *arena, const nmr_lua_result *handle) {
    const nmr_result *result = handle->result;
    nmr_buffer text = {.arena = arena};
    nmr_buffer_add(&text, result == NULL ? "stopped" : nmr_outcome_name(result->outcome));
    if (result != NULL && result->trap != NULL) {
        nmr_buffer_format(&text, " %s", result->trap->reason);
    } else if (result != NULL && result->exception != NULL) {
        nmr_buffer_format(&text, " %s", result->exception);
    }
    uint64_t instructions = result == NULL ? handle->instructions : result->instructions;
    nmr_buffer_format(&text, " at +0x%" PRIx32 " after %" PRIu64 " instruction%s",
                      result == NULL ? handle->offset : result->offset, instructions,
                      instructions == 1 ? "" : "s");
    return nmr_buffer_string(&text);
}

bool nmr_lua_describe_latest_run(lua_State *lua, nmr_last_run *description) {
    nmr_lua_push_latest_run(lua);
    const nmr_lua_result *handle = luaL_testudata(lua, -1, RESULT_TYPE);
    if (handle == NULL || (handle->result == NULL && !handle->called_back)) {
        return false;
    }
    lua_getiuservalue(lua, -1, 1);
    nmr_lua_method *method = nmr_lua_check_method(lua, -1);
    const nmr_result *result = handle->result;
    *description = (nmr_last_run){
        .method = nmr_nmethod_describe(method->nmethod)->method,
        .ending = lua_pushstring(lua, describe_ending(nmr_lua_scratch(lua), handle)),
        .reason = result == NULL ? NULL : result->message,
    };
    const uint32_t *offsets = result == NULL ? &handle->offset : result->recent;
    size_t count = result == NULL ? 1 : result->recent_count;
    /* The failure is worth reporting even without a listing. */
    nmr_error ignored = {0};
    for (size_t i = 0; i < count && nmr_lua_method_list(method, &ignored); i++) {
        const nmr_line *line = nmr_line_at(method->lines, method->line_count, offsets[i]);
        if (line != NULL) {
            description->instructions[description->instruction_count++] = line;
        }
    }
    return true;
}

static nmr_result *check_result(lua_State *lua) {
    nmr_result *result = nmr_lua_test_result(lua, 1);
    luaL_argcheck(lua, result != NULL, 1, "not the result of a run");
    return result;
}

/* host.result_document(result) gives its JSON as tables. */
static int result_document(lua_State *lua) {
    const nmr_result *result = check_result(lua);
    json_t **document = nmr_lua_hold_document(lua);
    *document = nmr_json_result(result);
    nmr_lua_convert_document(lua, document);
    return 1;
}

/* host.result_get(result, place) */
static int result_get(lua_State *lua) {
    nmr_error error = {0};
    const char *value = nmr_result_get(check_result(lua), luaL_checkstring(lua, 2), &error);
    if (value == NULL) {
        return nmr_lua_raise_error(lua, &error);
    }
    lua_pushstring(lua, value);
    return 1;
}

const luaL_Reg nmr_lua_result_functions[] = {
    {"result_document", result_document},
    {"result_get", result_get},
    {NULL, NULL},
};
