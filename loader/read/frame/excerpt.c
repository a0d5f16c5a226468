/* Gathering the lines of a listing that has no size table. */
#include "loader/read/frame/excerpt.h"

#include "loader/read/scan.h"

enum {
    /* A paste may leave out a long stretch, but a row further on is another method's. */
    LONGEST_GAP = 1 << 16,
    LARGEST_TEXT = 24 << 20,
    /* The other part of a row that a program's output has cut comes within this many lines. */
    MOST_IDLE_LINES = 8,
};

void nmr_excerpt_reset(nmr_excerpt *excerpt) {
    nmr_arena_reset(&excerpt->arena);
    *excerpt = (nmr_excerpt){.arena = excerpt->arena};
}

void nmr_excerpt_free(nmr_excerpt *excerpt) {
    nmr_arena_free(&excerpt->arena);
}

static void hold(nmr_excerpt *excerpt, nmr_held_line line) {
    if (excerpt->size > LARGEST_TEXT) {
        return;
    }
    line.text.data = nmr_text_copy(&excerpt->arena, line.text);
    if (line.text.data != NULL && NMR_PUSH(&excerpt->arena, excerpt->lines, line)) {
        excerpt->size += line.text.length + 2 * sizeof(line);
    }
}

static void drop_lead(nmr_excerpt *excerpt) {
    excerpt->lines.count = excerpt->settled;
    excerpt->leads_method = false;
    excerpt->leads_entry = false;
}

bool nmr_excerpt_continues(const nmr_excerpt *excerpt, uint64_t address) {
    if (excerpt->row_count == 0) {
        return true;
    }
    /* Only padding comes before the line that names the method. */
    const bool is_next_method =
        excerpt->leads_method &&
        (excerpt->names_method || !excerpt->has_start || excerpt->has_stub_code);
    return !excerpt->closed && !is_next_method && address - excerpt->last_address <= LONGEST_GAP &&
           address - excerpt->first_address < NMR_MAX_NMETHOD_SIZE / 2 &&
           address <= UINT64_MAX - NMR_MAX_NMETHOD_SIZE && excerpt->size <= LARGEST_TEXT;
}

void nmr_excerpt_add_row(nmr_excerpt *excerpt, nmr_held_line line, uint64_t address,
                         nmr_row_kind kind) {
    if (excerpt->row_count == 0) {
        excerpt->first_address = address;
        excerpt->is_hex = kind != NMR_ROW_INSTRUCTION;
        excerpt->has_start = excerpt->leads_method || excerpt->leads_entry;
        if (excerpt->opening == NMR_OPENED_BY_ROWS && excerpt->has_start) {
            excerpt->opening = NMR_OPENED_BY_LABELS;
        }
        if (excerpt->line == 0) {
            excerpt->line = excerpt->lines.count > 0 ? excerpt->lines.items[0].number : line.number;
        }
    }
    for (size_t i = excerpt->settled; i < excerpt->lines.count; i++) {
        excerpt->has_stub_code |= nmr_is_stub_label(excerpt->lines.items[i].text);
    }
    hold(excerpt, line);
    excerpt->has_labels |= nmr_contains(line.text, " L0");
    excerpt->row_count++;
    excerpt->last_address = address;
    excerpt->settled = excerpt->lines.count;
    excerpt->idle_count = 0;
    excerpt->names_method |= excerpt->leads_method;
    drop_lead(excerpt);
}

/* The arguments, a label, a block's name or a constant: what comes before the row it is about. */
static bool is_lead(nmr_text text) {
    uint64_t address = 0;
    nmr_text rest = text;
    return nmr_text_starts_with(text, "# parm") || nmr_text_starts_with(text, "# this:") ||
           nmr_text_starts_with(text, ";;") || nmr_contains(text, "(sp of caller)") ||
           nmr_is_stub_label(text) || nmr_text_starts_with(text, "[Disassembling") ||
           (nmr_take_row(&rest, &address) && nmr_row_kind_of(rest) == NMR_ROW_WORD);
}

static bool is_labelled_row(nmr_text text) {
    uint32_t label = 0;
    return nmr_take_label(&text, &label) && nmr_text_starts_with(text, ":");
}

void nmr_excerpt_add_line(nmr_excerpt *excerpt, nmr_held_line line) {
    const nmr_held_line stripped = {nmr_strip_margin(line.text), line.number};
    const nmr_text text = stripped.text;
    const bool follows_row = excerpt->row_count > 0 && !excerpt->closed;
    if (text.length == 0) {
        return;
    }
    if (nmr_contains(text, "# {method} ")) {
        /* The first was a heading with no code. */
        if (excerpt->leads_method) {
            drop_lead(excerpt);
        }
        excerpt->leads_method = true;
        hold(excerpt, stripped);
    } else if (nmr_is_entry_label(text)) {
        excerpt->leads_entry = true;
        hold(excerpt, stripped);
    } else if (nmr_contains(text, "[/MachCode]") || nmr_contains(text, "[/Disassembly]")) {
        excerpt->closed = excerpt->row_count > 0;
        drop_lead(excerpt);
    } else if (is_lead(text)) {
        excerpt->leads_entry |= nmr_contains(text, "(sp of caller)");
        hold(excerpt, stripped);
    } else if (follows_row && (text.data[0] == ';' || is_labelled_row(text))) {
        const bool is_leading = excerpt->settled < excerpt->lines.count;
        hold(excerpt, stripped);
        excerpt->has_labels |= text.data[0] != ';';
        excerpt->settled = is_leading ? excerpt->settled : excerpt->lines.count;
    } else if (is_labelled_row(text)) {
        /* With no address before it the row cannot be placed, so the next is not the first. */
        drop_lead(excerpt);
    } else if (follows_row && excerpt->settled == excerpt->lines.count &&
               excerpt->idle_count++ < MOST_IDLE_LINES) {
        hold(excerpt, line);
        excerpt->settled = excerpt->lines.count;
    }
}

void nmr_excerpt_pass_lead(nmr_excerpt *excerpt, nmr_excerpt *next) {
    if (!excerpt->leads_method && !excerpt->leads_entry) {
        return;
    }
    for (size_t i = excerpt->settled; i < excerpt->lines.count; i++) {
        hold(next, excerpt->lines.items[i]);
    }
    next->leads_method = excerpt->leads_method;
    next->leads_entry = excerpt->leads_entry;
    drop_lead(excerpt);
}

void nmr_excerpt_set_title(nmr_excerpt *excerpt, nmr_text line) {
    excerpt->title.data = nmr_text_copy(&excerpt->arena, line);
    excerpt->title.length = excerpt->title.data != NULL ? line.length : 0;
}

bool nmr_excerpt_take_element(nmr_excerpt *excerpt, nmr_text line) {
    enum {
        LONGEST_PADDING = 64,
    };
    nmr_element element;
    if (excerpt->row_count == 0 || !nmr_parse_element(line, &element) ||
        element.code_address - excerpt->first_address > LONGEST_PADDING) {
        return false;
    }
    line.data = nmr_text_copy(&excerpt->arena, line);
    excerpt->has_element = line.data != NULL && nmr_parse_element(line, &excerpt->element);
    return excerpt->has_element;
}
