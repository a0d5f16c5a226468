package subjects;

/** Loops over short arrays, of the shapes that C2 vectorises. */
final class ShortLoops {
    @Sampled
    static void addAndSubtract(short[] out, short[] a, short[] b, short c) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) (a[i] + c - b[i]);
        }
    }

    @Sampled
    static void multiply(short[] out, short[] a, short[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) (a[i] * b[i]);
        }
    }

    @Sampled
    static void fill(short[] out, short value) {
        for (int i = 0; i < out.length; i++) {
            out[i] = value;
        }
    }

    @Sampled
    static void negate(short[] out, short[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) -a[i];
        }
    }

    @Sampled
    static void abs(short[] out, short[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) Math.abs(a[i]);
        }
    }

    @Sampled
    static void logic(short[] out, short[] a, short[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) ((a[i] & ~b[i] | 5) ^ out[i]);
        }
    }

    @Sampled
    static void shiftByConstants(short[] out, short[] a, short[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) ((a[i] << 3) + (b[i] >> 2));
        }
    }

    @Sampled
    static void shiftUnsigned(short[] out, short[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) (a[i] >>> 5);
        }
    }

    @Sampled
    static void min(short[] out, short[] a, short[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) Math.min(a[i], b[i]);
        }
    }

    @Sampled
    static void max(short[] out, short[] a, short[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) Math.max(a[i], b[i]);
        }
    }

    @Sampled
    static int sum(short[] a) {
        int result = 0;
        for (int i = 0; i < a.length; i++) {
            result += a[i];
        }
        return result;
    }
}
