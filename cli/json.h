/* JSON that is written as it goes, for documents that may be larger than memory. */
#ifndef NMR_CLI_JSON_H
#define NMR_CLI_JSON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cli/output.h"

/* Start with `{.output = output}`. Each function takes a member's key, or NULL in an array. */
typedef struct nmr_json_writer {
    nmr_output *output;
    size_t depth;
    bool has_items; /* the innermost open object or array has */
} nmr_json_writer;

/* Opens the outermost object and writes its format. */
void nmr_write_document(nmr_json_writer *writer);

/* `bracket` is `{` or `[` to open, and `}` or `]` to close. */
void nmr_write_open(nmr_json_writer *writer, const char *key, char bracket);
void nmr_write_close(nmr_json_writer *writer, char bracket);

/* NULL gives null, and a byte that is not UTF-8 gives U+FFFD. */
void nmr_write_text(nmr_json_writer *writer, const char *key, const char *text);
void nmr_write_number(nmr_json_writer *writer, const char *key, int64_t number);
void nmr_write_number_if(nmr_json_writer *writer, const char *key, bool known, int64_t number);
void nmr_write_flag(nmr_json_writer *writer, const char *key, bool flag);
void nmr_write_address(nmr_json_writer *writer, const char *key, uint64_t address);

/* A string of two hex digits for each byte. */
void nmr_write_bytes(nmr_json_writer *writer, const char *key, const uint8_t *bytes, size_t size);

#endif
