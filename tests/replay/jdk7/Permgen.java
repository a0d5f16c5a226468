/**
 * The source of c1.txt and c2.txt, which JDK 7.0.161 printed through the plug-in of tests/jvm with
 * -Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+PrintAssembly -XX:CompileCommand=quiet
 * -XX:CompileCommand=exclude,Permgen::main, and then
 * for C1: -XX:+TieredCompilation -XX:TieredStopAtLevel=1 -XX:+UseG1GC -Xmx5g;
 * for C2: -XX:-TieredCompilation -XX:+UseParallelGC -XX:HeapBaseMinAddress=65g.
 * The listings of the library's methods were left out.
 */
class Permgen {
    static class Node {
        int value;
        Node next;
    }

    static Node push(Node next, int value) {
        Node node = new Node();
        node.value = value;
        node.next = next;
        return node;
    }

    static void store(Object[] array, int index, Object element) {
        array[index] = element;
    }

    static boolean isNode(Object object) {
        return object instanceof Node;
    }

    static long divide(long dividend, long divisor) {
        return dividend / divisor * 10 + dividend % divisor;
    }

    static char last(String text) {
        return text.charAt(text.length() - 1);
    }

    static int guarded(int[] array) {
        try {
            return array.length;
        } catch (Throwable thrown) {
            return -1;
        }
    }

    public static void main(String[] args) {
        Node node = new Node() {};
        for (int i = 0; i < 30000; i++) {
            store(new Object[2], 1, push(node, i));
            isNode(i % 2 == 0 ? node : i % 3 == 0 ? "text" : args);
            divide(i, 7);
            last("text");
            guarded(new int[1]);
        }
    }
}
