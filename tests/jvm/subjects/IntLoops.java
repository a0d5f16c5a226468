package subjects;

import subjects.Sampled.Need;

/** Loops over int arrays, of the shapes that C2 vectorises. */
final class IntLoops {
    @Sampled
    static void addAndSubtract(int[] out, int[] a, int[] b, int c) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] + c - b[i];
        }
    }

    @Sampled
    static void multiply(int[] out, int[] a, int[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] * b[i];
        }
    }

    @Sampled
    static void fill(int[] out, int value) {
        for (int i = 0; i < out.length; i++) {
            out[i] = value;
        }
    }

    @Sampled
    static void negate(int[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = -a[i];
        }
    }

    @Sampled
    static void abs(int[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.abs(a[i]);
        }
    }

    @Sampled
    static void logic(int[] out, int[] a, int[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (a[i] & ~b[i] | 5) ^ out[i];
        }
    }

    @Sampled
    static void shiftByConstants(int[] out, int[] a, int[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (a[i] << 3) + (b[i] >> 2);
        }
    }

    @Sampled
    static void shiftUnsigned(int[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] >>> 5;
        }
    }

    @Sampled
    static void shiftByArgument(int[] out, int[] a, int count) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] >> count ^ a[i] << count;
        }
    }

    @Sampled
    static void shiftByElements(int[] out, int[] a, int[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] >>> b[i];
        }
    }

    @Sampled
    static void rotate(int[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Integer.rotateLeft(a[i], 7);
        }
    }

    @Sampled(value = Need.C2, readsTable = true)
    static void bitCount(int[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Integer.bitCount(a[i]);
        }
    }

    @Sampled(value = Need.C2, readsTable = true)
    static void leadingZeros(int[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Integer.numberOfLeadingZeros(a[i]);
        }
    }

    @Sampled(value = Need.C2, readsTable = true)
    static void reverseBytes(int[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Integer.reverseBytes(a[i]);
        }
    }

    @Sampled
    static void index(int[] out, int start) {
        for (int i = 0; i < out.length; i++) {
            out[i] = start + i;
        }
    }

    @Sampled
    static int xorOfProducts(int[] a, int[] b) {
        int result = 0;
        for (int i = 0; i < a.length; i++) {
            result ^= a[i] * b[i];
        }
        return result;
    }

    @Sampled
    static void min(int[] out, int[] a, int[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.min(a[i], b[i]);
        }
    }

    @Sampled
    static void max(int[] out, int[] a, int[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.max(a[i], b[i]);
        }
    }

    @Sampled
    static int dotProduct(int[] a, int[] b) {
        int result = 0;
        for (int i = 0; i < a.length; i++) {
            result += a[i] * b[i];
        }
        return result;
    }

    @Sampled
    static int greatest(int[] a, int[] b) {
        int result = a[0];
        for (int i = 0; i < a.length; i++) {
            result = Math.max(result, a[i] * b[i]);
        }
        return result;
    }
}
