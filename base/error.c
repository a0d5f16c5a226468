/* Filling an nmr_error. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The arguments may point into the error itself. */
static void fill(nmr_error *error, nmr_status status, const char *format, va_list arguments) {
    nmr_error filled = {.status = status};
    vsnprintf(filled.message, sizeof(filled.message), format, arguments);
    *error = filled;
}

bool nmr_fail(nmr_error *error, nmr_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, status, format, arguments);
    va_end(arguments);
    return false;
}

bool nmr_fail_at(nmr_error *error, const char *file, uint64_t line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, NMR_ERROR_INPUT, format, arguments);
    va_end(arguments);
    return nmr_error_locate(error, file, line);
}

bool nmr_fail_memory(nmr_error *error) {
    return nmr_fail(error, NMR_ERROR_SYSTEM, "out of memory");
}

bool nmr_error_prefix(nmr_error *error, const char *format, ...) {
    nmr_error joined;
    va_list arguments;
    va_start(arguments, format);
    fill(&joined, error->status, format, arguments);
    va_end(arguments);
    nmr_fail(&joined, error->status, "%s: %s", joined.message, error->message);
    memcpy(error->message, joined.message, sizeof(error->message));
    return false;
}

bool nmr_error_locate(nmr_error *error, const char *file, uint64_t line) {
    if (error->file[0] == '\0' && file != NULL) {
        snprintf(error->file, sizeof(error->file), "%s", file);
        error->line = line;
    }
    return false;
}
