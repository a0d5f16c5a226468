/* The ways in which a dump changes on its way from the JVM to a user's file. */
#include "tests/read/resave.h"

#include <ctype.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "tests/unit.h"

static void add(nmr_buffer *out, nmr_text text) {
    nmr_buffer_bytes(out, text.data, text.length);
}

static void replace(const resaving *how, nmr_buffer *out, nmr_text text) {
    for (size_t at; (at = nmr_text_find(text, how->from)) != NMR_NOT_FOUND;) {
        add(out, nmr_text_head(text, at));
        nmr_buffer_add(out, how->to);
        text = nmr_text_tail(text, at + strlen(how->from));
    }
    add(out, text);
}

/* As Markdown shows text that has no fence. */
static void join_paragraphs(const resaving *how, nmr_buffer *out, nmr_text text) {
    (void)how;
    for (size_t i = 0; i < text.length; i++) {
        const bool joins = text.data[i] == '\n' && i > 0 && i + 1 < text.length &&
                           text.data[i - 1] != '\n' && text.data[i + 1] != '\n';
        nmr_buffer_bytes(out, joins ? " " : text.data + i, 1);
    }
}

static void surround(const resaving *how, nmr_buffer *out, nmr_text text) {
    nmr_buffer_add(out, how->from);
    add(out, text);
    nmr_buffer_add(out, how->to);
}

static void after_zeros(const resaving *how, nmr_buffer *out, nmr_text text) {
    nmr_buffer_bytes(out, nmr_arena_alloc(out->arena, how->size, 1), how->size);
    add(out, text);
}

/* In `from`, N is the line's number, W the same padded, and M a month that changes. */
static void prefix(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    for (const char *c = how->from; *c != '\0'; c++) {
        if (c[0] != '%') {
            nmr_buffer_bytes(out, c, 1);
        } else if (*++c == 'M') {
            nmr_buffer_add(out, number < 100 ? "Jan" : "Feb");
        } else {
            nmr_buffer_format(out, *c == 'N' ? "%zu" : "%6zu", number);
        }
    }
    add(out, line);
    nmr_buffer_add(out, how->to != NULL ? how->to : "");
}

static void escape(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    static const char *const entities[128] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['\''] = "&apos;", ['"'] = "&quot;"};
    (void)how, (void)number;
    for (size_t i = 0; i < line.length; i++) {
        const uint8_t c = (uint8_t)line.data[i];
        add(out, c < NMR_COUNT(entities) && entities[c] != NULL ? nmr_text_of(entities[c])
                                                                : (nmr_text){line.data + i, 1});
    }
}

/* Another thread breaks in, now and then, at the spaces of a line that names a method. */
static void interleave(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    static const char other[] = "\n<writer thread='2'/>\n<task_queued compile_id='9'/>\n"
                                "[Loaded p.Q from x.jar]\n<writer thread='1'/>\n";
    nmr_buffer_add(out, number == 1 ? "<tty>\n<writer thread='1'/>\n" : "");
    const size_t at = nmr_text_find(line, "# {method}") != NMR_NOT_FOUND
                          ? nmr_text_find(line, "' '")
                          : NMR_NOT_FOUND;
    escape(how, out, nmr_text_head(line, at), number);
    nmr_buffer_add(out, at != NMR_NOT_FOUND ? other : "");
    escape(how, out, nmr_text_tail(line, at), number);
    if (number % 7 == 0 && nmr_text_starts_with(line, "  0x")) {
        nmr_buffer_bytes(out, other, strlen(other) - 1);
    }
}

static void docker_json(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    (void)how;
    nmr_buffer_add(out, "{\"log\":\"");
    for (size_t i = 0; i < line.length; i++) {
        const uint8_t c = (uint8_t)line.data[i];
        nmr_buffer_format(out, c < ' ' || strchr("\"\\<>&", c) != NULL ? "\\u%04x" : "%c", c);
    }
    nmr_buffer_format(out, "\\n\",\"stream\":\"stdout\",\"time\":\"2024-05-01T10:00:00.%zuZ\"}",
                      number);
}

