package subjects;

import subjects.Sampled.Need;

/** Loops over long arrays, of the shapes that C2 vectorises. */
final class LongLoops {
    @Sampled
    static void addAndSubtract(long[] out, long[] a, long[] b, long c) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] + c - b[i];
        }
    }

    @Sampled
    static void multiply(long[] out, long[] a, long[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] * b[i];
        }
    }

    @Sampled
    static void fill(long[] out, long value) {
        for (int i = 0; i < out.length; i++) {
            out[i] = value;
        }
    }

    @Sampled
    static void negate(long[] out, long[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = -a[i];
        }
    }

    @Sampled
    static void abs(long[] out, long[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.abs(a[i]);
        }
    }

    @Sampled
    static void logic(long[] out, long[] a, long[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (a[i] & ~b[i] | 5) ^ out[i];
        }
    }

    @Sampled
    static void shiftByConstants(long[] out, long[] a, long[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (a[i] << 3) + (b[i] >> 2);
        }
    }

    @Sampled
    static void shiftUnsigned(long[] out, long[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] >>> 5;
        }
    }

    @Sampled
    static void shiftByArgument(long[] out, long[] a, int count) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] >> count ^ a[i] << count;
        }
    }

    @Sampled
    static void shiftByElements(long[] out, long[] a, long[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] >>> b[i];
        }
    }

    @Sampled
    static void rotate(long[] out, long[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Long.rotateLeft(a[i], 7);
        }
    }

    @Sampled(value = Need.C2, readsTable = true)
    static void bitCount(long[] out, long[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Long.bitCount(a[i]);
        }
    }

    @Sampled(value = Need.C2, readsTable = true)
    static void leadingZeros(long[] out, long[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Long.numberOfLeadingZeros(a[i]);
        }
    }

    @Sampled(value = Need.C2, readsTable = true)
    static void reverseBytes(long[] out, long[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Long.reverseBytes(a[i]);
        }
    }

    @Sampled
    static void index(long[] out, long start) {
        for (int i = 0; i < out.length; i++) {
            out[i] = start + i;
        }
    }

    @Sampled
    static long xorOfProducts(long[] a, long[] b) {
        long result = 0;
        for (int i = 0; i < a.length; i++) {
            result ^= a[i] * b[i];
        }
        return result;
    }

    @Sampled
    static void min(long[] out, long[] a, long[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.min(a[i], b[i]);
        }
    }

    @Sampled
    static void max(long[] out, long[] a, long[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.max(a[i], b[i]);
        }
    }

    @Sampled
    static long dotProduct(long[] a, long[] b) {
        long result = 0;
        for (int i = 0; i < a.length; i++) {
            result += a[i] * b[i];
        }
        return result;
    }

    @Sampled
    static long greatest(long[] a, long[] b) {
        long result = a[0];
        for (int i = 0; i < a.length; i++) {
            result = Math.max(result, a[i] * b[i]);
        }
        return result;
    }
}
