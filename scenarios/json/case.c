/* The JSON form of a case. One set of tables drives both reading and writing. */
#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "scenarios/json/json.h"
#include "scenarios/json/source.h"

/* Many JSON readers round a larger number, so it is written as a string. */
#define LARGEST_PLAIN_NUMBER (UINT64_C(1) << 53)

typedef enum member_kind {
    MEMBER_FORMAT,
    MEMBER_FLAG,    /* bool */
    MEMBER_OFFSET,  /* uint32_t */
    MEMBER_COUNT,   /* uint64_t */
    MEMBER_TEXT,    /* const char *, which may be NULL unless it is required */
    MEMBER_CHOICE,  /* an enum */
    MEMBER_RECORD,  /* a struct */
    MEMBER_LIST,    /* a pointer to items, and their count */
    MEMBER_STATICS, /* the same, of nmr_static */
} member_kind;

/* How one member of a struct appears in JSON. A table of them ends with a NULL key. */
typedef struct member {
    const char *key;
    member_kind kind;
    bool required;
    size_t offset;
    const char *const *choices; /* by value, and then NULL */
    const struct member *parts; /* the members of a record, or the item of a list */
    size_t item_size;
    size_t count_offset;
} member;

_Static_assert(sizeof(nmr_entry) == sizeof(unsigned), "enums are copied as unsigned");

static const char *const entries[] = {
    [NMR_ENTRY_VERIFIED] = "verified",
    [NMR_ENTRY_UNVERIFIED] = "unverified",
    [NMR_ENTRY_IC_MISS] = "ic_miss",
    NULL,
};

static const char *const moments[] = {
    [NMR_AT_LOOP_POLL] = "loop_poll",
    [NMR_AT_RETURN_POLL] = "return_poll",
    [NMR_AT_OFFSET] = "offset",
    [NMR_AT_CALL] = "call",
    NULL,
};

static const char *const actions[] = {
    [NMR_ACTION_ARM] = "arm",
    [NMR_ACTION_DEOPTIMIZE] = "deoptimize",
    [NMR_ACTION_SET] = "set",
    [NMR_ACTION_FREE] = "free",
    [NMR_ACTION_SET_REGISTER] = "set_register",
    [NMR_ACTION_GC] = "gc",
    [NMR_ACTION_SET_MARKING] = "set_marking",
    NULL,
};

/* A member whose key is its name in C. */
#define NAMED(type, name, how) .key = #name, .kind = (how), .offset = offsetof(type, name)

static const member state_members[] = {
    {NAMED(nmr_runtime_state, polls_armed, MEMBER_FLAG)},
    {NAMED(nmr_runtime_state, entry_barrier_armed, MEMBER_FLAG)},
    {NAMED(nmr_runtime_state, tlab_full, MEMBER_FLAG)},
    {NAMED(nmr_runtime_state, marking, MEMBER_FLAG)},
    {NAMED(nmr_runtime_state, evacuating, MEMBER_FLAG)},
    {NAMED(nmr_runtime_state, gc_at_polls, MEMBER_FLAG)},
    {NAMED(nmr_runtime_state, satb_queue_full, MEMBER_FLAG)},
    {NAMED(nmr_runtime_state, card_queue_full, MEMBER_FLAG)},
    {NAMED(nmr_runtime_state, satb_queue_room, MEMBER_COUNT)},
    {NAMED(nmr_runtime_state, card_queue_room, MEMBER_COUNT)},
    {NAMED(nmr_runtime_state, cards, MEMBER_CHOICE), .choices = nmr_card_names},
    {0},
};

