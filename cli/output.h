/* Text for people: aligned, coloured on a terminal, and safe whatever the input held. */
#ifndef NMR_CLI_OUTPUT_H
#define NMR_CLI_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "nmreplay/error.h"

typedef enum nmr_style {
    NMR_STYLE_PLAIN,
    NMR_STYLE_STRONG,
    NMR_STYLE_FAINT,
    NMR_STYLE_GOOD,
    NMR_STYLE_WARNING,
    NMR_STYLE_BAD,
    NMR_STYLE_NAME,
} nmr_style;

typedef struct nmr_output {
    FILE *file;
    bool colour;
    size_t column; /* characters on the current line so far */
    int failure;   /* the errno of the first write that failed, or 0 */
} nmr_output;

/* Colour is on for a terminal, unless NO_COLOR is set and not empty or TERM is dumb. */
nmr_output nmr_output_of(FILE *file);

/* Prints with every control character but newline and tab, and every malformed byte, escaped. */
void nmr_print(nmr_output *output, nmr_style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Pads to a column. Text that has reached it already gets one space. */
void nmr_print_pad(nmr_output *output, size_t column);
void nmr_print_newline(nmr_output *output);

/* Writes bytes as they are, such as a JSON document. */
void nmr_print_raw(nmr_output *output, const char *bytes, size_t size);

/* "nmreplay: file:line: cause". */
void nmr_print_error(nmr_output *output, const nmr_error *error);

/* The wider of `width` and the columns that nmr_print gives the text, which may be NULL. */
size_t nmr_widen(size_t width, const char *text);

/* Flushes, and says whether everything was written. */
bool nmr_output_flush(nmr_output *output);

#endif
