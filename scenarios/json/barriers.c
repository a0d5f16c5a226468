/* The JSON form of a report on barriers. */
#include "nmreplay/barriers.h"

#include "scenarios/json/json.h"

static json_t *path_json(const nmr_barrier_path *path) {
    json_t *conditions = json_object();
    for (size_t i = 0; i < path->condition_count; i++) {
        const nmr_path_condition *condition = &path->conditions[i];
        if (condition->value != NULL) {
            conditions = nmr_json_put(conditions, condition->name, nmr_json_text(condition->value));
        }
    }
    json_t *json = nmr_json_put(json_object(), "conditions", conditions);
    json = nmr_json_put(json, "blocks", nmr_json_texts(path->blocks, path->block_count));
    json = nmr_json_put(json, "effects", nmr_json_texts(path->effects, path->effect_count));
    json = nmr_json_put(json, "verdict", nmr_json_text(nmr_path_verdict_name(path->verdict)));
    return nmr_json_put(json, "case", nmr_json_case(path->reproducer));
}

static json_t *access_json(const nmr_barrier_access *access) {
    const nmr_position *position = &access->position;
    json_t *paths = json_array();
    for (size_t i = 0; i < access->path_count; i++) {
        paths = nmr_json_append(paths, path_json(&access->paths[i]));
    }
    json_t *json = nmr_json_put(json_object(), "offset", json_integer(access->offset));
    json = nmr_json_put(json, "kind", nmr_json_text(access->store ? "store" : "load"));
    json = nmr_json_put(json, "place", nmr_json_text(access->place));
    json = nmr_json_put(json, "method", nmr_json_text(position->method));
    json = nmr_json_put(json, "bci",
                        position->method != NULL ? json_integer(position->bci) : json_null());
    json = nmr_json_put(json, "reached", json_boolean(access->obstacle == NULL));
    json = nmr_json_put(json, "obstacle", nmr_json_text(access->obstacle));
    return nmr_json_put(json, "paths", paths);
}

static json_t *block_json(const nmr_barrier_block *block) {
    json_t *json = nmr_json_put(json_object(), "name", nmr_json_text(block->name));
    return nmr_json_put(json, "offset", json_integer(block->offset));
}

json_t *nmr_json_barriers(const nmr_barrier_report *report) {
    json_t *accesses = json_array();
    json_t *blocks = json_array();
    json_t *findings = json_array();
    for (size_t i = 0; i < report->access_count; i++) {
        accesses = nmr_json_append(accesses, access_json(&report->accesses[i]));
    }
    for (size_t i = 0; i < report->unreached_block_count; i++) {
        blocks = nmr_json_append(blocks, block_json(&report->unreached_blocks[i]));
    }
    for (size_t i = 0; i < report->finding_count; i++) {
        const nmr_barrier_finding *found = &report->findings[i];
        findings = nmr_json_append(findings, nmr_json_finding(&found->finding, found->reproducer));
    }
    json_t *json = nmr_json_put(json_object(), "format", json_integer(NMR_JSON_FORMAT));
    json = nmr_json_put(json, "method", nmr_json_text(report->method));
    json = nmr_json_put(json, "collector", nmr_json_text(report->collector));
    json = nmr_json_put(json, "collector_source",
                        nmr_json_text(nmr_source_name(report->collector_source)));
    json = nmr_json_put(json, "runs", json_integer((json_int_t)report->runs));
    json = nmr_json_put(json, "accesses", accesses);
    json = nmr_json_put(json, "plain_loads", json_integer((json_int_t)report->plain_loads));
    json = nmr_json_put(json, "plain_stores", json_integer((json_int_t)report->plain_stores));
    json = nmr_json_put(json, "unreached_blocks", blocks);
    json = nmr_json_put(json, "findings", findings);
    json = nmr_json_put(json, "unchecked",
                        nmr_json_caveats(report->unchecked, report->unchecked_count));
    return nmr_json_put(json, "trusted", nmr_json_caveats(report->trusted, report->trusted_count));
}

char *nmr_barrier_report_json(const nmr_barrier_report *report, nmr_error *error) {
    return nmr_json_dump(nmr_json_barriers(report), error);
}
