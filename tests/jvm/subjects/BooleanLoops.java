package subjects;

/** Loops over boolean arrays, of the shapes that C2 vectorises. */
final class BooleanLoops {
    @Sampled
    static void and(boolean[] out, boolean[] a, boolean[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] & b[i];
        }
    }

    @Sampled
    static void or(boolean[] out, boolean[] a, boolean[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] | b[i];
        }
    }

    @Sampled
    static void xor(boolean[] out, boolean[] a, boolean[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] ^ b[i];
        }
    }

    @Sampled
    static void fill(boolean[] out, boolean value) {
        for (int i = 0; i < out.length; i++) {
            out[i] = value;
        }
    }
}
