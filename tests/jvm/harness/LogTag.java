package harness;

/** One line of a -XX:+LogCompilation file. */
final class LogTag {
    private final String line;

    LogTag(String line) {
        this.line = line;
    }

    boolean is(String element) {
        return line.startsWith("<" + element + " ");
    }

    /** The attribute's value, or "" when it is absent. */
    String get(String attribute) {
        String opening = " " + attribute + "='";
        int start = line.indexOf(opening);
        if (start < 0) {
            return "";
        }
        start += opening.length();
        String escaped = line.substring(start, line.indexOf('\'', start));
        return escaped.replace("&lt;", "<").replace("&gt;", ">");
    }
}
