/* The string instructions. Each executor does one element, and the machine repeats it. */
#include "base/arena.h"
#include "emu/forms/operand.h"

static void advance_pointers(const nmr_execution *execution) {
    nmr_cpu *cpu = execution->cpu;
    for (size_t i = 0; i < execution->instruction->operand_count; i++) {
        const nmr_operand *operand = &execution->instruction->operands[i];
        uint64_t size = operand->size;
        cpu->gpr[operand->base] += (cpu->rflags & NMR_FLAG_DIRECTION) != 0 ? 0 - size : size;
    }
}

static void store(const nmr_execution *execution) {
    nmr_write_scalar(execution, 0, execution->cpu->gpr[NMR_RAX]);
    advance_pointers(execution);
}

static void copy(const nmr_execution *execution) {
    nmr_write_scalar(execution, 0, nmr_read_scalar(execution, 1));
    advance_pointers(execution);
}

static void scan(const nmr_execution *execution) {
    nmr_cpu *cpu = execution->cpu;
    uint32_t bits = 8U * execution->instruction->operands[0].size;
    nmr_set_status(cpu, nmr_compare_flags(cpu->gpr[NMR_RAX], nmr_read_scalar(execution, 0), bits));
    advance_pointers(execution);
}

static const nmr_form FORMS[] = {
    {ZYDIS_MNEMONIC_STOSB, .operands = {NMR_M8}, store, .traits = NMR_TRAIT_STRING},
    {ZYDIS_MNEMONIC_STOSW, .operands = {NMR_M16}, store, .traits = NMR_TRAIT_STRING},
    {ZYDIS_MNEMONIC_STOSD, .operands = {NMR_M32}, store, .traits = NMR_TRAIT_STRING},
    {ZYDIS_MNEMONIC_STOSQ, .operands = {NMR_M64}, store, .traits = NMR_TRAIT_STRING},
    {ZYDIS_MNEMONIC_MOVSB, .operands = {NMR_M8, NMR_M8}, copy, .traits = NMR_TRAIT_STRING},
    {ZYDIS_MNEMONIC_MOVSW, .operands = {NMR_M16, NMR_M16}, copy, .traits = NMR_TRAIT_STRING},
    {ZYDIS_MNEMONIC_MOVSD, .operands = {NMR_M32, NMR_M32}, copy, .traits = NMR_TRAIT_STRING},
    {ZYDIS_MNEMONIC_MOVSQ, .operands = {NMR_M64, NMR_M64}, copy, .traits = NMR_TRAIT_STRING},
    {ZYDIS_MNEMONIC_SCASB, .operands = {NMR_M8}, scan, .traits = NMR_TRAIT_STRING},
    {ZYDIS_MNEMONIC_SCASW, .operands = {NMR_M16}, scan, .traits = NMR_TRAIT_STRING},
    {ZYDIS_MNEMONIC_SCASD, .operands = {NMR_M32}, scan, .traits = NMR_TRAIT_STRING},
    {ZYDIS_MNEMONIC_SCASQ, .operands = {NMR_M64}, scan, .traits = NMR_TRAIT_STRING},
};

const nmr_form_family nmr_string_forms = {"string", FORMS, NMR_COUNT(FORMS)};
