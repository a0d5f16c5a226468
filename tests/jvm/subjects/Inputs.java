package subjects;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a method a subject. An input is its arguments in nmreplay's value syntax, the receiver
 * first, and then any static fields of its class: {@code "Node{value=1}, 7; count=3"}. An input
 * gives every field that the method reads.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Inputs {
    /** Run until the method is compiled, so they decide its profile. They are compared too. */
    String[] warm();

    /** Met first by the compiled code. */
    String[] cold() default {};

    /** Cold inputs on which C2 traps, but C1 would go on into a real call. */
    String[] c2Only() default {};
}
