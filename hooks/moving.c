/* A collection at a safepoint: walks the frame by its oop map, and updates the thread's roots. */
#include "hooks/moving.h"

#include "hooks/run.h"

enum {
    /* Collecting may cost this much, so that a long loop over a large heap ends in good time. */
    FREE_WORK = 1 << 22,
    WORK_FOR_INSTRUCTION = 4,
    WORK_OF_COLLECTION = 256,
    SURE_VISITS = 2, /* of each safepoint, which have a collection whatever it costs */
};

static uint64_t moved(const nmr_run *run, uint64_t address) {
    return nmr_moved_address(&run->moving.moves, address);
}

static void write_location(nmr_run *run, nmr_location location, uint32_t size, uint64_t bits) {
    nmr_cpu *cpu = nmr_machine_edit_cpu(run->machine);
    if (location.kind == NMR_LOCATION_STACK) {
        nmr_memory_store(run->memory, cpu->gpr[NMR_RSP] + (uint64_t)(int64_t)location.index, size,
                         bits);
        return;
    }
    uint64_t *word = location.kind == NMR_LOCATION_GPR
                         ? &cpu->gpr[(uint32_t)location.index % NMR_GPR_COUNT]
                         : &cpu->vector[(uint32_t)location.index % NMR_VECTOR_COUNT].u64[0];
    *word = size == NMR_WORD ? bits : *word - (uint32_t)*word + bits;
}

static void update_location(nmr_run *run, nmr_location location, uint32_t size) {
    const uint64_t address = nmr_decode_reference(run->image, nmr_run_read(run, location), size);
    if (moved(run, address) != address) {
        write_location(run, location, size,
                       nmr_encode_reference(run->image, moved(run, address), size));
    }
}

static void update_derived(nmr_run *run, const nmr_oop_map_entry *entry) {
    const uint64_t base = nmr_run_read(run, entry->base);
    const uint32_t root =
        nmr_root_of(run->analysis, nmr_def_at_safepoint(run->analysis, run->site, entry->location));
    write_location(run, entry->location, NMR_WORD,
                   nmr_run_read(run, entry->location) + moved(run, base) - base);
    run->anchors[root] = moved(run, run->anchors[root]);
}

/* Derived pointers come first, while their bases still hold the old addresses. */
static void walk_frame(nmr_run *run, const nmr_oop_map *map) {
    for (size_t i = 0; i < map->entries.count; i++) {
        const nmr_oop_map_entry *entry = &map->entries.items[i];
        if (entry->kind == NMR_OOP_DERIVED && nmr_oop_map_updates(map, entry->location) == entry) {
            update_derived(run, entry);
        }
    }
    for (size_t i = 0; i < map->entries.count; i++) {
        const nmr_oop_map_entry *entry = &map->entries.items[i];
        if (entry->kind == NMR_OOP_FULL || entry->kind == NMR_OOP_NARROW) {
            update_location(run, entry->location,
                            entry->kind == NMR_OOP_FULL ? NMR_WORD : sizeof(uint32_t));
        }
    }
}

/* At the entry barrier, each argument is still where the caller put it. */
static void walk_arguments(nmr_run *run) {
    nmr_argument_cursor cursor = {.convention = run->analysis->convention};
    const uint64_t frame =
        run->image->entry_rsp + NMR_WORD - nmr_machine_gpr(run->machine, NMR_RSP);
    for (size_t i = 0; i < run->arguments.count; i++) {
        const nmr_type type = run->arguments.items[i].type;
        nmr_location location = nmr_next_argument(&cursor, nmr_type_is_floating(type));
        location.index += location.kind == NMR_LOCATION_STACK ? (int32_t)frame : 0;
        if (type == NMR_TYPE_REFERENCE) {
            update_location(run, location, NMR_WORD);
        }
    }
}

static void update_words(nmr_run *run, uint64_t start, uint64_t end) {
    for (uint64_t at = start; at < end; at += NMR_WORD) {
        nmr_memory_store(run->memory, at, NMR_WORD,
                         moved(run, nmr_memory_load(run->memory, at, NMR_WORD)));
        run->moving.moves.work++;
    }
}

/* The thread keeps a TLAB with as much room as before, and what it has logged follows the objects.
 */
