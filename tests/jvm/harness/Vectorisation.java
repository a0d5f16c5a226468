package harness;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * Notes the loops whose replay stored single elements, then whole vectors, then single elements
 * again: those that C2 vectorised, and whose pre, main and post loops all ran.
 */
final class Vectorisation implements BiConsumer<Trial, Json> {
    private static final List<String> TYPES =
            List.of("boolean", "byte", "char", "short", "int", "long", "float", "double");
    private static final int MIN_VECTOR_SIZE = 16;
    /** More than the one that only fills its array. */
    private static final int MIN_LOOPS = 2;

    private final Map<String, Set<String>> loopsByType = new TreeMap<>();

    Vectorisation() {
        TYPES.forEach(type -> loopsByType.put(type, new TreeSet<>()));
    }

    @Override
    public void accept(Trial trial, Json reply) {
        String stores = reply.get("store_sizes").items().stream()
                .map(size -> Integer.parseInt(size.text()) >= MIN_VECTOR_SIZE ? "V" : "s")
                .collect(Collectors.joining());
        if (stores.matches("s+V.*s")) {
            Class<?> output = trial.subject().argumentTypes().get(0);
            loopsByType.get(output.getComponentType().getName()).add(trial.subject().name());
        }
    }

    List<String> missingTypes() {
        return TYPES.stream().filter(type -> loopsByType.get(type).size() < MIN_LOOPS)
                .map(type -> "over " + type + " only " + loopsByType.get(type)).toList();
    }

    @Override
    public String toString() {
        return TYPES.stream().map(type -> loopsByType.get(type).size() + " " + type)
                .collect(Collectors.joining(", "));
    }
}
