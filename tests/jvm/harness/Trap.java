package harness;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A trap that the JVM logged. Its frames are "pkg.Class::method@bci", innermost first. When C1's
 * code asks to be deoptimised, the JVM logs a reason but no action, and {@code action} is "".
 */
record Trap(String reason, String action, List<String> frames) {
    record Place(String thread, String compileId) {}

    /** Builds with JVMCI lengthen these names. */
    private static final Map<String, String> SHORT_REASONS = Map.of(
            "null_assert_or_unreached0", "null_assert",
            "intrinsic_or_type_checked_inlining", "intrinsic",
            "bimorphic_or_optimized_type_check", "bimorphic");

    /** The first trap at each place in a -XX:+LogCompilation file. */
    static Map<Place, Trap> all(Path log) throws IOException {
        Map<Place, Trap> traps = new HashMap<>();
        Trap open = null;
        int markers = 0;
        for (String line : Files.readAllLines(log, StandardCharsets.ISO_8859_1)) {
            LogTag tag = new LogTag(line);
            if (line.startsWith("[Loaded " + CompiledRun.MARKER + " ")) {
                markers++;
            } else if (isTrap(tag)) {
                String reason = tag.get("reason");
                open = new Trap(SHORT_REASONS.getOrDefault(reason, reason), tag.get("action"),
                        new ArrayList<>());
                String thread = markers > 0 ? Integer.toString(markers) : tag.get("thread");
                traps.putIfAbsent(new Place(thread, tag.get("compile_id")), open);
            } else if (open != null && tag.is("jvms")) {
                String[] name = tag.get("method").split(" ");
                open.frames.add(name[0].replace('/', '.') + "::" + name[1] + "@" + tag.get("bci"));
            } else if (line.startsWith("</")) {
                open = null;
            }
        }
        return traps;
    }

    /**
     * The compiler's own uncommon_trap records have no thread. A C2 frame is logged as deoptimized
     * when a runtime stub throws into it, which is an exception and not a trap.
     */
    private static boolean isTrap(LogTag tag) {
        return tag.is("uncommon_trap") && !tag.get("thread").isEmpty()
                || tag.is("deoptimized") && tag.get("compiler").equalsIgnoreCase("c1");
    }

    /** The trap of a replay's JSON, in as much detail as this one has. */
    Trap read(Json trap) {
        List<String> replayed = trap.get("frames").items().stream()
                .map(frame -> frame.get("method").text() + "@" + frame.get("bci").text())
                .toList();
        return new Trap(trap.get("reason").text(),
                action.isEmpty() ? "" : trap.get("action").text(), replayed);
    }

    @Override
    public String toString() {
        return reason + (action.isEmpty() ? "" : " " + action) + " at " + frames;
    }
}
