/* What several commands print, so that they print it alike. */
#ifndef NMR_CLI_PHRASES_H
#define NMR_CLI_PHRASES_H

#include <stdbool.h>
#include <stdint.h>

#include "cli/json.h"
#include "cli/output.h"
#include "nmreplay/inspect.h"
#include "nmreplay/program.h"

/* These write members into an object that is open. */
void nmr_write_nmethod(nmr_json_writer *writer, const nmr_nmethod_info *info);
void nmr_write_position(nmr_json_writer *writer, nmr_position position);

/* "Numbers::gcd @ bci 4, line 7", without the method if it is `implied`, which may be NULL. */
void nmr_print_position(nmr_output *output, nmr_style style, nmr_position position,
                        const char *implied);
bool nmr_same_position(nmr_position a, nmr_position b);

/* "+0x1c", as wide as the last offset of the code. */
void nmr_print_offset(nmr_output *output, const nmr_nmethod_info *info, uint32_t offset);

/* "3 loop polls". */
void nmr_print_count(nmr_output *output, nmr_style style, uint64_t count, const char *noun);

/* An empty line, and the title of a section. */
void nmr_print_heading(nmr_output *output, const char *title);

#endif
