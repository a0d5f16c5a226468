package subjects;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a static method a subject whose inputs follow from its parameter types: edge values for
 * primitives, and arrays of them in several lengths. All arrays of one input have the same length.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Sampled {
    /** Without it the compiled code makes a real call, so the subject is left out. */
    enum Need { C2, AVX, FMA }

    Need[] value() default {};

    /**
     * Its vector code may read a lookup table of the JVM's, which no text dump holds. A replay must
     * then stop and say so. Any result that it does give is compared as usual.
     */
    boolean readsTable() default false;
}
