package harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** Runs under -Xint, and records how each input ends. Arguments: CLASSES OUTPUT. */
final class InterpretedRun {
    public static void main(String[] args) throws Exception {
        Path classes = Path.of(args[0]);
        SubjectLoader loader = new SubjectLoader(classes);
        Map<String, Object> endings = new LinkedHashMap<>();
        for (Subject subject : Subject.all(classes)) {
            Subject copy = subject.in(loader);
            for (Subject.Input input : subject.inputs()) {
                Call call = new Call(copy, input);
                call.invoke(1);
                endings.put(input.key(), call.ending());
            }
        }
        Files.writeString(Path.of(args[1]), Json.write(endings));
    }
}