static void update_thread(nmr_run *run, uint64_t old_top) {
    const nmr_image *image = run->image;
    const uint64_t top = run->heap.areas[NMR_AREA_TLAB].next;
    const uint64_t logged = nmr_thread_load(run, NMR_VM_SATB_INDEX);
    if (nmr_thread_load(run, NMR_VM_TLAB_END) == old_top) {
        nmr_thread_store(run, NMR_VM_TLAB_END, NMR_WORD, top);
    }
    nmr_thread_store(run, NMR_VM_TLAB_TOP, NMR_WORD, top);
    if (logged < NMR_QUEUE_SIZE) {
        update_words(run, image->satb_buffer + logged, image->satb_buffer + NMR_QUEUE_SIZE);
    }
    nmr_queue *satb = &run->barriers.queues[NMR_QUEUE_SATB];
    for (size_t i = 0; i < satb->handed_off.count; i++) {
        satb->handed_off.items[i] = moved(run, satb->handed_off.items[i]);
    }
    run->moving.moves.work += satb->handed_off.count;
    run->moving.refined_cards = nmr_queue_length(run, NMR_QUEUE_CARDS);
    nmr_flush_store_buffer(run);
    const uint32_t locks_end = (uint32_t)nmr_thread_load(run, NMR_VM_LOCK_STACK_TOP);
    if (nmr_profile_knows(&image->profile, NMR_VM_LOCK_STACK_TOP) && locks_end <= NMR_THREAD_SIZE) {
        const uint64_t locks = (uint64_t)image->profile.value[NMR_VM_LOCK_STACK_TOP] + NMR_WORD;
        update_words(run, image->thread + locks, image->thread + locks_end);
    }
}

typedef enum roots {
    ROOTS_UNKNOWN, /* or it is no safepoint */
    ROOTS_IN_MAP,
    ROOTS_IN_ARGUMENTS,
    ROOTS_IN_RESULT,
} roots;

static roots roots_at(const nmr_run *run, const nmr_site *site) {
    const nmr_nmethod_info *info = &run->image->nmethod->info;
    const nmr_stub_kind kind = site->stub != NULL ? site->stub->kind : NMR_STUB_UNKNOWN;
    if (info->compiler == NMR_COMPILER_NATIVE) {
        return ROOTS_UNKNOWN;
    }
    if (site->poll_at_return || kind == NMR_STUB_RETURN_SAFEPOINT) {
        return run->analysis->signature != NULL ? ROOTS_IN_RESULT : ROOTS_UNKNOWN;
    }
    if (kind == NMR_STUB_ENTRY_BARRIER) {
        return info->osr || run->request.input->from != NULL ? ROOTS_UNKNOWN : ROOTS_IN_ARGUMENTS;
    }
    const bool comes_back = site->stub == NULL || !site->stub->never_returns;
    return site->oop_map != NULL && comes_back ? ROOTS_IN_MAP : ROOTS_UNKNOWN;
}

static void collect(nmr_run *run, roots where) {
    const uint64_t old_top = run->heap.areas[NMR_AREA_TLAB].next;
    run->moving.moves.work += WORK_OF_COLLECTION;
    nmr_heap_move(&run->heap, &run->moving.moves,
                  (uint32_t)(run->site - run->analysis->sites.items));
    if (where == ROOTS_IN_MAP) {
        walk_frame(run, run->site->oop_map);
    } else if (where == ROOTS_IN_ARGUMENTS) {
        walk_arguments(run);
    } else if (run->analysis->signature->result.type == NMR_TYPE_REFERENCE) {
        update_location(run, (nmr_location){NMR_LOCATION_GPR, NMR_RAX}, NMR_WORD);
    }
    update_thread(run, old_top);
    for (size_t i = 0; i < run->arguments.count; i++) {
        nmr_run_argument *argument = &run->arguments.items[i];
        if (argument->type == NMR_TYPE_REFERENCE) {
            argument->bits = moved(run, argument->bits);
        }
    }
}

bool nmr_wants_collection(const nmr_run *run) {
    return run->moving.requested || run->request.input->state.gc_at_polls;
}

static bool affordable(const nmr_run *run) {
    return run->visits[run->site - run->analysis->sites.items] <= SURE_VISITS ||
           run->moving.moves.work <= FREE_WORK + WORK_FOR_INSTRUCTION * nmr_run_instructions(run);
}

void nmr_offer_collection(nmr_run *run) {
    const roots where = nmr_wants_collection(run) ? roots_at(run, run->site) : ROOTS_UNKNOWN;
    if (where == ROOTS_UNKNOWN) {
        run->moving.requested &= run->site->poll == NMR_POLL_NONE;
        return;
    }
    /* A single request is honoured, but one at every poll must be paid for like the rest. */
    const bool single = run->moving.requested && run->moving.requests <= SURE_VISITS;
    run->moving.requested = false;
    if (run->request.probing) {
        return;
    }
    if (single || affordable(run)) {
        collect(run, where);
    } else {
        run->moving.skipped++;
    }
}

bool nmr_check_not_stale(nmr_run *run, const nmr_access *access, uint64_t base) {
    uint32_t cause = 0;
    nmr_object *object = nmr_heap_former_object(&run->heap, &run->moving.moves,
                                                base != 0 ? base : access->address, &cause);
    if (object == NULL) {
        return true;
    }
    const nmr_site *safepoint = &run->analysis->sites.items[cause];
    run->moving.stale = (nmr_stale_access){object, safepoint, run->site, access->write};
    nmr_note_fault(run, access->address);
    return nmr_run_stop(run, NMR_OUTCOME_FAULT,
                        "%s of the old copy of %s, which was moved at the safepoint at +0x%x",
                        access->write ? "write" : "read", nmr_path_text(run->arena, object->path),
                        safepoint->offset);
}
