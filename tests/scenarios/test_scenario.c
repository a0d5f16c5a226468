/* How a script's end is reported: failures, errors and their lines, and the budget. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "nmreplay/scenario.h"
#include "tests/unit.h"

enum {
    SMALL_BUDGET = 200000,
};

/* Each report is one line of the transcript: "name verdict@line message". */
static void on_report(void *context, const nmr_test_report *report) {
    nmr_buffer_format(context, "%s %s@%" PRIu64 " %s", report->name != NULL ? report->name : "-",
                      nmr_verdict_name(report->verdict), report->line,
                      report->message != NULL ? report->message : "");
    if (report->expected != NULL) {
        nmr_buffer_format(context, " [%s / %s]", report->expected, report->actual);
    }
    nmr_buffer_add(context, "\n");
}

static void on_text(void *context, const char *text) {
    nmr_buffer_format(context, "%s\n", text);
}

static const char *transcript(nmr_arena *arena, const char *script, nmr_scenario_options options) {
    /* Lua cuts a name this long short in its messages. */
    char path[] = "/tmp/nmreplay-scenario-with-a-name-that-is-longer-than-sixty-bytes-XXXXXX";
    int file = mkstemp(path);
    assert_true(file >= 0);
    assert_int_equal(write(file, script, strlen(script)), strlen(script));
    close(file);
    nmr_buffer text = {.arena = arena};
    nmr_scenario_listener listener = {
        .report = on_report, .print = on_text, .notice = on_text, .context = &text};
    nmr_error error;
    bool ran = nmr_scenario_run(path, &options, &listener, &error);
    unlink(path);
    assert_true(ran);
    return nmr_buffer_string(&text);
}

static void check_start(const char *script, uint64_t max_steps, const char *expected) {
    nmr_arena arena = {0};
    const char *actual = transcript(&arena, script, (nmr_scenario_options){.max_steps = max_steps});
    if (strncmp(actual, expected, strlen(expected)) != 0) {
        fail_msg("%s\ngave\n%s\nnot\n%s", script, actual, expected);
    }
    nmr_arena_free(&arena);
}

static void one_bad_test_does_not_stop_the_others(void **state) {
    (void)state;
    check_start("test('a', function()\n expect(1, 2)\n end)\n"
                "test('b', function()\n error('broken')\n end)\n"
                "test('c', function() skip('later') end)\n"
                "test('d', function() print('x', 1) end)\n",
                0,
                "a failed@2 expectation failed [2 / 1]\nb error@5 broken\nc skipped@7 later\n"
                "x\t1\nd passed@8 \n");
}

static void an_error_has_the_line_of_the_script(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"\nx = = 1", "- error@2 unexpected symbol near '='\n"},
        {"\n\nlocal x = nil + 1", "- error@3 attempt to perform arithmetic"},
        {"\nerror({})", "- error@2 a table value was raised"},
        {"\nerror('bare', 0)", "- error@2 bare\n"},
        {"\nstring.rep()", "- error@2 bad argument #1"},
        {"\nnmr.load('absent.txt')", "- error@2 cannot open /tmp/absent.txt"},
        {"\ncoroutine.wrap(function()\n error('x') end)()", "- error@3 x\n"},
        {"test('a', function()\n test('b', print) end)", "a error@2 test \"b\" is inside"},
        {"\xef\xbb\xbf-- a mark\r\n\r\nerror('third')\r\n", "- error@3 third\n"},
        {"\x1bLua", "- error@0 attempt to load a binary chunk"},
    };
    for (size_t i = 0; i < NMR_COUNT(CASES); i++) {
        check_start(CASES[i][0], 0, CASES[i][1]);
    }
}

static void expectations_outside_a_test_count_as_one(void **state) {
    (void)state;
    check_start("expect(1, 1)", 0, "- passed@0 \n");
    check_start("expect(1, 1)\nexpect(1, 2)", 0, "- failed@2 ");
}

