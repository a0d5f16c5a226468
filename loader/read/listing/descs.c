/* The PcDescs and ScopeDescs that a debug JVM prints after the code, with each frame's values. */
#include <string.h>

#include "loader/read/listing/names.h"
#include "loader/read/listing/parts.h"
#include "loader/read/scan.h"

/* What follows a location. One that is not here is not rebuilt. */
static const struct {
    const char *suffix;
    nmr_scope_type type;
} location_types[] = {
    {"", NMR_SCOPE_INT},
    {",int", NMR_SCOPE_INT},
    {",long", NMR_SCOPE_LONG},
    {",float", NMR_SCOPE_FLOAT},
    {",double", NMR_SCOPE_DOUBLE},
    {",oop", NMR_SCOPE_REFERENCE},
    {",narrowoop", NMR_SCOPE_NARROW_REFERENCE},
};

/* `stack[24],long` or `reg rbp [10],oop`. */
static bool parse_located(nmr_text text, nmr_scope_value *value) {
    const bool in_register = nmr_text_take(&text, "reg ");
    if ((!in_register && !nmr_text_take(&text, "stack")) ||
        !nmr_take_location(&text, &value->location) ||
        (in_register && !nmr_skip_past(&text, "]"))) {
        return false;
    }
    for (size_t i = 0; i < NMR_COUNT(location_types); i++) {
        if (nmr_text_equals(text, location_types[i].suffix)) {
            value->kind = NMR_SCOPE_LOCATION;
            value->type = location_types[i].type;
            return true;
        }
    }
    return false;
}

static nmr_scope_value parse_value(nmr_arena *arena, nmr_text text) {
    nmr_scope_value value = {0};
    nmr_text rest = text;
    int64_t number = 0;
    if (nmr_text_equals(text, "empty") || parse_located(text, &value)) {
        return value;
    }
    if (nmr_text_take_integer(&rest, &number) && rest.length == 0) {
        const bool is_long = number < INT32_MIN || number > INT32_MAX;
        return (nmr_scope_value){.kind = NMR_SCOPE_CONSTANT,
                                 .type = is_long ? NMR_SCOPE_LONG : NMR_SCOPE_INT,
                                 .bits = (uint64_t)number};
    }
    /* A double is printed with six decimals, which do not give its bits. */
    if (nmr_text_starts_with(rest, ".") || nmr_text_ends_with(text, "nan") ||
        nmr_text_ends_with(text, "inf")) {
        return (nmr_scope_value){.kind = NMR_SCOPE_OPAQUE, .type = NMR_SCOPE_DOUBLE};
    }
    value = (nmr_scope_value){.type = NMR_SCOPE_REFERENCE};
    value.kind = nmr_parse_oop(arena, text, &value.oop) ? NMR_SCOPE_OOP : NMR_SCOPE_OPAQUE;
    return value;
}

static nmr_scope *open_scope(nmr_desc_table *table) {
    return &table->scopes.items[table->scopes.count - 1];
}

/* A PcDesc heads all of its frames, and a ScopeDesc each one. The first table is enough. */
static void read_heading(nmr_draft *draft, nmr_text text) {
    nmr_desc_table *table = &draft->descs;
    uint64_t offset = 0;
    table->values = NULL;
    table->open = false;
    if (!nmr_skip_past(&text, "offset=") || !nmr_text_take_digits(&text, 16, &offset) ||
        offset > draft->nmethod->info.code_size) {
        return;
    }
    if (table->scopes.count > 0 && offset <= open_scope(table)->offset) {
        table->open = offset == open_scope(table)->offset;
        table->done = !table->open;
        return;
    }
    const nmr_scope scope = {.offset = (uint32_t)offset, .latest_offset = (uint32_t)offset};
    table->open = NMR_PUSH(&draft->scratch, table->scopes, scope);
}

/* `- l0: value` or `- @0: value`. A list with an item missing would shift the others. */
static void read_value(nmr_draft *draft, nmr_text text) {
    nmr_arena *arena = &draft->nmethod->arena;
    nmr_scope_values *values = draft->descs.values;
    uint64_t index = 0;
    if (values == NULL) {
        return;
    }
    if (!nmr_text_take_digits(&text, 10, &index) || index != values->count ||
        !nmr_text_take(&text, ":")) {
        nmr_draft_defect(draft, draft->line, "the values of a scope are damaged");
        return;
    }
    (void)NMR_PUSH(arena, *values, parse_value(arena, nmr_text_trim(text)));
}

