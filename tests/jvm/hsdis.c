/*
 * A disassembler plug-in for HotSpot, on Capstone. Without one, JDK 8 and 11 print no code. The JVM
 * loads it as hsdis-amd64.so, and does the printing itself when told of each instruction.
 */
#include <capstone/capstone.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef void *event_callback(void *stream, const char *event, void *argument);
typedef int printf_callback(void *stream, const char *format, ...);

typedef struct listener {
    event_callback *event;
    void *event_stream;
    printf_callback *print;
    void *print_stream;
} listener;

static void *tell(const listener *jvm, const char *event, uint64_t argument) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the interface passes addresses so. */
    return jvm->event(jvm->event_stream, event, (void *)(uintptr_t)argument);
}

static bool branches_to_address(csh capstone, const cs_insn *instruction) {
    const cs_x86 *x86 = &instruction->detail->x86;
    return (cs_insn_group(capstone, instruction, CS_GRP_JUMP) ||
            cs_insn_group(capstone, instruction, CS_GRP_CALL)) &&
           x86->op_count == 1 && x86->operands[0].type == X86_OP_IMM;
}

/* The JVM prints a branch's target, since it knows the names of some. */
static void print_instruction(const listener *jvm, csh capstone, const cs_insn *instruction) {
    jvm->print(jvm->print_stream, "%-7s ", instruction->mnemonic);
    if (!branches_to_address(capstone, instruction) ||
        tell(jvm, "addr", (uint64_t)instruction->detail->x86.operands[0].imm) == NULL) {
        jvm->print(jvm->print_stream, "%s", instruction->op_str);
    }
}

static uint64_t print_all(const listener *jvm, csh capstone, const uint8_t *bytes, uint64_t address,
                          uint64_t end, bool newline) {
    cs_insn *instruction = cs_malloc(capstone);
    size_t left = end - address;
    while (instruction != NULL && left > 0) {
        tell(jvm, "insn", address);
        if (cs_disasm_iter(capstone, &bytes, &left, &address, instruction)) {
            print_instruction(jvm, capstone, instruction);
        } else {
            jvm->print(jvm->print_stream, ".byte 0x%x", *bytes++);
            address++;
            left--;
        }
        tell(jvm, "/insn", address);
        if (newline) {
            jvm->print(jvm->print_stream, "\n");
        }
    }
    if (instruction != NULL) {
        cs_free(instruction, 1);
    }
    return address;
}

/* The option `intel` chooses that syntax. */
void *decode_instructions_virtual(uintptr_t start, uintptr_t end, const uint8_t *bytes,
                                  uintptr_t length, event_callback *event, void *event_stream,
                                  printf_callback *print, void *print_stream, const char *options,
                                  int newline) {
    const listener jvm = {event, event_stream, print, print_stream};
    const bool intel = options != NULL && strstr(options, "intel") != NULL;
    csh capstone = 0;
    if (length < end - start || cs_open(CS_ARCH_X86, CS_MODE_64, &capstone) != CS_ERR_OK) {
        return NULL;
    }
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    cs_option(capstone, CS_OPT_SYNTAX, intel ? CS_OPT_SYNTAX_INTEL : CS_OPT_SYNTAX_ATT);
    tell(&jvm, "mach", (uintptr_t) "i386:x86-64");
    const uint64_t reached = print_all(&jvm, capstone, bytes, start, end, newline != 0);
    cs_close(&capstone);
    return (void *)(bytes + (reached - start));
}

/* JDK 7's form. */
void *decode_instructions(const uint8_t *start, const uint8_t *end, event_callback *event,
                          void *event_stream, printf_callback *print, void *print_stream,
                          const char *options) {
    return decode_instructions_virtual((uintptr_t)start, (uintptr_t)end, start,
                                       (uintptr_t)(end - start), event, event_stream, print,
                                       print_stream, options, true);
}
