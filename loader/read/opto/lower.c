/* Turning each node into operations, or into a hole where its text does not tell what it does. */
#include <inttypes.h>
#include <string.h>

#include "loader/read/listing/parts.h"
#include "loader/read/opto/assembly.h"
#include "loader/read/scan.h"

enum {
    LONGEST_QUOTE = 80,
    CALL_SIZE = 5,
    MOST_CLEARED_WORDS = 64,
    /* A prologue's size, with each size of `sub`, when it ends with an unprinted entry barrier. */
    BARRIER_PROLOGUE_SIZE = 26,
    LONG_BARRIER_PROLOGUE_SIZE = 29,
    /* Longer than a lone load or store, with its encoding. */
    SHORTEST_BARRIER = 13,
};

static const struct {
    const char *prefix;
    nmr_relocation_kind kind;
    const char *name; /* instead of what follows the prefix */
} calls[] = {
    {"call,static wrapper for: uncommon_trap", NMR_RELOCATION_RUNTIME_CALL, "UncommonTrapBlob"},
    {.prefix = "call,static wrapper for: ", .kind = NMR_RELOCATION_RUNTIME_CALL},
    {.prefix = "call,static ", .kind = NMR_RELOCATION_STATIC_CALL},
    {.prefix = "call,dynamic ", .kind = NMR_RELOCATION_VIRTUAL_CALL},
    {.prefix = "call,runtime ", .kind = NMR_RELOCATION_RUNTIME_CALL},
    {.prefix = "call_leaf,runtime ", .kind = NMR_RELOCATION_RUNTIME_CALL},
    {.prefix = "call_leaf_nofp,runtime ", .kind = NMR_RELOCATION_RUNTIME_CALL},
    {.prefix = "call_leaf,vector ", .kind = NMR_RELOCATION_RUNTIME_CALL},
};

static const char *const remark_starts[] = {" # ", " #@", " !", " P=", " // ", " No JVM State"};

nmr_opto_operation *nmr_opto_add(nmr_opto_assembly *assembly, ZydisMnemonic mnemonic) {
    const nmr_opto_operation operation = {
        .mnemonic = mnemonic,
        .node = assembly->node,
        .printed_offset = NMR_NO_OFFSET,
        .target = NMR_NO_OPERATION,
        .predecessor = NMR_NO_OPERATION,
    };
    return NMR_PUSH(assembly->scratch, assembly->operations, operation)
               ? &assembly->operations.items[assembly->operations.count - 1]
               : NULL;
}

static nmr_opto_operation *last_operation(const nmr_opto_assembly *assembly) {
    return &assembly->operations.items[assembly->operations.count - 1];
}

static nmr_text take_code(nmr_text *line) {
    size_t end =
        nmr_text_starts_with(*line, "#") || nmr_text_starts_with(*line, "!") ? 0 : line->length;
    for (size_t i = 0; i < NMR_COUNT(remark_starts); i++) {
        const size_t at = nmr_text_find(*line, remark_starts[i]);
        end = at < end ? at : end;
    }
    const nmr_text code = nmr_text_trim(nmr_text_head(*line, end));
    *line = nmr_text_trim(nmr_text_tail(*line, end));
    return nmr_text_ends_with(code, " #") ? nmr_text_head(code, code.length - strlen(" #")) : code;
}

static bool lower_call(nmr_opto_assembly *assembly, nmr_text code) {
    for (size_t i = 0; i < NMR_COUNT(calls); i++) {
        nmr_text name = code;
        nmr_opto_operation *call = nmr_text_take(&name, calls[i].prefix)
                                       ? nmr_opto_add(assembly, ZYDIS_MNEMONIC_CALL)
                                       : NULL;
        if (call != NULL) {
            call->remark = name;
            nmr_opto_aim(assembly, call, calls[i].kind,
                         calls[i].name != NULL ? nmr_text_of(calls[i].name) : name);
            return true;
        }
    }
    return false;
}

