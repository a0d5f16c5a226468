import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/**
 * The methods of the dumps beside this file. Each dump is what a JVM printed with -Xbatch, the
 * collector and compiler of its name, and the compile commands "dontinline,Moved::*" and
 * "print,Moved::t*".
 */
public class Moved {
    static final Unsafe UNSAFE;
    static final long NEXT;

    static {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            UNSAFE = (Unsafe) field.get(null);
            NEXT = UNSAFE.objectFieldOffset(Moved.class.getDeclaredField("next"));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    Moved next;

    static void elsewhere(Moved a) {}

    static Moved take(Moved a) { return a.next; }

    static boolean twoLong(Moved a) { return a.next.next == null; }

    static boolean touches(Moved a, Moved b) { return a.next == b; }

    static void transfer(Moved a, Moved b) { a.next = b.next; }

    static void tell(Moved a) { elsewhere(a.next); }

    static Object through(WeakReference<Object> reference) { return reference.get(); }

    static Object[] twin(Object[] array) { return array.clone(); }

    static boolean trade(Moved a, Moved expected, Moved value) {
        return UNSAFE.compareAndSwapObject(a, NEXT, expected, value);
    }

    static int tally(Moved a) {
        int count = 0;
        for (; a != null; a = a.next) {
            count++;
        }
        return count;
    }

    public static void main(String[] args) {
        Moved a = new Moved();
        Moved b = new Moved();
        Moved c = new Moved();
        WeakReference<Object> weak = new WeakReference<>(a);
        for (int i = 0; i < 20_000; i++) {
            a.next = b;
            b.next = i % 2 == 0 ? null : c;
            take(a);
            twoLong(a);
            touches(b, c);
            tell(a);
            through(weak);
            twin(args);
            trade(b, c, c);
            tally(a);
            transfer(a, b);
        }
    }
}
