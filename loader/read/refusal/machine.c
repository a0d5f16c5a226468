/* Telling which processor a listing is for, which the listing itself seldom says. */
#include "loader/read/refusal/machine.h"

#include <string.h>

#include "loader/read/scan.h"
#include "loader/read/source/shapes.h"

enum {
    CLUE = 1,
    STATEMENT = 2,
    ENOUGH = 2,
    /* Data, and a disassembler that is out of step, can look like anything now and then. */
    FOREIGN_PER_NATIVE = 4,
    LONGEST_WORD = 15,
};

#define REFUSAL(name) "the code is " name ", and only x86-64 can be replayed"

/* Each list has a space before and after every word. */
static const struct {
    const char *refusal;
    const char *names;     /* as hsdis and the JVM's banners have them */
    const char *mnemonics; /* that no other processor here has */
    const char *registers; /* likewise */
} processors[NMR_PROCESSOR_UNKNOWN] = {
    [NMR_PROCESSOR_X86_64] = {NULL, " i386:x86-64 i386:x86-64:intel amd64 x86_64 x86-64 x64 ", "",
                              " rax rbx rcx rdx rsi rdi rbp rsp rip r8d r9d r10d r11d "},
    [NMR_PROCESSOR_X86_32] = {REFUSAL("32-bit x86"), " i386 i386:intel i486 i586 i686 x86 ", "",
                              " esp "},
    [NMR_PROCESSOR_AARCH64] = {REFUSAL("AArch64 (64-bit ARM)"), " aarch64 arm64 ",
                               " stp ldp movk adrp cbz cbnz tbz tbnz ldur stur ldrw strw csel "
                               "b.eq b.ne b.lt b.le b.gt b.ge b.hi b.ls b.cs b.cc b.hs b.lo ",
                               " w0 w1 w2 w3 w4 w8 w10 w11 w12 wzr xzr "},
    [NMR_PROCESSOR_ARM_32] = {REFUSAL("32-bit ARM"), " arm aarch32 ", " movt bx blx ldm stmdb ",
                              ""},
    [NMR_PROCESSOR_RISC_V] = {REFUSAL("RISC-V"), " riscv riscv64 riscv:rv64 ",
                              " auipc jalr sd lui addiw slli ", ""},
    [NMR_PROCESSOR_POWER] = {REFUSAL("PowerPC"), " ppc ppc64 ppc64le powerpc:common64 ",
                             " mflr mtlr mtctr stdu lwz lis cmpwi rldicr ", ""},
    [NMR_PROCESSOR_S390] = {REFUSAL("s390"), " s390 s390x s390:64-bit ",
                            " stg lg lgr lghi brasl basr larl ", ""},
    [NMR_PROCESSOR_LOONGARCH] = {REFUSAL("LoongArch"), " loongarch64 loongarch ",
                                 " ld.d st.d addi.d lu12i.w jirl ", ""},
    [NMR_PROCESSOR_SPARC] = {REFUSAL("SPARC"), " sparc sparcv9 sparc:v9b ",
                             " sethi save restore ldx stx ", ""},
};

/* Bytes in memory order, of the instructions that build and leave a frame. */
static const struct {
    uint32_t bytes;
    uint32_t mask;
    nmr_processor processor;
    bool aligned;
} hex_marks[] = {
    {0x004883ec, 0x00ffffff, NMR_PROCESSOR_X86_64, false}, /* sub rsp */
    {0x004881ec, 0x00ffffff, NMR_PROCESSOR_X86_64, false},
    {0x004883c4, 0x00ffffff, NMR_PROCESSOR_X86_64, false}, /* add rsp */
    {0x48896c24, 0xffffffff, NMR_PROCESSOR_X86_64, false}, /* save rbp */
    {0x55488bec, 0xffffffff, NMR_PROCESSOR_X86_64, false}, /* push rbp; mov rbp, rsp */
    {0xff5583ec, 0xffffffff, NMR_PROCESSOR_X86_32, false}, /* after a bang, push ebp; sub esp */
    {0xff558bec, 0xffffffff, NMR_PROCESSOR_X86_32, false},
    {0x83c4005d, 0xffff00ff, NMR_PROCESSOR_X86_32, false},   /* add esp; pop ebp: see weigh_byte */
    {0x1f2003d5, 0xffffffff, NMR_PROCESSOR_AARCH64, true},   /* nop */
    {0xc0035fd6, 0xffffffff, NMR_PROCESSOR_AARCH64, true},   /* ret */
    {0x00013fd6, 0xffffffff, NMR_PROCESSOR_AARCH64, true},   /* blr x8 */
    {0x00011fd6, 0xffffffff, NMR_PROCESSOR_AARCH64, true},   /* br x8 */
    {0xfd7b00a9, 0xff7f00ff, NMR_PROCESSOR_AARCH64, true},   /* stp or ldp x29, x30 */
    {0x1eff2fe1, 0xffffffff, NMR_PROCESSOR_ARM_32, true},    /* bx lr */
    {0x00482de9, 0xffffffff, NMR_PROCESSOR_ARM_32, true},    /* push {fp, lr} */
    {0x0048bde8, 0xffffffff, NMR_PROCESSOR_ARM_32, true},    /* pop {fp, lr} */
    {0x67800000, 0xffffffff, NMR_PROCESSOR_RISC_V, true},    /* ret */
    {0x130101f0, 0xffff0ff0, NMR_PROCESSOR_RISC_V, true},    /* addi sp, sp, -n */
    {0x2000804e, 0xffffffff, NMR_PROCESSOR_POWER, true},     /* blr */
    {0xa602087c, 0xffff1ffc, NMR_PROCESSOR_POWER, true},     /* mflr */
    {0x2000004c, 0xffffffff, NMR_PROCESSOR_LOONGARCH, true}, /* ret */
    {0x6300ff02, 0xff03ffff, NMR_PROCESSOR_LOONGARCH, true}, /* addi.d sp, sp, -n */
};

