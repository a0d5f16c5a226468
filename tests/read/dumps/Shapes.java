/**
 * The methods whose listings the reader's tests use. Each jdkNN.txt is the output of
 *
 * <pre>
 * java -Xbatch -XX:+UnlockDiagnosticVMOptions -XX:CompileCommand=quiet
 *     -XX:CompileCommand=dontinline,Shapes::* -XX:CompileCommand=print,Shapes::* Shapes
 * </pre>
 */
public class Shapes {
    static class Late {
        static int count;
    }

    int size;

    /** Three null checks and a constant in the pool. */
    int measure(Shapes other, int[] cells, Shapes third) {
        return other.size + cells.length + (int) (third.size * 3.5);
    }

    /** Late is never loaded, so C1 leaves one patch site for its class and one for its field. */
    static int patched(int n) {
        return n < 0 ? Late.count : n;
    }

    static int spin(int n) {
        int x = 0;
        while (n-- != 0) {
            x ^= n;
        }
        return x;
    }

    public static void main(String[] args) {
        Shapes shapes = new Shapes();
        spin(200_000);
        for (int i = 0; i < 10_000; i++) {
            shapes.measure(shapes, new int[1], shapes);
            patched(i);
        }
    }
}
