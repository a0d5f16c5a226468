/* The form of a prefix, such as a time and a host name, apart from what varies between lines. */
#include "loader/read/source/template.h"

#include "loader/read/scan.h"
#include "loader/read/source/shapes.h"

enum {
    NUMERIC = 1,
    LONGEST_BRACKETS = 120,
    /* A prefix this long is still known when its month or its level changes. */
    PARTS_TO_SPARE_ONE = 6,
};

static size_t blanks_at(nmr_text text, size_t at) {
    size_t end = at;
    while (end < text.length && nmr_is_blank(text.data[end])) {
        end++;
    }
    return end - at;
}

/* A fraction is part of its number, since some clocks leave out one that is zero. */
static size_t word_end(nmr_text text, size_t at) {
    while (at < text.length &&
           (nmr_is_letter_or_digit(text.data[at]) ||
            (text.data[at] == '.' && at + 1 < text.length && nmr_is_digit(text.data[at + 1]) &&
             nmr_is_digit(text.data[at - 1])))) {
        at++;
    }
    return at;
}

static uint64_t spelling_of(const char *data, size_t length) {
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        if (nmr_is_digit(data[i])) {
            return NUMERIC;
        }
        hash = hash * 131 + (uint8_t)data[i];
    }
    return hash + NUMERIC + 1;
}

static bool take_part(nmr_text text, size_t *at, nmr_template_part *part) {
    const size_t start = *at + blanks_at(text, *at);
    if (start == text.length) {
        return false;
    }
    /* grep marks the lines that it found with a colon, and those round them with a dash. */
    part->mark = (char)(text.data[start] == '-' ? ':' : text.data[start]);
    *at = start + 1;
    if (nmr_is_letter_or_digit(part->mark)) {
        part->mark = 0;
        *at = word_end(text, start + 1);
    } else if (part->mark == '[') {
        const size_t close =
            nmr_text_find(nmr_text_head(nmr_text_tail(text, start), LONGEST_BRACKETS), "]");
        *at += close == NMR_NOT_FOUND ? 0 : close;
    }
    part->spelling = spelling_of(text.data + start, part->mark == ':' ? 0 : *at - start);
    return true;
}

bool nmr_template_of(nmr_text sample, nmr_template *form) {
    size_t at = 0;
    form->count = 0;
    while (form->count < NMR_MOST_TEMPLATE_PARTS &&
           take_part(sample, &at, &form->parts[form->count])) {
        form->count++;
    }
    form->gap = sample.length - at;
    return form->count > 0 && blanks_at(sample, at) == form->gap;
}

bool nmr_template_merge(nmr_template *form, const nmr_template *other) {
    if (form->count != other->count) {
        return false;
    }
    for (size_t i = 0; i < form->count; i++) {
        if (form->parts[i].mark != other->parts[i].mark) {
            return false;
        }
    }
    for (size_t i = 0; i < form->count; i++) {
        if (form->parts[i].spelling != other->parts[i].spelling) {
            form->parts[i].spelling = 0;
        }
    }
    form->gap = other->gap < form->gap ? other->gap : form->gap;
    return true;
}

size_t nmr_template_match(const nmr_template *form, nmr_text line) {
    bool may_differ = form->count >= PARTS_TO_SPARE_ONE;
    size_t at = 0;
    for (size_t i = 0; i < form->count; i++) {
        nmr_template_part part;
        if (!take_part(line, &at, &part) || part.mark != form->parts[i].mark) {
            return 0;
        }
        if (form->parts[i].spelling != 0 && part.spelling != form->parts[i].spelling) {
            if (!may_differ) {
                return 0;
            }
            may_differ = false;
        }
    }
    const size_t blanks = blanks_at(line, at);
    return at + (blanks < form->gap ? blanks : form->gap);
}
