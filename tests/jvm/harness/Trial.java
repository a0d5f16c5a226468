package harness;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** One replay: an input, on the nmethod that it met, under conditions that must not matter. */
record Trial(Recording recording, Subject subject, Subject.Input input, Variant variant) {
    /** Each lists the switches of the driver that it turns on. */
    enum Variant {
        PLAIN,
        SLOW_PATHS("tlab_full", "polls_armed", "entry_barrier_armed", "marking", "satb_queue_full",
                "card_queue_full", "gc_at_polls"),
        MARKING("marking", "cards_dirty"),
        EVACUATING("evacuating"),
        UNVERIFIED_ENTRY("unverified_entry"),
        /** Fields go by name where the nmethod's notes have the name. */
        BY_NAME;

        private final List<String> switches;

        Variant(String... switches) {
            this.switches = List.of(switches);
        }
    }

    /** Every trial that tells something new about the subject. */
    static List<Trial> all(Recording recording, Subject subject) {
        List<Trial> trials = new ArrayList<>();
        for (Subject.Input input : subject.inputs()) {
            for (Variant variant : Variant.values()) {
                Trial trial = new Trial(recording, subject, input, variant);
                if (recording.has(input) && trial.applies()) {
                    trials.add(trial);
                }
            }
        }
        return trials;
    }

    private boolean applies() {
        if (subject.isSampled()) {
            // Only a poll in a loop can matter to code that touches no reference.
            return variant == Variant.PLAIN
                    || variant == Variant.SLOW_PATHS && subject.isSampledLoop();
        }
        return switch (variant) {
            case EVACUATING -> recording.configuration().collector().movesConcurrently();
            case UNVERIFIED_ENTRY -> !subject.isStatic();
            case BY_NAME -> recording.configuration().extra() == Configuration.Extra.NAMES
                    && !literals().equals(
                            new Trial(recording, subject, input, Variant.PLAIN).literals());
            default -> true;
        };
    }

    int compileId() {
        return recording.compileId(input);
    }

    /** The descriptor to give, or null when the dump has it. */
    String signature() {
        return recording.dump().hasSignature(compileId(), subject) ? null : subject.descriptor();
    }

    List<String> args() {
        return literals().subList(0, input.args.size());
    }

    /** The places of the input's statics, in order. */
    List<String> staticPlaces() {
        return input.statics.keySet().stream()
                .map(name -> subject.holder() + "."
                        + recording.layout().offset(subject.holder(), name))
                .toList();
    }

    /** One line of the driver's input. */
    String request() {
        List<Object> statics = new ArrayList<>();
        for (String place : staticPlaces()) {
            statics.add(Map.of("place", place,
                    "value", literals().get(input.args.size() + statics.size())));
        }
        Map<String, Object> request = new LinkedHashMap<>();
        request.put("id", compileId());
        request.put("signature", signature());
        request.put("args", args());
        request.put("statics", statics);
        request.put("store_sizes", subject.isSampledLoop() && variant == Variant.PLAIN);
        variant.switches.forEach(name -> request.put(name, true));
        return JsonWriter.write(request);
    }

    private List<String> literals() {
        Set<String> named =
                variant == Variant.BY_NAME ? recording.dump().fieldNames(compileId()) : Set.of();
        return Value.print(input.roots(), (holder, field) -> named.contains(field)
                ? field : recording.layout().offset(holder, field));
    }

    @Override
    public String toString() {
        return subject.name() + "(" + input.text + "), "
                + variant.name().toLowerCase(Locale.ROOT);
    }
}
