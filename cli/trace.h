/* The trace of a run: an observer that prints each event as a line or as JSON. */
#ifndef NMR_CLI_TRACE_H
#define NMR_CLI_TRACE_H

#include <stdbool.h>
#include <stddef.h>

#include "cli/json.h"
#include "cli/output.h"
#include "nmreplay/event.h"
#include "nmreplay/inspect.h"

typedef enum nmr_trace_detail {
    NMR_TRACE_JAVA,         /* leaves out the traffic of the stack, the thread and the VM */
    NMR_TRACE_INSTRUCTIONS, /* every step, comparison and access */
} nmr_trace_detail;

typedef struct nmr_trace {
    nmr_trace_detail detail;
    const nmr_replay *replay;
    const nmr_line *lines; /* the listing, for NMR_TRACE_INSTRUCTIONS */
    size_t line_count;
    nmr_output *output;
    nmr_json_writer *json; /* within an array, on `output`; NULL for lines of text */
    nmr_position last;     /* the position that was printed last */
} nmr_trace;

nmr_observer nmr_trace_observer(nmr_trace *trace);

#endif
