/* The [MachCode] form, on listings short enough to decode by eye. */
#include <string.h>

#include "emu/cpu.h"
#include "tests/read/reading.h"

#define ROW(offset) "  0x00007f00000010" #offset ": "
#define MORE "                      "

/*
 * +00 nop (2 bytes)     +02 mov r10d, [rsi+8]   +06 cmp r10d, [rax+8]   +0a jne far away
 * +10 mov eax, [rsi+12] +13 inc eax             +15 test [r10], eax     +18 nop
 * +19 call far away     +1e ret                 +1f hlt
 */
static const char *sample(void) {
    /* clang-format off */
    return listing(0x20,
        "[MachCode]\n"
        ROW(00) "6690 448b | 5608 443b \n"
        ROW(08) ";   {runtime_call ic_miss_stub}\n"
        ROW(08) "5008 0f85 | 0000 1000 \n"
        ROW(10) "; implicit exception: dispatches to 0x00007f0000001018\n"
        MORE ";*getfield x {reexecute=0 rethrow=0 return_oop=0}\n"
        MORE "; - p.T::m@1 (line 3)\n"
        ROW(10) "8b46 0cff \n"
        ROW(14) "; ImmutableOopMap {rsi=Oop [8]=NarrowOop rbx=Derived_oop_[16] }\n"
        MORE ";*goto {reexecute=1 rethrow=0 return_oop=0}\n"
        MORE "; - (reexecute) p.U::inner@12 (line 40)\n"
        MORE "; - p.T::m@5\n"
        MORE ";   {poll}\n"
        ROW(14) "c041 8502 \n"
        ROW(18) ";   {static_call}\n"
        ROW(18) "90e8 0000 \n"
        ROW(1c) "; ImmutableOopMap {}\n"
        MORE ";*invokestatic f {reexecute=0 rethrow=0 return_oop=0}\n"
        MORE "; - p.T::m@8 (line 4)\n"
        ROW(1c) "1000 c3f4 \n"
        "[/MachCode]\n");
    /* clang-format on */
}

static void rounded_notes_move_to_their_instructions(void **state) {
    (void)state;
    const nmr_nmethod *nmethod = read_one(sample());
    assert_true(nmethod->info.complete);
    assert_string_equal(nmr_relocation_at(nmethod, 0x0a)->name, "ic_miss_stub");
    assert_int_equal(nmr_relocation_at(nmethod, 0x15)->kind, NMR_RELOCATION_POLL);
    assert_int_equal(nmr_relocation_at(nmethod, 0x19)->kind, NMR_RELOCATION_STATIC_CALL);
    assert_null(nmr_relocation_at(nmethod, 0x18));
    assert_non_null(nmr_oop_map_at(nmethod, 0x1e));
    assert_int_equal(nmr_scope_at(nmethod, 0x1e)->latest_offset, 0x1e);
    assert_int_equal(nmr_implicit_check_at(nmethod, 0x10)->target, 0x18);
    assert_int_equal(nmr_scope_after(nmethod, 0x10)->offset, 0x13);
    assert_string_equal(nmr_scope_after(nmethod, 0x10)->operand, "x");
    assert_null(nmr_scope_after(nmethod, 0x1e));
}

static void a_poll_has_its_oop_map_and_inlined_frames(void **state) {
    (void)state;
    const nmr_nmethod *nmethod = read_one(sample());
    const nmr_oop_map_entry expected[] = {
        {{NMR_LOCATION_GPR, NMR_RSI}, NMR_OOP_FULL, {0}},
        {{NMR_LOCATION_STACK, 8}, NMR_OOP_NARROW, {0}},
        {{NMR_LOCATION_GPR, NMR_RBX}, NMR_OOP_DERIVED, {NMR_LOCATION_STACK, 16}},
    };
    assert_int_equal(nmr_oop_map_at(nmethod, 0x15)->entries.count, 3);
    assert_memory_equal(nmr_oop_map_at(nmethod, 0x15)->entries.items, expected, sizeof(expected));
    const nmr_scope *scope = nmr_scope_at(nmethod, 0x15);
    assert_true(scope->reexecute);
    assert_int_equal(scope->frames.count, 2);
    assert_string_equal(scope->frames.items[0].method, "p.U::inner");
    assert_int_equal(scope->frames.items[0].line, 40);
    assert_int_equal(scope->frames.items[1].bci, 5);
    assert_int_equal(scope->frames.items[1].line, 0);
}

