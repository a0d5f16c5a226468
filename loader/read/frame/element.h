/* The `<nmethod .../>` element of LogCompilation, which says what an old listing leaves out. */
#ifndef NMR_LOADER_READ_FRAME_ELEMENT_H
#define NMR_LOADER_READ_FRAME_ELEMENT_H

#include "loader/read/frame/header.h"

/* Its texts point into the line. */
typedef struct nmr_element {
    nmr_header header; /* without the method */
    nmr_text holder;   /* in either spelling */
    nmr_text name;
    nmr_text signature;
    uint64_t code_address;
    uint64_t stub_address;        /* 0 when there is no stub code */
    int32_t implicit_check_count; /* -1 when unknown */
    bool has_handler_table;
} nmr_element;

bool nmr_parse_element(nmr_text line, nmr_element *element);

typedef struct nmr_osr_task {
    int64_t id;
    int32_t bci;
} nmr_osr_task;

/* A `<task_queued .../>` that is for an OSR compile. */
bool nmr_parse_osr_task(nmr_text line, nmr_osr_task *task);

#endif
