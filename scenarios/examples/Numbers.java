/** Two small methods to replay. The comment at the top of numbers.lua says how to print them. */
public class Numbers {
    static int gcd(int a, int b) {
        while (b != 0) {
            int rest = a % b;
            a = b;
            b = rest;
        }
        return a;
    }

    static int sum(int[] values, int count) {
        int total = 0;
        for (int i = 0; i < count; i++) {
            total += values[i];
        }
        return total;
    }

    /** Calls both until they are compiled, never with a null array or too large a count. */
    public static void main(String[] args) {
        int[] values = {3, 1, 4, 1, 5, 9, 2, 6};
        for (int i = 0; i < 20_000; i++) {
            gcd(i * 7 - 1000, i % 500 - 3);
            sum(values, i % (values.length + 1));
        }
    }
}
