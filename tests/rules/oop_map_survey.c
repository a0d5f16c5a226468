/*
 * Applies the static part of the oop-map rule to every safepoint of logs, and fails on any sure
 * alarm. With -d N it also drops N entries from each nmethod, one at a time, and counts the catch.
 */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scenarios/rules/oop_map/oop_map.h"

enum {
    EXIT_USAGE = 2,
};

typedef enum verdict {
    PROVED,
    SUSPECT,
    LEFT_TO_RUN, /* only the value's origin in a run can show that it is a reference */
    UNCHECKED,   /* only debug info that the log lacks could need it */
    UNSEEN,
    VERDICT_COUNT,
} verdict;

typedef enum place {
    AT_POLL,
    AT_CALL,
    AT_STUB,
    AT_EXIT,
    PLACE_COUNT
} place;

typedef struct survey {
    uint64_t drops;
    bool verbose;
    size_t nmethods;
    size_t safepoints;
    size_t without_map;
    size_t alarms[VERDICT_COUNT];
    size_t dropped[PLACE_COUNT][VERDICT_COUNT];
} survey;

static verdict verdict_of(const nmr_candidate *candidate) {
    if (candidate->omission.use.kind == NMR_USE_UNPRINTED) {
        return UNCHECKED;
    }
    if (!candidate->reference) {
        return LEFT_TO_RUN;
    }
    return candidate->omission.use.certainty == NMR_SURELY_USED ? PROVED : SUSPECT;
}

static place place_of(const nmr_site *site) {
    if (site->stub == NULL) {
        return AT_POLL;
    }
    return site->stub->never_returns ? AT_EXIT : site->java_call ? AT_CALL : AT_STUB;
}

static void tell(const nmr_image *image, const nmr_site *site, const char *what,
                 const char *location) {
    const nmr_nmethod_info *info = &image->nmethod->info;
    printf("%s --index %zu: %s %s +0x%x: %s %s\n", info->file, info->index,
           nmr_compiler_name(info->compiler), info->method, site->offset, what, location);
}

static const nmr_candidates *analyse(nmr_image *image, nmr_arena *arena,
                                     const nmr_nmethod *nmethod) {
    nmr_error error;
    return nmr_image_build(image, arena, nmethod, &(nmr_replay_options){0}, &error)
               ? nmr_find_candidates(image, arena)
               : NULL;
}

static void count_alarms(survey *all, const nmr_image *image, nmr_arena *arena,
                         const nmr_site *site, const nmr_candidates *found) {
    all->safepoints += site->cells != NULL;
    if (site->oop_map == NULL && nmr_site_needs_oop_map(site) &&
        nmr_site_reachable(image->analysis, site)) {
        all->without_map++;
        tell(image, site, "no map", "");
    }
    for (size_t i = 0; i < found->count; i++) {
        const nmr_omission *omission = &found->items[i].omission;
        const verdict said = verdict_of(&found->items[i]);
        all->alarms[said]++;
        if (said <= SUSPECT) {
            tell(image, site,
                 nmr_arena_format(arena, "%s, for use %u at +0x%x, of",
                                  said == PROVED ? "alarm" : "suspicion", omission->use.kind,
                                  image->analysis->sites.items[omission->use.site].offset),
                 nmr_location_text(arena, omission->location));
        }
    }
}

/* The best that is said of a safepoint once its map lacks one entry. */
static verdict judge_without(const nmr_image *whole, const nmr_site *site, size_t entry) {
    nmr_arena arena = {0};
    nmr_nmethod changed = *whole->nmethod;
    const size_t index = (size_t)(site->oop_map - changed.oop_maps.items);
    const nmr_location location = site->oop_map->entries.items[entry].location;
    nmr_oop_map *maps =
        nmr_arena_copy(&arena, changed.oop_maps.items, changed.oop_maps.count, sizeof(*maps));
    nmr_oop_map_entry *entries = nmr_arena_copy(&arena, site->oop_map->entries.items,
                                                site->oop_map->entries.count, sizeof(*entries));
    verdict best = UNSEEN;
    if (!arena.failed) {
        entries[entry] = entries[--maps[index].entries.count];
        maps[index].entries.items = entries;
        changed.oop_maps.items = maps;
        nmr_image image;
        const nmr_candidates *found = analyse(&image, &arena, &changed);
        found = found != NULL ? &found[site - whole->analysis->sites.items] : NULL;
        for (size_t i = 0; found != NULL && i < found->count; i++) {
            const nmr_candidate *candidate = &found->items[i];
            const bool same =
                memcmp(&candidate->omission.location, &location, sizeof location) == 0;
            if ((same || verdict_of(candidate) == PROVED) && verdict_of(candidate) < best) {
                best = verdict_of(candidate);
            }
        }
    }
    nmr_arena_free(&arena);
    return best;
}

