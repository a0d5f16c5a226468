/* The stages that take off what was wrapped round a JVM's output, in the order in which they run.
 */
#ifndef NMR_LOADER_READ_SOURCE_STAGES_H
#define NMR_LOADER_READ_SOURCE_STAGES_H

#include "loader/read/source/batch.h"
#include "loader/read/source/template.h"

/* Each state starts as all zero. */

/* characters.c */
void nmr_clean_characters(nmr_batch *batch);

/* For a stage that decodes: adds text that may hold line ends and any other character. */
void nmr_add_decoded(nmr_batch *batch, nmr_text text, uint64_t number);

/* quoted_printable.c */
typedef struct nmr_mail {
    nmr_carry carry;
    bool encoded;
} nmr_mail;

void nmr_decode_quoted_printable(nmr_mail *mail, nmr_batch *batch);

/* json_lines.c */
void nmr_unwrap_json_lines(nmr_batch *batch);

/* markdown.c */
void nmr_strip_markdown(nmr_batch *batch);

/* prefix.c */
typedef struct nmr_prefixes {
    nmr_carry carry;
    nmr_template forms[4];
    size_t count;
    size_t indent; /* of the last line that a JVM printed at the margin */
} nmr_prefixes;

/* Says whether it took anything off, in which case another prefix may lie below. */
bool nmr_strip_prefixes(nmr_prefixes *prefixes, nmr_batch *batch);

/* archive.c */
void nmr_undo_archive(nmr_batch *batch);
void nmr_undo_double_spacing(nmr_batch *batch);

/* wrapped.c */
typedef struct nmr_wrapping {
    nmr_carry carry;
    size_t width; /* 0 while lines are not wrapped */
    bool cuts_words;
} nmr_wrapping;

void nmr_rejoin_wrapped(nmr_wrapping *wrapping, nmr_batch *batch);

/* xml.c, with writers.c between its two steps */
typedef struct nmr_writers {
    nmr_carry carry;
    int64_t thread;
    bool seen;
    bool in_listing;
    bool has_rows;
} nmr_writers;

bool nmr_is_element(nmr_text line);
void nmr_separate_elements(nmr_batch *batch);
void nmr_rejoin_writers(nmr_writers *writers, nmr_batch *batch);
void nmr_undo_escapes(nmr_batch *batch);

#endif
