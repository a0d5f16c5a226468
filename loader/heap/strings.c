/* A java.lang.String as the object and array that the JVM lays out for it, and back. */
#include <string.h>

#include "loader/heap/heap.h"

enum {
    FIRST_JDK_WITH_CODER = 9,

    LATIN1 = 0,
    UTF16 = 1,
    HIGHEST_LATIN1 = 0xff,
    BYTE_BITS = 8,
};

static const char STRING_CLASS[] = "java.lang.String";

typedef struct string_layout {
    uint32_t value;
    uint32_t hash;
    uint32_t coder; /* 0 where the characters are a char[] */
} string_layout;

static uint32_t align(uint32_t offset, uint32_t size) {
    return (offset + size - 1) & ~(size - 1);
}

static string_layout layout_of(const nmr_image *image) {
    const int64_t jdk = image->profile.value[NMR_VM_JDK];
    const uint32_t first = image->layout.first_field;
    const uint32_t reference = image->layout.reference_size;
    const uint32_t hash_size = sizeof(int32_t);
    if (jdk >= NMR_FIRST_JDK_WITH_REFERENCES_LAST) {
        return (string_layout){align(first + 2 * hash_size, reference), first, first + hash_size};
    }
    const uint32_t value = align(first, reference);
    const uint32_t hash = value > first ? first : value + reference;
    const uint32_t end = value > first ? value + reference : hash + hash_size;
    return (string_layout){value, hash, jdk >= FIRST_JDK_WITH_CODER ? end : 0};
}

static void add_field(nmr_heap *heap, nmr_value *object, const char *name, uint32_t offset,
                      nmr_value content) {
    const nmr_value_field field = {name, true, offset,
                                   nmr_arena_copy(heap->arena, &content, 1, sizeof(content))};
    NMR_PUSH(heap->arena, object->fields, field);
}

static nmr_value primitive(nmr_type type, uint64_t bits) {
    return (nmr_value){.kind = NMR_VALUE_PRIMITIVE, .type = type, .bits = bits};
}

nmr_value *nmr_string_as_object(nmr_heap *heap, const nmr_value *string) {
    const string_layout layout = layout_of(heap->image);
    uint64_t coder = LATIN1;
    for (uint64_t i = 0; i < string->length; i++) {
        coder = string->chars[i] > HIGHEST_LATIN1 ? UTF16 : coder;
    }
    const bool bytes = layout.coder != 0;
    const uint64_t width = bytes ? coder + 1 : 1;
    nmr_value array = {
        .kind = NMR_VALUE_ARRAY,
        .type = bytes ? NMR_TYPE_BYTE : NMR_TYPE_CHAR,
        .class_name = bytes ? "byte[]" : "char[]",
        .length = string->length * width,
    };
    for (uint64_t i = 0; i < array.length; i++) {
        const uint64_t unit = (uint64_t)string->chars[i / width] >> (i % width * BYTE_BITS);
        NMR_PUSH(heap->arena, array.elements,
                 (nmr_value_element){i, nmr_type_extend(array.type, unit), NULL});
    }
    nmr_value *object = NMR_NEW(heap->arena, nmr_value);
    if (object == NULL) {
        return NULL;
    }
    *object =
        (nmr_value){.kind = NMR_VALUE_OBJECT, .class_name = STRING_CLASS, .label = string->label};
    add_field(heap, object, "value", layout.value, array);
    add_field(heap, object, "hash", layout.hash, primitive(NMR_TYPE_INT, 0));
    if (bytes) {
        add_field(heap, object, "coder", layout.coder, primitive(NMR_TYPE_BYTE, coder));
        add_field(heap, object, "hashIsZero", layout.coder + 1, primitive(NMR_TYPE_BOOLEAN, 0));
    }
    return heap->arena->failed ? NULL : object;
}

bool nmr_string_from_object(const nmr_heap *heap, nmr_arena *arena, const nmr_object *object,
                            nmr_value *string) {
    const string_layout layout = layout_of(heap->image);
    const uint32_t size = heap->image->layout.reference_size;
    if (object->klass == NULL || object->klass->name == NULL ||
        strcmp(object->klass->name, STRING_CLASS) != 0 ||
        (object->open && layout.coder != 0 &&
         nmr_heap_defined(heap, object->address + layout.coder, 1) == 0)) {
        return false;
    }
    const uint64_t bits = nmr_memory_load(heap->memory, object->address + layout.value, size);
    const nmr_object *array = nmr_heap_referent(heap, NMR_TYPE_REFERENCE, bits, size);
    if (array == NULL || array->kind != NMR_OBJECT_ARRAY || array->open ||
        array->element_type != (layout.coder != 0 ? NMR_TYPE_BYTE : NMR_TYPE_CHAR)) {
        return false;
    }
    const bool latin1 = layout.coder != 0 &&
                        nmr_memory_load(heap->memory, object->address + layout.coder, 1) == LATIN1;
    const uint32_t width = latin1 ? 1 : sizeof(uint16_t);
    const uint64_t length = array->length * array->element_size / width;
    uint16_t *chars = NMR_NEW_ARRAY(arena, uint16_t, length);
    for (uint64_t i = 0; chars != NULL && i < length; i++) {
        chars[i] = (uint16_t)nmr_memory_load(
            heap->memory, array->address + array->data_offset + i * width, width);
    }
    *string = (nmr_value){
        .kind = NMR_VALUE_STRING, .length = length, .chars = chars, .label = string->label};
    return chars != NULL;
}