static const member action_members[] = {
    {.key = "at",
     .kind = MEMBER_CHOICE,
     .required = true,
     .offset = offsetof(nmr_scheduled_action, moment),
     .choices = moments},
    {NAMED(nmr_scheduled_action, offset, MEMBER_OFFSET)},
    {NAMED(nmr_scheduled_action, nth, MEMBER_COUNT)},
    {.key = "action",
     .kind = MEMBER_CHOICE,
     .required = true,
     .offset = offsetof(nmr_scheduled_action, action.kind),
     .choices = actions},
    {.key = "target", .kind = MEMBER_TEXT, .offset = offsetof(nmr_scheduled_action, action.target)},
    {.key = "value", .kind = MEMBER_TEXT, .offset = offsetof(nmr_scheduled_action, action.value)},
    {0},
};

static const member mock_members[] = {
    {NAMED(nmr_mock, callee, MEMBER_TEXT), .required = true},
    {NAMED(nmr_mock, nth, MEMBER_COUNT)},
    {NAMED(nmr_mock, value, MEMBER_TEXT)},
    {NAMED(nmr_mock, exception, MEMBER_TEXT)},
    {0},
};

static const member local_members[] = {
    {NAMED(nmr_local, slot, MEMBER_COUNT), .required = true},
    {NAMED(nmr_local, value, MEMBER_TEXT), .required = true},
    {0},
};

static const member local_item = {.kind = MEMBER_RECORD, .parts = local_members};
static const member literal_item = {.kind = MEMBER_TEXT, .required = true};
static const member action_item = {.kind = MEMBER_RECORD, .parts = action_members};
static const member mock_item = {.kind = MEMBER_RECORD, .parts = mock_members};

static const member case_members[] = {
    {.key = "format", .kind = MEMBER_FORMAT},
    {NAMED(nmr_case, args, MEMBER_LIST), .parts = &literal_item, .item_size = sizeof(char *),
     .count_offset = offsetof(nmr_case, arg_count)},
    {NAMED(nmr_case, locals, MEMBER_LIST), .parts = &local_item, .item_size = sizeof(nmr_local),
     .count_offset = offsetof(nmr_case, local_count)},
    {NAMED(nmr_case, max_locals, MEMBER_COUNT)},
    {NAMED(nmr_case, statics, MEMBER_STATICS)},
    {NAMED(nmr_case, entry, MEMBER_CHOICE), .choices = entries},
    {NAMED(nmr_case, from, MEMBER_TEXT)},
    {NAMED(nmr_case, registers, MEMBER_LIST), .parts = &literal_item, .item_size = sizeof(char *),
     .count_offset = offsetof(nmr_case, register_count)},
    {NAMED(nmr_case, state, MEMBER_RECORD), .parts = state_members},
    {NAMED(nmr_case, placements, MEMBER_LIST), .parts = &literal_item, .item_size = sizeof(char *),
     .count_offset = offsetof(nmr_case, placement_count)},
    {NAMED(nmr_case, schedule, MEMBER_LIST), .parts = &action_item,
     .item_size = sizeof(nmr_scheduled_action), .count_offset = offsetof(nmr_case, schedule_count)},
    {NAMED(nmr_case, mocks, MEMBER_LIST), .parts = &mock_item, .item_size = sizeof(nmr_mock),
     .count_offset = offsetof(nmr_case, mock_count)},
    {NAMED(nmr_case, subtypes, MEMBER_LIST), .parts = &literal_item, .item_size = sizeof(char *),
     .count_offset = offsetof(nmr_case, subtype_count)},
    {NAMED(nmr_case, invented, MEMBER_LIST), .parts = &literal_item, .item_size = sizeof(char *),
     .count_offset = offsetof(nmr_case, invented_count)},
    {NAMED(nmr_case, settled, MEMBER_FLAG)},
    {NAMED(nmr_case, seed, MEMBER_COUNT)},
    {NAMED(nmr_case, max_instructions, MEMBER_COUNT)},
    {NAMED(nmr_case, signature, MEMBER_TEXT)},
    {NAMED(nmr_case, vm, MEMBER_LIST), .parts = &literal_item, .item_size = sizeof(char *),
     .count_offset = offsetof(nmr_case, vm_count)},
    {0},
};

