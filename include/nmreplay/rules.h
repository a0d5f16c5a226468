/* Running a case under the rules, which say whether the code keeps its contract with the JVM. */
#ifndef NMREPLAY_RULES_H
#define NMREPLAY_RULES_H

#include "nmreplay/finding.h"
#include "nmreplay/replay.h"

/* As nmr_replay_run, with the rules whose NMR_RULE_BIT is in `rules` watching too. */
nmr_result *nmr_replay_check(nmr_replay *replay, const nmr_case *input, uint32_t rules,
                             const nmr_observer *observers, size_t observer_count,
                             nmr_error *error);

#endif
