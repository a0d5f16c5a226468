/* Recovering entry points, the receiver and the signature, where a listing has left them out. */
#include <string.h>

#include "loader/read/code/code.h"
#include "loader/read/listing/names.h"

enum {
    /* Instructions in the longest inline cache check, which decodes a narrow class. */
    LONGEST_CACHE_CHECK = 10,
    FIRST_PROFILED_TIER = 2,
    LAST_PROFILED_TIER = 3,
    C2_TIER = 4,
};

static bool is_gpr(const nmr_operand *operand, nmr_gpr gpr) {
    return operand->kind == NMR_OPERAND_GPR && operand->reg == gpr;
}

static bool is_on(const nmr_instruction *instruction, ZydisMnemonic mnemonic, nmr_gpr gpr) {
    return instruction->mnemonic == mnemonic && is_gpr(&instruction->operands[0], gpr);
}

static bool is_stack_bang(const nmr_instruction *instruction) {
    const nmr_operand *target = &instruction->operands[0];
    return instruction->mnemonic == ZYDIS_MNEMONIC_MOV && target->kind == NMR_OPERAND_MEMORY &&
           target->base == NMR_RSP && target->value < 0 &&
           is_gpr(&instruction->operands[1], NMR_RAX);
}

static uint32_t skip_nops(const nmr_draft *draft, uint32_t offset) {
    nmr_instruction instruction;
    while (nmr_draft_instruction(draft, offset, &instruction) &&
           instruction.mnemonic == ZYDIS_MNEMONIC_NOP) {
        offset += instruction.length;
    }
    return offset;
}

/* Where the inline cache check at an offset ends, or NMR_NO_OFFSET if none is there. */
static uint32_t cache_check_end(const nmr_draft *draft, uint32_t offset) {
    bool compared = false;
    nmr_instruction instruction;
    for (int i = 0; i < LONGEST_CACHE_CHECK && nmr_draft_instruction(draft, offset, &instruction) &&
                    (instruction.gprs_read >> NMR_RSP & 1) == 0;
         i++) {
        offset += instruction.length;
        compared |=
            instruction.mnemonic == ZYDIS_MNEMONIC_CMP && (instruction.gprs_read >> NMR_RAX & 1);
        if (instruction.direct && nmr_draft_offset(draft, instruction.target) == NMR_NO_OFFSET) {
            return compared ? offset : NMR_NO_OFFSET;
        }
    }
    return NMR_NO_OFFSET;
}

static void find_method_entries(nmr_draft *draft) {
    nmr_nmethod *nmethod = draft->nmethod;
    const uint32_t first = skip_nops(draft, 0);
    const uint32_t check_end = cache_check_end(draft, first);
    nmr_instruction instruction;
    const bool builds_frame =
        nmr_draft_instruction(draft, first, &instruction) && is_stack_bang(&instruction);
    if (nmethod->verified_entry == NMR_NO_OFFSET && !builds_frame &&
        (draft->lengths[0] == 0 || (draft->lacks_start && check_end == NMR_NO_OFFSET))) {
        nmethod->gaps.lacks_entry = true;
        nmethod->verified_entry =
            nmethod->instructions.count > 0 ? nmethod->instructions.items[0] : 0;
        return;
    }
    if (nmethod->verified_entry == NMR_NO_OFFSET) {
        const uint32_t entry = check_end != NMR_NO_OFFSET ? skip_nops(draft, check_end) : 0;
        nmethod->verified_entry = entry < nmethod->info.code_size ? entry : 0;
    }
    if (nmethod->unverified_entry == nmethod->verified_entry) {
        nmethod->unverified_entry = NMR_NO_OFFSET;
    } else if (nmethod->unverified_entry == NMR_NO_OFFSET && first < nmethod->verified_entry &&
               draft->lengths[first] > 0 && (!draft->lacks_start || check_end != NMR_NO_OFFSET)) {
        nmethod->unverified_entry = first;
    }
}

