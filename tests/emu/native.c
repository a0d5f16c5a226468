/* Entering test code with every register set, and coming back through a signal handler. */
#include "tests/emu/native.h"

#if defined(__x86_64__) && defined(__linux__)

#include <cpuid.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arena.h"

enum {
    DATA_PAGES = NATIVE_DATA / NMR_PAGE_SIZE * NMR_PAGE_SIZE,
    SIGNAL_STACK_SIZE = 1 << 17,
};

/* Shared with the assembly below, which has no register to spare for a pointer. */
nmr_cpu native_cpu;
uint64_t native_host_rsp;
uint64_t native_width;
uint32_t native_host_mxcsr;
void native_enter(void);
void native_leave(void);

static uint8_t *code;
static uint8_t *data_pages;
static volatile sig_atomic_t last_signal;

_Static_assert(offsetof(nmr_cpu, rip) == 128 && offsetof(nmr_cpu, rflags) == 136 &&
                   offsetof(nmr_cpu, vector) == 144 && offsetof(nmr_cpu, mask) == 2192 &&
                   offsetof(nmr_cpu, mxcsr) == 2256,
               "the assembly knows the layout");

// clang-format off
__asm__(
    ".macro transfer op, reg, offset, load\n"
    "  .if \\load\n"
    "    \\op native_cpu+\\offset(%rip), %\\reg\n"
    "  .else\n"
    "    \\op %\\reg, native_cpu+\\offset(%rip)\n"
    "  .endif\n"
    ".endm\n"
    ".macro vectors load\n"
    "  cmpq $32, native_width(%rip); je 1f; ja 2f\n"
    "  .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
    "    transfer movdqu, xmm\\n, 144+64*\\n, \\load\n"
    "  .endr\n"
    "  jmp 3f\n"
    "1:\n"
    "  .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
    "    transfer vmovdqu, ymm\\n, 144+64*\\n, \\load\n"
    "  .endr\n"
    "  jmp 3f\n"
    "2:\n"
    "  .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"
           "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
    "    transfer vmovdqu64, zmm\\n, 144+64*\\n, \\load\n"
    "  .endr\n"
    "  .irp n,0,1,2,3,4,5,6,7\n"
    "    transfer kmovq, k\\n, 2192+8*\\n, \\load\n"
    "  .endr\n"
    "3:\n"
    ".endm\n"
    ".pushsection .text\n"
    "native_enter:\n"
    "  push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
    "  mov %rsp, native_host_rsp(%rip)\n"
    "  vectors 1\n"
    "  stmxcsr native_host_mxcsr(%rip); ldmxcsr native_cpu+2256(%rip)\n"
    "  pushq native_cpu+136(%rip); popfq\n"
    "  .set slot, 0\n"
    "  .irp reg,rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15\n"
    "    mov native_cpu+slot(%rip), %\\reg\n"
    "    .set slot, slot+8\n"
    "  .endr\n"
    "  jmp *native_cpu+128(%rip)\n"
    "native_leave:\n"
    "  cld\n"
    "  mov native_host_rsp(%rip), %rsp\n"
    "  vectors 0\n"
    "  stmxcsr native_cpu+2256(%rip); ldmxcsr native_host_mxcsr(%rip)\n"
    "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
    "  ret\n"
    ".popsection\n");
// clang-format on

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)info;
    struct sigcontext *saved = (struct sigcontext *)&((ucontext_t *)context)->uc_mcontext;
    const uint64_t gprs[NMR_GPR_COUNT] = {
        saved->rax, saved->rcx, saved->rdx, saved->rbx, saved->rsp, saved->rbp,
        saved->rsi, saved->rdi, saved->r8,  saved->r9,  saved->r10, saved->r11,
        saved->r12, saved->r13, saved->r14, saved->r15,
    };
    memcpy(native_cpu.gpr, gprs, sizeof(gprs));
    native_cpu.rip = saved->rip - (number == SIGTRAP);
    native_cpu.rflags = saved->eflags & (NMR_STATUS_FLAGS | NMR_FLAG_DIRECTION);
    last_signal = number;
    saved->rip = (uintptr_t)native_leave;
}

static uint8_t *map_at(uintptr_t address, size_t size, int protection) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the guest and the host must agree on addresses
    void *mapped = mmap((void *)address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return (uintptr_t)mapped == address ? mapped : NULL;
}

bool native_open(void) {
    static uint8_t signal_stack[SIGNAL_STACK_SIZE];
    native_width = 16;
    if (native_has(ZYDIS_ISA_EXT_AVX)) {
        native_width = native_has(ZYDIS_ISA_EXT_AVX512EVEX) ? 64 : 32;
    }
    if (code == NULL) {
        code = map_at(NATIVE_CODE, NATIVE_CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC);
        data_pages = map_at(DATA_PAGES, (size_t)2 * NMR_PAGE_SIZE, PROT_READ | PROT_WRITE);
    }
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof(signal_stack)};
    return code != NULL && data_pages != NULL && sigaltstack(&stack, NULL) == 0;
}

typedef enum cpuid_word {
    BASIC_ECX,
    EXTENDED_ECX,
    STRUCTURED_EBX,
    STRUCTURED_ECX,
    STRUCTURED_1_EAX,
    CPUID_WORD_COUNT,
} cpuid_word;

/* Asked once: under a hypervisor cpuid is slow. */
static bool cpuid_has(cpuid_word word, unsigned bit) {
    static unsigned words[CPUID_WORD_COUNT];
    unsigned unused = 0;
    if (words[BASIC_ECX] == 0) {
        __get_cpuid(1, &unused, &unused, &words[BASIC_ECX], &unused);
        __get_cpuid(0x80000001, &unused, &unused, &words[EXTENDED_ECX], &unused);
        __get_cpuid_count(7, 0, &unused, &words[STRUCTURED_EBX], &words[STRUCTURED_ECX], &unused);
        __get_cpuid_count(7, 1, &words[STRUCTURED_1_EAX], &unused, &unused, &unused);
    }
    return (words[word] & bit) != 0;
}

