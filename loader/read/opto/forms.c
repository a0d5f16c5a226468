/* The lines of OptoAssembly that are not what they look like, and the code that each stands for. */
#include <string.h>

#include "base/buffer.h"
#include "loader/read/opto/assembly.h"
#include "loader/read/scan.h"

/*
 * In an expansion, `$0` is the line's first operand, `$y0` that register as 32 bytes, `$-0` that
 * number negated, and `$[0` that operand without its outer brackets.
 */
typedef struct form {
    const char *code; /* patterns */
    const char *remark;
    const char *expansion;
    const char *in_place; /* instead, when the first two operands are one register */
    const char *failure;
} form;

#define CONVERT(name, convert, compare, move)                                                      \
    {                                                                                              \
        .code = "convert_" name " *",                                                              \
        .expansion = convert " $0, $1; " compare "; jne,s done; subq rsp, #8; " move " [rsp], $1;" \
                             "call " name "_fixup; popq $0; done:"                                 \
    }

/* The first row that matches is taken. */
static const form forms[] = {
    {"", "# stack bang*", .expansion = "movl [rsp - #0x14000], rax"},
    {"", "# breakpoint*", .expansion = "int3"},
    {"", .expansion = ""},
    {"nop", .expansion = ""},
    {"MEMBAR-*", .expansion = ""},
    {"No JVM State Info", .expansion = ""},
    {"stop", .expansion = "call debug64; hlt"},
    {"ud2", .expansion = "hlt"},
    {"jne SharedRuntime::_ic_miss_stub", .expansion = "jne stub:ic_miss_stub"},
    {"jmp rethrow_stub", .expansion = "jmp stub:_rethrow_Java"},
    {"cmpq rsp, poll_offset[r15_thread]", .expansion = "cmpq rsp, [r15 + poll_word]"},
    {"movq rscratch1, poll_offset[r15_thread]*", .expansion = "movq r10, [r15 + poll_page]"},
    {"call #nmethod_entry_barrier_stub", .expansion = "call method_entry_barrier"},

    {"encode_heap_oop* *,*", .expansion = "movq $0, $1; shrq $0, oop_shift"},
    {"decode_heap_oop_not_null *", .expansion = "leaq $0, [r12 + $1 << oop_shift]",
     .in_place = "shlq $0, oop_shift"},
    {"decode_heap_oop *", .expansion = "movq $0, $1; shlq $0, oop_shift"},
    {"encode_*klass_not_null *", .expansion = "movq $0, $1; shrq $0, klass_shift"},
    {"decode_*klass_not_null *", .expansion = "movq $0, $1; shlq $0, klass_shift"},
    {"movl *", "# compressed klass ptr, shifted*", .expansion = "movl $0, $1; shrl $0, #10"},

    {"cdql", .expansion = "cdq"},
    {"cdqq", .expansion = "cqo"},
    {"imulq RDX:RAX, *", .expansion = "imulq $2"},
    {"mulq RDX:RAX, *", .expansion = "mulq $2"},
    {"udivl *", .expansion = "xorl rdx, rdx; divl $2"},
    {"udivq *", .expansion = "xorl rdx, rdx; divq $2"},
    {"umod* *", "*end UDivMod*", .expansion = ""},
    {"umodl *", .expansion = "xorl rdx, rdx; divl $2"},
    {"umodq *", .expansion = "xorl rdx, rdx; divq $2"},
    {"not *", .expansion = "notl $0"},
    {"setcc *", "*emits setne*", .expansion = "setne $0; movzbl $0, $0"},
    {"setcc *", "*emits sete*", .expansion = "sete $0; movzbl $0, $0"},
    {"setcc *", "*emits setlt*", .expansion = "setl $0; movzbl $0, $0"},
    {"rolxl *,*,*", .expansion = "rorxl $0, $1, $-2"},
    {"rolxq *,*,*", .expansion = "rorxq $0, $1, $-2"},
    {"rorxq *,*,*", .expansion = "rorxq $0, $1, $2"},
    {"rorxd *,*,*", .expansion = "rorxl $0, $1, $2"},
    {"rorxq *", .expansion = "rorxq $0, $0, $1"},
    {"rorxd *", .expansion = "rorxl $0, $0, $1"},
    {"bzhiq *", "*immI_Pow2M1*", .expansion = "movl $0, $1; andl $0, $2"},
    {"popcnt *", .failure = "does not say whether it counts an int or a long"},
    {"leaq *, [constant table base*",
     .failure = "begins a jump through a table, which is not printed"},

    {"ADDL [[*", .expansion = "lock addl $[0, $1"},
    {"ADDQ [[*", .expansion = "lock addq $[0, $1"},
    {"XADDL [[*", .expansion = "xaddl $[0, $1"},
    {"XADDQ [[*", .expansion = "xaddq $[0, $1"},
    {"XCHGL *,[[*", .expansion = "xchgl $[1, $0"},
    {"XCHGQ *,[[*", .expansion = "xchgq $[1, $0"},
    {"addl_lock *", .expansion = "lock addl $0, $1"},
    {"addq_lock *", .expansion = "lock addq $0, $1"},
    {"xaddl_lock *", .expansion = "xaddl $0, $1"},
    {"xaddq_lock *", .expansion = "xaddq $0, $1"},
    {"PREFETCHW *", .expansion = "prefetchw $0"},
    {"PREFETCHNTA *", .expansion = "prefetchnta $0"},
    {"PREFETCHT0 *", .expansion = "prefetcht0 $0"},
    {"PREFETCHT2 *", .expansion = "prefetcht2 $0"},

    CONVERT("f2i", "cvttss2sil", "cmpl $0, #0x80000000", "movss"),
    CONVERT("d2i", "cvttsd2sil", "cmpl $0, #0x80000000", "movsd"),
    CONVERT("f2l", "cvttss2siq", "cmpq $0, [0x8000000000000000]", "movss"),
    CONVERT("d2l", "cvttsd2siq", "cmpq $0, [0x8000000000000000]", "movsd"),
    {"andq [rsp], #0xffffff2b", .expansion = "andq [rsp], #-0xd5"},
    {"movd *", "# MoveD2L*", .expansion = "movdq $0, $1"},
    {"movd *", "# MoveL2D*", .expansion = "movdq $0, $1"},
    {"movd *", .expansion = "movdl $0, $1"},
    {"cvtdq2pdl *", .expansion = "cvtdq2pd $0, $1"},
    {"cvtdq2psl *", .expansion = "cvtdq2ps $0, $1"},
    {"vnegatess *", .expansion = "vxorps $0, $1, $2"},
    {"vnegatesd *", .expansion = "vxorpd $0, $1, $2"},
    {"fmass *", .expansion = "vfmadd231ss $2, $0, $1"},
    {"fmasd *", .expansion = "vfmadd231sd $2, $0, $1"},
    {"vinserti128h *", .expansion = "vinserti128 $y0, $y1, $2, #1"},
    {"vinsertf128h *", .expansion = "vinsertf128 $y0, $y1, $2, #1"},
    {"vinserti128_high *", .expansion = "vinserti128 $y0, $y0, $1, #1"},
    {"vinsertf128_high *", .expansion = "vinsertf128 $y0, $y0, $1, #1"},
};

