package harness;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes the inputs of a {@link subjects.Sampled} method, the same in every JVM. */
final class Samples {
    /** Each list of edges opens with this many that meet each other in every pair. */
    private static final int CORE_EDGES = 7;
    private static final int VECTOR_BYTES = 32;
    private static final int ORDINARY_VALUES = 251;

    private static final class Type {
        final Class<?> primitive;
        final int size;
        final List<Value> edges;
        final List<Value> ordinary;

        Type(Class<?> primitive, int size, String edges, Function<Random, Object> ordinary) {
            this.primitive = primitive;
            this.size = size;
            this.edges = primitives(Stream.of(edges.split(" ")));
            this.ordinary = primitives(
                    Collections.nCopies(ORDINARY_VALUES, new Random(size)).stream().map(ordinary));
        }

        private static List<Value> primitives(Stream<?> literals) {
            return literals.map(text -> Value.of(Value.Kind.PRIMITIVE, text.toString()))
                    .collect(Collectors.toList());
        }
    }

    private static final Map<Class<?>, Type> TYPES = Stream.of(
            new Type(boolean.class, 1, "false true", Random::nextBoolean),
            new Type(byte.class, 1, "0 1 -1 127 -128 7 8", random -> (byte) random.nextInt()),
            new Type(short.class, 2, "0 1 -1 32767 -32768 255 256 -129",
                    random -> (short) random.nextInt()),
            new Type(char.class, 2, "0 1 65535 32767 32768 255 256",
                    random -> random.nextInt(1 << Character.SIZE)),
            new Type(int.class, 4, "0 1 -1 2147483647 -2147483648 31 32 33 65535 -32769 16777217"
                    + " 16777219 2147483583 2147483584", Random::nextInt),
            new Type(long.class, 8, "0L 1L -1L 9223372036854775807L -9223372036854775808L 63L 64L"
                    + " 2147483648L -2147483649L 4294967295L 9007199254740993L 9007199254740995L"
                    + " 9007199791611905L", random -> random.nextLong() + "L"),
            new Type(float.class, 4, "NaNf 0.0f -0.0f Infinityf -Infinityf 1.5f -1.4E-45f"
                    + " 3.4028235E38f -3.4028235E38f 1.17549435E-38f 1.1754942E-38f 0.5f -0.5f"
                    + " 0.49999997f 2.5f -2.5f -1.0f 0.1f 8388607.5f 8388609.0f 128.0f -32769.0f"
                    + " 65504.0f 65520.0f 2.1474835E9f 2.14748365E9f -2.14748365E9f -2.1474839E9f"
                    + " 9.2233715E18f 9.223372E18f -9.223372E18f -9.223373E18f",
                    random -> (float) fraction(random) + "f"),
            new Type(double.class, 8, "NaN 0.0 -0.0 Infinity -Infinity 1.5 -4.9E-324"
                    + " 1.7976931348623157E308 -1.7976931348623157E308 2.2250738585072014E-308"
                    + " 0.5 -0.5 0.49999999999999994 2.5 -2.5 -1.0 0.1 4503599627370495.5"
                    + " 4503599627370497.0 65536.5 2147483647.5 2147483648.0 -2147483648.5"
                    + " -2147483649.0 9.223372036854775E18 9.223372036854776E18"
                    + " -9.223372036854776E18 -9.223372036854778E18 3.4028235677973366E38"
                    + " 7.0E-46 1.0000000596046448",
                    Samples::fraction))
            .collect(Collectors.toMap(type -> type.primitive, type -> type));

    private final List<Class<?>> parameters;
    private final Random random;

    Samples(Method method) {
        parameters = Arrays.asList(method.getParameterTypes());
        random = new Random(method.getName().hashCode());
    }

    static boolean isLoop(Method method) {
        return Stream.of(method.getParameterTypes()).anyMatch(Class::isArray);
    }

    /** Each edge in each position, and each pair of core edges in the first two. */
    List<List<Value>> scalars() {
        List<List<Value>> inputs = new ArrayList<>();
        int count = parameters.stream().mapToInt(type -> TYPES.get(type).edges.size()).max()
                .getAsInt();
        for (int i = 0; i < count; i++) {
            int first = i;
            inputs.add(input(position -> edge(parameters.get(position), first + 3 * position)));
        }
        for (int i = 0; parameters.size() > 1 && i < CORE_EDGES * CORE_EDGES; i++) {
            int[] picks = {i / CORE_EDGES, i % CORE_EDGES, random.nextInt(CORE_EDGES)};
            inputs.add(input(position -> edge(parameters.get(position), picks[position])));
        }
        for (int i = 0; i < CORE_EDGES; i++) {
            inputs.add(input(position -> element(parameters.get(position), false)));
        }
        Collections.shuffle(inputs, random);
        return inputs;
    }

    /**
     * C2 fills a vector only if the loop averages ten of them, and these do for AVX-512. Each
     * leaves a rest for the post loops. The second has no edges, which would turn every
     * floating-point reduction into NaN.
     */
    List<List<Value>> longLoops() {
        return Arrays.asList(loop(31 * lanes() - 1, true), loop(13 * lanes() + 6, false));
    }

    /** Lengths that end in the pre loop, skip the main loop, or barely enter it. */
    List<List<Value>> shortLoops() {
        return Arrays.asList(loop(1, true), loop(lanes() + 3, true), loop(5 * lanes() + 2, true));
    }

    private int lanes() {
        return VECTOR_BYTES / parameters.stream().filter(Class::isArray)
                .mapToInt(type -> TYPES.get(type.getComponentType()).size).min().getAsInt();
    }

    private List<Value> loop(int length, boolean withEdges) {
        return input(position -> {
            Class<?> type = parameters.get(position);
            if (!type.isArray()) {
                return element(type, false);
            }
            Value array = Value.of(Value.Kind.ARRAY, type.getTypeName());
            array.length = length;
            for (int i = 0; i < length; i++) {
                array.elements.put(i, element(type.getComponentType(), withEdges));
            }
            return array;
        });
    }

    private List<Value> input(Function<Integer, Value> argument) {
        return IntStream.range(0, parameters.size()).boxed().map(argument)
                .collect(Collectors.toList());
    }

    private Value element(Class<?> type, boolean withEdges) {
        switch (withEdges ? random.nextInt(3) : 2) {
            case 0: return edge(type, random.nextInt(CORE_EDGES));
            case 1: return edge(type, random.nextInt(TYPES.get(type).edges.size()));
            default: return TYPES.get(type).ordinary.get(random.nextInt(ORDINARY_VALUES));
        }
    }

    private static Value edge(Class<?> type, int index) {
        List<Value> edges = TYPES.get(type).edges;
        return edges.get(index % edges.size());
    }

    /** Of either sign, and near enough to 1 for a long product to stay finite. */
    private static double fraction(Random random) {
        return Math.scalb(random.nextDouble() * 2 - 1, random.nextInt(9) - 3);
    }
}
