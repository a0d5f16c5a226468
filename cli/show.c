/* The `show` command: an nmethod's header, profile, fields and annotated disassembly. */
#include <inttypes.h>

#include "cli/commands.h"
#include "cli/phrases.h"
#include "cli/subject.h"

enum {
    GAP = 2,
    INSTRUCTION_WIDTH = 40,
    OFFSET_TEXT_SIZE = 16,
};

typedef struct shown {
    const nmr_nmethod_info *info;
    const nmr_setting *settings;
    size_t setting_count;
    const nmr_field_use *fields;
    size_t field_count;
    const nmr_osr_entry *osr;
    const nmr_line *lines;
    size_t line_count;
} shown;

static void print_header(nmr_output *out, const nmr_nmethod_info *info) {
    nmr_print(out, NMR_STYLE_STRONG, "%s", info->method);
    nmr_print(out, NMR_STYLE_PLAIN, "%s\n  index %zu", info->signature ? info->signature : "",
              info->index);
    if (info->id >= 0) {
        nmr_print(out, NMR_STYLE_PLAIN, ", id %" PRId64, info->id);
    }
    nmr_print(out, NMR_STYLE_PLAIN,
              ", %s, tier %" PRId32 "%s, %" PRIu32 " bytes at 0x%" PRIx64 "\n",
              nmr_compiler_name(info->compiler), info->tier, info->osr ? ", osr" : "",
              info->code_size, info->address);
    if (!info->complete) {
        nmr_print(out, NMR_STYLE_WARNING, "  incomplete at line %" PRIu64 ": %s", info->defect_line,
                  info->defect);
        nmr_print_newline(out);
    }
}

static void print_profile(nmr_output *out, const shown *all) {
    size_t key_width = 0;
    size_t value_width = 0;
    for (size_t i = 0; i < all->setting_count; i++) {
        key_width = nmr_widen(key_width, all->settings[i].key);
        value_width = nmr_widen(value_width, all->settings[i].value);
    }
    nmr_print_heading(out, "Profile (pin a setting with --vm KEY=VALUE)");
    for (size_t i = 0; i < all->setting_count; i++) {
        const nmr_setting *setting = &all->settings[i];
        nmr_print(out, NMR_STYLE_NAME, "  %s", setting->key);
        nmr_print_pad(out, GAP + key_width + GAP);
        nmr_print(out, NMR_STYLE_PLAIN, "%s", setting->value);
        nmr_print_pad(out, GAP + key_width + GAP + value_width + GAP);
        nmr_print(out, setting->source == NMR_SOURCE_DEFAULT ? NMR_STYLE_FAINT : NMR_STYLE_PLAIN,
                  "%s", nmr_source_name(setting->source));
        if (setting->evidence != NULL) {
            nmr_print(out, NMR_STYLE_PLAIN, " (%s)", setting->evidence);
        }
        nmr_print_newline(out);
    }
}

static void print_locals(nmr_output *out, const nmr_osr_entry *osr) {
    nmr_print_heading(out, "Locals that the code reads");
    for (size_t i = 0; i < osr->local_count; i++) {
        nmr_print(out, NMR_STYLE_NAME, "  %s", osr->locals[i].name);
        nmr_print_pad(out, GAP + sizeof("local999"));
        nmr_print(out, NMR_STYLE_PLAIN, " %s\n", osr->locals[i].type);
    }
    nmr_print(out, NMR_STYLE_FAINT, "  max_locals is %" PRIu32 ": %s %s", osr->max_locals,
              osr->settled_by != NULL ? "shown by" : "the least that fits;",
              osr->settled_by != NULL ? osr->settled_by : "each one more adds 1 to every slot");
    nmr_print_newline(out);
}

