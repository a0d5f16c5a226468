package subjects;

/** The calling convention: registers, stack slots, and floating point that is only moved. */
final class Arguments {
    long total;
    float single;
    double wide;

    @Inputs(warm = {"1, 2, 3, 4, 5, 6, 7, 8, 9"}, cold = {"-1, -2, -3, -4, -5, -6, -7, -8, -9"})
    static int nineInts(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
        return a + 3 * b + 7 * c + 13 * d + 29 * e + 59 * f + 127 * g + 257 * h + 521 * i;
    }

    @Inputs(warm = {"1L, 2, 3L, 4, 5L, 6, 7000000000L, -8, 'x', -300, true",
                    "9L, 8, 7L, 6, 5L, 4, -3L, 2, '\\uffee', 1, false"})
    static long mixedWidths(long a, int b, long c, int d, long e, int f, long g, byte h, char i,
            short j, boolean k) {
        return a + 3 * b + 7 * c + 13 * d + 29 * e + 59 * f + 127 * g + 257 * h + 521 * i + j
                + (k ? 1 : 0);
    }

    @Inputs(warm = {"1, 2, 3, 4, 5, 6, int[]{10, 20, 30}, Node{value=4}, 2"},
            cold = {"1, 2, 3, 4, 5, 6, null, Node{value=4}, 0",
                    "1, 2, 3, 4, 5, 6, int[]{10}, null, 0",
                    "1, 2, 3, 4, 5, 6, int[]{10}, Node{value=4}, 1"})
    static int referencesOnStack(int a, int b, int c, int d, int e, int f, int[] array, Node node,
            int index) {
        return a + b + c + d + e + f + array[index] * node.value;
    }

    @Inputs(warm = {"Arguments{total=5L}, 1L, 2L, 3L, 4L, 5L, 6L, 7L"},
            cold = {"Arguments{total=-1L}, 0L, 0L, 0L, 0L, 0L, 4294967296L, -4294967297L"})
    long receiverAndStack(long a, long b, long c, long d, long e, long f, long g) {
        total += a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g;
        return total;
    }

    @Inputs(warm = {"1, 1.5, -2.25", "0, 1.5, -2.25"}, cold = {"1, -0.0, 1.0", "0, 1.0, 4.9E-324"})
    static double chooseDouble(int first, double a, double b) {
        return first != 0 ? a : b;
    }

    @Inputs(warm = {"1.0, 2.0f, 3.0, 4.0f, 5.0, 6.0f, 7.0, 8.0f, 9.0, 10.5f"},
            cold = {"0.0, 0.0f, 0.0, 0.0f, 0.0, 0.0f, 0.0, 0.0f, 0.0, -Infinity"})
    static float tenthFloat(double a, float b, double c, float d, double e, float f, double g,
            float h, double i, float j) {
        return j;
    }

    @Inputs(warm = {"Arguments{single=1.0f, wide=2.0}, 0.1f, 3, 1.0E-300"},
            cold = {"Arguments{single=1.0f, wide=-0.0}, -0.0f, 3, Infinity"})
    double storeFloats(float newSingle, int unused, double newWide) {
        double old = wide;
        single = newSingle;
        wide = newWide;
        return old;
    }

    @Inputs(warm = {"1.5f, -2.5"}, cold = {"-0.0f, 1.0E300"})
    static long rawBits(float a, double b) {
        return Float.floatToRawIntBits(a) ^ Double.doubleToRawLongBits(b);
    }

    @Inputs(warm = {"0", "1"})
    static double constant(int which) {
        return which == 0 ? 3.141592653589793 : -1.0E-10;
    }
}
