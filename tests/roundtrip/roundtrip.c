/*
 * Checks that the [MachCode] bytes of some logs, once disassembled, read back as equivalent code.
 * Usage: roundtrip [-e N] [-d DIALECT] LOG...
 *   -e N        takes every Nth nmethod, and any other with a form of instruction not yet taken
 *   -d DIALECT  uses this dialect alone
 * The status is 1 if any instruction is wrong or lost, and 2 if the check cannot be made.
 */
#include "tests/roundtrip/roundtrip.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/map.h"
#include "emu/instruction.h"

enum {
    EXIT_UNUSABLE = 2,
    MOST_REPORTS = 12,
    NOP = 0x90,
    /* Nops after each nmethod bring a disassembler back in step. */
    PADDING = 16,
};

static const uint64_t batch_address = 0x7f0000000000;

static const dialect dialects[] = {
    {.name = "objdump-att", .command = {"objdump", "-dz", "--no-show-raw-insn"}},
    {.name = "objdump-intel", .command = {"objdump", "-dz", "--no-show-raw-insn", "-Mintel"}},
    {.name = "llvm-att", .command = {"llvm-objdump", "-d", "-z", "--no-show-raw-insn"}},
    {.name = "llvm-intel",
     .command = {"llvm-objdump", "-d", "-z", "--no-show-raw-insn", "--x86-asm-syntax=intel"}},
    {.name = "capstone-att"},
    {.name = "capstone-intel", .intel = true},
};

typedef struct subject {
    nmr_nmethod *nmethod;
    size_t start; /* in the batch */
} subject;

typedef struct corpus {
    nmr_arena arena;
    NMR_ARRAY(subject) subjects;
    nmr_map forms;
    uint64_t every;
    uint64_t seen;
    batch batch;
} corpus;

typedef struct tally {
    uint64_t equivalent;
    uint64_t excused; /* in a hole, since the text really does not describe them */
    uint64_t faults;
} tally;

/* One nmethod in one dialect. */
typedef struct trial {
    const dialect *dialect;
    const nmr_nmethod *real;
    const nmr_nmethod *read;
    const row **rows; /* the one that starts at each offset, or NULL */
    tally *tally;
} trial;

static bool has_new_form(corpus *all, const nmr_nmethod *nmethod) {
    bool found = false;
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        const uint32_t offset = nmethod->instructions.items[i];
        nmr_instruction instruction;
        if (nmr_decode(nmethod->code + offset, nmethod->info.code_size - offset, 0, &instruction)) {
            uint64_t form = (uint64_t)instruction.mnemonic << 4 | instruction.length;
            for (size_t j = 0; j < instruction.operand_count; j++) {
                form = nmr_mix(form) + instruction.operands[j].kind;
                form = nmr_mix(form) + instruction.operands[j].size;
            }
            found |= nmr_map_get(&all->forms, form) == 0;
            (void)nmr_map_put(&all->arena, &all->forms, form, 1);
        }
    }
    return found;
}

static bool add_log(corpus *all, const char *path) {
    nmr_error error = {0};
    nmr_program *program = nmr_program_open(path, &error);
    nmr_nmethod *nmethod = NULL;
    bool ok = program != NULL;
    while (ok && (ok = nmr_program_next(program, &nmethod, &error)) && nmethod != NULL) {
        const bool is_due = all->seen++ % all->every == 0;
        const subject next = {nmethod, all->batch.size};
        if (((all->every > 1 && has_new_form(all, nmethod)) || is_due) &&
            nmethod->info.code_size > 0 && NMR_PUSH(&all->arena, all->subjects, next)) {
            all->batch.size += nmethod->info.code_size + PADDING;
        } else {
            nmr_nmethod_free(nmethod);
        }
    }
    nmr_program_close(program);
    if (!ok) {
        fprintf(stderr, "roundtrip: %s\n", error.message);
    }
    return ok;
}

static bool fill_batch(corpus *all) {
    all->batch.address = batch_address;
    all->batch.code = NMR_NEW_ARRAY(&all->arena, uint8_t, all->batch.size);
    if (all->arena.failed || all->subjects.count == 0) {
        return false;
    }
    memset(all->batch.code, NOP, all->batch.size);
    for (size_t i = 0; i < all->subjects.count; i++) {
        const subject *next = &all->subjects.items[i];
        memcpy(all->batch.code + next->start, next->nmethod->code, next->nmethod->info.code_size);
    }
    return true;
}

