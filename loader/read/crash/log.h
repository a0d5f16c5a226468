/* What a crash log (hs_err) states. Any part may be missing, since people cut logs short. */
#ifndef NMR_LOADER_READ_CRASH_LOG_H
#define NMR_LOADER_READ_CRASH_LOG_H

#include "base/arena.h"
#include "base/text.h"
#include "emu/cpu.h"
#include "loader/nmethod.h"
#include "loader/profile/profile.h"

/* Signals, and the Windows exceptions that stand for them. */
typedef enum nmr_signal {
    NMR_SIGNAL_NONE,
    NMR_SIGNAL_ACCESS,
    NMR_SIGNAL_BUS,
    NMR_SIGNAL_STACK,
    NMR_SIGNAL_DIVIDE,
    NMR_SIGNAL_ILLEGAL,
    NMR_SIGNAL_PRIVILEGED,
    NMR_SIGNAL_BREAKPOINT,
    NMR_SIGNAL_OTHER,
} nmr_signal;

typedef struct nmr_logged_signal {
    nmr_signal kind;
    const char *name; /* as printed */
    bool sent;        /* by a process, not by the CPU */
    bool has_pc;
    bool has_address;
    uint64_t pc;
    uint64_t address;
    nmr_presence writing;
} nmr_logged_signal;

typedef struct nmr_logged_frame {
    char type;          /* J compiled, j interpreted, v generated, V the VM, C native; 0 for none */
    const char *text;   /* all after the type */
    const char *method; /* pkg.Class::name, of a Java frame */
    nmr_compiler compiler;
    bool osr;
    int64_t id;    /* -1 when unknown */
    int32_t bci;   /* of an interpreted frame; else -1 */
    uint64_t code; /* where a compiled method starts; 0 when unknown */
} nmr_logged_frame;

typedef struct nmr_logged_field {
    const char *name;
    uint64_t offset;
    bool reference;
} nmr_logged_field;

/* An object that the note on a register or a stack slot describes. */
typedef struct nmr_logged_object {
    uint64_t address;
    uint64_t pointer;       /* the value that the note is about, which may point inside it */
    const char *class_name; /* NULL when unknown */
    int64_t length;         /* of an array; else -1 */
    uint64_t size;          /* of an instance; 0 when unknown */
    NMR_ARRAY(nmr_logged_field) fields;
} nmr_logged_object;

typedef struct nmr_range {
    uint64_t start;
    uint64_t end;
} nmr_range;

typedef struct nmr_mapping {
    nmr_range range;
    bool readable;
    bool writable;
    bool executable;
    const char *name; /* empty for anonymous memory */
} nmr_mapping;

/* Consecutive bytes of the process. */
typedef struct nmr_logged_bytes {
    uint64_t address;
    NMR_ARRAY(uint8_t) bytes;
} nmr_logged_bytes;

typedef struct nmr_crash_log {
    const char *file;
    nmr_text text; /* the lines around the crash, in which its listings are */
    nmr_logged_signal signal;
    const char *failure; /* the VM's own words for an internal error or a lack of memory */
    const char *detail;
    const char *thread; /* its kind and name */
    const char *compile_task;
    nmr_logged_frame top;
    NMR_ARRAY(nmr_logged_frame) frames; /* the Java frames, innermost first */

    nmr_cpu cpu;
    uint32_t known_gprs; /* one bit a register */
    uint32_t known_xmms;
    nmr_logged_bytes stack_words;
    nmr_logged_bytes instructions;
    NMR_ARRAY(nmr_logged_object) objects;

    nmr_range heap; /* each is empty when unknown */
    nmr_range stack;
    NMR_ARRAY(nmr_range) free_regions;
    NMR_ARRAY(nmr_mapping) mappings; /* in order of address; only Linux prints them */
    uint64_t jdk;                    /* 0 when unknown */
    uint64_t oop_base;
    uint32_t oop_shift;
    nmr_layout layout;

    bool out_of_memory;
    bool has_rip;
    bool windows;
    bool macos;
    bool compressed_oops;
    bool states_vm;       /* otherwise the layout is the default one */
    bool states_oop_mode; /* otherwise the base and shift follow from where the heap lies */
    bool mappings_ended;  /* the list is whole */
} nmr_crash_log;

/* Reads the first crash of a file, or of standard input for "-". All is allocated in the arena. */
bool nmr_crash_log_read(nmr_crash_log *log, nmr_arena *arena, const char *path, nmr_error *error);

/* Copies bytes if all of them are there. */
bool nmr_logged_bytes_get(const nmr_logged_bytes *from, uint64_t address, void *bytes, size_t size);

static inline bool nmr_range_holds(nmr_range range, uint64_t address) {
    return address >= range.start && address < range.end;
}

#endif
