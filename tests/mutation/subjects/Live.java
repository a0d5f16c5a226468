package subjects;

/** References, and pointers into objects, that live over calls and allocations. */
final class Live {
    static int overCall(Cell cell) {
        Cell.elsewhere();
        return cell.count;
    }

    static Object returnedAfterCall(Object item) {
        Cell.elsewhere();
        return item;
    }

    static int severalOverCalls(Cell first, Cell second, int[] values) {
        Cell.elsewhere();
        int sum = first.count;
        Cell.elsewhere();
        return sum + second.count + values.length;
    }

    static int loadedOverCall(Cell cell) {
        Cell next = cell.next;
        Cell.elsewhere();
        return next.count;
    }

    static int usedOnOnePath(Cell cell, int choice) {
        Cell.elsewhere();
        return (choice & 1) == 0 ? cell.count : 0;
    }

    static Cell overAllocation(Cell cell) {
        Cell made = new Cell();
        made.count = cell.count;
        return made;
    }

    static int[] overArrayAllocation(Cell cell, int length) {
        int[] made = new int[length & 15];
        cell.count++;
        return made;
    }

    /** Both stores use one address. */
    static void elementOverCall(Cell[] cells, int index, Cell cell) {
        cells[index] = cell;
        Cell.elsewhere();
        cells[index] = cell;
    }

    /** Both copies take the same addresses, whatever the collector. */
    static void copyOverCall(int[] from, int[] to, int length) {
        System.arraycopy(from, 1, to, 0, length);
        Cell.elsewhere();
        System.arraycopy(from, 1, to, 0, length);
    }
}
