/* Cutting bytes into batches of lines, whatever their encoding and line ends. */
#include "loader/read/source/split.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define NOT_TEXT(what) "this is " what ", not the text that a JVM printed"
#define PACKED(what, tool) "this is " what "; pipe it through `" tool "` and name the input -"

/* The first row that applies wins. */
static const struct {
    size_t offset;
    const char *magic;
    const char *refusal;
} binary_formats[] = {
    {0, "\xca\xfe\xba\xbe",
     "this is a Java class file, which holds bytecode and no machine code; run it with "
     "-XX:+UnlockDiagnosticVMOptions -XX:CompileCommand=print,Class::method and give the output"},
    {0, "PK\x03\x04", "this is a zip or jar file; if a log is in it, unzip that first"},
    {257, "ustar", "this is a tar file; if a log is in it, extract that first"},
    {0, "7z\xbc\xaf", "this is a 7z file; if a log is in it, extract that first"},
    {0, "\x1f\x8b", PACKED("a file compressed twice with gzip", "zcat")},
    {4, "1AY&SY", PACKED("a bzip2 file", "bzcat")},
    {0, "\xfd\x37zXZ", PACKED("an xz file", "xzcat")},
    {0, "\x28\xb5\x2f\xfd", PACKED("a Zstandard file", "zstdcat")},
    {0, "\x7f\x45LF", NOT_TEXT("an ELF program, library or core file")},
    {0, "MZ\x90", NOT_TEXT("a Windows program or library")},
    {0, "MDMP\x93", NOT_TEXT("a Windows minidump")},
    {0, "JAVA PROFILE 1.0", NOT_TEXT("a heap dump")},
    {0, "%PDF-", NOT_TEXT("a PDF file")},
    {0, "\x89PNG", NOT_TEXT("a picture")},
    {0, "\xff\xd8\xff", NOT_TEXT("a picture")},
};

static void fail(nmr_splitter *splitter, const char *failure, int error_number) {
    splitter->bytes.failure = failure;
    splitter->bytes.error_number = error_number;
    splitter->ended = true;
    splitter->length = 0;
}

static bool make_room(nmr_splitter *splitter, size_t room) {
    if (splitter->length + room > splitter->capacity) {
        const size_t capacity = splitter->length + splitter->length / 4 + room;
        char *buffer = realloc(splitter->buffer, capacity);
        if (buffer == NULL) {
            fail(splitter, "cannot read", ENOMEM);
            return false;
        }
        splitter->buffer = buffer;
        splitter->capacity = capacity;
    }
    return true;
}

static const char *binary_refusal(nmr_text start) {
    for (size_t i = 0; i < NMR_COUNT(binary_formats); i++) {
        if (nmr_text_starts_with(nmr_text_tail(start, binary_formats[i].offset),
                                 binary_formats[i].magic)) {
            return binary_formats[i].refusal;
        }
    }
    return NULL;
}

/* Converts in place. There is room for the result below a copy of the input. */
static size_t from_utf16(nmr_splitter *splitter, char *data, size_t count) {
    char *copy = data + (size_t)NMR_UTF8_GROWTH * NMR_BATCH_SIZE;
    memcpy(copy, splitter->cut_character, splitter->cut_length);
    memcpy(copy + splitter->cut_length, data, count);
    nmr_text units = {copy, splitter->cut_length + count};
    const size_t length = nmr_utf16_to_utf8(&units, splitter->encoding, data);
    memcpy(splitter->cut_character, units.data, units.length);
    splitter->cut_length = units.length;
    return length;
}

/* Zeros fill a log that was truncated while open, and UTF-16 that was appended to a plain file. */
static size_t drop_zeros(char *data, size_t count) {
    if (memchr(data, 0, count) == NULL) {
        return count;
    }
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        data[length] = data[i];
        length += data[i] != 0;
    }
    return length;
}

