package subjects;

import subjects.Sampled.Need;

/** Loops over double arrays, of the shapes that C2 vectorises. */
final class DoubleLoops {
    @Sampled
    static void addAndSubtract(double[] out, double[] a, double[] b, double c) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] + c - b[i];
        }
    }

    @Sampled
    static void multiply(double[] out, double[] a, double[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] * b[i];
        }
    }

    @Sampled
    static void fill(double[] out, double value) {
        for (int i = 0; i < out.length; i++) {
            out[i] = value;
        }
    }

    @Sampled
    static void negate(double[] out, double[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = -a[i];
        }
    }

    @Sampled
    static void abs(double[] out, double[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.abs(a[i]);
        }
    }

    @Sampled(Need.C2)
    static void min(double[] out, double[] a, double[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.min(a[i], b[i]);
        }
    }

    @Sampled(Need.C2)
    static void max(double[] out, double[] a, double[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.max(a[i], b[i]);
        }
    }

    @Sampled
    static void divide(double[] out, double[] a, double[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[i] / b[i];
        }
    }

    @Sampled
    static void sqrt(double[] out, double[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.sqrt(a[i]);
        }
    }

    @Sampled(Need.FMA)
    static void fma(double[] out, double[] a, double[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.fma(a[i], b[i], out[i]);
        }
    }

    @Sampled
    static void signum(double[] out, double[] a) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.signum(a[i]);
        }
    }

    @Sampled
    static double product(double[] a) {
        double result = 1;
        for (int i = 0; i < a.length; i++) {
            result *= a[i] + 0.5;
        }
        return result;
    }

    @Sampled(Need.C2)
    static void roundings(double[] out, double[] a, double[] b) {
        for (int i = 0; i < out.length; i++) {
            out[i] = Math.floor(a[i]) + Math.ceil(b[i]) * Math.rint(out[i]);
        }
    }

    @Sampled
    static double dotProduct(double[] a, double[] b) {
        double result = 0;
        for (int i = 0; i < a.length; i++) {
            result += a[i] * b[i];
        }
        return result;
    }

    @Sampled(Need.C2)
    static double greatest(double[] a, double[] b) {
        double result = a[0];
        for (int i = 0; i < a.length; i++) {
            result = Math.max(result, a[i] * b[i]);
        }
        return result;
    }
}
