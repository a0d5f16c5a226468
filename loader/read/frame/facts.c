/* What a log states about its JVM, and what the form of a listing implies about it. */
#include "loader/read/frame/facts.h"

#include <string.h>

#include "loader/read/scan.h"

enum {
    OLDEST_JDK = 6,
    NEWEST_JDK = 99,
    FIRST_WITH_IMMUTABLE_DATA = 23,
};

/* A phrase counts only on a line that also has its context, which program output will lack. */
static const struct {
    const char *context;
    const char *phrase;
    nmr_stated_facts facts;
} statements[] = {
    {"[gc", "] Using Serial", {.gc = "serial"}},
    {"[gc", "] Using Parallel", {.gc = "parallel"}},
    {"[gc", "] Using Concurrent Mark Sweep", {.gc = "cms"}},
    {"[gc", "] Using G1", {.gc = "g1"}},
    {"[gc", "] Using Shenandoah", {.gc = "shenandoah"}},
    {"[gc", "] Using The Z Garbage Collector", {.gc = "z"}},
    {"[gc", "] Compressed Oops: Enabled", {.compressed_oops = "true"}},
    {"[gc", "] Compressed Oops: Disabled", {.compressed_oops = "false"}},
    {"# Java VM:", " serial gc", {.gc = "serial"}},
    {"# Java VM:", " parallel gc", {.gc = "parallel"}},
    {"# Java VM:", " concurrent mark sweep gc", {.gc = "cms"}},
    {"# Java VM:", " g1 gc", {.gc = "g1"}},
    {"# Java VM:", " shenandoah gc", {.gc = "shenandoah"}},
    {"# Java VM:", " z gc", {.gc = "z"}},
    {"# Java VM:", " linux-amd64", {.os = "linux", .compressed_oops = "false"}},
    {"# Java VM:", " windows-amd64", {.os = "windows", .compressed_oops = "false"}},
    {"# Java VM:", " compressed oops", {.compressed_oops = "true"}},
    {" JRE (", " for linux-amd64", {.os = "linux"}},
    {" JRE (", " for windows-amd64", {.os = "windows"}},
};

/* What shows that a line holds the flags of the JVM that printed the code. */
static const char *const command_line_marks[] = {
    "-XX:+PrintCommandLineFlags",
    "-XX:+LogCompilation",
    "# VM options:",
    "Command Line:",
    "jvm_args:",
};

static const struct {
    const char *flag;
    nmr_stated_facts facts;
} flags[] = {
    {"-XX:+UseSerialGC", {.gc = "serial"}},
    {"-XX:+UseParallelGC", {.gc = "parallel"}},
    {"-XX:+UseConcMarkSweepGC", {.gc = "cms"}},
    {"-XX:+UseG1GC", {.gc = "g1"}},
    {"-XX:+UseShenandoahGC", {.gc = "shenandoah"}},
    {"-XX:+UseZGC", {.gc = "z"}},
    {"-XX:+UseCompressedOops", {.compressed_oops = "true"}},
    {"-XX:-UseCompressedOops", {.compressed_oops = "false"}},
};

/* The version comes right after `before`, on a line that has the context. */
static const struct {
    const char *context;
    const char *before;
} version_statements[] = {
    {"openjdk version \"", "version \""}, {"java version \"", "version \""},
    {"Runtime Environment", "(build "},   {"[gc,init", "] Version: "},
    {"-amd64 JRE (", " JRE ("},           {"# VM version: JDK ", "JDK "},
};

