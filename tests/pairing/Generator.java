import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;

/**
 * Writes Small.java: seeded methods of a few statements, each with several null checks, and a
 * `run` that makes them hot. Usage: Generator FILE SEED COUNT
 */
public final class Generator {
    private static final String PRELUDE =
            """
            public class Small {
                static class Node {
                    int value = 1;
                    long wide = 2;
                    Node next = this;
                    Node other = this;
                    int[] data = new int[8];
                    Object item = this;
                    int get() { return value; }
                    int sum(Node that) { return value + that.value; }
                }
                static int first(int[] array) { return array[0]; }
            """;
    private static final String PARAMETERS =
            "int[] a, int[] b, Node p, Node q, long[] w, Node[] nodes, String s, Object o, int n";

    /** $A, $N and $I stand for an int array, a node and an int. */
    private static final String[] ARRAYS = {"a", "b", "a", "b", "$N.data"};

    private static final String[] NODES = {
        "p", "q", "p", "q", "p", "q", "$N.next", "$N.other", "nodes[n]", "((Node) o)",
    };
    private static final String[] INTS = {
        "$A.length", "$A[n]", "$A[1]", "$N.value", "$N.value", "$N.get()", "$N.sum($N)",
        "first($A)", "(int) w[n]", "(int) $N.wide", "s.length()", "s.charAt(n)", "n",
    };
    private static final String[] STATEMENTS = {
        "r += $I;",
        "r = r * $I + $I;",
        "r ^= $I - $I;",
        "r += $I / $N.value;",
        "$A[n] = $I & 3;",
        "$N.value = 1;",
        "$N.wide = $I;",
        "$N.next = $N;",
        "if ($N == null) return -1;",
        "if ($A == null) return r;",
        "if ($I > 100) r++;",
        "if (n > 1) r += $I; else r -= $I;",
        "if ($N.item instanceof Node) r += $I;",
        "for (int i = 0; i < n; i++) r += $A[i] * $A[i];",
        "for (int i = 0; i < a.length; i++) b[i] = a[i] & $I;",
        "for (int x : $A) r += x;",
        "for (Node x : nodes) r += x.value;",
        "System.arraycopy($A, 0, $A, 1, n);",
    };

    private final Random random;

    private Generator(long seed) {
        random = new Random(seed);
    }

    private String expand(String[] choices) {
        String text = choices[random.nextInt(choices.length)];
        for (int at; (at = text.indexOf('$')) >= 0; ) {
            char kind = text.charAt(at + 1);
            String part = expand(kind == 'A' ? ARRAYS : kind == 'N' ? NODES : INTS);
            text = text.substring(0, at) + part + text.substring(at + 2);
        }
        return text;
    }

    /** Only the parameters that the body names, so that they arrive in varied registers. */
    private void method(int number, StringBuilder methods, StringBuilder calls) {
        StringBuilder body = new StringBuilder();
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            body.append(expand(STATEMENTS)).append(' ');
        }
        String[] used =
                Arrays.stream(PARAMETERS.split(", "))
                        .filter(each -> body.toString().matches(".*\\b" + name(each) + "\\b.*"))
                        .toArray(String[]::new);
        methods.append("static int m%d(%s) { int r = 0; %sreturn r; }\n"
                .formatted(number, String.join(", ", used), body));
        String[] names = Arrays.stream(used).map(Generator::name).toArray(String[]::new);
        calls.append("m%d(%s);\n".formatted(number, String.join(", ", names)));
    }

    private static String name(String parameter) {
        return parameter.substring(parameter.indexOf(' ') + 1);
    }

    public static void main(String[] args) throws IOException {
        Generator generator = new Generator(Long.parseLong(args[1]));
        StringBuilder methods = new StringBuilder();
        StringBuilder calls = new StringBuilder();
        for (int i = 0; i < Integer.parseInt(args[2]); i++) {
            generator.method(i, methods, calls);
        }
        String run =
                """
                public static void run() {
                    int[] a = new int[8], b = new int[8];
                    Node p = new Node(), q = new Node();
                    long[] w = new long[8];
                    Node[] nodes = {p, q, p, q};
                    String s = "pairing";
                    Object o = q;
                    for (int round = 0; round < 12000; round++) {
                        int n = round & 3;
                        %s
                    }
                }
                """;
        Files.writeString(Path.of(args[0]), PRELUDE + methods + run.formatted(calls) + "}\n");
    }
}
