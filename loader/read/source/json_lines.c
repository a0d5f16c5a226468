/* Logs that hold each line in a JSON object, as Docker, journald and log collectors write them. */
#include <jansson.h>

#include "loader/read/scan.h"
#include "loader/read/source/stages.h"

enum {
    /* Parsing takes many times a record's size in memory. */
    LONGEST_RECORD = 1 << 20,
};

static const char *const message_keys[] = {"log",  "message", "MESSAGE", "msg",   "textPayload",
                                           "line", "body",    "stdout",  "output"};

static bool is_record(nmr_text line) {
    return line.length > 2 && line.length <= LONGEST_RECORD && line.data[0] == '{' &&
           nmr_text_starts_with(nmr_text_trim(nmr_text_tail(line, 1)), "\"");
}

static bool add_message(nmr_batch *batch, nmr_source_line line) {
    json_t *record = json_loadb(line.text.data, line.text.length, JSON_ALLOW_NUL, NULL);
    const json_t *message = NULL;
    for (size_t i = 0; i < NMR_COUNT(message_keys) && !json_is_string(message); i++) {
        message = json_object_get(record, message_keys[i]);
    }
    nmr_text text = {json_string_value(message), json_string_length(message)};
    text.data = text.data != NULL ? nmr_text_copy(&batch->arena, text) : NULL;
    json_decref(record);
    if (text.data != NULL) {
        nmr_add_decoded(batch, text, line.number);
    }
    return text.data != NULL;
}

void nmr_unwrap_json_lines(nmr_batch *batch) {
    if (!nmr_contains(batch->bytes, "\":")) {
        return;
    }
    const nmr_source_lines lines = nmr_batch_take(batch);
    for (size_t i = 0; i < lines.count; i++) {
        if (!is_record(lines.items[i].text) || !add_message(batch, lines.items[i])) {
            nmr_batch_add(batch, lines.items[i].text, lines.items[i].number);
        }
    }
}
