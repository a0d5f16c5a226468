/* The `Compiled method` line that opens a listing. */
#include "loader/read/frame/header.h"

#include <string.h>

#include "loader/read/scan.h"

enum {
    MOST_NUMBERS = 3, /* time, compile id, tier */
};

static const struct {
    const char *tag;
    nmr_compiler compiler;
    int32_t tier;
} compilers[] = {
    {"c1", NMR_COMPILER_C1, 1},       {"c2", NMR_COMPILER_C2, 4},
    {"C1", NMR_COMPILER_C1, 1},       {"C2", NMR_COMPILER_C2, 4},
    {"JVMCI", NMR_COMPILER_JVMCI, 4}, {"jvmci", NMR_COMPILER_JVMCI, 4},
    {"n/a", NMR_COMPILER_NATIVE, 0},  {"nm", NMR_COMPILER_NATIVE, 0},
};

void nmr_set_compiler(nmr_header *header, nmr_text word) {
    for (size_t i = 0; i < NMR_COUNT(compilers); i++) {
        if (nmr_text_equals(word, compilers[i].tag)) {
            header->compiler = compilers[i].compiler;
            header->tier = compilers[i].tier;
        }
    }
}

static bool is_attributes(nmr_text word) {
    for (size_t i = 0; i < word.length; i++) {
        if (word.data[i] == '\0' || strchr("%s!bn", word.data[i]) == NULL) {
            return false;
        }
    }
    return true;
}

/* Takes the columns before the method's name. */
static void take_columns(nmr_text *line, nmr_header *header) {
    int32_t numbers[MOST_NUMBERS] = {0};
    size_t count = 0;
    nmr_text rest = *line;
    nmr_text word;
    while (nmr_take_token(&rest, &word)) {
        nmr_text digits = word;
        int32_t number = 0;
        int64_t time = 0;
        if (count == 0 && nmr_text_take_integer(&digits, &time) && digits.length == 0) {
            header->id = time; /* unless another number follows */
            count++;
        } else if (count < MOST_NUMBERS && nmr_take_int32(&digits, &number) && digits.length == 0) {
            numbers[count++] = number;
        } else if (is_attributes(word)) {
            header->osr |= nmr_contains(word, "%");
        } else {
            break;
        }
        *line = rest;
    }
    if (count >= 2) {
        header->id = numbers[1];
    }
    if (count == MOST_NUMBERS && numbers[2] >= 0 && numbers[2] <= NMR_HIGHEST_TIER) {
        header->tier = numbers[2];
    }
}

/* A name may hold spaces, so it ends only at what the JVM prints after it. */
static size_t method_length(nmr_text text) {
    const size_t size = nmr_text_find(text, " (");
    const size_t bci = nmr_text_find(nmr_text_head(text, size), " @ ");
    return bci != NMR_NOT_FOUND ? bci : size;
}

bool nmr_parse_header(nmr_text line, nmr_header *header) {
    nmr_text tag;
    if (!nmr_skip_past(&line, "Compiled method (") || !nmr_take_until(&line, ")", &tag)) {
        return false;
    }
    *header = (nmr_header){.id = -1, .osr_bci = -1};
    nmr_set_compiler(header, tag);
    take_columns(&line, header);
    nmr_text_skip_spaces(&line);
    header->method = nmr_text_trim(nmr_text_head(line, method_length(line)));
    header->rest = nmr_text_tail(line, header->method.length);
    if (header->compiler == NMR_COMPILER_NATIVE) {
        /* A method-handle intrinsic has the outline of its signature after its name. */
        header->method = nmr_text_head(header->method, nmr_text_find(header->method, "("));
    }
    nmr_text bci = header->rest;
    if (nmr_text_take(&bci, " @ ")) {
        header->osr |= nmr_take_int32(&bci, &header->osr_bci);
    }
    header->cut = !nmr_contains(header->rest, " bytes)") && !nmr_contains(header->rest, "(native)");
    return header->compiler != NMR_COMPILER_UNKNOWN || header->id >= 0 ||
           nmr_contains(header->method, "::");
}
