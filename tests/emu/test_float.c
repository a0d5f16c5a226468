/*
 * Floating point that a host without AVX-512 cannot confirm, and what is refused. The model follows
 * Intel's definitions, and leaves the arithmetic to the host's long double.
 */
#include "tests/unit.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "emu/vector/float_lanes.h"
#include "tests/emu/float_sample.h"
#include "tests/emu/rig.h"

enum {
    POOL_SIZE = 16384,
    STATES_PER_SAMPLE = 100,
    EVEX_B = 0x10,
    EVEX_LENGTH_SHIFT = 5,
};

typedef struct bench {
    uint64_t seed;
    nmr_memory *memory;
    size_t count;
    sample pool[POOL_SIZE]; /* of the EVEX forms that work on floating point */
} bench;

typedef struct lane_type {
    const char *name;
    uint32_t size;
    enum {
        REAL,
        SIGNED,
        UNSIGNED
    } kind;
} lane_type;

/* What a mnemonic's spelling says. */
typedef struct model {
    lane_type from;
    lane_type to;
    bool scalar;
    bool truncates;
    uint8_t immediate;
    unsigned mode;
    uint64_t raised;
    uint64_t (*lane)(struct model *self, uint64_t value);
} model;

static const int HOST_MODES[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};

static long double real_of(uint64_t bits, uint32_t size) {
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, &bits, sizeof(narrow));
    memcpy(&wide, &bits, sizeof(wide));
    return size == 4 ? narrow : wide;
}

static uint64_t bits_of(model *self, long double value) {
    volatile long double exact = value;
    fesetround(HOST_MODES[self->mode]);
    volatile union {
        float narrow;
        double wide;
        uint64_t bits;
    } rounded = {.bits = 0};
    if (self->to.size == 4) {
        rounded.narrow = (float)exact;
    } else {
        rounded.wide = (double)exact;
    }
    fesetround(FE_TONEAREST);
    self->raised |= real_of(rounded.bits, self->to.size) != value ? NMR_IEEE_INEXACT : 0;
    return rounded.bits;
}

static long double whole(long double value, unsigned mode) {
    static long double (*const ROUNDERS[])(long double) = {nearbyintl, floorl, ceill, truncl};
    return ROUNDERS[mode](value);
}

static uint64_t quiet_bit(uint32_t size) {
    return UINT64_C(1) << ((size == 4 ? FLT_MANT_DIG : DBL_MANT_DIG) - 2);
}

static uint64_t from_integer(model *self, uint64_t value) {
    return bits_of(self, self->from.kind == SIGNED
                             ? (long double)nmr_signed(value, 8 * self->from.size)
                             : (long double)value);
}

static uint64_t to_integer(model *self, uint64_t value) {
    long double real = real_of(value, self->from.size);
    long double rounded = whole(real, self->truncates ? NMR_IEEE_TOWARD_ZERO : self->mode);
    long double range = ldexpl(1, 8 * (int)self->to.size);
    long double least = self->to.kind == SIGNED ? -range / 2 : 0;
    if (!(rounded >= least && rounded < least + range)) {
        self->raised |= NMR_IEEE_INVALID;
        return self->to.kind == SIGNED ? (uint64_t)(range / 2) : UINT64_MAX;
    }
    self->raised |= rounded != real ? NMR_IEEE_INEXACT : 0;
    return rounded < 0 ? (uint64_t)(int64_t)rounded : (uint64_t)rounded;
}

static uint64_t round_scaled(model *self, uint64_t value) {
    long double real = real_of(value, self->from.size);
    if (isnan(real)) {
        self->raised |= (value & quiet_bit(self->from.size)) == 0 ? NMR_IEEE_INVALID : 0;
        return value | quiet_bit(self->from.size);
    }
    int scale = self->immediate >> 4;
    unsigned mode = (self->immediate & 4) != 0 ? self->mode : self->immediate & 3;
    long double rounded = ldexpl(whole(ldexpl(real, scale), mode), -scale);
    self->raised |= rounded != real && (self->immediate & 8) == 0 ? NMR_IEEE_INEXACT : 0;
    return bits_of(self, rounded);
}

static uint64_t classify(model *self, uint64_t value) {
    long double real = real_of(value, self->from.size);
    bool quiet = (value & quiet_bit(self->from.size)) != 0;
    bool negative = signbit(real) != 0;
    const bool classes[] = {
        isnan(real) && quiet,
        real == 0 && !negative,
        real == 0 && negative,
        isinf(real) && !negative,
        isinf(real) && negative,
        real != 0 && fabsl(real) < (self->from.size == 4 ? FLT_MIN : DBL_MIN),
        isfinite(real) && real < 0,
        isnan(real) && !quiet,
    };
    bool found = false;
    for (size_t i = 0; i < NMR_COUNT(classes); i++) {
        found |= classes[i] && (self->immediate >> i & 1) != 0;
    }
    return found;
}

