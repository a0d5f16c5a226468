/* Streaming, selecting and refusing inputs. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/read/reading.h"

static const char *tiny(const char *columns, const char *method, const char *row) {
    return format_text("Compiled method (c1) 5 %s %s (1 bytes)\n"
                       " main code [0x00007f0000001000,0x00007f0000001004] = 4\n"
                       "[MachCode]\n  0x00007f0000001000: %s\n[/MachCode]\n",
                       columns, method, row);
}

static const char *ret(const char *columns, const char *method) {
    return tiny(columns, method, "c3f4 f4f4 ");
}

static void the_last_complete_method_of_the_highest_tier_is_selected(void **state) {
    (void)state;
    const char *log =
        format_text("%s%s%s%s%s%s", ret("1 3", "T::m"), ret("2 4", "T::m"), ret("3 4", "T::m"),
                    ret("4 % 4", "T::m @ 2"), tiny("5 4", "T::m", "c3"), ret("6 1", "T::m"));
    assert_int_equal(read_one(log)->info.id, 3);
    const nmr_nmethod *osr = read_selected(log, &(nmr_selector){.by_id = true, .id = 4});
    assert_true(osr->info.osr);
    assert_string_equal(osr->info.method, "T::m");
    assert_int_equal(osr->info.index, 3);
    assert_int_equal(osr->info.line, 16);
    assert_int_equal(read_selected(log, &(nmr_selector){.by_index = true, .index = 5})->info.id, 6);
    assert_contains(read_error(log, &(nmr_selector){.method = "T::x"}).message, "T::x among the 6");
}

static void a_pattern_may_leave_out_the_package_but_not_part_of_a_name(void **state) {
    (void)state;
    const nmr_nmethod_info info = {.method = "java.util.HashMap::get"};
    assert_true(nmr_selector_matches(&(nmr_selector){.method = "HashMap::get"}, &info));
    assert_true(nmr_selector_matches(&(nmr_selector){.method = "java.*Map::g*"}, &info));
    assert_false(nmr_selector_matches(&(nmr_selector){.method = "Map::get"}, &info));
    assert_false(nmr_selector_matches(&(nmr_selector){.method = "HashMap::ge"}, &info));
}

static void a_header_that_is_printed_twice_counts_once(void **state) {
    (void)state;
    const char *log = format_text("Compiled method (c1) 4 1 3 T::m (1 bytes)\n%s%s",
                                  ret("1 3", "T::m"), ret("2 3", "T::n"));
    assert_int_equal(read_selected(log, &(nmr_selector){.method = "T::m"})->info.index, 0);
    assert_int_equal(read_selected(log, &(nmr_selector){.method = "T::n"})->info.index, 1);
}

static void sizes_past_the_limits_are_refused(void **state) {
    (void)state;
    const nmr_nmethod *huge = read_one(listing(NMR_MAX_NMETHOD_SIZE + 1, "[Entry Point]\n"));
    assert_contains(huge->info.defect, "16 MiB");
    const size_t size = (64 << 20) + 1;
    char *line = calloc(size + 1, 1);
    memset(line, 'x', size);
    const nmr_error error = read_error(line, NULL);
    free(line);
    assert_contains(error.message, "64 MiB");
}

static void bare_bytes_are_one_static_method(void **state) {
    (void)state;
    char path[] = "/tmp/nmreplay-raw-XXXXXX";
    const int file = mkstemp(path);
    nmr_error error;
    assert_null(nmr_program_open_raw(path, &error));
    assert_contains(error.message, "empty");
    assert_int_equal(write(file, "\x8d\x46\x0a\xc3", 4), 4); /* lea eax, [rsi+10]; ret */
    (void)close(file);
    nmr_program *program = nmr_program_open_raw(path, &error);
    (void)unlink(path);
    nmr_nmethod *nmethod = NULL;
    assert_true(nmr_program_next(program, &nmethod, &error));
    assert_int_equal(nmethod->instructions.count, 2);
    assert_int_equal(nmethod->receiver, NMR_PRESENCE_NO);
    assert_true(nmethod->info.complete && nmethod->gaps.lacks_relocations);
    nmr_nmethod_free(nmethod);
    assert_true(nmr_program_next(program, &nmethod, &error));
    assert_null(nmethod);
    nmr_program_close(program);
    assert_null(nmr_program_open(path, &error));
    assert_string_equal(error.file, path);
}

static void what_the_log_states_about_its_jvm_is_kept(void **state) {
    (void)state;
    const nmr_nmethod *crashed = read_one(format_text(
        "# JRE version: OpenJDK Runtime Environment (21.0.1+2) (build 21.0.1+2)\n"
        "# Java VM: OpenJDK 64-Bit Server VM (21.0.1+2, tiered, z gc, windows-amd64)\n%s",
        ret("1 1", "T::m")));
    assert_string_equal(fact_of(crashed, "jdk")->value, "21");
    assert_null(fact_of(crashed, "jdk")->implied_by);
    assert_string_equal(fact_of(crashed, "gc")->value, "z");
    assert_string_equal(fact_of(crashed, "os")->value, "windows");
    assert_string_equal(fact_of(crashed, "compressed_oops")->value, "false");
    const char *body = ret("1 1", "T::m");
    assert_string_equal(
        fact_of(read_one(format_text("[0.0s][info][gc] Using Serial\n%s", body)), "gc")->value,
        "serial");
    assert_null(fact_of(read_one(format_text("Using Serial port 1\n%s", body)), "gc"));
}

static void a_stated_version_yields_to_a_form_that_it_cannot_print(void **state) {
    (void)state;
    const char *log = format_text("openjdk version \"17.0.2\"\n%s", own_dump("jdk25.txt"));
    assert_string_equal(fact_of(read_one(log), "jdk")->value, "25");
}

static void every_public_dump_is_read_or_refused_with_a_cause(void **state) {
    (void)state;
    DIR *folder = opendir(shared_path("dumps"));
    assert_non_null(folder);
    size_t complete = 0;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        nmr_error error = {0};
        nmr_nmethod *nmethod = NULL;
        nmr_program *program =
            nmr_program_open(shared_path(format_text("dumps/%s", entry->d_name)), &error);
        assert_non_null(program);
        size_t count = 0;
        for (; nmr_program_next(program, &nmethod, &error) && nmethod != NULL; count++) {
            assert_tiled(nmethod);
            assert_true(nmethod->info.complete == (nmethod->info.defect == NULL));
            assert_false(nmethod->info.complete && strstr(entry->d_name, "refuse") != NULL);
            complete += nmethod->info.complete;
            nmr_nmethod_free(nmethod);
        }
        assert_true(count > 0 || error.status == NMR_ERROR_INPUT);
        nmr_program_close(program);
    }
    (void)closedir(folder);
    assert_true(complete > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_complete_method_of_the_highest_tier_is_selected),
        cmocka_unit_test(a_pattern_may_leave_out_the_package_but_not_part_of_a_name),
        cmocka_unit_test(a_header_that_is_printed_twice_counts_once),
        cmocka_unit_test(sizes_past_the_limits_are_refused),
        cmocka_unit_test(bare_bytes_are_one_static_method),
        cmocka_unit_test(what_the_log_states_about_its_jvm_is_kept),
        cmocka_unit_test(a_stated_version_yields_to_a_form_that_it_cannot_print),
        cmocka_unit_test(every_public_dump_is_read_or_refused_with_a_cause),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
