/* Finds the scripts that a path names. */
#ifndef NMR_CLI_TEST_SEARCH_H
#define NMR_CLI_TEST_SEARCH_H

#include <stdbool.h>

#include "nmreplay/error.h"

/*
 * Calls `visit` with each *.lua below a folder, in the order of their names' bytes, or with the
 * path itself if it is no folder. Hidden names, and links to folders, are passed over. A folder
 * that cannot be read is an error, and the rest are still searched.
 */
bool nmr_find_scripts(const char *path, void (*visit)(void *context, const char *script),
                      void *context, nmr_error *error);

#endif
