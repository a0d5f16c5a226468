/*
 * Taking off what a logger, a CI system or a reply put before every line. No prefix is known in
 * advance: it is whatever stands, in the same form, before several landmarks in a row.
 */
#include <string.h>

#include "loader/read/scan.h"
#include "loader/read/source/shapes.h"
#include "loader/read/source/stages.h"

enum {
    LONGEST_PREFIX = 256,
    LANDMARKS_TO_AGREE = 3,
    MOST_LINES_TO_AGREE = 400,
    LONGEST_ROW = 64,
};

/* A debug JVM puts `@` before the addresses of its relocations. */
static const char prefix_ends[] = " \t:->|]+";

/* Besides rows, what only a JVM prints, and prints first on a line. */
static const struct landmark {
    const char *pattern;
    bool at_margin; /* in perfasm too */
} landmarks[] = {
    {"Compiled method (", true},
    {"Decoding compiled method 0x", true},
    {"[Entry Point]", false},
    {"[Verified Entry Point]", false},
    {"[MachCode]", false},
    {"[Disassembl", false},
    {"[Stub Code]", false},
    {"<?xml version", true},
    {"<hotspot_log ", true},
    {"<writer thread=", true},
    {"# A fatal error has been", true},
    {"# There is insufficient memory", true},
    {"# JRE version:", true},
    {"# Java VM:", true},
    {"# Problematic frame:", true},
    {"....[Hottest ", true},
    {"# {method}", false},
    {"- method holder:", false},
    {"total in heap [0x", false},
    {"main code [0x", false},
};

typedef struct sighting {
    size_t at;
    bool at_margin;
    bool is_row;
    uint64_t address;
} sighting;

/* The landmarks in a row whose prefixes agree. */
typedef struct streak {
    nmr_template form;
    size_t count;
    size_t first_line;
    uint64_t address; /* of the last row */
} streak;

/* Spares most words the search of the table. */
static bool may_begin_landmark(char c) {
    return nmr_is_hex_digit(c) || c == 'C' || c == 'D' || c == '[' || c == '<' || c == '#' ||
           c == '.' || c == '-' || c == 't' || c == 'm';
}

static bool begins_landmark(nmr_text text, sighting *found) {
    const char first = text.data[0];
    *found = (sighting){.is_row = nmr_begins_row(text)};
    if (found->is_row) {
        return true;
    }
    if (nmr_is_hex_digit(first)) {
        found->at_margin = true;
        return nmr_begins_opto_row(text) &&
               (nmr_begins_like(text, "\a B9: #") || nmr_begins_like(text, "\a N9: #"));
    }
    for (size_t i = 0; i < NMR_COUNT(landmarks); i++) {
        if (landmarks[i].pattern[0] == first && text.length > 1 &&
            (landmarks[i].pattern[1] == text.data[1] || nmr_is_blank(text.data[1])) &&
            nmr_begins_like(text, landmarks[i].pattern)) {
            found->at_margin = landmarks[i].at_margin;
            return true;
        }
    }
    return false;
}

static bool find_landmark(nmr_text line, size_t from, size_t limit, sighting *found) {
    bool in_word = false;
    for (size_t at = from; at < line.length && at < limit && line.data[at] != '"'; at++) {
        const nmr_text rest = {line.data + at, line.length - at};
        if (!in_word && may_begin_landmark(line.data[at]) && begins_landmark(rest, found)) {
            found->at = at;
            return true;
        }
        in_word = nmr_is_letter_or_digit(line.data[at]);
    }
    return false;
}

/* Perfasm's percentages and arrows, and gdb's pointer, are for the framer to read. */
static nmr_text without_columns(nmr_text prefix) {
    size_t end = prefix.length;
    for (size_t at = end; at > 0; at--) {
        const char c = prefix.data[at - 1];
        if (c == '%') {
            while (at > 1 && (nmr_is_digit(prefix.data[at - 2]) || prefix.data[at - 2] == '.' ||
                              prefix.data[at - 2] == ',')) {
                at--;
            }
            end = at - 1;
        } else if ((uint8_t)c > '~' || c == '?') {
            end = at - 1;
        } else if (!nmr_is_blank(c)) {
            break;
        }
    }
    return nmr_text_head(prefix, nmr_text_equals(nmr_text_trim(prefix), "=>") ? 0 : end);
}

/*
 * Other tables have a label before an address, but only in a listing are addresses adjacent. A
 * lone minus marks what a diff removed, which must not be mixed with what it added.
 */
