/* The steps from a crash log to its explanation. */
#include <stdlib.h>

#include "base/buffer.h"
#include "base/error.h"
#include "hooks/crash/inquiry.h"

const char *nmr_crash_kind_name(nmr_crash_kind kind) {
    static const char *const NAMES[] = {
        [NMR_CRASH_UNKNOWN] = "unknown",
        [NMR_CRASH_OUT_OF_BOUNDS] = "out_of_bounds",
        [NMR_CRASH_NULL] = "null",
        [NMR_CRASH_NATIVE_MEMORY] = "native_memory",
        [NMR_CRASH_NON_OOP] = "non_oop",
        [NMR_CRASH_MAPPED_FILE] = "mapped_file",
        [NMR_CRASH_STACK_OVERFLOW] = "stack_overflow",
        [NMR_CRASH_MISALIGNED] = "misaligned",
        [NMR_CRASH_DIVISION] = "division",
        [NMR_CRASH_HALT] = "halt",
        [NMR_CRASH_ILLEGAL_INSTRUCTION] = "illegal_instruction",
    };
    return NAMES[kind];
}

/*
 * A log reuses addresses, so the last listing around the pc counts, if its id fits. One with no id
 * may be of a stub or of the interpreter.
 */
static bool find_listing(nmr_inquiry *inquiry, nmr_error *error) {
    const nmr_crash_log *log = &inquiry->log;
    nmr_program *program =
        nmr_program_open_text(log->file, log->text.data, log->text.length, error);
    if (program == NULL) {
        return false;
    }
    nmr_error ignored; /* a log without a listing is still explained */
    nmr_nmethod *nmethod = NULL;
    while (nmr_program_next(program, &nmethod, &ignored) && nmethod != NULL) {
        const nmr_nmethod_info *info = &nmethod->info;
        const bool other = info->id >= 0
                               ? log->top.type == 'J' && log->top.id >= 0 && info->id != log->top.id
                               : log->top.type != 'J';
        if (inquiry->pc - info->address < info->code_size && !other &&
            (info->complete || inquiry->nmethod == NULL)) {
            nmr_nmethod_free(inquiry->nmethod);
            inquiry->nmethod = nmethod;
        } else {
            nmr_nmethod_free(nmethod);
        }
    }
    nmr_program_close(program);
    return true;
}

static void name_method(nmr_inquiry *inquiry) {
    const nmr_logged_frame *top = &inquiry->log.top;
    nmr_crash *crash = &inquiry->crash;
    crash->id = -1;
    if (inquiry->nmethod != NULL && inquiry->nmethod->info.id >= 0) {
        const nmr_nmethod_info *info = &inquiry->nmethod->info;
        crash->method = nmr_arena_string(&inquiry->arena, info->method);
        crash->compiler = info->compiler;
        crash->id = info->id;
        crash->osr = info->osr;
        crash->code = info->address;
    } else if (top->type == 'J' && inquiry->log.failure == NULL) {
        crash->method = top->method != NULL ? top->method : top->text;
        crash->compiler = top->compiler;
        crash->id = top->id;
        crash->osr = top->osr;
        crash->code = top->code;
    }
}

static bool analyse(nmr_inquiry *inquiry, nmr_error *error) {
    const nmr_nmethod *nmethod = inquiry->nmethod;
    if (!nmethod->info.complete) {
        nmr_nmethod_free(inquiry->nmethod);
        inquiry->nmethod = NULL;
        return true;
    }
    nmr_error ignored;
    nmr_signature *signature = NMR_NEW(&inquiry->arena, nmr_signature);
    const bool typed =
        signature != NULL && nmethod->info.signature != NULL &&
        nmr_signature_parse(&inquiry->arena, nmethod->info.signature, signature, &ignored);
    const nmr_analysis_input input = {
        .nmethod = nmethod,
        .convention = nmr_convention_for(inquiry->log.windows),
        .signature = typed ? signature : NULL,
        .compressed_oops = inquiry->log.compressed_oops ? NMR_PRESENCE_YES : NMR_PRESENCE_UNKNOWN,
    };
    inquiry->analysis = nmr_analyse(&inquiry->arena, &input);
    if (inquiry->analysis == NULL) {
        return nmr_fail_memory(error);
    }
    inquiry->site = nmr_site_at(inquiry->analysis, inquiry->pc - nmethod->info.address);
    if (inquiry->site == NULL) {
        NMR_SAY(inquiry, explanation, "No instruction of the listing starts at the pc.");
    }
    return true;
}

