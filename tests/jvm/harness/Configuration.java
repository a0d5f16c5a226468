package harness;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import subjects.Sampled;

/** One way to set up the JVM that compiles the subjects. */
record Configuration(Compiler compiler, Collector collector, Oops oops, Extra extra,
        Vectors vectors, Form form) {
    enum Compiler {
        TIER1("-XX:TieredStopAtLevel=1"),
        TIER3("-XX:TieredStopAtLevel=3"),
        C2("-XX:-TieredCompilation");

        final String option;

        Compiler(String option) {
            this.option = option;
        }
    }

    /** Always named, because the JVM's own choice depends on the size of the machine. */
    enum Collector {
        G1("-XX:+UseG1GC"),
        SERIAL("-XX:+UseSerialGC"),
        PARALLEL("-XX:+UseParallelGC"),
        CMS("-XX:+UseConcMarkSweepGC"),
        SHENANDOAH("-XX:+UseShenandoahGC"),
        Z("-XX:+UseZGC"),
        /** For a JDK that has both forms of ZGC. */
        ZGEN("-XX:+UseZGC -XX:+ZGenerational");

        final String option;

        Collector(String option) {
            this.option = option;
        }

        boolean movesConcurrently() {
            return this == SHENANDOAH || this == Z || this == ZGEN;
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

    /** Always named, because the JVM's own choice depends on the CPU. */
    enum Vectors {
        AVX0("-XX:UseAVX=0"),
        AVX2("-XX:UseAVX=2"),
        AVX3("-XX:UseAVX=3");

        final String option;

        Vectors(String option) {
            this.option = option;
        }
    }

    /** Text comes from the tests' own plug-in, whose Capstone does not know all of AVX-512. */
    enum Form {
        HEX("-XX:PrintAssemblyOptions="),
        ATT("-XX:PrintAssemblyOptions=att"),
        INTEL("-XX:PrintAssemblyOptions=intel");

        final String option;

        Form(String option) {
            this.option = option;
        }
    }

    static final Configuration BASIC_C2 = named("c2-g1-shift0-plain-avx2");

    private static final List<Configuration> ALWAYS = List.of(BASIC_C2,
            named("tier1-g1-shift0-names-avx2"), named("tier3-g1-shift0-plain-avx0"),
            named("c2-g1-shift3-names-avx0"), named("c2-g1-shift0-plain-avx3"),
            named("c2-g1-shift3-plain-avx2-intel"));

    /** For a JDK that prints only text. The first two make the quick run. */
    private static final List<Configuration> TEXT_ONLY = Stream.of(
            "c2-g1-shift3-plain-avx2-att", "tier3-parallel-shift0-names-avx0-intel",
            "c2-parallel-shift0-names-avx0-intel", "tier1-g1-shift3-plain-avx2-att",
            "c2-cms-based-plain-avx2-intel", "tier1-cms-wide-names-avx2-att",
            "c2-serial-wide-plain-avx2-att", "tier3-g1-based-plain-avx2-intel")
            .map(Configuration::named).toList();
    private static final int QUICK_TEXT_ONLY = 2;

    static Configuration named(String name) {
        String[] parts = name.toUpperCase(Locale.ROOT).split("-");
        return new Configuration(Compiler.valueOf(parts[0]), Collector.valueOf(parts[1]),
                Oops.valueOf(parts[2]), Extra.valueOf(parts[3]), Vectors.valueOf(parts[4]),
                parts.length > 5 ? Form.valueOf(parts[5]) : Form.HEX);
    }

    static List<Configuration> textOnly(boolean all) {
        return all ? TEXT_ONLY : TEXT_ONLY.subList(0, QUICK_TEXT_ONLY);
    }

    /** Every combination of the options that the JVM {@code accepts}. */
    static List<Configuration> matrix(Predicate<String> accepts) {
        List<String> names = List.of("");
        for (Object[] values : List.<Object[]>of(Compiler.values(), Collector.values(),
                Oops.values(), Extra.values(), Vectors.values(), Form.values())) {
            names = names.stream()
                    .flatMap(start -> Stream.of(values).map(value -> start + value + "-")).toList();
        }
        return names.stream().map(Configuration::named)
                .filter(candidate -> Stream.of(candidate.collector.option, candidate.oops.option,
                        candidate.vectors.option).allMatch(accepts))
                .filter(candidate -> candidate.form == Form.HEX
                        || candidate.vectors != Vectors.AVX3)
                .toList();
    }

    /**
     * The basic configurations, and one more for each collector. The seed picks those, each with a
     * layout of its own, and with C2 and C1 in turn.
     */
    static List<Configuration> sample(List<Configuration> matrix, long seed) {
        List<Configuration> others = new ArrayList<>(matrix);
        others.removeIf(other -> other.oops == Oops.SHIFT0 || other.vectors == Vectors.AVX3
                || other.form != Form.HEX || ALWAYS.contains(other));
        Collections.shuffle(others, new Random(seed));
        List<Configuration> sample = basic(matrix);
        for (boolean turn = true; !others.isEmpty(); turn = !turn) {
            boolean c2 = turn;
            Configuration next = others.stream()
                    .filter(other -> (other.compiler == Compiler.C2) == c2)
                    .findFirst().orElse(others.get(0));
            sample.add(next);
            others.removeIf(other -> other.collector == next.collector || other.oops == next.oops);
        }
        return sample;
    }

    /** The basic configurations, and enough others for every two settings to meet in one. */
    static List<Configuration> covering(List<Configuration> matrix, long seed) {
        List<Configuration> candidates = new ArrayList<>(matrix);
        candidates.removeIf(candidate -> candidate.form != Form.HEX);
        Collections.shuffle(candidates, new Random(seed));
        List<Configuration> chosen = basic(matrix);
        Set<List<String>> unmet = new HashSet<>();
        candidates.forEach(candidate -> unmet.addAll(candidate.pairs()));
        chosen.forEach(basic -> unmet.removeAll(basic.pairs()));
        while (!unmet.isEmpty()) {
            Configuration best = Collections.max(candidates, Comparator.comparingLong(
                    candidate -> candidate.pairs().stream().filter(unmet::contains).count()));
            chosen.add(best);
            unmet.removeAll(best.pairs());
        }
        return chosen;
    }

    private static List<Configuration> basic(List<Configuration> matrix) {
        return new ArrayList<>(ALWAYS.stream().filter(matrix::contains).toList());
    }

    private Set<List<String>> pairs() {
        List<String> options = options();
        Set<List<String>> pairs = new HashSet<>();
        for (int i = 0; i < options.size(); i++) {
            for (int j = 0; j < i; j++) {
                pairs.add(List.of(options.get(j), options.get(i)));
            }
        }
        return pairs;
    }

    boolean isBasic() {
        return ALWAYS.contains(this) && form == Form.HEX;
    }

    boolean meets(Sampled.Need need) {
        return switch (need) {
            case FMA -> vectors != Vectors.AVX0;
            case C2 -> compiler == Compiler.C2;
            case AVX -> vectors != Vectors.AVX0;
        };
    }

    List<String> options() {
        return List.of(compiler.option, collector.option, oops.option, extra.option,
                vectors.option, form.option);
    }

    /** Such as c2-g1-shift3-names-avx2, which ends in -att or -intel for text. */
    String name() {
        return (compiler + "-" + collector + "-" + oops + "-" + extra + "-" + vectors
                + (form == Form.HEX ? "" : "-" + form)).toLowerCase(Locale.ROOT);
    }
}
