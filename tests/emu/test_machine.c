/* The machine's contract with its client: the order of callbacks, the stops, and the state at each.
 */
#include "tests/unit.h"

#include <string.h>

#include "base/map.h"
#include "tests/emu/rig.h"

static uint64_t gpr(const rig *self, nmr_gpr number) {
    return nmr_machine_gpr(self->machine, number);
}

static void an_unknown_engine_is_an_input_error_that_lists_the_engines(void **state) {
    const rig *self = *state;
    nmr_error error;
    assert_null(nmr_machine_new("steam", self->memory, &error));
    assert_int_equal(error.status, NMR_ERROR_INPUT);
    assert_non_null(strstr(error.message, "'steam'"));
    assert_non_null(strstr(error.message, "unicorn"));
}

static void code_may_neither_overlap_nor_pass_the_address_limit(void **state) {
    rig *self = *state;
    nmr_error error;
    rig_load(self, BYTES("\x90\x90"));
    assert_false(nmr_machine_add_code(self->machine, CODE - 1, BYTES("\x90\x90"), NULL, &error));
    assert_false(nmr_machine_add_code(self->machine, NMR_ADDRESS_LIMIT - 1, BYTES("\x90\x90"), NULL,
                                      &error));
    assert_int_equal(error.status, NMR_ERROR_INPUT);
}

static void callbacks_come_in_order_with_exact_addresses(void **state) {
    rig *self = *state;
    /* add dword [rax], 42; push qword [rax]; pop qword [rsp + 8]; hlt */
    rig_load(self, BYTES("\x83\x00\x2a\xff\x30\x8f\x44\x24\x08\xf4"))->gpr[NMR_RAX] = 0x1000;
    self->marks[3] = 1;
    rig_expect(self, NMR_STOP_HALT, CODE + 9, 3);
    assert_string_equal(nmr_buffer_string(&self->log),
                        "readwrite4@1000 stored@1000=2a "
                        "before+3 read8@1000 write8@8ff8 stored@8ff8=2a "
                        "read8@8ff8 write8@9008 stored@9008=2a ");
}

static void a_stop_leaves_an_exact_state_from_which_the_run_resumes(void **state) {
    rig *self = *state;
    /* sub ecx, 1; adc [rax], ecx; setz dl; hlt */
    rig_load(self, BYTES("\x83\xe9\x01\x11\x08\x0f\x94\xc2\xf4"));
    self->marks[3] = 1;
    for (self->stop_at = 1; self->stop_at <= 3; self->stop_at++) {
        bool stored = self->stop_at == 3;
        rig_restart(self);
        nmr_memory_store(self->memory, 0, 4, 7);
        nmr_stop stop = rig_expect(self, NMR_STOP_CLIENT, CODE + (stored ? 5 : 3), 1 + stored);
        assert_int_equal(stop.instruction->address, CODE + 3);
        assert_int_equal(gpr(self, NMR_RCX), UINT32_MAX);
        assert_int_equal(nmr_machine_cpu(self->machine)->rflags,
                         NMR_FLAG_CARRY | NMR_FLAG_ADJUST |
                             (stored ? 0 : NMR_FLAG_PARITY | NMR_FLAG_SIGN));
        rig_expect(self, NMR_STOP_HALT, CODE + 8, 3);
        assert_int_equal(nmr_memory_load(self->memory, 0, 4), 7);
    }
}

static void force_zero_flag_and_rbx(rig *self) {
    nmr_cpu *cpu = nmr_machine_edit_cpu(self->machine);
    cpu->rflags |= NMR_FLAG_ZERO;
    cpu->gpr[NMR_RBX] = 77;
}

static void an_edit_before_an_instruction_reaches_it(void **state) {
    rig *self = *state;
    rig_load(self, BYTES("\xff\xc3\x0f\x44\xc3\xf4")); /* inc ebx; cmovz eax, ebx; hlt */
    self->marks[2] = 1;
    self->on_mark = force_zero_flag_and_rbx;
    rig_expect(self, NMR_STOP_HALT, CODE + 5, 2);
    assert_int_equal(gpr(self, NMR_RAX), 77);
    assert_int_equal(self->callbacks, 1);
}

