/* What each instruction on the way to a fault does to the terms in registers and stack slots. */
#include "hooks/crash/terms.h"

enum {
    INT_SIZE = 4,
    MAX_SLOTS = 256,
    MAX_SHIFT = 32,
};

static uint32_t add(nmr_terms *terms, nmr_term term) {
    return NMR_PUSH(terms->arena, terms->all, term) ? (uint32_t)terms->all.count - 1 : 0;
}

static uint32_t unknown(nmr_terms *terms) {
    return add(terms, (nmr_term){.op = NMR_TERM_UNKNOWN});
}

/* The same computation gives the same term, so that two uses of an object can be matched. */
static uint32_t share(nmr_terms *terms, nmr_term term) {
    const uint64_t operands = nmr_mix((uint64_t)term.a << 32 | term.b);
    const uint64_t key = nmr_mix(nmr_mix(operands + term.op) + (uint64_t)term.scale + term.bits);
    const uint32_t found = (uint32_t)nmr_map_get(&terms->shared, key);
    const nmr_term *old = nmr_term_at(terms, found);
    if (old->op == term.op && old->a == term.a && old->b == term.b && old->scale == term.scale &&
        old->bits == term.bits) {
        return found;
    }
    const uint32_t made = add(terms, term);
    if (made != 0) {
        (void)nmr_map_put(terms->arena, &terms->shared, key, made);
    }
    return made;
}

static uint32_t constant(nmr_terms *terms, int64_t value) {
    return share(terms,
                 (nmr_term){.op = NMR_TERM_CONSTANT, .known = NMR_WORD, .bits = (uint64_t)value});
}

static uint32_t sum(nmr_terms *terms, uint32_t a, uint32_t b, int64_t scale) {
    if (b == terms->heap_base && scale == 1) { /* an oop is decoded in one way, the base first */
        const nmr_term *narrow = nmr_term_at(terms, a);
        const bool shifted = narrow->op == NMR_TERM_SUM && narrow->a == 0;
        scale = shifted ? narrow->scale : 1;
        b = shifted ? narrow->b : a;
        a = terms->heap_base;
    }
    if (b == 0 || (a == 0 && scale == 1)) {
        return b == 0 ? a : b;
    }
    return share(terms, (nmr_term){.op = NMR_TERM_SUM, .a = a, .b = b, .scale = scale});
}

static uint32_t low(nmr_terms *terms, uint32_t of) {
    const nmr_term *term = nmr_term_at(terms, of);
    const bool fits = term->op == NMR_TERM_LOW ||
                      (term->op == NMR_TERM_LOAD && term->size <= INT_SIZE) ||
                      (term->op == NMR_TERM_CONSTANT && term->bits <= UINT32_MAX);
    return fits ? of : share(terms, (nmr_term){.op = NMR_TERM_LOW, .a = of});
}

bool nmr_terms_start(nmr_terms *terms, nmr_arena *arena, const nmr_analysis *analysis) {
    *terms = (nmr_terms){.arena = arena, .analysis = analysis};
    (void)add(terms, (nmr_term){.op = NMR_TERM_CONSTANT, .known = NMR_WORD});
    for (size_t i = 0; i < NMR_COUNT(terms->registers); i++) {
        terms->registers[i] = unknown(terms);
    }
    terms->heap_base = terms->registers[NMR_HEAP_BASE_REGISTER];
    return !arena->failed;
}

uint32_t nmr_terms_address(nmr_terms *terms, const nmr_operand *operand) {
    if (operand->index_size != 0) {
        return unknown(terms);
    }
    const uint32_t base = operand->base == NMR_NO_REGISTER ? 0 : terms->registers[operand->base];
    const uint32_t index = operand->index == NMR_NO_REGISTER ? 0 : terms->registers[operand->index];
    const uint32_t indexed = sum(terms, base, index, operand->scale);
    return sum(terms, indexed, constant(terms, operand->value), 1);
}

static bool is_slot(const nmr_operand *operand) {
    return operand->kind == NMR_OPERAND_MEMORY && operand->base == NMR_RSP &&
           operand->index == NMR_NO_REGISTER;
}

static void forget_slots(nmr_terms *terms, int64_t offset, uint32_t size) {
    size_t kept = 0;
    for (size_t i = 0; i < terms->slots.count; i++) {
        const nmr_term_slot slot = terms->slots.items[i];
        if (slot.offset >= offset + size || offset >= slot.offset + slot.size) {
            terms->slots.items[kept++] = slot;
        }
    }
    terms->slots.count = kept;
}

