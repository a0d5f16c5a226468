/* Rules on each memory access: finds what it goes to, fills that if need be, and refuses the rest.
 */
#include <inttypes.h>

#include "hooks/run.h"
#include "loader/image/jvm_constants.h"
#include "loader/profile/infer.h"

enum {
    FIRST_PROFILED_TIER = 2,
    LAST_PROFILED_TIER = 3,
    MARK_HIGH_HALF = 4,
};

static bool refuse(nmr_run *run, const nmr_access *access, const char *what) {
    nmr_note_fault(run, access->address);
    return nmr_run_stop(run, NMR_OUTCOME_FAULT, "%s of %s", access->write ? "write" : "read", what);
}

/* The address of the object that an access was derived from, or 0 when that cannot be told. */
static uint64_t base_address(nmr_run *run, const nmr_access *access) {
    const nmr_site *site = run->site;
    if (access->operand == NULL || site->memory == NULL || site->address.untraced ||
        access->operand->base != site->memory->base) {
        return 0;
    }
    if (!site->address.variable) {
        return nmr_operand_address(access->operand, nmr_machine_cpu(run->machine)) -
               (uint64_t)site->address.offset;
    }
    if (site->anchor != NMR_NO_REGISTER) {
        return nmr_machine_gpr(run->machine, site->anchor) - (uint64_t)site->anchor_offset;
    }
    return run->anchors[site->address.root];
}

static bool refuse_outside(nmr_run *run, const nmr_access *access, nmr_object *object) {
    const char *what = nmr_describe_stray(run, access, object);
    nmr_note_fault(run, access->address);
    run->ending.cause = NMR_CAUSE_OUTSIDE_OBJECT;
    run->ending.object = object;
    return nmr_run_stop(run, NMR_OUTCOME_FAULT, "%s", what != NULL ? what : "");
}

/* String.indexOf reads on past a short string, as long as that stays within the page. */
static bool reads_on_legally(const nmr_run *run, const nmr_access *access,
                             const nmr_object *object) {
    return object->kind != NMR_OBJECT_NATIVE && access->address - object->address < object->size &&
           access->address % NMR_PAGE_SIZE + access->size <= NMR_PAGE_SIZE &&
           nmr_site_scans_string(run->analysis, run->site);
}

/* A lock or a null check reads the mark word too, and has no use for the class in it. */
static bool reads_class(const nmr_run *run, int64_t offset, uint32_t size) {
    const nmr_layout *layout = &run->image->layout;
    const nmr_site *site = run->site;
    if (layout->klass_size != 0) {
        return offset < layout->first_field && offset + size > layout->klass_offset;
    }
    return offset + size > MARK_HIGH_HALF && offset < NMR_WORD && !nmr_site_compares(site);
}

static bool access_object(nmr_run *run, const nmr_access *access, nmr_object *object,
                          nmr_target *target) {
    const uint64_t offset = access->address - object->address;
    *target = (nmr_target){object->kind == NMR_OBJECT_NATIVE ? NMR_SPACE_NATIVE : NMR_SPACE_HEAP,
                           object, (int64_t)offset};
    if (object->freed || (!nmr_range_holds((nmr_range){0, object->size}, offset, access->size) &&
                          !reads_on_legally(run, access, object))) {
        return refuse_outside(run, access, object);
    }
    if (!access->read) {
        nmr_colours_before_access(run, object, offset, access->size);
        return true;
    }
    if (run->site->loaded != 0) {
        run->intakes[run->site->loaded].slot = (nmr_cell){object, offset, .size = access->size};
    }
    if (object->klass == NULL && object->kind == NMR_OBJECT_INSTANCE &&
        reads_class(run, target->offset, access->size) &&
        nmr_heap_defined(&run->heap, access->address, access->size) == 0 &&
        !nmr_run_require(run, nmr_heap_decide_class(&run->heap, object, run->error))) {
        return false;
    }
    const uint32_t size =
        run->site->colouring == NMR_COLOURING_TESTS_SLOT ? NMR_WORD : access->size;
    if (!nmr_run_require(run,
                         nmr_heap_fill(&run->heap, object, offset, size, run->site, run->error))) {
        return false;
    }
    nmr_evacuation_before_load(run, object, offset, size);
    nmr_colours_before_access(run, object, offset, size);
    return true;
}

