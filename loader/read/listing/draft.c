/* The life of a draft, from its header to a finished nmethod. */
#include "loader/read/listing/draft.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "loader/read/code/code.h"
#include "loader/read/listing/parts.h"
#include "loader/read/opto/opto.h"

/* Where bare bytes are placed: an address like those of a code cache. */
static const uint64_t raw_address = 0x00007f0000000000;

nmr_draft *nmr_draft_new(const nmr_nmethod_info *info, nmr_text method) {
    nmr_arena scratch = {0};
    nmr_arena arena = {0};
    nmr_draft *draft = NMR_NEW(&scratch, nmr_draft);
    nmr_nmethod *nmethod = NMR_NEW(&arena, nmr_nmethod);
    const char *name = nmr_text_copy(&arena, method);
    const char *file = nmr_arena_string(&arena, info->file);
    const uint8_t *no_code = NMR_NEW(&arena, uint8_t);
    if (draft == NULL || nmethod == NULL || arena.failed) {
        nmr_arena_free(&scratch);
        nmr_arena_free(&arena);
        return NULL;
    }
    *nmethod = (nmr_nmethod){
        .arena = arena,
        .info = *info,
        .code = no_code,
        .unverified_entry = NMR_NO_OFFSET,
        .verified_entry = NMR_NO_OFFSET,
        .osr_entry = NMR_NO_OFFSET,
        .exception_handler = NMR_NO_OFFSET,
        .deopt_handler = NMR_NO_OFFSET,
        .gaps = {.implicit_check_count = -1},
    };
    nmethod->info.method = name;
    nmethod->info.file = file;
    nmethod->info.complete = true;
    *draft = (nmr_draft){
        .scratch = scratch,
        .nmethod = nmethod,
        .row = NMR_NO_OFFSET,
        .cut_row = NMR_NO_OFFSET,
        .last_line = info->line,
    };
    return draft;
}

bool nmr_draft_reserve_code(nmr_draft *draft, uint32_t size) {
    uint8_t *code = NMR_NEW_ARRAY(&draft->nmethod->arena, uint8_t, size);
    uint8_t *marks = NMR_NEW_ARRAY(&draft->scratch, uint8_t, (size_t)size + 1);
    if (code == NULL || marks == NULL) {
        return false;
    }
    draft->code = code;
    draft->marks = marks;
    draft->nmethod->code = code;
    draft->nmethod->info.code_size = size;
    return true;
}

nmr_draft *nmr_draft_of_bytes(const char *file, nmr_text bytes) {
    const nmr_nmethod_info info = {.id = -1, .osr_bci = -1, .file = file, .address = raw_address};
    nmr_draft *draft = nmr_draft_new(&info, nmr_text_of("Raw::code"));
    if (draft == NULL || !nmr_draft_reserve_code(draft, (uint32_t)bytes.length)) {
        nmr_draft_free(draft);
        return NULL;
    }
    memcpy(draft->code, bytes.data, bytes.length);
    memset(draft->marks, NMR_BYTE_KNOWN, bytes.length);
    draft->form = NMR_FORM_RAW;
    draft->nmethod->stub_offset = (uint32_t)bytes.length;
    draft->nmethod->verified_entry = 0;
    draft->nmethod->receiver = NMR_PRESENCE_NO;
    draft->nmethod->gaps.lacks_relocations = true;
    return draft;
}

void nmr_draft_free(nmr_draft *draft) {
    if (draft != NULL) {
        nmr_nmethod_free(draft->nmethod);
        nmr_arena scratch = draft->scratch;
        nmr_arena_free(&scratch);
    }
}

__attribute__((format(printf, 3, 0))) static void
set_defect(nmr_draft *draft, uint64_t line, const char *format, va_list arguments) {
    nmr_nmethod_info *info = &draft->nmethod->info;
    char message[NMR_ERROR_MESSAGE_SIZE];
    (void)vsnprintf(message, sizeof(message), format, arguments);
    info->complete = false;
    info->defect = nmr_arena_string(&draft->nmethod->arena, message);
    info->defect_line = line;
}

void nmr_draft_lack(nmr_draft *draft, uint64_t line, const char *format, ...) {
    if (draft->nmethod->info.complete) {
        va_list arguments;
        va_start(arguments, format);
        set_defect(draft, line, format, arguments);
        va_end(arguments);
    }
}

void nmr_draft_defect(nmr_draft *draft, uint64_t line, const char *format, ...) {
    if (!draft->nmethod->info.damaged) {
        va_list arguments;
        va_start(arguments, format);
        set_defect(draft, line, format, arguments);
        va_end(arguments);
        draft->nmethod->info.damaged = true;
    }
}

uint32_t nmr_draft_offset(const nmr_draft *draft, uint64_t address) {
    const nmr_nmethod_info *info = &draft->nmethod->info;
    const uint64_t offset = address - info->address;
    return offset < info->code_size ? (uint32_t)offset : NMR_NO_OFFSET;
}

static void close_constants(nmr_draft *draft) {
    nmr_nmethod *nmethod = draft->nmethod;
    if (draft->constants_read >= nmethod->constants_size) {
        nmethod->constants = draft->constants;
    } else if (draft->constants_read > 0) {
        nmr_draft_lack(draft, draft->last_line, "part of the constant pool is missing");
    }
}

static void decode(nmr_draft *draft) {
    const uint32_t size = draft->nmethod->info.code_size;
    draft->lengths = NMR_NEW_ARRAY(&draft->scratch, uint8_t, (size_t)size + 1);
    if (draft->lengths == NULL) {
        return;
    }
    nmr_find_instructions(draft);
    nmr_place_notes(draft);
    if (draft->form != NMR_FORM_RAW) {
        nmr_find_compiler(draft);
        nmr_find_entries(draft);
        nmr_apply_debug_tables(draft);
    }
}

void nmr_draft_close(nmr_draft *draft) {
    if (draft->form == NMR_FORM_OPTO) {
        nmr_assemble_opto(draft);
        return;
    }
    if (draft->form == NMR_FORM_HEX) {
        nmr_end_cut_comment(draft);
        nmr_close_hex_rows(draft);
        draft->nmethod->gaps.implicit_check_alignment = NMR_HEX_UNIT;
    } else if (draft->form == NMR_FORM_TEXT) {
        nmr_close_text_rows(draft);
        draft->nmethod->gaps.implicit_check_alignment = 1;
    } else if (!draft->has_size_table) {
        nmr_draft_defect(draft, draft->last_line, "the header has no size table after it");
    } else {
        nmr_draft_defect(draft, draft->last_line,
                         "no code follows the header: the listing is cut short, or comes from "
                         "JDK 12 or older without hsdis");
    }
    close_constants(draft);
    /* The choice between nmethods needs the tier, which only the code tells here. */
    if (draft->is_excerpt && draft->code != NULL) {
        decode(draft);
    }
}

nmr_nmethod *nmr_draft_finish(nmr_draft *draft, nmr_error *error) {
    nmr_nmethod *nmethod = draft->nmethod;
    if (draft->code != NULL && draft->lengths == NULL && draft->form != NMR_FORM_OPTO) {
        decode(draft);
    }
    if (nmethod->verified_entry == NMR_NO_OFFSET) {
        nmethod->verified_entry = 0;
    }
    nmr_add_vm_facts(nmethod, &draft->facts, draft->clues);
    if (nmethod->arena.failed || draft->scratch.failed) {
        (void)nmr_fail_memory(error);
        nmethod = NULL;
    } else {
        draft->nmethod = NULL;
    }
    nmr_draft_free(draft);
    return nmethod;
}
