/* How one run passed through the barrier of one access: its blocks, effects and conditions. */
#ifndef NMR_SCENARIOS_BARRIERS_PASSAGE_H
#define NMR_SCENARIOS_BARRIERS_PASSAGE_H

#include "hooks/run.h"
#include "scenarios/barriers/survey.h"

/* An object that takes part in an access. */
typedef struct nmr_party {
    const char *place; /* NULL for null */
    bool constant;
} nmr_party;

/* What a barrier saw of a queue. */
typedef struct nmr_queue_sight {
    bool read;
    uint64_t first_index; /* 0 when it is full */
    uint64_t entries;     /* that the run had added by then */
} nmr_queue_sight;

/* Of the first execution of the access. */
typedef struct nmr_passage {
    bool reached;
    bool judged;  /* the run went on to where the barrier is due */
    uint64_t due; /* the instructions executed by then */

    const char *place;
    nmr_party holder;
    nmr_party value;                     /* for a load, what it read */
    NMR_ARRAY(nmr_party) earlier_values; /* other objects that the run has stored into the holder */
    bool stores_holder;
    bool exchange_fails;
    bool previous_null;
    bool element;
    bool involves_new; /* the holder or the value was made by the run */
    bool same_region;

    bool reads_slot;
    bool reads_card;
    nmr_card card;
    nmr_queue_sight satb_queue; /* or ZGC's store buffer */
    nmr_queue_sight card_queue;

    NMR_ARRAY(uint32_t) blocks;
    NMR_ARRAY(const char *) effects;
} nmr_passage;

typedef enum nmr_note_kind {
    NMR_NOTE_BLOCK,
    NMR_NOTE_ACCESS, /* any reference access of the method */
    NMR_NOTE_READ,
    NMR_NOTE_WRITE,
    NMR_NOTE_FENCE,
    NMR_NOTE_CALL,
} nmr_note_kind;

enum {
    NMR_NOTED_ARGUMENTS = 2,
};

/* An event of the window that holds the access. */
typedef struct nmr_note {
    nmr_note_kind kind;
    const nmr_site *site;
    nmr_access_event access; /* for a call, the card that it reads */
    uint64_t arguments[NMR_NOTED_ARGUMENTS];
    uint64_t slot_bits; /* before a call */
    bool finished;      /* the two below are known */
    bool changes_card;
    bool changes_slot;
} nmr_note;

/* Whether a span serves the access, where the data of an earlier run has shown it. */
typedef enum nmr_ownership {
    NMR_OWNERSHIP_UNKNOWN,
    NMR_OWNERSHIP_OWN,
    NMR_OWNERSHIP_FOREIGN,
} nmr_ownership;

/* For one run. Start with the first five members set; the passage's texts go to the arena. */
typedef struct nmr_recorder {
    const nmr_survey *survey;
    const nmr_surveyed_access *access;
    nmr_arena *arena;
    bool *covered;            /* by block; the runs add to it */
    nmr_ownership *ownership; /* by a span's first block; the runs of one access share it */

    nmr_passage passage;

    /* These last as long as the run. */
    NMR_ARRAY(nmr_note) notes;
    NMR_ARRAY(nmr_access_event) earlier_stores;
    uint64_t first_indexes[NMR_QUEUE_COUNT];
    size_t access_note;
    bool repeated; /* the access has come again, which ends the notes */
    bool previous_open;
    uint64_t slot;
    uint32_t slot_size;
    const nmr_object *holder;
    const nmr_object *value;
    const nmr_object *previous;
    const nmr_object *expected; /* by a compare-and-exchange */
    bool exchange_fails;
} nmr_recorder;

nmr_observer nmr_recorder_observer(nmr_recorder *recorder);

/* The address of a queue's index. ZGC's store buffer stands for the SATB queue. */
uint64_t nmr_index_address(const nmr_image *image, nmr_queue_kind kind);

/* Fills in the blocks, the effects and what the barrier read, from the notes. */
void nmr_attribute_notes(nmr_recorder *recorder, nmr_run *run);

#endif
