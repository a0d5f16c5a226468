/* Text that is built up piece by piece in an arena. */
#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool reserve(nmr_buffer *buffer, size_t extra) {
    if (buffer->capacity - buffer->length > extra) {
        return true;
    }
    const size_t capacity = (buffer->length + extra + 1) * 2;
    char *data = nmr_arena_alloc(buffer->arena, capacity, 1);
    if (data == NULL) {
        return false;
    }
    if (buffer->length > 0) {
        memcpy(data, buffer->data, buffer->length);
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void nmr_buffer_bytes(nmr_buffer *buffer, const char *bytes, size_t length) {
    if (length > 0 && reserve(buffer, length)) {
        memcpy(buffer->data + buffer->length, bytes, length);
        buffer->length += length;
        buffer->data[buffer->length] = '\0';
    }
}

void nmr_buffer_add(nmr_buffer *buffer, const char *string) {
    nmr_buffer_bytes(buffer, string, strlen(string));
}

void nmr_buffer_format(nmr_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length > 0 && reserve(buffer, (size_t)length)) {
        va_start(arguments, format);
        vsnprintf(buffer->data + buffer->length, (size_t)length + 1, format, arguments);
        va_end(arguments);
        buffer->length += (size_t)length;
    }
}

const char *nmr_buffer_string(const nmr_buffer *buffer) {
    return buffer->length > 0 ? buffer->data : "";
}