static void write_locals(nmr_json_writer *json, const nmr_osr_entry *osr) {
    nmr_write_number(json, "max_locals", osr->max_locals);
    nmr_write_text(json, "max_locals_shown_by", osr->settled_by);
    nmr_write_number(json, "monitors", (int64_t)osr->monitor_count);
    nmr_write_open(json, "locals", '[');
    for (size_t i = 0; i < osr->local_count; i++) {
        nmr_write_open(json, NULL, '{');
        nmr_write_number(json, "slot", osr->locals[i].slot);
        nmr_write_text(json, "name", osr->locals[i].name);
        nmr_write_text(json, "type", osr->locals[i].type);
        nmr_write_close(json, '}');
    }
    nmr_write_close(json, ']');
}

static void print_fields(nmr_output *out, const shown *all) {
    size_t object_width = 0;
    size_t offset_width = 0;
    size_t type_width = 0;
    for (size_t i = 0; i < all->field_count; i++) {
        char offset[OFFSET_TEXT_SIZE];
        snprintf(offset, sizeof(offset), "@%" PRIu32, all->fields[i].offset);
        object_width = nmr_widen(object_width, all->fields[i].object);
        offset_width = nmr_widen(offset_width, offset);
        type_width = nmr_widen(type_width, all->fields[i].type);
    }
    if (all->field_count > 0) {
        nmr_print_heading(out, "Fields that the code uses");
    }
    for (size_t i = 0; i < all->field_count; i++) {
        const nmr_field_use *field = &all->fields[i];
        const size_t offset_column = GAP + object_width + GAP;
        nmr_print(out, NMR_STYLE_PLAIN, "  %s", field->object);
        nmr_print_pad(out, offset_column);
        nmr_print(out, NMR_STYLE_NAME, "@%" PRIu32, field->offset);
        nmr_print_pad(out, offset_column + offset_width + GAP);
        nmr_print(out, NMR_STYLE_PLAIN, "%s", field->type);
        if (field->name != NULL) {
            nmr_print_pad(out, offset_column + offset_width + GAP + type_width + GAP);
            nmr_print(out, NMR_STYLE_NAME, "%s", field->name);
        }
        nmr_print_newline(out);
    }
}

static void print_labels(nmr_output *out, const nmr_line *line) {
    if (line->label != NULL) {
        nmr_print(out, NMR_STYLE_STRONG, "[%s]", line->label);
        nmr_print_newline(out);
    }
    if (line->block != NULL) {
        nmr_print(out, NMR_STYLE_NAME, "%s:", line->block);
        if (line->block_note != NULL && line->block_note[0] != '\0') {
            nmr_print(out, NMR_STYLE_FAINT, "  %s", line->block_note);
        }
        nmr_print_newline(out);
    }
}

/* The first comment shares the instruction's line, and the others go below it. */
static void begin_comment(nmr_output *out, size_t column, bool is_first) {
    if (!is_first) {
        nmr_print_newline(out);
    }
    nmr_print_pad(out, column);
    nmr_print(out, NMR_STYLE_FAINT, "; ");
}

static void print_code(nmr_output *out, const shown *all) {
    nmr_print_heading(out, "Code");
    nmr_position last = {0};
    for (size_t i = 0; i < all->line_count; i++) {
        const nmr_line *line = &all->lines[i];
        print_labels(out, line);
        nmr_print_pad(out, GAP);
        nmr_print_offset(out, all->info, line->offset);
        const size_t comment_column = out->column + GAP + INSTRUCTION_WIDTH;
        nmr_print(out, NMR_STYLE_PLAIN, "  %s", line->text);
        const bool moved =
            line->position.method != NULL && !nmr_same_position(line->position, last);
        for (size_t note = 0; note < line->note_count; note++) {
            begin_comment(out, comment_column, note == 0);
            nmr_print(out, NMR_STYLE_WARNING, "%s", line->notes[note]);
        }
        if (moved) {
            begin_comment(out, comment_column, line->note_count == 0);
            nmr_print_position(out, NMR_STYLE_FAINT, line->position, all->info->method);
            last = line->position;
        }
        nmr_print_newline(out);
    }
}

