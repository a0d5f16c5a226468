/* The `list` command: one line per nmethod, printed as the input is read. */
#include <inttypes.h>

#include "cli/commands.h"
#include "cli/phrases.h"
#include "cli/subject.h"

typedef struct listing {
    nmr_invocation *invocation;
    nmr_selector selector;
    bool as_json;
    nmr_json_writer json;
    size_t file_width; /* 0 unless there are several files */
    size_t seen;
    size_t listed;
} listing;

/* The columns have fixed widths, since no line waits for the ones after it. */
static void print_row(const listing *list, const nmr_nmethod_info *info) {
    nmr_output *out = &list->invocation->out;
    if (list->file_width > 0) {
        nmr_print(out, NMR_STYLE_FAINT, "%s", info->file);
        nmr_print_pad(out, list->file_width + 1);
    }
    nmr_print(out, NMR_STYLE_STRONG, "%4zu", info->index);
    if (info->id >= 0) {
        nmr_print(out, NMR_STYLE_PLAIN, "  id %-5" PRId64, info->id);
    } else {
        nmr_print(out, NMR_STYLE_PLAIN, "  id %-5s", "?");
    }
    nmr_print(out, NMR_STYLE_PLAIN, "  %-7s  tier %" PRId32 "  %-3s  %6" PRIu32 " bytes  ",
              nmr_compiler_name(info->compiler), info->tier, info->osr ? "osr" : "",
              info->code_size);
    nmr_print(out, NMR_STYLE_NAME, "%s", info->method);
    nmr_print(out, NMR_STYLE_FAINT, "%s", info->signature != NULL ? info->signature : "");
    if (!info->complete) {
        nmr_print(out, NMR_STYLE_WARNING, "  incomplete: %s", info->defect);
    }
    nmr_print_newline(out);
}

static void write_row(listing *list, const nmr_nmethod_info *info) {
    if (list->listed == 0) {
        nmr_write_document(&list->json);
        nmr_write_open(&list->json, "nmethods", '[');
    }
    nmr_write_open(&list->json, NULL, '{');
    nmr_write_nmethod(&list->json, info);
    nmr_write_close(&list->json, '}');
}

static bool list_file(listing *list, const char *path, nmr_error *error) {
    nmr_program *program = nmr_program_open(path, error);
    if (program == NULL) {
        return false;
    }
    bool readable = true;
    nmr_nmethod *nmethod = NULL;
    while (nmr_output_flush(&list->invocation->out) &&
           (readable = nmr_program_next(program, &nmethod, error)) && nmethod != NULL) {
        const nmr_nmethod_info *info = nmr_nmethod_describe(nmethod);
        list->seen++;
        if (nmr_selector_matches(&list->selector, info)) {
            if (list->as_json) {
                write_row(list, info);
            } else {
                print_row(list, info);
            }
            list->listed++;
        }
        nmr_nmethod_free(nmethod);
    }
    nmr_program_close(program);
    return readable;
}

static nmr_exit run_list(nmr_invocation *invocation) {
    listing list = {
        .invocation = invocation,
        .as_json = nmr_option_value(invocation, "json") != NULL,
        .json = {.output = &invocation->out},
    };
    nmr_error error;
    if (!nmr_read_selector(invocation, &list.selector, &error)) {
        return nmr_report(invocation, &error);
    }
    for (size_t i = 0; invocation->operand_count > 1 && i < invocation->operand_count; i++) {
        list.file_width = nmr_widen(list.file_width, invocation->operands[i]);
    }
    /* One unusable file does not hide the others. */
    nmr_exit status = NMR_EXIT_DONE;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        if (!list_file(&list, invocation->operands[i], &error)) {
            status = nmr_report(invocation, &error);
        }
    }
    if (list.as_json && list.listed > 0) {
        nmr_write_close(&list.json, ']');
        nmr_write_close(&list.json, '}');
    }
    if (list.listed == 0 && list.seen > 0) {
        nmr_reject(&error, "no nmethod matches, out of %zu", list.seen);
        if (invocation->operand_count == 1) {
            nmr_blame(&error, invocation->operands[0], 0);
        }
        status = nmr_report(invocation, &error);
    }
    return status;
}

static const nmr_option output_options[] = {
    {.name = "json", .help = "print one JSON document"},
    {0},
};

const nmr_command nmr_list_command = {
    .name = "list",
    .operand = "FILE",
    .takes_several = true,
    .summary = "print one line per nmethod",
    .examples = "  nmreplay list dump.txt\n"
                "  nmreplay list a.log b.log -m 'HashMap::*' --json\n",
    .groups = {{"Choosing nmethods", nmr_selector_options}, {"Output", output_options}},
    .run = run_list,
};
