/* A JSON file that is being read, with errors that name the line and the path of a value. */
#include "scenarios/json/source.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"

enum {
    MAX_FILE_MIB = 256,
};

static bool read_text(nmr_json_source *source, FILE *file) {
    nmr_buffer text = {.arena = &source->arena};
    char piece[BUFSIZ];
    while (!feof(file) && !ferror(file) && !source->arena.failed) {
        nmr_buffer_bytes(&text, piece, fread(piece, 1, sizeof(piece), file));
        if (text.length > (size_t)MAX_FILE_MIB << 20) {
            return nmr_fail_at(source->error, source->name, 0,
                               "the file is larger than the limit of %d MiB", MAX_FILE_MIB);
        }
    }
    if (ferror(file)) {
        return nmr_fail_at(source->error, source->name, 0, "cannot read: %s", strerror(errno));
    }
    source->text = (nmr_text){.data = nmr_buffer_string(&text), .length = text.length};
    return !source->arena.failed || nmr_fail_memory(source->error);
}

bool nmr_json_source_open(nmr_json_source *source, const char *path, nmr_error *error) {
    const bool is_standard_input = strcmp(path, "-") == 0;
    *source = (nmr_json_source){.name = is_standard_input ? "<stdin>" : path, .error = error};
    FILE *file = is_standard_input ? stdin : fopen(path, "rb");
    if (file == NULL) {
        return nmr_fail_at(error, path, 0, "cannot open: %s", strerror(errno));
    }
    const bool was_read = read_text(source, file);
    if (!is_standard_input) {
        fclose(file);
    }
    if (!was_read) {
        return false;
    }
    nmr_text_take(&source->text, "\xef\xbb\xbf"); /* a byte order mark */
    json_error_t problem;
    source->root =
        json_loadb(source->text.data, source->text.length, JSON_REJECT_DUPLICATES, &problem);
    return source->root != NULL ||
           nmr_fail_at(error, source->name, problem.line > 0 ? (uint64_t)problem.line : 0,
                       "not valid JSON: %s", problem.text);
}

void nmr_json_source_close(nmr_json_source *source) {
    json_decref(source->root);
    nmr_arena_free(&source->arena);
}

/*
 * Where a node starts in the text, at its key if it has one. Jansson keeps no positions, but it
 * keeps the order of members, and the text is known to be valid.
 */
static size_t locate(const char *text, const nmr_json_node *node) {
    size_t at = 0;
    if (node->parent != NULL) {
        at = locate(text, node->parent);
        for (size_t depth = 0, position = 0; depth == 0 || position < node->position; at++) {
            if (text[at] == '"') {
                for (at++; text[at] != '"'; at++) {
                    at += text[at] == '\\';
                }
            }
            depth += text[at] == '[' || text[at] == '{';
            depth -= text[at] == ']' || text[at] == '}';
            position += depth == 1 && text[at] == ',';
        }
    }
    return at + strspn(text + at, " \t\r\n");
}

static void print_path(nmr_buffer *path, const nmr_json_node *node) {
    if (node->parent == NULL) {
        return;
    }
    print_path(path, node->parent);
    if (node->key != NULL) {
        nmr_buffer_format(path, "%s%.100s", path->length > 0 ? "." : "", node->key);
    } else {
        nmr_buffer_format(path, "[%zu]", node->position);
    }
}

bool nmr_json_fail(nmr_json_source *source, const nmr_json_node *node, const char *format, ...) {
    char cause[NMR_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);

    uint64_t line = 1;
    for (size_t at = locate(source->text.data, node); at > 0; at--) {
        line += source->text.data[at - 1] == '\n';
    }
    nmr_buffer path = {.arena = &source->arena};
    print_path(&path, node);
    return nmr_fail_at(source->error, source->name, line, "%s%s%s", nmr_buffer_string(&path),
                       path.length > 0 ? ": " : "", cause);
}
