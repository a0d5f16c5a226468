/*
 * How fast, and in how much memory, a large log is read.
 *
 *   bench_read NMREPLAY SOURCE-ROOT MEGABYTES    prints the rates beside grep's
 *   bench_read NMREPLAY SOURCE-ROOT --memory     fails if memory grows with the log
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "base/buffer.h"

enum {
    MEGABYTE = 1000 * 1000,
    SKIPPED = 77,
    SMALL_MEGABYTES = 2,
    LARGE_MEGABYTES = 16,
    MOST_GROWTH_KIB = 1024,
};

typedef struct log_form {
    const char *name;
    const char *mode; /* for gzopen, where T writes plain text */
    bool is_xml;
} log_form;

static const log_form forms[] = {
    {"plain", "wT", false},
    {"XML", "wT", true},
    {"gzip", "w1", false},
};

/* The log is these over and over, and then one method with an id of its own. */
static const char *const dumps[] = {"jdk17.txt", "jdk21.txt", "jdk25.txt"};
static const char last_method[] = "Compiled method (c2)  10  999999  4  Last::same (2 bytes)\n"
                                  " main code      [0x00007f0000001000,0x00007f0000001004] = 4\n"
                                  "[MachCode]\n[Verified Entry Point]\n"
                                  "  # {method} {0x00007f0000900000} 'same' '(I)I' in 'Last'\n"
                                  "  # parm0:    rsi       = int\n"
                                  "  0x00007f0000001000: 8bc6 c3f4 \n[/MachCode]\n";

typedef struct command {
    const char *name;
    const char *words[8]; /* the log follows, and a first word of NULL is nmreplay */
} command;

static const command grep = {"grep -c", {"grep", "-c", "Compiled method"}};
static const command zgrep = {"zgrep -c", {"zgrep", "-c", "Compiled method"}};
static const command commands[] = {
    {"run --id", {NULL, "run", "--id", "999999", "-a", "1"}},
    {"list", {NULL, "list"}},
    {"list --json", {NULL, "list", "--json"}},
};

typedef struct bench {
    const char *program;
    const char *root;
    char log[PATH_MAX];
    char output[PATH_MAX];
} bench;

typedef struct cost {
    double seconds; /* of processor time, which a busy machine disturbs least */
    long peak_kib;
} cost;

static _Noreturn void give_up(const bench *setup, const char *what) {
    (void)fprintf(stderr, "bench_read: %s failed\n", what);
    (void)unlink(setup->log);
    (void)unlink(setup->output);
    exit(EXIT_FAILURE);
}

static void add_character(nmr_buffer *out, char c, bool is_xml) {
    static const char *const entities[UCHAR_MAX + 1] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['\''] = "&apos;", ['"'] = "&quot;"};
    if (is_xml && entities[(unsigned char)c] != NULL) {
        nmr_buffer_add(out, entities[(unsigned char)c]);
    } else {
        nmr_buffer_bytes(out, &c, 1);
    }
}

static void write_log(const bench *setup, const log_form *form, size_t megabytes) {
    nmr_arena arena = {0};
    nmr_buffer unit = {.arena = &arena};
    for (size_t i = 0; i < NMR_COUNT(dumps); i++) {
        FILE *dump =
            fopen(nmr_arena_format(&arena, "%s/tests/read/dumps/%s", setup->root, dumps[i]), "rb");
        if (dump == NULL) {
            give_up(setup, dumps[i]);
        }
        if (form->is_xml) {
            nmr_buffer_format(&unit, "<writer thread='%zu'/>\n<print_nmethod stamp='1'>\n", i);
        }
        for (int c; (c = fgetc(dump)) != EOF;) {
            add_character(&unit, (char)c, form->is_xml);
        }
        nmr_buffer_add(&unit, form->is_xml ? "</print_nmethod>\n" : "");
        (void)fclose(dump);
    }
    gzFile log = gzopen(setup->log, form->mode);
    for (size_t size = 0; size < megabytes * MEGABYTE; size += unit.length) {
        (void)gzwrite(log, unit.data, (unsigned)unit.length);
    }
    if (gzputs(log, last_method) < 0 || gzclose(log) != Z_OK) {
        give_up(setup, "writing the log");
    }
    nmr_arena_free(&arena);
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Output goes to a file, since grep stops at its first match when it writes to /dev/null. */
static cost measure(const bench *setup, const command *task) {
    const char *words[NMR_COUNT(task->words) + 1] = {task->words[0] != NULL ? task->words[0]
                                                                            : setup->program};
    size_t count = 1;
    for (; task->words[count] != NULL; count++) {
        words[count] = task->words[count];
    }
    words[count] = setup->log;
    const pid_t child = fork();
    if (child == 0) {
        (void)dup2(open(setup->output, O_WRONLY | O_TRUNC), STDOUT_FILENO);
        (void)execvp(words[0], (char *const *)words);
        _exit(EXIT_FAILURE);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0) {
        give_up(setup, task->name);
    }
    return (cost){seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), usage.ru_maxrss};
}

