/* What the reader's tests share. */
#include "tests/read/reading.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "emu/instruction.h"

static nmr_arena texts;
static NMR_ARRAY(nmr_nmethod *) nmethods;

int free_texts(void **state) {
    (void)state;
    for (size_t i = 0; i < nmethods.count; i++) {
        nmr_nmethod_free(nmethods.items[i]);
    }
    memset(&nmethods, 0, sizeof(nmethods));
    nmr_arena_free(&texts);
    return 0;
}

const char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = nmr_arena_alloc(&texts, size, 1);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *replaced(const char *text, const char *old, const char *replacement) {
    nmr_buffer result = {.arena = &texts};
    assert_contains(text, old);
    for (const char *found; (found = strstr(text, old)) != NULL; text = found + strlen(old)) {
        nmr_buffer_bytes(&result, text, (size_t)(found - text));
        nmr_buffer_add(&result, replacement);
    }
    nmr_buffer_add(&result, text);
    return nmr_buffer_string(&result);
}

const char *flattened(const char *text) {
    return replaced(text, "\n", " ");
}

const char *file_text(const char *path) {
    nmr_buffer text = {.arena = &texts};
    char block[BUFSIZ];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    for (size_t count; (count = fread(block, 1, sizeof(block), file)) > 0;) {
        nmr_buffer_bytes(&text, block, count);
    }
    (void)fclose(file);
    return nmr_buffer_string(&text);
}

const char *own_dump(const char *name) {
    const char *root = getenv("NMREPLAY_SOURCE");
    return file_text(format_text("%s/tests/read/dumps/%s", root != NULL ? root : ".", name));
}

const char *shared_path(const char *name) {
    const char *folder = getenv("NMREPLAY_SHARED");
    if (folder == NULL || folder[0] == '\0') {
        skip();
    }
    return format_text("%s/%s", folder, name);
}

const char *listing(uint32_t code_size, const char *body) {
    return format_text("Compiled method (c2)  10  7  4  p.T::m (9 bytes)\n"
                       " main code      [0x00007f0000001000,0x00007f00%08x] = %u\n"
                       " scopes data    [0x00007f0000900000,0x00007f0000900008] = 8\n%s",
                       0x1000 + code_size, code_size, body);
}

static nmr_nmethod *select_from(const char *text, const nmr_selector *selector, nmr_error *error) {
    const nmr_selector all = {0};
    size_t count = 0;
    nmr_program *program = nmr_program_open_text("log", text, strlen(text), error);
    assert_non_null(program);
    nmr_nmethod *nmethod =
        nmr_program_select(program, selector != NULL ? selector : &all, &count, error);
    nmr_program_close(program);
    assert_true(NMR_PUSH(&texts, nmethods, nmethod));
    return nmethod;
}

const nmr_nmethod *read_selected(const char *text, const nmr_selector *selector) {
    nmr_error error;
    const nmr_nmethod *nmethod = select_from(text, selector, &error);
    if (nmethod == NULL) {
        fail_msg("%s", error.message);
        abort();
    }
    assert_tiled(nmethod);
    return nmethod;
}

const nmr_nmethod *read_one(const char *text) {
    return read_selected(text, NULL);
}

nmr_error read_error(const char *text, const nmr_selector *selector) {
    nmr_error error = {0};
    assert_null(select_from(text, selector, &error));
    assert_int_equal(error.status, NMR_ERROR_INPUT);
    return error;
}

const nmr_vm_fact *fact_of(const nmr_nmethod *nmethod, const char *key) {
    for (size_t i = 0; i < nmethod->vm_facts.count; i++) {
        if (strcmp(nmethod->vm_facts.items[i].key, key) == 0) {
            return &nmethod->vm_facts.items[i];
        }
    }
    return NULL;
}

void assert_contains(const char *text, const char *part) {
    if (text == NULL || strstr(text, part) == NULL) {
        fail_msg("\"%s\" is not in \"%.300s\"", part, text != NULL ? text : "(null)");
    }
}

void assert_tiled(const nmr_nmethod *nmethod) {
    const uint32_t size = nmethod->info.code_size;
    size_t next = 0;
    uint32_t offset = 0;
    while (offset < size) {
        const nmr_hole *hole = nmr_hole_at(nmethod, offset);
        nmr_instruction instruction;
        if (hole != NULL) {
            assert_int_equal(hole->offset, offset);
            offset += hole->size;
            continue;
        }
        assert_true(next < nmethod->instructions.count);
        assert_int_equal(nmethod->instructions.items[next++], offset);
        assert_true(nmr_decode(nmethod->code + offset, size - offset, 0, &instruction));
        offset += instruction.length;
    }
    assert_int_equal(offset, size);
    assert_int_equal(next, nmethod->instructions.count);
}

static void assert_same_safepoint(const nmr_nmethod *expected, const nmr_nmethod *actual,
                                  const nmr_oop_map *map) {
    const nmr_oop_map *other_map = nmr_oop_map_at(actual, map->offset);
    assert_non_null(other_map);
    assert_int_equal(other_map->entries.count, map->entries.count);
    for (size_t i = 0; i < map->entries.count; i++) {
        assert_memory_equal(&other_map->entries.items[i], &map->entries.items[i],
                            sizeof(nmr_oop_map_entry));
    }
    const nmr_scope *scope = nmr_scope_at(expected, map->offset);
    const nmr_scope *other = nmr_scope_at(actual, map->offset);
    assert_non_null(other);
    assert_int_equal(other->reexecute, scope->reexecute);
    assert_int_equal(other->frames.count, scope->frames.count);
    for (size_t i = 0; i < scope->frames.count; i++) {
        assert_string_equal(other->frames.items[i].method, scope->frames.items[i].method);
        assert_int_equal(other->frames.items[i].bci, scope->frames.items[i].bci);
    }
}

void assert_same_code(const nmr_nmethod *expected, const nmr_nmethod *actual) {
    assert_true(actual->info.complete);
    assert_int_equal(actual->info.code_size, expected->info.code_size);
    assert_memory_equal(actual->code, expected->code, expected->stub_offset);
    assert_int_equal(actual->unverified_entry, expected->unverified_entry);
    assert_int_equal(actual->verified_entry, expected->verified_entry);
    assert_int_equal(actual->oop_maps.count, expected->oop_maps.count);
    for (size_t i = 0; i < expected->oop_maps.count; i++) {
        assert_same_safepoint(expected, actual, &expected->oop_maps.items[i]);
    }
    for (size_t i = 0; i < expected->relocations.count; i++) {
        const nmr_relocation *relocation = &expected->relocations.items[i];
        if (relocation->offset < expected->stub_offset) {
            const nmr_relocation *other = nmr_relocation_at(actual, relocation->offset);
            assert_non_null(other);
            assert_int_equal(other->kind, relocation->kind);
        }
    }
    assert_int_equal(actual->implicit_checks.count, expected->implicit_checks.count);
}
