/* Finds the scripts that a path names. */
#include "cli/test/search.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/command.h"

typedef struct search {
    void (*visit)(void *context, const char *script);
    void *context;
    nmr_error *error;
    size_t found;
} search;

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static int by_name(const struct dirent **left, const struct dirent **right) {
    return strcmp((*left)->d_name, (*right)->d_name);
}

static bool search_folder(search *state, const char *folder);

static bool search_entry(search *state, const char *folder, const char *name) {
    const size_t length = strlen(folder);
    const size_t size = length + strlen(name) + sizeof "/";
    char *path = malloc(size);
    if (path == NULL) {
        return nmr_reject(state->error, "out of memory");
    }
    snprintf(path, size, "%s%s%s", folder, folder[length - 1] == '/' ? "" : "/", name);
    const char *extension = strrchr(name, '.');
    struct stat status;
    bool searched = true;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        searched = search_folder(state, path);
    } else if (extension != NULL && strcmp(extension, ".lua") == 0) {
        state->found++;
        state->visit(state->context, path);
    }
    free(path);
    return searched;
}

static bool search_folder(search *state, const char *folder) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_visible, by_name);
    if (count < 0) {
        return nmr_reject(state->error, "%s: %s", folder, strerror(errno));
    }
    bool searched = true;
    for (int i = 0; i < count; i++) {
        searched = search_entry(state, folder, entries[i]->d_name) && searched;
        free(entries[i]);
    }
    free(entries);
    return searched;
}

bool nmr_find_scripts(const char *path, void (*visit)(void *context, const char *script),
                      void *context, nmr_error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        visit(context, path);
        return true;
    }
    search state = {.visit = visit, .context = context, .error = error};
    return search_folder(&state, path) &&
           (state.found > 0 || nmr_reject(error, "%s: no tests found: it holds no *.lua", path));
}
