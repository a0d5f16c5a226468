/* Saying why an input gave no code that can be replayed, and what to do about it. */
#include "loader/read/refusal/refusal.h"

#include <stdio.h>

#include "base/error.h"
#include "loader/read/scan.h"
#include "loader/read/source/shapes.h"

enum {
    /* Random bytes have twice as many zeros as this. */
    MOST_BYTES_PER_ZERO = 512,
};

#define PRINT_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"

static const char advice[] =
    "To print the code of a method, run JDK 13 or later with\n"
    "  " PRINT_FLAGS " -XX:CompileCommand=print,Class::method\n"
    "or with -XX:+PrintAssembly in place of the last flag for every method. The method must run\n"
    "often enough to be compiled; -Xbatch makes the JVM wait for that.";

static const char *const causes[NMR_SIGN_COUNT] = {
    [NMR_SIGN_CRASH_LOG] = "this crash log holds no listing of an nmethod: only recent JVMs add "
                           "them, and only for compiled frames on the crashing thread's stack. "
                           "`nmreplay crash` explains what the log does hold",
    [NMR_SIGN_NO_ADDRESSES] = "the addresses of these instructions were cut off or shortened, and "
                              "only they give lengths and the targets of jumps",
    [NMR_SIGN_NO_DISASSEMBLER] = "the JVM printed no code, since it could not load hsdis, which "
                                 "JDK 12 and older need",
    [NMR_SIGN_HEADER] = "the log names compiled methods but holds none of their code, which JDK 12 "
                        "and older print only with hsdis",
    [NMR_SIGN_LOCKED_OPTION] = "the JVM rejected an option, and printed no code",
    [NMR_SIGN_OTHER_JVM] = "this comes from OpenJ9, and only HotSpot's code can be replayed",
    [NMR_SIGN_COMMAND] = "the JVM was asked to print a method but printed no code: the pattern "
                         "matched nothing, or the method was inlined or never compiled",
    [NMR_SIGN_COMPILATIONS] = "this log records compilations, but the JVM printed no code",
    [NMR_SIGN_TEXT] = "no nmethod found",
};

/* What a line begins with, in the patterns of nmr_begins_like, and what it must also hold. */
static const struct {
    const char *start;
    const char *part;
    nmr_sign sign;
} marks[] = {
    {"# A fatal error has been detected", "", NMR_SIGN_CRASH_LOG},
    {"# There is insufficient memory", "", NMR_SIGN_CRASH_LOG},
    {"# Problematic frame:", "", NMR_SIGN_CRASH_LOG},
    {"sub ", "rsp", NMR_SIGN_NO_ADDRESSES},
    {"push ", "rbp", NMR_SIGN_NO_ADDRESSES},
    {"...\a: ", "rsp", NMR_SIGN_NO_ADDRESSES},
    {"9x...\a: ", "rsp", NMR_SIGN_NO_ADDRESSES},
    {"9x\a...\a: ", "rsp", NMR_SIGN_NO_ADDRESSES},
    {"Could not load hsdis", "", NMR_SIGN_NO_DISASSEMBLER},
    {"Compiled method (", "", NMR_SIGN_HEADER},
    {"Decoding compiled method", "", NMR_SIGN_HEADER},
    {"Compiled from \"", "", NMR_SIGN_BYTECODE},
    {"minor version: 9", "", NMR_SIGN_BYTECODE},
    {"// class version 9", "", NMR_SIGN_BYTECODE},
    {"// access flags 0x", "", NMR_SIGN_BYTECODE},
    {"stack=9, locals=", "", NMR_SIGN_BYTECODE},
    {"9: aload_", "", NMR_SIGN_BYTECODE},
    {"9: iload_", "", NMR_SIGN_BYTECODE},
    {"9: invoke", "#", NMR_SIGN_BYTECODE},
    {"9 aload_", "", NMR_SIGN_BYTECODE},
    {"9 iload_", "", NMR_SIGN_BYTECODE},
    {"ALOAD 9", "", NMR_SIGN_BYTECODE},
    {"ILOAD 9", "", NMR_SIGN_BYTECODE},
    {"Error: VM option '", "", NMR_SIGN_LOCKED_OPTION},
    {"Unrecognized VM option", "", NMR_SIGN_LOCKED_OPTION},
    {"Eclipse OpenJ9 VM", "", NMR_SIGN_OTHER_JVM},
    {"CompileCommand: print", "", NMR_SIGN_COMMAND},
    {"CompilerOracle: print", "", NMR_SIGN_COMMAND},
    {"<hotspot_log ", "", NMR_SIGN_COMPILATIONS},
    {"<task_queued ", "", NMR_SIGN_COMPILATIONS},
    {"9 9 ", " bytes)", NMR_SIGN_COMPILATIONS},
};

