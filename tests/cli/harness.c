/* Runs the built command in a scratch folder, as a user's shell would. */
#include "tests/cli/harness.h"

#include <dirent.h>
#include <fcntl.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"

enum {
    MAX_WORDS = 32,
    CANNOT_START = 127,
};

static nmr_arena arena;
static json_t *documents;
static char *scratch;

static const char *required_variable(const char *name) {
    const char *value = getenv(name);
    if (value == NULL) {
        fprintf(stderr, "%s is not set; run this through meson test\n", name);
        exit(EXIT_FAILURE);
    }
    return value;
}

int enter_scratch_folder(void **state) {
    (void)state;
    const char *temporary = getenv("TMPDIR");
    scratch = nmr_arena_format(&arena, "%s/nmreplay-XXXXXX", temporary ? temporary : "/tmp");
    documents = json_array();
    if (mkdtemp(scratch) == NULL || chdir(scratch) != 0) {
        return -1;
    }
    static const char *const dumps[] = {"numbers.txt", "checksum.txt"};
    for (size_t i = 0; i < NMR_COUNT(dumps); i++) {
        write_text(dumps[i],
                   read_file(nmr_arena_format(&arena, "%s/scenarios/examples/dumps/%s",
                                              required_variable("NMREPLAY_SOURCE"), dumps[i])));
    }
    return 0;
}

int leave_scratch_folder(void **state) {
    (void)state;
    DIR *folder = opendir(scratch);
    if (folder == NULL) {
        return -1;
    }
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
    const int status = rmdir(scratch);
    json_decref(documents);
    nmr_arena_free(&arena);
    return status;
}

static char *read_all(int descriptor) {
    nmr_buffer text = {.arena = &arena};
    char piece[BUFSIZ];
    for (ssize_t size = 0; (size = read(descriptor, piece, sizeof(piece))) > 0;) {
        nmr_buffer_bytes(&text, piece, (size_t)size);
    }
    close(descriptor);
    return nmr_arena_string(&arena, nmr_buffer_string(&text));
}

char *read_file(const char *path) {
    const int descriptor = open(path, O_RDONLY);
    assert_true(descriptor >= 0);
    return read_all(descriptor);
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text) {
    write_file(path, text, strlen(text));
}

void write_edited(const char *path, const char *original, const char *old,
                  const char *replacement) {
    const char *rest = read_file(original);
    assert_contains(rest, old);
    nmr_buffer text = {.arena = &arena};
    for (const char *found = NULL; (found = strstr(rest, old)) != NULL;) {
        nmr_buffer_bytes(&text, rest, (size_t)(found - rest));
        nmr_buffer_add(&text, replacement);
        rest = found + strlen(old);
    }
    nmr_buffer_add(&text, rest);
    write_text(path, nmr_buffer_string(&text));
}

static void become_command(setting around, int terminal, const char *const *words) {
    const int creating = O_WRONLY | O_CREAT | O_TRUNC;
    const char *output = around.output != NULL ? around.output : "stdout";
    dup2(open(around.input != NULL ? around.input : "/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(around.terminal ? terminal : open(output, creating, 0600), STDOUT_FILENO);
    dup2(open("stderr", creating, 0600), STDERR_FILENO);
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    if (around.no_color != NULL) {
        setenv("NO_COLOR", around.no_color, 1);
    }
    const char *program = required_variable("NMREPLAY_COMMAND");
    char *arguments[MAX_WORDS + 2] = {(char *)program};
    for (size_t i = 0; i < MAX_WORDS && words[i] != NULL; i++) {
        arguments[i + 1] = (char *)words[i];
    }
    execv(program, arguments);
    _exit(CANNOT_START);
}

reply invoke(setting around, const char *const *words) {
    int screen = -1;
    int terminal = -1;
    if (around.terminal && openpty(&screen, &terminal, NULL, NULL, NULL) != 0) {
        skip();
    }
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        become_command(around, terminal, words);
    }
    reply got = {.out = ""};
    if (around.terminal) {
        close(terminal);
        got.out = read_all(screen);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (!around.terminal && around.output == NULL) {
        got.out = read_file("stdout");
    }
    got.err = read_file("stderr");
    assert_lacks(got.err, "Sanitizer");
    assert_true(WIFEXITED(status));
    got.status = WEXITSTATUS(status);
    return got;
}

void assert_contains(const char *text, const char *part) {
    if (strstr(text, part) == NULL) {
        fail_msg("\"%s\" is missing from:\n%s", part, text);
    }
}

void assert_lacks(const char *text, const char *part) {
    if (strstr(text, part) != NULL) {
        fail_msg("\"%s\" is in:\n%s", part, text);
    }
}

void assert_refused(reply got, const char *cause) {
    assert_contains(got.err, cause);
    assert_string_equal(got.out, "");
    assert_int_equal(got.status, 2);
}

json_t *document_of(reply got, int status) {
    if (got.status != status) {
        fail_msg("exit status %d, not %d:\n%s%s", got.status, status, got.out, got.err);
    }
    json_error_t error;
    json_t *document = json_loads(got.out, JSON_REJECT_DUPLICATES, &error);
    if (document == NULL) {
        fail_msg("%s, at line %d of:\n%s", error.text, error.line, got.out);
    }
    json_array_append_new(documents, document);
    assert_json(document, "format", "1");
    return document;
}

json_t *json_at(json_t *json, const char *path) {
    char *rest = nmr_arena_string(&arena, path);
    for (const char *step = NULL; json != NULL && (step = strsep(&rest, ".")) != NULL;) {
        json = json_is_array(json) ? json_array_get(json, strtoul(step, NULL, 10))
                                   : json_object_get(json, step);
    }
    if (json == NULL) {
        fail_msg("the document has no %s", path);
    }
    return json;
}

void assert_json(json_t *json, const char *path, const char *expected) {
    char *text = nmr_arena_string(&arena, expected);
    for (char *quote = strchr(text, '\''); quote != NULL; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    json_t *wanted = json_loads(text, JSON_DECODE_ANY, NULL);
    json_array_append_new(documents, wanted);
    if (!json_equal(json_at(json, path), wanted)) {
        fail_msg("%s is %s, not %s", path, json_dumps(json_at(json, path), JSON_ENCODE_ANY), text);
    }
}
