/* The names of the general registers. */
#include "emu/cpu.h"

static const char *const GPR_NAMES[NMR_GPR_COUNT][4] = {
    [NMR_RAX] = {"al", "ax", "eax", "rax"},      [NMR_RCX] = {"cl", "cx", "ecx", "rcx"},
    [NMR_RDX] = {"dl", "dx", "edx", "rdx"},      [NMR_RBX] = {"bl", "bx", "ebx", "rbx"},
    [NMR_RSP] = {"spl", "sp", "esp", "rsp"},     [NMR_RBP] = {"bpl", "bp", "ebp", "rbp"},
    [NMR_RSI] = {"sil", "si", "esi", "rsi"},     [NMR_RDI] = {"dil", "di", "edi", "rdi"},
    [NMR_R8] = {"r8b", "r8w", "r8d", "r8"},      [NMR_R9] = {"r9b", "r9w", "r9d", "r9"},
    [NMR_R10] = {"r10b", "r10w", "r10d", "r10"}, [NMR_R11] = {"r11b", "r11w", "r11d", "r11"},
    [NMR_R12] = {"r12b", "r12w", "r12d", "r12"}, [NMR_R13] = {"r13b", "r13w", "r13d", "r13"},
    [NMR_R14] = {"r14b", "r14w", "r14d", "r14"}, [NMR_R15] = {"r15b", "r15w", "r15d", "r15"},
};

const char *nmr_gpr_name(nmr_gpr gpr, uint32_t size) {
    if (gpr >= NMR_GPR_COUNT) {
        return "none";
    }
    return GPR_NAMES[gpr][(size > 1) + (size > 2) + (size > 4)];
}
