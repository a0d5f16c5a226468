package harness;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A JSON value that another of the test's programs wrote. A missing member reads as null. */
record Json(Object content) {
    static Json parse(String text) {
        return new Json(new Reader(text).value());
    }

    boolean present() {
        return content != null;
    }

    Json get(String key) {
        return new Json(content instanceof Map<?, ?> map ? map.get(key) : null);
    }

    List<Json> items() {
        return content instanceof List<?> list ? list.stream().map(Json::new).toList() : List.of();
    }

    Map<String, Json> members() {
        Map<String, Json> members = new LinkedHashMap<>();
        if (content instanceof Map<?, ?> map) {
            map.forEach((key, member) -> members.put((String) key, new Json(member)));
        }
        return members;
    }

    String text() {
        return String.valueOf(content);
    }

    private static final class Reader {
        private final String text;
        private int position;

        Reader(String text) {
            this.text = text;
        }

        Object value() {
            if (accept('{')) {
                Map<Object, Object> map = new LinkedHashMap<>();
                while (!accept('}')) {
                    map.put(value(), value());
                }
                return map;
            }
            if (accept('[')) {
                List<Object> list = new ArrayList<>();
                while (!accept(']')) {
                    list.add(value());
                }
                return list;
            }
            return accept('"') ? string() : word();
        }

        private String string() {
            int start = position;
            while (text.charAt(position) != '"') {
                position += text.charAt(position) == '\\' ? 2 : 1;
            }
            return ValueParser.unescape(text.substring(start, position++));
        }

        private Object word() {
            int start = position;
            while (",]} \n".indexOf(text.charAt(position)) < 0) {
                position++;
            }
            String word = text.substring(start, position);
            return switch (word) {
                case "null" -> null;
                case "true", "false" -> Boolean.valueOf(word);
                default -> new java.math.BigDecimal(word);
            };
        }

        private boolean accept(char wanted) {
            while (",: \n".indexOf(text.charAt(position)) >= 0) {
                position++;
            }
            boolean found = text.charAt(position) == wanted;
            position += found ? 1 : 0;
            return found;
        }
    }
}
