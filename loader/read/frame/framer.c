/* Cutting a log into listings: those under a size table as they come, and the rest once gathered.
 */
#include "loader/read/frame/framer.h"

#include <string.h>

#include "base/error.h"
#include "loader/read/scan.h"

/* Most of a log is rows and comments, which say nothing outside their listing. */
static bool is_row_or_comment(nmr_text line) {
    nmr_text_skip_spaces(&line);
    return line.length == 0 || line.data[0] == ';' || nmr_text_starts_with(line, "0x");
}

static void read_log_line(nmr_framer *framer, nmr_text line) {
    nmr_opto_collect(&framer->opto, line, framer->lines.number);
    if (is_row_or_comment(line)) {
        return;
    }
    nmr_read_stated_facts(&framer->facts, line);
    if (nmr_text_starts_with(line, "<nmethod ") && line.length < sizeof(framer->element)) {
        memcpy(framer->element, line.data, line.length);
        framer->element[line.length] = '\0';
    }
}

/* The text of a string constant is not a header, whatever it says. */
static bool is_header(nmr_text line, nmr_header *header) {
    return nmr_parse_header(line, header) &&
           !nmr_contains(nmr_text_head(line, (size_t)(header->method.data - line.data)), "{oop(");
}

/* Gives the next line, whose data is NULL at the end. */
static bool next_line(nmr_framer *framer, nmr_held_line *line, nmr_error *error) {
    if (!framer->is_put_back && !nmr_lines_next(&framer->lines, &framer->line, error)) {
        return false;
    }
    framer->is_put_back = false;
    *line = (nmr_held_line){framer->line, framer->lines.number};
    return !(nmr_opto_collector_failed(&framer->opto) || nmr_gatherer_failed(&framer->gatherer)) ||
           nmr_fail_memory(error);
}

static void offer_excerpt(nmr_framer *framer) {
    framer->excerpt = nmr_gathered(&framer->gatherer);
    framer->header = framer->excerpt->header;
    framer->has_header = true;
}

bool nmr_framer_seek(nmr_framer *framer, nmr_error *error) {
    while (!framer->has_header) {
        nmr_held_line line;
        if (!next_line(framer, &line, error)) {
            return false;
        }
        if (nmr_opto_stands_alone(&framer->opto, line.text)) {
            framer->header = nmr_opto_offer(&framer->opto);
            framer->has_header = framer->is_opto = framer->is_put_back = true;
            break;
        }
        if (line.text.data != NULL && !is_header(line.text, &framer->header)) {
            if (nmr_gather_line(&framer->gatherer, line, &framer->facts)) {
                offer_excerpt(framer);
            }
            read_log_line(framer, line.text);
        } else if (nmr_gather_end(&framer->gatherer)) {
            framer->is_put_back = true;
            offer_excerpt(framer);
        } else if (line.text.data == NULL) {
            framer->is_put_back = true;
            break;
        } else {
            nmr_gather_header(&framer->gatherer, line);
            framer->has_header = true;
            nmr_opto_note_header(&framer->opto, &framer->header);
        }
    }
    return true;
}

/* Hex may lack the line that has the signature. */
static void take_signature(const nmr_framer *framer, nmr_nmethod *nmethod) {
    nmr_element element;
    nmr_text name = framer->header.method;
    if (nmr_parse_element(nmr_text_of(framer->element), &element) &&
        element.header.id == framer->header.id && nmr_skip_past(&name, "::") &&
        name.length == element.name.length &&
        memcmp(name.data, element.name.data, name.length) == 0) {
        nmethod->info.signature = nmr_text_copy(&nmethod->arena, element.signature);
    }
}

nmr_draft *nmr_framer_begin(const nmr_framer *framer) {
    const nmr_header *header = &framer->header;
    const nmr_nmethod_info info = {
        .index = framer->count,
        .id = header->id,
        .compiler = header->compiler,
        .tier = header->compiler != NMR_COMPILER_UNKNOWN ? header->tier : 0,
        .osr = header->osr,
        .osr_bci = header->osr_bci,
        .file = framer->lines.name,
        .line = framer->excerpt != NULL ? framer->excerpt->line : framer->lines.number,
    };
    nmr_draft *draft = nmr_draft_new(&info, header->method);
    if (draft == NULL) {
        return NULL;
    }
    draft->facts = framer->excerpt != NULL ? framer->excerpt->facts : framer->facts;
    if (header->cut) {
        nmr_draft_defect(draft, info.line, "the header is cut short");
    }
    nmr_opto_attach(&framer->opto, draft, framer->is_opto);
    if (framer->excerpt == NULL && !framer->is_opto) {
        take_signature(framer, draft->nmethod);
        nmr_draft_read_line(draft, header->rest, info.line);
    }
    return draft;
}

