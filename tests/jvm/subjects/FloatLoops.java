package subjects;

import subjects.Sampled.Need;

/** Loops over float arrays, of the shapes that C2 vectorises. */
final class FloatLoops {
    @Sampled
    static void addAndSubtract(float[] out, float[] a, float[] b, float c) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] + c - b[i];
        }
    }

    @Sampled
    static void multiply(float[] out, float[] a, float[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] * b[i];
        }
    }

    @Sampled
    static void fill(float[] out, float value) {
        for (int i = 0; i < out.length; i++) {
            out[i] = value;
        }
    }

    @Sampled
    static void negate(float[] out, float[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = -a[i];
        }
    }

    @Sampled
    static void abs(float[] out, float[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.abs(a[i]);
        }
    }

    @Sampled(Need.C2)
    static void min(float[] out, float[] a, float[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.min(a[i], b[i]);
        }
    }

    @Sampled(Need.C2)
    static void max(float[] out, float[] a, float[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.max(a[i], b[i]);
        }
    }

    @Sampled
    static void divide(float[] out, float[] a, float[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] / b[i];
        }
    }

    @Sampled
    static void sqrt(float[] out, float[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = (float) Math.sqrt(a[i]);
        }
    }

    @Sampled(Need.FMA)
    static void fma(float[] out, float[] a, float[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.fma(a[i], b[i], out[i]);
        }
    }

    @Sampled
    static void signum(float[] out, float[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.signum(a[i]);
        }
    }

    @Sampled
    static float product(float[] a) {
        float result = 1;
        for (int i = 0; i < a.length; i++) {
            result *= a[i] + 0.5f;
        }
        return result;
    }

    @Sampled
    static float dotProduct(float[] a, float[] b) {
        float result = 0;
        for (int i = 0; i < a.length; i++) {
            result += a[i] * b[i];
        }
        return result;
    }

    @Sampled(Need.C2)
    static float greatest(float[] a, float[] b) {
        float result = a[0];
        for (int i = 0; i < a.length; i++) {
            result = Math.max(result, a[i] * b[i]);
        }
        return result;
    }
}
