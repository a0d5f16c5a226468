/* The limits on a script's work and memory. Both are counted, never timed, so they repeat. */
#ifndef NMR_SCENARIOS_LUA_BUDGET_H
#define NMR_SCENARIOS_LUA_BUDGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <lua.h>

enum {
    NMR_SCRIPT_MEMORY_MIB = 256,
};

typedef struct nmr_script_position {
    const char *file; /* NULL when no script is running */
    uint64_t line;
} nmr_script_position;

typedef enum nmr_shortage {
    NMR_SHORTAGE_NONE,
    NMR_SHORTAGE_STEPS,
    NMR_SHORTAGE_MEMORY,
} nmr_shortage;

/* A step is one Lua instruction, or about as much work in C. */
typedef struct nmr_budget {
    uint64_t steps; /* that are left */
    size_t bytes;   /* held by Lua, and by the library on Lua's behalf */
    size_t collect_at;
    uint64_t objects; /* tables, functions and coroutines made so far */
    /* Once set, every instruction raises an error, so catching one gains nothing. */
    nmr_shortage shortage;
    nmr_script_position ran_out_at;
} nmr_budget;

/* A state whose allocations count against the budget. Its steps do from nmr_budget_enforce on. */
lua_State *nmr_budget_new_state(nmr_budget *budget);
void nmr_budget_enforce(lua_State *lua);

/* Takes steps, and raises an error when there are too few. */
void nmr_budget_charge(lua_State *lua, uint64_t steps);

/* Frees what is garbage. */
void nmr_budget_collect(lua_State *lua);

/* The number, in order of creation, of a table, a closure or a coroutine; else 0. */
uint64_t nmr_budget_serial(lua_State *lua, int index);

#endif