static void backticks(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    (void)how, (void)number;
    bool in_run = false;
    for (size_t i = 0; i <= line.length; i++) {
        const bool is_letter = i < line.length && isalpha((uint8_t)line.data[i]) != 0;
        nmr_buffer_add(out, is_letter != in_run ? "`" : "");
        nmr_buffer_bytes(out, line.data + i, i < line.length);
        in_run = is_letter;
    }
}

/* Mailman hides what looks like an address, and shows a mailer's no-break spaces as `?`. */
static void archive(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    (void)how, (void)number;
    const size_t plain =
        nmr_text_head(nmr_text_head(line, nmr_text_find(line, "\"")), nmr_text_find(line, "&quot;"))
            .length;
    const bool is_frame = nmr_text_find(line, "::") != NMR_NOT_FOUND;
    for (size_t i = 0; i < line.length; i++) {
        const nmr_text rest = nmr_text_tail(line, i);
        if (i < plain && nmr_text_starts_with(rest, "  ")) {
            nmr_buffer_add(out, "?");
        } else if (i < plain && is_frame && i > 0 && rest.data[0] == '@' && rest.length > 1 &&
                   line.data[i - 1] != ' ' && strchr("-0123456789", rest.data[1]) != NULL) {
            nmr_buffer_add(out, " at ");
        } else {
            add(out, nmr_text_head(rest, 1));
        }
    }
}

static void expand_tabs(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    (void)number;
    const size_t start = out->length;
    for (size_t i = 0; i < line.length; i++) {
        do {
            nmr_buffer_bytes(out, line.data[i] == '\t' ? " " : line.data + i, 1);
        } while (line.data[i] == '\t' && (out->length - start) % how->size != 0);
    }
}

static void strip_end(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    (void)how, (void)number;
    while (line.length > 0 && isspace((uint8_t)line.data[line.length - 1])) {
        line.length--;
    }
    add(out, line);
}

/* As a browser shows text outside <pre>. */
static void squeeze(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    (void)how, (void)number;
    line = nmr_text_trim(line);
    for (size_t i = 0; i < line.length; i++) {
        if (!isblank((uint8_t)line.data[i])) {
            nmr_buffer_bytes(out, line.data + i, 1);
        } else if (!isblank((uint8_t)line.data[i - 1])) {
            nmr_buffer_add(out, " ");
        }
    }
}

static size_t bytes_in_columns(nmr_text line, size_t columns) {
    size_t at = 0;
    while (at < line.length && (((uint8_t)line.data[at] & 0xc0) == 0x80 || columns-- > 0)) {
        at++;
    }
    return at;
}

static void wrap_words(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    (void)number;
    for (size_t at; (at = bytes_in_columns(line, how->size)) < line.length;) {
        const size_t indent = (size_t)(nmr_text_trim(line).data - line.data);
        while (at > indent && line.data[at] != ' ') {
            at--;
        }
        if (at <= indent) {
            at = indent + nmr_text_head(nmr_text_tail(line, indent),
                                        nmr_text_find(nmr_text_tail(line, indent), " "))
                              .length;
        }
        add(out, nmr_text_head(line, at));
        line = nmr_text_tail(line, at);
        nmr_text_skip_spaces(&line);
        nmr_buffer_add(out, line.length > 0 ? "\n" : "");
    }
    add(out, line);
}

static void fold(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    (void)number;
    for (size_t at; (at = bytes_in_columns(line, how->size)) < line.length;) {
        add(out, nmr_text_head(line, at));
        nmr_buffer_add(out, "\n");
        line = nmr_text_tail(line, at);
    }
    add(out, line);
}

static void quoted_printable(const resaving *how, nmr_buffer *out, nmr_text line, size_t number) {
    (void)number;
    size_t start = out->length;
    for (size_t i = 0; i < line.length; i++) {
        const uint8_t c = (uint8_t)line.data[i];
        if (out->length - start > how->size) {
            nmr_buffer_add(out, "=\n");
            start = out->length;
        }
        const bool is_literal = c == ' ' ? i + 1 < line.length : c > ' ' && c <= '~' && c != '=';
        nmr_buffer_format(out, is_literal ? "%c" : "=%02X", c);
    }
}

