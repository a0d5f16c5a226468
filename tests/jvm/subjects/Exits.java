package subjects;

/** Traps inside inlined callees, and exceptions that leave the method. */
final class Exits {
    private static int element(int[] array, int index) {
        return array[index];
    }

    private static int ratio(int[] array, int index, int divisor) {
        return element(array, index) / divisor;
    }

    private static int magnitude(int x) {
        return x < 0 ? -x * 3 : x;
    }

    @Inputs(warm = {"int[]{10, 20, 30}, 1, 3"},
            cold = {"null, 0, 1", "int[]{10}, 1, 1", "int[]{10}, 0, 0"})
    static int threeDeep(int[] array, int index, int divisor) {
        return 1 + ratio(array, index, divisor);
    }

    @Inputs(warm = {"int[]{1, 2}, int[]{3, 4}, 1"},
            cold = {"int[]{1}, int[]{3, 4}, 1", "int[]{1, 2}, int[]{3}, 1", "null, int[]{3}, 0",
                    "int[]{1}, null, 0"})
    static int sameCalleeTwice(int[] a, int[] b, int index) {
        return element(a, index) * 10 + element(b, index);
    }

    @Inputs(warm = {"4, 5"}, cold = {"-4, 5", "4, -5"})
    static int untakenInCallee(int a, int b) {
        return magnitude(a) * 100 + magnitude(b);
    }

    @Inputs(warm = {"Node{next=Node{value=8}}"}, cold = {"null", "Node{next=null}"})
    static int inlinedInstanceMethod(Node node) {
        return node.nextValue() + 1;
    }

    @Inputs(warm = {"IllegalStateException{}"}, cold = {"ArithmeticException{}", "null"})
    static void alwaysThrows(RuntimeException exception) {
        throw exception;
    }

    @Inputs(warm = {"int[]{1}, 1, IllegalArgumentException{}",
                    "int[]{1}, -1, IllegalArgumentException{}"},
            cold = {"int[]{1}, -1, null", "int[]{1}, 2, null"})
    static int storesThenThrows(int[] log, int x, RuntimeException exception) {
        log[0] = x;
        if (x < 0) {
            throw exception;
        }
        return x;
    }

    @Inputs(warm = {"1, IllegalStateException{}"}, cold = {"0, IllegalStateException{}"})
    static int neverThrew(int x, RuntimeException exception) {
        if (x == 0) {
            throw exception;
        }
        return x;
    }

    /** The check fails so often that C2 throws a preallocated exception instead of trapping. */
    @Inputs(warm = {"int[]{7}, 0", "int[]{7}, 1"}, cold = {"int[]{7}, -1", "null, 0"})
    static int oftenOutOfBounds(int[] array, int index) {
        return array[index];
    }
}
