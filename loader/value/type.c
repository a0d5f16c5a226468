/* Java's types, and method descriptors. */
#include "loader/value/type.h"

#include <string.h>

#include "base/buffer.h"
#include "base/error.h"

enum {
    MAX_PARAMETERS = 255, /* JVMS 4.3.3 */
};

static const struct {
    const char *name;
    uint32_t size;
    char descriptor;
    bool is_signed;
} types[] = {
    [NMR_TYPE_UNKNOWN] = {.name = "unknown"},
    [NMR_TYPE_VOID] = {.name = "void", .descriptor = 'V'},
    [NMR_TYPE_BOOLEAN] = {.name = "boolean", .descriptor = 'Z', .size = 1},
    [NMR_TYPE_BYTE] = {.name = "byte", .descriptor = 'B', .size = 1, .is_signed = true},
    [NMR_TYPE_CHAR] = {.name = "char", .descriptor = 'C', .size = 2},
    [NMR_TYPE_SHORT] = {.name = "short", .descriptor = 'S', .size = 2, .is_signed = true},
    [NMR_TYPE_INT] = {.name = "int", .descriptor = 'I', .size = 4, .is_signed = true},
    [NMR_TYPE_LONG] = {.name = "long", .descriptor = 'J', .size = 8, .is_signed = true},
    [NMR_TYPE_FLOAT] = {.name = "float", .descriptor = 'F', .size = 4},
    [NMR_TYPE_DOUBLE] = {.name = "double", .descriptor = 'D', .size = 8},
    [NMR_TYPE_REFERENCE] = {.name = "reference"},
};

const char *nmr_type_name(nmr_type type) {
    return types[type].name;
}

nmr_type nmr_primitive_named(nmr_text name) {
    for (size_t type = 0; type < NMR_COUNT(types); type++) {
        if (types[type].size != 0 && nmr_text_equals(name, types[type].name)) {
            return (nmr_type)type;
        }
    }
    return NMR_TYPE_UNKNOWN;
}

uint32_t nmr_type_size(nmr_type type) {
    return types[type].size;
}

bool nmr_type_is_floating(nmr_type type) {
    return type == NMR_TYPE_FLOAT || type == NMR_TYPE_DOUBLE;
}

uint64_t nmr_type_extend(nmr_type type, uint64_t bits) {
    const uint32_t size = types[type].size;
    if (size == 0 || size == sizeof(bits)) {
        return bits;
    }
    const uint64_t sign = UINT64_C(1) << (size * 8 - 1);
    const uint64_t low = bits & (sign * 2 - 1);
    return types[type].is_signed ? (low ^ sign) - sign : low;
}

nmr_declared_type nmr_element_type(nmr_arena *arena, const char *class_name) {
    if (class_name == NULL || !nmr_text_ends_with(nmr_text_of(class_name), "[]")) {
        return (nmr_declared_type){.type = NMR_TYPE_UNKNOWN};
    }
    const nmr_text element = {.data = class_name, .length = strlen(class_name) - strlen("[]")};
    const nmr_type primitive = nmr_primitive_named(element);
    if (primitive != NMR_TYPE_UNKNOWN) {
        return (nmr_declared_type){.type = primitive};
    }
    return (nmr_declared_type){NMR_TYPE_REFERENCE, nmr_text_copy(arena, element)};
}

static bool is_separator(char c) {
    return c == '.' || c == '/' || c == '$';
}

bool nmr_class_name_matches(const char *written, const char *class_name) {
    if (written == NULL || class_name == NULL) {
        return false;
    }
    const size_t length = strlen(written);
    const size_t full_length = strlen(class_name);
    if (length == 0 || length > full_length) {
        return false;
    }
    const char *tail = class_name + (full_length - length);
    for (size_t i = 0; i < length; i++) {
        if (written[i] != tail[i] && !(is_separator(written[i]) && is_separator(tail[i]))) {
            return false;
        }
    }
    return tail == class_name || is_separator(tail[-1]);
}

static nmr_type type_of_descriptor(char letter) {
    for (size_t type = 0; type < NMR_COUNT(types); type++) {
        if (letter != '\0' && types[type].descriptor == letter) {
            return (nmr_type)type;
        }
    }
    return NMR_TYPE_UNKNOWN;
}

/* Takes one field or return descriptor. On failure `*cursor` is at the offending character. */
static bool take_type(nmr_arena *arena, const char **cursor, nmr_declared_type *declared) {
    const size_t dimensions = strspn(*cursor, "[");
    *cursor += dimensions;
    nmr_buffer name = {.arena = arena};
    if (**cursor == 'L' && dimensions == 0 && strchr(*cursor, ';') == NULL) {
        /* HotSpot erases the classes of a method handle intrinsic: (LLI)L. */
        *cursor += 1;
        *declared = (nmr_declared_type){.type = NMR_TYPE_REFERENCE};
        return true;
    }
    if (**cursor == 'L') {
        const size_t length = strcspn(*cursor, ";()[ ");
        if (length == 1 || (*cursor)[length] != ';') {
            *cursor += length;
            return false;
        }
        for (size_t i = 1; i < length; i++) {
            nmr_buffer_bytes(&name, (*cursor)[i] == '/' ? "." : *cursor + i, 1);
        }
        *cursor += length + 1;
    } else {
        const nmr_type type = type_of_descriptor(**cursor);
        if (type == NMR_TYPE_UNKNOWN || (type == NMR_TYPE_VOID && dimensions > 0)) {
            return false;
        }
        *cursor += 1;
        if (dimensions == 0) {
            *declared = (nmr_declared_type){.type = type};
            return true;
        }
        nmr_buffer_add(&name, types[type].name);
    }
    for (size_t i = 0; i < dimensions; i++) {
        nmr_buffer_add(&name, "[]");
    }
    *declared = (nmr_declared_type){NMR_TYPE_REFERENCE, nmr_buffer_string(&name)};
    return true;
}

static bool take_signature(nmr_arena *arena, const char **cursor, nmr_signature *signature) {
    if (**cursor != '(') {
        return false;
    }
    for (*cursor += 1; **cursor != ')';) {
        nmr_declared_type parameter;
        if (**cursor == 'V' || !take_type(arena, cursor, &parameter) ||
            !NMR_PUSH(arena, signature->parameters, parameter)) {
            return false;
        }
    }
    *cursor += 1;
    return take_type(arena, cursor, &signature->result) && **cursor == '\0';
}

bool nmr_signature_parse(nmr_arena *arena, const char *descriptor, nmr_signature *signature,
                         nmr_error *error) {
    *signature = (nmr_signature){0};
    const char *cursor = descriptor;
    const bool parsed = take_signature(arena, &cursor, signature);
    if (arena->failed) {
        return nmr_fail_memory(error);
    }
    if (!parsed) {
        return nmr_fail(error, NMR_ERROR_INPUT,
                        "bad signature '%.200s', column %td: expected a JVM method descriptor, "
                        "such as (I[JLjava/lang/String;)V",
                        descriptor, cursor - descriptor + 1);
    }
    if (signature->parameters.count > MAX_PARAMETERS) {
        return nmr_fail(error, NMR_ERROR_INPUT, "bad signature: more than %d parameters",
                        MAX_PARAMETERS);
    }
    return true;
}
