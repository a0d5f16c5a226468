/*
 * Lists the forms of instruction that nmreplay cannot run, in every nmethod of some logs.
 * Usage: census LOG... The status is 1 if there are any, and 2 if a log cannot be read.
 */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "emu/disassemble.h"
#include "emu/forms/form.h"
#include "loader/nmethod.h"

enum {
    EXIT_UNREADABLE = 2,
};

typedef struct census {
    nmr_disassembler *disassembler;
    json_t *unsupported; /* {count, example} by the name of the form, in order of first meeting */
    uint64_t nmethods;
    uint64_t native_wrappers;
    uint64_t incomplete;
    uint64_t instructions;
    uint64_t vector_instructions;
} census;

static void note_unsupported(census *state, const char *form, const nmr_nmethod *nmethod,
                             uint32_t offset) {
    json_t *entry = json_object_get(state->unsupported, form);
    if (entry == NULL) {
        const nmr_nmethod_info *info = &nmethod->info;
        char text[NMR_DISASSEMBLY_SIZE] = "";
        nmr_disassemble(state->disassembler, nmethod->code + offset, info->code_size - offset,
                        info->address + offset, text);
        entry = json_pack("{s:i, s:o?}", "count", 0, "example",
                          json_sprintf("%s in %s+0x%" PRIx32 " (%s:%" PRIu64 ")", text,
                                       info->method, offset, info->file, info->line));
        json_object_set_new(state->unsupported, form, entry);
    }
    json_t *count = json_object_get(entry, "count");
    json_integer_set(count, json_integer_value(count) + 1);
}

/* Halts pad the code and follow calls that never return. The JVM never runs one either. */
static void count_instruction(census *state, const nmr_nmethod *nmethod, uint32_t offset) {
    nmr_instruction instruction;
    if (!nmr_decode(nmethod->code + offset, nmethod->info.code_size - offset,
                    nmethod->info.address + offset, &instruction)) {
        note_unsupported(state, "(no instruction)", nmethod, offset);
        return;
    }
    if (instruction.flow == NMR_FLOW_HALT) {
        return;
    }
    state->instructions++;
    state->vector_instructions += (instruction.vectors_read | instruction.vectors_written) != 0;
    if (nmr_form_of(&instruction) == NULL) {
        char form[NMR_STOP_REASON_SIZE];
        nmr_form_name(&instruction, form);
        note_unsupported(state, form, nmethod, offset);
    }
}

/* A native wrapper counts like any other nmethod, since a replay can enter it. */
static void count_nmethod(census *state, const nmr_nmethod *nmethod) {
    state->nmethods++;
    state->native_wrappers += nmethod->info.compiler == NMR_COMPILER_NATIVE;
    state->incomplete += !nmethod->info.complete;
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        count_instruction(state, nmethod, nmethod->instructions.items[i]);
    }
}

static bool count_log(census *state, const char *path) {
    nmr_error error = {0};
    nmr_program *program = nmr_program_open(path, &error);
    bool ok = program != NULL;
    if (ok) {
        nmr_nmethod *nmethod = NULL;
        while ((ok = nmr_program_next(program, &nmethod, &error)) && nmethod != NULL) {
            count_nmethod(state, nmethod);
            nmr_nmethod_free(nmethod);
        }
        nmr_program_close(program);
    }
    if (!ok) {
        fprintf(stderr, "census: %s\n", error.message);
    }
    return ok;
}

static void print_census(const census *state) {
    const char *form = NULL;
    json_t *entry = NULL;
    json_object_foreach(state->unsupported, form, entry) {
        printf("%7" JSON_INTEGER_FORMAT "  %s: %s\n",
               json_integer_value(json_object_get(entry, "count")), form,
               json_string_value(json_object_get(entry, "example")));
    }
    printf("%zu unsupported forms in %" PRIu64 " instructions (%" PRIu64 " on vector registers) "
           "of %" PRIu64 " nmethods (%" PRIu64 " native wrappers, %" PRIu64 " incomplete)\n",
           json_object_size(state->unsupported), state->instructions, state->vector_instructions,
           state->nmethods, state->native_wrappers, state->incomplete);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: census LOG...\n", stderr);
        return EXIT_UNREADABLE;
    }
    census state = {.disassembler = nmr_disassembler_new(true), .unsupported = json_object()};
    bool ok = state.disassembler != NULL && state.unsupported != NULL;
    for (int i = 1; ok && i < argc; i++) {
        ok = count_log(&state, argv[i]);
    }
    int status = EXIT_UNREADABLE;
    if (ok) {
        print_census(&state);
        status = json_object_size(state.unsupported) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    json_decref(state.unsupported);
    nmr_disassembler_free(state.disassembler);
    return status;
}
