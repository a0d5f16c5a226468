/* The permutes that have no narrower twin, against examples worked from the Intel manual. */
#include "tests/unit.h"

#include <ctype.h>
#include <stdlib.h>

#include "emu/vector/lanes.h"
#include "tests/emu/encode.h"

#define M(name) ZYDIS_MNEMONIC_##name

enum {
    FIRST_REGISTER = 17,
};

/*
 * The destination is called a, the last source c, and any source between them b. Every byte of the
 * three differs from the others. Lanes are listed from the lowest, as "c3 b0-7 0x55": lane 3 of c,
 * eight lanes of b and a number. Zeros follow the list.
 */
typedef struct example {
    ZydisMnemonic mnemonics[2];
    /* x, y or z for a register's width, in upper case where it may be memory; i for `immediate`. */
    const char *operands;
    const char *result;
    uint32_t lane_size; /* in the lists */
    uint8_t immediate;
    bool zeroing;
    uint64_t mask;
    const char *inputs[3]; /* other values for a, b and c */
} example;

// clang-format off
static const example PERMUTES[] = {
    {{M(VPERMB)}, "zzZ", "c63 c0 c33 c63 c17 a5-62 c0", 1,
     .mask = 0x800000000000001f, .inputs[1] = "63 64 33 255 17"},
    {{M(VPERMB)}, "xxX", "c15 c1 c2", 1, .mask = 7, .zeroing = true, .inputs[1] = "15 17 0x82"},
    {{M(VPERMW)}, "zzZ", "c31 c0 c9 c31", 2,
     .mask = 15, .zeroing = true, .inputs[1] = "31 32 9 0xffff"},
    {{M(VPERMD), M(VPERMPS)}, "zzZ", "c15 c0 a2 c9 a4-14 c0", 4,
     .mask = 0x800b, .inputs[1] = "15 16 1 25"},
    {{M(VPERMQ), M(VPERMPD)}, "zzZ", "c7 c0 c5 c2 c4 c1 c1 c6", 8, .inputs[1] = "7 8 5 2 4 1 9 6"},
    {{M(VPERMQ), M(VPERMPD)}, "yyY", "c3 c0 c1 c2", 8, .inputs[1] = "7 4 1 2"},
    {{M(VPERMQ), M(VPERMPD)}, "zZi", "c3 c2 c1 c0 c7 c6 c5 c4", 8, .immediate = 0x1b},

    {{M(VPERMI2B)}, "zzZ", "b63 c0 77 c63 b1", 1, .mask = 0x1b,
     .inputs[0] = "63 64 77 127 129"},
    {{M(VPERMI2W)}, "zzZ", "b31 c0 c31 b1", 2, .mask = 15, .inputs[0] = "31 32 63 65"},
    {{M(VPERMI2D), M(VPERMI2PS)}, "zzZ", "b15 0 c0 c15 b1", 4,
     .mask = 0x1d, .zeroing = true, .inputs[0] = "15 3 16 31 33"},
    {{M(VPERMI2Q), M(VPERMI2PD)}, "yyY", "b3 c0 c3 b1", 8, .inputs[0] = "3 4 7 9"},
    {{M(VPERMT2B)}, "yyY", "a31 c0 c31 a1 a4-31", 1, .mask = 15, .inputs[1] = "31 32 63 65"},
    {{M(VPERMT2W)}, "xxX", "a7 c0 c7 a1 c2 a2 a0 a0", 2, .inputs[1] = "7 8 15 17 10 2"},
    {{M(VPERMT2D), M(VPERMT2PS)}, "zzZ", "a15 c0 c15 a1 a4-15", 4,
     .mask = 15, .inputs[1] = "15 16 31 33"},
    {{M(VPERMT2Q), M(VPERMT2PD)}, "zzZ", "a7 c0 c7 a1 c3 a3 a0 a0", 8,
     .inputs[1] = "7 8 15 17 11 3"},

    {{M(VALIGND)}, "zzZi", "c3-15 b0-2", 4, .immediate = 3},
    {{M(VALIGND)}, "xxXi", "c1 a1 c3 b0", 4, .immediate = 5, .mask = 13},
    {{M(VALIGNQ)}, "zzZi", "c7 b0-6", 8, .immediate = 15},
    {{M(VSHUFF32X4), M(VSHUFI32X4)}, "zzZi", "b12-15 b8-11 c4-7 c0-2 a15", 4,
     .immediate = 0x1b, .mask = 0x7fff},
    {{M(VSHUFF32X4), M(VSHUFI32X4)}, "yyYi", "b4-7 c0-3", 4, .immediate = 0xfd},
    {{M(VSHUFF64X2), M(VSHUFI64X2)}, "zzZi", "0 b5 b0-1 c6-7 c2-3", 8,
     .immediate = 0x72, .mask = 0xfe, .zeroing = true},
    {{M(VSHUFPD)}, "zzZi", "b1 c0 b2 c2 b4 c5 b7 c7", 8, .immediate = 0xe1},
    {{M(VPERMILPD)}, "zZi", "c1 c0 c2 c2 c4 c5 c7 c7", 8, .immediate = 0xe1},
};

