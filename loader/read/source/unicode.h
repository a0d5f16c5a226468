/* UTF-8 and UTF-16, with a stand-in for whatever is not well formed. */
#ifndef NMR_LOADER_READ_SOURCE_UNICODE_H
#define NMR_LOADER_READ_SOURCE_UNICODE_H

#include "base/text.h"

enum {
    /* No byte of input, in any encoding that is read, takes more bytes than this in UTF-8. */
    NMR_UTF8_GROWTH = 3,
};

typedef enum nmr_charset {
    NMR_CHARSET_BYTES,
    NMR_CHARSET_UTF16_LE,
    NMR_CHARSET_UTF16_BE,
} nmr_charset;

/* From a byte order mark, or else from where the zero bytes are. */
nmr_charset nmr_detect_charset(nmr_text start);

/* Gives the length, at most four. */
size_t nmr_put_utf8(char *out, uint32_t character);

/* From text that is not empty. A byte that is not UTF-8 is taken as Windows-1252. */
uint32_t nmr_take_utf8(nmr_text *text);

/* Converts whole characters, leaving the start of a cut one in `text`. Gives the length. */
size_t nmr_utf16_to_utf8(nmr_text *text, nmr_charset encoding, char *out);

#endif
