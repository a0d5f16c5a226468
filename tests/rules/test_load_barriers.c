/* Shenandoah and non-generational ZGC on real dumps, as printed and with a barrier cut out. */
#include <string.h>

#include "hooks/replay.h"
#include "loader/profile/infer.h"
#include "nmreplay/rules.h"
#include "tests/read/reading.h"

enum {
    MAX_ARGUMENTS = 3,
    NOP = 0x90,
    OPERAND_SIZE_PREFIX = 0x66,
    SHENANDOAH_DUMPS = 2,
};

static const struct dump {
    const char *file;
    const char *next; /* where Moved.next and a referent lie */
    const char *pins[2];
} DUMPS[] = {
    {"shenandoah-17-c2.txt", "@12", {"gc=shenandoah", "generational=false"}},
    {"shenandoah-25-c1-generational.txt", "@12", {"gc=shenandoah", "generational=true"}},
    {"z-11-c2.txt", "@16", {"gc=z", "coloured_pointers=false"}},
    {"z-17-c2.txt", "@16", {"gc=z", "coloured_pointers=false"}},
    {"z-21-c1.txt", "@16", {"gc=z", "coloured_pointers=false"}},
};

/* Picks instructions to remove. */
typedef bool (*cut)(const nmr_analysis *analysis, const nmr_site *site);

/* In values, `$` stands for the field. */
typedef struct trial {
    const char *method;
    const char *args[MAX_ARGUMENTS];
    nmr_runtime_state state;
    const char *placement;
    cut cut;
    bool pinned;
    const char *value;   /* that it returns; or NULL for any */
    const char *left;    /* in the first argument; or NULL for any */
    const char *finding; /* a part of the first one, which is proved; or NULL for none */
} trial;

/* A barrier's slow path lies behind the method's return, and has one way in. */
static bool leads_to(const nmr_analysis *analysis, const nmr_site *site, nmr_stub_kind kind) {
    const nmr_site *target =
        site->instruction.mnemonic == ZYDIS_MNEMONIC_JNZ
            ? nmr_site_at(analysis, site->instruction.target - analysis->nmethod->info.address)
            : NULL;
    bool behind_return = false;
    for (const nmr_site *later = site;
         target != NULL && later < analysis->sites.items + analysis->sites.count; later++) {
        behind_return |= later < target && later->instruction.flow == NMR_FLOW_RETURN;
        if (behind_return && later->stub != NULL && later->stub->kind == kind &&
            nmr_block_dominates(analysis, target->block, later->block)) {
            return true;
        }
    }
    return false;
}

static bool load_branch(const nmr_analysis *analysis, const nmr_site *site) {
    return leads_to(analysis, site, NMR_STUB_LOAD_BARRIER);
}

/* With its test, so that no instruction that can run shows the collector. */
static bool load_barrier(const nmr_analysis *analysis, const nmr_site *site) {
    return load_branch(analysis, site) ||
           (site + 1 < analysis->sites.items + analysis->sites.count &&
            load_branch(analysis, site + 1));
}

static bool satb_branch(const nmr_analysis *analysis, const nmr_site *site) {
    return leads_to(analysis, site, NMR_STUB_SATB_LOG);
}

static bool card_mark(const nmr_analysis *analysis, const nmr_site *site) {
    return nmr_site_in_card_table(analysis, site) && site->memory->written;
}

static bool retry(const nmr_analysis *analysis, const nmr_site *site) {
    for (const nmr_site *earlier = analysis->sites.items;
         site->instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG && earlier < site; earlier++) {
        if (earlier->instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG) {
            return true;
        }
    }
    return false;
}

/* Each becomes one nop of its length. */
static void remove_instructions(const nmr_nmethod *nmethod, cut picks) {
    nmr_error error;
    nmr_replay *replay = nmr_replay_open(nmethod, &(nmr_replay_options){0}, &error);
    assert_non_null(replay);
    const nmr_analysis *analysis = replay->image.analysis;
    size_t count = 0;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        uint8_t *bytes = (uint8_t *)nmethod->code + site->offset;
        if (picks(analysis, site)) {
            memset(bytes, OPERAND_SIZE_PREFIX, site->instruction.length);
            bytes[site->instruction.length - 1] = NOP;
            count++;
        }
    }
    nmr_replay_close(replay);
    assert_int_not_equal(count, 0);
}

static const char *with_field(const struct dump *dump, const char *text) {
    for (const char *at = NULL; text != NULL && (at = strchr(text, '$')) != NULL;) {
        text = format_text("%.*s%s%s", (int)(at - text), text, dump->next, at + 1);
    }
    return text;
}

static void require(bool holds, const struct dump *dump, const trial *wanted, const char *actual) {
    if (!holds) {
        fail_msg("%s in %s: %s", wanted->method, dump->file, actual != NULL ? actual : "nothing");
    }
}

static bool is(const char *actual, const char *expected) {
    return expected == NULL || (actual != NULL && strcmp(actual, expected) == 0);
}

