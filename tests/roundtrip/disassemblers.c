/* Having objdump, llvm-objdump or Capstone turn a batch of code into rows of text. */
#include <capstone.h>
#include <elf.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/roundtrip/roundtrip.h"

extern char **environ;

/* llvm-objdump reads nothing but object files. This one has a section and its name. */
static bool write_object(FILE *file, const batch *batch) {
    const struct object {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        char names[8];
    } object = {
        .header =
            {
                .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                            EV_CURRENT},
                .e_type = ET_EXEC,
                .e_machine = EM_X86_64,
                .e_version = EV_CURRENT,
                .e_shoff = offsetof(struct object, sections),
                .e_ehsize = sizeof(Elf64_Ehdr),
                .e_shentsize = sizeof(Elf64_Shdr),
                .e_shnum = 3,
                .e_shstrndx = 2,
            },
        .sections[1] =
            {
                .sh_name = 1,
                .sh_type = SHT_PROGBITS,
                .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                .sh_addr = batch->address,
                .sh_offset = sizeof(struct object),
                .sh_size = batch->size,
            },
        .sections[2] =
            {
                .sh_type = SHT_STRTAB,
                .sh_offset = offsetof(struct object, names),
                .sh_size = sizeof(object.names),
            },
        .names = "\0.text",
    };
    return fwrite(&object, sizeof(object), 1, file) == 1 &&
           fwrite(batch->code, 1, batch->size, file) == batch->size && fflush(file) == 0;
}

static void read_rows(FILE *output, nmr_arena *arena, rows *result) {
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, output) > 0) {
        nmr_text text = nmr_text_trim(nmr_text_of(line));
        uint64_t address = 0;
        if (nmr_text_take_digits(&text, 16, &address) && nmr_text_take(&text, ":")) {
            const row next = {address, {nmr_text_copy(arena, text), text.length}};
            (void)NMR_PUSH(arena, *result, next);
        }
    }
    free(line);
}

static bool run_program(const dialect *dialect, const char *object, FILE *output) {
    const char *arguments[NMR_COUNT(dialect->command) + 2] = {0};
    size_t count = 0;
    for (; count < NMR_COUNT(dialect->command) && dialect->command[count] != NULL; count++) {
        arguments[count] = dialect->command[count];
    }
    arguments[count] = object;
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int status = 0;
    if (posix_spawn_file_actions_init(&actions) != 0) {
        return false;
    }
    const bool ok =
        posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO) == 0 &&
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ) ==
            0 &&
        waitpid(child, &status, 0) == child && status == 0;
    posix_spawn_file_actions_destroy(&actions);
    return ok;
}

static bool disassemble_by_program(const dialect *dialect, const batch *batch, nmr_arena *arena,
                                   rows *result) {
    FILE *object = tmpfile();
    FILE *output = tmpfile();
    const bool ok =
        object != NULL && output != NULL && write_object(object, batch) &&
        run_program(dialect, nmr_arena_format(arena, "/dev/fd/%d", fileno(object)), output) &&
        fseek(output, 0, SEEK_SET) == 0;
    if (ok) {
        read_rows(output, arena, result);
    }
    if (object != NULL) {
        fclose(object);
    }
    if (output != NULL) {
        fclose(output);
    }
    return ok;
}

/* With the settings and the two tabs of the JDK's Capstone plug-in. */
static bool disassemble_by_capstone(const dialect *dialect, const batch *batch, nmr_arena *arena,
                                    rows *result) {
    csh capstone = 0;
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &capstone) != CS_ERR_OK) {
        return false;
    }
    cs_option(capstone, CS_OPT_SYNTAX, dialect->intel ? CS_OPT_SYNTAX_INTEL : CS_OPT_SYNTAX_ATT);
    cs_option(capstone, CS_OPT_SKIPDATA, CS_OPT_ON);
    cs_insn *instruction = cs_malloc(capstone);
    const uint8_t *code = batch->code;
    size_t size = batch->size;
    uint64_t address = batch->address;
    while (instruction != NULL && cs_disasm_iter(capstone, &code, &size, &address, instruction)) {
        const char *text =
            nmr_arena_format(arena, "%s\t\t%s", instruction->mnemonic, instruction->op_str);
        const row next = {instruction->address, nmr_text_of(text != NULL ? text : "")};
        (void)NMR_PUSH(arena, *result, next);
    }
    if (instruction != NULL) {
        cs_free(instruction, 1);
    }
    cs_close(&capstone);
    return size == 0;
}

bool disassemble_batch(const dialect *dialect, const batch *batch, nmr_arena *arena, rows *result) {
    const bool ok = dialect->command[0] != NULL
                        ? disassemble_by_program(dialect, batch, arena, result)
                        : disassemble_by_capstone(dialect, batch, arena, result);
    if (!ok || arena->failed) {
        fprintf(stderr, "roundtrip: the disassembler for %s failed\n", dialect->name);
    }
    return ok && !arena->failed;
}
