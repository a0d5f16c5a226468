/*
 * The heap of one run. It holds what the case gave, builds the rest on first touch, and records
 * each invention both in a list and in the value graph that it started from.
 */
#ifndef NMR_LOADER_HEAP_HEAP_H
#define NMR_LOADER_HEAP_HEAP_H

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"
#include "emu/memory.h"
#include "loader/image/image.h"
#include "loader/value/place.h"
#include "loader/value/value.h"
#include "nmreplay/result.h"

typedef enum nmr_object_kind {
    NMR_OBJECT_INSTANCE, /* also a constant array, whose length is not known */
    NMR_OBJECT_ARRAY,
    NMR_OBJECT_NATIVE,
} nmr_object_kind;

typedef struct nmr_field {
    uint32_t offset;
    uint32_t size;
    nmr_type type;
    const char *name; /* NULL when unknown */
    bool by_offset;   /* it was given so, and is printed so */
} nmr_field;

typedef struct nmr_object nmr_object;

typedef enum nmr_generation {
    NMR_GENERATION_ANY,
    NMR_GENERATION_YOUNG,
    NMR_GENERATION_OLD,
} nmr_generation;

typedef enum nmr_colour {
    NMR_COLOUR_ANY, /* the case does not say */
    NMR_COLOUR_GOOD,
    NMR_COLOUR_STALE,    /* a load barrier must act on it */
    NMR_COLOUR_UNMARKED, /* ZGC's store or mark barrier must act on it */
} nmr_colour;

/* Where the case wants the object at a place. The colour is also that of the slot. */
typedef struct nmr_placement {
    const char *text;
    const char *place;
    nmr_generation generation;
    nmr_colour colour;
    bool has_card;
    nmr_card card;
    bool has_region;
    uint64_t region;
    const char *region_of; /* a constant whose region it shares; or NULL */
    bool has_offset;
    uint64_t offset;    /* into its first card */
    nmr_object *object; /* NULL until there is one */
} nmr_placement;

/* How a slot is first reached: a root's name, or a step from an object. */
typedef struct nmr_path {
    const nmr_object *parent; /* NULL for a root */
    nmr_step step;
} nmr_path;

struct nmr_object {
    uint32_t id; /* from 1 */
    nmr_object_kind kind;
    uint64_t address;
    uint64_t size;          /* of its storage; that of an instance is open unless it is new */
    const nmr_class *klass; /* NULL until the code looks at it */
    const nmr_shape *shape;
    nmr_value *initial; /* NULL for an object that the code made */
    nmr_path path;
    uint32_t lane;
    NMR_ARRAY(nmr_field) fields;
    nmr_type element_type;
    uint32_t element_size;
    uint32_t data_offset;
    uint64_t length;
    bool open; /* it has bytes that are not defined yet */
    const nmr_value
        *text;   /* of a constant string, and of its array; `?` where the input lacks it */
    bool string; /* built from text, so it has no other fields */
    bool freed;
    const nmr_placement *placement; /* NULL when the case has none for it */
};

/* A slot of an object. */
typedef struct nmr_cell {
    nmr_object *object;
    uint64_t offset;
    uint32_t size;
    nmr_type type;
} nmr_cell;

typedef struct nmr_choice {
    uint64_t key; /* stands for what is chosen, so one choice can change without moving others */
    uint32_t count;
    uint32_t pick;
    bool numeric; /* `number` was chosen; in a forced choice it stands in for the pick */
    int64_t number;
} nmr_choice;

typedef NMR_ARRAY(nmr_choice) nmr_choices;

typedef struct nmr_area {
    nmr_range range;
    uint64_t next;
    NMR_ARRAY(nmr_object *) objects; /* by address */
} nmr_area;

/* Small objects go to the lanes in turn, so that neighbours in a case lie in different regions. */
enum {
    NMR_LANE_COUNT = 4,
    NMR_AREA_TLAB = NMR_LANE_COUNT,
    NMR_AREA_LARGE,
    NMR_AREA_NATIVE,
    NMR_AREA_COUNT,
    NMR_MAX_OBJECTS = 1 << 21,
    NMR_LARGEST_CARD = 1024,
    NMR_CONSTANT_EXTENT = 32 << 20, /* stands for the size of a constant, which is not known */
    NMR_OLD_COPY_SIZE = 32,         /* in from-space, which has room for each object's header */
};

