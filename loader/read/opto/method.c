/* The method's name, signature and calling convention, from the text before its code. */
#include <string.h>

#include "loader/read/listing/names.h"
#include "loader/read/opto/assembly.h"
#include "loader/read/opto/opto.h"
#include "loader/read/scan.h"

static const struct {
    const char *name;
    const char *descriptor;
} primitives[] = {
    {"bool", "Z"}, {"byte", "B"},  {"char", "C"},   {"short", "S"}, {"int", "I"},
    {"long", "J"}, {"float", "F"}, {"double", "D"}, {"void", "V"},  {"boolean", "Z"},
};

static const char *const qualifiers[] = {
    "narrowoop: ",   "narrowklass: ", "stable:",  "instptr:", "aryptr:",
    "instklassptr:", "aryklassptr:",  "precise ", "klass ",
};

static bool quoted_after(nmr_text text, const char *key, nmr_text *value) {
    return nmr_skip_past(&text, key) && nmr_skip_past(&text, "'") &&
           nmr_take_until(&text, "'", value);
}

static void skip_qualifiers(nmr_text *type) {
    for (size_t before = 0; before != type->length;) {
        before = type->length;
        for (size_t i = 0; i < NMR_COUNT(qualifiers); i++) {
            (void)nmr_text_take(type, qualifiers[i]);
        }
    }
}

/* An array is `int[int:>=0]` as an object, and `[I` or `[int` as a class. */
static bool add_descriptor(nmr_buffer *descriptor, nmr_text type) {
    size_t dimensions = 0;
    type = nmr_text_trim(type);
    for (skip_qualifiers(&type); nmr_text_take(&type, "["); skip_qualifiers(&type)) {
        dimensions++;
    }
    const bool is_class = dimensions > 0;
    for (nmr_text rest = type; !is_class && nmr_skip_past(&rest, "[int:");) {
        dimensions++;
    }
    for (size_t i = 0; i < dimensions; i++) {
        nmr_buffer_add(descriptor, "[");
    }
    nmr_text name = {type.data, 0};
    while (name.length < type.length && strchr(" :[*(", type.data[name.length]) == NULL) {
        name.length++;
    }
    for (size_t i = 0; i < NMR_COUNT(primitives); i++) {
        if (nmr_text_equals(name, primitives[i].name) ||
            (is_class && nmr_text_equals(name, primitives[i].descriptor))) {
            nmr_buffer_add(descriptor, primitives[i].descriptor);
            return true;
        }
    }
    nmr_buffer_format(descriptor, nmr_text_ends_with(name, ";") ? "%.*s" : "L%.*s;",
                      (int)name.length, name.data);
    return name.length > 0 && !nmr_text_equals(name, "rawptr") && !nmr_text_equals(name, "bottom");
}

const char *nmr_opto_class_of(nmr_arena *arena, nmr_text type) {
    nmr_buffer descriptor = {.arena = arena};
    if (!add_descriptor(&descriptor, type)) {
        return NULL;
    }
    nmr_text name = {nmr_buffer_string(&descriptor), descriptor.length};
    if (nmr_text_take(&name, "L")) {
        name = nmr_text_head(name, name.length - 1);
    }
    return nmr_java_class_name(arena, name);
}

/* The last frame before an oop map is the method's own. */
static const char *outermost_frame(nmr_arena *arena, nmr_text listing) {
    nmr_text frames;
    if (!nmr_take_until(&listing, "# OopMap", &frames)) {
        return NULL;
    }
    const size_t end = nmr_find_last(frames, " @ bci:");
    frames = nmr_text_head(frames, end);
    const size_t start = nmr_find_last(frames, "# ");
    return end != NMR_NOT_FOUND && start != NMR_NOT_FOUND
               ? nmr_text_copy(arena, nmr_text_trim(nmr_text_tail(frames, start + 1)))
               : NULL;
}

const char *nmr_opto_method_name(nmr_arena *arena, nmr_text listing) {
    nmr_text holder;
    nmr_text name;
    if (!quoted_after(listing, "- method holder:", &holder) ||
        !quoted_after(listing, "- name:", &name)) {
        return outermost_frame(arena, listing);
    }
    const char *dotted = nmr_java_class_name(arena, holder);
    return dotted != NULL ? nmr_arena_format(arena, "%s::%.*s", dotted, (int)name.length, name.data)
                          : NULL;
}

bool nmr_opto_is_osr(nmr_text listing) {
    return nmr_contains(listing, "( rawptr:BotPTR )") || nmr_contains(listing, "# breakpoint") ||
           nmr_contains(listing, "compile_kind='osr'");
}

