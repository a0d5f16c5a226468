/* Judges a reproduced fault: what was accessed, and the likely cause. */
#include "hooks/crash/inquiry.h"

enum {
    STACK_GUARD_REACH = 256 << 10, /* the guard zones, and a frame that steps over them */
    OBJECT_ALIGNMENT = 8,
};

static void conclude(nmr_inquiry *inquiry, nmr_crash_kind kind, const char *cause,
                     const char *advice) {
    inquiry->crash.kind = kind;
    NMR_SAY(inquiry, explanation, "Likely cause: %s.", cause);
    NMR_SAY(inquiry, advice, "%s", advice);
}

static const char *exclusion(nmr_inquiry *inquiry) {
    return inquiry->crash.method == NULL
               ? "running with -Xint"
               : NMR_TEXT(inquiry, "-XX:CompileCommand=exclude,%s", inquiry->crash.method);
}

static void say_range_check(nmr_inquiry *inquiry, const nmr_logged_object *array) {
    const nmr_term_guard *guard =
        nmr_guard_on_load(inquiry, array->address + inquiry->log.layout.first_field);
    if (guard != NULL) {
        NMR_SAY(inquiry, explanation,
                "The guard at %s compares with this array's length, yet did not stop the access.",
                nmr_pc_phrase(inquiry, guard->branch->address));
    } else if (inquiry->terms.from_entry) {
        NMR_SAY(inquiry, explanation,
                "No range check was found before the access: none of the guards on the way is "
                "seen to compare with this array's length.");
    }
}

/* A compiler that has proved an int index not negative does not extend its sign. */
static bool index_is_negative_int(const nmr_inquiry *inquiry, int64_t index, int64_t size) {
    const nmr_operand *operand = inquiry->operand;
    if (operand->index == NMR_NO_REGISTER || operand->scale != size || (int32_t)index >= 0) {
        return false;
    }
    const nmr_terms *terms = &inquiry->terms;
    const nmr_term *term = nmr_term_at(terms, terms->registers[operand->index]);
    return term->type != NMR_TYPE_LONG && term->bits > INT32_MAX && term->bits <= UINT32_MAX;
}

static bool describe_element(nmr_inquiry *inquiry, const nmr_logged_object *array,
                             nmr_crash_object *seen) {
    const nmr_layout *layout = &inquiry->log.layout;
    const nmr_type type = nmr_element_type(&inquiry->arena, array->class_name).type;
    const int64_t size = type == NMR_TYPE_REFERENCE ? layout->reference_size : nmr_type_size(type);
    if (size == 0) {
        return false;
    }
    const int64_t bytes =
        (int64_t)((uint64_t)seen->offset - nmr_array_data_offset(layout, (uint32_t)size));
    seen->has_index = true;
    seen->index = bytes / size - (bytes % size < 0);
    const bool outside = bytes < 0 || bytes > array->length * size - inquiry->access.size;
    const char *widened = "";
    if (index_is_negative_int(inquiry, seen->index, size)) {
        widened =
            NMR_TEXT(inquiry, " (as an int; the code uses it without its sign, as %" PRId64 ")",
                     seen->index);
        seen->index = (int32_t)seen->index;
    }
    NMR_SAY(inquiry, explanation, "It is a %s of %s at index %" PRId64 "%s, %s.",
            inquiry->access.write ? "write" : "read", nmr_object_phrase(inquiry, array),
            seen->index, widened, outside ? "out of bounds" : "within its bounds");
    if (outside) {
        say_range_check(inquiry, array);
    }
    return outside;
}