/* What cannot change may be read from the old copy, and is then read from the object as well. */
static bool access_moved(nmr_run *run, const nmr_access *access, nmr_object *object,
                         nmr_target *target) {
    nmr_access moved = *access;
    moved.address += object->address - nmr_heap_old_copy(&run->heap, object);
    const bool in_header = moved.address - object->address < run->image->layout.first_field;
    if (in_header && !access_object(run, &moved, object, target)) {
        return false;
    }
    *target = (nmr_target){.space = NMR_SPACE_VM};
    return nmr_access_old_copy(run, access, object);
}

/* The object whose old copy an access was derived from, or NULL. */
static nmr_object *moved_base(nmr_run *run, const nmr_access *access) {
    nmr_object *object = nmr_heap_moved_from(&run->heap, base_address(run, access));
    return object != NULL ? object
                          : nmr_heap_moved_from(
                                &run->heap, access->address - access->address % NMR_OLD_COPY_SIZE);
}

/*
 * Counters such as that of held monitors are only ever added to, so their value does not matter.
 * Nor does that of a load which nothing uses, as where a poll has lost its second half.
 */
static bool access_thread(nmr_run *run, const nmr_access *access, nmr_target *target) {
    const ZydisMnemonic mnemonic = run->site->instruction.mnemonic;
    const bool counts = mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_DEC;
    *target = (nmr_target){.space = NMR_SPACE_THREAD,
                           .offset = (int64_t)(access->address - run->image->thread)};
    if (!access->read) {
        nmr_heap_define(&run->heap, access->address, access->size);
    } else if (!counts &&
               nmr_heap_defined(&run->heap, access->address, access->size) != access->size &&
               !(mnemonic == ZYDIS_MNEMONIC_MOV &&
                 nmr_def_is_dead(run->analysis, run->site->loaded))) {
        return nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED,
                            "the thread's field at offset %" PRId64 " is not modelled",
                            target->offset);
    }
    return true;
}

/* Tiers 2 and 3 count in the method's profile, which never changes what the method does. */
static bool is_profile_counter(const nmr_run *run) {
    const nmr_nmethod_info *info = &run->image->nmethod->info;
    const nmr_analysis *analysis = run->analysis;
    const uint32_t root = run->site->address.root;
    const nmr_relocation *note = nmr_def_relocation(analysis, root);
    return info->compiler == NMR_COMPILER_C1 && info->tier >= FIRST_PROFILED_TIER &&
           info->tier <= LAST_PROFILED_TIER && nmr_def_of(analysis, root)->op == NMR_DEF_CONSTANT &&
           (note == NULL || note->kind == NMR_RELOCATION_METADATA);
}

static bool in_area(const nmr_access *access, uint64_t start, uint64_t size) {
    return nmr_range_holds((nmr_range){start, start + size}, access->address, access->size);
}

static bool read_jvm_data(nmr_run *run, const nmr_access *access) {
    if (!access->write &&
        nmr_heap_defined(&run->heap, access->address, access->size) == access->size) {
        return true;
    }
    const nmr_jvm_constant *constant = nmr_jvm_constant_at(run->analysis, run->site);
    if (constant == NULL) {
        return nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED,
                            "the input does not hold the JVM's data at 0x%" PRIx64
                            ", which the code %s; `capture` will have it",
                            access->address, access->write ? "writes" : "reads");
    }
    for (uint32_t at = 0; at < access->size; at += constant->lane_size) {
        nmr_memory_store(run->memory, access->address + at, constant->lane_size, constant->lane);
    }
    nmr_heap_define(&run->heap, access->address, access->size);
    nmr_heap_note_invention(
        &run->heap,
        nmr_arena_format(run->arena, "%s, at 0x%" PRIx64, constant->name, access->address),
        nmr_arena_format(run->arena, "0x%" PRIx64, constant->lane));
    return true;
}

/* A native wrapper compares a byte with the value that lets it go straight on to its call. */
static bool is_wrapper_switch(const nmr_run *run) {
    const nmr_instruction *instruction = &run->site->instruction;
    return run->image->nmethod->info.compiler == NMR_COMPILER_NATIVE &&
           instruction->mnemonic == ZYDIS_MNEMONIC_CMP && run->site->memory->size == 1 &&
           instruction->operands[1].kind == NMR_OPERAND_IMMEDIATE;
}

