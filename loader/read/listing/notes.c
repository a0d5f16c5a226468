/* The comments beside the code: relocations, oop maps, scopes, implicit checks and blocks. */
#include "emu/cpu.h"
#include "loader/read/listing/names.h"
#include "loader/read/listing/parts.h"
#include "loader/read/scan.h"

/* A name is matched as a prefix, so one that begins another comes after it. */
static const struct {
    const char *name;
    nmr_relocation_kind kind;
    bool named; /* the rest of the note is the relocation's name */
} relocation_notes[] = {
    {"runtime_call", NMR_RELOCATION_RUNTIME_CALL, true},
    {"static_call", NMR_RELOCATION_STATIC_CALL, true},
    {"virtual_call", NMR_RELOCATION_VIRTUAL_CALL, true},
    {"optimized virtual_call", NMR_RELOCATION_OPT_VIRTUAL_CALL, true},
    {"static_stub", NMR_RELOCATION_STATIC_STUB, false},
    {"poll_return", NMR_RELOCATION_POLL_RETURN, false},
    {"poll", NMR_RELOCATION_POLL, false},
    {"oop", NMR_RELOCATION_OOP, false},
    {"metadata", NMR_RELOCATION_METADATA, false},
    {"external_word", NMR_RELOCATION_EXTERNAL_WORD, false},
    {"internal_word", NMR_RELOCATION_INTERNAL_WORD, false},
    {"section_word", NMR_RELOCATION_INTERNAL_WORD, false},
    {"barrier", NMR_RELOCATION_BARRIER, true},
    {"post_call_nop", NMR_RELOCATION_OTHER, false},
    {"no_reloc", NMR_RELOCATION_OTHER, false},
    {"other", NMR_RELOCATION_OTHER, false},
    {"", NMR_RELOCATION_OTHER, false},
};

static const struct {
    const char *name;
    nmr_oop_kind kind;
    bool has_base;
} oop_kinds[] = {
    {"Oop", NMR_OOP_FULL, false},
    {"NarrowOop", NMR_OOP_NARROW, false},
    {"Derived_oop_", NMR_OOP_DERIVED, true},
    {"Callers_", NMR_OOP_CALLEE_SAVED, true},
};

/* `(...)` after `oop` or `metadata`. */
static bool read_constant(nmr_draft *draft, nmr_text text, nmr_relocation *relocation) {
    nmr_arena *arena = &draft->nmethod->arena;
    if (text.length == 0) {
        return true;
    }
    if (!nmr_text_take(&text, "(") || !nmr_text_ends_with(text, ")")) {
        return false;
    }
    text.length--;
    draft->clues |= nmr_text_equals(text, "nullptr") ? NMR_CLUE_NULLPTR : 0;
    /* Before JDK 8, classes, methods and their profiles are objects in the permanent generation. */
    if (nmr_parse_klass(arena, text) != NULL || nmr_text_starts_with(text, "{method}") ||
        nmr_text_starts_with(text, "method data for ")) {
        relocation->kind = NMR_RELOCATION_METADATA;
    }
    if (relocation->kind == NMR_RELOCATION_OOP) {
        if (!nmr_parse_oop(arena, text, &relocation->oop)) {
            relocation->oop.class_name = "java.lang.Object";
        }
        return true;
    }
    relocation->name = nmr_parse_klass(arena, text);
    if (relocation->name != NULL) {
        relocation->kind = NMR_RELOCATION_CLASS;
    } else if (!nmr_is_null(text)) {
        relocation->name = nmr_text_copy(arena, text);
    }
    return true;
}

/* What follows the opening brace. */
static bool read_relocation(nmr_draft *draft, nmr_text text) {
    nmr_nmethod *nmethod = draft->nmethod;
    size_t row = 0;
    while (!nmr_text_take(&text, relocation_notes[row].name)) {
        row++;
    }
    nmr_relocation relocation = {.offset = draft->row, .kind = relocation_notes[row].kind};
    const bool is_constant =
        nmr_text_starts_with(text, "(") &&
        (relocation.kind == NMR_RELOCATION_OOP || relocation.kind == NMR_RELOCATION_METADATA);
    const size_t end = is_constant ? nmr_find_last(text, ")}") : nmr_text_find(text, "}");
    if (end == NMR_NOT_FOUND) {
        /* A character whose low byte is zero ends the JVM's note on a string. */
        relocation.oop.class_name = "java.lang.String";
        return relocation.kind == NMR_RELOCATION_OOP && nmr_text_starts_with(text, "(\"") &&
               nmr_text_ends_with(text, "}") &&
               NMR_PUSH(&nmethod->arena, nmethod->relocations, relocation);
    }
    text = nmr_text_trim(nmr_text_head(text, end + is_constant));
    if (is_constant && !read_constant(draft, text, &relocation)) {
        return false;
    }
    if (relocation_notes[row].named && text.length > 0) {
        relocation.name = nmr_text_copy(&nmethod->arena, text);
    }
    (void)NMR_PUSH(&nmethod->arena, nmethod->relocations, relocation);
    return true;
}