static const example BLOCKS[] = {
    {{M(VINSERTF32X4), M(VINSERTI32X4)}, "zzXi", "a0 b1-7 c0-2 a11 b12-15", 4,
     .immediate = 6, .mask = 0xf7fe},
    {{M(VINSERTF32X4), M(VINSERTI32X4)}, "yyXi", "b0-3 c0-3", 4, .immediate = 3},
    {{M(VINSERTF64X2), M(VINSERTI64X2)}, "zzXi", "b0-5 0 c1", 8,
     .immediate = 3, .mask = 0xbf, .zeroing = true},
    {{M(VINSERTF32X8), M(VINSERTI32X8)}, "zzYi", "c0 a1 c2-7 b8-15", 4,
     .immediate = 2, .mask = 0xfffd},
    {{M(VINSERTF64X4), M(VINSERTI64X4)}, "zzYi", "b0-3 c0-2 a7", 8, .immediate = 1, .mask = 0x7f},
    {{M(VEXTRACTF32X4), M(VEXTRACTI32X4)}, "Xzi", "c12 a1 c14-15", 4,
     .immediate = 3, .mask = 0xfffd},
    {{M(VEXTRACTF32X4), M(VEXTRACTI32X4)}, "Xyi", "c0-3", 4, .immediate = 2},
    {{M(VEXTRACTF64X2), M(VEXTRACTI64X2)}, "Xzi", "a0 c5", 8, .immediate = 6, .mask = 2},
    {{M(VEXTRACTF32X8), M(VEXTRACTI32X8)}, "yzi", "c8-10 0 c12-15", 4,
     .immediate = 1, .mask = 0xf7, .zeroing = true},
    {{M(VEXTRACTF64X4), M(VEXTRACTI64X4)}, "Yzi", "c4-6 a3", 8, .immediate = 1, .mask = 0xf7},
};

static const example DIRECTED[] = {
    {{M(VPCOMPRESSB)}, "Zz", "c0 c33 c63 a3-63", 1, .mask = 0x8000000200000001},
    {{M(VPCOMPRESSB)}, "Zz", "c0-63", 1, .mask = 0},
    {{M(VPCOMPRESSW)}, "yy", "c1 c15", 2, .mask = 0x18002, .zeroing = true},
    {{M(VPCOMPRESSD), M(VCOMPRESSPS)}, "Zz", "c4-7 c14 a5-15", 4, .mask = 0x40f0},
    {{M(VPCOMPRESSQ), M(VCOMPRESSPD)}, "Yy", "c1 c3 a2-3", 8, .mask = 0xfa},
    {{M(VPEXPANDB)}, "zZ", "a0 c0 a2-62 c1", 1, .mask = 0x8000000000000002},
    {{M(VPEXPANDW)}, "xX", "0 c0 0 c1-2", 2, .mask = 0xf1a, .zeroing = true},
    {{M(VPEXPANDD), M(VEXPANDPS)}, "zZ", "a0-3 c0-3 a8-13 c4 a15", 4, .mask = 0x40f0},
    {{M(VPEXPANDQ), M(VEXPANDPD)}, "zZ", "c0 a1-6 c1", 8, .mask = 0x81},
    {{M(VPBLENDMB)}, "zzZ", "b0 c1 b2-62 c63", 1, .mask = 0x8000000000000002},
    {{M(VPBLENDMW)}, "xxX", "0 c1 0 c3-4", 2, .mask = 0xf1a, .zeroing = true},
    {{M(VPBLENDMD), M(VBLENDMPS)}, "zzZ", "b0-3 c4-7 b8-13 c14 b15", 4, .mask = 0x40f0},
    {{M(VPBLENDMQ), M(VBLENDMPD)}, "yyY", "c0 b1-3", 8, .mask = 0x81},
    {{M(VPBLENDMQ), M(VBLENDMPD)}, "zzZ", "c0-7", 8, .mask = 0},
};

