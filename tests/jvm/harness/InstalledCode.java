package harness;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Follows the running JVM's own -XX:+LogCompilation file, to know which nmethod a subject has now.
 * HotSpot flushes that file whenever it prints a line, and it does print one after each record
 * read here: the header of a new listing, and -XX:+PrintCompilation's "made not entrant".
 */
final class InstalledCode implements AutoCloseable {
    private static final Pattern HEADER =
            Pattern.compile("Compiled method \\(c[12]\\) +\\d+ +(\\d+) .* (\\S+::\\S+) \\(");

    private final DataInputStream file;
    private String unfinished = "";
    private String method;
    private OptionalInt id = OptionalInt.empty();

    InstalledCode(Path log) throws IOException {
        file = new DataInputStream(new FileInputStream(log.toFile()));
    }

    /** Turns to a copy of a subject that has not been compiled yet. */
    void follow(Subject subject) throws IOException {
        id();
        method = subject.name();
        id = OptionalInt.empty();
    }

    /** The compile id of the code that the next call of the subject will enter. */
    OptionalInt id() throws IOException {
        byte[] news = new byte[file.available()];
        file.readFully(news);
        String text = unfinished + new String(news, StandardCharsets.ISO_8859_1);
        int start = 0;
        for (int end; (end = text.indexOf('\n', start)) >= 0; start = end + 1) {
            if (text.charAt(start) == '<' || text.charAt(start) == 'C') {
                read(text.substring(start, end));
            }
        }
        unfinished = text.substring(start);
        return id;
    }

    private void read(String line) {
        Matcher header = HEADER.matcher(line);
        LogTag tag = new LogTag(line);
        if (header.lookingAt() && header.group(2).equals(method)) {
            id = OptionalInt.of(Integer.parseInt(header.group(1)));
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
