/*
 * Runs the nmethods of logs under the rules, with invented inputs and every call mocked. It prints
 * each finding with a command that repeats it, and fails if any is proved.
 */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nmreplay/rules.h"
#include "tests/rules/states.h"

enum {
    EXIT_USAGE = 2,
    DEFAULT_SEEDS = 2,
    DEFAULT_BUDGET = 20000,
    GRADE_COUNT = NMR_GRADE_SUSPECT + 1,
    OUTCOME_COUNT = NMR_OUTCOME_UNSUPPORTED + 1,
    MAX_PRINTED = 64, /* for one nmethod */
};

static const char USAGE[] =
    "usage: sweep [OPTION]... LOG...\n"
    "  -r RULE    only this rule; may be repeated\n"
    "  -s STATE   only plain, marking, queues-full, queues-short, tlab-full, evacuating or\n"
    "             moving; may be repeated\n"
    "  -m METHOD  only these methods: Class::name, with * as a wildcard\n"
    "  -e N       only every Nth nmethod\n"
    "  -n N       seeds for each state (2)\n"
    "  -i N       instructions for each run (20000)\n"
    "  -g GC      pins the collector\n"
    "  -p         prints only proved findings\n"
    "  -u         also prints what was unchecked, and the runs that could not finish\n";

typedef struct sweep {
    uint32_t rules;
    uint32_t states; /* a bit for each of STATES */
    nmr_selector selector;
    uint64_t every;
    uint64_t seeds;
    uint64_t budget;
    char pin[64];
    bool proved_only;
    bool unfinished;

    uint64_t nmethods;
    uint64_t errors;
    uint64_t instructions;
    uint64_t outcomes[OUTCOME_COUNT];
    uint64_t findings[NMR_RULE_COUNT][GRADE_COUNT];
    uint64_t unchecked[NMR_RULE_COUNT]; /* runs */
} sweep;

/* One nmethod's runs. A finding is printed and counted once for all of them. */
typedef struct visit {
    const char *log;
    const nmr_nmethod_info *info;
    const named_state *state;
    uint64_t seed;
    nmr_finding seen[MAX_PRINTED]; /* without their texts */
    size_t seen_count;
    bool told_unfinished;
    uint32_t told_unchecked;
} visit;

static void print_command(const sweep *all, const visit *at) {
    printf("    nmreplay run %s --index %zu --mock '*' --max-instructions %" PRIu64
           " --seed %" PRIu64 "%s%s%s\n",
           at->log, at->info->index, all->budget, at->seed, at->state->options,
           all->pin[0] != '\0' ? " --vm " : "", all->pin);
}

static bool is_new(visit *at, const nmr_finding *finding) {
    for (size_t i = 0; i < at->seen_count; i++) {
        const nmr_finding *seen = &at->seen[i];
        if (seen->rule == finding->rule && seen->offset == finding->offset &&
            seen->grade == finding->grade) {
            return false;
        }
    }
    if (at->seen_count < MAX_PRINTED) {
        at->seen[at->seen_count++] = *finding;
    }
    return true;
}

static void note_findings(sweep *all, visit *at, const nmr_result *result) {
    for (size_t i = 0; i < result->finding_count; i++) {
        const nmr_finding *finding = &result->findings[i];
        if (!is_new(at, finding)) {
            continue;
        }
        all->findings[finding->rule][finding->grade]++;
        if (finding->grade == NMR_GRADE_PROVED || !all->proved_only) {
            printf("%s %s: %s %s +0x%x: %s%s%s\n", nmr_grade_name(finding->grade),
                   nmr_rule_name(finding->rule), nmr_compiler_name(at->info->compiler),
                   at->info->method, finding->offset, finding->message,
                   finding->doubt != NULL ? "; doubt: " : "",
                   finding->doubt != NULL ? finding->doubt : "");
            print_command(all, at);
        }
    }
}

static void note_gaps(sweep *all, visit *at, const nmr_result *result) {
    uint32_t unchecked = 0;
    for (size_t i = 0; i < result->unchecked_count; i++) {
        const nmr_caveat *caveat = &result->unchecked[i];
        all->unchecked[caveat->rule] += (unchecked & NMR_RULE_BIT(caveat->rule)) == 0;
        unchecked |= NMR_RULE_BIT(caveat->rule);
        if (all->unfinished && (at->told_unchecked & NMR_RULE_BIT(caveat->rule)) == 0) {
            printf("unchecked %s: %s: %s\n", nmr_rule_name(caveat->rule), at->info->method,
                   caveat->text);
            print_command(all, at);
        }
    }
    at->told_unchecked |= unchecked;
    if (all->unfinished && !at->told_unfinished &&
        (result->outcome == NMR_OUTCOME_FAULT || result->outcome == NMR_OUTCOME_UNSUPPORTED)) {
        at->told_unfinished = true;
        printf("%s: %s: %s\n", nmr_outcome_name(result->outcome), at->info->method,
               result->message);
        print_command(all, at);
    }
}

static void run_once(sweep *all, visit *at, nmr_replay *replay) {
    const nmr_case input = {.state = at->state->state,
                            .mocks = &(nmr_mock){.callee = "*"},
                            .mock_count = 1,
                            .seed = at->seed,
                            .max_instructions = all->budget};
    nmr_error error = {0};
    nmr_result *result = nmr_replay_check(replay, &input, all->rules, NULL, 0, &error);
    if (result == NULL) {
        all->errors++;
        printf("error: %s: %s\n", at->info->method, error.message);
        print_command(all, at);
        return;
    }
    all->outcomes[result->outcome]++;
    all->instructions += result->instructions;
    note_findings(all, at, result);
    note_gaps(all, at, result);
    nmr_result_free(result);
}

