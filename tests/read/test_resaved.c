/* A file that was saved again, in any way, reads as the same nmethods as the clean one. */
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "loader/read/source/split.h"
#include "tests/read/reading.h"
#include "tests/read/resave.h"

typedef struct sample {
    const char *name;
    nmr_text text;
    const char *expected[2]; /* with and without line numbers */
} sample;

static const char *or_none(const char *text) {
    return text != NULL ? text : "-";
}

static void describe_notes(nmr_buffer *out, const nmr_nmethod *nmethod) {
    for (size_t i = 0; i < nmethod->relocations.count; i++) {
        const nmr_relocation *note = &nmethod->relocations.items[i];
        nmr_buffer_format(out, "relocation %x %d %s %" PRIx64 " %s %s\n", note->offset, note->kind,
                          or_none(note->name), note->oop.address, or_none(note->oop.class_name),
                          or_none(note->oop.string));
    }
    for (size_t i = 0; i < nmethod->oop_maps.count; i++) {
        const nmr_oop_map *map = &nmethod->oop_maps.items[i];
        nmr_buffer_format(out, "oop map %x %zu\n", map->offset, map->entries.count);
    }
    for (size_t i = 0; i < nmethod->scopes.count; i++) {
        const nmr_scope *scope = &nmethod->scopes.items[i];
        for (size_t j = 0; j < scope->frames.count; j++) {
            const nmr_scope_frame *frame = &scope->frames.items[j];
            nmr_buffer_format(out, "scope %x %s %s %d %s@%d:%d %zu %zu\n", scope->offset,
                              or_none(scope->bytecode), or_none(scope->operand), scope->reexecute,
                              frame->method, frame->bci, frame->line, frame->locals.count,
                              frame->stack.count);
        }
    }
    for (size_t i = 0; i < nmethod->implicit_checks.count; i++) {
        const nmr_implicit_check *check = &nmethod->implicit_checks.items[i];
        nmr_buffer_format(out, "check %x %x\n", check->offset, check->target);
    }
    for (size_t i = 0; i < nmethod->vm_facts.count; i++) {
        const nmr_vm_fact *fact = &nmethod->vm_facts.items[i];
        nmr_buffer_format(out, "fact %s %s\n", fact->key, fact->value);
    }
    nmr_buffer_format(out, "notes %zu %zu %zu\n", nmethod->block_notes.count,
                      nmethod->field_notes.count, nmethod->trap_notes.count);
}

static uint64_t digest(const uint8_t *bytes, size_t size) {
    uint64_t hash = 0;
    for (size_t i = 0; bytes != NULL && i < size; i++) {
        hash = nmr_mix(hash + bytes[i]);
    }
    return hash;
}

static void describe(nmr_buffer *out, const nmr_nmethod *nmethod, bool with_lines) {
    const nmr_nmethod_info *info = &nmethod->info;
    nmr_buffer_format(out, "%s%s id %" PRId64 " by %d tier %d osr %d line %" PRIu64 ": %s\n",
                      info->method, or_none(info->signature), info->id, info->compiler, info->tier,
                      info->osr, with_lines ? info->line : 0, or_none(info->defect));
    for (size_t i = 0; i < nmethod->holes.count; i++) {
        const nmr_hole *hole = &nmethod->holes.items[i];
        nmr_buffer_format(out, "hole %x %x\n", hole->offset, hole->size);
    }
    nmr_buffer_format(out, "code %" PRIx64 " %x %" PRIx64 " constants %" PRIx64 "\n", info->address,
                      info->code_size, digest(nmethod->code, info->code_size),
                      digest(nmethod->constants, nmethod->constants_size));
    nmr_buffer_format(out, "entries %x %x %x %x %x receiver %d\n", nmethod->unverified_entry,
                      nmethod->verified_entry, nmethod->osr_entry, nmethod->exception_handler,
                      nmethod->deopt_handler, nmethod->receiver);
    describe_notes(out, nmethod);
}

static const char *read_all(nmr_arena *arena, nmr_text text, bool with_lines) {
    nmr_buffer out = {.arena = arena};
    nmr_error error;
    nmr_nmethod *nmethod = NULL;
    nmr_program *program = nmr_program_open_text("log", text.data, text.length, &error);
    bool read = true;
    while ((read = nmr_program_next(program, &nmethod, &error)) && nmethod != NULL) {
        describe(&out, nmethod, with_lines);
        nmr_nmethod_free(nmethod);
    }
    nmr_program_close(program);
    if (!read) {
        nmr_buffer_format(&out, "line %" PRIu64 ": %s\n", with_lines ? error.line : 0,
                          error.message);
    }
    return format_text("%s", nmr_buffer_string(&out));
}

static bool has(nmr_text text, const char *part) {
    return nmr_text_find(text, part) != NMR_NOT_FOUND;
}

/* Nothing escapes a log twice. The columns of perfasm do not always survive a change of layout. */
static bool applies(const resaving *how, const sample *dump) {
    if (strncmp(how->name, "XML", strlen("XML")) == 0) {
        return !has(dump->text, "&apos;") && !has(dump->text, "&lt;");
    }
    return !(how->layer == LAYER_LAYOUT && how->moves_lines && has(dump->text, "[Hottest Region"));
}

