package harness;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;

/** The JDK's Unsafe, through reflection, because javac's warning about it cannot be turned off. */
final class Internals {
    /** The option that lets a JVM use this class. */
    static final String OPTION = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED";

    /** An instance on which no constructor has run. */
    static Object allocate(Class<?> type) throws ReflectiveOperationException {
        return call("allocateInstance", type);
    }

    static Object offset(Field field) throws ReflectiveOperationException {
        boolean isStatic = Modifier.isStatic(field.getModifiers());
        return call(isStatic ? "staticFieldOffset" : "objectFieldOffset", field);
    }

    private static Object call(String name, Object argument) throws ReflectiveOperationException {
        Class<?> type = Class.forName("jdk.internal.misc.Unsafe");
        Object unsafe = type.getMethod("getUnsafe").invoke(null);
        return type.getMethod(name, argument.getClass()).invoke(unsafe, argument);
    }
}
