/* Sources, write masks and fault suppression, which all vector forms share. */
#include "emu/vector/lanes.h"

static size_t place_of(const nmr_execution *execution, size_t position) {
    return position > 0 && nmr_omits_first_source(execution->form, execution->instruction)
               ? position - 1
               : position;
}

const nmr_operand *nmr_operand_at(const nmr_execution *execution, size_t position) {
    return &execution->instruction->operands[place_of(execution, position)];
}

nmr_vector nmr_source(const nmr_execution *execution, size_t position) {
    const nmr_instruction *instruction = execution->instruction;
    size_t place = place_of(execution, position);
    const nmr_operand *operand = &instruction->operands[place];
    nmr_vector value = nmr_read_vector(execution, place);
    if (instruction->broadcast && operand->kind == NMR_OPERAND_MEMORY) {
        for (size_t at = operand->size; at < instruction->vector_size; at += operand->size) {
            memcpy(&value.u8[at], value.u8, operand->size);
        }
    }
    return value;
}

uint64_t nmr_sign_bits(const nmr_execution *execution, size_t position) {
    size_t size = execution->form->element;
    nmr_vector value = nmr_source(execution, position);
    uint64_t signs = 0;
    for (size_t end = NMR_VECTOR_SIZE; end > 0; end -= size) {
        signs = signs << 1 | value.u8[end - 1] >> 7;
    }
    return signs;
}

uint8_t nmr_immediate(const nmr_execution *execution) {
    const nmr_instruction *instruction = execution->instruction;
    return (uint8_t)instruction->operands[instruction->operand_count - 1].value;
}

uint32_t nmr_source_element(const nmr_form *form) {
    return form->source_element != 0 ? form->source_element : form->element;
}

uint32_t nmr_lane_count(const nmr_execution *execution) {
    const nmr_form *form = execution->form;
    const nmr_operand *destination = &execution->instruction->operands[0];
    if ((form->traits & NMR_TRAIT_SCALAR) != 0 || form->element == 0) {
        return 1;
    }
    uint32_t widest = form->source_element > form->element ? form->source_element : form->element;
    uint32_t count = execution->instruction->vector_size / widest;
    uint32_t room = destination->size / form->element;
    bool has_lanes = destination->kind == NMR_OPERAND_VECTOR ||
                     (destination->kind == NMR_OPERAND_MEMORY && destination->index_size == 0);
    return has_lanes && room < count ? room : count;
}

uint64_t nmr_active_lanes(const nmr_execution *execution) {
    uint8_t mask = execution->instruction->write_mask;
    return (mask == 0 ? UINT64_MAX : execution->cpu->mask[mask]) &
           nmr_low_bits(nmr_lane_count(execution));
}

void nmr_store_lanes(const nmr_execution *execution, const nmr_vector *value, uint64_t lanes) {
    uint64_t address = nmr_operand_address(&execution->instruction->operands[0], execution->cpu);
    size_t size = execution->form->element;
    for (size_t at = 0; lanes != 0; at += size, lanes >>= 1) {
        if ((lanes & 1) != 0) {
            nmr_memory_write(execution->memory, address + at, &value->u8[at], size);
        }
    }
}

void nmr_write_result(const nmr_execution *execution, const nmr_vector *value) {
    const nmr_instruction *instruction = execution->instruction;
    if (instruction->write_mask == 0) {
        nmr_write_vector(execution, 0, value);
        return;
    }
    uint64_t active = nmr_active_lanes(execution);
    if (instruction->operands[0].kind == NMR_OPERAND_MEMORY) {
        nmr_store_lanes(execution, value, active);
        return;
    }
    uint32_t size = execution->form->element;
    nmr_vector kept = instruction->zeroing ? (nmr_vector){{0}} : nmr_read_vector(execution, 0);
    nmr_vector result = *value;
    for (uint32_t i = nmr_lane_count(execution); i-- > 0;) {
        if ((active >> i & 1) == 0) {
            nmr_set_lane(&result, size, i, nmr_lane(&kept, size, i));
        }
    }
    nmr_write_vector(execution, 0, &result);
}

void nmr_write_mask_result(const nmr_execution *execution, uint64_t lanes) {
    execution->cpu->mask[execution->instruction->operands[0].reg] =
        lanes & nmr_active_lanes(execution);
}

void nmr_declare_lanes(const nmr_execution *execution, nmr_accesses *accesses, uint32_t size,
                       uint64_t lanes) {
    const nmr_operand *memory = nmr_memory_operand(execution->instruction);
    if (memory == NULL) {
        return;
    }
    uint64_t address = nmr_operand_address(memory, execution->cpu);
    for (bool in_run = false; lanes != 0; in_run = (lanes & 1) != 0, lanes >>= 1, address += size) {
        if ((lanes & 1) != 0 && in_run) {
            accesses->items[accesses->count - 1].size += size;
        } else if ((lanes & 1) != 0) {
            accesses->items[accesses->count++] = (nmr_access){
                .address = address,
                .size = size,
                .read = !memory->written,
                .write = memory->written,
                .operand = memory,
            };
        }
    }
}

void nmr_declare_masked(const nmr_execution *execution, nmr_accesses *accesses) {
    const nmr_operand *memory = nmr_memory_operand(execution->instruction);
    if (!memory->written && !execution->instruction->suppresses_faults) {
        nmr_declare_operands(execution, accesses);
        return;
    }
    uint32_t size =
        memory->written ? execution->form->element : nmr_source_element(execution->form);
    uint32_t count = memory->size > size ? memory->size / size : 1;
    /* A lane of a broadcast is read when any of its copies is selected. */
    uint64_t active = nmr_active_lanes(execution);
    uint64_t lanes = 0;
    for (uint32_t first = 0; first < NMR_VECTOR_SIZE; first += count) {
        lanes |= (active >> first) & nmr_low_bits(count);
    }
    nmr_declare_lanes(execution, accesses, size, lanes);
}

void nmr_binary_lanes(const nmr_execution *execution) {
    uint32_t size = execution->form->element;
    nmr_vector result = nmr_source(execution, 1);
    nmr_vector right = nmr_source(execution, 2);
    for (uint32_t i = nmr_lane_count(execution); i-- > 0;) {
        nmr_set_lane(&result, size, i,
                     execution->form->operation(nmr_lane(&result, size, i),
                                                nmr_lane(&right, size, i), 8 * size));
    }
    nmr_write_result(execution, &result);
}

void nmr_unary_lanes(const nmr_execution *execution) {
    const nmr_form *form = execution->form;
    const nmr_instruction *instruction = execution->instruction;
    bool has_immediate =
        instruction->operands[instruction->operand_count - 1].kind == NMR_OPERAND_IMMEDIATE;
    uint8_t right = has_immediate ? nmr_immediate(execution) : 0;
    bool scalar = (form->traits & NMR_TRAIT_SCALAR) != 0;
    nmr_vector source = nmr_source(execution, scalar ? 2 : 1);
    nmr_vector result = scalar ? nmr_source(execution, 1) : (nmr_vector){{0}};
    for (uint32_t i = nmr_lane_count(execution); i-- > 0;) {
        uint64_t lane = nmr_lane(&source, nmr_source_element(form), i);
        nmr_set_lane(&result, form->element, i, form->operation(lane, right, 8U * form->element));
    }
    nmr_write_result(execution, &result);
}