/* The size is 0 for a name that the model lacks. */
static lane_type type_named(const char *name, uint32_t integer_size) {
    const lane_type types[] = {
        {"ps", 4, REAL},
        {"pd", 8, REAL},
        {"ss", 4, REAL},
        {"sd", 8, REAL},
        {"dq", 4, SIGNED},
        {"udq", 4, UNSIGNED},
        {"qq", 8, SIGNED},
        {"uqq", 8, UNSIGNED},
        {"si", integer_size, SIGNED},
        {"usi", integer_size, UNSIGNED},
    };
    for (size_t i = 0; i < NMR_COUNT(types); i++) {
        if (strncmp(name, types[i].name, strlen(types[i].name)) == 0) {
            return types[i];
        }
    }
    return (lane_type){0};
}

/* Its `lane` is NULL for an instruction that is left to the host. */
static model model_of(const sample *drawn) {
    const char *name = ZydisMnemonicGetString(drawn->instruction.mnemonic);
    const char *suffix = name + strlen(name) - 2;
    uint32_t integer_size = drawn->decoded.raw.evex.W != 0 ? 8 : 4;
    model self = {.lane = NULL};
    if (strstr(name, "vcvt") == name) {
        self.truncates = strstr(name, "vcvtt") == name;
        self.from = type_named(name + strlen("vcvt") + self.truncates, integer_size);
        self.to = type_named(strchr(name, '2') + 1, integer_size);
        if (self.from.kind != self.to.kind) {
            self.lane = self.to.kind == REAL ? from_integer : to_integer;
        }
    } else if (strstr(name, "vrndscale") == name || strstr(name, "vfpclass") == name) {
        self.from = self.to = type_named(suffix, 0);
        self.lane = strstr(name, "vfpclass") == name ? classify : round_scaled;
    }
    self.scalar = self.lane != NULL && self.from.name[strlen(self.from.name) - 2] == 's';
    return self;
}

static nmr_vector source_of(const nmr_instruction *instruction, const test_state *state) {
    const nmr_operand *source = &instruction->operands[instruction->operand_count - 1];
    source -= source->kind == NMR_OPERAND_IMMEDIATE;
    if (source->kind == NMR_OPERAND_VECTOR) {
        return state->cpu.vector[source->reg];
    }
    if (source->kind == NMR_OPERAND_GPR) {
        return (nmr_vector){.u64 = {state->cpu.gpr[source->reg]}};
    }
    nmr_vector value;
    const uint8_t *bytes = &state->data[nmr_operand_address(source, &state->cpu) - NATIVE_DATA];
    for (size_t i = 0; i < NMR_VECTOR_SIZE; i++) {
        value.u8[i] = bytes[i % source->size];
    }
    return value;
}

static nmr_cpu predict(model self, const sample *placed, const test_state *state) {
    const nmr_instruction *instruction = &placed->instruction;
    const nmr_operand *target = &instruction->operands[0];
    nmr_cpu cpu = state->cpu;
    self.immediate = placed->bytes[instruction->length - 1];
    self.mode = cpu.mxcsr >> NMR_MXCSR_ROUNDING_SHIFT;
    uint32_t widest = self.from.size == 8 || self.to.size == 8 ? 8 : 4;
    size_t count = self.scalar ? 1 : placed->decoded.avx.vector_length / 8 / widest;
    nmr_vector source = source_of(instruction, state);
    nmr_vector result = {{0}};
    uint64_t found = 0;
    if (self.scalar && target->kind == NMR_OPERAND_VECTOR) {
        memcpy(&result, &cpu.vector[instruction->operands[1].reg], NMR_XMM_SIZE);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
        if (instruction->write_mask == 0 || (cpu.mask[instruction->write_mask] >> i & 1) != 0) {
            value = self.lane(&self, nmr_lane(&source, self.from.size, i));
        } else if (!instruction->zeroing && target->kind == NMR_OPERAND_VECTOR) {
            value = nmr_lane(&cpu.vector[target->reg], self.to.size, i);
        }
        nmr_set_lane(&result, self.to.size, i, value);
        found |= (value & 1) << i;
    }
    if (target->kind == NMR_OPERAND_VECTOR) {
        cpu.vector[target->reg] = result;
    } else if (target->kind == NMR_OPERAND_MASK) {
        cpu.mask[target->reg] = found;
    } else {
        cpu.gpr[target->reg] = result.u64[0];
    }
    cpu.mxcsr |= self.raised;
    return cpu;
}

