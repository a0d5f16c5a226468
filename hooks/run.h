/* The state of one run, which the hooks share. */
#ifndef NMR_HOOKS_RUN_H
#define NMR_HOOKS_RUN_H

#include <stdbool.h>
#include <stdint.h>

#include "hooks/barriers.h"
#include "hooks/evacuation.h"
#include "hooks/findings.h"
#include "hooks/moving.h"
#include "hooks/provenance.h"
#include "hooks/replay.h"
#include "hooks/trips.h"
#include "loader/heap/heap.h"
#include "nmreplay/event.h"

/* What a call leaves in a register that it may destroy. A general one adds its number. */
#define NMR_CLOBBERED_REGISTER UINT64_C(0xc10b0000c10b0000)

typedef struct nmr_run_argument {
    const char *name;
    nmr_value *value; /* as given or invented */
    nmr_type type;
    uint64_t bits;
} nmr_run_argument;

/* What an access goes to. */
typedef struct nmr_target {
    nmr_space space;
    nmr_object *object;
    int64_t offset;
} nmr_target;

/* Why a run ended in a fault, where a rule has something to say about that. */
typedef enum nmr_cause {
    NMR_CAUSE_OTHER,
    NMR_CAUSE_OUTSIDE_OBJECT, /* or inside a buffer that was freed */
    NMR_CAUSE_NO_OBJECT,
    NMR_CAUSE_NULL_ACCESS,   /* with no known place to go on */
    NMR_CAUSE_FAR_FROM_NULL, /* through null, but past the page that faults */
    NMR_CAUSE_HALT,          /* ShouldNotReachHere in any of its forms */
} nmr_cause;

typedef struct nmr_ending {
    bool reached;
    nmr_cause cause;
    const nmr_object *object; /* for NMR_CAUSE_OUTSIDE_OBJECT */
    nmr_outcome outcome;
    const nmr_site *site; /* NULL when no instruction is to blame */
    uint32_t offset;
    const char *message;
    const char *exception;
    nmr_trap trap;
} nmr_ending;

/* A call that an observer answered, or whose result was invented in whole or in part. */
typedef struct nmr_answered_call {
    nmr_mock mock;
    nmr_value *value; /* where it stands in for the mock's literal */
} nmr_answered_call;

/* What a run is asked to do. */
typedef struct nmr_run_request {
    const nmr_case *input;
    const nmr_observer *observers;
    size_t observer_count;
    const nmr_choices *choices;
    uint64_t budget;
    bool probing; /* for inventions, which must not depend on whether objects move */
} nmr_run_request;

struct nmr_run {
    nmr_replay *replay;
    const nmr_image *image;
    const nmr_analysis *analysis;
    nmr_machine *machine;
    nmr_memory *memory;
    nmr_arena *arena;
    nmr_arena text; /* what observers are given; reset after each event */
    nmr_run_request request;
    uint32_t observed;   /* the kinds of event that anyone wants */
    uint32_t max_locals; /* of an OSR entry */
    nmr_error *error;
    bool failed;
    nmr_heap heap;
    NMR_ARRAY(nmr_run_argument) arguments; /* or the locals of an OSR entry */

    const nmr_site *site;       /* the latest instruction that a hook saw */
    const nmr_event *event;     /* being delivered */
    nmr_target written;         /* by the current instruction */
    uint64_t null_address;      /* of the access that the machine was stopped for */
    bool at_call;               /* the machine was stopped before a call */
    uint64_t *visits;           /* by site; only marked ones count */
    uint64_t *anchors;          /* by root: the object that a derived pointer last came from */
    nmr_intake *intakes;        /* by definition */
    NMR_ARRAY(uint32_t) blocks; /* in the order of their first visit */
    const nmr_class *supertype; /* the class whose check offset was read last */