static void read_more(nmr_splitter *splitter) {
    if (!make_room(splitter, (size_t)(NMR_UTF8_GROWTH + 2) * NMR_BATCH_SIZE)) {
        return;
    }
    char *data = splitter->buffer + splitter->length;
    size_t count = nmr_bytes_read(&splitter->bytes, data, NMR_BATCH_SIZE);
    splitter->ended = count < NMR_BATCH_SIZE;
    if (splitter->byte_count == 0) {
        const char *refusal = binary_refusal((nmr_text){data, count});
        if (refusal != NULL) {
            fail(splitter, refusal, 0);
            return;
        }
        splitter->encoding = nmr_detect_charset((nmr_text){data, count});
    }
    splitter->byte_count += count;
    if (splitter->encoding != NMR_CHARSET_BYTES) {
        count = from_utf16(splitter, data, count);
    }
    const size_t kept = drop_zeros(data, count);
    splitter->zero_count += count - kept;
    splitter->length += kept;
}

/* The length up to the last line end after `from` that more input cannot extend, or 0. */
static size_t whole_lines(const nmr_splitter *splitter, size_t from) {
    const char *data = splitter->buffer;
    for (size_t end = splitter->length; end > from; end--) {
        if (data[end - 1] == '\n' || (data[end - 1] == '\r' && end < splitter->length &&
                                      data[end] != '\r' && data[end] != '\n')) {
            return end;
        }
    }
    return 0;
}

static nmr_text take_until(nmr_text *text, char end) {
    const char *found = memchr(text->data, end, text->length);
    const nmr_text head = {text->data, found == NULL ? text->length : (size_t)(found - text->data)};
    const size_t taken = head.length + (found != NULL);
    *text = (nmr_text){text->data + taken, text->length - taken};
    return head;
}

/* Among line feeds, a lone carriage return starts a line but does not count as one in an editor. */
static void cut_lines(nmr_splitter *splitter, nmr_batch *batch) {
    nmr_text rest = batch->bytes;
    const bool has_returns = memchr(rest.data, '\r', rest.length) != NULL;
    const char end = has_returns && memchr(rest.data, '\n', rest.length) == NULL ? '\r' : '\n';
    while (rest.length > 0) {
        nmr_text line = take_until(&rest, end);
        splitter->line_count++;
        while (has_returns && line.length > 0 && line.data[line.length - 1] == '\r') {
            line.length--;
        }
        if (!has_returns || line.length == 0) {
            nmr_batch_add(batch, line, splitter->line_count);
        }
        while (has_returns && line.length > 0) {
            nmr_batch_add(batch, take_until(&line, '\r'), splitter->line_count);
        }
    }
}

void nmr_split_next(nmr_splitter *splitter, nmr_batch *batch) {
    if (splitter->given > 0) {
        splitter->length -= splitter->given;
        memmove(splitter->buffer, splitter->buffer + splitter->given, splitter->length);
    }
    splitter->given = 0;
    while (splitter->given == 0 && !splitter->ended) {
        const size_t searched = splitter->length;
        read_more(splitter);
        splitter->given = whole_lines(splitter, searched);
        if (splitter->given == 0 && splitter->length > NMR_MAX_LINE_SIZE) {
            splitter->line_count++;
            fail(splitter, "a line is limited to 64 MiB", 0);
        }
    }
    if (splitter->ended) {
        splitter->given = splitter->length;
    }
    batch->last = splitter->ended;
    batch->bytes = (nmr_text){splitter->buffer, splitter->given};
    if (splitter->given > 0) {
        cut_lines(splitter, batch);
    }
}

nmr_text nmr_split_nothing(nmr_splitter *splitter, size_t limit) {
    while (!splitter->ended && splitter->length <= limit && make_room(splitter, NMR_BATCH_SIZE)) {
        const size_t count = nmr_bytes_read_stored(
            &splitter->bytes, splitter->buffer + splitter->length, NMR_BATCH_SIZE);
        splitter->length += count;
        splitter->ended = count < NMR_BATCH_SIZE;
    }
    return (nmr_text){splitter->buffer, splitter->length};
}

void nmr_splitter_close(nmr_splitter *splitter) {
    nmr_bytes_close(&splitter->bytes);
    free(splitter->buffer);
}