/* What the framer sees for itself, so that indexes agree whether or not a listing is parsed. */
typedef struct listing_progress {
    uint64_t begin; /* of the main code, by the size table */
    uint64_t end;
    bool has_code;
    bool has_label;
    uint32_t clues;
    bool names_method;
} listing_progress;

static void note_size_table(listing_progress *progress, nmr_text line) {
    if (progress->end == 0 && nmr_skip_past(&line, "main code") && nmr_skip_past(&line, "[") &&
        nmr_take_hex(&line, &progress->begin) && nmr_text_take(&line, ",")) {
        (void)nmr_take_hex(&line, &progress->end);
    }
}

/* Until a row lies where the size table says, the lines may be an excerpt's. */
static void await_code(nmr_framer *framer, listing_progress *progress, nmr_held_line line) {
    nmr_text rest = nmr_strip_margin(line.text);
    uint64_t address = 0;
    note_size_table(progress, line.text);
    progress->clues |=
        nmr_opener_of(line.text) == NMR_OPENS_METHOD ? nmr_opener_clue(line.text) : 0;
    progress->has_label |= nmr_is_entry_label(line.text);
    if (nmr_take_row(&rest, &address) && address >= progress->begin && address < progress->end) {
        progress->has_code = true;
        (void)nmr_gather_end(&framer->gatherer);
        framer->gatherer.saw_listing = true;
    } else {
        (void)nmr_gather_line(&framer->gatherer, line, &framer->facts);
    }
}

static bool begins_other_code(listing_progress *progress, nmr_text line) {
    nmr_header header;
    if (is_header(line, &header)) {
        return true;
    }
    if (is_row_or_comment(line)) {
        return false;
    }
    const bool names_method = nmr_contains(line, "# {method}");
    const bool names_another = names_method && progress->names_method;
    progress->names_method |= names_method;
    return progress->has_code && (names_another || nmr_opener_of(line) != NMR_OPENS_NOTHING);
}

static bool read_sized(nmr_framer *framer, nmr_draft *draft, bool *counts, nmr_error *error) {
    listing_progress progress = {0};
    nmr_held_line line = {0};
    note_size_table(&progress, framer->header.rest);
    while (!nmr_gathering_rows(&framer->gatherer)) {
        if (!next_line(framer, &line, error)) {
            return false;
        }
        if (line.text.data == NULL || begins_other_code(&progress, line.text) ||
            nmr_opto_stands_alone(&framer->opto, line.text)) {
            framer->is_put_back = true;
            break;
        }
        if (!progress.has_code) {
            await_code(framer, &progress, line);
        }
        if (draft != NULL) {
            nmr_draft_read_line(draft, line.text, line.number);
        }
        read_log_line(framer, line.text);
    }
    if (draft != NULL) {
        draft->clues |= progress.clues;
    }
    /* Where code was to be expected, a last header with none is a listing that was cut short. */
    *counts = progress.has_code || (!framer->opto.has_header && line.text.data == NULL &&
                                    (framer->saw_code || progress.has_label));
    return true;
}

bool nmr_framer_read(nmr_framer *framer, nmr_draft *draft, bool *counts, nmr_error *error) {
    *counts = true;
    if (framer->excerpt == NULL && !framer->is_opto && !read_sized(framer, draft, counts, error)) {
        return false;
    }
    if (draft != NULL && framer->excerpt != NULL) {
        nmr_read_excerpt(framer->excerpt, draft);
        /* Only a row on the last line of the input may have been cut. */
        draft->line = framer->lines.number;
    }
    if (draft != NULL && *counts) {
        nmr_draft_close(draft);
    }
    framer->saw_code |= *counts;
    framer->count += *counts;
    framer->has_header = framer->is_opto = false;
    framer->excerpt = NULL;
    return nmr_framer_seek(framer, error);
}

void nmr_framer_close(nmr_framer *framer) {
    nmr_lines_close(&framer->lines);
    nmr_gatherer_close(&framer->gatherer);
    nmr_opto_collector_close(&framer->opto);
}
