/* Listings with no size table: old JDKs, hot regions, views and pastes. */
#include <string.h>

#include "tests/read/reading.h"

#define ROW(offset) "  0x00007f00000010" #offset ": "
#define DECODING "Decoding compiled method 0x00007f0000000f10:\nCode:\n"
#define METHOD_LINE "  # {method} {0x00007f0100000000} 'sign' '(I)I' in 'p/T'\n"
#define ELEMENT(more)                                                                           \
    "<nmethod compile_id='9' " more " entry='0x00007f0000001000' address='0x00007f0000000f10' " \
    "method='p/T sign (I)I'/>\n"

/* clang-format off */
#define BODY \
    ROW(00) "mov    %eax,-0x14000(%rsp)\n" \
    ROW(07) "push   %rbp\n" \
    ROW(08) "sub    $0x10,%rsp\n" \
    ROW(0c) "xor    %eax,%eax\n" \
    ROW(0e) "test   %esi,%esi\n" \
    ROW(10) "jl     0x00007f0000001018  ;*iflt\n" \
    "                                   ; - p.T::sign@1 (line 3)\n" \
    ROW(12) "add    $0x10,%rsp\n" \
    ROW(16) "pop    %rbp\n" \
    ROW(17) "retq   \n"
#define REST \
    ROW(18) "dec    %eax\n" \
    ROW(1a) "jmp    0x00007f0000001012\n" \
    ROW(1c) "hlt    \n" \
    "[Exception Handler]\n[Stub Code]\n" \
    ROW(1d) "jmpq   0x00007f0000800000  ;   {no_reloc}\n"
#define LABELS \
    "[Entry Point]\n[Verified Entry Point]\n[Constants]\n" METHOD_LINE \
    "  # parm0:    rsi       = int\n" \
    "  #           [sp+0x20]  (sp of caller)\n"
#define WHOLE LABELS BODY REST
#define REGION "....[Hottest Region 1]........................................\n"
#define REGION_END "..............................................................\n"
/* clang-format on */

static size_t count_of(const char *text) {
    nmr_error error;
    size_t count = 0;
    nmr_program *program = nmr_program_open_text("log", text, strlen(text), &error);
    nmr_nmethod_free(nmr_program_select(program, NULL, &count, &error));
    nmr_program_close(program);
    return count;
}

static const nmr_nmethod *read_at(const char *text, size_t index) {
    return read_selected(text, &(nmr_selector){.by_index = true, .index = index});
}

static void a_jdk_8_listing_ends_where_the_next_begins(void **state) {
    (void)state;
    const char *log = format_text("%s42%s", DECODING WHOLE,
                                  replaced(DECODING WHOLE, "0x00007f00000010", "0x00007f00000020"));
    assert_int_equal(count_of(log), 2);
    const nmr_nmethod *first = read_at(log, 0);
    assert_true(first->info.complete);
    assert_string_equal(first->info.method, "p.T::sign");
    assert_string_equal(first->info.signature, "(I)I");
    assert_int_equal(first->stub_offset, 0x1d);
    assert_int_equal(first->info.code_size, 0x22);
    assert_int_equal(first->info.compiler, NMR_COMPILER_C2);
    assert_int_equal(read_at(log, 1)->info.address, 0x7f0000002000);
}

static void the_form_of_a_listing_implies_its_jdk_and_system(void **state) {
    (void)state;
    const char *range = "p/T.sign(I)I  [0x00007f0000001000, 0x00007f0000001022]  34 bytes\n";
    const char *old = replaced(DECODING WHOLE, "{0x00007f0100000000} ", "");
    assert_string_equal(fact_of(read_one(DECODING WHOLE), "jdk")->value, "8");
    assert_string_equal(fact_of(read_one(old), "jdk")->value, "7");
    assert_string_equal(fact_of(read_one(format_text("%s%s", range, WHOLE)), "jdk")->value, "11");
    assert_string_equal(fact_of(read_one(replaced(WHOLE, "rsi ", "rdx ")), "os")->value, "windows");
}

static void log_compilation_states_the_jvm_and_the_compile(void **state) {
    (void)state;
    const nmr_nmethod *nmethod = read_one(
        "Server VM (25.1-b1) for windows-amd64 JRE (1.8.0_1-b1), built on a day\n"
        "-XX:+LogCompilation -XX:+UseG1GC -XX:+UseSerialGC\n"
        "<task_queued compile_id='9' compile_kind='osr' osr_bci='12'/>\n" DECODING WHOLE ELEMENT(
            "compile_kind='osr' compiler='C1' level='2'"));
    assert_int_equal(nmethod->info.id, 9);
    assert_int_equal(nmethod->info.compiler, NMR_COMPILER_C1);
    assert_int_equal(nmethod->info.tier, 2);
    assert_true(nmethod->info.osr);
    assert_int_equal(nmethod->info.osr_bci, 12);
    assert_string_equal(fact_of(nmethod, "gc")->value, "serial");
    assert_null(fact_of(nmethod, "jdk")->implied_by);
}

