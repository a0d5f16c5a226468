/* A run of consecutive lines, which each stage of the source rewrites in turn. */
#include "loader/read/source/batch.h"

#include <string.h>

void nmr_batch_add(nmr_batch *batch, nmr_text text, uint64_t number) {
    nmr_source_lines *lines = &batch->lines;
    if (lines->count < lines->capacity) {
        lines->items[lines->count++] = (nmr_source_line){text, number};
    } else {
        (void)NMR_PUSH(&batch->arena, *lines, (nmr_source_line){text, number});
    }
}

nmr_source_lines nmr_batch_take(nmr_batch *batch) {
    const nmr_source_lines lines = batch->lines;
    nmr_source_line *items = NMR_NEW_ARRAY(&batch->arena, nmr_source_line, lines.count);
    batch->lines = (nmr_source_lines){.items = items, .capacity = items != NULL ? lines.count : 0};
    return lines;
}

nmr_text nmr_batch_join(nmr_batch *batch, const nmr_source_line *lines, size_t count,
                        const char *between) {
    const nmr_text joint = nmr_text_of(between);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += lines[i].text.length + joint.length;
    }
    char *joined = nmr_arena_alloc(&batch->arena, size, 1);
    if (joined == NULL) {
        return lines[0].text;
    }
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(joined + at, lines[i].text.data, lines[i].text.length);
        memcpy(joined + at + lines[i].text.length, joint.data, joint.length);
        at += lines[i].text.length + joint.length;
    }
    return (nmr_text){joined, size - joint.length};
}

static void copy_line(nmr_arena *arena, nmr_source_lines *lines, nmr_source_line line) {
    line.text.data = nmr_text_copy(arena, line.text);
    if (line.text.data != NULL) {
        (void)NMR_PUSH(arena, *lines, line);
    }
}

void nmr_carry_keep(nmr_carry *carry, nmr_batch *batch, size_t first) {
    for (size_t i = first; i < batch->lines.count; i++) {
        copy_line(&carry->arena, &carry->lines, batch->lines.items[i]);
    }
    batch->lines.count = first;
    batch->arena.failed |= carry->arena.failed;
}

void nmr_carry_restore(nmr_carry *carry, nmr_batch *batch) {
    if (carry->lines.count == 0) {
        return;
    }
    const nmr_source_lines later = nmr_batch_take(batch);
    for (size_t i = 0; i < carry->lines.count; i++) {
        copy_line(&batch->arena, &batch->lines, carry->lines.items[i]);
    }
    for (size_t i = 0; i < later.count; i++) {
        nmr_batch_add(batch, later.items[i].text, later.items[i].number);
    }
    nmr_arena_reset(&carry->arena);
    carry->lines = (nmr_source_lines){0};
}
