/* The rounds and message schedules of SHA-1 and SHA-256, in the terms of FIPS 180-4. */
#include "base/arena.h"
#include "emu/vector/lanes.h"

enum {
    WORDS = NMR_XMM_SIZE / 4,
};

static uint32_t rotate_left(uint32_t word, uint32_t count) {
    return word << count | word >> (32 - count);
}

static uint32_t rotate_right(uint32_t word, uint32_t count) {
    return rotate_left(word, 32 - count);
}

static uint32_t choose(uint32_t x, uint32_t y, uint32_t z) {
    return (x & y) ^ (~x & z);
}

static uint32_t parity(uint32_t x, uint32_t y, uint32_t z) {
    return x ^ y ^ z;
}

static uint32_t majority(uint32_t x, uint32_t y, uint32_t z) {
    return (x & y) ^ (x & z) ^ (y & z);
}

/* SHA-1 keeps its first word in the highest lane. */
static void sha1_four_rounds(const nmr_execution *execution) {
    static const struct {
        uint32_t (*function)(uint32_t x, uint32_t y, uint32_t z);
        uint32_t constant;
    } STAGES[] = {
        {choose, 0x5a827999},
        {parity, 0x6ed9eba1},
        {majority, 0x8f1bbcdc},
        {parity, 0xca62c1d6},
    };
    size_t stage = nmr_read_scalar(execution, 2) % NMR_COUNT(STAGES);
    nmr_vector state = nmr_read_vector(execution, 0);
    nmr_vector message = nmr_read_vector(execution, 1);
    uint32_t e = 0; /* the first round's is already part of its message word */
    for (size_t i = WORDS; i-- > 0;) {
        uint32_t a = state.u32[3];
        uint32_t b = state.u32[2];
        uint32_t c = state.u32[1];
        uint32_t d = state.u32[0];
        uint32_t sum = rotate_left(a, 5) + STAGES[stage].function(b, c, d) + e + message.u32[i] +
                       STAGES[stage].constant;
        state = (nmr_vector){.u32 = {c, rotate_left(b, 30), a, sum}};
        e = d;
    }
    nmr_write_vector(execution, 0, &state);
}

static void sha1_next_e(const nmr_execution *execution) {
    nmr_vector message = nmr_read_vector(execution, 1);
    message.u32[3] += rotate_left(nmr_read_vector(execution, 0).u32[3], 30);
    nmr_write_vector(execution, 0, &message);
}

static void sha1_begin_schedule(const nmr_execution *execution) {
    nmr_vector words = nmr_read_vector(execution, 0);
    words.u64[1] ^= words.u64[0];
    words.u64[0] ^= nmr_read_vector(execution, 1).u64[1];
    nmr_write_vector(execution, 0, &words);
}

static void sha1_finish_schedule(const nmr_execution *execution) {
    nmr_vector words = nmr_read_vector(execution, 0);
    nmr_vector latest = nmr_read_vector(execution, 1);
    for (size_t i = WORDS; i-- > 0;) {
        words.u32[i] = rotate_left(words.u32[i] ^ (i > 0 ? latest.u32[i - 1] : words.u32[3]), 1);
    }
    nmr_write_vector(execution, 0, &words);
}

static uint32_t big_sigma(uint32_t word, uint32_t first, uint32_t second, uint32_t third) {
    return rotate_right(word, first) ^ rotate_right(word, second) ^ rotate_right(word, third);
}

static uint32_t small_sigma(uint32_t word, uint32_t first, uint32_t second, uint32_t shift) {
    return rotate_right(word, first) ^ rotate_right(word, second) ^ word >> shift;
}

/* The message words, with their constants added, are in xmm0. */
static void sha256_two_rounds(const nmr_execution *execution) {
    nmr_vector cdgh = nmr_read_vector(execution, 0);
    nmr_vector abef = nmr_read_vector(execution, 1);
    for (size_t i = 0; i < 2; i++) {
        uint32_t a = abef.u32[3];
        uint32_t b = abef.u32[2];
        uint32_t e = abef.u32[1];
        uint32_t f = abef.u32[0];
        uint32_t first = cdgh.u32[0] + big_sigma(e, 6, 11, 25) + choose(e, f, cdgh.u32[1]) +
                         execution->cpu->vector[0].u32[i];
        uint32_t second = big_sigma(a, 2, 13, 22) + majority(a, b, cdgh.u32[3]);
        abef = (nmr_vector){.u32 = {e, cdgh.u32[2] + first, a, first + second}};
        cdgh = (nmr_vector){.u32 = {cdgh.u32[1], f, cdgh.u32[3], b}};
    }
    nmr_write_vector(execution, 0, &abef);
}

static void sha256_begin_schedule(const nmr_execution *execution) {
    nmr_vector words = nmr_read_vector(execution, 0);
    words.u32[WORDS] = nmr_read_vector(execution, 1).u32[0];
    for (size_t i = 0; i < WORDS; i++) {
        words.u32[i] += small_sigma(words.u32[i + 1], 7, 18, 3);
    }
    nmr_write_vector(execution, 0, &words);
}

static void sha256_finish_schedule(const nmr_execution *execution) {
    nmr_vector words = nmr_read_vector(execution, 0);
    nmr_vector latest = nmr_read_vector(execution, 1);
    for (size_t i = 0; i < WORDS; i++) {
        words.u32[i] += small_sigma(i < 2 ? latest.u32[i + 2] : words.u32[i - 2], 17, 19, 10);
    }
    nmr_write_vector(execution, 0, &words);
}

static const nmr_form FORMS[] = {
    {ZYDIS_MNEMONIC_SHA1RNDS4, NMR_UNARY_IMMEDIATE, sha1_four_rounds},
    {ZYDIS_MNEMONIC_SHA1NEXTE, NMR_UNARY, sha1_next_e},
    {ZYDIS_MNEMONIC_SHA1MSG1, NMR_UNARY, sha1_begin_schedule},
    {ZYDIS_MNEMONIC_SHA1MSG2, NMR_UNARY, sha1_finish_schedule},
    {ZYDIS_MNEMONIC_SHA256RNDS2, NMR_UNARY, sha256_two_rounds},
    {ZYDIS_MNEMONIC_SHA256MSG1, NMR_UNARY, sha256_begin_schedule},
    {ZYDIS_MNEMONIC_SHA256MSG2, NMR_UNARY, sha256_finish_schedule},
};

const nmr_form_family nmr_vector_sha_forms = {"vector SHA", FORMS, NMR_COUNT(FORMS)};
