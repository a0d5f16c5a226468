package subjects;

/** Type checks and dispatch, on inputs whose answer does not rest on an unprinted hierarchy. */
final class Types {
    abstract static class Shape {
        int size;

        abstract int area();
    }

    static final class Square extends Shape {
        @Override
        int area() {
            return size * size;
        }
    }

    static final class Strip extends Shape {
        @Override
        int area() {
            return size * 2;
        }
    }

    static class Open {
        int value;
    }

    static final class Derived extends Open {}

    @Inputs(warm = {"Node{value=1}", "Square{size=2}", "null"}, cold = {"\"text\"", "int[]{1}"})
    static boolean isNode(Object object) {
        return object instanceof Node;
    }

    @Inputs(warm = {"Node{value=6}"}, cold = {"null", "Square{size=2}"})
    static int cast(Object object) {
        return ((Node) object).value;
    }

    @Inputs(warm = {"Open{value=6}", "Node{value=1}", "\"text\""}, cold = {"null"})
    static int openClass(Object object) {
        return object instanceof Open ? ((Open) object).value : -1;
    }

    @Inputs(warm = {"int[]{1, 2}", "long[]{1L}", "Node{value=9}"}, cold = {"byte[]{1}", "null"})
    static int classify(Object object) {
        if (object instanceof int[]) {
            return ((int[]) object).length;
        }
        if (object instanceof long[]) {
            return -((long[]) object).length;
        }
        return object instanceof Node ? ((Node) object).value : 0;
    }

    @Inputs(warm = {"Square{size=5}", "Strip{size=5}"}, cold = {"null"})
    static int byPattern(Shape shape) {
        return shape instanceof Square ? ((Square) shape).area() : ((Strip) shape).area();
    }

    @Inputs(warm = {"Node{value=3, next=Node{value=4}}"}, cold = {"Node{value=3, next=null}"})
    static Object passThrough(Object object) {
        return ((Node) object).next;
    }
}
