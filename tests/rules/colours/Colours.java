import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The source of the dumps beside it. Each is what a JDK printed with -XX:+UseZGC -XX:+ZGenerational
 * -Xbatch -XX:CompileCommand=print,Colours::*, with main excluded, and
 * -XX:-TieredCompilation for C2 or -XX:TieredStopAtLevel=1 for C1.
 */
public class Colours {
    Colours next;

    static Colours load(Colours from) {
        return from.next;
    }

    static boolean isLast(Colours node) {
        return node.next == null;
    }

    static void store(Colours to, Colours value) {
        to.next = value;
    }

    static Colours wrap(Colours value) {
        Colours fresh = new Colours();
        fresh.next = value;
        return fresh;
    }

    static Object weak(WeakReference<Object> reference) {
        return reference.get();
    }

    static boolean swap(AtomicReference<Object> cell, Object expected, Object value) {
        return cell.compareAndSet(expected, value);
    }

    public static void main(String[] arguments) {
        Colours a = new Colours();
        Colours b = new Colours();
        WeakReference<Object> reference = new WeakReference<>(a);
        AtomicReference<Object> cell = new AtomicReference<>(a);
        System.gc(); // so that the good colour is not the first one
        for (int i = 0; i < 20_000; i++) {
            store(a, i % 2 == 0 ? null : b);
            load(a);
            isLast(a);
            wrap(a);
            weak(reference);
            swap(cell, a, b);
            swap(cell, i % 2 == 0 ? a : b, a);
        }
    }
}