static bool accesses_memory(const nmr_opto_operation *operation) {
    return operation->mnemonic != ZYDIS_MNEMONIC_LEA &&
           (operation->operands[0].kind == NMR_OPTO_MEMORY ||
            operation->operands[1].kind == NMR_OPTO_MEMORY ||
            operation->operands[2].kind == NMR_OPTO_MEMORY);
}

/* The check is the first access of the node before it. */
static void mark_null_check(nmr_opto_assembly *assembly) {
    nmr_opto_operation *check = NULL;
    for (nmr_opto_operation *operation = last_operation(assembly);
         operation > assembly->operations.items && !operation->is_block; operation--) {
        if (check != NULL && operation->node != check->node) {
            break;
        }
        if (accesses_memory(operation) || operation->hole != NULL) {
            check = operation;
        } else if (check == NULL && operation->node + 1 < assembly->node) {
            break;
        }
    }
    if (check != NULL) {
        check->checks_null = true;
    }
}

static bool clear_words(nmr_opto_assembly *assembly, nmr_text text) {
    nmr_text operands[NMR_MAX_TERMS];
    int64_t count = 0;
    if (nmr_opto_split_operands(text, operands) != 2 || !nmr_text_take(&operands[1], "#") ||
        !nmr_text_take_integer(&operands[1], &count) || count > MOST_CLEARED_WORDS) {
        return false;
    }
    for (int64_t i = 0; i < count; i++) {
        const char *store = nmr_arena_format(assembly->scratch, "movq [%.*s + #%" PRId64 "], #0",
                                             (int)operands[0].length, operands[0].data, i * 8);
        if (store == NULL || !nmr_opto_lower_plain(assembly, nmr_text_of(store), (nmr_text){0})) {
            return false;
        }
    }
    return true;
}

static bool lower_line(nmr_opto_assembly *assembly, nmr_text line) {
    nmr_text rest = line;
    nmr_text word;
    if (nmr_take_token(&rest, &word) && nmr_text_ends_with(word, ":") && word.data[0] != '#') {
        if (!nmr_opto_lower_sequence(assembly, word, (nmr_text){0})) {
            return false;
        }
        line = nmr_text_trim(rest);
    }
    nmr_text code = take_code(&line);
    if (nmr_text_starts_with(code, "NullCheck ")) {
        mark_null_check(assembly);
        return true;
    }
    if (nmr_text_take(&code, "clear_mem_imm ")) {
        return clear_words(assembly, code);
    }
    return lower_call(assembly, code) || nmr_opto_lower_form(assembly, code, line);
}

static bool lower_sequence(nmr_opto_assembly *assembly, const char *sequence, nmr_text remark) {
    return sequence != NULL && nmr_opto_lower_sequence(assembly, nmr_text_of(sequence), remark);
}

/* G1's store of JDK 24 and later encodes into a register that the text does not name. */
static bool lower_encoding_store(nmr_opto_assembly *assembly, nmr_text text) {
    nmr_text line;
    nmr_text operands[NMR_MAX_TERMS];
    if (!nmr_skip_past(&text, "movl ") || !nmr_take_until(&text, "\n", &line) ||
        nmr_opto_split_operands(take_code(&line), operands) != 2) {
        return false;
    }
    const char *store = nmr_arena_format(assembly->scratch, "movl %.*s, temporary",
                                         (int)operands[0].length, operands[0].data);
    const char *encode =
        nmr_arena_format(assembly->scratch, "movq temporary, %.*s; shrq temporary, oop_shift",
                         (int)operands[1].length, operands[1].data);
    assembly->draft->nmethod->gaps.lacks_barriers = true;
    return lower_sequence(assembly, encode, (nmr_text){0}) && lower_sequence(assembly, store, line);
}

/* Such an access is printed bare, and only its size or its remark shows that there is more. */
static bool hides_barrier(const nmr_opto_node *node) {
    const nmr_text text = node->text;
    const bool is_long = node->size != NMR_NO_OFFSET && node->size >= 2 * SHORTEST_BARRIER;
    return nmr_text_matches(text, "movl [*], * # ptr*") ||
           (nmr_text_matches(text, "movq R*, [*]*") && !nmr_contains(text, "# ") &&
            node->size >= SHORTEST_BARRIER) ||
           (is_long && nmr_contains(text, "[R") && nmr_text_matches(text, "*# *ptr*"));
}

