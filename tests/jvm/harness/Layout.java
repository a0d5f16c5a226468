package harness;

import java.lang.reflect.Field;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Where one JVM put the fields of the subject classes. */
record Layout(Json classes) {
    /** The running JVM's layout, in the JSON form that the constructor takes. */
    static Map<String, Object> measure(List<Class<?>> types) throws ReflectiveOperationException {
        Map<String, Object> classes = new LinkedHashMap<>();
        for (Class<?> type : types) {
            Map<String, Object> fields = new LinkedHashMap<>();
            for (Field field : Heap.fields(type)) {
                fields.put(field.getName(), Map.of("offset", Internals.offset(field),
                        "type", field.getType().getTypeName()));
            }
            classes.put(type.getName(), fields);
        }
        return classes;
    }

    /** The field as the value syntax spells it by offset: "@12". */
    String offset(String holder, String field) {
        return "@" + classes.get(holder).get(field).get("offset").text();
    }

    String type(String holder, String field) {
        return classes.get(holder).get(field).get("type").text();
    }
}
