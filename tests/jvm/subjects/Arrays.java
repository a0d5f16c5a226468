package subjects;

/** Arrays of each element type, in and out of bounds. */
final class Arrays {
    @Inputs(warm = {"int[]{4, 5, 6}, 1"},
            cold = {"int[]{4, 5, 6}, 2", "int[]{4, 5, 6}, 3", "int[]{4}, -1", "int[0], 0",
                    "null, 0"})
    static int load(int[] array, int index) {
        return array[index];
    }

    @Inputs(warm = {"int[]{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4}, 20"},
            cold = {"int[]{1, 2, 3}, 3", "int[5000], 5000", "int[]{1, 2, 3}, 4", "null, 0",
                    "null, 2"})
    static int hash(int[] array, int count) {
        int hash = 1;
        for (int i = 0; i < count; i++) {
            hash = 31 * hash + array[i];
        }
        return hash;
    }

    @Inputs(warm = {"byte[]{1, -2, 3, -128, 127, 6, 7, 8, 9, 10, 11, 12}"},
            cold = {"byte[]{-1}", "byte[0]", "null"})
    static int bytes(byte[] array) {
        int mix = 0;
        for (byte element : array) {
            mix = mix * 33 + element + (element & 0xff);
        }
        return mix;
    }

    @Inputs(warm = {"short[]{1, -2, 30000, 30000, 5, -32768, 7, 8, 9}"},
            cold = {"short[]{7}", "short[]{-1, -1}", "null"})
    static void prefixSums(short[] array) {
        for (int i = 1; i < array.length; i++) {
            array[i] += array[i - 1];
        }
    }

    @Inputs(warm = {"char[]{'r', 'e', 'p', 'l', 'a', 'y', '\\u20ac'}, 7"},
            cold = {"char[]{'a', '\\uffff'}, 2", "char[]{'a'}, 1", "char[]{'a', 'b'}, 3"})
    static void reverse(char[] array, int length) {
        for (int left = 0, right = length - 1; left < right; left++, right--) {
            char held = array[left];
            array[left] = array[right];
            array[right] = held;
        }
    }

    @Inputs(warm = {"long[]{-9000000000L, -1L, 4L, 8L, 9000000000L}, 8L",
                    "long[]{1L, 3L, 5L, 7L}, 2L"},
            cold = {"long[0], 1L", "long[]{1L, 2L}, 3L", "null, 0L"})
    static int binarySearch(long[] array, long key) {
        int low = 0;
        int high = array.length - 1;
        while (low <= high) {
            int middle = (low + high) >>> 1;
            if (array[middle] < key) {
                low = middle + 1;
            } else if (array[middle] > key) {
                high = middle - 1;
            } else {
                return middle;
            }
        }
        return ~low;
    }

    @Inputs(warm = {"boolean[]{true, false, true}, 0", "boolean[]{true, false, true}, 1"},
            cold = {"boolean[]{false}, 1"})
    static boolean toggle(boolean[] array, int index) {
        return array[index] = !array[index];
    }

    @Inputs(warm = {"int[]{9, 4, 7, 1, 8, 2, 2, -5}"},
            cold = {"int[]{1, 2}", "int[]{2, 1}", "int[0]"})
    static void insertionSort(int[] array) {
        for (int i = 1; i < array.length; i++) {
            int held = array[i];
            int j = i - 1;
            for (; j >= 0 && array[j] > held; j--) {
                array[j + 1] = array[j];
            }
            array[j + 1] = held;
        }
    }

    @Inputs(warm = {"byte[]{0, 1, 1, 3, 2, 1, 0, 3}, int[4]"},
            cold = {"byte[]{1, 1, 4, 1}, int[4]", "byte[]{-1}, int[4]", "byte[]{1}, null"})
    static void histogram(byte[] samples, int[] counts) {
        for (byte sample : samples) {
            counts[sample]++;
        }
    }

    @Inputs(warm = {"long[]{1L, 2L}, long[]{3L, 4L}"},
            cold = {"#1=long[]{5L, 6L}, #1", "long[]{1L, 2L}, long[]{3L}", "long[]{1L}, null"})
    static long aliased(long[] a, long[] b) {
        a[0] = 1L << 40;
        b[0] = -7;
        b[1] += a[0];
        return a[0];
    }

    @Inputs(warm = {"double[]{1.5, 2.5}, float[]{0.5f, 8.0f}, 1, -3.25f"},
            cold = {"double[]{1.5}, float[]{0.5f}, 1, 1.0f"})
    static double floatingElements(double[] wide, float[] single, int index, float value) {
        single[index] = value;
        wide[0] = wide[index];
        return wide[0];
    }

    @Inputs(warm = {"int[][]{int[]{1, 2}, int[]{3, 4}}, 1, 0"},
            cold = {"int[][]{int[]{1}, null}, 1, 0", "int[][]{int[]{1}}, 1, 0",
                    "int[][]{int[]{1}}, 0, 1", "null, 0, 0"})
    static int cell(int[][] grid, int row, int column) {
        return grid[row][column]++;
    }

    @Inputs(warm = {"long[][]{long[]{1L, 2L, 3L}, long[]{4L}, long[]{5L, 6L}}"},
            cold = {"long[][]{#1=long[]{7L, 8L}, #1}", "long[][]{long[0]}",
                    "long[][]{long[]{1L}, null}"})
    static long ragged(long[][] rows) {
        long mix = 0;
        for (long[] row : rows) {
            for (long element : row) {
                mix = mix * 7 + element;
            }
        }
        return mix;
    }

    @Inputs(warm = {"Node[]{Node{value=1}, null, Node{value=5}}"},
            cold = {"Node[]{#1=Node{value=2}, #1}", "Node[3]", "null"})
    static int sumNodes(Node[] nodes) {
        int total = 0;
        for (Node node : nodes) {
            if (node != null) {
                total += node.value++;
            }
        }
        return total;
    }

    @Inputs(warm = {"Object[]{null, Node{value=1}}, 1, Node{value=2}"},
            cold = {"Object[]{Node{value=1}}, 0, null", "Object[2], 0, \"text\"",
                    "Object[1], 1, Node{value=2}", "Node[1], 0, Node{value=2}",
                    "String[1], 0, Node{value=2}"})
    static void storeReference(Object[] array, int index, Object value) {
        array[index] = value;
    }

    @Inputs(warm = {"Node[]{Node{value=1}, Node{value=2}, Node{value=3}}, 0, 2"},
            cold = {"Node[]{Node{value=1}, null}, 0, 1", "Node[]{Node{value=1}}, 0, 0",
                    "Node[]{Node{value=1}}, 0, 1"})
    static void swap(Node[] array, int i, int j) {
        Node held = array[i];
        array[i] = array[j];
        array[j] = held;
    }
}
