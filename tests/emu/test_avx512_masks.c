/* The mask registers, against examples worked from the Intel manual. */
#include "tests/unit.h"

#include "emu/vector/lanes.h"
#include "tests/emu/encode.h"

#define M(name) ZYDIS_MNEMONIC_##name
// clang-format off
#define WIDTHS(name) {M(name##B), M(name##W), M(name##D), M(name##Q)}
#define CUT(value) {(uint8_t)(value), (uint16_t)(value), (uint32_t)(value), (value)}
// clang-format on

enum {
    WIDTH_COUNT = 4,
};

static const uint64_t LEFT = 0xf0e1d2c3b4a59687;
static const uint64_t RIGHT = 0xff00ff00ff00ffaa;

static ZydisEncoderRequest on_registers(ZydisMnemonic mnemonic, ZydisRegister first,
                                        ZydisRegister second) {
    ZydisEncoderRequest request = encode_begin(mnemonic);
    encode_register(&request, first);
    encode_register(&request, second);
    return request;
}

/* With k2, rax and memory holding `left`, k3 `right`, and all ones in k1, rdx, zmm20 and flags. */
static const nmr_cpu *run(void **state, const ZydisEncoderRequest *request, uint64_t left,
                          uint64_t right) {
    nmr_cpu *cpu = encode_load(state, request);
    rig *self = *state;
    cpu->mask[1] = cpu->gpr[NMR_RDX] = UINT64_MAX;
    cpu->mask[2] = cpu->gpr[NMR_RAX] = left;
    cpu->mask[3] = right;
    cpu->rflags = NMR_STATUS_FLAGS;
    memset(cpu->vector[20].u8, UINT8_MAX, NMR_VECTOR_SIZE);
    nmr_memory_store(self->memory, ENCODED_DATA, 8, left);
    return encode_run(self);
}

static void an_operation_clears_the_bits_above_its_width_and_keeps_the_flags(void **state) {
    static const struct {
        ZydisMnemonic mnemonics[WIDTH_COUNT];
        uint64_t results[WIDTH_COUNT];
        bool binary;
        uint8_t count;
    } CASES[] = {
        {WIDTHS(KMOV), CUT(0xf0e1d2c3b4a59687), .binary = false},
        {WIDTHS(KNOT), CUT(0x0f1e2d3c4b5a6978), .binary = false},
        {WIDTHS(KAND), CUT(0xf000d200b4009682), .binary = true},
        {WIDTHS(KANDN), CUT(0x0f002d004b006928), .binary = true},
        {WIDTHS(KOR), CUT(0xffe1ffc3ffa5ffaf), .binary = true},
        {WIDTHS(KXOR), CUT(0x0fe12dc34ba5692d), .binary = true},
        {WIDTHS(KXNOR), CUT(0xf01ed23cb45a96d2), .binary = true},
        {WIDTHS(KADD), CUT(0xefe2d1c4b3a69631), .binary = true},
        {{M(KUNPCKBW), M(KUNPCKWD), M(KUNPCKDQ)},
         {0x87aa, 0x9687ffaa, 0xb4a59687ff00ffaa},
         .binary = true},
        {WIDTHS(KSHIFTL), CUT(0xd2c3b4a596870000), .count = 16},
        {WIDTHS(KSHIFTL), CUT(0x0e1d2c3b4a596870), .count = 4},
        {WIDTHS(KSHIFTL), {0}, .count = 64},
        {WIDTHS(KSHIFTR), {0x08, 0x0968, 0x0b4a5968, 0x0f0e1d2c3b4a5968}, .count = 4},
        {WIDTHS(KSHIFTR), {0}, .count = 129},
    };
    for (size_t i = 0; i < NMR_COUNT(CASES); i++) {
        for (size_t width = 0; width < WIDTH_COUNT && CASES[i].mnemonics[width] != 0; width++) {
            ZydisEncoderRequest request =
                on_registers(CASES[i].mnemonics[width], ZYDIS_REGISTER_K1, ZYDIS_REGISTER_K2);
            if (CASES[i].binary) {
                encode_register(&request, ZYDIS_REGISTER_K3);
            } else if (CASES[i].count != 0) {
                encode_immediate(&request, CASES[i].count);
            }
            const nmr_cpu *cpu = run(state, &request, LEFT, RIGHT);
            assert_int_equal(cpu->mask[1], CASES[i].results[width]);
            assert_int_equal(cpu->rflags, NMR_STATUS_FLAGS);
        }
    }
}

static void a_move_extends_with_zeros_and_stores_only_its_width(void **state) {
    static const ZydisMnemonic MOVES[] = WIDTHS(KMOV);
    static const uint64_t MOVED[] = CUT(0xf0e1d2c3b4a59687);
    static const uint64_t STORED[] = {0xf0e1d2c3b4a596aa, 0xf0e1d2c3b4a5ffaa, 0xf0e1d2c3ff00ffaa,
                                      0xff00ff00ff00ffaa};
    for (size_t width = 0; width < WIDTH_COUNT; width++) {
        bool wide = MOVES[width] == M(KMOVQ);
        ZydisEncoderRequest request = on_registers(MOVES[width], ZYDIS_REGISTER_K1,
                                                   wide ? ZYDIS_REGISTER_RAX : ZYDIS_REGISTER_EAX);
        assert_int_equal(run(state, &request, LEFT, RIGHT)->mask[1], MOVED[width]);
        request = on_registers(MOVES[width], wide ? ZYDIS_REGISTER_RDX : ZYDIS_REGISTER_EDX,
                               ZYDIS_REGISTER_K2);
        assert_int_equal(run(state, &request, LEFT, RIGHT)->gpr[NMR_RDX], MOVED[width]);

        request = encode_begin(MOVES[width]);
        encode_register(&request, ZYDIS_REGISTER_K1);
        encode_memory(&request, (uint16_t)(1U << width));
        assert_int_equal(run(state, &request, LEFT, RIGHT)->mask[1], MOVED[width]);
        request = encode_begin(MOVES[width]);
        encode_memory(&request, (uint16_t)(1U << width));
        encode_register(&request, ZYDIS_REGISTER_K3);
        run(state, &request, LEFT, RIGHT);
        assert_int_equal(nmr_memory_load(((rig *)*state)->memory, ENCODED_DATA, 8), STORED[width]);
    }
}

