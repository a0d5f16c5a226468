/* The rule `null`: a use of null is caught, by a test or by an entry of the implicit check table.
 */
#include "hooks/doubts.h"
#include "scenarios/rules/rule.h"

static bool is_java(const nmr_run *run) {
    return run->image->nmethod->info.compiler != NMR_COMPILER_NATIVE;
}

/* The compiler may know what a constant object holds, as it does for the caches of boxes. */
static bool comes_from_constant(const nmr_analysis *analysis, uint32_t def) {
    const nmr_site *load = nmr_def_load(analysis, nmr_root_of(analysis, def));
    const nmr_relocation *holder =
        load != NULL ? nmr_def_relocation(analysis, load->address.root) : NULL;
    return holder != NULL && holder->oop.mirror_of == NULL;
}

static const char *doubt_of_null(nmr_run *run, const nmr_site *site, uint32_t def) {
    const nmr_analysis *analysis = run->analysis;
    const nmr_def *root = nmr_def_of(analysis, nmr_root_of(analysis, def));
    if ((root->holds & NMR_HOLDS_OBJECT) == 0) {
        return "that the address is a reference";
    }
    if (comes_from_constant(analysis, def)) {
        return "what a constant object holds";
    }
    const char *doubt = nmr_doubt_of_value(run, def);
    return doubt != NULL ? doubt : nmr_doubt_of_library(run, site, NULL);
}

/* The Java name of a reference that is null, as far as the code tells. */
static const char *name_of(nmr_run *run, uint32_t def) {
    const nmr_analysis *analysis = run->analysis;
    const uint32_t root = nmr_root_of(analysis, def);
    for (size_t i = 0; i < analysis->arguments.count && i < run->arguments.count; i++) {
        if (nmr_argument_def(analysis, analysis->arguments.items[i].location) == root) {
            return run->arguments.items[i].name;
        }
    }
    const nmr_site *load = nmr_def_load(analysis, root);
    if (load == NULL || load->address.variable) {
        return load != NULL ? "an element of an array" : "a reference";
    }
    const char *field = run->image->shapes.field_names[load - analysis->sites.items].name;
    return field != NULL ? nmr_arena_format(run->arena, "the field %s", field)
                         : nmr_arena_format(run->arena, "the field @%d", (int)load->address.offset);
}

/* A virtual call checks its receiver in the callee's entry. One that is bound goes past that. */
static void notify(void *state, nmr_run *run, const nmr_event *event) {
    const nmr_site *site = run->site;
    (void)state;
    if (site->relocation == NULL || site->relocation->kind != NMR_RELOCATION_OPT_VIRTUAL_CALL ||
        !is_java(run) || nmr_call_argument(run, 0) != 0) {
        return;
    }
    const char *name = name_of(run, site->arguments[0]);
    const char *doubt = nmr_doubt_of_value(run, site->arguments[0]);
    if (doubt == NULL && comes_from_constant(run->analysis, site->arguments[0])) {
        doubt = "what a constant object holds";
    }
    if (name != NULL) {
        nmr_run_report(
            run, NMR_RULE_NULL, site, doubt != NULL ? doubt : nmr_doubt_of_library(run, site, NULL),
            "%s is called on %s, which is null and was not checked", event->as.call.name, name);
    }
}

/* A disassembler's listing has a note for every entry, so one note shows that none was dropped. */
static bool has_whole_table(const nmr_nmethod *nmethod) {
    const nmr_gaps *gaps = &nmethod->gaps;
    if (gaps->implicit_check_count >= 0) {
        return (size_t)gaps->implicit_check_count == nmethod->implicit_checks.count;
    }
    return gaps->implicit_check_alignment == 1 && nmethod->implicit_checks.count > 0;
}

static void end(void *state, nmr_run *run) {
    const nmr_site *site = run->ending.site;
    const nmr_cause cause = run->ending.cause;
    (void)state;
    if ((cause != NMR_CAUSE_NULL_ACCESS && cause != NMR_CAUSE_FAR_FROM_NULL) || !is_java(run)) {
        return;
    }
    if (cause == NMR_CAUSE_NULL_ACCESS && !has_whole_table(run->image->nmethod)) {
        nmr_run_unchecked(run, NMR_RULE_NULL,
                          nmr_arena_format(run->arena,
                                           "the null access at +0x%x: the input lacks part of the "
                                           "implicit exception table",
                                           site->offset));
        return;
    }
    const char *name = name_of(run, site->address.root);
    const char *doubt = site->offset < run->image->nmethod->verified_entry
                            ? "that the inline cache check meets null"
                            : doubt_of_null(run, site, site->address.root);
    if (name != NULL) {
        nmr_run_report(run, NMR_RULE_NULL, site, doubt, "%s through %s, which is null, %s",
                       site->memory->written ? "write" : "read", name,
                       cause == NMR_CAUSE_NULL_ACCESS
                           ? "has no entry in the implicit exception table"
                           : "lies beyond the page that is sure to fault");
    }
}

const nmr_rule_model nmr_null_rule = {
    .events = NMR_EVENT_BIT(NMR_EVENT_CALL),
    .notify = notify,
    .end = end,
};
