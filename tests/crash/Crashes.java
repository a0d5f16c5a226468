import java.io.File;
import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import sun.misc.Unsafe;

/** Crashes the JVM in the way that its argument names, after warming up the method at fault. */
public class Crashes {
    static final Unsafe UNSAFE = unsafe();
    static final int WARM = 20_000;
    static final long BLOCK = 64L << 20; // so large that freeing it unmaps it
    static final long FAR = 1L << 36;
    static final long INTS = UNSAFE.arrayBaseOffset(int[].class);

    static class Node {
        int value;
        Node next;
    }

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static long peek(long address, int index) {
        return index < 100 ? UNSAFE.getLong(address + index * 8L) : 0;
    }

    static void poke(int[] array, long index) {
        UNSAFE.putInt(array, INTS + index * 4, 7);
    }

    static long get(Object base, long offset) {
        return UNSAFE.getLong(base, offset);
    }

    static int follow(Node node) {
        return node.next.value;
    }

    static void copy(long from, long to) {
        UNSAFE.copyMemory(from, to, 256);
    }

    static long loop(long address) {
        long sum = 0;
        for (long i = 0; ; i++) {
            sum += UNSAFE.getByte(address - (i >> 17) * FAR);
            if (sum == Long.MIN_VALUE) {
                return sum;
            }
        }
    }

    static long truncated() throws Exception {
        try (RandomAccessFile file = new RandomAccessFile(new File("mapped.bin"), "rw")) {
            MappedByteBuffer buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 8192);
            file.setLength(0);
            java.util.zip.CRC32 checksum = new java.util.zip.CRC32();
            checksum.update(buffer);
            return checksum.getValue();
        }
    }

    public static void main(String[] args) throws Exception {
        long block = UNSAFE.allocateMemory(BLOCK);
        int[] array = new int[4];
        Node node = new Node();
        node.next = node;
        for (int i = 0; i < WARM && !args[0].equals("interpreted"); i++) {
            peek(block, i & 3);
            poke(array, i & 3);
            get(i % 2 == 0 ? array : null, i % 2 == 0 ? INTS : block);
            follow(node);
            copy(block, block + 4096);
        }
        switch (args[0]) {
            case "freed":
                UNSAFE.freeMemory(block);
                peek(block + BLOCK / 2, 3);
                break;
            case "baseless":
                get(null, FAR);
                break;
            case "zero":
            case "interpreted":
                peek(0, 2);
                break;
            case "wild":
                peek(0x1234_5678_9abc_def0L, 1);
                break;
            case "bounds":
                poke(array, -FAR); // upwards, it could leave the address space
                break;
            case "forged":
                UNSAFE.putInt(node, UNSAFE.objectFieldOffset(Node.class.getDeclaredField("next")),
                        0x0ff0_0000);
                follow(node);
                break;
            case "copy":
                copy(FAR, block);
                break;
            case "loop":
                loop(block);
                break;
            case "truncated":
                truncated();
                break;
            default:
                throw new IllegalArgumentException(args[0]);
        }
    }
}