static void drop_entries(survey *all, const nmr_image *image, nmr_arena *arena) {
    NMR_ARRAY(const nmr_site *) mapped = {0};
    for (size_t i = 0; i < image->analysis->sites.count; i++) {
        const nmr_site *site = &image->analysis->sites.items[i];
        if (site->cells != NULL && site->oop_map->entries.count > 0) {
            NMR_PUSH(arena, mapped, site);
        }
    }
    for (uint64_t i = 0; i < all->drops && i < mapped.count; i++) {
        const uint64_t draw = nmr_mix(image->nmethod->info.index * all->drops + i);
        const nmr_site *site = mapped.items[draw % mapped.count];
        const size_t entry = nmr_mix(draw) % site->oop_map->entries.count;
        const verdict said = judge_without(image, site, entry);
        all->dropped[place_of(site)][said]++;
        if (all->verbose && said == UNSEEN && place_of(site) != AT_EXIT) {
            tell(image, site, "unseen without",
                 nmr_location_text(arena, site->oop_map->entries.items[entry].location));
        }
    }
}

static void survey_nmethod(survey *all, const nmr_nmethod *nmethod) {
    if (nmethod->info.damaged || nmethod->info.compiler == NMR_COMPILER_NATIVE) {
        return;
    }
    nmr_arena arena = {0};
    nmr_image image;
    const nmr_candidates *found = analyse(&image, &arena, nmethod);
    if (found != NULL) {
        all->nmethods++;
        for (size_t i = 0; i < image.analysis->sites.count; i++) {
            count_alarms(all, &image, &arena, &image.analysis->sites.items[i], &found[i]);
        }
        drop_entries(all, &image, &arena);
    }
    nmr_arena_free(&arena);
}

static bool survey_log(survey *all, const char *log) {
    nmr_error error = {0};
    nmr_program *program = nmr_program_open(log, &error);
    bool ok = program != NULL;
    nmr_nmethod *nmethod = NULL;
    while (ok && (ok = nmr_program_next(program, &nmethod, &error)) && nmethod != NULL) {
        survey_nmethod(all, nmethod);
        nmr_nmethod_free(nmethod);
    }
    nmr_program_close(program);
    if (!ok) {
        fprintf(stderr, "oop_map_survey: %s: %s\n", log, error.message);
    }
    return ok;
}

static void print_counts(const survey *all) {
    static const char *const PLACES[] = {
        [AT_POLL] = "loop polls",
        [AT_CALL] = "Java calls",
        [AT_STUB] = "runtime calls",
        [AT_EXIT] = "traps and throws",
    };
    printf("%zu safepoints of %zu nmethods: %zu alarms, %zu suspicions, %zu without a map\n",
           all->safepoints, all->nmethods, all->alarms[PROVED], all->alarms[SUSPECT],
           all->without_map);
    for (size_t i = 0; all->drops > 0 && i < PLACE_COUNT; i++) {
        const size_t *counts = all->dropped[i];
        printf("dropped at %s: %zu proved, %zu suspect, %zu left to a run, %zu unchecked, "
               "%zu unseen\n",
               PLACES[i], counts[PROVED], counts[SUSPECT], counts[LEFT_TO_RUN], counts[UNCHECKED],
               counts[UNSEEN]);
    }
}

int main(int argc, char **argv) {
    survey all = {0};
    bool ok = true;
    for (int option = 0; ok && (option = getopt(argc, argv, "d:v")) != -1;) {
        all.drops = option == 'd' ? strtoull(optarg, NULL, 0) : all.drops;
        all.verbose |= option == 'v';
        ok = option != '?';
    }
    if (!ok || optind == argc) {
        fputs("usage: oop_map_survey [-d DROPS] [-v] LOG...\n", stderr);
        return EXIT_USAGE;
    }
    for (int i = optind; i < argc; i++) {
        if (!survey_log(&all, argv[i])) {
            return EXIT_USAGE;
        }
    }
    print_counts(&all);
    return all.alarms[PROVED] + all.without_map == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
