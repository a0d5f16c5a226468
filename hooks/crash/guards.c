/* The branches on the way to a fault, each as the condition that held there. */
#include "hooks/crash/inquiry.h"

enum {
    BELOW = 1,
    EQUAL = 2,
    ABOVE = 4,
    ANY = BELOW | EQUAL | ABOVE,
};

static const struct {
    ZydisMnemonic mnemonic;
    uint32_t orders; /* of the left operand to the right, in which the branch is taken */
    bool is_unsigned;
} BRANCHES[] = {
    {ZYDIS_MNEMONIC_JZ, EQUAL, false},          {ZYDIS_MNEMONIC_JNZ, BELOW | ABOVE, false},
    {ZYDIS_MNEMONIC_JL, BELOW, false},          {ZYDIS_MNEMONIC_JNL, EQUAL | ABOVE, false},
    {ZYDIS_MNEMONIC_JLE, BELOW | EQUAL, false}, {ZYDIS_MNEMONIC_JNLE, ABOVE, false},
    {ZYDIS_MNEMONIC_JB, BELOW, true},           {ZYDIS_MNEMONIC_JNB, EQUAL | ABOVE, true},
    {ZYDIS_MNEMONIC_JBE, BELOW | EQUAL, true},  {ZYDIS_MNEMONIC_JNBE, ABOVE, true},
};

static const char *const RELATIONS[ANY] = {
    [BELOW] = "<",          [EQUAL] = "==",         [ABOVE] = ">",
    [BELOW | EQUAL] = "<=", [EQUAL | ABOVE] = ">=", [BELOW | ABOVE] = "!=",
};

typedef struct condition {
    uint32_t orders; /* 0 when it is no comparison */
    bool is_unsigned;
    uint32_t size;
    uint32_t left;
    uint32_t right;
    bool masks; /* it compares `left & right` with 0 */
} condition;

static condition condition_of(const nmr_term_guard *guard) {
    condition held = {.left = guard->left, .right = guard->right};
    for (size_t i = 0; guard->compare != NULL && i < NMR_COUNT(BRANCHES); i++) {
        if (BRANCHES[i].mnemonic == guard->branch->mnemonic) {
            const bool tests = guard->compare->mnemonic == ZYDIS_MNEMONIC_TEST;
            held.orders = guard->taken ? BRANCHES[i].orders : ANY ^ BRANCHES[i].orders;
            held.is_unsigned = BRANCHES[i].is_unsigned;
            held.size = guard->compare->operands[0].size;
            held.masks = tests && held.left != held.right;
            held.right = tests && !held.masks ? 0 : held.right;
        }
    }
    return held;
}

static bool value_of(const nmr_inquiry *inquiry, uint32_t which, uint32_t size, int64_t *value) {
    const nmr_term *term = nmr_term_at(&inquiry->terms, which);
    const uint32_t unused = 8 * (NMR_WORD - size);
    *value = (int64_t)(term->bits << unused) >> unused;
    return term->known >= size;
}

static bool is_contradicted(const nmr_inquiry *inquiry, const condition *held) {
    int64_t left;
    int64_t right;
    if (!value_of(inquiry, held->left, held->size, &left) ||
        !value_of(inquiry, held->right, held->size, &right)) {
        return false;
    }
    left = held->masks ? left & right : left;
    right = held->masks ? 0 : right;
    const bool below = held->is_unsigned ? (uint64_t)left < (uint64_t)right : left < right;
    return (held->orders & (left == right ? EQUAL : below ? BELOW : ABOVE)) == 0;
}

static const char *operand_phrase(nmr_inquiry *inquiry, uint32_t which, uint32_t size) {
    const char *name = nmr_term_phrase(inquiry, which);
    const bool constant = nmr_term_at(&inquiry->terms, which)->op == NMR_TERM_CONSTANT;
    int64_t value;
    if (!value_of(inquiry, which, size, &value) || (constant && name != NULL)) {
        return name != NULL ? name : "?";
    }
    for (size_t i = 0; size == sizeof(uint32_t) && i < inquiry->log.objects.count; i++) {
        if (inquiry->log.objects.items[i].pointer == (uint32_t)value) {
            return nmr_object_phrase(inquiry, &inquiry->log.objects.items[i]);
        }
    }
    const char *number = value == (int32_t)value ? NMR_TEXT(inquiry, "%" PRId64, value)
                                                 : NMR_TEXT(inquiry, "0x%" PRIx64, (uint64_t)value);
    return name != NULL ? NMR_TEXT(inquiry, "%s (%s)", name, number) : number;
}

