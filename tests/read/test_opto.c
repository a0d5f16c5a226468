/* OptoAssembly alone: short listings whose answers are Java's, and logs that also hold the code. */
#include <inttypes.h>
#include <string.h>

#include "nmreplay/replay.h"
#include "tests/read/reading.h"

#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define EPILOGUE(offset)                                            \
    offset "     addq    rsp, 16\t# Destroy frame\n\tpopq    rbp\n" \
           "\tcmpq    rsp, poll_offset[r15_thread] \n"              \
           "\tja      #safepoint_stub\t# Safepoint: poll for GC\n\n"

#define TRAP(reason) "call,static  wrapper for: uncommon_trap(reason='" reason "' action='none')\n"

/* A static method whose first block holds `body`, from +0xc to before +0x100, and then returns. */
static const char *method(const char *signature, const char *successors, const char *body,
                          const char *cold) {
    return format_text("{method}\n - method holder: 'p/T'\n - access: 0x9  public static\n"
                       " - name: 'm'\n - signature: '%s'\n#\n"
                       "000     B1: #\tout( %s ) <- BLOCK HEAD IS JUNK  Freq: 1\n"
                       "000     # stack bang (96 bytes)\n\tpushq   rbp\t# Save rbp\n"
                       "\tsubq    rsp, #16\t# Create frame\n\n"
                       "00c     %s\n" EPILOGUE("100") "10f     ret\n\n%s",
                       signature, successors, body, cold);
}

static const char *frames_text(const nmr_frames *frames) {
    const char *text = "";
    for (size_t i = 0; i < frames->count; i++) {
        const nmr_frame *frame = &frames->items[i];
        text = format_text("%s @%" PRId32, text, frame->bci);
        for (size_t j = 0; j < frame->local_count + frame->stack_count; j++) {
            const nmr_slot *slot =
                j < frame->local_count ? &frame->locals[j] : &frame->stack[j - frame->local_count];
            text = format_text("%s %s", text, slot->name != NULL ? slot->name : "-");
        }
    }
    return text;
}

typedef enum detail {
    OUTCOME,
    ARGUMENTS,
    BLOCKS,
} detail;

static const char *describe(const nmr_result *result, detail wanted) {
    const char *text = nmr_outcome_name(result->outcome);
    const char *value = result->message != NULL ? result->message : result->value;
    text = value != NULL ? format_text("%s %s", text, value) : text;
    if (result->trap != NULL) {
        text = format_text("%s %s%s", text, result->trap->reason, frames_text(&result->frames));
    }
    for (size_t i = 0; i < result->arg_count && wanted == ARGUMENTS; i++) {
        text = format_text("%s; %s", text, result->args[i]);
    }
    for (size_t i = 0; i < result->block_count && wanted == BLOCKS; i++) {
        text = result->blocks[i].name[0] == 'B' ? format_text("%s %s", text, result->blocks[i].name)
                                                : text;
    }
    return text;
}

static const char *run_case(const nmr_nmethod *nmethod, nmr_case input, detail wanted) {
    nmr_error error = {0};
    while (input.args != NULL && input.args[input.arg_count] != NULL) {
        input.arg_count++;
    }
    nmr_replay *replay = nmr_replay_open(nmethod, NULL, &error);
    nmr_result *result = replay != NULL ? nmr_replay_run(replay, &input, NULL, 0, &error) : NULL;
    const char *text =
        result != NULL ? describe(result, wanted) : format_text("error %s", error.message);
    nmr_result_free(result);
    nmr_replay_close(replay);
    return text;
}

static const char *run(const char *text, const char *const *args) {
    const nmr_nmethod *nmethod = read_one(text);
    assert_tiled(nmethod);
    return run_case(nmethod, (nmr_case){.args = args}, OUTCOME);
}

static const char divide[] =
    "movl    RAX, RSI\t# spill\n00e     movl    RCX, RDX\t# spill\n"
    "010     cmpl    rax, 0x80000000\t# idiv\n\tjne,s   normal\n\txorl    rdx, rdx\n"
    "\tcmpl    RCX, -1\n\tje,s    done\nnormal: cdql\n\tidivl   RCX\ndone:";

