/* Why some mutants of the subjects are correct code, or wrong in a way that no text dump shows. */
#include "base/text.h"
#include "tests/mutation/mutants.h"

#define CARD_FAULTS (BIT(CARD_MARK) | BIT(CARD_PUSH) | BIT(FENCE) | BIT(QUEUE_CALL))
#define SATB_FAULTS (BIT(SATB_PUSH) | BIT(SATB_BARRIER) | BIT(QUEUE_CALL))
#define STORE_FAULTS (CARD_FAULTS | SATB_FAULTS | BIT(STORE_BARRIER))

typedef struct excuse {
    const char *subject;
    uint32_t faults;
    nmr_compiler compiler; /* NMR_COMPILER_UNKNOWN for either */
    uint32_t collectors;   /* 0 for all */
    size_t ordinal;        /* of the one site that it covers; 0 for all */
    const char *reason;
} excuse;

static const char FRESH[] = "the object is fresh, so its barrier is surplus";
static const char SHARED[] = "the other store marks the same card";
static const char REPLACED[] =
    "the value is replaced before any safepoint, with a barrier of its own";
static const char NULL_TEST[] = "a reference that is only compared with null may be stale";
static const char OWN[] = "an object is in its own region";
static const char HEALED[] = "the access before has left a good reference in the slot";

static const excuse EXCUSES[] = {
    {"*.Omissions::fresh*", STORE_FAULTS, .reason = FRESH},
    {"*.Stores::afterCall", STORE_FAULTS, NMR_COMPILER_C1, .ordinal = 1, .reason = FRESH},
    {"*.Omissions::overwritten", BIT(CARD_MARK), .collectors = ~BIT(G1), .reason = SHARED},
    {"*.Omissions::sharedMark", BIT(CARD_MARK), .collectors = ~BIT(G1), .reason = SHARED},
    {"*.Omissions::storedTwice", BIT(CARD_MARK), .collectors = ~BIT(G1), .reason = SHARED},
    {"*.Omissions::overwritten", CARD_FAULTS, .ordinal = 1, .reason = REPLACED},
    {"*.Omissions::storedTwice", CARD_FAULTS, .ordinal = 1, .reason = REPLACED},
    {"*.Omissions::nullValue", CARD_FAULTS & ~BIT(QUEUE_CALL), .reason = "null needs no card"},
    {"*.Omissions::itself", CARD_FAULTS & ~BIT(QUEUE_CALL), .collectors = BIT(G1), .reason = OWN},
    {"*.Omissions::itself", BIT(QUEUE_CALL), .collectors = BIT(G1), .ordinal = 2, .reason = OWN},
    {"*.Omissions::overwritten", SATB_FAULTS, NMR_COMPILER_C2,
     BIT(SHENANDOAH) | BIT(SHENANDOAH_GENERATIONAL),
     .reason = "the first store is gone, and two barriers log one old value"},
    {"*.Omissions::clonedArray", BIT(LOAD_BARRIER), NMR_COMPILER_C2,
     .reason = "a stub makes the copy, and the dump does not hold it"},
    {"*.Omissions::comparedWithNull", BIT(LOAD_BARRIER), .reason = NULL_TEST},
    {"*.Omissions::cleared", BIT(LOAD_BARRIER), .reason = NULL_TEST},
    {"*.Omissions::loadedAfterStore", BIT(LOAD_BARRIER), .reason = HEALED},
    {"*.Omissions::loadedTwice", BIT(LOAD_BARRIER), .ordinal = 2, .reason = HEALED},
    {"*.Omissions::overwritten", BIT(STORE_BARRIER), .ordinal = 2, .reason = HEALED},
    {"*.Omissions::storedTwice", BIT(STORE_BARRIER), .ordinal = 2, .reason = HEALED},
    {"*.Stores::*AndSet", BIT(FENCE), .reason = "the atomic store is itself a fence"},
    {"*.Loops::fill", BIT(RANGE_CHECK) | BIT(WIDER_BOUND),
     .reason = "the loop's own test keeps the index within the array"},
    {"*.Loops::calling", BIT(POLL), .reason = "the loop's call is a safepoint on every trip"},
    {"*.Loops::longCounted", BIT(POLL), NMR_COMPILER_C2,
     .reason = "the loop around an int loop makes its second trip after 2^31 iterations"},
};

static const char *excuse_entry(const listing *code, const mutation *change) {
    const nmr_oop_map *map = nmr_oop_map_at(code->nmethod, change->offset);
    const nmr_location location = map->entries.items[change->entry].location;
    if (!frame_resumes(code, map)) {
        return "the code ends at this trap or throw, so only debug info could name the entry";
    }
    for (size_t i = 0; i < map->entries.count; i++) {
        const nmr_oop_map_entry *other = &map->entries.items[i];
        if (other->kind == NMR_OOP_DERIVED && other->base.kind == location.kind &&
            other->base.index == location.index) {
            return NULL;
        }
    }
    return is_used_after(code, map, location)
               ? NULL
               : "the code at most tests the entry for null, so only debug info needs it";
}

const char *excuse_for(const listing *code, collector gc, const mutation *change) {
    if (change->edit == EDIT_DROP_ENTRY) {
        return excuse_entry(code, change);
    }
    const nmr_nmethod_info *info = &code->nmethod->info;
    for (size_t i = 0; i < NMR_COUNT(EXCUSES); i++) {
        const excuse *row = &EXCUSES[i];
        if ((row->faults & BIT(change->fault)) != 0 &&
            (row->compiler == NMR_COMPILER_UNKNOWN || row->compiler == info->compiler) &&
            (row->ordinal == 0 || row->ordinal == change->ordinal) &&
            (row->collectors == 0 || (row->collectors & BIT(gc)) != 0) &&
            nmr_text_matches(nmr_text_of(info->method), row->subject)) {
            return row->reason;
        }
    }
    return NULL;
}