/* Takes a parameter of `a, b (x,y):exact *, c ) ...`. False after the last. */
static bool take_parameter(nmr_text *text, nmr_text *parameter) {
    size_t depth = 0;
    for (size_t i = 0; i < text->length; i++) {
        const char c = text->data[i];
        if (depth == 0 && (c == ',' || c == ')')) {
            *parameter = nmr_text_trim(nmr_text_head(*text, i));
            *text = nmr_text_tail(*text, c == ',' ? i + 1 : i);
            return parameter->length > 0;
        }
        depth = c == '(' ? depth + 1 : c == ')' ? depth - 1 : depth;
    }
    return false;
}

/* `# int ( int, long, half )`. It has `int` for every narrower parameter. */
static const char *signature_of_types(nmr_arena *arena, nmr_text preamble, bool has_receiver) {
    const size_t open = nmr_find_last(preamble, " ( ");
    const size_t start = nmr_find_last(nmr_text_head(preamble, open), "#");
    if (open == NMR_NOT_FOUND || start == NMR_NOT_FOUND) {
        return NULL;
    }
    nmr_buffer signature = {.arena = arena};
    nmr_text parameters = nmr_text_tail(preamble, open + strlen(" ("));
    nmr_text parameter;
    nmr_buffer_add(&signature, "(");
    for (bool skip = has_receiver; take_parameter(&parameters, &parameter); skip = false) {
        if (!skip && !nmr_text_equals(parameter, "half") &&
            !add_descriptor(&signature, parameter)) {
            return NULL;
        }
    }
    nmr_buffer_add(&signature, ")");
    nmr_text result = nmr_text_tail(nmr_text_head(preamble, open), start + 1);
    result = nmr_text_head(result, nmr_text_find(result, "/half"));
    result = nmr_text_head(result, nmr_text_find(result, ", half"));
    return add_descriptor(&signature, result) ? nmr_buffer_string(&signature) : NULL;
}

static nmr_presence receiver_of(const nmr_opto_assembly *assembly) {
    nmr_text rest = assembly->preamble;
    nmr_text access;
    if (nmr_skip_past(&rest, "- access:") && nmr_take_until(&rest, "- ", &access)) {
        return nmr_contains(access, "static") ? NMR_PRESENCE_NO : NMR_PRESENCE_YES;
    }
    if (nmr_contains(assembly->draft->opto, "Inline cache check")) {
        return NMR_PRESENCE_YES;
    }
    return assembly->draft->nmethod->info.osr ? NMR_PRESENCE_UNKNOWN : NMR_PRESENCE_NO;
}

/* The first integer argument is in rsi, or on Windows in rdx. A trap's request is one too. */
static uint32_t convention_clue(const nmr_opto_assembly *assembly) {
    nmr_text rest = assembly->preamble;
    nmr_text word;
    while (nmr_skip_past(&rest, "#r") && nmr_take_token(&rest, &word) &&
           nmr_take_token(&rest, &word)) {
        if (nmr_text_starts_with(word, "rsi") || nmr_text_starts_with(word, "rdx")) {
            return word.data[1] == 's' ? NMR_CLUE_FIRST_ARGUMENT_RSI : NMR_CLUE_FIRST_ARGUMENT_RDX;
        }
    }
    uint32_t clue = 0;
    for (size_t i = 0; i < assembly->nodes.count; i++) {
        const nmr_text text = assembly->nodes.items[i].text;
        if (nmr_contains(text, "uncommon_trap") && clue != 0) {
            return clue;
        }
        clue = nmr_text_starts_with(text, "movl RSI, #-")   ? NMR_CLUE_FIRST_ARGUMENT_RSI
               : nmr_text_starts_with(text, "movl RDX, #-") ? NMR_CLUE_FIRST_ARGUMENT_RDX
               : nmr_contains(text, "Freq:")                ? 0
                                                            : clue;
    }
    return 0;
}

void nmr_opto_describe_method(nmr_opto_assembly *assembly) {
    nmr_draft *draft = assembly->draft;
    nmr_nmethod *nmethod = draft->nmethod;
    nmr_text signature;
    nmethod->info.osr |= nmr_opto_is_osr(draft->opto);
    nmethod->receiver = receiver_of(assembly);
    if (quoted_after(assembly->preamble, "- signature:", &signature)) {
        nmethod->info.signature = nmr_text_copy(&nmethod->arena, signature);
    } else if (!nmethod->info.osr) {
        nmethod->info.signature = signature_of_types(&nmethod->arena, assembly->preamble,
                                                     nmethod->receiver == NMR_PRESENCE_YES);
    }
    nmr_text rest = draft->opto;
    int32_t width = 0;
    if (nmr_skip_past(&rest, "# vector width: ") && nmr_take_int32(&rest, &width) && width > 0 &&
        width <= UINT8_MAX && (width & (width - 1)) == 0) {
        assembly->vector_size = (uint8_t)width;
    }
    const uint32_t clue = convention_clue(assembly);
    draft->clues |= clue;
    assembly->windows = clue == NMR_CLUE_FIRST_ARGUMENT_RDX;
    assembly->compact_headers = nmr_contains(draft->opto, "compressed klass ptr, shifted");
}
