/*
 * Every supported form against the host CPU, alone and in programs. NMREPLAY_LONG=1 draws more,
 * and NMREPLAY_FORMS keeps to the rows whose family or mnemonic contains its text.
 */
#include "tests/unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "emu/disassemble.h"
#include "tests/emu/float_sample.h"
#include "tests/emu/twin.h"

enum {
    SLOT_COUNT = NATIVE_CODE_SIZE / SLOT_SIZE,
    STATES_PER_SAMPLE = 3,
    REDRAWS = 20,
    PROGRAMS_PER_ROUND = 3000,
    PROGRAM_LENGTH = 24,
    LONG_ROUNDS = 12,
    MAX_REPORTS = 20,
    BUDGET = 1000,
    INT3 = 0xcc,
};

/* The operand classes, by position, in which a row of the tables was met. */
typedef struct evidence {
    const nmr_form *form;
    uint32_t drawn[NMR_MAX_OPERANDS];
    bool selected;
    bool lacks_twin; /* in some encoding that only a host with AVX-512 runs */
    size_t legacy_draws;
    size_t draws;
    size_t comparisons;
} evidence;

typedef struct bench {
    nmr_arena arena;
    uint64_t seed;
    size_t rounds;
    nmr_memory *memory;
    nmr_machine *machine;
    size_t slots_used;
    uint8_t marks[SLOT_SIZE];
    const test_state *input;
    bool filled[NATIVE_DATA_SIZE];
    NMR_ARRAY(evidence) rows;
    nmr_map row_of_form; /* to its index plus one */
    size_t comparisons;
    size_t through_twins;
    size_t without_host;
    size_t mismatches;
} bench;

/* The machine's memory gets only the bytes that it asks for, so a wrong access gives a wrong value.
 */
static void fill(bench *self, uint64_t address, size_t size) {
    for (uint64_t at = address - NATIVE_DATA; size-- > 0 && at < NATIVE_DATA_SIZE; at++) {
        if (!self->filled[at]) {
            nmr_memory_store(self->memory, NATIVE_DATA + at, 1, self->input->data[at]);
            self->filled[at] = true;
        }
    }
}

static nmr_verdict on_access(void *context, const nmr_instruction *instruction,
                             const nmr_access *access) {
    (void)instruction;
    fill(context, access->address, access->size);
    return NMR_VERDICT_PROCEED;
}

/* Looking at the registers, or editing nothing, must not disturb a program. */
static nmr_verdict on_before(void *context, const nmr_instruction *instruction) {
    (void)instruction;
    bench *self = context;
    uint64_t choice = random_below(&self->seed, 8);
    if (choice == 0) {
        nmr_machine_cpu(self->machine);
    } else if (choice == 1) {
        nmr_machine_edit_cpu(self->machine);
    }
    return NMR_VERDICT_PROCEED;
}

static nmr_stop_kind emulate(bench *self, const test_state *input, size_t known_bytes,
                             test_state *output) {
    nmr_machine_client client = {.before = on_before, .access = on_access, .context = self};
    self->input = input;
    memset(self->filled, 0, sizeof(self->filled));
    nmr_memory_reset(self->memory);
    fill(self, NATIVE_DATA, known_bytes);
    nmr_machine_reset(self->machine);
    *nmr_machine_edit_cpu(self->machine) = input->cpu;
    nmr_stop stop = nmr_machine_run(self->machine, &client, BUDGET);
    output->cpu = *nmr_machine_cpu(self->machine);
    nmr_memory_read(self->memory, NATIVE_DATA, output->data, NATIVE_DATA_SIZE);
    for (size_t i = 0; i < NATIVE_DATA_SIZE; i++) {
        output->data[i] = self->filled[i] ? output->data[i] : input->data[i];
    }
    return stop.kind;
}

