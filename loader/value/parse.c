/* The parser of the value syntax, by recursive descent under a limit on nesting. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "loader/value/quoted.h"
#include "loader/value/scalar.h"
#include "loader/value/value.h"

#define MAX_NATIVE_BYTES (UINT64_C(1) << 47) /* the user half of the address space */

enum {
    MAX_DIMENSIONS = 255,        /* JVMS 4.3.2 */
    MAX_IMPLIED_ARRAYS = 100000, /* the inner arrays of int[3][4] and the like, in one literal */
    EXCERPT_REACH = 40,          /* how much of a literal is quoted on each side of an error */
};

typedef struct parser {
    nmr_arena *arena;
    nmr_labels *labels;
    nmr_error *error;
    const char *literal;
    nmr_text rest;
    uint32_t depth;
    uint64_t implied_arrays;
} parser;

static bool is_continuation_byte(char c) {
    return ((uint8_t)c & 0xc0) == 0x80;
}

__attribute__((format(printf, 3, 4))) static bool fail(parser *p, const char *at,
                                                       const char *format, ...) {
    char cause[NMR_ERROR_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);

    size_t column = 1;
    for (const char *c = p->literal; c < at; c++) {
        column += !is_continuation_byte(*c);
    }
    const char *first = at - p->literal > EXCERPT_REACH ? at - EXCERPT_REACH : p->literal;
    const char *last = at + strnlen(at, EXCERPT_REACH);
    while (first < at && is_continuation_byte(*first)) {
        first++;
    }
    while (last > at && is_continuation_byte(*last)) {
        last--;
    }
    nmr_fail(p->error, NMR_ERROR_INPUT, "bad value `%s%.*s%s`, column %zu: %s",
             first > p->literal ? "..." : "", (int)(last - first), first,
             *last != '\0' ? "..." : "", column, cause);
    return false;
}

/* Skips spaces, and gives the position of the next token. */
static const char *here(parser *p) {
    nmr_text_skip_spaces(&p->rest);
    return p->rest.data;
}

static bool take(parser *p, const char *token) {
    here(p);
    return nmr_text_take(&p->rest, token);
}

static bool expect(parser *p, const char *token) {
    return take(p, token) || fail(p, here(p), "expected `%s`", token);
}

static bool take_keyword(parser *p, const char *keyword) {
    here(p);
    nmr_text rest = p->rest;
    if (!nmr_text_equals(nmr_take_word(&rest), keyword)) {
        return false;
    }
    p->rest = rest;
    return true;
}

static bool take_count(parser *p, const char *what, uint64_t least, uint64_t most,
                       uint64_t *count) {
    const char *start = here(p);
    nmr_scalar scalar;
    if (nmr_scalar_parse(nmr_take_word(&p->rest), &scalar) != NULL ||
        (scalar.type != NMR_TYPE_INT && scalar.type != NMR_TYPE_LONG) || scalar.bits < least ||
        scalar.bits > most) {
        return fail(p, start, "expected %s from %" PRIu64 " to %" PRIu64, what, least, most);
    }
    *count = scalar.bits;
    return true;
}

/* After an item in braces: a comma, which may also trail, or the closing brace. */
static bool end_item(parser *p) {
    return take(p, ",") || *here(p) == '}' || fail(p, here(p), "expected `,` or `}`");
}

static bool open_braces(parser *p) {
    if (++p->depth > NMR_MAX_VALUE_NESTING) {
        return fail(p, here(p), "the nesting is deeper than the limit of %d",
                    NMR_MAX_VALUE_NESTING);
    }
    return expect(p, "{");
}

static bool close_braces(parser *p) {
    const bool closed = take(p, "}");
    p->depth -= closed;
    return closed;
}

static nmr_value *parse_value(parser *p, const char *array_class);
static bool parse_unlabelled(parser *p, const char *array_class, nmr_value *value);

static bool same_field(const nmr_value_field *a, const nmr_value_field *b) {
    return a->has_offset ? b->has_offset && a->offset == b->offset
                         : !b->has_offset && strcmp(a->name, b->name) == 0;
}

