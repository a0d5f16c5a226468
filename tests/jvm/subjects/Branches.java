package subjects;

/** Switches, and branches that the profile has or has not seen. */
final class Branches {
    @Inputs(warm = {"0, 9", "1, 9", "2, 9", "3, 9", "4, 9", "5, 9", "6, 9", "7, 9", "8, 9", "9, 9",
                    "10, 9", "11, 9", "12, 9", "13, 9", "14, 9", "15, 9", "16, 9", "17, 9", "18, 9",
                    "19, 9", "20, 9", "-1, 9"},
            cold = {"2147483647, 1", "-2147483648, 1"})
    static int jumpTable(int operation, int x) {
        switch (operation) {
            case 0: return x + 1;
            case 1: return x - 2;
            case 2: return x * 3;
            case 3: return x / 4;
            case 4: return x % 5;
            case 5: return x << 6;
            case 6: return x >> 1;
            case 7: return x >>> 2;
            case 8: return x & 12;
            case 9: return x | 48;
            case 10: return x ^ 85;
            case 11: return -x;
            case 12: return ~x;
            case 13: return x * x;
            case 14: return x + 1000;
            case 15: return 77 - x;
            case 16: return x * 17;
            case 17: return x << 20;
            case 18: return x * x * x;
            case 19: return x + 19;
            default: return 0;
        }
    }

    @Inputs(warm = {"1", "2", "4"}, cold = {"3", "5", "0", "6"})
    static int partlySeenTable(int day) {
        switch (day) {
            case 1: return 10;
            case 2: return 25;
            case 3: return 31;
            case 4: return 47;
            case 5: return 53;
            default: return -1;
        }
    }

    @Inputs(warm = {"-1000", "7", "404", "100000", "8"}, cold = {"2147483647", "-2147483648"})
    static int lookup(int code) {
        switch (code) {
            case -1000: return 1;
            case 7: return 2;
            case 404: return 3;
            case 100000: return 4;
            case Integer.MAX_VALUE: return 5;
            default: return 0;
        }
    }

    @Inputs(warm = {"'a'", "'b'", "'c'", "'z'"}, cold = {"'d'", "'\\uffff'"})
    @SuppressWarnings("fallthrough")
    static int fallThrough(char letter) {
        int score = 0;
        switch (letter) {
            case 'a':
                score += 1;
            case 'b':
                score += 10;
                break;
            case 'c':
                score += 100;
            case 'd':
                score += 1000;
                break;
            default:
                score = letter;
        }
        return score;
    }

    @Inputs(warm = {"5", "900"}, cold = {"0", "-1", "1000", "1001"})
    static int untaken(int x) {
        if (x < 0) {
            return -x * 3;
        }
        if (x > 1000) {
            return x / 7;
        }
        return x + 1;
    }

    @Inputs(warm = {"5, 0, 9", "-5, 0, 9", "15, 0, 9"}, cold = {"0, 0, 0", "-2147483648, -1, 1"})
    static int clamp(int x, int low, int high) {
        return x < low ? low : x > high ? high : x;
    }

    @Inputs(warm = {"true, false, 1L", "false, true, -1L", "false, false, 0L"},
            cold = {"true, true, 5L", "true, false, -9223372036854775808L"})
    static boolean logic(boolean a, boolean b, long x) {
        return a && !b || b && x < 0;
    }

    @Inputs(warm = {"1L, 2L", "2L, 1L", "3L, 3L"},
            cold = {"-9223372036854775808L, 9223372036854775807L", "4294967296L, 1L"})
    static int compareLongs(long a, long b) {
        return Long.compare(a, b);
    }
}
