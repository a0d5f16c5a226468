/* Errors in the tool or its input. What the guest does is an outcome, never an error. */
#ifndef NMREPLAY_ERROR_H
#define NMREPLAY_ERROR_H

#include <stdint.h>

typedef enum nmr_status {
    NMR_OK,
    NMR_ERROR_INPUT,    /* a file, a value, an option or a script is wrong */
    NMR_ERROR_SYSTEM,   /* the host refused memory or a file */
    NMR_ERROR_INTERNAL, /* a bug in nmreplay */
} nmr_status;

enum {
    NMR_ERROR_FILE_SIZE = 1024,
    NMR_ERROR_MESSAGE_SIZE = 2048,
};

/* Filled by a function that returns false or NULL. */
typedef struct nmr_error {
    nmr_status status;
    char file[NMR_ERROR_FILE_SIZE]; /* empty when no file is involved */
    uint64_t line;                  /* from 1; 0 when unknown */
    char message[NMR_ERROR_MESSAGE_SIZE];
} nmr_error;

#endif
