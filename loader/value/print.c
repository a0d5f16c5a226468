/* The printer of the value syntax. It keeps its own stack, so a value may have any depth. */
#include <inttypes.h>
#include <string.h>

#include "loader/value/quoted.h"
#include "loader/value/scalar.h"
#include "loader/value/value.h"

enum {
    LONGEST_SPELLED_ZEROS = 16,
    LONGEST_SPELLED_SPARSE = 65536,
};

/* What the printer knows of a node; a label is kept above these bits. */
enum {
    SEEN = 1,
    SHARED = 2,
    PRINTED = 4,
    LABEL_SHIFT = 3,
};

/* An object or array whose braces are open. */
typedef struct open_value {
    const nmr_value *value;
    size_t next;      /* field or stored element */
    uint64_t printed; /* items so far, which in a dense array is the next index */
    bool sparse;
} open_value;

typedef struct printer {
    nmr_arena scratch;
    nmr_buffer text;
    nmr_map nodes;
    nmr_map label_owners;
    uint64_t last_label;
    NMR_ARRAY(const nmr_value *) unvisited;
    NMR_ARRAY(open_value) open;
} printer;

static bool has_identity(const nmr_value *value) {
    return value != NULL && value->kind >= NMR_VALUE_STRING;
}

static void discover(printer *p, const nmr_value *value) {
    if (!has_identity(value)) {
        return;
    }
    const bool seen = nmr_map_get(&p->nodes, (uintptr_t)value) != 0;
    if (!nmr_map_put(&p->scratch, &p->nodes, (uintptr_t)value, seen ? SEEN | SHARED : SEEN) ||
        seen) {
        return;
    }
    NMR_PUSH(&p->scratch, p->unvisited, value);
    if (value->label != 0 && nmr_map_get(&p->label_owners, value->label) == 0) {
        nmr_map_put(&p->scratch, &p->label_owners, value->label, (uintptr_t)value);
    }
}

static void find_sharing(printer *p, const nmr_value *root) {
    discover(p, root);
    while (p->unvisited.count > 0 && !p->scratch.failed) {
        const nmr_value *value = p->unvisited.items[--p->unvisited.count];
        for (size_t i = 0; i < value->fields.count; i++) {
            discover(p, value->fields.items[i].value);
        }
        for (size_t i = 0; i < value->elements.count; i++) {
            discover(p, value->elements.items[i].value);
        }
    }
}

/* Prints `#1=` or `#1` where one is due, and says whether the value itself must follow. */
static bool print_label(printer *p, const nmr_value *value) {
    const uint64_t known = nmr_map_get(&p->nodes, (uintptr_t)value);
    if (known & PRINTED) {
        nmr_buffer_format(&p->text, "#%" PRIu64, known >> LABEL_SHIFT);
        return false;
    }
    if (!(known & SHARED) && value->label == 0) {
        return true;
    }
    uint64_t label = value->label;
    if (nmr_map_get(&p->label_owners, label) != (uintptr_t)value) {
        do {
            label = ++p->last_label;
        } while (nmr_map_get(&p->label_owners, label) != 0);
    }
    nmr_map_put(&p->scratch, &p->nodes, (uintptr_t)value, label << LABEL_SHIFT | PRINTED);
    nmr_buffer_format(&p->text, "#%" PRIu64 "=", label);
    return true;
}

static bool is_zero(const nmr_value_element *element) {
    return element->value != NULL ? element->value->kind == NMR_VALUE_NULL : element->bits == 0;
}

static void open_array(printer *p, const nmr_value *array) {
    uint64_t nonzero = 0;
    for (size_t i = 0; i < array->elements.count; i++) {
        nonzero += !is_zero(&array->elements.items[i]);
    }
    const bool all_zero = nonzero == 0 && array->length > LONGEST_SPELLED_ZEROS;
    const bool sparse = array->length > LONGEST_SPELLED_SPARSE && nonzero < array->length / 2;

    const char *class_name = array->class_name != NULL ? array->class_name : "";
    nmr_text element = nmr_text_head(nmr_text_of(class_name), strcspn(class_name, "["));
    const char *brackets = class_name + element.length;
    if (!nmr_is_class_name(element)) {
        const bool primitive = nmr_type_size(array->type) != 0;
        element = nmr_text_of(primitive ? nmr_type_name(array->type) : "Object");
    }
    nmr_buffer_add(&p->text, array->kind == NMR_VALUE_NATIVE ? "native " : "");
    nmr_buffer_bytes(&p->text, element.data, element.length);
    nmr_buffer_add(&p->text, "[");
    if (all_zero || sparse) {
        nmr_buffer_format(&p->text, "%" PRIu64, array->length);
    }
    nmr_buffer_add(&p->text, *brackets != '\0' ? brackets + 1 : "]");
    if (!all_zero) {
        nmr_buffer_add(&p->text, "{");
        NMR_PUSH(&p->scratch, p->open, (open_value){.value = array, .sparse = sparse});
    }
}

