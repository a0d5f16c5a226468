/* A replay: one nmethod, analysed and mapped, on which any number of cases can be run. */
#ifndef NMREPLAY_REPLAY_H
#define NMREPLAY_REPLAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nmreplay/case.h"
#include "nmreplay/error.h"
#include "nmreplay/event.h"
#include "nmreplay/program.h"
#include "nmreplay/result.h"

typedef struct nmr_replay nmr_replay;

typedef struct nmr_replay_options {
    const char *signature; /* a JVM descriptor, where the input lacks it */
    const char *const *vm; /* profile settings to pin, each "key=value" */
    size_t vm_count;
    const char *engine; /* NULL means "unicorn" */
} nmr_replay_options;

/* The nmethod must outlive the replay. A damaged one can be inspected but not run. */
nmr_replay *nmr_replay_open(const nmr_nmethod *nmethod, const nmr_replay_options *options,
                            nmr_error *error);
void nmr_replay_close(nmr_replay *replay);

/* Fails only on bad input or a failing observer: a trap, fault or limit is a result. */
nmr_result *nmr_replay_run(nmr_replay *replay, const nmr_case *input, const nmr_observer *observers,
                           size_t observer_count, nmr_error *error);

#endif
