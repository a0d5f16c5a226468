/* The reason and action in an uncommon trap's request. */
#include "loader/profile/traps.h"

#include <stddef.h>

#include "base/arena.h"

enum {
    ACTION_BITS = 3,
    REASON_BITS = 5,
    COMMON_REASONS = 8,
    LATER_REASONS = (1 << REASON_BITS) - COMMON_REASONS,
};

static const char *const ACTIONS[1 << ACTION_BITS] = {
    "none", "maybe_recompile", "reinterpret", "make_not_entrant", "make_not_compilable",
};

static const char *const COMMON[COMMON_REASONS] = {
    "none",        "null_check",  "null_assert", "range_check",
    "class_check", "array_check", "intrinsic",   "bimorphic",
};

static const struct {
    int64_t since;
    const char *reasons[LATER_REASONS];
} NUMBERINGS[] = {
    {8,
     {"unloaded", "uninitialized", "unreached", "unhandled", "constraint", "div0_check", "age",
      "predicate", "loop_limit_check", "speculate_class_check", "rtm_state_change", "unstable_if"}},
    {11,
     {"profile_predicate",
      "unloaded",
      "uninitialized",
      "unreached",
      "unhandled",
      "constraint",
      "div0_check",
      "age",
      "predicate",
      "loop_limit_check",
      "speculate_class_check",
      "speculate_null_check",
      "speculate_null_assert",
      "rtm_state_change",
      "unstable_if",
      "unstable_fused_if",
      "aliasing",
      "transfer_to_interpreter",
      "not_compiled_exception_handler",
      "unresolved",
      "jsr_mismatch",
      "tenured"}},
    {17,
     {"profile_predicate",
      "unloaded",
      "uninitialized",
      "initialized",
      "unreached",
      "unhandled",
      "constraint",
      "div0_check",
      "age",
      "predicate",
      "loop_limit_check",
      "speculate_class_check",
      "speculate_null_check",
      "speculate_null_assert",
      "rtm_state_change",
      "unstable_if",
      "unstable_fused_if",
      "receiver_constraint",
      "aliasing",
      "transfer_to_interpreter",
      "not_compiled_exception_handler",
      "unresolved",
      "jsr_mismatch",
      "tenured"}},
    {25,
     {"profile_predicate",
      "auto_vectorization_check",
      "unloaded",
      "uninitialized",
      "initialized",
      "unreached",
      "unhandled",
      "constraint",
      "div0_check",
      "age",
      "predicate",
      "loop_limit_check",
      "speculate_class_check",
      "speculate_null_check",
      "speculate_null_assert",
      "unstable_if",
      "unstable_fused_if",
      "receiver_constraint",
      "aliasing",
      "transfer_to_interpreter",
      "not_compiled_exception_handler",
      "unresolved",
      "jsr_mismatch",
      "tenured"}},
    {26,
     {"profile_predicate",
      "auto_vectorization_check",
      "unloaded",
      "uninitialized",
      "initialized",
      "unreached",
      "unhandled",
      "constraint",
      "div0_check",
      "age",
      "predicate",
      "loop_limit_check",
      "speculate_class_check",
      "speculate_null_check",
      "speculate_null_assert",
      "unstable_if",
      "unstable_fused_if",
      "receiver_constraint",
      "not_compiled_exception_handler",
      "short_running_loop"}},
};

static size_t row_for(int64_t jdk) {
    size_t row = 0;
    while (row + 1 < NMR_COUNT(NUMBERINGS) && NUMBERINGS[row + 1].since <= jdk) {
        row++;
    }
    return row;
}

int64_t nmr_trap_numbering(int64_t jdk) {
    return NUMBERINGS[row_for(jdk)].since;
}

int64_t nmr_next_trap_numbering(int64_t numbering) {
    const size_t row = numbering == 0 ? 0 : row_for(numbering) + 1;
    return row < NMR_COUNT(NUMBERINGS) ? NUMBERINGS[row].since : 0;
}

/* A request that is not negative is the constant pool index of a class that is not loaded. */
const char *nmr_trap_reason(int64_t jdk, int32_t request) {
    if (request >= 0) {
        return "unloaded";
    }
    const uint32_t reason = (uint32_t)~request >> ACTION_BITS & ((1U << REASON_BITS) - 1);
    const char *name = reason < COMMON_REASONS
                           ? COMMON[reason]
                           : NUMBERINGS[row_for(jdk)].reasons[reason - COMMON_REASONS];
    return name != NULL ? name : "unknown";
}

const char *nmr_trap_action(int32_t request) {
    const char *name =
        request >= 0 ? "reinterpret" : ACTIONS[(uint32_t)~request & ((1U << ACTION_BITS) - 1)];
    return name != NULL ? name : "unknown";
}
