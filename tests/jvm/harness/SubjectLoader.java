package harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import subjects.Inputs;
import subjects.Sampled;

/** Defines its own copy of the subject classes, with no profile and no compiled code. */
final class SubjectLoader extends ClassLoader {
    private static final String PACKAGE = "subjects";
    private static final Map<String, Class<?>> PRIMITIVES = Stream.<Class<?>>of(boolean.class,
            byte.class, char.class, short.class, int.class, long.class, float.class, double.class)
            .collect(Collectors.toMap(Class::getName, type -> type));
    /** The harness reads these annotations, so every copy must have the harness's own. */
    private static final List<String> SHARED = Arrays.asList(Inputs.class.getName(),
            Sampled.class.getName(), Sampled.Need.class.getName());

    private final Path classes;

    SubjectLoader(Path classes) {
        super(SubjectLoader.class.getClassLoader());
        this.classes = classes;
    }

    List<Class<?>> loadAll() throws IOException {
        try (Stream<Path> files = Files.list(classes.resolve(PACKAGE))) {
            return files.map(file -> PACKAGE + "." + file.getFileName())
                    .<Class<?>>map(name -> type(name.substring(0, name.lastIndexOf('.'))))
                    .collect(Collectors.toList());
        }
    }

    /** The initialised class with a name as in source code: int, subjects.Node[]. */
    Class<?> type(String name) {
        if (name.endsWith("[]")) {
            Class<?> element = type(name.substring(0, name.length() - "[]".length()));
            return Array.newInstance(element, 0).getClass();
        }
        try {
            return PRIMITIVES.containsKey(name) ? PRIMITIVES.get(name)
                                                : Class.forName(name, true, this);
        } catch (ClassNotFoundException missing) {
            throw new IllegalArgumentException("no class " + name, missing);
        }
    }

    /** A short name means a class nested in the holder, another subject class, or java.lang's. */
    String qualify(String holder, String written) {
        if (PRIMITIVES.containsKey(written) || written.contains(".")) {
            return written;
        }
        return Stream.of(holder + "$" + written, PACKAGE + "." + written)
                .filter(name -> Files.exists(file(name)))
                .findFirst()
                .orElse("java.lang." + written);
    }

    static boolean owns(Class<?> type) {
        return type.getClassLoader() instanceof SubjectLoader;
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith(PACKAGE + ".") || SHARED.contains(name)) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        try {
            byte[] bytes = Files.readAllBytes(file(name));
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private Path file(String name) {
        return classes.resolve(name.replace('.', '/') + ".class");
    }
}
