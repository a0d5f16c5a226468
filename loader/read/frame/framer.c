/* Cutting a log into listings. One runs from its header to the next, or to the end of the log. */
#include "loader/read/frame/framer.h"

#include "base/error.h"
#include "loader/read/scan.h"

static const char advice[] =
    "To print the code of a method, run JDK 13 or later with\n"
    "  -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints "
    "-XX:CompileCommand=print,Class::method\n"
    "or with -XX:+PrintAssembly in place of the last flag for every method. The method must run\n"
    "often enough to be compiled; -Xbatch makes the JVM wait for that.";

/* The first of these to show explains why a log gave nothing. */
static const struct {
    const char *mark;
    const char *form;
} foreign_forms[] = {
    {"Decoding compiled method", "a listing in the style of JDK 8, with no size table"},
    {"Hottest Region", "the hot regions of perfasm"},
    {"BLOCK HEAD IS JUNK", "OptoAssembly with no disassembly"},
    {"[MachCode]", "code with no `Compiled method` header and size table"},
    {"[Verified Entry Point]", "code with no `Compiled method` header and size table"},
    {"# {method}", "code with no `Compiled method` header and size table"},
    {"Compiled from \"", "a bytecode listing"},
    {"minor version: ", "a bytecode listing"},
    {"ALOAD 0", "a bytecode listing"},
};

/* Most of a log is rows and comments, which say nothing outside their listing. */
static bool is_row_or_comment(nmr_text line) {
    nmr_text_skip_spaces(&line);
    return line.length == 0 || line.data[0] == ';' || nmr_text_starts_with(line, "0x");
}

static void collect_opto(nmr_framer *framer, nmr_text line) {
    nmr_text rest = line;
    if (nmr_skip_past(&rest, "OptoAssembly for Compile_id = ") &&
        nmr_text_take_integer(&rest, &framer->opto_id)) {
        nmr_arena_reset(&framer->opto_arena);
        framer->opto = (nmr_buffer){.arena = &framer->opto_arena};
        framer->opto_line = framer->lines.count;
        framer->in_opto = true;
    } else if (nmr_contains(line, "- Assembly -") || framer->opto.length > NMR_MAX_LINE_SIZE) {
        framer->in_opto = false;
    } else if (framer->in_opto) {
        nmr_buffer_bytes(&framer->opto, line.data, line.length);
        nmr_buffer_add(&framer->opto, "\n");
    }
}

static void note_foreign_form(nmr_framer *framer, nmr_text line) {
    for (size_t i = 0; i < NMR_COUNT(foreign_forms) && framer->foreign_form == NULL; i++) {
        if (nmr_contains(line, foreign_forms[i].mark)) {
            framer->foreign_form = foreign_forms[i].form;
            framer->foreign_line = framer->lines.number;
        }
    }
}

static void read_log_line(nmr_framer *framer, nmr_text line) {
    if (is_row_or_comment(line)) {
        return;
    }
    collect_opto(framer, line);
    nmr_read_stated_facts(&framer->facts, line);
    if (!framer->saw_code) {
        note_foreign_form(framer, line);
    }
}

/* The text of a string constant is not a header, whatever it says. */
static bool is_header(nmr_text line, nmr_header *header) {
    return nmr_parse_header(line, header) &&
           !nmr_contains(nmr_text_head(line, (size_t)(header->method.data - line.data)), "{oop(");
}

/* Gives the next line, or one whose data is NULL at a header and at the end. */
static bool next_line(nmr_framer *framer, nmr_text *line, nmr_error *error) {
    if (!nmr_lines_next(&framer->lines, line, error)) {
        return false;
    }
    framer->has_header = line->data != NULL && is_header(*line, &framer->header);
    if (framer->has_header) {
        framer->in_opto = false;
        *line = (nmr_text){0};
    }
    return !framer->opto_arena.failed || nmr_fail_memory(error);
}

bool nmr_framer_seek(nmr_framer *framer, nmr_error *error) {
    while (!framer->has_header) {
        nmr_text line;
        if (!next_line(framer, &line, error)) {
            return false;
        }
        if (line.data == NULL) {
            break;
        }
        read_log_line(framer, line);
    }
    if (framer->has_header && framer->first_header_line == 0) {
        framer->first_header_line = framer->lines.number;
    }
    return true;
}

nmr_draft *nmr_framer_begin(const nmr_framer *framer) {
    const nmr_header *header = &framer->header;
    const nmr_nmethod_info info = {
        .index = framer->count,
        .id = header->id,
        .compiler = header->compiler,
        .tier = header->tier,
        .osr = header->osr,
        .file = framer->lines.name,
        .line = framer->lines.number,
    };
    nmr_draft *draft = nmr_draft_new(&info, header->method);
    if (draft == NULL) {
        return NULL;
    }
    draft->facts = framer->facts;
    if (header->cut) {
        nmr_draft_defect(draft, info.line, "the header is cut short");
    }
    if (framer->opto.length > 0 && framer->opto_id == header->id) {
        const nmr_text opto = {framer->opto.data, framer->opto.length};
        draft->opto.data = nmr_text_copy(&draft->scratch, opto);
        draft->opto.length = draft->opto.data != NULL ? opto.length : 0;
    }
    nmr_draft_read_line(draft, header->rest, info.line);
    return draft;
}

/* The same for a listing that is read as for one that is passed over, so that indexes agree. */
static bool opens_code(nmr_text line) {
    return nmr_contains(line, "[MachCode]") || nmr_contains(line, "Entry Point]") ||
           nmr_contains(line, "[Instructions begin]") || nmr_contains(line, "[Disassembl");
}

bool nmr_framer_read(nmr_framer *framer, nmr_draft *draft, bool *counts, nmr_error *error) {
    const int64_t id = framer->header.id;
    const uint64_t header_line = framer->lines.count;
    bool has_code = false;
    for (;;) {
        nmr_text line;
        if (!next_line(framer, &line, error)) {
            return false;
        }
        if (line.data == NULL) {
            break;
        }
        has_code = has_code || opens_code(line);
        if (draft != NULL) {
            nmr_draft_read_line(draft, line, framer->lines.number);
        }
        read_log_line(framer, line);
    }
    if (draft != NULL) {
        nmr_draft_close(draft);
    }
    /* A later run of the JVM may use the same id for other code. */
    if (has_code && framer->opto_line < header_line) {
        framer->opto.length = 0;
    }
    framer->saw_code |= has_code;
    *counts = has_code || !framer->has_header || framer->header.id != id;
    framer->count += *counts;
    return true;
}

bool nmr_framer_check_code(const nmr_framer *framer, nmr_error *error) {
    const char *name = framer->lines.name;
    if (framer->saw_code) {
        return true;
    }
    if (framer->count > 0 && framer->foreign_form == NULL) {
        return nmr_fail_at(error, name, framer->first_header_line,
                           "the log names compiled methods but holds none of their code, which "
                           "JDK 12 and older print only with hsdis.\n%s",
                           advice);
    }
    if (framer->foreign_form != NULL) {
        return nmr_fail_at(error, name, framer->foreign_line,
                           "no code found: this is %s, a form that is not read.\n%s",
                           framer->foreign_form, advice);
    }
    return nmr_fail_at(error, name, 0, "no nmethod found.\n%s", advice);
}

void nmr_framer_close(nmr_framer *framer) {
    nmr_lines_close(&framer->lines);
    nmr_arena_free(&framer->opto_arena);
}
