/* Analyses an nmethod, infers its profile, and lays out the address space around it. */
#include "loader/image/image.h"

#include <stdlib.h>

#include "base/error.h"
#include "emu/memory.h"
#include "loader/profile/infer.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

/* Far from where any operating system puts a JVM's code, classes or heap. */
#define RUNTIME_START UINT64_C(0x620000000000)
#define NATIVE_START UINT64_C(0x630000000000)
#define NATIVE_END UINT64_C(0x6f0000000000)

#define STACK_SIZE MIB
#define REGION_ALIGNMENT (32 * MIB)
#define LOWEST_HEAP_OFFSET (64 * MIB)
#define WIDE_HEAP_SIZE (64 * GIB)
/* So high that a coloured pointer is no address. */
#define COLOURED_HEAP_START (1024 * GIB)
#define FROM_SPACE_SIZE (64 * MIB)
/* The size of a constant object is not known, so this much is left free after each. */
#define CONSTANT_CLEARANCE (32 * MIB)

enum {
    NARROW_BITS = 32,
    LOWEST_COLOUR_BIT = 42,
    HIGHEST_COLOUR_BIT = 45,
};

typedef NMR_ARRAY(nmr_range) range_list;

bool nmr_range_holds(nmr_range range, uint64_t address, uint64_t size) {
    return address >= range.start && address <= range.end && size <= range.end - address;
}

uint64_t nmr_thread_field(const nmr_image *image, nmr_vm_key key) {
    return image->thread + (nmr_profile_knows(&image->profile, key)
                                ? (uint64_t)image->profile.value[key]
                                : NMR_THREAD_SIZE + (uint64_t)key * NMR_WORD);
}

uint64_t nmr_card_for(const nmr_image *image, uint64_t address) {
    const int64_t *value = image->profile.value;
    return (uint64_t)value[NMR_VM_CARD_BASE] + (address >> value[NMR_VM_CARD_SHIFT]);
}

uint64_t nmr_encode_reference(const nmr_image *image, uint64_t address, uint32_t size) {
    const int64_t *value = image->profile.value;
    if (size == NMR_WORD || address == 0) {
        return address;
    }
    return (address - (uint64_t)value[NMR_VM_OOP_BASE]) >> value[NMR_VM_OOP_SHIFT];
}

uint64_t nmr_decode_reference(const nmr_image *image, uint64_t bits, uint32_t size) {
    const int64_t *value = image->profile.value;
    if (size == NMR_WORD) {
        const bool coloured = value[NMR_VM_COLOURED_POINTERS] &&
                              (bits >= NMR_ADDRESS_LIMIT || bits <= NMR_COLOUR_BITS);
        return coloured ? nmr_strip_colour(bits) : bits;
    }
    const uint64_t narrow = (uint32_t)bits;
    return narrow == 0 ? 0 : (uint64_t)value[NMR_VM_OOP_BASE] + (narrow << value[NMR_VM_OOP_SHIFT]);
}

/* The heap keeps clear of a range, and so do its cards. */
static void avoid(const nmr_image *image, range_list *taken, uint64_t start, uint64_t size) {
    const int64_t shift = image->profile.value[NMR_VM_CARD_SHIFT];
    const uint64_t card = start - (uint64_t)image->profile.value[NMR_VM_CARD_BASE];
    if (start >= NMR_ADDRESS_LIMIT) {
        return;
    }
    NMR_PUSH(image->profile.arena, *taken, (nmr_range){start, start + size});
    if (card < NMR_ADDRESS_LIMIT >> shift) {
        NMR_PUSH(image->profile.arena, *taken, (nmr_range){card << shift, (card + size) << shift});
    }
}

static void find_taken(const nmr_image *image, range_list *taken) {
    const nmr_nmethod *nmethod = image->nmethod;
    const nmr_analysis *analysis = image->analysis;
    avoid(image, taken, nmethod->info.address, nmethod->info.code_size);
    avoid(image, taken, nmethod->constants_address, nmethod->constants_size);
    for (size_t i = 0; i < image->shapes.constants.count; i++) {
        const uint64_t address = image->shapes.constants.items[i].oop.address;
        if (address < NMR_ADDRESS_LIMIT) {
            NMR_PUSH(image->profile.arena, *taken,
                     (nmr_range){address, address + CONSTANT_CLEARANCE});
        }
    }
    for (size_t i = 0; i < image->classes.items.count; i++) {
        avoid(image, taken, image->classes.items.items[i]->address, NMR_PAGE_SIZE);
    }
    const uint64_t made_up = nmr_class_address(&image->profile, image->classes.next_narrow);
    if (made_up < NMR_ADDRESS_LIMIT) {
        NMR_PUSH(image->profile.arena, *taken,
                 (nmr_range){made_up, made_up + NMR_MADE_UP_CLASS_SPAN});
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const nmr_def *root = nmr_def_of(analysis, site->address.root);
        if (site->memory != NULL && (site->address.root == 0 || root->op == NMR_DEF_CONSTANT)) {
            avoid(image, taken, (uint64_t)root->constant + (uint64_t)site->address.offset,
                  NMR_VECTOR_SIZE);
        }
    }
}

