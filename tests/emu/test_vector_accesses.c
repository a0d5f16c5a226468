/* Which bytes a masked or indexed vector form touches, by the Intel manual. */
#include "tests/unit.h"

#include <string.h>

#include "emu/vector/lanes.h"
#include "tests/emu/encode.h"

#define M(name) ZYDIS_MNEMONIC_##name

/* With rsi at ENCODED_DATA, and the same lanes selected by k1 and by the signs of ymm1. */
static nmr_cpu *load(void **state, const uint8_t *bytes, size_t size, uint64_t selected) {
    rig_tear_down(state);
    assert_int_equal(rig_set_up(state), 0);
    nmr_cpu *cpu = rig_load(*state, bytes, size);
    cpu->gpr[NMR_RSI] = ENCODED_DATA;
    cpu->mask[1] = selected;
    for (size_t i = 0; i < 8; i++) {
        cpu->vector[1].u32[i] = (uint32_t)(selected >> i) << 31;
    }
    return cpu;
}

static const char *log_of(const rig *self) {
    return self->log.data == NULL ? "" : self->log.data;
}

static void only_the_selected_lanes_are_accessed_and_a_run_of_them_is_one_access(void **state) {
    static const struct {
        const uint8_t *bytes;
        size_t size;
        uint64_t selected;
        const char *log;
    } CASES[] = {
        /* vmovdqu8 zmm0{k1}, [rsi] */
        {BYTES("\x62\xf1\x7f\x49\x6f\x06"), 0x8000000000000ff3,
         "read2@1000 read8@1004 read1@103f "},
        /* vmovdqu8 zmm0{k1}, [rsi] */
        {BYTES("\x62\xf1\x7f\x49\x6f\x06"), 0x0, ""},
        /* vmovdqu16 [rsi]{k1}, ymm0 */
        {BYTES("\x62\xf1\xff\x29\x7f\x06"), 0xffff0006, "write4@1002 stored@1002=0 "},
        /* vpaddq zmm0{k1}, zmm0, [rsi] */
        {BYTES("\x62\xf1\xfd\x49\xd4\x06"), 0x7, "read24@1000 "},
        /* vpaddd xmm0{k1}, xmm0, [rsi]{1to4} */
        {BYTES("\x62\xf1\x7d\x19\xfe\x06"), 0x8, "read4@1000 "},
        /* vpaddd xmm0{k1}, xmm0, [rsi]{1to4} */
        {BYTES("\x62\xf1\x7d\x19\xfe\x06"), 0x10, ""},
        /* vpcmpub k2{k1}, ymm0, [rsi], 4 */
        {BYTES("\x62\xf3\x7d\x29\x3e\x16\x04"), 0x1f, "read5@1000 "},
        /* vpmovzxbw zmm0{k1}, [rsi] */
        {BYTES("\x62\xf2\x7d\x49\x30\x06"), 0x70, "read3@1004 "},
        /* vpmovwb [rsi]{k1}, zmm0 */
        {BYTES("\x62\xf2\x7e\x49\x30\x06"), 0x70, "write3@1004 stored@1004=0 "},
        /* vbroadcasti32x4 zmm0{k1}, [rsi] */
        {BYTES("\x62\xf2\x7d\x49\x5a\x06"), 0x2010, "read8@1000 "},
        /* vmovsd xmm0{k1}, [rsi] */
        {BYTES("\x62\xf1\xff\x09\x10\x06"), 0x2, ""},
        /* vpslld zmm0{k1}, zmm0, xmmword ptr [rsi] */
        {BYTES("\x62\xf1\x7d\x49\xf2\x06"), 0x1, "read16@1000 "},
        /* vpconflictd zmm0{k1}, [rsi] */
        {BYTES("\x62\xf2\x7d\x49\xc4\x06"), 0x8000, "read64@1000 "},
        /* vpmaskmovd ymm0, ymm1, [rsi] */
        {BYTES("\xc4\xe2\x75\x8c\x06"), 0x86, "read8@1004 read4@101c "},
        /* vmaskmovps [rsi], ymm1, ymm0 */
        {BYTES("\xc4\xe2\x75\x2e\x06"), 0x80, "write4@101c stored@101c=0 "},
        /* vpgatherdd ymm0, [rsi+ymm2*4], ymm1 */
        {BYTES("\xc4\xe2\x75\x90\x04\x96"), 0x81, "read4@1000 read4@1000 "},
    };
    for (size_t i = 0; i < NMR_COUNT(CASES); i++) {
        load(state, CASES[i].bytes, CASES[i].size, CASES[i].selected);
        assert_int_equal(rig_run(*state, 1).kind, NMR_STOP_LEFT_CODE);
        assert_string_equal(log_of(*state), CASES[i].log);
    }
}

static void a_narrowing_store_writes_its_selected_lanes_and_keeps_the_others(void **state) {
    /* vpmovusdw [rsi] {k1}, zmm0 */
    nmr_cpu *cpu = load(state, BYTES("\x62\xf2\x7e\x49\x13\x06"), 0x000d);
    rig *self = *state;
    cpu->vector[0] = (nmr_vector){.u32 = {0x1234, 1, 0x10000, 0x5678}};
    nmr_memory_store(self->memory, ENCODED_DATA, 8, 0xaaaaaaaaaaaaaaaa);
    assert_int_equal(rig_run(self, 1).kind, NMR_STOP_LEFT_CODE);
    assert_int_equal(nmr_memory_load(self->memory, ENCODED_DATA, 8), 0x5678ffffaaaa1234);
}

