/* The nmethod that a command works on: the options that choose and describe it, and opening it. */
#include "cli/subject.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const nmr_option nmr_selector_options[] = {
    {.name = "method",
     .letter = 'm',
     .argument = "PATTERN",
     .help = "Class::method; * is a wildcard"},
    {.name = "id", .argument = "N", .help = "the compile id"},
    {.name = "index", .argument = "N", .help = "the position in 'list', from 0"},
    {0},
};

const nmr_option nmr_subject_options[] = {
    {.name = "raw", .help = "FILE is the bare bytes of a static method"},
    {.name = "sig", .argument = "DESCRIPTOR", .help = "the signature, such as '([II)J'"},
    {.name = "vm", .argument = "KEY=VALUE", .help = "pin a setting that 'show' lists"},
    {.name = "engine", .argument = "NAME", .help = "the emulator: unicorn"},
    {0},
};

bool nmr_read_selector(const nmr_invocation *invocation, nmr_selector *selector, nmr_error *error) {
    uint64_t id = 0;
    uint64_t index = 0;
    if (!nmr_option_number(invocation, "id", 0, INT64_MAX, &id, error) ||
        !nmr_option_number(invocation, "index", 0, INT64_MAX, &index, error)) {
        return false;
    }
    *selector = (nmr_selector){
        .method = nmr_option_value(invocation, "method"),
        .by_id = nmr_option_value(invocation, "id") != NULL,
        .id = (int64_t)id,
        .by_index = nmr_option_value(invocation, "index") != NULL,
        .index = index,
    };
    return true;
}

bool nmr_read_syntax(const nmr_invocation *invocation, nmr_syntax *syntax, nmr_error *error) {
    static const char *const names[] = {
        [NMR_SYNTAX_ATT] = "att", [NMR_SYNTAX_INTEL] = "intel", NULL};
    unsigned choice = NMR_SYNTAX_ATT;
    const bool valid = nmr_option_choice(invocation, "syntax", names, &choice, error);
    *syntax = (nmr_syntax)choice;
    return valid;
}

static void say_which(nmr_output *output, const nmr_nmethod_info *info, size_t match_count) {
    nmr_print(output, NMR_STYLE_WARNING, "nmreplay:");
    nmr_print(output, NMR_STYLE_PLAIN, " %zu nmethods match; taking %s (index %zu", match_count,
              info->method, info->index);
    if (info->id >= 0) {
        nmr_print(output, NMR_STYLE_PLAIN, ", id %" PRId64, info->id);
    }
    nmr_print(output, NMR_STYLE_PLAIN, ", %s); choose with -m, --id or --index\n",
              nmr_compiler_name(info->compiler));
}

static nmr_nmethod *select_nmethod(nmr_invocation *invocation, nmr_error *error) {
    nmr_selector selector;
    if (!nmr_read_selector(invocation, &selector, error)) {
        return NULL;
    }
    const char *path = invocation->operands[0];
    nmr_program *program = nmr_option_value(invocation, "raw") != NULL
                               ? nmr_program_open_raw(path, error)
                               : nmr_program_open(path, error);
    if (program == NULL) {
        return NULL;
    }
    size_t match_count = 0;
    nmr_nmethod *nmethod = nmr_program_select(program, &selector, &match_count, error);
    nmr_program_close(program);
    if (nmethod != NULL && match_count > 1) {
        say_which(&invocation->err, nmr_nmethod_describe(nmethod), match_count);
    }
    return nmethod;
}

bool nmr_subject_open(nmr_subject *subject, nmr_invocation *invocation, nmr_error *error) {
    return nmr_subject_open_for(subject, invocation, &(nmr_case){0}, error);
}

bool nmr_subject_open_for(nmr_subject *subject, nmr_invocation *invocation, const nmr_case *saved,
                          nmr_error *error) {
    *subject = (nmr_subject){.nmethod = select_nmethod(invocation, error)};
    if (subject->nmethod == NULL) {
        return false;
    }
    const char **settings =
        calloc(saved->vm_count + invocation->given_count + 1, sizeof(*settings));
    if (settings == NULL) {
        return nmr_reject(error, "out of memory");
    }
    nmr_replay_options options = {
        .signature = nmr_option_value(invocation, "sig"),
        .vm = settings,
        .engine = nmr_option_value(invocation, "engine"),
    };
    options.signature = options.signature != NULL ? options.signature : saved->signature;
    for (; options.vm_count < saved->vm_count; options.vm_count++) {
        settings[options.vm_count] = saved->vm[options.vm_count];
    }
    size_t cursor = 0;
    while ((settings[options.vm_count] = nmr_option_next(invocation, "vm", &cursor)) != NULL) {
        options.vm_count++;
    }
    subject->replay = nmr_replay_open(subject->nmethod, &options, error);
    free(settings);
    return subject->replay != NULL;
}

void nmr_subject_close(nmr_subject *subject) {
    if (subject->replay != NULL) {
        nmr_replay_close(subject->replay);
    }
    if (subject->nmethod != NULL) {
        nmr_nmethod_free(subject->nmethod);
    }
}
