/* Finds the object or pointer that a faulting address is an offset from. */
#include "hooks/crash/inquiry.h"

enum {
    MAX_DEPTH = 8,
};

static uint64_t magnitude(const nmr_term *term) {
    return (int64_t)term->bits < 0 && term->bits > 0 - NMR_ADDRESS_LIMIT ? 0 : term->bits;
}

static bool decodes_oop(const nmr_inquiry *inquiry, const nmr_term *sum) {
    const nmr_crash_log *log = &inquiry->log;
    const nmr_terms *terms = &inquiry->terms;
    const nmr_term *narrow = nmr_term_at(terms, sum->b);
    if (!log->compressed_oops || sum->op != NMR_TERM_SUM || narrow->op == NMR_TERM_CONSTANT) {
        return false;
    }
    if (sum->a == terms->heap_base && inquiry->crash.method != NULL) {
        return nmr_term_at(terms, sum->a)->bits == log->oop_base;
    }
    return sum->a == 0 && log->oop_base == 0 && sum->scale == INT64_C(1) << log->oop_shift &&
           narrow->op == NMR_TERM_LOAD && narrow->size == sizeof(uint32_t);
}

/*
 * Of two addends the pointer is the one declared a reference, or else the larger. Unsafe reaches
 * native memory as an offset from null, so there the offset is the pointer.
 */
static bool second_is_pointer(const nmr_inquiry *inquiry, const nmr_term *sum) {
    const nmr_term *a = nmr_term_at(&inquiry->terms, sum->a);
    const nmr_term *b = nmr_term_at(&inquiry->terms, sum->b);
    if (sum->scale != 1 || b->op == NMR_TERM_SIGNED ||
        (b->op == NMR_TERM_SUM && b->a == 0 && !decodes_oop(inquiry, b))) {
        return false;
    }
    if (a->known == NMR_WORD && a->bits == 0 && b->bits >= NMR_NULL_REACH) {
        return true;
    }
    if (a->type == NMR_TYPE_REFERENCE || decodes_oop(inquiry, a) ||
        (a->known != 0 && a->bits == 0)) {
        return false;
    }
    return a->op == NMR_TERM_SIGNED || (a->op == NMR_TERM_SUM && a->a == 0) ||
           (b->type == NMR_TYPE_REFERENCE && b->bits != 0) || magnitude(b) > magnitude(a);
}

static nmr_crash_base descend(const nmr_inquiry *inquiry, uint32_t which) {
    const nmr_terms *terms = &inquiry->terms;
    for (;;) {
        int64_t offset;
        which = nmr_term_split(terms, which, &offset);
        const nmr_term *sum = nmr_term_at(terms, which);
        if (decodes_oop(inquiry, sum)) {
            return (nmr_crash_base){.term = which, .narrow = sum->b, .value = sum->bits};
        }
        const uint32_t next = second_is_pointer(inquiry, sum) ? sum->b : sum->a;
        if (sum->op != NMR_TERM_SUM || next == 0 || nmr_term_at(terms, next)->known != NMR_WORD) {
            return (nmr_crash_base){.term = which, .value = sum->bits};
        }
        which = next;
    }
}

/* The described object among the unscaled addends; `inside` also accepts a pointer into one. */
static const nmr_logged_object *find_object(const nmr_inquiry *inquiry, uint32_t which, int depth,
                                            bool inside) {
    const nmr_term *term = nmr_term_at(&inquiry->terms, which);
    const nmr_crash_log *log = &inquiry->log;
    const nmr_logged_object *object = NULL;
    if (term->op == NMR_TERM_SUM && depth < MAX_DEPTH && !decodes_oop(inquiry, term)) {
        object = find_object(inquiry, term->a, depth + 1, inside);
        if (object == NULL && term->scale == 1) {
            object = find_object(inquiry, term->b, depth + 1, inside);
        }
    }
    for (size_t i = 0; object == NULL && term->known == NMR_WORD && i < log->objects.count; i++) {
        const nmr_logged_object *other = &log->objects.items[i];
        const bool interior = inside && other->pointer > other->address;
        if (other->address != 0 && term->bits == (interior ? other->pointer : other->address)) {
            object = other;
        }
    }
    return object;
}

