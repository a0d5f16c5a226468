/* Running a listing that lacks part of its code, from its entry or from inside. */
#include "tests/cli/harness.h"

#define ROW(offset) "  0x00007f00000010" #offset ": "

/* clang-format off */
#define ENTRY \
    "[Verified Entry Point]\n" \
    "  # {method} {0x00007f0100000000} 'add' '(II)I' in 'T'\n" \
    ROW(00) "push   %rbp\n" \
    ROW(01) "sub    $0x10,%rsp\n" \
    ROW(05) "mov    %edx,0x4(%rsp)\n"
/* Returns esi plus the slot at rsp+4, unless esi is negative. */
#define MIDDLE \
    ROW(09) "test   %esi,%esi\n" \
    ROW(0b) "jl     0x00007f0000001060\n" \
    ROW(0d) "mov    0x4(%rsp),%eax\n" \
    ROW(11) "add    %esi,%eax\n" \
    ROW(13) "add    $0x10,%rsp\n" \
    ROW(17) "pop    %rbp\n" \
    ROW(18) "cmp    0x450(%r15),%rsp  ;   {poll_return}\n" \
    ROW(1f) "ja     0x00007f00000010f0\n" \
    ROW(25) "ret\n"
/* clang-format on */

static void what_is_there_runs_and_what_is_missing_is_unsupported(void **state) {
    (void)state;
    write_text("cut.txt", ENTRY MIDDLE);
    assert_json(document_of(NMREPLAY("list", "cut.txt", "--json"), 0), "nmethods.0.complete",
                "false");
    assert_json(document_of(NMREPLAY("run", "cut.txt", "-a", "2", "-a", "3", "--json"), 0), "value",
                "'5'");
    const reply missing = NMREPLAY("run", "cut.txt", "-a", "-2");
    assert_int_equal(missing.status, 3);
    assert_contains(missing.out, "unsupported: the code at +0x60 is not known");
}

static void a_listing_with_no_entry_asks_where_to_start(void **state) {
    (void)state;
    write_text("middle.txt", MIDDLE);
    const reply got = NMREPLAY("run", "middle.txt");
    assert_int_equal(got.status, 3);
    assert_contains(got.out, "--from");
    assert_lacks(NMREPLAY("show", "middle.txt").out, "Entry Point");
}

static void a_run_starts_at_an_offset_or_address_with_the_registers_given(void **state) {
    (void)state;
    const char *const starts[] = {"first", "+4", "0x7f000000100d"};
    write_text("middle.txt", MIDDLE);
    for (size_t i = 0; i < sizeof(starts) / sizeof(starts[0]); i++) {
        json_t *run = document_of(NMREPLAY("run", "middle.txt", "--sig", "()I", "--from", starts[i],
                                           "--set", "esi=40", "--set", "[4]=2", "--json"),
                                  0);
        assert_json(run, "value", "'42'");
        assert_json(run, "loop_polls", "0");
    }
}

static void the_first_start_lies_past_a_branch_whose_compare_is_missing(void **state) {
    (void)state;
    write_text("branch.txt", ROW(07) "je 0x00007f0000001060\n" MIDDLE);
    const reply got = NMREPLAY("run", "branch.txt", "--sig", "()I", "--from", "first", "--set",
                               "esi=1", "--set", "[4]=2");
    assert_contains(got.out, "returned 3");
}

static void registers_that_are_not_given_are_listed_and_saved(void **state) {
    (void)state;
    write_text("middle.txt", MIDDLE);
    const reply first = NMREPLAY("run", "middle.txt", "--sig", "()I", "--from", "first", "--set",
                                 "[4]=2", "--save-case", "case.json");
    assert_contains(first.out, "Invented\n  rsi");
    const reply again =
        NMREPLAY("run", "middle.txt", "--sig", "()I", "--case", "case.json", "--set", "rsi=7");
    assert_contains(again.out, "returned 9");
    assert_lacks(again.out, "  rsi   1");
}

static void a_compressed_reference_is_told_from_its_use(void **state) {
    (void)state;
    write_text("load.txt", ROW(00) "mov 0x14(%r12,%r10,8),%eax\n" ROW(05) "nop\n" ROW(06) "ret\n");
    assert_contains(
        NMREPLAY("run", "load.txt", "--sig", "()I", "--from", "first", "--set", "r10=int[]{5, 6}")
            .out,
        "returned 6");
}

static void a_script_starts_inside_the_code_too(void **state) {
    (void)state;
    write_text("cut.txt", ENTRY MIDDLE);
    write_text("inside.lua",
               "test('adds', function()\n"
               "  local inside = { from = '+0x11', registers = { eax = 1, esi = 2 } }\n"
               "  expect(nmr.load('cut.txt'):with(inside):run().value, '3')\n"
               "end)\n");
    assert_int_equal(NMREPLAY("test", "inside.lua").status, 0);
}

static void a_start_that_cannot_be_honoured_is_refused(void **state) {
    (void)state;
    write_text("cut.txt", ENTRY MIDDLE);
    assert_refused(NMREPLAY("run", "cut.txt", "--from", "+2"), "no known instruction");
    assert_refused(NMREPLAY("run", "cut.txt", "--from", "+0xb"), "reads flags");
    assert_refused(NMREPLAY("run", "cut.txt", "--from", "soon"), "not 'soon'");
    assert_refused(NMREPLAY("run", "cut.txt", "--from", "+9", "-a", "1"), "takes registers");
    assert_refused(NMREPLAY("run", "cut.txt", "--from", "+9", "--set", "rsp=1"), "the JVM");
    assert_refused(NMREPLAY("run", "cut.txt", "--set", "rsi=1"), "only where a run starts");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_there_runs_and_what_is_missing_is_unsupported),
        cmocka_unit_test(a_listing_with_no_entry_asks_where_to_start),
        cmocka_unit_test(a_run_starts_at_an_offset_or_address_with_the_registers_given),
        cmocka_unit_test(the_first_start_lies_past_a_branch_whose_compare_is_missing),
        cmocka_unit_test(registers_that_are_not_given_are_listed_and_saved),
        cmocka_unit_test(a_compressed_reference_is_told_from_its_use),
        cmocka_unit_test(a_script_starts_inside_the_code_too),
        cmocka_unit_test(a_start_that_cannot_be_honoured_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