/* The entry of a fresh slot. */
static uint64_t take_slot(bench *self) {
    if (self->machine == NULL || self->slots_used == SLOT_COUNT) {
        nmr_error error;
        nmr_machine_free(self->machine);
        nmr_memory_free(self->memory);
        self->memory = nmr_memory_new(NMR_DEFAULT_MEMORY_LIMIT);
        self->machine = nmr_machine_new(NULL, self->memory, &error);
        assert_non_null(self->machine);
        memset(native_bytes(NATIVE_CODE), INT3, NATIVE_CODE_SIZE);
        self->slots_used = 0;
    }
    return NATIVE_CODE + SLOT_SIZE * self->slots_used++ + SLOT_ENTRY;
}

/* Half of the time the machine gets no int3 around the code, and has to leave it instead. */
static void load(bench *self, uint64_t entry, size_t length) {
    nmr_error error;
    bool whole = random_below(&self->seed, 2) == 0;
    uint64_t start = whole ? entry - SLOT_ENTRY : entry;
    assert_true(nmr_machine_add_code(self->machine, start, native_bytes(start),
                                     whole ? SLOT_SIZE : length, self->marks, &error));
}

/* A misaligned SHA operand faults by the Intel manual, which the machine follows; not on AMD. */
static bool vendors_disagree(const sample *tested, const nmr_cpu *cpu) {
    const nmr_operand *memory = nmr_memory_operand(&tested->instruction);
    return tested->decoded.meta.isa_ext == ZYDIS_ISA_EXT_SHA && memory != NULL &&
           nmr_operand_address(memory, cpu) % memory->size != 0;
}

static void report(uint64_t entry, size_t length, const test_state *states[3]) {
    nmr_disassembler *disassembler = nmr_disassembler_new(true);
    char text[NMR_DISASSEMBLY_SIZE];
    for (size_t at = 0, size = 1; at < length && size > 0; at += size) {
        const uint8_t *bytes = native_bytes(entry + at);
        size = nmr_disassemble(disassembler, bytes, length - at, entry + at, text);
        for (size_t i = 0; i < size; i++) {
            printf("%02x", bytes[i]);
        }
        printf("  %s\n", text);
    }
    nmr_disassembler_free(disassembler);
    for (size_t at = 0; at < sizeof(test_state); at += 8) {
        uint64_t words[3];
        for (size_t i = 0; i < 3; i++) {
            memcpy(&words[i], (const uint8_t *)states[i] + at, 8);
        }
        if (words[1] != words[2]) {
            printf("    state+%zu: was %" PRIx64 ", host %" PRIx64 ", machine %" PRIx64 "\n", at,
                   words[0], words[1], words[2]);
        }
    }
}

static nmr_stop_kind arrival(nmr_stop_kind kind) {
    return kind == NMR_STOP_LEFT_CODE ? NMR_STOP_HALT : kind;
}

static void compare(bench *self, size_t length, const test_state *input, test_state *expected,
                    nmr_stop_kind expected_kind, uint64_t undefined_flags) {
    test_state actual;
    nmr_stop_kind kind = emulate(self, input, 0, &actual);
    actual.cpu.rflags &= ~undefined_flags;
    expected->cpu.rflags &= ~undefined_flags;
    self->comparisons++;
    if ((arrival(kind) != arrival(expected_kind) ||
         memcmp(&actual, expected, sizeof(actual)) != 0) &&
        self->mismatches++ < MAX_REPORTS) {
        printf("mismatch: the host stops with kind %d and the machine with %d\n", expected_kind,
               kind);
        report(input->cpu.rip, length, (const test_state *[]){input, expected, &actual});
    }
}

static uint64_t undefined_flags(const sample *tested) {
    ZydisMnemonic mnemonic = tested->instruction.mnemonic;
    bool may_shift_out = (mnemonic == ZYDIS_MNEMONIC_SHL || mnemonic == ZYDIS_MNEMONIC_SHR) &&
                         tested->instruction.operand_size < 4;
    return tested->decoded.cpu_flags->undefined | (may_shift_out ? NMR_FLAG_CARRY : 0);
}

