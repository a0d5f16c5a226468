package subjects;

/** Division, shifts, bit operations and narrowing, at their edges. */
final class Arithmetic {
    @Inputs(warm = {"100, 7", "-100, 7"}, cold = {"-2147483648, -1", "-2147483648, 1", "7, 0"})
    static int divide(int a, int b) {
        return a / b;
    }

    @Inputs(warm = {"100, 7", "-100, 7"}, cold = {"-2147483648, -1", "5, -3", "0, 0"})
    static int remainder(int a, int b) {
        return a % b;
    }

    @Inputs(warm = {"10000000000L, 7L", "-9L, 2L"},
            cold = {"-9223372036854775808L, -1L", "1L, 4294967296L", "1L, 0L"})
    static long divideLong(long a, long b) {
        return a / b;
    }

    @Inputs(warm = {"10000000000L, 7L", "-9L, 2L"},
            cold = {"-9223372036854775808L, -1L", "9L, -4L", "1L, 0L"})
    static long remainderLong(long a, long b) {
        return a % b;
    }

    @Inputs(warm = {"100, 7, 3"}, cold = {"-100, -7, 9", "1, 0, 1", "1, 1, 0"})
    static int twoDivisors(int a, int b, int c) {
        return a / b * 1000 + a % b + a / c;
    }

    @Inputs(warm = {"1000, 1000L", "-1000, -1000L"},
            cold = {"-2147483648, -9223372036854775808L", "2147483647, 9223372036854775807L"})
    static long byConstants(int a, long b) {
        return a / 7 + a % 10 + a / -8 + a % 16 + b / 1000003 + b % 9 + b / 64;
    }

    @Inputs(warm = {"-12345, 3"}, cold = {"1, 31", "-1, 32", "-77, -1", "5, 0", "5, 97"})
    static int shifts(int x, int count) {
        return (x << count) + 3 * (x >> count) + 5 * (x >>> count);
    }

    @Inputs(warm = {"-1234567890123L, 7"}, cold = {"1L, 63", "-1L, 64", "-77L, -1", "9L, 32"})
    static long longShifts(long x, int count) {
        return (x << count) + 3 * (x >> count) + 5 * (x >>> count);
    }

    @Inputs(warm = {"305419896, 81985529216486895L, 5"}, cold = {"-1, 1L, 0", "1, -2L, 77"})
    static long rotations(int x, long y, int count) {
        return Integer.rotateLeft(x, count) + Integer.rotateRight(x, 7) + Long.rotateLeft(y, 13)
                + Long.rotateRight(y, count);
    }

    @Inputs(warm = {"40, 12"}, cold = {"0, 0", "-2147483648, -1", "-1, 2147483647"})
    static int lowestBits(int x, int y) {
        return (x & -x) + 3 * (x & (x - 1)) + 5 * (x ^ (x - 1)) + 7 * (~x & y);
    }

    @Inputs(warm = {"1L", "-99L"}, cold = {"0L", "-9223372036854775808L"})
    static long mix(long x) {
        x = (x ^ (x >>> 31)) * 0x9e3779b97f4a7c15L;
        return x ^ (x >>> 29) ^ (x << 17);
    }

    @Inputs(warm = {"5, 6"}, cold = {"-1, -1", "2147483647, 2147483647", "-2147483648, 2"})
    static long widen(int a, int b) {
        return (long) a * b + (a & 0xffffffffL) + (a + b);
    }

    @Inputs(warm = {"1000L"}, cold = {"128L", "-129L", "98304L", "-1L", "6442450944L"})
    static long narrow(long x) {
        return (byte) x + 3L * (short) x + 5L * (char) x + 7L * (int) x;
    }

    @Inputs(warm = {"1, 2"}, cold = {"127, 1", "-128, -32768", "-1, 32767"})
    static byte returnsByte(byte a, short b) {
        return (byte) (a + b);
    }

    @Inputs(warm = {"'a', 1"}, cold = {"'\\uffff', 1", "'\\u0000', -1"})
    static char returnsChar(char c, int step) {
        return (char) (c + step);
    }

    @Inputs(warm = {"3, 9", "9, 3", "-4, 2"}, cold = {"-2147483648, 0", "2147483647, -1"})
    static int minMaxAbs(int a, int b) {
        return Math.min(a, b) * 3 + Math.max(a, b) * 5 + Math.abs(a);
    }

    @Inputs(warm = {"3, 9"}, cold = {"2147483646, 1"}, c2Only = {"2147483647, 1"})
    static int exact(int a, int b) {
        return Math.addExact(a, b);
    }
}
