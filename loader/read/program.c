/* Streaming the nmethods of an input, and selecting one of them. */
#include "nmreplay/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "loader/read/frame/framer.h"
#include "loader/read/refusal/refusal.h"
#include "loader/read/scan.h"

struct nmr_program {
    nmr_framer framer;
    nmr_signs signs;
    nmr_processor_clues foreign; /* of the first listing that was for another processor */
    bool saw_native;
    bool raw;
    nmr_draft *raw_draft; /* until it is taken */
    char name[];
};

static nmr_program *new_program(const char *name, nmr_error *error) {
    const size_t size = strlen(name) + 1;
    nmr_program *program = calloc(1, sizeof(*program) + size);
    if (program == NULL) {
        (void)nmr_fail_memory(error);
        return NULL;
    }
    memcpy(program->name, name, size);
    return program;
}

/* What else an input might be matters only until it has shown x86-64 code. */
static void watch_line(void *watcher, nmr_text line, uint64_t number) {
    nmr_program *program = watcher;
    nmr_note_signs(&program->signs, line, number);
    if (program->framer.saw_code && program->signs.processor.settled) {
        program->framer.lines.watch = NULL;
    }
}

static nmr_program *watched(nmr_program *program) {
    if (program != NULL) {
        program->framer.lines.watch = watch_line;
        program->framer.lines.watcher = program;
    }
    return program;
}

nmr_program *nmr_program_open(const char *path, nmr_error *error) {
    nmr_program *program = new_program(strcmp(path, "-") == 0 ? "<stdin>" : path, error);
    if (program != NULL && !nmr_lines_open(&program->framer.lines, path, program->name, error)) {
        nmr_program_close(program);
        return NULL;
    }
    return watched(program);
}

nmr_program *nmr_program_open_text(const char *name, const char *text, size_t size,
                                   nmr_error *error) {
    nmr_program *program = new_program(name, error);
    if (program != NULL) {
        nmr_lines_open_text(&program->framer.lines, (nmr_text){text, size}, program->name);
    }
    return watched(program);
}

static bool read_raw(nmr_program *program, nmr_error *error) {
    nmr_text bytes;
    if (!nmr_lines_rest(&program->framer.lines, NMR_MAX_NMETHOD_SIZE, &bytes, error)) {
        return false;
    }
    if (bytes.length == 0) {
        return nmr_fail_at(error, program->name, 0, "the file is empty, so it holds no code");
    }
    if (bytes.length > NMR_MAX_NMETHOD_SIZE) {
        return nmr_fail_at(error, program->name, 0, "an nmethod is limited to %d MiB",
                           NMR_MAX_NMETHOD_SIZE >> 20);
    }
    program->raw = true;
    program->raw_draft = nmr_draft_of_bytes(program->name, bytes);
    return program->raw_draft != NULL || nmr_fail_memory(error);
}

nmr_program *nmr_program_open_raw(const char *path, nmr_error *error) {
    nmr_program *program = nmr_program_open(path, error);
    if (program != NULL && !read_raw(program, error)) {
        nmr_program_close(program);
        return NULL;
    }
    return program;
}

void nmr_program_close(nmr_program *program) {
    if (program != NULL) {
        nmr_draft_free(program->raw_draft);
        nmr_framer_close(&program->framer);
        free(program);
    }
}

/* The pattern may leave out any leading part of the package. */
static bool method_matches(const char *pattern, nmr_text method) {
    while (!nmr_text_matches(method, pattern)) {
        const size_t dot = nmr_text_find(method, ".");
        if (dot == NMR_NOT_FOUND || nmr_contains(nmr_text_head(method, dot), "::")) {
            return false;
        }
        method = nmr_text_tail(method, dot + 1);
    }
    return true;
}

/* The JVM writes the name of a hidden class both as `Name/0x...` and as `Name+0x...`. */
static bool either_spelling_matches(const char *pattern, nmr_text method) {
    char respelled[NMR_ERROR_MESSAGE_SIZE];
    const size_t plus = nmr_text_find(nmr_text_of(pattern), "+0x");
    if (plus == NMR_NOT_FOUND || strlen(pattern) >= sizeof(respelled)) {
        return method_matches(pattern, method);
    }
    memcpy(respelled, pattern, strlen(pattern) + 1);
    respelled[plus] = '/';
    return method_matches(respelled, method) || method_matches(pattern, method);
}

static bool selects(const nmr_selector *selector, size_t index, int64_t id, nmr_text method) {
    return (!selector->by_index || selector->index == index) &&
           (!selector->by_id || selector->id == id) &&
           (selector->method == NULL || either_spelling_matches(selector->method, method));
}

bool nmr_selector_matches(const nmr_selector *selector, const nmr_nmethod_info *info) {
    return selects(selector, info->index, info->id, nmr_text_of(info->method));
}

static const char *refusal_of(const nmr_processor_clues *clues) {
    return nmr_processor_refusal(nmr_likely_processor(clues));
}

/* A listing too short to show its processor has that of its file. */
static void check_processor(nmr_program *program, nmr_draft *draft) {
    const nmr_processor_clues *clues =
        nmr_likely_processor(&draft->processor) != NMR_PROCESSOR_UNKNOWN
            ? &draft->processor
            : &program->signs.processor;
    if (refusal_of(clues) == NULL) {
        program->saw_native = true;
        return;
    }
    if (refusal_of(&program->foreign) == NULL) {
        program->foreign = *clues;
    }
    /* Any other defect only follows from this one. */
    draft->nmethod->info.damaged = false;
    nmr_draft_defect(draft, clues->first_lines[nmr_likely_processor(clues)], "%s",
                     refusal_of(clues));
}