static nmr_cpu execute(bench *self, const nmr_instruction *instruction, const test_state *state) {
    nmr_cpu cpu = state->cpu;
    const nmr_form *form = nmr_form_of(instruction);
    assert_non_null(form);
    nmr_memory_write(self->memory, NATIVE_DATA, state->data, NATIVE_DATA_SIZE);
    form->execute(&(nmr_execution){instruction, form, &cpu, self->memory});
    return cpu;
}

static void draw_state(bench *self, sample *drawn, test_state *state) {
    sample_place(&self->seed, drawn, NATIVE_CODE + SLOT_ENTRY);
    sample_state(&self->seed, state);
    sample_fit_state(&self->seed, drawn, state);
    sample_fit_floats(&self->seed, drawn, state);
}

static void assert_same(const sample *drawn, const nmr_cpu *actual, const nmr_cpu *expected) {
    if (memcmp(actual, expected, sizeof(*actual)) != 0) {
        char name[NMR_STOP_REASON_SIZE];
        nmr_form_name(&drawn->instruction, name);
        print_error("%s\n", name);
    }
    assert_memory_equal(actual, expected, sizeof(*actual));
}

static void conversions_scaled_rounding_and_classes_follow_the_model(void **state) {
    bench *self = *state;
    size_t compared = 0;
    if (LDBL_MANT_DIG < 64) {
        skip();
    }
    for (sample *drawn = self->pool; drawn < self->pool + self->count; drawn++) {
        const model definition = model_of(drawn);
        bool modelled = definition.lane != NULL;
        assert_true(modelled || (drawn->form->traits & NMR_TRAIT_NO_TWIN) == 0);
        for (size_t i = 0;
             modelled && !drawn->instruction.suppresses_exceptions && i < STATES_PER_SAMPLE; i++) {
            test_state input;
            draw_state(self, drawn, &input);
            nmr_cpu expected = predict(definition, drawn, &input);
            nmr_cpu actual = execute(self, &drawn->instruction, &input);
            assert_same(drawn, &actual, &expected);
            compared++;
        }
    }
    print_message("%zu comparisons\n", compared);
    assert_true(compared > 0);
}

/* With EVEX.b on registers, the two bits of the length hold the rounding mode, in MXCSR's order. */
static bool with_control(const sample *drawn, unsigned control, nmr_instruction *instruction) {
    uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE];
    memcpy(bytes, drawn->bytes, sizeof(bytes));
    bytes[3] = (bytes[3] & ~(EVEX_B | 3 << EVEX_LENGTH_SHIFT)) | control;
    return nmr_decode(bytes, sizeof(bytes), 0, instruction);
}

static void embedded_rounding_overrides_mxcsr_and_leaves_its_flags_alone(void **state) {
    bench *self = *state;
    size_t compared = 0;
    for (size_t i = 0; i < 8 * self->count; i++) {
        sample *drawn = &self->pool[i / 8];
        unsigned mode = i % 4;
        test_state input;
        nmr_instruction embedded;
        nmr_instruction plain;
        draw_state(self, drawn, &input);
        if (nmr_memory_operand(&drawn->instruction) != NULL ||
            !with_control(drawn, EVEX_B | mode << EVEX_LENGTH_SHIFT, &embedded)) {
            continue;
        }
        assert_true(with_control(drawn, 2 << EVEX_LENGTH_SHIFT, &plain));
        nmr_cpu actual = execute(self, &embedded, &input);
        uint64_t before = input.cpu.mxcsr;
        if (embedded.rounding != NMR_ROUNDING_DEFAULT) {
            input.cpu.mxcsr = NMR_MXCSR_DEFAULT | mode << NMR_MXCSR_ROUNDING_SHIFT;
            compared++;
        }
        nmr_cpu expected = execute(self, &plain, &input);
        expected.mxcsr = before;
        assert_same(drawn, &actual, &expected);
    }
    assert_true(compared > 0);
}

static void assert_refused(rig *self, const char *reason) {
    assert_string_equal(rig_expect(self, NMR_STOP_UNSUPPORTED, CODE, 0).reason, reason);
}

static void mxcsr_starts_at_its_default_and_gathers_flags(void **state) {
    rig *self = *state;
    /* cvtss2si eax, xmm0; stmxcsr [rsp+4] */
    nmr_cpu *cpu = rig_load(self, BYTES("\xf3\x0f\x2d\xc0\x0f\xae\x5c\x24\x04"));
    cpu->vector[0].u32[0] = 0x40200000; /* 2.5 */
    rig_expect(self, NMR_STOP_LEFT_CODE, CODE + 9, 2);
    assert_int_equal(nmr_machine_gpr(self->machine, NMR_RAX), 2);
    assert_int_equal(nmr_memory_load(self->memory, STACK + 4, 4), 0x1fa0);
    assert_int_equal(rig_restart(self)->mxcsr, 0x1f80);
}

