/* The `<nmethod .../>` element of LogCompilation, which says what an old listing leaves out. */
#include "loader/read/frame/element.h"

#include "loader/read/listing/parts.h"
#include "loader/read/scan.h"

/* `key` is ` name='`. Gives no text for an attribute that is absent. */
static nmr_text attribute(nmr_text line, const char *key) {
    nmr_text value = {0};
    (void)(nmr_skip_past(&line, key) && nmr_take_until(&line, "'", &value));
    return value;
}

static int64_t number(nmr_text line, const char *key, int64_t otherwise) {
    nmr_text value = attribute(line, key);
    int64_t result = 0;
    return nmr_text_take_integer(&value, &result) ? result : otherwise;
}

static void read_compiler(nmr_text line, nmr_header *header) {
    const nmr_text kind = attribute(line, " compile_kind='");
    const int64_t level = number(line, " level='", -1);
    nmr_set_compiler(header, nmr_text_equals(kind, "c2n") ? nmr_text_of("n/a")
                                                          : attribute(line, " compiler='"));
    if (level >= 0 && level <= NMR_HIGHEST_TIER) {
        header->tier = (int32_t)level;
    }
    header->osr = nmr_text_equals(kind, "osr");
}

/* Up to JDK 22 the null check table ends the nmethod, and the element names each table it has. */
static void read_tables(nmr_text line, nmr_element *element) {
    const int64_t size = number(line, " size='", 0);
    const int64_t table = number(line, " nul_chk_table_offset='", size);
    element->has_handler_table = nmr_contains(line, " handler_table_offset='");
    element->implicit_check_count = -1;
    if (nmr_contains(line, " dependencies_offset='") && table >= 0 && table <= size &&
        element->header.compiler != NMR_COMPILER_JVMCI) {
        element->implicit_check_count = nmr_null_check_count((uint64_t)(size - table));
    }
}

bool nmr_parse_element(nmr_text line, nmr_element *element) {
    if (!nmr_skip_past(&line, "<nmethod") || !nmr_contains(line, "/>")) {
        return false;
    }
    const uint64_t address = (uint64_t)number(line, " address='", 0);
    const int64_t stub_offset = number(line, " stub_offset='", 0);
    *element = (nmr_element){
        .header = {.id = number(line, " compile_id='", -1), .osr_bci = -1},
        .code_address = (uint64_t)number(line, " entry='", 0),
        .stub_address = stub_offset > 0 ? address + (uint64_t)stub_offset : 0,
    };
    nmr_text method = attribute(line, " method='");
    read_compiler(line, &element->header);
    read_tables(line, element);
    return element->code_address != 0 && nmr_take_token(&method, &element->holder) &&
           nmr_take_token(&method, &element->name) && nmr_take_token(&method, &element->signature);
}

bool nmr_parse_osr_task(nmr_text line, nmr_osr_task *task) {
    if (!nmr_text_starts_with(line, "<task_queued ")) {
        return false;
    }
    const int64_t bci = number(line, " osr_bci='", -1);
    *task = (nmr_osr_task){.id = number(line, " compile_id='", -1), .bci = (int32_t)bci};
    return bci >= 0 && bci <= UINT16_MAX;
}
