/* Filling an nmr_error. Each function returns false, so that a caller can return its result. */
#ifndef NMR_BASE_ERROR_H
#define NMR_BASE_ERROR_H

#include <stdbool.h>
#include <stdint.h>

#include "nmreplay/error.h"

bool nmr_fail(nmr_error *error, nmr_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Bad input at a place in a file. */
bool nmr_fail_at(nmr_error *error, const char *file, uint64_t line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

bool nmr_fail_memory(nmr_error *error);

/* Puts "context: " before the message of an error that is already filled. */
bool nmr_error_prefix(nmr_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Gives a file and line to an error that has none. */
bool nmr_error_locate(nmr_error *error, const char *file, uint64_t line);

#endif
