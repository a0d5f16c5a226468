/* The lines, other than `Compiled method`, that announce code or say that it has ended. */
#include "loader/read/frame/opener.h"

#include "loader/read/frame/facts.h"
#include "loader/read/scan.h"

/* The first row that applies wins. */
static const struct {
    const char *start;
    nmr_opener opener;
} openers[] = {
    {"Decoding compiled method", NMR_OPENS_METHOD},
    {"Decoding ", NMR_OPENS_BLOB},
    {"StubRoutines::", NMR_OPENS_BLOB},
    {"i2c argument handler", NMR_OPENS_BLOB},
    {"argument handler #", NMR_OPENS_BLOB},
    {"....[Hottest Region ", NMR_OPENS_REGION},
    {"....[Hottest Region]", NMR_OPENS_REGION},
    {"....[", NMR_ENDS_CODE},
    {"................................", NMR_ENDS_CODE},
    {"Dump of assembler code", NMR_OPENS_DEBUGGER},
    {"End of assembler dump", NMR_ENDS_CODE},
};

/* `pkg/Class.name(I)V  [0x..., 0x...]  536 bytes` in JDK 9 to 12; codelets have the same form. */
static nmr_opener range_opener(nmr_text line) {
    nmr_text name;
    if (!nmr_text_ends_with(line, " bytes") || !nmr_take_until(&line, "  [0x", &name) ||
        !nmr_contains(line, ", 0x")) {
        return NMR_OPENS_NOTHING;
    }
    return nmr_text_matches(name, "*.*(*)*") ? NMR_OPENS_METHOD : NMR_OPENS_BLOB;
}

nmr_opener nmr_opener_of(nmr_text line) {
    line = nmr_text_trim(line);
    for (size_t i = 0; i < NMR_COUNT(openers) && line.length > 0; i++) {
        if (line.data[0] == openers[i].start[0] && nmr_text_starts_with(line, openers[i].start)) {
            return openers[i].opener;
        }
    }
    /* JDK 7 and 8 may print it after the program's own output. */
    if (nmr_text_ends_with(line, ":") && nmr_contains(line, openers[0].start)) {
        return NMR_OPENS_METHOD;
    }
    return range_opener(line);
}

uint32_t nmr_opener_clue(nmr_text line) {
    return nmr_contains(line, openers[0].start) ? NMR_CLUE_DECODING_LINE : NMR_CLUE_RANGE_LINE;
}

/* `c2, level 4, X::add, version 2, compile id 561`, or `[0x1:0x2] in X::add[Falcon]`. */
void nmr_parse_region_title(nmr_text line, nmr_header *header) {
    nmr_text field;
    line = nmr_text_trim(line);
    if (nmr_text_starts_with(line, "[0x") && nmr_skip_past(&line, "] in ")) {
        header->method = nmr_text_head(line, nmr_text_find(line, "["));
        return;
    }
    for (bool more = true; more;) {
        more = nmr_take_until(&line, ", ", &field);
        field = more ? field : nmr_text_head(line, nmr_text_find(line, " ("));
        int32_t number = 0;
        if (nmr_contains(field, "::")) {
            header->method = field;
        } else if (nmr_text_take(&field, "level ")) {
            if (nmr_take_int32(&field, &number) && number >= 0 && number <= NMR_HIGHEST_TIER) {
                header->tier = number;
            }
        } else if (nmr_text_take(&field, "compile id ")) {
            (void)nmr_text_take_integer(&field, &header->id);
        } else {
            nmr_set_compiler(header, field);
        }
    }
}