static void judge_object(nmr_inquiry *inquiry, const nmr_logged_object *object) {
    nmr_crash_object *seen = NMR_NEW(&inquiry->arena, nmr_crash_object);
    if (seen == NULL) {
        return;
    }
    const uint64_t offset = inquiry->access.address - object->address;
    const nmr_logged_field *field = nmr_field_at(object, offset);
    *seen = (nmr_crash_object){.address = object->address,
                               .class_name = object->class_name,
                               .length = object->length,
                               .offset = (int64_t)offset,
                               .field = field != NULL ? field->name : NULL};
    inquiry->crash.object = seen;
    bool outside = object->length >= 0 && describe_element(inquiry, object, seen);
    if (!seen->has_index) {
        outside = object->size != 0 ? offset >= object->size : offset > UINT32_MAX;
        NMR_SAY(inquiry, explanation, "It is an access to %s at offset %" PRId64 ", %s.",
                nmr_object_phrase(inquiry, object), seen->offset,
                field != NULL ? NMR_TEXT(inquiry, "the field %s", field->name)
                : outside     ? "outside the object"
                              : "where the log names no field");
    }
    if (outside) {
        conclude(inquiry, NMR_CRASH_OUT_OF_BOUNDS,
                 "an access out of bounds, either unchecked by design (Unsafe, an intrinsic) or "
                 "because the compiler dropped or moved its range check",
                 NMR_TEXT(inquiry,
                          "If the Java code uses no Unsafe here, suspect the compiler: "
                          "try %s, and a newer JDK.",
                          exclusion(inquiry)));
    } else {
        NMR_SAY(inquiry, unknown, "Why the memory of that object could not be accessed.");
    }
}

/* A loop hides where a value came from in the terms, but the analysis sees through it. */
static const char *traced_origin(nmr_inquiry *inquiry) {
    const nmr_site *site = inquiry->site;
    const nmr_site *load = site != NULL && site->memory != NULL && site->address.root != 0
                               ? nmr_def_load(inquiry->analysis, site->address.root)
                               : NULL;
    for (uint32_t i = 0; load != NULL && i < inquiry->terms.all.count; i++) {
        if (nmr_term_at(&inquiry->terms, i)->pc == load->instruction.address) {
            return nmr_term_phrase(inquiry, i);
        }
    }
    return NULL;
}

static void say_origin(nmr_inquiry *inquiry, nmr_crash_base from, const char *noun) {
    const nmr_term *narrow = nmr_term_at(&inquiry->terms, from.narrow);
    const char *origin = nmr_term_phrase(inquiry, from.narrow != 0 ? from.narrow : from.term);
    NMR_SAY(inquiry, explanation,
            "The access is at offset %" PRId64 " from the %s 0x%" PRIx64 "%s%s.",
            (int64_t)(inquiry->access.address - from.value), noun, from.value,
            from.narrow != 0 && narrow->known != 0
                ? NMR_TEXT(inquiry, " (compressed, 0x%" PRIx32 ")", (uint32_t)narrow->bits)
                : "",
            origin != NULL ? NMR_TEXT(inquiry, ", which is %s", origin) : "");
    const char *traced = origin == NULL ? traced_origin(inquiry) : NULL;
    if (traced != NULL) {
        NMR_SAY(inquiry, explanation, "The address is computed from what was loaded from %s.",
                traced);
    }
}

static void judge_null(nmr_inquiry *inquiry, nmr_crash_base from, bool reference) {
    const nmr_site *site = inquiry->site;
    const nmr_term_guard *guard =
        nmr_guard_on_term(inquiry, from.narrow != 0 ? from.narrow : from.term);
    say_origin(inquiry, from, reference ? "reference" : "pointer");
    if (site != NULL && nmr_implicit_check_at(inquiry->nmethod, site->offset) != NULL) {
        NMR_SAY(inquiry, explanation,
                "The instruction is an implicit null check, whose signal the JVM normally turns "
                "into a NullPointerException; another signal handler may have interfered.");
    } else if (guard == NULL && inquiry->terms.from_entry) {
        NMR_SAY(inquiry, explanation, "No null check of it was found among the guards on the way.");
    }
    conclude(inquiry, NMR_CRASH_NULL,
             reference ? "a null reference, used without a null check"
                       : "a null pointer: an off-heap address of 0, or a null reference used "
                         "without a null check",
             NMR_TEXT(inquiry,
                      "Look for Unsafe or a buffer with a null base or address, as after "
                      "a close. If there is none, suspect the compiler: try %s.",
                      exclusion(inquiry)));
}

