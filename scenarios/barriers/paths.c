/* Joins the runs of an access into paths, judges each, and names the conditions that lead there. */
#include "scenarios/barriers/paths.h"

#include <string.h>

#include "base/buffer.h"

/* A table lists the shortest way through a barrier first, so each setting has a rank. */
static const struct dimension {
    const char *name;
    const char *words[NMR_MAX_SETTINGS];
    uint8_t ranks[NMR_MAX_SETTINGS];
} DIMENSIONS[NMR_DIMENSION_COUNT] = {
    [NMR_BY_EXCHANGE] = {"exchange", {"succeeds", "fails"}, {2, 1}},
    [NMR_BY_TLAB] = {"tlab", {"room", "full"}, {1, 2}},
    [NMR_BY_MARKING] = {"marking", {"off", "on"}, {1, 2}},
    [NMR_BY_EVACUATING] = {"evacuating", {"off", "on"}, {1, 2}},
    [NMR_BY_COLOUR] = {"colour", {"good", "unmarked", "stale"}, {1, 2, 3}},
    [NMR_BY_PREVIOUS] = {"old_value", {"object", "null"}, {2, 1}},
    [NMR_BY_SATB_QUEUE] = {"satb_queue", {"room", "full"}, {1, 2}},
    [NMR_BY_VALUE] = {"new_value", {"object", "null"}, {2, 1}},
    [NMR_BY_REGION] = {"region", {"other", "same"}, {2, 1}},
    [NMR_BY_CARD] =
        {"card",
         {[NMR_CARD_CLEAN] = "clean", [NMR_CARD_DIRTY] = "dirty", [NMR_CARD_YOUNG] = "young"},
         {[NMR_CARD_CLEAN] = 3, [NMR_CARD_DIRTY] = 2, [NMR_CARD_YOUNG] = 1}},
    [NMR_BY_CARD_QUEUE] = {"card_queue", {"room", "full"}, {1, 2}},
};

const char *nmr_path_verdict_name(nmr_path_verdict verdict) {
    static const char *const NAMES[] = {
        [NMR_PATH_OK] = "ok",
        [NMR_PATH_UNCHECKED] = "unchecked",
        [NMR_PATH_SUSPECT] = "suspect",
        [NMR_PATH_BROKEN] = "broken",
    };
    return NAMES[verdict];
}

static bool is_same_path(const nmr_passage *a, const nmr_passage *b) {
    bool same = a->blocks.count == b->blocks.count && a->effects.count == b->effects.count;
    for (size_t i = 0; same && i < a->blocks.count; i++) {
        same = a->blocks.items[i] == b->blocks.items[i];
    }
    for (size_t i = 0; same && i < a->effects.count; i++) {
        same = strcmp(a->effects.items[i], b->effects.items[i]) == 0;
    }
    return same;
}

/* A finding counts against a path if it blames the access, or an instruction of its barrier. */
static bool blames(const nmr_recorder *recorder, const nmr_finding *finding) {
    const nmr_site *site = nmr_site_at(recorder->survey->analysis, finding->offset);
    bool blamed = site == recorder->access->site ||
                  (site != NULL && nmr_surveyed_at(recorder->survey, site) == NULL &&
                   nmr_retries_exchange(recorder->survey, recorder->access->site, site));
    for (size_t i = 0; site != NULL && i < recorder->passage.blocks.count; i++) {
        blamed |= recorder->passage.blocks.items[i] == site->block &&
                  (recorder->survey->spans[site->block].inside != NMR_SPAN_NONE ||
                   (finding->rule == NMR_RULE_BARRIER &&
                    nmr_surveyed_at(recorder->survey, site) == NULL));
    }
    return blamed;
}

static nmr_path_verdict judge(const nmr_recorder *recorder, const nmr_result *result) {
    const bool judged =
        recorder->passage.judged && (result->rules & NMR_RULE_BIT(NMR_RULE_BARRIER));
    nmr_path_verdict verdict = judged ? NMR_PATH_OK : NMR_PATH_UNCHECKED;
    for (size_t i = 0; i < result->finding_count && verdict != NMR_PATH_BROKEN; i++) {
        if (blames(recorder, &result->findings[i])) {
            verdict =
                result->findings[i].grade == NMR_GRADE_PROVED ? NMR_PATH_BROKEN : NMR_PATH_SUSPECT;
        }
    }
    return verdict;
}

static uint32_t rank_of(nmr_combination met) {
    uint32_t rank = 0;
    for (nmr_dimension by = 0; by < NMR_DIMENSION_COUNT; by++) {
        const uint8_t setting = met.settings[by];
        rank = rank * (NMR_MAX_SETTINGS + 1) +
               (setting != NMR_UNREAD ? DIMENSIONS[by].ranks[setting] : 0);
    }
    return rank;
}

