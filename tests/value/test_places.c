/* Places, class names and method descriptors. */
#include "loader/value/place.h"
#include "tests/value/fixture.h"

static const char *const roots[] = {"this", "arg1", "#2", "a.Outer$Inner", "a.Twin", "b.Twin"};

static const char *follow(nmr_arena *arena, const char *text, nmr_error *error) {
    const nmr_value *root =
        parsed(arena, "{next={@20=5L}, data=int[100]{[3]=7}, name=\"hé\", all=Object[2], no=null}");
    nmr_place place;
    if (!nmr_place_parse(arena, text, roots, NMR_COUNT(roots), &place, error)) {
        return NULL;
    }
    const nmr_value *value = nmr_place_follow(arena, &place, root, error);
    return value != NULL ? nmr_value_print(arena, value) : NULL;
}

static void a_place_leads_through_fields_offsets_and_indices(void **state) {
    nmr_error error;
    assert_string_equal(follow(*state, "this.next.@20", &error), "5L");
    assert_string_equal(follow(*state, "#2.data[3]", &error), "7");
    assert_string_equal(follow(*state, "arg1.data[99]", &error), "0");
    assert_string_equal(follow(*state, "this.data.length", &error), "100");
    assert_string_equal(follow(*state, "this.name[1]", &error), "'é'");
    assert_string_equal(follow(*state, "this.all[1]", &error), "null");
}

static void a_class_is_a_root_under_any_of_its_names(void **state) {
    static const char *const places[] = {"Inner.x", "Outer.Inner.x", "a/Outer$Inner.@112"};
    for (size_t i = 0; i < NMR_COUNT(places); i++) {
        nmr_error error;
        nmr_place place;
        assert_true(nmr_place_parse(*state, places[i], roots, NMR_COUNT(roots), &place, &error));
        assert_int_equal(place.root, 3);
        assert_int_equal(place.steps.count, 1);
    }
    assert_false(nmr_class_name_matches("ner", "a.Outer$Inner"));
    assert_false(nmr_class_name_matches("b.Outer$Inner", "a.Outer$Inner"));
}

static void a_wrong_place_says_what_is_there_instead(void **state) {
    static const char *const wrong[][2] = {
        {"arg10.next", "one of: this, arg1, #2"},
        {"", "one of: this"},
        {"Twin.x", "ambiguous"},
        {"this..next", "column 5"},
        {"this.data[3", "column 10"},
        {"this.data[100]", "[100] in an array of length 100"},
        {"this.next.x", "`x` in an object with @20"},
        {"this.no.x", "`x` in null"},
    };
    for (size_t i = 0; i < NMR_COUNT(wrong); i++) {
        nmr_error error;
        assert_null(follow(*state, wrong[i][0], &error));
        assert_says(&error, wrong[i][1]);
    }
}

static void a_descriptor_gives_java_types(void **state) {
    nmr_error error;
    nmr_signature signature;
    assert_true(nmr_signature_parse(*state, "(Z[[JLjava/util/Map$Entry;)V", &signature, &error));
    assert_int_equal(signature.parameters.count, 3);
    assert_int_equal(signature.parameters.items[0].type, NMR_TYPE_BOOLEAN);
    assert_string_equal(signature.parameters.items[1].class_name, "long[][]");
    assert_string_equal(signature.parameters.items[2].class_name, "java.util.Map$Entry");
    assert_int_equal(signature.result.type, NMR_TYPE_VOID);
    assert_string_equal(nmr_element_type(*state, "long[][]").class_name, "long[]");
    assert_int_equal(nmr_element_type(*state, "long[]").type, NMR_TYPE_LONG);

    assert_true(nmr_signature_parse(*state, "(LLI)L", &signature, &error));
    assert_int_equal(signature.parameters.count, 3);
    assert_int_equal(signature.result.type, NMR_TYPE_REFERENCE);
}

static void a_malformed_descriptor_is_refused(void **state) {
    static const char *const wrong[] = {"",     "I",     "(I",    "(I)",  "(V)V",
                                        "()[V", "(L;)V", "(La)V", "()II", "(int)int"};
    for (size_t i = 0; i < NMR_COUNT(wrong); i++) {
        nmr_error error;
        nmr_signature signature;
        assert_false(nmr_signature_parse(*state, wrong[i], &signature, &error));
        assert_says(&error, "method descriptor");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_place_leads_through_fields_offsets_and_indices),
        ARENA_TEST(a_class_is_a_root_under_any_of_its_names),
        ARENA_TEST(a_wrong_place_says_what_is_there_instead),
        ARENA_TEST(a_descriptor_gives_java_types),
        ARENA_TEST(a_malformed_descriptor_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
