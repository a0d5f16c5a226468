/*
 * The coloured pointers of generational ZGC. A heap slot holds `address << shift | colour`, where
 * the shift puts the address just above the colour's remapped bit. Registers hold plain addresses.
 */
#ifndef NMR_LOADER_ANALYSIS_COLOURS_H
#define NMR_LOADER_ANALYSIS_COLOURS_H

#include <stdbool.h>
#include <stdint.h>

/* The fields of a colour. The good one has one bit of each. */
enum {
    NMR_REMEMBERED_BITS = 0x0030,
    NMR_MARKED_YOUNG_BITS = 0x0300,
    NMR_MARKED_OLD_BITS = 0x0c00,
    NMR_REMAPPED_BITS = 0xf000,
    NMR_MARKED_BITS = NMR_MARKED_YOUNG_BITS | NMR_MARKED_OLD_BITS,
    NMR_COLOUR_BITS = 0xfff0,
    NMR_FIRST_COLOUR = 0x1510, /* the good one when the JVM starts */
};

/* What an instruction does for a barrier. */
typedef enum nmr_colouring {
    NMR_COLOURING_NONE,
    NMR_COLOURING_ADDS,       /* the shift or the `or` that colours a reference */
    NMR_COLOURING_STRIPS,     /* the shift that uncolours one */
    NMR_COLOURING_MAY_STRIP,  /* the same with no test, which `>>>` on a long would look like */
    NMR_COLOURING_TESTS_MARK, /* of a weak reference that has been loaded */
    NMR_COLOURING_TESTS_SLOT, /* before a store; it reads only the low bytes */
    NMR_COLOURING_NULL,       /* stores the colour alone */
    NMR_COLOURING_SLOW_PATH,  /* any other, from the start of a slow path to its call */
} nmr_colouring;

/* What the code shows. Offsets are 0 where it does not use them. */
typedef struct nmr_colours {
    bool present;
    bool unpatched;             /* an immediate is still the compiler's placeholder */
    uint32_t good;              /* the colour of a store; 0 when the code does not show it */
    uint32_t evidence;          /* the offset of the instruction that shows most */
    int64_t store_buffer;       /* in the thread */
    int64_t store_buffer_index; /* in the buffer */
    int64_t good_colour;        /* in the thread */
} nmr_colours;

bool nmr_is_good_colour(int64_t bits);

/* Null takes a colour too. */
uint64_t nmr_add_colour(uint64_t address, uint32_t colour);
uint64_t nmr_strip_colour(uint64_t bits);

/* Whether a slot has a bit in these fields that the good colour lacks. A plain 0 has none. */
bool nmr_colour_is_bad(uint64_t bits, uint32_t good, uint32_t fields);

/* Of a slot that was last written in an earlier marking, or before objects began to move. */
uint32_t nmr_unmarked_colour(uint32_t good);
uint32_t nmr_stale_colour(uint32_t good);

uint32_t nmr_colour_shift(uint64_t bits);

#endif
