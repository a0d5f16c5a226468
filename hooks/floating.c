/* The runtime's help with floating point: conversions that overflow, and the remainder. */
#include <math.h>
#include <string.h>

#include "hooks/run.h"

#define DOUBLE_NAN UINT64_C(0x7ff8000000000000)
#define FLOAT_NAN UINT32_C(0x7fc00000)

/* A float widens exactly. */
static double number_of(uint64_t bits, bool single) {
    const uint32_t low = (uint32_t)bits;
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, &low, sizeof(narrow));
    memcpy(&wide, &bits, sizeof(wide));
    return single ? narrow : wide;
}

/* The hardware gave the lowest integer. Java wants 0 for NaN, and otherwise the nearer limit. */
bool nmr_fix_conversion(nmr_run *run) {
    const nmr_stub *stub = run->site->stub;
    const double operand = number_of(nmr_call_argument(run, 0), stub->operand == NMR_TYPE_FLOAT);
    const uint64_t highest = stub->result == NMR_TYPE_INT ? INT32_MAX : INT64_MAX;
    const uint64_t fixed = isnan(operand) ? 0 : signbit(operand) ? highest + 1 : highest;
    nmr_memory_store(run->memory, nmr_machine_gpr(run->machine, NMR_RSP), NMR_WORD, fixed);
    return nmr_call_returns(run, 0);
}

/* C's fmod is Java's remainder. It is exact, so every host gives the same but for a NaN's bits. */
bool nmr_floating_remainder(nmr_run *run) {
    const nmr_site *site = run->site;
    const bool single = site->stub->operand == NMR_TYPE_FLOAT;
    const nmr_cpu *cpu = nmr_machine_cpu(run->machine);
    const double wide =
        fmod(number_of(cpu->vector[0].u64[0], single), number_of(cpu->vector[1].u64[0], single));
    const float narrow = single ? (float)wide : 0;
    uint64_t bits = 0;
    memcpy(&bits, single ? (const void *)&narrow : (const void *)&wide,
           nmr_type_size(site->stub->result));
    if (isnan(wide)) {
        bits = single ? FLOAT_NAN : DOUBLE_NAN;
    }
    if (!nmr_call_returns(run, 0)) {
        return false;
    }
    nmr_machine_edit_cpu(run->machine)->vector[0].u64[0] = bits;
    return true;
}
