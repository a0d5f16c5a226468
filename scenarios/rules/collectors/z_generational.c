/*
 * Generational ZGC. What comes from a slot with a bad colour must be healed before it is used. A
 * store must record a slot whose colour is bad, with its old value, and must leave the good colour.
 * A slot that was healed or stored in this window, or is new, is not bad, so it needs no test.
 */
#include <inttypes.h>

#include "scenarios/rules/collectors/unhealed.h"

typedef struct z_state {
    nmr_unhealed unhealed;
    NMR_ARRAY(nmr_reference_access) unrecorded; /* stores of this window, one for each site */
    bool trusts;                                /* the colour is listed */
} z_state;

static uint32_t good_colour(const nmr_run *run) {
    return (uint32_t)run->image->profile.value[NMR_VM_GOOD_COLOUR];
}

static const nmr_site *following(const nmr_run *run, const nmr_site *site) {
    return nmr_site_at(run->analysis, nmr_site_end(site));
}

/* The store barrier copies the old value into its buffer as it is. */
static bool feeds_buffer(const nmr_run *run, const nmr_site *load) {
    const nmr_site *next = following(run, load);
    return load->colouring == NMR_COLOURING_SLOW_PATH && next != NULL &&
           next->stored == load->loaded && next->memory->base == NMR_THREAD_REGISTER;
}

/* A null whose remapped bit is below the good one shifts to zero all the same. */
static bool is_stale(const nmr_run *run, uint64_t bits) {
    return nmr_colour_is_bad(bits, good_colour(run), NMR_REMAPPED_BITS) &&
           bits >> nmr_colour_shift(good_colour(run)) != 0;
}

static void check_load(z_state *state, nmr_run *run, const nmr_reference_access *access) {
    const nmr_site *next = following(run, access->site);
    const nmr_colouring use = next != NULL ? next->colouring : NMR_COLOURING_NONE;
    const bool weak = access->weak || use == NMR_COLOURING_TESTS_MARK;
    nmr_reference_access load = *access;
    if (access->atomic) {
        /* A plain 0 never equals the coloured null that the code expects. */
        if (access->bits == 0 && access->site->instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG &&
            nmr_machine_gpr(run->machine, NMR_RAX) != 0) {
            nmr_report_barrier(
                run, access,
                "missing barrier: %s holds a null with no colour when it is compared "
                "and exchanged",
                nmr_slot_name(run, access));
        } else if (nmr_colour_is_bad(access->bits, good_colour(run), NMR_COLOUR_BITS)) {
            nmr_report_barrier(run, access,
                               "missing barrier: %s still has a bad colour when it is exchanged",
                               nmr_slot_name(run, access));
        }
    } else if (feeds_buffer(run, access->site)) {
        return;
    } else if (is_stale(run, access->bits)) {
        nmr_unhealed_load(&state->unhealed, run, &load);
    } else if (weak && access->value != NULL &&
               nmr_colour_is_bad(access->bits, good_colour(run), NMR_MARKED_BITS)) {
        load.doubt = use == NMR_COLOURING_STRIPS ? "the referent is read weakly" : load.doubt;
        nmr_unhealed_load(&state->unhealed, run, &load);
    }
}

/* A collection that began while the code was printed would leave two good colours in it. */
static void check_colour(nmr_run *run, const nmr_reference_access *access) {
    const uint64_t address = nmr_strip_colour(access->bits);
    const bool refers = address == 0 || nmr_heap_object_at(&run->heap, address) != NULL;
    if ((refers && access->bits == nmr_add_colour(address, good_colour(run))) ||
        (access->bits == 0 && access->fresh)) {
        return;
    }
    nmr_reference_access store = *access;
    const uint64_t colour = access->bits ^ address << nmr_colour_shift(access->bits);
    if (refers && nmr_is_good_colour((int64_t)colour) &&
        run->image->profile.source[NMR_VM_GOOD_COLOUR] != NMR_SOURCE_GIVEN) {
        store.doubt =
            "the JVM did not patch the code while it printed it; --vm good_colour= pins it";
    }
    nmr_report_barrier(run, &store, "%s writes 0x%" PRIx64 ", which lacks the good colour 0x%x",
                       nmr_store_name(run, access), access->bits, good_colour(run));
}

