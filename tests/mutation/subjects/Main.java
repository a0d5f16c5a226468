package subjects;

import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.concurrent.atomic.AtomicReference;

/** Calls every subject until it is compiled, with arguments that suit its parameters' types. */
public final class Main {
    private static final int ROUNDS = 1600;
    private static final int LENGTH = 24;
    private static final int MANY_CARDS = 2000;
    private static final Object ITEM = new Object();

    public static void main(String[] unused) throws ReflectiveOperationException {
        for (Class<?> holder : Arrays.asList(Stores.class, Loads.class, Omissions.class,
                Ranges.class, Loops.class, Live.class)) {
            Method[] subjects = holder.getDeclaredMethods();
            Arrays.sort(subjects, Comparator.comparing(Method::getName));
            for (Method subject : subjects) {
                Class<?>[] types = subject.getParameterTypes();
                Object[] arguments = new Object[types.length];
                for (int round = 0; round < ROUNDS; round++) {
                    for (int i = 0; i < types.length; i++) {
                        arguments[i] = argument(types[i], round);
                    }
                    subject.invoke(null, arguments);
                }
            }
        }
    }

    /** Every other round has the same item throughout, so that comparisons go both ways. */
    private static Object argument(Class<?> type, int round) {
        if (type == int.class || type == long.class) {
            return round % (LENGTH - 1);
        }
        if (type == Cell.class) {
            Cell cell = new Cell();
            cell.next = new Cell();
            cell.item = round % 3 == 0 ? null : ITEM;
            return cell;
        }
        if (type == Cell[].class) {
            return new Cell[MANY_CARDS];
        }
        if (type.isArray()) {
            return java.lang.reflect.Array.newInstance(type.getComponentType(), LENGTH);
        }
        if (type == AtomicReference.class) {
            return new AtomicReference<>(ITEM);
        }
        if (type == WeakReference.class) {
            return new WeakReference<>(ITEM);
        }
        return round % 2 == 0 ? ITEM : new Object();
    }
}
