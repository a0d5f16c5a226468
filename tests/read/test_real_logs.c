/* Logs of dumps/Shapes.java from three JDKs. What is expected follows from that source. */
#include <string.h>

#include "emu/instruction.h"
#include "loader/read/text/encode.h"
#include "tests/read/reading.h"

static const char *const jdks[] = {"17", "21", "25"};

typedef void check_function(const nmr_nmethod *nmethod, const char *jdk);

/* Checks each matching nmethod, of which every log must have one. */
static void for_each(const char *method, check_function *check) {
    for (size_t i = 0; i < NMR_COUNT(jdks); i++) {
        const char *log = own_dump(format_text("jdk%s.txt", jdks[i]));
        nmr_error error;
        nmr_program *program = nmr_program_open_text("log", log, strlen(log), &error);
        nmr_nmethod *nmethod = NULL;
        size_t count = 0;
        while (nmr_program_next(program, &nmethod, &error) && nmethod != NULL) {
            if (nmr_selector_matches(&(nmr_selector){.method = method}, &nmethod->info)) {
                check(nmethod, jdks[i]);
                count++;
            }
            nmr_nmethod_free(nmethod);
        }
        nmr_program_close(program);
        assert_true(count > 0);
    }
}

static nmr_instruction decoded(const nmr_nmethod *nmethod, uint32_t offset) {
    nmr_instruction instruction;
    assert_true(offset < nmethod->info.code_size);
    assert_true(nmr_decode(nmethod->code + offset, nmethod->info.code_size - offset,
                           nmethod->info.address + offset, &instruction));
    return instruction;
}

static bool starts_instruction(const nmr_nmethod *nmethod, uint64_t offset) {
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        if (nmethod->instructions.items[i] == offset) {
            return true;
        }
    }
    return false;
}

static void check_consistency(const nmr_nmethod *nmethod, const char *jdk) {
    assert_true(nmethod->info.complete);
    assert_tiled(nmethod);
    assert_string_equal(fact_of(nmethod, "jdk")->value, jdk);
    assert_true(starts_instruction(nmethod, nmethod->exception_handler));
    assert_true(nmethod->deopt_handler > nmethod->exception_handler);
    assert_true(starts_instruction(nmethod, nmethod->deopt_handler));
    size_t safepoints = 0;
    bool after_call = false;
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        const uint32_t offset = nmethod->instructions.items[i];
        const nmr_instruction instruction = decoded(nmethod, offset);
        const uint64_t target = instruction.target - nmethod->info.address;
        if (instruction.direct && target < nmethod->info.code_size) {
            assert_true(starts_instruction(nmethod, target));
        }
        safepoints += nmr_oop_map_at(nmethod, offset) != NULL &&
                      (after_call || instruction.mnemonic == ZYDIS_MNEMONIC_TEST);
        after_call = instruction.flow == NMR_FLOW_CALL;
        /* A patch record may follow a call that does not return. */
        safepoints += after_call && nmr_hole_at(nmethod, offset + instruction.length) != NULL &&
                      nmr_oop_map_at(nmethod, offset + instruction.length) != NULL;
    }
    assert_int_equal(safepoints, nmethod->oop_maps.count);
}

static void notes_and_branches_land_on_instructions(void **state) {
    (void)state;
    for_each("*", check_consistency);
}

/* C2 may test a reference instead of letting the access fault. */
static int32_t explicit_checks(const nmr_nmethod *nmethod) {
    int32_t count = 0;
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        const nmr_instruction instruction = decoded(nmethod, nmethod->instructions.items[i]);
        count += instruction.mnemonic == ZYDIS_MNEMONIC_TEST && instruction.operands[0].size == 8;
    }
    return count;
}

static void check_measure(const nmr_nmethod *nmethod, const char *jdk) {
    const double factor = 3.5;
    assert_int_equal(nmethod->receiver, NMR_PRESENCE_YES);
    assert_int_equal(decoded(nmethod, nmethod->unverified_entry).operands[1].base, NMR_RSI);
    assert_int_equal(nmethod->gaps.implicit_check_count + explicit_checks(nmethod), 3);
    assert_int_equal(nmethod->gaps.handler_table, NMR_PRESENCE_NO);
    assert_memory_equal(nmethod->constants, &factor, sizeof(factor));
    if (strcmp(jdk, "25") == 0 && nmethod->info.compiler == NMR_COMPILER_C2) {
        assert_null(nmethod->info.signature);
    } else {
        assert_string_equal(nmethod->info.signature, "(LShapes;[ILShapes;)I");
    }
}

static void an_instance_method_has_its_entries_constants_and_signature(void **state) {
    (void)state;
    for_each("Shapes::measure", check_measure);
}