static void extend(streak *run, nmr_text line, size_t index, const sighting *found) {
    const nmr_text prefix = without_columns(nmr_text_head(line, found->at));
    nmr_text row = nmr_text_tail(line, found->at);
    uint64_t address = 0;
    nmr_template form;
    if (!nmr_template_of(prefix, &form) || nmr_text_equals(nmr_text_trim(prefix), "-") ||
        strchr(prefix_ends, prefix.data[prefix.length - 1]) == NULL) {
        run->count = 0;
        return;
    }
    const bool strays = found->is_row && nmr_take_hex(&row, &address) && run->address != 0 &&
                        address - run->address > LONGEST_ROW;
    if (run->count == 0 || strays || index - run->first_line > MOST_LINES_TO_AGREE ||
        !nmr_template_merge(&run->form, &form)) {
        *run = (streak){.form = form, .first_line = index};
    }
    run->address = address;
    run->count++;
}

static size_t known_prefix(const nmr_prefixes *prefixes, nmr_text line) {
    size_t length = 0;
    for (size_t i = 0; i < prefixes->count && length == 0; i++) {
        length = nmr_template_match(&prefixes->forms[i], line);
    }
    return length;
}

/* The newest comes first, and the oldest is forgotten. */
static void learn(nmr_prefixes *prefixes, const nmr_template *form) {
    prefixes->count += prefixes->count < NMR_COUNT(prefixes->forms);
    for (size_t i = prefixes->count - 1; i > 0; i--) {
        prefixes->forms[i] = prefixes->forms[i - 1];
    }
    prefixes->forms[0] = *form;
}

static size_t indentation(nmr_text line) {
    nmr_text rest = line;
    nmr_text_skip_spaces(&rest);
    return line.length - rest.length;
}

/* Fills `cuts` with each line's length of prefix. Gives the first line that is still in doubt. */
static size_t measure(nmr_prefixes *prefixes, const nmr_batch *batch, uint16_t *cuts) {
    const nmr_source_line *lines = batch->lines.items;
    streak run = {0};
    size_t after_bare = 0;
    for (size_t i = 0; i < batch->lines.count; i++) {
        const nmr_text line = lines[i].text;
        const size_t indent = indentation(line);
        sighting found;
        if (indent == line.length || line.data[indent] == ';') {
            continue;
        }
        if (find_landmark(line, indent, indent + 1, &found)) {
            prefixes->indent = found.at_margin ? indent : prefixes->indent;
            prefixes->count = run.count = 0;
            after_bare = i + 1;
            cuts[i] = (uint16_t)(indent < prefixes->indent ? indent : prefixes->indent);
            continue;
        }
        cuts[i] = (uint16_t)known_prefix(prefixes, nmr_text_head(line, UINT16_MAX));
        if (cuts[i] != 0) {
            continue;
        }
        if (find_landmark(line, indent, LONGEST_PREFIX, &found)) {
            extend(&run, line, i, &found);
        }
        cuts[i] = (uint16_t)(indent < prefixes->indent ? indent : prefixes->indent);
        if (run.count == LANDMARKS_TO_AGREE) {
            learn(prefixes, &run.form);
            for (size_t j = after_bare; j <= i; j++) {
                const size_t cut =
                    nmr_template_match(&run.form, nmr_text_head(lines[j].text, UINT16_MAX));
                cuts[j] = cut > cuts[j] ? (uint16_t)cut : cuts[j];
            }
            after_bare = run.first_line;
            run.count = 0;
        }
    }
    const bool in_doubt =
        run.count > 0 && !batch->last && batch->lines.count - run.first_line <= MOST_LINES_TO_AGREE;
    return in_doubt ? run.first_line : batch->lines.count;
}

bool nmr_strip_prefixes(nmr_prefixes *prefixes, nmr_batch *batch) {
    nmr_carry_restore(&prefixes->carry, batch);
    uint16_t *cuts = NMR_NEW_ARRAY(&batch->arena, uint16_t, batch->lines.count);
    if (cuts == NULL) {
        return false;
    }
    nmr_carry_keep(&prefixes->carry, batch, measure(prefixes, batch, cuts));
    bool stripped = false;
    for (size_t i = 0; i < batch->lines.count; i++) {
        if (cuts[i] != 0) {
            batch->lines.items[i].text = nmr_text_tail(batch->lines.items[i].text, cuts[i]);
            stripped = true;
        }
    }
    return stripped;
}
