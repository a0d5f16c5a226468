/* The lines of OptoAssembly that are one instruction each, and do just what they say. */
#include <string.h>

#include "loader/read/opto/assembly.h"
#include "loader/read/scan.h"

enum {
    XMM_SIZE = 16,
    ZMM_SIZE = 64,
};

/* A mnemonic is taken at its word only if it is listed here. These take a suffix for the width. */
static const char integer_stems[] =
    "mov add adc sub sbb and or xor cmp test neg not inc dec shl sar shr rol ror imul mul idiv div "
    "lea push pop xchg xadd cmpxchg popcnt lzcnt tzcnt bsf bsr bswap andn blsi blsr blsmsk sarx "
    "shlx shrx rorx pext pdep movbe";
static const char shifts[] = "shl sar shr rol ror";
static const char bare_names[] = "ret int3 hlt pause vzeroupper pushfq popfq cdq cqo prefetchw "
                                 "prefetchnta prefetcht0 prefetcht2";

/* Each of these may also have a `v` before it. They work on the low 16 bytes at most. */
static const char scalar_names[] =
    "movss movsd movlpd movaps movapd addss addsd subss subsd mulss mulsd divss divsd sqrtss "
    "sqrtsd "
    "ucomiss ucomisd cvtss2sd cvtsd2ss andps andpd xorps xorpd fmadd231ss fmadd231sd";
/* With a `v`, these are as wide as their remark says. */
static const char packed_names[] =
    "movdqu paddb paddw paddd paddq psubb psubw psubd psubq pmullw pmulld pand por pxor addps "
    "addpd "
    "subps subpd mulps mulpd divps divpd sqrtps sqrtpd pshufd pshuflw punpcklbw punpcklqdq phaddd "
    "cvtdq2ps cvtdq2pd";
static const char packed_shifts[] = "psllw pslld psllq psrlw psrld psrlq psraw psrad";

static const char no_width[] =
    "does not give the width of its vectors; if all have one width, state it in bytes with a line "
    "such as `# vector width: 32` among the remarks before the code";

static const ZydisMnemonic vector_moves[] = {
    [4] = ZYDIS_MNEMONIC_MOVD,
    [8] = ZYDIS_MNEMONIC_MOVQ,
    [16] = ZYDIS_MNEMONIC_MOVDQU,
    [32] = ZYDIS_MNEMONIC_VMOVDQU,
    [ZMM_SIZE] = ZYDIS_MNEMONIC_VMOVDQU32,
};

/* What a name says about its operands: the sizes of a general register or memory, first and later.
 */
typedef struct shape {
    const char *name;
    ZydisMnemonic mnemonic;
    uint8_t first;
    uint8_t later;
    uint8_t vector;
    bool counts; /* the last operand is a shift's count */
} shape;

static const shape own_shapes[] = {
    {.name = "movsbl", ZYDIS_MNEMONIC_MOVSX, 4, 1},
    {.name = "movsbq", ZYDIS_MNEMONIC_MOVSX, 8, 1},
    {.name = "movswl", ZYDIS_MNEMONIC_MOVSX, 4, 2},
    {.name = "movswq", ZYDIS_MNEMONIC_MOVSX, 8, 2},
    {.name = "movslq", ZYDIS_MNEMONIC_MOVSXD, 8, 4},
    {.name = "movzbl", ZYDIS_MNEMONIC_MOVZX, 4, 1},
    {.name = "movzbq", ZYDIS_MNEMONIC_MOVZX, 8, 1},
    {.name = "movzwl", ZYDIS_MNEMONIC_MOVZX, 4, 2},
    {.name = "movzwq", ZYDIS_MNEMONIC_MOVZX, 8, 2},
    {.name = "movdl", ZYDIS_MNEMONIC_MOVD, 4, 4},
    {.name = "movdq", ZYDIS_MNEMONIC_MOVQ, 8, 8},
    {.name = "cvtsi2ssl", ZYDIS_MNEMONIC_CVTSI2SS, 4, 4},
    {.name = "cvtsi2ssq", ZYDIS_MNEMONIC_CVTSI2SS, 8, 8},
    {.name = "cvtsi2sdl", ZYDIS_MNEMONIC_CVTSI2SD, 4, 4},
    {.name = "cvtsi2sdq", ZYDIS_MNEMONIC_CVTSI2SD, 8, 8},
    {.name = "cvttss2sil", ZYDIS_MNEMONIC_CVTTSS2SI, 4, 4},
    {.name = "cvttss2siq", ZYDIS_MNEMONIC_CVTTSS2SI, 8, 4},
    {.name = "cvttsd2sil", ZYDIS_MNEMONIC_CVTTSD2SI, 4, 8},
    {.name = "cvttsd2siq", ZYDIS_MNEMONIC_CVTTSD2SI, 8, 8},
    {.name = "vinserti128", ZYDIS_MNEMONIC_VINSERTI128},
    {.name = "vinsertf128", ZYDIS_MNEMONIC_VINSERTF128},
    {.name = "stosq", ZYDIS_MNEMONIC_STOSQ},
};

