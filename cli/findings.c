/* What the commands that apply rules share: choosing the rules, and printing what they say. */
#include "cli/findings.h"

#include "cli/phrases.h"

enum {
    CAVEAT_COLUMN = 14,
    MOST_CAVEATS_OF_A_RULE = 4,
};

const nmr_option nmr_rule_options[] = {
    {.name = "rules", .argument = "RULE,...", .help = "apply only these, or none; all by default"},
    {.name = "skip-rules", .argument = "RULE,...", .help = "leave these out"},
    {0},
};

static bool add_rules(const nmr_invocation *invocation, const char *option, uint32_t *rules,
                      nmr_error *error) {
    size_t cursor = 0;
    for (const char *list; (list = nmr_option_next(invocation, option, &cursor)) != NULL;) {
        uint32_t named = 0;
        if (!nmr_rules_parse(list, &named, error)) {
            return false;
        }
        *rules |= named;
    }
    return true;
}

bool nmr_read_rules(const nmr_invocation *invocation, uint32_t *rules, nmr_error *error) {
    uint32_t chosen = nmr_option_value(invocation, "rules") != NULL ? 0 : NMR_ALL_RULES;
    uint32_t skipped = 0;
    const bool valid = add_rules(invocation, "rules", &chosen, error) &&
                       add_rules(invocation, "skip-rules", &skipped, error);
    *rules = chosen & ~skipped;
    return valid;
}

void nmr_print_finding(nmr_output *output, const nmr_finding *finding) {
    nmr_print(output, finding->grade == NMR_GRADE_PROVED ? NMR_STYLE_BAD : NMR_STYLE_WARNING,
              "  %s (%s): ", nmr_rule_name(finding->rule), nmr_grade_name(finding->grade));
    nmr_print(output, NMR_STYLE_STRONG, "%s", finding->message);
    nmr_print_newline(output);
    if (finding->doubt != NULL) {
        nmr_print(output, NMR_STYLE_PLAIN, "    rests on a guess: %s\n", finding->doubt);
    }
    for (size_t i = 0; i < finding->frames.count; i++) {
        const nmr_frame *frame = &finding->frames.items[i];
        nmr_print(output, NMR_STYLE_PLAIN, "    at ");
        nmr_print_position(output, NMR_STYLE_NAME,
                           (nmr_position){frame->method, frame->bci, frame->line}, NULL);
        nmr_print_newline(output);
    }
    if (finding->instruction != NULL) {
        nmr_print(output, NMR_STYLE_PLAIN, "    +0x%x  %s\n", finding->offset,
                  finding->instruction);
    }
}

static void print_caveats_of(nmr_output *output, nmr_rule rule, const nmr_caveat *caveats,
                             size_t count) {
    size_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        if (caveats[i].rule == rule && ++seen <= MOST_CAVEATS_OF_A_RULE) {
            nmr_print(output, NMR_STYLE_NAME, "  %s", nmr_rule_name(rule));
            nmr_print_pad(output, CAVEAT_COLUMN);
            nmr_print(output, NMR_STYLE_PLAIN, "%s\n", caveats[i].text);
        }
    }
    if (seen > MOST_CAVEATS_OF_A_RULE) {
        nmr_print_pad(output, CAVEAT_COLUMN);
        nmr_print(output, NMR_STYLE_FAINT, "and %zu more, which --json lists",
                  seen - MOST_CAVEATS_OF_A_RULE);
        nmr_print_newline(output);
    }
}

void nmr_print_caveats(nmr_output *output, const char *title, const nmr_caveat *caveats,
                       size_t count) {
    if (count > 0) {
        nmr_print_heading(output, title);
    }
    for (nmr_rule rule = 0; rule < NMR_RULE_COUNT; rule++) {
        print_caveats_of(output, rule, caveats, count);
    }
}