void nmr_paths_add(nmr_driver *driver, nmr_found_paths *paths, const nmr_recorder *recorder,
                   nmr_combination met, nmr_result *result) {
    const bool kept = nmr_driver_take_findings(driver, result);
    if (kept && !nmr_driver_keep(driver, result)) {
        return;
    }
    if (!recorder->passage.judged && result->message != NULL) {
        nmr_driver_note_unchecked(driver, result->message);
    }
    size_t at = 0;
    while (at < paths->count && !is_same_path(&paths->items[at].passage, &recorder->passage)) {
        at++;
    }
    const nmr_found_path added = {.passage = recorder->passage, .rank = UINT32_MAX};
    nmr_result *spare = kept ? NULL : result;
    if (at < paths->count || NMR_PUSH(&driver->arena, *paths, added)) {
        nmr_found_path *path = &paths->items[at];
        const nmr_path_verdict verdict = judge(recorder, result);
        const uint32_t rank = rank_of(met);
        for (nmr_dimension by = 0; by < NMR_DIMENSION_COUNT; by++) {
            path->met[by] |= (uint8_t)(1U << met.settings[by]);
        }
        path->rank = rank < path->rank ? rank : path->rank;
        if (path->result == NULL || verdict > path->verdict) {
            spare = path->kept ? NULL : path->result;
            path->result = result;
            path->kept = kept;
            path->verdict = verdict;
        }
    }
    nmr_result_free(spare);
}

/* The settings of a dimension that the access's barrier met on any path. */
static uint8_t settings_met(const nmr_found_paths *paths, nmr_dimension by) {
    uint8_t all = 0;
    for (size_t i = 0; i < paths->count; i++) {
        all |= paths->items[i].met[by];
    }
    return all & (uint8_t) ~(1U << NMR_UNREAD);
}

static bool decides(const nmr_found_paths *paths, const nmr_found_path *path, nmr_dimension by) {
    const uint8_t all = settings_met(paths, by);
    const uint8_t own = path->met[by] & all;
    return own != 0 && own != all;
}

static const char *name_of_dimension(const nmr_driver *driver, const nmr_barrier_access *access,
                                     nmr_dimension by) {
    if (by == NMR_BY_PREVIOUS && !access->store) {
        return "value";
    }
    const bool coloured = driver->replay->image.profile.value[NMR_VM_COLOURED_POINTERS] != 0;
    return by == NMR_BY_SATB_QUEUE && coloured ? "store_buffer" : DIMENSIONS[by].name;
}

static const char *words_of(nmr_arena *arena, const nmr_found_path *path, nmr_dimension by) {
    nmr_buffer words = {.arena = arena};
    for (uint32_t setting = 0; setting < NMR_MAX_SETTINGS; setting++) {
        if ((path->met[by] >> setting & 1) != 0) {
            nmr_buffer_format(&words, "%s%s", words.length > 0 ? " or " : "",
                              DIMENSIONS[by].words[setting]);
        }
    }
    return nmr_buffer_string(&words);
}

static void write_conditions(nmr_driver *driver, const nmr_found_paths *paths,
                             const nmr_found_path *path, const nmr_barrier_access *access,
                             nmr_barrier_path *written) {
    nmr_arena *arena = &driver->owned->arena;
    NMR_ARRAY(nmr_path_condition) conditions = {0};
    for (nmr_dimension by = 0; by < NMR_DIMENSION_COUNT; by++) {
        bool matters = false;
        for (size_t i = 0; i < paths->count && !matters; i++) {
            matters = decides(paths, &paths->items[i], by);
        }
        if (matters) {
            const char *words = decides(paths, path, by) ? words_of(arena, path, by) : NULL;
            NMR_PUSH(arena, conditions,
                     (nmr_path_condition){name_of_dimension(driver, access, by), words});
        }
    }
    written->conditions = conditions.items;
    written->condition_count = conditions.count;
}

/* A block of the dump may be several of the analysis, of which the later ones go by an offset. */
static void write_steps(nmr_driver *driver, const nmr_passage *passage, nmr_barrier_path *written) {
    nmr_arena *arena = &driver->owned->arena;
    NMR_ARRAY(const char *) blocks = {0};
    NMR_ARRAY(const char *) effects = {0};
    for (size_t i = 0; i < passage->blocks.count; i++) {
        const char *name = driver->survey.analysis->blocks.items[passage->blocks.items[i]].name;
        if (i == 0 || name[0] != '+') {
            NMR_PUSH(arena, blocks, nmr_arena_string(arena, name));
        }
    }
    for (size_t i = 0; i < passage->effects.count; i++) {
        NMR_PUSH(arena, effects, nmr_arena_string(arena, passage->effects.items[i]));
    }
    written->blocks = blocks.items;
    written->block_count = blocks.count;
    written->effects = effects.items;
    written->effect_count = effects.count;
}

/* An insertion sort, since paths of equal rank must keep their order on every host. */
static void sort_by_rank(nmr_found_paths *paths) {
    for (size_t i = 1; i < paths->count; i++) {
        const nmr_found_path moved = paths->items[i];
        size_t at = i;
        for (; at > 0 && paths->items[at - 1].rank > moved.rank; at--) {
            paths->items[at] = paths->items[at - 1];
        }
        paths->items[at] = moved;
    }
}

void nmr_paths_report(nmr_driver *driver, nmr_found_paths *paths, nmr_barrier_access *reported) {
    nmr_barrier_path *written =
        NMR_NEW_ARRAY(&driver->owned->arena, nmr_barrier_path, paths->count);
    sort_by_rank(paths);
    for (size_t i = 0; i < paths->count; i++) {
        const nmr_found_path *path = &paths->items[i];
        if ((path->kept || nmr_driver_keep(driver, path->result)) && written != NULL) {
            written[i].verdict = path->verdict;
            written[i].reproducer = &path->result->reproducer;
            write_conditions(driver, paths, path, reported, &written[i]);
            write_steps(driver, &path->passage, &written[i]);
        }
    }
    reported->paths = written;
    reported->path_count = paths->count;
}
