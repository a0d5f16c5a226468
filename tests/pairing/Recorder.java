import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;

/**
 * Runs a workload in a JVM that prints its code to DUMP, then reads the real implicit exception
 * tables from that JVM's memory. A line of TABLES is a compile id, a count, and pairs of offsets.
 *
 * <p>Usage: Recorder DUMP TABLES (small CLASSES | TOOL ARGUMENT...)
 */
public final class Recorder {
    private static final Pattern HEADER =
            Pattern.compile("^Compiled method \\(c[12]\\) +\\d+ +(\\d+) ");
    private static final Pattern TABLE =
            Pattern.compile("^ nul chk table +\\[0x(\\p{XDigit}+),0x\\p{XDigit}+\\] = (\\d+)");

    /** Keeps the workload's classes, and so its code, from being unloaded. */
    private static ClassLoader loader;

    public static void main(String[] args) throws Exception {
        if (args[2].equals("small")) {
            loader = new URLClassLoader(new URL[] {Path.of(args[3]).toUri().toURL()});
            loader.loadClass("Small").getMethod("run").invoke(null);
        } else {
            PrintWriter quiet = new PrintWriter(Writer.nullWriter());
            ToolProvider.findFirst(args[2])
                    .orElseThrow()
                    .run(quiet, quiet, Arrays.copyOfRange(args, 3, args.length));
        }
        writeTables(Path.of(args[0]), Path.of(args[1]));
    }

    private static void writeTables(Path dump, Path tables)
            throws IOException, ReflectiveOperationException {
        // Through reflection, because javac's warning about Unsafe cannot be turned off.
        Class<?> type = Class.forName("jdk.internal.misc.Unsafe");
        Object unsafe = type.getMethod("getUnsafe").invoke(null);
        Method getInt = type.getMethod("getInt", long.class);
        String text = new String(Files.readAllBytes(dump), StandardCharsets.ISO_8859_1);
        try (PrintWriter out = new PrintWriter(tables.toFile())) {
            for (int at = 0; (at = text.indexOf("Compiled method (", at + 1)) >= 0; ) {
                int end = text.indexOf("\n\n", at);
                String lines = text.substring(at, end < 0 ? at : end);
                Matcher header = HEADER.matcher(lines);
                Matcher table = TABLE.matcher(lines.substring(lines.indexOf("\n nul chk") + 1));
                if (!header.find() || !table.find()) {
                    continue;
                }
                long address = Long.parseUnsignedLong(table.group(1), 16);
                int count = (int) getInt.invoke(unsafe, address);
                // The table of an nmethod that has been freed no longer fits its size.
                if (count == Integer.parseInt(table.group(2)) / 8 - 1) {
                    out.print(header.group(1) + " " + count);
                    for (int i = 1; i <= 2 * count; i++) {
                        out.print(" " + getInt.invoke(unsafe, address + 4L * i));
                    }
                    out.println();
                }
            }
        }
    }
}