static const member whole_case = {.kind = MEMBER_RECORD, .parts = case_members};

static json_t *write_member(const member *form, const char *record);

static json_t *write_list(const member *form, const char *record) {
    const char *items = NULL;
    memcpy(&items, record + form->offset, sizeof(items));
    const size_t count = *(const size_t *)(record + form->count_offset);
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        array = nmr_json_append(array, write_member(form->parts, items + i * form->item_size));
    }
    return array;
}

static json_t *write_count(uint64_t count) {
    return count > LARGEST_PLAIN_NUMBER ? json_sprintf("%" PRIu64, count)
                                        : json_integer((json_int_t)count);
}

static json_t *write_member(const member *form, const char *record) {
    const void *field = record + form->offset;
    switch (form->kind) {
    case MEMBER_FORMAT:
        return json_integer(NMR_JSON_FORMAT);
    case MEMBER_FLAG:
        return json_boolean(*(const bool *)field);
    case MEMBER_OFFSET:
        return json_integer(*(const uint32_t *)field);
    case MEMBER_COUNT:
        return write_count(*(const uint64_t *)field);
    case MEMBER_TEXT:
        return nmr_json_text(*(const char *const *)field);
    case MEMBER_CHOICE:
        return json_string(form->choices[*(const unsigned *)field]);
    case MEMBER_LIST:
        return write_list(form, record);
    case MEMBER_STATICS: {
        const nmr_case *input = (const nmr_case *)record;
        return nmr_json_statics(input->statics, input->static_count);
    }
    case MEMBER_RECORD:
        break;
    }
    json_t *object = json_object();
    for (const member *part = form->parts; part->key != NULL; part++) {
        object = nmr_json_put(object, part->key, write_member(part, field));
    }
    return object;
}

json_t *nmr_json_case(const nmr_case *input) {
    return write_member(&whole_case, (const char *)input);
}

char *nmr_case_json(const nmr_case *input, nmr_error *error) {
    return nmr_json_dump(nmr_json_case(input), error);
}

typedef struct loaded_case {
    nmr_case input; /* first, so that its address is that of the whole */
    nmr_arena arena;
} loaded_case;

typedef struct reader {
    nmr_json_source source;
    nmr_arena *arena;
} reader;

static bool read_member(reader *r, const member *form, const nmr_json_node *node, char *record);

static nmr_json_node member_node(const nmr_json_node *object, const char *key) {
    nmr_json_node node = {.parent = object, .key = key};
    const char *other = NULL;
    json_t *value = NULL;
    json_object_foreach(object->value, other, value) {
        if (strcmp(other, key) == 0) {
            node.value = value;
            break;
        }
        node.position++;
    }
    return node;
}

static bool read_count(reader *r, const nmr_json_node *node, uint64_t most, uint64_t *count) {
    bool valid = false;
    if (json_is_integer(node->value)) {
        valid = json_integer_value(node->value) >= 0;
        *count = (uint64_t)json_integer_value(node->value);
    } else if (json_is_string(node->value)) {
        nmr_text text = nmr_text_of(json_string_value(node->value));
        const uint32_t radix = nmr_text_take(&text, "0x") ? 16 : 10;
        valid = nmr_text_take_digits(&text, radix, count) && text.length == 0;
    }
    return (valid && *count <= most) ||
           nmr_json_fail(&r->source, node, "expected a whole number from 0 to %" PRIu64, most);
}

static bool read_text(reader *r, const nmr_json_node *node, bool required, const char **text) {
    if (!json_is_string(node->value) && (required || !json_is_null(node->value))) {
        return nmr_json_fail(&r->source, node,
                             "expected a string; Java values are quoted too, as in \"42\"");
    }
    *text = nmr_arena_string(r->arena, json_string_value(node->value));
    return true;
}

