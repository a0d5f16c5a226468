package harness;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Compares one replay with the JVM: its trap with the log's, and anything else with -Xint. */
final class Comparison {
    private static final Map<String, Integer> BITS = Map.of("boolean", 8, "byte", 8, "char", 16,
            "short", 16, "int", 32, "float", 32, "long", 64, "double", 64);

    private static final Pattern X87_REFUSAL = Pattern.compile("the instruction fi?ld");

    private static final class Difference extends Exception {
        private static final long serialVersionUID = 1;

        Difference(String place, Object expected, Object actual) {
            super(place + ": the JVM has " + brief(expected) + ", the replay " + brief(actual));
        }

        private static String brief(Object value) {
            String text = String.valueOf(value);
            return text.length() <= 300 ? text : text.substring(0, 300) + "...";
        }
    }

    private final Trial trial;
    private final Layout layout;
    /** The objects of the two graphs must pair off, so that sharing is compared too. */
    private final Map<Value, Value> replayedFor = new IdentityHashMap<>();
    private final Map<Value, Value> expectedFor = new IdentityHashMap<>();

    private Comparison(Trial trial) {
        this.trial = trial;
        layout = trial.recording().layout();
    }

    /** The first difference. {@code ending} is from -Xint, and {@code run} is the replay's JSON. */
    static Optional<String> difference(Trial trial, Json ending, Json run) {
        try {
            new Comparison(trial).compareRun(ending, run);
            return Optional.empty();
        } catch (Difference | IllegalArgumentException difference) {
            return Optional.of(difference.getMessage());
        }
    }

    private void compareRun(Json ending, Json run) throws Difference {
        boolean lacksData = trial.subject().readsTable()
                || trial.recording().dump().omitsConstants(trial.compileId());
        if (lacksData && run.get("outcome").text().equals("unsupported")
                && run.get("message").text().contains("`capture` will have it")) {
            return;
        }
        // Old JDKs convert longs and take remainders on the x87, and a replay must stop there.
        if (trial.recording().dump().usesX87(trial.compileId())
                && X87_REFUSAL.matcher(run.get("message").text()).lookingAt()) {
            return;
        }
        Trap trap = trial.recording().trap(trial.input());
        Json exception = ending.get("exception");
        String outcome = trap != null ? "trap" : exception.present() ? "throw" : "return";
        if (!run.get("outcome").text().equals(outcome)) {
            throw new Difference("outcome", trap != null ? "trap " + trap : outcome, summary(run));
        }
        if (trap != null) {
            require("trap", trap, trap.read(run.get("trap")));
            return;
        }
        require("exception", exception.text(), run.get("exception").text());
        ValueParser parser = new ValueParser(UnaryOperator.identity());
        compareState(parse(ending.get("state").text()), run, parser);
        require("has a value", ending.get("value").present(), run.get("value").present());
        if (ending.get("value").present()) {
            // The value is printed on its own, so its labels say nothing about the arguments.
            new Comparison(trial).compare("result", parse(ending.get("value").text()).get(0),
                    parser.list(run.get("value").text()).get(0),
                    trial.subject().method().getReturnType().getTypeName());
        }
    }

    private void compareState(List<Value> expected, Json run, ValueParser parser)
            throws Difference {
        List<Class<?>> types = trial.subject().argumentTypes();
        List<Json> args = run.get("args").items();
        require("number of arguments", types.size(), args.size());
        List<Value> actual = new ArrayList<>();
        args.forEach(arg -> actual.addAll(parser.list(arg.text())));
        List<String> names = List.copyOf(trial.input().statics.keySet());
        for (int i = 0; i < names.size(); i++) {
            actual.addAll(parser.list(staticValue(run, names.get(i), trial.staticPlaces().get(i))));
        }
        for (int i = 0; i < types.size(); i++) {
            compare("args[" + i + "]", expected.get(i), actual.get(i), types.get(i).getTypeName());
        }
        for (int i = 0; i < names.size(); i++) {
            compareField(names.get(i), expected.get(types.size() + i), actual.get(types.size() + i),
                    layout.type(trial.subject().holder(), names.get(i)));
        }
    }

    /** The replay may report a static by name, where the dump has it. */
    private String staticValue(Json run, String name, String place) throws Difference {
        Map<String, Json> statics = run.get("statics").members();
        Json value = statics.getOrDefault(place,
                statics.get(trial.subject().holder() + "." + name));
        if (value == null) {
            throw new Difference("statics", place, statics.keySet());
        }
        return value.text();
    }

