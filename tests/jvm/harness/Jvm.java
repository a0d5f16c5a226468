package harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Launches the JVMs that are the oracle, from the JDK that runs the harness. */
final class Jvm {
    private static final List<String> COMMON = List.of("-Xmx256m", "-XX:-UsePerfData",
            "-XX:+UnlockDiagnosticVMOptions", Internals.OPTION,
            // Reflection enters a subject from the VM, so that no caller can inline it.
            "-Dsun.reflect.inflationThreshold=" + Integer.MAX_VALUE,
            "-Djdk.reflect.useNativeAccessorOnly=true");

    private static final List<String> PRINTING = List.of("-Xbatch", "-XX:-UseOnStackReplacement",
            // A loop that fills an array stays a loop, and does not become a call to a stub.
            "-XX:-OptimizeFill",
            "-XX:CompileCommand=quiet", "-XX:CompileCommand=print,subjects.*::*",
            "-XX:+PrintCompilation", "-XX:+LogCompilation");

    private final Path classes;
    private final Path work;
    private final Map<String, Boolean> accepted = new HashMap<>();

    Jvm(Path classes, Path work) {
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
                        && !(launch.errors() + Files.readString(output)).contains("not supported");
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
    }

    /** How each input ends under -Xint, by its key. */
    Json interpret() {
        Path endings = work.resolve("interpreted.json");
        try {
            Launch.run(command(List.of("-Xint", InterpretedRun.class.getName(), classes.toString(),
                    endings.toString())), work.resolve("interpreted.txt")).require();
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
        arguments.addAll(List.of("-XX:LogFile=" + log, CompiledRun.class.getName(),
                classes.toString(), log.toString(), meetings.toString(),
                configuration.name(), String.join("|", names)));
        Launch.run(command(arguments), dump).require();
        Recording recording = new Recording(configuration, Dump.read(dump),
                Json.parse(Files.readString(meetings)), Trap.all(log));
        Files.delete(log);
        return recording;
    }

    private List<String> command(List<String> arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(COMMON);
        command.addAll(List.of("-cp", classes.toString()));
        command.addAll(arguments);
        return command;
    }
}