/* `*failed` is the line that could not be read. */
static bool lower_code(nmr_opto_assembly *assembly, const nmr_opto_node *node, nmr_text *failed) {
    nmr_text text = node->text;
    *failed = nmr_text_head(text, nmr_text_find(text, "\n"));
    /* Its text sketches one of several loops, all of which clear rcx words from rdi. */
    if (nmr_text_matches(*failed, "xor* rax, rax # ClearArray*") ||
        nmr_text_matches(*failed, "mov rdi,rax # ClearArray*")) {
        return lower_sequence(assembly, "xorl rax, rax; rep stosq", (nmr_text){0});
    }
    if (nmr_text_matches(*failed, "encode_heap_oop *") && !nmr_contains(*failed, ",")) {
        return lower_encoding_store(assembly, text);
    }
    if (assembly->compact_headers && nmr_contains(text, "Inline cache check")) {
        assembly->failure = "is not what runs with compact headers";
        return false;
    }
    while (nmr_take_until(&text, "\n", failed)) {
        if (!lower_line(assembly, *failed)) {
            return false;
        }
    }
    assembly->draft->nmethod->gaps.lacks_barriers |= hides_barrier(node);
    if (nmr_contains(node->text, "# Create frame") && !nmr_contains(node->text, "disarmed") &&
        (node->size == BARRIER_PROLOGUE_SIZE || node->size == LONG_BARRIER_PROLOGUE_SIZE)) {
        return lower_sequence(assembly, "cmpl [r15 + disarmed_offset], #0; jne #barrier_stub",
                              (nmr_text){0});
    }
    return true;
}

/* The frames and oop map belong to the node's call or poll, and the map's offset places a call. */
static void attach_safepoint(nmr_opto_assembly *assembly, const nmr_opto_node *node) {
    nmr_opto_operation *operation = last_operation(assembly);
    const bool is_call = operation->mnemonic == ZYDIS_MNEMONIC_CALL;
    const bool is_poll = operation->mnemonic == ZYDIS_MNEMONIC_TEST &&
                         nmr_contains(operation->remark, "Safepoint: poll");
    nmr_text rest = node->text;
    int32_t end = 0;
    const bool has_map = nmr_skip_past(&rest, "# OopMap");
    if (has_map && (is_call || is_poll)) {
        operation->safepoint = node->text;
    }
    if (has_map && is_call && nmr_skip_past(&rest, "off=") && nmr_take_int32(&rest, &end) &&
        end >= CALL_SIZE && (uint32_t)end - node->offset <= node->size) {
        operation->printed_offset = (uint32_t)end - CALL_SIZE;
    }
    if (is_poll) {
        operation->has_relocation = true;
        operation->relocation.kind = has_map ? NMR_RELOCATION_POLL : NMR_RELOCATION_POLL_RETURN;
    }
}

static void add_hole(nmr_opto_assembly *assembly, nmr_text line) {
    const nmr_text quote = nmr_text_head(line, LONGEST_QUOTE);
    nmr_opto_operation *hole = nmr_opto_add(assembly, ZYDIS_MNEMONIC_INVALID);
    if (hole != NULL) {
        hole->hole = nmr_arena_format(
            &assembly->draft->nmethod->arena, "the OptoAssembly `%.*s` %s", (int)quote.length,
            quote.data,
            assembly->failure != NULL ? assembly->failure : "does not give the real instructions");
    }
}

/* Blocks are numbered in the order of their code, so a skipped number is a block left out. */
static void check_sequence(nmr_opto_assembly *assembly, const nmr_opto_node *node) {
    nmr_text text = node->text;
    uint64_t number = 0;
    if (!nmr_text_take(&text, "B") || !nmr_text_take_digits(&text, 10, &number) ||
        !nmr_text_take(&text, ":")) {
        return;
    }
    if (number != assembly->last_block + 1) {
        nmr_draft_lack(assembly->draft, node->line, "blocks of the OptoAssembly are left out");
        assembly->failure = "stands for blocks that are left out";
        add_hole(assembly, nmr_text_of("..."));
    }
    assembly->last_block = number;
}