static void judge(const struct dump *dump, const trial *wanted, const nmr_result *result) {
    const char *message = result->finding_count > 0 ? result->findings[0].message : NULL;
    if (wanted->finding != NULL) {
        require(message != NULL && strstr(message, wanted->finding) != NULL, dump, wanted, message);
        require(result->findings[0].grade == NMR_GRADE_PROVED, dump, wanted,
                result->findings[0].doubt);
        return;
    }
    require(message == NULL, dump, wanted, message);
    require(result->outcome == NMR_OUTCOME_RETURN, dump, wanted, result->message);
    require(is(result->value, with_field(dump, wanted->value)), dump, wanted, result->value);
    require(is(result->args[0], with_field(dump, wanted->left)), dump, wanted, result->args[0]);
}

static void try_on(const struct dump *dump, const trial *wanted) {
    const nmr_nmethod *nmethod =
        read_selected(own_dump(format_text("../../rules/load_barriers/%s", dump->file)),
                      &(nmr_selector){.method = format_text("Moved::%s", wanted->method)});
    const char *args[MAX_ARGUMENTS];
    const char *placement = with_field(dump, wanted->placement);
    const nmr_mock any_call = {.callee = "*"};
    nmr_case input = {.args = args,
                      .state = wanted->state,
                      .placements = &placement,
                      .placement_count = placement != NULL,
                      .mocks = &any_call,
                      .mock_count = 1};
    for (; input.arg_count < MAX_ARGUMENTS && wanted->args[input.arg_count] != NULL;
         input.arg_count++) {
        args[input.arg_count] = with_field(dump, wanted->args[input.arg_count]);
    }
    if (wanted->cut != NULL) {
        remove_instructions(nmethod, wanted->cut);
    }
    nmr_error error;
    const nmr_replay_options options = {.vm = dump->pins,
                                        .vm_count = wanted->pinned ? NMR_COUNT(dump->pins) : 0};
    nmr_replay *replay = nmr_replay_open(nmethod, &options, &error);
    assert_non_null(replay);
    const uint32_t rules = wanted->cut != NULL ? NMR_RULE_BIT(NMR_RULE_BARRIER) : NMR_ALL_RULES;
    nmr_result *result = nmr_replay_check(replay, &input, rules, NULL, 0, &error);
    require(result != NULL, dump, wanted, error.message);
    if (result != NULL) {
        judge(dump, wanted, result);
    }
    nmr_result_free(result);
    nmr_replay_close(replay);
}

static void try_all(const trial *wanted, size_t dumps) {
    for (size_t i = 0; i < dumps; i++) {
        try_on(&DUMPS[i], wanted);
    }
}

static void correct_code_does_what_java_says_in_every_state(void **state) {
    static const nmr_runtime_state STATES[] = {
        {0},
        {.marking = true, .satb_queue_full = true},
        {.evacuating = true},
        {.evacuating = true, .marking = true, .gc_at_polls = true},
    };
    trial trials[] = {
        {"take", {"{$=A{}}"}, .value = "A{}", .left = "{$=A{}}"},
        {"take", {"{$=null}"}, .value = "null"},
        {"twoLong", {"{$={$=null}}"}, .value = "true"},
        {"twoLong", {"{$={$={}}}"}, .value = "false"},
        {"touches", {"{$=#1={}}", "#1"}, .value = "true"},
        {"touches", {"{$={}}", "{}"}, .value = "false"},
        {"transfer", {"{$=A{}}", "{$=B{}}"}, .left = "{$=#1=B{}}"},
        {"tell", {"{$=A{}}"}, .left = "{$=A{}}"},
        {"through", {"java.lang.ref.WeakReference{$=A{}}"}, .value = "A{}"},
        {"trade", {"{$=#1=A{}}", "#1", "null"}, .value = "true", .left = "{$=null}"},
        {"trade", {"{$=A{}}", "{}", "B{}"}, .value = "false", .left = "{$=A{}}"},
        {"tally", {"{$={$={$=null}}}"}, .value = "3"},
    };
    (void)state;
    for (size_t i = 0; i < NMR_COUNT(trials) * NMR_COUNT(STATES); i++) {
        trial *wanted = &trials[i / NMR_COUNT(STATES)];
        wanted->state = STATES[i % NMR_COUNT(STATES)];
        try_all(wanted, NMR_COUNT(DUMPS));
    }
}

static void each_use_of_a_stale_reference_is_proved(void **state) {
    trial trials[] = {
        {"take", {"{$={}}"}, .finding = "is returned"},
        {"twoLong", {"{$={$=null}}"}, .finding = "is dereferenced"},
        {"touches", {"{$={}}", "{}"}, .finding = "is compared with another"},
        {"transfer", {"{$=null}", "{$={}}"}, .finding = "is stored"},
        {"tell", {"{$={}}"}, .finding = "is passed to a call"},
        {"through", {"java.lang.ref.WeakReference{$={}}"}, .finding = "is returned"},
        {"tally", {"{$={$=null}}"}, .finding = "a stale reference is"},
    };
    (void)state;
    for (size_t i = 0; i < 2 * NMR_COUNT(trials); i++) {
        trial *wanted = &trials[i / 2];
        wanted->state.evacuating = true;
        wanted->pinned = i % 2 != 0;
        wanted->cut = wanted->pinned ? load_barrier : load_branch;
        try_all(wanted, NMR_COUNT(DUMPS));
    }
}

