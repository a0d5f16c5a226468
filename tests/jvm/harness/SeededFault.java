package harness;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A change to C2's listing of a subject, and how the difference that it must cause begins. */
record SeededFault(String what, String inputKey, UnaryOperator<String> change, String symptom) {
    /** Seeded.MARKER in memory order, and the same with one byte changed. */
    private static final UnaryOperator<String> MARKER = bytes("4e5d6c7b", "4f5d6c7b");

    /** mov esi, with the request for a null_check trap whose action is maybe_recompile. */
    private static final String NULL_CHECK = "bef6ffffff";
    /** The same for range_check and make_not_entrant. A branch leads there, not a fault. */
    private static final String RANGE_CHECK = "bee4ffffff";
    /** lock addl $0, -64(%rsp), in G1's post-barrier. */
    private static final String FENCE = "f0834424c000";
    private static final String SIX_BYTE_NOP = "660f1f440000";

    static final List<SeededFault> ALL = List.of(
            new SeededFault("a wrong value", "returns#0", MARKER, "result:"),
            new SeededFault("a wrong field", "storesField#0", MARKER, "args[0].value:"),
            new SeededFault("a wrong element", "storesElement#0", MARKER, "args[0][1]:"),
            new SeededFault("a missed trap", "guards#1", MARKER, "outcome:"),
            new SeededFault("a needless trap", "guards#0", bytes("4e5d6c7b", "01000000"),
                    "outcome:"),
            new SeededFault("a wrong reason", "indexes#1", bytes(RANGE_CHECK, "bedcffffff"),
                    "trap:"),
            new SeededFault("a wrong action", "traps#1", bytes(NULL_CHECK, "bef5ffffff"), "trap:"),
            new SeededFault("a wrong bci", "traps#1",
                    listing -> listing.replace("::traps@1 ", "::traps@2 "), "trap:"),
            new SeededFault("a broken rule", "storesReference#0", bytes(FENCE, SIX_BYTE_NOP),
                    "finding: barrier:"));

    private static UnaryOperator<String> bytes(String from, String to) {
        return listing -> Dump.replaceBytes(listing, from, to);
    }

    /** What is wrong with the comparison: nothing, if it reports this fault. */
    List<String> check(Replayer replayer, List<Trial> trials) throws IOException {
        Trial trial = trials.stream()
                .filter(candidate -> candidate.input().key.equals("subjects.Seeded::" + inputKey))
                .findFirst().orElseThrow();
        Dump dump = trial.recording().dump();
        String listing = change.apply(dump.listings().get(trial.compileId()));
        Path folder = Files.createDirectories(dump.path().resolveSibling(what.replace(' ', '-')));
        Path path =
                Files.writeString(folder.resolve("dump.txt"), listing, StandardCharsets.ISO_8859_1);
        Recording faulty =
                trial.recording().with(new Dump(path, Map.of(trial.compileId(), listing)));
        List<Replayer.Failure> failures = replayer.throughLibrary(
                List.of(new Trial(faulty, trial.subject(), trial.input(), trial.variant())),
                (replayed, reply) -> {});
        if (failures.isEmpty()) {
            return List.of(trial + " still matches, from " + path);
        }
        return failures.get(0).difference().startsWith(symptom) ? List.of()
                : List.of("expected a difference in " + symptom + " " + failures.get(0));
    }
}
