/* Text for people: aligned, coloured on a terminal, and safe whatever the input held. */
#include "cli/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nmreplay/utf8.h"

enum {
    SHORT_TEXT_SIZE = 512,
    ESCAPE_SIZE = 16,
    TAB_WIDTH = 8,
};

static const char *const style_codes[] = {
    [NMR_STYLE_PLAIN] = "",           [NMR_STYLE_STRONG] = "\033[1m",
    [NMR_STYLE_FAINT] = "\033[2m",    [NMR_STYLE_GOOD] = "\033[1;32m",
    [NMR_STYLE_WARNING] = "\033[33m", [NMR_STYLE_BAD] = "\033[1;31m",
    [NMR_STYLE_NAME] = "\033[36m",
};

static const char reset_code[] = "\033[0m";

nmr_output nmr_output_of(FILE *file) {
    const char *no_color = getenv("NO_COLOR");
    const char *term = getenv("TERM");
    const bool refused =
        (no_color != NULL && *no_color != '\0') || (term != NULL && strcmp(term, "dumb") == 0);
    return (nmr_output){.file = file, .colour = !refused && isatty(fileno(file))};
}

void nmr_print_raw(nmr_output *output, const char *bytes, size_t size) {
    if (output->file != NULL && output->failure == 0 &&
        fwrite(bytes, 1, size, output->file) != size) {
        output->failure = errno != 0 ? errno : EIO;
    }
}

static void print_safely(nmr_output *output, const char *text) {
    const size_t length = strlen(text);
    size_t written = 0;
    for (size_t at = 0; at < length;) {
        uint32_t code = (uint8_t)text[at];
        const size_t size = nmr_utf8_decode(text + at, length - at, &code);
        const size_t next = at + (size == 0 ? 1 : size);
        if (code == '\n') {
            output->column = 0;
        } else if (code == '\t') {
            output->column += TAB_WIDTH - output->column % TAB_WIDTH;
        } else if (size != 0 && nmr_is_printable(code)) {
            output->column++;
        } else {
            char escape[ESCAPE_SIZE];
            snprintf(escape, sizeof(escape), size > 1 ? "\\u%04" PRIx32 : "\\x%02" PRIx32, code);
            nmr_print_raw(output, text + written, at - written);
            nmr_print_raw(output, escape, strlen(escape));
            output->column += strlen(escape);
            written = next;
        }
        at = next;
    }
    nmr_print_raw(output, text + written, length - written);
}

void nmr_print(nmr_output *output, nmr_style style, const char *format, ...) {
    char short_text[SHORT_TEXT_SIZE];
    char *text = short_text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(short_text, sizeof(short_text), format, arguments);
    va_end(arguments);
    if (length < 0 || length >= SHORT_TEXT_SIZE) {
        text = length < 0 ? NULL : malloc((size_t)length + 1);
        if (text == NULL) {
            output->failure = ENOMEM;
            return;
        }
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    const bool styled = output->colour && style != NMR_STYLE_PLAIN && length > 0;
    if (styled) {
        nmr_print_raw(output, style_codes[style], strlen(style_codes[style]));
    }
    print_safely(output, text);
    if (styled) {
        nmr_print_raw(output, reset_code, strlen(reset_code));
    }
    if (text != short_text) {
        free(text);
    }
}

void nmr_print_pad(nmr_output *output, size_t column) {
    if (column > 0 || output->column > 0) {
        const size_t spaces = output->column < column ? column - output->column : 1;
        nmr_print(output, NMR_STYLE_PLAIN, "%*s", (int)spaces, "");
    }
}

void nmr_print_newline(nmr_output *output) {
    nmr_print_raw(output, "\n", 1);
    output->column = 0;
}

void nmr_print_error(nmr_output *output, const nmr_error *error) {
    nmr_print(output, NMR_STYLE_BAD, "nmreplay:");
    if (error->file[0] != '\0') {
        nmr_print(output, NMR_STYLE_STRONG, " %s:", error->file);
    }
    if (error->file[0] != '\0' && error->line != 0) {
        nmr_print(output, NMR_STYLE_STRONG, "%" PRIu64 ":", error->line);
    }
    nmr_print(output, NMR_STYLE_PLAIN, " %s%s\n",
              error->status == NMR_ERROR_INTERNAL ? "internal error: " : "", error->message);
}

size_t nmr_widen(size_t width, const char *text) {
    nmr_output nowhere = {0};
    print_safely(&nowhere, text != NULL ? text : "");
    return nowhere.column > width ? nowhere.column : width;
}

bool nmr_output_flush(nmr_output *output) {
    if ((fflush(output->file) != 0 || ferror(output->file)) && output->failure == 0) {
        output->failure = errno != 0 ? errno : EIO;
    }
    return output->failure == 0;
}
