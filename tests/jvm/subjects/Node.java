package subjects;

/** A cell of a list or tree. */
final class Node {
    int value;
    Node next;
    Node other;

    Node(int value, Node next) {
        this.value = value;
        this.next = next;
    }

    int nextValue() {
        return next.value;
    }
}
