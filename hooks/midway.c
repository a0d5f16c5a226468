/*
 * Starting a run in the middle of the code, with registers in place of arguments.
 *
 * Such a run belongs to a second replay, of a copy of the nmethod whose entry is that instruction.
 * Its analysis then tells which registers and stack slots are live there and what they hold.
 */
#include <string.h>

#include "base/error.h"
#include "hooks/run.h"
#include "loader/analysis/passes.h"

enum {
    LONGEST_FLAG_SEARCH = 256,
    /* Room for the slots of a frame whose return is not in the listing. */
    ASSUMED_FRAME_SIZE = 1024,
    LARGEST_FRAME_SIZE = 1 << 16,
};

/* The instruction that would read flags which nothing has set since the start; or NULL. */
static const nmr_site *reader_of_flags(const nmr_analysis *analysis, const nmr_site *site) {
    for (int i = 0; site != NULL && i < LONGEST_FLAG_SEARCH; i++) {
        const nmr_instruction *instruction = &site->instruction;
        if (instruction->reads_flags) {
            return site;
        }
        if (instruction->writes_flags ||
            (instruction->flow != NMR_FLOW_NEXT && instruction->flow != NMR_FLOW_JUMP)) {
            break;
        }
        site = nmr_site_at(analysis, instruction->flow == NMR_FLOW_JUMP
                                         ? instruction->target - analysis->nmethod->info.address
                                         : nmr_site_end(site));
    }
    return NULL;
}

/* A region often begins with the branch whose compare was left out. */
static uint32_t first_start(const nmr_analysis *analysis) {
    uint32_t offset = analysis->nmethod->verified_entry;
    while (reader_of_flags(analysis, nmr_site_at(analysis, offset)) != NULL) {
        offset = nmr_site_end(nmr_site_at(analysis, offset));
    }
    return offset;
}

static bool check_flags(const nmr_analysis *analysis, uint32_t start, nmr_error *error) {
    const nmr_site *reader = reader_of_flags(analysis, nmr_site_at(analysis, start));
    return reader == NULL ||
           nmr_fail(error, NMR_ERROR_INPUT,
                    "the instruction at +0x%x reads flags that are set before +0x%x, and they "
                    "cannot be given: start from another instruction",
                    reader->offset, start);
}

/* `+0x20` is an offset, `0x7f...` an address, and `first` the entry or else the first row. */
static bool find_start(const nmr_replay *replay, const char *from, uint32_t *start,
                       nmr_error *error) {
    const nmr_analysis *analysis = replay->image.analysis;
    const nmr_nmethod_info *info = &analysis->nmethod->info;
    nmr_text rest = nmr_text_of(from);
    const bool is_offset = nmr_text_take(&rest, "+");
    int64_t number = 0;
    if (strcmp(from, "first") == 0) {
        number = first_start(analysis);
    } else if (!nmr_text_take_integer(&rest, &number) || rest.length > 0) {
        return nmr_fail(
            error, NMR_ERROR_INPUT,
            "a run starts from an offset such as +0x20, an address or `first`, not '%s'", from);
    }
    const uint64_t in_code = (uint64_t)number - info->address;
    const uint64_t offset = !is_offset && in_code < info->code_size ? in_code : (uint64_t)number;
    *start = (uint32_t)offset;
    return nmr_site_at(analysis, offset) != NULL ||
           nmr_fail(error, NMR_ERROR_INPUT, "no known instruction of %s starts at %s", info->method,
                    from);
}

nmr_replay *nmr_replay_from(nmr_replay *replay, const char *from, nmr_error *error) {
    nmr_nmethod *copy = &replay->midway_nmethod;
    uint32_t start = 0;
    if (!find_start(replay, from, &start, error) ||
        !check_flags(replay->image.analysis, start, error)) {
        return NULL;
    }
    if (replay->midway == NULL || copy->verified_entry != start) {
        nmr_replay_close(replay->midway);
        *copy = *replay->image.nmethod;
        copy->verified_entry = start;
        copy->unverified_entry = NMR_NO_OFFSET;
        copy->osr_entry = NMR_NO_OFFSET;
        copy->info.osr = false;
        copy->gaps.lacks_entry = true;
        replay->midway = nmr_replay_open(copy, &replay->options, error);
    }
    return replay->midway;
}

/* How far above rsp the return address lies, as the code's own return shows. */
static int32_t frame_size(const nmr_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->instruction.flow == NMR_FLOW_RETURN && nmr_site_reachable(analysis, site) &&
            site->depth >= 0 && site->depth <= LARGEST_FRAME_SIZE) {
            return site->depth;
        }
    }
    return ASSUMED_FRAME_SIZE;
}