static void the_element_of_other_code_is_not_taken(void **state) {
    (void)state;
    const char *other = replaced(ELEMENT("compiler='C1'"), "1000'", "5000'");
    assert_int_equal(read_one(format_text("%s%s", DECODING WHOLE, other))->info.id, -1);
}

static void an_earlier_element_gives_the_signature_that_hex_lacks(void **state) {
    (void)state;
    const char *element = replaced(replaced(ELEMENT(""), "'9'", "'7'"), "sign", "m");
    const char *code = listing(4, "[MachCode]\n" ROW(00) "31c0 c3f4 \n");
    assert_string_equal(read_one(format_text("%s%s", element, code))->info.signature, "(I)I");
}

static void the_constants_of_jdk_8_come_before_the_code(void **state) {
    (void)state;
    const nmr_nmethod *nmethod =
        read_one(DECODING "[Constants]\n"
                          "  0x00007f0000000ff8 (offset:    0): 0x00000000   0x4010000000000000\n"
                          "  0x00007f0000000ffc (offset:    4): 0x40100000\n" WHOLE);
    assert_int_equal(nmethod->constants_address, 0x7f0000000ff8);
    assert_int_equal(nmethod->constants_size, 8);
    assert_memory_equal(nmethod->constants, &(double){4.0}, 8);
}

static void headers_with_no_code_are_not_nmethods(void **state) {
    (void)state;
    const char *header = replaced(listing(4, ""), "0x00007f00000010", "0x00007f00000090");
    assert_int_equal(count_of(format_text("%s%s", header, header)), 0);
    assert_int_equal(count_of(format_text("%s%s%s", header, METHOD_LINE, DECODING WHOLE)), 1);
    assert_string_equal(read_one(format_text("%s%s", header, WHOLE))->info.method, "p.T::sign");
}

static void a_header_with_no_size_table_still_names_the_compile(void **state) {
    (void)state;
    const nmr_nmethod *nmethod =
        read_one("Compiled method (c1)  5  31  1  p.T::sign (8 bytes)\n" WHOLE);
    assert_true(nmethod->info.complete);
    assert_int_equal(nmethod->info.id, 31);
}

static void a_branch_past_the_last_row_leads_to_a_hole(void **state) {
    (void)state;
    const nmr_nmethod *nmethod = read_one(replaced(LABELS BODY, "1018", "1058"));
    assert_false(nmethod->info.complete || nmethod->info.damaged);
    assert_null(nmr_hole_at(nmethod, 0x17));
    assert_non_null(nmr_hole_at(nmethod, 0x58));
    assert_tiled(nmethod);
}

static void quotations_and_gdb_leave_the_listing_alone(void **state) {
    (void)state;
    const char *gdb = "Dump of assembler code from 0x7f0000001000 to 0x7f0000001010:\n"
                      "=> 0x00007f0000001007 <+7>:\tpush   %rbp\n"
                      "   0x00007f0000001008 <+8>:\tsub    $0x10,%rsp\n"
                      "   0x00007f000000100c <+12>:\txor    %eax,%eax\n"
                      "End of assembler dump.\n";
    const char *log = format_text("%sNote these rows:\n%s%s", WHOLE, BODY, gdb);
    assert_int_equal(count_of(log), 1);
    assert_true(read_one(log)->info.complete);
    assert_true(read_one(listing(0x1d, WHOLE "Note these rows:\n" BODY))->info.complete);
    assert_true(read_one(gdb)->gaps.lacks_entry);
    assert_int_equal(read_one(gdb)->instructions.count, 3);
}

static void stubs_and_dumps_of_memory_are_not_nmethods(void **state) {
    (void)state;
    assert_int_equal(count_of("Decoding RuntimeStub - x 0x00007f0000000f10\n" BODY DECODING WHOLE),
                     1);
    assert_int_equal(count_of(ROW(00) "c1 f9 3f\n" ROW(10) "aa bb cc\n" ROW(20) "de ad 00\n"), 0);
}

