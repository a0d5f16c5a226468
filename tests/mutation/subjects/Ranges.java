package subjects;

/** Array accesses that a range check guards. */
final class Ranges {
    static int read(int[] values, int index) {
        return values[index];
    }

    static void write(long[] values, int index, long value) {
        values[index] = value;
    }

    /** One element past the end may lie in the array's padding. */
    static byte readByte(byte[] values, int index) {
        return values[index];
    }

    static void move(short[] from, short[] to, int index) {
        to[index] = from[index];
    }

    static int neighbours(int[] values, int index) {
        return values[index] + values[index + 1];
    }

    static int indirect(int[] values, int[] indexes, int index) {
        return values[indexes[index]];
    }
}
