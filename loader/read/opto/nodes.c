/* Cutting OptoAssembly into nodes, whether or not it still has its line breaks. */
#include "loader/read/opto/assembly.h"
#include "loader/read/opto/opto.h"
#include "loader/read/scan.h"

enum {
    SHORTEST_OFFSET = 3,
    LONGEST_OFFSET = 6,
};

static const char first_block[] = "BLOCK HEAD IS JUNK";

/* Words that begin a node's further lines. No remark holds one, as it might `add` or `call`. */
static const char *const line_starts[] = {
    "mov?",
    "mov??",
    "mov???",
    "add?",
    "sub?",
    "cmp?",
    "test?",
    "xor?",
    "and?",
    "neg?",
    "sar?",
    "shr?",
    "shl?",
    "sal?",
    "pushq",
    "popq",
    "pushfq",
    "popfq",
    "cdq?",
    "idiv?",
    "cmov??",
    "nop",
    "cmov???",
    "set?",
    "set??",
    "set???",
    "ja",
    "jne",
    "jge",
    "j?,?",
    "j??,?",
    "vzeroupper",
    "done:",
    "exit:",
    "skip:",
    "normal:",
    "call,dynamic",
    "decode_klass_not_null",
    "decode_heap_oop_not_null",
    "pshufd",
    "punpcklqdq",
    "vinserti128h",
};

typedef struct cutter {
    nmr_opto_assembly *assembly;
    nmr_buffer text; /* of the last node */
    uint64_t line;
} cutter;

bool nmr_opto_take_offset(nmr_text *line, uint32_t *offset) {
    nmr_text rest = *line;
    nmr_text word;
    uint64_t number = 0;
    if (!nmr_take_token(&rest, &word) || word.length < SHORTEST_OFFSET ||
        word.length > LONGEST_OFFSET) {
        return false;
    }
    for (size_t i = 0; i < word.length; i++) {
        if (!nmr_is_hex_digit(word.data[i])) {
            return false;
        }
    }
    /* Two mnemonics are also numbers. A node that starts at one has a mnemonic of its own next. */
    const nmr_text next = nmr_text_trim(rest);
    if ((nmr_text_equals(word, "add") || nmr_text_equals(word, "dec")) &&
        (nmr_text_starts_with(next, "0x") || nmr_text_starts_with(next, "rcx") ||
         nmr_text_starts_with(next, "packed"))) {
        return false;
    }
    (void)nmr_text_take_digits(&word, 16, &number);
    *offset = (uint32_t)number;
    *line = next;
    return true;
}

/* The offset before the name of the block whose head holds `first_block`; or NMR_NOT_FOUND. */
static size_t find_code(nmr_text text) {
    const size_t junk = nmr_text_find(text, first_block);
    if (junk == NMR_NOT_FOUND) {
        return NMR_NOT_FOUND;
    }
    size_t found = NMR_NOT_FOUND;
    nmr_text rest = nmr_text_head(text, junk);
    nmr_text word;
    for (nmr_text previous = {0}; nmr_take_token(&rest, &word); previous = word) {
        uint32_t offset = 0;
        nmr_text number = previous;
        if ((word.data[0] == 'B' || word.data[0] == 'N') && word.length > 2 &&
            nmr_is_digit(word.data[1]) && nmr_text_ends_with(word, ":") &&
            nmr_opto_take_offset(&number, &offset)) {
            found = (size_t)(previous.data - text.data);
        }
    }
    return found;
}

bool nmr_opto_opens(nmr_text line) {
    return find_code(line) != NMR_NOT_FOUND;
}

static void end_node(cutter *c) {
    nmr_opto_assembly *assembly = c->assembly;
    if (assembly->nodes.count > 0) {
        assembly->nodes.items[assembly->nodes.count - 1].text =
            (nmr_text){nmr_buffer_string(&c->text), c->text.length};
    }
    c->text = (nmr_buffer){.arena = assembly->scratch};
}

