/* Reading C2's OptoAssembly, where it is all that a log holds of an nmethod's code. */
#ifndef NMR_LOADER_READ_OPTO_OPTO_H
#define NMR_LOADER_READ_OPTO_OPTO_H

#include "base/buffer.h"
#include "loader/read/listing/draft.h"

/* Whether a line is the head of a listing's first block, or holds it among all the rest. */
bool nmr_opto_opens(nmr_text line);

/* Whether a line begins with a node's offset. */
bool nmr_opto_take_offset(nmr_text *line, uint32_t *offset);

/* `pkg.Class::name`, from the text before the code or from its scopes; NULL when neither tells. */
const char *nmr_opto_method_name(nmr_arena *arena, nmr_text listing);

bool nmr_opto_is_osr(nmr_text listing);

/* Gives a draft that has no code the code of `draft->opto`, with all its notes in place. */
void nmr_assemble_opto(nmr_draft *draft);

#endif
