/* The annotated disassembly. */
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "emu/disassemble.h"
#include "hooks/replay.h"
#include "loader/profile/infer.h"
#include "loader/profile/traps.h"

typedef NMR_ARRAY(const char *) note_list;

static const char *label_at(const nmr_nmethod *nmethod, uint32_t offset) {
    const struct {
        uint32_t offset;
        const char *name;
    } labels[] = {
        {nmethod->osr_entry, "OSR Entry Point"},
        {nmethod->gaps.lacks_entry ? NMR_NO_OFFSET : nmethod->verified_entry,
         "Verified Entry Point"},
        {nmethod->unverified_entry, "Entry Point"},
        {nmethod->exception_handler, "Exception Handler"},
        {nmethod->deopt_handler, "Deopt Handler Code"},
        {nmethod->stub_offset, "Stub Code"},
    };
    for (size_t i = 0; i < NMR_COUNT(labels); i++) {
        if (labels[i].offset == offset) {
            return labels[i].name;
        }
    }
    return NULL;
}

static const char *block_note(nmr_arena *arena, const nmr_analysis *analysis,
                              const nmr_block *block) {
    nmr_buffer text = {.arena = arena};
    for (size_t i = 0; i < block->successors.count; i++) {
        const nmr_edge *edge = &block->successors.items[i];
        nmr_buffer_format(&text, "%s %s", i == 0 ? "->" : "",
                          analysis->blocks.items[edge->block].name);
    }
    if (block->loop != NMR_NONE) {
        const nmr_block *header = &analysis->blocks.items[block->loop];
        nmr_buffer_format(&text, header == block ? ", starts loop %s" : ", in loop %s",
                          header->name);
    }
    if (block->order == NMR_NONE) {
        nmr_buffer_add(&text, text.length > 0 ? ", no known way in" : "no known way in");
    }
    return nmr_buffer_string(&text);
}

static const char *access_note(nmr_arena *arena, const nmr_image *image, const nmr_site *site) {
    const nmr_analysis *analysis = image->analysis;
    if (site->poll != NMR_POLL_NONE) {
        return site->poll_at_return ? "return poll" : "loop poll";
    }
    if (nmr_site_in_card_table(analysis, site)) {
        return "card";
    }
    for (nmr_vm_key key = NMR_VM_FIRST_THREAD_OFFSET; key < NMR_VM_KEY_COUNT; key++) {
        if (nmr_site_in_thread(analysis, site) && nmr_profile_knows(&image->profile, key) &&
            image->profile.value[key] == site->address.offset) {
            return nmr_arena_format(arena, "thread.%s", nmr_vm_key_name(key));
        }
    }
    const char *field = image->shapes.field_names[site - analysis->sites.items].name;
    return field != NULL ? nmr_arena_format(arena, "field %s", field) : NULL;
}

static const char *call_note(nmr_arena *arena, const nmr_image *image, const nmr_site *site) {
    int64_t request = 0;
    const bool pending = site->stub->kind == NMR_STUB_PENDING_TRAP;
    const uint32_t def =
        pending ? nmr_pending_request(image->analysis, site)->stored : site->arguments[0];
    if ((pending || site->stub->kind == NMR_STUB_UNCOMMON_TRAP) &&
        nmr_def_constant(image->analysis, def, &request)) {
        const int64_t numbering = image->profile.value[NMR_VM_TRAP_NUMBERING];
        return nmr_arena_format(arena, "trap %s, %s", nmr_trap_reason(numbering, (int32_t)request),
                                nmr_trap_action((int32_t)request));
    }
    return site->callee;
}

static const char *constant_note(nmr_arena *arena, const nmr_relocation *relocation) {
    const nmr_constant_oop *oop = &relocation->oop;
    if (relocation->kind == NMR_RELOCATION_CLASS) {
        return nmr_arena_format(arena, "class %s", relocation->name);
    }
    if (relocation->kind != NMR_RELOCATION_OOP || oop->class_name == NULL) {
        return NULL;
    }
    if (oop->string != NULL) {
        return nmr_arena_format(arena, "\"%s\"", oop->string);
    }
    return oop->mirror_of != NULL ? nmr_arena_format(arena, "%s.class", oop->mirror_of)
                                  : nmr_arena_format(arena, "a %s", oop->class_name);
}

static const char *oop_map_note(nmr_arena *arena, const nmr_oop_map *map) {
    static const char *const KINDS[] = {
        [NMR_OOP_FULL] = "",
        [NMR_OOP_NARROW] = " narrow",
        [NMR_OOP_DERIVED] = " from ",
        [NMR_OOP_CALLEE_SAVED] = " saves ",
    };
    nmr_buffer text = {.arena = arena};
    nmr_buffer_add(&text, "oop map {");
    for (size_t i = 0; i < map->entries.count && !arena->failed; i++) {
        const nmr_oop_map_entry *entry = &map->entries.items[i];
        const char *location = nmr_location_text(arena, entry->location);
        const char *base =
            entry->kind >= NMR_OOP_DERIVED ? nmr_location_text(arena, entry->base) : "";
        if (location != NULL && base != NULL) {
            nmr_buffer_format(&text, "%s%s%s%s", i > 0 ? ", " : "", location, KINDS[entry->kind],
                              base);
        }
    }
    nmr_buffer_add(&text, "}");
    return nmr_buffer_string(&text);
}