static void read_scope_line(nmr_draft *draft, nmr_text line) {
    nmr_desc_table *table = &draft->descs;
    nmr_scope *scope = open_scope(table);
    nmr_scope_frame *last =
        scope->frames.count > 0 ? &scope->frames.items[scope->frames.count - 1] : NULL;
    nmr_scope_frame frame;
    if (nmr_text_take(&line, "- l") || nmr_text_take(&line, "- @")) {
        read_value(draft, line);
    } else if (last != NULL &&
               (nmr_text_equals(line, "Locals") || nmr_text_equals(line, "Expression stack"))) {
        last->has_values = true;
        table->values = line.data[0] == 'L' ? &last->locals : &last->stack;
    } else if (nmr_text_starts_with(line, "Monitor stack") ||
               nmr_text_starts_with(line, "Objects")) {
        table->values = NULL;
    } else if (nmr_text_starts_with(line, "- - -") || nmr_text_starts_with(line, "---")) {
        table->open = false;
        table->done = true;
    } else if (!nmr_text_starts_with(line, "- ") &&
               nmr_take_scope_frame(&draft->nmethod->arena, &line, &frame)) {
        scope->reexecute |= last == NULL && nmr_contains(line, "reexecute=true");
        table->values = NULL;
        (void)NMR_PUSH(&draft->nmethod->arena, scope->frames, frame);
    }
}

bool nmr_read_desc_line(nmr_draft *draft, nmr_text line) {
    const nmr_desc_table *table = &draft->descs;
    if (nmr_text_starts_with(line, "PcDesc(") || nmr_text_starts_with(line, "ScopeDesc(")) {
        if (!table->done) {
            read_heading(draft, line);
        }
        return true;
    }
    if (table->open) {
        read_scope_line(draft, nmr_text_trim(line));
    }
    return table->open;
}

/* Joins the exact scopes of the table with the bytecodes, which only the notes name. */
static void merge_scopes(nmr_draft *draft) {
    nmr_nmethod *nmethod = draft->nmethod;
    const nmr_scope *notes = nmethod->scopes.items;
    const size_t note_count = nmethod->scopes.count;
    /* The input may have ended in the middle of one that is still open. */
    const size_t desc_count = draft->descs.scopes.count - draft->descs.open;
    memset(&nmethod->scopes, 0, sizeof(nmethod->scopes));
    size_t next = 0;
    for (size_t i = 0; i < desc_count; i++) {
        nmr_scope desc = draft->descs.scopes.items[i];
        if (desc.frames.count == 0) {
            continue;
        }
        for (; next < note_count && notes[next].offset <= desc.offset; next++) {
            if (notes[next].latest_offset < desc.offset) {
                (void)NMR_PUSH(&nmethod->arena, nmethod->scopes, notes[next]);
            } else if (notes[next].frames.items[0].bci == desc.frames.items[0].bci) {
                desc.bytecode = notes[next].bytecode;
                desc.operand = notes[next].operand;
            }
        }
        (void)NMR_PUSH(&nmethod->arena, nmethod->scopes, desc);
    }
    for (; next < note_count; next++) {
        (void)NMR_PUSH(&nmethod->arena, nmethod->scopes, notes[next]);
    }
}

static bool is_int_constant(const nmr_scope_value *value) {
    return value->kind == NMR_SCOPE_CONSTANT && value->type == NMR_SCOPE_INT;
}

/*
 * The JVM lists a long or double as a zero and then the value, so that a small long constant reads
 * like two ints. Unless `types_known`, such a pair is not guessed at.
 */
static void move_to_slots(nmr_scope_values *values, bool types_known) {
    for (size_t i = 0; i + 1 < values->count; i++) {
        nmr_scope_value *first = &values->items[i];
        nmr_scope_value *second = first + 1;
        const bool is_zero = is_int_constant(first) && first->bits == 0;
        if ((second->type == NMR_SCOPE_LONG || second->type == NMR_SCOPE_DOUBLE) &&
            (is_zero || first->kind == NMR_SCOPE_DEAD)) {
            *first = *second;
            *second = (nmr_scope_value){.kind = NMR_SCOPE_DEAD};
            i++;
        } else if (!types_known && is_zero && is_int_constant(second) && second->bits != 0) {
            *first = *second = (nmr_scope_value){.kind = NMR_SCOPE_OPAQUE};
            i++;
        }
    }
}

void nmr_apply_debug_tables(nmr_draft *draft) {
    nmr_nmethod *nmethod = draft->nmethod;
    if (draft->descs.scopes.count == 0 && draft->opto.length == 0) {
        return;
    }
    merge_scopes(draft);
    bool *typed = NMR_NEW_ARRAY(&draft->scratch, bool, nmethod->scopes.count);
    if (typed == NULL) {
        return;
    }
    nmr_apply_opto(draft, typed);
    for (size_t i = 0; i < nmethod->scopes.count; i++) {
        nmr_scope *scope = &nmethod->scopes.items[i];
        bool has_values = false;
        for (size_t j = 0; j < scope->frames.count; j++) {
            has_values |= scope->frames.items[j].has_values;
        }
        /* A frame with no locals and an empty stack prints no list at all. */
        for (size_t j = 0; j < scope->frames.count; j++) {
            scope->frames.items[j].has_values = has_values;
            move_to_slots(&scope->frames.items[j].locals, typed[i]);
            move_to_slots(&scope->frames.items[j].stack, typed[i]);
        }
    }
}
