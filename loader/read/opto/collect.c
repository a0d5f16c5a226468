/* Finding OptoAssembly in a log, and telling whether real code follows it. */
#include "loader/read/opto/collect.h"

#include <string.h>

#include "loader/read/listing/names.h"
#include "loader/read/opto/opto.h"
#include "loader/read/scan.h"

enum {
    LONGEST_PREAMBLE = 1 << 20,
    LONGEST_LISTING = 4 << 20,
};

static const char unknown_method[] = "Unknown::method";

/* The first character of each line of a preamble is one of these. */
static const char preamble_starts[] = "-#{<=.";

static const char *const ends[] = {"---", "===", "</", "```", "{method}", "[", "Decoding "};

static size_t indent_of(nmr_text line) {
    nmr_text rest = line;
    nmr_text_skip_spaces(&rest);
    return line.length - rest.length;
}

/* The root has no code. Before JDK 9 its offset is printed from uninitialised memory. */
static bool is_root_block(nmr_text line) {
    uint64_t offset = 0;
    return nmr_text_take_digits(&line, 16, &offset) &&
           (line.length == 0 || nmr_text_matches(nmr_text_trim(line), "N*: *<-*"));
}

static bool continues_code(const nmr_opto_collector *collector, nmr_text line) {
    nmr_text rest = nmr_text_trim(line);
    uint32_t offset = 0;
    if (!collector->in_code || collector->listing.length > LONGEST_LISTING) {
        return false;
    }
    for (size_t i = 0; i < NMR_COUNT(ends); i++) {
        if (nmr_text_starts_with(rest, ends[i])) {
            return false;
        }
    }
    if (nmr_opto_take_offset(&rest, &offset)) {
        const bool begins_again = offset < collector->last_offset && nmr_contains(line, "<- ");
        return !begins_again && (collector->in_node || indent_of(line) == collector->indent) &&
               !(rest.length > 0 && nmr_is_digit(rest.data[0]));
    }
    return collector->in_node || rest.length == 0 || nmr_text_starts_with(rest, "nop") ||
           nmr_text_starts_with(rest, "...");
}

static void add_line(nmr_buffer *buffer, nmr_text line) {
    nmr_buffer_bytes(buffer, line.data, line.length);
    nmr_buffer_add(buffer, "\n");
}

static void add_code(nmr_opto_collector *collector, nmr_text line) {
    nmr_text rest = nmr_text_trim(line);
    (void)nmr_opto_take_offset(&rest, &collector->last_offset);
    collector->in_node = rest.length > 0 && !nmr_text_equals(rest, "ret") &&
                         !nmr_text_ends_with(rest, "# ShouldNotReachHere") &&
                         !nmr_text_ends_with(rest, "rethrow_stub");
    add_line(&collector->listing, line);
}

static void forget_preamble(nmr_opto_collector *collector) {
    if (collector->preamble.length > 0) {
        nmr_arena_reset(&collector->preamble_arena);
    }
    collector->preamble = (nmr_buffer){.arena = &collector->preamble_arena};
}

static void begin_listing(nmr_opto_collector *collector, nmr_text line, uint64_t number) {
    const size_t preamble = collector->preamble.length;
    nmr_arena_reset(&collector->arena);
    collector->listing = (nmr_buffer){.arena = &collector->arena};
    nmr_buffer_bytes(&collector->listing, nmr_buffer_string(&collector->preamble), preamble);
    collector->code_start = preamble;
    collector->line = preamble > 0 ? collector->preamble_line : number;
    collector->last_offset = 0;
    collector->indent = indent_of(line);
    collector->in_code = collector->is_waiting = true;
    collector->has_header = false;
    collector->address = 0;
    collector->header = (nmr_header){
        .id = -1, .compiler = NMR_COMPILER_C2, .tier = NMR_HIGHEST_TIER, .osr_bci = -1};
    add_code(collector, line);
    nmr_text rest = {collector->listing.data, collector->listing.length};
    if (nmr_skip_past(&rest, "Compile_id = ") ||
        nmr_skip_past(&rest, "<opto_assembly compile_id='")) {
        (void)nmr_text_take_integer(&rest, &collector->header.id);
    }
    forget_preamble(collector);
}

static void end_code(nmr_opto_collector *collector) {
    if (collector->in_code) {
        const nmr_text listing = {collector->listing.data, collector->listing.length};
        const char *method = nmr_opto_method_name(&collector->arena, listing);
        collector->header.method = nmr_text_of(method != NULL ? method : unknown_method);
        collector->header.osr = nmr_opto_is_osr(listing);
        collector->in_code = false;
    }
}