static void report(const trial *work, uint32_t offset, const char *fault) {
    const nmr_nmethod_info *info = &work->real->info;
    const nmr_text text = work->rows[offset] != NULL ? work->rows[offset]->text : nmr_text_of("");
    if (work->tally->faults++ < MOST_REPORTS) {
        printf("%s: %s+0x%" PRIx32 " (%s:%" PRIu64 ") `%.*s`: %s;", work->dialect->name,
               info->method, offset, info->file, info->line, (int)text.length, text.data, fault);
        for (uint32_t i = offset; i < info->code_size && i < offset + NMR_MAX_INSTRUCTION_SIZE;
             i++) {
            printf(" %02x", work->real->code[i]);
        }
        putchar('\n');
    }
}

/* Whether the disassembler began and ended the instruction where it does. LLVM splits off `lock`.
 */
static bool is_described(const trial *work, uint32_t offset, const nmr_instruction *instruction) {
    const uint32_t end = offset + instruction->length;
    const bool is_locked = work->real->code[offset] == 0xf0;
    for (uint32_t inside = offset + 1 + is_locked; inside < end; inside++) {
        if (work->rows[inside] != NULL) {
            return false;
        }
    }
    return work->rows[offset] != NULL &&
           (work->rows[end] != NULL || end == work->real->info.code_size);
}

static bool is_known_misprint(const trial *work, const nmr_hole *hole) {
    return work->dialect->command[0] == NULL &&
           strstr(hole->reason, "Capstone 4 misprints") != NULL;
}

/*
 * A hole is excused from a real hole or an instruction that the disassembler got wrong, up to the
 * next instruction that is read. No hole is excused at a place that a sound branch leads to.
 */
static void judge_real_instructions(const trial *work, const bool *is_target) {
    const nmr_nmethod *real = work->real;
    bool in_doubt = false;
    uint32_t expected = 0;
    for (size_t i = 0; i < real->instructions.count; i++) {
        const uint32_t offset = real->instructions.items[i];
        const uint32_t room = real->info.code_size - offset;
        nmr_instruction instruction;
        (void)nmr_decode(real->code + offset, room, 0, &instruction);
        const nmr_hole *hole = nmr_hole_at(work->read, offset);
        in_doubt = hole != NULL && (((in_doubt || offset != expected) && !is_target[offset]) ||
                                    !is_described(work, offset, &instruction));
        expected = offset + instruction.length;
        if (in_doubt || (hole != NULL && is_known_misprint(work, hole))) {
            work->tally->excused++;
        } else if (hole != NULL) {
            report(work, offset, hole->reason);
        } else if (are_equivalent(real->code + offset, work->read->code + offset, room)) {
            work->tally->equivalent++;
        } else {
            report(work, offset, "reads back as another instruction");
        }
    }
}

/* Where one C1 patch site swallows the next, that one's template reads as the dead code it is. */
static bool is_patch_template(const trial *work, uint32_t offset) {
    const nmr_hole *hole = nmr_hole_at(work->real, offset);
    return hole != NULL && strstr(hole->reason, "template") != NULL &&
           are_equivalent(work->real->code + offset, work->read->code + offset,
                          work->real->info.code_size - offset);
}

static void judge(const trial *work, nmr_arena *arena) {
    const uint32_t size = work->real->info.code_size;
    bool *is_real = NMR_NEW_ARRAY(arena, bool, size);
    bool *is_target = NMR_NEW_ARRAY(arena, bool, size);
    if (arena->failed) {
        return;
    }
    for (size_t i = 0; i < work->real->instructions.count; i++) {
        is_real[work->real->instructions.items[i]] = true;
    }
    for (size_t i = 0; i < work->read->instructions.count; i++) {
        const uint32_t offset = work->read->instructions.items[i];
        nmr_instruction instruction;
        if (!is_real[offset] && !is_patch_template(work, offset)) {
            report(work, offset, "is taken for an instruction, and is none");
        } else if (nmr_decode(work->read->code + offset, size - offset, offset, &instruction) &&
                   instruction.direct && instruction.target < size) {
            is_target[instruction.target] = true;
        }
    }
    judge_real_instructions(work, is_target);
}

