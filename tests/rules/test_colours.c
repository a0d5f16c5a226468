/* Generational ZGC on real dumps: what runs give, and what is found when a barrier is cut out. */
#include <string.h>

#include "hooks/replay.h"
#include "nmreplay/rules.h"
#include "tests/read/reading.h"

enum {
    MAX_ARGUMENTS = 3,
    NOP = 0x90,
};

/* Picks instructions to remove. */
typedef bool (*cut)(const nmr_site *site);

typedef struct trial {
    const char *method;
    const char *args[MAX_ARGUMENTS];
    nmr_runtime_state state;
    const char *placement;
    cut cut;
    const char *value;   /* that it returns; or NULL for any */
    const char *left;    /* in the first argument; or NULL for any */
    const char *finding; /* a part of the only one, which is proved; or NULL for none */
} trial;

static const char *const DUMPS[] = {"jdk25-c2.txt", "jdk21-c1.txt"};

static const nmr_runtime_state STATES[] = {
    {0},
    {.marking = true},
    {.marking = true, .satb_queue_full = true, .tlab_full = true, .entry_barrier_armed = true},
    {.evacuating = true},
    {.evacuating = true, .marking = true, .gc_at_polls = true, .tlab_full = true},
};

static bool is(const nmr_site *site, ZydisMnemonic mnemonic) {
    return site->instruction.mnemonic == mnemonic;
}

static bool load_branch(const nmr_site *site) {
    return is(site, ZYDIS_MNEMONIC_JNBE) && is(site - 1, ZYDIS_MNEMONIC_SHR);
}

static bool load_barrier(const nmr_site *site) {
    return is(site, ZYDIS_MNEMONIC_SHR) || load_branch(site);
}

static bool mark_branch(const nmr_site *site) {
    return is(site, ZYDIS_MNEMONIC_JNZ) && site[-1].colouring == NMR_COLOURING_TESTS_MARK;
}

static bool store_branch(const nmr_site *site) {
    return is(site, ZYDIS_MNEMONIC_JNZ) && site[-1].colouring == NMR_COLOURING_TESTS_SLOT;
}

static bool store_barrier(const nmr_site *site) {
    return site->colouring == NMR_COLOURING_TESTS_SLOT || store_branch(site);
}

static bool colouring(const nmr_site *site) {
    return site->colouring == NMR_COLOURING_ADDS;
}

static bool old_value(const nmr_site *site) {
    return site->colouring == NMR_COLOURING_SLOW_PATH && site->stored != 0 &&
           site->memory->base == NMR_R15 && site->memory->value == NMR_WORD;
}

static bool store_leaf(const nmr_site *site) {
    return site->stub != NULL && site->stub->kind == NMR_STUB_COLOURED_STORE;
}

/* One nop as long as the instruction, by prefixes. */
static void remove_instructions(const nmr_nmethod *nmethod, cut picks) {
    nmr_error error;
    nmr_replay *replay = nmr_replay_open(nmethod, &(nmr_replay_options){0}, &error);
    assert_non_null(replay);
    const nmr_analysis *analysis = replay->image.analysis;
    size_t count = 0;
    for (size_t i = 1; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        uint8_t *bytes = (uint8_t *)nmethod->code + site->offset;
        if (picks(site)) {
            memset(bytes, 0x66, site->instruction.length);
            bytes[site->instruction.length - 1] = NOP;
            count++;
        }
    }
    nmr_replay_close(replay);
    assert_int_not_equal(count, 0);
}

static void judge(const trial *wanted, const nmr_result *result) {
    if (result->finding_count != (wanted->finding != NULL)) {
        fail_msg("%s has %zu findings: %s", wanted->method, result->finding_count,
                 result->finding_count > 0 ? result->findings[0].message : result->message);
    }
    if (wanted->finding != NULL) {
        assert_contains(result->findings[0].message, wanted->finding);
        assert_int_equal(result->findings[0].grade, NMR_GRADE_PROVED);
        return;
    }
    assert_int_equal(result->outcome, NMR_OUTCOME_RETURN);
    assert_string_equal(nmr_result_verdict(result, NMR_RULE_BARRIER), "held");
    if (wanted->value != NULL) {
        assert_string_equal(result->value, wanted->value);
    }
    if (wanted->left != NULL) {
        assert_string_equal(result->args[0], wanted->left);
    }
}

