/* The subjects' inputs, and the runs that try them. */
#include "tests/mutation/hunt.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "nmreplay/barriers.h"
#include "nmreplay/rules.h"
#include "tests/rules/states.h"

enum {
    MAX_ARGS = 4,
    INVENTED_SEEDS = 2,
    BUDGET = 20000,
    LONG_BUDGET = 400000,
};

typedef struct subject_input {
    const char *subject;
    const char *args[MAX_ARGS];
    bool lengthy; /* for the poll rule alone, which needs many trips and no special state */
} subject_input;

static const char CELL[] = "{}";
static const char MANY[] = "3000000";

/* Each range check meets the first index past its array, and each loop both few and many trips. */
static const subject_input INPUTS[] = {
    {"*.Ranges::move", {"short[4]", "short[5]", "4"}, false},
    {"*.Ranges::move", {"short[5]", "short[4]", "4"}, false},
    {"*.Ranges::read", {"int[4]", "4"}, false},
    {"*.Ranges::readByte", {"byte[3]", "3"}, false},
    {"*.Ranges::write", {"long[4]", "4", "1"}, false},
    {"*.Ranges::neighbours", {"int[3]", "3"}, false},
    {"*.Ranges::neighbours", {"int[3]", "2"}, false},
    {"*.Ranges::indirect", {"int[4]", "int[]{4}", "0"}, false},
    {"*.Ranges::indirect", {"int[4]", "int[]{0}", "1"}, false},
    {"*.Loads::element", {"subjects.Cell[]{{}}", "0"}, false},
    {"*.Loads::element", {"subjects.Cell[]{{}}", "1"}, false},
    {"*.Stores::element", {"subjects.Cell[]{{}}", "0", "subjects.Cell{}"}, false},
    {"*.Live::elementOverCall", {"subjects.Cell[]{{}}", "0", "subjects.Cell{}"}, false},
    {"*.Stores::element", {"subjects.Cell[]{{}}", "1", "subjects.Cell{}"}, false},
    {"*.Live::elementOverCall", {"subjects.Cell[]{{}}", "1", "subjects.Cell{}"}, false},
    {"*.Stores::compareAndSet", {"{@12=#1={}}", "#1", "{}"}, false},
    {"*.Stores::compareAndSet", {"{@16=#1={}}", "#1", "{}"}, false},
    {"*.Live::copyOverCall", {"int[8]", "int[8]", "5"}, false},
    {"*.Live::copyOverCall", {"int[8]", "int[8]", "8"}, false},
    {"*.Loops::*ounted", {CELL, "40"}, false},
    {"*.Loops::*ounted", {CELL, MANY}, true},
    {"*.Loops::nested", {CELL, "40"}, false},
    {"*.Loops::nested", {CELL, MANY}, true},
    {"*.Loops::brief", {"63"}, false},
    {"*.Loops::calling", {CELL, "3"}, false},
    {"*.Loops::calling", {CELL, MANY}, true},
    {"*.Loops::chase", {"{@16={@16={@16=null}}}"}, false},
    {"*.Loops::chase", {"#1={@16=#1}"}, true},
    {"*.Loops::sum", {"int[40]"}, false},
    {"*.Loops::sum", {"int[3000000]"}, true},
    {"*.Loops::fill", {"subjects.Cell[]{{}, {}, {}, {}, {}, {}, {}, {}}", "subjects.Cell{}"}, false},
    {"*.Loops::fill", {"subjects.Cell[3000000]", "subjects.Cell{}"}, true},
    {"*.Loops::sameElement", {"subjects.Cell[]{{}}", "0", "subjects.Cell{}", "9"}, false},
    {"*.Loops::sameElement", {"subjects.Cell[]{{}}", "1", "subjects.Cell{}", "9"}, false},
    {"*.Loops::sameElement", {"subjects.Cell[]{{}}", "0", "subjects.Cell{}", MANY}, true},
};

static const nmr_mock ANY_CALL = {.callee = "*"};

static void note_finding(quarry *found, const nmr_finding *finding, const char *how) {
    if (!found->proved && !found->failed) {
        found->proved = finding->grade == NMR_GRADE_PROVED;
        snprintf(found->account, sizeof found->account, "%s %s at +0x%" PRIx32 ": %s%s%s (%s)",
                 nmr_grade_name(finding->grade), nmr_rule_name(finding->rule), finding->offset,
                 finding->message, found->proved ? "" : "; ", found->proved ? "" : finding->doubt,
                 how);
    }
}