static void sweep_nmethod(sweep *all, const char *log, const nmr_nmethod *nmethod) {
    visit at = {.log = log, .info = nmr_nmethod_describe(nmethod)};
    if (at.info->damaged || at.info->index % all->every != 0 ||
        !nmr_selector_matches(&all->selector, at.info)) {
        return;
    }
    const char *pin = all->pin;
    const nmr_replay_options options = {.vm = &pin, .vm_count = pin[0] != '\0'};
    nmr_error error = {0};
    nmr_replay *replay = nmr_replay_open(nmethod, &options, &error);
    if (replay == NULL) {
        all->errors++;
        printf("error: %s --index %zu: %s\n", log, at.info->index, error.message);
        return;
    }
    all->nmethods++;
    for (size_t state = 0; state < STATE_COUNT; state++) {
        for (uint64_t seed = 0; (all->states >> state & 1U) != 0 && seed < all->seeds; seed++) {
            /* Each state has seeds of its own, so that together they take more paths. */
            at.state = &STATES[state];
            at.seed = seed * STATE_COUNT + state;
            run_once(all, &at, replay);
        }
    }
    nmr_replay_close(replay);
}

static bool sweep_log(sweep *all, const char *log) {
    nmr_error error = {0};
    nmr_program *program = nmr_program_open(log, &error);
    bool ok = program != NULL;
    nmr_nmethod *nmethod = NULL;
    while (ok && (ok = nmr_program_next(program, &nmethod, &error)) && nmethod != NULL) {
        sweep_nmethod(all, log, nmethod);
        nmr_nmethod_free(nmethod);
    }
    nmr_program_close(program);
    if (!ok) {
        fprintf(stderr, "sweep: %s: %s\n", log, error.message);
    }
    return ok;
}

/* Returns how many findings are proved. */
static uint64_t print_counts(const sweep *all) {
    uint64_t totals[GRADE_COUNT] = {0};
    for (nmr_rule rule = 0; rule < NMR_RULE_COUNT; rule++) {
        const uint64_t *counts = all->findings[rule];
        totals[NMR_GRADE_PROVED] += counts[NMR_GRADE_PROVED];
        totals[NMR_GRADE_SUSPECT] += counts[NMR_GRADE_SUSPECT];
        if ((all->rules & NMR_RULE_BIT(rule)) != 0) {
            printf("%-10s %" PRIu64 " proved, %" PRIu64 " suspect, %" PRIu64 " runs with a gap\n",
                   nmr_rule_name(rule), counts[NMR_GRADE_PROVED], counts[NMR_GRADE_SUSPECT],
                   all->unchecked[rule]);
        }
    }
    uint64_t runs = 0;
    for (nmr_outcome outcome = 0; outcome <= NMR_OUTCOME_UNSUPPORTED; outcome++) {
        runs += all->outcomes[outcome];
        printf("%" PRIu64 " %s, ", all->outcomes[outcome], nmr_outcome_name(outcome));
    }
    printf("%" PRIu64 " errors\n", all->errors);
    printf("%" PRIu64 " proved and %" PRIu64 " suspect findings in %" PRIu64 " runs (%" PRIu64
           " instructions) of %" PRIu64 " nmethods\n",
           totals[NMR_GRADE_PROVED], totals[NMR_GRADE_SUSPECT], runs, all->instructions,
           all->nmethods);
    return totals[NMR_GRADE_PROVED];
}

static bool add_rule(sweep *all, const char *name) {
    for (nmr_rule rule = 0; rule < NMR_RULE_COUNT; rule++) {
        if (strcmp(name, nmr_rule_name(rule)) == 0) {
            all->rules |= NMR_RULE_BIT(rule);
            return true;
        }
    }
    return false;
}

static bool add_state(sweep *all, const char *name) {
    for (size_t state = 0; state < STATE_COUNT; state++) {
        if (strcmp(name, STATES[state].name) == 0) {
            all->states |= 1U << state;
            return true;
        }
    }
    return false;
}

static bool read_count(const char *text, uint64_t *count) {
    char *end = NULL;
    *count = strtoull(text, &end, 0);
    return *count != 0 && *end == '\0';
}

static bool take_option(sweep *all, int option, const char *value) {
    switch (option) {
    case 'r':
        return add_rule(all, value);
    case 's':
        return add_state(all, value);
    case 'm':
        all->selector.method = value;
        return true;
    case 'e':
        return read_count(value, &all->every);
    case 'n':
        return read_count(value, &all->seeds);
    case 'i':
        return read_count(value, &all->budget);
    case 'g':
        return snprintf(all->pin, sizeof all->pin, "gc=%s", value) > 0;
    case 'p':
        all->proved_only = true;
        return true;
    case 'u':
        all->unfinished = true;
        return true;
    default:
        return false;
    }
}

int main(int argc, char **argv) {
    sweep all = {.every = 1, .seeds = DEFAULT_SEEDS, .budget = DEFAULT_BUDGET};
    bool ok = true;
    for (int option = 0; ok && (option = getopt(argc, argv, "r:s:m:e:n:i:g:pu")) != -1;) {
        ok = take_option(&all, option, optarg);
    }
    if (!ok || optind == argc) {
        fputs(USAGE, stderr);
        return EXIT_USAGE;
    }
    all.rules = all.rules != 0 ? all.rules : NMR_ALL_RULES;
    all.states = all.states != 0 ? all.states : UINT32_MAX;
    for (int i = optind; i < argc; i++) {
        if (!sweep_log(&all, argv[i])) {
            return EXIT_USAGE;
        }
    }
    return print_counts(&all) == 0 && all.errors == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