static void a_hot_region_is_read_through_its_margin(void **state) {
    (void)state;
    /* clang-format off */
    const nmr_nmethod *nmethod = read_one(
        REGION "c2, level 4, p.T::sign, version 2, compile id 61\n\n"
        "                    ; - p.T::sign@0\n"
        "  3,42%  0,10% \xe2\x86\x97" ROW(0e) "test   %esi,%esi\n"
        "               \xe2\x94\x82" ROW(10) "jl     0x00007f0000001004  ;*iflt\n"
        "               \xe2\x94\x82                   ; - p.T::sign@1 (line 3)\n"
        " 12.00%        ?"            ROW(12) "add    $0x10,%rsp\n" REGION_END);
    /* clang-format on */
    assert_int_equal(nmethod->info.id, 61);
    assert_int_equal(nmethod->info.compiler, NMR_COMPILER_C2);
    assert_int_equal(nmethod->info.address, 0x7f0000001004);
    assert_non_null(nmr_hole_at(nmethod, 0));
    assert_int_equal(nmethod->instructions.count, 3);
    assert_int_equal(nmethod->scopes.count, 1);
    assert_true(nmethod->gaps.lacks_entry && !nmethod->info.complete);
}

static void a_region_that_runs_across_methods_is_two_listings(void **state) {
    (void)state;
    const char *log = format_text(
        "%s%s%s", REGION "C2, level 4, p.T::sign, version 490 (34 bytes)\n",
        replaced(replaced(BODY, "sign", "other"), "0x00007f00000010", "0x00007f0000000e"),
        "[/Disassembly]\n</print_nmethod>\n" LABELS BODY REGION_END);
    assert_int_equal(count_of(log), 2);
    assert_string_equal(read_at(log, 0)->info.method, "p.T::other");
    assert_int_equal(read_at(log, 1)->info.tier, 4);
    assert_false(read_at(log, 1)->gaps.lacks_entry);
}

static void a_region_that_starts_among_the_parameters_implies_no_convention(void **state) {
    (void)state;
    const nmr_nmethod *nmethod = read_one(REGION "c2, level 4, p.T::sign, version 1\n"
                                                 "  # parm1:    rdx       = int\n" BODY);
    assert_null(fact_of(nmethod, "os"));
    assert_int_equal(nmethod->receiver, NMR_PRESENCE_UNKNOWN);
}

static void labels_get_back_the_addresses_that_they_replace(void **state) {
    (void)state;
    const char *view = replaced(replaced(WHOLE, ROW(12), "   L0000: "), ROW(18), "   L0001: ");
    view = replaced(replaced(view, "0x00007f0000001012", "L0000"), "0x00007f0000001018", "L0001");
    assert_same_code(read_one(WHOLE), read_one(view));
}

static void a_damaged_listing_does_not_cost_the_next(void **state) {
    (void)state;
    const char *log =
        format_text("%s%s", replaced(DECODING WHOLE, ";*iflt", "; OopMap{rbp=O"), DECODING WHOLE);
    assert_true(read_at(log, 0)->info.damaged);
    assert_true(read_at(log, 1)->info.complete);
}

static void a_listing_that_is_cut_anywhere_is_read_or_refused(void **state) {
    (void)state;
    const char *log = DECODING WHOLE;
    const int first_row_end = (int)(strstr(log, ROW(07)) - log);
    const int main_code_end = (int)(strstr(log, "hlt") - log);
    for (int length = first_row_end; length < main_code_end; length++) {
        const nmr_nmethod *nmethod = read_one(format_text("%.*s", length, log));
        assert_false(nmethod->info.complete);
        assert_tiled(nmethod);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jdk_8_listing_ends_where_the_next_begins),
        cmocka_unit_test(the_form_of_a_listing_implies_its_jdk_and_system),
        cmocka_unit_test(log_compilation_states_the_jvm_and_the_compile),
        cmocka_unit_test(the_element_of_other_code_is_not_taken),
        cmocka_unit_test(an_earlier_element_gives_the_signature_that_hex_lacks),
        cmocka_unit_test(the_constants_of_jdk_8_come_before_the_code),
        cmocka_unit_test(headers_with_no_code_are_not_nmethods),
        cmocka_unit_test(a_header_with_no_size_table_still_names_the_compile),
        cmocka_unit_test(a_branch_past_the_last_row_leads_to_a_hole),
        cmocka_unit_test(quotations_and_gdb_leave_the_listing_alone),
        cmocka_unit_test(stubs_and_dumps_of_memory_are_not_nmethods),
        cmocka_unit_test(a_hot_region_is_read_through_its_margin),
        cmocka_unit_test(a_region_that_runs_across_methods_is_two_listings),
        cmocka_unit_test(a_region_that_starts_among_the_parameters_implies_no_convention),
        cmocka_unit_test(labels_get_back_the_addresses_that_they_replace),
        cmocka_unit_test(a_damaged_listing_does_not_cost_the_next),
        cmocka_unit_test(a_listing_that_is_cut_anywhere_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
