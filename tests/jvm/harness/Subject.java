package harness;

import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import subjects.Inputs;
import subjects.Sampled;

/** A method with {@link Inputs}, or one that is {@link Sampled}. */
final class Subject {
    enum Role { WARM, COLD, C2_ONLY }

    /** {@code key} names the input in the files that the test's programs exchange. */
    static final class Input {
        final String key;
        final String text;
        final Role role;
        final List<Value> args;
        final Map<String, Value> statics;

        Input(String key, String text, Role role, List<Value> args, Map<String, Value> statics) {
            this.key = key;
            this.text = text;
            this.role = role;
            this.args = args;
            this.statics = statics;
        }

        /** The arguments and then the statics. */
        List<Value> roots() {
            List<Value> roots = new ArrayList<>(args);
            roots.addAll(statics.values());
            return roots;
        }
    }

    private final Method method;
    private final List<Input> inputs;

    private Subject(Method method, List<Input> inputs) {
        this.method = method;
        this.inputs = inputs;
    }

    Method method() {
        return method;
    }

    List<Input> inputs() {
        return inputs;
    }

    /** Every subject that was compiled into {@code classes}, by name. */
    static List<Subject> all(Path classes) throws IOException {
        return matching(classes, Pattern.compile(""));
    }

    static List<Subject> matching(Path classes, Pattern name) throws IOException {
        SubjectLoader loader = new SubjectLoader(classes);
        List<Subject> subjects = new ArrayList<>();
        for (Class<?> holder : loader.loadAll()) {
            for (Method method : holder.getDeclaredMethods()) {
                if (!name.matcher(holder.getName() + "::" + method.getName()).find()) {
                    continue;
                }
                if (method.isAnnotationPresent(Inputs.class)) {
                    subjects.add(of(method, loader));
                } else if (method.isAnnotationPresent(Sampled.class)) {
                    subjects.add(sampled(method));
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

    private static Subject sampled(Method method) {
        Samples samples = new Samples(method);
        Subject subject = new Subject(method, new ArrayList<>());
        if (Samples.isLoop(method)) {
            subject.addSamples(samples.longLoops(), Role.WARM);
            subject.addSamples(samples.shortLoops(), Role.COLD);
        } else {
            subject.addSamples(samples.scalars(), Role.WARM);
        }
        return subject;
    }

    private void addSamples(List<List<Value>> samples, Role role) {
        for (List<Value> args : samples) {
            StringJoiner text = new StringJoiner(", ");
            args.forEach(arg -> text.add(arg.kind == Value.Kind.ARRAY
                    ? arg.length + " of " + arg.elementType() : arg.text));
            inputs.add(new Input(name() + "#" + inputs.size(), text.toString(), role, args,
                    Collections.emptyMap()));
        }
    }

    private void add(String[] texts, Role role, SubjectLoader loader) {
        for (String text : texts) {
            ValueParser parser = new ValueParser(written -> loader.qualify(holder(), written));
            String[] parts = (text + ";").split(";", -1);
            inputs.add(new Input(name() + "#" + inputs.size(), text, role, parser.list(parts[0]),
                    parser.assignments(parts[1])));
        }
    }

    boolean isSampled() {
        return method.isAnnotationPresent(Sampled.class);
    }

    boolean isSampledLoop() {
        return isSampled() && Samples.isLoop(method);
    }

    boolean readsTable() {
        return isSampled() && method.getAnnotation(Sampled.class).readsTable();
    }

    /** Reads names with commas between them. */
    static Set<Sampled.Need> needs(String names) {
        return Stream.of(names.split(",")).filter(name -> !name.isEmpty())
                .map(Sampled.Need::valueOf).collect(Collectors.toSet());
    }

    boolean suits(Set<Sampled.Need> met) {
        return !isSampled()
                || Stream.of(method.getAnnotation(Sampled.class).value()).allMatch(met::contains);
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
        List<Class<?>> types = new ArrayList<>(Arrays.asList(method.getParameterTypes()));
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
