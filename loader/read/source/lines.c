/* The lines of a file or of text in memory, one at a time, whatever their line ends. */
#include "loader/read/source/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "loader/read/source/flattened.h"

enum {
    FIRST_CAPACITY = 256 << 10,
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

static const struct {
    const char *magic;
    const char *refusal;
} foreign_encodings[] = {
    {"\x1f\x8b", "the file is compressed with gzip; pipe it through zcat"},
    {"\xff\xfe", "the file is in UTF-16; convert it with iconv -f UTF-16 -t UTF-8"},
    {"\xfe\xff", "the file is in UTF-16; convert it with iconv -f UTF-16 -t UTF-8"},
};

bool nmr_lines_open(nmr_lines *lines, const char *path, const char *name, nmr_error *error) {
    *lines = (nmr_lines){.name = name};
    lines->file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    return lines->file != NULL || nmr_fail_at(error, name, 0, "cannot open: %s", strerror(errno));
}

void nmr_lines_open_text(nmr_lines *lines, nmr_text text, const char *name) {
    *lines = (nmr_lines){.name = name, .unread = text};
}

static void close_file(nmr_lines *lines) {
    if (lines->file != NULL && lines->file != stdin) {
        (void)fclose(lines->file);
    }
    lines->file = NULL;
}

void nmr_lines_close(nmr_lines *lines) {
    close_file(lines);
    free(lines->buffer);
    *lines = (nmr_lines){0};
}

/* Adds more of the file to what is unread. */
static bool refill(nmr_lines *lines, nmr_error *error) {
    const size_t kept = lines->unread.length;
    if (kept > 0) {
        memmove(lines->buffer, lines->unread.data, kept);
    }
    lines->unread.data = lines->buffer;
    if (kept == lines->capacity) {
        const size_t growth = kept == 0 ? FIRST_CAPACITY : kept / 2;
        char *buffer = realloc(lines->buffer, kept + growth);
        if (buffer == NULL) {
            return nmr_fail_memory(error);
        }
        lines->buffer = buffer;
        lines->capacity = kept + growth;
    }
    const size_t wanted = lines->capacity - kept;
    const size_t count = fread(lines->buffer + kept, 1, wanted, lines->file);
    lines->unread = (nmr_text){lines->buffer, kept + count};
    if (ferror(lines->file)) {
        return nmr_fail_at(error, lines->name, 0, "cannot read: %s", strerror(errno));
    }
    if (count < wanted) {
        close_file(lines);
    }
    return true;
}

static bool next_physical_line(nmr_lines *lines, nmr_text *line, nmr_error *error) {
    size_t length = nmr_text_find(lines->unread, "\n");
    while (length == NMR_NOT_FOUND && lines->file != NULL &&
           lines->unread.length <= NMR_MAX_LINE_SIZE) {
        if (!refill(lines, error)) {
            return false;
        }
        length = nmr_text_find(lines->unread, "\n");
    }
    if (lines->unread.length == 0) {
        *line = (nmr_text){0};
        return true;
    }
    lines->number++;
    *line = nmr_text_head(lines->unread, length);
    if (line->length > NMR_MAX_LINE_SIZE) {
        return nmr_fail_at(error, lines->name, lines->number, "a line is limited to %d MiB",
                           NMR_MAX_LINE_SIZE >> 20);
    }
    lines->unread = nmr_text_tail(lines->unread, line->length + 1);
    while (line->length > 0 && line->data[line->length - 1] == '\r') {
        line->length--;
    }
    return true;
}

static bool check_encoding(const nmr_lines *lines, nmr_text *line, nmr_error *error) {
    (void)nmr_text_take(line, byte_order_mark);
    for (size_t i = 0; i < NMR_COUNT(foreign_encodings); i++) {
        if (nmr_text_starts_with(*line, foreign_encodings[i].magic)) {
            return nmr_fail_at(error, lines->name, 1, "%s", foreign_encodings[i].refusal);
        }
    }
    return true;
}

bool nmr_lines_next(nmr_lines *lines, nmr_text *line, nmr_error *error) {
    lines->count++;
    if (lines->flattened.length == 0) {
        if (!next_physical_line(lines, line, error) ||
            (lines->number == 1 && !check_encoding(lines, line, error))) {
            return false;
        }
        if (!nmr_is_flattened(*line)) {
            return true;
        }
        lines->flattened = *line;
    }
    *line = nmr_take_flattened_line(&lines->flattened);
    return true;
}

bool nmr_lines_rest(nmr_lines *lines, size_t limit, nmr_text *bytes, nmr_error *error) {
    while (lines->file != NULL && lines->unread.length <= limit) {
        if (!refill(lines, error)) {
            return false;
        }
    }
    *bytes = lines->unread;
    lines->unread.length = 0;
    return true;
}