static const example BIT_FIELDS[] = {
    {{M(VPSHLDW)}, "xxXi", "0x234a", 2, .immediate = 20, .inputs = {NULL, "0x1234", "0xabcd"}},
    {{M(VPSHLDD)}, "xxXi", "b0-3", 4, .immediate = 32},
    {{M(VPSHLDD)}, "xxXi", "c3 b0-2 c7 b4-6 c11 b8-10 a12-15", 1, .immediate = 8, .mask = 7},
    {{M(VPSHLDQ)}, "xxXi", "c3-7 b0-2 c11-15 b8-10", 1, .immediate = 40},
    {{M(VPSHRDW)}, "xxXi", "0xd123", 2, .immediate = 20, .inputs = {NULL, "0x1234", "0xabcd"}},
    {{M(VPSHRDD)}, "xxXi", "b1-3 c0 b5-7 c4 b9-11 c8 a12-15", 1, .immediate = 8, .mask = 7},
    {{M(VPSHRDQ)}, "xxXi", "b5-7 c0-4 b13-15 c8-12", 1, .immediate = 40},
    {{M(VPSHRDQ)}, "zzZi", "b0-7", 8, .immediate = 64},
    {{M(VPSHLDVW)}, "xxX", "0x234a 0x5678", 2, .inputs = {"0x1234 0x5678", "0xabcd 7", "20 16"}},
    {{M(VPSHLDVD)}, "xxX", "b3 a0-2 b5-7 a4 a8-15", 1, .inputs[2] = "8 0 0 0 56"},
    {{M(VPSHLDVQ)}, "xxX", "b3-7 a0-2 a8-15", 1, .inputs[2] = "104"},
    {{M(VPSHRDVW)}, "xxX", "0xd123 0x5678", 2, .inputs = {"0x1234 0x5678", "0xabcd 7", "20 16"}},
    {{M(VPSHRDVD)}, "xxX", "a1-3 b0 a7 b4-6 a8-15", 1, .inputs[2] = "8 0 0 0 56"},
    {{M(VPSHRDVQ)}, "xxX", "a5-7 b0-4 a8-15", 1, .inputs[2] = "104"},
    {{M(VPMULTISHIFTQB)}, "xxX", "0x21 0x32 0x1f 0x43 0 0 0 0 0x55", 1,
     .mask = 0x10f, .zeroing = true,
     .inputs = {NULL, "0 4 60 72", "0x21 0x43 0 0 0 0 0 0xf0 0x55"}},
    /* The matrix that reverses a byte, and one whose only row gives bit 0 the parity. */
    {{M(VGF2P8AFFINEQB)}, "xxXi", "0x0101010101492d81 0x0101010101000100", 8, .immediate = 1,
     .inputs = {NULL, "0x123401 0x070301", "0x8040201008040201 0xff00000000000000"}},
};
// clang-format on

static nmr_vector lanes_of(const char *list, uint32_t size, const nmr_vector sources[3]) {
    nmr_vector result = {{0}};
    size_t count = 0;
    for (char *end = NULL; *list != '\0'; list = end + (*end == ' ')) {
        if (isdigit((unsigned char)*list)) {
            nmr_set_lane(&result, size, count++, strtoull(list, &end, 0));
            continue;
        }
        size_t first = strtoul(list + 1, &end, 10);
        size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (size_t lane = first; lane <= last; lane++) {
            nmr_set_lane(&result, size, count++, nmr_lane(&sources[*list - 'a'], size, lane));
        }
    }
    return result;
}

static uint16_t size_of(char operand) {
    return (uint16_t)(NMR_XMM_SIZE << (tolower(operand) - 'x'));
}

static ZydisEncoderRequest spell(const example *given, ZydisMnemonic mnemonic, bool in_memory) {
    static const ZydisRegisterClass CLASSES[] = {ZYDIS_REGCLASS_XMM, ZYDIS_REGCLASS_YMM,
                                                 ZYDIS_REGCLASS_ZMM};
    ZydisEncoderRequest request = encode_begin(mnemonic);
    request.evex.zeroing_mask = given->zeroing;
    size_t count = strcspn(given->operands, "i");
    for (size_t i = 0; i < count; i++) {
        char operand = given->operands[i];
        uint8_t number = (uint8_t)(FIRST_REGISTER + (i + 1 == count ? 2 : i));
        if (in_memory && isupper((unsigned char)operand)) {
            encode_memory(&request, size_of(operand));
        } else {
            encode_register(&request, ZydisRegisterEncode(CLASSES[tolower(operand) - 'x'], number));
        }
        if (i == 0) {
            encode_register(&request, given->mask != 0 ? ZYDIS_REGISTER_K3 : ZYDIS_REGISTER_K0);
        }
    }
    if (given->operands[count] == 'i') {
        encode_immediate(&request, given->immediate);
    }
    return request;
}