static void judge_non_oop(nmr_inquiry *inquiry) {
    conclude(inquiry, NMR_CRASH_NON_OOP,
             "a non-oop: a stale or corrupt reference that points to no object. The damage was "
             "probably done earlier, by Unsafe, JNI, the collector or the compiler",
             "Run with -Xcheck:jni and -XX:+UnlockDiagnosticVMOptions -XX:+VerifyBeforeGC "
             "-XX:+VerifyAfterGC to catch the damage sooner, and try another collector.");
}

static void judge_reference(nmr_inquiry *inquiry, nmr_crash_base from) {
    const uint64_t offset = inquiry->access.address - from.value;
    say_origin(inquiry, from, "reference");
    if (offset < NMR_NULL_REACH || from.value % OBJECT_ALIGNMENT != 0 ||
        (inquiry->log.heap.end != 0 && !nmr_range_holds(inquiry->log.heap, from.value))) {
        judge_non_oop(inquiry);
        return;
    }
    NMR_SAY(inquiry, unknown, "The class and size of that object: the log does not describe it.");
    conclude(inquiry, NMR_CRASH_OUT_OF_BOUNDS,
             "an access out of bounds, far from the start of an object in the Java heap",
             NMR_TEXT(inquiry,
                      "If the Java code uses no Unsafe here, suspect the compiler: try %s.",
                      exclusion(inquiry)));
}

static void judge_native(nmr_inquiry *inquiry, nmr_crash_base from) {
    const nmr_crash_log *log = &inquiry->log;
    const nmr_term *term = nmr_term_at(&inquiry->terms, from.term);
    const bool overruns =
        nmr_is_accessible(log, from.value, false) == NMR_PRESENCE_YES &&
        nmr_mapping_at(log, from.value) != nmr_mapping_at(log, inquiry->crash.fault.address);
    const char *cause = "freed or unmapped native memory, or an overrun of an off-heap block";
    say_origin(inquiry, from, "pointer");
    if (term->type == NMR_TYPE_UNKNOWN) {
        NMR_SAY(inquiry, unknown,
                "Whether that pointer was meant as an off-heap address: it is taken for one, since "
                "nothing seen on the way uses it as a reference.");
    }
    if (inquiry->exception == NMR_EXCEPTION_NONCANONICAL) {
        cause = "a wild pointer, used as an address of native memory";
    } else if (log->signal.kind == NMR_SIGNAL_BUS) {
        cause = "native memory that is protected, or a mapped file that was truncated";
    } else if (overruns) {
        cause = "an overrun of native memory: the pointer is mapped, but the offset leads out of "
                "its mapping";
    } else if (nmr_is_accessible(log, inquiry->access.address, false) == NMR_PRESENCE_YES &&
               nmr_is_accessible(log, inquiry->access.address, true) == NMR_PRESENCE_NO) {
        cause = "a write to read-only native memory";
    }
    conclude(inquiry, NMR_CRASH_NATIVE_MEMORY, cause,
             "Find who owns this memory (a direct or mapped buffer, Unsafe, a native library), "
             "and whether it is freed, unmapped or resized while still in use.");
}

static void judge_access(nmr_inquiry *inquiry, uint32_t address) {
    const nmr_crash_log *log = &inquiry->log;
    const nmr_crash_base from = nmr_crash_find_base(inquiry, address);
    if (from.object != NULL) {
        judge_object(inquiry, from.object);
    } else if (from.class_holder != 0) {
        const nmr_term *term = nmr_term_at(&inquiry->terms, from.class_holder);
        NMR_SAY(inquiry, explanation,
                "The address comes from the class pointer in the header of an object%s.",
                term->known == NMR_WORD
                    ? NMR_TEXT(inquiry, " at 0x%" PRIx64 ", which is %s", term->bits,
                               nmr_address_phrase(inquiry, term->bits))
                    : "");
        judge_non_oop(inquiry);
    } else if (from.value == log->oop_base || from.value == 0 ||
               (!from.reference && from.value < NMR_NULL_REACH)) {
        judge_null(inquiry, from,
                   from.reference || (from.value == log->oop_base && from.value != 0));
    } else if (from.reference) {
        judge_reference(inquiry, from);
    } else {
        judge_native(inquiry, from);
    }
}

