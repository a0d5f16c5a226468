/* Working out from an excerpt's own lines what a header and a size table would have said. */
#include "emu/instruction.h"
#include "loader/read/frame/labels.h"
#include "loader/read/frame/opener.h"
#include "loader/read/listing/names.h"
#include "loader/read/listing/parts.h"
#include "loader/read/scan.h"

enum {
    /* A jump with no relocation stays in its nmethod, if the comments have not been cut off. */
    LONGEST_JUMP = 1 << 17,
    LARGEST_CONSTANT_POOL = 1 << 16,
    WORD_SIZE = 4,
    LONGEST_HEX_ROW = 32,
};

static nmr_text method_name(nmr_arena *arena, nmr_text holder, nmr_text name) {
    const char *dotted = nmr_java_class_name(arena, holder);
    const char *method =
        dotted != NULL ? nmr_arena_format(arena, "%s::%.*s", dotted, (int)name.length, name.data)
                       : NULL;
    return method != NULL ? nmr_text_of(method) : (nmr_text){0};
}

/* The last frame of a scope is the method that was compiled, unless the listing is cut there. */
static nmr_text outermost_frame(nmr_excerpt *excerpt) {
    nmr_scope_frame frame = {0};
    nmr_scope_frame next;
    for (size_t i = 0; i < excerpt->lines.count; i++) {
        nmr_text text = excerpt->lines.items[i].text;
        if (nmr_text_take(&text, "; - ") && nmr_take_scope_frame(&excerpt->arena, &text, &next)) {
            frame = next;
        } else if (frame.method != NULL) {
            return nmr_text_of(frame.method);
        }
    }
    return (nmr_text){0};
}

static nmr_text printed_name(nmr_excerpt *excerpt) {
    for (size_t i = 0; i < excerpt->lines.count; i++) {
        nmr_text text = excerpt->lines.items[i].text;
        nmr_printed_method method;
        if (nmr_skip_past(&text, "# {method}") && nmr_parse_method(text, &method)) {
            return method_name(&excerpt->arena, method.holder, method.name);
        }
    }
    return (nmr_text){0};
}

void nmr_name_excerpt(nmr_excerpt *excerpt) {
    nmr_header *header = &excerpt->header;
    const nmr_header unknown = {.id = -1, .osr_bci = -1};
    const nmr_text printed = printed_name(excerpt);
    const nmr_text own = printed.length > 0 ? printed : outermost_frame(excerpt);
    if (excerpt->has_element) {
        *header = excerpt->element.header;
        header->method =
            method_name(&excerpt->arena, excerpt->element.holder, excerpt->element.name);
    } else if (!nmr_parse_header(excerpt->title, header) || header->cut) {
        *header = unknown;
        nmr_parse_region_title(excerpt->title, header);
    }
    header->rest = (nmr_text){0};
    /* A title that names another method is that of code before or after this. */
    if (own.length > 0 && !nmr_text_equals(header->method, own.data)) {
        *header = excerpt->has_element ? *header : unknown;
        header->method = own;
    }
    if (header->compiler == NMR_COMPILER_UNKNOWN) {
        header->tier = NMR_HIGHEST_TIER;
    }
    if (header->method.length == 0) {
        header->method = nmr_text_of("Unknown::code");
    }
}

/* The last number of a jump's text, in any dialect's hex. Zing has it in the comment. */
static uint64_t jump_target(nmr_text text) {
    uint64_t target = 0;
    nmr_text word;
    bool is_jump = false;
    while (nmr_take_token(&text, &word) && !(target != 0 && word.data[0] == ';')) {
        uint64_t number = 0;
        const bool has_prefix = nmr_text_take(&word, "0x");
        if (is_jump && nmr_text_take_digits(&word, 16, &number) &&
            (has_prefix || nmr_text_starts_with(word, "h"))) {
            target = number;
        } else if (!is_jump && word.length > 2 && word.data[0] != 'j' &&
                   !nmr_text_starts_with(word, "xbegin")) {
            return 0;
        }
        is_jump |= word.length > 0 && (word.data[0] == 'j' || word.data[0] == 'x');
    }
    return target;
}

typedef struct code_survey {
    const nmr_excerpt *excerpt;
    nmr_extent extent;
    uint64_t lowest;  /* that the code is known to reach */
    uint64_t highest; /* likewise */
    uint64_t target;  /* of the last row, unless a relocation is yet to follow */
    nmr_text last_row;
    bool stub_is_next;
} code_survey;

static void reach(code_survey *survey, uint64_t address) {
    const nmr_excerpt *excerpt = survey->excerpt;
    if (address == 0) {
        return;
    }
    if (!excerpt->has_start && address < survey->lowest &&
        excerpt->first_address - address <= LONGEST_JUMP) {
        survey->lowest = address;
    }
    if (!excerpt->has_stub_code && address > survey->highest &&
        address - excerpt->last_address <= LONGEST_JUMP) {
        survey->highest = address;
    }
}

static void survey_constant(code_survey *survey, uint64_t address) {
    nmr_extent *extent = &survey->extent;
    const uint64_t first = survey->excerpt->first_address;
    if (address >= first || first - address > LARGEST_CONSTANT_POOL) {
        return;
    }
    if (extent->constants_size == 0) {
        extent->constants_address = address;
    }
    if (address == extent->constants_address + extent->constants_size) {
        extent->constants_size += WORD_SIZE;
    }
}

