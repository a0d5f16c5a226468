package harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;

/**
 * Runs under a JIT, and records which nmethod each input met. Each input runs on a thread of its
 * own, whose id then finds its trap in the log. Arguments: CLASSES LOG OUTPUT CONFIGURATION
 * PATTERN, the last a regular expression that is found in the names of the wanted subjects.
 */
final class CompiledRun {
    /** Calls with one set of objects, between two looks at the log. */
    private static final int BATCH = 100;
    private static final int MAX_BATCHES = 2000;

    private final Path classes;
    private final InstalledCode code;
    private final Map<String, Object> meetings = new LinkedHashMap<>();

    private CompiledRun(Path classes, InstalledCode code) {
        this.classes = classes;
        this.code = code;
    }

    public static void main(String[] args) throws Exception {
        Path classes = Path.of(args[0]);
        Configuration configuration = Configuration.named(args[3]);
        try (InstalledCode code = new InstalledCode(Path.of(args[1]))) {
            CompiledRun run = new CompiledRun(classes, code);
            for (Subject subject : Subject.matching(classes, Pattern.compile(args[4]))) {
                if (subject.suits(configuration)) {
                    System.out.println("Warming up " + subject.name());
                    run.meetInputs(subject, configuration.compiler() == Configuration.Compiler.C2);
                }
            }
            Map<String, Object> layout = Layout.measure(new SubjectLoader(classes).loadAll());
            Files.writeString(Path.of(args[2]),
                    Json.write(Map.of("inputs", run.meetings, "layout", layout)));
        }
    }

    private void meetInputs(Subject subject, boolean c2) throws Exception {
        Subject compiled = compileFreshCopy(subject);
        for (Subject.Input input : subject.inputs()) {
            if (input.role() == Subject.Role.C2_ONLY && !c2) {
                continue;
            }
            // A trap stays in the profile, so compiling the same copy again would give other code.
            if (code.id().isEmpty()) {
                compiled = compileFreshCopy(subject);
            }
            Call call = new Call(compiled, input);
            int id = code.id().orElseThrow();
            meetings.put(input.key(), Map.of("id", id, "thread", callOnNewThread(call)));
        }
    }

    /** Gives the operating system's id of the thread. */
    private static String callOnNewThread(Call call) throws Exception {
        FutureTask<String> task = new FutureTask<>(() -> {
            call.invoke(1);
            return Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName().toString();
        });
        new Thread(task).start();
        return task.get();
    }

    private Subject compileFreshCopy(Subject subject)
            throws IOException, ReflectiveOperationException {
        SubjectLoader loader = new SubjectLoader(classes);
        Subject copy = subject.in(loader);
        // Loading a class later could break a dependency of the compiled code.
        for (Subject.Input input : copy.inputs()) {
            new Call(copy, input);
        }
        code.follow(copy);
        for (int batch = 0; batch < MAX_BATCHES; batch++) {
            for (Subject.Input input : copy.inputs()) {
                if (input.role() == Subject.Role.WARM) {
                    new Call(copy, input).invoke(batch == 0 ? 1 : BATCH);
                }
            }
            if (code.id().isPresent()) {
                return copy;
            }
        }
        throw new IllegalStateException(subject.name() + " was never compiled");
    }
}
