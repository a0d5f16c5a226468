package subjects;

/** New objects and arrays, from the TLAB or from the slow stubs. */
final class Allocation {
    static final class Wide {
        long first;
        int second;
        short third;
        byte fourth;
        Object fifth;
    }

    @Inputs(warm = {"4, Node{value=1}"}, cold = {"-4, null"})
    static Node object(int value, Node next) {
        return new Node(value, next);
    }

    @Inputs(warm = {"-5000000001L"}, cold = {"0L"})
    static Wide everyWidth(long bits) {
        Wide wide = new Wide();
        wide.first = bits;
        wide.second = (int) bits;
        wide.third = (short) bits;
        wide.fourth = (byte) bits;
        return wide;
    }

    @Inputs(warm = {"6"}, cold = {"0", "1", "150"})
    static Node list(int length) {
        Node head = null;
        for (int i = 1; i <= length; i++) {
            head = new Node(i, head);
        }
        return head;
    }

    @Inputs(warm = {"Node{value=1, next=Node{value=2}}, 3"}, cold = {"null, 3"})
    static void append(Node node, int value) {
        node.next = new Node(value, node.next);
    }

    @Inputs(warm = {"3, 4", "-8, 1"}, cold = {"3, 0"})
    static int scalarReplaced(int a, int b) {
        Node pair = new Node(a, new Node(b, null));
        return pair.value / pair.next.value;
    }

    @Inputs(warm = {"5"}, cold = {"0", "1", "33", "1000", "300000", "-1"})
    static int[] ints(int length) {
        return new int[length];
    }

    @Inputs(warm = {"11, -3"}, cold = {"1, 1", "70, 127", "0, 1", "-2147483648, 1"})
    static byte[] lastByte(int length, byte value) {
        byte[] array = new byte[length];
        array[length - 1] = value;
        return array;
    }

    @Inputs(warm = {"7L, -9000000000L"})
    static long[] triple(long a, long b) {
        return new long[] {a, b, a ^ b};
    }

    @Inputs(warm = {"12"}, cold = {"2", "90", "1"})
    static long[] fibonacci(int length) {
        long[] numbers = new long[length];
        numbers[1] = 1;
        for (int i = 2; i < length; i++) {
            numbers[i] = numbers[i - 1] + numbers[i - 2];
        }
        return numbers;
    }

    @Inputs(warm = {"3, Node{value=1}"}, cold = {"1, null", "20, Node{value=1}", "0, null"})
    static Node[] references(int length, Node first) {
        Node[] array = new Node[length];
        array[0] = first;
        array[length - 1] = new Node(length, first);
        return array;
    }

    @Inputs(warm = {"3"}, cold = {"0", "9"})
    static int[][] triangle(int rows) {
        int[][] triangle = new int[rows][];
        for (int row = 0; row < rows; row++) {
            triangle[row] = new int[row + 1];
            triangle[row][row] = row + 1;
        }
        return triangle;
    }

    @Inputs(warm = {"2, 3"}, cold = {"1, 1", "4, 2", "2, -1"})
    static short[][] matrix(int rows, int columns) {
        short[][] matrix = new short[rows][columns];
        matrix[rows - 1][columns - 1] = -2;
        return matrix;
    }
}
