/*
 * The mutation test, in TAP. It seeds faults into the subjects' nmethods, and requires each mutant
 * to get a proved finding of the right rule or to have an excuse, and each original to get none.
 */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mutation/hunt.h"
#include "tests/mutation/mutants.h"

static const char USAGE[] =
    "usage: mutation [OPTION]... LOG...   where each LOG is named COMPILER-COLLECTOR.txt\n"
    "  -e N       takes every Nth mutant of each kind, and those needed to catch one\n"
    "  -m METHOD  only these subjects: Class::name, with * as a wildcard\n"
    "  -f FAULT   only this kind, such as 'card mark', or 'none' for the originals\n"
    "  -v         lists each survivor with its excuse\n";

enum {
    MAX_PINS = 2,
};

typedef struct collector_name {
    const char *name;
    const char *pins[MAX_PINS + 1]; /* what a user who knows the JVM's flags would give */
} collector_name;

static const collector_name COLLECTORS[COLLECTOR_COUNT] = {
    [SERIAL] = {"serial", {"gc=serial"}},
    [PARALLEL] = {"parallel", {"gc=parallel"}},
    [CMS] = {"cms", {"gc=cms"}},
    [G1] = {"g1", {"gc=g1"}},
    [SHENANDOAH] = {"shenandoah", {"gc=shenandoah"}},
    [SHENANDOAH_GENERATIONAL] = {"shenandoah-generational", {"gc=shenandoah", "generational=true"}},
    [Z] = {"z", {"gc=z"}},
    [Z_GENERATIONAL] = {"z-generational", {"gc=z", "coloured_pointers=true"}},
};

typedef struct tally {
    size_t found;
    size_t caught;
    size_t pinned; /* caught, but only once the collector was named */
    size_t excused;
    size_t escaped;
} tally;

typedef struct reason_count {
    const char *reason;
    size_t count;
} reason_count;

typedef struct test {
    size_t every;
    nmr_selector selector;
    const char *only_fault;
    bool verbose;

    nmr_arena arena;
    const char *log;
    collector gc;
    size_t subjects[COLLECTOR_COUNT];
    size_t alarms[COLLECTOR_COUNT];
    tally tallies[COLLECTOR_COUNT][FAULT_COUNT];
    NMR_ARRAY(reason_count) reasons;
    size_t points;
    bool failed;
} test;

static bool wants(const test *all, const char *name) {
    return all->only_fault == NULL || strcmp(all->only_fault, name) == 0;
}

static bool is_wide(const test *all) {
    return all->gc == Z || all->gc == Z_GENERATIONAL;
}

static void count_reason(test *all, const char *reason) {
    for (size_t i = 0; i < all->reasons.count; i++) {
        if (all->reasons.items[i].reason == reason) {
            all->reasons.items[i].count++;
            return;
        }
    }
    NMR_PUSH(&all->arena, all->reasons, (reason_count){reason, 1});
}

static void print_mutant(const test *all, const listing *code, const mutation *change,
                         const char *fate, const char *why) {
    printf("# %s: %s %s, %s at +0x%" PRIx32, fate, all->log, code->nmethod->info.method,
           FAULTS[change->fault].name, change->offset);
    if (change->edit == EDIT_DROP_ENTRY) {
        printf(" (entry %zu)", change->entry);
    }
    printf("%s: %s\n", change->traceless ? " (traceless)" : "",
           why[0] != '\0' ? why : "no finding");
}

static void try_mutant(test *all, const listing *code, const mutation *change, tally *counts) {
    nmr_arena arena = {0};
    const nmr_nmethod *mutant = mutate(&arena, code, change);
    const uint32_t rule = NMR_RULE_BIT(FAULTS[change->fault].rule);
    quarry found = hunt(mutant, is_wide(all), rule, NULL);
    if (!found.proved && !found.failed && change->edit != EDIT_DROP_ENTRY) {
        found = hunt(mutant, is_wide(all), rule, COLLECTORS[all->gc].pins);
        counts->pinned += found.proved;
    }
    const char *excuse = found.failed ? NULL : excuse_for(code, all->gc, change);
    if (found.proved) {
        counts->caught++;
    } else if (excuse != NULL) {
        counts->excused++;
        count_reason(all, excuse);
        if (all->verbose) {
            print_mutant(all, code, change, "excused", excuse);
        }
    } else {
        counts->escaped++;
        print_mutant(all, code, change, "escaped", found.account);
    }
    nmr_arena_free(&arena);
}

static void try_original(test *all, const nmr_nmethod *nmethod) {
    /* A sample takes turns at naming the collector. */
    for (size_t pinned = 0; pinned <= 1; pinned++) {
        if (all->every > 1 && nmethod->info.index % 2 != pinned) {
            continue;
        }
        const quarry found =
            hunt(nmethod, is_wide(all), NMR_ALL_RULES, pinned ? COLLECTORS[all->gc].pins : NULL);
        if (found.proved || found.failed) {
            all->alarms[all->gc]++;
            printf("# false alarm: %s %s%s: %s\n", all->log, nmethod->info.method,
                   pinned ? ", collector pinned" : "", found.account);
            break;
        }
    }
}