static uint32_t set_slot(nmr_terms *terms, const nmr_operand *operand, uint32_t term) {
    if (terms->slots.count < MAX_SLOTS &&
        (operand->size == INT_SIZE || operand->size == NMR_WORD)) {
        NMR_PUSH(terms->arena, terms->slots, (nmr_term_slot){operand->value, operand->size, term});
    }
    return term;
}

static uint32_t read_memory(nmr_terms *terms, const nmr_operand *operand, uint64_t pc) {
    if (!is_slot(operand)) {
        const uint32_t address = nmr_terms_address(terms, operand);
        return add(terms,
                   (nmr_term){.op = NMR_TERM_LOAD, .a = address, .size = operand->size, .pc = pc});
    }
    for (size_t i = 0; i < terms->slots.count; i++) {
        const nmr_term_slot *slot = &terms->slots.items[i];
        if (slot->offset == operand->value && slot->size >= operand->size) {
            return slot->term;
        }
    }
    return set_slot(terms, operand, unknown(terms));
}

static const nmr_site *site_of(const nmr_terms *terms, const nmr_instruction *instruction) {
    const nmr_analysis *analysis = terms->analysis;
    return analysis == NULL
               ? NULL
               : nmr_site_at(analysis, instruction->address - analysis->nmethod->info.address);
}

static uint32_t read_immediate(nmr_terms *terms, const nmr_instruction *instruction,
                               int64_t value) {
    const nmr_site *site = site_of(terms, instruction);
    const nmr_relocation *relocation = site != NULL ? site->relocation : NULL;
    if (relocation == NULL || relocation->kind != NMR_RELOCATION_CLASS) {
        return constant(terms, value);
    }
    return add(terms, (nmr_term){.op = NMR_TERM_CONSTANT,
                                 .known = NMR_WORD,
                                 .bits = (uint64_t)value,
                                 .name = relocation->name});
}

/* The bits above the operand's size may be anything. */
static uint32_t read_operand(nmr_terms *terms, const nmr_instruction *instruction, size_t which) {
    const nmr_operand *operand = &instruction->operands[which];
    switch (operand->kind) {
    case NMR_OPERAND_GPR:
        return operand->high_byte ? unknown(terms) : terms->registers[operand->reg];
    case NMR_OPERAND_VECTOR:
        return terms->registers[NMR_FIRST_VECTOR_CELL + operand->reg];
    case NMR_OPERAND_IMMEDIATE:
        return read_immediate(terms, instruction, operand->value);
    case NMR_OPERAND_MEMORY:
        return read_memory(terms, operand, instruction->address);
    case NMR_OPERAND_ADDRESS:
        return nmr_terms_address(terms, operand);
    default:
        return unknown(terms);
    }
}

static uint32_t multiply(nmr_terms *terms, const nmr_instruction *instruction) {
    const size_t count = instruction->operand_count;
    if (count < 2) {
        return NMR_NONE;
    }
    const uint32_t left = read_operand(terms, instruction, count - 2);
    const uint32_t right = read_operand(terms, instruction, count - 1);
    const nmr_term *factor = nmr_term_at(terms, right);
    return factor->op == NMR_TERM_CONSTANT && factor->bits != 0
               ? sum(terms, 0, left, (int64_t)factor->bits)
               : NMR_NONE;
}

/* What an instruction puts in its first operand, before that is cut to size; or NMR_NONE. */
static uint32_t compute(nmr_terms *terms, const nmr_instruction *instruction) {
    const nmr_operand *target = &instruction->operands[0];
    const nmr_operand *source = &instruction->operands[1];
    const ZydisMnemonic mnemonic = instruction->mnemonic;
    uint32_t left;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVQ:
        return read_operand(terms, instruction, 1);
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_VMOVD:
        return low(terms, read_operand(terms, instruction, 1));
    case ZYDIS_MNEMONIC_MOVSXD:
        return share(terms,
                     (nmr_term){.op = NMR_TERM_SIGNED, .a = read_operand(terms, instruction, 1)});
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        left = read_operand(terms, instruction, 0);
        return sum(terms, left, read_operand(terms, instruction, 1),
                   mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1);
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        left = read_operand(terms, instruction, 0);
        return sum(terms, left, constant(terms, mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1), 1);
    case ZYDIS_MNEMONIC_SHL:
        return source->kind == NMR_OPERAND_IMMEDIATE && (uint64_t)source->value < MAX_SHIFT
                   ? sum(terms, 0, read_operand(terms, instruction, 0), INT64_C(1) << source->value)
                   : NMR_NONE;
    case ZYDIS_MNEMONIC_IMUL:
        return multiply(terms, instruction);
    case ZYDIS_MNEMONIC_XOR:
        return source->kind == NMR_OPERAND_GPR && source->reg == target->reg ? 0 : NMR_NONE;
    default:
        return NMR_NONE;
    }
}

