package harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import subjects.Sampled;

/** Launches the JVMs that are the oracle, from the JDK under test. */
final class Jvm {
    private static final List<String> COMMON = List.of("-Xmx256m", "-XX:-UsePerfData",
            "-XX:+UnlockDiagnosticVMOptions",
            // Reflection enters a subject from the VM, so that no caller can inline it.
            "-Dsun.reflect.inflationThreshold=" + Integer.MAX_VALUE,
            "-Djdk.reflect.useNativeAccessorOnly=true");

    private static final List<String> PRINTING = List.of("-Xbatch", "-XX:-UseOnStackReplacement",
            // A loop that fills an array stays a loop, and does not become a call to a stub.
            "-XX:-OptimizeFill",
            "-XX:CompileCommand=quiet", "-XX:CompileCommand=print,subjects.*::*",
            "-XX:+PrintCompilation", "-XX:+LogCompilation");

    private static final int FIRST_WITH_MODULES_AND_FMA = 9;
    private static final int FIRST_WITH_HEX_CODE = 17;

    /** The JDK under test, and the folder of the disassembler plug-in. */
    record Jdk(Path java, int feature, Path plugin) {
        boolean needsPlugin() {
            return feature < FIRST_WITH_HEX_CODE;
        }
    }

    private final Jdk jdk;
    private final Path classes;
    private final Path work;
    private final Map<String, Boolean> accepted = new HashMap<>();

    Jvm(Jdk jdk, Path classes, Path work) {
        this.jdk = jdk;
        this.classes = classes;
        this.work = work;
    }

    /** Whether this JDK starts with the option, and does not find it beyond the CPU. */
    boolean accepts(String option) {
        return accepted.computeIfAbsent(option, unused -> {
            try {
                Path output = work.resolve("probe.txt");
                Launch launch = Launch.run(command(List.of(option, "-version")), output);
                return launch.succeeded()
                        && !(launch.errors() + Files.readString(output))
                                .matches("(?s).*(not supported|Ignoring option).*");
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
    }

    /** How each input ends under -Xint, by its key. */
    Json interpret(boolean sampled) {
        Path endings = work.resolve("interpreted.json");
        try {
            Launch.run(command(List.of("-Xint", InterpretedRun.class.getName(), classes.toString(),
                    endings.toString(), needs(need -> true), Boolean.toString(sampled))),
                    work.resolve("interpreted.txt")).require();
            return Json.parse(Files.readString(endings));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Compiles those subjects of the given ones' classes that suit the configuration. */
    Recording compile(Configuration configuration, List<Subject> subjects) throws IOException {
        Path folder = Files.createDirectories(work.resolve(configuration.name()));
        Path dump = folder.resolve("dump.txt");
        Path log = folder.resolve("compilation.xml");
        Path meetings = folder.resolve("meetings.json");
        List<String> names = subjects.stream().map(Subject::holder).distinct()
                .map(holder -> Pattern.quote(holder + "::")).toList();
        List<String> arguments = new ArrayList<>(PRINTING);
        arguments.addAll(configuration.options());
        if (jdk.feature < FIRST_WITH_MODULES_AND_FMA) {
            arguments.add("-XX:+TraceClassLoading");
        }
        arguments.addAll(List.of("-XX:LogFile=" + log, CompiledRun.class.getName(),
                classes.toString(), log.toString(), meetings.toString(),
                needs(configuration::meets), String.join("|", names)));
        Launch.run(command(arguments), dump, configuration.form() == Configuration.Form.HEX
                ? Map.of() : Map.of("LD_LIBRARY_PATH", jdk.plugin.toString())).require();
        if (configuration.form() == Configuration.Form.HEX
                && !Files.readString(dump, StandardCharsets.ISO_8859_1).contains("[MachCode]")) {
            throw new IOException(dump + " has no [MachCode]: use a JDK without hsdis");
        }
        Recording recording = new Recording(configuration, Dump.read(dump),
                Json.parse(Files.readString(meetings)), Trap.all(log));
        Files.delete(log);
        return recording;
    }

    private String needs(Predicate<Sampled.Need> met) {
        return Stream.of(Sampled.Need.values()).filter(met)
                .filter(need -> need != Sampled.Need.FMA
                        || jdk.feature >= FIRST_WITH_MODULES_AND_FMA)
                .map(Enum::name).collect(Collectors.joining(","));
    }

    private List<String> command(List<String> arguments) {
        List<String> command = new ArrayList<>();
        command.add(jdk.java.toString());
        if (jdk.feature >= FIRST_WITH_MODULES_AND_FMA) {
            command.add(Internals.OPTION);
        }
        command.addAll(COMMON);
        command.addAll(List.of("-cp", classes.toString()));
        arguments.forEach(argument -> command.addAll(argument.startsWith("-XX:+Use")
                ? List.of(argument.split(" ")) : List.of(argument)));
        return command;
    }
}
