package subjects;

/** The object that the subjects store into, load from and keep alive. */
final class Cell implements Cloneable {
    Cell next;
    Object item;
    volatile Object shared;
    int count;

    Cell copy() throws CloneNotSupportedException {
        return (Cell) clone();
    }

    /** Never inlined, so a call to it is a safepoint. */
    static void elsewhere() {}

    /** Never inlined, so the argument escapes. */
    static void publish(Object escaping) {}
}
