package harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Compares replays with a JDK, which may be older than the one that runs this class.
 * Arguments: NMREPLAY DRIVER CLASSES WORK AVX512-DUMP JAVA FEATURE-VERSION PLUGIN-FOLDER.
 */
final class Main {
    private static final int SAMPLED_COMMANDS = 10;
    /** Fewer would mean that C2 no longer compiles the subjects as they were meant. */
    private static final int MIN_TRAP_REASONS = 6;
    private static final int MIN_TRAP_DEPTH = 3;
    private static final int MAX_LOST_NAMES_PERCENT = 10;
    private static final boolean LONG = setting("NMREPLAY_LONG", "0").equals("1");
    private static final String WANTED = setting("NMREPLAY_CONFIGS", "");

    private final long seed = Long.parseLong(setting("NMREPLAY_SEED", "1"));
    private final List<Subject> subjects;
    private final Jvm.Jdk jdk;
    private final Jvm jvm;
    private final Replayer replayer;

    private Main(Jvm.Jdk jdk, Path nmreplay, Path driver, Path classes, Path work)
            throws IOException {
        this.jdk = jdk;
        subjects = Subject.all(classes);
        jvm = new Jvm(jdk, classes, work);
        boolean sampled = !jdk.needsPlugin() || LONG || !WANTED.isEmpty();
        replayer = new Replayer(nmreplay, driver,
                CompletableFuture.supplyAsync(() -> jvm.interpret(sampled)));
    }

    public static void main(String[] args) throws Exception {
        Jvm.Jdk jdk = new Jvm.Jdk(Path.of(args[5]), Integer.parseInt(args[6]), Path.of(args[7]));
        Main test = new Main(jdk, Path.of(args[0]), Path.of(args[1]), Path.of(args[2]),
                Path.of(args[3]));
        System.out.println("# JDK " + jdk.feature() + ", " + test.subjects.size() + " subjects");
        ExecutorService pool =
                Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
        List<Future<Report>> reports = new ArrayList<>();
        for (Configuration configuration : test.configurations()) {
            reports.add(pool.submit(() -> test.run(configuration)));
        }
        if (isWanted(RecordedDump.NAME) && !jdk.needsPlugin()) {
            reports.add(pool.submit(() -> test.runRecorded(Path.of(args[4]), Path.of(args[3]))));
        }
        if (reports.isEmpty()) {
            throw new IllegalArgumentException("no configuration matches " + WANTED);
        }
        pool.shutdown();
        int count = 0;
        boolean passed = true;
        for (Future<Report> pending : reports) {
            Report report = pending.get();
            report.print(System.out, count);
            count += report.size();
            passed &= report.passed();
        }
        System.out.println("1.." + count);
        System.exit(passed ? 0 : 1);
    }

    private static String setting(String name, String otherwise) {
        String value = System.getenv(name);
        return value == null || value.isEmpty() ? otherwise : value;
    }

    private static boolean isWanted(String name) {
        return Pattern.compile(WANTED).matcher(name).find();
    }

    private List<Configuration> configurations() {
        if (jdk.needsPlugin() && WANTED.isEmpty()) {
            return Configuration.textOnly(LONG).stream()
                    .filter(candidate -> jvm.accepts(candidate.vectors().option)).toList();
        }
        List<Configuration> matrix = Configuration.matrix(jvm::accepts);
        if (!WANTED.isEmpty()) {
            return matrix.stream().filter(candidate -> isWanted(candidate.name()))
                    .filter(candidate -> candidate.form() != Configuration.Form.HEX
                            || !jdk.needsPlugin())
                    .toList();
        }
        long jdkSeed = seed + jdk.feature();
        return LONG ? Configuration.covering(matrix, jdkSeed)
                    : Configuration.sample(matrix, jdkSeed);
    }

    /** The sampled subjects are slow and hardly depend on the collector, so some runs lack them. */
    private List<Subject> subjectsFor(Configuration configuration) {
        boolean sampled = jdk.needsPlugin() && WANTED.isEmpty()
                ? LONG && Configuration.textOnly(false).contains(configuration)
                : LONG || !WANTED.isEmpty() || configuration.isBasic();
        return subjects.stream().filter(subject -> sampled || !subject.isSampled()).toList();
    }

