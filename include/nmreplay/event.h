/* The ordered stream of events of a run, and what an observer may ask and do meanwhile. */
#ifndef NMREPLAY_EVENT_H
#define NMREPLAY_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nmreplay/case.h"
#include "nmreplay/error.h"
#include "nmreplay/result.h"

/* A run in progress. It, and all text that it gives, is valid only during the callback. */
typedef struct nmr_run nmr_run;

typedef enum nmr_event_kind {
    NMR_EVENT_BLOCK,      /* before the first instruction of a basic block */
    NMR_EVENT_STEP,       /* before an instruction */
    NMR_EVENT_LOAD,       /* with the value that is read */
    NMR_EVENT_STORE,      /* after the value is written */
    NMR_EVENT_COMPARE,    /* before an integer cmp or test */
    NMR_EVENT_FENCE,      /* mfence or a locked instruction */
    NMR_EVENT_POLL,       /* before a poll, while it can still be armed */
    NMR_EVENT_SAFEPOINT,  /* a poll was taken */
    NMR_EVENT_CALL,       /* a call that is not modelled, before it is answered */
    NMR_EVENT_STUB,       /* a runtime stub that is modelled, before its effects */
    NMR_EVENT_ALLOCATION, /* inline, before the header is written, or by a stub */
    NMR_EVENT_FAULT,      /* an implicit null or division check fired */
    NMR_EVENT_TRAP,
    NMR_EVENT_THROW,
    NMR_EVENT_RETURN,
    NMR_EVENT_KIND_COUNT,
} nmr_event_kind;

#define NMR_EVENT_BIT(kind) (UINT32_C(1) << (kind))

typedef enum nmr_space {
    NMR_SPACE_HEAP,
    NMR_SPACE_NATIVE, /* an off-heap buffer */
    NMR_SPACE_STACK,
    NMR_SPACE_THREAD,
    NMR_SPACE_CARD_TABLE,
    NMR_SPACE_QUEUE, /* a buffer of the SATB or dirty card queue */
    NMR_SPACE_CODE,  /* the nmethod's constants and instructions */
    NMR_SPACE_VM,    /* classes, counters, the polling page */
} nmr_space;

typedef struct nmr_access_event {
    uint64_t address;
    uint32_t size;
    nmr_space space;
    uint32_t object; /* the base object or buffer, numbered from 1 in order of creation; or 0 */
    int64_t offset;  /* from the base object, the thread, or the stack pointer at entry */
    uint64_t bits;   /* the first 8 bytes at most */
} nmr_access_event;

typedef struct nmr_event {
    nmr_event_kind kind;
    uint32_t offset;       /* of the instruction */
    uint64_t instructions; /* completed so far */
    union {
        struct {
            const char *name;
        } block;
        struct {
            uint64_t nth; /* execution of this instruction, from 1 */
        } step;
        nmr_access_event access; /* load and store */
        struct {
            uint64_t left;
            uint64_t right;
            uint32_t size;
        } compare;
        struct {
            bool at_return;
            uint64_t nth; /* loop poll, from 1; 0 at a return */
            bool armed;
        } poll; /* poll and safepoint */
        struct {
            const char *name;
            uint64_t nth; /* among the calls that are not modelled; 0 for a stub */
        } call;           /* call and stub */
        struct {
            uint32_t object;
            uint64_t size;
            bool slow;
        } allocation;
        nmr_fault fault;
        nmr_trap trap;
        struct {
            const char *exception;
        } thrown;
    } as;
} nmr_event;

typedef struct nmr_observer {
    uint32_t events;         /* NMR_EVENT_BIT of each kind that it wants */
    const uint32_t *offsets; /* when there are any, it gets steps only at these */
    size_t offset_count;
    const bool *steps; /* the same as a flag for each byte of code, for many offsets; or NULL */
    /* Returning false abandons the run, which then fails with `error`. */
    bool (*notify)(void *context, nmr_run *run, const nmr_event *event, nmr_error *error);
    void *context;
    /* Each may be NULL. They come before the first instruction, and once the run has ended. */
    bool (*begin)(void *context, nmr_run *run, nmr_error *error);
    bool (*end)(void *context, nmr_run *run, nmr_error *error);
    bool restartable; /* it changes nothing, and `begin` makes it forget any earlier run */
} nmr_observer;

/* "block", "step", "load"... and "heap", "native", "stack"... */
const char *nmr_event_name(nmr_event_kind kind);
const char *nmr_space_name(nmr_space space);

/* An event in Java terms. What does not apply to its kind is NULL. */
typedef struct nmr_event_text {
    const char *subject; /* "this.segment.length", "B8", "new_instance", "loop poll 3" */
    const char *value;   /* what was loaded, stored or returned; an object goes by its place */
} nmr_event_text;

nmr_event_text nmr_run_describe(nmr_run *run, const nmr_event *event);

/* The value at a place, in full. */
const char *nmr_run_get(nmr_run *run, const char *place, nmr_error *error);

/* A general register by any of its 64- or 32-bit names, or the low 64 bits of xmm0 to xmm15. */
bool nmr_run_register(nmr_run *run, const char *name, uint64_t *bits, nmr_error *error);

/* The Java frames here. They have values only at a poll, call or trap, where the input has them. */
bool nmr_run_frames(nmr_run *run, nmr_frames *frames, nmr_error *error);

/* During a call event: its arguments, read by a descriptor that lists the receiver too. */
bool nmr_run_call_arguments(nmr_run *run, const char *descriptor, const nmr_slot **arguments,
                            size_t *count, nmr_error *error);

/* During a block, step, poll, safepoint or call event. The reproducer records the action. */
bool nmr_run_act(nmr_run *run, const nmr_action *action, nmr_error *error);

/* During a call event: answers it, as a mock with this value or exception would. */
bool nmr_run_answer(nmr_run *run, const char *value, const char *exception, nmr_error *error);

#endif
