package subjects;

/** Loops of each shape. Every trip depends on the last, so that C2 does not vectorise them. */
final class Loops {
    @Inputs(warm = {"1071, 462", "17, 5"}, cold = {"5, 0", "0, 9", "-12, 18", "-2147483648, -1"})
    static int gcd(int a, int b) {
        while (b != 0) {
            int rest = a % b;
            a = b;
            b = rest;
        }
        return a;
    }

    @Inputs(warm = {"40", "75"}, cold = {"0", "1", "2", "-5", "1003", "40001"})
    static int counted(int n) {
        int hash = 7;
        for (int i = 0; i < n; i++) {
            hash = hash * 31 + i;
        }
        return hash;
    }

    @Inputs(warm = {"100, 0", "61, -9"}, cold = {"3, 2", "0, 0", "-2147483640, -2147483644"})
    static int downByThree(int from, int to) {
        int mix = 1;
        for (int i = from; i > to; i -= 3) {
            mix = (mix << 1) ^ i;
        }
        return mix;
    }

    @Inputs(warm = {"0, 50", "5, 30"}, cold = {"9, 9", "9, 3", "-4, 4", "2147483640, 2147483646"})
    static long inclusive(int first, int last) {
        long total = 0;
        for (int i = first; i <= last; i++) {
            total = total * 3 + i;
        }
        return total;
    }

    @Inputs(warm = {"0L, 60L", "4294967290L, 4294967330L"}, cold = {"5L, 5L", "-3L, 2500L"})
    static long longIndex(long from, long to) {
        long mix = 0;
        for (long i = from; i < to; i++) {
            mix = mix * 5 + i;
        }
        return mix;
    }

    @Inputs(warm = {"27L", "6L"}, cold = {"1L", "2L", "837799L"})
    static int collatz(long n) {
        int steps = 0;
        while (n != 1) {
            n = (n & 1) == 0 ? n >> 1 : 3 * n + 1;
            steps++;
        }
        return steps;
    }

    @Inputs(warm = {"12345", "7"}, cold = {"0", "-987", "2147483647"})
    static int digits(int n) {
        int count = 0;
        do {
            n /= 10;
            count++;
        } while (n != 0);
        return count;
    }

    @Inputs(warm = {"6, 9", "9, 4"}, cold = {"0, 3", "3, 0", "1, 1", "40, 70"})
    static int nested(int rows, int columns) {
        int mix = 0;
        for (int row = 0; row < rows; row++) {
            for (int column = 0; column < columns; column++) {
                mix = mix * 3 + (row ^ column);
            }
        }
        return mix;
    }

    @Inputs(warm = {"12, 35", "9, 16"}, cold = {"5, 97", "0, 0", "30, 841"})
    static int labelledExit(int limit, int product) {
        int found = -1;
        search:
        for (int i = 2; i < limit; i++) {
            for (int j = 2; j < limit; j++) {
                if (j > i) {
                    continue search;
                }
                if (i * j == product) {
                    found = i * 100 + j;
                    break search;
                }
            }
        }
        return found;
    }

    @Inputs(warm = {"3L, 200, 1000003L", "7L, 13, 97L"}, cold = {"2L, 0, 5L", "2L, 5, 0L"})
    static long powerModulo(long base, int exponent, long modulus) {
        long result = 1;
        for (; exponent > 0; exponent >>= 1) {
            if ((exponent & 1) != 0) {
                result = result * base % modulus;
            }
            base = base * base % modulus;
        }
        return result;
    }
}
