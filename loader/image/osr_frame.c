/* Works out the locals and monitors of an OSR entry from the words that it reads. */
#include "loader/image/osr_frame.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    MAX_PARAMETER_SLOTS = 255,
};

uint32_t nmr_type_slots(nmr_type type) {
    return type == NMR_TYPE_LONG || type == NMR_TYPE_DOUBLE ? 2 : 1;
}

const char *nmr_local_name(nmr_arena *arena, nmr_osr_layout layout, uint32_t slot) {
    return layout.receiver && slot == 0 ? "this" : nmr_arena_format(arena, "local%u", slot);
}

/* By shape: whether the code does 64-bit arithmetic on it that it never does on a reference. */
static bool *find_numbers(const nmr_analysis *analysis, const nmr_shapes *shapes) {
    bool *numbers = NMR_NEW_ARRAY(analysis->arena, bool, shapes->count);
    for (uint32_t id = 1; numbers != NULL && id < analysis->defs.count; id++) {
        const nmr_def *def = nmr_def_of(analysis, id);
        const bool computes = def->op == NMR_DEF_OTHER || def->op == NMR_DEF_ADD ||
                              def->op == NMR_DEF_XOR || def->op == NMR_DEF_AND;
        const uint32_t operands[] = {def->a, def->b};
        for (size_t i = 0; computes && i < NMR_COUNT(operands); i++) {
            const nmr_shape *shape = nmr_shape_of(shapes, analysis, operands[i]);
            if (shape != NULL && (shape->holds & NMR_HOLDS_OBJECT) == 0) {
                numbers[shape->id] = true;
            }
        }
    }
    return numbers;
}

static nmr_osr_word word_read_by(const nmr_analysis *analysis, const nmr_shapes *shapes,
                                 const bool *numbers, const nmr_site *site) {
    nmr_osr_word word = {.index = site->buffer_word,
                         .shape = nmr_shape_of(shapes, analysis, site->local)};
    nmr_site access = *site;
    access.memory = nmr_memory_operand(&site->instruction);
    const uint32_t holds = word.shape != NULL ? word.shape->holds : 0;
    const nmr_type implied = site->instruction.mnemonic == ZYDIS_MNEMONIC_MOVLPD
                                 ? NMR_TYPE_DOUBLE
                                 : nmr_access_type(analysis, &access);
    if (nmr_type_is_floating(implied)) {
        word.type = implied;
    } else if (access.memory->size < NMR_WORD) {
        word.type = NMR_TYPE_INT;
    } else {
        word.type = (holds & NMR_HOLDS_OBJECT) != 0 ? NMR_TYPE_REFERENCE : NMR_TYPE_LONG;
        word.ambiguous = (holds & (NMR_HOLDS_REFERENCE | NMR_HOLDS_PRIMITIVE)) == 0 &&
                         (word.shape == NULL || !numbers[word.shape->id]);
    }
    return word;
}

static int by_falling_index(const void *left, const void *right) {
    const nmr_osr_word *a = left;
    const nmr_osr_word *b = right;
    return (a->index < b->index) - (a->index > b->index);
}

static const nmr_osr_word *word_at(const nmr_osr_frame *frame, uint32_t index) {
    for (size_t i = 0; i < frame->locals.count; i++) {
        if (frame->locals.items[i].index == index) {
            return &frame->locals.items[i];
        }
    }
    return NULL;
}

/* A lock word is only copied into the frame. C2 does that through the address of the lock's slot.
 */
static bool is_lock_word(const nmr_analysis *analysis, const nmr_osr_word *word) {
    if (!word->ambiguous || word->type != NMR_TYPE_LONG) {
        return false;
    }
    const bool c1 = analysis->nmethod->info.compiler == NMR_COMPILER_C1;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const nmr_def *source = nmr_def_of(analysis, site->operands[1]);
        const nmr_operand *target = &site->instruction.operands[0];
        if (source->op == NMR_DEF_ENTRY && source->site != NMR_NONE &&
            analysis->sites.items[source->site].buffer_word == word->index &&
            target->kind == NMR_OPERAND_MEMORY && target->written &&
            (c1 ? target->base == NMR_RSP : site->address.root == analysis->entry_defs[NMR_RSP])) {
            return true;
        }
    }
    return false;
}

static void take_monitors(nmr_osr_frame *frame) {
    while (frame->locals.count >= 2) {
        const nmr_osr_word *object = &frame->locals.items[0];
        const nmr_osr_word *lock = &frame->locals.items[1];
        if (object->index != lock->index + 1 || !nmr_osr_word_takes(object, NMR_TYPE_REFERENCE) ||
            !is_lock_word(frame->analysis, lock)) {
            break;
        }
        NMR_PUSH(frame->analysis->arena, frame->monitors, *object);
        frame->layout.max_locals = lock->index;
        frame->settled_by = "the monitor that follows the locals";
        frame->locals.items += 2;
        frame->locals.count -= 2;
    }
}

static void take_debug_info(nmr_osr_frame *frame) {
    const nmr_nmethod *nmethod = frame->analysis->nmethod;
    const uint32_t read = frame->locals.count > 0 ? frame->locals.items[0].index + 1 : 0;
    for (size_t i = 0; i < nmethod->scopes.count && frame->settled_by == NULL; i++) {
        const nmr_scope *scope = &nmethod->scopes.items[i];
        const nmr_scope_frame *outermost =
            scope->frames.count > 0 ? &scope->frames.items[scope->frames.count - 1] : NULL;
        if (outermost != NULL && outermost->has_values && outermost->locals.count > 0 &&
            outermost->locals.count >= read && outermost->locals.count <= NMR_MAX_LOCALS) {
            frame->layout.max_locals = (uint32_t)outermost->locals.count;
            frame->settled_by = "the debug info";
        }
    }
}