static void a_test_sets_zero_and_carry_from_its_width_and_clears_the_other_flags(void **state) {
    enum {
        Z = NMR_FLAG_ZERO,
        C = NMR_FLAG_CARRY
    };
    static const struct {
        ZydisMnemonic mnemonics[WIDTH_COUNT];
        uint64_t left;
        uint64_t right;
        uint64_t flags[WIDTH_COUNT];
    } CASES[] = {
        {WIDTHS(KORTEST), 0xf0, 0xffff000f, {C, 0, 0, 0}},
        {WIDTHS(KORTEST), 0xffff0000, 0xffff, {C, C, C, 0}},
        {WIDTHS(KORTEST), 0, 0x10000, {Z, Z, 0, 0}},
        {WIDTHS(KORTEST), UINT64_MAX, 0, {C, C, C, C}},
        {WIDTHS(KTEST), 0x100, 0x10100, {Z | C, C, 0, 0}},
        {WIDTHS(KTEST), 0x100000002, 0x100000001, {Z, Z, Z, 0}},
    };
    for (size_t i = 0; i < NMR_COUNT(CASES); i++) {
        for (size_t width = 0; width < WIDTH_COUNT; width++) {
            ZydisEncoderRequest request =
                on_registers(CASES[i].mnemonics[width], ZYDIS_REGISTER_K2, ZYDIS_REGISTER_K3);
            assert_int_equal(run(state, &request, CASES[i].left, CASES[i].right)->rflags,
                             CASES[i].flags[width]);
        }
    }
}

static void a_mask_spreads_over_lanes_and_clears_the_register_above_them(void **state) {
    static const struct {
        ZydisMnemonic mnemonic;
        ZydisRegister destination;
        nmr_vector result;
    } CASES[] = {
        {M(VPMOVM2B), ZYDIS_REGISTER_XMM20, {.u64 = {0xff00000000ffffff, 0xff0000ff00ffff00}}},
        {M(VPMOVM2W), ZYDIS_REGISTER_XMM20, {.u64 = {0x0000ffffffffffff, 0xffff000000000000}}},
        {M(VPMOVM2D), ZYDIS_REGISTER_YMM20, {.u32 = {~0U, ~0U, ~0U, [7] = ~0U}}},
        {M(VPMOVM2Q), ZYDIS_REGISTER_ZMM20, {.u64 = {~0ULL, ~0ULL, ~0ULL, [7] = ~0ULL}}},
        {M(VPBROADCASTMW2D), ZYDIS_REGISTER_XMM20, {.u32 = {0x9687, 0x9687, 0x9687, 0x9687}}},
        {M(VPBROADCASTMB2Q), ZYDIS_REGISTER_YMM20, {.u64 = {0x87, 0x87, 0x87, 0x87}}},
    };
    for (size_t i = 0; i < NMR_COUNT(CASES); i++) {
        ZydisEncoderRequest request =
            on_registers(CASES[i].mnemonic, CASES[i].destination, ZYDIS_REGISTER_K2);
        assert_memory_equal(&run(state, &request, LEFT, RIGHT)->vector[20], &CASES[i].result,
                            NMR_VECTOR_SIZE);
    }
}

static void the_signs_of_lanes_become_a_mask(void **state) {
    static const struct {
        ZydisMnemonic mnemonic;
        ZydisRegister source;
        uint64_t result;
    } CASES[] = {
        {M(VPMOVB2M), ZYDIS_REGISTER_ZMM20, 0x800000000000000b},
        {M(VPMOVB2M), ZYDIS_REGISTER_YMM20, 0xb},
        {M(VPMOVW2M), ZYDIS_REGISTER_ZMM20, 0x80000003},
        {M(VPMOVD2M), ZYDIS_REGISTER_ZMM20, 0x8001},
        {M(VPMOVQ2M), ZYDIS_REGISTER_ZMM20, 0x80},
    };
    for (size_t i = 0; i < NMR_COUNT(CASES); i++) {
        ZydisEncoderRequest request =
            on_registers(CASES[i].mnemonic, ZYDIS_REGISTER_K1, CASES[i].source);
        nmr_cpu *cpu = encode_load(state, &request);
        cpu->mask[1] = UINT64_MAX;
        cpu->vector[20] = (nmr_vector){.u8 = {0x80, 0xff, 0x7f, 0x81, [63] = 0x80}};
        assert_int_equal(encode_run(*state)->mask[1], CASES[i].result);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_operation_clears_the_bits_above_its_width_and_keeps_the_flags),
        RIG_TEST(a_move_extends_with_zeros_and_stores_only_its_width),
        RIG_TEST(a_test_sets_zero_and_carry_from_its_width_and_clears_the_other_flags),
        RIG_TEST(a_mask_spreads_over_lanes_and_clears_the_register_above_them),
        RIG_TEST(the_signs_of_lanes_become_a_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
