/* Runs the built command in a scratch folder, as a user's shell would. */
#ifndef NMR_TESTS_CLI_HARNESS_H
#define NMR_TESTS_CLI_HARNESS_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include "tests/unit.h"

/* What surrounds the command. All zero is empty input, and output to files. */
typedef struct setting {
    const char *input;  /* the file on standard input */
    const char *output; /* the file on standard output, which is then not read back */
    bool terminal;      /* standard output is a terminal */
    const char *no_color;
} setting;

/* All of it lives until the group of tests ends. */
typedef struct reply {
    int status;
    const char *out;
    const char *err;
} reply;

/* The scratch folder is the current one, and has numbers.txt and checksum.txt in it. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

reply invoke(setting around, const char *const *words);

#define NMREPLAY_WITH(around, ...) invoke((around), (const char *const[]){__VA_ARGS__, NULL})
#define NMREPLAY(...) NMREPLAY_WITH((setting){0}, __VA_ARGS__)

char *read_file(const char *path);
void write_file(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);

/* Copies a file with every `old` replaced. */
void write_edited(const char *path, const char *original, const char *old, const char *replacement);

void assert_contains(const char *text, const char *part);
void assert_lacks(const char *text, const char *part);

/* Exit 2, nothing on standard output, and this on standard error. */
void assert_refused(reply got, const char *cause);

/* Standard output as a document of format 1, after this exit status. */
json_t *document_of(reply got, int status);

/* The value at a path such as "trap.frames.0.bci", which must exist. */
json_t *json_at(json_t *json, const char *path);

/* The value at a path equals this JSON, in which `'` stands for `"`. */
void assert_json(json_t *json, const char *path, const char *expected);

#endif
