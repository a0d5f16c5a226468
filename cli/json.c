/* JSON that is written as it goes, for documents that may be larger than memory. */
#include "cli/json.h"

#include <inttypes.h>
#include <string.h>

#include "nmreplay/utf8.h"

enum {
    FORMAT = 1,
    INDENT = 2,
    DEEPEST_BROKEN = 2, /* what is nested deeper stays on one line, so a record is a line */
};

static void break_line(nmr_json_writer *writer) {
    nmr_print(writer->output, NMR_STYLE_PLAIN, "\n%*s", (int)writer->depth * INDENT, "");
}

static void begin_item(nmr_json_writer *writer, const char *key) {
    const bool broken = writer->depth <= DEEPEST_BROKEN;
    if (writer->has_items) {
        nmr_print(writer->output, NMR_STYLE_PLAIN, broken ? "," : ", ");
    }
    if (broken && writer->depth > 0) {
        break_line(writer);
    }
    if (key != NULL) {
        nmr_print(writer->output, NMR_STYLE_PLAIN, "\"%s\": ", key);
    }
    writer->has_items = true;
}

void nmr_write_document(nmr_json_writer *writer) {
    nmr_write_open(writer, NULL, '{');
    nmr_write_number(writer, "format", FORMAT);
}

void nmr_write_open(nmr_json_writer *writer, const char *key, char bracket) {
    begin_item(writer, key);
    nmr_print_raw(writer->output, &bracket, 1);
    writer->depth++;
    writer->has_items = false;
}

void nmr_write_close(nmr_json_writer *writer, char bracket) {
    if (writer->depth-- <= DEEPEST_BROKEN && writer->has_items) {
        break_line(writer);
    }
    nmr_print_raw(writer->output, &bracket, 1);
    writer->has_items = true;
    if (writer->depth == 0) {
        nmr_print_newline(writer->output);
    }
}

void nmr_write_text(nmr_json_writer *writer, const char *key, const char *text) {
    begin_item(writer, key);
    if (text == NULL) {
        nmr_print(writer->output, NMR_STYLE_PLAIN, "null");
        return;
    }
    nmr_print_raw(writer->output, "\"", 1);
    const size_t length = strlen(text);
    size_t written = 0;
    for (size_t at = 0; at < length;) {
        uint32_t code = NMR_REPLACEMENT_CHARACTER;
        const size_t size = nmr_utf8_decode(text + at, length - at, &code);
        const size_t next = at + (size == 0 ? 1 : size);
        const bool is_syntax = code == '"' || code == '\\';
        if (size == 0 || is_syntax || !nmr_is_printable(code)) {
            nmr_print_raw(writer->output, text + written, at - written);
            nmr_print(writer->output, NMR_STYLE_PLAIN, is_syntax ? "\\%c" : "\\u%04x", (int)code);
            written = next;
        }
        at = next;
    }
    nmr_print_raw(writer->output, text + written, length - written);
    nmr_print_raw(writer->output, "\"", 1);
}

void nmr_write_number(nmr_json_writer *writer, const char *key, int64_t number) {
    begin_item(writer, key);
    nmr_print(writer->output, NMR_STYLE_PLAIN, "%" PRId64, number);
}

void nmr_write_number_if(nmr_json_writer *writer, const char *key, bool known, int64_t number) {
    if (known) {
        nmr_write_number(writer, key, number);
    } else {
        nmr_write_text(writer, key, NULL);
    }
}

void nmr_write_flag(nmr_json_writer *writer, const char *key, bool flag) {
    begin_item(writer, key);
    nmr_print(writer->output, NMR_STYLE_PLAIN, flag ? "true" : "false");
}

void nmr_write_address(nmr_json_writer *writer, const char *key, uint64_t address) {
    begin_item(writer, key);
    nmr_print(writer->output, NMR_STYLE_PLAIN, "\"0x%" PRIx64 "\"", address);
}

void nmr_write_bytes(nmr_json_writer *writer, const char *key, const uint8_t *bytes, size_t size) {
    begin_item(writer, key);
    nmr_print_raw(writer->output, "\"", 1);
    for (size_t i = 0; bytes != NULL && i < size; i++) {
        nmr_print(writer->output, NMR_STYLE_PLAIN, "%02x", bytes[i]);
    }
    nmr_print_raw(writer->output, "\"", 1);
}
