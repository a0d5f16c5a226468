/*
 * Finding where instructions start. HotSpot lays them end to end, so a linear sweep also finds the
 * blocks that nothing jumps to, provided that it steps over what C1 leaves for patching.
 */
#include "loader/read/code/code.h"

/*
 * A patch site is a jump to its stub, written over the start of an instruction that is not
 * finished. Before the stub lie a template of that instruction and a record that gives the sizes.
 */
enum {
    JUMP_SIZE = 5,
    RECORD_SIZE = 5,
    RECORD_OPCODE = 0xb8,
    RECORD_BYTES_TO_SKIP = 3,
    RECORD_BYTES_TO_COPY = 4,
};

static const char missing[] = "the listing lacks these bytes";
static const char undecodable[] = "these bytes are no known x86-64 instruction";
static const char patch_site[] = "a C1 patch site, which the JVM fills in when it is first reached";
static const char patch_record[] = "the template and record of a C1 patch site";
static const char out_of_step[] = "the disassembler was out of step with the instructions here";

static bool decode_known(const nmr_draft *draft, uint32_t offset, nmr_instruction *instruction) {
    const nmr_nmethod_info *info = &draft->nmethod->info;
    uint32_t size = 0;
    while (size < NMR_MAX_INSTRUCTION_SIZE && offset + size < info->code_size &&
           (draft->marks[offset + size] & (NMR_BYTE_KNOWN | NMR_BYTE_PATCH)) == NMR_BYTE_KNOWN) {
        size++;
    }
    return size > 0 && nmr_decode(draft->code + offset, size, info->address + offset, instruction);
}

bool nmr_draft_instruction(const nmr_draft *draft, uint32_t offset, nmr_instruction *instruction) {
    const nmr_nmethod_info *info = &draft->nmethod->info;
    return offset < info->code_size && draft->lengths[offset] > 0 &&
           nmr_decode(draft->code + offset, draft->lengths[offset], info->address + offset,
                      instruction);
}

/* The stub calls the runtime and jumps back to its site. */
static bool is_patch_stub(const nmr_draft *draft, uint32_t stub, uint64_t site) {
    nmr_instruction call;
    nmr_instruction back;
    return draft->code[stub - RECORD_SIZE] == RECORD_OPCODE &&
           draft->code[stub - RECORD_SIZE + 1] == 0 && decode_known(draft, stub, &call) &&
           call.flow == NMR_FLOW_CALL && decode_known(draft, stub + call.length, &back) &&
           back.flow == NMR_FLOW_JUMP && back.direct && back.target == site;
}

/* The size of the patch site that this instruction begins, or 0. Marks the site's record. */
static uint32_t patch_site_size(nmr_draft *draft, uint32_t site, const nmr_instruction *jump) {
    if (jump->flow != NMR_FLOW_JUMP || !jump->direct || jump->length != JUMP_SIZE) {
        return 0;
    }
    const uint32_t stub = nmr_draft_offset(draft, jump->target);
    if (stub == NMR_NO_OFFSET || stub < site + JUMP_SIZE + RECORD_SIZE ||
        !is_patch_stub(draft, stub, jump->address)) {
        return 0;
    }
    const uint8_t *record = draft->code + stub - RECORD_SIZE;
    const uint32_t size = record[RECORD_BYTES_TO_COPY];
    const uint32_t before_stub = size + record[RECORD_BYTES_TO_SKIP];
    if (size < JUMP_SIZE || site + size + before_stub > stub) {
        return 0;
    }
    for (uint32_t offset = stub - before_stub; offset < stub; offset++) {
        draft->marks[offset] |= NMR_BYTE_PATCH;
    }
    return size;
}

static uint32_t add_hole(nmr_draft *draft, uint32_t begin, uint32_t end, const char *reason) {
    nmr_nmethod *nmethod = draft->nmethod;
    if (begin < end) {
        (void)NMR_PUSH(&nmethod->arena, nmethod->holes, (nmr_hole){begin, end - begin, reason});
    }
    return end;
}