/* A debug JVM compares the heap base in its register with the variable that holds it. */
static bool checks_heap_base(const nmr_run *run) {
    const nmr_instruction *instruction = &run->site->instruction;
    return instruction->mnemonic == ZYDIS_MNEMONIC_CMP && run->site->memory->size == NMR_WORD &&
           instruction->operands[0].kind == NMR_OPERAND_GPR &&
           instruction->operands[0].reg == NMR_HEAP_BASE_REGISTER &&
           run->site->operands[0] == run->analysis->entry_defs[NMR_HEAP_BASE_REGISTER] &&
           nmr_def_relocation(run->analysis, run->site->address.root) == NULL;
}

static bool access_absolute(nmr_run *run, const nmr_access *access) {
    const nmr_site *site = run->site;
    const nmr_def *root = nmr_def_of(run->analysis, site->address.root);
    const bool absolute =
        site->memory != NULL && (site->address.root == 0 || root->op == NMR_DEF_CONSTANT);
    if (is_profile_counter(run)) {
        nmr_heap_note_invention(&run->heap, "profile counters", "0");
        return true;
    }
    if (absolute && checks_heap_base(run)) {
        nmr_memory_store(run->memory, access->address, NMR_WORD,
                         (uint64_t)run->image->profile.value[NMR_VM_OOP_BASE]);
        return true;
    }
    if (absolute && is_wrapper_switch(run)) {
        nmr_memory_store(run->memory, access->address, 1,
                         (uint64_t)site->instruction.operands[1].value);
        nmr_heap_note_invention(&run->heap, "the wrapper's checks",
                                "probes are off, and the class is initialised");
        return true;
    }
    if (absolute) {
        return read_jvm_data(run, access);
    }
    const uint64_t base = base_address(run, access);
    const bool from_null =
        site->memory != NULL && !site->address.untraced &&
        (nmr_holds_of(run->analysis, site->address.root) & NMR_HOLDS_REFERENCE) != 0 &&
        (base == 0 || base == (uint64_t)run->image->profile.value[NMR_VM_OOP_BASE]);
    run->ending.cause = from_null ? NMR_CAUSE_FAR_FROM_NULL : NMR_CAUSE_NO_OBJECT;
    return refuse(
        run, access,
        nmr_arena_format(run->arena, "0x%" PRIx64 ", which is in no object", access->address));
}

static bool access_runtime(nmr_run *run, const nmr_access *access, nmr_target *target) {
    const nmr_image *image = run->image;
    const nmr_nmethod *nmethod = image->nmethod;
    *target = (nmr_target){.space = NMR_SPACE_VM};
    if (in_area(access, image->thread, NMR_THREAD_SIZE)) {
        return access_thread(run, access, target);
    }
    if (in_area(access, image->satb_buffer, NMR_QUEUE_SIZE) ||
        in_area(access, image->card_buffer, NMR_QUEUE_SIZE)) {
        target->space = NMR_SPACE_QUEUE;
        return true;
    }
    if (in_area(access, nmethod->info.address, nmethod->info.code_size) ||
        (nmethod->constants != NULL &&
         in_area(access, nmethod->constants_address, nmethod->constants_size))) {
        *target = (nmr_target){.space = NMR_SPACE_CODE,
                               .offset = (int64_t)(access->address - nmethod->info.address)};
        return !access->write || refuse(run, access, "the nmethod itself");
    }
    if (!access->write &&
        (run->site->poll != NMR_POLL_NONE ||
         (in_area(access, image->inline_cache, NMR_PAGE_SIZE) &&
          nmr_heap_defined(&run->heap, access->address, access->size) == access->size))) {
        return true;
    }
    if (in_area(access, image->spare, NMR_PAGE_SIZE)) {
        return !access->write || refuse(run, access, "a class's list of supertypes");
    }
    const nmr_class *klass = nmr_class_of_access(run, access);
    return klass != NULL ? nmr_read_class(run, klass, access) : access_absolute(run, access);
}

static bool is_null(const nmr_run *run, uint64_t address) {
    const uint64_t base = (uint64_t)run->image->profile.value[NMR_VM_OOP_BASE];
    return address < NMR_PAGE_SIZE || address - base < NMR_PAGE_SIZE;
}

