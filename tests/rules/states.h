/* The states of the thread and the collector in which tests run a method under the rules. */
#ifndef NMR_TESTS_RULES_STATES_H
#define NMR_TESTS_RULES_STATES_H

#include "nmreplay/case.h"

typedef struct named_state {
    const char *name;
    const char *options; /* of `nmreplay run`, each after a space */
    nmr_runtime_state state;
} named_state;

static const named_state STATES[] = {
    {"plain", "", {0}},
    {"marking", " --marking", {.marking = true}},
    {"queues-full",
     " --marking --satb-queue-full --card-queue-full",
     {.marking = true, .satb_queue_full = true, .card_queue_full = true}},
    {"queues-short",
     " --marking --satb-queue-room 1 --card-queue-room 1 --gc-at-polls",
     {.marking = true, .satb_queue_room = 1, .card_queue_room = 1, .gc_at_polls = true}},
    {"tlab-full", " --tlab-full --polls-armed", {.tlab_full = true, .polls_armed = true}},
    {"evacuating", " --evacuating", {.evacuating = true}},
    {"moving", " --gc-at-polls --tlab-full", {.gc_at_polls = true, .tlab_full = true}},
};

enum {
    STATE_COUNT = sizeof STATES / sizeof STATES[0],
};

#endif
