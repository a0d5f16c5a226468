/* The steps from OptoAssembly to an nmethod, and what the form of the text says about its JVM. */
#include "loader/read/opto/assembly.h"
#include "loader/read/opto/opto.h"
#include "loader/read/scan.h"

/* Where the code goes when no size table says: an address like those of a code cache. */
static const uint64_t spare_address = 0x00007f0040000000;

/* The first that shows is taken. */
static const struct {
    const char *mark;
    const char *jdk;
} jdk_marks[] = {
    {" ndd", "25"},
    {"compressed klass ptr, shifted", "25"},
    {"wrapper for: C2 Runtime", "25"},
    {"(C2 runtime)", "25"},
    {"CompiledICData", "23"},
    {"=#null", "21"},
    {"#safepoint_stub", "17"},
    {"out( ", "14"},
    {"poll_offset[r15_thread]", "11"},
    {"debug_id=", "9"},
    {"narrowoop: precise klass", "7"},
    {"- klass: {other class}", "7"},
    {"decode_heap_oop_not_null rscratch1", "7"},
    {"OopMap{", "8"},
};

static void imply_jdk(nmr_draft *draft) {
    for (size_t i = 0; i < NMR_COUNT(jdk_marks); i++) {
        if (nmr_contains(draft->opto, jdk_marks[i].mark)) {
            const nmr_vm_fact fact = {"jdk", jdk_marks[i].jdk, "the form of the OptoAssembly"};
            (void)NMR_PUSH(&draft->nmethod->arena, draft->nmethod->vm_facts, fact);
            return;
        }
    }
}

void nmr_assemble_opto(nmr_draft *draft) {
    static void (*const steps[])(nmr_opto_assembly *) = {
        nmr_opto_cut_nodes,
        nmr_opto_describe_method,
        nmr_opto_lower,
        nmr_opto_link,
        nmr_opto_resolve_symbols,
        nmr_opto_read_safepoints,
        nmr_opto_rename_registers,
        nmr_opto_lay_out,
        nmr_opto_annotate,
    };
    nmr_nmethod *nmethod = draft->nmethod;
    nmr_opto_assembly assembly = {.draft = draft, .scratch = &draft->scratch};
    if (nmethod->info.address == 0) {
        nmethod->info.address = spare_address;
    }
    draft->scratch.failed |= !nmr_encoder_open(&assembly.encoder, &draft->scratch);
    for (size_t i = 0; i < NMR_COUNT(steps) && !draft->scratch.failed && !nmethod->arena.failed;
         i++) {
        steps[i](&assembly);
    }
    nmr_encoder_close(&assembly.encoder);
    if (draft->facts.jdk == 0) {
        imply_jdk(draft);
    }
}