static bool parse_field_name(parser *p, const nmr_value *object, nmr_value_field *field) {
    const char *start = here(p);
    if (take(p, "@")) {
        uint64_t offset = 0;
        if (!take_count(p, "an offset", 0, INT32_MAX, &offset)) {
            return false;
        }
        *field = (nmr_value_field){.has_offset = true, .offset = (uint32_t)offset};
    } else {
        const nmr_text name = nmr_take_identifier(&p->rest);
        if (name.length == 0) {
            return fail(p, start, "%s",
                        *start == '\0' ? "expected `}`"
                                       : "expected a field, such as x=1 or @16=1; an array needs "
                                         "its type, as in int[]{1, 2}");
        }
        *field = (nmr_value_field){.name = nmr_text_copy(p->arena, name)};
        if (field->name == NULL) {
            return false;
        }
    }
    for (size_t i = 0; i < object->fields.count; i++) {
        if (same_field(field, &object->fields.items[i])) {
            return fail(p, start, "this field is given twice");
        }
    }
    return true;
}

static bool parse_fields(parser *p, nmr_value *object) {
    object->kind = NMR_VALUE_OBJECT;
    if (!open_braces(p)) {
        return false;
    }
    while (!close_braces(p)) {
        nmr_value_field field = {0};
        if (!parse_field_name(p, object, &field) || !expect(p, "=")) {
            return false;
        }
        field.value = parse_value(p, NULL);
        if (field.value == NULL || !NMR_PUSH(p->arena, object->fields, field) || !end_item(p)) {
            return false;
        }
    }
    return true;
}

static bool parse_primitive_element(parser *p, nmr_type type, nmr_value_element *element) {
    const char *start = here(p);
    nmr_value value = {0};
    if (!parse_unlabelled(p, NULL, &value)) {
        return false;
    }
    if (value.kind == NMR_VALUE_ANY) {
        element->value = NMR_NEW(p->arena, nmr_value);
        return element->value != NULL;
    }
    return nmr_value_convert(&value, type, &element->bits, p->error) ||
           fail(p, start, "%s", p->error->message);
}

/* Whether a value can be an element. Without the class hierarchy, only its shape can tell. */
static bool suits(parser *p, const nmr_value *value, const char *element_class) {
    const nmr_type inner = nmr_element_type(p->arena, element_class).type;
    switch (value->kind) {
    case NMR_VALUE_PRIMITIVE:
    case NMR_VALUE_NATIVE:
        return false;
    case NMR_VALUE_STRING:
        return inner == NMR_TYPE_UNKNOWN;
    case NMR_VALUE_ARRAY:
        return inner == NMR_TYPE_UNKNOWN || inner == value->type;
    default:
        return true;
    }
}

static bool parse_element(parser *p, nmr_declared_type type, nmr_value_element *element) {
    if (type.type != NMR_TYPE_REFERENCE) {
        return parse_primitive_element(p, type.type, element);
    }
    if (type.class_name == NULL) {
        return false;
    }
    const char *start = here(p);
    const bool is_array = nmr_text_ends_with(nmr_text_of(type.class_name), "[]");
    element->value = parse_value(p, is_array ? type.class_name : NULL);
    return element->value != NULL &&
           (suits(p, element->value, type.class_name) ||
            fail(p, start, "this is not a value of type %s", type.class_name));
}

/* An array without a length of its own is as long as its elements reach. */
static bool parse_elements(parser *p, nmr_value *array, bool has_length) {
    const nmr_declared_type type = nmr_element_type(p->arena, array->class_name);
    array->type = type.type;
    if (!open_braces(p)) {
        return false;
    }
    uint64_t next = 0;
    while (!close_braces(p)) {
        const char *start = here(p);
        nmr_value_element element = {.index = next};
        const uint64_t last = array->kind == NMR_VALUE_NATIVE ? MAX_NATIVE_BYTES : INT32_MAX - 1;
        if (take(p, "[") && !(take_count(p, "an index", next, last, &element.index) &&
                              expect(p, "]") && expect(p, "="))) {
            return false;
        }
        if (has_length ? element.index >= array->length : element.index > last) {
            return fail(p, start, "index %" PRIu64 " is past the end of the array", element.index);
        }
        if (!parse_element(p, type, &element) || !NMR_PUSH(p->arena, array->elements, element) ||
            !end_item(p)) {
            return false;
        }
        next = element.index + 1;
    }
    array->length = has_length ? array->length : next;
    return true;
}