static void convert(const resaving *how, nmr_buffer *out, nmr_text text) {
    iconv_t converter = iconv_open(how->to, "UTF-8");
    size_t room = 2 * text.length;
    char *const start = nmr_arena_alloc(out->arena, room, 1);
    char *end = start;
    char *input = nmr_text_copy(out->arena, text);
    while (iconv(converter, &input, &text.length, &end, &room) == SIZE_MAX && text.length > 0) {
        input++; /* a byte that is not UTF-8 */
        text.length--;
    }
    assert_int_equal(iconv_close(converter), 0);
    nmr_buffer_add(out, how->from);
    nmr_buffer_bytes(out, start, (size_t)(end - start));
}

/* A member for every `size` bytes. */
static void gzip(const resaving *how, nmr_buffer *out, nmr_text text) {
    for (; text.length > 0; text = nmr_text_tail(text, how->size)) {
        const nmr_text member = nmr_text_head(text, how->size);
        z_stream stream = {.next_in = (Bytef *)member.data, .avail_in = (uInt)member.length};
        assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, 0), Z_OK);
        stream.avail_out = (uInt)deflateBound(&stream, member.length);
        char *const start = nmr_arena_alloc(out->arena, stream.avail_out, 1);
        stream.next_out = (Bytef *)start;
        assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
        nmr_buffer_bytes(out, start, stream.total_out);
        assert_int_equal(deflateEnd(&stream), Z_OK);
    }
}

#define PREFIX(title, text) \
    { .name = (title), .layer = LAYER_PREFIX, .each_line = prefix, .from = (text) }
#define REPLACE(title, level, old, new) \
    { .name = (title), .layer = (level), .whole = replace, .from = (old), .to = (new) }