static void survey_line(code_survey *survey, nmr_text line) {
    const nmr_excerpt *excerpt = survey->excerpt;
    nmr_text rest = line;
    uint64_t address = 0;
    if (!nmr_take_row(&rest, &address)) {
        survey->stub_is_next |= nmr_is_stub_label(line);
    } else if (nmr_row_kind_of(rest) == NMR_ROW_WORD) {
        survey_constant(survey, address);
    } else if (address >= excerpt->first_address && address <= excerpt->last_address) {
        reach(survey, survey->target);
        survey->target = jump_target(rest);
        survey->last_row = nmr_text_trim(nmr_text_head(rest, nmr_text_find(rest, ";")));
        if (survey->stub_is_next && survey->extent.stub_address == 0) {
            survey->extent.stub_address = address;
        }
    }
    if (nmr_contains(line, "_call") || nmr_contains(line, "{no_reloc}")) {
        survey->target = 0;
    }
    if (nmr_skip_past(&line, "dispatches to ") && nmr_take_hex(&line, &address)) {
        reach(survey, address);
    }
}

/* Where the code may go on, the room that is left over becomes a hole for a run to reach. */
static uint32_t last_row_size(const code_survey *survey, nmr_draft *draft) {
    const nmr_excerpt *excerpt = survey->excerpt;
    if (!draft->nmethod->info.complete) {
        return excerpt->is_hex ? LONGEST_HEX_ROW + 1 : NMR_MAX_INSTRUCTION_SIZE;
    }
    if (!excerpt->is_hex) {
        const uint32_t length =
            nmr_text_equals(survey->last_row, "hlt")
                ? 1
                : nmr_shortest_length(&draft->scratch, survey->last_row, excerpt->last_address);
        return length > 0 ? length : NMR_MAX_INSTRUCTION_SIZE;
    }
    uint32_t digits = 0;
    for (size_t i = 0; i < survey->last_row.length; i++) {
        digits += nmr_is_hex_digit(survey->last_row.data[i]);
    }
    return digits < 2 ? 1 : digits > 2 * LONGEST_HEX_ROW ? LONGEST_HEX_ROW : digits / 2;
}

/* HotSpot pads the main code with `hlt`, while a paste is likely to stop at `ret`. */
static void check_ends(const code_survey *survey, nmr_draft *draft) {
    const nmr_excerpt *excerpt = survey->excerpt;
    const uint64_t last_line = excerpt->lines.items[excerpt->lines.count - 1].number;
    const bool has_end = excerpt->has_stub_code ||
                         (excerpt->closed && !nmr_text_starts_with(survey->last_row, "ret")) ||
                         nmr_text_equals(survey->last_row, "hlt") ||
                         (excerpt->is_hex && nmr_text_ends_with(survey->last_row, "f4f4"));
    const bool stops_early = survey->highest > excerpt->last_address ||
                             (excerpt->has_element && !excerpt->has_stub_code &&
                              excerpt->element.stub_address > excerpt->last_address + 1);
    if (excerpt->opening == NMR_OPENED_BY_REGION) {
        nmr_draft_lack(draft, excerpt->line, "perfasm prints only the hot part of the code");
    } else if (!excerpt->has_start) {
        nmr_draft_lack(draft, excerpt->line, "the listing lacks the start of the code");
    } else if (!has_end || stops_early) {
        nmr_draft_lack(draft, last_line, "the listing stops before the end of the code");
    }
}

static void apply_element(const nmr_element *element, nmr_nmethod *nmethod) {
    if (nmethod->info.signature == NULL) {
        nmethod->info.signature = nmr_text_copy(&nmethod->arena, element->signature);
    }
    nmethod->gaps.implicit_check_count = element->implicit_check_count;
    if (element->implicit_check_count >= 0) {
        nmethod->gaps.handler_table =
            element->has_handler_table ? NMR_PRESENCE_YES : NMR_PRESENCE_NO;
    }
}

void nmr_read_excerpt(nmr_excerpt *excerpt, nmr_draft *draft) {
    if (excerpt->has_labels) {
        nmr_resolve_labels(excerpt);
    }
    code_survey survey = {
        .excerpt = excerpt,
        .lowest = excerpt->first_address,
        .highest = excerpt->last_address,
    };
    for (size_t i = 0; i < excerpt->lines.count; i++) {
        survey_line(&survey, excerpt->lines.items[i].text);
    }
    reach(&survey, survey.target);
    check_ends(&survey, draft);
    draft->lacks_start = !excerpt->has_start;
    draft->clues |= excerpt->clues;
    const uint64_t rows_end = excerpt->last_address + last_row_size(&survey, draft);
    survey.extent.address = survey.lowest;
    survey.extent.end = survey.highest < rows_end ? rows_end : survey.highest + 1;
    nmr_set_extent(draft, &survey.extent);
    for (size_t i = 0; i < excerpt->lines.count; i++) {
        nmr_draft_read_line(draft, excerpt->lines.items[i].text, excerpt->lines.items[i].number);
    }
    if (excerpt->has_element) {
        apply_element(&excerpt->element, draft->nmethod);
    }
}