static void write_line(nmr_json_writer *json, const nmr_line *line) {
    nmr_write_open(json, NULL, '{');
    nmr_write_number(json, "offset", line->offset);
    nmr_write_bytes(json, "bytes", line->bytes, line->size);
    nmr_write_text(json, "text", line->text);
    nmr_write_text(json, "label", line->label);
    nmr_write_text(json, "block", line->block);
    nmr_write_text(json, "block_note", line->block_note);
    nmr_write_position(json, line->position);
    nmr_write_open(json, "notes", '[');
    for (size_t i = 0; i < line->note_count; i++) {
        nmr_write_text(json, NULL, line->notes[i]);
    }
    nmr_write_close(json, ']');
    nmr_write_close(json, '}');
}

static void write_all(nmr_output *out, const shown *all) {
    nmr_json_writer json = {.output = out};
    nmr_write_document(&json);
    nmr_write_nmethod(&json, all->info);
    nmr_write_open(&json, "profile", '[');
    for (size_t i = 0; i < all->setting_count; i++) {
        nmr_write_open(&json, NULL, '{');
        nmr_write_text(&json, "key", all->settings[i].key);
        nmr_write_text(&json, "value", all->settings[i].value);
        nmr_write_text(&json, "source", nmr_source_name(all->settings[i].source));
        nmr_write_text(&json, "evidence", all->settings[i].evidence);
        nmr_write_close(&json, '}');
    }
    nmr_write_close(&json, ']');
    if (all->info->osr) {
        write_locals(&json, all->osr);
    }
    nmr_write_open(&json, "fields", '[');
    for (size_t i = 0; i < all->field_count; i++) {
        nmr_write_open(&json, NULL, '{');
        nmr_write_text(&json, "object", all->fields[i].object);
        nmr_write_number(&json, "offset", all->fields[i].offset);
        nmr_write_text(&json, "name", all->fields[i].name);
        nmr_write_text(&json, "type", all->fields[i].type);
        nmr_write_close(&json, '}');
    }
    nmr_write_close(&json, ']');
    nmr_write_open(&json, "code", '[');
    for (size_t i = 0; i < all->line_count; i++) {
        write_line(&json, &all->lines[i]);
    }
    nmr_write_close(&json, ']');
    nmr_write_close(&json, '}');
}

static bool show(nmr_invocation *invocation, nmr_replay *replay, nmr_syntax syntax,
                 nmr_error *error) {
    shown all = {.info = nmr_replay_nmethod(replay)};
    if (!nmr_replay_listing(replay, syntax, &all.lines, &all.line_count, error)) {
        return false;
    }
    all.setting_count = nmr_replay_settings(replay, &all.settings);
    all.osr = nmr_replay_osr_entry(replay);
    all.field_count = nmr_replay_fields(replay, &all.fields);
    if (nmr_option_value(invocation, "json") != NULL) {
        write_all(&invocation->out, &all);
    } else {
        print_header(&invocation->out, all.info);
        print_profile(&invocation->out, &all);
        if (all.info->osr) {
            print_locals(&invocation->out, all.osr);
        }
        print_fields(&invocation->out, &all);
        print_code(&invocation->out, &all);
    }
    return true;
}

static nmr_exit run_show(nmr_invocation *invocation) {
    nmr_error error;
    nmr_syntax syntax = NMR_SYNTAX_ATT;
    nmr_subject subject = {0};
    const bool done = nmr_read_syntax(invocation, &syntax, &error) &&
                      nmr_subject_open(&subject, invocation, &error) &&
                      show(invocation, subject.replay, syntax, &error);
    nmr_subject_close(&subject);
    return done ? NMR_EXIT_DONE : nmr_report(invocation, &error);
}

static const nmr_option output_options[] = {
    {.name = "syntax", .argument = "att|intel", .help = "of the disassembly; att by default"},
    {.name = "json", .help = "print one JSON document"},
    {0},
};

const nmr_command nmr_show_command = {
    .name = "show",
    .operand = "FILE",
    .summary = "print an nmethod's profile, fields and annotated code",
    .examples = "  nmreplay show dump.txt -m Numbers::gcd --syntax intel\n",
    .groups = {{"Choosing the nmethod", nmr_selector_options},
               {"What the input lacks", nmr_subject_options},
               {"Output", output_options}},
    .run = run_show,
};