const resaving resavings[] = {
    {.name = "XML escapes", .layer = LAYER_MARKUP, .each_line = escape},
    {.name = "XML writers", .layer = LAYER_MARKUP, .each_line = interleave, .moves_lines = true},
    {.name = "backticks", .layer = LAYER_MARKUP, .each_line = backticks, .is_alone = true},
    {.name = "fence",
     .layer = LAYER_MARKUP,
     .whole = surround,
     .from = "I get:\n\n```asm\n",
     .to = "\n```\n\nWhy?\n",
     .moves_lines = true},
    REPLACE("backslashes", LAYER_MARKUP, "[", "\\["),
    {.name = "mail archive", .layer = LAYER_MARKUP, .each_line = archive, .is_alone = true},
    {.name = "web page",
     .layer = LAYER_MARKUP,
     .each_line = prefix,
     .from = "",
     .to = "<br>",
     .is_alone = true},
    {.name = "double-spaced",
     .layer = LAYER_LAYOUT,
     .whole = replace,
     .from = "\n",
     .to = "\n\n",
     .moves_lines = true,
     .is_alone = true},
    {.name = "tabs expanded", .layer = LAYER_LAYOUT, .each_line = expand_tabs, .size = 8},
    {.name = "ends stripped", .layer = LAYER_LAYOUT, .each_line = strip_end},
    {.name = "blanks squeezed", .layer = LAYER_LAYOUT, .each_line = squeeze},
    {.name = "wrapped",
     .layer = LAYER_LAYOUT,
     .each_line = wrap_words,
     .size = 76,
     .moves_lines = true,
     .is_alone = true},
    {.name = "folded",
     .layer = LAYER_LAYOUT,
     .each_line = fold,
     .size = 80,
     .moves_lines = true,
     .is_alone = true},
    {.name = "flattened",
     .layer = LAYER_LAYOUT,
     .whole = replace,
     .from = "\n",
     .to = " ",
     .moves_lines = true,
     .is_alone = true},
    {.name = "paragraphs joined",
     .layer = LAYER_LAYOUT,
     .whole = join_paragraphs,
     .moves_lines = true,
     .is_alone = true},
    PREFIX("indented", "    "),
    PREFIX("quoted", "> "),
    PREFIX("quoted twice", "> > "),
    PREFIX("GitHub Actions", "2024-05-01T10:00:%N.1234567Z "),
    PREFIX("gh run view", "build (21)\tRun tests\t2024-05-01T10:00:00.%NZ "),
    PREFIX("Jenkins", "[2024-05-01T10:00:00.%NZ] "),
    PREFIX("docker compose", "my_app-1  | "),
    PREFIX("kubectl", "[pod/app-5d9c7b-x2k4q/app] 2024-05-01T10:00:00.%NZ "),
    PREFIX("containerd", "2024-05-01T10:00:00.%N+02:00 stdout F "),
    PREFIX("syslog", "%M  1 10:00:%N host java[4242]: "),
    PREFIX("Maven", "[INFO] "),
    PREFIX("Ant", "     [java] "),
    PREFIX("Gradle", "2024-05-01T10:00:00.%N+0000 [QUIET] [system.out] "),
    PREFIX("unified logging", "[%W.123s][info][stdout   ] "),
    PREFIX("grep -n", "%N:"),
    PREFIX("grep -Hn", "logs/run.log:%N:"),
    PREFIX("cat -n", "%W\t"),
    PREFIX("comment", "// "),
    PREFIX("never seen", "<<w%N@eu/west>> ~ "),
    {.name = "Docker JSON", .layer = LAYER_PREFIX, .each_line = docker_json, .is_alone = true},
    {.name = "colours",
     .layer = LAYER_CHARACTERS,
     .each_line = prefix,
     .from = "\x1b[1;32m",
     .to = "\x1b[m\x1b[K"},
    REPLACE("no-break spaces", LAYER_CHARACTERS, " ", "\u00a0"),
    REPLACE("misread no-break spaces", LAYER_CHARACTERS, "  ", " \u00c2\u00a0"),
    REPLACE("em spaces", LAYER_CHARACTERS, "  ", "\u2003\u202f"),
    REPLACE("zero widths", LAYER_CHARACTERS, "x", "x\u200b"),
    REPLACE("smart quotes", LAYER_CHARACTERS, "'", "\u2019"),
    REPLACE("smart double quotes", LAYER_CHARACTERS, "\"", "\u201c"),
    REPLACE("CRLF", LAYER_LINE_ENDS, "\n", "\r\n"),
    REPLACE("CR CR LF", LAYER_LINE_ENDS, "\n", "\r\r\n"),
    REPLACE("CR", LAYER_LINE_ENDS, "\n", "\r"),
    {.name = "BOM", .layer = LAYER_ENCODING, .whole = surround, .from = "\ufeff", .to = "\x1a"},
    {.name = "zeros", .layer = LAYER_ENCODING, .whole = after_zeros, .size = 300000},
    {.name = "UTF-16LE",
     .layer = LAYER_ENCODING,
     .whole = convert,
     .from = "\xff\xfe",
     .to = "UTF-16LE"},
    {.name = "UTF-16BE",
     .layer = LAYER_ENCODING,
     .whole = convert,
     .from = "\xfe\xff",
     .to = "UTF-16BE"},
    {.name = "bare UTF-16LE",
     .layer = LAYER_ENCODING,
     .whole = convert,
     .from = "",
     .to = "UTF-16LE"},
    {.name = "bare UTF-16BE",
     .layer = LAYER_ENCODING,
     .whole = convert,
     .from = "",
     .to = "UTF-16BE"},
    {.name = "quoted-printable",
     .layer = LAYER_ENCODING,
     .each_line = quoted_printable,
     .size = 72,
     .moves_lines = true},
    {.name = "gzip", .layer = LAYER_COMPRESSION, .whole = gzip, .size = SIZE_MAX},
    {.name = "gzip members", .layer = LAYER_COMPRESSION, .whole = gzip, .size = 4099},
};

const size_t resaving_count = NMR_COUNT(resavings);

const resaving *resaving_named(const char *name) {
    for (size_t i = 0; i < resaving_count; i++) {
        if (strcmp(resavings[i].name, name) == 0) {
            return &resavings[i];
        }
    }
    abort();
}

nmr_text resaved(nmr_arena *arena, const resaving *how, nmr_text text) {
    nmr_buffer out = {.arena = arena};
    if (how->whole != NULL) {
        how->whole(how, &out, text);
    }
    for (size_t number = 1; how->each_line != NULL && text.length > 0; number++) {
        const nmr_text line = nmr_text_head(text, nmr_text_find(text, "\n"));
        how->each_line(how, &out, line, number);
        nmr_buffer_add(&out, "\n");
        text = nmr_text_tail(text, line.length + 1);
    }
    return (nmr_text){nmr_buffer_string(&out), out.length};
}
