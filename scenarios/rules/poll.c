/* The `poll` rule: no loop passes more back edges between safepoints than its JVM allows. */
#include <inttypes.h>

#include "scenarios/rules/rule.h"

enum {
    FIRST_JDK_WITH_STRIP_MINING = 10,
    /*
     * C2 leaves the poll out of a counted loop that it knows to be short. The longest such is one
     * whose stride times 1000 overflows an int, which makes about 2000 trips at most.
     */
    LONGEST_SHORT_LOOP = 2048,
};

static void report(nmr_run *run, size_t index, const char *doubt, const char *allowance) {
    const nmr_loop_shape *loop = &run->image->loops.loops.items[index];
    const nmr_loop_count *count = &run->trips.loops[index];
    const bool whole = loop->part == NMR_LOOP_WHOLE;
    nmr_run_report(
        run, NMR_RULE_POLL, count->longest_edge, doubt,
        "the %s%sloop at +0x%x passes %" PRIu64 " back edges with no safepoint, where %s",
        whole ? "" : nmr_loop_part_name(loop->part), whole ? "" : " ",
        run->analysis->sites.items[run->analysis->blocks.items[loop->header].first].offset,
        count->longest_unpolled, allowance);
}

static bool shows_strip_mining(const nmr_loop_shapes *shapes) {
    for (size_t i = 0; i < shapes->loops.count; i++) {
        if (shapes->loops.items[i].part == NMR_LOOP_STRIP && shapes->loops.items[i].has_poll) {
            return true;
        }
    }
    return false;
}

/* Under the JVM's default flags. */
static bool mines_strips(const nmr_profile *profile) {
    const int64_t gc = profile->value[NMR_VM_GC];
    if (nmr_profile_knows(profile, NMR_VM_STRIP_MINING)) {
        return profile->value[NMR_VM_STRIP_MINING] != 0;
    }
    return profile->value[NMR_VM_JDK] >= FIRST_JDK_WITH_STRIP_MINING &&
           (gc == NMR_GC_G1 || gc == NMR_GC_SHENANDOAH || gc == NMR_GC_Z);
}

/* Why it is not certain that this counted loop had to poll; or NULL. */
static const char *counted_doubt(const nmr_image *image, const nmr_loop_shape *loop) {
    const nmr_profile *profile = &image->profile;
    if (loop->has_vectors && loop->part == NMR_LOOP_WHOLE) {
        return "the loop may be part of an intrinsic, which never polls";
    }
    if (nmr_profile_knows(profile, NMR_VM_STRIP_MINING) ||
        profile->source[NMR_VM_GC] == NMR_SOURCE_GIVEN) {
        return NULL;
    }
    if (!nmr_profile_knows(profile, NMR_VM_GC)) {
        return "the input does not show the collector: pin it with --vm gc=";
    }
    return shows_strip_mining(&image->loops)
               ? NULL
               : "the JVM may have run with -XX:-UseCountedLoopSafepoints: pin --vm strip_mining=";
}

static void judge_counted(nmr_run *run, size_t index) {
    const nmr_image *image = run->image;
    const nmr_loop_shape *loop = &image->loops.loops.items[index];
    const uint64_t passed = run->trips.loops[index].longest_unpolled;
    const bool pinned = nmr_profile_knows(&image->profile, NMR_VM_STRIP_MINING);
    uint64_t strip = (uint64_t)image->profile.value[NMR_VM_STRIP_MINING];
    if (!mines_strips(&image->profile)) {
        return;
    }
    if (!pinned && loop->strip_trips > strip) {
        strip = loop->strip_trips;
        nmr_run_trusted(run, NMR_RULE_POLL,
                        nmr_arena_format(run->arena, "strip_mining=%" PRIu64, strip));
    }
    const uint64_t most =
        loop->strip_trips == 0 && strip < LONGEST_SHORT_LOOP ? LONGEST_SHORT_LOOP : strip;
    if (passed <= most) {
        return;
    }
    if (!pinned && !nmr_profile_knows(&image->profile, NMR_VM_GC) &&
        !shows_strip_mining(&image->loops)) {
        nmr_run_unchecked(run, NMR_RULE_POLL,
                          "a long counted loop, which need not poll under Serial and Parallel: "
                          "pin the collector with --vm gc=");
        return;
    }
    const char *allowance = nmr_arena_format(run->arena, "strip mining allows %" PRIu64, most);
    if (allowance != NULL) {
        report(run, index, counted_doubt(image, loop), allowance);
    }
}

/* One back edge may come before the poll of the first trip, so it takes two to show a fault. */
static void judge(nmr_run *run, size_t index) {
    const nmr_loop_shape *loop = &run->image->loops.loops.items[index];
    const nmr_compiler compiler = run->image->nmethod->info.compiler;
    if (run->trips.loops[index].longest_unpolled <= 1 || loop->part == NMR_LOOP_EXPANSION ||
        compiler == NMR_COMPILER_NATIVE) {
        return;
    }
    if (compiler == NMR_COMPILER_JVMCI) {
        nmr_run_unchecked(run, NMR_RULE_POLL, "Graal's loops, for which no bound is known");
    } else if (loop->irreducible) {
        nmr_run_unchecked(run, NMR_RULE_POLL, "a loop with several entries");
    } else if (!nmr_loop_polls_every_trip(run->analysis, loop)) {
        judge_counted(run, index);
    } else if (compiler == NMR_COMPILER_C1) {
        report(run, index, NULL, "C1 polls on every trip");
    } else if (loop->part == NMR_LOOP_STRIP) {
        report(run, index, NULL, "it is there to poll after each strip");
    } else {
        report(run, index, NULL, "a loop with no int counter polls on every trip");
    }
}

static void end(void *state, nmr_run *run) {
    (void)state;
    for (size_t i = 0; i < run->image->loops.loops.count; i++) {
        judge(run, i);
    }
}

const nmr_rule_model nmr_poll_rule = {.end = end};
