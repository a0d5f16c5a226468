/* What a replay keeps between its runs. */
#ifndef NMR_HOOKS_REPLAY_H
#define NMR_HOOKS_REPLAY_H

#include <stdint.h>

#include "emu/machine.h"
#include "loader/image/image.h"
#include "nmreplay/finding.h"
#include "nmreplay/inspect.h"

struct nmr_replay {
    nmr_arena arena;
    nmr_arena run_arena; /* reset for each run */
    nmr_image image;
    nmr_memory *memory;
    nmr_machine *machine;
    uint8_t *marks;       /* as the machine sees them */
    uint8_t *usual_marks; /* where the hooks need control whatever is observed */
    bool running;
    const struct nmr_rule_plan *rule_plans[NMR_RULE_COUNT]; /* kept for the rules, in `arena` */

    nmr_replay_options options; /* a copy */
    nmr_replay *midway; /* for the runs that start inside the code; NULL until there is one */
    nmr_nmethod midway_nmethod;

    const nmr_setting *settings;
    size_t setting_count;
    NMR_ARRAY(nmr_field_use) fields;
    nmr_osr_entry osr_entry;
    NMR_ARRAY(nmr_line) listings[2]; /* by syntax */
};

/* The scope that describes an instruction, as near as the input tells; or NULL. */
const nmr_scope *nmr_site_scope(const nmr_image *image, const nmr_site *site);

/* Its frames, without values. */
nmr_frames nmr_site_frames(const nmr_image *image, nmr_arena *arena, const nmr_site *site);

/* "r10", "xmm1" or "[8]". */
const char *nmr_location_text(nmr_arena *arena, nmr_location location);

/* The name of a call's target, or a phrase that stands for it. */
const char *nmr_callee_text(nmr_arena *arena, const nmr_site *site);

/* this, arg0, arg1... */
const char *nmr_argument_name(nmr_arena *arena, const nmr_nmethod *nmethod, size_t index);

/* False for a damaged nmethod, and during a run. */
bool nmr_replay_can_run(const nmr_replay *replay, nmr_error *error);

bool nmr_replay_collect_fields(nmr_replay *replay);

/* The replay, owned by this one, whose runs start from an instruction. NULL on an error. */
nmr_replay *nmr_replay_from(nmr_replay *replay, const char *from, nmr_error *error);

#endif
