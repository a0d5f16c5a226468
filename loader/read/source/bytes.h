/* The bytes of a file or of text in memory, with gzip undone. */
#ifndef NMR_LOADER_READ_SOURCE_BYTES_H
#define NMR_LOADER_READ_SOURCE_BYTES_H

#include <stdio.h>

#include "base/text.h"

typedef struct nmr_gunzip nmr_gunzip;

/* Start with all zero and set `file` or `unread`. */
typedef struct nmr_bytes {
    FILE *file;
    nmr_text unread;
    char magic[4]; /* `unread` points here after a look at the start of a file */
    bool started;
    nmr_gunzip *gunzip;

    /* Why the bytes ended early, if they did. */
    const char *failure;
    int error_number; /* an errno, or 0 */
} nmr_bytes;

/* Each gives less than `size` only at the end. */
size_t nmr_bytes_read(nmr_bytes *bytes, char *out, size_t size);
size_t nmr_bytes_read_stored(nmr_bytes *bytes, char *out, size_t size);

void nmr_bytes_close(nmr_bytes *bytes);

#endif
