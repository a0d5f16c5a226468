// Fields whose values are only copied. swaps.txt is what JDK 17 prints for
//   java -Xbatch -XX:-TieredCompilation -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions \
//        -XX:CompileCommand=quiet '-XX:CompileCommand=compileonly,Swaps::swap*' \
//        '-XX:CompileCommand=print,Swaps::swap*' Swaps.java
public class Swaps {
    int count;
    Object item;

    void swapItems(Swaps other) {
        Object mine = item;
        item = other.item;
        other.item = mine;
    }

    void swapCounts(Swaps other) {
        int mine = count;
        count = other.count;
        other.count = mine;
    }

    void swapBoth(Swaps other) {
        swapCounts(other);
        swapItems(other);
    }

    public static void main(String[] args) {
        Swaps a = new Swaps();
        Swaps b = new Swaps();
        for (int i = 0; i < 20000; i++) {
            a.swapItems(b);
            a.swapCounts(b);
            a.swapBoth(b);
        }
    }
}
