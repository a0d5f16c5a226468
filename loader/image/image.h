/*
 * The image of one nmethod: its analysis and profile, and the address space that its runs use. The
 * code, its constants and the constant objects keep their real addresses; the rest goes around
 * them.
 */
#ifndef NMR_LOADER_IMAGE_IMAGE_H
#define NMR_LOADER_IMAGE_IMAGE_H

#include <stdbool.h>
#include <stdint.h>

#include "loader/analysis/analysis.h"
#include "loader/analysis/loop_shapes.h"
#include "loader/image/classes.h"
#include "loader/image/osr_frame.h"
#include "loader/image/shapes.h"
#include "loader/profile/profile.h"
#include "nmreplay/replay.h"

typedef struct nmr_range {
    uint64_t start;
    uint64_t end;
} nmr_range;

enum {
    NMR_QUEUE_SIZE = 2048,
    NMR_STACK_ARGUMENT_SPACE = 4096,
};

typedef struct nmr_image {
    const nmr_nmethod *nmethod;
    nmr_signature signature;
    const nmr_analysis *analysis;
    nmr_profile profile;
    nmr_layout layout;
    nmr_classes classes;
    nmr_shapes shapes;
    nmr_loop_shapes loops;
    nmr_osr_frame osr_frame; /* empty unless it is an OSR nmethod */

    nmr_range heap;
    nmr_range from_space; /* where Shenandoah and non-generational ZGC leave old copies */
    nmr_range stack;
    nmr_range native;
    uint64_t thread;
    uint64_t poll_page;
    uint64_t satb_buffer;
    uint64_t card_buffer;
    uint64_t inline_cache; /* a CompiledICData */
    uint64_t spare;        /* what a pointer holds that the code may follow but not use */
    uint64_t return_address;
    uint64_t entry_rsp;
} nmr_image;

/* The image holds pointers into itself, so it must not move. */
bool nmr_image_build(nmr_image *image, nmr_arena *arena, const nmr_nmethod *nmethod,
                     const nmr_replay_options *options, nmr_error *error);

bool nmr_range_holds(nmr_range range, uint64_t address, uint64_t size);

/* The address of a thread field. One that the code does not use lies past the real thread. */
uint64_t nmr_thread_field(const nmr_image *image, nmr_vm_key key);

uint64_t nmr_card_for(const nmr_image *image, uint64_t address);

/*
 * Between the address of an object and the bits of a slot of `size` bytes. Null is 0 in both.
 * Decoding takes a coloured pointer too, but only nmr_heap_encode makes one.
 */
uint64_t nmr_encode_reference(const nmr_image *image, uint64_t address, uint32_t size);
uint64_t nmr_decode_reference(const nmr_image *image, uint64_t bits, uint32_t size);

#endif
