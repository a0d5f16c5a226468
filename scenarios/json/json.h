/* The JSON forms as Jansson values. Each builder gives a new reference, or NULL without memory. */
#ifndef NMR_SCENARIOS_JSON_JSON_H
#define NMR_SCENARIOS_JSON_JSON_H

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

#include "nmreplay/barriers.h"
#include "nmreplay/case.h"
#include "nmreplay/error.h"
#include "nmreplay/result.h"

enum {
    NMR_JSON_FORMAT = 1,
};

json_t *nmr_json_result(const nmr_result *result);
json_t *nmr_json_barriers(const nmr_barrier_report *report);
json_t *nmr_json_case(const nmr_case *input);

json_t *nmr_json_finding(const nmr_finding *finding, const nmr_case *reproducer);
json_t *nmr_json_findings(const nmr_result *result);
json_t *nmr_json_verdicts(const nmr_result *result);
json_t *nmr_json_caveats(const nmr_caveat *caveats, size_t count);

json_t *nmr_json_loops(const nmr_result *result);
json_t *nmr_json_stretch(const nmr_stretch *stretch);

/* An array of frames, innermost first. */
json_t *nmr_json_frames(const nmr_frames *frames);

/* An array of locations, or null where the input has no oop map. */
json_t *nmr_json_oop_map(const nmr_frames *frames);

/* A string, with U+FFFD for each byte that is not UTF-8. NULL gives null. */
json_t *nmr_json_text(const char *text);
json_t *nmr_json_texts(const char *const *texts, size_t count);

/* "0x7f3a". */
json_t *nmr_json_address(uint64_t address);

/* An object from each place to its value. */
json_t *nmr_json_statics(const nmr_static *statics, size_t count);

/* These consume `array` or `object`, and `item`, and give the first back; NULL passes through. */
json_t *nmr_json_append(json_t *array, json_t *item);
json_t *nmr_json_put(json_t *object, const char *key, json_t *item);

/* Consumes a document and gives its text, which the caller releases with free(). */
char *nmr_json_dump(json_t *document, nmr_error *error);

#endif
