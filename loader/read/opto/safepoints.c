/*
 * The frames and oop map that follow a call or poll. A slot is printed with no type, so that comes
 * from the oop map, or from the instruction that made the value.
 */
#include <string.h>

#include "loader/read/listing/parts.h"
#include "loader/read/opto/assembly.h"
#include "loader/read/scan.h"

typedef struct site {
    nmr_opto_assembly *assembly;
    nmr_arena *arena;
    nmr_opto_operation *operation;
} site;

/* Remarks on an instruction that makes a long with a 32-bit operation. */
static const char *const long_remarks[] = {"# long*", "*-> long*", "# i2l*", "*zero-extend*"};

/* `rbp`, `RBP`, `[16]` or `rsp + #16`. */
static bool take_location(const site *s, nmr_text *text, nmr_location *location) {
    nmr_opto_operand reg;
    const bool bracketed = nmr_text_take(text, "[");
    if (bracketed || nmr_text_take(text, "rsp + #")) {
        location->kind = NMR_LOCATION_STACK;
        return nmr_take_int32(text, &location->index) && (!bracketed || nmr_text_take(text, "]"));
    }
    if (!nmr_opto_take_register(s->assembly, text, &reg)) {
        return false;
    }
    *location =
        (nmr_location){reg.kind == NMR_OPTO_GPR ? NMR_LOCATION_GPR : NMR_LOCATION_VECTOR, reg.reg};
    return true;
}

static bool read_entry(const site *s, nmr_text word) {
    nmr_oop_map_entry entry = {0};
    if (!take_location(s, &word, &entry.location) || !nmr_text_take(&word, "=")) {
        return false;
    }
    bool has_base = false;
    return nmr_take_oop_kind(&word, &entry.kind, &has_base) &&
           (!has_base || take_location(s, &word, &entry.base)) &&
           NMR_PUSH(s->arena, s->operation->oop_map.entries, entry);
}

static bool read_oop_map(const site *s, nmr_text text) {
    nmr_text entries;
    nmr_text word;
    if (!nmr_skip_past(&text, "{") || !nmr_take_until(&text, "}", &entries)) {
        return false;
    }
    while (nmr_take_token(&entries, &word)) {
        if (!nmr_text_starts_with(word, "off=") && !read_entry(s, word)) {
            return false;
        }
    }
    return true;
}

/* Floating-point constants are rounded, and the address of an object is the compiler's own. */
static nmr_scope_value parse_value(const site *s, nmr_text text) {
    nmr_scope_value value = {.kind = NMR_SCOPE_LOCATION};
    int64_t number = 0;
    if (nmr_text_starts_with(text, "_")) {
        return (nmr_scope_value){.kind = NMR_SCOPE_DEAD};
    }
    if (take_location(s, &text, &value.location)) {
        return value;
    }
    if (nmr_text_starts_with(text, "#null") || nmr_text_starts_with(text, "#NULL")) {
        return (nmr_scope_value){.kind = NMR_SCOPE_OOP, .type = NMR_SCOPE_REFERENCE};
    }
    if (nmr_text_take(&text, "#") && nmr_text_take_integer(&text, &number) &&
        !nmr_text_starts_with(text, ".")) {
        return (nmr_scope_value){.kind = NMR_SCOPE_CONSTANT,
                                 .type = number == (int32_t)number ? NMR_SCOPE_INT : NMR_SCOPE_LONG,
                                 .bits = (uint64_t)number};
    }
    return (nmr_scope_value){.kind = NMR_SCOPE_OPAQUE};
}

static bool type_by_oop_map(const site *s, nmr_scope_value *value) {
    const nmr_oop_map *map = &s->operation->oop_map;
    for (size_t i = 0; i < map->entries.count; i++) {
        const nmr_oop_map_entry *entry = &map->entries.items[i];
        if (entry->location.kind == value->location.kind &&
            entry->location.index == value->location.index && entry->kind <= NMR_OOP_NARROW) {
            value->type =
                entry->kind == NMR_OOP_FULL ? NMR_SCOPE_REFERENCE : NMR_SCOPE_NARROW_REFERENCE;
            return true;
        }
    }
    return false;
}

/* Finds the parameter that arrives in a register. */
static bool type_of_parameter(const site *s, nmr_opto_operand place, nmr_scope_type *type) {
    static const uint8_t orders[][6] = {
        {NMR_RSI, NMR_RDX, NMR_RCX, NMR_R8, NMR_R9, NMR_RDI},
        {NMR_RDX, NMR_R8, NMR_R9, NMR_RDI, NMR_RSI, NMR_RCX},
    };
    const nmr_nmethod *nmethod = s->assembly->draft->nmethod;
    const uint8_t *order = orders[s->assembly->windows];
    size_t integers = nmethod->receiver == NMR_PRESENCE_YES;
    size_t floats = 0;
    const char *at = nmethod->info.signature != NULL ? nmethod->info.signature : "";
    for (at += *at == '('; *at != ')' && *at != '\0'; at += *at != '\0') {
        const char letter = *at;
        at += strspn(at, "[");
        at += *at == 'L' ? strcspn(at, ";") : 0;
        const bool floating = letter == 'F' || letter == 'D';
        const size_t position = floating ? floats++ : integers++;
        if (floating ? place.kind == NMR_OPTO_VECTOR && place.reg == position
                     : place.kind == NMR_OPTO_GPR && position < NMR_COUNT(orders[0]) &&
                           place.reg == order[position]) {
            *type = letter == 'J'   ? NMR_SCOPE_LONG
                    : letter == 'D' ? NMR_SCOPE_DOUBLE
                    : letter == 'F' ? NMR_SCOPE_FLOAT
                                    : NMR_SCOPE_INT;
            return letter != 'L' && letter != '[';
        }
    }
    return false;
}

