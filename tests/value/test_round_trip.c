/* Whatever is printed parses back to the same value, over seeded random graphs. */
#include "base/map.h"
#include "loader/value/scalar.h"
#include "tests/value/fixture.h"

enum {
    GRAPHS = 2000,
    NODES = 12,
    PRIMITIVES = 20000,
};

typedef struct generator {
    nmr_arena *arena;
    uint64_t counter;
    nmr_value nodes[NODES];
} generator;

static uint64_t draw(generator *g, uint64_t bound) {
    const uint64_t bits = nmr_mix(g->counter++);
    return bound == 0 ? bits : bits % bound;
}

static nmr_type draw_type(generator *g) {
    return (nmr_type)(NMR_TYPE_BOOLEAN + draw(g, NMR_TYPE_REFERENCE - NMR_TYPE_BOOLEAN));
}

/* A NaN's payload is the one thing that printing drops. */
static uint64_t draw_bits(generator *g, nmr_type type) {
    const uint64_t shift = draw(g, 2) == 0 ? 0 : draw(g, 64);
    const uint64_t bits = nmr_type_extend(type, draw(g, 0) >> shift);
    return nmr_type_is_floating(type) ? nmr_floating_bits(type, nmr_floating_value(type, bits))
                                      : bits;
}

static nmr_value *draw_primitive(generator *g) {
    nmr_value value = {.kind = NMR_VALUE_PRIMITIVE, .type = draw_type(g)};
    value.bits = draw_bits(g, value.type);
    return nmr_arena_copy(g->arena, &value, 1, sizeof(value));
}

static void draw_array(generator *g, nmr_value *node, nmr_type type) {
    const bool primitive = type != NMR_TYPE_REFERENCE;
    node->type = type;
    node->class_name = nmr_arena_format(g->arena, "%s[]", primitive ? nmr_type_name(type) : "a.B");
    node->length = draw(g, 4) == 0 ? 70000 + draw(g, 1 << 30) : draw(g, 24);
    for (uint64_t i = draw(g, 20); i < node->length; i += 1 + draw(g, node->length)) {
        const nmr_value_element element = {.index = i,
                                           .bits = primitive ? draw_bits(g, type) : 0,
                                           .value = primitive ? NULL : &g->nodes[draw(g, NODES)]};
        NMR_PUSH(g->arena, node->elements, element);
    }
}

static void draw_node(generator *g, nmr_value *node) {
    static const nmr_value_kind kinds[] = {NMR_VALUE_OBJECT, NMR_VALUE_OBJECT, NMR_VALUE_OBJECT,
                                           NMR_VALUE_ARRAY,  NMR_VALUE_STRING, NMR_VALUE_NULL};
    *node = (nmr_value){.kind = kinds[draw(g, NMR_COUNT(kinds))]};
    if (node->kind == NMR_VALUE_ARRAY) {
        draw_array(g, node, draw(g, 3) == 0 ? NMR_TYPE_REFERENCE : draw_type(g));
    } else if (node->kind == NMR_VALUE_STRING) {
        uint16_t chars[8];
        for (size_t i = 0; i < NMR_COUNT(chars); i++) {
            chars[i] =
                (uint16_t)(draw(g, 3) == 0 ? 0xd800 + draw(g, 0x800) : draw_bits(g, NMR_TYPE_CHAR));
        }
        node->length = draw(g, NMR_COUNT(chars));
        node->chars = nmr_arena_copy(g->arena, chars, 1, sizeof(chars));
    } else if (node->kind == NMR_VALUE_OBJECT) {
        for (uint32_t i = (uint32_t)draw(g, 5); i > 0; i--) {
            nmr_value *value = draw(g, 3) == 0 ? draw_primitive(g) : &g->nodes[draw(g, NODES)];
            NMR_PUSH(g->arena, node->fields,
                     (nmr_value_field){.has_offset = true, .offset = 8 * i, .value = value});
        }
    }
}

/* The elements that are not zero or null, which is all that an array says. */
static size_t next_element(const nmr_value *array, size_t at) {
    for (; at < array->elements.count; at++) {
        const nmr_value_element *element = &array->elements.items[at];
        if (element->value != NULL ? element->value->kind != NMR_VALUE_NULL : element->bits != 0) {
            break;
        }
    }
    return at;
}