static void a_lane_that_the_mask_drops_raises_no_flag(void **state) {
    rig *self = *state;
    /* vdivpd xmm0 {k1}, xmm0, xmm1, where lane 0 is 0/0 and lane 1 is 1/0 */
    nmr_cpu *cpu = rig_load(self, BYTES("\x62\xf1\xfd\x09\x5e\xc1"));
    cpu->vector[0].u64[1] = 0x3ff0000000000000;
    cpu->mask[1] = 2;
    rig_expect(self, NMR_STOP_LEFT_CODE, CODE + 6, 1);
    assert_int_equal(nmr_machine_cpu(self->machine)->mxcsr, 0x1f84);
}

static void modes_of_mxcsr_that_java_never_uses_are_refused_by_name(void **state) {
    static const struct {
        uint32_t value;
        const char *reason;
    } MODES[] = {
        {0x1fc0, "ldmxcsr m32 with denormals-are-zero"},
        {0x9f80, "ldmxcsr m32 with flush-to-zero"},
        {0x1f00, "ldmxcsr m32 with an unmasked exception"},
        {0x11f80, "ldmxcsr m32 with reserved bits"},
    };
    rig *self = *state;
    rig_load(self, BYTES("\x0f\xae\x14\x24")); /* ldmxcsr [rsp] */
    for (size_t i = 0; i < NMR_COUNT(MODES); i++) {
        rig_restart(self);
        nmr_memory_store(self->memory, STACK, 4, MODES[i].value);
        assert_refused(self, MODES[i].reason);
    }
}

static void a_dot_product_passes_one_nan_on_and_refuses_two(void **state) {
    rig *self = *state;
    nmr_cpu *cpu = rig_load(self, BYTES("\x66\x0f\x3a\x41\xc1\x33")); /* dppd xmm0, xmm1, 0x33 */
    cpu->vector[1].u64[1] = 0x7ff0000000000001;
    rig_expect(self, NMR_STOP_LEFT_CODE, CODE + 6, 1);
    assert_int_equal(nmr_machine_cpu(self->machine)->vector[0].u64[0], 0x7ff8000000000001);

    rig_restart(self)->vector[1] = (nmr_vector){.u64 = {0x7ff8000000000001, 0x7ff8000000000002}};
    assert_refused(self, "dppd xmm, xmm, imm with a sum of different NaNs");
}

static void an_estimate_that_differs_between_processors_is_refused(void **state) {
    rig_load(*state, BYTES("\x0f\x53\xc1"));
    assert_refused(*state, "rcpps xmm, xmm");
}

static int set_up(void **state) {
    bench *self = calloc(1, sizeof(*self));
    *state = self;
    if (self == NULL) {
        return -1;
    }
    self->memory = nmr_memory_new(NMR_DEFAULT_MEMORY_LIMIT);
    for (size_t i = 0; i < sample_space() && self->count < POOL_SIZE; i++) {
        sample *drawn = &self->pool[self->count];
        self->count += sample_draw(&self->seed, i, drawn) &&
                       drawn->instruction.encoding == NMR_ENCODING_EVEX && sample_is_float(drawn);
    }
    return self->memory == NULL || self->count == POOL_SIZE ? -1 : 0;
}

static int tear_down(void **state) {
    bench *self = *state;
    nmr_memory_free(self->memory);
    free(self);
    return 0;
}

#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

int main(void) {
    const struct CMUnitTest drawn[] = {
        cmocka_unit_test(conversions_scaled_rounding_and_classes_follow_the_model),
        cmocka_unit_test(embedded_rounding_overrides_mxcsr_and_leaves_its_flags_alone),
    };
    const struct CMUnitTest written[] = {
        RIG_TEST(mxcsr_starts_at_its_default_and_gathers_flags),
        RIG_TEST(a_lane_that_the_mask_drops_raises_no_flag),
        RIG_TEST(modes_of_mxcsr_that_java_never_uses_are_refused_by_name),
        RIG_TEST(a_dot_product_passes_one_nan_on_and_refuses_two),
        RIG_TEST(an_estimate_that_differs_between_processors_is_refused),
    };
    return cmocka_run_group_tests(drawn, set_up, tear_down) +
           cmocka_run_group_tests(written, NULL, NULL);
}
