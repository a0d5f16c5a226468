package subjects;

import subjects.Sampled.Need;

/** Scalar double arithmetic, comparisons and conversions. */
final class Doubles {
    @Sampled
    static double add(double a, double b) {
        return a + b;
    }

    @Sampled
    static double subtract(double a, double b) {
        return a - b;
    }

    @Sampled
    static double multiply(double a, double b) {
        return a * b;
    }

    @Sampled
    static double divide(double a, double b) {
        return a / b;
    }

    @Sampled
    static double remainder(double a, double b) {
        return a % b;
    }

    @Sampled
    static double remainderAmongLiveValues(double a, double b) {
        return a % b * b + a;
    }

    @Sampled
    static double polynomial(double a) {
        return (a * 0.3 + 1) * a - 7.25;
    }

    @Sampled
    static double negate(double a) {
        return -a;
    }

    @Sampled
    static double abs(double a) {
        return Math.abs(a);
    }

    @Sampled
    static double sqrt(double a) {
        return Math.sqrt(a);
    }

    @Sampled
    static int order(double a, double b) {
        return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a > b ? 4 : 0) | (a >= b ? 8 : 0);
    }

    @Sampled
    static boolean equal(double a, double b) {
        return a == b;
    }

    @Sampled
    static double select(double a, double b) {
        return a > b ? a : b;
    }

    @Sampled(Need.C2)
    static int compare(double a, double b) {
        return Double.compare(a, b);
    }

    @Sampled
    static int classify(double a) {
        return (Double.isNaN(a) ? 1 : 0) | (Double.isInfinite(a) ? 2 : 0)
                | (Double.isFinite(a) ? 4 : 0);
    }

    @Sampled(Need.C2)
    static double min(double a, double b) {
        return Math.min(a, b);
    }

    @Sampled(Need.C2)
    static double max(double a, double b) {
        return Math.max(a, b);
    }

    @Sampled(Need.FMA)
    static double fma(double a, double b, double c) {
        return Math.fma(a, b, c);
    }

    @Sampled(Need.FMA)
    static double roundingError(double a, double b) {
        return Math.fma(a, b, -(a * b));
    }

    @Sampled
    static double signum(double a) {
        return Math.signum(a);
    }

    @Sampled
    static double copySign(double a, double b) {
        return Math.copySign(a, b);
    }

    @Sampled(Need.C2)
    static long round(double a) {
        return Math.round(a);
    }

    @Sampled(Need.C2)
    static double rint(double a) {
        return Math.rint(a);
    }

    @Sampled(Need.C2)
    static double floor(double a) {
        return Math.floor(a);
    }

    @Sampled(Need.C2)
    static double ceil(double a) {
        return Math.ceil(a);
    }

    @Sampled
    static long rawBits(double a) {
        return Double.doubleToRawLongBits(a);
    }

    @Sampled
    static long bitsOfQuotient(double a, double b) {
        return Double.doubleToLongBits(a / b);
    }

    @Sampled
    static double fromBits(long bits) {
        return Double.longBitsToDouble(bits);
    }

    @Sampled
    static byte toByte(double a) {
        return (byte) a;
    }

    @Sampled
    static short toShort(double a) {
        return (short) a;
    }

    @Sampled
    static char toChar(double a) {
        return (char) a;
    }

    @Sampled
    static int toInt(double a) {
        return (int) a;
    }

    @Sampled
    static long toLong(double a) {
        return (long) a;
    }

    @Sampled
    static float toFloat(double a) {
        return (float) a;
    }

    @Sampled
    static double fromInt(int a) {
        return a;
    }

    @Sampled
    static double fromLong(long a) {
        return a;
    }

    @Sampled
    static long conversionsAmongLiveValues(double a, double b) {
        return (int) a * 31L + (long) b + (int) (a + b);
    }
}