    private void compare(String place, Value expected, Value actual, String type)
            throws Difference {
        if (expected.kind != actual.kind) {
            throw new Difference(place, expected, actual);
        }
        boolean same = switch (expected.kind) {
            case NULL -> true;
            case PRIMITIVE -> expected.bits(type) == actual.bits(type);
            case STRING -> expected.text.equals(actual.text);
            case OBJECT -> actual.text.isEmpty() || expected.text.equals(actual.text);
            case ARRAY -> expected.text.equals(actual.text) && expected.length == actual.length;
        };
        if (!same) {
            throw new Difference(place, expected, actual);
        }
        if (expected.kind == Value.Kind.OBJECT && isFirstMeeting(place, expected, actual)) {
            compareFields(place, expected, actual);
        } else if (expected.kind == Value.Kind.ARRAY && isFirstMeeting(place, expected, actual)) {
            compareElements(place, expected, actual);
        }
    }

    private boolean isFirstMeeting(String place, Value expected, Value actual) throws Difference {
        Value earlierActual = replayedFor.putIfAbsent(expected, actual);
        Value earlierExpected = expectedFor.putIfAbsent(actual, expected);
        if (earlierActual == null && earlierExpected == null) {
            return true;
        }
        if (earlierActual != actual || earlierExpected != expected) {
            throw new Difference(place, "the object " + expected, "another one, " + actual);
        }
        return false;
    }

    /** A field that the replay leaves out must be one that the JVM left at zero. */
    private void compareFields(String place, Value expected, Value actual) throws Difference {
        Set<String> unknown = new TreeSet<>(actual.fields.keySet());
        for (Map.Entry<String, Value> field : expected.fields.entrySet()) {
            String name = field.getKey();
            String key = unknown.contains(name) ? name : layout.offset(expected.text, name);
            if (unknown.remove(key)) {
                compareField(place + "." + name, field.getValue(), actual.fields.get(key),
                        layout.type(expected.text, name));
            } else if (!field.getValue().isDefault()) {
                throw new Difference(place + "." + name, field.getValue(),
                        "no " + key + " in " + actual);
            }
        }
        for (String key : unknown) {
            if (!actual.fields.get(key).isDefault()) {
                throw new Difference(place, "no field " + key, actual);
            }
        }
    }

    /**
     * A dump does not hold the types of fields. So a primitive is compared by its bits in the
     * field's width, and null is as good as zero.
     */
    private void compareField(String place, Value expected, Value actual, String type)
            throws Difference {
        if (expected.isDefault() && actual.isDefault()) {
            return;
        }
        if (expected.kind != Value.Kind.PRIMITIVE || actual.kind != Value.Kind.PRIMITIVE) {
            compare(place, expected, actual, type);
            return;
        }
        int unused = Long.SIZE - BITS.get(type);
        long raised = expected.bits(type) << unused;
        if (actual.bits(type) != raised >> unused && actual.bits(type) != raised >>> unused) {
            throw new Difference(place, expected, actual);
        }
    }

    private void compareElements(String place, Value expected, Value actual) throws Difference {
        String type = expected.elementType();
        Value zero = BITS.containsKey(type) ? Value.of(Value.Kind.PRIMITIVE, "0") : new Value();
        Set<Integer> indexes = new TreeSet<>(expected.elements.keySet());
        indexes.addAll(actual.elements.keySet());
        for (int index : indexes) {
            compare(place + "[" + index + "]", expected.elements.getOrDefault(index, zero),
                    actual.elements.getOrDefault(index, zero), type);
        }
    }

    private static List<Value> parse(String text) {
        return new ValueParser(UnaryOperator.identity()).list(text);
    }

    private static void require(String what, Object expected, Object actual) throws Difference {
        if (!expected.equals(actual)) {
            throw new Difference(what, expected, actual);
        }
    }

    private static String summary(Json run) {
        List<String> words = new ArrayList<>();
        for (Json part : List.of(run.get("outcome"), run.get("value"), run.get("exception"),
                run.get("trap").get("reason"), run.get("message"))) {
            if (part.present()) {
                words.add(part.text());
            }
        }
        return String.join(" ", words);
    }
}