static bool loads_reference_field(const nmr_inquiry *inquiry, const nmr_term *term) {
    int64_t offset;
    const nmr_terms *terms = &inquiry->terms;
    const nmr_term *holder = nmr_term_at(terms, nmr_term_split(terms, term->a, &offset));
    const nmr_logged_object *object = term->op == NMR_TERM_LOAD && holder->known == NMR_WORD
                                          ? nmr_object_at(&inquiry->log, holder->bits)
                                          : NULL;
    const nmr_logged_field *field = object != NULL ? nmr_field_at(object, (uint64_t)offset) : NULL;
    return field != NULL && field->reference;
}

/* With an index, or from a constant, the analysis may have taken Unsafe's null for the base. */
static bool is_used_as_reference(const nmr_inquiry *inquiry) {
    const nmr_site *site = inquiry->site;
    return site != NULL && site->memory != NULL && !site->address.variable &&
           nmr_def_of(inquiry->analysis, site->address.root)->op != NMR_DEF_CONSTANT &&
           (nmr_holds_of(inquiry->analysis, site->address.root) & NMR_HOLDS_REFERENCE) != 0;
}

static bool is_reference(const nmr_inquiry *inquiry, nmr_crash_base from) {
    const nmr_crash_log *log = &inquiry->log;
    const nmr_term *term = nmr_term_at(&inquiry->terms, from.term);
    if (inquiry->crash.place == NMR_CRASH_IN_INTERPRETER) { /* which calls the VM for Unsafe */
        return true;
    }
    if (from.narrow != 0 || term->type != NMR_TYPE_UNKNOWN) {
        return from.narrow != 0 || term->type == NMR_TYPE_REFERENCE;
    }
    const bool unscaled = log->compressed_oops && log->oop_shift == 0 && log->oop_base == 0;
    return (unscaled && term->op == NMR_TERM_LOAD && term->size == sizeof(uint32_t)) ||
           nmr_range_holds(log->heap, from.value) || loads_reference_field(inquiry, term) ||
           is_used_as_reference(inquiry);
}

/* The object from whose header an addend was loaded as its class; or 0. */
static uint32_t find_class_holder(const nmr_inquiry *inquiry, uint32_t which, int depth) {
    const nmr_terms *terms = &inquiry->terms;
    const nmr_crash_log *log = &inquiry->log;
    const nmr_term *term = nmr_term_at(terms, which);
    if (term->op == NMR_TERM_SUM && depth < MAX_DEPTH) {
        const uint32_t found = find_class_holder(inquiry, term->a, depth + 1);
        return found != 0 ? found : find_class_holder(inquiry, term->b, depth + 1);
    }
    int64_t offset;
    const uint32_t base = nmr_term_split(terms, term->a, &offset);
    const nmr_term *holder = nmr_term_at(terms, base);
    const bool object = holder->known == NMR_WORD
                            ? nmr_range_holds(log->heap, holder->bits)
                            : decodes_oop(inquiry, holder) || holder->type == NMR_TYPE_REFERENCE;
    return term->op == NMR_TERM_LOAD && term->size == log->layout.klass_size &&
                   offset == log->layout.klass_offset && object
               ? base
               : 0;
}

nmr_crash_base nmr_crash_find_base(const nmr_inquiry *inquiry, uint32_t address) {
    nmr_crash_base base = descend(inquiry, address);
    if (address == 0 || nmr_term_at(&inquiry->terms, base.term)->known != NMR_WORD) {
        base = (nmr_crash_base){.value = inquiry->access.address};
    }
    base.reference = is_reference(inquiry, base);
    base.object = find_object(inquiry, address, 0, false);
    base.object = base.object != NULL ? base.object : find_object(inquiry, address, 0, true);
    base.class_holder = find_class_holder(inquiry, address, 0);
    return base;
}
