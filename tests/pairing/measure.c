/*
 * Compares the pairing of a dump's unprinted checks with the tables that the JVM really had.
 * Usage: measure DUMP TABLES. Prints a line of counts for each compiler, and each miss on stderr.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/map.h"
#include "hooks/replay.h"
#include "loader/analysis/passes.h"
#include "nmreplay/replay.h"

typedef enum verdict {
    RIGHT,
    WRONG_WITH_RIVAL,
    WRONG,
    UNPAIRED,
    SPURIOUS,
    RIGHT_WITH_RIVAL, /* counted under RIGHT too */
    NEVER_NULL,       /* counted under UNPAIRED too: the code has already used the base */
    MISREAD,          /* a printed entry that the real table lacks */
    VERDICTS,
} verdict;

static const char *const MISSES[VERDICTS] = {
    [WRONG_WITH_RIVAL] = "wrong, with a rival",
    [WRONG] = "wrong",
    [UNPAIRED] = "unpaired",
    [SPURIOUS] = "spurious",
    [MISREAD] = "misread",
};

typedef struct tally {
    nmr_arena arena;
    nmr_map targets; /* by key_of; the key of NMR_NO_OFFSET marks a table that was read */
    unsigned counts[NMR_COMPILER_NATIVE + 1][VERDICTS];
} tally;

static uint64_t key_of(int64_t id, uint32_t offset) {
    return (uint64_t)id << 32 | offset;
}

static bool read_tables(tally *all, const char *path) {
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        perror(path);
        return false;
    }
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, file) > 0) {
        char *rest = line;
        const int64_t id = strtoll(rest, &rest, 10);
        nmr_map_put(&all->arena, &all->targets, key_of(id, NMR_NO_OFFSET), 1);
        for (long left = strtol(rest, &rest, 10); left > 0; left--) {
            const uint32_t offset = (uint32_t)strtoul(rest, &rest, 10);
            const uint64_t target = strtoul(rest, &rest, 10);
            /* C1 can list an instruction twice, and the JVM takes the first entry. */
            if (nmr_map_get(&all->targets, key_of(id, offset)) == 0) {
                nmr_map_put(&all->arena, &all->targets, key_of(id, offset), target);
            }
        }
    }
    free(line);
    fclose(file);
    return !all->arena.failed;
}

/* VERDICTS where there is nothing to judge. A real target of 0 stands for no entry. */
static verdict judge(const nmr_site *site, uint64_t real) {
    if (site->check_target == NMR_NO_OFFSET) {
        return real != 0 && !site->check_deoptimizes ? UNPAIRED : VERDICTS;
    }
    if (!site->check_paired) {
        return site->check_target != real ? MISREAD : VERDICTS;
    }
    if (real == 0) {
        return SPURIOUS;
    }
    if (site->check_target == real) {
        return RIGHT;
    }
    return site->check_rival != NMR_NO_OFFSET ? WRONG_WITH_RIVAL : WRONG;
}

static bool measure(tally *all, const nmr_nmethod *nmethod, nmr_error *error) {
    const nmr_nmethod_info *info = &nmethod->info;
    if (!info->complete || nmr_map_get(&all->targets, key_of(info->id, NMR_NO_OFFSET)) == 0) {
        return true;
    }
    nmr_replay *replay = nmr_replay_open(nmethod, &(nmr_replay_options){0}, error);
    if (replay == NULL) {
        return false;
    }
    const nmr_analysis *analysis = replay->image.analysis;
    unsigned *counts = all->counts[info->compiler];
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const uint64_t real = nmr_map_get(&all->targets, key_of(info->id, site->offset));
        const verdict found = judge(site, real);
        if (found == VERDICTS) {
            continue;
        }
        counts[found]++;
        counts[RIGHT_WITH_RIVAL] += found == RIGHT && site->check_rival != NMR_NO_OFFSET;
        counts[NEVER_NULL] += found == UNPAIRED && site->memory != NULL &&
                              nmr_site_reachable(analysis, site) &&
                              nmr_base_known_not_null(analysis, site);
        if (found != RIGHT) {
            fprintf(stderr, "%s %" PRId64 " %s (%u bytes) +0x%x: %s: +0x%x for +0x%" PRIx64 "\n",
                    nmr_compiler_name(info->compiler), info->id, info->method, info->code_size,
                    site->offset, MISSES[found], site->check_target, real);
        }
    }
    nmr_replay_close(replay);
    return true;
}

static bool measure_all(tally *all, const char *dump) {
    nmr_error error = {0};
    nmr_program *program = nmr_program_open(dump, &error);
    nmr_nmethod *nmethod = NULL;
    bool ok = program != NULL;
    while (ok && (ok = nmr_program_next(program, &nmethod, &error)) && nmethod != NULL) {
        ok = measure(all, nmethod, &error);
        nmr_nmethod_free(nmethod);
    }
    if (program != NULL) {
        nmr_program_close(program);
    }
    if (!ok) {
        fprintf(stderr, "%s\n", error.message);
    }
    return ok;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: measure DUMP TABLES\n", stderr);
        return EXIT_FAILURE;
    }
    tally all = {0};
    const bool ok = read_tables(&all, argv[2]) && measure_all(&all, argv[1]);
    for (nmr_compiler compiler = NMR_COMPILER_C1; ok && compiler <= NMR_COMPILER_C2; compiler++) {
        printf("%s", nmr_compiler_name(compiler));
        for (verdict each = RIGHT; each < VERDICTS; each++) {
            printf(" %u", all.counts[compiler][each]);
        }
        putchar('\n');
    }
    nmr_arena_free(&all.arena);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