typedef struct nmr_heap {
    const nmr_image *image;
    nmr_memory *memory;
    nmr_arena *arena;
    nmr_classes classes;
    nmr_labels labels;
    nmr_area areas[NMR_AREA_COUNT];
    NMR_ARRAY(nmr_object *) objects;   /* by id, less one */
    NMR_ARRAY(nmr_object *) constants; /* as in the image's shapes */
    nmr_map by_address;
    nmr_map by_value;
    nmr_map defined;       /* for each 8 bytes, which of them are */
    nmr_map learned_types; /* by shape: the type of a value that the case put there */
    uint32_t roots;
    uint32_t new_objects;
    bool full; /* an object did not fit */
    NMR_ARRAY(nmr_placement) placements;
    uint64_t first_region; /* the address of the placements' region 0 */
    const char *misplaced; /* why an object could not go where the case wants it; or NULL */

    uint64_t seed;
    const nmr_choices *forced;
    nmr_choices made;
    NMR_ARRAY(nmr_invention) invented;
    nmr_map invented_keys;
    nmr_map noted_texts;
} nmr_heap;

/* heap.c: storage and lookup */

bool nmr_heap_start(nmr_heap *heap, const nmr_image *image, nmr_memory *memory, nmr_arena *arena,
                    nmr_error *error);

/* Registers an object. With no address, it is given one. NULL when memory or the heap is full. */
nmr_object *nmr_heap_add(nmr_heap *heap, nmr_object object);

/* The object that the code has just taken from the TLAB, up to its new top. */
nmr_object *nmr_heap_take_tlab(nmr_heap *heap, uint64_t top, const nmr_class *klass);

/* As a runtime stub makes them. A size of 0 leaves room for any field that the code uses. */
nmr_object *nmr_heap_new_instance(nmr_heap *heap, const nmr_class *klass, uint64_t size);
nmr_object *nmr_heap_new_array(nmr_heap *heap, const nmr_class *klass, uint64_t length);

/* Sets an array's element size, data offset and size from its element type and length. */
void nmr_heap_size_array(const nmr_heap *heap, nmr_object *array, uint32_t reference_size);

/* Reads the class and length of a new object, once the code has written them. */
void nmr_heap_settle(nmr_heap *heap, nmr_object *object);

void nmr_heap_write_header(nmr_heap *heap, const nmr_object *object);
void nmr_heap_write_class(nmr_heap *heap, const nmr_object *object, const nmr_class *klass);

nmr_object *nmr_heap_object_at(const nmr_heap *heap, uint64_t address);

/* Between an object and the address that a stale reference to it has. 0 and NULL for none. */
uint64_t nmr_heap_old_copy(const nmr_heap *heap, const nmr_object *object);
nmr_object *nmr_heap_moved_from(const nmr_heap *heap, uint64_t address);

/*
 * The object that holds an address, or that the address lies just past. Where a constant object
 * ends is not known, so those count only for an address that comes from a reference.
 */
nmr_object *nmr_heap_object_near(const nmr_heap *heap, uint64_t address, bool from_reference);

/* The bits for a slot of the heap, which have the good colour where pointers are coloured. */
uint64_t nmr_heap_encode(const nmr_heap *heap, uint64_t address, uint32_t size);

void nmr_heap_define(nmr_heap *heap, uint64_t address, uint64_t size);

/* How many of the bytes are defined. */
uint32_t nmr_heap_defined(const nmr_heap *heap, uint64_t address, uint32_t size);

/* The type of a slot, from the code and from what the case put into slots of its shape. */
nmr_type nmr_heap_type(const nmr_heap *heap, const nmr_shape *content, uint32_t size);
void nmr_heap_learn_type(nmr_heap *heap, const nmr_shape *content, nmr_type type);
bool nmr_heap_fits_reference(const nmr_heap *heap, uint32_t size);

nmr_field *nmr_object_field(const nmr_object *object, uint64_t offset);

/* placement.c: objects by generation and region */

/* Takes a case's placements, before any object but the constants is built. */
bool nmr_heap_take_placements(nmr_heap *heap, const nmr_case *input, nmr_error *error);

/* The placement for an object that is about to be added, or NULL. */
nmr_placement *nmr_placement_of(const nmr_heap *heap, const nmr_object *object);

/* Where it puts the object. 0, with `misplaced` set, when that cannot be. */
uint64_t nmr_placement_address(nmr_heap *heap, const nmr_placement *placement,
                               const nmr_object *object);

/* The address past an object. For a constant, the end of the fields that the code uses. */
uint64_t nmr_object_end(const nmr_heap *heap, const nmr_object *object);

/* The placed object that holds an address, or has it in one of its cards; or NULL. */
nmr_object *nmr_placed_object_near(const nmr_heap *heap, uint64_t address);

/* The colour of the place that names a slot, or else that of `referent`, which may be NULL. */
nmr_colour nmr_slot_colour(const nmr_heap *heap, nmr_object *holder, uint64_t offset,
                           const nmr_object *referent);

/* build.c: values into the heap */

/* Builds a value that is not a primitive, with all that it reaches, and gives its address. */
bool nmr_heap_build(nmr_heap *heap, nmr_value *value, const nmr_shape *shape, nmr_path path,
                    uint64_t *address, nmr_error *error);

