package harness;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Writes JSON for another of the test's programs. */
final class JsonWriter {
    /** Writes maps, lists, strings, numbers, booleans and null, on one line. */
    static String write(Object value) {
        if (value instanceof Map) {
            StringJoiner text = new StringJoiner(", ", "{", "}");
            ((Map<?, ?>) value).forEach(
                    (key, member) -> text.add(write(key) + ": " + write(member)));
            return text.toString();
        }
        if (value instanceof List) {
            StringJoiner text = new StringJoiner(", ", "[", "]");
            ((List<?>) value).forEach(item -> text.add(write(item)));
            return text.toString();
        }
        return value instanceof String ? quote((String) value) : String.valueOf(value);
    }

    /** A string literal of JSON, and of Java. */
    static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        char[] chars = text.toCharArray();
        // Plain runs are copied whole, which matters under -Xint.
        int copied = 0;
        for (int i = 0; i < chars.length; i++) {
            char next = chars[i];
            if (next < ' ' || next > '~') {
                quoted.append(text.substring(copied, i))
                        .append(String.format("\\u%04x", (int) next));
                copied = i + 1;
            } else if (next == '"' || next == '\\') {
                quoted.append(text.substring(copied, i)).append('\\');
                copied = i;
            }
        }
        return quoted.append(text.substring(copied)).append('"').toString();
    }

    static void write(Object value, Path file) throws IOException {
        Files.write(file, write(value).getBytes(StandardCharsets.UTF_8));
    }
}