static void add_note(nmr_arena *arena, note_list *notes, const char *note) {
    if (note != NULL) {
        NMR_PUSH(arena, *notes, note);
    }
}

static note_list notes_of(nmr_arena *arena, const nmr_image *image, const nmr_site *site) {
    note_list notes = {0};
    add_note(arena, &notes,
             site->stub != NULL ? call_note(arena, image, site) : access_note(arena, image, site));
    add_note(arena, &notes,
             site->relocation != NULL ? constant_note(arena, site->relocation) : NULL);
    if (site->check_target != NMR_NO_OFFSET) {
        add_note(arena, &notes,
                 nmr_arena_format(arena, "implicit check -> +0x%x%s", site->check_target,
                                  site->check_paired ? " (inferred)" : ""));
    }
    const nmr_scope *scope = site->oop_map != NULL ? nmr_site_scope(image, site) : NULL;
    add_note(arena, &notes, site->oop_map != NULL ? oop_map_note(arena, site->oop_map) : NULL);
    for (size_t i = 0; scope != NULL && scope->frames.count > 1 && i < scope->frames.count; i++) {
        const nmr_scope_frame *frame = &scope->frames.items[i];
        add_note(arena, &notes,
                 nmr_arena_format(arena, "at %s @ bci %d", frame->method, frame->bci));
    }
    return notes;
}

static nmr_line line_of(nmr_replay *replay, nmr_disassembler *disassembler, const nmr_site *site) {
    nmr_arena *arena = &replay->arena;
    const nmr_image *image = &replay->image;
    const nmr_block *block = &image->analysis->blocks.items[site->block];
    const note_list notes = notes_of(arena, image, site);
    const bool leads = &image->analysis->sites.items[block->first] == site;
    char text[NMR_DISASSEMBLY_SIZE] = "?";
    const uint8_t *bytes = image->nmethod->code + site->offset;
    nmr_disassemble(disassembler, bytes, site->instruction.length, site->instruction.address, text);
    return (nmr_line){
        .offset = site->offset,
        .size = site->instruction.length,
        .bytes = bytes,
        .text = nmr_arena_string(arena, text),
        .label = label_at(image->nmethod, site->offset),
        .block = leads ? block->name : NULL,
        .block_note = leads ? block_note(arena, image->analysis, block) : NULL,
        .position = nmr_replay_position(replay, site->offset),
        .notes = notes.items,
        .note_count = notes.count,
    };
}

static nmr_line line_of_gap(nmr_replay *replay, uint32_t offset) {
    const nmr_nmethod *nmethod = replay->image.nmethod;
    const nmr_hole *hole = nmr_hole_at(nmethod, offset);
    uint32_t end = offset + 1;
    while (end < nmethod->info.code_size && nmr_site_at(replay->image.analysis, end) == NULL) {
        end++;
    }
    return (nmr_line){
        .offset = offset,
        .size = end - offset,
        .bytes = nmethod->code + offset,
        .text = nmr_arena_format(&replay->arena, "(%u bytes: %s)", end - offset,
                                 hole != NULL ? hole->reason : "no instruction"),
    };
}

bool nmr_replay_listing(nmr_replay *replay, nmr_syntax syntax, const nmr_line **lines,
                        size_t *count, nmr_error *error) {
    const size_t which = syntax == NMR_SYNTAX_INTEL;
    const uint32_t size = replay->image.nmethod->info.code_size;
    if (replay->listings[which].count == 0) {
        nmr_disassembler *disassembler = nmr_disassembler_new(syntax == NMR_SYNTAX_INTEL);
        if (disassembler == NULL) {
            return nmr_fail_memory(error);
        }
        for (uint32_t offset = 0; offset < size && !replay->arena.failed;) {
            const nmr_site *site = nmr_site_at(replay->image.analysis, offset);
            const nmr_line line =
                site != NULL ? line_of(replay, disassembler, site) : line_of_gap(replay, offset);
            NMR_PUSH(&replay->arena, replay->listings[which], line);
            offset += line.size;
        }
        nmr_disassembler_free(disassembler);
    }
    *lines = replay->listings[which].items;
    *count = replay->listings[which].count;
    return !replay->arena.failed || nmr_fail_memory(error);
}

const nmr_line *nmr_line_at(const nmr_line *lines, size_t count, uint32_t offset) {
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (offset < lines[middle].offset) {
            count = middle;
        } else if (offset - lines[middle].offset >= lines[middle].size) {
            low = middle + 1;
        } else {
            return &lines[middle];
        }
    }
    return NULL;
}