/* In the order of their codes, so that a pair differs in its lowest bit. */
static const char *const conditions[] = {
    "o", "no", "b", "nb ae", "z e",  "nz",    "be", "nbe a",
    "s", "ns", "p", "np",    "l lt", "nl ge", "le", "nle g gt",
};

static bool is_listed(const char *list, nmr_text name) {
    nmr_text rest = nmr_text_of(list);
    nmr_text word;
    while (nmr_take_token(&rest, &word)) {
        if (word.length == name.length && memcmp(word.data, name.data, name.length) == 0) {
            return true;
        }
    }
    return false;
}

static ZydisMnemonic named(const nmr_opto_assembly *assembly, nmr_text name) {
    int32_t predicate = 0;
    return nmr_mnemonic_named(&assembly->encoder.vocabulary, name, &predicate);
}

/* C2 negates a condition by writing one more `n` before it. */
static ZydisMnemonic conditional(nmr_opto_assembly *assembly, const char *stem,
                                 nmr_text condition) {
    size_t negated = 0;
    while (nmr_text_take(&condition, "n")) {
        negated ^= 1;
    }
    for (size_t i = 0; i < NMR_COUNT(conditions); i++) {
        if (is_listed(conditions[i], condition)) {
            const char *name = conditions[i ^ negated];
            const char *whole =
                nmr_arena_format(assembly->scratch, "%s%.*s", stem, (int)strcspn(name, " "), name);
            return whole != NULL ? named(assembly, nmr_text_of(whole)) : ZYDIS_MNEMONIC_INVALID;
        }
    }
    return ZYDIS_MNEMONIC_INVALID;
}

static uint8_t size_of_suffix(char letter) {
    return letter == 'b' ? 1 : letter == 'w' ? 2 : letter == 'l' ? 4 : letter == 'q' ? 8 : 0;
}

/* From `(32 bytes)` or `packed8I`; 0 when the remark has neither. */
static uint8_t vector_size(nmr_text remark) {
    static const char lanes[] = "BSSIFLD";
    static const uint8_t lane_sizes[] = {1, 2, 2, 4, 4, 8, 8};
    nmr_text rest = remark;
    uint64_t count = 0;
    if (nmr_skip_past(&rest, "(") && nmr_text_take_digits(&rest, 10, &count) &&
        nmr_text_take(&rest, " bytes")) {
        return count <= ZMM_SIZE ? (uint8_t)count : 0;
    }
    rest = remark;
    if (!(nmr_skip_past(&rest, "packed") || nmr_skip_past(&rest, "replicate")) ||
        !nmr_text_take_digits(&rest, 10, &count) || count > ZMM_SIZE || rest.length == 0) {
        return 0;
    }
    const char *lane = memchr(lanes, rest.data[0], NMR_COUNT(lane_sizes));
    count = lane != NULL ? count * lane_sizes[lane - lanes] : 0;
    return count <= ZMM_SIZE ? (uint8_t)count : 0;
}

static shape vector_shape(nmr_opto_assembly *assembly, nmr_text name, nmr_text remark) {
    nmr_text stem = name;
    const bool wide = nmr_text_take(&stem, "v");
    const bool counts = is_listed(packed_shifts, stem);
    const uint8_t size = vector_size(remark) != 0 ? vector_size(remark) : assembly->vector_size;
    if (is_listed(scalar_names, stem) && !nmr_contains(remark, "packed")) {
        return (shape){.mnemonic = named(assembly, name)};
    }
    if (nmr_text_equals(name, "load_vector") || nmr_text_equals(name, "store_vector")) {
        assembly->failure = no_width;
        return (shape){.mnemonic = vector_moves[size <= ZMM_SIZE ? size : 0],
                       .first = size,
                       .later = size,
                       .vector = size > XMM_SIZE ? size : XMM_SIZE};
    }
    if (!counts && !is_listed(packed_names, stem)) {
        return (shape){0};
    }
    /* A register that is cleared is cleared at every width. */
    if (wide && size == 0 && !(nmr_text_equals(stem, "pxor") && nmr_contains(remark, "zero"))) {
        assembly->failure = no_width;
        return (shape){0};
    }
    const bool unaligned = size == ZMM_SIZE && nmr_text_equals(name, "vmovdqu");
    return (shape){.mnemonic = unaligned ? ZYDIS_MNEMONIC_VMOVDQU32 : named(assembly, name),
                   .vector = wide && size > XMM_SIZE ? size : XMM_SIZE,
                   .counts = counts};
}

