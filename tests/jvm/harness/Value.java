package harness;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;

/** A node of a graph of Java values. Sharing and cycles are shared nodes. */
final class Value {
    enum Kind { NULL, PRIMITIVE, STRING, OBJECT, ARRAY }

    Kind kind = Kind.NULL;
    /** A primitive's literal, a string's characters, or a class name, which may be empty. */
    String text = "null";
    /** By name, or by offset as "@12". */
    final Map<String, Value> fields = new LinkedHashMap<>();
    int length;
    /** By index; those left out are zero or null. */
    final Map<Integer, Value> elements = new LinkedHashMap<>();
    /** Arrays of samples repeat their values, and parsing is slow under -Xint. */
    private final Map<String, Long> bitsByType = new ConcurrentHashMap<>();

    static Value of(Kind kind, String text) {
        Value value = new Value();
        value.kind = kind;
        value.text = text;
        return value;
    }

    String elementType() {
        return text.substring(0, text.length() - "[]".length());
    }

    /** Whether this is what a new field or element holds. */
    boolean isDefault() {
        return kind == Kind.NULL || kind == Kind.PRIMITIVE && bits("long") == 0;
    }

    /** A primitive's bits in a slot of the given type. Only NaN and Infinity depend on the type. */
    long bits(String type) {
        return bitsByType.computeIfAbsent(type, this::parseBits);
    }

    private long parseBits(String type) {
        if (text.equals("true") || text.equals("false")) {
            return text.equals("true") ? 1 : 0;
        }
        if (text.startsWith("'")) {
            return ValueParser.unescape(text.substring(1, text.length() - 1)).charAt(0);
        }
        String digits = text.endsWith("L") ? text.substring(0, text.length() - 1) : text;
        if (digits.startsWith("0x")) {
            return Long.parseUnsignedLong(digits.substring(2), 16);
        }
        boolean named = text.contains("NaN") || text.contains("Infinity");
        if (!named && !text.contains(".")) {
            return Long.parseLong(digits);
        }
        boolean single = text.endsWith("f") || named && type.equals("float");
        String number = text.endsWith("f") ? text.substring(0, text.length() - 1) : text;
        return single ? Float.floatToIntBits(Float.parseFloat(number))
                      : Double.doubleToLongBits(Double.parseDouble(number));
    }

    @Override
    public String toString() {
        return print(Collections.singletonList(this), (type, field) -> field).get(0);
    }

    /** Prints values that share labels. {@code key} spells a field, given its class and name. */
    static List<String> print(List<Value> values, BiFunction<String, String, String> key) {
        Printer printer = new Printer(key);
        values.forEach(printer::findShared);
        List<String> texts = new ArrayList<>();
        values.forEach(value -> texts.add(printer.print(value)));
        return texts;
    }

    private static final class Printer {
        private final Set<Value> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        private final Set<Value> shared = Collections.newSetFromMap(new IdentityHashMap<>());
        private final Map<Value, Integer> labels = new IdentityHashMap<>();
        private final BiFunction<String, String, String> key;

        Printer(BiFunction<String, String, String> key) {
            this.key = key;
        }

        void findShared(Value value) {
            if (value.kind == Kind.PRIMITIVE) {
                return;
            }
            if (!seen.add(value)) {
                shared.add(value);
                return;
            }
            value.fields.values().forEach(this::findShared);
            value.elements.values().forEach(this::findShared);
        }

        String print(Value value) {
            if (value.kind == Kind.PRIMITIVE) {
                return value.text;
            }
            if (labels.containsKey(value)) {
                return "#" + labels.get(value);
            }
            String label = "";
            if (shared.contains(value)) {
                labels.put(value, labels.size() + 1);
                label = "#" + labels.size() + "=";
            }
            switch (value.kind) {
                case STRING: return label + JsonWriter.quote(value.text);
                case OBJECT: return label + object(value);
                case ARRAY: return label + array(value);
                default: return label + value.text;
            }
        }

        private String object(Value value) {
            StringJoiner text = new StringJoiner(", ", value.text + "{", "}");
            value.fields.forEach(
                    (name, field) -> text.add(key.apply(value.text, name) + "=" + print(field)));
            return text.toString();
        }

        private String array(Value value) {
            if (value.elements.isEmpty()) {
                return value.text.replaceFirst("\\[]", "[" + value.length + "]");
            }
            StringJoiner text = new StringJoiner(", ", value.text + "{", "}");
            value.elements.values().forEach(element -> text.add(print(element)));
            return text.toString();
        }
    }
}