/* False when the node is a hole. */
static bool lower_node(nmr_opto_assembly *assembly, nmr_opto_node *node) {
    nmr_opto_operation *mark = nmr_opto_add(assembly, ZYDIS_MNEMONIC_INVALID);
    const size_t count = assembly->operations.count;
    nmr_text line = nmr_text_head(node->text, nmr_text_find(node->text, "\n"));
    if (mark == NULL) {
        return false;
    }
    mark->printed_offset = node->offset;
    if (nmr_text_matches(line, "B*: *<-*") || nmr_text_matches(line, "N*: *<-*")) {
        mark->is_block = nmr_parse_block(&assembly->draft->nmethod->arena, line, &mark->block);
        node->text = nmr_text_tail(node->text, line.length + 1);
    }
    assembly->failure = NULL;
    if (lower_code(assembly, node, &line)) {
        attach_safepoint(assembly, node);
        return true;
    }
    assembly->operations.count = count;
    if (nmr_text_starts_with(line, "...") || nmr_text_starts_with(line, "\xe2\x80\xa6")) {
        assembly->failure = "stands for lines that are left out";
        nmr_draft_lack(assembly->draft, node->line, "lines of the OptoAssembly are left out");
    }
    add_hole(assembly, line);
    return false;
}

/* The text names the stubs that follow the last block, but does not print them. */
static void add_stubs(nmr_opto_assembly *assembly) {
    const size_t count = assembly->operations.count;
    for (size_t i = 0; i < count; i++) {
        const nmr_text label = assembly->operations.items[i].label;
        const bool is_barrier = nmr_text_equals(label, "#barrier_stub");
        if (!is_barrier && !nmr_text_equals(label, "#safepoint_stub")) {
            continue;
        }
        assembly->operations.items[i].target = (uint32_t)assembly->operations.count;
        const char *stub = is_barrier ? "stub:; call method_entry_barrier; jmp back"
                                      : "stub:; jmp stub:SafepointBlob";
        if (lower_sequence(assembly, stub, (nmr_text){0}) && is_barrier) {
            last_operation(assembly)->target = (uint32_t)i + 1;
        }
    }
}

static bool ends_whole(const nmr_opto_assembly *assembly) {
    const nmr_opto_operation *last = last_operation(assembly);
    while (last > assembly->operations.items && nmr_opto_is_mark(last) && !last->is_block) {
        last--;
    }
    return !nmr_opto_falls_through(last);
}

void nmr_opto_lower(nmr_opto_assembly *assembly) {
    nmr_draft *draft = assembly->draft;
    const size_t count = assembly->nodes.count;
    size_t holes = 0;
    if (count == 0) {
        draft->scratch.failed |= !NMR_PUSH(assembly->scratch, assembly->nodes,
                                           (nmr_opto_node){.line = draft->opto_line, .text = {""}});
    }
    for (size_t i = 0; i < assembly->nodes.count && !draft->scratch.failed; i++) {
        assembly->node = (uint32_t)i;
        check_sequence(assembly, &assembly->nodes.items[i]);
        holes += !lower_node(assembly, &assembly->nodes.items[i]);
    }
    if (draft->scratch.failed) {
        return;
    }
    if (holes > 0 && !nmr_contains(draft->opto, "rbp") && !nmr_contains(draft->opto, "RAX")) {
        nmr_draft_defect(draft, draft->opto_line, "the OptoAssembly is not for x86-64");
    }
    if (!ends_whole(assembly)) {
        nmr_draft_lack(draft, assembly->nodes.items[assembly->node].line,
                       "the OptoAssembly is cut short");
        assembly->failure = "is where the listing is cut short";
        add_hole(assembly, nmr_text_of("..."));
    }
    add_stubs(assembly);
}
