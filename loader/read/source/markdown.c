/* Markdown's fences, backticks and backslashes, and the markup of issue trackers. */
#include <string.h>

#include "loader/read/scan.h"
#include "loader/read/source/stages.h"

/* A backslash before one of these is not part of a Windows path. */
static const char sure_escapes[] = "[]{}*#<>|=";
static const char other_escapes[] = "_-+.!()$&~'";

static bool is_one_of(char c, const char *set) {
    return c != '\0' && strchr(set, c) != NULL;
}

/* A string constant may hold anything, so only what comes before one is evidence. */
static bool is_marked_up(nmr_text text) {
    text = nmr_text_head(text, nmr_text_find(text, "\""));
    text = nmr_text_head(text, nmr_text_find(text, "&quot;"));
    if (nmr_contains(text, "`")) {
        return true;
    }
    while (nmr_skip_past(&text, "\\")) {
        if (text.length > 0 && is_one_of(text.data[0], sure_escapes)) {
            return true;
        }
    }
    return false;
}

static nmr_text without_marks(nmr_arena *arena, nmr_text text) {
    char *out = nmr_arena_alloc(arena, text.length, 1);
    if (out == NULL) {
        return text;
    }
    size_t length = 0;
    for (size_t at = 0; at < text.length; at++) {
        const bool escapes = text.data[at] == '\\' && at + 1 < text.length &&
                             (is_one_of(text.data[at + 1], sure_escapes) ||
                              is_one_of(text.data[at + 1], other_escapes));
        if (text.data[at] != '`' && !escapes) {
            out[length++] = text.data[at];
        }
    }
    return (nmr_text){out, length};
}

/* An opening fence may name a language, and either may touch the text that it fences. */
static nmr_text without_fences(nmr_text text) {
    const size_t fence = nmr_text_find(text, "```");
    if (fence != NMR_NOT_FOUND &&
        !nmr_contains(nmr_text_trim(nmr_text_tail(text, fence + strlen("```"))), " ") &&
        !nmr_contains(nmr_text_tail(text, fence), "[")) {
        return nmr_text_head(text, fence);
    }
    return text;
}

/* A reader's emphasis on a row. The stars of a C++ name, as in `oopDesc**`, follow no blank. */
static nmr_text without_bold(nmr_batch *batch, nmr_text text) {
    nmr_source_line parts[3] = {0};
    nmr_text rest = text;
    if (!nmr_take_until(&rest, "**", &parts[0].text) || nmr_contains(parts[0].text, "\"") ||
        (parts[0].text.length > 0 && !nmr_text_ends_with(parts[0].text, " ")) ||
        !nmr_take_until(&rest, "**", &parts[1].text) || parts[1].text.length == 0 ||
        !nmr_contains(text, "0x")) {
        return text;
    }
    parts[2].text = rest;
    return nmr_batch_join(batch, parts, NMR_COUNT(parts), "");
}

void nmr_strip_markdown(nmr_batch *batch) {
    const bool has_stars = nmr_contains(batch->bytes, "**");
    const bool has_marks = nmr_contains(batch->bytes, "`") || nmr_contains(batch->bytes, "\\");
    for (size_t i = 0; i < batch->lines.count; i++) {
        nmr_text *text = &batch->lines.items[i].text;
        if (text->length > 0 && text->data[0] == '{') {
            (void)(nmr_text_take(text, "{code}") || nmr_text_take(text, "{noformat}"));
        }
        if (has_stars) {
            *text = without_bold(batch, *text);
        }
        if (!has_marks) {
            continue;
        }
        if (!nmr_contains(*text, "oop(") || nmr_text_ends_with(*text, "```")) {
            *text = without_fences(*text);
        }
        if (is_marked_up(*text)) {
            *text = without_marks(&batch->arena, *text);
        }
    }
}
