/* Runs a test or a script's top level on a budget of its own, and reports how it ended. */
#include <string.h>

#include "scenarios/lua/result.h"
#include "scenarios/lua/sandbox.h"
#include "scenarios/lua/script.h"

enum {
    /* The top level pays this fraction of its tests' steps, so endless tests end too. */
    TESTS_PER_SCRIPT_BUDGET = 16,
};

const char *nmr_verdict_name(nmr_verdict verdict) {
    static const char *const NAMES[NMR_VERDICT_COUNT] = {
        [NMR_VERDICT_PASSED] = "passed",
        [NMR_VERDICT_FAILED] = "failed",
        [NMR_VERDICT_SKIPPED] = "skipped",
        [NMR_VERDICT_ERROR] = "error",
    };
    return NAMES[verdict];
}

static uint64_t step_limit(const nmr_sandbox *sandbox) {
    uint64_t steps = sandbox->options->max_steps;
    return steps == 0 ? NMR_DEFAULT_SCRIPT_STEPS : steps;
}

/* The message handler. It is C because Lua code would run here with the budget's hook off. */
static int note_position(lua_State *lua) {
    nmr_lua_sandbox(lua)->raised_at = nmr_script_here(lua);
    return 1;
}

/* The value stays on the stack, which keeps the text alive. */
static const char *raw_string(lua_State *lua, int table, const char *key) {
    lua_pushstring(lua, key);
    return lua_rawget(lua, table) == LUA_TSTRING ? lua_tostring(lua, -1) : NULL;
}

static void move_to(nmr_test_report *report, nmr_script_position position) {
    if (position.file != NULL) {
        report->file = position.file;
        report->line = position.line;
    }
}

/* A failure or a skip is raised as a table, which api/verdict.lua makes. */
static bool read_verdict(lua_State *lua, int raised, nmr_test_report *report) {
    const char *name = lua_istable(lua, raised) ? raw_string(lua, raised, "verdict") : NULL;
    if (name == NULL) {
        return false;
    }
    bool skipped = strcmp(name, nmr_verdict_name(NMR_VERDICT_SKIPPED)) == 0;
    report->verdict = skipped ? NMR_VERDICT_SKIPPED : NMR_VERDICT_FAILED;
    report->message = raw_string(lua, raised, "message");
    report->expected = raw_string(lua, raised, "expected");
    report->actual = raw_string(lua, raised, "actual");
    nmr_script_position position = {.file = raw_string(lua, raised, "file")};
    lua_pushliteral(lua, "line");
    lua_rawget(lua, raised);
    position.line = (uint64_t)lua_tointeger(lua, -1);
    move_to(report, position);
    return true;
}

static void read_error(lua_State *lua, int raised, nmr_test_report *report) {
    nmr_script_position position = nmr_lua_sandbox(lua)->raised_at;
    report->verdict = NMR_VERDICT_ERROR;
    if (lua_isstring(lua, raised)) {
        report->message = nmr_script_locate(lua, lua_tostring(lua, raised), &position);
    } else {
        report->message =
            lua_pushfstring(lua, "a %s value was raised as an error", luaL_typename(lua, raised));
    }
    move_to(report, position);
}

static void read_shortage(lua_State *lua, const nmr_budget *spent, nmr_test_report *report) {
    const nmr_sandbox *sandbox = nmr_lua_sandbox(lua);
    report->verdict = NMR_VERDICT_ERROR;
    if (spent->shortage == NMR_SHORTAGE_STEPS) {
        report->message =
            lua_pushfstring(lua, "the script ran out of its budget of %I steps (see --max-steps)",
                            (lua_Integer)step_limit(sandbox));
    } else {
        report->message = lua_pushfstring(
            lua, "the script ran out of its budget of %d MiB of memory", NMR_SCRIPT_MEMORY_MIB);
    }
    move_to(report, spent->ran_out_at);
}

/* Calls the function at `body` on a full budget. Gives the steps used, and leaves any error. */
static uint64_t run_body(lua_State *lua, int body, nmr_test_report *report, bool *wants_report) {
    nmr_sandbox *sandbox = nmr_lua_sandbox(lua);
    nmr_budget *budget = &sandbox->budget;
    uint64_t outer_steps = budget->steps;
    budget->steps = step_limit(sandbox);
    sandbox->raised_at = (nmr_script_position){0};
    lua_pushcfunction(lua, note_position);
    lua_pushvalue(lua, body);
    int status = lua_pcall(lua, 0, 1, -2);

    nmr_budget spent = *budget;
    budget->steps = outer_steps;
    budget->shortage = NMR_SHORTAGE_NONE;
    budget->ran_out_at = (nmr_script_position){0};
    int raised = lua_gettop(lua);
    *wants_report = status != LUA_OK || lua_toboolean(lua, raised);
    if (spent.shortage != NMR_SHORTAGE_NONE) {
        *wants_report = true;
        nmr_budget_collect(lua);
        read_shortage(lua, &spent, report);
    } else if (status != LUA_OK && !read_verdict(lua, raised, report)) {
        read_error(lua, raised, report);
    }
    return step_limit(sandbox) - spent.steps;
}

/*
 * host.judge(name, body) reports on `body`, unless that returns false. The name is nil for the top
 * level. A test's runs are not the latest ones for what follows it.
 */
static int judge(lua_State *lua) {
    const nmr_sandbox *sandbox = nmr_lua_sandbox(lua);
    nmr_test_report report = {.name = luaL_optstring(lua, 1, NULL), .file = sandbox->path};
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    lua_settop(lua, 2);
    nmr_lua_push_latest_run(lua);
    move_to(&report, nmr_script_here(lua));

    bool wants_report = false;
    uint64_t steps = run_body(lua, 2, &report, &wants_report);
    nmr_last_run last_run;
    if (report.verdict == NMR_VERDICT_FAILED && nmr_lua_describe_latest_run(lua, &last_run)) {
        report.last_run = &last_run;
    }
    if (wants_report) {
        sandbox->listener->report(sandbox->listener->context, &report);
    }
    nmr_lua_set_latest_run(lua, 3);
    if (report.name != NULL) {
        nmr_budget_charge(lua, steps / TESTS_PER_SCRIPT_BUDGET);
    }
    return 0;
}

/* host.print(text) */
static int print_text(lua_State *lua) {
    const nmr_scenario_listener *listener = nmr_lua_sandbox(lua)->listener;
    listener->print(listener->context, luaL_checkstring(lua, 1));
    return 0;
}

const luaL_Reg nmr_lua_verdict_functions[] = {
    {"judge", judge},
    {"print", print_text},
    {NULL, NULL},
};
