/* Running each batch of a file through the stages, and giving out its lines one at a time. */
#include "loader/read/source/lines.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "loader/read/source/flattened.h"

bool nmr_lines_open(nmr_lines *lines, const char *path, const char *name, nmr_error *error) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    *lines = (nmr_lines){.name = name, .splitter.bytes.file = file};
    return file != NULL || nmr_fail_at(error, name, 0, "cannot open: %s", strerror(errno));
}

void nmr_lines_open_text(nmr_lines *lines, nmr_text text, const char *name) {
    *lines = (nmr_lines){.name = name, .splitter.bytes.unread = text};
}

void nmr_lines_close(nmr_lines *lines) {
    nmr_splitter_close(&lines->splitter);
    nmr_arena_free(&lines->mail.carry.arena);
    nmr_arena_free(&lines->prefixes.carry.arena);
    nmr_arena_free(&lines->inner_prefixes.carry.arena);
    nmr_arena_free(&lines->wrapping.carry.arena);
    nmr_arena_free(&lines->writers.carry.arena);
    nmr_arena_free(&lines->batch.arena);
    *lines = (nmr_lines){0};
}

static bool check_bytes(const nmr_lines *lines, nmr_error *error) {
    const nmr_bytes *bytes = &lines->splitter.bytes;
    const uint64_t line = lines->splitter.line_count;
    if (bytes->failure == NULL) {
        return true;
    }
    if (bytes->error_number == ENOMEM) {
        return nmr_fail_memory(error);
    }
    if (bytes->error_number != 0) {
        return nmr_fail_at(error, lines->name, line, "%s: %s", bytes->failure,
                           strerror(bytes->error_number));
    }
    return nmr_fail_at(error, lines->name, line, "%s", bytes->failure);
}

static void read_batch(nmr_lines *lines) {
    nmr_batch *batch = &lines->batch;
    nmr_arena_reset(&batch->arena);
    batch->lines = (nmr_source_lines){0};
    lines->next = 0;
    nmr_split_next(&lines->splitter, batch);
    nmr_clean_characters(batch);
    nmr_decode_quoted_printable(&lines->mail, batch);
    nmr_unwrap_json_lines(batch);
    nmr_strip_markdown(batch);
    if (nmr_strip_prefixes(&lines->prefixes, batch) ||
        lines->inner_prefixes.carry.lines.count > 0) {
        (void)nmr_strip_prefixes(&lines->inner_prefixes, batch);
    }
    nmr_undo_archive(batch);
    nmr_undo_double_spacing(batch);
    nmr_rejoin_wrapped(&lines->wrapping, batch);
    nmr_separate_elements(batch);
    nmr_rejoin_writers(&lines->writers, batch);
    nmr_undo_escapes(batch);
}

static bool next_of_batches(nmr_lines *lines, nmr_text *line, nmr_error *error) {
    while (lines->next == lines->batch.lines.count) {
        if (lines->batch.last) {
            *line = (nmr_text){0};
            return check_bytes(lines, error);
        }
        read_batch(lines);
        if (lines->batch.arena.failed) {
            return nmr_fail_memory(error);
        }
    }
    const nmr_source_line *next = &lines->batch.lines.items[lines->next++];
    lines->number = next->number;
    *line = next->text;
    return true;
}

bool nmr_lines_next(nmr_lines *lines, nmr_text *line, nmr_error *error) {
    lines->count++;
    if (lines->flattened.length == 0) {
        if (!next_of_batches(lines, line, error)) {
            return false;
        }
        if (nmr_is_flattened(*line) || (lines->saw_flattened && nmr_holds_several_lines(*line))) {
            lines->saw_flattened = true;
            lines->flattened = nmr_text_trim(*line);
        }
    }
    if (lines->flattened.length > 0) {
        *line = nmr_take_flattened_line(&lines->flattened);
    }
    if (lines->watch != NULL && line->data != NULL) {
        lines->watch(lines->watcher, *line, lines->number);
    }
    return true;
}

bool nmr_lines_rest(nmr_lines *lines, size_t limit, nmr_text *bytes, nmr_error *error) {
    *bytes = nmr_split_nothing(&lines->splitter, limit);
    return check_bytes(lines, error);
}
