/* What varies between JVMs, and where each setting came from. */
#ifndef NMR_LOADER_PROFILE_PROFILE_H
#define NMR_LOADER_PROFILE_PROFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "loader/nmethod.h"
#include "nmreplay/error.h"
#include "nmreplay/inspect.h"

typedef enum nmr_vm_key {
    NMR_VM_JDK,
    NMR_VM_OS,
    NMR_VM_TRAP_NUMBERING,
    NMR_VM_COMPRESSED_OOPS,
    NMR_VM_OOP_BASE,
    NMR_VM_OOP_SHIFT,
    NMR_VM_COMPACT_HEADERS,
    NMR_VM_COMPRESSED_CLASS_POINTERS,
    NMR_VM_KLASS_BASE,
    NMR_VM_KLASS_SHIFT,
    NMR_VM_GC,
    NMR_VM_COLOURED_POINTERS,
    NMR_VM_GOOD_COLOUR,
    NMR_VM_STORE_BUFFER_INDEX,
    NMR_VM_GENERATIONAL, /* of Shenandoah */
    NMR_VM_CARD_BASE,
    NMR_VM_CARD_SHIFT,
    NMR_VM_REGION_SHIFT,
    NMR_VM_COLLECTION_SET,
    NMR_VM_YOUNG_CARD,
    NMR_VM_STRIP_MINING, /* LoopStripMiningIter; 0 when counted loops do not poll */
    NMR_VM_ENTRY_BARRIER_VALUE,
    /* Offsets in the thread. One that is left at its default is not used by the code. */
    NMR_VM_ENTRY_BARRIER,
    NMR_VM_POLL_WORD,
    NMR_VM_POLL_PAGE,
    NMR_VM_SAVED_EXCEPTION_PC,
    NMR_VM_TLAB_TOP,
    NMR_VM_TLAB_END,
    NMR_VM_SATB_ACTIVE,
    NMR_VM_SATB_INDEX,
    NMR_VM_SATB_BUFFER,
    NMR_VM_CARD_INDEX,
    NMR_VM_CARD_BUFFER,
    NMR_VM_CARD_TABLE,
    NMR_VM_GC_STATE,
    NMR_VM_BAD_MASK,
    NMR_VM_STORE_BUFFER,
    NMR_VM_GOOD_COLOUR_FIELD,
    NMR_VM_LOCK_STACK_TOP,
    NMR_VM_KEY_COUNT,
    NMR_VM_FIRST_THREAD_OFFSET = NMR_VM_ENTRY_BARRIER,
} nmr_vm_key;

typedef enum nmr_os {
    NMR_OS_LINUX,
    NMR_OS_WINDOWS,
} nmr_os;

typedef enum nmr_gc {
    NMR_GC_G1,
    NMR_GC_SERIAL,
    NMR_GC_PARALLEL,
    NMR_GC_CMS,
    NMR_GC_SHENANDOAH,
    NMR_GC_Z,
} nmr_gc;

enum {
    NMR_THREAD_SIZE = 0x4000, /* more than any JavaThread */
    NMR_FIRST_JDK_WITH_METASPACE = 8,
    NMR_FIRST_JDK_WITH_REFERENCES_LAST = 15, /* among the fields of an object */
    NMR_FIRST_JDK_WITH_COMPACT_HEADERS = 24,
    NMR_COMPACT_KLASS_SHIFT = 42, /* in the mark word */
    NMR_UNLOCKED_MARK = 1,
    NMR_CLEAN_CARD = 0xff,
};

/* The user's word that one class extends or implements another. */
typedef struct nmr_subtype {
    const char *sub;
    const char *super;
} nmr_subtype;

typedef struct nmr_profile {
    nmr_arena *arena;
    int64_t value[NMR_VM_KEY_COUNT];
    nmr_source source[NMR_VM_KEY_COUNT];
    const char *evidence[NMR_VM_KEY_COUNT];
    bool gc_shown;
    const char *rival_gc; /* the collector whose barrier the code has, where another is pinned */
    NMR_ARRAY(nmr_subtype) subtypes;
} nmr_profile;

/* The offsets in an object that follow from a profile. */
typedef struct nmr_layout {
    uint32_t klass_offset;
    uint32_t klass_size;  /* 0 when the class is in the mark word */
    uint32_t first_field; /* also the offset of an array's length */
    uint32_t reference_size;
    bool aligns_elements; /* to 8 bytes, whatever their size */
} nmr_layout;

/* Starts from the defaults, the "key=value" pins and what the input states. */
bool nmr_profile_start(nmr_profile *profile, nmr_arena *arena, const nmr_nmethod *nmethod,
                       const char *const *pins, size_t pin_count, nmr_error *error);

/* Parses "Sub:Super". */
bool nmr_subtype_parse(nmr_arena *arena, const char *text, nmr_subtype *subtype, nmr_error *error);

/* Takes effect only where the setting is still a default, so the first evidence stands. */
void nmr_profile_infer(nmr_profile *profile, nmr_vm_key key, int64_t value, const char *evidence);

bool nmr_profile_knows(const nmr_profile *profile, nmr_vm_key key);

/* The settings that apply, as text. NULL when memory is short. */
const nmr_setting *nmr_profile_settings(const nmr_profile *profile, size_t *count);
const char *nmr_vm_key_name(nmr_vm_key key);

nmr_layout nmr_profile_layout(const nmr_profile *profile);
uint32_t nmr_array_data_offset(const nmr_layout *layout, uint32_t element_size);

#endif