static bool overflows_stack(const nmr_inquiry *inquiry) {
    const nmr_crash_log *log = &inquiry->log;
    const bool by_rsp = inquiry->operand == NULL || inquiry->operand->base == NMR_RSP;
    const uint64_t from_reach = inquiry->crash.fault.address + STACK_GUARD_REACH - log->stack.start;
    return log->signal.kind == NMR_SIGNAL_STACK ||
           (by_rsp && log->stack.end != 0 && from_reach < 2 * (uint64_t)STACK_GUARD_REACH);
}

/* macOS raises SIGBUS for a page that is only reserved too, as the unused part of the heap is. */
static bool lacks_backing(const nmr_inquiry *inquiry) {
    const nmr_crash_log *log = &inquiry->log;
    return log->signal.kind == NMR_SIGNAL_BUS && inquiry->exception == NMR_EXCEPTION_PAGE &&
           !log->macos;
}

static void judge_memory(nmr_inquiry *inquiry, uint32_t address) {
    NMR_SAY(inquiry, explanation, "The address is %s.",
            nmr_address_phrase(inquiry, inquiry->crash.fault.address));
    if (inquiry->exception == NMR_EXCEPTION_MISALIGNED) {
        conclude(inquiry, NMR_CRASH_MISALIGNED, "a misaligned operand of an aligned vector access",
                 NMR_TEXT(inquiry, "Try -XX:-UseSuperWord, or %s.", exclusion(inquiry)));
    } else if (overflows_stack(inquiry)) {
        conclude(inquiry, NMR_CRASH_STACK_OVERFLOW,
                 "a stack overflow that the JVM could not turn into a StackOverflowError",
                 "Look for deep recursion, and try a larger -Xss.");
    } else if (lacks_backing(inquiry)) {
        conclude(inquiry, NMR_CRASH_MAPPED_FILE,
                 "mapped memory with nothing behind it: a file that was truncated or cannot be "
                 "read, or a full file system",
                 "Check whether the mapped file changed while in use, and the free space of its "
                 "file system.");
    } else {
        judge_access(inquiry, address);
    }
}

void nmr_crash_diagnose(nmr_inquiry *inquiry, uint32_t address) {
    const char *report = NMR_TEXT(inquiry, "Work around it with %s, and report it with this log.",
                                  exclusion(inquiry));
    if (!inquiry->crash.reproduced) {
        NMR_SAY(inquiry, unknown, "The cause: none is offered for a fault that is not reproduced.");
        if (inquiry->log.signal.kind == NMR_SIGNAL_ILLEGAL && inquiry->decoded) {
            NMR_SAY(inquiry, advice,
                    "The instruction is valid x86-64, so check that the CPU or virtual machine "
                    "has it; try a lower -XX:UseAVX.");
        }
    } else if (inquiry->access.size != 0) {
        judge_memory(inquiry, address);
    } else if (inquiry->exception == NMR_EXCEPTION_DIVIDE) {
        conclude(inquiry, NMR_CRASH_DIVISION,
                 "a division by zero or an overflowing one, which its check did not precede",
                 report);
    } else if (inquiry->decoded) {
        conclude(inquiry, NMR_CRASH_HALT,
                 "control reached a halt (ShouldNotReachHere), on a path that the compiler took "
                 "to be impossible",
                 report);
    } else {
        conclude(inquiry, NMR_CRASH_ILLEGAL_INSTRUCTION,
                 "bytes that are no instruction: the code was overwritten, or a jump went astray",
                 report);
    }
}
