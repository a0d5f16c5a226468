/*
 * Finding where instructions start. HotSpot lays them end to end, so a linear sweep also finds the
 * blocks that nothing jumps to, provided that it steps over what C1 leaves for patching.
 */
#include <string.h>

#include "loader/read/code/code.h"

/*
 * A patch site is a jump to its stub, written over the start of an instruction that is not
 * finished. Before the stub lie a template of that instruction and a record that gives the sizes.
 */
enum {
    JUMP_SIZE = 5,
    JUMP_OPCODE = 0xe9,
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

/*
 * Text is in step from the start, and from each place that sound code jumps to. Since a jump may
 * lead back to a place that was passed over, the sweep is repeated; what is still in doubt after
 * this many stays a hole.
 */
enum {
    MOST_SWEEPS = 8,
    NEAR_BRANCH_SIZE = 6,
};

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

/* Bytes that are out of step all but never read as a near branch to the start of a row. */
static bool is_branch_to_row(const nmr_draft *draft, uint32_t offset) {
    nmr_instruction branch;
    if (draft->code[offset] != 0x0f || !decode_known(draft, offset, &branch) || !branch.direct ||
        branch.length != NEAR_BRANCH_SIZE) {
        return false;
    }
    const uint32_t target = nmr_draft_offset(draft, branch.target);
    return target != NMR_NO_OFFSET && (draft->marks[target] & NMR_BYTE_ROW) != 0;
}

static bool is_certain(const nmr_draft *draft, uint32_t offset) {
    const uint8_t marks = draft->marks[offset];
    if (draft->form != NMR_FORM_TEXT) {
        return (marks & NMR_BYTE_TARGET) != 0;
    }
    return (marks & NMR_BYTE_ROW) != 0 &&
           ((marks & NMR_BYTE_TARGET) != 0 || is_branch_to_row(draft, offset));
}

/* The next offset at which an instruction is sure to start. */
static uint32_t next_certain(const nmr_draft *draft, uint32_t offset) {
    do {
        offset++;
    } while (offset < draft->nmethod->info.code_size && !is_certain(draft, offset));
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

/* No compiler emits `add %al,(%rax)`. After a jump it is the rest of a site whose stub is lost. */
static bool is_rest_of_patch_site(const nmr_draft *draft, uint32_t offset) {
    return offset >= JUMP_SIZE && offset + 1 < draft->nmethod->stub_offset &&
           draft->lengths[offset - JUMP_SIZE] == JUMP_SIZE &&
           draft->code[offset - JUMP_SIZE] == JUMP_OPCODE && draft->code[offset] == 0 &&
           draft->code[offset + 1] == 0;
}

static uint32_t step_in_text(nmr_draft *draft, size_t *cursor, uint32_t offset) {
    const nmr_text_row *row = text_row_at(draft, cursor, offset);
    const uint32_t following = (uint32_t)*cursor + (row != NULL);
    const uint32_t next_row = following < draft->text_rows.count
                                  ? draft->text_rows.items[following].offset
                                  : draft->nmethod->info.code_size;
    if (row == NULL) {
        /* What precedes is a whole instruction unless a patch site ended inside it. */
        const bool inside_row =
            (draft->marks[offset] & NMR_BYTE_KNOWN) != 0 ||
            (*cursor > 0 && draft->text_rows.items[*cursor - 1].failure != NULL);
        return inside_row ? add_hole(draft, offset, next_certain(draft, offset), out_of_step)
                          : add_hole(draft, offset, next_row, missing);
    }
    if (row->failure != NULL) {
        return add_hole(draft, offset, row->loses_step ? next_certain(draft, offset) : next_row,
                        row->failure);
    }
    return is_rest_of_patch_site(draft, offset)
               ? add_hole(draft, offset, next_certain(draft, offset), patch_site)
               : take_instruction(draft, offset);
}

static uint32_t step(nmr_draft *draft, size_t *cursor, uint32_t offset) {
    if ((draft->marks[offset] & NMR_BYTE_PATCH) != 0) {
        uint32_t end = offset;
        while ((draft->marks[end] & NMR_BYTE_PATCH) != 0) {
            end++;
        }
        return add_hole(draft, offset, end, patch_record);
    }
    return draft->form == NMR_FORM_TEXT ? step_in_text(draft, cursor, offset)
                                        : take_instruction(draft, offset);
}

static void sweep(nmr_draft *draft) {
    nmr_nmethod *nmethod = draft->nmethod;
    size_t cursor = 0;
    nmethod->instructions.count = 0;
    nmethod->holes.count = 0;
    memset(draft->lengths, 0, nmethod->info.code_size);
    for (uint32_t offset = 0; offset < nmethod->info.code_size;) {
        offset = step(draft, &cursor, offset);
    }
}

/* Null checks and jump tables lead to code that no instruction names. */
static void mark_indirect_targets(nmr_draft *draft) {
    const nmr_nmethod *nmethod = draft->nmethod;
    for (size_t i = 0; i < nmethod->implicit_checks.count; i++) {
        const uint32_t target = nmethod->implicit_checks.items[i].target;
        if (target < nmethod->info.code_size) {
            draft->marks[target] |= NMR_BYTE_TARGET;
        }
    }
    for (size_t at = 0;
         nmethod->constants != NULL && at + sizeof(uint64_t) <= nmethod->constants_size;
         at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, nmethod->constants + at, sizeof(word));
        const uint32_t target = nmr_draft_offset(draft, word);
        if (target != NMR_NO_OFFSET && (draft->marks[target] & NMR_BYTE_ROW) != 0) {
            draft->marks[target] |= NMR_BYTE_TARGET;
        }
    }
}

static bool passed_over_target(const nmr_draft *draft) {
    const nmr_nmethod *nmethod = draft->nmethod;
    for (size_t i = 0; i < nmethod->holes.count; i++) {
        const nmr_hole *hole = &nmethod->holes.items[i];
        for (uint32_t j = 1; j < hole->size && hole->reason != patch_record; j++) {
            if (is_certain(draft, hole->offset + j)) {
                return true;
            }
        }
    }
    return false;
}

void nmr_find_instructions(nmr_draft *draft) {
    const bool is_text = draft->form == NMR_FORM_TEXT;
    draft->marks[draft->nmethod->stub_offset] |= NMR_BYTE_TARGET;
    if (is_text) {
        mark_indirect_targets(draft);
    }
    sweep(draft);
    for (uint32_t i = 1; is_text && i < MOST_SWEEPS && passed_over_target(draft); i++) {
        sweep(draft);
    }
}