/* The lanes that the host lacks follow the manual: VEX and EVEX clear them in what they write. */
static void complete_upper_lanes(const nmr_instruction *instruction, nmr_cpu *cpu) {
    size_t size = native_vector_size();
    uint32_t written =
        instruction->mnemonic == ZYDIS_MNEMONIC_VZEROUPPER ? 0xffff : instruction->vectors_written;
    for (size_t i = 0; i < NMR_VECTOR_COUNT; i++) {
        if (instruction->encoding != NMR_ENCODING_LEGACY && (written >> i & 1) != 0) {
            memset(cpu->vector[i].u8 + size, 0, NMR_VECTOR_SIZE - size);
        }
    }
}

/*
 * False when the host can run neither the sample nor a twin of it. The machine then stands in, with
 * all of the data in its memory, which checks only that the form declares every byte that it uses.
 */
static bool predict(bench *self, const sample *tested, const test_state *input,
                    test_state *expected, nmr_stop_kind *kind) {
    const nmr_instruction *instruction = &tested->instruction;
    *expected = *input;
    if (native_runs(&tested->decoded)) {
        *kind = native_run(expected);
        if (*kind == NMR_STOP_HALT) {
            complete_upper_lanes(instruction, &expected->cpu);
        }
        return true;
    }
    if (twin_run(tested, instruction->address + SLOT_SIZE / 2, expected, kind)) {
        self->through_twins++;
        return true;
    }
    self->without_host++;
    *kind = emulate(self, input, NATIVE_DATA_SIZE, expected);
    return false;
}

/* Whether the host had a say. */
static bool compare_sample(bench *self, sample *tested) {
    const nmr_instruction *instruction = &tested->instruction;
    uint64_t entry = take_slot(self);
    bool by_host = true;
    sample_place(&self->seed, tested, entry);
    memcpy(native_bytes(entry), tested->bytes, instruction->length);
    load(self, entry, instruction->length);
    for (size_t i = 0; i < STATES_PER_SAMPLE && by_host; i++) {
        test_state input;
        sample_state(&self->seed, &input);
        sample_fit_state(&self->seed, tested, &input);
        sample_fit_floats(&self->seed, tested, &input);
        if (vendors_disagree(tested, &input.cpu)) {
            continue;
        }
        test_state expected;
        nmr_stop_kind kind = NMR_STOP_FAILED;
        by_host = predict(self, tested, &input, &expected, &kind);
        compare(self, instruction->length, &input, &expected, kind, undefined_flags(tested));
    }
    return by_host;
}

static evidence *row_of(const bench *self, const sample *drawn) {
    return &self->rows.items[nmr_map_get(&self->row_of_form, (uintptr_t)drawn->form) - 1];
}

/* A vector row names all widths at once, and leaves it to the decoder to say which exist. */
static bool is_vector_row(const nmr_form *form) {
    return ((form->operands[0] | form->operands[1]) & (NMR_V_ANY | NMR_OPMASK)) != 0;
}

static bool is_selected(const nmr_form_family *family, const nmr_form *form) {
    const char *wanted = getenv("NMREPLAY_FORMS");
    return wanted == NULL || strstr(family->name, wanted) != NULL ||
           strstr(ZydisMnemonicGetString(form->mnemonic), wanted) != NULL;
}

static void note(bench *self, const sample *tested, bool compared) {
    evidence *row = row_of(self, tested);
    ZydisISAExt extension = tested->decoded.meta.isa_ext;
    bool is_avx512 =
        tested->instruction.encoding == NMR_ENCODING_EVEX || extension == ZYDIS_ISA_EXT_AVX512VEX;
    row->lacks_twin |= is_avx512 && !twin_exists(tested);
    row->legacy_draws += tested->instruction.mnemonic == tested->form->legacy;
    row->draws++;
    row->comparisons += compared;
    for (size_t i = 0; i < tested->instruction.operand_count; i++) {
        uint32_t class = nmr_operand_class(&tested->instruction.operands[i]);
        row->drawn[i] |= class;
    }
}

