/*
 * An nmethod's decoded instructions, and what plain walks over them show. The mutation test judges
 * the analysis and the rules, so it borrows nothing from them.
 */
#ifndef NMR_TESTS_MUTATION_LISTING_H
#define NMR_TESTS_MUTATION_LISTING_H

#include "emu/instruction.h"
#include "loader/nmethod.h"

#define NO_INSTRUCTION SIZE_MAX

/* An instruction goes by its index, and its address is its offset. */
typedef struct listing {
    const nmr_nmethod *nmethod;
    nmr_instruction *items;
    size_t count;
} listing;

/* The test ends when memory is short. */
void *must_allocate(nmr_arena *arena, size_t count, size_t size);

listing listing_of(nmr_arena *arena, const nmr_nmethod *nmethod);

size_t instruction_at(const listing *code, uint64_t offset);

/* Where a direct branch or jump goes, if that is in the code. */
size_t branch_target(const listing *code, size_t at);

/* Whether the dump's note on an instruction has this word in it. */
bool is_noted(const listing *code, size_t at, const char *word);

/* Sets the flag of each instruction that control can reach from this one. */
void mark_reachable(const listing *code, size_t from, bool *reached);

/* Whether control goes on in this frame after the safepoint that a map belongs to. */
bool frame_resumes(const listing *code, const nmr_oop_map *map);

/* Whether an instruction or another map, on some path from a map, takes what a location holds. */
bool is_used_after(const listing *code, const nmr_oop_map *map, nmr_location location);

#endif