static bool is_name_character(char c) {
    return nmr_is_letter_or_digit(c) || c == '.' || c == '/' || c == '$' || c == '_' ||
           (uint8_t)c > '~';
}

/* From a declaration such as `public final class p.Name<T> extends Other {`. */
static void note_class(nmr_signs *signs, nmr_text line) {
    static const char modifiers[] = " public private protected final abstract static sealed "
                                    "synthetic strictfp super ";
    nmr_text word = {0};
    char spaced[sizeof(" protected ")];
    while (nmr_take_token(&line, &word) && word.length + 2 < sizeof(spaced)) {
        (void)snprintf(spaced, sizeof(spaced), " %.*s ", (int)word.length, word.data);
        if (!nmr_contains(nmr_text_of(modifiers), spaced)) {
            break;
        }
    }
    if ((nmr_text_equals(word, "class") || nmr_text_equals(word, "interface") ||
         nmr_text_equals(word, "enum")) &&
        nmr_take_token(&line, &word) && word.length < sizeof(signs->class_name) &&
        !nmr_is_digit(word.data[0])) {
        for (size_t i = 0; i < word.length && is_name_character(word.data[i]); i++) {
            signs->class_name[i] = (char)(word.data[i] == '/' ? '.' : word.data[i]);
        }
    }
}

void nmr_note_signs(void *watcher, nmr_text line, uint64_t number) {
    nmr_signs *signs = watcher;
    nmr_weigh_processor(&signs->processor, line, number);
    nmr_text_skip_spaces(&line);
    if (line.length == 0) {
        return;
    }
    signs->first_lines[NMR_SIGN_TEXT] = number;
    const char first = (char)(nmr_is_digit(line.data[0]) ? '9' : line.data[0]);
    for (size_t i = 0; i < NMR_COUNT(marks); i++) {
        if (marks[i].start[0] == first && signs->first_lines[marks[i].sign] == 0 &&
            nmr_begins_like(line, marks[i].start) && nmr_contains(line, marks[i].part)) {
            signs->first_lines[marks[i].sign] = number;
        }
    }
    if (signs->class_name[0] == '\0' && first >= 'a') {
        note_class(signs, line);
        /* A listing that has lost its line breaks. */
        if (signs->class_name[0] != '\0' && nmr_contains(line, " major version: ")) {
            signs->first_lines[NMR_SIGN_BYTECODE] = number;
        }
    }
}

bool nmr_refuse_processor(const nmr_processor_clues *clues, const char *file, nmr_error *error) {
    const nmr_processor processor = nmr_likely_processor(clues);
    return nmr_fail_at(error, file, clues->first_lines[processor],
                       "%s.\nPrint the method again with an x86-64 JVM; one in an emulated "
                       "container (docker run --platform linux/amd64) will do.",
                       nmr_processor_refusal(processor));
}

static bool refuse_bytecode(const nmr_signs *signs, const char *file, nmr_error *error) {
    const bool named = signs->class_name[0] != '\0';
    return nmr_fail_at(
        error, file, signs->first_lines[NMR_SIGN_BYTECODE],
        "this is a bytecode listing%s%s, which holds no machine code.\n"
        "To get that, run a program that calls the class often, on JDK 13 or later:\n"
        "  java -Xbatch " PRINT_FLAGS " '-XX:CompileCommand=print,%s::*' Main > dump.txt",
        named ? " of " : "", signs->class_name, named ? signs->class_name : "Class");
}

bool nmr_refuse_input(const nmr_signs *signs, const nmr_lines *lines, nmr_error *error) {
    const nmr_splitter *splitter = &lines->splitter;
    if (nmr_processor_refusal(nmr_likely_processor(&signs->processor)) != NULL) {
        return nmr_refuse_processor(&signs->processor, lines->name, error);
    }
    nmr_sign sign = 0;
    while (sign < NMR_SIGN_COUNT && signs->first_lines[sign] == 0) {
        sign++;
    }
    if (sign == NMR_SIGN_BYTECODE) {
        return refuse_bytecode(signs, lines->name, error);
    }
    if (sign >= NMR_SIGN_TEXT &&
        splitter->zero_count > splitter->byte_count / MOST_BYTES_PER_ZERO) {
        return nmr_fail_at(error, lines->name, 0,
                           "this is a binary file, not the text that a JVM printed; for bare "
                           "machine code, give --raw and --sig");
    }
    if (sign == NMR_SIGN_COUNT) {
        return nmr_fail_at(error, lines->name, 0, "the file is empty.\n%s", advice);
    }
    return nmr_fail_at(error, lines->name, sign == NMR_SIGN_TEXT ? 0 : signs->first_lines[sign],
                       "%s.\n%s", causes[sign], advice);
}
