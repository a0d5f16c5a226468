/* The JSON form of findings and caveats. */
#include "scenarios/json/json.h"

json_t *nmr_json_finding(const nmr_finding *finding, const nmr_case *reproducer) {
    json_t *json = json_object();
    json = nmr_json_put(json, "rule", nmr_json_text(nmr_rule_name(finding->rule)));
    json = nmr_json_put(json, "grade", nmr_json_text(nmr_grade_name(finding->grade)));
    json = nmr_json_put(json, "offset", json_integer(finding->offset));
    json = nmr_json_put(json, "instruction", nmr_json_text(finding->instruction));
    json = nmr_json_put(json, "message", nmr_json_text(finding->message));
    json = nmr_json_put(json, "doubt", nmr_json_text(finding->doubt));
    json = nmr_json_put(json, "frames", nmr_json_frames(&finding->frames));
    json = nmr_json_put(json, "args", nmr_json_texts(reproducer->args, reproducer->arg_count));
    return nmr_json_put(json, "case", nmr_json_case(reproducer));
}

json_t *nmr_json_findings(const nmr_result *result) {
    json_t *array = json_array();
    for (size_t i = 0; i < result->finding_count; i++) {
        array = nmr_json_append(array, nmr_json_finding(&result->findings[i], &result->reproducer));
    }
    return array;
}

json_t *nmr_json_caveats(const nmr_caveat *caveats, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *json = json_object();
        json = nmr_json_put(json, "rule", nmr_json_text(nmr_rule_name(caveats[i].rule)));
        json = nmr_json_put(json, "text", nmr_json_text(caveats[i].text));
        array = nmr_json_append(array, json);
    }
    return array;
}

json_t *nmr_json_verdicts(const nmr_result *result) {
    json_t *json = json_object();
    for (nmr_rule rule = 0; rule < NMR_RULE_COUNT; rule++) {
        json =
            nmr_json_put(json, nmr_rule_name(rule), json_string(nmr_result_verdict(result, rule)));
    }
    return json;
}
