package subjects;

/** Strings, through the library's inlined accessors. */
final class Strings {
    @Inputs(warm = {"\"replay\""}, cold = {"\"\"", "\"\\u20acuro\"", "null"})
    static int length(String text) {
        return text.length();
    }

    @Inputs(warm = {"\"\"", "\"x\""}, cold = {"null"})
    static boolean isEmpty(String text) {
        return text.isEmpty();
    }

    @Inputs(warm = {"\"replay\", 2"}, cold = {"\"caf\\u00e9\", 3", "null, 0"})
    static char charAt(String text, int index) {
        return text.charAt(index);
    }

    @Inputs(warm = {"\"the quick brown fox\""}, cold = {"\"a\"", "\"\"", "null"})
    static int hash(String text) {
        int hash = 0;
        for (int i = 0; i < text.length(); i++) {
            hash = 31 * hash + text.charAt(i);
        }
        return hash;
    }

    /** Last by name, because its trap stays in the profile of the library's own methods. */
    @Inputs(warm = {"\"replay\", 2"}, c2Only = {"\"replay\", 6"})
    static char outOfRange(String text, int index) {
        return text.charAt(index);
    }
}
