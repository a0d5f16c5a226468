package harness;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;

/** The JDK's Unsafe, through reflection, because javac's warning about it cannot be turned off. */
final class Internals {
    /** The option that lets a JVM use this class. JDK 8 needs none. */
    static final String OPTION = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED";
    static final boolean JDK_8 = System.getProperty("java.specification.version").equals("1.8");

    /** An instance on which no constructor has run. */
    static Object allocate(Class<?> type) throws ReflectiveOperationException {
        return call("allocateInstance", type);
    }

    static Object offset(Field field) throws ReflectiveOperationException {
        boolean isStatic = Modifier.isStatic(field.getModifiers());
        return call(isStatic ? "staticFieldOffset" : "objectFieldOffset", field);
    }

    private static Object call(String name, Object argument) throws ReflectiveOperationException {
        Class<?> type = Class.forName(JDK_8 ? "sun.misc.Unsafe" : "jdk.internal.misc.Unsafe");
        return type.getMethod(name, argument.getClass()).invoke(unsafe(type), argument);
    }

    private static Object unsafe(Class<?> type) throws ReflectiveOperationException {
        if (!JDK_8) {
            return type.getMethod("getUnsafe").invoke(null);
        }
        Field instance = type.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        return instance.get(null);
    }
}
