package harness;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import subjects.Sampled;

/**
 * Runs under a JIT, and records which nmethod each input met. Each input runs on a thread of its
 * own, whose id then finds its trap in the log. Arguments: CLASSES LOG OUTPUT NEEDS PATTERN. The
 * needs are those of {@link Sampled} that this JVM meets, with commas between them, and the pattern
 * is a regular expression that is found in the names of the wanted subjects.
 *
 * <p>This class, {@link InterpretedRun} and all that they use keep to Java 8.
 */
final class CompiledRun {
    static final String MARKER = "harness.CompiledRun$Marker";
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
        Path classes = Paths.get(args[0]);
        Set<Sampled.Need> met = Subject.needs(args[3]);
        try (InstalledCode code = new InstalledCode(Paths.get(args[1]))) {
            CompiledRun run = new CompiledRun(classes, code);
            for (Subject subject : Subject.matching(classes, Pattern.compile(args[4]))) {
                if (subject.suits(met)) {
                    System.out.println("Warming up " + subject.name());
                    run.meetInputs(subject, met.contains(Sampled.Need.C2));
                }
            }
            JsonWriter.write(pair("inputs", run.meetings, "layout", run.measureLayout()),
                    Paths.get(args[2]));
        }
    }

    /** In the form that {@link Layout} reads. */
    private Map<String, Object> measureLayout() throws IOException, ReflectiveOperationException {
        Map<String, Object> types = new LinkedHashMap<>();
        for (Class<?> type : new SubjectLoader(classes).loadAll()) {
            Map<String, Object> fields = new LinkedHashMap<>();
            for (Field field : Heap.fields(type)) {
                fields.put(field.getName(), pair("offset", Internals.offset(field),
                        "type", field.getType().getTypeName()));
            }
            types.put(type.getName(), fields);
        }
        return types;
    }

    private static Map<String, Object> pair(String key, Object value, String otherKey,
            Object otherValue) {
        Map<String, Object> map = new LinkedHashMap<>();
        map.put(key, value);
        map.put(otherKey, otherValue);
        return map;
    }

    private void meetInputs(Subject subject, boolean c2) throws Exception {
        Subject compiled = compileFreshCopy(subject);
        for (Subject.Input input : subject.inputs()) {
            if (input.role == Subject.Role.C2_ONLY && !c2) {
                continue;
            }
            // A trap stays in the profile, so compiling the same copy again would give other code.
            if (!code.id().isPresent()) {
                compiled = compileFreshCopy(subject);
            }
            Call call = new Call(compiled, input);
            int id = code.id().getAsInt();
            meetings.put(input.key, pair("id", id, "thread",
                    Internals.JDK_8 ? callAfterMarker(call) : callOnNewThread(call)));
        }
    }

    /** JDK 8 logs thread ids that recur. There the loading of this class numbers the inputs. */
    static final class Marker {}

    private String callAfterMarker(Call call) throws Exception {
        URL[] path = {classes.toUri().toURL()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            loader.loadClass(MARKER);
        }
        call.invoke(1);
        return Integer.toString(meetings.size() + 1);
    }

    /** Gives the operating system's id of the thread. */
    private static String callOnNewThread(Call call) throws Exception {
        FutureTask<String> task = new FutureTask<>(() -> {
            call.invoke(1);
            return Files.readSymbolicLink(Paths.get("/proc/thread-self")).getFileName().toString();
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
                if (input.role == Subject.Role.WARM) {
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
