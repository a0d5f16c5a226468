import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Sums off-heap bytes. The comment at the top of checksum.lua says how to print it. */
public class Checksum {
    private final MemorySegment segment;

    Checksum(MemorySegment segment) {
        this.segment = segment;
    }

    int sum() {
        int total = 0;
        for (int i = 0; i < segment.byteSize(); i++) {
            total += segment.get(ValueLayout.JAVA_BYTE, i);
        }
        return total;
    }

    /** The arena is shared, so any thread may close it while another is in the loop. */
    public static void main(String[] args) {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment bytes = arena.allocate(16);
            for (int i = 0; i < 20_000; i++) {
                new Checksum(bytes.asSlice(0, i % 17)).sum();
            }
        }
    }
}