/* A compressed reference is one that the code shifts, or adds to the heap base, before using it. */
static bool is_compressed(const nmr_run *run, uint32_t def) {
    const nmr_analysis *analysis = run->analysis;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->memory != NULL && site->address.root == def &&
            (site->address.shift > 0 || site->memory->base == NMR_HEAP_BASE_REGISTER)) {
            return true;
        }
    }
    return false;
}

static uint32_t entry_def(const nmr_analysis *analysis, nmr_location location) {
    const uint32_t cell = nmr_cell_of(analysis, location, 0);
    return cell != NMR_NONE ? analysis->entry_defs[cell] : 0;
}

/* `value` is NULL or `?` for one that is to be invented. Gives the size of what it has set. */
static uint32_t set_location(nmr_run *run, const char *name, nmr_named_register place,
                             nmr_value *value) {
    const uint32_t def = entry_def(run->analysis, place.location);
    const nmr_shape *shape = nmr_shape_of(&run->image->shapes, run->analysis, def);
    const nmr_location_kind kind = place.location.kind;
    nmr_run_argument argument = {.name = name, .type = NMR_TYPE_UNKNOWN, .value = value};
    if (name != NULL && (value == NULL || value->kind == NMR_VALUE_ANY)) {
        /* So little code may not show that a pointer is a reference, but most are. */
        argument.type = (nmr_holds_of(run->analysis, def) & NMR_HOLDS_POINTER) != 0
                            ? NMR_TYPE_REFERENCE
                            : nmr_run_guess_type(run, def, kind == NMR_LOCATION_VECTOR);
        argument.value = nmr_heap_invent(&run->heap, (nmr_declared_type){.type = argument.type},
                                         shape, (nmr_path){.step = {NMR_STEP_NAME, name, 0}});
    }
    if (argument.value == NULL) {
        return nmr_fail_memory(run->error);
    }
    if (!nmr_run_realise(run, argument.value, shape, name, &argument.type, &argument.bits)) {
        return nmr_error_prefix(run->error, "%s", name);
    }
    const bool is_reference = argument.type == NMR_TYPE_REFERENCE;
    const bool narrow =
        place.size < NMR_WORD ||
        (is_reference ? is_compressed(run, def)
                      : kind != NMR_LOCATION_GPR && nmr_type_size(argument.type) < NMR_WORD);
    const uint32_t size = narrow ? sizeof(uint32_t) : NMR_WORD;
    const uint64_t bits = is_reference ? nmr_encode_reference(run->image, argument.bits, size)
                          : narrow     ? (uint32_t)argument.bits
                                       : argument.bits;
    nmr_cpu *cpu = nmr_machine_edit_cpu(run->machine);
    if (kind == NMR_LOCATION_GPR) {
        cpu->gpr[place.location.index] = bits;
    } else if (kind == NMR_LOCATION_VECTOR) {
        cpu->vector[place.location.index].u64[0] = bits;
    } else {
        nmr_memory_store(run->memory, cpu->gpr[NMR_RSP] + (uint64_t)place.location.index, size,
                         bits);
    }
    return NMR_PUSH(run->arena, run->arguments, argument) ? size : nmr_fail_memory(run->error);
}

/* A register, or a slot of the frame by its offset from rsp: `[16]`. */
static bool find_location(const char *name, nmr_named_register *place, nmr_error *error) {
    nmr_text rest = nmr_text_of(name != NULL ? name : "");
    int64_t offset = 0;
    if (nmr_text_take(&rest, "[") && nmr_text_take_integer(&rest, &offset) &&
        nmr_text_equals(rest, "]") && offset >= 0 && offset < LARGEST_FRAME_SIZE) {
        *place = (nmr_named_register){{NMR_LOCATION_STACK, (int32_t)offset}, NMR_WORD};
        return true;
    }
    if (!nmr_find_register(name, place, error)) {
        return false;
    }
    const bool is_fixed =
        place->location.kind == NMR_LOCATION_GPR &&
        (place->location.index == NMR_RSP || place->location.index == NMR_THREAD_REGISTER);
    return !is_fixed || nmr_fail(error, NMR_ERROR_INPUT, "%s belongs to the JVM", name);
}

static void mark_set(const nmr_analysis *analysis, bool *is_set, nmr_location location,
                     uint32_t size) {
    for (uint32_t at = 0; at < size; at += NMR_CELL_SIZE) {
        const uint32_t cell = nmr_cell_of(analysis, location, 0);
        if (cell != NMR_NONE) {
            is_set[cell] = true;
        }
        location.index += location.kind == NMR_LOCATION_STACK ? NMR_CELL_SIZE : 0;
    }
}

