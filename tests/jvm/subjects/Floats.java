package subjects;

import subjects.Sampled.Need;

/** Scalar float arithmetic, comparisons and conversions. */
final class Floats {
    @Sampled
    static float add(float a, float b) {
        return a + b;
    }

    @Sampled
    static float subtract(float a, float b) {
        return a - b;
    }

    @Sampled
    static float multiply(float a, float b) {
        return a * b;
    }

    @Sampled
    static float divide(float a, float b) {
        return a / b;
    }

    @Sampled
    static float remainder(float a, float b) {
        return a % b;
    }

    @Sampled
    static float remainderAmongLiveValues(float a, float b) {
        return a % b * b + a;
    }

    @Sampled
    static float polynomial(float a) {
        return (a * 0.3f + 1) * a - 7.25f;
    }

    @Sampled
    static float negate(float a) {
        return -a;
    }

    @Sampled
    static float abs(float a) {
        return Math.abs(a);
    }

    @Sampled
    static float sqrt(float a) {
        return (float) Math.sqrt(a);
    }

    @Sampled
    static int order(float a, float b) {
        return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a > b ? 4 : 0) | (a >= b ? 8 : 0);
    }

    @Sampled
    static boolean equal(float a, float b) {
        return a == b;
    }

    @Sampled
    static float select(float a, float b) {
        return a > b ? a : b;
    }

    @Sampled(Need.C2)
    static int compare(float a, float b) {
        return Float.compare(a, b);
    }

    @Sampled
    static int classify(float a) {
        return (Float.isNaN(a) ? 1 : 0) | (Float.isInfinite(a) ? 2 : 0)
                | (Float.isFinite(a) ? 4 : 0);
    }

    @Sampled(Need.C2)
    static float min(float a, float b) {
        return Math.min(a, b);
    }

    @Sampled(Need.C2)
    static float max(float a, float b) {
        return Math.max(a, b);
    }

    @Sampled(Need.FMA)
    static float fma(float a, float b, float c) {
        return Math.fma(a, b, c);
    }

    @Sampled(Need.FMA)
    static float roundingError(float a, float b) {
        return Math.fma(a, b, -(a * b));
    }

    @Sampled
    static float signum(float a) {
        return Math.signum(a);
    }

    @Sampled
    static float copySign(float a, float b) {
        return Math.copySign(a, b);
    }

    @Sampled(Need.C2)
    static int round(float a) {
        return Math.round(a);
    }

    @Sampled
    static int rawBits(float a) {
        return Float.floatToRawIntBits(a);
    }

    @Sampled
    static int bitsOfQuotient(float a, float b) {
        return Float.floatToIntBits(a / b);
    }

    @Sampled
    static float fromBits(int bits) {
        return Float.intBitsToFloat(bits);
    }

    @Sampled
    static byte toByte(float a) {
        return (byte) a;
    }

    @Sampled
    static short toShort(float a) {
        return (short) a;
    }

    @Sampled
    static char toChar(float a) {
        return (char) a;
    }

    @Sampled
    static int toInt(float a) {
        return (int) a;
    }

    @Sampled
    static long toLong(float a) {
        return (long) a;
    }

    @Sampled
    static double toDouble(float a) {
        return a;
    }

    @Sampled
    static float fromInt(int a) {
        return a;
    }

    @Sampled
    static float fromLong(long a) {
        return a;
    }

    @Sampled
    static long conversionsAmongLiveValues(float a, float b) {
        return (int) a * 31L + (long) b + (int) (a + b);
    }
}
