/* Reads and writes the value syntax for scripts, so that `expect` can compare by meaning. */
#include <string.h>

#include "base/text.h"
#include "loader/value/value.h"
#include "scenarios/lua/convert.h"
#include "scenarios/lua/sandbox.h"

enum {
    CHARACTERS_PER_STEP = 2,
    STEPS_PER_ELEMENT = 4,
};

/* NULL when the argument is no literal. */
static const nmr_value *parse_argument(lua_State *lua, nmr_arena *arena) {
    size_t length = 0;
    const char *literal = luaL_checklstring(lua, 1, &length);
    nmr_budget_charge(lua, length / CHARACTERS_PER_STEP);
    nmr_labels labels = {0};
    nmr_error ignored = {0};
    return length == strlen(literal) ? nmr_value_parse(arena, literal, &labels, &ignored) : NULL;
}

static void push_literal(lua_State *lua, nmr_arena *arena, const nmr_value *value) {
    const char *literal = value == NULL ? NULL : nmr_value_print(arena, value);
    if (literal == NULL || arena->failed) {
        nmr_lua_raise(lua, "out of memory");
    }
    lua_pushstring(lua, literal);
}

/* host.canonical(text) gives a literal as nmreplay prints it, or nil for any other text. */
static int canonical(lua_State *lua) {
    nmr_arena *arena = nmr_lua_scratch(lua);
    const nmr_value *value = parse_argument(lua, arena);
    if (value == NULL) {
        return 0;
    }
    push_literal(lua, arena, value);
    return 1;
}

/* host.primitive(text) gives a Lua number or boolean and the Java type, or nil. */
static int primitive(lua_State *lua) {
    const nmr_value *value = parse_argument(lua, nmr_lua_scratch(lua));
    if (value == NULL || value->kind != NMR_VALUE_PRIMITIVE) {
        return 0;
    }
    union {
        uint64_t bits;
        uint32_t float_bits;
        double as_double;
        float as_float;
    } number = {.bits = value->bits};
    if (value->type == NMR_TYPE_BOOLEAN) {
        lua_pushboolean(lua, value->bits != 0);
    } else if (value->type == NMR_TYPE_DOUBLE) {
        lua_pushnumber(lua, number.as_double);
    } else if (value->type == NMR_TYPE_FLOAT) {
        number.float_bits = (uint32_t)value->bits;
        lua_pushnumber(lua, number.as_float);
    } else {
        lua_pushinteger(lua, (lua_Integer)value->bits);
    }
    lua_pushstring(lua, nmr_type_name(value->type));
    return 2;
}

static void push_fields(lua_State *lua, nmr_arena *arena, const nmr_value *object) {
    lua_newtable(lua);
    for (size_t i = 0; i < object->fields.count; i++) {
        const nmr_value_field *field = &object->fields.items[i];
        if (field->name != NULL) {
            lua_pushstring(lua, field->name);
        } else {
            lua_pushfstring(lua, "@%I", (lua_Integer)field->offset);
        }
        push_literal(lua, arena, field->value);
        nmr_budget_charge(lua, lua_rawlen(lua, -1) / CHARACTERS_PER_STEP);
        lua_rawset(lua, -3);
    }
}

static void push_elements(lua_State *lua, nmr_arena *arena, const nmr_value *array) {
    nmr_budget_charge(lua, array->length < INT64_MAX / STEPS_PER_ELEMENT
                               ? array->length * STEPS_PER_ELEMENT
                               : INT64_MAX);
    lua_newtable(lua);
    size_t next = 0;
    for (uint64_t index = 0; index < array->length; index++) {
        nmr_value_element element = {0};
        if (next < array->elements.count && array->elements.items[next].index == index) {
            element = array->elements.items[next++];
        }
        nmr_value plain = {
            .kind = nmr_type_size(array->type) == 0 ? NMR_VALUE_NULL : NMR_VALUE_PRIMITIVE,
            .type = array->type,
            .bits = element.bits,
        };
        push_literal(lua, arena, element.value != NULL ? element.value : &plain);
        nmr_budget_charge(lua, lua_rawlen(lua, -1) / CHARACTERS_PER_STEP);
        lua_rawseti(lua, -2, (lua_Integer)index + 1);
    }
}

/* host.members(text) gives the literals in an object or array, its kind and its class; or nil. */
static int members(lua_State *lua) {
    nmr_arena *arena = nmr_lua_scratch(lua);
    const nmr_value *value = parse_argument(lua, arena);
    if (value != NULL && value->kind == NMR_VALUE_OBJECT) {
        push_fields(lua, arena, value);
        lua_pushliteral(lua, "object");
    } else if (value != NULL &&
               (value->kind == NMR_VALUE_ARRAY || value->kind == NMR_VALUE_NATIVE)) {
        push_elements(lua, arena, value);
        lua_pushstring(lua, value->kind == NMR_VALUE_ARRAY ? "array" : "native");
    } else {
        return 0;
    }
    lua_pushstring(lua, value->class_name);
    return 3;
}

/* host.class_matches(written, class_name) */
static int class_matches(lua_State *lua) {
    lua_pushboolean(lua,
                    nmr_class_name_matches(luaL_checkstring(lua, 1), luaL_checkstring(lua, 2)));
    return 1;
}

/* host.wildcard(text, pattern) */
static int wildcard(lua_State *lua) {
    nmr_text text = nmr_text_of(luaL_checkstring(lua, 1));
    lua_pushboolean(lua, nmr_text_matches(text, luaL_checkstring(lua, 2)));
    return 1;
}

/* host.double_literal(number) */
static int double_literal(lua_State *lua) {
    double number = luaL_checknumber(lua, 1);
    nmr_value value = {.kind = NMR_VALUE_PRIMITIVE, .type = NMR_TYPE_DOUBLE};
    memcpy(&value.bits, &number, sizeof number);
    push_literal(lua, nmr_lua_scratch(lua), &value);
    return 1;
}

const luaL_Reg nmr_lua_value_functions[] = {
    {"canonical", canonical},
    {"primitive", primitive},
    {"members", members},
    {"class_matches", class_matches},
    {"wildcard", wildcard},
    {"double_literal", double_literal},
    {NULL, NULL},
};