static const char compare_floats[] =
    "ucomiss XMM0, XMM1\n\tmovl    RAX, #-1\n\tjp,s    done\n\tjb,s    done\n\tsetne   RAX\n"
    "\tmovzbl  RAX, RAX\ndone:";

/* Gives 1 if the first is above the second, which NaN never is, and 2 if they are equal. */
static const char compare_for_branch[] =
    "xorl    RAX, RAX\n00e     xorl    RCX, RCX\n010     ucomisd XMM0, XMM1\n\tjnp,s   exit\n"
    "\tpushfq\t# saw NaN, set CF\n\tandq    [rsp], #0xffffff2b\n\tpopfq\nexit:\n"
    "020     setnbe RAX\n023     sete RCX\n026     leal RAX, [RAX + RCX << #1]";

static const struct {
    const char *signature;
    const char *body;
    const char *args[4];
    const char *answer;
} computations[] = {
    {"(II)I", divide, {"-7", "2"}, "-3"},
    {"(II)I", divide, {"-2147483648", "-1"}, "-2147483648"},
    {"(DD)I",
     "xorl    RAX, RAX\n010     ucomisd XMM0, XMM1 test\n020     setnbe RAX",
     {"2.0", "1.0"},
     "1"},
    {"(DD)I", compare_for_branch, {"NaN", "1.0"}, "0"},
    {"(DD)I", compare_for_branch, {"1.0", "1.0"}, "2"},
    {"(FF)I", compare_floats, {"2.0f", "1.0f"}, "1"},
    {"(FF)I", compare_floats, {"1.0f", "2.0f"}, "-1"},
    {"(II)I", "movl RAX, RSI\n00e cmpl RAX, RDX\n010 cmovlgt RAX, RDX\t# min", {"3", "-7"}, "-7"},
    {"(II)I", "movl RAX, RSI\n00e cmpl RAX, RDX\n010 cmovlnbe RAX, RDX", {"3", "-7"}, "3"},
    {"(II)I", "xorl RAX, RAX\n00e cmpl RSI, RDX\n010 setbnge RAX\t# signed, int", {"1", "2"}, "1"},
    {"(III)I", "sall RSI, RCX\n00e movsbl RAX, RSI\t# i2b", {"3", "0", "6"}, "-64"},
    {"(I)I", "movzbl RAX, RSI\n\tandl RAX, right_n_bits(#271, 8)\n014 not RAX", {"-1"}, "-16"},
    {"(I)I", "rolxl RAX, RSI, #4", {"0x12345678"}, "591751041"},
    {"(JJ)J",
     "movq RAX, RSI\n00f imulq RDX:RAX, RAX, RDX\t# mulhi\n012 movq RAX, RDX",
     {"0x4000000000000000L", "-8L"},
     "-2L"},
    {"(D)I", "convert_d2i RAX, XMM0", {"1e30"}, "2147483647"},
    {"(F)J", "convert_f2l RAX, XMM0", {"-2.5f"}, "-2L"},
    {"(D)D", "vandpd XMM0, XMM0, [0x7fffffffffffffff]\t# abs double", {"-2.5"}, "2.5"},
    {"(F)F", "xorps XMM0, [0x80000000]\t# neg float by sign flipping", {"2.5f"}, "-2.5f"},
    {"(DDD)D", "fmasd XMM1,XMM2,XMM0\t# XMM0 = XMM1 * XMM2 + XMM0", {"1.0", "2.0", "3.0"}, "7.0"},
    {"(I)D", "cvtsi2sdl XMM0, RSI\t# i2d", {"-3"}, "-3.0"},
    {"(D)J", "movd RAX,XMM0\t# MoveD2L", {"2.0"}, "4611686018427387904L"},
    {"(F)F",
     "mulss XMM0, [constant table base + #0]\t# load from constant table: float=#100.500000",
     {"2.0f"},
     "201.0f"},
    {"(D)D",
     "vmulsd XMM0, XMM0, [constant table base + #0]\t# load from constant table: double=#0.25",
     {"2.0"},
     "0.5"},
    {"([II)I",
     "XADDL [[RSI + #16 (8-bit)]],RDX\n011 movl RAX, [RSI + #16 (8-bit)]\t# int",
     {"int[]{4}", "3"},
     "7"},
    {"(II)I", "esubl RDX, RSI, RDX\t# int ndd\n012 enegl RAX, RDX\t# int ndd", {"3", "10"}, "7"},
    {"(II)I",
     "cmpl RSI, RDX\n00e ecmovll R31, RDX, RSI\t# signed, int ndd\n014 movl RAX, R31",
     {"3", "10"},
     "3"},
};

