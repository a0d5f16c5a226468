/* Runs the steps of inference, and works out the JDK and its trap numbering. */
#include "loader/profile/infer.h"

#include <string.h>

#include "loader/profile/traps.h"

enum {
    JDK_GLOBAL_POLL = 8,
    JDK_THREAD_POLL = 11,
    JDK_POLL_WORD = 17,
    JDK_ENTRY_BARRIERS = 21,
    JDK_INLINE_CACHE_DATA = 25,
};

void nmr_infer_at(nmr_profile *profile, nmr_vm_key key, int64_t value, const nmr_site *site) {
    if (!nmr_profile_knows(profile, key) || (key == NMR_VM_GC && !profile->gc_shown)) {
        nmr_profile_infer(profile, key, value,
                          nmr_arena_format(profile->arena, "+0x%x", site->offset));
    }
}

bool nmr_compared_constant(const nmr_analysis *analysis, const nmr_site *site, uint32_t *def,
                           int64_t *constant) {
    if (!nmr_site_compares(site)) {
        return false;
    }
    const bool test = site->instruction.mnemonic == ZYDIS_MNEMONIC_TEST;
    for (size_t i = 0; i < NMR_COUNT(site->operands); i++) {
        const uint32_t other = site->operands[1 - i];
        *def = site->operands[i];
        *constant = 0;
        if (test ? other == *def
                 : other == analysis->entry_defs[NMR_HEAP_BASE_REGISTER] ||
                       nmr_def_constant(analysis, other, constant)) {
            return true;
        }
    }
    return false;
}

/* The oldest JDK that could have emitted an instruction, where it tells; else 0. */
static int64_t jdk_shown_by(const nmr_profile *profile, const nmr_analysis *analysis,
                            const nmr_site *site) {
    const int64_t gc = profile->value[NMR_VM_GC];
    if (site->memory != NULL && site->address.root == analysis->entry_defs[NMR_RAX]) {
        return JDK_INLINE_CACHE_DATA;
    }
    if (site->stub != NULL && site->stub->kind == NMR_STUB_ENTRY_BARRIER && gc != NMR_GC_Z &&
        gc != NMR_GC_SHENANDOAH) {
        return JDK_ENTRY_BARRIERS;
    }
    switch (site->poll) {
    case NMR_POLL_THREAD_WORD:
        return JDK_POLL_WORD;
    case NMR_POLL_THREAD_PAGE:
        /* Graal kept this return poll after the JVM's own compilers had changed theirs. */
        return site->poll_at_return && analysis->nmethod->info.compiler != NMR_COMPILER_JVMCI
                   ? JDK_THREAD_POLL
                   : 0;
    case NMR_POLL_GLOBAL_PAGE:
        return JDK_GLOBAL_POLL;
    default:
        return 0;
    }
}

/* The form of a dump does not tell 17 from 21, nor those from older ones, but the code does. */
static void infer_jdk(nmr_profile *profile, const nmr_analysis *analysis) {
    const nmr_site *newest = NULL;
    int64_t jdk = 0;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const int64_t shown = jdk_shown_by(profile, analysis, &analysis->sites.items[i]);
        if (shown > jdk) {
            jdk = shown;
            newest = &analysis->sites.items[i];
        }
    }
    if (newest == NULL) {
        return;
    }
    if (profile->source[NMR_VM_JDK] == NMR_SOURCE_INFERRED &&
        profile->value[NMR_VM_JDK] == JDK_POLL_WORD && jdk <= JDK_ENTRY_BARRIERS &&
        jdk != JDK_POLL_WORD) {
        profile->source[NMR_VM_JDK] = NMR_SOURCE_DEFAULT;
    }
    nmr_infer_at(profile, NMR_VM_JDK, jdk, newest);
}

static bool agrees_with_notes(const nmr_analysis *analysis, int64_t numbering) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    for (size_t i = 0; i < nmethod->trap_notes.count; i++) {
        const nmr_trap_note *note = &nmethod->trap_notes.items[i];
        const nmr_site *call = nmr_site_at(analysis, note->offset);
        int64_t request = 0;
        if (call != NULL && nmr_def_constant(analysis, call->arguments[0], &request)) {
            /* A build with JVMCI prints a longer form of some names. */
            const char *reason = nmr_trap_reason(numbering, (int32_t)request);
            if (strncmp(note->reason, reason, strlen(reason)) != 0) {
                return false;
            }
        }
    }
    return true;
}

static void infer_trap_numbering(nmr_profile *profile, const nmr_analysis *analysis) {
    const int64_t usual = nmr_trap_numbering(profile->value[NMR_VM_JDK]);
    if (profile->source[NMR_VM_JDK] != NMR_SOURCE_GIVEN && !agrees_with_notes(analysis, usual)) {
        for (int64_t other = nmr_next_trap_numbering(0); other != 0;
             other = nmr_next_trap_numbering(other)) {
            if (agrees_with_notes(analysis, other)) {
                nmr_profile_infer(profile, NMR_VM_TRAP_NUMBERING, other, "the printed reasons");
            }
        }
    }
    if (nmr_profile_knows(profile, NMR_VM_JDK)) {
        nmr_profile_infer(profile, NMR_VM_TRAP_NUMBERING, usual, "the JDK");
    }
}

void nmr_infer_profile(nmr_profile *profile, nmr_analysis *analysis) {
    nmr_infer_thread(profile, analysis);
    nmr_infer_colours(profile, analysis);
    nmr_infer_collector(profile, analysis);
    nmr_infer_load_barriers(profile, analysis);
    infer_jdk(profile, analysis);
    infer_trap_numbering(profile, analysis);
    nmr_infer_headers(profile, analysis);
    if (profile->value[NMR_VM_JDK] < NMR_FIRST_JDK_WITH_METASPACE) {
        nmr_infer_permgen_classes(profile, analysis);
    } else {
        nmr_infer_oops(profile, analysis);
    }
}