bool nmr_take_location(nmr_text *text, nmr_location *location) {
    if (nmr_text_take(text, "[")) {
        location->kind = NMR_LOCATION_STACK;
        return nmr_take_int32(text, &location->index) && nmr_text_take(text, "]");
    }
    if (nmr_text_take(text, "xmm")) {
        location->kind = NMR_LOCATION_VECTOR;
        return nmr_take_int32(text, &location->index) && location->index >= 0 &&
               location->index < NMR_VECTOR_COUNT;
    }
    for (int32_t gpr = 0; gpr < NMR_GPR_COUNT; gpr++) {
        if (nmr_text_take(text, nmr_gpr_name((nmr_gpr)gpr, sizeof(uint64_t)))) {
            *location = (nmr_location){NMR_LOCATION_GPR, gpr};
            return true;
        }
    }
    return false;
}

bool nmr_take_oop_kind(nmr_text *text, nmr_oop_kind *kind, bool *has_base) {
    for (size_t i = 0; i < NMR_COUNT(oop_kinds); i++) {
        if (nmr_text_take(text, oop_kinds[i].name)) {
            *kind = oop_kinds[i].kind;
            *has_base = oop_kinds[i].has_base;
            return true;
        }
    }
    return false;
}

bool nmr_parse_oop_map_entry(nmr_text word, nmr_oop_map_entry *entry) {
    bool has_base = false;
    return nmr_take_location(&word, &entry->location) && nmr_text_take(&word, "=") &&
           nmr_take_oop_kind(&word, &entry->kind, &has_base) &&
           (!has_base || nmr_take_location(&word, &entry->base)) && word.length == 0;
}

/* What follows `OopMap`. */
static bool read_oop_map(nmr_draft *draft, nmr_text text) {
    nmr_nmethod *nmethod = draft->nmethod;
    nmr_oop_map map = {.offset = draft->row};
    nmr_text entries;
    nmr_text word;
    nmr_text_skip_spaces(&text);
    if (!nmr_text_take(&text, "{") || !nmr_take_until(&text, "}", &entries)) {
        return false;
    }
    while (nmr_take_token(&entries, &word)) {
        nmr_oop_map_entry entry = {0};
        if (nmr_text_starts_with(word, "off=")) {
            continue;
        }
        if (!nmr_parse_oop_map_entry(word, &entry)) {
            return false;
        }
        (void)NMR_PUSH(&nmethod->arena, map.entries, entry);
    }
    (void)NMR_PUSH(&nmethod->arena, nmethod->oop_maps, map);
    return true;
}

/* The scope of the current row, which is added if it has none yet. NULL if it is lost. */
static nmr_scope *row_scope(nmr_draft *draft) {
    nmr_nmethod *nmethod = draft->nmethod;
    const size_t count = nmethod->scopes.count;
    if (draft->row_lost_scope) {
        return NULL;
    }
    if ((count == 0 || nmethod->scopes.items[count - 1].offset != draft->row) &&
        !NMR_PUSH(&nmethod->arena, nmethod->scopes, (nmr_scope){.offset = draft->row})) {
        return NULL;
    }
    return &nmethod->scopes.items[nmethod->scopes.count - 1];
}

/* `getfield x {reexecute=0 rethrow=0 return_oop=0}` */
static bool read_bytecode(nmr_draft *draft, nmr_text text) {
    nmr_arena *arena = &draft->nmethod->arena;
    nmr_scope *scope = row_scope(draft);
    nmr_text bytecode;
    if (scope == NULL || nmr_text_starts_with(text, "synchronization entry")) {
        return true;
    }
    scope->reexecute = nmr_contains(text, "{reexecute=1");
    draft->clues |= nmr_contains(text, "{re") ? 0 : NMR_CLUE_BYTECODE_WITHOUT_FLAGS;
    text = nmr_text_head(text, nmr_text_find(text, "{reexecute="));
    if (nmr_take_token(&text, &bytecode) && bytecode.data[0] != '<') {
        scope->bytecode = nmr_text_copy(arena, bytecode);
        text = nmr_text_trim(text);
        scope->operand = text.length > 0 ? nmr_text_copy(arena, text) : NULL;
    }
    return true;
}

bool nmr_take_scope_frame(nmr_arena *arena, nmr_text *text, nmr_scope_frame *frame) {
    nmr_text rest = *text;
    nmr_text method;
    *frame = (nmr_scope_frame){0};
    if (!nmr_take_until(&rest, "@", &method) || !nmr_contains(method, "::") ||
        !nmr_take_int32(&rest, &frame->bci)) {
        return false;
    }
    *text = rest;
    nmr_text_skip_spaces(&rest);
    if (nmr_text_take(&rest, "(line ")) {
        if (!nmr_take_int32(&rest, &frame->line) || !nmr_text_take(&rest, ")")) {
            return false;
        }
        frame->line = frame->line < 0 ? 0 : frame->line;
        *text = rest;
    }
    frame->method = nmr_text_copy(arena, nmr_text_trim(method));
    return true;
}

