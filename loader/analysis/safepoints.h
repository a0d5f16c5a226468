/* Which instructions are safepoints, and what the code needs after one that its oop map omits. */
#ifndef NMR_LOADER_ANALYSIS_SAFEPOINTS_H
#define NMR_LOADER_ANALYSIS_SAFEPOINTS_H

#include "loader/analysis/analysis.h"

/* What would go wrong if the value were a pointer to where an object once was. */
typedef enum nmr_use_kind {
    NMR_USE_ACCESS,
    NMR_USE_STORE,
    NMR_USE_COMPARE, /* with anything but null */
    NMR_USE_ARGUMENT,
    NMR_USE_RETURN,
    NMR_USE_OOP_MAP,
    NMR_USE_DEBUG_INFO,
    NMR_USE_SAVED,     /* put in the frame for a trap, whose debug info the input lacks */
    NMR_USE_UNPRINTED, /* none that shows, but debug info that the input lacks may name it */
} nmr_use_kind;

typedef enum nmr_certainty {
    NMR_UNUSED,
    NMR_PERHAPS_USED, /* it is where a callee of unknown signature might take an argument from */
    NMR_LIKELY_USED,  /* on a path with an edge that the input does not show */
    NMR_SURELY_USED,
} nmr_certainty;

typedef struct nmr_use {
    uint32_t site;
    uint8_t kind;      /* nmr_use_kind */
    uint8_t certainty; /* nmr_certainty */
} nmr_use;

/* A value of any type that outlives a safepoint, in a place that a collector would not update. */
typedef struct nmr_omission {
    nmr_location location;
    uint32_t def;
    nmr_use use;
} nmr_omission;

typedef NMR_ARRAY(nmr_omission) nmr_omissions;

enum {
    NMR_MAX_SOURCES = 32,
};

/* The roots that a value can come from, looking through merges. There may be more than fit. */
typedef struct nmr_sources {
    uint32_t defs[NMR_MAX_SOURCES];
    size_t count;
} nmr_sources;

nmr_sources nmr_sources_of(const nmr_analysis *analysis, uint32_t def);

/* Whether the JVM may walk the frame here, so that it must find an oop map. */
bool nmr_site_needs_oop_map(const nmr_site *site);

/* The entry that makes a collector update a location, or NULL. */
const nmr_oop_map_entry *nmr_oop_map_updates(const nmr_oop_map *map, nmr_location location);

/* What a location holds at a site with an oop map; 0 when that is not known. */
uint32_t nmr_def_at_safepoint(const nmr_analysis *analysis, const nmr_site *site,
                              nmr_location location);

/* By site. NULL when the method is too large, or memory is short. */
nmr_omissions *nmr_find_omissions(const nmr_analysis *analysis, nmr_arena *arena);

/* Turns the uses that each cell has after an instruction into those that it has before it. */
void nmr_uses_before(const nmr_analysis *analysis, const nmr_site *site, nmr_use *uses);

/* Records a use, unless the cell has a surer one. */
void nmr_add_use(nmr_use *uses, uint32_t cell, nmr_use use);

#endif
