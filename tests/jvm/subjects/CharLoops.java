package subjects;

/** Loops over char arrays, of the shapes that C2 vectorises. */
final class CharLoops {
    @Sampled
    static void addAndSubtract(char[] out, char[] a, char[] b, char c) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (char) (a[i] + c - b[i]);
        }
    }

    @Sampled
    static void multiply(char[] out, char[] a, char[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (char) (a[i] * b[i]);
        }
    }

    @Sampled
    static void fill(char[] out, char value) {
        for (int i = 0; i < out.length; i++) {
            out[i] = value;
        }
    }

    @Sampled
    static void logic(char[] out, char[] a, char[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (char) ((a[i] & ~b[i] | 5) ^ out[i]);
        }
    }

    @Sampled
    static void shiftByConstants(char[] out, char[] a, char[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (char) ((a[i] << 3) + (b[i] >> 2));
        }
    }

    @Sampled
    static void shiftUnsigned(char[] out, char[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (char) (a[i] >>> 5);
        }
    }

    @Sampled
    static int sum(char[] a) {
        int result = 0;
        for (int i = 0; i < a.length; i++) {
            result += a[i];
        }
        return result;
    }
}
