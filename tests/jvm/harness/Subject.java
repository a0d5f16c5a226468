package harness;

import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import subjects.Inputs;

/** A method with {@link Inputs}. */
record Subject(Method method, List<Input> inputs) {
    enum Role { WARM, COLD, C2_ONLY }

    /** {@code key} names the input in the files that the test's programs exchange. */
    record Input(String key, String text, Role role, List<Value> args, Map<String, Value> statics) {
        /** The arguments and then the statics. */
        List<Value> roots() {
            List<Value> roots = new ArrayList<>(args);
            roots.addAll(statics.values());
            return roots;
        }
    }

    /** Every subject that was compiled into {@code classes}, by name. */
    static List<Subject> all(Path classes) throws IOException {
        SubjectLoader loader = new SubjectLoader(classes);
        List<Subject> subjects = new ArrayList<>();
        for (Class<?> holder : loader.loadAll()) {
            for (Method method : holder.getDeclaredMethods()) {
                if (method.isAnnotationPresent(Inputs.class)) {
                    subjects.add(of(method, loader));
                }
            }
        }
        subjects.sort(Comparator.comparing(Subject::name));
        return subjects;
    }

    private static Subject of(Method method, SubjectLoader loader) {
        Inputs annotation = method.getAnnotation(Inputs.class);
        Subject subject = new Subject(method, new ArrayList<>());
        subject.add(annotation.warm(), Role.WARM, loader);
        subject.add(annotation.cold(), Role.COLD, loader);
        subject.add(annotation.c2Only(), Role.C2_ONLY, loader);
        return subject;
    }

    private void add(String[] texts, Role role, SubjectLoader loader) {
        for (String text : texts) {
            ValueParser parser = new ValueParser(written -> loader.qualify(holder(), written));
            String[] parts = (text + ";").split(";", -1);
            inputs.add(new Input(name() + "#" + inputs.size(), text, role, parser.list(parts[0]),
                    parser.assignments(parts[1])));
        }
    }

    String holder() {
        return method.getDeclaringClass().getName();
    }

    String name() {
        return holder() + "::" + method.getName();
    }

    String descriptor() {
        return MethodType.methodType(method.getReturnType(), method.getParameterTypes())
                .toMethodDescriptorString();
    }

    boolean isStatic() {
        return Modifier.isStatic(method.getModifiers());
    }

    /** The types of the receiver and the parameters. */
    List<Class<?>> argumentTypes() {
        List<Class<?>> types = new ArrayList<>(List.of(method.getParameterTypes()));
        if (!isStatic()) {
            types.add(0, method.getDeclaringClass());
        }
        return types;
    }

    /** The same subject in another copy of its class. */
    Subject in(SubjectLoader loader) {
        for (Method copy : loader.type(holder()).getDeclaredMethods()) {
            if (copy.toString().equals(method.toString())) {
                copy.setAccessible(true);
                return new Subject(copy, inputs);
            }
        }
        throw new IllegalStateException(name() + " is gone");
    }
}