/* C1 checks implicitly at each of the three accesses, which are all at offset 12. */
static void check_printed_checks(const nmr_nmethod *nmethod, const char *jdk) {
    (void)jdk;
    if (nmethod->info.compiler != NMR_COMPILER_C1) {
        return;
    }
    int32_t checks = 0;
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        const uint32_t offset = nmethod->instructions.items[i];
        const nmr_instruction instruction = decoded(nmethod, offset);
        const nmr_operand *memory = nmr_memory_operand(&instruction);
        if (memory != NULL && memory->value == 12) {
            checks++;
            assert_int_equal(nmr_implicit_check_at(nmethod, offset) != NULL,
                             offset % nmethod->gaps.implicit_check_alignment == 0);
        }
    }
    assert_int_equal(checks, 3);
}

static void an_implicit_check_is_printed_exactly_when_it_is_aligned(void **state) {
    (void)state;
    for_each("Shapes::measure", check_printed_checks);
}

static void check_patched(const nmr_nmethod *nmethod, const char *jdk) {
    (void)jdk;
    assert_int_equal(nmethod->receiver, NMR_PRESENCE_NO);
    assert_int_equal(nmethod->unverified_entry, NMR_NO_OFFSET);
    assert_int_equal(nmethod->holes.count, nmethod->info.compiler == NMR_COMPILER_C1 ? 4 : 0);
    for (size_t i = 0; i < nmethod->holes.count; i++) {
        assert_contains(nmethod->holes.items[i].reason, "patch site");
    }
}

static void each_patch_site_and_its_record_are_holes(void **state) {
    (void)state;
    for_each("Shapes::patched", check_patched);
}

static void check_osr(const nmr_nmethod *nmethod, const char *jdk) {
    (void)jdk;
    if (!nmethod->info.osr) {
        assert_int_equal(nmethod->osr_entry, NMR_NO_OFFSET);
        return;
    }
    assert_true(nmethod->osr_entry > nmethod->verified_entry);
    assert_true(decoded(nmethod, nmethod->osr_entry).gprs_read >> NMR_RSP & 1);
}

static void an_osr_entry_builds_a_frame_of_its_own(void **state) {
    (void)state;
    for_each("Shapes::spin", check_osr);
}

static void check_round_trip(const nmr_nmethod *nmethod, const char *jdk) {
    (void)jdk;
    nmr_arena arena = {0};
    nmr_encoder encoder;
    assert_true(nmr_encoder_open(&encoder, &arena));
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        const uint32_t offset = nmethod->instructions.items[i];
        const nmr_instruction original = decoded(nmethod, offset);
        char text[NMR_DISASSEMBLY_SIZE];
        uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE];
        nmr_statement statement;
        nmr_instruction rebuilt;
        (void)nmr_disassemble(encoder.checker, nmethod->code + offset, original.length,
                              original.address, text);
        assert_true(nmr_parse_statement(&encoder.vocabulary, NMR_SYNTAX_ATT, nmr_text_of(text),
                                        &statement));
        assert_true(nmr_encode(&encoder, &statement, original.address, original.length, bytes));
        assert_true(nmr_decode(bytes, original.length, original.address, &rebuilt));
        assert_int_equal(rebuilt.length, original.length);
        assert_int_equal(rebuilt.mnemonic, original.mnemonic);
        assert_int_equal(rebuilt.gprs_read, original.gprs_read);
        assert_int_equal(rebuilt.gprs_written, original.gprs_written);
        assert_int_equal(rebuilt.target, original.target);
    }
    nmr_encoder_close(&encoder);
    nmr_arena_free(&arena);
}

static void real_code_survives_the_way_through_text(void **state) {
    (void)state;
    for_each("*", check_round_trip);
}

static void a_cut_listing_does_not_cost_the_next(void **state) {
    (void)state;
    const char *log = own_dump("jdk21.txt");
    const char *joined = format_text("%.*s%s", (int)(strstr(log, "{poll}") - log), log, log);
    const nmr_nmethod *cut = read_selected(joined, &(nmr_selector){.by_index = true, .index = 0});
    assert_false(cut->info.complete);
    assert_same_code(read_selected(log, &(nmr_selector){.by_index = true, .index = 0}),
                     read_selected(joined, &(nmr_selector){.by_index = true, .index = 1}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(notes_and_branches_land_on_instructions),
        cmocka_unit_test(an_instance_method_has_its_entries_constants_and_signature),
        cmocka_unit_test(an_implicit_check_is_printed_exactly_when_it_is_aligned),
        cmocka_unit_test(each_patch_site_and_its_record_are_holes),
        cmocka_unit_test(an_osr_entry_builds_a_frame_of_its_own),
        cmocka_unit_test(real_code_survives_the_way_through_text),
        cmocka_unit_test(a_cut_listing_does_not_cost_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
