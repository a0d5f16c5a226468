package harness;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalInt;

/**
 * Follows the running JVM's own -XX:+LogCompilation file, to know which nmethod a subject has now.
 * HotSpot flushes that file whenever it prints a line, and it does print one after each record
 * read here: the listing of a new nmethod, and -XX:+PrintCompilation's "made not entrant".
 */
final class InstalledCode implements AutoCloseable {
    private final InputStream file;
    private String unfinished = "";
    private String method;
    private OptionalInt id = OptionalInt.empty();

    InstalledCode(Path log) throws IOException {
        file = Files.newInputStream(log);
    }

    /** Turns to a copy of a subject that has not been compiled yet. */
    void follow(Subject subject) throws IOException {
        id();
        method = subject.holder() + " " + subject.method().getName() + " " + subject.descriptor();
        id = OptionalInt.empty();
    }

    /** The compile id of the code that the next call of the subject will enter. */
    OptionalInt id() throws IOException {
        String text = unfinished + new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
        int start = 0;
        for (int end; (end = text.indexOf('\n', start)) >= 0; start = end + 1) {
            if (text.charAt(start) == '<') {
                read(new LogTag(text.substring(start, end)));
            }
        }
        unfinished = text.substring(start);
        return id;
    }

    private void read(LogTag tag) {
        if (tag.is("nmethod") && tag.get("method").equals(method)) {
            id = compileId(tag);
        } else if (tag.is("make_not_entrant") && compileId(tag).equals(id)) {
            id = OptionalInt.empty();
        }
    }

    private static OptionalInt compileId(LogTag tag) {
        return OptionalInt.of(Integer.parseInt(tag.get("compile_id")));
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