static void write_header(nmr_buffer *text, const nmr_nmethod *nmethod, uint64_t address) {
    const uint32_t stub_size = nmethod->info.code_size - nmethod->stub_offset;
    const uint64_t stubs = address + nmethod->stub_offset;
    nmr_buffer_format(text,
                      "Compiled method (c2) 1 1 4 Round::trip (1 bytes)\n"
                      " main code [0x%016" PRIx64 ",0x%016" PRIx64 "] = %" PRIu32 "\n",
                      address, stubs, nmethod->stub_offset);
    if (stub_size > 0) {
        nmr_buffer_format(text, " stub code [0x%016" PRIx64 ",0x%016" PRIx64 "] = %" PRIu32 "\n",
                          stubs, stubs + stub_size, stub_size);
    }
    nmr_buffer_add(text, "[Disassembly]\n");
}

/* Takes the subject's rows from the front of `rest`, and reads them as a listing. */
static bool try_subject(trial work, uint64_t address, rows *rest) {
    nmr_arena arena = {0};
    nmr_buffer text = {.arena = &arena};
    nmr_error error = {0};
    const uint32_t size = work.real->info.code_size;
    work.rows = NMR_NEW_ARRAY(&arena, const row *, size + 1);
    write_header(&text, work.real, address);
    for (; rest->count > 0 && rest->items->address < address + size; rest->items++, rest->count--) {
        const row *next = rest->items;
        if (next->address >= address && work.rows != NULL) {
            work.rows[next->address - address] = next;
            nmr_buffer_format(&text, "  0x%016" PRIx64 ":   %.*s\n", next->address,
                              (int)next->text.length, next->text.data);
        }
    }
    nmr_buffer_add(&text, "[/Disassembly]\n");
    nmr_program *program = nmr_program_open_text("text", text.data, text.length, &error);
    nmr_nmethod *read = NULL;
    const bool ok = program != NULL && nmr_program_next(program, &read, &error) && read != NULL &&
                    read->info.code_size == size && !arena.failed;
    if (ok) {
        work.read = read;
        judge(&work, &arena);
    } else {
        fprintf(stderr, "roundtrip: %s is not read: %s\n", work.real->info.method, error.message);
    }
    nmr_nmethod_free(read);
    nmr_program_close(program);
    nmr_arena_free(&arena);
    return ok;
}

static int try_dialect(const corpus *all, const dialect *dialect) {
    nmr_arena arena = {0};
    rows rest = {0};
    tally counts = {0};
    bool ok = disassemble_batch(dialect, &all->batch, &arena, &rest);
    for (size_t i = 0; ok && i < all->subjects.count; i++) {
        const subject *next = &all->subjects.items[i];
        const trial work = {.dialect = dialect, .real = next->nmethod, .tally = &counts};
        ok = try_subject(work, batch_address + next->start, &rest);
    }
    nmr_arena_free(&arena);
    printf("%s: %" PRIu64 " faults, %" PRIu64 " equivalent and %" PRIu64
           " undescribed instructions in %zu of %" PRIu64 " nmethods\n",
           dialect->name, counts.faults, counts.equivalent, counts.excused, all->subjects.count,
           all->seen);
    return !ok || counts.equivalent == 0 ? EXIT_UNUSABLE : counts.faults > 0;
}

static int try_dialects(const corpus *all, const char *only) {
    int worst = -1;
    for (size_t i = 0; i < NMR_COUNT(dialects); i++) {
        if (only == NULL || strcmp(only, dialects[i].name) == 0) {
            const int status = try_dialect(all, &dialects[i]);
            worst = status > worst ? status : worst;
        }
    }
    return worst >= 0 ? worst : EXIT_UNUSABLE;
}

int main(int argc, char **argv) {
    corpus all = {.every = 1};
    const char *only = NULL;
    bool ok = true;
    for (int option; (option = getopt(argc, argv, "e:d:")) != -1;) {
        only = option == 'd' ? optarg : only;
        all.every = option == 'e' ? strtoull(optarg, NULL, 10) : all.every;
        ok &= option != '?' && all.every > 0;
    }
    if (!ok || optind == argc) {
        fputs("usage: roundtrip [-e N] [-d DIALECT] LOG...\n", stderr);
        return EXIT_UNUSABLE;
    }
    for (int i = optind; ok && i < argc; i++) {
        ok = add_log(&all, argv[i]);
    }
    const int status = ok && fill_batch(&all) ? try_dialects(&all, only) : EXIT_UNUSABLE;
    for (size_t i = 0; i < all.subjects.count; i++) {
        nmr_nmethod_free(all.subjects.items[i].nmethod);
    }
    nmr_arena_free(&all.arena);
    return status;
}
