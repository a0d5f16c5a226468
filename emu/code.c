/* The table of decoded code. */
#include "emu/code.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "emu/backing.h"

/* The index of the first range that ends after the address. */
static size_t first_range_after(const nmr_code *code, uint64_t address) {
    size_t low = 0;
    size_t high = code->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const nmr_code_range *range = &code->ranges.items[middle];
        if (range->address + range->size <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool nmr_code_overlaps(const nmr_code *code, uint64_t address, uint64_t size) {
    size_t index = first_range_after(code, address);
    return index < code->ranges.count && code->ranges.items[index].address < address + size;
}

bool nmr_code_add(nmr_code *code, nmr_memory *memory, uint64_t address, const uint8_t *bytes,
                  size_t size, const uint8_t *marks, nmr_error *error) {
    if (size == 0) {
        return true;
    }
    if (address >= NMR_ADDRESS_LIMIT || size > NMR_ADDRESS_LIMIT - address) {
        return nmr_fail(error, NMR_ERROR_INPUT,
                        "the code at 0x%" PRIx64 " lies beyond the 47-bit address space", address);
    }
    if (nmr_code_overlaps(code, address, size)) {
        return nmr_fail(error, NMR_ERROR_INPUT, "the code at 0x%" PRIx64 " overlaps other code",
                        address);
    }
    size_t index = first_range_after(code, address);
    nmr_code_range range = {
        .address = address,
        .size = size,
        .bytes = nmr_memory_pin(memory, address, bytes, size),
        .marks = marks,
        .decoded = calloc(size, sizeof(nmr_decoded *)),
    };
    if (range.bytes == NULL || range.decoded == NULL ||
        !NMR_PUSH(&code->arena, code->ranges, range)) {
        free(range.decoded);
        return nmr_fail_memory(error);
    }
    nmr_code_range *place = &code->ranges.items[index];
    memmove(place + 1, place, (code->ranges.count - 1 - index) * sizeof(range));
    *place = range;
    return true;
}

void nmr_code_free(nmr_code *code) {
    for (size_t i = 0; i < code->ranges.count; i++) {
        free(code->ranges.items[i].decoded);
    }
    nmr_arena_free(&code->arena);
}

static nmr_decoded *decode_one(nmr_code *code, const nmr_code_range *range, size_t offset) {
    nmr_decoded *decoded = NMR_NEW(&code->arena, nmr_decoded);
    if (decoded == NULL) {
        return NULL;
    }
    nmr_instruction *instruction = &decoded->instruction;
    decoded->mark = range->marks == NULL ? NULL : &range->marks[offset];
    decoded->valid = nmr_decode(range->bytes + offset, range->size - offset,
                                range->address + offset, instruction);
    decoded->form = decoded->valid ? nmr_form_of(instruction) : NULL;
    decoded->accesses_memory = decoded->form != NULL && (decoded->form->declare != NULL ||
                                                         nmr_memory_operand(instruction) != NULL);
    return decoded;
}

/* Decodes the straight line from an offset. It enters the table only once its barrier is known. */
static nmr_decoded *decode_line(nmr_code *code, const nmr_code_range *range, size_t offset) {
    nmr_decoded *first = NULL;
    nmr_decoded **link = &first;
    uint64_t barrier = range->address + range->size;
    for (size_t at = offset; at < range->size;) {
        if (range->decoded[at] != NULL) {
            *link = range->decoded[at];
            barrier = range->decoded[at]->barrier;
            break;
        }
        nmr_decoded *decoded = decode_one(code, range, at);
        if (decoded == NULL) {
            return NULL;
        }
        *link = decoded;
        link = &decoded->next;
        if (decoded->form == NULL || decoded->instruction.flow != NMR_FLOW_NEXT) {
            bool is_safe = decoded->form != NULL || decoded->instruction.flow == NMR_FLOW_HALT;
            barrier = is_safe ? NMR_NO_BARRIER : range->address + at;
            break;
        }
        at += decoded->instruction.length;
    }
    for (nmr_decoded *it = first; it != NULL && range->decoded[offset] == NULL; it = it->next) {
        it->barrier = barrier;
        range->decoded[offset] = it;
        offset += it->next == NULL ? 0 : it->instruction.length;
    }
    return first;
}

nmr_decoded *nmr_code_at(nmr_code *code, uint64_t address) {
    size_t index = first_range_after(code, address);
    if (index == code->ranges.count || address < code->ranges.items[index].address) {
        return NULL;
    }
    const nmr_code_range *range = &code->ranges.items[index];
    size_t offset = address - range->address;
    return range->decoded[offset] != NULL ? range->decoded[offset]
                                          : decode_line(code, range, offset);
}

static bool is_open(nmr_code *code, uint64_t address) {
    const nmr_decoded *decoded = nmr_code_at(code, address);
    return decoded != NULL && decoded->barrier == NMR_NO_BARRIER;
}

/* Only a yes is remembered: code may yet be added where there is none. */
bool nmr_code_is_open_after(nmr_code *code, nmr_decoded *transfer) {
    const nmr_instruction *instruction = &transfer->instruction;
    if (!transfer->leads_to_open_code) {
        transfer->leads_to_open_code = is_open(code, instruction->target) &&
                                       (instruction->flow == NMR_FLOW_JUMP ||
                                        is_open(code, instruction->address + instruction->length));
    }
    return transfer->leads_to_open_code;
}