/* Fills an array with arrays of the given lengths, as `new int[3][4]` does. */
static bool imply_arrays(parser *p, nmr_value *array, const uint64_t *lengths, size_t count) {
    const nmr_declared_type element = nmr_element_type(p->arena, array->class_name);
    array->type = element.type;
    for (uint64_t i = 0; count > 0 && i < array->length; i++) {
        if (++p->implied_arrays > MAX_IMPLIED_ARRAYS) {
            return fail(p, here(p), "the lengths make more than %d arrays", MAX_IMPLIED_ARRAYS);
        }
        nmr_value *inner = NMR_NEW(p->arena, nmr_value);
        if (inner == NULL) {
            return false;
        }
        *inner = (nmr_value){
            .kind = NMR_VALUE_ARRAY, .class_name = element.class_name, .length = lengths[0]};
        if (!imply_arrays(p, inner, lengths + 1, count - 1) ||
            !NMR_PUSH(p->arena, array->elements, (nmr_value_element){.index = i, .value = inner})) {
            return false;
        }
    }
    return true;
}

/* Parses from the first `[` on. The array's kind is already set. */
static bool parse_array(parser *p, nmr_text element_name, nmr_value *array) {
    const char *start = here(p);
    const uint32_t element_size = nmr_type_size(nmr_primitive_named(element_name));
    const bool native = array->kind == NMR_VALUE_NATIVE;
    const uint64_t longest =
        native && element_size != 0 ? MAX_NATIVE_BYTES / element_size : (uint64_t)INT32_MAX;
    nmr_buffer class_name = {.arena = p->arena};
    nmr_buffer_bytes(&class_name, element_name.data, element_name.length);
    NMR_ARRAY(uint64_t) lengths = {0};
    size_t dimensions = 0;
    for (; take(p, "["); dimensions++) {
        uint64_t length = 0;
        if (lengths.count == dimensions && *here(p) != ']' &&
            !(take_count(p, "a length", 0, longest, &length) &&
              NMR_PUSH(p->arena, lengths, length))) {
            return false;
        }
        if (!expect(p, "]")) {
            return false;
        }
        nmr_buffer_add(&class_name, "[]");
    }
    if (dimensions > MAX_DIMENSIONS) {
        return fail(p, start, "an array has at most %d dimensions", MAX_DIMENSIONS);
    }
    if (native && (element_size == 0 || dimensions != 1)) {
        return fail(p, element_name.data, "native memory holds primitives: native byte[16]");
    }
    array->class_name = nmr_buffer_string(&class_name);
    if (lengths.count == 0) {
        return *here(p) == '{' ? parse_elements(p, array, false)
                               : fail(p, here(p), "an array needs a length or elements in braces");
    }
    array->length = lengths.items[0];
    if (lengths.count == 1 && *here(p) == '{') {
        return parse_elements(p, array, true);
    }
    return imply_arrays(p, array, lengths.items + 1, lengths.count - 1);
}

static bool parse_quoted(parser *p, nmr_value *value) {
    const char *start = here(p);
    const char *problem = nmr_quoted_take(p->arena, &p->rest, &value->chars, &value->length);
    if (problem != NULL) {
        return fail(p, p->rest.data, "%s", problem);
    }
    if (*start == '"') {
        value->kind = NMR_VALUE_STRING;
        return true;
    }
    if (value->length != 1) {
        return fail(p, start, "a char is one UTF-16 unit; a string takes double quotes");
    }
    const nmr_text written = {.data = start, .length = (size_t)(p->rest.data - start)};
    *value = (nmr_value){.kind = NMR_VALUE_PRIMITIVE,
                         .type = NMR_TYPE_CHAR,
                         .bits = value->chars[0],
                         .literal = nmr_text_copy(p->arena, written)};
    return true;
}

static bool parse_scalar(parser *p, nmr_text word, nmr_value *value) {
    if (nmr_text_equals(word, "null")) {
        value->kind = NMR_VALUE_NULL;
        return true;
    }
    nmr_scalar scalar;
    const char *problem = nmr_scalar_parse(word, &scalar);
    if (problem != NULL) {
        return fail(p, word.data, "%s", problem);
    }
    value->kind = NMR_VALUE_PRIMITIVE;
    value->type = scalar.type;
    value->bits = scalar.bits;
    value->literal = nmr_text_copy(p->arena, word);
    return true;
}

