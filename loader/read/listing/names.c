/* Classes, methods and constant objects as HotSpot prints them. */
#include "loader/read/listing/names.h"

#include "base/buffer.h"
#include "loader/read/scan.h"

static const struct {
    const char *descriptor;
    const char *name;
} primitives[] = {
    {"Z", "boolean"}, {"B", "byte"},  {"C", "char"},   {"S", "short"}, {"I", "int"},
    {"J", "long"},    {"F", "float"}, {"D", "double"}, {"V", "void"},
};

static bool take_quoted(nmr_text *text, nmr_text *quoted) {
    return nmr_skip_past(text, "'") && nmr_take_until(text, "'", quoted);
}

bool nmr_parse_method(nmr_text text, nmr_printed_method *method) {
    return nmr_skip_past(&text, "'") && nmr_take_until(&text, "' '", &method->name) &&
           nmr_take_until(&text, "' in ", &method->signature) &&
           nmr_text_starts_with(method->signature, "(") && take_quoted(&text, &method->holder);
}

/* The class of an array of booleans is printed with `bool`. */
static const char *primitive_name(nmr_text text, bool is_descriptor) {
    if (!is_descriptor && nmr_text_equals(text, "bool")) {
        return "boolean";
    }
    for (size_t i = 0; i < NMR_COUNT(primitives); i++) {
        if (nmr_text_equals(text, is_descriptor ? primitives[i].descriptor : primitives[i].name)) {
            return primitives[i].name;
        }
    }
    return NULL;
}

/* A hidden class ends in `/0x...`, as Class.getName and the header of a listing have it. */
static void add_dotted(nmr_buffer *name, nmr_text internal) {
    const size_t start = name->length;
    nmr_buffer_bytes(name, internal.data, internal.length);
    for (size_t i = 0; start + i < name->length; i++) {
        char *c = &name->data[start + i];
        if ((*c == '/' || *c == '+') &&
            nmr_text_starts_with(nmr_text_tail(internal, i + 1), "0x")) {
            *c = '/';
        } else if (*c == '/') {
            *c = '.';
        }
    }
}

static bool add_internal_name(nmr_buffer *name, nmr_text internal) {
    size_t dimensions = 0;
    while (nmr_text_take(&internal, "[")) {
        dimensions++;
    }
    const char *primitive = dimensions > 0 ? primitive_name(internal, true) : NULL;
    if (primitive != NULL) {
        nmr_buffer_add(name, primitive);
    } else if (dimensions == 0 && internal.length > 0) {
        add_dotted(name, internal);
    } else if (nmr_text_take(&internal, "L") && nmr_text_ends_with(internal, ";")) {
        add_dotted(name, nmr_text_head(internal, internal.length - 1));
    } else {
        return false;
    }
    while (dimensions-- > 0) {
        nmr_buffer_add(name, "[]");
    }
    return true;
}

const char *nmr_java_class_name(nmr_arena *arena, nmr_text internal_name) {
    nmr_buffer name = {.arena = arena};
    return add_internal_name(&name, internal_name) ? nmr_buffer_string(&name) : NULL;
}

/* Takes a class, and a dimension for each `[]` or `[length]` after it. */
static const char *take_klass(nmr_arena *arena, nmr_text *text) {
    nmr_buffer name = {.arena = arena};
    nmr_text inner;
    if (nmr_text_take(text, "{type array ")) {
        if (!nmr_take_until(text, "}", &inner) || primitive_name(inner, false) == NULL) {
            return NULL;
        }
        nmr_buffer_format(&name, "%s[]", primitive_name(inner, false));
    } else if (!nmr_text_starts_with(*text, "'") || !take_quoted(text, &inner) ||
               !add_internal_name(&name, inner)) {
        return NULL;
    }
    while (nmr_text_take(text, "[") && nmr_skip_past(text, "]")) {
        nmr_buffer_add(&name, "[]");
    }
    return nmr_buffer_string(&name);
}

const char *nmr_parse_klass(nmr_arena *arena, nmr_text text) {
    return take_klass(arena, &text);
}

bool nmr_is_null(nmr_text text) {
    return nmr_text_equals(text, "NULL") || nmr_text_equals(text, "nullptr") ||
           nmr_text_equals(text, "null");
}

static bool take_address(nmr_text *text, uint64_t *address) {
    nmr_text_skip_spaces(text);
    return nmr_text_take(text, "{") && nmr_take_hex(text, address) && nmr_text_take(text, "}");
}

/* A control character is printed as \xNN. NULL for a string that a C string cannot hold. */
static const char *decode_string(nmr_arena *arena, nmr_text text) {
    nmr_buffer string = {.arena = arena};
    while (text.length > 0) {
        uint64_t code = (uint8_t)text.data[0];
        size_t length = 1;
        nmr_text escape = nmr_text_head(text, 4);
        uint64_t escaped = 0;
        if (escape.length == 4 && nmr_text_take(&escape, "\\x") &&
            nmr_text_take_digits(&escape, 16, &escaped) && escape.length == 0 && escaped < ' ') {
            code = escaped;
            length = 4;
        }
        /* Only the low byte of any other character is printed, so its text is lost. */
        if (code == 0 || code > INT8_MAX) {
            return NULL;
        }
        nmr_buffer_bytes(&string, &(char){(char)code}, 1);
        text = nmr_text_tail(text, length);
    }
    return nmr_buffer_string(&string);
}

static bool parse_string(nmr_arena *arena, nmr_text text, nmr_constant_oop *oop) {
    const size_t end = nmr_find_last(text, "\"");
    if (end == NMR_NOT_FOUND) {
        return false;
    }
    nmr_text rest = nmr_text_tail(text, end + 1);
    const bool abridged = nmr_skip_past(&rest, "(abridged)");
    oop->class_name = "java.lang.String";
    oop->string = abridged ? NULL : decode_string(arena, nmr_text_head(text, end));
    (void)take_address(&rest, &oop->address);
    return true;
}

bool nmr_parse_oop(nmr_arena *arena, nmr_text text, nmr_constant_oop *oop) {
    *oop = (nmr_constant_oop){0};
    if (nmr_is_null(text)) {
        return true;
    }
    if (nmr_text_take(&text, "\"")) {
        return parse_string(arena, text, oop);
    }
    if (nmr_text_take(&text, "a ")) {
        oop->class_name = take_klass(arena, &text);
    } else if (nmr_text_starts_with(text, "[")) {
        const size_t length = nmr_text_find(text, "{");
        oop->class_name = nmr_java_class_name(arena, nmr_text_trim(nmr_text_head(text, length)));
        text = nmr_text_tail(text, length);
    }
    if (oop->class_name == NULL) {
        return false;
    }
    (void)take_address(&text, &oop->address);
    nmr_text_skip_spaces(&text);
    if (nmr_text_equals(nmr_text_of(oop->class_name), "java.lang.Class") &&
        nmr_text_take(&text, "= ")) {
        const char *primitive = primitive_name(text, false);
        oop->mirror_of = primitive != NULL ? primitive : take_klass(arena, &text);
    }
    return true;
}