static void add_line(cutter *c, nmr_text line) {
    nmr_opto_assembly *assembly = c->assembly;
    uint32_t offset = 0;
    const size_t count = assembly->nodes.count;
    /* Lines that are left out make a node of their own, which follows the one before. */
    const bool is_elision = count > 0 && nmr_text_starts_with(nmr_text_trim(line), "...");
    offset = is_elision ? assembly->nodes.items[count - 1].offset : 0;
    if (is_elision || nmr_opto_take_offset(&line, &offset)) {
        end_node(c);
        const nmr_opto_node node = {.offset = offset, .size = NMR_NO_OFFSET, .line = c->line};
        (void)NMR_PUSH(assembly->scratch, assembly->nodes, node);
    }
    line = nmr_text_trim(line);
    if (assembly->nodes.count == 0 || line.length == 0) {
        return;
    }
    nmr_text rest = line;
    int32_t padding = 0;
    if (nmr_text_matches(line, "nop*bytes pad for loops and calls") && nmr_skip_past(&rest, "# ") &&
        nmr_take_int32(&rest, &padding)) {
        assembly->nodes.items[assembly->nodes.count - 1].padding += (uint32_t)padding;
        return;
    }
    nmr_text word;
    for (bool first = true; nmr_take_token(&line, &word); first = false) {
        nmr_buffer_add(&c->text, first ? "" : " ");
        nmr_buffer_bytes(&c->text, word.data, word.length);
    }
    nmr_buffer_add(&c->text, "\n");
}

static bool starts_further_line(nmr_text word) {
    for (size_t i = 0; i < NMR_COUNT(line_starts); i++) {
        const char *pattern = line_starts[i];
        size_t at = 0;
        while (at < word.length && pattern[at] != '\0' &&
               (pattern[at] == '?' || pattern[at] == word.data[at])) {
            at++;
        }
        if (at == word.length && pattern[at] == '\0') {
            return true;
        }
    }
    return false;
}

/* Numbers in operands and remarks are told from offsets by their neighbours. */
static bool starts_node(const cutter *c, nmr_text previous, nmr_text rest) {
    const size_t count = c->assembly->nodes.count;
    const uint32_t last = count > 0 ? c->assembly->nodes.items[count - 1].offset : 0;
    uint32_t offset = 0;
    return nmr_opto_take_offset(&rest, &offset) && offset >= last &&
           !nmr_text_ends_with(previous, ",") && !nmr_text_equals(previous, "Freq:") &&
           !nmr_text_equals(previous, "rsp,") && !nmr_text_starts_with(rest, "bytes");
}

static void add_flattened(cutter *c, nmr_text text) {
    const char *start = text.data;
    size_t words = 0;
    bool has_offset = false;
    nmr_text word;
    for (nmr_text previous = {0}; nmr_take_token(&text, &word); previous = word) {
        const bool is_node =
            starts_node(c, previous, (nmr_text){word.data, word.length + text.length});
        const bool is_first = words == (has_offset ? 1U : 0U) ||
                              nmr_text_equals(previous, "lock") ||
                              nmr_text_equals(previous, "emits") || nmr_text_equals(previous, "+");
        const bool is_operand = nmr_text_equals(previous, "#") && words > 2;
        if (is_node || (!is_first && !is_operand && starts_further_line(word))) {
            add_line(c, (nmr_text){start, (size_t)(word.data - start)});
            start = word.data;
            words = 0;
            has_offset = is_node;
        }
        words++;
    }
    add_line(c, (nmr_text){start, (size_t)(text.data + text.length - start)});
}

static void measure(nmr_opto_assembly *assembly) {
    for (size_t i = 0; i + 1 < assembly->nodes.count; i++) {
        nmr_opto_node *node = &assembly->nodes.items[i];
        const uint32_t room = node[1].offset > node->offset ? node[1].offset - node->offset : 0;
        node->size = nmr_text_starts_with(node[1].text, "...") ? NMR_NO_OFFSET
                     : room > node->padding                    ? room - node->padding
                                                               : 0;
    }
}

static nmr_text take_line(nmr_text *text) {
    nmr_text line = *text;
    if (!nmr_take_until(text, "\n", &line)) {
        *text = nmr_text_tail(*text, text->length);
    }
    return line;
}

void nmr_opto_cut_nodes(nmr_opto_assembly *assembly) {
    const nmr_text whole = assembly->draft->opto;
    nmr_text text = whole;
    cutter c = {assembly, {.arena = assembly->scratch}, assembly->draft->opto_line};
    assembly->preamble = whole;
    bool flattened =
        false; /* where only paragraphs were joined, not each has the head of a block */
    for (bool in_code = false; text.length > 0; c.line++) {
        nmr_text line = take_line(&text);
        const size_t start = in_code ? 0 : find_code(line);
        if (start == NMR_NOT_FOUND) {
            continue;
        }
        line = nmr_text_tail(line, start);
        if (!in_code) {
            assembly->preamble = nmr_text_head(whole, (size_t)(line.data - whole.data));
        }
        in_code = true;
        nmr_text rest = line;
        flattened |= nmr_skip_past(&rest, "Freq:") && nmr_contains(rest, "#");
        if (flattened) {
            add_flattened(&c, nmr_text_head(line, nmr_text_find(line, " -----")));
        } else {
            add_line(&c, line);
        }
    }
    end_node(&c);
    measure(assembly);
}
