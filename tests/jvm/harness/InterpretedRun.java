package harness;

import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Runs under -Xint, and records how each input ends. Arguments: CLASSES OUTPUT NEEDS SAMPLED, the
 * last true if the sampled subjects are wanted too.
 */
final class InterpretedRun {
    public static void main(String[] args) throws Exception {
        Path classes = Paths.get(args[0]);
        SubjectLoader loader = new SubjectLoader(classes);
        Map<String, Object> endings = new LinkedHashMap<>();
        for (Subject subject : Subject.all(classes)) {
            if (!subject.suits(Subject.needs(args[2]))
                    || subject.isSampled() && !Boolean.parseBoolean(args[3])) {
                continue;
            }
            Subject copy = subject.in(loader);
            for (Subject.Input input : subject.inputs()) {
                Call call = new Call(copy, input);
                call.invoke(1);
                endings.put(input.key, call.ending());
            }
        }
        JsonWriter.write(endings, Paths.get(args[1]));
    }
}
