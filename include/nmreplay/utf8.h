/* UTF-8. Names and notes come from the input as they are, so they may be malformed or hostile. */
#ifndef NMREPLAY_UTF8_H
#define NMREPLAY_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NMR_REPLACEMENT_CHARACTER = 0xfffd,
    NMR_UTF8_MAX_SIZE = 4,
};

/* Decodes the first character of `size` bytes, and gives its size: 0 when it is malformed. */
size_t nmr_utf8_decode(const char *bytes, size_t size, uint32_t *code_point);

/* Gives the number of bytes written. */
size_t nmr_utf8_encode(uint32_t code_point, char bytes[NMR_UTF8_MAX_SIZE]);

/* False for a control character, a surrogate, and whatever reorders or breaks a line. */
bool nmr_is_printable(uint32_t code_point);

#endif