/* By a part of the name of Zydis's instruction set. An instruction needs every row that fits. */
static const struct {
    const char *name;
    cpuid_word word;
    unsigned bit;
} FEATURES[] = {
    {"SSSE3", BASIC_ECX, bit_SSSE3},
    {"FMA", BASIC_ECX, bit_FMA},
    {"F16C", BASIC_ECX, bit_F16C},
    {"AES", BASIC_ECX, bit_AES},
    {"PCLMULQDQ", BASIC_ECX, bit_PCLMUL},
    {"MOVBE", BASIC_ECX, bit_MOVBE},
    {"LZCNT", EXTENDED_ECX, bit_LZCNT},
    {"ADOX", STRUCTURED_EBX, bit_ADX},
    {"SHA", STRUCTURED_EBX, bit_SHA},
    {"AVX512CD", STRUCTURED_EBX, bit_AVX512CD},
    {"IFMA", STRUCTURED_EBX, bit_AVX512IFMA},
    {"VAES", STRUCTURED_ECX, bit_VAES},
    {"VPCLMULQDQ", STRUCTURED_ECX, bit_VPCLMULQDQ},
    {"GFNI", STRUCTURED_ECX, bit_GFNI},
    {"VBMI", STRUCTURED_ECX, bit_AVX512VBMI},
    {"VBMI2", STRUCTURED_ECX, bit_AVX512VBMI2},
    {"BITALG", STRUCTURED_ECX, bit_AVX512BITALG},
    {"VPOPCNTDQ", STRUCTURED_ECX, bit_AVX512VPOPCNTDQ},
    {"AVX512_VNNI", STRUCTURED_ECX, bit_AVX512VNNI},
    {"AVX_VNNI", STRUCTURED_1_EAX, bit_AVXVNNI},
};

bool native_runs(const ZydisDecodedInstruction *decoded) {
    const char *set = ZydisISASetGetString(decoded->meta.isa_set);
    for (size_t i = 0; i < NMR_COUNT(FEATURES); i++) {
        if (!cpuid_has(FEATURES[i].word, FEATURES[i].bit) &&
            strstr(set, FEATURES[i].name) != NULL) {
            return false;
        }
    }
    return native_has(decoded->meta.isa_ext) &&
           (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX ||
            native_has(ZYDIS_ISA_EXT_AVX512EVEX));
}

bool native_has(ZydisISAExt extension) {
    switch (extension) {
    case ZYDIS_ISA_EXT_SSE4:
        return __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
    case ZYDIS_ISA_EXT_AVX:
    case ZYDIS_ISA_EXT_AVXAES:
        return __builtin_cpu_supports("avx");
    case ZYDIS_ISA_EXT_AVX2:
    case ZYDIS_ISA_EXT_AVX2GATHER:
        return __builtin_cpu_supports("avx2");
    case ZYDIS_ISA_EXT_BMI1:
        return __builtin_cpu_supports("bmi");
    case ZYDIS_ISA_EXT_BMI2:
        return __builtin_cpu_supports("bmi2");
    case ZYDIS_ISA_EXT_AVX512EVEX:
    case ZYDIS_ISA_EXT_AVX512VEX:
        return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq");
    default:
        return true;
    }
}

size_t native_vector_size(void) {
    return native_width;
}

uint8_t *native_bytes(uint64_t address) {
    return address < DATA_PAGES ? code + (address - NATIVE_CODE)
                                : data_pages + (address - DATA_PAGES);
}

/* The handlers are in place only while test code runs, so a crash of the product stays a crash. */
nmr_stop_kind native_run(test_state *state) {
    static const int SIGNALS[] = {SIGTRAP, SIGSEGV, SIGFPE, SIGILL};
    struct sigaction handler = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction previous[NMR_COUNT(SIGNALS)];
    for (size_t i = 0; i < NMR_COUNT(SIGNALS); i++) {
        sigaction(SIGNALS[i], &handler, &previous[i]);
    }
    native_cpu = state->cpu;
    memcpy(native_bytes(NATIVE_DATA), state->data, NATIVE_DATA_SIZE);
    native_enter();
    memcpy(state->data, native_bytes(NATIVE_DATA), NATIVE_DATA_SIZE);
    state->cpu = native_cpu;
    for (size_t i = 0; i < NMR_COUNT(SIGNALS); i++) {
        sigaction(SIGNALS[i], &previous[i], NULL);
    }
    switch (last_signal) {
    case SIGTRAP:
        return NMR_STOP_HALT;
    case SIGFPE:
        return NMR_STOP_DIVIDE;
    case SIGSEGV:
        return state->cpu.rip >= DATA_PAGES ? NMR_STOP_LEFT_CODE : NMR_STOP_PROTECTION;
    default:
        return NMR_STOP_UNDECODABLE;
    }
}

#else

bool native_open(void) {
    return false;
}

bool native_has(ZydisISAExt extension) {
    (void)extension;
    return false;
}

bool native_runs(const ZydisDecodedInstruction *decoded) {
    (void)decoded;
    return false;
}

size_t native_vector_size(void) {
    return 0;
}

uint8_t *native_bytes(uint64_t address) {
    (void)address;
    return NULL;
}

nmr_stop_kind native_run(test_state *state) {
    (void)state;
    return NMR_STOP_FAILED;
}

#endif