static void a_scope_that_fits_several_instruction_ends_names_the_first_and_last(void **state) {
    (void)state;
    const nmr_nmethod *nmethod = read_one(
        listing(4, "[MachCode]\n" ROW(00) "; - p.T::m@2 (line 1)\n" ROW(00) "33c0 99c3 \n"));
    assert_int_equal(nmr_scope_at(nmethod, 2)->latest_offset, 4);
}

/* +00 nop    +01 test [r10], eax */
static void a_relocation_passes_over_an_instruction_that_cannot_carry_it(void **state) {
    (void)state;
    const nmr_nmethod *nmethod =
        read_one(listing(4, "[MachCode]\n" ROW(00) ";   {poll}\n" ROW(00) "9041 8502 \n"));
    assert_non_null(nmr_relocation_at(nmethod, 1));
}

static void entries_with_no_label_are_found_in_the_code(void **state) {
    (void)state;
    const nmr_nmethod *nmethod = read_one(sample());
    assert_int_equal(nmethod->unverified_entry, 2);
    assert_int_equal(nmethod->verified_entry, 0x10);
    assert_int_equal(nmethod->receiver, NMR_PRESENCE_YES);
    assert_null(nmethod->info.signature);
}

/* +00 or rax, 0x1510    +07 nop    +08 mov qword [rax+32], 0x1510 */
static void a_zgc_barrier_belongs_to_the_instruction_that_is_patched(void **state) {
    (void)state;
    /* clang-format off */
    const nmr_nmethod *nmethod = read_one(listing(0x10,
        "[MachCode]\n"
        ROW(00) "4881 c810 \n"
        ROW(04) ";   {barrier format=5}\n"
        ROW(04) "1500 0090 | 48c7 4020 \n"
        ROW(0c) ";   {barrier format=6}\n"
        ROW(0c) "1015 0000 \n"));
    /* clang-format on */
    assert_string_equal(nmr_relocation_at(nmethod, 0)->name, "format=5");
    assert_string_equal(nmr_relocation_at(nmethod, 8)->name, "format=6");
}

static const nmr_relocation *constant(const char *note) {
    const char *body =
        format_text("[MachCode]\n" ROW(00) ";   {%s}\n" ROW(00) "90b8 0000 | 0000 c3f4 \n", note);
    const nmr_nmethod *nmethod = read_one(listing(8, body));
    assert_true(nmethod->info.complete);
    return nmr_relocation_at(nmethod, 1);
}

static void classes_are_named_as_in_java(void **state) {
    (void)state;
    assert_string_equal(constant("metadata('java/util/Map$Entry')")->name, "java.util.Map$Entry");
    assert_string_equal(constant("metadata('a/B'[][])")->name, "a.B[][]");
    assert_string_equal(constant("metadata({type array bool}[])")->name, "boolean[][]");
    assert_string_equal(constant("metadata('a/B$$Lambda+0x01')")->name, "a.B$$Lambda/0x01");
    assert_int_equal(constant("metadata({type array int})")->kind, NMR_RELOCATION_CLASS);
    assert_int_equal(constant("metadata({method} {0x10} 'f' '()V' in 'a/B')")->kind,
                     NMR_RELOCATION_METADATA);
    assert_null(constant("metadata(nullptr)")->name);
}

static void constant_objects_have_what_their_note_tells(void **state) {
    (void)state;
    assert_null(constant("oop(NULL)")->oop.class_name);
    assert_int_equal(constant("oop(a 'a/B'{0x00000007ff000010})")->oop.address, 0x7ff000010);
    assert_int_equal(constant("oop(a 'a/B')")->oop.address, 0);
    assert_string_equal(constant("oop([I{0x10})")->oop.class_name, "int[]");
    assert_string_equal(constant("oop(a 'a/B'[][2] {0x10})")->oop.class_name, "a.B[][]");
    assert_string_equal(constant("oop(a {type array int}[2] {0x10})")->oop.class_name, "int[][]");
    assert_string_equal(constant("oop(a 'java/lang/Class'{0x10} = 'a/B')")->oop.mirror_of, "a.B");
    assert_string_equal(constant("oop(a 'java/lang/Class'{0x10} = byte)")->oop.mirror_of, "byte");
    assert_string_equal(constant("oop(\"a)}\\x0A\"; b\"{0x10})")->oop.string, "a)}\n\"; b");
}

static void a_string_that_is_printed_in_part_has_no_text(void **state) {
    (void)state;
    const nmr_constant_oop abridged = constant("oop(\"a ... z\" (abridged) {0x10})")->oop;
    assert_null(abridged.string);
    assert_int_equal(abridged.address, 0x10);
    assert_null(constant("oop(\"h\xe9\"{0x10})")->oop.string);
    assert_string_equal(constant("oop(\"h")->oop.class_name, "java.lang.String");
}

