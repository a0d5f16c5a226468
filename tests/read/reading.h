/* What the reader's tests share. Text that these return lives until `free_texts`. */
#ifndef NMR_TESTS_READ_READING_H
#define NMR_TESTS_READ_READING_H

#include "loader/nmethod.h"
#include "tests/unit.h"

/* A cmocka teardown. */
int free_texts(void **state);

const char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Every `old`, of which there must be one at least. */
const char *replaced(const char *text, const char *old, const char *replacement);

/* As a paste loses them: each line break becomes a space. */
const char *flattened(const char *text);

const char *file_text(const char *path);

/* A file of tests/read/dumps. */
const char *own_dump(const char *name);

/* The path of a file in $NMREPLAY_SHARED. Skips the test without that folder. */
const char *shared_path(const char *name);

/* A C2 listing of p.T::m at 0x00007f0000001000. `body` follows the size table. */
const char *listing(uint32_t code_size, const char *body);

/* The nmethod that the selector picks; NULL selects all. It lives until `free_texts`. */
const nmr_nmethod *read_selected(const char *text, const nmr_selector *selector);
const nmr_nmethod *read_one(const char *text);

/* The error that selecting gives. */
nmr_error read_error(const char *text, const nmr_selector *selector);

/* NULL when there is none. */
const nmr_vm_fact *fact_of(const nmr_nmethod *nmethod, const char *key);

void assert_contains(const char *text, const char *part);

/* Every byte is in exactly one instruction or hole. */
void assert_tiled(const nmr_nmethod *nmethod);

/* The same bytes, entries, and notes at the same offsets. */
void assert_same_code(const nmr_nmethod *expected, const nmr_nmethod *actual);

#endif