static void try_on(const nmr_nmethod *nmethod, const trial *wanted) {
    nmr_case input = {.args = wanted->args,
                      .state = wanted->state,
                      .placements = &wanted->placement,
                      .placement_count = wanted->placement != NULL};
    while (input.arg_count < MAX_ARGUMENTS && wanted->args[input.arg_count] != NULL) {
        input.arg_count++;
    }
    if (wanted->cut != NULL) {
        remove_instructions(nmethod, wanted->cut);
    }
    nmr_error error;
    nmr_replay *replay = nmr_replay_open(nmethod, &(nmr_replay_options){0}, &error);
    assert_non_null(replay);
    nmr_result *result =
        nmr_replay_check(replay, &input, NMR_RULE_BIT(NMR_RULE_BARRIER), NULL, 0, &error);
    if (result == NULL) {
        fail_msg("%s: %s", wanted->method, error.message);
    } else {
        judge(wanted, result);
    }
    nmr_result_free(result);
    nmr_replay_close(replay);
}

static void try_all(const trial *trials, size_t count) {
    for (size_t i = 0; i < count * NMR_COUNT(DUMPS); i++) {
        const trial *wanted = &trials[i / NMR_COUNT(DUMPS)];
        const char *path = format_text("../../rules/colours/%s", DUMPS[i % NMR_COUNT(DUMPS)]);
        const nmr_selector selector = {.method = format_text("Colours::%s", wanted->method)};
        try_on(read_selected(own_dump(path), &selector), wanted);
    }
}

static void correct_code_does_what_java_says_in_every_state(void **state) {
    trial trials[] = {
        {"load", {"{@16=A{}}"}, .value = "A{}"},
        {"load", {"{@16=null}"}, .value = "null"},
        {"isLast", {"{@16=null}"}, .value = "true"},
        {"isLast", {"{@16={}}"}, .value = "false"},
        {"store", {"{@16=A{}}", "B{}"}, .left = "{@16=#1=B{}}"},
        {"store", {"{@16=A{}}", "null"}, .left = "{@16=null}"},
        {"wrap", {"A{}"}, .left = "A{}"},
        {"weak", {"{@16=A{}}"}, .value = "A{}"},
        {"swap", {"{@16=#1=A{}}", "#1", "B{}"}, .value = "true"},
        {"swap", {"{@16=null}", "null", "B{}"}, .value = "true"},
        {"swap", {"{@16=A{}}", "null", "B{}"}, .value = "false"},
    };
    (void)state;
    for (size_t i = 0; i < NMR_COUNT(STATES); i++) {
        for (size_t j = 0; j < NMR_COUNT(trials); j++) {
            trials[j].state = STATES[i];
        }
        try_all(trials, NMR_COUNT(trials));
    }
}

static void a_load_that_is_not_healed_is_proved(void **state) {
    const nmr_runtime_state moving = {.evacuating = true};
    const trial trials[] = {
        {"load", {"{@16={}}"}, moving, .cut = load_branch, .finding = "is returned"},
        {"load", {"{@16={}}"}, moving, .cut = load_barrier, .finding = "is returned"},
        {"load", {"{@16={}}"}, .cut = load_barrier, .finding = "still has its colour"},
        {"isLast", {"{@16={}}"}, moving, .cut = load_branch, .finding = "is compared"},
        {"weak", {"{@16={}}"}, {.marking = true}, .cut = mark_branch, .finding = "is returned"},
    };
    (void)state;
    try_all(trials, NMR_COUNT(trials));
}