static bool type_of_result(const nmr_opto_operation *origin, nmr_scope_type *type) {
    if (origin->hole != NULL || origin->operand_count == 0 ||
        origin->mnemonic == ZYDIS_MNEMONIC_CALL || origin->mnemonic == ZYDIS_MNEMONIC_POP) {
        return false;
    }
    const nmr_text name = nmr_text_of(ZydisMnemonicGetString(origin->mnemonic));
    if (origin->operands[0].kind == NMR_OPTO_VECTOR) {
        const bool wide = nmr_text_ends_with(name, "sd") || nmr_text_ends_with(name, "pd") ||
                          origin->mnemonic == ZYDIS_MNEMONIC_MOVQ;
        *type = wide ? NMR_SCOPE_DOUBLE : NMR_SCOPE_FLOAT;
        return true;
    }
    bool wide = origin->operands[0].size == sizeof(uint64_t);
    for (size_t i = 0; i < NMR_COUNT(long_remarks); i++) {
        wide |= nmr_text_matches(origin->remark, long_remarks[i]);
    }
    *type = wide ? NMR_SCOPE_LONG : NMR_SCOPE_INT;
    return !nmr_contains(origin->remark, "ptr") || nmr_contains(origin->remark, "ptr -> ");
}

/* A long or double is followed by a dead slot. Any other value is 32 bits, whatever made it. */
static void find_type(const site *s, nmr_scope_value *value, bool has_room) {
    static const nmr_opto_operand_kind kinds[] = {
        [NMR_LOCATION_GPR] = NMR_OPTO_GPR,
        [NMR_LOCATION_VECTOR] = NMR_OPTO_VECTOR,
        [NMR_LOCATION_STACK] = NMR_OPTO_MEMORY,
    };
    const nmr_location location = value->location;
    nmr_opto_operand place = {
        .kind = kinds[location.kind],
        .reg = location.kind == NMR_LOCATION_STACK ? NMR_RSP : (uint8_t)location.index,
        .value = location.index,
    };
    const nmr_opto_operation *origin = nmr_opto_origin(s->assembly, s->operation, &place);
    const bool known = origin != NULL ? type_of_result(origin, &value->type)
                                      : type_of_parameter(s, place, &value->type);
    if (!has_room && (!known || value->type != NMR_SCOPE_FLOAT)) {
        value->type = NMR_SCOPE_INT;
    } else if (!known) {
        *value = (nmr_scope_value){.kind = NMR_SCOPE_OPAQUE};
    }
}

static bool read_values(const site *s, nmr_text text, const char *prefix,
                        nmr_scope_values *values) {
    while (nmr_skip_past(&text, prefix)) {
        uint64_t index = 0;
        if (!nmr_text_take_digits(&text, 10, &index) || index != values->count ||
            !nmr_text_take(&text, "]=") || !NMR_PUSH(s->arena, *values, parse_value(s, text))) {
            return false;
        }
    }
    for (size_t i = 0; i < values->count; i++) {
        nmr_scope_value *value = &values->items[i];
        if (value->kind == NMR_SCOPE_LOCATION && !type_by_oop_map(s, value)) {
            find_type(s, value, i + 1 < values->count && value[1].kind == NMR_SCOPE_DEAD);
        }
    }
    return true;
}

/* Each is `# pkg.Class::name @ bci:7 (line 9) L[0]=_ STK[0]=RBP`. */
static bool read_frames(const site *s, nmr_text text) {
    static const char at_bci[] = " @ bci:";
    nmr_text before;
    while (nmr_take_until(&text, at_bci, &before)) {
        nmr_scope_frame frame = {.has_values = true};
        frame.method =
            nmr_text_copy(s->arena, nmr_text_tail(before, nmr_find_last(before, " ") + 1));
        nmr_text slots = nmr_text_head(text, nmr_text_find(text, at_bci));
        slots = nmr_text_head(slots, nmr_text_find(slots, "# ScObj"));
        if (!nmr_take_int32(&slots, &frame.bci) ||
            (nmr_text_take(&slots, " (line ") && !nmr_take_int32(&slots, &frame.line)) ||
            !read_values(s, slots, " L[", &frame.locals) ||
            !read_values(s, slots, " STK[", &frame.stack) ||
            !NMR_PUSH(s->arena, s->operation->frames, frame)) {
            return false;
        }
    }
    return true;
}

void nmr_opto_read_safepoints(nmr_opto_assembly *assembly) {
    for (size_t i = 0; i < assembly->operations.count; i++) {
        const site s = {assembly, &assembly->draft->nmethod->arena, &assembly->operations.items[i]};
        nmr_text rest = s.operation->safepoint;
        nmr_text frames;
        if (rest.length > 0 && !(nmr_take_until(&rest, "# OopMap", &frames) &&
                                 read_oop_map(&s, rest) && read_frames(&s, frames))) {
            nmr_draft_defect(assembly->draft, assembly->nodes.items[s.operation->node].line,
                             "the frames or oop map of a safepoint are damaged");
        }
    }
}
