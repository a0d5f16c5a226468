/* Reads a profile off the patterns in the code. */
#ifndef NMR_LOADER_PROFILE_INFER_H
#define NMR_LOADER_PROFILE_INFER_H

#include <stdbool.h>
#include <stdint.h>

#include "loader/analysis/analysis.h"
#include "loader/profile/profile.h"

/* Fills what is still a default, and names the barrier leaves that the input left unnamed. */
void nmr_infer_profile(nmr_profile *profile, nmr_analysis *analysis);

/* Whether an access is to a card. */
bool nmr_site_in_card_table(const nmr_analysis *analysis, const nmr_site *site);

/* The constants of G1's filters, if an instruction has one; else 0. */
int64_t nmr_region_shift_at(const nmr_analysis *analysis, const nmr_site *site);
uint8_t nmr_young_card_at(const nmr_analysis *analysis, const nmr_site *site);

/* Whether a value is the TLAB's top, and so the address of an object about to be made. */
bool nmr_is_new_object(const nmr_profile *profile, const nmr_analysis *analysis, uint32_t root);

/* Whether an access is to a Java object. */
bool nmr_site_in_object(const nmr_profile *profile, const nmr_analysis *analysis,
                        const nmr_site *site);

/* The load that a class word came from, or NULL when the value is none. Needs the layout. */
const nmr_site *nmr_class_word_load(const nmr_analysis *analysis, const nmr_profile *profile,
                                    uint32_t def);

/* The steps, in order. */
void nmr_infer_thread(nmr_profile *profile, const nmr_analysis *analysis);
void nmr_infer_colours(nmr_profile *profile, const nmr_analysis *analysis);
void nmr_infer_collector(nmr_profile *profile, nmr_analysis *analysis);
void nmr_infer_load_barriers(nmr_profile *profile, const nmr_analysis *analysis);
void nmr_infer_headers(nmr_profile *profile, const nmr_analysis *analysis);
void nmr_infer_oops(nmr_profile *profile, const nmr_analysis *analysis);
void nmr_infer_permgen_classes(nmr_profile *profile, const nmr_analysis *analysis);

/* nmr_profile_infer, with an instruction as the evidence. */
void nmr_infer_at(nmr_profile *profile, nmr_vm_key key, int64_t value, const nmr_site *site);

/* The constant that an instruction compares a value with. r12 counts as zero. */
bool nmr_compared_constant(const nmr_analysis *analysis, const nmr_site *site, uint32_t *def,
                           int64_t *constant);

#endif
