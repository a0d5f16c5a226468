/* The arithmetic of coloured pointers. */
#include "loader/analysis/colours.h"

#include "base/arena.h"

bool nmr_is_good_colour(int64_t bits) {
    static const uint32_t FIELDS[] = {NMR_REMEMBERED_BITS, NMR_MARKED_YOUNG_BITS,
                                      NMR_MARKED_OLD_BITS, NMR_REMAPPED_BITS};
    uint64_t rest = (uint64_t)bits;
    for (size_t i = 0; i < NMR_COUNT(FIELDS); i++) {
        if (__builtin_popcountll(rest & FIELDS[i]) != 1) {
            return false;
        }
        rest &= ~(uint64_t)FIELDS[i];
    }
    return rest == 0;
}

/* The low bits of an address may lie among the remapped bits, but they are zero. */
uint32_t nmr_colour_shift(uint64_t bits) {
    return (uint32_t)__builtin_ffsll((int64_t)(bits & NMR_REMAPPED_BITS));
}

uint64_t nmr_add_colour(uint64_t address, uint32_t colour) {
    return address << nmr_colour_shift(colour) | colour;
}

uint64_t nmr_strip_colour(uint64_t bits) {
    return bits >> nmr_colour_shift(bits);
}

bool nmr_colour_is_bad(uint64_t bits, uint32_t good, uint32_t fields) {
    return (bits & fields & ~(uint64_t)good) != 0;
}

uint32_t nmr_unmarked_colour(uint32_t good) {
    return good ^ (NMR_REMEMBERED_BITS | NMR_MARKED_BITS);
}

uint32_t nmr_stale_colour(uint32_t good) {
    const uint32_t next = (good & NMR_REMAPPED_BITS) << 1 & NMR_REMAPPED_BITS;
    return (good & ~(uint32_t)NMR_REMAPPED_BITS) |
           (next != 0 ? next : NMR_FIRST_COLOUR & NMR_REMAPPED_BITS);
}
