import java.util.concurrent.atomic.AtomicReference;

/**
 * Stores that only some inputs reach. JDK 17 printed guarded.txt:
 *
 * <pre>
 * java -Xbatch -XX:-TieredCompilation -XX:+UseG1GC -Xmx4g -XX:+UnlockDiagnosticVMOptions \
 *     -XX:CompileCommand=quiet -XX:CompileCommand='dontinline,Guarded::*' \
 *     -XX:CompileCommand='print,Guarded::b*' -XX:CompileCommand=print,Guarded::exchange Guarded
 * </pre>
 */
public class Guarded {
    Object first;
    Object second;

    void byNumbers(int key, int limit, Object item) {
        if (key == 70001 && limit == key + 4242) {
            first = item;
        }
    }

    void byLength(int[] values, int wanted, Object item) {
        if (wanted > 900 && values.length == wanted) {
            first = item;
        }
    }

    void byElements(byte[] text, Object item) {
        if (text[0] == 'L' && text[2] == ';') {
            first = item;
        }
    }

    void byCall(Object item) {
        if (count() == 77) {
            first = item;
        }
    }

    void both(Object one, Object other) {
        first = one;
        second = other;
    }

    static boolean exchange(AtomicReference<Object> slot, Object expected, Object item) {
        return slot.compareAndSet(expected, item);
    }

    int count() {
        return second == null ? 77 : 0;
    }

    public static void main(String[] args) {
        Guarded guarded = new Guarded();
        AtomicReference<Object> slot = new AtomicReference<>();
        int[] values = new int[1000];
        byte[][] texts = {"LA;".getBytes(), "LAB".getBytes(), "ABC".getBytes()};
        for (int i = 0; i < 20_000; i++) {
            guarded.byNumbers(70001 + i % 2, 74243 + i % 3, args);
            guarded.byLength(values, 900 + i % 3 * 50, args);
            guarded.byElements(texts[i % 3], args);
            guarded.byCall(args);
            guarded.both(args, i % 2 == 0 ? args : null);
            exchange(slot, args, args);
        }
    }
}
