package harness;

import java.util.Map;

/** What one JVM printed, and what its compiled code did on each input. */
record Recording(Configuration configuration, Dump dump, Json meetings,
        Map<Trap.Place, Trap> traps) {
    boolean has(Subject.Input input) {
        return meeting(input).present();
    }

    int compileId(Subject.Input input) {
        return Integer.parseInt(meeting(input).get("id").text());
    }

    /** Null if the compiled code ran to its end. */
    Trap trap(Subject.Input input) {
        Json meeting = meeting(input);
        return traps.get(new Trap.Place(meeting.get("thread").text(), meeting.get("id").text()));
    }

    Layout layout() {
        return new Layout(meetings.get("layout"));
    }

    Recording with(Dump other) {
        return new Recording(configuration, other, meetings, traps);
    }

    private Json meeting(Subject.Input input) {
        return meetings.get("inputs").get(input.key);
    }
}