static void control_leaves_the_code_by_a_call_a_branch_or_its_end(void **state) {
    rig *self = *state;
    /* call +0x100; xor eax, eax; jz +0x70; inc eax */
    rig_load(self, BYTES("\xe8\x00\x01\x00\x00\x31\xc0\x74\x70\xff\xc0"));
    nmr_stop stop = rig_expect(self, NMR_STOP_LEFT_CODE, CODE + 0x105, 1);
    assert_int_equal(stop.instruction->address, CODE);
    assert_int_equal(nmr_memory_load(self->memory, STACK - 8, 8), CODE + 5);
    nmr_machine_edit_cpu(self->machine)->rip = CODE + 5;
    rig_expect(self, NMR_STOP_LEFT_CODE, CODE + 0x79, 3);
    nmr_machine_edit_cpu(self->machine)->rip = CODE + 9;
    stop = rig_expect(self, NMR_STOP_LEFT_CODE, CODE + 11, 4);
    assert_int_equal(stop.instruction->address, CODE + 9);
    assert_int_equal(gpr(self, NMR_RAX), 1);
}

static void control_enters_code_that_was_added_later(void **state) {
    rig *self = *state;
    nmr_error error;
    rig_load(self, BYTES("\xff\xc0"));
    rig_expect(self, NMR_STOP_LEFT_CODE, CODE + 2, 1);
    /* inc eax; jmp to the next gibibyte, which has inc eax; hlt */
    uint64_t far = CODE + 9 + 0x40000000;
    assert_true(nmr_machine_add_code(self->machine, CODE + 2, BYTES("\xff\xc0\xe9\x00\x00\x00\x40"),
                                     NULL, &error));
    assert_true(nmr_machine_add_code(self->machine, far, BYTES("\xff\xc0\xf4"), NULL, &error));
    rig_restart(self);
    rig_expect(self, NMR_STOP_HALT, far + 2, 4);
    assert_int_equal(gpr(self, NMR_RAX), 3);
}

static void code_may_end_where_the_address_space_does(void **state) {
    rig *self = *state;
    nmr_error error;
    assert_true(nmr_machine_add_code(self->machine, NMR_ADDRESS_LIMIT - 2, BYTES("\xff\xc0"), NULL,
                                     &error));
    rig_restart(self)->rip = NMR_ADDRESS_LIMIT - 2;
    rig_expect(self, NMR_STOP_LEFT_CODE, NMR_ADDRESS_LIMIT, 1);
}

static void data_may_follow_the_code_but_a_write_to_the_code_is_refused(void **state) {
    rig *self = *state;
    rig_load(self, BYTES("\xff\x00\xff\x00"))->gpr[NMR_RAX] = CODE + 4; /* inc dword [rax], twice */
    rig_expect(self, NMR_STOP_LEFT_CODE, CODE + 4, 2);
    assert_int_equal(nmr_memory_load(self->memory, CODE, 8), 0x200ff00ff);
    rig_restart(self)->gpr[NMR_RAX] = CODE + 3;
    nmr_stop stop = rig_expect(self, NMR_STOP_UNSUPPORTED, CODE, 0);
    assert_string_equal(stop.reason, "inc m32 with a write to the code");
}

static void what_cannot_run_stops_after_what_precedes_it(void **state) {
    rig *self = *state;
    /* inc eax; syscall; inc eax; a far jump through a register, which makes Unicorn 2.0.1 abort */
    rig_load(self, BYTES("\xff\xc0\x0f\x05\xff\xc0\xff\xe8"));
    assert_string_equal(rig_expect(self, NMR_STOP_UNSUPPORTED, CODE + 2, 1).reason, "syscall");
    nmr_machine_edit_cpu(self->machine)->rip = CODE + 4;
    assert_null(rig_expect(self, NMR_STOP_UNDECODABLE, CODE + 6, 2).instruction);
    assert_int_equal(gpr(self, NMR_RAX), 2);
}

static void popf_may_not_set_the_trap_flag(void **state) {
    rig *self = *state;
    rig_load(self, BYTES("\x68\x00\x01\x00\x00\x9d"));
    assert_string_equal(rig_expect(self, NMR_STOP_UNSUPPORTED, CODE + 5, 1).reason,
                        "popfq with a system flag set");
}

static void every_division_fault_is_reported_and_has_no_effect(void **state) {
    rig *self = *state;
    rig_load(self, BYTES("\x48\x99\x48\xf7\xf9\xf4")); /* cqo; idiv rcx; hlt */
    for (uint64_t i = 0; i < 6; i++) {
        nmr_cpu *cpu = rig_restart(self);
        cpu->gpr[NMR_RAX] = (uint64_t)INT64_MIN;
        cpu->gpr[NMR_RCX] = 0 - i % 2;
        rig_expect(self, NMR_STOP_DIVIDE, CODE + 2, 1);
        assert_int_equal(gpr(self, NMR_RDX), UINT64_MAX);
        nmr_machine_edit_cpu(self->machine)->gpr[NMR_RCX] = 2;
        rig_expect(self, NMR_STOP_HALT, CODE + 5, 2);
        assert_int_equal(gpr(self, NMR_RAX), INT64_MIN / 2);
    }
}

