/* The JSON form of what a run's loops did. */
#include "scenarios/json/json.h"

static json_t *loop_json(const nmr_loop *loop) {
    return json_pack(
        "{s:o, s:I, s:s, s:I, s:I, s:I, s:b, s:I, s:I, s:I}", "block", nmr_json_text(loop->block),
        "offset", (json_int_t)loop->offset, "part", nmr_loop_part_name(loop->part), "source_loop",
        (json_int_t)loop->source_loop, "depth", (json_int_t)loop->depth, "stride",
        (json_int_t)loop->stride, "has_poll", loop->has_poll, "entries", (json_int_t)loop->entries,
        "trips", (json_int_t)loop->trips, "longest_unpolled", (json_int_t)loop->longest_unpolled);
}

json_t *nmr_json_loops(const nmr_result *result) {
    json_t *array = json_array();
    for (size_t i = 0; i < result->loop_count; i++) {
        array = nmr_json_append(array, loop_json(&result->loops[i]));
    }
    return array;
}

json_t *nmr_json_stretch(const nmr_stretch *stretch) {
    return json_pack("{s:I, s:I, s:I, s:I}", "from", (json_int_t)stretch->from, "to",
                     (json_int_t)stretch->to, "instructions", (json_int_t)stretch->instructions,
                     "back_edges", (json_int_t)stretch->back_edges);
}