static shape shape_of(nmr_opto_assembly *assembly, nmr_text name, nmr_text remark) {
    for (size_t i = 0; i < NMR_COUNT(own_shapes); i++) {
        if (nmr_text_equals(name, own_shapes[i].name)) {
            return own_shapes[i];
        }
    }
    nmr_text stem = nmr_text_head(name, name.length - 1);
    uint8_t size = size_of_suffix(name.data[stem.length]);
    stem = nmr_text_equals(stem, "sal") ? nmr_text_of("shl") : stem;
    if (size != 0 && is_listed(integer_stems, stem)) {
        return (shape){NULL, named(assembly, stem), size, size, .counts = is_listed(shifts, stem)};
    }
    if (is_listed(bare_names, name)) {
        return (shape){.mnemonic = named(assembly, name), .first = 1};
    }
    if (nmr_text_matches(name, "setbn*") || nmr_text_starts_with(name, "set")) {
        const size_t skipped = nmr_text_matches(name, "setbn*") ? strlen("setb") : strlen("set");
        return (shape){.mnemonic = conditional(assembly, "set", nmr_text_tail(name, skipped)),
                       .first = 1};
    }
    if (name.length > strlen("cmov?") && nmr_text_take(&name, "cmov")) {
        const bool width_first = name.data[0] == 'l' || name.data[0] == 'q';
        size = width_first ? size_of_suffix(name.data[0]) : size;
        name = width_first ? nmr_text_tail(name, 1) : nmr_text_head(name, name.length - 1);
        return (shape){.mnemonic = conditional(assembly, "cmov", name), size, size};
    }
    return vector_shape(assembly, name, remark);
}

static bool lower_jump(nmr_opto_assembly *assembly, nmr_text name, nmr_text label) {
    const nmr_text stem = nmr_text_head(name, nmr_text_find(name, ","));
    const ZydisMnemonic mnemonic = nmr_text_equals(stem, "jmp")
                                       ? ZYDIS_MNEMONIC_JMP
                                       : conditional(assembly, "j", nmr_text_tail(stem, 1));
    if (nmr_text_starts_with(label, "[")) {
        assembly->failure = "jumps through a table, which is not printed";
        return false;
    }
    nmr_opto_operation *jump = nmr_opto_add(assembly, mnemonic);
    if (jump == NULL || mnemonic == ZYDIS_MNEMONIC_INVALID || label.length == 0) {
        return false;
    }
    if (nmr_text_take(&label, "stub:")) {
        nmr_opto_aim(assembly, jump, NMR_RELOCATION_RUNTIME_CALL, label);
        return true;
    }
    jump->operand_count = 1;
    jump->operands[0].kind = NMR_OPTO_LABEL;
    jump->label = label;
    jump->is_short = name.length > stem.length && nmr_text_ends_with(name, "s");
    return true;
}

static void size_operands(nmr_opto_operation *operation, const shape *form) {
    for (size_t i = 0; i < operation->operand_count; i++) {
        nmr_opto_operand *operand = &operation->operands[i];
        const bool is_count = form->counts && i > 0 && i + 1 == operation->operand_count;
        if (operand->kind != NMR_OPTO_VECTOR) {
            operand->size = is_count                  ? 1
                            : form->vector > XMM_SIZE ? form->vector
                            : i == 0                  ? form->first
                                                      : form->later;
        } else if (operand->size == 0) {
            operand->size = is_count || form->vector == 0 ? XMM_SIZE : form->vector;
        }
        if (operand->kind == NMR_OPTO_VECTOR && operation->mnemonic == ZYDIS_MNEMONIC_MOV &&
            form->first == sizeof(uint64_t)) {
            operation->mnemonic = ZYDIS_MNEMONIC_MOVQ;
        }
    }
    if (operation->mnemonic == ZYDIS_MNEMONIC_LEA) {
        operation->operands[1].size = sizeof(uint64_t);
    }
}

static bool is_idle_move(const nmr_opto_operation *operation) {
    const nmr_opto_operand *operands = operation->operands;
    return operation->mnemonic == ZYDIS_MNEMONIC_MOV && operands[0].kind == NMR_OPTO_GPR &&
           operands[1].kind == NMR_OPTO_GPR && operands[0].reg == operands[1].reg &&
           operands[0].size == sizeof(uint64_t);
}

bool nmr_opto_lower_plain(nmr_opto_assembly *assembly, nmr_text code, nmr_text remark) {
    const ZydisInstructionAttributes prefixes = nmr_take_prefixes(&code);
    nmr_text name;
    nmr_text texts[NMR_MAX_TERMS];
    if (!nmr_take_token(&code, &name)) {
        return false;
    }
    if (name.data[0] == 'j') {
        return lower_jump(assembly, name, nmr_text_trim(code));
    }
    const shape form = shape_of(assembly, name, remark);
    const size_t count = nmr_opto_split_operands(code, texts);
    nmr_opto_operation *operation = nmr_opto_add(assembly, form.mnemonic);
    if (operation == NULL || form.mnemonic == ZYDIS_MNEMONIC_INVALID || count > NMR_MAX_TERMS) {
        return false;
    }
    const bool atomic =
        form.mnemonic == ZYDIS_MNEMONIC_CMPXCHG || form.mnemonic == ZYDIS_MNEMONIC_XADD;
    operation->prefixes = prefixes | (atomic ? ZYDIS_ATTRIB_HAS_LOCK : 0);
    operation->remark = remark;
    operation->operand_count = (uint8_t)count;
    for (size_t i = 0; i < count; i++) {
        if (!nmr_opto_parse_operand(assembly, texts[i], operation, &operation->operands[i])) {
            return false;
        }
    }
    size_operands(operation, &form);
    assembly->operations.count -= is_idle_move(operation);
    return true;
}
