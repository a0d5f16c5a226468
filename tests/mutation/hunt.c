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

typedef enum input_use {
    ANYWHERE,
    LENGTHY, /* for the poll rule alone, which needs many trips and no special state */
    NARROW,  /* its offsets are those of compressed references */
    WIDE,
} input_use;

typedef struct subject_input {
    const char *subject;
    const char *args[MAX_ARGS];
    input_use use;
} subject_input;

static const char CELL[] = "{}";
static const char SPREAD[] = "subjects.Cell[1400]{[0]={}, [130]={}, [260]={}, [390]={}, [520]={}, "
                             "[650]={}, [780]={}, [910]={}, [1040]={}, [1170]={}, [1300]={}}";
static const char MANY[] = "3000000";

/*
 * Each range check meets the first index past its array, and each loop both few and many trips. A
 * slot is given a reference where the faulty code no longer shows that it holds one.
 */
static const subject_input INPUTS[] = {
    {"*.Ranges::move", {"short[4]", "short[5]", "4"}, ANYWHERE},
    {"*.Ranges::move", {"short[5]", "short[4]", "4"}, ANYWHERE},
    {"*.Ranges::read", {"int[4]", "4"}, ANYWHERE},
    {"*.Ranges::readByte", {"byte[3]", "3"}, ANYWHERE},
    {"*.Ranges::write", {"long[4]", "4", "1"}, ANYWHERE},
    {"*.Ranges::neighbours", {"int[3]", "3"}, ANYWHERE},
    {"*.Ranges::neighbours", {"int[3]", "2"}, ANYWHERE},
    {"*.Ranges::indirect", {"int[4]", "int[]{4}", "0"}, ANYWHERE},
    {"*.Ranges::indirect", {"int[4]", "int[]{0}", "1"}, ANYWHERE},
    {"*.Loads::element", {"subjects.Cell[]{{}}", "0"}, ANYWHERE},
    {"*.Loads::element", {"subjects.Cell[]{{}}", "1"}, ANYWHERE},
    {"*.Stores::element", {"subjects.Cell[]{{}}", "0", "subjects.Cell{}"}, ANYWHERE},
    {"*.Live::elementOverCall", {"subjects.Cell[]{{}}", "0", "subjects.Cell{}"}, ANYWHERE},
    {"*.Stores::element", {"subjects.Cell[]{{}}", "1", "subjects.Cell{}"}, ANYWHERE},
    {"*.Live::elementOverCall", {"subjects.Cell[]{{}}", "1", "subjects.Cell{}"}, ANYWHERE},
    {"*.Stores::compareAndSet", {"{@12=#1={}}", "#1", "{}"}, NARROW},
    {"*.Stores::compareAndSet", {"{@16=#1={}}", "#1", "{}"}, WIDE},
    {"*.Loads::stored", {"{@20={}}", "{@20={}}"}, NARROW},
    {"*.Loads::stored", {"{@24={}}", "{@24={}}"}, WIDE},
    {"*.Loads::passed", {"{@20={}}"}, NARROW},
    {"*.Loads::passed", {"{@24={}}"}, WIDE},
    {"*.Omissions::nullValue", {"{@20={}}"}, NARROW},
    {"*.Omissions::nullValue", {"{@24={}}"}, WIDE},
    {"*.Omissions::cloned", {"{@16={}, @24={}, @32={}}"}, WIDE},
    {"*.Omissions::cloned", {"{@16={}, @20={}, @24={}}"}, NARROW},
    {"*.Live::copyOverCall", {"int[8]", "int[8]", "5"}, ANYWHERE},
    {"*.Live::copyOverCall", {"int[8]", "int[8]", "8"}, ANYWHERE},
    {"*.Loops::*ounted", {CELL, "40"}, ANYWHERE},
    {"*.Loops::*ounted", {CELL, MANY}, LENGTHY},
    {"*.Loops::nested", {CELL, "40"}, ANYWHERE},
    {"*.Loops::nested", {CELL, MANY}, LENGTHY},
    {"*.Loops::brief", {"63"}, ANYWHERE},
    {"*.Loops::calling", {CELL, "3"}, ANYWHERE},
    {"*.Loops::calling", {CELL, MANY}, LENGTHY},
    {"*.Loops::chase", {"{@16={@16={@16=null}}}"}, ANYWHERE},
    {"*.Loops::chase", {"#1={@16=#1}"}, LENGTHY},
    {"*.Loops::sum", {"int[40]"}, ANYWHERE},
    {"*.Loops::sum", {"int[3000000]"}, LENGTHY},
    {"*.Loops::fill", {SPREAD, "subjects.Cell{}"}, ANYWHERE},
    {"*.Loops::fill", {"subjects.Cell[3000000]", "subjects.Cell{}"}, LENGTHY},
    {"*.Loops::sameElement", {"subjects.Cell[]{{}}", "0", "subjects.Cell{}", "9"}, ANYWHERE},
    {"*.Loops::sameElement", {"subjects.Cell[]{{}}", "1", "subjects.Cell{}", "9"}, ANYWHERE},
    {"*.Loops::sameElement", {"subjects.Cell[]{{}}", "0", "subjects.Cell{}", MANY}, LENGTHY},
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

static void try_inputs(quarry *found, nmr_replay *replay, uint32_t rules, const char *method,
                       bool wide) {
    const uint32_t poll = rules & NMR_RULE_BIT(NMR_RULE_POLL);
    for (size_t i = 0; i < NMR_COUNT(INPUTS) && !is_over(found); i++) {
        const subject_input *row = &INPUTS[i];
        if (row->use == (wide ? NARROW : WIDE) ||
            !nmr_text_matches(nmr_text_of(method), row->subject)) {
            continue;
        }
        nmr_case input = {.args = row->args,
                          .settled = true,
                          .max_instructions = row->use == LENGTHY ? LONG_BUDGET : BUDGET};
        while (input.arg_count < MAX_ARGS && row->args[input.arg_count] != NULL) {
            input.arg_count++;
        }
        if (row->use != LENGTHY) {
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
    nmr_barrier_report *report = nmr_replay_barriers(
        replay, &(nmr_barrier_options){.input = &input, .skipped_rules = NMR_ALL_RULES & ~rules},
        &error);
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

quarry hunt(const nmr_nmethod *nmethod, bool wide, uint32_t rules, const char *const *pins) {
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
    try_inputs(&found, replay, rules, nmethod->info.method, wide);
    if (!is_over(&found) && (rules & NMR_RULE_BIT(NMR_RULE_BARRIER)) != 0) {
        try_barriers(&found, replay, rules);
    }
    nmr_replay_close(replay);
    return found;
}