static void print_row(const log_form *form, const command *task, size_t megabytes, cost taken,
                      cost base) {
    printf("| %-5s | %-11s | %7.2f | %6.0f | %6.1f | %8.1f |\n", form->name, task->name,
           taken.seconds, (double)megabytes / taken.seconds, taken.seconds / base.seconds,
           (double)taken.peak_kib / 1024);
    (void)fflush(stdout);
}

static void print_rates(const bench *setup, size_t megabytes) {
    printf("A log of %zu MB\n| Log   | Command     | CPU (s) |   MB/s | x grep | Peak MiB |\n",
           megabytes);
    for (const log_form *form = forms; form < forms + NMR_COUNT(forms); form++) {
        const command *search = strchr(form->mode, 'T') != NULL ? &grep : &zgrep;
        write_log(setup, form, megabytes);
        const cost base = measure(setup, search);
        print_row(form, search, megabytes, base, base);
        for (size_t i = 0; i < NMR_COUNT(commands); i++) {
            print_row(form, &commands[i], megabytes, measure(setup, &commands[i]), base);
        }
    }
}

static int check_memory(const bench *setup) {
#ifdef __SANITIZE_ADDRESS__
    /* The sanitizer holds on to freed memory. */
    (void)setup;
    return SKIPPED;
#else
    bool grew = false;
    for (const log_form *form = forms; form < forms + NMR_COUNT(forms); form++) {
        long small[NMR_COUNT(commands)];
        write_log(setup, form, SMALL_MEGABYTES);
        for (size_t i = 0; i < NMR_COUNT(commands); i++) {
            small[i] = measure(setup, &commands[i]).peak_kib;
        }
        write_log(setup, form, LARGE_MEGABYTES);
        for (size_t i = 0; i < NMR_COUNT(commands); i++) {
            const long large = measure(setup, &commands[i]).peak_kib;
            printf("%s, %s: %ld KiB, then %ld KiB\n", form->name, commands[i].name, small[i],
                   large);
            grew |= large > small[i] + MOST_GROWTH_KIB;
        }
    }
    return grew ? EXIT_FAILURE : EXIT_SUCCESS;
#endif
}

static void make_scratch(const bench *setup, char *path) {
    const char *folder = getenv("TMPDIR");
    (void)snprintf(path, PATH_MAX, "%s/nmreplay-bench-XXXXXX", folder != NULL ? folder : "/tmp");
    if (close(mkstemp(path)) != 0) {
        give_up(setup, "making a scratch file");
    }
}

int main(int count, char **words) {
    const bool checks = count == 4 && strcmp(words[3], "--memory") == 0;
    const size_t megabytes = count == 4 ? strtoul(words[3], NULL, 10) : 0;
    if (!checks && megabytes == 0) {
        (void)fputs("usage: bench_read NMREPLAY SOURCE-ROOT MEGABYTES|--memory\n", stderr);
        return 2;
    }
    bench setup = {.program = words[1], .root = words[2]};
    make_scratch(&setup, setup.log);
    make_scratch(&setup, setup.output);
    int status = EXIT_SUCCESS;
    if (checks) {
        status = check_memory(&setup);
    } else {
        print_rates(&setup, megabytes);
    }
    (void)unlink(setup.log);
    (void)unlink(setup.output);
    return status;
}
