/* The Java frames of a crash: the bytecode nearest to its pc, and the callers below it. */
#include "hooks/crash/inquiry.h"

/* The scope that a site itself carries: of its implicit check, or of the code that it ends. */
static const nmr_scope *scope_of(const nmr_analysis *analysis, const nmr_site *site) {
    const nmr_nmethod *nmethod = analysis->nmethod;
    const nmr_scope *scope = nmr_scope_at(nmethod, site->offset);
    const bool at_start = site->poll != NMR_POLL_NONE || site->check_deoptimizes ||
                          nmr_implicit_check_at(nmethod, site->offset) != NULL;
    if (scope == NULL || !at_start || nmr_oop_map_at(nmethod, site->offset) == NULL) {
        scope = nmr_scope_after(nmethod, site->offset);
        scope = scope != NULL && scope->offset <= nmr_site_end(site) ? scope : NULL;
    }
    return scope != NULL && scope->frames.count > 0 ? scope : NULL;
}

/* Code is not laid out in the order of its bytecodes, so the search follows control. */
static const nmr_scope *scope_ahead(nmr_inquiry *inquiry, const nmr_site **found) {
    const nmr_analysis *analysis = inquiry->analysis;
    uint32_t *queue = NMR_NEW_ARRAY(&inquiry->arena, uint32_t, analysis->sites.count);
    bool *queued = NMR_NEW_ARRAY(&inquiry->arena, bool, analysis->sites.count);
    if (queue == NULL || queued == NULL) {
        return NULL;
    }
    size_t count = 1;
    queue[0] = (uint32_t)(inquiry->site - analysis->sites.items);
    queued[queue[0]] = true;
    for (size_t next = 0; next < count; next++) {
        *found = &analysis->sites.items[queue[next]];
        const nmr_scope *scope = scope_of(analysis, *found);
        if (scope != NULL) {
            return scope;
        }
        const nmr_block *block = &analysis->blocks.items[(*found)->block];
        for (size_t i = 0; i <= block->successors.count; i++) {
            uint32_t site = queue[next] < block->last ? queue[next] + 1 : NMR_NONE;
            if (i < block->successors.count) {
                const nmr_edge *edge = &block->successors.items[i];
                site = edge->site == queue[next] ? analysis->blocks.items[edge->block].first
                                                 : NMR_NONE;
            }
            if (site != NMR_NONE && !queued[site]) {
                queued[site] = true;
                queue[count++] = site;
            }
        }
    }
    return NULL;
}

/* The last scope before the site, or else the first after it. */
static const nmr_scope *scope_nearby(const nmr_nmethod *nmethod, uint32_t offset) {
    const nmr_scope *nearest = NULL;
    for (size_t i = 0; i < nmethod->scopes.count; i++) {
        const nmr_scope *scope = &nmethod->scopes.items[i];
        if (scope->frames.count > 0 && (nearest == NULL || scope->offset <= offset)) {
            nearest = scope;
        }
    }
    return nearest;
}

static void take_scope(nmr_inquiry *inquiry, const nmr_scope *scope, bool own) {
    nmr_position *frames = NMR_NEW_ARRAY(&inquiry->arena, nmr_position, scope->frames.count);
    if (frames == NULL) {
        return;
    }
    for (size_t i = 0; i < scope->frames.count; i++) {
        const nmr_scope_frame *frame = &scope->frames.items[i];
        frames[i] = (nmr_position){frame->method, frame->bci, frame->line};
    }
    inquiry->crash.frames = frames;
    inquiry->crash.frame_count = scope->frames.count;
    NMR_SAY(inquiry, explanation, "The nearest bytecode is %s @ bci %" PRId32 "%s%s%s.",
            frames[0].method, frames[0].bci,
            frames[0].line > 0 ? NMR_TEXT(inquiry, ", line %" PRId32, frames[0].line) : "",
            scope->bytecode != NULL
                ? NMR_TEXT(inquiry, " (%s%s%s)", scope->bytecode, scope->operand != NULL ? " " : "",
                           nmr_crash_text(scope->operand))
                : "",
            scope->frames.count > 1 ? ", which was inlined" : "");
    if (!own) {
        NMR_SAY(inquiry, unknown,
                "The exact bci: the listing gives none for this instruction, and the nearest is "
                "that of +0x%" PRIx32 ".",
                scope->offset);
    }
}

static void find_frames(nmr_inquiry *inquiry) {
    const nmr_site *site = inquiry->site;
    const nmr_site *found = NULL;
    const nmr_scope *scope = site != NULL ? scope_ahead(inquiry, &found) : NULL;
    const bool own = scope != NULL && found == site;
    if (scope == NULL && site != NULL) {
        scope = scope_nearby(inquiry->nmethod, site->offset);
    }
    if (scope != NULL) {
        take_scope(inquiry, scope, own);
        return;
    }
    const nmr_position method = {inquiry->crash.method, -1, 0};
    inquiry->crash.frames = nmr_arena_copy(&inquiry->arena, &method, 1, sizeof(method));
    inquiry->crash.frame_count = 1;
    NMR_SAY(inquiry, unknown, "The bci, and which methods were inlined there: %s.",
            site != NULL ? "the listing names no bytecode"
                         : "the log has no usable listing of the method");
}

void nmr_crash_position(nmr_inquiry *inquiry) {
    const nmr_crash_log *log = &inquiry->log;
    const bool compiled = inquiry->crash.method != NULL;
    if (compiled) {
        find_frames(inquiry);
    }
    const size_t own = compiled && log->frames.count > 0 && log->frames.items[0].type == 'J' &&
                       log->frames.items[0].id == inquiry->crash.id;
    nmr_position *callers = NMR_NEW_ARRAY(&inquiry->arena, nmr_position, log->frames.count);
    for (size_t i = own; callers != NULL && i < log->frames.count; i++) {
        const nmr_logged_frame *frame = &log->frames.items[i];
        callers[inquiry->crash.caller_count++] = (nmr_position){frame->method, frame->bci, 0};
    }
    inquiry->crash.callers = callers;
}
