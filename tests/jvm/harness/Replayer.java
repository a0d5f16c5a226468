package harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/** Replays trials and compares them with {@code endings}, the results of -Xint. */
record Replayer(Path nmreplay, Path driver, CompletableFuture<Json> endings) {
    record Failure(Trial trial, String difference, String command) {
        @Override
        public String toString() {
            return trial + "\n  " + difference + "\n  " + command;
        }
    }

    /**
     * Replays trials of one recording through the library, all in one process. The listener gets
     * each of the driver's replies.
     */
    List<Failure> throughLibrary(List<Trial> unordered, BiConsumer<Trial, Json> listener)
            throws IOException {
        List<Trial> trials =
                unordered.stream().sorted(Comparator.comparingInt(Trial::compileId)).toList();
        Path dump = trials.get(0).recording().dump().path();
        Path requests = Files.write(dump.resolveSibling("requests.jsonl"),
                trials.stream().map(Trial::request).toList());
        Path output = dump.resolveSibling("replies.jsonl");
        List<String> command = List.of(driver.toString(), dump.toString(), requests.toString());
        Launch launch = Launch.run(command, output);
        List<String> replies = Files.readAllLines(output);
        if (!launch.succeeded() || replies.size() != trials.size()) {
            String last = replies.size() < trials.size() ? "at " + trials.get(replies.size()) : "";
            throw new IOException("the driver failed " + last + ": " + launch);
        }
        List<Failure> failures = new ArrayList<>();
        for (int i = 0; i < trials.size(); i++) {
            Trial trial = trials.get(i);
            Json reply = Json.parse(replies.get(i));
            listener.accept(trial, reply);
            Optional<String> difference = reply.get("error").present()
                    ? Optional.of("refused: " + reply.get("error").text())
                    : compare(trial, reply.get("run"));
            if (difference.isPresent()) {
                Path saved = dump.resolveSibling("case-" + i + ".json");
                Files.writeString(saved, reply.get("case").text());
                failures.add(new Failure(trial, difference.get(),
                        Launch.shell(command(trial, saved))));
            }
        }
        return failures;
    }

    /** Replays a trial that needs nothing but arguments, as a user would. */
    Optional<Failure> throughCommand(Trial trial) throws IOException {
        List<String> command = command(trial, null);
        command.add("--json");
        Path output = trial.recording().dump().path().resolveSibling("run.json");
        Launch launch = Launch.run(command, output);
        Optional<String> difference = launch.succeeded()
                ? compare(trial, Json.parse(Files.readString(output)))
                : Optional.of(launch.toString());
        return difference.map(text -> new Failure(trial, text, Launch.shell(command)));
    }

    static boolean needsOnlyArguments(Trial trial) {
        return trial.input().statics.isEmpty()
                && (trial.variant() == Trial.Variant.PLAIN
                        || trial.variant() == Trial.Variant.BY_NAME);
    }

    private Optional<String> compare(Trial trial, Json run) {
        return Comparison.difference(trial, endings.join().get(trial.input().key), run)
                .or(() -> provedFinding(run));
    }

    /** The JDK's own code is taken to be right, so this is a false alarm. */
    private static Optional<String> provedFinding(Json run) {
        return run.get("findings").items().stream()
                .filter(finding -> finding.get("grade").text().equals("proved"))
                .map(finding -> "finding: " + finding.get("rule").text() + ": "
                        + finding.get("message").text())
                .findFirst();
    }

    private List<String> command(Trial trial, Path savedCase) {
        List<String> command = new ArrayList<>(List.of(nmreplay.toString(), "run",
                trial.recording().dump().path().toString(), "--id", "" + trial.compileId()));
        if (trial.signature() != null) {
            command.addAll(List.of("--sig", trial.signature()));
        }
        if (needsOnlyArguments(trial)) {
            trial.args().forEach(arg -> command.addAll(List.of("-a", arg)));
        } else {
            command.addAll(List.of("--case", savedCase.toString()));
        }
        return command;
    }
}
