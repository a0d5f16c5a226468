package subjects;

import subjects.Sampled.Need;

/** Loops that turn an array of one primitive type into one of another. */
final class ConversionLoops {
    @Sampled
    static void byteToInt(int[] out, byte[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i];
        }
    }

    @Sampled
    static void shortToInt(int[] out, short[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i];
        }
    }

    @Sampled
    static void intToByte(byte[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) a[i];
        }
    }

    @Sampled
    static void intToShort(short[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) a[i];
        }
    }

    @Sampled
    static void intToLong(long[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i];
        }
    }

    @Sampled
    static void longToInt(int[] out, long[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (int) a[i];
        }
    }

    @Sampled
    static void intToFloat(float[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i];
        }
    }

    @Sampled
    static void intToDouble(double[] out, int[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i];
        }
    }

    @Sampled
    static void longToFloat(float[] out, long[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i];
        }
    }

    @Sampled
    static void longToDouble(double[] out, long[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i];
        }
    }

    @Sampled
    static void floatToInt(int[] out, float[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (int) a[i];
        }
    }

    @Sampled
    static void floatToLong(long[] out, float[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (long) a[i];
        }
    }

    @Sampled
    static void floatToShort(short[] out, float[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (short) a[i];
        }
    }

    @Sampled
    static void floatToDouble(double[] out, float[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i];
        }
    }

    @Sampled
    static void doubleToInt(int[] out, double[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (int) a[i];
        }
    }

    @Sampled
    static void doubleToLong(long[] out, double[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (long) a[i];
        }
    }

    @Sampled
    static void doubleToByte(byte[] out, double[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (byte) a[i];
        }
    }

    @Sampled
    static void doubleToFloat(float[] out, double[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (float) a[i];
        }
    }

    @Sampled(Need.C2)
    static void roundFloats(int[] out, float[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.round(a[i]);
        }
    }

    @Sampled(Need.C2)
    static void roundDoubles(long[] out, double[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.round(a[i]);
        }
    }

    @Sampled
    static void rawBits(int[] out, float[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Float.floatToRawIntBits(a[i]);
        }
    }
}
