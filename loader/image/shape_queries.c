/* What shapes and instructions say about the type of a slot. */
#include <Zydis/Zydis.h>

#include "loader/image/shapes.h"

const nmr_shape *nmr_shape_of(const nmr_shapes *shapes, const nmr_analysis *analysis,
                              uint32_t def) {
    return shapes->of_root[nmr_root_of(analysis, nmr_def_strip(analysis, def))];
}

const nmr_shape_slot *nmr_shape_slot_at(const nmr_shape *shape, uint32_t offset, uint32_t size) {
    for (size_t i = 0; shape != NULL && i < shape->slots.count; i++) {
        const nmr_shape_slot *slot = &shape->slots.items[i];
        if (slot->offset == offset && (size == 0 || slot->size == size)) {
            return slot;
        }
    }
    return NULL;
}

nmr_type nmr_shape_type(const nmr_shape *content, uint32_t size, const nmr_layout *layout) {
    if (content != NULL && (content->holds & NMR_HOLDS_OBJECT) != 0 &&
        size == layout->reference_size) {
        return NMR_TYPE_REFERENCE;
    }
    if (content != NULL && nmr_type_size(content->declared.type) == size) {
        return content->declared.type;
    }
    switch (size) {
    case sizeof(int8_t):
        return NMR_TYPE_BYTE;
    case sizeof(int16_t):
        return NMR_TYPE_SHORT;
    case sizeof(int32_t):
        return NMR_TYPE_INT;
    default:
        return NMR_TYPE_LONG;
    }
}

nmr_type nmr_access_type(const nmr_analysis *analysis, const nmr_site *site) {
    const ZydisMnemonic mnemonic = site->instruction.mnemonic;
    const uint32_t size = site->memory->size;
    if (mnemonic == ZYDIS_MNEMONIC_MOVZX && size == sizeof(uint16_t)) {
        return NMR_TYPE_CHAR;
    }
    /* C1 moves a volatile long as it does a double, but on to a general register or from one. */
    const uint32_t moved = site->loaded != 0 ? site->loaded : site->stored;
    if ((site->instruction.vectors_read | site->instruction.vectors_written) == 0 ||
        (analysis->nmethod->info.compiler != NMR_COMPILER_C2 && moved != 0 &&
         nmr_def_of(analysis, moved)->in_gpr)) {
        return NMR_TYPE_UNKNOWN;
    }
    /* A conversion names the type of its source before the 2. */
    nmr_text name = nmr_text_of(ZydisMnemonicGetString(mnemonic));
    if (nmr_text_find(name, "cvt") != NMR_NOT_FOUND) {
        name = nmr_text_head(name, nmr_text_find(name, "2"));
    }
    if (nmr_text_starts_with(name, "p") || nmr_text_starts_with(name, "vp")) {
        return NMR_TYPE_UNKNOWN;
    }
    if (nmr_text_ends_with(name, "ss") && size == sizeof(float)) {
        return NMR_TYPE_FLOAT;
    }
    return nmr_text_ends_with(name, "sd") && size == sizeof(double) ? NMR_TYPE_DOUBLE
                                                                    : NMR_TYPE_UNKNOWN;
}
