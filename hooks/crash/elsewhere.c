/* Tells where a JVM crashed, and what to try when that is not in compiled code. */
#include <string.h>

#include "hooks/crash/inquiry.h"

static const struct {
    const char *name;
    const char *where; /* completes "The crash is not in compiled Java code: " */
    const char *advice;
} PLACES[] = {
    [NMR_CRASH_IN_COMPILED_CODE] = {.name = "compiled"},
    [NMR_CRASH_IN_STUB] = {"stub", "it is in a stub that the JVM generated",
                           "A stub trusts its caller, so look at what the Java frame below it "
                           "passes: addresses, offsets and lengths."},
    [NMR_CRASH_IN_INTERPRETER] = {"interpreter", "it is in the interpreter",
                                  "The interpreter checks its accesses, so look for earlier damage "
                                  "by Unsafe or JNI: run with -Xcheck:jni."},
    [NMR_CRASH_IN_NATIVE_CODE] = {"native", "it is in native code",
                                  "Check what the Java frames pass to that library, run with "
                                  "-Xcheck:jni, or open the core dump in a native debugger."},
    [NMR_CRASH_IN_COMPILER] = {"compiler", "it is in a JIT compiler thread",
                               "Report it to the JDK's vendor with the replay_pid*.log that the "
                               "JVM wrote beside this log, and try a newer JDK."},
    [NMR_CRASH_IN_COLLECTOR] = {"gc", "it is in a thread of the garbage collector",
                                "The heap was probably damaged earlier: run with -Xcheck:jni and "
                                "-XX:+UnlockDiagnosticVMOptions -XX:+VerifyBeforeGC, or try "
                                "another collector."},
    [NMR_CRASH_IN_VM] = {"vm", "it is in the JVM's own native code",
                         "If Unsafe or JNI called it, check their arguments and run with "
                         "-Xcheck:jni. Otherwise try a newer JDK, and report it with this log."},
    [NMR_CRASH_OUT_OF_MEMORY] = {"out_of_memory", "the JVM ran out of memory",
                                 "Check the memory and swap of the host or container, -Xmx and the "
                                 "number of threads; -XX:NativeMemoryTracking=summary shows what "
                                 "the JVM takes."},
    [NMR_CRASH_INTERNAL_ERROR] = {"internal_error", "the JVM stopped itself on an internal error",
                                  "Search the JDK's bug database for that message, and try a "
                                  "newer JDK."},
    [NMR_CRASH_PLACE_UNKNOWN] = {"unknown", NULL,
                                 "Give the whole hs_err_pid*.log, or open the core dump in a "
                                 "native debugger."},
};

static const char *const COLLECTOR_THREADS[] = {
    "GCTaskThread", "ConcurrentGCThread", "GC Thread",   "GC task",
    "\"G1 ",        "\"ZWorker",          "\"Shenandoah"};

const char *nmr_crash_place_name(nmr_crash_place place) {
    return PLACES[place].name;
}

static nmr_crash_place place_of(const nmr_inquiry *inquiry) {
    const nmr_crash_log *log = &inquiry->log;
    const char *thread = nmr_crash_text(log->thread);
    if (log->out_of_memory) {
        return NMR_CRASH_OUT_OF_MEMORY;
    }
    if (inquiry->crash.method != NULL) {
        return NMR_CRASH_IN_COMPILED_CODE;
    }
    if (log->compile_task != NULL || strstr(thread, "CompilerThre") != NULL) {
        return NMR_CRASH_IN_COMPILER;
    }
    if (log->failure != NULL) {
        return NMR_CRASH_INTERNAL_ERROR;
    }
    for (size_t i = 0; i < NMR_COUNT(COLLECTOR_THREADS); i++) {
        if (strstr(thread, COLLECTOR_THREADS[i]) != NULL) {
            return NMR_CRASH_IN_COLLECTOR;
        }
    }
    switch (log->top.type) {
    case 'j':
        return NMR_CRASH_IN_INTERPRETER;
    case 'v':
        return strstr(log->top.text, "Interpreter") != NULL ? NMR_CRASH_IN_INTERPRETER
                                                            : NMR_CRASH_IN_STUB;
    case 'V':
        return NMR_CRASH_IN_VM;
    case 'C':
        return strchr(log->top.text, '[') != NULL ? NMR_CRASH_IN_NATIVE_CODE
                                                  : NMR_CRASH_PLACE_UNKNOWN;
    default:
        return NMR_CRASH_PLACE_UNKNOWN;
    }
}

static void say_place(nmr_inquiry *inquiry) {
    const nmr_crash_log *log = &inquiry->log;
    const char *where = PLACES[inquiry->crash.place].where;
    const char *detail = log->failure != NULL ? log->failure : log->top.text;
    const nmr_logged_signal *signal = &log->signal;
    if (where != NULL) {
        NMR_SAY(inquiry, explanation, "The crash is not in compiled Java code: %s%s.", where,
                detail != NULL ? NMR_TEXT(inquiry, " (%s)", detail) : "");
    } else if (signal->has_pc && signal->has_address && signal->pc == signal->address) {
        NMR_SAY(inquiry, explanation,
                "The crash is not in compiled Java code: control jumped to 0x%" PRIx64
                ", where there is no code, as after a call through a bad pointer or into an "
                "unloaded native library.",
                signal->pc);
    } else {
        NMR_SAY(inquiry, explanation,
                "The log names no compiled Java method and no library at the pc; it may be in "
                "native code that was generated or unloaded.");
    }
}

void nmr_crash_elsewhere(nmr_inquiry *inquiry) {
    const nmr_crash_log *log = &inquiry->log;
    const nmr_crash_place place = place_of(inquiry);
    inquiry->crash.place = place;
    if (place == NMR_CRASH_IN_COMPILED_CODE) {
        return;
    }
    say_place(inquiry);
    if (log->detail != NULL) {
        NMR_SAY(inquiry, explanation, "The JVM says: %s", log->detail);
    }
    if (strstr(nmr_crash_text(log->detail), "DEBUG MESSAGE") != NULL) {
        NMR_SAY(inquiry, explanation,
                "Generated code calls this stop on a path that was taken to be impossible, so "
                "suspect the compiled code of the innermost Java frame, and try excluding it.");
    }
    if (log->compile_task != NULL) {
        NMR_SAY(inquiry, explanation, "It was compiling %s.", log->compile_task);
        NMR_SAY(inquiry, advice, "Work around it with -XX:CompileCommand=exclude,%s.",
                log->compile_task);
    }
    if (log->frames.count > 0) {
        NMR_SAY(inquiry, explanation, "The innermost Java frame is %s.",
                log->frames.items[0].method);
    }
    if (log->signal.sent) {
        NMR_SAY(inquiry, explanation, "The signal was sent by a process; nothing faulted.");
    } else if (place > NMR_CRASH_IN_INTERPRETER && log->signal.has_address &&
               log->signal.kind == NMR_SIGNAL_ACCESS) {
        NMR_SAY(inquiry, explanation, "The address that it reports, 0x%" PRIx64 ", is %s.",
                log->signal.address,
                log->signal.address == (log->windows ? UINT64_MAX : 0)
                    ? "also what a wild, non-canonical pointer gives"
                    : nmr_address_phrase(inquiry, log->signal.address));
    }
    NMR_SAY(inquiry, advice, "%s",
            log->signal.sent ? "Find the process that sent it." : PLACES[place].advice);
}