static void a_store_that_is_not_recorded_or_not_coloured_is_proved(void **state) {
    const nmr_runtime_state marking = {.marking = true};
    const nmr_runtime_state full = {.marking = true, .satb_queue_full = true};
    const char *const missing = "missing store barrier";
    const trial trials[] = {
        {"store", {"{@16={}}", "{}"}, marking, .cut = store_branch, .finding = missing},
        {"store", {"{@16=null}", "null"}, marking, .cut = store_barrier, .finding = missing},
        {"store", {"{}", "{}"}, marking, .cut = store_barrier, .finding = missing},
        {"store", {"{@16={}}", "{}"}, marking, .cut = old_value, .finding = missing},
        {"store", {"{@16={}}", "{}"}, full, .cut = store_leaf, .finding = missing},
        {"store", {"{@16={}}", "{}"}, .cut = colouring, .finding = "lacks the good colour"},
        {"swap",
         {"{@16=null}", "null", "{}"},
         marking,
         .cut = store_barrier,
         .finding = "exchanged"},
        {"swap", {"{}", "null", "{}"}, marking, .cut = store_barrier, .finding = "exchanged"},
    };
    (void)state;
    try_all(trials, NMR_COUNT(trials));
}

static void a_placement_sets_the_colour_of_one_slot(void **state) {
    const nmr_runtime_state moving = {.evacuating = true};
    const trial trials[] = {
        {"load", {"{@16={}}"}, {0}, "arg0.@16=colour=stale", load_branch, .finding = "is returned"},
        {"load", {"{@16=A{}}"}, {0}, "arg0.@16=colour=unmarked", load_branch, .value = "A{}"},
        {"load", {"{@16=A{}}"}, moving, "arg0.@16=colour=good", load_branch, .value = "A{}"},
        {"store",
         {"{@16=null}"},
         {0},
         "arg0.@16=colour=unmarked",
         store_branch,
         .finding = "store"},
    };
    (void)state;
    try_all(trials, NMR_COUNT(trials));
}

/* Loads a field twice, and tests its colour only the first time. */
static const char *loads_twice(const char *between) {
    static const char FORMAT[] = "[Disassembly]\n[Verified Entry Point]\n"
                                 "  # {method} {0x00007f0000000400} 'm' '(LNode;)LNode;' in 'p/T'\n"
                                 "  # parm0:    rsi:rsi   = 'Node'\n"
                                 "  0x00007f0000001000: movq 0x10(%rsi), %rax\n"
                                 "  0x00007f0000001004: shrq $0xd, %rax\n"
                                 "  0x00007f0000001008: ja 0x7f000000101a\n"
                                 "  0x00007f000000100a: BETWEEN\n"
                                 "  0x00007f0000001011: movq 0x10(%rsi), %rax\n"
                                 "  0x00007f0000001015: shrq $0xd, %rax\n"
                                 "  0x00007f0000001019: retq\n"
                                 "  0x00007f000000101a: movq 0x10(%rsi), %rdi\n"
                                 "  0x00007f000000101e: movq %rsi, %rbx\n"
                                 "  0x00007f0000001021: leaq 0x10(%rsi), %rsi\n"
                                 "  0x00007f0000001025: callq 0x7f0000900000\n"
                                 "  0x00007f000000102a: movq %rbx, %rsi\n"
                                 "  0x00007f000000102d: jmp 0x7f000000100a\n"
                                 "[/Disassembly]\n";
    return listing(0x2f, replaced(FORMAT, "BETWEEN", between));
}

static void an_earlier_load_excuses_a_barrier_only_until_a_safepoint(void **state) {
    const char *const poll = "movq 0x30(%r15), %r10 ; ImmutableOopMap {rsi=Oop }\n"
                             "  0x00007f000000100e: testl %eax, (%r10) ; {poll}";
    const char *const no_poll = "leaq 0x10000(%rsi), %r10";
    const nmr_runtime_state moving = {.evacuating = true};
    (void)state;
    try_on(read_one(loads_twice(no_poll)), &(trial){"m", {"{@16=A{}}"}, moving, .value = "A{}"});
    try_on(read_one(loads_twice(poll)),
           &(trial){"m", {"{@16=A{}}"}, moving, .finding = "is returned"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(correct_code_does_what_java_says_in_every_state),
        cmocka_unit_test(a_load_that_is_not_healed_is_proved),
        cmocka_unit_test(a_store_that_is_not_recorded_or_not_coloured_is_proved),
        cmocka_unit_test(an_earlier_load_excuses_a_barrier_only_until_a_safepoint),
        cmocka_unit_test(a_placement_sets_the_colour_of_one_slot),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