/* NULL unless the condition is a class check. One that passed tells the object's class. */
static const char *class_check_phrase(nmr_inquiry *inquiry, const condition *held) {
    const nmr_terms *terms = &inquiry->terms;
    const nmr_term *loaded = nmr_term_at(terms, held->left);
    const nmr_term *expected = nmr_term_at(terms, held->right);
    int64_t offset;
    const uint32_t object = nmr_term_split(terms, loaded->a, &offset);
    if (loaded->op != NMR_TERM_LOAD || offset != inquiry->log.layout.klass_offset ||
        expected->op != NMR_TERM_CONSTANT || expected->name == NULL) {
        return NULL;
    }
    const char *name = nmr_term_phrase(inquiry, object);
    if (held->orders == EQUAL) {
        nmr_term_at(terms, object)->class_name = expected->name;
    }
    return NMR_TEXT(inquiry, "the class of %s", name != NULL ? name : "an object");
}

static const char *condition_phrase(nmr_inquiry *inquiry, const condition *held) {
    const char *left = class_check_phrase(inquiry, held);
    left = left != NULL ? left : operand_phrase(inquiry, held->left, held->size);
    const char *right = operand_phrase(inquiry, held->right, held->size);
    const char *text =
        held->masks ? NMR_TEXT(inquiry, "(%s & %s) %s 0", left, right, RELATIONS[held->orders])
                    : NMR_TEXT(inquiry, "%s %s %s", left, RELATIONS[held->orders], right);
    return NMR_TEXT(inquiry, "%s%s%s", text, held->is_unsigned ? ", unsigned" : "",
                    is_contradicted(inquiry, held) ? ", which these values contradict" : "");
}

void nmr_crash_guards(nmr_inquiry *inquiry) {
    const nmr_terms *terms = &inquiry->terms;
    nmr_crash_guard *guards = NMR_NEW_ARRAY(&inquiry->arena, nmr_crash_guard, terms->guards.count);
    for (size_t i = 0; guards != NULL && i < terms->guards.count; i++) {
        const nmr_term_guard *guard = &terms->guards.items[i];
        const condition held = condition_of(guard);
        const char *code = nmr_crash_disassemble(inquiry, guard->branch->address);
        if (guard->compare != NULL) {
            code = NMR_TEXT(inquiry, "%s; %s",
                            nmr_crash_disassemble(inquiry, guard->compare->address), code);
        }
        guards[inquiry->crash.guard_count++] = (nmr_crash_guard){
            .pc = guard->branch->address,
            .taken = guard->taken,
            .code = code,
            .condition = held.orders != 0 ? condition_phrase(inquiry, &held) : NULL,
        };
    }
    inquiry->crash.guards = guards;
}

static bool compares(const nmr_terms *terms, const nmr_term_guard *guard, uint32_t term) {
    return guard->compare != NULL && (nmr_term_strip(terms, guard->left) == term ||
                                      nmr_term_strip(terms, guard->right) == term);
}

const nmr_term_guard *nmr_guard_on_term(const nmr_inquiry *inquiry, uint32_t term) {
    const nmr_terms *terms = &inquiry->terms;
    for (size_t i = terms->guards.count; i-- > 0;) {
        if (compares(terms, &terms->guards.items[i], nmr_term_strip(terms, term))) {
            return &terms->guards.items[i];
        }
    }
    return NULL;
}

static bool is_load_of(const nmr_terms *terms, uint32_t which, uint64_t address) {
    const nmr_term *term = nmr_term_at(terms, nmr_term_strip(terms, which));
    const nmr_term *from = nmr_term_at(terms, term->a);
    return term->op == NMR_TERM_LOAD && from->known == NMR_WORD && from->bits == address;
}

const nmr_term_guard *nmr_guard_on_load(const nmr_inquiry *inquiry, uint64_t address) {
    const nmr_terms *terms = &inquiry->terms;
    for (size_t i = terms->guards.count; i-- > 0;) {
        const nmr_term_guard *guard = &terms->guards.items[i];
        if (is_load_of(terms, guard->left, address) || is_load_of(terms, guard->right, address)) {
            return guard;
        }
    }
    return NULL;
}
