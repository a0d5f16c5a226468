/*
 * Giving back their addresses to the rows of a JITWatch view, which has labels in their place.
 *
 * The rows from one address to the next must fill the gap between them. Of the ways to do that, the
 * one taken has the fewest instructions in a longer form than they need, branches and nops aside.
 */
#include "loader/read/frame/labels.h"

#include <inttypes.h>
#include <string.h>

#include "emu/instruction.h"
#include "loader/read/scan.h"
#include "loader/read/text/encode.h"

enum {
    LABEL_COUNT = 1 << 16,
    LONGEST_STRETCH = 32, /* in rows */
    LONGEST_GAP = LONGEST_STRETCH * NMR_MAX_INSTRUCTION_SIZE,
    /* A label that seems this near may be within reach of a short jump. */
    DOUBTFUL_DISTANCE = 192,
    ANY_LENGTH = (2 << NMR_MAX_INSTRUCTION_SIZE) - 2,
    UNREACHED = UINT8_MAX,
};

typedef struct stretch_row {
    size_t line;
    uint32_t lengths; /* one bit each */
    bool is_elastic;
} stretch_row;

typedef struct label_resolver {
    nmr_excerpt *excerpt;
    nmr_arena scratch;
    nmr_encoder encoder;
    uint64_t *addresses; /* by label: at first that of the last row before it which has one */
    uint64_t start;      /* of the stretch, whose first row has an address */
    stretch_row rows[LONGEST_STRETCH];
    size_t row_count; /* which may exceed the room */
} label_resolver;

static uint32_t lengths_of(nmr_encoder *encoder, nmr_text text, uint64_t address) {
    nmr_statement statement;
    text = nmr_text_trim(nmr_text_head(text, nmr_text_find(text, ";")));
    const nmr_syntax syntax = nmr_syntax_shown(&encoder->vocabulary, text);
    return nmr_parse_statement(&encoder->vocabulary, syntax, text, &statement)
               ? nmr_encodable_lengths(encoder, &statement, address)
               : 0;
}

static uint32_t shortest(uint32_t lengths) {
    return lengths != 0 ? (uint32_t)__builtin_ctz(lengths) : 0;
}

uint32_t nmr_shortest_length(nmr_arena *arena, nmr_text text, uint64_t address) {
    nmr_encoder encoder;
    const bool is_open = nmr_encoder_open(&encoder, arena);
    const uint32_t length = is_open ? shortest(lengths_of(&encoder, text, address)) : 0;
    arena->failed |= !is_open;
    nmr_encoder_close(&encoder);
    return length;
}

static bool take_row_label(nmr_text *text, uint32_t *label) {
    nmr_text rest = *text;
    if (!nmr_take_label(&rest, label) || !nmr_text_take(&rest, ":")) {
        return false;
    }
    *text = rest;
    return true;
}

static bool take_code_row(nmr_text *text, uint64_t *address) {
    return !nmr_text_starts_with(*text, ";") && nmr_take_row(text, address) &&
           nmr_row_kind_of(*text) != NMR_ROW_WORD;
}

/* Splits the text of a row around the label that is its operand. */
static bool find_operand(nmr_text text, nmr_text *before, uint32_t *label, nmr_text *after) {
    const size_t at = nmr_text_find(nmr_text_head(text, nmr_text_find(text, ";")), " L");
    *before = nmr_text_head(text, at);
    *after = nmr_text_tail(nmr_text_tail(text, at), 1);
    return at != NMR_NOT_FOUND && nmr_take_label(after, label);
}

static nmr_text with_target(nmr_arena *arena, nmr_text before, uint64_t target, nmr_text after) {
    const char *text = nmr_arena_format(arena, "%.*s 0x%016" PRIx64 "%.*s", (int)before.length,
                                        before.data, target, (int)after.length, after.data);
    return nmr_text_of(text != NULL ? text : "");
}

static void measure(label_resolver *resolver, stretch_row *row) {
    nmr_text text = resolver->excerpt->lines.items[row->line].text;
    nmr_text before;
    nmr_text after;
    uint32_t label = 0;
    uint64_t address = 0;
    (void)(take_row_label(&text, &label) || take_code_row(&text, &address));
    row->is_elastic = find_operand(text, &before, &label, &after);
    if (row->is_elastic) {
        const uint64_t target = resolver->addresses[label];
        const bool is_near = target == 0 || target - resolver->start + DOUBTFUL_DISTANCE <
                                                UINT64_C(2) * DOUBTFUL_DISTANCE;
        text = with_target(&resolver->scratch, before, is_near ? resolver->start : target, after);
    }
    row->is_elastic |= nmr_contains(text, "nop") || nmr_contains(text, "xchg");
    row->lengths = lengths_of(&resolver->encoder, text, resolver->start);
    /* JITWatch cuts some instructions short. Such a row becomes a hole of whatever is left. */
    if (row->lengths == 0) {
        row->lengths = ANY_LENGTH;
        row->is_elastic = true;
    }
}

