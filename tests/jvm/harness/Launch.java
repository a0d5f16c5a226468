package harness;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A program that has run to its end. */
record Launch(List<String> command, int status, String errors) {
    private static final int TIMEOUT_MINUTES = 5;

    /** Standard output goes to the file. */
    static Launch run(List<String> command, Path output) throws IOException {
        return run(command, output, Map.of());
    }

    static Launch run(List<String> command, Path output, Map<String, String> environment)
            throws IOException {
        Path errors = output.resolveSibling(output.getFileName() + ".err");
        ProcessBuilder builder = new ProcessBuilder(command).directory(output.getParent().toFile())
                .redirectOutput(output.toFile()).redirectError(errors.toFile());
        builder.environment().keySet()
                .removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        builder.environment().putAll(environment);
        Process process = builder.start();
        try {
            process.waitFor(TIMEOUT_MINUTES, TimeUnit.MINUTES);
            int status = process.destroyForcibly().waitFor();
            return new Launch(command, status,
                    Files.readString(errors, StandardCharsets.ISO_8859_1));
        } catch (InterruptedException interrupted) {
            process.destroyForcibly();
            throw new InterruptedIOException(shell(command));
        }
    }

    /** The command as it would be typed. */
    static String shell(List<String> command) {
        return command.stream()
                .map(word -> word.matches("[\\w./:=+-]+") ? word
                                                          : "'" + word.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" "));
    }

    boolean succeeded() {
        return status == 0;
    }

    void require() throws IOException {
        if (!succeeded()) {
            throw new IOException(toString());
        }
    }

    @Override
    public String toString() {
        return "exit status " + status + " from " + shell(command) + "\n" + errors;
    }
}