/* Writes one field of a value into its object. */
bool nmr_heap_build_field(nmr_heap *heap, nmr_object *object, nmr_value_field *field,
                          nmr_error *error);

/* Refuses a value that a slot of this declared type cannot hold. */
bool nmr_check_assignable(nmr_arena *arena, const nmr_value *value, const char *class_name,
                          nmr_error *error);

/* Builds a value at its real address. */
nmr_object *nmr_heap_build_at(nmr_heap *heap, nmr_value *value, const nmr_shape *shape,
                              nmr_path path, uint64_t address, nmr_error *error);

/* constants.c */

bool nmr_heap_add_constants(nmr_heap *heap, nmr_error *error);

/* Makes an object's literal stand for a constant, and gives the constant its fields. */
bool nmr_heap_build_constant(nmr_heap *heap, nmr_object *constant, nmr_value *value,
                             nmr_error *error);

/* The constant that a string literal is, as in Java; or NULL. */
nmr_object *nmr_heap_interned(const nmr_heap *heap, const nmr_value *value);

/* To be called for an object whose contents a run uses or shows. */
void nmr_heap_note_constant_text(nmr_heap *heap, const nmr_object *object);

/* The object for a constant of the code or of its debug info. */
nmr_object *nmr_heap_constant(nmr_heap *heap, const nmr_constant *constant, nmr_error *error);

/* fields.c: which bytes a written field means */

/* Finds the offset, size and type of a field, and the shape of its content. */
bool nmr_resolve_field(nmr_heap *heap, const nmr_object *object, const nmr_value_field *written,
                       nmr_field *field, const nmr_shape **content, nmr_error *error);

/* strings.c */

nmr_value *nmr_string_as_object(nmr_heap *heap, const nmr_value *string);

/* Fills `string` from an object's present contents. False when they are not those of a string. */
bool nmr_string_from_object(const nmr_heap *heap, nmr_arena *arena, const nmr_object *object,
                            nmr_value *string);

/* invent.c: what the case left out */

uint32_t nmr_heap_choose(nmr_heap *heap, const char *what, uint32_t count);

/* Counts an element of a primitive array among the choices, so that a search can force it. */
void nmr_heap_offer_element(nmr_heap *heap, const nmr_object *array, uint64_t index, uint64_t bits);

/* Lists an invention, unless one of this name is listed. */
void nmr_heap_note_invention(nmr_heap *heap, const char *what, const char *value);

/* Makes and lists a value for a slot, whose class may be unknown. It is not yet built. */
nmr_value *nmr_heap_invent(nmr_heap *heap, nmr_declared_type slot, const nmr_shape *shape,
                           nmr_path path);

bool nmr_heap_decide_class(nmr_heap *heap, nmr_object *object, nmr_error *error);

/* touch.c: accesses */

/* Defines all that a load reads. `site` is NULL for a read by the runtime. */
bool nmr_heap_fill(nmr_heap *heap, nmr_object *object, uint64_t offset, uint32_t size,
                   const nmr_site *site, nmr_error *error);

void nmr_heap_note_store(nmr_heap *heap, nmr_object *object, uint64_t offset, uint32_t size,
                         const nmr_site *site);

/* snapshot.c: the heap back into values */

/* Values that are read through one snapshot share their nodes. Start with `heap` and `arena` set.
 */
typedef struct nmr_snapshot {
    nmr_heap *heap;
    nmr_arena *arena;
    nmr_map nodes;
    NMR_ARRAY(nmr_value *) values;
    NMR_ARRAY(nmr_object *) objects;
    size_t filled;
} nmr_snapshot;

/* The value of `bits` in a slot of this type and size. NULL when memory is short. */
nmr_value *nmr_snapshot_value(nmr_snapshot *snapshot, nmr_type type, uint64_t bits, uint32_t size);
nmr_value *nmr_snapshot_object(nmr_snapshot *snapshot, nmr_object *object);

/* The object that `bits` in such a slot refer to, or NULL. */
nmr_object *nmr_heap_referent(const nmr_heap *heap, nmr_type type, uint64_t bits, uint32_t size);

/* names.c */

const char *nmr_path_text(nmr_arena *arena, nmr_path path);

/* The step to the slot at an offset: a field, an element, `length`, `<mark>` or `<class>`. */
nmr_step nmr_heap_step(nmr_heap *heap, nmr_object *object, int64_t offset, const char *field_name);

/* A value in the value syntax, except that an object goes by its place. */
const char *nmr_heap_brief(const nmr_heap *heap, nmr_arena *arena, nmr_type type, uint64_t bits,
                           uint32_t size);

uint64_t nmr_align_word(uint64_t size);

#endif
