/*
 * Checks the poll rule's premise on whole logs, without running them: a loop that it expects to
 * poll on every trip has a safepoint on every way round. Usage: survey LOG...
 */
#include <stdio.h>
#include <stdlib.h>

#include "hooks/replay.h"

typedef struct tally {
    size_t loops;
    size_t unpolled;
} tally;

static bool comes_round(const nmr_analysis *analysis, uint32_t header, uint32_t at, bool *seen) {
    const nmr_block *block = &analysis->blocks.items[at];
    if (seen[at] || !nmr_loop_holds(analysis, header, at)) {
        return false;
    }
    seen[at] = true;
    for (uint32_t i = block->first; i <= block->last; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->poll != NMR_POLL_NONE || site->oop_map != NULL || site->java_call) {
            return false;
        }
    }
    for (size_t i = 0; i < block->successors.count; i++) {
        const uint32_t next = block->successors.items[i].block;
        if (next == header || comes_round(analysis, header, next, seen)) {
            return true;
        }
    }
    return false;
}

static void survey(const nmr_image *image, tally *total) {
    const nmr_analysis *analysis = image->analysis;
    for (size_t i = 0; i < image->loops.loops.count; i++) {
        const nmr_loop_shape *loop = &image->loops.loops.items[i];
        if (!nmr_loop_polls_every_trip(analysis, loop)) {
            continue;
        }
        bool *seen = calloc(analysis->blocks.count, sizeof(bool));
        total->loops++;
        if (seen == NULL || comes_round(analysis, loop->header, loop->header, seen)) {
            total->unpolled++;
            printf("%s --index %zu: %s, loop %s\n", image->nmethod->info.file,
                   image->nmethod->info.index, image->nmethod->info.method,
                   analysis->blocks.items[loop->header].name);
        }
        free(seen);
    }
}

static bool survey_log(const char *path, tally *total, nmr_error *error) {
    nmr_program *program = nmr_program_open(path, error);
    if (program == NULL) {
        return false;
    }
    nmr_nmethod *nmethod = NULL;
    bool read = true;
    while (read && (read = nmr_program_next(program, &nmethod, error)) && nmethod != NULL) {
        nmr_replay *replay = nmr_replay_open(nmethod, NULL, error);
        read = replay != NULL;
        if (read) {
            survey(&replay->image, total);
        }
        nmr_replay_close(replay);
        nmr_nmethod_free(nmethod);
    }
    nmr_program_close(program);
    return read;
}

int main(int argc, char **argv) {
    tally total = {0};
    for (int i = 1; i < argc; i++) {
        nmr_error error = {0};
        if (!survey_log(argv[i], &total, &error)) {
            fprintf(stderr, "%s: %s\n", argv[i], error.message);
            return 2;
        }
    }
    printf("%zu of %zu loops that must poll can go round without\n", total.unpolled, total.loops);
    return total.unpolled > 0 || total.loops == 0;
}
