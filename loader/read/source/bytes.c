/* The bytes of a file or of text in memory, with gzip undone. */
#include "loader/read/source/bytes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    GZIP_FIRST_BYTE = 0x1f,
};

struct nmr_gunzip {
    z_stream stream;
    bool between_members;
    bool ended;
    char input[64 << 10];
};

size_t nmr_bytes_read_stored(nmr_bytes *bytes, char *out, size_t size) {
    size_t count = nmr_text_head(bytes->unread, size).length;
    if (count > 0) {
        memcpy(out, bytes->unread.data, count);
        bytes->unread = nmr_text_tail(bytes->unread, count);
    }
    if (bytes->file != NULL && bytes->failure == NULL && !feof(bytes->file)) {
        count += fread(out + count, 1, size - count, bytes->file);
        if (ferror(bytes->file)) {
            bytes->failure = "cannot read";
            bytes->error_number = errno;
        }
    }
    return count;
}

static void run_out_of_memory(nmr_bytes *bytes) {
    bytes->failure = "cannot decompress";
    bytes->error_number = ENOMEM;
}

static void start(nmr_bytes *bytes) {
    bytes->started = true;
    if (bytes->file != NULL) {
        const size_t count = nmr_bytes_read_stored(bytes, bytes->magic, sizeof(bytes->magic));
        bytes->unread = (nmr_text){bytes->magic, count};
    }
    if (nmr_text_starts_with(bytes->unread, "\x1f\x8b")) {
        bytes->gunzip = calloc(1, sizeof(*bytes->gunzip));
        if (bytes->gunzip == NULL ||
            inflateInit2(&bytes->gunzip->stream, GZIP_WINDOW_BITS) != Z_OK) {
            run_out_of_memory(bytes);
        }
    }
}

static void inflate_some(nmr_bytes *bytes) {
    nmr_gunzip *gunzip = bytes->gunzip;
    z_stream *stream = &gunzip->stream;
    if (stream->avail_in == 0) {
        stream->next_in = (Bytef *)gunzip->input;
        stream->avail_in = (uInt)nmr_bytes_read_stored(bytes, gunzip->input, sizeof(gunzip->input));
    }
    /* Like gzip itself, ignore padding after the last member. */
    if (gunzip->between_members && (stream->avail_in == 0 || *stream->next_in != GZIP_FIRST_BYTE)) {
        gunzip->ended = true;
        return;
    }
    const int status = inflate(stream, Z_NO_FLUSH);
    gunzip->between_members = status == Z_STREAM_END;
    if (status == Z_STREAM_END) {
        (void)inflateReset(stream);
    } else if (status == Z_MEM_ERROR) {
        run_out_of_memory(bytes);
    } else if (status != Z_OK && bytes->failure == NULL) {
        bytes->failure = status == Z_BUF_ERROR
                             ? "the gzip data is cut short; to use the part that is there, pipe "
                               "the file through zcat and name the input -"
                             : "the gzip data is corrupt, so its text cannot be trusted";
    }
}

size_t nmr_bytes_read(nmr_bytes *bytes, char *out, size_t size) {
    if (!bytes->started) {
        start(bytes);
    }
    if (bytes->gunzip == NULL) {
        return bytes->failure == NULL ? nmr_bytes_read_stored(bytes, out, size) : 0;
    }
    z_stream *stream = &bytes->gunzip->stream;
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)size;
    while (stream->avail_out > 0 && !bytes->gunzip->ended && bytes->failure == NULL) {
        inflate_some(bytes);
    }
    return size - stream->avail_out;
}

void nmr_bytes_close(nmr_bytes *bytes) {
    if (bytes->file != NULL && bytes->file != stdin) {
        (void)fclose(bytes->file);
    }
    if (bytes->gunzip != NULL) {
        (void)inflateEnd(&bytes->gunzip->stream);
        free(bytes->gunzip);
    }
    *bytes = (nmr_bytes){0};
}