    nmr_trips trips;
    nmr_moving moving;
    uint64_t calls_made; /* which the hooks execute, not the machine */
    uint64_t unmodelled_calls;
    uint64_t loop_polls;
    uint64_t safepoints;
    bool armed;
    bool deoptimize;
    const nmr_mock *answer;  /* of an observer, to the current call */
    nmr_value **mock_values; /* by mock, for those that have labels */
    NMR_ARRAY(nmr_scheduled_action) acted;
    NMR_ARRAY(nmr_answered_call) answered;
    NMR_ARRAY(nmr_subtype) subtypes; /* stated, or chosen */
    nmr_map subtype_answers;
    size_t pinned_subtypes; /* of those, the first ones, which come from the profile */

    nmr_evacuation evacuation;

    uint64_t faults;
    bool faulted;
    nmr_fault fault;
    nmr_ending ending;
    nmr_findings findings;
    nmr_barrier_state barriers;
};

/* run.c. Functions that return bool say whether the run goes on. */

/* False when the run failed with an error. The caller releases it with nmr_run_release either way.
 */
bool nmr_run_execute(nmr_run *run, nmr_replay *replay, const nmr_run_request *request,
                     nmr_error *error);
void nmr_run_release(nmr_run *run);

uint64_t nmr_run_instructions(const nmr_run *run);
bool nmr_run_goes_on(const nmr_run *run);

/* Turns the result of something that fills `run->error` into the run's failure. */
bool nmr_run_require(nmr_run *run, bool succeeded);