/* At the end of the input: fails, with the cause, if it gave no x86-64 code. */
static bool check_code(const nmr_program *program, nmr_error *error) {
    if (program->saw_native) {
        return true;
    }
    if (refusal_of(&program->foreign) != NULL) {
        return nmr_refuse_processor(&program->foreign, program->name, error);
    }
    return (program->framer.saw_code && refusal_of(&program->signs.processor) == NULL) ||
           nmr_refuse_input(&program->signs, &program->framer.lines, error);
}

/*
 * Reads the listing under the current header. Gives no draft for one that does not count, nor for
 * foreign code while the whole input may be that.
 */
static bool read_draft(nmr_program *program, nmr_draft **draft, nmr_error *error) {
    *draft = nmr_framer_begin(&program->framer);
    if (*draft == NULL) {
        return nmr_fail_memory(error);
    }
    bool counts = false;
    const bool read = nmr_framer_read(&program->framer, *draft, &counts, error);
    if (read && counts) {
        check_processor(program, *draft);
    }
    if (!read || !counts || !program->saw_native) {
        nmr_draft_free(*draft);
        *draft = NULL;
    }
    return read;
}

bool nmr_program_next(nmr_program *program, nmr_nmethod **nmethod, nmr_error *error) {
    nmr_framer *framer = &program->framer;
    nmr_draft *draft = program->raw_draft;
    program->raw_draft = NULL;
    *nmethod = NULL;
    while (draft == NULL) {
        if (program->raw) {
            return true;
        }
        if (!nmr_framer_seek(framer, error)) {
            return false;
        }
        if (!framer->has_header) {
            return check_code(program, error);
        }
        if (!read_draft(program, &draft, error)) {
            return false;
        }
    }
    *nmethod = nmr_draft_finish(draft, error);
    return *nmethod != NULL;
}

static int32_t rank(bool complete, bool osr, int32_t tier) {
    enum {
        NOT_OSR = 1 << 3, /* above any tier */
        COMPLETE = 1 << 4,
    };
    return (complete ? COMPLETE : 0) + (osr ? 0 : NOT_OSR) + tier;
}

static int32_t draft_rank(const nmr_draft *draft) {
    if (draft == NULL) {
        return -1;
    }
    const nmr_nmethod_info *info = &draft->nmethod->info;
    return rank(info->complete, info->osr, info->tier);
}

/* Only a listing that could win is parsed, and only the winner's code is ever decoded. */
static bool find_best(nmr_program *program, const nmr_selector *selector, nmr_draft **best,
                      size_t *match_count, nmr_error *error) {
    nmr_framer *framer = &program->framer;
    if (!nmr_framer_seek(framer, error)) {
        return false;
    }
    while (framer->has_header) {
        const nmr_header *header = &framer->header;
        const bool matches = selects(selector, framer->count, header->id, header->method);
        nmr_draft *draft = NULL;
        bool counts = false;
        if (matches && rank(true, header->osr, header->tier) >= draft_rank(*best)) {
            if (!read_draft(program, &draft, error)) {
                return false;
            }
            counts = draft != NULL;
        } else if (!nmr_framer_read(framer, NULL, &counts, error)) {
            return false;
        }
        *match_count += matches && counts;
        if (draft != NULL && draft_rank(draft) >= draft_rank(*best)) {
            nmr_draft_free(*best);
            *best = draft;
        } else {
            nmr_draft_free(draft);
        }
    }
    return check_code(program, error);
}

static void fail_no_match(const nmr_program *program, const nmr_selector *selector,
                          nmr_error *error) {
    nmr_arena arena = {0};
    nmr_buffer wanted = {.arena = &arena};
    if (selector->method != NULL) {
        nmr_buffer_format(&wanted, " method %s", selector->method);
    }
    if (selector->by_id) {
        nmr_buffer_format(&wanted, " id %" PRId64, selector->id);
    }
    if (selector->by_index) {
        nmr_buffer_format(&wanted, " index %zu", selector->index);
    }
    const bool lacks_class = selector->method != NULL && strpbrk(selector->method, ":*") == NULL;
    (void)nmr_fail_at(error, program->name, 0, "no nmethod matches%s among the %zu in the input%s",
                      nmr_buffer_string(&wanted), program->raw ? 1 : program->framer.count,
                      lacks_class ? "; a method is written Class::method" : "");
    nmr_arena_free(&arena);
}

nmr_nmethod *nmr_program_select(nmr_program *program, const nmr_selector *selector,
                                size_t *match_count, nmr_error *error) {
    const nmr_selector everything = {0};
    selector = selector != NULL ? selector : &everything;
    nmr_draft *best = NULL;
    size_t count = 0;
    if (!program->raw) {
        if (!find_best(program, selector, &best, &count, error)) {
            nmr_draft_free(best);
            return NULL;
        }
    } else if (program->raw_draft != NULL &&
               nmr_selector_matches(selector, &program->raw_draft->nmethod->info)) {
        best = program->raw_draft;
        program->raw_draft = NULL;
        count = 1;
    }
    if (match_count != NULL) {
        *match_count = count;
    }
    if (best == NULL) {
        fail_no_match(program, selector, error);
        return NULL;
    }
    return nmr_draft_finish(best, error);
}
