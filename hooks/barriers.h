/* What write barriers leave for the collector: cards, and the SATB and dirty card queues. */
#ifndef NMR_HOOKS_BARRIERS_H
#define NMR_HOOKS_BARRIERS_H

#include "emu/machine.h"
#include "loader/heap/heap.h"
#include "nmreplay/event.h"

enum {
    NMR_DIRTY_CARD = 0,
};

typedef enum nmr_queue_kind {
    NMR_QUEUE_SATB,
    NMR_QUEUE_CARDS,
    NMR_QUEUE_COUNT,
} nmr_queue_kind;

typedef struct nmr_queue {
    NMR_ARRAY(uint64_t) handed_off; /* the entries of buffers that were full */
    uint64_t top;                   /* the index below which the buffer has this run's entries */
} nmr_queue;

typedef struct nmr_barrier_state {
    bool marking;
    bool touched_cards;
    nmr_queue queues[NMR_QUEUE_COUNT];
    /* What the current store to an object replaces, if stores are observed. */
    uint8_t overwritten[NMR_VECTOR_SIZE];
    bool overwrote_unknown; /* none of those bytes had a value yet */
} nmr_barrier_state;

/* Before the arguments are built, and after. */
bool nmr_start_barriers(nmr_run *run);
bool nmr_check_placements(nmr_run *run);

/* `value` is "true" or "false". */
bool nmr_set_marking(nmr_run *run, const char *value);

void nmr_note_overwritten(nmr_run *run, const nmr_object *object, const nmr_access *access);

/* Whether a call or a jump to a stub lets the collector in. */
bool nmr_call_is_safepoint(const nmr_site *site);

/* A card takes the case's value when it is first touched. */
void nmr_touch_card(nmr_run *run, uint64_t card);
uint8_t nmr_card_at_entry(const nmr_run *run, uint64_t card);
uint8_t nmr_card_value(const nmr_run *run, uint64_t card);

/* What this run has logged, as the collector would find it: the oldest entry first. */
size_t nmr_queue_length(const nmr_run *run, nmr_queue_kind kind);
uint64_t nmr_queue_entry(const nmr_run *run, nmr_queue_kind kind, size_t position);

/* barrier_result.c */

void nmr_copy_barrier_state(nmr_run *run, nmr_arena *arena, nmr_result *result);

#endif