/* What APX's forms with a destination of their own are without their `e`, less the width. */
static const char *const three_operand_stems[] = {
    "add", "sub", "and", "or",  "xor", "imul", "sal", "shl",  "sar",
    "shr", "rol", "ror", "inc", "dec", "neg",  "not", "cmov",
};

static bool add_operand(nmr_buffer *code, char style, nmr_text operand) {
    int64_t number = 0;
    if (style == 'y' && nmr_text_take(&operand, "X")) {
        nmr_buffer_add(code, "Y");
    } else if (style == '[' && nmr_text_take(&operand, "[") && nmr_text_ends_with(operand, "]")) {
        operand.length--;
    } else if (style == '-' && nmr_text_take(&operand, "#") &&
               nmr_text_take_integer(&operand, &number)) {
        nmr_buffer_format(code, "#%u", (uint8_t)(0 - (uint64_t)number));
    } else if (style != '\0') {
        return false;
    }
    nmr_buffer_bytes(code, operand.data, operand.length);
    return true;
}

static bool expand(nmr_opto_assembly *assembly, nmr_text expansion, const nmr_text *operands,
                   size_t count, nmr_text remark) {
    nmr_text step;
    for (bool more = true; more;) {
        more = nmr_take_until(&expansion, ";", &step);
        step = more ? step : expansion;
        nmr_buffer code = {.arena = assembly->scratch};
        nmr_text before;
        while (operands != NULL && nmr_take_until(&step, "$", &before)) {
            const size_t styled = !nmr_is_digit(step.data[0]);
            const size_t index = (size_t)(step.data[styled] - '0');
            nmr_buffer_bytes(&code, before.data, before.length);
            if (index >= count ||
                !add_operand(&code, (char)(styled ? step.data[0] : '\0'), operands[index])) {
                return false;
            }
            step = nmr_text_tail(step, styled + 1);
        }
        nmr_buffer_bytes(&code, step.data, step.length);
        nmr_text text = nmr_text_trim(nmr_text_of(nmr_buffer_string(&code)));
        if (nmr_text_ends_with(text, ":") || nmr_text_starts_with(text, "call ")) {
            const bool is_call = nmr_text_take(&text, "call ");
            nmr_opto_operation *operation =
                nmr_opto_add(assembly, is_call ? ZYDIS_MNEMONIC_CALL : ZYDIS_MNEMONIC_INVALID);
            if (operation != NULL && is_call) {
                nmr_opto_aim(assembly, operation, NMR_RELOCATION_RUNTIME_CALL, text);
            } else if (operation != NULL) {
                operation->label = nmr_text_head(text, text.length - 1);
            }
        } else if (text.length > 0 && !nmr_opto_lower_plain(assembly, text, remark)) {
            return false;
        }
    }
    return true;
}