static void each_form_computes_what_java_does_with_or_without_line_breaks(void **state) {
    (void)state;
    for (size_t i = 0; i < NMR_COUNT(computations); i++) {
        const char *text = method(computations[i].signature, "N1", computations[i].body, "");
        const char *answer = format_text("return %s", computations[i].answer);
        assert_string_equal(run(text, computations[i].args), answer);
        assert_string_equal(run(flattened(text), computations[i].args), answer);
    }
}

static void a_form_that_hides_its_work_is_a_hole_with_the_reason(void **state) {
    static const char *const forms[][2] = {
        {"fastlock RSI,RBX\t! kills RBX,RAX", "`fastlock RSI,RBX"},
        {"popcnt  RAX, RSI", "an int or a long"},
        {"load_vector XMM0,[RSI + #16 (8-bit)]", "width of its vectors"},
        {"vpaddd  XMM0,XMM0,XMM1\t! add packedI", "width of its vectors"},
        {"movsd XMM0, [constant table base + #0]\t# load from constant table: double=#0.100000",
         "six decimals"},
        {"leaq R10, [constant table base + #0]\n\tjmp [R10 + RSI << #3]", "through a table"},
        {"movq R10, p/U:exact *\t# ptr\n016 movq R11, p/U:exact *\t# ptr", "are one object"},
        {"movl RAX, RSI\n\tsomething RAX", "`something RAX`"},
    };
    (void)state;
    for (size_t i = 0; i < NMR_COUNT(forms); i++) {
        const char *outcome = run(method("(I)I", "N1", forms[i][0], ""), ARGS("1"));
        assert_contains(outcome, "unsupported");
        assert_contains(outcome, forms[i][1]);
    }
}

static void vectors_are_as_wide_as_the_text_says(void **state) {
    static const char old[] = "vmovdqu XMM0,[RSI + #16 (8-bit)]\t! load vector (32 bytes)\n"
                              "011 vpaddd  XMM0,XMM0,XMM0\t! add packed8I\n"
                              "015 vmovdqu [RSI + #16 (8-bit)],XMM0\t! store vector (32 bytes)";
    static const char recent[] = "load_vector XMM0,[RSI + #16 (8-bit)]\n"
                                 "011 vpaddd  XMM0,XMM0,XMM0\t! add packedI\n"
                                 "015 store_vector [RSI + #16 (8-bit)],XMM0\n\t";
    const nmr_case input = {.args = ARGS("int[]{1, 1, 1, 1, 1, 1, 1, 1, 1}")};
    const char *stated =
        replaced(method("([I)V", "N1", recent, ""), "\n#\n", "\n# vector width: 8\n");
    (void)state;
    assert_contains(run_case(read_one(method("([I)V", "N1", old, "")), input, ARGUMENTS),
                    "{2, 2, 2, 2, 2, 2, 2, 2, 1}");
    assert_contains(run_case(read_one(stated), input, ARGUMENTS), "{2, 2, 1, 1, 1, 1, 1, 1, 1}");
}

static const char checked_add[] = "eaddq R17, RDX, RDX\t# long ndd\n"
                                  "012     movq R18, RSI\t# spill\n"
                                  "016     eaddl RCX, RDX, [RSI + #16 (8-bit)]\t# int ndd\n"
                                  "01d     NullCheck RSI\n\n"
                                  "01d     B2: #\tout( N1 ) <- in( B1 )  Freq: 1\n"
                                  "01d     movq R10, [R15 + #48 (8-bit)]\t# ptr\n"
                                  "021     testl rax, [R10]\t# Safepoint: poll for GC        "
                                  "# p.T::m @ bci:9 (line 4) L[0]=R18 L[1]=R17 L[2]=_\n"
                                  "        # OopMap {r18=Oop off=33/0x21}\n"
                                  "024     movl RAX, RCX\t# spill";