static void note_failure(quarry *found, const nmr_error *error) {
    found->failed = true;
    snprintf(found->account, sizeof found->account, "error: %.400s", error->message);
}

static void try_case(quarry *found, nmr_replay *replay, uint32_t rules, nmr_case input,
                     const named_state *state) {
    input.state = state->state;
    input.mocks = &ANY_CALL;
    input.mock_count = 1;
    nmr_error error = {0};
    nmr_result *result = nmr_replay_check(replay, &input, rules, NULL, 0, &error);
    if (result == NULL) {
        note_failure(found, &error);
        return;
    }
    char how[ACCOUNT_SIZE / 2];
    int length = snprintf(how, sizeof how, "run --mock '*' --seed %" PRIu64 "%s", input.seed,
                          state->options);
    for (size_t i = 0; i < input.arg_count && length < (int)sizeof how; i++) {
        length += snprintf(how + length, sizeof how - (size_t)length, " -a '%s'", input.args[i]);
    }
    for (size_t i = 0; i < result->finding_count; i++) {
        note_finding(found, &result->findings[i], how);
    }
    if (found->account[0] == '\0' && result->outcome == NMR_OUTCOME_UNSUPPORTED) {
        snprintf(found->account, sizeof found->account, "stopped: %s", result->message);
    }
    nmr_result_free(result);
}

static bool is_over(const quarry *found) {
    return found->proved || found->failed;
}

static void try_states(quarry *found, nmr_replay *replay, uint32_t rules, nmr_case input) {
    for (size_t state = 0; state < STATE_COUNT && !is_over(found); state++) {
        try_case(found, replay, rules, input, &STATES[state]);
    }
}

static void try_inputs(quarry *found, nmr_replay *replay, uint32_t rules, const char *method) {
    const uint32_t poll = rules & NMR_RULE_BIT(NMR_RULE_POLL);
    for (size_t i = 0; i < NMR_COUNT(INPUTS) && !is_over(found); i++) {
        const subject_input *row = &INPUTS[i];
        if (!nmr_text_matches(nmr_text_of(method), row->subject)) {
            continue;
        }
        nmr_case input = {.args = row->args,
                          .settled = true,
                          .max_instructions = row->lengthy ? LONG_BUDGET : BUDGET};
        while (input.arg_count < MAX_ARGS && row->args[input.arg_count] != NULL) {
            input.arg_count++;
        }
        if (!row->lengthy) {
            try_states(found, replay, rules, input);
        } else if (poll != 0) {
            try_case(found, replay, poll, input, &STATES[0]);
        }
    }
    for (uint64_t seed = 0; seed < INVENTED_SEEDS; seed++) {
        try_states(found, replay, rules, (nmr_case){.seed = seed, .max_instructions = BUDGET});
    }
}

static void try_barriers(quarry *found, nmr_replay *replay, uint32_t rules) {
    const nmr_case input = {.mocks = &ANY_CALL, .mock_count = 1, .max_instructions = BUDGET};
    nmr_error error = {0};
    nmr_barrier_report *report =
        nmr_replay_barriers(replay, &(nmr_barrier_options){.input = &input, .skipped_rules = NMR_ALL_RULES & ~rules}, &error);
    if (report == NULL) {
        note_failure(found, &error);
        return;
    }
    for (size_t i = 0; i < report->finding_count; i++) {
        if ((rules & NMR_RULE_BIT(report->findings[i].finding.rule)) != 0) {
            note_finding(found, &report->findings[i].finding, "barriers --mock '*'");
        }
    }
    nmr_barrier_report_free(report);
}

quarry hunt(const nmr_nmethod *nmethod, uint32_t rules, const char *const *pins) {
    quarry found = {0};
    nmr_error error = {0};
    nmr_replay_options options = {.vm = pins};
    while (pins != NULL && pins[options.vm_count] != NULL) {
        options.vm_count++;
    }
    nmr_replay *replay = nmr_replay_open(nmethod, &options, &error);
    if (replay == NULL) {
        note_failure(&found, &error);
        return found;
    }
    try_inputs(&found, replay, rules, nmethod->info.method);
    if (!is_over(&found) && (rules & NMR_RULE_BIT(NMR_RULE_BARRIER)) != 0) {
        try_barriers(&found, replay, rules);
    }
    nmr_replay_close(replay);
    return found;
}
