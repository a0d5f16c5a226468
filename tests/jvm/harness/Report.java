package harness;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;

/** The verdicts of some tests, which are printed as TAP. */
final class Report {
    private static final int MAX_PROBLEMS_SHOWN = 10;

    private record Verdict(String sentence, List<?> problems) {}

    private final List<Verdict> verdicts = new ArrayList<>();

    /** The test passes if it has no problems. */
    void add(String sentence, List<?> problems) {
        verdicts.add(new Verdict(sentence, problems));
    }

    int size() {
        return verdicts.size();
    }

    boolean passed() {
        return verdicts.stream().allMatch(verdict -> verdict.problems.isEmpty());
    }

    /** Numbers the tests from {@code before} + 1. */
    void print(PrintStream out, int before) {
        int number = before;
        for (Verdict verdict : verdicts) {
            List<?> problems = verdict.problems;
            out.println((problems.isEmpty() ? "ok " : "not ok ") + ++number + " - "
                    + verdict.sentence);
            problems.stream().limit(MAX_PROBLEMS_SHOWN)
                    .flatMap(problem -> problem.toString().lines())
                    .forEach(line -> out.println("# " + line));
            if (problems.size() > MAX_PROBLEMS_SHOWN) {
                out.println("# and " + (problems.size() - MAX_PROBLEMS_SHOWN) + " more");
            }
        }
    }
}
