/* Drives the barriers of every nmethod in logs, and counts what it reaches and finds. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nmreplay/barriers.h"

typedef struct totals {
    bool verbose;
    uint64_t nmethods;
    uint64_t errors;
    uint64_t runs;
    uint64_t accesses;
    uint64_t reached;
    uint64_t paths[NMR_PATH_BROKEN + 1];
    uint64_t blocks_missed;
    uint64_t findings[NMR_GRADE_SUSPECT + 1];
} totals;

static void count(totals *all, const nmr_nmethod_info *info, const nmr_barrier_report *report) {
    all->runs += report->runs;
    all->accesses += report->access_count;
    all->blocks_missed += report->unreached_block_count;
    for (size_t i = 0; i < report->access_count; i++) {
        const nmr_barrier_access *access = &report->accesses[i];
        all->reached += access->obstacle == NULL;
        for (size_t j = 0; j < access->path_count; j++) {
            all->paths[access->paths[j].verdict]++;
        }
        if (all->verbose) {
            printf("--index %zu %s +0x%x: %zu paths, %zu blocks missed; %s\n", info->index,
                   info->method, access->offset, access->path_count, report->unreached_block_count,
                   access->obstacle != NULL ? access->obstacle : "reached");
        }
    }
    for (size_t i = 0; i < report->finding_count; i++) {
        const nmr_finding *finding = &report->findings[i].finding;
        all->findings[finding->grade]++;
        if (all->verbose || finding->grade == NMR_GRADE_PROVED) {
            printf("%s %s: %s --index %zu: %s\n", nmr_grade_name(finding->grade),
                   nmr_rule_name(finding->rule), info->file, info->index, finding->message);
        }
    }
}

static void drive(totals *all, const nmr_nmethod *nmethod) {
    const nmr_nmethod_info *info = nmr_nmethod_describe(nmethod);
    if (info->damaged || info->compiler == NMR_COMPILER_NATIVE) {
        return;
    }
    nmr_error error;
    nmr_replay *replay = nmr_replay_open(nmethod, NULL, &error);
    nmr_barrier_report *report = replay != NULL ? nmr_replay_barriers(replay, NULL, &error) : NULL;
    all->nmethods++;
    if (report != NULL) {
        count(all, info, report);
    } else {
        all->errors++;
        printf("error: %s --index %zu: %s\n", info->file, info->index, error.message);
    }
    nmr_barrier_report_free(report);
    nmr_replay_close(replay);
}

static bool drive_log(const char *log, bool verbose) {
    totals all = {.verbose = verbose};
    nmr_error error;
    nmr_program *program = nmr_program_open(log, &error);
    nmr_nmethod *nmethod = NULL;
    bool read = program != NULL;
    while (read && (read = nmr_program_next(program, &nmethod, &error)) && nmethod != NULL) {
        drive(&all, nmethod);
        nmr_nmethod_free(nmethod);
    }
    nmr_program_close(program);
    if (!read) {
        fprintf(stderr, "reach: %s: %s\n", log, error.message);
    }
    printf("%s: %" PRIu64 " nmethods, %" PRIu64 " runs, %" PRIu64 " of %" PRIu64 " accesses", log,
           all.nmethods, all.runs, all.reached, all.accesses);
    for (nmr_path_verdict verdict = 0; verdict <= NMR_PATH_BROKEN; verdict++) {
        printf(", %" PRIu64 " %s", all.paths[verdict], nmr_path_verdict_name(verdict));
    }
    printf(", %" PRIu64 " blocks missed; findings: %" PRIu64 " proved, %" PRIu64 " suspect\n",
           all.blocks_missed, all.findings[NMR_GRADE_PROVED], all.findings[NMR_GRADE_SUSPECT]);
    return read && all.errors == 0 && all.findings[NMR_GRADE_PROVED] == 0;
}

int main(int argc, char **argv) {
    const bool verbose = argc > 1 && strcmp(argv[1], "-v") == 0;
    bool quiet = argc > 1 + verbose;
    if (!quiet) {
        fputs("usage: reach [-v] LOG...\n", stderr);
    }
    for (int i = 1 + verbose; i < argc; i++) {
        quiet &= drive_log(argv[i], verbose);
    }
    return quiet ? EXIT_SUCCESS : EXIT_FAILURE;
}