/* The wrapper of a static method passes its class in place of a receiver. */
static bool names_object(const nmr_nmethod *nmethod) {
    for (size_t i = 0; i < nmethod->relocations.count; i++) {
        if (nmethod->relocations.items[i].kind == NMR_RELOCATION_OOP) {
            return true;
        }
    }
    return false;
}

/* Native wrappers may check the cache of a static method, and C2's OSR code never checks it. */
static void find_receiver(nmr_draft *draft) {
    nmr_nmethod *nmethod = draft->nmethod;
    const nmr_nmethod_info *info = &nmethod->info;
    if (nmethod->receiver != NMR_PRESENCE_UNKNOWN || draft->lengths[0] == 0 ||
        nmethod->gaps.lacks_entry) {
        return;
    }
    if (info->compiler == NMR_COMPILER_NATIVE) {
        nmethod->receiver = names_object(nmethod) ? NMR_PRESENCE_NO : NMR_PRESENCE_YES;
    } else if (nmethod->unverified_entry != NMR_NO_OFFSET) {
        nmethod->receiver = NMR_PRESENCE_YES;
    } else if ((!info->osr || info->compiler == NMR_COMPILER_C1) &&
               (!draft->is_excerpt || info->signature != NULL)) {
        nmethod->receiver = NMR_PRESENCE_NO;
    }
}

/* C1 builds the frame a second time at its OSR entry: stack bangs, then `push rbp`. */
static uint32_t second_prologue(const nmr_draft *draft) {
    const nmr_nmethod *nmethod = draft->nmethod;
    uint32_t bangs = NMR_NO_OFFSET;
    bool seen_first = false;
    for (size_t i = 0; i < nmethod->instructions.count; i++) {
        const uint32_t offset = nmethod->instructions.items[i];
        nmr_instruction instruction;
        if (!nmr_draft_instruction(draft, offset, &instruction)) {
            break;
        }
        if (is_stack_bang(&instruction)) {
            bangs = bangs == NMR_NO_OFFSET ? offset : bangs;
            continue;
        }
        if (bangs != NMR_NO_OFFSET && is_on(&instruction, ZYDIS_MNEMONIC_PUSH, NMR_RBP)) {
            if (seen_first) {
                return bangs;
            }
            seen_first = true;
        }
        bangs = NMR_NO_OFFSET;
    }
    return NMR_NO_OFFSET;
}

/* C2 puts a breakpoint where the ordinary entry would be: an int3, or a call near or far. */
static uint32_t after_breakpoint(const nmr_draft *draft) {
    uint32_t offset = skip_nops(draft, draft->nmethod->verified_entry);
    nmr_instruction instruction;
    if (nmr_draft_instruction(draft, offset, &instruction) &&
        is_on(&instruction, ZYDIS_MNEMONIC_MOV, NMR_R10)) {
        offset += instruction.length;
    }
    if (!nmr_draft_instruction(draft, offset, &instruction) ||
        (instruction.flow != NMR_FLOW_CALL && instruction.flow != NMR_FLOW_HALT)) {
        return NMR_NO_OFFSET;
    }
    offset = skip_nops(draft, offset + instruction.length);
    return draft->lengths[offset] > 0 ? offset : NMR_NO_OFFSET;
}

static uint32_t osr_entry(const nmr_draft *draft) {
    switch (draft->nmethod->info.compiler) {
    case NMR_COMPILER_C1:
        return second_prologue(draft);
    case NMR_COMPILER_C2:
        return after_breakpoint(draft);
    default:
        return draft->nmethod->verified_entry;
    }
}

/* With no header to say so, an OSR entry that is found shows that the nmethod has one. */
static void detect_osr(nmr_draft *draft) {
    nmr_nmethod_info *info = &draft->nmethod->info;
    if (info->compiler == NMR_COMPILER_C1) {
        info->osr |= second_prologue(draft) != NMR_NO_OFFSET;
    } else if (info->compiler == NMR_COMPILER_C2 || info->compiler == NMR_COMPILER_UNKNOWN) {
        nmr_instruction first;
        if (nmr_draft_instruction(draft, after_breakpoint(draft), &first) &&
            (is_stack_bang(&first) || (first.gprs_written >> NMR_RSP & 1) != 0)) {
            info->osr = true;
            info->compiler = NMR_COMPILER_C2;
            info->tier = C2_TIER;
        }
    }
}