static void a_misaligned_or_unreachable_address_is_a_protection_fault(void **state) {
    rig *self = *state;
    /* movaps [rax], xmm0; mov [rax], rax */
    rig_load(self, BYTES("\x0f\x29\x00\x48\x89\x00"))->gpr[NMR_RAX] = NMR_ADDRESS_LIMIT - 4;
    assert_int_equal(rig_expect(self, NMR_STOP_PROTECTION, CODE, 0).address, NMR_ADDRESS_LIMIT - 4);
    assert_int_equal(self->callbacks, 0);
    nmr_machine_edit_cpu(self->machine)->rip = CODE + 3;
    rig_expect(self, NMR_STOP_PROTECTION, CODE + 3, 0);
    assert_int_equal(self->callbacks, 1);
    assert_int_equal(nmr_memory_load(self->memory, NMR_ADDRESS_LIMIT - 4, 4), 0);
}

static void stores_across_the_address_space_stop_at_the_memory_limit(void **state) {
    rig *self = *state;
    rig_load(self,
             BYTES("\x48\xff\x00\x48\x01\xc8\xeb\xf8")); /* inc qword [rax]; add rax, rcx; loop */
    uint64_t stride = UINT64_C(3) << 27;
    for (int round = 0; round < 2; round++) {
        rig_restart(self)->gpr[NMR_RCX] = stride;
        rig_expect(self, NMR_STOP_MEMORY, CODE, UINT64_C(3) * RIG_PAGES);
        for (uint64_t i = 0; i <= RIG_PAGES; i++) {
            assert_int_equal(nmr_memory_load(self->memory, i * stride, 8), i < RIG_PAGES);
        }
    }
}

static void the_budget_stops_a_loop_and_the_history_shows_its_end(void **state) {
    rig *self = *state;
    uint64_t history[NMR_MACHINE_HISTORY];
    rig_load(self, BYTES("\xff\xc0\xeb\xfc")); /* inc eax; loop */
    assert_int_equal(rig_run(self, 3).kind, NMR_STOP_BUDGET);
    assert_int_equal(nmr_machine_history(self->machine, history), 3);
    assert_int_equal(nmr_machine_run(self->machine, NULL, 1001).kind, NMR_STOP_BUDGET);
    assert_int_equal(gpr(self, NMR_RAX), 501);
    assert_int_equal(nmr_machine_cpu(self->machine)->rip, CODE + 2);
    assert_int_equal(nmr_machine_history(self->machine, history), NMR_MACHINE_HISTORY);
    assert_int_equal(history[0], CODE + 2);
    assert_int_equal(history[NMR_MACHINE_HISTORY - 1], CODE);
}

static void a_repeated_store_has_one_before_and_counts_each_element(void **state) {
    rig *self = *state;
    nmr_cpu *cpu = rig_load(self, BYTES("\xf3\x48\xab\xf3\x48\xab\xf4")); /* rep stosq, twice */
    cpu->gpr[NMR_RAX] = 5;
    cpu->gpr[NMR_RCX] = 2;
    self->marks[0] = 1;
    rig_expect(self, NMR_STOP_HALT, CODE + 6, 3);
    assert_string_equal(nmr_buffer_string(&self->log),
                        "before+0 write8@0 stored@0=5 write8@8 stored@8=5 ");

    rig_restart(self)->gpr[NMR_RCX] = UINT64_MAX;
    assert_int_equal(rig_run(self, 10).kind, NMR_STOP_BUDGET);
    assert_int_equal(nmr_machine_cpu(self->machine)->rip, CODE);
    assert_int_equal(gpr(self, NMR_RCX), UINT64_MAX - 10);
    assert_int_equal(gpr(self, NMR_RDI), 80);
}