bool nmr_opto_lower_sequence(nmr_opto_assembly *assembly, nmr_text sequence, nmr_text remark) {
    return expand(assembly, sequence, NULL, 0, remark);
}

static bool same_text(nmr_text first, nmr_text second) {
    return first.length == second.length && memcmp(first.data, second.data, first.length) == 0;
}

/* The letter for the width of an APX form such as `eaddl` or `ecmovqne`; 0 for any other name. */
static char three_operand_width(nmr_text name) {
    for (size_t i = 0; i < NMR_COUNT(three_operand_stems); i++) {
        nmr_text rest = name;
        if (nmr_text_take(&rest, "e") && nmr_text_take(&rest, three_operand_stems[i]) &&
            (nmr_text_starts_with(rest, "l") || nmr_text_starts_with(rest, "q"))) {
            return rest.data[0];
        }
    }
    return 0;
}

/* The destination is not written before the second source is read, as that read may fault. */
static bool lower_three_operand(nmr_opto_assembly *assembly, nmr_text name,
                                const nmr_text *operands, size_t count, nmr_text remark) {
    const char width = three_operand_width(name);
    const nmr_text stem = nmr_text_tail(name, 1);
    const char *rest = count == 3 ? ", $2" : "";
    const char *expansion = NULL;
    if (count == 3 && nmr_text_starts_with(stem, "imul") &&
        nmr_text_starts_with(operands[2], "#")) {
        expansion = nmr_arena_format(assembly->scratch, "imul%c $0, $1, $2", width);
    } else if (same_text(operands[0], operands[1])) {
        expansion =
            nmr_arena_format(assembly->scratch, "%.*s $0%s", (int)stem.length, stem.data, rest);
    } else if (count == 3 &&
               (same_text(operands[0], operands[2]) || nmr_text_starts_with(operands[2], "["))) {
        expansion = nmr_arena_format(assembly->scratch,
                                     "mov%c temporary, $1; %.*s temporary, $2; mov%c $0, temporary",
                                     width, (int)stem.length, stem.data, width);
    } else {
        expansion = nmr_arena_format(assembly->scratch, "mov%c $0, $1; %.*s $0%s", width,
                                     (int)stem.length, stem.data, rest);
    }
    return expansion != NULL && expand(assembly, nmr_text_of(expansion), operands, count, remark);
}

bool nmr_opto_lower_form(nmr_opto_assembly *assembly, nmr_text code, nmr_text remark) {
    /* The compare that leaves NaN to its branch has a word after its operands. */
    if (nmr_text_matches(code, "*ucomis* test")) {
        code = nmr_text_trim(nmr_text_head(code, code.length - strlen("test")));
    }
    nmr_text rest = code;
    nmr_text name = {0};
    nmr_text operands[NMR_MAX_TERMS] = {0};
    (void)nmr_take_token(&rest, &name);
    size_t count = nmr_opto_split_operands(rest, operands);
    count = count <= NMR_MAX_TERMS ? count : 0;
    for (const form *row = forms; row < forms + NMR_COUNT(forms); row++) {
        if (!nmr_text_matches(code, row->code) ||
            (row->remark != NULL && !nmr_text_matches(remark, row->remark))) {
            continue;
        }
        assembly->failure = row->failure;
        const bool in_place =
            row->in_place != NULL && count > 1 && same_text(operands[0], operands[1]);
        return row->failure == NULL &&
               expand(assembly, nmr_text_of(in_place ? row->in_place : row->expansion), operands,
                      count, remark);
    }
    if (three_operand_width(name) != 0 && (count == 2 || count == 3)) {
        return lower_three_operand(assembly, name, operands, count, remark);
    }
    return nmr_text_starts_with(code, "call ") ? nmr_opto_lower_sequence(assembly, code, remark)
                                               : nmr_opto_lower_plain(assembly, code, remark);
}
