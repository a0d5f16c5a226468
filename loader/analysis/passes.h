/* The passes of the analysis, in the order in which they run. Each returns false for memory. */
#ifndef NMR_LOADER_ANALYSIS_PASSES_H
#define NMR_LOADER_ANALYSIS_PASSES_H

#include <stdbool.h>
#include <stdint.h>

#include "loader/analysis/analysis.h"

/* Decodes the instructions, and names calls, exits and polls. */
bool nmr_find_sites(nmr_analysis *analysis);

/* A call or exit that no note names. */
typedef struct nmr_unnamed_call {
    nmr_site *site;
    uint64_t target; /* 0 when it is not constant */
} nmr_unnamed_call;

/* Gives a stub to those that the code around them gives away. */
bool nmr_recognise_calls(nmr_analysis *analysis, const nmr_unnamed_call *unnamed, size_t count);

/* The last instruction before a call that writes a register, with no other call between. */
const nmr_site *nmr_setup_of(const nmr_analysis *analysis, const nmr_site *call, uint8_t gpr);

void nmr_name_fixup(const nmr_analysis *analysis, nmr_site *call);

/* The barriers of generational ZGC, once the sites are found. */
void nmr_find_colour_sites(nmr_analysis *analysis);

/* Blocks, edges and their order. The passes from here on run again once checks are paired. */
bool nmr_build_graph(nmr_analysis *analysis);
bool nmr_find_loops(nmr_analysis *analysis);

/* Stack depths, cells and liveness. */
bool nmr_find_liveness(nmr_analysis *analysis);

/* With `cells_before`, also copies what every cell holds before each access and each block. */
bool nmr_build_defs(nmr_analysis *analysis, uint32_t **cells_before);

/* The last step of that: drops the phis that merge nothing, and marks the values that are used. */
bool nmr_simplify_defs(nmr_analysis *analysis, uint32_t **cells_before);

/* Origins, and what each value holds. */
void nmr_find_origins(nmr_analysis *analysis);
void nmr_find_holdings(nmr_analysis *analysis);

/* Once the holdings are final: the references that show without any inferred implicit check. */
void nmr_find_sure_references(nmr_analysis *analysis);

/* Polls and some callees, which show best once values are traced. */
void nmr_find_polls(nmr_analysis *analysis);
void nmr_name_remainders(nmr_analysis *analysis);

/* Whether it named any. Values are then to be traced again. */
bool nmr_name_load_barriers(nmr_analysis *analysis);

/* For Graal's code, once its sites are found. */
void nmr_find_graal_sites(nmr_analysis *analysis);

/* The last pass. */
void nmr_find_handover(nmr_analysis *analysis);

/* Of an OSR nmethod. Values are to be traced again afterwards. */
void nmr_find_buffer_reads(nmr_analysis *analysis);

/* Works out the implicit checks that the input lacks. */
bool nmr_pair_c1_checks(nmr_analysis *analysis);
bool nmr_pair_c2_checks(nmr_analysis *analysis, uint32_t *const *cells_before);

/* Shared between passes. */
size_t nmr_cell_words(const nmr_analysis *analysis);
bool nmr_cell_in(const uint64_t *set, uint32_t cell);
uint32_t nmr_operand_cell(const nmr_analysis *analysis, const nmr_site *site,
                          const nmr_operand *operand);
bool nmr_site_tests_bad_mask(const nmr_analysis *analysis, const nmr_site *site);
bool nmr_zeroes_register(const nmr_instruction *instruction);
bool nmr_copies(const nmr_instruction *instruction);
bool nmr_moves_conditionally(const nmr_instruction *instruction);
bool nmr_block_is_entry(const nmr_analysis *analysis, uint32_t block);

/* A poll and C1's explicit null check read rax only because they must read something. */
bool nmr_ignores_operands(const nmr_site *site);

/* Turns the cells that are live after a site into those that are live before it. */
void nmr_live_before(const nmr_analysis *analysis, const nmr_site *site, uint64_t *live);

/* Whether an instruction has no entry, and the input would not show one if it had. */
bool nmr_may_lack_entry(const nmr_analysis *analysis, const nmr_site *site);

/* Whether an access would fault in the first page if its base were null, and may lack an entry. */
bool nmr_may_be_unprinted_check(const nmr_analysis *analysis, const nmr_site *site);

/* Whether an earlier access or test on every path to this access shows its base not to be null. */
bool nmr_base_known_not_null(const nmr_analysis *analysis, const nmr_site *site);

/* Whether the base is a phi, and the same holds for each of its inputs. */
bool nmr_base_merges_not_null(const nmr_analysis *analysis, const nmr_site *site);

#endif
