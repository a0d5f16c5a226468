/* Cutting bytes into batches of lines, whatever their encoding and line ends. */
#ifndef NMR_LOADER_READ_SOURCE_SPLIT_H
#define NMR_LOADER_READ_SOURCE_SPLIT_H

#include "loader/read/source/batch.h"
#include "loader/read/source/bytes.h"
#include "loader/read/source/unicode.h"

enum {
    NMR_MAX_LINE_SIZE = 64 << 20,
    NMR_BATCH_SIZE = 256 << 10,
};

/* Start with all zero and set up `bytes`, whose `failure` also tells of a failure here. */
typedef struct nmr_splitter {
    nmr_bytes bytes;
    nmr_charset encoding;
    char cut_character[4];
    size_t cut_length;

    char *buffer;
    size_t capacity;
    size_t length;
    size_t given; /* the part of the buffer that the last batch holds */

    uint64_t line_count;
    uint64_t byte_count;
    uint64_t zero_count; /* of bytes, which are dropped */
    bool ended;
} nmr_splitter;

/* Fills an empty batch, which lasts until the next call. */
void nmr_split_next(nmr_splitter *splitter, nmr_batch *batch);

/* Everything, as it is stored. Stops early once that is more than `limit` bytes. */
nmr_text nmr_split_nothing(nmr_splitter *splitter, size_t limit);

void nmr_splitter_close(nmr_splitter *splitter);

#endif