static void check(void **state, const example *given, ZydisMnemonic mnemonic, bool in_memory) {
    ZydisEncoderRequest request = spell(given, mnemonic, in_memory);
    nmr_cpu *cpu = encode_load(state, &request);
    rig *self = *state;
    nmr_vector *sources = &cpu->vector[FIRST_REGISTER];
    for (size_t i = 0; i < NMR_COUNT(given->inputs); i++) {
        for (size_t at = 0; at < NMR_VECTOR_SIZE; at++) {
            sources[i].u8[at] = (uint8_t)((i + 1) * NMR_VECTOR_SIZE + at);
        }
        if (given->inputs[i] != NULL) {
            sources[i] = lanes_of(given->inputs[i], given->lane_size, sources);
        }
    }
    cpu->mask[3] = given->mask;
    bool stores = request.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
    nmr_vector expected = lanes_of(given->result, given->lane_size, sources);
    nmr_memory_write(self->memory, ENCODED_DATA, sources[stores ? 0 : 2].u8,
                     stores ? size_of(given->operands[0]) : NMR_VECTOR_SIZE);
    nmr_vector actual = encode_run(self)->vector[FIRST_REGISTER];
    if (stores) {
        nmr_memory_read(self->memory, ENCODED_DATA, actual.u8, NMR_VECTOR_SIZE);
    }
    if (memcmp(actual.u8, expected.u8, NMR_VECTOR_SIZE) != 0) {
        fail_msg("%s %s does not give %s", ZydisMnemonicGetString(mnemonic), given->operands,
                 given->result);
    }
}

static void check_all(void **state, const example *examples, size_t count) {
    for (const example *given = examples; given < examples + count; given++) {
        for (size_t i = 0; i < 2 && given->mnemonics[i] != M(INVALID); i++) {
            check(state, given, given->mnemonics[i], false);
            check(state, given, given->mnemonics[i], true);
        }
    }
}

static void a_permute_reaches_every_lane_and_ignores_high_index_bits(void **state) {
    check_all(state, PERMUTES, NMR_COUNT(PERMUTES));
}

static void blocks_are_inserted_and_extracted_under_a_mask_of_lanes(void **state) {
    check_all(state, BLOCKS, NMR_COUNT(BLOCKS));
}

static void the_mask_directs_compress_expand_and_blend(void **state) {
    check_all(state, DIRECTED, NMR_COUNT(DIRECTED));
}

static void bits_move_between_and_within_lanes(void **state) {
    check_all(state, BIT_FIELDS, NMR_COUNT(BIT_FIELDS));
}

static void memory_is_touched_only_where_the_hardware_would_fault(void **state) {
    static const struct {
        example given;
        const char *log;
    } CASES[] = {
        {{{M(VPCOMPRESSW)}, "Zz", "c4 c31 a2-31", 2, .mask = 0x80000010},
         "write4@1000 stored@1000=fffec9c8 "},
        {{{M(VPCOMPRESSQ)}, "Xx", "a0-1", 8, .mask = 4}, ""},
        {{{M(VPEXPANDD)}, "xX", "a0 c0 a2 c1", 4, .mask = 0xfa}, "read8@1000 "},
        {{{M(VPBLENDMD)}, "xxX", "c0 b1 c2-3", 4, .mask = 13}, "read4@1000 read8@1008 "},
        {{{M(VALIGNQ)}, "zzZi", "c0 a1-7", 8, .mask = 1}, "read64@1000 "},
        {{{M(VINSERTI64X4)}, "zzYi", "b0 a1-7", 8, .immediate = 1, .mask = 1}, "read32@1000 "},
    };
    for (size_t i = 0; i < NMR_COUNT(CASES); i++) {
        check(state, &CASES[i].given, CASES[i].given.mnemonics[0], true);
        assert_string_equal(nmr_buffer_string(&((rig *)*state)->log), CASES[i].log);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_permute_reaches_every_lane_and_ignores_high_index_bits),
        RIG_TEST(blocks_are_inserted_and_extracted_under_a_mask_of_lanes),
        RIG_TEST(the_mask_directs_compress_expand_and_blend),
        RIG_TEST(bits_move_between_and_within_lanes),
        RIG_TEST(memory_is_touched_only_where_the_hardware_would_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
