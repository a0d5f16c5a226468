/* The crashed thread's state: registers, dumps of memory, and the objects that its values name. */
#include "loader/read/crash/reader.h"
#include "loader/read/listing/names.h"

enum {
    ROW_SIZE = 16,
    XMM_COUNT = 16,
    MAX_OBJECTS = 256,
    WORD_SIZE = 8,
};

static const char *const REGISTER_NAMES[NMR_GPR_COUNT] = {
    "RAX", "RCX", "RDX", "RBX", "RSP", "RBP", "RSI", "RDI",
    "R8",  "R9",  "R10", "R11", "R12", "R13", "R14", "R15",
};

/* For an excerpt that lacks the line which names the platform. */
static const struct {
    const char *name;
    nmr_processor processor;
} FOREIGN_REGISTERS[] = {
    {"EAX", NMR_PROCESSOR_X86_32},
    {"x0", NMR_PROCESSOR_AARCH64},
    {"X0", NMR_PROCESSOR_AARCH64},
    {"R0", NMR_PROCESSOR_AARCH64},
};

/* A value counts only with all its digits, since the file may end in the middle of one. */
static bool take_word(nmr_text *text, uint64_t *value) {
    nmr_text_skip_spaces(text);
    const size_t before = text->length;
    return nmr_take_hex(text, value) && before - text->length == 2 + 2 * WORD_SIZE;
}

static void read_register(nmr_crash_reader *reader, nmr_text name, nmr_text *rest) {
    nmr_crash_log *log = reader->log;
    for (size_t i = 0; i < NMR_COUNT(FOREIGN_REGISTERS); i++) {
        if (reader->processor == NMR_PROCESSOR_X86_64 &&
            nmr_text_equals(name, FOREIGN_REGISTERS[i].name)) {
            reader->processor = FOREIGN_REGISTERS[i].processor;
        }
    }
    uint64_t value;
    uint64_t number;
    if (!take_word(rest, &value)) {
        return;
    }
    for (uint32_t gpr = 0; gpr < NMR_GPR_COUNT; gpr++) {
        if (nmr_text_equals(name, REGISTER_NAMES[gpr])) {
            log->cpu.gpr[gpr] = value;
            log->known_gprs |= 1U << gpr;
        }
    }
    if (nmr_text_equals(name, "RIP")) {
        log->cpu.rip = value;
        log->has_rip = true;
    } else if (nmr_text_equals(name, "EFLAGS") || nmr_text_equals(name, "EFL")) {
        log->cpu.rflags = value & (NMR_STATUS_FLAGS | NMR_FLAG_DIRECTION);
    } else if (nmr_text_take(&name, "XMM[") && nmr_text_take_digits(&name, 10, &number) &&
               number < XMM_COUNT && take_word(rest, &log->cpu.vector[number].u64[0])) {
        log->cpu.vector[number].u64[1] = value;
        log->known_xmms |= 1U << number;
    }
}

void nmr_read_registers(nmr_crash_reader *reader, nmr_text line) {
    nmr_text name;
    while (nmr_take_until(&line, "=", &name)) {
        (void)nmr_skip_past(&name, ",");
        read_register(reader, nmr_text_trim(name), &line);
    }
}

/* Rows that do not join up, as around unreadable memory, keep the run that holds `wanted`. */
static void add_bytes(nmr_arena *arena, nmr_logged_bytes *dump, uint64_t address, uint64_t value,
                      size_t size, uint64_t wanted) {
    if (address != dump->address + dump->bytes.count) {
        if (wanted - dump->address < dump->bytes.count) {
            return;
        }
        dump->address = address;
        dump->bytes.count = 0;
    }
    for (size_t i = 0; i < size; i++) {
        NMR_PUSH(arena, dump->bytes, (uint8_t)(value >> 8 * i));
    }
}

/* `0x...:   unit unit ...`, perhaps with an arrow before it and the same bytes as text after it. */
static void read_row(nmr_arena *arena, nmr_logged_bytes *dump, nmr_text line, size_t unit,
                     uint64_t wanted) {
    uint64_t address;
    nmr_text word;
    (void)nmr_text_take(&line, "=>");
    nmr_text_skip_spaces(&line);
    if (!nmr_take_hex(&line, &address) || !nmr_text_take(&line, ":")) {
        return;
    }
    for (size_t at = 0; at < ROW_SIZE && nmr_take_token(&line, &word); at += unit) {
        uint64_t value;
        if (word.length != 2 * unit) {
            return;
        }
        if (nmr_text_take_digits(&word, 16, &value) && word.length == 0) {
            add_bytes(arena, dump, address + at, value, unit, wanted);
        }
    }
}

