/* What several commands print, so that they print it alike. */
#include "cli/phrases.h"

#include <inttypes.h>
#include <string.h>

void nmr_write_nmethod(nmr_json_writer *writer, const nmr_nmethod_info *info) {
    nmr_write_number(writer, "index", (int64_t)info->index);
    nmr_write_number_if(writer, "id", info->id >= 0, info->id);
    nmr_write_text(writer, "method", info->method);
    nmr_write_text(writer, "signature", info->signature);
    nmr_write_text(writer, "compiler", nmr_compiler_name(info->compiler));
    nmr_write_number(writer, "tier", info->tier);
    nmr_write_flag(writer, "osr", info->osr);
    nmr_write_number_if(writer, "osr_bci", info->osr && info->osr_bci >= 0, info->osr_bci);
    nmr_write_flag(writer, "complete", info->complete);
    nmr_write_text(writer, "defect", info->defect);
    nmr_write_address(writer, "address", info->address);
    nmr_write_number(writer, "size", info->code_size);
    nmr_write_text(writer, "file", info->file);
    nmr_write_number_if(writer, "line", info->line != 0, (int64_t)info->line);
}

void nmr_write_position(nmr_json_writer *writer, nmr_position position) {
    nmr_write_text(writer, "method", position.method);
    nmr_write_number_if(writer, "bci", position.method != NULL, position.bci);
    nmr_write_number_if(writer, "line", position.line > 0, position.line);
}

void nmr_print_position(nmr_output *output, nmr_style style, nmr_position position,
                        const char *implied) {
    if (position.method != NULL && (implied == NULL || strcmp(position.method, implied) != 0)) {
        nmr_print(output, style, "%s @ ", position.method);
    }
    nmr_print(output, style, "bci %" PRId32, position.bci);
    if (position.line > 0) {
        nmr_print(output, style, ", line %" PRId32, position.line);
    }
}

bool nmr_same_position(nmr_position a, nmr_position b) {
    if (a.method == NULL || b.method == NULL) {
        return a.method == b.method;
    }
    return a.bci == b.bci && strcmp(a.method, b.method) == 0;
}

void nmr_print_offset(nmr_output *output, const nmr_nmethod_info *info, uint32_t offset) {
    /* Padded with spaces, so that an offset is spelled the same wherever it appears. */
    const int width = snprintf(NULL, 0, "%" PRIx32, info->code_size);
    nmr_print(output, NMR_STYLE_FAINT, "+0x%-*" PRIx32, width, offset);
}

void nmr_print_count(nmr_output *output, nmr_style style, uint64_t count, const char *noun) {
    nmr_print(output, style, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

void nmr_print_heading(nmr_output *output, const char *title) {
    nmr_print_newline(output);
    nmr_print(output, NMR_STYLE_STRONG, "%s", title);
    nmr_print_newline(output);
}
