/* Third-party dumps, against the index that comes with them. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tests/read/reading.h"

enum {
    MOST_NMETHODS = 128,
    COLUMN_COUNT = 13,
    COUNT_COLUMN = 11,
    METHOD_COLUMN = 12,
};

typedef struct listed {
    nmr_nmethod *items[MOST_NMETHODS];
    size_t count;
    size_t complete_count;
    bool refused;
} listed;

static listed list_all(nmr_program *program) {
    listed all = {0};
    nmr_error error;
    nmr_nmethod *nmethod = NULL;
    assert_non_null(program);
    while (!(all.refused = !nmr_program_next(program, &nmethod, &error)) && nmethod != NULL) {
        assert_true(all.count < MOST_NMETHODS);
        assert_int_equal(nmethod->info.index, all.count);
        all.items[all.count++] = nmethod;
        all.complete_count += nmethod->info.complete;
    }
    nmr_program_close(program);
    return all;
}

static listed list_text(const char *text) {
    nmr_error error;
    return list_all(nmr_program_open_text("log", text, strlen(text), &error));
}

static void free_listed(listed *all) {
    for (size_t i = 0; i < all->count; i++) {
        nmr_nmethod_free(all->items[i]);
    }
}

static const char *dump_path(const char *name) {
    return shared_path(format_text("dumps/%s", name));
}

static void check_index_row(const char *const *columns) {
    const size_t expected = strtoul(columns[COUNT_COLUMN], NULL, 10);
    nmr_error error;
    listed all = list_all(nmr_program_open(dump_path(columns[0]), &error));
    if (strstr(columns[0], "-refuse-") != NULL) {
        assert_true(all.refused);
    } else if (all.complete_count != expected || (all.refused && expected > 0)) {
        fail_msg("%s has %zu complete nmethods, not %zu", columns[0], all.complete_count, expected);
    } else if (expected > 0) {
        const nmr_selector first = {.method = columns[METHOD_COLUMN]};
        assert_true(nmr_selector_matches(&first, &all.items[0]->info));
    }
    free_listed(&all);
}

static void every_dump_lists_the_count_and_first_method_of_the_index(void **state) {
    (void)state;
    const char *rest = strchr(file_text(dump_path("INDEX.tsv")), '\n') + 1;
    size_t files = 0;
    for (; *rest != '\0'; files++) {
        const char *columns[COLUMN_COUNT];
        for (size_t i = 0; i < COLUMN_COUNT; i++) {
            const size_t length = strcspn(rest, "\t\n");
            columns[i] = format_text("%.*s", (int)length, rest);
            rest += length + (rest[length] != '\0');
        }
        check_index_row(columns);
    }
    assert_true(files > 0);
}

static const char *without_headers(const char *text) {
    static const char *const headings[] = {"Compiled method (*", " * [0x*,0x*] = *"};
    char *kept = calloc(strlen(text) + 1, 1);
    size_t size = 0;
    while (*text != '\0') {
        const size_t length = strcspn(text, "\n");
        const nmr_text line = {text, length + (text[length] != '\0')};
        bool is_heading = false;
        for (size_t i = 0; i < NMR_COUNT(headings); i++) {
            is_heading |= nmr_text_matches(line, headings[i]);
        }
        memcpy(kept + size, line.data, line.length);
        size += is_heading ? 0 : line.length;
        text += line.length;
    }
    const char *result = format_text("%.*s", (int)size, kept);
    free(kept);
    return strstr(result, " entry='") != NULL ? replaced(result, " entry='", " other='") : result;
}

static void assert_has_twin(const listed *all, const nmr_nmethod *expected) {
    for (size_t i = 0; i < all->count; i++) {
        const nmr_nmethod *actual = all->items[i];
        if (actual->info.address == expected->info.address) {
            assert_string_equal(actual->info.method, expected->info.method);
            assert_int_equal(actual->info.compiler, expected->info.compiler);
            assert_int_equal(actual->info.tier, expected->info.tier);
            assert_int_equal(actual->info.complete, expected->info.complete);
            assert_int_equal(actual->osr_entry, expected->osr_entry);
            assert_int_equal(actual->verified_entry, expected->verified_entry);
            assert_memory_equal(actual->code, expected->code, expected->stub_offset);
            return;
        }
    }
    fail_msg("%s was lost with its header", expected->info.method);
}

static void the_code_alone_tells_what_the_headers_say(void **state) {
    (void)state;
    const char *const names[] = {
        "01-jdk8-win-logcomp-xcomp.log",
        "02-jdk8-win-fcml-logcomp-crlf.log",
        "03-jdk14-win-machcode-logcomp.log",
        "13-jdk25-capstone-intel.asm",
        "18-graal-alloc.jit",
        "22-c2-osr-debug.txt",
    };
    for (size_t i = 0; i < NMR_COUNT(names); i++) {
        const char *text = file_text(dump_path(names[i]));
        listed whole = list_text(text);
        listed bare = list_text(without_headers(text));
        assert_int_equal(bare.count, whole.count);
        for (size_t j = 0; j < whole.count; j++) {
            assert_has_twin(&bare, whole.items[j]);
        }
        free_listed(&whole);
        free_listed(&bare);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dump_lists_the_count_and_first_method_of_the_index),
        cmocka_unit_test(the_code_alone_tells_what_the_headers_say),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
