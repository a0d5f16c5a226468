/* A build tool: writes the Lua modules of api/ as the C table nmr_lua_modules. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BYTES_PER_LINE = 24,
};

static bool write_text(FILE *output, int number, const char *path) {
    FILE *input = fopen(path, "rb");
    if (input == NULL) {
        perror(path);
        return false;
    }
    fprintf(output, "static const unsigned char TEXT_%d[] = {", number);
    size_t count = 0;
    for (int byte = getc(input); byte != EOF; byte = getc(input)) {
        fprintf(output, "%s%d,", count++ % BYTES_PER_LINE == 0 ? "\n" : "", byte);
    }
    fputs("\n};\n", output);
    bool complete = !ferror(input);
    return fclose(input) == 0 && complete;
}

static void write_row(FILE *output, int number, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash == NULL ? path : slash + 1;
    fprintf(output, "{\"%.*s\", TEXT_%d, sizeof(TEXT_%d)},\n", (int)strcspn(name, "."), name,
            number, number);
}

int main(int argc, char **argv) {
    FILE *output = argc > 2 ? fopen(argv[1], "w") : NULL;
    if (output == NULL) {
        fputs("usage: embed OUTPUT.c MODULE.lua...\n", stderr);
        return EXIT_FAILURE;
    }
    fputs("#include \"scenarios/lua/sandbox.h\"\n", output);
    bool written = true;
    for (int i = 2; i < argc; i++) {
        written = write_text(output, i, argv[i]) && written;
    }
    fputs("const nmr_embedded_module nmr_lua_modules[] = {\n", output);
    for (int i = 2; i < argc; i++) {
        write_row(output, i, argv[i]);
    }
    fputs("{NULL, NULL, 0},\n};\n", output);
    return fclose(output) == 0 && written ? EXIT_SUCCESS : EXIT_FAILURE;
}
