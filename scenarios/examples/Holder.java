/** A setter, whose one store carries G1's whole barrier. setter.lua says how to print it. */
public class Holder {
    Object item;

    void set(Object item) {
        this.item = item;
    }

    public static void main(String[] args) {
        Holder holder = new Holder();
        for (int i = 0; i < 20_000; i++) {
            holder.set(i % 2 == 0 ? args : null);
        }
    }
}