/* `array_class` is set where bare braces are an array of that class, not an object. */
static bool parse_unlabelled(parser *p, const char *array_class, nmr_value *value) {
    const char first = *here(p);
    if (take(p, "?")) {
        return true;
    }
    if (first == '"' || first == '\'') {
        return parse_quoted(p, value);
    }
    if (first == '{' && array_class != NULL) {
        value->kind = NMR_VALUE_ARRAY;
        value->class_name = array_class;
        return parse_elements(p, value, false);
    }
    if (first == '{') {
        return parse_fields(p, value);
    }
    const bool is_new = take_keyword(p, "new");
    const bool native = take_keyword(p, "native");
    here(p);
    const nmr_text word = nmr_take_word(&p->rest);
    if (nmr_is_class_name(word) && *here(p) == '[' && !nmr_text_equals(word, "void")) {
        value->kind = native ? NMR_VALUE_NATIVE : NMR_VALUE_ARRAY;
        return parse_array(p, word, value);
    }
    if (native) {
        return fail(p, word.data, "expected an array of primitives, as in native byte[16]");
    }
    if (nmr_is_class_name(word) && *here(p) == '{') {
        if (nmr_primitive_named(word) != NMR_TYPE_UNKNOWN) {
            return fail(p, here(p), "expected `[]`");
        }
        value->class_name = nmr_text_copy(p->arena, word);
        return parse_fields(p, value);
    }
    return is_new ? fail(p, here(p), "expected `[` or `{`") : parse_scalar(p, word, value);
}

/* The node of a label, defined yet or not. */
static nmr_value *labelled_node(const nmr_labels *labels, uint32_t label) {
    const uint64_t position = nmr_map_get(&labels->positions, label);
    return position != 0 ? labels->values.items[position - 1] : NULL;
}

static nmr_value *parse_labelled(parser *p, const char *start, const char *array_class) {
    uint64_t label = 0;
    if (!take_count(p, "a label", 1, INT32_MAX, &label)) {
        return NULL;
    }
    nmr_value *value = labelled_node(p->labels, (uint32_t)label);
    if (value == NULL) {
        value = NMR_NEW(p->arena, nmr_value);
        if (value == NULL || !NMR_PUSH(p->arena, p->labels->values, value) ||
            !nmr_map_put(p->arena, &p->labels->positions, label, p->labels->values.count)) {
            return NULL;
        }
        value->label = (uint32_t)label;
    }
    if (!take(p, "=")) {
        return value;
    }
    if (value->kind != NMR_VALUE_ANY) {
        fail(p, start, "label #%" PRIu64 " is defined twice", label);
        return NULL;
    }
    bool parsed = parse_unlabelled(p, array_class, value);
    if (parsed && value->kind < NMR_VALUE_STRING) {
        parsed = fail(p, start, "only an object, an array or a string can have a label");
    }
    if (!parsed) {
        *value = (nmr_value){.label = (uint32_t)label};
    }
    return parsed ? value : NULL;
}

static nmr_value *parse_value(parser *p, const char *array_class) {
    const char *start = here(p);
    if (take(p, "#")) {
        return parse_labelled(p, start, array_class);
    }
    nmr_value *value = NMR_NEW(p->arena, nmr_value);
    return value != NULL && parse_unlabelled(p, array_class, value) ? value : NULL;
}

nmr_value *nmr_labels_find(const nmr_labels *labels, uint32_t label) {
    nmr_value *value = labelled_node(labels, label);
    return value != NULL && value->kind != NMR_VALUE_ANY ? value : NULL;
}

bool nmr_labels_check(const nmr_labels *labels, nmr_error *error) {
    for (size_t i = 0; i < labels->values.count; i++) {
        const nmr_value *value = labels->values.items[i];
        if (value->kind == NMR_VALUE_ANY) {
            return nmr_fail(error, NMR_ERROR_INPUT,
                            "label #%" PRIu32 " is used but not defined, as in #%" PRIu32 "={...}",
                            value->label, value->label);
        }
    }
    return true;
}

nmr_value *nmr_value_parse(nmr_arena *arena, const char *literal, nmr_labels *labels,
                           nmr_error *error) {
    nmr_labels own = {0};
    parser p = {.arena = arena,
                .labels = labels != NULL ? labels : &own,
                .error = error,
                .literal = literal,
                .rest = nmr_text_of(literal)};
    nmr_value *value = parse_value(&p, NULL);
    if (arena->failed) {
        nmr_fail_memory(error);
        return NULL;
    }
    if (value != NULL && *here(&p) != '\0') {
        fail(&p, here(&p), "unexpected text after the value");
        return NULL;
    }
    return value != NULL && nmr_labels_check(&own, error) ? value : NULL;
}
