/*
 * What C2's OptoAssembly adds to real code: the names of blocks, fields and traps, and the types of
 * constants in scopes. It is read word by word, so its line breaks do not matter.
 */
#include "loader/read/code/code.h"
#include "loader/read/listing/names.h"
#include "loader/read/listing/parts.h"
#include "loader/read/scan.h"

enum {
    SHORTEST_OFFSET = 3,
    LONGEST_BLOCK_LINE = 1024,
};

/* `L[1]=#0` or `STK[2]=_`. */
typedef struct slot_word {
    size_t frame;
    bool on_stack;
    uint64_t index;
    nmr_text value;
} slot_word;

typedef struct reader {
    nmr_draft *draft;
    nmr_text text;
    uint32_t offset; /* of the node that is being read */
    nmr_field_note field;
    nmr_trap_note trap;
    size_t frame_count;
    NMR_ARRAY(slot_word) slots;
} reader;

static nmr_text peek(nmr_text text) {
    nmr_text word = {.data = text.data};
    (void)nmr_take_token(&text, &word);
    return word;
}

/* A line begins with its offset in hex. Numbers in operands and remarks are told by their place. */
static uint32_t node_offset(const reader *r, nmr_text previous, nmr_text word) {
    nmr_text digits = word;
    uint64_t offset = 0;
    if (word.length < SHORTEST_OFFSET || (word.length > SHORTEST_OFFSET && word.data[0] == '0') ||
        !nmr_text_take_digits(&digits, 16, &offset) || digits.length != 0 || offset < r->offset ||
        offset >= r->draft->nmethod->stub_offset || nmr_text_ends_with(previous, ",") ||
        nmr_text_equals(previous, "Freq:") || nmr_text_equals(peek(r->text), "bytes") ||
        nmr_text_equals(word, "add") || nmr_text_equals(word, "dec") ||
        nmr_text_equals(word, "adc")) {
        return NMR_NO_OFFSET;
    }
    const bool starts =
        r->draft->lengths[offset] > 0 || nmr_hole_at(r->draft->nmethod, (uint32_t)offset) != NULL;
    return starts ? (uint32_t)offset : NMR_NO_OFFSET;
}

static bool is_call(const nmr_instruction *instruction) {
    return instruction->flow == NMR_FLOW_CALL;
}

static bool accesses_object(const nmr_instruction *instruction) {
    const nmr_operand *memory = nmr_memory_operand(instruction);
    return memory != NULL && memory->base != NMR_RSP && memory->base != NMR_R15;
}

/* A node may be many instructions. A note is kept only if exactly one of them can be meant. */
static uint32_t only_instruction(const reader *r, uint32_t end,
                                 bool (*fits)(const nmr_instruction *)) {
    uint32_t found = NMR_NO_OFFSET;
    nmr_instruction instruction;
    for (uint32_t offset = r->offset;
         offset < end && nmr_draft_instruction(r->draft, offset, &instruction);
         offset += instruction.length) {
        if (fits(&instruction)) {
            if (found != NMR_NO_OFFSET) {
                return NMR_NO_OFFSET;
            }
            found = offset;
        }
    }
    return found;
}

static void end_node(reader *r, uint32_t end) {
    nmr_nmethod *nmethod = r->draft->nmethod;
    if (r->field.name != NULL) {
        r->field.offset = only_instruction(r, end, accesses_object);
        if (r->field.offset != NMR_NO_OFFSET) {
            (void)NMR_PUSH(&nmethod->arena, nmethod->field_notes, r->field);
        }
    }
    if (r->trap.reason != NULL && r->trap.action != NULL) {
        r->trap.offset = only_instruction(r, end, is_call);
        if (r->trap.offset != NMR_NO_OFFSET) {
            (void)NMR_PUSH(&nmethod->arena, nmethod->trap_notes, r->trap);
        }
    }
    r->field = (nmr_field_note){0};
    r->trap = (nmr_trap_note){0};
    r->offset = end;
}

/* `pkg/Holder.name`, after `Field:`. */
static void read_field(reader *r) {
    nmr_arena *arena = &r->draft->nmethod->arena;
    nmr_text rest = r->text;
    nmr_text_skip_spaces(&rest);
    (void)nmr_text_take(&rest, "volatile ");
    nmr_text word = peek(rest);
    nmr_text holder;
    if (nmr_take_until(&word, ".", &holder) && holder.length > 0 && word.length > 0) {
        r->field.holder = nmr_java_class_name(arena, holder);
        r->field.name = r->field.holder != NULL ? nmr_text_copy(arena, word) : NULL;
    }
}

