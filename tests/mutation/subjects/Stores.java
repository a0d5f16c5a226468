package subjects;

import java.util.concurrent.atomic.AtomicReference;

/** Reference stores, each of which needs the collector's whole barrier. */
final class Stores {
    static Object global;

    static void field(Cell cell, Object item) {
        cell.item = item;
    }

    static void volatileField(Cell cell, Object item) {
        cell.shared = item;
    }

    static void staticField(Object item) {
        global = item;
    }

    static void element(Cell[] cells, int index, Cell cell) {
        cells[index] = cell;
    }

    static void twoObjects(Cell first, Cell second, Object item) {
        first.item = item;
        second.item = item;
    }

    static void newValue(Cell cell) {
        cell.next = new Cell();
    }

    /** The call ends the time in which the object is fresh. */
    static Cell afterCall(Object item) {
        Cell cell = new Cell();
        cell.item = cell;
        Cell.publish(cell);
        cell.item = item;
        return cell;
    }

    static boolean compareAndSet(AtomicReference<Object> slot, Object expected, Object item) {
        return slot.compareAndSet(expected, item);
    }

    static Object getAndSet(AtomicReference<Object> slot, Object item) {
        return slot.getAndSet(item);
    }
}
