/* A JSON file that is being read, with errors that name the line and the path of a value. */
#ifndef NMR_SCENARIOS_JSON_SOURCE_H
#define NMR_SCENARIOS_JSON_SOURCE_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/text.h"
#include "nmreplay/error.h"

typedef struct nmr_json_source {
    const char *name;
    nmr_arena arena;
    nmr_text text;
    json_t *root;
    nmr_error *error;
} nmr_json_source;

/* A value, and the way to it from the root. */
typedef struct nmr_json_node {
    json_t *value;
    const struct nmr_json_node *parent; /* NULL at the root */
    const char *key;                    /* NULL in an array */
    size_t position;                    /* among the parent's members or items, from 0 */
} nmr_json_node;

/* The path "-" is standard input. The source must be closed even if this fails. */
bool nmr_json_source_open(nmr_json_source *source, const char *path, nmr_error *error);
void nmr_json_source_close(nmr_json_source *source);

/* Fills the source's error with "mocks[0].nth: " and the cause, and returns false. */
bool nmr_json_fail(nmr_json_source *source, const nmr_json_node *node, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
