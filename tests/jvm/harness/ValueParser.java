package harness;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads nmreplay's value syntax. The texts given to one parser share their labels. */
final class ValueParser {
    private static final Pattern LABEL = Pattern.compile("#(\\d+)(=?)");
    private static final Pattern STRING = Pattern.compile("\"((?:[^\"\\\\]|\\\\.)*+)\"");
    private static final Pattern PRIMITIVE = Pattern.compile(
            "'(?:[^'\\\\]|\\\\.)+'|(?:true|false|NaNf?|-?Infinityf?|-?\\d[\\w.+-]*)(?![\\w{\\[])");
    private static final Pattern NULL = Pattern.compile("null\\b");
    private static final Pattern TYPE = Pattern.compile("([\\w.$]*)((?:\\[\\d*])*)");
    private static final Pattern KEY = Pattern.compile("(@?[\\w$]+)=");
    private static final Pattern INDEX = Pattern.compile("\\[(\\d+)]=");

    private final Map<String, Value> labels = new HashMap<>();
    private final UnaryOperator<String> qualify;
    private String text;
    private int position;

    /** {@code qualify} gives the full name of a class as it was written. */
    ValueParser(UnaryOperator<String> qualify) {
        this.qualify = qualify;
    }

    /** Values with commas between them. */
    List<Value> list(String source) {
        start(source);
        List<Value> values = new ArrayList<>();
        while (position < text.length()) {
            values.add(value());
            accept(',');
        }
        return values;
    }

    /** Pairs of name=value with commas between them. */
    Map<String, Value> assignments(String source) {
        start(source + "}");
        Map<String, Value> values = new LinkedHashMap<>();
        fields(values);
        return values;
    }

    /** Resolves the escapes of a Java or JSON string. */
    static String unescape(String escaped) {
        StringBuilder plain = new StringBuilder();
        for (int i = 0; i < escaped.length(); i++) {
            char next = escaped.charAt(i);
            if (next != '\\') {
                plain.append(next);
            } else if (escaped.charAt(++i) == 'u') {
                plain.append((char) Integer.parseInt(escaped.substring(i + 1, i + 5), 16));
                i += 4;
            } else {
                int known = "btnfr0".indexOf(escaped.charAt(i));
                plain.append(known < 0 ? escaped.charAt(i) : "\b\t\n\f\r\0".charAt(known));
            }
        }
        return plain.toString();
    }

    private void start(String source) {
        text = source.trim();
        position = 0;
    }

    private Value value() {
        Matcher label = match(LABEL);
        if (label == null) {
            return fill(new Value());
        }
        // A use may come before its definition, and a text that stands alone may define it anew.
        Value value = labels.computeIfAbsent(label.group(1), unused -> new Value());
        if (label.group(2).isEmpty()) {
            return value;
        }
        if (value.kind != Value.Kind.NULL) {
            value = new Value();
            labels.put(label.group(1), value);
        }
        return fill(value);
    }

    private Value fill(Value value) {
        if (match(NULL) != null) {
            return value;
        }
        Matcher token = match(STRING);
        if (token != null) {
            value.kind = Value.Kind.STRING;
            value.text = unescape(token.group(1));
            return value;
        }
        token = match(PRIMITIVE);
        if (token != null) {
            value.kind = Value.Kind.PRIMITIVE;
            value.text = token.group();
            return value;
        }
        token = match(TYPE);
        value.text = qualify.apply(token.group(1)) + token.group(2).replaceAll("\\d", "");
        if (token.group(2).isEmpty()) {
            value.kind = Value.Kind.OBJECT;
            require(accept('{'), "a value");
            fields(value.fields);
        } else {
            value.kind = Value.Kind.ARRAY;
            value.length = Integer.parseInt("0" + token.group(2).replaceAll("\\D", ""));
            elements(value);
        }
        return value;
    }

    private void fields(Map<String, Value> fields) {
        while (!accept('}')) {
            Matcher key = match(KEY);
            require(key != null, "a field");
            fields.put(key.group(1), value());
            accept(',');
        }
    }

    private void elements(Value array) {
        if (!accept('{')) {
            return;
        }
        for (int index = 0; !accept('}'); index++) {
            Matcher explicit = match(INDEX);
            if (explicit != null) {
                index = Integer.parseInt(explicit.group(1));
            }
            array.elements.put(index, value());
            array.length = Math.max(array.length, index + 1);
            accept(',');
        }
    }

    private Matcher match(Pattern pattern) {
        skipSpaces();
        Matcher matcher = pattern.matcher(text).region(position, text.length());
        if (!matcher.lookingAt()) {
            return null;
        }
        position = matcher.end();
        return matcher;
    }

    private boolean accept(char wanted) {
        skipSpaces();
        boolean found = position < text.length() && text.charAt(position) == wanted;
        position += found ? 1 : 0;
        return found;
    }

    private void skipSpaces() {
        while (position < text.length() && text.charAt(position) == ' ') {
            position++;
        }
    }

    private void require(boolean condition, String what) {
        if (!condition) {
            throw new IllegalArgumentException(
                    "expected " + what + " at column " + (position + 1) + " of " + text);
        }
    }
}