    private Report run(Configuration configuration) {
        Report report = new Report();
        String name = configuration.name() + ": ";
        try {
            Recording recording = jvm.compile(configuration, subjectsFor(configuration));
            List<Trial> trials = trials(recording);
            if (configuration.compiler() == Configuration.Compiler.C2) {
                report.add(name + "the JVM traps for many reasons, and in inlined code",
                        missingTraps(trials));
            }
            compare(report, name, trials);
            report.add(name + "the command matches the JVM on a sample", sampleCommand(trials));
            if (configuration.equals(Configuration.BASIC_C2)) {
                for (SeededFault fault : SeededFault.ALL) {
                    report.add(name + "the comparison catches " + fault.what(),
                            fault.check(replayer, trials));
                }
            }
        } catch (IOException | RuntimeException failure) {
            report.add(name + "the test runs to its end", List.of(failure));
        }
        return report;
    }

    private Report runRecorded(Path dump, Path work) throws IOException {
        Report report = new Report();
        compare(report, RecordedDump.NAME + ": ", trials(RecordedDump.read(dump, work, subjects)));
        return report;
    }

    private List<Trial> trials(Recording recording) {
        return subjects.stream().flatMap(subject -> Trial.all(recording, subject).stream())
                .toList();
    }

    private void compare(Report report, String name, List<Trial> trials) throws IOException {
        Vectorisation vectorisation = new Vectorisation();
        reportByClass(report, name, trials, replayer.throughLibrary(trials, vectorisation));
        if (trials.get(0).recording().configuration().compiler() == Configuration.Compiler.C2
                && !jdk.needsPlugin()
                && trials.stream().anyMatch(trial -> trial.subject().isSampled())) {
            report.add(name + "replays run packed loops between scalar ones: " + vectorisation,
                    vectorisation.missingTypes());
        }
    }

    private static void reportByClass(Report report, String name, List<Trial> trials,
            List<Replayer.Failure> failures) throws IOException {
        Path dump = trials.get(0).recording().dump().path();
        excuseLostNames(trials, failures);
        Files.write(dump.resolveSibling("failures.txt"),
                failures.stream().map(Object::toString).toList());
        Map<String, Long> counts = trials.stream().collect(Collectors.groupingBy(
                trial -> trial.subject().holder(), TreeMap::new, Collectors.counting()));
        counts.forEach((holder, count) -> report.add(
                name + count + " replays of " + holder + " match the JVM",
                failures.stream()
                        .filter(failure -> failure.trial().subject().holder().equals(holder))
                        .toList()));
    }

    /** A rounded note can fit two accesses, and then its name is rightly refused. That is rare. */
    private static void excuseLostNames(List<Trial> trials, List<Replayer.Failure> failures) {
        long named = trials.stream().filter(t -> t.variant() == Trial.Variant.BY_NAME).count();
        List<Replayer.Failure> lost = failures.stream()
                .filter(failure -> failure.toString().contains("the input names no field"))
                .toList();
        if (lost.size() * 100L <= named * MAX_LOST_NAMES_PERCENT) {
            failures.removeAll(lost);
        }
    }

    private static List<String> missingTraps(List<Trial> trials) {
        List<Trap> traps = trials.stream().map(trial -> trial.recording().trap(trial.input()))
                .filter(Objects::nonNull).toList();
        List<String> reasons = traps.stream().map(Trap::reason).distinct().toList();
        int depth = traps.stream().mapToInt(trap -> trap.frames().size()).max().orElse(0);
        return reasons.size() >= MIN_TRAP_REASONS && depth >= MIN_TRAP_DEPTH ? List.of()
                : List.of("only " + reasons + ", with at most " + depth + " frames");
    }

    private List<Replayer.Failure> sampleCommand(List<Trial> trials) throws IOException {
        List<Trial> sample = new ArrayList<>(trials);
        sample.removeIf(trial -> !Replayer.needsOnlyArguments(trial)
                || trial.recording().dump().omitsConstants(trial.compileId())
                || trial.recording().dump().usesX87(trial.compileId()));
        Collections.shuffle(sample, new Random(seed));
        List<Replayer.Failure> failures = new ArrayList<>();
        for (Trial trial : sample.subList(0, SAMPLED_COMMANDS)) {
            replayer.throughCommand(trial).ifPresent(failures::add);
        }
        return failures;
    }
}
