/* The words for instructions, objects and values in the explanation of a crash. */
#include <string.h>

#include "hooks/crash/inquiry.h"

enum {
    MAX_DEPTH = 3,
};

const char *nmr_crash_text(const char *allocated) {
    return allocated != NULL ? allocated : "";
}

void nmr_crash_say(nmr_inquiry *inquiry, nmr_sentence_list *list, const char *sentence) {
    NMR_PUSH(&inquiry->arena, *list, sentence);
}

const char *nmr_pc_phrase(nmr_inquiry *inquiry, uint64_t pc) {
    const uint64_t code = inquiry->crash.code;
    return NMR_TEXT(inquiry, "%s0x%" PRIx64, code != 0 ? "+" : "", pc - code);
}

const char *nmr_crash_disassemble(nmr_inquiry *inquiry, uint64_t pc) {
    uint8_t bytes[NMR_MAX_INSTRUCTION_SIZE];
    char text[NMR_DISASSEMBLY_SIZE];
    const size_t size = nmr_crash_code(inquiry, pc, bytes);
    const bool valid =
        size > 0 && nmr_disassemble(inquiry->disassembler, bytes, size, pc, text) > 0;
    return NMR_TEXT(inquiry, "%s", valid ? text : "(bad)");
}

const char *nmr_object_phrase(nmr_inquiry *inquiry, const nmr_logged_object *object) {
    const char *name = object->class_name != NULL ? object->class_name : "object";
    const char *bracket = strchr(name, '[');
    if (bracket != NULL && object->length >= 0) {
        name = NMR_TEXT(inquiry, "%.*s[%" PRId64 "%s", (int)(bracket - name), name, object->length,
                        bracket + 1);
    }
    return NMR_TEXT(inquiry, "the %s at 0x%" PRIx64, name, object->address);
}

const nmr_logged_field *nmr_field_at(const nmr_logged_object *object, uint64_t offset) {
    for (size_t i = 0; i < object->fields.count; i++) {
        if (object->fields.items[i].offset == offset) {
            return &object->fields.items[i];
        }
    }
    return NULL;
}

static const char *phrase(nmr_inquiry *inquiry, uint32_t which, int depth);

static const nmr_logged_object *object_of(const nmr_inquiry *inquiry, const nmr_term *term) {
    return term->known == NMR_WORD ? nmr_object_at(&inquiry->log, term->bits) : NULL;
}

/* For a load through `array + index * size`; else NULL. */
static const char *element_phrase(nmr_inquiry *inquiry, const nmr_term *load,
                                  const nmr_term *indexed) {
    const nmr_term *address = nmr_term_at(&inquiry->terms, load->a);
    const nmr_logged_object *array = object_of(inquiry, nmr_term_at(&inquiry->terms, indexed->a));
    if (indexed->op != NMR_TERM_SUM || indexed->scale != load->size || array == NULL ||
        array->length < 0) {
        return NULL;
    }
    const uint64_t first = array->address + nmr_array_data_offset(&inquiry->log.layout, load->size);
    const int64_t index = (int64_t)(address->bits - first) / load->size;
    const char *name = nmr_object_phrase(inquiry, array);
    return address->known != NMR_WORD
               ? NMR_TEXT(inquiry, "an element of %s", name)
               : NMR_TEXT(inquiry, "element %" PRId64 "%s of %s", index,
                          index < 0 || index >= array->length ? ", out of bounds," : "", name);
}

static const char *load_phrase(nmr_inquiry *inquiry, const nmr_term *load, int depth) {
    const nmr_terms *terms = &inquiry->terms;
    const nmr_layout *layout = &inquiry->log.layout;
    int64_t offset;
    const uint32_t base = nmr_term_split(terms, load->a, &offset);
    const nmr_term *holder = nmr_term_at(terms, base);
    const nmr_logged_object *object = object_of(inquiry, holder);
    const char *class_name = object != NULL ? object->class_name : holder->class_name;
    const char *owner = object != NULL ? nmr_object_phrase(inquiry, object) : NULL;
    if (base == terms->registers[NMR_THREAD_REGISTER] && inquiry->crash.method != NULL) {
        return NMR_TEXT(inquiry, "thread offset %" PRId64, offset);
    }
    if (owner == NULL && holder->name == NULL && class_name != NULL) {
        owner = NMR_TEXT(inquiry, "a %s", class_name);
    }
    owner = owner != NULL ? owner : phrase(inquiry, base, depth + 1);
    if (owner == NULL) {
        const char *element = element_phrase(inquiry, load, holder);
        return element == NULL && holder->known == NMR_WORD && holder->op != NMR_TERM_CONSTANT
                   ? NMR_TEXT(inquiry, "offset %" PRId64 " of 0x%" PRIx64, offset, holder->bits)
                   : element;
    }
    const nmr_logged_field *field = object != NULL ? nmr_field_at(object, (uint64_t)offset) : NULL;
    if (field != NULL) {
        return NMR_TEXT(inquiry, "the field %s of %s", field->name, owner);
    }
    if (class_name != NULL && offset == layout->first_field && strchr(class_name, '[') != NULL) {
        return NMR_TEXT(inquiry, "the length of %s", owner);
    }
    if (class_name != NULL && offset == layout->klass_offset && load->size == layout->klass_size) {
        return NMR_TEXT(inquiry, "the class of %s", owner);
    }
    return NMR_TEXT(inquiry, "offset %" PRId64 " of %s", offset, owner);
}

static const char *phrase(nmr_inquiry *inquiry, uint32_t which, int depth) {
    const nmr_terms *terms = &inquiry->terms;
    const nmr_term *term = nmr_term_at(terms, nmr_term_strip(terms, which));
    const bool decodes = term->op == NMR_TERM_SUM && term->a == terms->heap_base &&
                         inquiry->log.compressed_oops && inquiry->crash.method != NULL;
    if (term->name != NULL || depth > MAX_DEPTH) {
        return term->name;
    }
    if (decodes) {
        return phrase(inquiry, term->b, depth + 1);
    }
    return term->op == NMR_TERM_LOAD ? load_phrase(inquiry, term, depth) : NULL;
}

const char *nmr_term_phrase(nmr_inquiry *inquiry, uint32_t term) {
    return phrase(inquiry, term, 0);
}