/* Gives the term of the address that faulted, or 0. */
static uint32_t follow_way(nmr_inquiry *inquiry) {
    nmr_terms *terms = &inquiry->terms;
    if (inquiry->site != NULL) {
        nmr_follow_dominators(terms, inquiry->site);
    } else {
        nmr_follow_bytes(terms, &inquiry->log.instructions, inquiry->crash.code, inquiry->pc);
    }
    if (!terms->from_entry) {
        NMR_SAY(inquiry, unknown, "%s",
                inquiry->site != NULL
                    ? "The first guards: the way from the method's entry was not followed whole."
                    : "The way to the pc: without a listing, guards and the origins of values come "
                      "from the bytes just before it, assuming that control ran straight through.");
    }
    const uint32_t address =
        inquiry->operand != NULL ? nmr_terms_address(terms, inquiry->operand) : 0;
    nmr_terms_solve(terms, &inquiry->log);
    return address;
}

static bool replay(nmr_inquiry *inquiry, const char *engine, nmr_error *error) {
    const nmr_crash *crash = &inquiry->crash;
    if (!nmr_crash_execute(inquiry, engine, error)) {
        return false;
    }
    if (!nmr_terms_start(&inquiry->terms, &inquiry->arena, inquiry->analysis)) {
        return nmr_fail_memory(error);
    }
    if (!inquiry->log.states_vm) {
        NMR_SAY(inquiry, unknown,
                "The layout of objects: the log lacks its \"Java VM\" line, so compressed oops and "
                "class pointers are assumed.");
    }
    const uint32_t address = follow_way(inquiry);
    nmr_crash_guards(inquiry);
    nmr_crash_diagnose(inquiry, address);
    if (!inquiry->log.has_rip) {
        NMR_SAY(inquiry, advice,
                "Give the whole hs_err_pid*.log: the console shows only its first lines.");
    } else if (crash->method != NULL && inquiry->nmethod == NULL) {
        NMR_SAY(inquiry, advice,
                "For the bci and all the guards, give a log that lists the method's code, as "
                "recent JDKs write, or put its -XX:CompileCommand=print output before the log.");
    }
    return true;
}

static bool inquire(nmr_inquiry *inquiry, const char *engine, nmr_error *error) {
    const nmr_crash_log *log = &inquiry->log;
    const nmr_logged_signal *signal = &log->signal;
    nmr_crash *crash = &inquiry->crash;
    crash->signal = signal->name;
    crash->thread = log->thread;
    crash->reported =
        (nmr_crash_fault){signal->has_pc, signal->has_address, signal->pc, signal->address};
    inquiry->pc = log->has_rip ? log->cpu.rip : signal->pc;
    if ((log->has_rip || signal->has_pc) && !find_listing(inquiry, error)) {
        return false;
    }
    name_method(inquiry);
    nmr_crash_elsewhere(inquiry);
    if (crash->place == NMR_CRASH_IN_COMPILED_CODE) {
        NMR_SAY(inquiry, explanation, "The crash is in the compiled code of %s, at %s.",
                crash->method, nmr_pc_phrase(inquiry, inquiry->pc));
    }
    if (inquiry->nmethod != NULL && !analyse(inquiry, error)) {
        return false;
    }
    nmr_crash_position(inquiry);
    if (crash->place <= NMR_CRASH_IN_INTERPRETER && !replay(inquiry, engine, error)) {
        return false;
    }
    nmr_buffer explanation = {.arena = &inquiry->arena};
    for (size_t i = 0; i < inquiry->explanation.count; i++) {
        nmr_buffer_format(&explanation, "%s%s", i == 0 ? "" : "\n", inquiry->explanation.items[i]);
    }
    crash->explanation = nmr_buffer_string(&explanation);
    crash->unknown = (nmr_sentences){inquiry->unknown.items, inquiry->unknown.count};
    crash->advice = (nmr_sentences){inquiry->advice.items, inquiry->advice.count};
    return !inquiry->arena.failed || nmr_fail_memory(error);
}

nmr_crash *nmr_crash_explain(const char *path, const nmr_crash_options *options, nmr_error *error) {
    const nmr_crash_options none = {0};
    options = options != NULL ? options : &none;
    nmr_inquiry *inquiry = calloc(1, sizeof(*inquiry));
    if (inquiry == NULL) {
        nmr_fail_memory(error);
        return NULL;
    }
    inquiry->disassembler = nmr_disassembler_new(options->syntax == NMR_SYNTAX_INTEL);
    if ((inquiry->disassembler != NULL || nmr_fail_memory(error)) &&
        nmr_crash_log_read(&inquiry->log, &inquiry->arena, path, error) &&
        inquire(inquiry, options->engine, error)) {
        return &inquiry->crash;
    }
    nmr_crash_free(&inquiry->crash);
    return NULL;
}

void nmr_crash_free(nmr_crash *crash) {
    nmr_inquiry *inquiry = (nmr_inquiry *)crash;
    if (inquiry != NULL) {
        nmr_disassembler_free(inquiry->disassembler);
        nmr_nmethod_free(inquiry->nmethod);
        nmr_arena_free(&inquiry->arena);
        free(inquiry);
    }
}