static void add_to_preamble(nmr_opto_collector *collector, nmr_text line, uint64_t number) {
    const nmr_text text = nmr_text_trim(line);
    const bool fits = text.length == 0 || is_root_block(text)
                          ? collector->preamble.length > 0
                          : strchr(preamble_starts, text.data[0]) != NULL &&
                                (text.data[0] != '<' || nmr_text_starts_with(text, "<opto"));
    const bool repeats = nmr_text_starts_with(text, "{method}") && collector->preamble.length > 0 &&
                         strstr(nmr_buffer_string(&collector->preamble), "{method}") != NULL;
    if (!fits || repeats || collector->preamble.length > LONGEST_PREAMBLE ||
        collector->preamble.length == 0 || nmr_text_starts_with(text, "<opto_assembly") ||
        nmr_text_starts_with(text, "=====")) {
        forget_preamble(collector);
        collector->preamble_line = number;
    }
    if (fits) {
        add_line(&collector->preamble, line);
    }
}

/* Holders are not compared, as a hidden class has several spellings. */
static bool is_named(const nmr_opto_collector *collector, nmr_text name) {
    nmr_text own = collector->header.method;
    (void)nmr_skip_past(&own, "::");
    (void)nmr_skip_past(&name, "::");
    return collector->header.method.data == unknown_method ||
           (own.length == name.length && memcmp(own.data, name.data, own.length) == 0);
}

static void note_address(nmr_opto_collector *collector, nmr_text line) {
    if (collector->has_header && collector->address == 0 && nmr_skip_past(&line, "main code") &&
        nmr_skip_past(&line, "[")) {
        (void)nmr_take_hex(&line, &collector->address);
    }
}

static void look_for_real_code(nmr_opto_collector *collector, nmr_text line) {
    nmr_printed_method method;
    nmr_text rest = line;
    uint64_t address = 0;
    nmr_text_skip_spaces(&rest);
    note_address(collector, line);
    if ((nmr_text_starts_with(rest, "# {method}") && nmr_parse_method(rest, &method) &&
         is_named(collector, method.name)) ||
        (nmr_take_row_address(&rest, &address) && address == collector->address)) {
        collector->is_waiting = false;
    }
}

void nmr_opto_collect(nmr_opto_collector *collector, nmr_text line, uint64_t number) {
    if (continues_code(collector, line)) {
        add_code(collector, line);
        return;
    }
    end_code(collector);
    if (collector->is_waiting) {
        look_for_real_code(collector, line);
    }
    nmr_text text = line;
    nmr_text_skip_spaces(&text);
    if (nmr_text_starts_with(text, ";") || nmr_text_starts_with(text, "0x")) {
        forget_preamble(collector);
    } else if (nmr_opto_opens(line)) {
        begin_listing(collector, line, number);
    } else {
        add_to_preamble(collector, line, number);
    }
}

void nmr_opto_note_header(nmr_opto_collector *collector, const nmr_header *header) {
    end_code(collector);
    forget_preamble(collector);
    collector->has_header = collector->is_waiting && header->compiler != NMR_COMPILER_C1 &&
                            (collector->header.id >= 0 ? collector->header.id == header->id
                                                       : is_named(collector, header->method));
    const char *method =
        collector->has_header ? nmr_text_copy(&collector->arena, header->method) : NULL;
    if (method != NULL) {
        collector->header = *header;
        collector->header.method = nmr_text_of(method);
        collector->header.rest = (nmr_text){0};
        note_address(collector, header->rest);
    }
}

bool nmr_opto_stands_alone(const nmr_opto_collector *collector, nmr_text line) {
    return collector->is_waiting &&
           (line.data == NULL || (!continues_code(collector, line) && nmr_opto_opens(line)));
}

nmr_header nmr_opto_offer(nmr_opto_collector *collector) {
    end_code(collector);
    collector->is_waiting = false;
    return collector->header;
}

void nmr_opto_attach(const nmr_opto_collector *collector, nmr_draft *draft, bool alone) {
    if (!alone && !(collector->is_waiting && collector->has_header)) {
        return;
    }
    const nmr_text whole = {collector->listing.data, collector->listing.length};
    const nmr_text text = nmr_text_tail(whole, alone ? 0 : collector->code_start);
    draft->opto.data = nmr_text_copy(&draft->scratch, text);
    draft->opto.length = draft->opto.data != NULL ? text.length : 0;
    if (alone) {
        draft->form = NMR_FORM_OPTO;
        draft->opto_line = draft->nmethod->info.line = collector->line;
        draft->nmethod->info.address = collector->address;
    }
}

bool nmr_opto_collector_failed(const nmr_opto_collector *collector) {
    return collector->arena.failed || collector->preamble_arena.failed;
}

void nmr_opto_collector_close(nmr_opto_collector *collector) {
    nmr_arena_free(&collector->preamble_arena);
    nmr_arena_free(&collector->arena);
}
