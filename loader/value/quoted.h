/* Java's char and string literals: UTF-8 with escapes outside, UTF-16 inside. */
#ifndef NMR_LOADER_VALUE_QUOTED_H
#define NMR_LOADER_VALUE_QUOTED_H

#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/text.h"

/*
 * Takes the literal whose opening quote starts the text, and gives its chars. Returns NULL, or what
 * is wrong at the place where the text is left.
 */
const char *nmr_quoted_take(nmr_arena *arena, nmr_text *text, const uint16_t **chars,
                            uint64_t *length);

void nmr_quoted_print(nmr_buffer *buffer, char quote, const uint16_t *chars, uint64_t length);

#endif