static void a_missing_barrier_matters_only_for_a_stale_slot(void **state) {
    const trial trials[] = {
        {"take", {"{$={}}"}, .cut = load_branch},
        {"take", {"{$=null}"}, {.evacuating = true}, .cut = load_branch},
        {"take", {"{$={}}"}, {.evacuating = true}, "arg0.$=colour=good", .cut = load_branch},
        {"take", {"{$={}}"}, {0}, "arg0.$=colour=stale", load_branch, .finding = "is returned"},
        {"take", {"{$=A{}}"}, {0}, "arg0.$=colour=stale", .value = "A{}"},
        {"touches", {"{$={}}", "null"}, {.evacuating = true}, .cut = load_branch, .value = "false"},
    };
    (void)state;
    for (size_t i = 0; i < NMR_COUNT(trials); i++) {
        try_all(&trials[i], NMR_COUNT(DUMPS));
    }
}

static void a_compare_and_set_must_look_past_a_stale_slot(void **state) {
    (void)state;
    try_all(&(trial){"trade",
                     {"{$=#1={}}", "#1", "{}"},
                     {.evacuating = true},
                     .cut = retry,
                     .finding = "is not tried again"},
            SHENANDOAH_DUMPS);
}

static void shenandoah_logs_old_values_and_referents(void **state) {
    const trial trials[] = {
        {"transfer",
         {"{$={}}", "{$={}}"},
         {.marking = true},
         .cut = satb_branch,
         .pinned = true,
         .finding = "not logged"},
        {"through",
         {"java.lang.ref.WeakReference{$={}}"},
         {.marking = true},
         .cut = satb_branch,
         .finding = "the referent"},
        {"transfer", {"{$=null}", "{$={}}"}, {.marking = true}, .cut = satb_branch},
    };
    (void)state;
    for (size_t i = 0; i < NMR_COUNT(trials); i++) {
        try_all(&trials[i], SHENANDOAH_DUMPS);
    }
}

static void generational_shenandoah_marks_cards(void **state) {
    (void)state;
    try_on(&DUMPS[1],
           &(trial){"transfer", {"{$=null}", "{$={}}"}, .cut = card_mark, .finding = "not marked"});
}

static void an_unnamed_clone_barrier_is_recognised(void **state) {
    const nmr_nmethod *nmethod =
        read_selected(own_dump("../../rules/load_barriers/shenandoah-17-c2.txt"),
                      &(nmr_selector){.method = "Moved::twin"});
    nmr_error error;
    nmr_replay *replay = nmr_replay_open(nmethod, &(nmr_replay_options){0}, &error);
    assert_non_null(replay);
    size_t found = 0;
    for (size_t i = 0; i < replay->image.analysis->sites.count; i++) {
        const nmr_stub *stub = replay->image.analysis->sites.items[i].stub;
        found += stub != NULL && stub->kind == NMR_STUB_CLONE_BARRIER;
    }
    (void)state;
    nmr_replay_close(replay);
    assert_int_equal(found, 1);
}

static void an_array_whose_address_aligns_a_loop_is_still_healed(void **state) {
    const nmr_nmethod *nmethod =
        read_selected(own_dump("../../rules/load_barriers/shenandoah-25-c2-aligned.txt"),
                      &(nmr_selector){.method = "Aligned::total"});
    const char *rows = "int[][]{int[]{1, 2}}";
    const nmr_case input = {.args = &rows, .arg_count = 1, .state = {.evacuating = true}};
    nmr_error error;
    nmr_replay *replay = nmr_replay_open(nmethod, &(nmr_replay_options){0}, &error);
    assert_non_null(replay);
    nmr_result *result = nmr_replay_check(replay, &input, NMR_ALL_RULES, NULL, 0, &error);
    (void)state;
    assert_true(result != NULL && result->finding_count == 0 && is(result->value, "3L"));
    nmr_result_free(result);
    nmr_replay_close(replay);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(correct_code_does_what_java_says_in_every_state),
        cmocka_unit_test(each_use_of_a_stale_reference_is_proved),
        cmocka_unit_test(a_missing_barrier_matters_only_for_a_stale_slot),
        cmocka_unit_test(a_compare_and_set_must_look_past_a_stale_slot),
        cmocka_unit_test(shenandoah_logs_old_values_and_referents),
        cmocka_unit_test(generational_shenandoah_marks_cards),
        cmocka_unit_test(an_unnamed_clone_barrier_is_recognised),
        cmocka_unit_test(an_array_whose_address_aligns_a_loop_is_still_healed),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
