/* How the lines that a JVM prints begin. Stages go by this to tell them from what was added. */
#include "loader/read/source/shapes.h"

#include "loader/read/listing/row.h"
#include "loader/read/scan.h"

enum {
    SHORTEST_ADDRESS = 8,
    SHORTEST_OFFSET = 3,
};

static const char *const line_starts[] = {
    "Compiled method (",
    "Decoding compiled method ",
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
    "[Verified ",
    "[Inline Entry Point",
    "[Constants]",
    "[Stub Code]",
    "[Exception Handler]",
    "[Deopt ",
    "# {method}",
    "# this:",
    "# parm9:",
    "# [sp+",
    "# A fatal error has been",
    "# Problematic frame:",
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
    "Oops:",
    "Metadata:",
    "Recorded oops:",
    "Recorded metadata:",
    "Dependencies:",
    "OopMapSet contains",
    "ImmutableOopMapSet contains",
    "Argument 9 is unknown",
    "....[Hottest ",
};

static const char *const comment_starts[] = {
    ";; ", ";*", "; - ", "; {", "; ImmutableOopMap", "; OopMap", "; implicit exception",
};

/* These open a line, but are also seen inside one. */
static const char *const weak_starts[] = {
    "#",
    ";",
    "Code:",
    "OopMap",
    "ImmutableOopMap",
    "pc-bytecode",
    "relocations:",
    "Locals",
    "Expression stack",
    "Monitor stack",
    "Objects",
    "- ",
    "{method}",
    "L\a:",
};

bool nmr_begins_like(nmr_text text, const char *pattern) {
    size_t at = 0;
    for (; *pattern != '\0'; pattern++) {
        const size_t before = at;
        bool (*const repeats)(char) = *pattern == ' '    ? nmr_is_blank
                                      : *pattern == '9'  ? nmr_is_digit
                                      : *pattern == '\a' ? nmr_is_hex_digit
                                                         : NULL;
        if (repeats != NULL) {
            while (at < text.length && repeats(text.data[at])) {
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
        if (patterns[i][0] == text.data[0] && nmr_begins_like(text, patterns[i])) {
            return true;
        }
    }
    return false;
}

bool nmr_begins_row(nmr_text text) {
    if (text.length < 2 || text.data[0] != '0' || text.data[1] != 'x') {
        return false;
    }
    size_t at = 2;
    while (at < text.length && nmr_is_hex_digit(text.data[at])) {
        at++;
    }
    return at >= 2 + SHORTEST_ADDRESS && at < text.length && text.data[at] == ':' &&
           (at + 1 == text.length || nmr_is_blank(text.data[at + 1]));
}

bool nmr_begins_line(nmr_text text) {
    return nmr_begins_row(text) || begins_like_any(text, line_starts, NMR_COUNT(line_starts));
}

bool nmr_begins_comment(nmr_text text) {
    return begins_like_any(text, comment_starts, NMR_COUNT(comment_starts));
}

bool nmr_begins_opto_row(nmr_text text) {
    size_t at = 0;
    while (at < text.length && nmr_is_hex_digit(text.data[at])) {
        at++;
    }
    return at >= SHORTEST_OFFSET && at + 1 < text.length && nmr_is_blank(text.data[at]) &&
           (text.data[at] == '\t' || nmr_is_blank(text.data[at + 1]) || text.data[at + 1] == 'B' ||
            text.data[at + 1] == 'N');
}

bool nmr_is_size_row(nmr_text line) {
    size_t at = 0;
    while (at < line.length && (nmr_is_blank(line.data[at]) || line.data[at] >= 'A') &&
           line.data[at] != '[') {
        at++;
    }
    return at > 0 && nmr_begins_like(nmr_text_tail(line, at), "[0x\a,0x\a]");
}

bool nmr_is_listing_line(nmr_text line) {
    line = nmr_strip_margin(line);
    return line.length > 0 &&
           (nmr_begins_line(line) || begins_like_any(line, weak_starts, NMR_COUNT(weak_starts)) ||
            nmr_is_size_row(line));
}
