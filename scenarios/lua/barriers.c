/* Drives the barriers of a method for a script. */
#include "nmreplay/barriers.h"

#include "scenarios/json/json.h"
#include "scenarios/lua/convert.h"
#include "scenarios/lua/document.h"
#include "scenarios/lua/method.h"
#include "scenarios/lua/run.h"
#include "scenarios/lua/sandbox.h"

enum {
    RUN_STEPS = 500,
};

/* The arguments of host.barriers, of which the first two are as for host.run. */
enum {
    METHOD = 1,
    CASE,
};

/* host.barriers(method, case) gives the report's JSON as tables. */
static int barriers(lua_State *lua) {
    nmr_lua_method *method = nmr_lua_check_method(lua, METHOD);
    luaL_checktype(lua, CASE, LUA_TTABLE);
    nmr_case input = nmr_lua_read_case(lua);
    input.max_instructions = (uint64_t)nmr_lua_get_integer(lua, CASE, "max_instructions");
    const nmr_barrier_options options = {
        .input = &input,
        .skipped_rules = NMR_ALL_RULES & ~(uint32_t)nmr_lua_get_integer(lua, CASE, "rules"),
    };
    json_t **document = nmr_lua_hold_document(lua);
    nmr_error error = {0};
    nmr_barrier_report *report = nmr_replay_barriers(method->replay, &options, &error);
    if (report == NULL) {
        return nmr_lua_raise_error(lua, &error);
    }
    const uint64_t runs = report->runs;
    *document = nmr_json_barriers(report);
    nmr_barrier_report_free(report);
    nmr_lua_convert_document(lua, document);
    nmr_budget_charge(lua, runs * RUN_STEPS);
    return 1;
}

const luaL_Reg nmr_lua_barrier_functions[] = {
    {"barriers", barriers},
    {NULL, NULL},
};
