/**
 * The method of shenandoah-25-c2-aligned.txt, printed by C2 with -Xbatch, no OSR and the
 * compile command "print,Aligned::total". Its vector loop computes with the address of a row.
 */
public class Aligned {
    static long total(int[][] rows) {
        long sum = 0;
        for (int[] row : rows) {
            for (int element : row) {
                sum += element;
            }
        }
        return sum;
    }

    public static void main(String[] arguments) {
        int[][] rows = new int[3][100];
        for (int i = 0; i < 15000; i++) {
            total(rows);
        }
    }
}
