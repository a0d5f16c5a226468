package harness;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Predicate;

/** One way to set up the JVM that compiles the subjects. */
record Configuration(Compiler compiler, Collector collector, Oops oops, Extra extra) {
    enum Compiler {
        TIER1("c1", "-XX:TieredStopAtLevel=1"),
        TIER3("c1", "-XX:TieredStopAtLevel=3"),
        C2("c2", "-XX:-TieredCompilation");

        final String family;
        final String option;

        Compiler(String family, String option) {
            this.family = family;
            this.option = option;
        }
    }

    /** Always named, because the JVM's own choice depends on the size of the machine. */
    enum Collector {
        G1("-XX:+UseG1GC"),
        SERIAL("-XX:+UseSerialGC"),
        PARALLEL("-XX:+UseParallelGC"),
        SHENANDOAH("-XX:+UseShenandoahGC");

        final String option;

        Collector(String option) {
            this.option = option;
        }
    }

    /** The address of a small heap decides how its references are compressed. */
    enum Oops {
        SHIFT0("-XX:HeapBaseMinAddress=2g"),
        SHIFT3("-XX:HeapBaseMinAddress=8g"),
        BASED("-XX:HeapBaseMinAddress=65g"),
        WIDE("-XX:-UseCompressedOops"),
        WIDE_KLASS("-XX:-UseCompressedClassPointers"),
        COMPACT("-XX:+UseCompactObjectHeaders");

        final String option;

        Oops(String option) {
            this.option = option;
        }
    }

    enum Extra {
        PLAIN("-XX:-DebugNonSafepoints"),
        NAMES("-XX:+DebugNonSafepoints");

        final String option;

        Extra(String option) {
            this.option = option;
        }
    }

    static final Configuration BASIC_C2 = basic(Compiler.C2, Extra.PLAIN);

    private static final List<Configuration> ALWAYS = List.of(BASIC_C2,
            basic(Compiler.TIER1, Extra.NAMES), basic(Compiler.TIER3, Extra.PLAIN),
            new Configuration(Compiler.C2, Collector.G1, Oops.SHIFT3, Extra.NAMES));

    private static Configuration basic(Compiler compiler, Extra extra) {
        return new Configuration(compiler, Collector.G1, Oops.SHIFT0, extra);
    }

    /** Every combination of the options that the JVM {@code accepts}. */
    static List<Configuration> matrix(Predicate<String> accepts) {
        List<Configuration> all = new ArrayList<>();
        for (Collector collector : Collector.values()) {
            for (Oops oops : Oops.values()) {
                if (!accepts.test(collector.option) || !accepts.test(oops.option)) {
                    continue;
                }
                for (Compiler compiler : Compiler.values()) {
                    for (Extra extra : Extra.values()) {
                        all.add(new Configuration(compiler, collector, oops, extra));
                    }
                }
            }
        }
        return all;
    }

    /**
     * The basic configurations, and one more for each collector. The seed picks those, each with a
     * layout of its own, and with C2 and C1 in turn.
     */
    static List<Configuration> sample(List<Configuration> matrix, long seed) {
        List<Configuration> others = new ArrayList<>(matrix);
        others.removeIf(other -> other.oops == Oops.SHIFT0 || ALWAYS.contains(other));
        Collections.shuffle(others, new Random(seed));
        List<Configuration> sample = new ArrayList<>(ALWAYS);
        while (!others.isEmpty()) {
            boolean c2 = sample.size() % 2 == 0;
            Configuration next = others.stream()
                    .filter(other -> (other.compiler == Compiler.C2) == c2)
                    .findFirst().orElse(others.get(0));
            sample.add(next);
            others.removeIf(other -> other.collector == next.collector || other.oops == next.oops);
        }
        return sample;
    }

    List<String> options() {
        return List.of(compiler.option, collector.option, oops.option, extra.option);
    }

    /** Such as c2-g1-shift3-names. */
    String name() {
        return (compiler + "-" + collector + "-" + oops + "-" + extra).toLowerCase(Locale.ROOT);
    }
}