/* By the Intel manual, for hosts that have no AVX-512 to compare with. */
static void evex_moves_reach_all_512_bits_and_clear_above_their_width(void **state) {
    rig *self = *state;
    /* vmovdqu64 zmm16, [rax]; vpxord zmm17, zmm16, zmm1; vmovdqa64 [rax+64], zmm17; vmovq xmm16,
     * rcx */
    nmr_cpu *cpu = rig_load(self, BYTES("\x62\xe1\xfe\x48\x6f\x00\x62\xe1\x7d\x40\xef\xc9"
                                        "\x62\xe1\xfd\x48\x7f\x48\x01\x62\xe1\xfd\x08\x6e\xc1"));
    cpu->gpr[NMR_RCX] = 9;
    memset(&cpu->vector[1], 0x0f, NMR_VECTOR_SIZE);
    nmr_memory_fill(self->memory, 0, 0x55, NMR_VECTOR_SIZE);
    rig_expect(self, NMR_STOP_LEFT_CODE, CODE + 25, 4);
    for (uint64_t i = 0; i < NMR_VECTOR_SIZE; i++) {
        assert_int_equal(nmr_memory_load(self->memory, NMR_VECTOR_SIZE + i, 1), 0x5a);
        assert_int_equal(nmr_machine_cpu(self->machine)->vector[16].u8[i], i == 0 ? 9 : 0);
    }
}

static void many_runs_that_end_with_the_code_give_the_same_answer(void **state) {
    rig *self = *state;
    rig_load(self, BYTES("\x8d\x41\x01")); /* lea eax, [rcx + 1] */
    for (uint64_t i = 0; i < 45000; i++) {
        rig_restart(self)->gpr[NMR_RCX] = i;
        rig_expect(self, NMR_STOP_LEFT_CODE, CODE + 3, 1);
        assert_int_equal(gpr(self, NMR_RAX), i + 1);
    }
}

/* Stopping after every instruction must not show either, even in the undefined flags. */
static void random_bytes_stop_cleanly_and_the_same_way_when_single_stepped(void **state) {
    rig *self = *state;
    static uint64_t words[2048];
    nmr_error error;
    for (size_t i = 0; i < NMR_COUNT(words); i++) {
        words[i] = nmr_mix(i + 1);
    }
    assert_true(nmr_machine_add_code(self->machine, CODE, (const uint8_t *)words, sizeof(words),
                                     NULL, &error));
    for (size_t offset = 0; offset < sizeof(words); offset++) {
        rig_restart(self)->rip += offset;
        nmr_stop_kind kind = rig_run(self, 50).kind;
        nmr_cpu whole = *nmr_machine_cpu(self->machine);
        assert_int_not_equal(kind, NMR_STOP_FAILED);

        rig_restart(self)->rip += offset;
        nmr_stop_kind stepped = NMR_STOP_BUDGET;
        for (uint64_t budget = 1; budget <= 50 && stepped == NMR_STOP_BUDGET; budget++) {
            stepped = rig_run(self, budget).kind;
        }
        assert_int_equal(stepped, kind);
        assert_memory_equal(nmr_machine_cpu(self->machine), &whole, sizeof(whole));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_unknown_engine_is_an_input_error_that_lists_the_engines),
        RIG_TEST(code_may_neither_overlap_nor_pass_the_address_limit),
        RIG_TEST(callbacks_come_in_order_with_exact_addresses),
        RIG_TEST(a_stop_leaves_an_exact_state_from_which_the_run_resumes),
        RIG_TEST(an_edit_before_an_instruction_reaches_it),
        RIG_TEST(control_leaves_the_code_by_a_call_a_branch_or_its_end),
        RIG_TEST(control_enters_code_that_was_added_later),
        RIG_TEST(code_may_end_where_the_address_space_does),
        RIG_TEST(data_may_follow_the_code_but_a_write_to_the_code_is_refused),
        RIG_TEST(what_cannot_run_stops_after_what_precedes_it),
        RIG_TEST(popf_may_not_set_the_trap_flag),
        RIG_TEST(every_division_fault_is_reported_and_has_no_effect),
        RIG_TEST(a_misaligned_or_unreachable_address_is_a_protection_fault),
        RIG_TEST(stores_across_the_address_space_stop_at_the_memory_limit),
        RIG_TEST(the_budget_stops_a_loop_and_the_history_shows_its_end),
        RIG_TEST(a_repeated_store_has_one_before_and_counts_each_element),
        RIG_TEST(evex_moves_reach_all_512_bits_and_clear_above_their_width),
        RIG_TEST(many_runs_that_end_with_the_code_give_the_same_answer),
        RIG_TEST(random_bytes_stop_cleanly_and_the_same_way_when_single_stepped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
