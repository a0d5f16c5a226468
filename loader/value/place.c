/* Places: paths such as this.segment.@20, arg1[3], #2.next or pkg.Class.count. */
#include "loader/value/place.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "loader/value/scalar.h"

/* Counts the roots that a name may mean, and gives one. A root spelled in full is the only one. */
static size_t match_roots(const char *name, const char *const *roots, size_t count, size_t *root) {
    size_t matches = 0;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, roots[i]) == 0) {
            *root = i;
            return 1;
        }
        if (nmr_class_name_matches(name, roots[i]) &&
            (matches == 0 || strcmp(roots[i], roots[*root]) != 0)) {
            *root = i;
            matches++;
        }
    }
    return matches;
}

/* Takes the longest prefix that names a root, since a class name has dots of its own. */
static bool take_root(nmr_arena *arena, nmr_text *rest, const char *const *roots, size_t count,
                      size_t *root, nmr_error *error) {
    char *name = nmr_text_copy(arena, *rest);
    if (name == NULL) {
        return nmr_fail_memory(error);
    }
    size_t matches = 0;
    for (size_t end = strcspn(name, "[@"); end > 0 && matches == 0; end--) {
        if (strchr(".[@", name[end]) == NULL) {
            continue;
        }
        name[end] = '\0';
        matches = match_roots(name, roots, count, root);
        if (matches == 1) {
            *rest = nmr_text_tail(*rest, end);
            return true;
        }
    }
    nmr_buffer list = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        nmr_buffer_format(&list, "%s%s", i > 0 ? ", " : "", roots[i]);
    }
    if (list.length == 0) {
        return nmr_fail(error, NMR_ERROR_INPUT, "there is nothing here that it could start at");
    }
    return nmr_fail(error, NMR_ERROR_INPUT, "%sit must start at one of: %s",
                    matches > 1 ? "its class is ambiguous; " : "", nmr_buffer_string(&list));
}

static bool take_number(nmr_text *rest, uint64_t *number) {
    nmr_text_skip_spaces(rest);
    const bool taken = nmr_text_take_digits(rest, nmr_text_take(rest, "0x") ? 16 : 10, number);
    nmr_text_skip_spaces(rest);
    return taken;
}

static bool take_step(nmr_arena *arena, nmr_text *rest, nmr_step *step) {
    if (nmr_text_take(rest, "[")) {
        step->kind = NMR_STEP_INDEX;
        return take_number(rest, &step->number) && nmr_text_take(rest, "]");
    }
    if (nmr_text_take(rest, ".@") || nmr_text_take(rest, "@")) {
        step->kind = NMR_STEP_OFFSET;
        return take_number(rest, &step->number) && step->number <= INT32_MAX;
    }
    if (!nmr_text_take(rest, ".")) {
        return false;
    }
    const nmr_text name = nmr_take_identifier(rest);
    step->kind = NMR_STEP_NAME;
    step->name = nmr_text_copy(arena, name);
    return name.length > 0;
}

bool nmr_place_parse(nmr_arena *arena, const char *text, const char *const *roots,
                     size_t root_count, nmr_place *place, nmr_error *error) {
    *place = (nmr_place){0};
    nmr_text rest = nmr_text_trim(nmr_text_of(text));
    if (!take_root(arena, &rest, roots, root_count, &place->root, error)) {
        return nmr_error_prefix(error, "bad place `%.200s`", text);
    }
    while (rest.length > 0) {
        const ptrdiff_t column = rest.data - text + 1;
        nmr_step step = {0};
        if (!take_step(arena, &rest, &step)) {
            return nmr_fail(error, NMR_ERROR_INPUT,
                            "bad place `%.200s`, column %td: expected .field, .@16 or [3]", text,
                            column);
        }
        NMR_PUSH(arena, place->steps, step);
    }
    return !arena->failed || nmr_fail_memory(error);
}

static const nmr_value *new_value(nmr_arena *arena, nmr_value_kind kind, nmr_type type,
                                  uint64_t bits) {
    const nmr_value value = {.kind = kind, .type = type, .bits = bits};
    return nmr_arena_copy(arena, &value, 1, sizeof(value));
}

