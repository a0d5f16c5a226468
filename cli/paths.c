/* The table of an access's barrier paths. */
#include "cli/paths.h"

#include <string.h>

enum {
    GAP = 2,
    NUMBER_WIDTH = 5,
};

static const nmr_style VERDICT_STYLES[] = {
    [NMR_PATH_OK] = NMR_STYLE_GOOD,
    [NMR_PATH_UNCHECKED] = NMR_STYLE_WARNING,
    [NMR_PATH_SUSPECT] = NMR_STYLE_WARNING,
    [NMR_PATH_BROKEN] = NMR_STYLE_BAD,
};

static size_t condition_width(const nmr_barrier_access *access, size_t column) {
    size_t width = nmr_widen(0, access->paths[0].conditions[column].name);
    for (size_t i = 0; i < access->path_count; i++) {
        width = nmr_widen(width, access->paths[i].conditions[column].value);
    }
    return width;
}

static size_t blocks_width(const nmr_barrier_access *access) {
    size_t width = strlen("blocks");
    for (size_t i = 0; i < access->path_count; i++) {
        const nmr_barrier_path *path = &access->paths[i];
        size_t own = 0;
        for (size_t j = 0; j < path->block_count; j++) {
            own += nmr_widen(0, path->blocks[j]) + (j > 0);
        }
        width = own > width ? own : width;
    }
    return width;
}

static size_t verdict_width(const nmr_barrier_access *access) {
    size_t width = strlen("verdict");
    for (size_t i = 0; i < access->path_count; i++) {
        width = nmr_widen(width, nmr_path_verdict_name(access->paths[i].verdict));
    }
    return width;
}

static void print_cell(nmr_output *output, nmr_style style, const char *const *words, size_t count,
                       size_t width) {
    const size_t start = output->column;
    for (size_t i = 0; i < count; i++) {
        nmr_print(output, style, "%s%s", i > 0 ? " " : "", words[i]);
    }
    nmr_print_pad(output, start + width + GAP);
}

static void print_word(nmr_output *output, nmr_style style, const char *word, size_t width) {
    print_cell(output, style, &word, 1, width);
}

static void print_head(nmr_output *output, const nmr_barrier_access *access) {
    const nmr_barrier_path *first = &access->paths[0];
    nmr_print_pad(output, NUMBER_WIDTH + GAP);
    print_word(output, NMR_STYLE_FAINT, "verdict", verdict_width(access));
    for (size_t i = 0; i < first->condition_count; i++) {
        print_word(output, NMR_STYLE_FAINT, first->conditions[i].name, condition_width(access, i));
    }
    print_word(output, NMR_STYLE_FAINT, "blocks", blocks_width(access));
    nmr_print(output, NMR_STYLE_FAINT, "effects");
    nmr_print_newline(output);
}

static void print_row(nmr_output *output, const nmr_barrier_access *access, size_t row) {
    const nmr_barrier_path *path = &access->paths[row];
    nmr_print(output, NMR_STYLE_FAINT, "%*zu", NUMBER_WIDTH, row + 1);
    nmr_print_pad(output, NUMBER_WIDTH + GAP);
    print_word(output, VERDICT_STYLES[path->verdict], nmr_path_verdict_name(path->verdict),
               verdict_width(access));
    for (size_t i = 0; i < path->condition_count; i++) {
        const char *value = path->conditions[i].value;
        print_word(output, value != NULL ? NMR_STYLE_PLAIN : NMR_STYLE_FAINT,
                   value != NULL ? value : "-", condition_width(access, i));
    }
    print_cell(output, NMR_STYLE_NAME, path->blocks, path->block_count, blocks_width(access));
    for (size_t i = 0; i < path->effect_count; i++) {
        nmr_print(output, NMR_STYLE_PLAIN, "%s%s", i > 0 ? ", " : "", path->effects[i]);
    }
    if (path->effect_count == 0) {
        nmr_print(output, NMR_STYLE_FAINT, "none");
    }
    nmr_print_newline(output);
}

void nmr_print_paths(nmr_output *output, const nmr_barrier_access *access) {
    for (size_t row = 0; row < access->path_count; row++) {
        if (row == 0) {
            print_head(output, access);
        }
        print_row(output, access, row);
    }
}
