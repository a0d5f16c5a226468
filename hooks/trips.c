/* Counts the trips of a run's loops, and how long it goes without a safepoint. */
#include "hooks/trips.h"

#include "hooks/run.h"

const char *nmr_loop_part_name(nmr_loop_part part) {
    static const char *const NAMES[] = {
        [NMR_LOOP_WHOLE] = "whole", [NMR_LOOP_PRE] = "pre",     [NMR_LOOP_MAIN] = "main",
        [NMR_LOOP_POST] = "post",   [NMR_LOOP_STRIP] = "strip", [NMR_LOOP_EXPANSION] = "expansion",
    };
    return NAMES[part];
}

void nmr_count_block(nmr_run *run, uint32_t block) {
    const nmr_analysis *analysis = run->analysis;
    nmr_trips *trips = &run->trips;
    const nmr_block *last = trips->block;
    const uint32_t loop = run->image->loops.headed_by[block];
    trips->block = &analysis->blocks.items[block];
    if (last == NULL) {
        trips->current.from = run->site->offset;
    }
    if (loop == NMR_NONE) {
        return;
    }
    nmr_loop_count *count = &trips->loops[loop];
    if (last == NULL ||
        !nmr_goes_back(analysis, (uint32_t)(last - analysis->blocks.items), block)) {
        count->entries++;
        count->unpolled = 0;
        return;
    }
    count->back_edges++;
    trips->current.back_edges++;
    count->unpolled = count->stretch == trips->stretches ? count->unpolled + 1 : 1;
    count->stretch = trips->stretches;
    if (count->unpolled > count->longest_unpolled) {
        count->longest_unpolled = count->unpolled;
        count->longest_edge = &analysis->sites.items[last->last];
    }
}

static void end_stretch(nmr_run *run, uint32_t offset) {
    nmr_trips *trips = &run->trips;
    const uint64_t now = nmr_run_instructions(run);
    trips->current.to = offset;
    trips->current.instructions = now - trips->stretch_start;
    if (trips->current.instructions > trips->longest.instructions) {
        trips->longest = trips->current;
    }
    trips->stretches++;
    trips->stretch_start = now;
    trips->current = (nmr_stretch){.from = offset};
}

void nmr_count_safepoint(nmr_run *run) {
    end_stretch(run, run->site->offset);
}

static uint32_t offset_of(const nmr_analysis *analysis, const nmr_loop_shape *loop) {
    return analysis->sites.items[analysis->blocks.items[loop->header].first].offset;
}

void nmr_copy_trips(nmr_run *run, nmr_arena *arena, nmr_result *result) {
    const nmr_loop_shapes *shapes = &run->image->loops;
    nmr_loop *loops = NMR_NEW_ARRAY(arena, nmr_loop, shapes->loops.count);
    for (size_t i = 0; loops != NULL && i < shapes->loops.count; i++) {
        const nmr_loop_shape *shape = &shapes->loops.items[i];
        const nmr_loop_count *count = &run->trips.loops[i];
        loops[i] = (nmr_loop){
            .block = nmr_arena_string(arena, run->analysis->blocks.items[shape->header].name),
            .offset = offset_of(run->analysis, shape),
            .part = shape->part,
            .source_loop = offset_of(run->analysis, &shapes->loops.items[shape->main]),
            .depth = shape->depth,
            .stride = shape->stride,
            .has_poll = shape->has_poll,
            .entries = count->entries,
            .trips = count->entries + count->back_edges,
            .longest_unpolled = count->longest_unpolled,
        };
    }
    end_stretch(run, run->ending.offset);
    result->loops = loops;
    result->loop_count = shapes->loops.count;
    result->longest_stretch = run->trips.longest;
}