static bool has_new_class(const bench *self, const sample *drawn) {
    for (size_t i = 0; i < drawn->instruction.operand_count; i++) {
        if ((row_of(self, drawn)->drawn[i] & nmr_operand_class(&drawn->instruction.operands[i])) ==
            0) {
            return true;
        }
    }
    return false;
}

/* Some classes need a rare prefix, so a supported opcode is drawn again in search of them. */
static void compare_combination(bench *self, size_t combination) {
    sample drawn;
    if (!sample_draw(&self->seed, combination, &drawn) || !row_of(self, &drawn)->selected) {
        return;
    }
    note(self, &drawn, compare_sample(self, &drawn));
    for (size_t i = 0; i < REDRAWS; i++) {
        if (sample_draw(&self->seed, combination, &drawn) && has_new_class(self, &drawn)) {
            note(self, &drawn, compare_sample(self, &drawn));
        }
    }
}

static bool was_drawn_fully(const evidence *row) {
    const nmr_form *form = row->form;
    return row->draws > 0 && (form->legacy == ZYDIS_MNEMONIC_INVALID || row->legacy_draws > 0) &&
           (is_vector_row(form) || memcmp(row->drawn, form->operands, sizeof(row->drawn)) == 0);
}

static void every_row_has_the_evidence_that_it_declares(const bench *self) {
    size_t missed = 0;
    for (size_t i = 0; i < self->rows.count; i++) {
        const evidence *row = &self->rows.items[i];
        const char *name = ZydisMnemonicGetString(row->form->mnemonic);
        if (!row->selected) {
            continue;
        }
        if (!was_drawn_fully(row)) {
            printf("a row for %s allows operands that were never drawn\n", name);
            missed++;
        } else if (row->lacks_twin && (row->form->traits & NMR_TRAIT_NO_TWIN) == 0) {
            printf("a row for %s has no VEX twin, and does not say so\n", name);
            missed++;
        } else if (row->comparisons < row->draws) {
            printf("skipped, since the host lacks it: %s%s\n",
                   row->comparisons > 0 ? "some encodings of " : "", name);
        }
    }
    assert_int_equal(missed, 0);
}

static void every_supported_form_does_what_the_host_does(void **state) {
    bench *self = *state;
    if (!native_open()) {
        skip();
    }
    for (size_t i = 0; i < self->rounds * sample_space(); i++) {
        compare_combination(self, i % sample_space());
    }
    printf("%zu rows, %zu comparisons with the host, of which %zu through VEX twins\n",
           self->rows.count, self->comparisons - self->without_host, self->through_twins);
    assert_int_equal(self->mismatches, 0);
    every_row_has_the_evidence_that_it_declares(self);
}

static bool fits_in_program(const sample *drawn, uint64_t undefined) {
    const nmr_instruction *instruction = &drawn->instruction;
    const nmr_operand *memory = nmr_memory_operand(instruction);
    return (instruction->flow == NMR_FLOW_NEXT || instruction->flow == NMR_FLOW_BRANCH) &&
           native_runs(&drawn->decoded) && !instruction->string && drawn->form->declare == NULL &&
           drawn->form->refuse == NULL &&
           (drawn->form->traits & (NMR_TRAIT_DIVIDES | NMR_TRAIT_ALIGNED)) == 0 &&
           (memory == NULL ||
            (memory->index == NMR_NO_REGISTER &&
             (memory->size != 16 || instruction->encoding != NMR_ENCODING_LEGACY))) &&
           (drawn->decoded.cpu_flags->tested & undefined) == 0;
}

/* Appends the sample, after a move that aims its base register. A branch goes to its own end. */
static uint64_t append(bench *self, sample *drawn, uint64_t at) {
    const nmr_operand *memory = nmr_memory_operand(&drawn->instruction);
    if (memory != NULL && memory->base != NMR_NO_REGISTER) {
        uint64_t base = sample_data_address(&self->seed) - memory->value;
        *native_bytes(at++) = 0x48 | memory->base >> 3;
        *native_bytes(at++) = 0xb8 | (memory->base & 7);
        memcpy(native_bytes(at), &base, sizeof(base));
        at += sizeof(base);
    }
    sample_place(&self->seed, drawn, at);
    if (drawn->instruction.direct) {
        memset(drawn->bytes + drawn->decoded.raw.imm[0].offset, 0,
               drawn->decoded.raw.imm[0].size / 8);
    }
    memcpy(native_bytes(at), drawn->bytes, drawn->instruction.length);
    return at + drawn->instruction.length;
}