/* Chooses a length for each row, so that together they make `gap`. */
static bool fit(const label_resolver *resolver, uint64_t gap, uint32_t *chosen) {
    uint8_t costs[LONGEST_STRETCH + 1][LONGEST_GAP + 1];
    uint8_t steps[LONGEST_STRETCH + 1][LONGEST_GAP + 1] = {0};
    if (gap > LONGEST_GAP) {
        return false;
    }
    memset(costs, UNREACHED, (resolver->row_count + 1) * sizeof(costs[0]));
    costs[0][0] = 0;
    for (size_t i = 0; i < resolver->row_count; i++) {
        const stretch_row *row = &resolver->rows[i];
        for (uint32_t at = 0; at < gap; at++) {
            for (uint32_t length = 1; length <= NMR_MAX_INSTRUCTION_SIZE; length++) {
                const int cost =
                    costs[i][at] + (!row->is_elastic && length > shortest(row->lengths));
                if ((row->lengths >> length & 1) != 0 && at + length <= gap &&
                    cost < costs[i + 1][at + length]) {
                    costs[i + 1][at + length] = (uint8_t)cost;
                    steps[i + 1][at + length] = (uint8_t)length;
                }
            }
        }
    }
    if (costs[resolver->row_count][gap] == UNREACHED) {
        return false;
    }
    for (size_t i = resolver->row_count; i > 0; i--) {
        chosen[i - 1] = steps[i][gap];
        gap -= chosen[i - 1];
    }
    return true;
}

/* The notes of a row that is left out go with it. */
static void leave_out(label_resolver *resolver, size_t end_line) {
    for (size_t i = resolver->rows[1].line; i < end_line; i++) {
        nmr_text *text = &resolver->excerpt->lines.items[i].text;
        uint32_t label = 0;
        if (take_row_label(text, &label)) {
            resolver->addresses[label] = 0;
            *text = nmr_text_of("...");
        } else if (nmr_text_starts_with(*text, ";")) {
            *text = nmr_text_of("...");
        }
    }
}

/* `end` is the address that follows the stretch, or 0 at the end of the listing. */
static void place_stretch(label_resolver *resolver, uint64_t end, size_t end_line) {
    nmr_excerpt *excerpt = resolver->excerpt;
    uint32_t chosen[LONGEST_STRETCH];
    uint64_t least = 0;
    if (resolver->row_count < 2) {
        return;
    }
    for (size_t i = 0; i < resolver->row_count && i < LONGEST_STRETCH; i++) {
        measure(resolver, &resolver->rows[i]);
        least += shortest(resolver->rows[i].lengths);
    }
    if (resolver->row_count > LONGEST_STRETCH ||
        !fit(resolver, end != 0 ? end - resolver->start : least, chosen)) {
        leave_out(resolver, end_line);
        return;
    }
    uint64_t address = resolver->start;
    for (size_t i = 1; i < resolver->row_count; i++) {
        nmr_text *text = &excerpt->lines.items[resolver->rows[i].line].text;
        uint32_t label = 0;
        address += chosen[i - 1];
        (void)take_row_label(text, &label);
        resolver->addresses[label] = address;
        const char *row = nmr_arena_format(&excerpt->arena, "0x%016" PRIx64 ":%.*s", address,
                                           (int)text->length, text->data);
        *text = nmr_text_of(row != NULL ? row : "");
    }
    excerpt->last_address = address > excerpt->last_address ? address : excerpt->last_address;
}

static void estimate_labels(label_resolver *resolver) {
    uint64_t latest = 0;
    for (size_t i = 0; i < resolver->excerpt->lines.count; i++) {
        nmr_text text = resolver->excerpt->lines.items[i].text;
        uint32_t label = 0;
        uint64_t address = 0;
        if (take_row_label(&text, &label)) {
            resolver->addresses[label] = latest;
        } else if (take_code_row(&text, &address)) {
            latest = address;
        }
    }
}

static void place_rows(label_resolver *resolver) {
    const nmr_excerpt *excerpt = resolver->excerpt;
    for (size_t i = 0; i < excerpt->lines.count; i++) {
        nmr_text text = excerpt->lines.items[i].text;
        uint32_t label = 0;
        uint64_t address = 0;
        if (take_row_label(&text, &label) && resolver->row_count > 0) {
            if (resolver->row_count++ < LONGEST_STRETCH) {
                resolver->rows[resolver->row_count - 1].line = i;
            }
        } else if (take_code_row(&text, &address)) {
            place_stretch(resolver, address, i);
            resolver->start = address;
            resolver->rows[0].line = i;
            resolver->row_count = 1;
        }
    }
    place_stretch(resolver, 0, excerpt->lines.count);
}

/* A label that no row has lies in what was left out, and so does the address that it is given. */
static void replace_operands(const label_resolver *resolver) {
    nmr_excerpt *excerpt = resolver->excerpt;
    const uint64_t beyond = excerpt->last_address + NMR_MAX_INSTRUCTION_SIZE;
    for (size_t i = 0; i < excerpt->lines.count; i++) {
        nmr_text *text = &excerpt->lines.items[i].text;
        nmr_text before;
        nmr_text after;
        uint32_t label = 0;
        if (!find_operand(*text, &before, &label, &after)) {
            continue;
        }
        if (resolver->addresses[label] != 0) {
            *text = with_target(&excerpt->arena, before, resolver->addresses[label], after);
        } else if (!excerpt->has_stub_code) {
            *text = with_target(&excerpt->arena, before, beyond, after);
        }
    }
}

void nmr_resolve_labels(nmr_excerpt *excerpt) {
    label_resolver resolver = {.excerpt = excerpt};
    resolver.addresses = NMR_NEW_ARRAY(&resolver.scratch, uint64_t, LABEL_COUNT);
    if (nmr_encoder_open(&resolver.encoder, &resolver.scratch) && resolver.addresses != NULL) {
        estimate_labels(&resolver);
        place_rows(&resolver);
        replace_operands(&resolver);
    } else {
        resolver.scratch.failed = true;
    }
    excerpt->arena.failed |= resolver.scratch.failed;
    nmr_encoder_close(&resolver.encoder);
    nmr_arena_free(&resolver.scratch);
}