/* The `#16` of `[RSI + #16 (8-bit)]`, but not that of an immediate or of a shift. */
static void read_displacement(reader *r, nmr_text word) {
    int32_t displacement = 0;
    if (nmr_text_take(&word, "#") && nmr_take_int32(&word, &displacement)) {
        r->field.displacement = displacement;
    }
}

static void read_quoted(reader *r, nmr_text word, const char *key, const char **value) {
    nmr_text quoted;
    if (nmr_skip_past(&word, key) && nmr_take_until(&word, "'", &quoted)) {
        *value = nmr_text_copy(&r->draft->nmethod->arena, quoted);
    }
}

static void read_block(reader *r, nmr_text word) {
    nmr_nmethod *nmethod = r->draft->nmethod;
    const nmr_text line = {word.data, word.length + r->text.length};
    const size_t count = nmethod->block_notes.count;
    nmr_block_note block;
    if (nmr_parse_block(&nmethod->arena, nmr_text_head(line, LONGEST_BLOCK_LINE), &block)) {
        block.offset = r->offset;
        /* An empty block shares its offset with the next, whose code it is. */
        if (count > 0 && nmethod->block_notes.items[count - 1].offset == r->offset) {
            nmethod->block_notes.count--;
        }
        (void)NMR_PUSH(&nmethod->arena, nmethod->block_notes, block);
    }
}

static void read_slot(reader *r, nmr_text word) {
    slot_word slot = {.frame = r->frame_count - 1, .on_stack = nmr_text_take(&word, "STK[")};
    if (r->frame_count > 0 && (slot.on_stack || nmr_text_take(&word, "L[")) &&
        nmr_text_take_digits(&word, 10, &slot.index) && nmr_text_take(&word, "]=")) {
        slot.value = word;
        (void)NMR_PUSH(&r->draft->scratch, r->slots, slot);
    }
}

/* A constant in a slot that is dead here is the value of a long, one slot late. */
static void type_constant(const nmr_scope *scope, const slot_word *slot) {
    const nmr_scope_frame *frame = &scope->frames.items[slot->frame];
    const nmr_scope_values *values = slot->on_stack ? &frame->stack : &frame->locals;
    if (slot->index >= values->count || values->items[slot->index].kind != NMR_SCOPE_CONSTANT) {
        return;
    }
    if (nmr_text_equals(slot->value, "_")) {
        values->items[slot->index].type = NMR_SCOPE_LONG;
    } else if (nmr_text_ends_with(slot->value, "F")) {
        values->items[slot->index].type = NMR_SCOPE_FLOAT;
    }
}

/* The oop map that ends a safepoint's frames gives its offset. */
static void end_safepoint(reader *r, nmr_text number, bool *typed) {
    const nmr_nmethod *nmethod = r->draft->nmethod;
    int32_t offset = 0;
    const nmr_scope *scope =
        nmr_take_int32(&number, &offset) ? nmr_scope_at(nmethod, (uint32_t)offset) : NULL;
    if (scope != NULL && scope->frames.count == r->frame_count) {
        typed[scope - nmethod->scopes.items] = true;
        for (size_t i = 0; i < r->slots.count; i++) {
            type_constant(scope, &r->slots.items[i]);
        }
    }
    r->frame_count = 0;
    r->slots.count = 0;
}

void nmr_apply_opto(nmr_draft *draft, bool *typed) {
    nmr_nmethod *nmethod = draft->nmethod;
    reader r = {.draft = draft, .text = draft->opto};
    const bool wants_blocks = nmethod->block_notes.count == 0;
    nmr_text word;
    for (nmr_text previous = {0}; nmr_take_token(&r.text, &word); previous = word) {
        const uint32_t offset = node_offset(&r, previous, word);
        nmr_text rest = word;
        if (offset != NMR_NO_OFFSET) {
            end_node(&r, offset);
        } else if (nmr_text_ends_with(word, "Field:") || nmr_text_equals(word, "Field")) {
            read_field(&r);
        } else if (nmr_text_equals(previous, "+")) {
            read_displacement(&r, word);
        } else if (nmr_text_starts_with(word, "bci:")) {
            r.frame_count++;
        } else if (nmr_skip_past(&rest, "off=")) {
            end_safepoint(&r, rest, typed);
        } else if (wants_blocks && word.data[0] == 'B' && nmr_text_ends_with(word, ":")) {
            read_block(&r, word);
        } else {
            read_quoted(&r, word, "reason='", &r.trap.reason);
            read_quoted(&r, word, "action='", &r.trap.action);
            read_slot(&r, word);
        }
    }
    end_node(&r, nmethod->stub_offset);
}
