package harness;

/** Where one JVM put the fields of the subject classes. */
record Layout(Json classes) {
    /** The field as the value syntax spells it by offset: "@12". */
    String offset(String holder, String field) {
        return "@" + classes.get(holder).get(field).get("offset").text();
    }

    String type(String holder, String field) {
        return classes.get(holder).get(field).get("type").text();
    }
}
