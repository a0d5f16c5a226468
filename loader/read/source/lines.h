/* The lines of a file or of text in memory, one at a time, whatever their line ends. */
#ifndef NMR_LOADER_READ_SOURCE_LINES_H
#define NMR_LOADER_READ_SOURCE_LINES_H

#include <stdio.h>

#include "base/text.h"
#include "nmreplay/error.h"

enum {
    NMR_MAX_LINE_SIZE = 64 << 20,
};

typedef struct nmr_lines {
    const char *name;
    FILE *file; /* NULL for text in memory, and once the file has ended */
    char *buffer;
    size_t capacity;
    nmr_text unread;
    nmr_text flattened; /* what is left of a line that stands for many */
    uint64_t number;    /* of the line last given, in the file */
    uint64_t count;     /* of lines given, where a flattened one is many */
} nmr_lines;

/* The name must outlive the source. The path "-" is standard input. */
bool nmr_lines_open(nmr_lines *lines, const char *path, const char *name, nmr_error *error);
void nmr_lines_open_text(nmr_lines *lines, nmr_text text, const char *name);
void nmr_lines_close(nmr_lines *lines);

/* The line lasts until the next call. Its data is NULL at the end of the input. */
bool nmr_lines_next(nmr_lines *lines, nmr_text *line, nmr_error *error);

/* Everything that is left, as it is. Stops early once that is more than `limit` bytes. */
bool nmr_lines_rest(nmr_lines *lines, size_t limit, nmr_text *bytes, nmr_error *error);

#endif