typedef struct indexed {
    ZydisMnemonic gather;
    ZydisMnemonic scatter;
    uint32_t index_size;
    uint32_t size;
} indexed;

static const indexed INDEXED[] = {
    {M(VPGATHERDD), M(VPSCATTERDD), 4, 4}, {M(VGATHERDPS), M(VSCATTERDPS), 4, 4},
    {M(VPGATHERDQ), M(VPSCATTERDQ), 4, 8}, {M(VGATHERDPD), M(VSCATTERDPD), 4, 8},
    {M(VPGATHERQD), M(VPSCATTERQD), 8, 4}, {M(VGATHERQPS), M(VSCATTERQPS), 8, 4},
    {M(VPGATHERQQ), M(VPSCATTERQQ), 8, 8}, {M(VGATHERQPD), M(VSCATTERQPD), 8, 8},
};

static ZydisRegister vector_register(size_t size, uint8_t index) {
    ZydisRegisterClass narrow = size > 16 ? ZYDIS_REGCLASS_YMM : ZYDIS_REGCLASS_XMM;
    return ZydisRegisterEncode(size > 32 ? ZYDIS_REGCLASS_ZMM : narrow, index);
}

/* Lane i has index 1 - i in zmm21 and value 100 + i in zmm4. The mask drops lane 0 alone. */
static nmr_cpu *load_indexed(void **state, const indexed *form, bool scatters, size_t lanes) {
    ZydisEncoderRequest request = encode_begin(scatters ? form->scatter : form->gather);
    ZydisEncoderOperand value = {.type = ZYDIS_OPERAND_TYPE_REGISTER,
                                 .reg.value = vector_register(lanes * form->size, 4)};
    ZydisEncoderOperand memory = {
        .type = ZYDIS_OPERAND_TYPE_MEMORY,
        .mem = {ZYDIS_REGISTER_RSI, vector_register(lanes * form->index_size, 21), 8,
                .size = form->size},
    };
    request.operands[request.operand_count++] = scatters ? memory : value;
    encode_register(&request, ZYDIS_REGISTER_K1);
    request.operands[request.operand_count++] = scatters ? value : memory;
    nmr_cpu *cpu = encode_load(state, &request);
    cpu->mask[1] = ~UINT64_C(1);
    memset(cpu->vector[4].u8, UINT8_MAX, NMR_VECTOR_SIZE);
    for (size_t i = 0; i < lanes; i++) {
        nmr_set_lane(&cpu->vector[21], form->index_size, i, 1 - i);
        nmr_set_lane(&cpu->vector[4], form->size, i, 100 + i);
    }
    return cpu;
}

static uint64_t element_address(size_t lane) {
    return ENCODED_DATA + 8 - 8 * lane;
}

static void check_gather(void **state, const indexed *form, size_t lanes) {
    load_indexed(state, form, false, lanes);
    rig *self = *state;
    nmr_vector expected = {.u8 = {100}};
    for (size_t i = 0; i < lanes; i++) {
        nmr_memory_store(self->memory, element_address(i), 8, 0 - i);
        nmr_set_lane(&expected, form->size, i, i == 0 ? 100 : 0 - i);
    }
    const nmr_cpu *cpu = encode_run(self);
    assert_memory_equal(cpu->vector[4].u8, expected.u8, NMR_VECTOR_SIZE);
    assert_int_equal(cpu->mask[1], 0);
    assert_int_equal(self->callbacks, lanes - 1);
}

static void check_scatter(void **state, const indexed *form, size_t lanes) {
    load_indexed(state, form, true, lanes);
    rig *self = *state;
    assert_int_equal(encode_run(self)->mask[1], 0);
    for (size_t i = 0; i <= lanes; i++) {
        assert_int_equal(nmr_memory_load(self->memory, element_address(i), 8),
                         i == 0 || i == lanes ? 0 : 100 + i);
    }
}

static void a_gather_or_scatter_moves_the_selected_lanes_and_clears_its_mask(void **state) {
    for (const indexed *form = INDEXED; form < INDEXED + NMR_COUNT(INDEXED); form++) {
        size_t widest = form->size > form->index_size ? form->size : form->index_size;
        for (size_t length = NMR_XMM_SIZE; length <= NMR_VECTOR_SIZE; length *= 2) {
            check_gather(state, form, length / widest);
            check_scatter(state, form, length / widest);
        }
    }
}

static void the_highest_lane_wins_where_a_scatter_overlaps(void **state) {
    nmr_cpu *cpu = load_indexed(state, &INDEXED[0], true, 16);
    rig *self = *state;
    cpu->vector[21] = (nmr_vector){{0}};
    encode_run(self);
    assert_int_equal(nmr_memory_load(self->memory, ENCODED_DATA, 4), 115);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(only_the_selected_lanes_are_accessed_and_a_run_of_them_is_one_access),
        TEST(a_narrowing_store_writes_its_selected_lanes_and_keeps_the_others),
        TEST(a_gather_or_scatter_moves_the_selected_lanes_and_clears_its_mask),
        TEST(the_highest_lane_wins_where_a_scatter_overlaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