/* The next offset at which an instruction is sure to start. */
static uint32_t next_certain(const nmr_draft *draft, uint32_t offset) {
    const uint32_t size = draft->nmethod->info.code_size;
    const uint8_t certain =
        draft->form == NMR_FORM_TEXT ? NMR_BYTE_TARGET | NMR_BYTE_ROW : NMR_BYTE_TARGET;
    do {
        offset++;
    } while (offset < size && (draft->marks[offset] & certain) != certain);
    return offset;
}

static const nmr_text_row *text_row_at(const nmr_draft *draft, size_t *cursor, uint32_t offset) {
    while (*cursor < draft->text_rows.count && draft->text_rows.items[*cursor].offset < offset) {
        *cursor += 1;
    }
    return *cursor < draft->text_rows.count && draft->text_rows.items[*cursor].offset == offset
               ? &draft->text_rows.items[*cursor]
               : NULL;
}

static bool covers_target(const nmr_draft *draft, uint32_t offset, uint32_t length) {
    for (uint32_t i = 1; i < length; i++) {
        if ((draft->marks[offset + i] & NMR_BYTE_TARGET) != 0) {
            return true;
        }
    }
    return false;
}

static bool is_cut_off(const nmr_draft *draft, uint32_t offset) {
    const uint32_t size = draft->nmethod->info.code_size;
    for (uint32_t i = offset; i < size && i < offset + NMR_MAX_INSTRUCTION_SIZE; i++) {
        if ((draft->marks[i] & NMR_BYTE_KNOWN) == 0) {
            return true;
        }
    }
    return false;
}

/* Takes the instruction at an offset, or makes a hole there. Returns where to go on. */
static uint32_t take_instruction(nmr_draft *draft, uint32_t offset) {
    nmr_nmethod *nmethod = draft->nmethod;
    nmr_instruction instruction;
    if (!decode_known(draft, offset, &instruction)) {
        return add_hole(draft, offset, next_certain(draft, offset),
                        is_cut_off(draft, offset) ? missing : undecodable);
    }
    if (covers_target(draft, offset, instruction.length)) {
        return add_hole(draft, offset, next_certain(draft, offset),
                        draft->form == NMR_FORM_TEXT ? out_of_step : undecodable);
    }
    draft->lengths[offset] = instruction.length;
    (void)NMR_PUSH(&nmethod->arena, nmethod->instructions, offset);
    const uint32_t target =
        instruction.direct ? nmr_draft_offset(draft, instruction.target) : NMR_NO_OFFSET;
    if (target != NMR_NO_OFFSET) {
        draft->marks[target] |= NMR_BYTE_TARGET;
    }
    const uint32_t end = offset + instruction.length;
    const uint32_t site_size = patch_site_size(draft, offset, &instruction);
    return site_size > 0 ? add_hole(draft, end, offset + site_size, patch_site) : end;
}

static uint32_t step(nmr_draft *draft, size_t *cursor, uint32_t offset) {
    const uint32_t size = draft->nmethod->info.code_size;
    if ((draft->marks[offset] & NMR_BYTE_PATCH) != 0) {
        uint32_t end = offset;
        while ((draft->marks[end] & NMR_BYTE_PATCH) != 0) {
            end++;
        }
        return add_hole(draft, offset, end, patch_record);
    }
    if (draft->form != NMR_FORM_TEXT) {
        return take_instruction(draft, offset);
    }
    const nmr_text_row *row = text_row_at(draft, cursor, offset);
    if (row == NULL) {
        return add_hole(draft, offset, next_certain(draft, offset),
                        (draft->marks[offset] & NMR_BYTE_KNOWN) != 0 ? out_of_step : missing);
    }
    if (row->failure == NULL) {
        return take_instruction(draft, offset);
    }
    return add_hole(draft, offset, *cursor + 1 < draft->text_rows.count ? row[1].offset : size,
                    row->failure);
}

void nmr_find_instructions(nmr_draft *draft) {
    const nmr_nmethod *nmethod = draft->nmethod;
    size_t cursor = 0;
    draft->marks[nmethod->stub_offset] |= NMR_BYTE_TARGET;
    for (uint32_t offset = 0; offset < nmethod->info.code_size;) {
        offset = step(draft, &cursor, offset);
    }
}
