package subjects;

import java.lang.ref.WeakReference;

/** Reference loads, with each kind of use that needs the object's current address. */
final class Loads {
    static Cell global = new Cell();

    static Object field(Cell cell) {
        return cell.item;
    }

    static Object volatileField(Cell cell) {
        return cell.shared;
    }

    static Cell staticField() {
        return global;
    }

    static Cell element(Cell[] cells, int index) {
        return cells[index];
    }

    static int dereferenced(Cell cell) {
        return cell.next.count;
    }

    static void stored(Cell from, Cell to) {
        to.item = from.item;
    }

    static void passed(Cell cell) {
        Cell.publish(cell.item);
    }

    static boolean compared(Cell cell, Object other) {
        return cell.item == other;
    }

    static Object referent(WeakReference<Object> reference) {
        return reference.get();
    }
}
