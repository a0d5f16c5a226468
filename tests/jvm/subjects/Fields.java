package subjects;

/** Instance and static fields of every width. */
final class Fields {
    static int counter;
    static long stamp;
    static byte level;
    static Node head;
    static int[] table;

    boolean flag;
    byte tiny;
    char letter;
    short small;
    int count;
    long big;
    volatile long shared;
    Node node;

    @Inputs(warm = {"Fields{count=41}"}, cold = {"Fields{count=-2147483648}"})
    int getter() {
        return count;
    }

    @Inputs(warm = {"Fields{flag=true, tiny=-3, letter='\\ufffe', small=-300, count=7, big=9L}",
                    "Fields{flag=false, tiny=127, letter='a', small=32767, count=-1, big=-9L}"})
    long readAll() {
        return (flag ? 1 : 0) + 3L * tiny + 5L * letter + 7L * small + 11L * count + 13L * big;
    }

    @Inputs(warm = {"Fields{flag=false, tiny=1, letter='a', small=2, count=3, big=4L}, -2L, true"},
            cold = {"Fields{flag=true, tiny=1, letter='a', small=2, count=3, big=4L}, 0L, false",
                    "Fields{}, 81985529216486895L, true"})
    void writeAll(long bits, boolean newFlag) {
        flag = newFlag;
        tiny = (byte) bits;
        letter = (char) (bits >> 8);
        small = (short) (bits >> 16);
        count = (int) (bits >> 24);
        big = bits;
    }

    @Inputs(warm = {"Fields{tiny=1, letter='a', small=2, count=3, big=4L}"},
            cold = {"Fields{tiny=127, letter='\\uffff', small=-32768, count=2147483647, big=-1L}"})
    void stepAll() {
        tiny++;
        letter++;
        small--;
        count++;
        big += 1L << 33;
    }

    @Inputs(warm = {"Fields{shared=5L}, 6L"}, cold = {"Fields{shared=-1L}, 1L"})
    long volatileAdd(long amount) {
        shared = shared + amount;
        return shared;
    }

    @Inputs(warm = {"Fields{count=10}, Fields{count=20}, 3"},
            cold = {"#1=Fields{count=10}, #1, 3", "Fields{count=10}, null, 3"})
    int transfer(Fields to, int amount) {
        count -= amount;
        to.count += amount;
        return count;
    }

    @Inputs(warm = {"Fields{node=Node{value=1}}, Node{value=2}"},
            cold = {"Fields{node=null}, Node{value=2}", "Fields{node=Node{value=1}}, null",
                    "Fields{node=#1=Node{value=1}}, #1"})
    Node exchange(Node replacement) {
        Node old = node;
        node = replacement;
        return old;
    }

    @Inputs(warm = {"Fields{node=Node{value=1}}, Node{value=2}"},
            cold = {"Fields{node=null}, null"})
    void setter(Node replacement) {
        node = replacement;
    }

    @Inputs(warm = {"Fields{node=Node{value=1}}"}, cold = {"Fields{node=null}", "null"})
    static void clear(Fields fields) {
        fields.node = null;
    }

    @Inputs(warm = {"2; counter=40, stamp=7L, level=1"},
            cold = {"-1; counter=0, stamp=-9000000000L, level=127"})
    static int statics(int step) {
        counter += step;
        stamp = stamp * 3 + counter;
        level++;
        return counter;
    }

    @Inputs(warm = {"Node{value=1, next=null}; head=Node{value=2}"},
            cold = {"Node{value=1, next=null}; head=null", "null; head=Node{value=2}"})
    static void pushStatic(Node pushed) {
        pushed.next = head;
        head = pushed;
    }

    @Inputs(warm = {"1; table=int[]{5, 6}"}, cold = {"2; table=int[]{5, 6}", "0; table=null"})
    static int staticTable(int index) {
        return table[index]++;
    }
}
