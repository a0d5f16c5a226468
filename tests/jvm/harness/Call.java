package harness;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One input of a subject as real objects, ready to be passed in this JVM. */
final class Call {
    private final Subject subject;
    private final Heap heap;
    private final List<Object> args = new ArrayList<>();
    private final Map<Field, Object> statics = new LinkedHashMap<>();
    private final Object receiver;
    private final Object[] parameters;
    private Object result;
    private Throwable thrown;

    Call(Subject subject, Subject.Input input) throws ReflectiveOperationException {
        Class<?> holder = subject.method().getDeclaringClass();
        List<Class<?>> types = subject.argumentTypes();
        if (types.size() != input.args.size()) {
            throw new IllegalArgumentException(input.key + " needs " + types.size() + " values");
        }
        this.subject = subject;
        heap = new Heap((SubjectLoader) holder.getClassLoader());
        for (int i = 0; i < types.size(); i++) {
            args.add(heap.build(input.args.get(i), types.get(i)));
        }
        for (Map.Entry<String, Value> entry : input.statics.entrySet()) {
            Field field = Heap.field(holder, entry.getKey());
            statics.put(field, heap.build(entry.getValue(), field.getType()));
        }
        receiver = subject.isStatic() ? null : args.get(0);
        parameters = args.subList(subject.isStatic() ? 0 : 1, args.size()).toArray();
    }

    /** Calls the subject, with the objects as the last call left them. */
    void invoke(int times) throws IllegalAccessException {
        for (Map.Entry<Field, Object> entry : statics.entrySet()) {
            entry.getKey().set(null, entry.getValue());
        }
        for (int i = 0; i < times; i++) {
            try {
                result = subject.method().invoke(receiver, parameters);
            } catch (InvocationTargetException wrapper) {
                thrown = wrapper.getCause();
            }
        }
    }

    /** How a single call ended: its exception or value, and the state of its roots. */
    Map<String, Object> ending() throws IllegalAccessException {
        List<Value> state = new ArrayList<>();
        for (int i = 0; i < args.size(); i++) {
            state.add(heap.describe(args.get(i), subject.argumentTypes().get(i)));
        }
        for (Field field : statics.keySet()) {
            state.add(heap.describe(field.get(null), field.getType()));
        }
        Map<String, Object> ending = new LinkedHashMap<>();
        ending.put("state", String.join(", ", Value.print(state, (type, field) -> field)));
        if (thrown != null) {
            ending.put("exception", thrown.getClass().getName());
        } else if (subject.method().getReturnType() != void.class) {
            ending.put("value", heap.describe(result, subject.method().getReturnType()).toString());
        }
        return ending;
    }
}