/* A shift by zero keeps the flags, so a shift cannot be counted on to define them. */
static uint64_t undefined_after(const sample *drawn, uint64_t undefined) {
    const ZydisAccessedFlags *flags = drawn->decoded.cpu_flags;
    ZydisInstructionCategory category = drawn->decoded.meta.category;
    if (category != ZYDIS_CATEGORY_SHIFT && category != ZYDIS_CATEGORY_ROTATE) {
        undefined &= ~(uint64_t)(flags->modified | flags->set_0 | flags->set_1);
    }
    return undefined | undefined_flags(drawn);
}

static void compare_program(bench *self, const sample *pool, size_t pool_size) {
    sample program[PROGRAM_LENGTH];
    uint64_t entry = take_slot(self);
    uint64_t end = entry;
    uint64_t undefined = 0;
    for (size_t i = 0; i < PROGRAM_LENGTH; i++) {
        do {
            program[i] = pool[random_below(&self->seed, pool_size)];
        } while (!fits_in_program(&program[i], undefined));
        end = append(self, &program[i], end);
        undefined = undefined_after(&program[i], undefined);
    }
    load(self, entry, end - entry);
    test_state input;
    sample_state(&self->seed, &input);
    input.cpu.rip = entry;
    test_state expected = input;
    nmr_stop_kind kind = native_run(&expected);
    for (size_t i = 0; i < PROGRAM_LENGTH; i++) {
        complete_upper_lanes(&program[i].instruction, &expected.cpu);
    }
    compare(self, end - entry, &input, &expected, kind, undefined);
}

static void registers_and_flags_survive_the_hand_over_between_engine_and_machine(void **state) {
    bench *self = *state;
    if (!native_open() || getenv("NMREPLAY_FORMS") != NULL) {
        skip();
    }
    size_t pool_size = 2000 * self->rounds;
    sample *pool = NMR_NEW_ARRAY(&self->arena, sample, pool_size);
    for (size_t i = 0; i < pool_size;) {
        i += sample_draw(&self->seed, random_below(&self->seed, sample_space()), &pool[i]);
    }
    for (size_t i = 0; i < self->rounds * PROGRAMS_PER_ROUND; i++) {
        compare_program(self, pool, pool_size);
    }
    printf("%zu programs of %d instructions\n", self->comparisons, PROGRAM_LENGTH);
    assert_int_equal(self->mismatches, 0);
}

static int set_up(void **state) {
    const char *is_long = getenv("NMREPLAY_LONG");
    bench *self = calloc(1, sizeof(*self));
    *state = self;
    if (self == NULL) {
        return -1;
    }
    self->rounds = is_long != NULL && strcmp(is_long, "1") == 0 ? LONG_ROUNDS : 1;
    memset(self->marks, 1, sizeof(self->marks));
    const nmr_form_family *family = NULL;
    for (size_t i = 0; (family = nmr_form_family_at(i)) != NULL; i++) {
        for (const nmr_form *form = family->forms; form < family->forms + family->count; form++) {
            NMR_PUSH(&self->arena, self->rows,
                     ((evidence){.form = form, .selected = is_selected(family, form)}));
            nmr_map_put(&self->arena, &self->row_of_form, (uintptr_t)form, self->rows.count);
        }
    }
    return self->arena.failed ? -1 : 0;
}

static int tear_down(void **state) {
    bench *self = *state;
    nmr_machine_free(self->machine);
    nmr_memory_free(self->memory);
    nmr_arena_free(&self->arena);
    free(self);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_supported_form_does_what_the_host_does, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(
            registers_and_flags_survive_the_hand_over_between_engine_and_machine, set_up,
            tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