static bool read_frame(nmr_draft *draft, nmr_text text) {
    nmr_arena *arena = &draft->nmethod->arena;
    nmr_scope_frame frame;
    nmr_text_skip_spaces(&text);
    const bool reexecute = nmr_text_take(&text, "(reexecute)");
    if (!nmr_take_scope_frame(arena, &text, &frame)) {
        return false;
    }
    nmr_scope *scope = row_scope(draft);
    if (scope != NULL) {
        scope->reexecute |= reexecute && scope->frames.count == 0;
        (void)NMR_PUSH(arena, scope->frames, frame);
    }
    return true;
}

static bool read_implicit_check(nmr_draft *draft, nmr_text text) {
    nmr_nmethod *nmethod = draft->nmethod;
    nmr_implicit_check check = {.offset = draft->row, .target = NMR_NO_OFFSET};
    uint64_t address = 0;
    if (nmr_text_take(&text, "dispatches to ") && nmr_take_hex(&text, &address)) {
        check.target = nmr_draft_offset(draft, address);
        if (check.target == NMR_NO_OFFSET) {
            return false;
        }
        draft->marks[check.target] |= NMR_BYTE_TARGET;
    } else if (!nmr_text_starts_with(text, "deoptimizes")) {
        return false;
    }
    if (nmr_implicit_check_at(nmethod, check.offset) == NULL) {
        (void)NMR_PUSH(&nmethod->arena, nmethod->implicit_checks, check);
    }
    return true;
}

static bool is_block_name(nmr_text word, char letter) {
    uint64_t number = 0;
    return nmr_text_take(&word, (char[]){letter, '\0'}) &&
           nmr_text_take_digits(&word, 10, &number) && word.length == 0;
}

bool nmr_parse_block(nmr_arena *arena, nmr_text text, nmr_block_note *block) {
    nmr_text name;
    nmr_text successors;
    nmr_text word;
    *block = (nmr_block_note){0};
    /* A name in N is the compiler's root, which stands for leaving the method. */
    if (!nmr_take_until(&text, ":", &name) || !is_block_name(nmr_text_trim(name), 'B') ||
        !nmr_take_until(&text, "<-", &successors)) {
        return false;
    }
    block->name = nmr_text_copy(arena, nmr_text_trim(name));
    while (nmr_take_token(&successors, &word)) {
        if (is_block_name(word, 'B')) {
            (void)NMR_PUSH(arena, block->successors, nmr_text_copy(arena, word));
        }
    }
    return true;
}

static const struct {
    const char *prefix;
    bool (*read)(nmr_draft *draft, nmr_text rest);
    uint32_t clue;
    const char *what;
} comment_kinds[] = {
    {"{", read_relocation, 0, "a relocation"},
    {"- ", read_frame, 0, "a scope"},
    {"*", read_bytecode, 0, "a scope"},
    {"ImmutableOopMap ", read_oop_map, 0, "an oop map"},
    {"ImmutableOopMap", read_oop_map, NMR_CLUE_UNSPACED_OOP_MAP, "an oop map"},
    {"OopMap", read_oop_map, NMR_CLUE_MUTABLE_OOP_MAP, "an oop map"},
    {"implicit exception: ", read_implicit_check, 0, "an implicit exception"},
};

void nmr_read_comment(nmr_draft *draft, nmr_text comment) {
    /* After a short bytecode, the first frame stays on the same line. */
    const size_t frame = nmr_text_find(comment, "; - ");
    if (nmr_text_starts_with(comment, "*") && frame != NMR_NOT_FOUND) {
        nmr_read_comment(draft, nmr_text_head(comment, frame));
        comment = nmr_text_tail(comment, frame + 1);
    }
    if (nmr_text_take(&comment, ";")) {
        nmr_block_note block;
        if (nmr_parse_block(&draft->nmethod->arena, comment, &block)) {
            draft->pending_block = block;
            draft->has_pending_block = true;
        }
        return;
    }
    comment = nmr_text_trim(comment);
    for (size_t i = 0; i < NMR_COUNT(comment_kinds) && draft->row != NMR_NO_OFFSET; i++) {
        if (nmr_text_take(&comment, comment_kinds[i].prefix)) {
            draft->clues |= comment_kinds[i].clue;
            /* The stub code has no note that a run needs, and is no part of being complete. */
            if (!comment_kinds[i].read(draft, comment) &&
                draft->row < draft->nmethod->stub_offset) {
                nmr_draft_defect(draft, draft->line, "the note of %s at +0x%x is damaged",
                                 comment_kinds[i].what, draft->row);
            }
            return;
        }
    }
}