/* Prints the first difference, and gives the number of failures. */
static size_t check(sample *dump, const resaving *const *steps, size_t count) {
    nmr_arena arena = {0};
    nmr_buffer names = {.arena = &arena};
    nmr_text text = dump->text;
    bool moved = false;
    for (size_t i = 0; i < count; i++) {
        if (applies(steps[i], dump)) {
            text = resaved(&arena, steps[i], text);
            moved |= steps[i]->moves_lines;
            nmr_buffer_format(&names, ", %s", steps[i]->name);
        }
    }
    if (dump->expected[moved] == NULL) {
        dump->expected[moved] = read_all(&arena, dump->text, !moved);
    }
    const char *expected = dump->expected[moved];
    const char *actual = read_all(&arena, text, !moved);
    const bool differs = strcmp(expected, actual) != 0;
    size_t start = 0;
    for (size_t at = 0; differs && expected[at] == actual[at]; at++) {
        start = expected[at] == '\n' ? at + 1 : start;
    }
    if (differs) {
        print_message("%s%s:\n  expected %.*s\n  but read %.*s\n", dump->name,
                      nmr_buffer_string(&names), (int)strcspn(expected + start, "\n"),
                      expected + start, (int)strcspn(actual + start, "\n"), actual + start);
    }
    nmr_arena_free(&arena);
    return differs;
}

/* One from about half of the layers. */
static size_t check_combination(sample *dump, uint64_t seed) {
    const resaving *steps[LAYER_COUNT];
    size_t count = 0;
    for (resave_layer layer = 0; layer < LAYER_COUNT; layer++) {
        const resaving *how = NULL;
        uint64_t highest = 0;
        for (size_t i = 0; i < resaving_count; i++) {
            seed = nmr_mix(seed + 1);
            if (resavings[i].layer == layer && seed > highest) {
                highest = seed;
                how = &resavings[i];
            }
        }
        if (how != NULL && !how->is_alone && highest % 2 != 0) {
            steps[count++] = how;
        }
    }
    return check(dump, steps, count);
}

/* Takes every `stride`th change, from a start that differs between files, unless the run is long.
 */
static void check_files(const char *pattern, size_t stride, size_t combinations) {
    if (getenv("NMREPLAY_LONG") != NULL) {
        stride = 1;
        combinations = 10;
    }
    glob_t files;
    size_t failures = 0;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t file = 0; file < files.gl_pathc; file++) {
        nmr_arena arena = {0};
        const resaving to_line_feeds = {
            .whole = resaving_named("CRLF")->whole, .from = "\r\n", .to = "\n"};
        sample dump = {.name = strrchr(files.gl_pathv[file], '/') + 1};
        dump.text = resaved(&arena, &to_line_feeds, nmr_text_of(file_text(files.gl_pathv[file])));
        for (size_t i = file % stride; i < resaving_count; i += stride) {
            failures += check(&dump, &(const resaving *){&resavings[i]}, 1);
        }
        for (size_t i = 0; i < combinations; i++) {
            failures += check_combination(&dump, file << 8 | i);
        }
        nmr_arena_free(&arena);
        (void)free_texts(NULL);
    }
    globfree(&files);
    assert_int_equal(failures, 0);
}

static void the_projects_dumps_read_the_same_however_they_are_saved(void **state) {
    (void)state;
    const char *root = getenv("NMREPLAY_SOURCE");
    check_files(format_text("%s/tests/read/dumps/*.txt", root != NULL ? root : "."), 1, 20);
}

static void public_dumps_read_the_same_however_they_are_saved(void **state) {
    (void)state;
    check_files(shared_path("dumps/[0-9]*"), 12, 1);
}

static void it_makes_no_difference_where_one_batch_of_lines_ends(void **state) {
    (void)state;
    static const char *const names[] = {"XML writers", "wrapped",  "folded",          "syslog",
                                        "CR CR LF",    "UTF-16LE", "quoted-printable"};
    nmr_arena arena = {0};
    nmr_buffer log = {.arena = &arena};
    size_t failures = 0;
    while (log.length < (size_t)NMR_BATCH_SIZE * 3) {
        nmr_buffer_add(&log, own_dump("jdk21.txt"));
    }
    sample dump = {.name = "a long log", .text = {log.data, log.length}};
    for (size_t i = 0; i < NMR_COUNT(names); i++) {
        failures += check(&dump, &(const resaving *){resaving_named(names[i])}, 1);
    }
    nmr_arena_free(&arena);
    assert_int_equal(failures, 0);
}

static void the_comparison_sees_one_changed_byte(void **state) {
    (void)state;
    const resaving damage = {
        .name = "damaged on purpose",
        .whole = resaving_named("CRLF")->whole,
        .from = "| c0fe",
        .to = "| c1fe",
    };
    sample dump = {.name = "jdk17.txt", .text = nmr_text_of(own_dump("jdk17.txt"))};
    assert_int_equal(check(&dump, &(const resaving *){&damage}, 1), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_projects_dumps_read_the_same_however_they_are_saved),
        cmocka_unit_test(public_dumps_read_the_same_however_they_are_saved),
        cmocka_unit_test(it_makes_no_difference_where_one_batch_of_lines_ends),
        cmocka_unit_test(the_comparison_sees_one_changed_byte),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