static const char null_trap[] = "110     B3: #\tout( N1 ) <- in( B1 )  Freq: 1e-06\n"
                                "110     movl RSI, #-10\t# int\n"
                                "115     movq [rsp + #0], R17\t# spill\n"
                                "11a     movl RBP, RCX\t# spill\n"
                                "11f     " TRAP("null_check") /* and its frame */
    "        # p.T::m @ bci:2 (line 3) L[0]=#null L[1]=rsp + #0 L[2]=_ L[3]=RBP L[4]=_\n"
    "        # OopMap {off=292/0x124}\n"
    "12c     stop\t# ShouldNotReachHere\n";

static void a_null_check_traps_with_typed_values_and_its_destination_intact(void **state) {
    const char *text = method("([IJI)I", "B3 B2", checked_add, null_trap);
    (void)state;
    assert_string_equal(run(text, ARGS("int[]{4}", "5L", "77")), "return 9");
    assert_string_equal(run(text, ARGS("null", "5L", "77")), "trap null_check @2 null 10L - 77 -");
}

static void oop_maps_and_scopes_follow_renamed_registers(void **state) {
    const nmr_nmethod *nmethod = read_one(method("([IJI)I", "B3 B2", checked_add, null_trap));
    const nmr_scheduled_action stop = {NMR_AT_LOOP_POLL, .nth = 1,
                                       .action = {NMR_ACTION_DEOPTIMIZE}};
    const nmr_case input = {
        .args = ARGS("int[]{1}", "5L", "0"), .schedule = &stop, .schedule_count = 1};
    (void)state;
    assert_contains(run_case(nmethod, input, OUTCOME), "@9 arg0 10L -");
    assert_int_equal(nmethod->oop_maps.items[0].entries.items[0].location.index,
                     nmethod->scopes.items[0].frames.items[0].locals.items[0].location.index);
}

/* Puts 1, 2, 3... in that many of APX's registers, and then sums them. */
static const char *summing(int count) {
    const char *body = "nop";
    for (int i = 0; i < count; i++) {
        body = format_text("%s\n%03x movl R%d, #%d\t# int", body, 0x10 + 7 * i, 16 + i, i + 1);
    }
    for (int i = 1; i < count; i++) {
        body = format_text("%s\n%03x addl R16, R%d\t# int", body, 0x90 + 4 * i, 16 + i);
    }
    return method("()I", "N1", format_text("%s\n0f0 movl RAX, R16", body), "");
}

static void apx_registers_are_refused_only_when_too_many_are_live(void **state) {
    (void)state;
    assert_string_equal(run(summing(13), NULL), "return 91");
    assert_contains(read_one(summing(14))->info.defect, "to rename APX's R29");
}

static void a_paste_without_its_cold_blocks_runs_until_it_needs_one(void **state) {
    const char *text = format_text("%sSome prose.\n", method("([IJI)I", "B3 B2", checked_add, ""));
    (void)state;
    assert_false(read_one(text)->info.complete);
    assert_string_equal(run(text, ARGS("int[]{4}", "5L", "77")), "return 9");
    assert_contains(run(text, ARGS("null", "5L", "77")), "lacks block B3");
}

static void a_listing_may_be_cut_anywhere(void **state) {
    const char *text = method("([IJI)I", "B3 B2", checked_add, null_trap);
    const size_t last = (size_t)(strstr(text, "stop\t") - text);
    (void)state;
    for (size_t size = (size_t)(strstr(text, "Freq") - text); size <= last; size += 5) {
        const nmr_nmethod *nmethod = read_one(format_text("%.*s", (int)size, text));
        assert_false(nmethod->info.complete);
        assert_tiled(nmethod);
    }
}

static const char *shared_text(const char *name) {
    return file_text(shared_path(name));
}

static const nmr_nmethod *nth(const char *text, size_t index) {
    return read_selected(text, &(nmr_selector){.by_index = true, .index = index});
}

