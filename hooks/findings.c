/* Collects what the rules report during a run, and hands it to the result. */
#include "hooks/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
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

static bool add_named_rule(nmr_text name, uint32_t *rules) {
    for (nmr_rule rule = 0; rule < NMR_RULE_COUNT; rule++) {
        if (nmr_text_equals(name, nmr_rule_name(rule))) {
            *rules |= NMR_RULE_BIT(rule);
            return true;
        }
    }
    *rules |= nmr_text_equals(name, "all") ? NMR_ALL_RULES : 0;
    return nmr_text_equals(name, "all") || nmr_text_equals(name, "none");
}

static bool refuse_rule(nmr_text name, nmr_error *error) {
    nmr_arena arena = {0};
    nmr_buffer names = {.arena = &arena};
    for (nmr_rule rule = 0; rule < NMR_RULE_COUNT; rule++) {
        nmr_buffer_format(&names, "%s%s", rule > 0 ? ", " : "", nmr_rule_name(rule));
    }
    nmr_fail(error, NMR_ERROR_INPUT, "there is no rule '%.*s'; there are %s", (int)name.length,
             name.data, nmr_buffer_string(&names));
    nmr_arena_free(&arena);
    return false;
}

bool nmr_rules_parse(const char *list, uint32_t *rules, nmr_error *error) {
    *rules = 0;
    for (;; list++) {
        const nmr_text name = {list, strcspn(list, ",")};
        if (!add_named_rule(name, rules)) {
            return refuse_rule(name, error);
        }
        list += name.length;
        if (*list == '\0') {
            return true;
        }
    }
}

void nmr_run_report(nmr_run *run, nmr_rule rule, const nmr_site *site, const char *doubt,
                    const char *format, ...) {
    nmr_findings *findings = &run->findings;
    const uint64_t key = (uint64_t)site->offset * NMR_RULE_COUNT + rule + 1;
    const uint64_t known = nmr_map_get(&findings->by_site, key);
    doubt = findings->doubt != NULL ? findings->doubt : doubt;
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

static const char *disassemble(const nmr_run *run, nmr_arena *arena, uint32_t offset) {
    const nmr_line *lines = NULL;
    size_t count = 0;
    nmr_error ignored;
    const nmr_line *line = nmr_replay_listing(run->replay, NMR_SYNTAX_ATT, &lines, &count, &ignored)
                               ? nmr_line_at(lines, count, offset)
                               : NULL;
    return line != NULL && line->offset == offset ? nmr_arena_string(arena, line->text) : NULL;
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
        .instruction = disassemble(run, arena, offset),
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

const char *nmr_result_verdict(const nmr_result *result, nmr_rule rule) {
    const char *verdict = result->outcome == NMR_OUTCOME_FAULT ||
                                  result->outcome == NMR_OUTCOME_LIMIT ||
                                  result->outcome == NMR_OUTCOME_UNSUPPORTED
                              ? "unchecked"
                              : "held";
    for (size_t i = 0; i < result->unchecked_count; i++) {
        verdict = result->unchecked[i].rule == rule ? "unchecked" : verdict;
    }
    for (size_t i = 0; i < result->finding_count; i++) {
        if (result->findings[i].rule == rule && result->findings[i].grade == NMR_GRADE_PROVED) {
            return "broken";
        }
        verdict = result->findings[i].rule == rule ? "suspect" : verdict;
    }
    return (result->rules & NMR_RULE_BIT(rule)) != 0 ? verdict : "off";
}