static void line_ends_and_a_byte_order_mark_change_nothing(void **state) {
    (void)state;
    const char *saved = format_text("\xef\xbb\xbf%s", replaced(sample(), "\n", "\r\n"));
    assert_same_code(read_one(sample()), read_one(saved));
    assert_same_code(read_one(sample()), read_one(replaced(sample(), " \n", "\n")));
    assert_same_code(read_one(sample()), read_one(flattened(sample())));
}

static void other_output_between_and_before_lines_changes_nothing(void **state) {
    (void)state;
    const char *const noises[] = {"\n[0.1s][warning][os] no hsdis\n", "\n42\n", "\ncafe babe\n",
                                  "\nworking; 0x10..."};
    for (size_t i = 0; i < NMR_COUNT(noises); i++) {
        assert_same_code(read_one(sample()), read_one(replaced(sample(), "\n", noises[i])));
    }
}

static void lines_that_other_output_cuts_are_mended(void **state) {
    (void)state;
    /* Each ends where the JVM ends one of its writes. */
    const char *const cuts[] = {"6690 44", "6690 448b", "6690 448b | ", "1008",        "101c: ",
                                "[8]=",    "; -",       "inner@12",     "*getfield x", "c3f4 "};
    for (size_t i = 0; i < NMR_COUNT(cuts); i++) {
        const char *cut = replaced(sample(), cuts[i], format_text("%sstep 1\n", cuts[i]));
        assert_same_code(read_one(sample()), read_one(cut));
    }
    assert_same_code(read_one(sample()), read_one(replaced(sample(), "5608 44", "5608 4417\n")));
}

static void a_cut_in_the_name_of_a_safepoints_method_is_a_defect(void **state) {
    (void)state;
    const nmr_nmethod *nmethod = read_one(replaced(sample(), "inner", "innerstep\n"));
    assert_false(nmethod->info.complete);
    assert_int_equal(nmethod->info.defect_line, 14);
}

static void a_missing_row_is_a_defect_and_a_hole(void **state) {
    (void)state;
    const nmr_nmethod *nmethod = read_one(replaced(sample(), ROW(10) "8b46 0cff \n", ""));
    assert_contains(nmethod->info.defect, "+0x10 to +0x14");
    assert_non_null(nmr_hole_at(nmethod, 0x10));
    assert_null(nmr_hole_at(nmethod, 0x18));
}

static void a_listing_that_stops_anywhere_in_its_code_is_incomplete(void **state) {
    (void)state;
    const char *text = sample();
    const int first = (int)(strstr(text, ROW(00)) - text);
    const int last = (int)(strstr(text, "c3f4") - text) + 3;
    for (int length = first; length <= last; length++) {
        const nmr_nmethod *nmethod = read_one(format_text("%.*s", length, text));
        assert_false(nmethod->info.complete);
        assert_true(nmethod->info.defect_line >= 4);
    }
}

static void a_note_that_fits_no_instruction_is_a_defect(void **state) {
    (void)state;
    assert_contains(read_one(replaced(sample(), "{poll}", "{static_call}"))->info.defect, "+0x14");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounded_notes_move_to_their_instructions),
        cmocka_unit_test(a_poll_has_its_oop_map_and_inlined_frames),
        cmocka_unit_test(a_scope_that_fits_several_instruction_ends_names_the_first_and_last),
        cmocka_unit_test(a_relocation_passes_over_an_instruction_that_cannot_carry_it),
        cmocka_unit_test(entries_with_no_label_are_found_in_the_code),
        cmocka_unit_test(a_zgc_barrier_belongs_to_the_instruction_that_is_patched),
        cmocka_unit_test(classes_are_named_as_in_java),
        cmocka_unit_test(constant_objects_have_what_their_note_tells),
        cmocka_unit_test(a_string_that_is_printed_in_part_has_no_text),
        cmocka_unit_test(line_ends_and_a_byte_order_mark_change_nothing),
        cmocka_unit_test(other_output_between_and_before_lines_changes_nothing),
        cmocka_unit_test(lines_that_other_output_cuts_are_mended),
        cmocka_unit_test(a_cut_in_the_name_of_a_safepoints_method_is_a_defect),
        cmocka_unit_test(a_missing_row_is_a_defect_and_a_hole),
        cmocka_unit_test(a_listing_that_stops_anywhere_in_its_code_is_incomplete),
        cmocka_unit_test(a_note_that_fits_no_instruction_is_a_defect),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
