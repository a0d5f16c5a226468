package subjects;

/** Loops of each kind, which hold references, and pointers into arrays, over their polls. */
final class Loops {
    static int counted(Cell cell, int trips) {
        int hash = 1;
        for (int i = 0; i < trips; i++) {
            hash = hash * 31 ^ i;
        }
        return hash + cell.count;
    }

    static long longCounted(Cell cell, long trips) {
        long hash = 1;
        for (long i = 0; i < trips; i++) {
            hash = hash * 31 ^ i;
        }
        return hash + cell.count;
    }

    static int uncounted(Cell cell, int trips) {
        int hash = 1;
        for (int left = trips; left > 0; left -= (hash & 1) + 1) {
            hash = hash * 31 ^ left;
        }
        return hash + cell.count;
    }

    static int nested(Cell cell, int trips) {
        int hash = 1;
        for (int i = 0; i < trips; i++) {
            for (int j = 0; j < (i & 7); j++) {
                hash = hash * 31 ^ j;
            }
        }
        return hash + cell.count;
    }

    /** Too short to need a poll. */
    static int brief(int trips) {
        int hash = 1;
        for (int i = 0; i < (trips & 63); i++) {
            hash = hash * 31 ^ i;
        }
        return hash;
    }

    /** The call stands in for a poll. */
    static int calling(Cell cell, int trips) {
        for (int i = 0; i < trips; i++) {
            Cell.elsewhere();
        }
        return cell.count;
    }

    static int chase(Cell cell) {
        int sum = 0;
        for (Cell each = cell; each != null; each = each.next) {
            sum += each.count;
        }
        return sum + cell.count;
    }

    static int sum(int[] values) {
        int sum = 0;
        for (int value : values) {
            sum = sum * 31 + value;
        }
        return sum;
    }

    /** No two of these elements share a card, so each needs its own mark. */
    static void fill(Cell[] cells, Cell cell) {
        for (int i = 0; i < cells.length; i += 130) {
            cells[i] = cell;
        }
    }

    /** The element's address does not change, so it is computed once and held over the poll. */
    static void sameElement(Cell[] cells, int index, Cell cell, int trips) {
        for (int left = trips; left > 0; left -= (cell.count++ & 1) + 1) {
            cells[index] = cell;
        }
    }
}
