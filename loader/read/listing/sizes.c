/* The size table under a header, and the rows of the constant pool. */
#include "loader/read/listing/parts.h"
#include "loader/read/scan.h"

typedef struct range {
    uint64_t begin;
    uint64_t size;
} range;

static bool fits_limit(nmr_draft *draft, uint64_t size) {
    if (size > NMR_MAX_NMETHOD_SIZE) {
        nmr_draft_defect(draft, draft->line, "an nmethod is limited to %d MiB",
                         NMR_MAX_NMETHOD_SIZE >> 20);
        return false;
    }
    return true;
}

static void read_constants(nmr_draft *draft, range section) {
    nmr_nmethod *nmethod = draft->nmethod;
    if (draft->constants == NULL && fits_limit(draft, section.size)) {
        draft->constants = NMR_NEW_ARRAY(&nmethod->arena, uint8_t, section.size);
        nmethod->constants_address = section.begin;
        nmethod->constants_size = draft->constants != NULL ? (uint32_t)section.size : 0;
    }
}

static void read_main_code(nmr_draft *draft, range section) {
    nmr_nmethod *nmethod = draft->nmethod;
    if (draft->has_size_table) {
        return;
    }
    draft->has_size_table = true;
    nmethod->info.address = section.begin;
    nmethod->gaps.implicit_check_count = 0;
    nmethod->gaps.handler_table = NMR_PRESENCE_NO;
    if (section.size > 0 && fits_limit(draft, section.size) &&
        nmr_draft_reserve_code(draft, (uint32_t)section.size)) {
        nmethod->stub_offset = (uint32_t)section.size;
    }
}

static void read_stub_code(nmr_draft *draft, range section) {
    const nmr_nmethod_info *info = &draft->nmethod->info;
    if (draft->code == NULL || info->code_size != draft->nmethod->stub_offset) {
        return;
    }
    if (section.begin != info->address + info->code_size) {
        nmr_draft_defect(draft, draft->line, "the stub code does not follow the main code");
    } else if (fits_limit(draft, section.size) &&
               fits_limit(draft, section.size + info->code_size)) {
        (void)nmr_draft_reserve_code(draft, (uint32_t)section.size + info->code_size);
    }
}

/* A four-byte count and an eight-byte pair for each entry, padded to a multiple of eight. */
int32_t nmr_null_check_count(uint64_t table_size) {
    enum {
        COUNT_SIZE = 4,
        PAIR_SIZE = 8,
    };
    const bool plausible = table_size >= COUNT_SIZE && table_size <= INT32_MAX;
    return table_size == 0 ? 0 : plausible ? (int32_t)((table_size - COUNT_SIZE) / PAIR_SIZE) : -1;
}

static void read_null_check_table(nmr_draft *draft, range section) {
    draft->nmethod->gaps.implicit_check_count = nmr_null_check_count(section.size);
}

static void read_handler_table(nmr_draft *draft, range section) {
    draft->nmethod->gaps.handler_table = section.size > 0 ? NMR_PRESENCE_YES : NMR_PRESENCE_NO;
}

/* A name is matched as a suffix, so one that ends another comes after it. */
static const struct {
    const char *name;
    void (*read)(nmr_draft *draft, range section);
    uint32_t clue;
} sections[] = {
    {.name = "constants", .read = read_constants},
    {.name = "main code", .read = read_main_code},
    {.name = "stub code", .read = read_stub_code},
    {.name = "nul chk table", .read = read_null_check_table},
    {.name = "handler table", .read = read_handler_table},
    {.name = "scopes data", .clue = NMR_CLUE_SCOPES_DATA},
    {.name = "immutable data", .clue = NMR_CLUE_IMMUTABLE_DATA},
    {.name = "mutable data", .clue = NMR_CLUE_MUTABLE_DATA},
};

static void read_section(nmr_draft *draft, nmr_text name, range section) {
    for (size_t i = 0; i < NMR_COUNT(sections); i++) {
        if (nmr_text_ends_with(name, sections[i].name)) {
            draft->clues |= sections[i].clue;
            if (sections[i].read != NULL) {
                sections[i].read(draft, section);
            }
            return;
        }
    }
}

bool nmr_read_size_rows(nmr_draft *draft, nmr_text line) {
    bool found = false;
    nmr_text name;
    while (nmr_take_until(&line, "[", &name)) {
        uint64_t begin = 0;
        uint64_t end = 0;
        if (nmr_take_hex(&line, &begin) && nmr_text_take(&line, ",") && nmr_take_hex(&line, &end) &&
            nmr_text_take(&line, "]") && begin <= end) {
            read_section(draft, nmr_text_trim(name), (range){begin, end - begin});
            found = true;
        }
    }
    return found;
}

void nmr_set_extent(nmr_draft *draft, const nmr_extent *extent) {
    nmr_nmethod *nmethod = draft->nmethod;
    const uint64_t size = extent->end - extent->address;
    draft->is_excerpt = true;
    nmethod->info.address = extent->address;
    if (extent->constants_size > 0) {
        read_constants(draft, (range){extent->constants_address, extent->constants_size});
    }
    if (fits_limit(draft, size) && nmr_draft_reserve_code(draft, (uint32_t)size)) {
        const uint32_t stub_offset = nmr_draft_offset(draft, extent->stub_address);
        nmethod->stub_offset = stub_offset != NMR_NO_OFFSET ? stub_offset : (uint32_t)size;
    }
}

bool nmr_read_constant_row(nmr_draft *draft, uint64_t address, nmr_text text) {
    enum {
        WORD_SIZE = 4,
        WORD_TEXT_SIZE = 10,
    };
    const nmr_nmethod *nmethod = draft->nmethod;
    const uint64_t offset = address - nmethod->constants_address;
    if (offset >= nmethod->constants_size) {
        return false;
    }
    nmr_text word;
    uint64_t value = 0;
    if (offset == draft->constants_read && nmr_take_token(&text, &word) &&
        word.length == WORD_TEXT_SIZE && nmr_take_hex(&word, &value) && word.length == 0) {
        for (uint32_t i = 0; i < WORD_SIZE && offset + i < nmethod->constants_size; i++) {
            draft->constants[draft->constants_read++] = (uint8_t)(value >> 8 * i);
        }
    }
    return true;
}
