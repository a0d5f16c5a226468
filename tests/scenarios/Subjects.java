/**
 * What the tests of the scenario API replay. With JDK 17, subjects.txt comes from:
 *
 * <pre>
 * javac -d classes Subjects.java
 * java -cp classes -Xbatch -XX:-TieredCompilation -XX:+UseG1GC -XX:UseAVX=0 \
 *     -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints -XX:CompileCommand=quiet \
 *     -XX:CompileCommand='exclude,Subjects::main' \
 *     -XX:CompileCommand='exclude,Subjects::price' -XX:CompileCommand='print,Subjects::*' \
 *     Subjects > subjects.txt
 * </pre>
 */
public class Subjects {
    static int counter;

    int value;
    Subjects next;

    static int price(int item) {
        return item;
    }

    static int total(int first, int second) {
        return price(first) * 100 + price(second);
    }

    static int count(int step) {
        return counter += step;
    }

    static int third(Subjects node) {
        return node.next.next.value;
    }

    static void link(Subjects from, Subjects to) {
        from.next = to;
    }

    static Subjects make(int value) {
        Subjects node = new Subjects();
        node.value = value;
        return node;
    }

    static boolean same(Object first, Object second) {
        return first == second;
    }

    static double choose(boolean first, double one, double other) {
        return first ? one : other;
    }

    static long successor(long number) {
        return number + 1;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            Subjects node = make(i);
            link(node, node);
            count(total(i, third(node)));
            choose(same(node, i % 2 == 0 ? node : args), successor(i), 0.5);
        }
    }
}