/* What stands before the name of a processor, on a line that has the context. */
static const struct {
    const char *context;
    const char *before;
} statements[] = {
    {"[Disassembling for mach='", "mach='"},
    {" VM", " linux-"},
    {" VM", " windows-"},
    {" VM", " bsd-"},
    {" VM", " aix-"},
    {" VM", " solaris-"},
};

static void add(nmr_processor_clues *clues, nmr_processor processor, uint64_t weight,
                uint64_t number) {
    if (clues->weights[processor] == 0) {
        clues->first_lines[processor] = number;
    }
    clues->weights[processor] += weight;
    clues->settled = clues->weights[NMR_PROCESSOR_X86_64] >= ENOUGH &&
                     nmr_likely_processor(clues) == NMR_PROCESSOR_X86_64;
}

static bool is_listed(const char *list, nmr_text word) {
    char spaced[LONGEST_WORD + sizeof("  ")] = {' '};
    if (word.length == 0 || word.length > LONGEST_WORD) {
        return false;
    }
    for (size_t i = 0; i < word.length; i++) {
        spaced[i + 1] = (char)(word.data[i] | ' '); /* lower case */
    }
    spaced[word.length + 1] = ' ';
    return strstr(list, spaced) != NULL;
}

/* Skips to the next run of letters, digits and `others`, and takes it. */
static nmr_text take_word(nmr_text *text, const char *others) {
    size_t start = 0;
    while (start < text->length && !nmr_is_letter_or_digit(text->data[start])) {
        start++;
    }
    size_t end = start;
    while (end < text->length &&
           (nmr_is_letter_or_digit(text->data[end]) || strchr(others, text->data[end]) != NULL)) {
        end++;
    }
    const nmr_text word = nmr_text_tail(nmr_text_head(*text, end), start);
    *text = nmr_text_tail(*text, end);
    return word;
}

static void weigh_statement(nmr_processor_clues *clues, nmr_text line, uint64_t number) {
    for (size_t i = 0; i < NMR_COUNT(statements); i++) {
        nmr_text rest = line;
        if (!nmr_contains(line, statements[i].context) ||
            !nmr_skip_past(&rest, statements[i].before)) {
            continue;
        }
        const nmr_text name = take_word(&rest, ":-");
        for (nmr_processor p = 0; p < NMR_PROCESSOR_UNKNOWN; p++) {
            /* `x86` may be the start of `x86_64`. */
            if (is_listed(processors[p].names, name) && !nmr_text_starts_with(rest, "_")) {
                add(clues, p, STATEMENT, number);
            }
        }
    }
}

/* On x86-64 the JVM names an argument's register by its 64 bits, whatever its type. */
static void weigh_parameter(nmr_processor_clues *clues, nmr_text rest, uint64_t number) {
    const nmr_text place = take_word(&rest, "_");
    if (nmr_text_starts_with(place, "c_rarg")) {
        add(clues, NMR_PROCESSOR_AARCH64, CLUE, number);
    } else if (is_listed(" ecx edx ", place)) {
        add(clues, NMR_PROCESSOR_X86_32, STATEMENT, number);
    } else if (is_listed(processors[NMR_PROCESSOR_X86_64].registers, place)) {
        add(clues, NMR_PROCESSOR_X86_64, STATEMENT, number);
    }
}

