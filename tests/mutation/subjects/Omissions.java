package subjects;

import java.lang.ref.WeakReference;

/** Accesses from which a compiler may leave out some of the barrier. */
final class Omissions {
    private static final Object CONSTANT = new Object();

    static void nullValue(Cell cell) {
        cell.item = null;
    }

    static Cell freshObject(Object item) {
        Cell cell = new Cell();
        cell.item = item;
        return cell;
    }

    static Object[] freshArray(Object first, Object second) {
        return new Object[] {first, second};
    }

    /** The volatile store keeps the first store alive. */
    static Cell freshTwice(Object first, Object second) {
        Cell cell = new Cell();
        cell.item = first;
        cell.shared = first;
        cell.item = second;
        return cell;
    }

    static Object[] freshArrayTwice(Object first, Object second, int index) {
        Object[] items = {first, first, first, first};
        items[index & 3] = second;
        return items;
    }

    static void itself(Cell cell) {
        cell.next = cell;
    }

    static Cell cloned(Cell cell) throws CloneNotSupportedException {
        return cell.copy();
    }

    static Object[] clonedArray(Object[] items) {
        return items.clone();
    }

    static void overwritten(Cell cell, Object first, Object second) {
        cell.item = first;
        cell.item = second;
    }

    static void sharedMark(Cell cell, Cell next, Object item) {
        cell.next = next;
        cell.item = item;
    }

    static void cleared(WeakReference<Object> reference) {
        reference.clear();
    }

    static boolean comparedWithNull(Cell cell) {
        return cell.item == null;
    }

    static Object constant() {
        return CONSTANT;
    }

    static boolean loadedTwice(Cell cell) {
        return cell.shared == cell.shared;
    }

    static Object loadedAfterStore(Cell cell, Object item) {
        cell.shared = item;
        return cell.shared;
    }

    static void storedTwice(Cell cell, Object first, Object second) {
        cell.shared = first;
        cell.shared = second;
    }
}
