/* Recognises the JVM's constants by the instructions around their use. */
#include "loader/image/jvm_constants.h"

#include <Zydis/Zydis.h>

enum {
    MAX_DISTANCE = 12, /* instructions: each idiom is emitted as one piece */
    MAX_USERS = 3,
};

/*
 * An idiom is the instruction that reads the constant, the chain of those that use its result, and
 * the conversion whose result it is compared with. Mnemonics have no `v`, and `*` is a wildcard.
 */
typedef struct idiom {
    const char *reader;
    const char *users[MAX_USERS];
    const char *compared_with;
    nmr_jvm_constant constant;
} idiom;

#define INT_SIGN UINT64_C(0x80000000)
#define LONG_SIGN UINT64_C(0x8000000000000000)

/* The first row that matches is taken. */
static const idiom IDIOMS[] = {
    {"andps", .constant = {"the mask for a float's abs", 4, INT_SIGN - 1}},
    {"andpd", .constant = {"the mask for a double's abs", 8, LONG_SIGN - 1}},
    {"xorps", .constant = {"the mask that negates a float", 4, INT_SIGN}},
    {"xorpd", .constant = {"the mask that negates a double", 8, LONG_SIGN}},
    {"comiss", .constant = {"the zero that an overflowed float is compared with", 4, 0}},
    {"comisd", .constant = {"the zero that an overflowed double is compared with", 8, 0}},
    {"cmp", .compared_with = "cvtts*2si",
     .constant = {"a conversion's mark of overflow", 8, LONG_SIGN}},
    {"movdq*", {"pcmp*d"}, "cvt*2dq", {"a conversion's mark of overflow", 4, INT_SIGN}},
    {"movdq*", {"pcmp*q"}, "cvt*2qq", {"a conversion's mark of overflow", 8, LONG_SIGN}},
    {"movdq*", {"psrl*q", "pxor*"}, .constant = {"the sign bit for a long's shift", 8, LONG_SIGN}},
    {"pand*", {"packuswb"}, .constant = {"the mask from short to byte", 2, UINT8_MAX}},
    {"pand*", {"packusdw", "packuswb"}, .constant = {"the mask from int to byte", 4, UINT8_MAX}},
    {"pand*", {"packusdw"}, .constant = {"the mask from int to short", 4, UINT16_MAX}},
    {"movdq*", {"pand*", "packuswb"}, .constant = {"the mask from short to byte", 2, UINT8_MAX}},
    {"movdq*",
     {"pand*", "packusdw", "packuswb"},
     .constant = {"the mask from int to byte", 4, UINT8_MAX}},
    {"movdq*", {"pand*", "packusdw"}, .constant = {"the mask from int to short", 4, UINT16_MAX}},
};

/* Math.round of a vector converts while it rounds down, and then restores the usual mode. */
static const nmr_jvm_constant ROUND_DOWN = {"MXCSR for rounding down", 4, 0x3f80};
static const nmr_jvm_constant ROUND_TO_NEAREST = {"Java's MXCSR", 4, 0x1f80};

static bool is(const nmr_site *site, const char *pattern) {
    if (site == NULL) {
        return false;
    }
    nmr_text name = nmr_text_of(ZydisMnemonicGetString(site->instruction.mnemonic));
    nmr_text_take(&name, "v");
    return nmr_text_matches(name, pattern);
}

static bool only_moves_lanes(const nmr_site *site) {
    static const char *const MOVERS[] = {"*shuf*",  "perm*",       "extract*", "insert*",
                                         "*unpck*", "*broadcast*", "mov*"};
    for (size_t i = 0; i < NMR_COUNT(MOVERS); i++) {
        if (is(site, MOVERS[i])) {
            return site->instruction.vectors_written != 0;
        }
    }
    return false;
}

/* The next instruction that reads a result. One that only moves lanes about is passed through. */
static const nmr_site *user_of(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_site *end = analysis->sites.items + analysis->sites.count;
    uint32_t holders = site->instruction.vectors_written;
    for (const nmr_site *next = site + 1; next < end && next <= site + MAX_DISTANCE; next++) {
        const bool reads = (next->instruction.vectors_read & holders) != 0;
        if (reads && !only_moves_lanes(next)) {
            return next;
        }
        holders = reads ? holders | next->instruction.vectors_written
                        : holders & ~next->instruction.vectors_written;
    }
    return NULL;
}

/* Whether a conversion shortly before wrote a register that a compare reads. */
static bool compares_conversion(const nmr_analysis *analysis, const nmr_site *compare,
                                const char *pattern) {
    for (const nmr_site *site = compare;
         site > analysis->sites.items && site + MAX_DISTANCE > compare;) {
        site--;
        if (is(site, pattern) &&
            ((site->instruction.gprs_written & compare->instruction.gprs_read) != 0 ||
             (site->instruction.vectors_written & compare->instruction.vectors_read) != 0)) {
            return true;
        }
    }
    return false;
}

static bool matches(const nmr_analysis *analysis, const nmr_site *site, const idiom *row) {
    if (!is(site, row->reader) || site->memory->size % row->constant.lane_size != 0) {
        return false;
    }
    for (size_t i = 0; i < MAX_USERS && row->users[i] != NULL; i++) {
        site = user_of(analysis, site);
        if (!is(site, row->users[i])) {
            return false;
        }
    }
    return row->compared_with == NULL || compares_conversion(analysis, site, row->compared_with);
}

static const nmr_jvm_constant *rounding_mode(const nmr_analysis *analysis, const nmr_site *site) {
    bool switched = false;
    for (const nmr_site *other = analysis->sites.items; other < site; other++) {
        switched ^= is(other, "ldmxcsr");
    }
    const nmr_site *end = analysis->sites.items + analysis->sites.count;
    for (const nmr_site *next = site + 1; !switched && next < end && next <= site + MAX_DISTANCE;
         next++) {
        if (is(next, "cvtps2dq") || is(next, "cvtpd2qq")) {
            return &ROUND_DOWN;
        }
    }
    return switched ? &ROUND_TO_NEAREST : NULL;
}

const nmr_jvm_constant *nmr_jvm_constant_at(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    const bool hotspot =
        nmethod->info.compiler == NMR_COMPILER_C1 || nmethod->info.compiler == NMR_COMPILER_C2;
    const uint64_t address = (uint64_t)nmr_def_of(analysis, site->address.root)->constant +
                             (uint64_t)site->address.offset;
    if (!hotspot || site->memory == NULL || site->memory->written || site->address.variable ||
        address - nmethod->constants_address < nmethod->constants_size) {
        return NULL;
    }
    if (is(site, "ldmxcsr")) {
        return rounding_mode(analysis, site);
    }
    for (size_t i = 0; i < NMR_COUNT(IDIOMS); i++) {
        if (matches(analysis, site, &IDIOMS[i])) {
            return &IDIOMS[i].constant;
        }
    }
    return NULL;
}
