/* Deciding, line by line, where the listings that have no size table begin and end. */
#include "loader/read/frame/gather.h"

#include "loader/read/scan.h"

enum {
    /* Fewer rows with nothing to announce them are a quotation, not a listing. */
    FEWEST_BARE_ROWS = 3,
};

static nmr_excerpt *open_excerpt(nmr_gatherer *gatherer) {
    return &gatherer->excerpts[gatherer->open];
}

nmr_excerpt *nmr_gathered(nmr_gatherer *gatherer) {
    return &gatherer->excerpts[1 - gatherer->open];
}

/* Bare rows after a real listing are quotations from it. Bare hex may begin in mid-instruction. */
static bool is_listing(const nmr_gatherer *gatherer, const nmr_excerpt *excerpt) {
    if (excerpt->row_count == 0 || (excerpt->is_hex && !excerpt->has_start)) {
        return false;
    }
    if (gatherer->in_blob) {
        return excerpt->names_method;
    }
    return excerpt->opening != NMR_OPENED_BY_ROWS ||
           (!gatherer->saw_listing && excerpt->row_count >= FEWEST_BARE_ROWS);
}

static void find_osr_bci(const nmr_gatherer *gatherer, nmr_header *header) {
    const size_t room = NMR_COUNT(gatherer->osr_tasks);
    for (size_t i = 1; i <= room && i <= gatherer->osr_task_count; i++) {
        const nmr_osr_task *task = &gatherer->osr_tasks[(gatherer->osr_task_count - i) % room];
        if (header->osr && header->osr_bci < 0 && task->id == header->id) {
            header->osr_bci = task->bci;
        }
    }
}

/* Ends the open excerpt and opens another. Says whether the one that ended is a listing. */
static bool turn(nmr_gatherer *gatherer, bool passes_lead) {
    nmr_excerpt *ended = open_excerpt(gatherer);
    gatherer->open = 1 - gatherer->open;
    nmr_excerpt *next = open_excerpt(gatherer);
    nmr_excerpt_reset(next);
    if (passes_lead) {
        nmr_excerpt_pass_lead(ended, next);
    }
    if (gatherer->in_region) {
        next->opening = NMR_OPENED_BY_REGION;
        nmr_excerpt_set_title(next, ended->title);
    }
    if (!is_listing(gatherer, ended)) {
        return false;
    }
    gatherer->saw_listing |= ended->opening != NMR_OPENED_BY_ROWS;
    gatherer->in_blob = false;
    nmr_name_excerpt(ended);
    find_osr_bci(gatherer, &ended->header);
    return true;
}

void nmr_gather_header(nmr_gatherer *gatherer, nmr_held_line line) {
    nmr_excerpt *excerpt = open_excerpt(gatherer);
    nmr_excerpt_set_title(excerpt, line.text);
    excerpt->opening = NMR_OPENED_BY_JVM;
    excerpt->line = line.number;
}

bool nmr_gathering_rows(const nmr_gatherer *gatherer) {
    return gatherer->excerpts[gatherer->open].row_count > 0;
}

bool nmr_gather_end(nmr_gatherer *gatherer) {
    gatherer->in_region = false;
    gatherer->awaits_title = false;
    const bool found = turn(gatherer, false);
    gatherer->in_blob = false;
    return found;
}