static nmr_location location_of(const nmr_analysis *analysis, uint32_t cell) {
    if (cell >= NMR_FIRST_STACK_CELL) {
        const int32_t bytes = (int32_t)(cell - NMR_FIRST_STACK_CELL) * NMR_CELL_SIZE;
        return (nmr_location){NMR_LOCATION_STACK, analysis->lowest_depth + bytes};
    }
    return cell >= NMR_FIRST_VECTOR_CELL
               ? (nmr_location){NMR_LOCATION_VECTOR, (int32_t)(cell - NMR_FIRST_VECTOR_CELL)}
               : (nmr_location){NMR_LOCATION_GPR, (int32_t)cell};
}

static bool is_live(const nmr_analysis *analysis, uint32_t cell) {
    const nmr_site *start = nmr_site_at(analysis, analysis->nmethod->verified_entry);
    return analysis->entry_defs[cell] != 0 &&
           nmr_cell_in(analysis->blocks.items[start->block].live_in, cell);
}

/* A value fills the low lane only, and no mask register can be given. */
static void note_vector_state(nmr_run *run) {
    const nmr_analysis *analysis = run->analysis;
    bool uses_lanes = false;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        uses_lanes |= site->instruction.vectors_read != 0 && nmr_site_reachable(analysis, site);
    }
    for (uint32_t cell = NMR_FIRST_VECTOR_CELL; cell < NMR_FIRST_STACK_CELL && uses_lanes; cell++) {
        if (is_live(analysis, cell)) {
            nmr_heap_note_invention(&run->heap, "upper lanes of vector registers", "0");
            return;
        }
    }
}

static bool invent_the_rest(nmr_run *run, bool *is_set) {
    const nmr_analysis *analysis = run->analysis;
    is_set[NMR_RSP] = true;
    is_set[NMR_THREAD_REGISTER] = true;
    is_set[NMR_HEAP_BASE_REGISTER] |= run->image->profile.value[NMR_VM_COMPRESSED_OOPS] != 0;
    for (uint32_t cell = 0; cell < analysis->cell_count; cell++) {
        if (!is_set[cell] && is_live(analysis, cell)) {
            const nmr_named_register place = {location_of(analysis, cell), NMR_WORD};
            const uint32_t size =
                set_location(run, nmr_location_text(run->arena, place.location), place, NULL);
            if (size == 0) {
                return false;
            }
            mark_set(analysis, is_set, place.location, size);
        }
    }
    note_vector_state(run);
    return true;
}

bool nmr_pass_registers(nmr_run *run, nmr_value *const *values) {
    const nmr_case *input = run->request.input;
    const nmr_analysis *analysis = run->analysis;
    bool *is_set = NMR_NEW_ARRAY(run->arena, bool, analysis->cell_count);
    if (is_set == NULL) {
        return nmr_fail_memory(run->error);
    }
    if (input->register_count != input->arg_count || input->entry != NMR_ENTRY_VERIFIED) {
        return nmr_fail(run->error, NMR_ERROR_INPUT,
                        "a run that starts from %s takes registers, not arguments or an entry",
                        input->from);
    }
    const int32_t frame = frame_size(analysis);
    nmr_machine_edit_cpu(run->machine)->gpr[NMR_RSP] -= (uint64_t)frame;
    mark_set(analysis, is_set, (nmr_location){NMR_LOCATION_STACK, frame}, NMR_WORD);
    for (size_t i = 0; i < input->register_count; i++) {
        nmr_named_register place;
        if (!find_location(input->registers[i], &place, run->error)) {
            return false;
        }
        const uint32_t size = set_location(run, input->registers[i], place, values[i]);
        if (size == 0) {
            return false;
        }
        mark_set(analysis, is_set, place.location, size);
    }
    return invent_the_rest(run, is_set);
}

bool nmr_check_start(nmr_run *run) {
    const nmr_case *input = run->request.input;
    const nmr_nmethod *nmethod = run->image->nmethod;
    if (input->from != NULL) {
        return true;
    }
    if (input->register_count > 0) {
        return nmr_run_require(run, nmr_fail(run->error, NMR_ERROR_INPUT,
                                             "registers can be set only where a run starts from "
                                             "an instruction that is given"));
    }
    run->ending.offset = nmethod->verified_entry;
    return !nmethod->gaps.lacks_entry ||
           nmr_run_stop(run, NMR_OUTCOME_UNSUPPORTED,
                        "the listing lacks the method's entry: start inside it with `--from first` "
                        "or `--from +OFFSET`, and give registers with `--set rsi=VALUE`");
}
