/* Putting the line breaks back into a listing that was pasted onto one line. */
#include "loader/read/source/flattened.h"

#include "loader/read/scan.h"

enum {
    /* Shorter than a header with its size table and one row of code. */
    SHORTEST_FLATTENED = 160,
    /* Bounds every look ahead, which keeps the time linear. */
    LONGEST_NOTE = 4096,
};

/* What a line can begin with. In these a space stands for any blanks, and `9` for a number. */
static const char *const line_starts[] = {
    "Compiled method (",
    "=====",
    "-----",
    "- - - - ",
    "[Constant Pool",
    "[MachCode]",
    "[/MachCode]",
    "[Disassembl",
    "[/Disassembly]",
    "[Instructions begin]",
    "[Entry Point]",
    "[Verified Entry Point]",
    "[Constants]",
    "[Stub Code]",
    "[Exception Handler]",
    "[Deopt ",
    "# {method}",
    "# this:",
    "# parm9:",
    "# [sp+",
    "# JRE version:",
    "# Java VM:",
    "PcDesc(",
    "ScopeDesc(",
    "Locals - ",
    "Expression stack - ",
    "Monitor stack - ",
    "Objects - ",
    "- l9:",
    "- @9:",
};

/* These may touch the operand before them. */
static const char *const comment_starts[] = {
    ";; ", ";*", "; - ", "; {", "; ImmutableOopMap", "; OopMap", "; implicit exception",
};

static bool begins_like(nmr_text text, const char *pattern) {
    size_t at = 0;
    for (; *pattern != '\0'; pattern++) {
        const size_t before = at;
        if (*pattern == ' ' || *pattern == '9') {
            while (at < text.length &&
                   (*pattern == ' ' ? nmr_is_blank(text.data[at]) : nmr_is_digit(text.data[at]))) {
                at++;
            }
        } else if (at < text.length && text.data[at] == *pattern) {
            at++;
        }
        if (at == before) {
            return false;
        }
    }
    return true;
}

static bool begins_like_any(nmr_text text, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (patterns[i][0] == text.data[0] && begins_like(text, patterns[i])) {
            return true;
        }
    }
    return false;
}

static bool begins_row(nmr_text text) {
    uint64_t address = 0;
    return nmr_take_row_address(&text, &address) &&
           (text.length == 0 || nmr_is_blank(text.data[0]));
}

/* `pkg.Class::method@12`, which has a line to itself in the scope tables. */
static bool begins_frame(nmr_text text) {
    nmr_text word;
    return nmr_take_token(&text, &word) && nmr_skip_past(&word, "::") && nmr_contains(word, "@");
}

/* A string constant may hold anything, so nothing inside one is a break. */
static size_t string_note_length(nmr_text text) {
    if (!nmr_text_starts_with(text, "{oop(\"")) {
        return 0;
    }
    const size_t end = nmr_text_find(nmr_text_head(text, LONGEST_NOTE), "})}");
    return end == NMR_NOT_FOUND ? 0 : end;
}

bool nmr_is_flattened(nmr_text line) {
    return line.length >= SHORTEST_FLATTENED && nmr_skip_past(&line, "Compiled method (") &&
           nmr_skip_past(&line, "main code") && nmr_contains(line, "[0x");
}

nmr_text nmr_take_flattened_line(nmr_text *text) {
    const bool is_comment = text->data[0] == ';';
    const bool is_rule = nmr_text_starts_with(*text, "- - ");
    size_t at = nmr_text_starts_with(*text, ";;") ? 2 : 1;
    /* A comment's first frame is its own text, not the start of another line. */
    bool owns_frame = is_comment;
    for (; at < text->length; at++) {
        const char c = text->data[at];
        const bool begins_word = nmr_is_blank(text->data[at - 1]) && !nmr_is_blank(c);
        if (c != ';' && !begins_word) {
            continue;
        }
        const nmr_text rest = nmr_text_tail(*text, at);
        if (c == ';') {
            if (begins_like_any(rest, comment_starts, NMR_COUNT(comment_starts))) {
                break;
            }
        } else if (begins_row(rest) ||
                   (!(is_rule && c == '-') &&
                    begins_like_any(rest, line_starts, NMR_COUNT(line_starts)))) {
            break;
        } else if (begins_frame(rest)) {
            if (!owns_frame) {
                break;
            }
            owns_frame = false;
        } else if (is_comment && at < LONGEST_NOTE) {
            at += string_note_length(rest);
        }
    }
    const nmr_text line = nmr_text_head(*text, at);
    *text = nmr_text_tail(*text, at);
    return nmr_text_trim(line);
}