/* `twins` pairs the nodes both ways, so sharing can be neither lost nor gained. */
static void assert_same(nmr_arena *arena, nmr_map *twins, const nmr_value *a, const nmr_value *b) {
    assert_int_equal(a->kind, b->kind);
    if (a->kind == NMR_VALUE_PRIMITIVE) {
        nmr_error error;
        uint64_t bits = 0;
        assert_true(nmr_value_convert(b, a->type, &bits, &error));
        assert_int_equal(bits, a->bits);
    }
    if (a->kind < NMR_VALUE_STRING || nmr_map_get(twins, (uintptr_t)a) == (uintptr_t)b) {
        return;
    }
    assert_int_equal(nmr_map_get(twins, (uintptr_t)a) | nmr_map_get(twins, (uintptr_t)b), 0);
    nmr_map_put(arena, twins, (uintptr_t)a, (uintptr_t)b);
    nmr_map_put(arena, twins, (uintptr_t)b, (uintptr_t)a);
    assert_int_equal(a->length, b->length);
    assert_int_equal(a->type, b->type);
    if (a->kind == NMR_VALUE_STRING) {
        assert_memory_equal(a->chars, b->chars, a->length * sizeof(*a->chars));
    }
    assert_int_equal(a->fields.count, b->fields.count);
    for (size_t i = 0; i < a->fields.count; i++) {
        assert_int_equal(a->fields.items[i].offset, b->fields.items[i].offset);
        assert_same(arena, twins, a->fields.items[i].value, b->fields.items[i].value);
    }
    size_t i = next_element(a, 0);
    size_t j = next_element(b, 0);
    for (; i < a->elements.count && j < b->elements.count;
         i = next_element(a, i + 1), j = next_element(b, j + 1)) {
        assert_int_equal(a->elements.items[i].index, b->elements.items[j].index);
        assert_int_equal(a->elements.items[i].bits, b->elements.items[j].bits);
        if (a->type == NMR_TYPE_REFERENCE) {
            assert_same(arena, twins, a->elements.items[i].value, b->elements.items[j].value);
        }
    }
    assert_true(i == a->elements.count && j == b->elements.count);
}

static void assert_round_trip(nmr_arena *arena, const nmr_value *value) {
    nmr_map twins = {0};
    assert_same(arena, &twins, value, parsed(arena, nmr_value_print(arena, value)));
    nmr_arena_reset(arena);
}

static void graphs_keep_their_shape_and_sharing(void **state) {
    generator g = {.arena = *state};
    for (size_t graph = 0; graph < GRAPHS; graph++) {
        for (size_t i = 0; i < NODES; i++) {
            draw_node(&g, &g.nodes[i]);
        }
        assert_round_trip(g.arena, &g.nodes[0]);
    }
}

static void primitives_keep_their_bits(void **state) {
    generator g = {.arena = *state};
    for (size_t i = 0; i < PRIMITIVES; i++) {
        assert_round_trip(g.arena, draw_primitive(&g));
    }
}

static void a_damaged_literal_is_refused_or_prints_as_a_valid_one(void **state) {
    static const char whole[] = "#1=a.B{x=-1.5e3f, @16=\"é\\u0041\", m=int[][]{{0x1f}, int[2]}, "
                                "n=native byte[70000]{[5]='a'}, o=Object[]{#1, ?}}";
    generator g = {.arena = *state};
    for (size_t i = 0; i < PRIMITIVES; i++) {
        char *text = nmr_arena_string(g.arena, whole);
        for (uint64_t changes = 1 + draw(&g, 2); changes > 0; changes--) {
            const char replacement = whole[draw(&g, sizeof(whole))];
            text[draw(&g, sizeof(whole) - 1)] = replacement;
        }
        nmr_error error;
        const nmr_value *value = nmr_value_parse(g.arena, text, NULL, &error);
        if (value == NULL) {
            assert_int_equal(error.status, NMR_ERROR_INPUT);
        } else {
            const char *printed = nmr_value_print(g.arena, value);
            assert_string_equal(nmr_value_print(g.arena, parsed(g.arena, printed)), printed);
        }
        nmr_arena_reset(g.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(graphs_keep_their_shape_and_sharing),
        ARENA_TEST(primitives_keep_their_bits),
        ARENA_TEST(a_damaged_literal_is_refused_or_prints_as_a_valid_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
