/*
 * Mending a comment of a hex listing that other output has cut. The JVM writes a comment in pieces,
 * so a line from the program leaves `first part, its text` and, on a later line, the other part.
 */
#include <string.h>

#include "loader/read/listing/parts.h"
#include "loader/read/scan.h"

static bool is_whole_frame(nmr_text text) {
    nmr_text token;
    int32_t number = 0;
    (void)nmr_text_take(&text, "(reexecute) ");
    if (!nmr_take_token(&text, &token) || !nmr_skip_past(&token, "::") ||
        !nmr_skip_past(&token, "@") || !nmr_take_int32(&token, &number) || token.length > 0) {
        return false;
    }
    return text.length == 0 || (nmr_text_take(&text, " (line ") && nmr_take_int32(&text, &number) &&
                                nmr_text_equals(text, ")"));
}

static bool is_whole_oop_map(nmr_text text) {
    nmr_text entries;
    nmr_text token;
    nmr_oop_map_entry entry;
    if (!nmr_take_until(&text, "}", &entries)) {
        return false;
    }
    while (nmr_take_token(&entries, &token)) {
        if (!nmr_parse_oop_map_entry(token, &entry)) {
            return false;
        }
    }
    return true;
}

/* The kinds that are written in one piece are whole if they begin. */
static bool is_whole(nmr_text text) {
    text = nmr_text_trim(text);
    if (nmr_text_take(&text, "- ")) {
        return is_whole_frame(text);
    }
    if (nmr_text_take(&text, "ImmutableOopMap {")) {
        return is_whole_oop_map(text);
    }
    if (nmr_text_take(&text, "*")) {
        return nmr_contains(text, " {reexecute=") ||
               nmr_text_starts_with(text, "synchronization entry");
    }
    return nmr_text_starts_with(text, "{") || nmr_text_starts_with(text, ";") ||
           nmr_text_starts_with(text, "implicit exception: ");
}

/* A scope that belongs to no safepoint only describes the code, so it can be done without. */
static void give_up(nmr_draft *draft, nmr_text head) {
    nmr_nmethod *nmethod = draft->nmethod;
    const size_t count = nmethod->scopes.count;
    const bool is_frame = nmr_text_starts_with(nmr_text_trim(head), "-");
    if (is_frame && nmr_oop_map_at(nmethod, draft->row) == NULL) {
        nmethod->scopes.count -= count > 0 && nmethod->scopes.items[count - 1].offset == draft->row;
        draft->row_lost_scope = true;
    } else if (draft->row < nmethod->stub_offset) {
        nmr_draft_defect(draft, draft->cut.line, "a note at +0x%x is damaged", draft->row);
    }
}

void nmr_read_hex_comment(nmr_draft *draft, nmr_text comment) {
    nmr_cut_comment *cut = &draft->cut;
    if (is_whole(comment) || comment.length > sizeof(cut->head)) {
        nmr_read_comment(draft, comment);
        return;
    }
    cut->pending = true;
    cut->line = draft->line;
    cut->length = comment.length;
    memcpy(cut->head, comment.data, comment.length);
}

/* Where the cut falls in a name or a number, the other output could pass for more of it. */
static bool is_certain(nmr_text foreign, nmr_text tail) {
    if (nmr_text_starts_with(tail, " (line")) {
        return foreign.length > 0 && foreign.data[0] > '@';
    }
    return !nmr_contains(tail, "@") || nmr_is_blank(tail.data[0]);
}

bool nmr_mend_comment(nmr_draft *draft, nmr_text tail) {
    nmr_cut_comment *cut = &draft->cut;
    const nmr_text head = {cut->head, cut->length};
    char joined[2 * sizeof(cut->head)];
    if (!cut->pending || tail.length > sizeof(cut->head)) {
        return false;
    }
    if (nmr_text_starts_with(head, "*")) {
        if (!nmr_contains(tail, " {reexecute=")) {
            return false;
        }
        /* The names are lost. Each frame says for itself whether it is reexecuted. */
        cut->pending = false;
        return true;
    }
    /* A number that the program prints must not pass for the end of a bci. */
    if (!nmr_contains(tail, "@") && !nmr_contains(tail, "}") && !nmr_contains(tail, " (line ")) {
        return false;
    }
    memcpy(joined, head.data, head.length);
    for (size_t at = head.length + 1; at-- > 0;) {
        memcpy(joined + at, tail.data, tail.length);
        const nmr_text comment = {joined, at + tail.length};
        /* A cut at the very start leaves a known comment, not any line that opens a brace. */
        if (is_whole(comment) && (at > 1 || nmr_contains(tail, "OopMap"))) {
            cut->pending = false;
            if (is_certain(nmr_text_tail(head, at), tail)) {
                nmr_read_comment(draft, comment);
            } else {
                give_up(draft, head);
            }
            return true;
        }
    }
    return false;
}

void nmr_end_cut_comment(nmr_draft *draft) {
    nmr_cut_comment *cut = &draft->cut;
    if (!cut->pending) {
        return;
    }
    cut->pending = false;
    const nmr_text head = {cut->head, cut->length};
    nmr_text rest = nmr_text_trim(head);
    nmr_scope_frame frame;
    if (nmr_text_starts_with(rest, "*")) {
        return;
    }
    /* No other part came, so the comment was all there, with other output after it. */
    if (nmr_text_take(&rest, "- ") && nmr_take_scope_frame(&draft->scratch, &rest, &frame)) {
        nmr_read_comment(draft, head);
    } else {
        give_up(draft, head);
    }
}