static void weigh_byte(nmr_processor_clues *clues, uint64_t byte, bool ends_unit, uint64_t number) {
    const uint32_t before = clues->last_bytes >> 24;
    clues->last_bytes = clues->last_bytes << 8 | (uint32_t)byte;
    for (size_t i = 0; i < NMR_COUNT(hex_marks); i++) {
        /* With a REX prefix before it, an instruction is not 32-bit x86's. */
        if ((clues->last_bytes & hex_marks[i].mask) == hex_marks[i].bytes &&
            (ends_unit || !hex_marks[i].aligned) &&
            !(hex_marks[i].processor == NMR_PROCESSOR_X86_32 && before == 0x48)) {
            add(clues, hex_marks[i].processor, CLUE, number);
        }
    }
}

static void weigh_hex(nmr_processor_clues *clues, nmr_text row, uint64_t number) {
    size_t count = 0;
    for (nmr_text word = take_word(&row, ""); word.length == 4 && !clues->settled;
         word = take_word(&row, "")) {
        uint64_t pair = 0;
        if (!nmr_text_take_digits(&word, 16, &pair) || word.length > 0) {
            return;
        }
        weigh_byte(clues, pair >> 8, false, number);
        weigh_byte(clues, pair & 0xff, ++count % 2 == 0, number);
    }
}

static void weigh_instruction(nmr_processor_clues *clues, nmr_text text, uint64_t number) {
    text = nmr_text_head(text, nmr_text_find(text, ";"));
    const nmr_text mnemonic = take_word(&text, "._");
    if (nmr_text_starts_with(mnemonic, "push") && nmr_contains(text, "ebp")) {
        add(clues, NMR_PROCESSOR_X86_32, CLUE, number);
    }
    /* An address in 32-bit registers is legal on x86-64, but HotSpot never uses one. */
    if (nmr_contains(text, "(%e") || nmr_contains(text, "[e") || nmr_contains(text, "[E")) {
        add(clues, NMR_PROCESSOR_X86_32, CLUE, number);
    }
    for (nmr_processor p = 0; p < NMR_PROCESSOR_UNKNOWN && !clues->settled; p++) {
        bool shows = is_listed(processors[p].mnemonics, mnemonic);
        for (nmr_text rest = text; !shows && rest.length > 0 && *processors[p].registers != '\0';) {
            shows = is_listed(processors[p].registers, take_word(&rest, "_"));
        }
        if (shows) {
            add(clues, p, CLUE, number);
        }
    }
}

void nmr_weigh_processor(nmr_processor_clues *clues, nmr_text line, uint64_t number) {
    if (clues->settled) {
        return;
    }
    nmr_text rest = nmr_text_trim(line);
    const size_t address = nmr_text_find(rest, "0x");
    if (rest.length == 0 || rest.data[0] == ';') {
        return;
    }
    if (nmr_begins_like(rest, "# this:") || nmr_begins_like(rest, "# parm9:")) {
        (void)nmr_skip_past(&rest, ":");
        weigh_parameter(clues, rest, number);
    } else if (nmr_begins_opto_row(rest)) {
        (void)take_word(&rest, "");
        weigh_instruction(clues, nmr_text_head(rest, nmr_text_find(rest, "# ")), number);
    } else if (nmr_begins_row(nmr_text_tail(rest, address))) {
        rest = nmr_text_tail(rest, address);
        (void)nmr_skip_past(&rest, ":");
        (nmr_begins_like(rest, " \a \a") ? weigh_hex : weigh_instruction)(clues, rest, number);
    } else {
        weigh_statement(clues, rest, number);
    }
}

nmr_processor nmr_likely_processor(const nmr_processor_clues *clues) {
    const uint64_t native = clues->weights[NMR_PROCESSOR_X86_64];
    nmr_processor best = NMR_PROCESSOR_X86_32;
    for (nmr_processor p = best; p < NMR_PROCESSOR_UNKNOWN; p++) {
        best = clues->weights[p] > clues->weights[best] ? p : best;
    }
    if (clues->weights[best] >= ENOUGH && clues->weights[best] > native * FOREIGN_PER_NATIVE) {
        return best;
    }
    return native > 0 ? NMR_PROCESSOR_X86_64 : NMR_PROCESSOR_UNKNOWN;
}

const char *nmr_processor_refusal(nmr_processor processor) {
    return processor == NMR_PROCESSOR_UNKNOWN ? NULL : processors[processor].refusal;
}
