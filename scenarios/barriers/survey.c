/* Lists the reference accesses that a method makes itself, with what can decide their barriers. */
#include "scenarios/barriers/survey.h"

#include "base/text.h"
#include "scenarios/rules/barrier.h"

enum {
    LONGEST_RETRY = 160, /* bytes */
    SATB_CONDITIONS =
        NMR_CONDITION_MARKING | NMR_CONDITION_PREVIOUS_NULL | NMR_CONDITION_SATB_QUEUE,
};

static uint32_t conditions_of(const nmr_collector_model *model, bool store) {
    uint32_t conditions = 0;
    for (size_t i = 0; model != NULL && i <= NMR_COLLECTOR_PARTS; i++) {
        const nmr_collector_model *part = i == 0 ? model : model->parts[i - 1];
        conditions |= part == NULL ? 0 : store ? part->store_conditions : part->load_conditions;
    }
    return conditions;
}

bool nmr_retries_exchange(const nmr_survey *survey, const nmr_site *first, const nmr_site *site) {
    return site->instruction.locked && site->memory != NULL &&
           first->instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG && first->base == site->base &&
           first->memory->value == site->memory->value &&
           site->offset - first->offset < LONGEST_RETRY &&
           nmr_block_dominates(survey->analysis, first->block, site->block);
}

static bool is_retry(const nmr_survey *survey, const nmr_site *site) {
    bool retries = false;
    for (size_t i = 0; site->instruction.locked && i < survey->accesses.count; i++) {
        retries |= nmr_retries_exchange(survey, survey->accesses.items[i].site, site);
    }
    return retries;
}

static bool belongs_to_barrier(const nmr_survey *survey, const nmr_site *site, bool store) {
    const nmr_span_role inside = survey->spans[site->block].inside;
    return site->colouring == NMR_COLOURING_TESTS_SLOT ||
           site->colouring == NMR_COLOURING_SLOW_PATH ||
           (!store && inside == NMR_SPAN_BEFORE_STORE);
}

/* A value that is logged although nothing overwrites it can only be a referent. */
static bool is_kept_alive(const nmr_analysis *analysis, const nmr_site *load) {
    const uint32_t root = nmr_root_of(analysis, load->loaded);
    bool logged = false;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        if (site->memory != NULL && site->memory->written &&
            site->address.root == load->address.root &&
            site->address.offset == load->address.offset) {
            return false;
        }
        logged |= site->stub != NULL && site->stub->kind == NMR_STUB_SATB_LOG &&
                  nmr_root_of(analysis, site->arguments[0]) == root;
    }
    return logged;
}

static bool loads_referent(const nmr_image *image, const nmr_site *site) {
    const nmr_analysis *analysis = image->analysis;
    const nmr_declared_type *holder = nmr_def_of(analysis, site->address.root)->declared;
    const int64_t referent = nmr_referent_offset(image, image->layout.reference_size);
    if (site->address.variable || site->address.offset != referent) {
        return false;
    }
    return (holder != NULL && holder->class_name != NULL &&
            nmr_text_matches(nmr_text_of(holder->class_name), "java.lang.ref.*Reference")) ||
           is_kept_alive(analysis, site);
}

void nmr_survey_code(nmr_survey *survey, const nmr_image *image, const bool *stores_object,
                     nmr_arena *arena) {
    const nmr_analysis *analysis = image->analysis;
    const nmr_collector_model *model = nmr_collector_of(&image->profile);
    const nmr_reference_site *references = nmr_find_reference_sites(image, arena);
    const uint32_t of_stores = conditions_of(model, true);
    const bool coloured = image->profile.value[NMR_VM_COLOURED_POINTERS] != 0;
    *survey = (nmr_survey){
        .analysis = analysis,
        .positions = NMR_NEW_ARRAY(arena, uint32_t, analysis->sites.count),
        .heals_loads = conditions_of(model, false) != 0,
        .spans = nmr_find_spans(image, arena),
    };
    for (size_t i = 0; !arena->failed && i < analysis->sites.count; i++) {
        const nmr_site *site = &analysis->sites.items[i];
        const bool store = references[i].stores || stores_object[i];
        if (!(store || references[i].loads) || belongs_to_barrier(survey, site, store) ||
            (image->profile.value[NMR_VM_GC] == NMR_GC_SHENANDOAH && is_retry(survey, site))) {
            continue;
        }
        uint32_t conditions = store ? of_stores : conditions_of(model, false);
        if (store && site->instruction.locked) {
            conditions |= conditions_of(model, false);
        } else if (!store && !coloured && (of_stores & NMR_CONDITION_MARKING) != 0 &&
                   loads_referent(image, site)) {
            conditions |= SATB_CONDITIONS;
        }
        /* Elsewhere a slot's colour follows from whether objects are being moved. */
        conditions &= coloured ? UINT32_MAX : ~(uint32_t)NMR_CONDITION_COLOUR;
        NMR_PUSH(arena, survey->accesses, (nmr_surveyed_access){site, store, conditions});
        survey->positions[i] = (uint32_t)survey->accesses.count;
    }
}

const nmr_surveyed_access *nmr_surveyed_at(const nmr_survey *survey, const nmr_site *site) {
    const uint32_t position = survey->positions[site - survey->analysis->sites.items];
    return position != 0 ? &survey->accesses.items[position - 1] : NULL;
}