void nmr_read_stack_words(nmr_crash_reader *reader, nmr_text line) {
    nmr_crash_log *log = reader->log;
    read_row(reader->arena, &log->stack_words, line, WORD_SIZE, log->cpu.gpr[NMR_RSP]);
}

void nmr_read_instruction_bytes(nmr_crash_reader *reader, nmr_text line) {
    nmr_crash_log *log = reader->log;
    read_row(reader->arena, &log->instructions, line, 1,
             log->has_rip ? log->cpu.rip : log->signal.pc);
}

/* `- private final 'name' 'Ljava/lang/String;' @12  value`. */
static void read_field(nmr_arena *arena, nmr_logged_object *object, nmr_text line) {
    nmr_text name;
    nmr_logged_field field = {0};
    if (!nmr_skip_past(&line, "'") || !nmr_take_until(&line, "' '", &name)) {
        return;
    }
    field.reference = nmr_text_starts_with(line, "L") || nmr_text_starts_with(line, "[");
    if (nmr_skip_past(&line, "' @") && nmr_text_take_digits(&line, 10, &field.offset)) {
        field.name = nmr_text_copy(arena, name);
        NMR_PUSH(arena, object->fields, field);
    }
}

static void read_object_line(nmr_arena *arena, nmr_logged_object *object, nmr_text line) {
    uint64_t number;
    if (nmr_text_take(&line, "{") && nmr_take_hex(&line, &number) && nmr_text_take(&line, "} ") &&
        object->class_name == NULL) {
        object->address = number;
    }
    if (nmr_text_take(&line, "- klass: ")) {
        if (object->class_name == NULL) {
            line = nmr_text_head(line, nmr_text_find(line, " - flags"));
            object->class_name = nmr_parse_klass(arena, line);
        }
    } else if (nmr_text_take(&line, "- length: ")) {
        if (nmr_text_take_digits(&line, 10, &number) && number <= INT32_MAX) {
            object->length = (int64_t)number;
        }
    } else if (nmr_text_take(&line, "- ---- fields (total size ")) {
        if (nmr_text_take_digits(&line, 10, &number) && number <= INT32_MAX) {
            object->size = number * WORD_SIZE;
        }
    } else if (object->length < 0 && nmr_text_take(&line, "- ")) {
        read_field(arena, object, line);
    }
}

/* Starts an object if the note, which is what follows `RAX=` or `slots: `, is about one. */
static void read_note(nmr_crash_reader *reader, nmr_text note) {
    nmr_logged_object object = {.length = -1};
    int64_t value;
    reader->in_object = false;
    if (!nmr_text_take_integer(&note, &value) || reader->log->objects.count >= MAX_OBJECTS) {
        return;
    }
    object.pointer = (uint64_t)value;
    if (nmr_text_take(&note, " is an oop") || nmr_text_take(&note, " is a zaddress") ||
        nmr_text_take(&note, " is a good oop")) {
        /* JDK 7 says this of a pointer into an object too. */
        object.address = object.pointer % WORD_SIZE == 0 ? object.pointer : 0;
    } else if (nmr_text_take(&note, " is pointing into object")) {
        (void)nmr_hex_after(note, ":", &object.address);
    } else if (!nmr_text_take(&note, " is a compressed pointer to object")) {
        return;
    }
    reader->in_object = NMR_PUSH(reader->arena, reader->log->objects, object);
}

void nmr_read_value_note(nmr_crash_reader *reader, nmr_text line) {
    nmr_crash_log *log = reader->log;
    const size_t equals = nmr_text_find(line, "=");
    if (nmr_text_starts_with(line, "R") && equals <= sizeof("RAX") - 1) {
        read_note(reader, nmr_text_tail(line, equals + 1));
    } else if (nmr_text_take(&line, "stack at sp") && nmr_skip_past(&line, "slots: ")) {
        read_note(reader, line);
    } else if (reader->in_object) {
        read_object_line(reader->arena, &log->objects.items[log->objects.count - 1], line);
    }
}
