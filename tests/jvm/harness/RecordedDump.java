package harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** AVX-512 code for some sampled subjects, from a file, for hosts whose JVM cannot emit it. */
final class RecordedDump {
    static final String NAME = "recorded-avx512";

    private static final Configuration CONFIGURATION =
            Configuration.named("c2-g1-shift0-plain-avx3");

    /** No JVM ran this code, and a sampled input gives it no cause to trap: none is expected. */
    static Recording read(Path file, Path work, List<Subject> subjects) throws IOException {
        Path folder = Files.createDirectories(work.resolve(NAME));
        Dump dump = Dump.read(Files.copy(file, folder.resolve("dump.txt")));
        Map<String, Object> meetings = new HashMap<>();
        dump.listings().forEach((id, listing) -> {
            String header = listing.lines().findFirst().orElseThrow();
            Subject subject = subjects.stream()
                    .filter(candidate -> header.contains(" " + candidate.name() + " ")).findFirst()
                    .orElseThrow(() -> new IllegalStateException("no subject fits " + header));
            subject.inputs().forEach(input -> meetings.put(input.key, Map.of("id", id)));
        });
        return new Recording(CONFIGURATION, dump, new Json(Map.of("inputs", meetings)), Map.of());
    }
}