/* The first row that applies wins. `since` is the oldest JDK that can have the mark. */
static const struct jdk_mark {
    uint32_t clue;
    int32_t since;
    const char *stub;
    const char *likeliest;
    const char *phrase;
} jdk_marks[] = {
    {0, 26, "Stub Generator *", "26", "the spelling of stub names"},
    {0, 26, "C2 Runtime *_blob", "26", "the spelling of stub names"},
    {0, 26, "*_blob (* runtime)", "26", "the spelling of stub names"},
    {0, 26, "*_stub (stub gen)", "26", "the spelling of stub names"},
    {NMR_CLUE_MUTABLE_DATA, 25, NULL, "25", "the size table's mutable data"},
    {NMR_CLUE_IMMUTABLE_DATA, 23, NULL, "23", "the size table's immutable data"},
    {NMR_CLUE_POST_CALL_NOP, 19, NULL, "21", "a relocated nop after a call"},
    {NMR_CLUE_NULLPTR, 20, NULL, "21", "the spelling of null"},
    {0, 21, "StubRoutines (* stubs)", "21", "the spelling of stub names"},
    {NMR_CLUE_METHOD_WITHOUT_POINTER, OLDEST_JDK, NULL, "7", "a method printed with no address"},
    {NMR_CLUE_MUTABLE_OOP_MAP, OLDEST_JDK, NULL, "8", "the spelling of oop maps"},
    {NMR_CLUE_UNSPACED_OOP_MAP, 9, NULL, "11", "the spelling of oop maps"},
    {NMR_CLUE_RANGE_LINE, 9, NULL, "11", "the line that opens the listing"},
    {NMR_CLUE_DECODING_LINE, OLDEST_JDK, NULL, "8", "the line that opens the listing"},
    {NMR_CLUE_SCOPES_DATA, OLDEST_JDK, NULL, "17", "a size table with no immutable data"},
    {NMR_CLUE_BYTECODE_WITHOUT_FLAGS, OLDEST_JDK, NULL, "8", "the spelling of bytecodes"},
};

static const struct {
    const char *stub;
    const char *gc;
} collector_stubs[] = {
    {"*henandoah*", "shenandoah"}, {"ZBarrierSet*", "z"}, {"XBarrierSet*", "z"},
    {"G1BarrierSet*", "g1"},       {"g1_*", "g1"},
};

static void read_version(nmr_stated_facts *facts, nmr_text line) {
    for (size_t i = 0; i < NMR_COUNT(version_statements); i++) {
        nmr_text rest = line;
        int32_t major = 0;
        if (nmr_contains(line, version_statements[i].context) &&
            nmr_skip_past(&rest, version_statements[i].before)) {
            (void)nmr_text_take(&rest, "1.");
            if (nmr_take_int32(&rest, &major) && major >= OLDEST_JDK && major <= NEWEST_JDK) {
                /* Another version is another run, of which the rest says nothing. */
                if (facts->jdk != 0 && facts->jdk != major) {
                    *facts = (nmr_stated_facts){0};
                }
                facts->jdk = major;
            }
        }
    }
}

static const char *either(const char *first, const char *second) {
    return first != NULL ? first : second;
}

static void state(nmr_stated_facts *facts, const nmr_stated_facts *stated) {
    facts->gc = either(stated->gc, facts->gc);
    facts->os = either(stated->os, facts->os);
    facts->compressed_oops = either(stated->compressed_oops, facts->compressed_oops);
}

/* Of two flags that disagree, the JVM takes the later. */
static void read_flags(nmr_stated_facts *facts, nmr_text line) {
    bool is_command_line = false;
    for (size_t i = 0; i < NMR_COUNT(command_line_marks); i++) {
        is_command_line |= nmr_contains(line, command_line_marks[i]);
    }
    nmr_text word;
    while (is_command_line && nmr_take_token(&line, &word)) {
        for (size_t i = 0; i < NMR_COUNT(flags); i++) {
            if (nmr_text_equals(word, flags[i].flag)) {
                state(facts, &flags[i].facts);
            }
        }
    }
}

void nmr_read_stated_facts(nmr_stated_facts *facts, nmr_text line) {
    read_version(facts, line);
    bool in_context = false;
    for (size_t i = 0; i < NMR_COUNT(statements); i++) {
        if (i == 0 || strcmp(statements[i].context, statements[i - 1].context) != 0) {
            in_context = nmr_contains(line, statements[i].context);
        }
        if (in_context && nmr_contains(line, statements[i].phrase)) {
            state(facts, &statements[i].facts);
        }
    }
    if (nmr_contains(line, "-XX:")) {
        read_flags(facts, line);
    }
}