void nmr_terms_forget(nmr_terms *terms, const nmr_instruction *instruction) {
    uint64_t cells = instruction->gprs_written | (uint64_t)instruction->vectors_written
                                                     << NMR_FIRST_VECTOR_CELL;
    const bool calls = instruction->flow == NMR_FLOW_CALL;
    if (calls) {
        const nmr_site *site = site_of(terms, instruction);
        const uint64_t kept = 1U << NMR_THREAD_REGISTER | 1U << NMR_HEAP_BASE_REGISTER;
        cells = site != NULL && site->stub != NULL
                    ? nmr_stub_clobbers(site->stub, terms->analysis->convention)
                    : UINT16_MAX;
        cells = (cells | ~(uint64_t)UINT16_MAX) & ~kept & ~(UINT64_C(1) << NMR_RSP);
    }
    for (size_t cell = 0; cell < NMR_COUNT(terms->registers); cell++) {
        if ((cells >> cell & 1) != 0) {
            terms->registers[cell] = unknown(terms);
        }
    }
    const nmr_operand *memory = nmr_memory_operand(instruction);
    const bool stores = memory != NULL && memory->written && memory->base == NMR_RSP;
    if ((cells >> NMR_RSP & 1) != 0 || (stores && !is_slot(memory))) {
        terms->slots.count = 0;
    } else if (stores) {
        forget_slots(terms, memory->value, memory->size);
    }
    if (instruction->writes_flags || calls) {
        terms->flags = (nmr_term_guard){0};
    }
}

void nmr_terms_execute(nmr_terms *terms, const nmr_instruction *instruction) {
    const nmr_operand *target = &instruction->operands[0];
    if (instruction->mnemonic == ZYDIS_MNEMONIC_CMP ||
        instruction->mnemonic == ZYDIS_MNEMONIC_TEST) {
        const uint32_t left = read_operand(terms, instruction, 0);
        const uint32_t right = read_operand(terms, instruction, 1);
        terms->flags = (nmr_term_guard){.compare = instruction, .left = left, .right = right};
        return;
    }
    const bool wide = instruction->operand_count > 0 && target->size >= INT_SIZE;
    const uint32_t result = wide ? compute(terms, instruction) : NMR_NONE;
    nmr_terms_forget(terms, instruction);
    if (result == NMR_NONE) {
        return;
    }
    if (target->kind == NMR_OPERAND_GPR) {
        terms->registers[target->reg] = target->size == INT_SIZE ? low(terms, result) : result;
    } else if (target->kind == NMR_OPERAND_VECTOR) {
        terms->registers[NMR_FIRST_VECTOR_CELL + target->reg] = result;
    } else if (is_slot(target)) {
        (void)set_slot(terms, target, result);
    }
}

void nmr_terms_branch(nmr_terms *terms, const nmr_instruction *branch, bool taken) {
    nmr_term_guard guard = branch->reads_flags ? terms->flags : (nmr_term_guard){0};
    guard.branch = branch;
    guard.taken = taken;
    NMR_PUSH(terms->arena, terms->guards, guard);
}

uint32_t nmr_term_strip(const nmr_terms *terms, uint32_t term) {
    while (nmr_term_at(terms, term)->op == NMR_TERM_LOW ||
           nmr_term_at(terms, term)->op == NMR_TERM_SIGNED) {
        term = nmr_term_at(terms, term)->a;
    }
    return term;
}

uint32_t nmr_term_split(const nmr_terms *terms, uint32_t term, int64_t *constant) {
    const nmr_term *whole = nmr_term_at(terms, term);
    const nmr_term *added = nmr_term_at(terms, whole->b);
    const bool splits = whole->op == NMR_TERM_SUM && whole->scale == 1 &&
                        added->op == NMR_TERM_CONSTANT &&
                        (int64_t)added->bits == (int32_t)added->bits;
    *constant = splits ? (int64_t)added->bits : 0;
    return splits ? whole->a : term;
}