/* The word before a long's would belong to its first slot, so nothing reads that one. */
static void settle_neighbours(nmr_osr_frame *frame) {
    for (size_t i = 1; i < frame->locals.count; i++) {
        nmr_osr_word *word = &frame->locals.items[i];
        if (word->ambiguous && word[-1].index == word->index + 1) {
            word->type = NMR_TYPE_REFERENCE;
            word->ambiguous = false;
        }
    }
}

static void choose_layout(nmr_osr_frame *frame) {
    const nmr_presence receiver = frame->analysis->nmethod->receiver;
    nmr_osr_layout *layout = &frame->layout;
    layout->receiver = receiver == NMR_PRESENCE_YES;
    if (frame->settled_by != NULL) {
        layout->receiver |= receiver == NMR_PRESENCE_UNKNOWN &&
                            !nmr_osr_layout_fits(frame, *layout) &&
                            nmr_osr_layout_fits(frame, (nmr_osr_layout){layout->max_locals, true});
        return;
    }
    layout->receiver |= receiver == NMR_PRESENCE_UNKNOWN &&
                        nmr_osr_least_locals(frame, true) < nmr_osr_least_locals(frame, false);
    layout->max_locals = nmr_osr_least_locals(frame, layout->receiver);
}

bool nmr_osr_frame_build(nmr_osr_frame *frame, const nmr_analysis *analysis,
                         const nmr_shapes *shapes) {
    *frame = (nmr_osr_frame){.analysis = analysis};
    if (!analysis->nmethod->info.osr) {
        return true;
    }
    const bool *numbers = find_numbers(analysis, shapes);
    for (size_t i = 0; numbers != NULL && i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->local != 0 && word_at(frame, site->buffer_word) == NULL) {
            NMR_PUSH(analysis->arena, frame->locals, word_read_by(analysis, shapes, numbers, site));
        }
    }
    if (frame->locals.count > 1) {
        qsort(frame->locals.items, frame->locals.count, sizeof(nmr_osr_word), by_falling_index);
    }
    take_monitors(frame);
    take_debug_info(frame);
    settle_neighbours(frame);
    choose_layout(frame);
    return !analysis->arena->failed;
}

const nmr_osr_word *nmr_osr_word_of(const nmr_osr_frame *frame, nmr_osr_layout layout,
                                    uint32_t slot) {
    return slot < layout.max_locals ? word_at(frame, layout.max_locals - 1 - slot) : NULL;
}

nmr_declared_type nmr_osr_parameter(const nmr_osr_frame *frame, nmr_osr_layout layout,
                                    uint32_t slot) {
    const nmr_signature *signature = frame->analysis->signature;
    if (layout.receiver && slot == 0) {
        return (nmr_declared_type){NMR_TYPE_REFERENCE, frame->analysis->holder};
    }
    uint32_t first = layout.receiver;
    for (size_t i = 0; signature != NULL && i < signature->parameters.count; i++) {
        const nmr_declared_type parameter = signature->parameters.items[i];
        if (slot == first) {
            return parameter;
        }
        first += nmr_type_slots(parameter.type);
        if (slot < first) {
            return (nmr_declared_type){.type = NMR_TYPE_VOID};
        }
    }
    return (nmr_declared_type){.type = NMR_TYPE_UNKNOWN};
}

bool nmr_osr_word_takes(const nmr_osr_word *word, nmr_type type) {
    if (word->ambiguous) {
        return type == NMR_TYPE_LONG || type == NMR_TYPE_REFERENCE;
    }
    return word->type == (type >= NMR_TYPE_BOOLEAN && type <= NMR_TYPE_INT ? NMR_TYPE_INT : type);
}

static bool word_fits(const nmr_osr_frame *frame, nmr_osr_layout layout, const nmr_osr_word *word) {
    const uint32_t slot = layout.max_locals - 1 - word->index;
    const nmr_declared_type own = nmr_osr_parameter(frame, layout, slot);
    if (own.type == NMR_TYPE_VOID) {
        return nmr_osr_word_takes(word, nmr_osr_parameter(frame, layout, slot - 1).type);
    }
    if (own.type != NMR_TYPE_UNKNOWN) {
        const bool array =
            own.type == NMR_TYPE_REFERENCE && word->shape != NULL && word->shape->array;
        return nmr_type_slots(own.type) == 1 && nmr_osr_word_takes(word, own.type) &&
               (!array || nmr_could_hold_array(own.class_name) ||
                nmr_text_ends_with(nmr_text_of(own.class_name), "[]"));
    }
    return word->ambiguous || nmr_type_slots(word->type) == 1 ||
           (slot > 0 && nmr_osr_parameter(frame, layout, slot - 1).type == NMR_TYPE_UNKNOWN);
}

bool nmr_osr_layout_fits(const nmr_osr_frame *frame, nmr_osr_layout layout) {
    for (size_t i = 0; i < frame->locals.count; i++) {
        const nmr_osr_word *word = &frame->locals.items[i];
        if (word->index >= layout.max_locals || !word_fits(frame, layout, word)) {
            return false;
        }
    }
    return nmr_osr_parameter(frame, layout, layout.max_locals).type == NMR_TYPE_UNKNOWN;
}

/* Once every word lies past the parameters, nothing can contradict them. */
uint32_t nmr_osr_least_locals(const nmr_osr_frame *frame, bool receiver) {
    const uint32_t read = frame->locals.count > 0 ? frame->locals.items[0].index + 1 : 0;
    nmr_osr_layout layout = {read, receiver};
    while (layout.max_locals <= read + MAX_PARAMETER_SLOTS && !nmr_osr_layout_fits(frame, layout)) {
        layout.max_locals++;
    }
    return layout.max_locals;
}
