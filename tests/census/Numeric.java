import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/** A workload that makes the JITs use their intrinsics and vector loops. Argument: ROUNDS. */
final class Numeric {
    private static final int LENGTH = 300;

    private final Random random = new Random(1);
    private final int[] ints = random.ints(LENGTH).toArray();
    private final long[] longs = random.longs(LENGTH).toArray();
    private final double[] doubles = random.doubles(LENGTH, -100, 100).toArray();
    private final float[] floats = new float[LENGTH];
    private final short[] shorts = new short[LENGTH];
    private final char[] chars = new char[LENGTH];
    private final byte[] bytes = new byte[LENGTH];
    private final AtomicLong counter = new AtomicLong();

    public static void main(String[] args) throws Exception {
        Numeric work = new Numeric();
        List<Callable<Object>> parts = List.of(work::scalars, work::bigNumbers, work::strings,
                work::arrays, work::streams, work::checksums, work::buffers, work::loops);
        long hash = 0;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            for (Callable<Object> part : parts) {
                hash = hash * 31 + part.call().hashCode();
            }
        }
        System.err.println(hash);
    }

    private double scalars() {
        double sum = 0;
        for (int i = 1; i < LENGTH; i += 30) {
            sum += doubleMath(doubles[i], doubles[i - 1]) + floatMath(floats[i], floats[i - 1])
                    + intMath(ints[i], ints[i - 1]) + longMath(longs[i], longs[i - 1]);
        }
        return sum + random.nextGaussian() + counter.getAndAdd(3);
    }

    private static double doubleMath(double a, double b) {
        return Math.sin(a) + Math.cos(a) + Math.tan(b) + Math.log(Math.abs(a)) + Math.log10(b * b)
                + Math.exp(-a) + Math.pow(a, 2) + Math.pow(2, b) + Math.cbrt(a) + Math.tanh(b)
                + Math.hypot(a, b) + Math.atan2(a, b) + Math.sqrt(a * a) + Math.floor(a) + a % b
                + Math.ceil(b) + Math.rint(a) + Math.round(b) + Math.min(a, b) / Math.max(a, b)
                + Math.signum(a) + Math.copySign(a, b) + Math.fma(a, b, a) + Math.ulp(a) + (int) a
                + (long) b + (float) a + (Double.isInfinite(a) || !Double.isFinite(b) ? 1 : 0);
    }

    private static float floatMath(float a, float b) {
        return (float) Math.sqrt(Math.abs(a)) + Math.round(b) + Math.min(a, b) / Math.max(a, -b)
                + Math.signum(a) + Math.copySign(a, b) + Math.fma(a, b, a) + a % b + (int) a
                + (long) b + Float.compare(a, b) + Float.intBitsToFloat(Float.floatToIntBits(a) / 2)
                + (Float.isInfinite(a) || !Float.isFinite(b) ? 1 : 0);
    }

    private static int intMath(int a, int b) {
        return Integer.bitCount(a) + Integer.numberOfLeadingZeros(a) + Integer.reverse(a)
                + Integer.numberOfTrailingZeros(b) + Integer.reverseBytes(b) + Math.abs(a)
                + Integer.rotateLeft(a, b) + Integer.lowestOneBit(a) + (b & b - 1) + (a ^ a - 1)
                + (a & ~b) + Integer.divideUnsigned(a, b | 1) + Integer.compareUnsigned(a, b)
                + Math.floorMod(a, b | 1) + Math.addExact(a >> 2, b >> 2)
                + Short.reverseBytes((short) a) + Character.reverseBytes((char) b);
    }

    private static long longMath(long a, long b) {
        return Long.bitCount(a) + Long.numberOfLeadingZeros(a) + Long.numberOfTrailingZeros(b)
                + Long.reverse(a) + Long.reverseBytes(b) + Long.rotateRight(a, 9) + Math.max(a, b)
                + Math.multiplyHigh(a, b) + Long.remainderUnsigned(a, b | 1) + a / 1000
                + Math.multiplyExact(a >> 40, b >> 40) + Long.highestOneBit(b) + (a >>> b);
    }

    private int bigNumbers() {
        BigInteger a = new BigInteger(700, random);
        BigInteger b = new BigInteger(300, random).setBit(0);
        return a.multiply(b).pow(2).shiftLeft(13).shiftRight(7).mod(b).modPow(BigInteger.TEN, b)
                .toString().length()
                + new BigDecimal(b).divide(BigDecimal.valueOf(7), MathContext.DECIMAL64).scale();
    }

    private int strings() {
        String narrow = "number " + random.nextDouble() + " and " + random.nextLong();
        String wide = narrow + '\u20ac' + narrow;
        return search(narrow, "and") + search(wide, "and") + search(wide, "\u20acn")
                + recode(narrow) + recode(wide);
    }

    private static int search(String text, String part) {
        return text.indexOf(part) + text.indexOf("er ") + text.indexOf('.') + text.hashCode()
                + text.compareTo(part) + part.compareTo(text) + text.compareTo(text.substring(1))
                + (text.equals(text.toUpperCase()) ? 1 : 0);
    }

    private static int recode(String text) {
        return new String(text.toCharArray()).length()
                + new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).length()
                + text.getBytes(StandardCharsets.ISO_8859_1).length
                + StandardCharsets.US_ASCII.encode(text).limit()
                + new StringBuilder("\u20ac").append(text).reverse().length();
    }

    private int arrays() {
        int[] sorted = Arrays.copyOf(ints, 60);
        Arrays.sort(sorted);
        long[] filled = new long[random.nextInt(40)];
        Arrays.fill(filled, 7);
        return Arrays.hashCode(sorted) + Arrays.hashCode(bytes) + Arrays.hashCode(chars)
                + Arrays.hashCode(shorts) + Arrays.mismatch(filled, longs)
                + Arrays.compare(bytes, Arrays.copyOfRange(bytes, 0, filled.length))
                + (Arrays.equals(bytes, bytes.clone()) ? 1 : 0)
                + (Arrays.equals(chars, chars.clone()) ? 1 : 0);
    }

    private double streams() {
        return Arrays.stream(doubles, 0, 20).map(Math::abs).summaryStatistics().getAverage()
                + IntStream.range(0, 20).mapToLong(i -> longs[i]).filter(n -> n > 0).sum();
    }

    private long checksums() throws Exception {
        long sum = 0;
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            checksum.update(bytes, 0, 40);
            checksum.update(bytes[0]);
            sum += checksum.getValue();
        }
        byte[] digest = MessageDigest.getInstance("SHA-256").digest(Arrays.copyOf(bytes, 20));
        return sum + Base64.getDecoder().decode(Base64.getEncoder().encode(digest))[0];
    }

    private double buffers() {
        ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.BIG_ENDIAN);
        buffer.putLong(0, random.nextLong()).putFloat(8, floats[0]).putShort(12, shorts[0]);
        return buffer.getDouble(1) + buffer.getInt(3) + buffer.getChar(5);
    }

    private double loops() {
        narrow(doubles, floats, ints, shorts);
        for (int i = 0; i < LENGTH; i++) {
            chars[i] = (char) (chars[i] * 3 + 1 >>> 1);
        }
        return mixBytes(bytes) + multiplyAdd(shorts, new int[LENGTH / 2]) + mixInts(ints)
                + mixLongs(longs) + norm(floats) + least(doubles);
    }

    private static void narrow(double[] doubles, float[] floats, int[] ints, short[] shorts) {
        for (int i = 0; i < doubles.length; i++) {
            floats[i] = (float) doubles[i];
        }
        for (int i = 0; i < ints.length; i++) {
            shorts[i] = (short) ints[i];
        }
    }

    private static int mixBytes(byte[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] = (byte) (a[i] * a[i] + (a[i] >> 3) + 1);
        }
        return a[0];
    }

    private static int multiplyAdd(short[] a, int[] out) {
        for (int i = 0; i < out.length; i++) {
            out[i] += a[2 * i] * a[2 * i] + a[2 * i + 1] * a[2 * i + 1];
        }
        return out[0];
    }

    private static int mixInts(int[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] += Integer.reverse(a[i]) + Integer.numberOfTrailingZeros(a[i]);
        }
        int product = 1;
        for (int value : a) {
            product *= value * value | 1;
        }
        return product;
    }

    private static long mixLongs(long[] a) {
        long all = -1;
        for (int i = 0; i < a.length; i++) {
            a[i] = a[i] * 6364136223846793005L + (a[i] >> 7);
            all &= a[i];
        }
        return all;
    }

    private static float norm(float[] a) {
        float sum = 0;
        for (float value : a) {
            sum += value * value;
        }
        return sum;
    }

    private static double least(double[] a) {
        double least = 0;
        for (double value : a) {
            least = Math.min(least, value * value - value);
        }
        return least;
    }
}