static void a_log_of_jdk_7_gives_javas_answers(void **state) {
    const char *text = shared_text("dumps/06-jdk7-mac-opto-logcomp.log");
    const struct {
        size_t index;
        const char *args[4];
        const char *answer;
    } cases[] = {
        {0, {"\"hello, world\""}, "return -640608884"},
        {2, {"\"hello\"", "1"}, "return 'e'"},
        {3, {"\"hello, world\"", "119", "2"}, "return 7"},
        {3, {"\"hello\"", "122", "0"}, "return -1"},
    };
    (void)state;
    for (size_t i = 0; i < 10; i++) {
        const nmr_nmethod *nmethod = nth(text, i);
        assert_true(nmethod->info.complete);
        assert_string_equal(nmethod->holes.count > 0 ? nmethod->holes.items[0].reason : "", "");
    }
    for (size_t i = 0; i < NMR_COUNT(cases); i++) {
        assert_string_equal(
            run_case(nth(text, cases[i].index), (nmr_case){.args = cases[i].args}, OUTCOME),
            cases[i].answer);
    }
}

/* The log up to the header of its nth nmethod, from the end of the one before. */
static const char *opto_part(const char *text, size_t index) {
    for (size_t i = 0; i < index; i++) {
        text = strstr(strstr(text, "Compiled method ("), "C2-compiled nmethod");
    }
    return format_text("%.*s", (int)(strstr(text, "Compiled method (") - text), text);
}

static void assert_same_safepoints(const nmr_nmethod *real, const nmr_nmethod *rebuilt) {
    assert_int_equal(rebuilt->verified_entry, real->verified_entry);
    assert_int_equal(rebuilt->osr_entry, real->osr_entry);
    assert_int_equal(rebuilt->oop_maps.count, real->oop_maps.count);
    for (size_t i = 0; i < real->oop_maps.count; i++) {
        const nmr_oop_map *map = &real->oop_maps.items[i];
        assert_int_equal(rebuilt->oop_maps.items[i].offset, map->offset);
        assert_int_equal(rebuilt->oop_maps.items[i].entries.count, map->entries.count);
    }
    assert_int_equal(rebuilt->implicit_checks.count, real->implicit_checks.count);
    for (size_t i = 0; i < real->implicit_checks.count; i++) {
        assert_memory_equal(&rebuilt->implicit_checks.items[i], &real->implicit_checks.items[i],
                            sizeof(nmr_implicit_check));
    }
}

#define SEGMENT(fields) \
    "{segment=NativeMemorySegmentImpl{min=native byte[]{1, 2, -1, -128}, " fields "}}"
#define OSR_LOCALS(array, index)                                                       \
    .locals = (const nmr_local[]){{1, "5"}, {2, array}, {3, index}}, .local_count = 3, \
    .max_locals = 4

static void it_behaves_as_the_real_code_that_follows_it(void **state) {
    static const char mux[] = "dumps/16-opto-plus-asm-mux.asm";
    static const char zgc[] = "dumps/17-zgc-opto-plus-asm.txt";
    static const char osr[] = "dumps/22-c2-osr-debug.txt";
    static const char loop[] = "reference/segment-loop.txt";
    const nmr_mock leaf = {.callee = "*leaf", .value = "7"};
    const struct {
        const char *file;
        size_t index;
        const char *outcome;
        nmr_case input;
    } cases[] = {
        {mux, 0, "return 110", {.args = ARGS("1")}},
        {mux, 0, "return 120", {.args = ARGS("0"), .state.polls_armed = true}},
        {zgc, 0, "return 7", {.args = ARGS("{field=null}"), .mocks = &leaf, .mock_count = 1}},
        {zgc, 0, "trap null_check", {.args = ARGS("null"), .state.entry_barrier_armed = true}},
        {osr, 0, "trap unstable_if", {OSR_LOCALS("int[]{1,2,3,4,5,6,7,8,9,10,11,12,13,14}", "1")}},
        {osr, 0, "trap range_check", {OSR_LOCALS("int[]{1, 2}", "-1")}},
        {osr, 0, "trap predicate", {OSR_LOCALS("null", "0")}},
        {osr, 1, "", {.args = ARGS("null")}},
        {osr, 1, "", {.args = ARGS("null"), .state.tlab_full = true}},
        {loop, 0, "return", {.args = ARGS(SEGMENT("length=4, scope={state=0, @20=null}"))}},
        {loop,
         0,
         "trap predicate",
         {.args = ARGS(SEGMENT("length=4, scope={state=-1, @20=null}"))}},
        {loop, 0, "trap null_check", {.args = ARGS("{segment=null}")}},
        {loop, 0, "ic_miss", {.args = ARGS("{segment=null}"), .entry = NMR_ENTRY_IC_MISS}},
    };
    (void)state;
    for (size_t i = 0; i < NMR_COUNT(cases); i++) {
        const char *text = shared_text(cases[i].file);
        const nmr_nmethod *real = nth(text, cases[i].index);
        const nmr_nmethod *rebuilt = read_one(opto_part(text, cases[i].index));
        const char *expected = run_case(real, cases[i].input, ARGUMENTS);
        const char *actual = run_case(rebuilt, cases[i].input, ARGUMENTS);
        assert_int_equal(rebuilt->holes.count, 0);
        assert_same_safepoints(real, rebuilt);
        assert_contains(actual, cases[i].outcome);
        /* Only the real code has the barriers of generational ZGC. */
        if (!rebuilt->gaps.lacks_barriers) {
            assert_string_equal(actual, expected);
        }
    }
}

