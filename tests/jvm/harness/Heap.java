package harness;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Turns values into real Java objects, and real objects back into values. */
final class Heap {
    /** By their boxes. Printing a number is slow under -Xint, and most come up many times. */
    private static final Map<Object, Value> LITERALS = new HashMap<>();

    private final SubjectLoader loader;
    private final Map<Value, Object> built = new IdentityHashMap<>();
    private final Map<Object, Value> described = new IdentityHashMap<>();

    Heap(SubjectLoader loader) {
        this.loader = loader;
    }

    /** The fields that a subject class declares or inherits. The library's own are left out. */
    static List<Field> fields(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (; type != null && SubjectLoader.owns(type); type = type.getSuperclass()) {
            fields.addAll(Arrays.asList(type.getDeclaredFields()));
        }
        fields.forEach(field -> field.setAccessible(true));
        return fields;
    }

    static Field field(Class<?> type, String name) {
        for (Field field : fields(type)) {
            if (field.getName().equals(name)) {
                return field;
            }
        }
        throw new IllegalArgumentException(type.getName() + " has no field " + name);
    }

    Object build(Value value, Class<?> slot) throws ReflectiveOperationException {
        if (value.kind == Value.Kind.PRIMITIVE) {
            return box(value.bits(slot.getName()), slot.getName());
        }
        if (built.containsKey(value)) {
            return built.get(value);
        }
        Object object = create(value);
        built.put(value, object);
        for (Map.Entry<String, Value> entry : value.fields.entrySet()) {
            Field field = field(object.getClass(), entry.getKey());
            field.set(object, build(entry.getValue(), field.getType()));
        }
        for (Map.Entry<Integer, Value> entry : value.elements.entrySet()) {
            Class<?> elementType = object.getClass().getComponentType();
            Array.set(object, entry.getKey(), build(entry.getValue(), elementType));
        }
        return object;
    }

    private Object create(Value value) throws ReflectiveOperationException {
        switch (value.kind) {
            case STRING: return new String(value.text);
            case OBJECT: return instantiate(loader.type(value.text));
            case ARRAY: return Array.newInstance(loader.type(value.elementType()), value.length);
            default: return null;
        }
    }

    Value describe(Object object, Class<?> slot) throws IllegalAccessException {
        if (object == null) {
            return new Value();
        }
        if (slot.isPrimitive()) {
            return LITERALS.computeIfAbsent(object,
                    boxed -> Value.of(Value.Kind.PRIMITIVE, literal(boxed)));
        }
        if (object instanceof String) {
            return Value.of(Value.Kind.STRING, (String) object);
        }
        if (described.containsKey(object)) {
            return described.get(object);
        }
        Class<?> type = object.getClass();
        Value value =
                Value.of(type.isArray() ? Value.Kind.ARRAY : Value.Kind.OBJECT, type.getTypeName());
        described.put(object, value);
        if (type.isArray()) {
            describeElements(object, value);
            return value;
        }
        for (Field field : fields(type)) {
            if (!Modifier.isStatic(field.getModifiers())) {
                value.fields.put(field.getName(), describe(field.get(object), field.getType()));
            }
        }
        return value;
    }

    private void describeElements(Object array, Value value) throws IllegalAccessException {
        Class<?> elementType = array.getClass().getComponentType();
        value.length = Array.getLength(array);
        if (java.util.Objects.deepEquals(array, Array.newInstance(elementType, value.length))) {
            return;
        }
        for (int i = 0; i < value.length; i++) {
            value.elements.put(i, describe(Array.get(array, i), elementType));
        }
    }

    private static Object instantiate(Class<?> type) throws ReflectiveOperationException {
        return SubjectLoader.owns(type) ? Internals.allocate(type)
                : type.getConstructor().newInstance();
    }

    private static Object box(long bits, String type) {
        switch (type) {
            case "boolean": return Boolean.valueOf(bits != 0);
            case "byte": return Byte.valueOf((byte) bits);
            case "char": return Character.valueOf((char) bits);
            case "short": return Short.valueOf((short) bits);
            case "int": return Integer.valueOf((int) bits);
            case "long": return Long.valueOf(bits);
            case "float": return Float.valueOf(Float.intBitsToFloat((int) bits));
            case "double": return Double.valueOf(Double.longBitsToDouble(bits));
            default: throw new IllegalArgumentException("a primitive is no " + type);
        }
    }

    private static String literal(Object boxed) {
        if (boxed instanceof Character) {
            return "'\\u" + Integer.toHexString(0x10000 | (Character) boxed).substring(1) + "'";
        }
        return boxed + (boxed instanceof Long ? "L" : boxed instanceof Float ? "f" : "");
    }
}
