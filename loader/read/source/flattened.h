/* Putting the line breaks back into a listing that was pasted onto one line. */
#ifndef NMR_LOADER_READ_SOURCE_FLATTENED_H
#define NMR_LOADER_READ_SOURCE_FLATTENED_H

#include "base/text.h"

bool nmr_is_flattened(nmr_text line);

/* Weaker evidence, for the short paragraphs that follow a flattened one. */
bool nmr_holds_several_lines(nmr_text line);

/*
 * Takes the first line of text that is not empty. Breaks are restored only where a reader needs
 * them: the size table and the OptoAssembly are read whatever their breaks.
 */
nmr_text nmr_take_flattened_line(nmr_text *text);

#endif
