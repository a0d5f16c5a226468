package subjects;

/** Linked structures, whose stores need barriers and whose loads need null checks. */
final class Links {
    private static final String THREE =
            "Node{value=1, next=Node{value=2, next=Node{value=3, next=null}}}";

    @Inputs(warm = {THREE}, cold = {"null", "Node{value=9, next=null}"})
    static int sum(Node node) {
        int total = 0;
        for (; node != null; node = node.next) {
            total = total * 10 + node.value;
        }
        return total;
    }

    @Inputs(warm = {THREE}, cold = {"null", "Node{value=9, next=null}"})
    static Node reverse(Node node) {
        Node reversed = null;
        while (node != null) {
            Node rest = node.next;
            node.next = reversed;
            reversed = node;
            node = rest;
        }
        return reversed;
    }

    @Inputs(warm = {"#1=Node{value=1, next=Node{value=2, next=#1}}, 25"},
            cold = {"#1=Node{value=1, next=#1}, 3000", THREE + ", 2", THREE + ", 3", THREE + ", 9"})
    static int walk(Node node, int steps) {
        for (int i = 0; i < steps; i++) {
            node = node.next;
        }
        return node.value;
    }

    @Inputs(warm = {THREE + ", Node{value=7, next=null}"},
            cold = {"#1=Node{value=1, next=null}, #1", "null, Node{value=7}", THREE + ", null"})
    static void insertAfter(Node node, Node inserted) {
        inserted.next = node.next;
        node.next = inserted;
    }

    @Inputs(warm = {THREE},
            cold = {"null", "Node{value=1, next=null}",
                    "Node{value=1, next=Node{value=2, next=null}}"})
    static int third(Node node) {
        return node.next.next.value;
    }

    @Inputs(warm = {"Node{value=1}, Node{value=2}, Node{value=3}, int[]{4}"},
            cold = {"null, Node{value=2}, Node{value=3}, int[]{4}",
                    "Node{value=1}, null, Node{value=3}, int[]{4}",
                    "Node{value=1}, Node{value=2}, null, int[]{4}",
                    "Node{value=1}, Node{value=2}, Node{value=3}, null",
                    "Node{value=1}, null, null, null"})
    static int fourNullChecks(Node a, Node b, Node c, int[] d) {
        a.value += 10;
        b.value += a.value;
        return c.value * 100 + d.length;
    }

    private static final String TREE = "Node{value=5, next=Node{value=2, next=null, other=null}, "
            + "other=Node{value=8, next=Node{value=6, next=null, other=null}, other=null}}";

    @Inputs(warm = {TREE + ", 6", TREE + ", 2"}, cold = {TREE + ", 5", TREE + ", 7", "null, 1"})
    static Node find(Node tree, int key) {
        while (tree != null && tree.value != key) {
            tree = key < tree.value ? tree.next : tree.other;
        }
        return tree;
    }

    @Inputs(warm = {"Node{value=1}, Node{value=1}", "#1=Node{value=1}, #1"},
            cold = {"null, null", "null, Node{value=1}"})
    static boolean same(Node a, Node b) {
        return a == b;
    }
}