static void no_endless_work_escapes_the_budget(void **state) {
    (void)state;
    static const char *const ENDLESS[] = {
        "spin()",
        "while true do pcall(spin) end",
        "xpcall(spin, spin)",
        "while true do coroutine.resume(coroutine.create(spin)) end",
        "local _ <close> = closer spin()",
        "coroutine.wrap(function() local _ <close> = closer spin() end)()",
        "local mt = {} setmetatable({}, mt) mt.__gc = spin spin()",
        "load('while true do end')()",
        "('a'):rep(60):match(('a*'):rep(30) .. 'b')",
        "('a'):rep(60):gsub(('a?'):rep(60) .. ('a'):rep(60) .. 'b', '')",
        "for _ in ('a'):rep(5000):gmatch('.-.-.-b') do end",
        "('a'):rep(1e6):find(('a'):rep(5e5) .. 'b', 1, true)",
        "('('):rep(1e6):find('%b()')",
        "table.move({}, 1, 1 << 60, 1)",
        "table.insert(setmetatable({}, {__len = function() return 1 << 60 end}), 1, 0)",
        "table.concat(setmetatable({}, {__index = table.concat}), '', 1, 1 << 60)",
    };
    nmr_arena arena = {0};
    for (size_t i = 0; i < NMR_COUNT(ENDLESS); i++) {
        check_start(nmr_arena_format(&arena,
                                     "local function spin() while true do end end "
                                     "local closer = setmetatable({}, {__close = spin}) "
                                     "test('a', function() ;%s end)\ntest('b', function() end)",
                                     ENDLESS[i]),
                    SMALL_BUDGET,
                    "a error@1 the script ran out of its budget of 200000 steps (see --max-steps)\n"
                    "b passed@2 \n");
    }
    const char *endless_tests =
        transcript(&arena, "while true do test('a', function() while true do end end) end",
                   (nmr_scenario_options){.max_steps = SMALL_BUDGET});
    assert_non_null(strstr(endless_tests, "- error@1 the script ran out of its budget"));
    nmr_arena_free(&arena);
}

static void memory_is_limited_but_garbage_is_not(void **state) {
    (void)state;
    static const char OUT_OF_MEMORY[] = "- error@2 the script ran out of its budget of 256 MiB";
    check_start("\npcall(string.rep, 'x', 1 << 40)", 0, OUT_OF_MEMORY);
    check_start("local s = 'x'\nwhile true do s = s .. s end", 0, OUT_OF_MEMORY);
    check_start("for _ = 1, 400 do local _ = ('x'):rep(1 << 10):rep(1 << 10) end print('done')", 0,
                "done\n");
}

static void output_is_the_same_on_every_run(void **state) {
    (void)state;
    static const char SCRIPT[] =
        "local t = {[{}] = 1, [print] = 2, [math.sin] = 3, [ipairs({})] = 4, x = 5, y = 6}\n"
        "for i = 1, 50 do t['k' .. i] = {} end\n"
        "for k, v in pairs(t) do print(k, v, ('%p'):format(v)) end\n"
        "math.randomseed() print(math.random(0), pcall(string.rep))\n"
        "test('a', function() local n = 0 while true do n = n + 1 _G.count = n end end)\n"
        "print(count, {})";
    nmr_arena arena = {0};
    nmr_scenario_options options = {.max_steps = SMALL_BUDGET};
    const char *first = transcript(&arena, SCRIPT, options);
    assert_non_null(strstr(first, "\ntable: 0x"));
    /* Lua seeds its hashes with the address of its state, which this moves. */
    for (size_t i = 0; i < 4; i++) {
        assert_non_null(nmr_arena_alloc(&arena, 1 << 16, 1));
        assert_string_equal(transcript(&arena, SCRIPT, options), first);
    }
    nmr_arena_free(&arena);
}

static void a_filter_does_not_change_what_a_test_draws(void **state) {
    (void)state;
    static const char SCRIPT[] = "local function draw() print(math.random(0)) end\n"
                                 "test('first one', draw) test('second one', draw)";
    nmr_arena arena = {0};
    const char *both = transcript(&arena, SCRIPT, (nmr_scenario_options){0});
    const char *second = transcript(&arena, SCRIPT, (nmr_scenario_options){.filter = "ec*ne"});
    assert_null(strstr(second, "first"));
    assert_non_null(strstr(second, "second one passed"));
    assert_non_null(strstr(both, second));
    nmr_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_bad_test_does_not_stop_the_others),
        cmocka_unit_test(an_error_has_the_line_of_the_script),
        cmocka_unit_test(expectations_outside_a_test_count_as_one),
        cmocka_unit_test(no_endless_work_escapes_the_budget),
        cmocka_unit_test(memory_is_limited_but_garbage_is_not),
        cmocka_unit_test(output_is_the_same_on_every_run),
        cmocka_unit_test(a_filter_does_not_change_what_a_test_draws),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
