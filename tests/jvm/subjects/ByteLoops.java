package subjects;

/** Loops over byte arrays, of the shapes that C2 vectorises. */
final class ByteLoops {
    @Sampled
    static void addAndSubtract(byte[] out, byte[] a, byte[] b, byte c) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) (a[i] + c - b[i]);
        }
    }

    @Sampled
    static void multiply(byte[] out, byte[] a, byte[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) (a[i] * b[i]);
        }
    }

    @Sampled
    static void fill(byte[] out, byte value) {
        for (int i = 0; i < out.length; i++) {
            out[i] = value;
        }
    }

    @Sampled
    static void negate(byte[] out, byte[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) -a[i];
        }
    }

    @Sampled
    static void abs(byte[] out, byte[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) Math.abs(a[i]);
        }
    }

    @Sampled
    static void logic(byte[] out, byte[] a, byte[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) ((a[i] & ~b[i] | 5) ^ out[i]);
        }
    }

    @Sampled
    static void shiftByConstants(byte[] out, byte[] a, byte[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) ((a[i] << 3) + (b[i] >> 2));
        }
    }

    @Sampled
    static void shiftUnsigned(byte[] out, byte[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) (a[i] >>> 5);
        }
    }

    @Sampled
    static void shiftByArgument(byte[] out, byte[] a, int count) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) (a[i] >> count ^ a[i] << count);
        }
    }

    @Sampled
    static void min(byte[] out, byte[] a, byte[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) Math.min(a[i], b[i]);
        }
    }

    @Sampled
    static void max(byte[] out, byte[] a, byte[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) Math.max(a[i], b[i]);
        }
    }

    @Sampled
    static int sum(byte[] a) {
        int result = 0;
        for (int i = 0; i < a.length; i++) {
            result += a[i];
        }
        return result;
    }
}