/* Prints a value, or its opening if it has parts. */
static void begin_value(printer *p, const nmr_value *value) {
    if (has_identity(value) && !print_label(p, value)) {
        return;
    }
    switch (value != NULL ? value->kind : NMR_VALUE_NULL) {
    case NMR_VALUE_ANY:
        nmr_buffer_add(&p->text, "?");
        break;
    case NMR_VALUE_NULL:
        nmr_buffer_add(&p->text, "null");
        break;
    case NMR_VALUE_PRIMITIVE:
        nmr_primitive_print(&p->text, value->type, value->bits);
        break;
    case NMR_VALUE_STRING:
        nmr_quoted_print(&p->text, '"', value->chars, value->length);
        break;
    case NMR_VALUE_OBJECT:
        /* A class is optional, so a name that would not parse back is left out. */
        if (value->class_name != NULL && nmr_is_class_name(nmr_text_of(value->class_name))) {
            nmr_buffer_add(&p->text, value->class_name);
        }
        nmr_buffer_add(&p->text, "{");
        NMR_PUSH(&p->scratch, p->open, (open_value){.value = value});
        break;
    case NMR_VALUE_ARRAY:
    case NMR_VALUE_NATIVE:
        open_array(p, value);
        break;
    }
}

static bool is_identifier(const char *name) {
    nmr_text rest = nmr_text_of(name);
    return nmr_take_identifier(&rest).length > 0 && rest.length == 0;
}

/* Each of these begins the next item, or says that there is none. Either may move `open`. */
static bool begin_field(printer *p, open_value *open) {
    if (open->next == open->value->fields.count) {
        return false;
    }
    const nmr_value_field *field = &open->value->fields.items[open->next++];
    nmr_buffer_add(&p->text, open->printed++ > 0 ? ", " : "");
    if (field->name != NULL && (!field->has_offset || is_identifier(field->name))) {
        nmr_buffer_format(&p->text, "%s=", field->name);
    } else {
        nmr_buffer_format(&p->text, "@%" PRIu32 "=", field->offset);
    }
    begin_value(p, field->value);
    return true;
}

static bool begin_element(printer *p, open_value *open) {
    const nmr_value *array = open->value;
    const size_t stored = array->elements.count;
    while (open->sparse && open->next < stored && is_zero(&array->elements.items[open->next])) {
        open->next++;
    }
    if (open->sparse ? open->next == stored : open->printed == array->length) {
        return false;
    }
    nmr_value_element element = {0};
    if (open->sparse ||
        (open->next < stored && array->elements.items[open->next].index == open->printed)) {
        element = array->elements.items[open->next++];
    }
    nmr_buffer_add(&p->text, open->printed++ > 0 ? ", " : "");
    if (open->sparse) {
        nmr_buffer_format(&p->text, "[%" PRIu64 "]=", element.index);
    }
    if (element.value == NULL && nmr_type_size(array->type) != 0) {
        nmr_primitive_print(&p->text, array->type, element.bits);
    } else {
        begin_value(p, element.value);
    }
    return true;
}

static const char *print_whole(printer *p, nmr_arena *arena, const nmr_value *value) {
    p->text.length = 0;
    begin_value(p, value);
    while (p->open.count > 0 && !p->scratch.failed) {
        open_value *open = &p->open.items[p->open.count - 1];
        if (!(open->value->kind == NMR_VALUE_OBJECT ? begin_field : begin_element)(p, open)) {
            nmr_buffer_add(&p->text, "}");
            p->open.count--;
        }
    }
    return p->scratch.failed ? NULL : nmr_arena_string(arena, nmr_buffer_string(&p->text));
}

bool nmr_values_print(nmr_arena *arena, const nmr_value *const *values, size_t count,
                      const char **texts) {
    printer p = {0};
    p.text.arena = &p.scratch;
    for (size_t i = 0; i < count; i++) {
        find_sharing(&p, values[i]);
    }
    bool printed = true;
    for (size_t i = 0; i < count; i++) {
        texts[i] = printed && values[i] != NULL ? print_whole(&p, arena, values[i]) : NULL;
        printed = printed && (values[i] == NULL || texts[i] != NULL);
    }
    arena->failed = arena->failed || !printed;
    nmr_arena_free(&p.scratch);
    return printed;
}

const char *nmr_value_print(nmr_arena *arena, const nmr_value *value) {
    const char *text = NULL;
    return nmr_values_print(arena, &value, 1, &text) ? text : NULL;
}
