/* A call that has no model: it is answered by a mock or an observer, or it ends the run. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "hooks/run.h"

/* A dump names a Java callee without its class, so the class in a pattern cannot be checked. */
static bool matches(const nmr_run *run, const nmr_mock *mock) {
    const nmr_site *site = run->site;
    nmr_text pattern = nmr_text_of(mock->callee != NULL ? mock->callee : "*");
    int64_t offset = 0;
    if (mock->nth != 0 && mock->nth != run->unmodelled_calls) {
        return false;
    }
    if (nmr_text_take(&pattern, "+")) {
        return nmr_text_take_integer(&pattern, &offset) && pattern.length == 0 &&
               offset == site->offset;
    }
    const size_t separator = nmr_text_find(pattern, "::");
    if (separator != NMR_NOT_FOUND) {
        pattern = nmr_text_tail(pattern, separator + strlen("::"));
    }
    const char *own = site->hands_over ? strrchr(run->image->nmethod->info.method, ':') : NULL;
    return (own != NULL && nmr_text_matches(nmr_text_of(own + 1), pattern.data)) ||
           nmr_text_matches(nmr_text_of(site->callee != NULL ? site->callee : ""), pattern.data);
}

static const nmr_mock *find_mock(const nmr_run *run) {
    const nmr_case *input = run->request.input;
    for (size_t i = 0; run->answer == NULL && i < input->mock_count; i++) {
        if (matches(run, &input->mocks[i])) {
            return &input->mocks[i];
        }
    }
    return run->answer;
}

/* Each call gets a new object, unless the literal has a label, which can be defined only once. */
static nmr_value *parse_answer(nmr_run *run, const nmr_mock *mock) {
    nmr_value *unkept = NULL;
    const bool keeps = mock != run->answer && strchr(mock->value, '#') != NULL;
    nmr_value **value = keeps ? &run->mock_values[mock - run->request.input->mocks] : &unkept;
    if (*value == NULL) {
        *value = nmr_value_parse(run->arena, mock->value, &run->heap.labels, run->error);
    }
    return *value != NULL && nmr_labels_check(&run->heap.labels, run->error) ? *value : NULL;
}

/* Which register the code takes the result from, if any. */
static uint32_t result_def(const nmr_run *run, bool *floating) {
    const nmr_site *site = run->site;
    *floating = site->vector_result != 0 && nmr_def_of(run->analysis, site->vector_result)->used;
    const uint32_t def = *floating ? site->vector_result : site->result;
    return nmr_def_of(run->analysis, def)->used ? def : 0;
}

/* For the reproducer. A literal with a label is kept as it is, so that it is defined only once. */
static void record(nmr_run *run, const nmr_mock *mock, nmr_value *value) {
    const char *literal = mock->value != NULL ? mock->value : "?";
    const bool invents =
        value != NULL && strpbrk(literal, "?{") != NULL && strchr(literal, '#') == NULL;
    if (invents || mock == run->answer) {
        nmr_answered_call call = {*mock, invents ? value : NULL};
        call.mock.callee = nmr_arena_format(run->arena, "+0x%x", run->site->offset);
        call.mock.nth = run->unmodelled_calls;
        NMR_PUSH(run->arena, run->answered, call);
    }
}

/* What a wrapper does after its call concerns the JVM alone, so the result goes straight back. */
static bool return_to_caller(nmr_run *run, uint64_t rax) {
    nmr_cpu *cpu = nmr_machine_edit_cpu(run->machine);
    cpu->gpr[NMR_RAX] = rax;
    cpu->gpr[NMR_RSP] = run->image->entry_rsp + NMR_WORD;
    cpu->rip = run->image->return_address;
    return true;
}