static int by_start(const void *left, const void *right) {
    const nmr_range *a = left;
    const nmr_range *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* The heap takes the widest gap among the addresses that a reference can have. */
static void place_heap(nmr_image *image) {
    const int64_t *value = image->profile.value;
    nmr_range reach = {4 * GIB, 4 * GIB + WIDE_HEAP_SIZE};
    if (value[NMR_VM_COLOURED_POINTERS]) {
        reach = (nmr_range){COLOURED_HEAP_START, COLOURED_HEAP_START + WIDE_HEAP_SIZE};
    }
    if (value[NMR_VM_COMPRESSED_OOPS]) {
        reach.start = (uint64_t)value[NMR_VM_OOP_BASE];
        reach.end = reach.start + (UINT64_C(1) << (NARROW_BITS + value[NMR_VM_OOP_SHIFT]));
        reach.end = reach.end < NMR_ADDRESS_LIMIT ? reach.end : NMR_ADDRESS_LIMIT;
        reach.start += LOWEST_HEAP_OFFSET;
    }
    if (value[NMR_VM_CARD_BASE] < 0) {
        const uint64_t lowest = ((uint64_t)-value[NMR_VM_CARD_BASE] + MIB)
                                << value[NMR_VM_CARD_SHIFT];
        reach.start = lowest > reach.start ? lowest : reach.start;
        reach.end = value[NMR_VM_COMPRESSED_OOPS] ? reach.end : reach.start + WIDE_HEAP_SIZE;
    }
    range_list taken = {0};
    find_taken(image, &taken);
    if (!NMR_PUSH(image->profile.arena, taken, (nmr_range){reach.end, reach.end})) {
        return;
    }
    qsort(taken.items, taken.count, sizeof(nmr_range), by_start);
    uint64_t start = reach.start;
    for (size_t i = 0; i < taken.count && start < reach.end; i++) {
        const uint64_t end = taken.items[i].start < reach.end ? taken.items[i].start : reach.end;
        start = (start + REGION_ALIGNMENT - 1) & ~(REGION_ALIGNMENT - 1);
        if (end > start && end - start > image->heap.end - image->heap.start) {
            image->heap = (nmr_range){start, end & ~(uint64_t)(NMR_PAGE_SIZE - 1)};
        }
        start = taken.items[i].end > start ? taken.items[i].end : start;
    }
}

/* Shenandoah's is the top of the heap. ZGC's has a colour that no constant of the code has. */
static void place_from_space(nmr_image *image) {
    const int64_t *value = image->profile.value;
    if (value[NMR_VM_GC] == NMR_GC_SHENANDOAH &&
        image->heap.end - image->heap.start > 2 * FROM_SPACE_SIZE) {
        image->heap.end = (image->heap.end - FROM_SPACE_SIZE) & ~(REGION_ALIGNMENT - 1);
        image->from_space = (nmr_range){image->heap.end, image->heap.end + FROM_SPACE_SIZE};
    } else if (value[NMR_VM_GC] == NMR_GC_Z && !value[NMR_VM_COLOURED_POINTERS]) {
        uint64_t good = 0;
        for (size_t i = 0; i < image->shapes.constants.count; i++) {
            const uint64_t address = image->shapes.constants.items[i].oop.address;
            good |= address < NMR_ADDRESS_LIMIT ? address : 0;
        }
        uint64_t bad = UINT64_C(1) << HIGHEST_COLOUR_BIT;
        while ((good & bad) != 0 && bad > UINT64_C(1) << LOWEST_COLOUR_BIT) {
            bad >>= 1;
        }
        image->from_space = (nmr_range){bad, bad + FROM_SPACE_SIZE};
    }
}

static void place_runtime(nmr_image *image) {
    image->stack = (nmr_range){RUNTIME_START, RUNTIME_START + STACK_SIZE};
    image->entry_rsp = image->stack.end - NMR_STACK_ARGUMENT_SPACE - NMR_WORD;
    uint64_t *const areas[] = {
        &image->thread,       &image->poll_page, &image->satb_buffer,    &image->card_buffer,
        &image->inline_cache, &image->spare,     &image->return_address,
    };
    for (size_t i = 0; i < NMR_COUNT(areas); i++) {
        *areas[i] = image->stack.end + (i + 1) * MIB;
    }
    image->native = (nmr_range){NATIVE_START, NATIVE_END};
}

static nmr_presence presence_of(const nmr_profile *profile, nmr_vm_key key) {
    if (!nmr_profile_knows(profile, key)) {
        return NMR_PRESENCE_UNKNOWN;
    }
    return profile->value[key] ? NMR_PRESENCE_YES : NMR_PRESENCE_NO;
}

static bool same_types(const nmr_signature *a, const nmr_signature *b) {
    bool same = a->result.type == b->result.type && a->parameters.count == b->parameters.count;
    for (size_t i = 0; same && i < a->parameters.count; i++) {
        same = a->parameters.items[i].type == b->parameters.items[i].type;
    }
    return same;
}

/* The input's own signature stands. One that is given beside it may differ only in its classes. */
static bool take_signature(nmr_image *image, nmr_arena *arena, const char *given,
                           nmr_error *error) {
    const nmr_nmethod_info *info = &image->nmethod->info;
    if (given != NULL && !nmr_signature_parse(arena, given, &image->signature, error)) {
        return false;
    }
    if (info->signature == NULL) {
        return true;
    }
    const nmr_signature stated = image->signature;
    if (!nmr_signature_parse(arena, info->signature, &image->signature, error)) {
        return nmr_error_locate(error, info->file, info->line);
    }
    return given == NULL || same_types(&stated, &image->signature) ||
           nmr_fail_at(error, info->file, info->line, "%s has the signature %s, not %s",
                       info->method, info->signature, given);
}

static void infer_os(nmr_profile *profile, const nmr_nmethod *nmethod) {
    uint32_t offset = 0;
    const nmr_presence windows = nmr_profile_knows(profile, NMR_VM_OS)
                                     ? NMR_PRESENCE_UNKNOWN
                                     : nmr_shows_windows(nmethod, &offset);
    if (windows != NMR_PRESENCE_UNKNOWN) {
        nmr_profile_infer(profile, NMR_VM_OS,
                          windows == NMR_PRESENCE_YES ? NMR_OS_WINDOWS : NMR_OS_LINUX,
                          nmr_arena_format(profile->arena, "+0x%x", offset));
    }
}

bool nmr_image_build(nmr_image *image, nmr_arena *arena, const nmr_nmethod *nmethod,
                     const nmr_replay_options *options, nmr_error *error) {
    *image = (nmr_image){.nmethod = nmethod};
    nmr_profile *profile = &image->profile;
    if (!take_signature(image, arena, options->signature, error) ||
        !nmr_profile_start(profile, arena, nmethod, options->vm, options->vm_count, error)) {
        return false;
    }
    infer_os(profile, nmethod);
    const nmr_analysis_input input = {
        .nmethod = nmethod,
        .convention = nmr_convention_for(profile->value[NMR_VM_OS] == NMR_OS_WINDOWS),
        .signature = image->signature.result.type != NMR_TYPE_UNKNOWN ? &image->signature : NULL,
        .compressed_oops = presence_of(profile, NMR_VM_COMPRESSED_OOPS),
    };
    nmr_analysis *analysis = nmr_analyse(arena, &input);
    if (analysis == NULL) {
        return nmr_fail_memory(error);
    }
    image->analysis = analysis;
    nmr_infer_profile(profile, analysis);
    image->layout = nmr_profile_layout(profile);
    if (!nmr_find_loop_shapes(&image->loops, analysis) ||
        !nmr_classes_collect(&image->classes, profile, analysis) ||
        !nmr_shapes_build(&image->shapes, analysis, profile, &image->classes) ||
        !nmr_osr_frame_build(&image->osr_frame, analysis, &image->shapes)) {
        return nmr_fail_memory(error);
    }
    place_runtime(image);
    place_heap(image);
    place_from_space(image);
    return !arena->failed || nmr_fail_memory(error);
}
