/* Gives terms the values that follow from the registers, stack words and array lengths of a log. */
#include "hooks/crash/terms.h"

enum {
    INT_SIZE = 4,
    MAX_ROUNDS = 32,
};

typedef struct solver {
    nmr_terms *terms;
    const nmr_crash_log *log;
    bool learnt;
} solver;

static void learn(solver *solve, uint32_t which, uint64_t bits, uint8_t known) {
    nmr_term *term = nmr_term_at(solve->terms, which);
    if (known == INT_SIZE) {
        const bool narrow =
            term->op == NMR_TERM_LOW || (term->op == NMR_TERM_LOAD && term->size == INT_SIZE);
        bits = term->op == NMR_TERM_SIGNED ? (uint64_t)(int32_t)bits : (uint32_t)bits;
        known = narrow || term->op == NMR_TERM_SIGNED ? NMR_WORD : INT_SIZE;
    }
    if (known > term->known) {
        term->bits = bits;
        term->known = known;
        solve->learnt = true;
    }
}

static uint8_t least(uint8_t a, uint8_t b) {
    return a < b ? a : b;
}

static void solve_sum(solver *solve, uint32_t which) {
    const nmr_term *sum = nmr_term_at(solve->terms, which);
    const nmr_term *a = nmr_term_at(solve->terms, sum->a);
    const nmr_term *b = nmr_term_at(solve->terms, sum->b);
    const uint64_t scale = (uint64_t)sum->scale;
    learn(solve, which, a->bits + b->bits * scale, least(a->known, b->known));
    learn(solve, sum->a, sum->bits - b->bits * scale, least(sum->known, b->known));
    const uint8_t known = least(sum->known, a->known);
    if (sum->scale == 1 || sum->scale == -1) {
        learn(solve, sum->b, (sum->bits - a->bits) * scale, known);
    } else if (known == NMR_WORD && scale <= UINT32_MAX && (scale & (scale - 1)) == 0) {
        /* The shift lost only top bits. */
        learn(solve, sum->b, (sum->bits - a->bits) / scale, INT_SIZE);
    }
}

/* Any other field may have changed between the load and the crash, but a length cannot. */
static void solve_load(solver *solve, uint32_t which) {
    const nmr_term *load = nmr_term_at(solve->terms, which);
    const nmr_term *address = nmr_term_at(solve->terms, load->a);
    if (load->size != INT_SIZE || address->known != NMR_WORD) {
        return;
    }
    for (size_t i = 0; i < solve->log->objects.count; i++) {
        const nmr_logged_object *object = &solve->log->objects.items[i];
        if (object->length >= 0 &&
            object->address + solve->log->layout.first_field == address->bits) {
            learn(solve, which, (uint64_t)object->length, NMR_WORD);
        }
    }
}

static void solve_term(solver *solve, uint32_t which) {
    const nmr_term *term = nmr_term_at(solve->terms, which);
    const nmr_term *operand = nmr_term_at(solve->terms, term->a);
    if (term->op == NMR_TERM_SUM) {
        solve_sum(solve, which);
    } else if (term->op == NMR_TERM_LOAD) {
        solve_load(solve, which);
    } else if (term->op == NMR_TERM_LOW || term->op == NMR_TERM_SIGNED) {
        learn(solve, which, operand->bits, least(operand->known, INT_SIZE));
        learn(solve, term->a, term->bits, least(term->known, INT_SIZE));
    }
}

static void bind(solver *solve) {
    const nmr_crash_log *log = solve->log;
    const nmr_terms *terms = solve->terms;
    for (uint32_t i = 0; i < NMR_GPR_COUNT; i++) {
        if ((log->known_gprs >> i & 1) != 0) {
            learn(solve, terms->registers[i], log->cpu.gpr[i], NMR_WORD);
        }
        if ((log->known_xmms >> i & 1) != 0) {
            learn(solve, terms->registers[NMR_FIRST_VECTOR_CELL + i], log->cpu.vector[i].u64[0],
                  NMR_WORD);
        }
    }
    for (size_t i = 0; i < terms->slots.count && (log->known_gprs >> NMR_RSP & 1) != 0; i++) {
        const nmr_term_slot *slot = &terms->slots.items[i];
        uint64_t bits = 0;
        if (nmr_logged_bytes_get(&log->stack_words, log->cpu.gpr[NMR_RSP] + (uint64_t)slot->offset,
                                 &bits, slot->size)) {
            learn(solve, slot->term, bits, (uint8_t)slot->size);
        }
    }
}

void nmr_terms_solve(nmr_terms *terms, const nmr_crash_log *log) {
    solver solve = {terms, log, true};
    const uint32_t count = (uint32_t)terms->all.count;
    bind(&solve);
    for (int round = 0; round < MAX_ROUNDS && solve.learnt; round++) {
        solve.learnt = false;
        for (uint32_t i = count; i-- > 0;) {
            solve_term(&solve, i);
        }
        for (uint32_t i = 0; i < count; i++) {
            solve_term(&solve, i);
        }
    }
}