static const nmr_value *element_at(nmr_arena *arena, const nmr_value *array, uint64_t index) {
    if (array->kind == NMR_VALUE_STRING) {
        return new_value(arena, NMR_VALUE_PRIMITIVE, NMR_TYPE_CHAR, array->chars[index]);
    }
    nmr_value_element element = {0};
    for (size_t low = 0, high = array->elements.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (array->elements.items[middle].index == index) {
            element = array->elements.items[middle];
            break;
        }
        if (array->elements.items[middle].index < index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (element.value != NULL) {
        return element.value;
    }
    return nmr_type_size(array->type) != 0
               ? new_value(arena, NMR_VALUE_PRIMITIVE, array->type, element.bits)
               : new_value(arena, NMR_VALUE_NULL, NMR_TYPE_UNKNOWN, 0);
}

static bool has_elements(const nmr_value *value) {
    return value->kind == NMR_VALUE_ARRAY || value->kind == NMR_VALUE_NATIVE ||
           value->kind == NMR_VALUE_STRING;
}

static const nmr_value *follow_step(nmr_arena *arena, const nmr_step *step, const nmr_value *from) {
    if (step->kind == NMR_STEP_INDEX) {
        const bool within = has_elements(from) && step->number < from->length;
        return within ? element_at(arena, from, step->number) : NULL;
    }
    if (step->kind == NMR_STEP_NAME && has_elements(from) && strcmp(step->name, "length") == 0) {
        const nmr_type type = from->length > INT32_MAX ? NMR_TYPE_LONG : NMR_TYPE_INT;
        return new_value(arena, NMR_VALUE_PRIMITIVE, type, from->length);
    }
    for (size_t i = 0; i < from->fields.count; i++) {
        const nmr_value_field *field = &from->fields.items[i];
        if (step->kind == NMR_STEP_NAME
                ? field->name != NULL && strcmp(field->name, step->name) == 0
                : field->has_offset && field->offset == step->number) {
            return field->value;
        }
    }
    return NULL;
}

static void describe(nmr_buffer *text, const nmr_value *value) {
    if (has_elements(value)) {
        nmr_buffer_format(text, "%s of length %" PRIu64,
                          value->kind == NMR_VALUE_STRING ? "a string" : "an array", value->length);
    } else if (value->kind == NMR_VALUE_OBJECT) {
        nmr_buffer_add(text,
                       value->fields.count > 0 ? "an object with" : "an object with no field");
        for (size_t i = 0; i < value->fields.count; i++) {
            const nmr_value_field *field = &value->fields.items[i];
            nmr_buffer_add(text, i > 0 ? ", " : " ");
            nmr_buffer_add(text, field->name != NULL ? field->name : "");
            if (field->has_offset) {
                nmr_buffer_format(text, field->name != NULL ? " (@%" PRIu32 ")" : "@%" PRIu32,
                                  field->offset);
            }
        }
    } else if (value->kind == NMR_VALUE_PRIMITIVE) {
        nmr_primitive_print(text, value->type, value->bits);
    } else {
        nmr_buffer_add(text, value->kind == NMR_VALUE_NULL ? "null" : "a value that was left open");
    }
}

static void fail_step(nmr_arena *arena, const nmr_step *step, const nmr_value *from,
                      nmr_error *error) {
    nmr_buffer text = {.arena = arena};
    if (step->kind == NMR_STEP_NAME) {
        nmr_buffer_format(&text, "no field `%s` in ", step->name);
    } else if (step->kind == NMR_STEP_OFFSET) {
        nmr_buffer_format(&text, "no field @%" PRIu64 " in ", step->number);
    } else {
        nmr_buffer_format(&text, "no element [%" PRIu64 "] in ", step->number);
    }
    describe(&text, from);
    if (arena->failed) {
        nmr_fail_memory(error);
    } else {
        nmr_fail(error, NMR_ERROR_INPUT, "%s", nmr_buffer_string(&text));
    }
}

const nmr_value *nmr_place_follow(nmr_arena *arena, const nmr_place *place, const nmr_value *root,
                                  nmr_error *error) {
    const nmr_value *value = root;
    for (size_t i = 0; i < place->steps.count; i++) {
        const nmr_value *next = follow_step(arena, &place->steps.items[i], value);
        if (next == NULL) {
            fail_step(arena, &place->steps.items[i], value, error);
            return NULL;
        }
        value = next;
    }
    return value;
}