static bool read_choice(reader *r, const member *form, const nmr_json_node *node,
                        unsigned *choice) {
    nmr_buffer names = {.arena = r->arena};
    for (unsigned i = 0; form->choices[i] != NULL; i++) {
        if (json_is_string(node->value) &&
            strcmp(json_string_value(node->value), form->choices[i]) == 0) {
            *choice = i;
            return true;
        }
        nmr_buffer_format(&names, "%s\"%s\"", i > 0 ? ", " : "", form->choices[i]);
    }
    return nmr_json_fail(&r->source, node, "expected one of %s", nmr_buffer_string(&names));
}

static bool check_keys(reader *r, const member *members, const nmr_json_node *object) {
    nmr_json_node node = {.parent = object};
    json_object_foreach(object->value, node.key, node.value) {
        const member *form = members;
        while (form->key != NULL && strcmp(form->key, node.key) != 0) {
            form++;
        }
        if (form->key == NULL) {
            nmr_buffer keys = {.arena = r->arena};
            for (form = members; form->key != NULL; form++) {
                nmr_buffer_format(&keys, "%s%s", form != members ? ", " : "", form->key);
            }
            return nmr_json_fail(&r->source, &node, "unknown key; the keys here are %s",
                                 nmr_buffer_string(&keys));
        }
        node.position++;
    }
    return true;
}

static bool read_record(reader *r, const member *members, const nmr_json_node *node, char *record) {
    if (!json_is_object(node->value)) {
        return nmr_json_fail(&r->source, node, "expected an object");
    }
    if (!check_keys(r, members, node)) {
        return false;
    }
    for (const member *form = members; form->key != NULL; form++) {
        const nmr_json_node part = member_node(node, form->key);
        if (part.value == NULL && form->required) {
            return nmr_json_fail(&r->source, node, "the key \"%s\" is missing", form->key);
        }
        if (part.value != NULL && !read_member(r, form, &part, record)) {
            return false;
        }
    }
    return true;
}

/* What the tables cannot say: which keys an action or a mock needs depends on the others. */
static bool check_item(reader *r, const member *form, const nmr_json_node *node, const void *item) {
    const char *problem = NULL;
    if (form == &action_item) {
        const nmr_scheduled_action *scheduled = item;
        const nmr_action *action = &scheduled->action;
        const bool sets = action->kind == NMR_ACTION_SET || action->kind == NMR_ACTION_SET_REGISTER;
        if ((sets || action->kind == NMR_ACTION_FREE) && action->target == NULL) {
            problem = "this action needs a \"target\"";
        } else if (sets && action->value == NULL) {
            problem = "this action needs a \"value\"";
        } else if (scheduled->moment == NMR_AT_OFFSET && !json_object_get(node->value, "offset")) {
            problem = "the key \"offset\" is missing";
        }
    } else if (form == &mock_item) {
        const nmr_mock *mock = item;
        if (mock->value != NULL && mock->exception != NULL) {
            problem = "a mock has a \"value\" or an \"exception\", not both";
        }
    }
    return problem == NULL || nmr_json_fail(&r->source, node, "%s", problem);
}

static bool read_list(reader *r, const member *form, const nmr_json_node *node, char *record) {
    if (!json_is_array(node->value)) {
        return nmr_json_fail(&r->source, node, "expected an array");
    }
    const size_t count = json_array_size(node->value);
    char *items = nmr_arena_alloc(r->arena, count, form->item_size);
    if (items == NULL) {
        return false;
    }
    memcpy(record + form->offset, &items, sizeof(items));
    memcpy(record + form->count_offset, &count, sizeof(count));
    for (size_t i = 0; i < count; i++) {
        const nmr_json_node item = {
            .value = json_array_get(node->value, i), .parent = node, .position = i};
        if (!read_member(r, form->parts, &item, items + i * form->item_size) ||
            !check_item(r, form->parts, &item, items + i * form->item_size)) {
            return false;
        }
    }
    return true;
}