bool nmr_run_end(nmr_run *run, nmr_outcome outcome);
bool nmr_run_stop(nmr_run *run, nmr_outcome outcome, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Asks for control before an instruction. */
bool nmr_run_mark(nmr_run *run, uint32_t offset);

/* Emits the event of the current instruction, if it compares. `loaded` is its memory operand. */
bool nmr_announce_compare(nmr_run *run, uint64_t loaded);

/* events.c */

bool nmr_run_observes(const nmr_run *run, nmr_event_kind kind);
bool nmr_run_emit(nmr_run *run, nmr_event event);

/* entry.c, osr.c, thread.c */

bool nmr_enter(nmr_run *run);

/* `values` holds the case's arguments and then its locals. */
bool nmr_pass_locals(nmr_run *run, nmr_value *const *values);

void nmr_thread_start(nmr_run *run);
void nmr_thread_push_lock(nmr_run *run, uint64_t object);
uint64_t nmr_thread_load(const nmr_run *run, nmr_vm_key key);
void nmr_thread_store(nmr_run *run, nmr_vm_key key, uint32_t size, uint64_t bits);

/* The bits at a location, where a stack location counts from the present rsp. */
uint64_t nmr_run_read(nmr_run *run, nmr_location location);

/* Builds a value for a register or argument of a type, which may be unknown, and sets the type. */
bool nmr_run_realise(nmr_run *run, nmr_value *value, const nmr_shape *shape, const char *name,
                     nmr_type *type, uint64_t *bits);

/* The type to invent for a value whose declaration the input lacks. */
nmr_type nmr_run_guess_type(const nmr_run *run, uint32_t def, bool floating);

/* midway.c */

/* Ends a run that needs an entry which the listing lacks. */
bool nmr_check_start(nmr_run *run);

/* `values` holds one for each of the case's registers. */
bool nmr_pass_registers(nmr_run *run, nmr_value *const *values);

/* access.c, strays.c, class_reads.c */

nmr_verdict nmr_on_access(void *context, const nmr_instruction *instruction,
                          const nmr_access *access);
nmr_verdict nmr_on_stored(void *context, const nmr_instruction *instruction,
                          const nmr_access *access);

/* "read of int[4] at index 4 (arg0), out of bounds". */
const char *nmr_describe_stray(nmr_run *run, const nmr_access *access, nmr_object *object);

/* Whether it loads 16 bytes for pcmpestri, which ignores those before or after the string. */
bool nmr_site_scans_string(const nmr_analysis *analysis, const nmr_site *site);

/* The class that an access reads, or NULL. */
const nmr_class *nmr_class_of_access(nmr_run *run, const nmr_access *access);
bool nmr_read_class(nmr_run *run, const nmr_class *klass, const nmr_access *access);
bool nmr_take_subtypes(nmr_run *run);
bool nmr_is_subtype(nmr_run *run, const nmr_class *sub, const nmr_class *super);

/* polls.c */

bool nmr_on_poll(nmr_run *run);
bool nmr_on_return_safepoint(nmr_run *run);

/* Ends the run here if its frame was to be deoptimised. */
bool nmr_pass_safepoint(nmr_run *run);

/* exits.c */

bool nmr_return(nmr_run *run);
uint64_t nmr_returned_bits(nmr_run *run, nmr_type type);
bool nmr_trap_out(nmr_run *run, nmr_trap trap);

/* `handled_here`: a handler of this nmethod could cover the pc. */
bool nmr_throw(nmr_run *run, const char *exception, bool handled_here);

void nmr_note_fault(nmr_run *run, uint64_t address);

/* A null access or a division that faulted. */
bool nmr_implicit_fault(nmr_run *run, uint64_t address, const char *what);

/* calls.c, allocation.c, barriers.c, floating.c, mocks.c */

/* At a call that has not been executed, or after a jump that has left the code. */
bool nmr_on_call(nmr_run *run);
uint64_t nmr_call_argument(nmr_run *run, uint32_t index);

/* Destroys the registers that the callee may, and goes on after the call with a result. */
bool nmr_call_returns(nmr_run *run, uint64_t rax);

bool nmr_on_tlab_bump(nmr_run *run);
bool nmr_new_instance(nmr_run *run);
bool nmr_new_exception(nmr_run *run);
bool nmr_new_array(nmr_run *run);

bool nmr_log_satb(nmr_run *run);
bool nmr_log_card(nmr_run *run);
bool nmr_g1_post_barrier(nmr_run *run);

bool nmr_fix_conversion(nmr_run *run);
bool nmr_floating_remainder(nmr_run *run);

bool nmr_unmodelled_call(nmr_run *run);

/* colours.c */

void nmr_colours_start(nmr_run *run);

/* Gives a slot the colour that the case asks for. To be called once a read has filled it. */
void nmr_colours_before_access(nmr_run *run, nmr_object *holder, uint64_t offset, uint32_t size);

/* Whether the store buffer has an entry for a slot with these bits. */
bool nmr_store_is_recorded(const nmr_run *run, uint64_t slot, uint64_t bits);

void nmr_flush_store_buffer(nmr_run *run);
bool nmr_coloured_load(nmr_run *run);
bool nmr_coloured_store(nmr_run *run);
bool nmr_coloured_atomic(nmr_run *run);

/* actions.c, places.c, frames.c, result.c */

typedef struct nmr_named_register {
    nmr_location location;
    uint32_t size;
} nmr_named_register;

bool nmr_find_register(const char *name, nmr_named_register *found, nmr_error *error);

bool nmr_check_schedule(nmr_run *run);
bool nmr_run_scheduled(nmr_run *run, nmr_moment moment, uint64_t nth);

/* The roots that a place may start from, and their objects, which are NULL for other values. */
typedef struct nmr_roots {
    NMR_ARRAY(const char *) names;
    NMR_ARRAY(nmr_object *) objects;
} nmr_roots;

nmr_roots nmr_run_roots(nmr_run *run, nmr_arena *arena);
bool nmr_place_set(nmr_run *run, const char *place, const char *literal, nmr_error *error);
nmr_object *nmr_place_object(nmr_run *run, const char *place, nmr_error *error);

bool nmr_read_frames(nmr_run *run, nmr_arena *arena, const nmr_site *site, nmr_frames *frames,
                     nmr_error *error);

nmr_result *nmr_run_result(nmr_run *run);

#endif