static void check_store(z_state *state, nmr_run *run, const nmr_reference_access *access) {
    check_colour(run, access);
    if (access->atomic || access->fresh ||
        !nmr_colour_is_bad(access->previous_bits, good_colour(run), NMR_COLOUR_BITS) ||
        nmr_store_is_recorded(run, access->address, access->previous_bits)) {
        return;
    }
    for (size_t i = 0; i < state->unrecorded.count; i++) {
        if (state->unrecorded.items[i].site == access->site) {
            return;
        }
    }
    NMR_PUSH(run->arena, state->unrecorded, *access);
}

static void on_access(void *context, nmr_run *run, const nmr_reference_access *access) {
    z_state *state = context;
    if (!state->trusts) {
        state->trusts = true;
        nmr_trust_setting(run, NMR_VM_GOOD_COLOUR);
    }
    (access->store ? check_store : check_load)(state, run, access);
}

/* Unlike other collectors' stale references, these cannot tell null: a bad one may shift to 1. */
static void check_null_test(const nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_operand *tested = &run->site->instruction.operands[0];
    if (nmr_site_compares(run->site) && run->site->colouring == NMR_COLOURING_NONE &&
        tested->kind == NMR_OPERAND_GPR && tested->size == NMR_WORD && run->site->memory == NULL &&
        (unhealed->cells >> tested->reg & 1) != 0) {
        nmr_unhealed_report(run, &unhealed->registers[tested->reg], "compared");
    }
}

/* Before the return itself, since a result that is no object ends the run with a fault. */
static void check_result(const nmr_unhealed *unhealed, nmr_run *run) {
    const nmr_site *site = run->site;
    const uint64_t bits = nmr_machine_gpr(run->machine, NMR_RAX);
    const bool returns = site->instruction.flow == NMR_FLOW_RETURN ||
                         (site->stub != NULL && site->stub->kind == NMR_STUB_RETURN_SAFEPOINT);
    if (!returns || run->image->signature.result.type != NMR_TYPE_REFERENCE) {
        return;
    }
    if ((unhealed->cells >> NMR_RAX & 1) != 0) {
        nmr_unhealed_report(run, &unhealed->registers[NMR_RAX], "returned");
    } else if (nmr_decode_reference(run->image, bits, NMR_WORD) != bits) {
        nmr_run_report(run, NMR_RULE_BARRIER, site, NULL,
                       "the result is 0x%" PRIx64 ", a reference that still has its colour", bits);
    }
}

static void notify(void *context, nmr_run *run, const nmr_event *event) {
    z_state *state = context;
    nmr_unhealed_notify(&state->unhealed, run, event);
    if (event->kind == NMR_EVENT_STEP) {
        check_null_test(&state->unhealed, run);
        check_result(&state->unhealed, run);
    }
}

static void end_window(void *context, nmr_run *run) {
    z_state *state = context;
    for (size_t i = 0; i < state->unrecorded.count; i++) {
        const nmr_reference_access *store = &state->unrecorded.items[i];
        if (!nmr_store_is_recorded(run, store->address, store->previous_bits)) {
            nmr_report_barrier(run, store,
                               "missing store barrier: the slot has a bad colour, but %s does not "
                               "record it with its old value",
                               nmr_store_name(run, store));
        }
    }
    state->unrecorded.count = 0;
}

const nmr_collector_model nmr_z_generational_model = {
    .name = "generational ZGC",
    .load_conditions = NMR_CONDITION_COLOUR | NMR_CONDITION_PREVIOUS_NULL,
    .store_conditions =
        NMR_CONDITION_COLOUR | NMR_CONDITION_PREVIOUS_NULL | NMR_CONDITION_SATB_QUEUE,
    .events = NMR_UNHEALED_EVENTS,
    .state_size = sizeof(z_state),
    .notify = notify,
    .access = on_access,
    .end_window = end_window,
};