static bool calls_stub(const nmr_nmethod *nmethod, const char *pattern) {
    for (size_t i = 0; i < nmethod->relocations.count; i++) {
        const nmr_relocation *relocation = &nmethod->relocations.items[i];
        if (relocation->kind == NMR_RELOCATION_RUNTIME_CALL && relocation->name != NULL &&
            nmr_text_matches(nmr_text_of(relocation->name), pattern)) {
            return true;
        }
    }
    return false;
}

static void add(nmr_nmethod *nmethod, const char *key, const char *value, const char *implied_by) {
    if (value != NULL) {
        (void)NMR_PUSH(&nmethod->arena, nmethod->vm_facts, (nmr_vm_fact){key, value, implied_by});
    }
}

/* Logs get joined, so a stated version yields to a form that it cannot have printed. */
static void add_jdk(nmr_nmethod *nmethod, int32_t stated, uint32_t clues) {
    const struct jdk_mark *mark = NULL;
    for (size_t i = 0; i < NMR_COUNT(jdk_marks) && mark == NULL; i++) {
        if ((clues & jdk_marks[i].clue) != 0 ||
            (jdk_marks[i].stub != NULL && calls_stub(nmethod, jdk_marks[i].stub))) {
            mark = &jdk_marks[i];
        }
    }
    const bool too_old = mark != NULL && stated < mark->since;
    const bool too_new = stated >= FIRST_WITH_IMMUTABLE_DATA &&
                         (clues & NMR_CLUE_SCOPES_DATA) != 0 &&
                         (clues & NMR_CLUE_IMMUTABLE_DATA) == 0;
    if (stated != 0 && !too_old && !too_new) {
        add(nmethod, "jdk", nmr_arena_format(&nmethod->arena, "%d", stated), NULL);
    } else if (mark != NULL) {
        add(nmethod, "jdk", mark->likeliest, mark->phrase);
    }
}

static const char *implied_collector(const nmr_nmethod *nmethod) {
    for (size_t i = 0; i < NMR_COUNT(collector_stubs); i++) {
        if (calls_stub(nmethod, collector_stubs[i].stub)) {
            return collector_stubs[i].gc;
        }
    }
    for (size_t i = 0; i < nmethod->relocations.count; i++) {
        if (nmethod->relocations.items[i].kind == NMR_RELOCATION_BARRIER) {
            return "z";
        }
    }
    return NULL;
}

static bool has_narrow_oop(const nmr_nmethod *nmethod) {
    for (size_t i = 0; i < nmethod->oop_maps.count; i++) {
        const nmr_oop_map *map = &nmethod->oop_maps.items[i];
        for (size_t j = 0; j < map->entries.count; j++) {
            if (map->entries.items[j].kind == NMR_OOP_NARROW) {
                return true;
            }
        }
    }
    return false;
}

/* What the listing itself shows outranks a statement, which may be about another run. */
static void add_either(nmr_nmethod *nmethod, const char *key, const char *stated,
                       const char *implied, const char *phrase) {
    if (implied == NULL || (stated != NULL && strcmp(stated, implied) == 0)) {
        add(nmethod, key, stated, NULL);
    } else {
        add(nmethod, key, implied, phrase);
    }
}

void nmr_add_vm_facts(nmr_nmethod *nmethod, const nmr_stated_facts *stated, uint32_t clues) {
    const char *os = (clues & NMR_CLUE_FIRST_ARGUMENT_RDX) != 0   ? "windows"
                     : (clues & NMR_CLUE_FIRST_ARGUMENT_RSI) != 0 ? "linux"
                                                                  : NULL;
    add_jdk(nmethod, stated->jdk, clues);
    add_either(nmethod, "gc", stated->gc, implied_collector(nmethod), "the names of its barriers");
    add_either(nmethod, "os", stated->os, os, "the argument registers");
    add_either(nmethod, "compressed_oops", stated->compressed_oops,
               has_narrow_oop(nmethod) ? "true" : NULL, "a narrow oop in an oop map");
}
