import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Loops of every shape that the compilers treat differently. Each takes a size. */
public class Shapes {
    static final class Node {
        Node next;
        int value;
    }

    static int counted(int n) {
        int h = 1;
        for (int i = 0; i < n; i++) h = h * 31 + i;
        return h;
    }

    static int downwards(int n) {
        int h = 1;
        while (n-- != 0) h = h * 31 + n;
        return h;
    }

    static int untilEqual(int n) {
        int h = 1;
        do h = h * 31 + n; while (--n != 0);
        return h;
    }

    static int unsigned(int n) {
        int h = 1;
        for (int i = 0; Integer.compareUnsigned(i, n) < 0; i++) h = h * 31 + i;
        return h;
    }

    static int charCounter(int n) {
        int h = 1;
        for (char c = 0; c < (n & 0x7fff); c++) h = h * 31 + c;
        return h;
    }

    static int shortCounter(int n) {
        int h = 1;
        for (short s = 0; s < 30000; s++) h = h * n + s;
        return h;
    }

    static int maskedCounter(int n) {
        int h = 1;
        for (int i = 0; i < (n & 0x3fff); i = (i + 1) & 0x7fff) h = h * 31 + i;
        return h;
    }

    static int longCounter(int n) {
        long h = 1;
        for (long i = 0; i < 3L * n; i++) h = h * 31 + i;
        return (int) h;
    }

    static int variableStride(int n) {
        int h = 1;
        for (int i = 0, step = 1 + (n & 1); i < n; i += step) h = h * 31 + i;
        return h;
    }

    static int hugeStride(int n) {
        int h = 1;
        for (int i = -2_000_000_000; i < 2_000_000_000 - n; i += 2_200_000) h = h * 31 + i;
        return h;
    }

    static int shortNest(int n) {
        int h = 1;
        for (int i = 0; i < n / 100; i++) {
            for (int j = 0; j < 90; j++) h = h * 31 + (j ^ i);
        }
        return h;
    }

    static int earlyExit(int n) {
        int h = 1;
        for (int i = 0; i < n; i++) {
            h = h * 31 + i;
            if (h == 7) break;
            if ((h & 3) == 0) continue;
            h ^= 5;
        }
        return h;
    }

    static int collatz(int n) {
        int steps = 0;
        for (long x = n; x > 1; steps++) x = (x & 1) == 0 ? x / 2 : 3 * x + 1;
        return steps;
    }

    static int list(int n) {
        Node head = null;
        for (int i = 0; i < n; i++) {
            Node node = new Node();
            node.next = head;
            node.value = i;
            head = node;
        }
        int h = 1;
        for (; head != null; head = head.next) h = h * 31 + head.value;
        return h;
    }

    static int vectors(int n) {
        byte[] bytes = new byte[n];
        for (int i = 0; i < n; i++) bytes[i] += 3;
        return bytes[n / 2];
    }

    static int compare(int n) {
        return Arrays.equals(new byte[n], new byte[n]) ? 1 : 0;
    }

    static int strings(String text, String other) {
        return text.indexOf('~') + text.indexOf(other) + text.compareTo(other)
                + text.indexOf("~~") + text.toCharArray().length;
    }

    static int intrinsics(int n) {
        String text = new String(new char[n]);
        String wide = text + '\u20ac';
        return strings(text, text + 'a') + strings(wide, wide + 'b') + strings(wide, text)
                + text.getBytes(StandardCharsets.UTF_8).length + wide.hashCode()
                + wide.getBytes(StandardCharsets.ISO_8859_1).length + Arrays.hashCode(new int[n]);
    }

    static int digits(int n) {
        return new StringBuilder().append("n").append(n * 9973).toString().length();
    }

    /** Warms every method up. With a size, prints each one's result as a Lua table instead. */
    public static void main(String[] args) throws ReflectiveOperationException {
        StringBuilder table = new StringBuilder("return {\n");
        for (Method method : Shapes.class.getDeclaredMethods()) {
            if (method.getParameterCount() != 1 || method.getReturnType() != int.class) continue;
            if (args.length > 0) {
                Object result = method.invoke(null, Integer.parseInt(args[0]));
                table.append(method.getName()).append(" = ").append(result).append(",\n");
            }
            for (int i = 0; args.length == 0 && i < 1200; i++) method.invoke(null, 300 + i % 301);
        }
        if (args.length > 0) System.out.println(table + "}");
    }
}