static void the_g1_setter_takes_the_path_that_the_collectors_state_asks_for(void **state) {
    const nmr_nmethod *setter = read_one(shared_text("reference/g1-setter.txt"));
    const char *const *args = ARGS("{o=null}", "null");
    const nmr_case full = {.args = ARGS("{o={}}", "null"),
                           .state = {.marking = true, .satb_queue_full = true}};
    (void)state;
    assert_int_equal(setter->info.address, 0x7f7055017ee0);
    assert_int_equal(setter->block_notes.count, 14);
    assert_string_equal(nmr_field_note_at(setter, 0xd5)->name, "o");
    assert_string_equal(run_case(setter, (nmr_case){.args = args}, BLOCKS),
                        "return B1 B2 B3 B4 B10");
    assert_string_equal(run_case(setter, (nmr_case){.args = args, .state.marking = true}, BLOCKS),
                        "return B1 B11 B3 B4 B10");
    assert_string_equal(run_case(setter, full, BLOCKS), "return B1 B11 B12 B14 B3 B4 B10");
}

static void the_g1_setter_runs_as_it_is_edited(void **state) {
    const char *text = shared_text("reference/g1-setter.txt");
    const nmr_case input = {.args = ARGS("{o={}}", "null"), .state.marking = true};
    (void)state;
    assert_contains(run_case(read_one(text), input, BLOCKS), "return B1 B11 B12 B13 B3 B4 B10");
    const char *unlogged = replaced(text, "213 movq [R11 + #-8 + R10], RDI # ptr ", "");
    assert_contains(run_case(read_one(unlogged), input, BLOCKS), "return B1 B11 B12 B13 B3");
    const char *unguarded = replaced(text, "03a jne B11 P=0.001000 C=-1.000000 ", "");
    assert_contains(run_case(read_one(unguarded), input, BLOCKS), "return B1 B2 B3 B4 B10");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_computes_what_java_does_with_or_without_line_breaks),
        cmocka_unit_test(a_form_that_hides_its_work_is_a_hole_with_the_reason),
        cmocka_unit_test(vectors_are_as_wide_as_the_text_says),
        cmocka_unit_test(a_null_check_traps_with_typed_values_and_its_destination_intact),
        cmocka_unit_test(oop_maps_and_scopes_follow_renamed_registers),
        cmocka_unit_test(apx_registers_are_refused_only_when_too_many_are_live),
        cmocka_unit_test(a_paste_without_its_cold_blocks_runs_until_it_needs_one),
        cmocka_unit_test(a_listing_may_be_cut_anywhere),
        cmocka_unit_test(a_log_of_jdk_7_gives_javas_answers),
        cmocka_unit_test(it_behaves_as_the_real_code_that_follows_it),
        cmocka_unit_test(the_g1_setter_takes_the_path_that_the_collectors_state_asks_for),
        cmocka_unit_test(the_g1_setter_runs_as_it_is_edited),
    };
    return cmocka_run_group_tests(tests, NULL, free_texts);
}