static void try_subject(test *all, const nmr_nmethod *nmethod) {
    all->subjects[all->gc]++;
    if (wants(all, "none")) {
        try_original(all, nmethod);
    }
    nmr_arena arena = {0};
    const listing code = listing_of(&arena, nmethod);
    const mutations changes = find_mutations(&arena, &code, all->gc);
    for (size_t i = 0; i < changes.count; i++) {
        const mutation *change = &changes.items[i];
        tally *counts = &all->tallies[all->gc][change->fault];
        const bool sampled = counts->found++ % all->every == 0;
        if (wants(all, FAULTS[change->fault].name) && (sampled || counts->caught == 0)) {
            try_mutant(all, &code, change, counts);
        }
    }
    all->failed |= arena.failed;
    nmr_arena_free(&arena);
}

static collector collector_of(const char *path) {
    for (collector gc = 0; gc < COLLECTOR_COUNT; gc++) {
        char ending[ACCOUNT_SIZE];
        snprintf(ending, sizeof ending, "-%s.txt", COLLECTORS[gc].name);
        const size_t length = strlen(ending);
        if (strlen(path) > length && strcmp(path + strlen(path) - length, ending) == 0) {
            return gc;
        }
    }
    return COLLECTOR_COUNT;
}

static bool try_log(test *all, const char *path) {
    nmr_error error = {.message = "its name does not end in a collector's"};
    all->log = strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path;
    all->gc = collector_of(path);
    nmr_program *program = all->gc != COLLECTOR_COUNT ? nmr_program_open(path, &error) : NULL;
    bool ok = program != NULL;
    nmr_nmethod *nmethod = NULL;
    while (ok && (ok = nmr_program_next(program, &nmethod, &error)) && nmethod != NULL) {
        if (nmr_selector_matches(&all->selector, &nmethod->info)) {
            try_subject(all, nmethod);
        }
        nmr_nmethod_free(nmethod);
    }
    nmr_program_close(program);
    if (!ok) {
        printf("Bail out! %s: %s\n", path, error.message);
    }
    return ok;
}

static void begin_point(test *all, collector gc, bool passed) {
    all->failed |= !passed;
    printf("%s %zu - %s: ", passed ? "ok" : "not ok", ++all->points, COLLECTORS[gc].name);
}

static void report_collector(test *all, collector gc, tally totals[FAULT_COUNT]) {
    if (wants(all, "none")) {
        begin_point(all, gc, all->alarms[gc] == 0);
        printf("%zu unmutated nmethods get no proved finding\n", all->subjects[gc]);
    }
    for (fault kind = 0; kind < FAULT_COUNT; kind++) {
        const tally *counts = &all->tallies[gc][kind];
        if ((FAULTS[kind].collectors & BIT(gc)) == 0 || !wants(all, FAULTS[kind].name)) {
            continue;
        }
        begin_point(all, gc, counts->caught > 0 && counts->escaped == 0);
        printf("%s: %zu caught, %zu excused, %zu escaped\n", FAULTS[kind].name, counts->caught,
               counts->excused, counts->escaped);
        totals[kind].caught += counts->caught;
        totals[kind].pinned += counts->pinned;
        totals[kind].excused += counts->excused;
        totals[kind].escaped += counts->escaped;
    }
}

static void report(test *all) {
    tally totals[FAULT_COUNT] = {0};
    for (collector gc = 0; gc < COLLECTOR_COUNT; gc++) {
        if (all->subjects[gc] > 0) {
            report_collector(all, gc, totals);
        }
    }
    printf("# %-16s %7s %7s %7s %7s\n", "fault", "caught", "pinned", "excused", "escaped");
    for (fault kind = 0; kind < FAULT_COUNT; kind++) {
        printf("# %-16s %7zu %7zu %7zu %7zu\n", FAULTS[kind].name, totals[kind].caught,
               totals[kind].pinned, totals[kind].excused, totals[kind].escaped);
    }
    for (size_t i = 0; i < all->reasons.count; i++) {
        printf("# %5zu excused: %s\n", all->reasons.items[i].count, all->reasons.items[i].reason);
    }
    printf("1..%zu\n", all->points);
}

int main(int argc, char **argv) {
    test all = {.every = 1};
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool ok = true;
    for (int option = 0; ok && (option = getopt(argc, argv, "e:m:f:v")) != -1;) {
        all.every = option == 'e' ? strtoul(optarg, NULL, 0) : all.every;
        all.selector.method = option == 'm' ? optarg : all.selector.method;
        all.only_fault = option == 'f' ? optarg : all.only_fault;
        all.verbose |= option == 'v';
        ok = option != '?' && all.every != 0;
    }
    if (!ok || optind == argc) {
        fputs(USAGE, stderr);
        return EXIT_FAILURE;
    }
    for (int i = optind; ok && i < argc; i++) {
        ok = try_log(&all, argv[i]);
    }
    if (ok) {
        report(&all);
    }
    nmr_arena_free(&all.arena);
    return ok && !all.failed && all.points > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
