/*
 * The interpreter's frame, as the code of an OSR nmethod expects to be handed it: a buffer of words
 * in which local `slot` is word `max_locals - 1 - slot`. A long or double is in the word of its
 * second slot. After the locals come a lock word and an object for each monitor that is held.
 */
#ifndef NMR_LOADER_IMAGE_OSR_FRAME_H
#define NMR_LOADER_IMAGE_OSR_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#include "loader/analysis/analysis.h"
#include "loader/image/shapes.h"

enum {
    NMR_MAX_LOCALS = UINT16_MAX,
};

/* A word of the buffer that the code reads. */
typedef struct nmr_osr_word {
    uint32_t index;
    const nmr_shape *shape;
    nmr_type type;  /* int, long, float, double or reference */
    bool ambiguous; /* eight bytes that could be a long or a reference; `type` is the likelier */
} nmr_osr_word;

/* What a dump does not print, and the numbering of slots depends on. */
typedef struct nmr_osr_layout {
    uint32_t max_locals;
    bool receiver;
} nmr_osr_layout;

typedef struct nmr_osr_frame {
    const nmr_analysis *analysis;
    NMR_ARRAY(nmr_osr_word) locals;   /* by falling index, and so by rising slot */
    NMR_ARRAY(nmr_osr_word) monitors; /* the objects, outermost first */
    const char *settled_by;           /* what shows max_locals; NULL when it is assumed */
    nmr_osr_layout layout;            /* where it is assumed, the smallest that fits */
} nmr_osr_frame;

bool nmr_osr_frame_build(nmr_osr_frame *frame, const nmr_analysis *analysis,
                         const nmr_shapes *shapes);

/* Whether every word that is read is a local, of a type that the signature allows there. */
bool nmr_osr_layout_fits(const nmr_osr_frame *frame, nmr_osr_layout layout);

/* The smallest max_locals that fits, with or without a receiver. */
uint32_t nmr_osr_least_locals(const nmr_osr_frame *frame, bool receiver);

/* The word that belongs to a slot, if the code reads it; else NULL. */
const nmr_osr_word *nmr_osr_word_of(const nmr_osr_frame *frame, nmr_osr_layout layout,
                                    uint32_t slot);

/* The parameter in a slot: void for the second slot of one, and unknown past the last. */
nmr_declared_type nmr_osr_parameter(const nmr_osr_frame *frame, nmr_osr_layout layout,
                                    uint32_t slot);

bool nmr_osr_word_takes(const nmr_osr_word *word, nmr_type type);

/* 2 for a long or double, else 1. */
uint32_t nmr_type_slots(nmr_type type);

/* this, local1, local2... */
const char *nmr_local_name(nmr_arena *arena, nmr_osr_layout layout, uint32_t slot);

#endif
