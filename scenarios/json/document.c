/* The pieces that every JSON document is built from. */
#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "nmreplay/utf8.h"
#include "scenarios/json/json.h"

json_t *nmr_json_text(const char *text) {
    if (text == NULL) {
        return json_null();
    }
    json_t *string = json_string(text);
    if (string != NULL) {
        return string;
    }
    nmr_arena arena = {0};
    nmr_buffer repaired = {.arena = &arena};
    for (size_t at = 0, length = strlen(text); at < length;) {
        uint32_t code_point = NMR_REPLACEMENT_CHARACTER;
        const size_t size = nmr_utf8_decode(text + at, length - at, &code_point);
        char bytes[NMR_UTF8_MAX_SIZE];
        nmr_buffer_bytes(&repaired, bytes, nmr_utf8_encode(code_point, bytes));
        at += size == 0 ? 1 : size;
    }
    string = arena.failed ? NULL : json_string(nmr_buffer_string(&repaired));
    nmr_arena_free(&arena);
    return string;
}

json_t *nmr_json_texts(const char *const *texts, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        array = nmr_json_append(array, nmr_json_text(texts[i]));
    }
    return array;
}

json_t *nmr_json_address(uint64_t address) {
    return json_sprintf("0x%" PRIx64, address);
}

json_t *nmr_json_statics(const nmr_static *statics, size_t count) {
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++) {
        object = nmr_json_put(object, statics[i].place, nmr_json_text(statics[i].value));
    }
    return object;
}

json_t *nmr_json_append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) != 0) {
        json_decref(array);
        return NULL;
    }
    return array;
}

json_t *nmr_json_put(json_t *object, const char *key, json_t *item) {
    json_t *valid_key = nmr_json_text(key);
    if (json_object_set_new(object, json_string_value(valid_key), item) != 0) {
        json_decref(object);
        object = NULL;
    }
    json_decref(valid_key);
    return object;
}

char *nmr_json_dump(json_t *document, nmr_error *error) {
    /* ASCII, so that no control character of the input reaches a terminal. */
    char *text = document != NULL ? json_dumps(document, JSON_INDENT(2) | JSON_ENSURE_ASCII) : NULL;
    json_decref(document);
    if (text == NULL) {
        nmr_fail_memory(error);
    }
    return text;
}
