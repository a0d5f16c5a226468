/* The JSON form of a case. */
#include <stdlib.h>

#include "nmreplay/case.h"
#include "tests/cli/harness.h"

static void every_member_survives_saving_and_loading(void **state) {
    (void)state;
    const nmr_case saved = {
        .args = (const char *const[]){"\"é\"", "#1={}"},
        .arg_count = 2,
        .statics = &(nmr_static){.place = "a.B.count", .value = "3"},
        .static_count = 1,
        .entry = NMR_ENTRY_IC_MISS,
        .state = {.tlab_full = true, .card_queue_full = true, .cards = NMR_CARD_YOUNG},
        .schedule = &(nmr_scheduled_action){NMR_AT_OFFSET, 144, 2, {NMR_ACTION_SET, "this.x", "1"}},
        .schedule_count = 1,
        .mocks = (const nmr_mock[]){{.callee = "a", .value = "1"}, {"b", 3, NULL, "p.Oops"}},
        .mock_count = 2,
        .seed = UINT64_MAX,
        .max_instructions = 9,
    };
    nmr_error error;
    char *text = nmr_case_json(&saved, &error);
    write_text("case.json", text);
    json_t *document = document_of((reply){.out = text}, 0);
    assert_json(document, "statics", "{'a.B.count': '3'}");
    assert_json(document, "seed", "'18446744073709551615'");
    assert_json(document, "schedule.0",
                "{'at': 'offset', 'offset': 144, 'nth': 2, 'action': 'set', 'target': 'this.x', "
                "'value': '1'}");
    assert_json(document, "mocks.1",
                "{'callee': 'b', 'nth': 3, 'value': null, 'exception': 'p.Oops'}");

    nmr_case *loaded = nmr_case_load("case.json", &error);
    assert_non_null(loaded);
    assert_string_equal(loaded->args[0], saved.args[0]);
    assert_int_equal(loaded->entry, saved.entry);
    assert_int_equal(loaded->seed, saved.seed);
    assert_true(loaded->state.tlab_full && !loaded->state.marking);
    char *again = nmr_case_json(loaded, &error);
    assert_string_equal(again, text);
    free(again);
    free(text);
    nmr_case_free(loaded);
}

static void a_byte_order_mark_and_a_whole_result_are_taken(void **state) {
    (void)state;
    write_text("case.json", "\xef\xbb\xbf{\"outcome\": \"return\", \"case\": {\"seed\": 5}}");
    nmr_error error;
    nmr_case *loaded = nmr_case_load("case.json", &error);
    assert_non_null(loaded);
    assert_int_equal(loaded->seed, 5);
    nmr_case_free(loaded);
}

static void a_wrong_case_gets_its_line_and_cause(void **state) {
    (void)state;
    static const struct {
        const char *text;
        uint64_t line;
        const char *cause;
    } wrong[] = {
        {"", 1, "not valid JSON"},
        {"{\n\"seed\": 1,\n}", 3, "not valid JSON"},
        {"{\"seed\": 1,\n\"seed\": 2}", 2, "duplicate"},
        {"\n[]", 2, "expected an object"},
        {"{\"later\": 1,\n\"format\": 2}", 2, "format: 2 is newer"},
        {"{\"args\": [\"{a=1, b=\\\"],\\\"}\"],\n\"sead\": 1}", 2, "sead: unknown key"},
        {"{\"args\": [\n\"1\",\n2]}", 3, "args[1]: expected a string"},
        {"{\"args\": [\"1\", \"2\"],\n\"seed\": -1}", 2, "seed: expected a whole number"},
        {"{\"state\":\n{\"marking\": 1}}", 2, "state.marking: expected true or false"},
        {"{\"entry\": \"osr\"}", 1, "one of \"verified\""},
        {"{\"statics\": {\"A.b\": \"1\",\n\"A.c\": 2}}", 2, "statics.A.c: expected a string"},
        {"{\"mocks\": [{\"callee\": \"a\"},\n{}]}", 2, "mocks[1]: the key \"callee\" is missing"},
        {"{\"schedule\": [{\"at\": \"call\", \"action\": \"free\"}]}", 1, "needs a \"target\""},
        {"{\"schedule\": [{\"at\": \"offset\", \"action\": \"arm\"}]}", 1, "\"offset\" is missing"},
    };
    for (size_t i = 0; i < sizeof(wrong) / sizeof(*wrong); i++) {
        write_text("case.json", wrong[i].text);
        nmr_error error;
        assert_null(nmr_case_load("case.json", &error));
        assert_contains(error.message, wrong[i].cause);
        assert_string_equal(error.file, "case.json");
        assert_int_equal(error.line, wrong[i].line);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_member_survives_saving_and_loading),
        cmocka_unit_test(a_byte_order_mark_and_a_whole_result_are_taken),
        cmocka_unit_test(a_wrong_case_gets_its_line_and_cause),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