static bool answer(nmr_run *run, const nmr_mock *mock, const char *callee) {
    bool floating = false;
    const uint32_t def = result_def(run, &floating);
    const nmr_shape *shape = nmr_shape_of(&run->image->shapes, run->analysis, def);
    const char *name = nmr_arena_format(run->arena, "call%" PRIu64, run->unmodelled_calls);
    nmr_value *value = mock->value != NULL ? parse_answer(run, mock) : NULL;
    const nmr_signature *signature = run->site->hands_over ? run->analysis->signature : NULL;
    nmr_declared_type declared = signature != NULL ? signature->result : (nmr_declared_type){0};
    const bool needed = signature != NULL ? declared.type != NMR_TYPE_VOID : def != 0;
    nmr_type type = needed ? declared.type : NMR_TYPE_UNKNOWN;
    uint64_t bits = 0;
    bool built = name != NULL ? mock->value == NULL || value != NULL : nmr_fail_memory(run->error);
    if (built && (value == NULL ? needed : value->kind == NMR_VALUE_ANY)) {
        type = type != NMR_TYPE_UNKNOWN ? type : nmr_run_guess_type(run, def, floating);
        declared.type = type;
        value = nmr_heap_invent(&run->heap, declared, shape,
                                (nmr_path){.step = {NMR_STEP_NAME, name, 0}});
        built = value != NULL || nmr_fail_memory(run->error);
    }
    if (!built || (value != NULL && !nmr_run_realise(run, value, shape, name, &type, &bits))) {
        return nmr_run_require(run, nmr_error_prefix(run->error, "the result of %s", callee));
    }
    record(run, mock, value);
    run->intakes[run->site->result].answered_reference = type == NMR_TYPE_REFERENCE;
    if (!(run->site->hands_over ? return_to_caller(run, bits) : nmr_call_returns(run, bits))) {
        return false;
    }
    if (nmr_type_is_floating(type)) {
        nmr_machine_edit_cpu(run->machine)->vector[0].u64[0] = bits;
    }
    return true;
}

bool nmr_unmodelled_call(nmr_run *run) {
    const nmr_site *site = run->site;
    const char *callee = nmr_callee_text(run->arena, site);
    /* The null check of a virtual call is in the callee's entry. */
    if (site->virtual_call && nmr_call_argument(run, 0) == 0) {
        return nmr_throw(run, "java.lang.NullPointerException", true);
    }
    run->answer = NULL;
    run->unmodelled_calls++;
    if (!nmr_run_scheduled(run, NMR_AT_CALL, run->unmodelled_calls) ||
        !nmr_run_emit(
            run, (nmr_event){.kind = NMR_EVENT_CALL, .as.call = {callee, run->unmodelled_calls}})) {
        return false;
    }
    nmr_offer_collection(run);
    const nmr_mock *mock = site->stub->never_returns ? NULL : find_mock(run);
    if (mock == NULL && site->hands_over) {
        const bool jni = site->instruction.flow == NMR_FLOW_CALL;
        return nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED,
                            "the %s %s is not in the input; a mock can answer it",
                            jni ? "native code of" : "method that is the target of", callee);
    }
    if (mock == NULL) {
        const bool patches =
            site->callee != NULL && nmr_text_ends_with(nmr_text_of(site->callee), "_patching");
        return nmr_run_stop(
            run, NMR_OUTCOME_UNSUPPORTED, "the call of %s is not modelled%s", callee,
            patches
                ? ": C1 compiled this before its class was loaded, and left it for the JVM to patch"
            : site->stub->never_returns ? ""
                                        : "; a mock can answer it");
    }
    if (mock->exception != NULL) {
        record(run, mock, NULL);
        return nmr_throw(run, nmr_arena_string(run->arena, mock->exception), true);
    }
    return answer(run, mock, callee);
}

bool nmr_run_answer(nmr_run *run, const char *value, const char *exception, nmr_error *error) {
    if (run->event == NULL || run->event->kind != NMR_EVENT_CALL || run->answer != NULL) {
        return nmr_fail(error, NMR_ERROR_INPUT, "there is no call here that waits for an answer");
    }
    const nmr_mock mock = {
        .value = nmr_arena_string(run->arena, value),
        .exception = nmr_arena_string(run->arena, exception),
    };
    run->answer = nmr_arena_copy(run->arena, &mock, 1, sizeof(mock));
    return !run->arena->failed || nmr_fail_memory(error);
}