static bool resolve(nmr_run *run, const nmr_access *access, nmr_target *target) {
    const nmr_image *image = run->image;
    const nmr_site *site = run->site;
    if (access->operand == NULL || site->memory == NULL ||
        site->address.root == run->analysis->entry_defs[NMR_RSP]) {
        *target = (nmr_target){.space = NMR_SPACE_STACK,
                               .offset = (int64_t)(access->address - image->entry_rsp)};
        return nmr_range_holds(image->stack, access->address, access->size) ||
               refuse(run, access, "memory outside the stack");
    }
    if (nmr_read_collection_set(run, access)) {
        *target = (nmr_target){.space = NMR_SPACE_VM};
        return true;
    }
    if (is_null(run, access->address) && site->poll == NMR_POLL_NONE) {
        run->null_address = access->address;
        return false;
    }
    if (nmr_site_in_thread(run->analysis, site)) {
        return access_runtime(run, access, target);
    }
    nmr_object *object = nmr_heap_object_at(&run->heap, base_address(run, access));
    if (object == NULL && run->evacuation.active && moved_base(run, access) != NULL) {
        return access_moved(run, access, moved_base(run, access), target);
    }
    if (object == NULL && nmr_site_in_card_table(run->analysis, site) &&
        !nmr_range_holds(image->native, access->address, 1)) {
        *target = (nmr_target){.space = NMR_SPACE_CARD_TABLE};
        nmr_touch_card(run, access->address);
        return true;
    }
    if (object == NULL && run->moving.moves.count > 0 &&
        !nmr_check_not_stale(run, access, base_address(run, access))) {
        return false;
    }
    if (object == NULL) {
        object = nmr_heap_object_near(&run->heap, access->address,
                                      nmr_site_in_object(&image->profile, run->analysis, site));
    }
    if (object == NULL && nmr_range_holds(image->stack, access->address, access->size)) {
        *target = (nmr_target){.space = NMR_SPACE_STACK,
                               .offset = (int64_t)(access->address - image->entry_rsp)};
        return true;
    }
    return object != NULL ? access_object(run, access, object, target)
                          : access_runtime(run, access, target);
}

static uint64_t bits_at(const nmr_run *run, const nmr_access *access) {
    return nmr_memory_load(run->memory, access->address,
                           access->size < NMR_WORD ? access->size : NMR_WORD);
}

static bool announce(nmr_run *run, nmr_event_kind kind, const nmr_access *access,
                     const nmr_target *target) {
    if (!nmr_run_observes(run, kind)) {
        return true;
    }
    const nmr_access_event event = {
        .address = access->address,
        .size = access->size,
        .space = target->space,
        .object = target->object != NULL ? target->object->id : 0,
        .offset = target->offset,
        .bits = bits_at(run, access),
    };
    return nmr_run_emit(run, (nmr_event){.kind = kind, .as.access = event});
}

nmr_verdict nmr_on_access(void *context, const nmr_instruction *instruction,
                          const nmr_access *access) {
    nmr_run *run = context;
    run->site =
        nmr_site_at(run->analysis, instruction->address - run->image->nmethod->info.address);
    nmr_target target;
    if (!resolve(run, access, &target)) {
        return NMR_VERDICT_STOP;
    }
    if (access->write) {
        run->written = target;
        nmr_note_overwritten(run, target.object, access);
    }
    const bool goes_on = !access->read || run->observed == 0 ||
                         (announce(run, NMR_EVENT_LOAD, access, &target) &&
                          nmr_announce_compare(run, bits_at(run, access)));
    return goes_on ? NMR_VERDICT_PROCEED : NMR_VERDICT_STOP;
}

nmr_verdict nmr_on_stored(void *context, const nmr_instruction *instruction,
                          const nmr_access *access) {
    nmr_run *run = context;
    const nmr_target *target = &run->written;
    (void)instruction;
    if (target->object != NULL) {
        nmr_heap_note_store(&run->heap, target->object, (uint64_t)target->offset, access->size,
                            run->site);
        nmr_follow_store(
            run, &(nmr_cell){target->object, (uint64_t)target->offset, .size = access->size});
        nmr_evacuation_after_store(run, access->address, access->size);
    }
    const bool goes_on =
        announce(run, NMR_EVENT_STORE, access, target) &&
        (access->address != nmr_thread_field(run->image, NMR_VM_TLAB_TOP) || nmr_on_tlab_bump(run));
    return goes_on ? NMR_VERDICT_PROCEED : NMR_VERDICT_STOP;
}