static bool gather_opener(nmr_gatherer *gatherer, nmr_opener opener, uint64_t number) {
    nmr_excerpt *excerpt = open_excerpt(gatherer);
    if (opener == NMR_OPENS_METHOD && excerpt->row_count == 0 && excerpt->title.length > 0) {
        return false;
    }
    /* A region shows whatever the JVM printed between its rows. */
    if (gatherer->in_region && (opener == NMR_OPENS_METHOD || opener == NMR_OPENS_BLOB)) {
        return turn(gatherer, false);
    }
    excerpt->closed |= excerpt->opening == NMR_OPENED_BY_JVM && opener == NMR_OPENS_METHOD;
    const bool found = nmr_gather_end(gatherer);
    excerpt = open_excerpt(gatherer);
    gatherer->in_blob = opener == NMR_OPENS_BLOB;
    gatherer->in_region = opener == NMR_OPENS_REGION;
    gatherer->awaits_title = opener == NMR_OPENS_REGION;
    if (gatherer->in_region || opener == NMR_OPENS_METHOD) {
        excerpt->opening = gatherer->in_region ? NMR_OPENED_BY_REGION : NMR_OPENED_BY_JVM;
        excerpt->line = number;
    }
    return found;
}

static bool is_code(const nmr_excerpt *excerpt, nmr_row_kind kind) {
    if (excerpt->row_count == 0 || excerpt->leads_method) {
        return kind == NMR_ROW_INSTRUCTION || kind == NMR_ROW_HEX ||
               (kind == NMR_ROW_NOTES && excerpt->leads_entry);
    }
    return kind != NMR_ROW_WORD;
}

static bool gather_row(nmr_gatherer *gatherer, nmr_held_line line, uint64_t address,
                       nmr_row_kind kind) {
    bool found = false;
    if (!nmr_excerpt_continues(open_excerpt(gatherer), address)) {
        if (kind == NMR_ROW_OTHER) {
            return false;
        }
        found = turn(gatherer, true);
    }
    nmr_excerpt_add_row(open_excerpt(gatherer), line, address, kind);
    return found;
}

/* JDK 8 gives the bci of an OSR compile only when it queues the task. */
static void note_osr_task(nmr_gatherer *gatherer, nmr_text line) {
    nmr_osr_task task;
    if (nmr_parse_osr_task(line, &task)) {
        gatherer->osr_tasks[gatherer->osr_task_count++ % NMR_COUNT(gatherer->osr_tasks)] = task;
    }
}

bool nmr_gather_line(nmr_gatherer *gatherer, nmr_held_line line, const nmr_stated_facts *facts) {
    nmr_excerpt *excerpt = open_excerpt(gatherer);
    const nmr_text text = nmr_strip_margin(line.text);
    nmr_text rest = text;
    uint64_t address = 0;
    if (text.length == 0) {
        return false;
    }
    if (excerpt->row_count <= 1) {
        excerpt->facts = *facts;
    }
    const bool is_title = gatherer->awaits_title;
    gatherer->awaits_title = false;
    const nmr_opener opener = nmr_opener_of(text);
    if (text.data[0] != ';' && opener == NMR_OPENS_NOTHING && nmr_take_row(&rest, &address) &&
        is_code(excerpt, nmr_row_kind_of(rest))) {
        return gather_row(gatherer, (nmr_held_line){text, line.number}, address,
                          nmr_row_kind_of(rest));
    }
    if (is_title && opener != NMR_ENDS_CODE) {
        nmr_excerpt_set_title(excerpt, text);
    } else if (opener != NMR_OPENS_NOTHING) {
        const bool found = gather_opener(gatherer, opener, line.number);
        open_excerpt(gatherer)->clues |= opener == NMR_OPENS_METHOD ? nmr_opener_clue(text) : 0;
        return found;
    } else if (nmr_excerpt_take_element(excerpt, text)) {
        excerpt->closed = true;
        return turn(gatherer, true);
    } else {
        note_osr_task(gatherer, text);
        nmr_excerpt_add_line(excerpt, line);
    }
    return false;
}

bool nmr_gatherer_failed(const nmr_gatherer *gatherer) {
    return gatherer->excerpts[0].arena.failed || gatherer->excerpts[1].arena.failed;
}

void nmr_gatherer_close(nmr_gatherer *gatherer) {
    nmr_excerpt_free(&gatherer->excerpts[0]);
    nmr_excerpt_free(&gatherer->excerpts[1]);
}
