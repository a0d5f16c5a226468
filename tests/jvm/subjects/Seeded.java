package subjects;

/** Subjects with a constant that is easy to find among their bytes, where faults are seeded. */
final class Seeded {
    private static final int MARKER = 0x7b6c5d4e;

    int value;

    @Inputs(warm = {"1"})
    static int returns(int x) {
        return x ^ MARKER;
    }

    @Inputs(warm = {"Seeded{value=1}"})
    static void storesField(Seeded seeded) {
        seeded.value = MARKER;
    }

    @Inputs(warm = {"int[2]"})
    static void storesElement(int[] array) {
        array[1] = MARKER;
    }

    @Inputs(warm = {"1"}, cold = {"2070699342"})
    static int guards(int x) {
        return x == MARKER ? 0 : x + 1;
    }

    @Inputs(warm = {"Seeded{value=1}"}, cold = {"null"})
    static int traps(Seeded seeded) {
        return seeded.value;
    }

    @Inputs(warm = {"int[]{1}, 0"}, c2Only = {"int[]{1}, 5"})
    static int indexes(int[] array, int index) {
        return array[index];
    }

    @Inputs(warm = {"Node{}, Node{}"})
    static void storesReference(Node node, Node next) {
        node.next = next;
    }
}
