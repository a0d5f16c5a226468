import java.util.Arrays;
import java.util.StringJoiner;

/**
 * Loops for OSR. With -Drecord=true it prints, as Lua, the locals at the head of one iteration and
 * the method's result. Without it, the calls of `at` are compiled away, and the loops are made hot.
 */
public class Loops {
    static final boolean RECORD = Boolean.getBoolean("record");
    static final Object DEAD = new Object();
    static final int RECORDED_LENGTH = 200;
    static int iteration;
    static String locals;

    int bias = 3;

    static int sum(int n) {
        int s = 0;
        for (int i = 0; i < n; i++) {
            if (RECORD) at(i, n, s, i);
            s = s * 31 + i;
        }
        return s;
    }

    static long wide(long seed, int n) {
        long h = seed;
        double d = 0.5;
        for (int i = 0; i < n; i++) {
            if (RECORD) at(i, DEAD, n, h, d, i);
            h = h * 6364136223846793005L + i;
            d += i * 0.25;
        }
        return h + (long) d;
    }

    int scan(int[] a, int n) {
        int s = 0;
        for (int i = 0; i < n; i++) {
            if (RECORD) at(i, this, a, n, s, i);
            int t = a[i % a.length];
            s += t * bias;
            s ^= t;
        }
        return s;
    }

    int ignoresThis(long step, int n) {
        long s = 1;
        for (int i = 0; i < n; i++) {
            if (RECORD) at(i, DEAD, step, n, s, i);
            s = s * step + i;
        }
        return (int) s;
    }

    static float decay(int unused, float f, int n) {
        for (int i = 0; i < n; i++) {
            if (RECORD) at(i, DEAD, f, n, i);
            f = f * 0.5f + i;
        }
        long late = n;
        return f + late;
    }

    /** The code alone would fit a frame in which `s` is the parameter. */
    static int countDown(int n) {
        int s = 7;
        for (int i = n; i > 0; i--) {
            if (RECORD) at(RECORDED_LENGTH - i, DEAD, s, i);
            s = s * 33 + i;
        }
        return s;
    }

    static int locked(Object lock, int n) {
        int s = 0;
        synchronized (lock) {
            for (int i = 0; i < n; i++) {
                if (RECORD) at(i, DEAD, n, s, lock, i);
                s = s * 31 + i;
            }
        }
        return s;
    }

    static void at(int now, Object... values) {
        if (now == iteration) {
            StringJoiner list = new StringJoiner(", ");
            for (Object value : values) {
                list.add('"' + literal(value) + '"');
            }
            locals = list.toString();
        }
    }

    static String literal(Object value) {
        if (value instanceof int[]) {
            return "int[]" + Arrays.toString((int[]) value).replace('[', '{').replace(']', '}');
        } else if (value instanceof Loops) {
            return "Loops{@12=" + ((Loops) value).bias + "}";
        } else if (value instanceof Number) {
            return value + (value instanceof Long ? "L" : value instanceof Float ? "f" : "");
        }
        return value == DEAD ? "?" : "{}";
    }

    static void report(String method, Object result) {
        if (RECORD) {
            System.out.printf("{ method = 'Loops::%s', locals = { %s }, result = '%s' },%n", method,
                    locals, literal(result));
        }
    }

    static void callAll(int n) {
        report("sum", sum(n));
        report("wide", wide(-5, n));
        report("scan", new Loops().scan(new int[] {4, -9, 77}, n));
        report("ignoresThis", new Loops().ignoresThis(1L << 33 | 5, n));
        report("decay", decay(1, 2.5f, n));
        report("countDown", countDown(n));
        report("locked", locked(new Object(), n));
    }

    public static void main(String[] args) {
        if (RECORD) {
            System.out.println("return {");
            for (int k : new int[] {0, 1, 37, 199}) {
                iteration = k;
                callAll(RECORDED_LENGTH);
            }
            System.out.println("}");
            return;
        }
        for (int round = 0; round < 3; round++) {
            callAll(300_000);
        }
    }
}
