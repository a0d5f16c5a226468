package harness;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A JVM's whole output, and the text of each nmethod in it by compile id. */
record Dump(Path path, Map<Integer, String> listings) {
    private static final Pattern HEADER =
            Pattern.compile("Compiled method \\(c[12]\\) +\\d+ +(\\d+) ");
    private static final Pattern FIELD_NOTE = Pattern.compile(";\\*(?:get|put)field (\\w+)");
    private static final Pattern CODE_LINE =
            Pattern.compile("(?m)^ *0x\\p{XDigit}+:([ |\\p{XDigit}]+)$");
    /** Old JDKs mark no end, but the harness's next line or the next listing comes after it. */
    private static final Pattern END =
            Pattern.compile("\\[/MachCode]\n|(?=Warming up |Compiled method \\()|\\z");

    static Dump read(Path path) throws IOException {
        String text = Files.readString(path, StandardCharsets.ISO_8859_1);
        Map<Integer, String> listings = new HashMap<>();
        for (Matcher header = HEADER.matcher(text); header.find();) {
            Matcher end = END.matcher(text);
            end.find(header.end());
            listings.put(Integer.valueOf(header.group(1)),
                    text.substring(header.start(), end.end()));
        }
        return new Dump(path, listings);
    }

    /** In the method line, or in a note on the method's own metadata. */
    boolean hasSignature(int id, Subject subject) {
        return listings.get(id)
                .contains("'" + subject.method().getName() + "' '" + subject.descriptor() + "'");
    }

    /** JDK 8 prints a method's constants under -XX:+PrintAssembly, but not when asked by name. */
    boolean omitsConstants(int id) {
        return listings.get(id).contains("\n constants ")
                && listings.get(id).contains("Decoding CodeBlob");
    }

    boolean usesX87(int id) {
        return listings.get(id).contains(": fld") || listings.get(id).contains(": fild");
    }

    Set<String> fieldNames(int id) {
        return FIELD_NOTE.matcher(listings.get(id)).results().map(note -> note.group(1))
                .collect(Collectors.toSet());
    }

    /** Overwrites the first place where a listing's code holds some bytes, given in hex. */
    static String replaceBytes(String listing, String from, String to) {
        StringBuilder digits = new StringBuilder();
        List<Integer> positions = new ArrayList<>();
        for (Matcher line = CODE_LINE.matcher(listing); line.find();) {
            for (int i = line.start(1); i < line.end(1); i++) {
                if (Character.isLetterOrDigit(listing.charAt(i))) {
                    digits.append(listing.charAt(i));
                    positions.add(i);
                }
            }
        }
        int found = digits.indexOf(from);
        StringBuilder changed = new StringBuilder(listing);
        for (int i = 0; found >= 0 && i < to.length(); i++) {
            changed.setCharAt(positions.get(found + i), to.charAt(i));
        }
        return changed.toString();
    }
}