static bool read_statics(reader *r, const nmr_json_node *object, nmr_case *input) {
    if (!json_is_object(object->value)) {
        return nmr_json_fail(&r->source, object, "expected an object: {\"Class.field\": \"42\"}");
    }
    nmr_static *statics = NMR_NEW_ARRAY(r->arena, nmr_static, json_object_size(object->value));
    if (statics == NULL) {
        return false;
    }
    nmr_json_node node = {.parent = object};
    json_object_foreach(object->value, node.key, node.value) {
        statics[node.position].place = nmr_arena_string(r->arena, node.key);
        if (!read_text(r, &node, true, &statics[node.position].value)) {
            return false;
        }
        node.position++;
    }
    input->statics = statics;
    input->static_count = node.position;
    return true;
}

static bool check_format(reader *r, const nmr_json_node *node) {
    const json_int_t format = json_integer_value(node->value);
    if (format > NMR_JSON_FORMAT) {
        return nmr_json_fail(&r->source, node,
                             "%" JSON_INTEGER_FORMAT " is newer than this version of nmreplay, "
                             "which reads format %d",
                             format, NMR_JSON_FORMAT);
    }
    return format == NMR_JSON_FORMAT ||
           nmr_json_fail(&r->source, node, "expected the number %d", NMR_JSON_FORMAT);
}

static bool read_member(reader *r, const member *form, const nmr_json_node *node, char *record) {
    void *field = record + form->offset;
    uint64_t offset = 0;
    switch (form->kind) {
    case MEMBER_FORMAT:
        return check_format(r, node);
    case MEMBER_FLAG:
        *(bool *)field = json_is_true(node->value);
        return json_is_boolean(node->value) ||
               nmr_json_fail(&r->source, node, "expected true or false");
    case MEMBER_OFFSET:
        if (!read_count(r, node, UINT32_MAX, &offset)) {
            return false;
        }
        *(uint32_t *)field = (uint32_t)offset;
        return true;
    case MEMBER_COUNT:
        return read_count(r, node, UINT64_MAX, field);
    case MEMBER_TEXT:
        return read_text(r, node, form->required, field);
    case MEMBER_CHOICE:
        return read_choice(r, form, node, field);
    case MEMBER_LIST:
        return read_list(r, form, node, record);
    case MEMBER_STATICS:
        return read_statics(r, node, (nmr_case *)record);
    case MEMBER_RECORD:
        break;
    }
    return read_record(r, form->parts, node, field);
}

/* The document is a case, or has one under "case" as the result of a run does. */
static bool read_document(reader *r, nmr_case *input) {
    const nmr_json_node root = {.value = r->source.root};
    const nmr_json_node format = member_node(&root, "format");
    const nmr_json_node inner = member_node(&root, "case");
    /* The format comes first, since it explains any key that is unknown. */
    return (format.value == NULL || check_format(r, &format)) &&
           read_member(r, &whole_case, inner.value != NULL ? &inner : &root, (char *)input);
}

nmr_case *nmr_case_load(const char *path, nmr_error *error) {
    loaded_case *loaded = calloc(1, sizeof(*loaded));
    if (loaded == NULL) {
        nmr_fail_memory(error);
        return NULL;
    }
    reader r = {.arena = &loaded->arena};
    bool valid = nmr_json_source_open(&r.source, path, error) && read_document(&r, &loaded->input);
    nmr_json_source_close(&r.source);
    if (loaded->arena.failed) {
        valid = nmr_fail_memory(error);
    }
    if (!valid) {
        nmr_case_free(&loaded->input);
        return NULL;
    }
    return &loaded->input;
}

void nmr_case_free(nmr_case *loaded) {
    if (loaded != NULL) {
        loaded_case *whole = (loaded_case *)loaded;
        nmr_arena_free(&whole->arena);
        free(whole);
    }
}
