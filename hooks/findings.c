/* Collects what the rules report during a run, and hands it to the result. */
#include "hooks/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "hooks/run.h"

const char *nmr_rule_name(nmr_rule rule) {
    static const char *const NAMES[NMR_RULE_COUNT] = {
        [NMR_RULE_BOUNDS] = "bounds",
        [NMR_RULE_NULL] = "null",
        [NMR_RULE_OOP_MAP] = "oop-map",
        [NMR_RULE_BARRIER] = "barrier",
        [NMR_RULE_POLL] = "poll",
        [NMR_RULE_FRAME] = "frame",
        [NMR_RULE_ANNOTATION] = "annotation",
    };
    return NAMES[rule];
}

const char *nmr_grade_name(nmr_grade grade) {
    return grade == NMR_GRADE_PROVED ? "proved" : "suspect";
}

void nmr_run_report(nmr_run *run, nmr_rule rule, const nmr_site *site, const char *doubt,
                    const char *format, ...) {
    nmr_findings *findings = &run->findings;
    const uint64_t key = (uint64_t)site->offset * NMR_RULE_COUNT + rule + 1;
    const uint64_t known = nmr_map_get(&findings->by_site, key);
    doubt = doubt != NULL ? doubt : findings->doubt;
    if (known != 0 && (doubt != NULL || findings->items.items[known - 1].doubt == NULL)) {
        return;
    }
    char message[NMR_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    const nmr_pending_finding finding = {rule, site, nmr_arena_string(run->arena, message),
                                         nmr_arena_string(run->arena, doubt)};
    if (known != 0) {
        findings->items.items[known - 1] = finding;
    } else if (NMR_PUSH(run->arena, findings->items, finding)) {
        nmr_map_put(run->arena, &findings->by_site, key, findings->items.count);
    }
}

void nmr_run_doubt(nmr_run *run, const char *guess) {
    run->findings.doubt = run->findings.doubt != NULL ? run->findings.doubt : guess;
}

static void add_caveat(nmr_arena *arena, nmr_caveats *caveats, nmr_caveat added) {
    if (added.text == NULL) {
        return;
    }
    for (size_t i = 0; i < caveats->count; i++) {
        if (caveats->items[i].rule == added.rule &&
            strcmp(caveats->items[i].text, added.text) == 0) {
            return;
        }
    }
    NMR_PUSH(arena, *caveats, added);
}

void nmr_run_unchecked(nmr_run *run, nmr_rule rule, const char *what) {
    add_caveat(run->arena, &run->findings.unchecked, (nmr_caveat){rule, what});
}

void nmr_run_trusted(nmr_run *run, nmr_rule rule, const char *constant) {
    add_caveat(run->arena, &run->findings.trusted, (nmr_caveat){rule, constant});
}

static const nmr_caveat *copy_caveats(nmr_arena *arena, const nmr_caveats *caveats) {
    nmr_caveat *copies = NMR_NEW_ARRAY(arena, nmr_caveat, caveats->count);
    for (size_t i = 0; copies != NULL && i < caveats->count; i++) {
        copies[i] =
            (nmr_caveat){caveats->items[i].rule, nmr_arena_string(arena, caveats->items[i].text)};
    }
    return copies;
}

static nmr_finding copy_finding(const nmr_run *run, nmr_arena *arena,
                                const nmr_pending_finding *pending) {
    const uint32_t offset = pending->site->offset;
    const nmr_frames frames = nmr_site_frames(run->image, arena, pending->site);
    const char *position =
        frames.count > 0
            ? nmr_arena_format(arena, "%s @ bci %d", frames.items[0].method, frames.items[0].bci)
            : run->image->nmethod->info.method;
    return (nmr_finding){
        .rule = pending->rule,
        .grade = pending->doubt == NULL ? NMR_GRADE_PROVED : NMR_GRADE_SUSPECT,
        .offset = offset,
        .message = position != NULL ? nmr_arena_format(arena, "%s, %s (+0x%x)", pending->message,
                                                       position, offset)
                                    : NULL,
        .doubt = nmr_arena_string(arena, pending->doubt),
        .frames = frames,
    };
}

void nmr_copy_findings(const nmr_run *run, nmr_arena *arena, nmr_result *result) {
    const nmr_findings *findings = &run->findings;
    nmr_finding *copies = NMR_NEW_ARRAY(arena, nmr_finding, findings->items.count);
    for (size_t i = 0; copies != NULL && i < findings->items.count; i++) {
        copies[i] = copy_finding(run, arena, &findings->items.items[i]);
    }
    result->findings = copies;
    result->finding_count = findings->items.count;
    result->unchecked = copy_caveats(arena, &findings->unchecked);
    result->unchecked_count = findings->unchecked.count;
    result->trusted = copy_caveats(arena, &findings->trusted);
    result->trusted_count = findings->trusted.count;
}

bool nmr_result_has_proved_finding(const nmr_result *result) {
    for (size_t i = 0; i < result->finding_count; i++) {
        if (result->findings[i].grade == NMR_GRADE_PROVED) {
            return true;
        }
    }
    return false;
}
