/*
 * The lines that a JVM printed, one at a time, from whatever they were saved or pasted in. A line
 * is valid UTF-8 with no control character but tab, and keeps its trailing blanks. XML escapes are
 * undone, and an element of LogCompilation has a line to itself, in which only `&apos;` stays
 * escaped.
 */
#ifndef NMR_LOADER_READ_SOURCE_LINES_H
#define NMR_LOADER_READ_SOURCE_LINES_H

#include "loader/read/source/split.h"
#include "loader/read/source/stages.h"
#include "nmreplay/error.h"

typedef struct nmr_lines {
    const char *name;
    uint64_t number; /* of the line last given, in the file; it steps back where threads mixed */
    uint64_t count;  /* of lines given, where a flattened one is many */

    /* If set, sees each line as it is given. */
    void (*watch)(void *watcher, nmr_text line, uint64_t number);
    void *watcher;

    nmr_splitter splitter;
    nmr_mail mail;
    nmr_prefixes prefixes;
    nmr_prefixes inner_prefixes; /* as where a reply quotes an earlier one */
    nmr_wrapping wrapping;
    nmr_writers writers;
    nmr_batch batch;
    size_t next;        /* in the batch */
    nmr_text flattened; /* what is left of a line that stands for many */
    bool saw_flattened;
} nmr_lines;

/* The name must outlive the source. The path "-" is standard input. */
bool nmr_lines_open(nmr_lines *lines, const char *path, const char *name, nmr_error *error);
void nmr_lines_open_text(nmr_lines *lines, nmr_text text, const char *name);
void nmr_lines_close(nmr_lines *lines);

/* The line lasts until the next call. Its data is NULL at the end of the input. */
bool nmr_lines_next(nmr_lines *lines, nmr_text *line, nmr_error *error);

/* In place of lines, all the bytes as they are. Stops early once they are more than `limit`. */
bool nmr_lines_rest(nmr_lines *lines, size_t limit, nmr_text *bytes, nmr_error *error);

#endif