/* The deopt handler begins by taking its own address, with a call or as an immediate. */
static bool takes_own_address(const nmr_instruction *instruction) {
    if (instruction->flow == NMR_FLOW_CALL) {
        return instruction->direct &&
               instruction->target == instruction->address + instruction->length;
    }
    return instruction->operand_count == 2 && instruction->operands[1].kind != NMR_OPERAND_GPR &&
           (uint64_t)instruction->operands[1].value == instruction->address;
}

/* The stub code is static call stubs, then the exception handler, then the deopt handler. */
static void find_handlers(nmr_draft *draft) {
    nmr_nmethod *nmethod = draft->nmethod;
    bool in_static_stub = false;
    nmr_instruction instruction;
    for (uint32_t offset = nmethod->stub_offset;
         offset != nmethod->deopt_handler && nmr_draft_instruction(draft, offset, &instruction);
         offset += instruction.length) {
        const nmr_relocation *relocation = nmr_relocation_at(nmethod, offset);
        if (takes_own_address(&instruction)) {
            if (nmethod->deopt_handler == NMR_NO_OFFSET) {
                nmethod->deopt_handler = offset;
            }
            return;
        }
        if (relocation != NULL && relocation->name != NULL &&
            strstr(relocation->name, "Deopt") != NULL) {
            return;
        }
        if (instruction.direct && !in_static_stub && nmethod->exception_handler == NMR_NO_OFFSET) {
            nmethod->exception_handler = offset;
        }
        in_static_stub = is_on(&instruction, ZYDIS_MNEMONIC_MOV, NMR_RBX);
    }
}

/*
 * Profiled code counts its own invocation before anything that it inlines, so the first method that
 * it names is itself, unless a filler has hidden a constant before that.
 */
static void find_signature(nmr_draft *draft) {
    nmr_nmethod *nmethod = draft->nmethod;
    for (size_t i = 0; i < nmethod->relocations.count; i++) {
        const nmr_relocation *relocation = &nmethod->relocations.items[i];
        nmr_instruction instruction;
        nmr_printed_method method;
        if (relocation->kind == NMR_RELOCATION_OTHER &&
            relocation->offset >= nmethod->verified_entry &&
            nmr_draft_instruction(draft, relocation->offset, &instruction) &&
            instruction.mnemonic == ZYDIS_MNEMONIC_MOV) {
            return;
        }
        if (relocation->kind == NMR_RELOCATION_METADATA && relocation->name != NULL &&
            nmr_parse_method(nmr_text_of(relocation->name), &method)) {
            const char *holder = nmr_java_class_name(&draft->scratch, method.holder);
            nmr_text own = nmr_text_of(nmethod->info.method);
            if (holder != NULL && nmr_text_take(&own, holder) && nmr_text_take(&own, "::") &&
                own.length == method.name.length &&
                memcmp(own.data, method.name.data, own.length) == 0) {
                nmethod->info.signature = nmr_text_copy(&nmethod->arena, method.signature);
            }
            return;
        }
    }
}

void nmr_find_entries(nmr_draft *draft) {
    nmr_nmethod *nmethod = draft->nmethod;
    const nmr_nmethod_info *info = &nmethod->info;
    find_method_entries(draft);
    if (draft->is_excerpt && !nmethod->gaps.lacks_entry) {
        detect_osr(draft);
    }
    find_receiver(draft);
    if (info->osr && !nmethod->gaps.lacks_entry) {
        nmethod->osr_entry = osr_entry(draft);
    }
    if (info->compiler != NMR_COMPILER_NATIVE) {
        find_handlers(draft);
    }
    if (info->signature == NULL && info->complete && info->tier >= FIRST_PROFILED_TIER &&
        info->tier <= LAST_PROFILED_TIER) {
        find_signature(draft);
    }
}
