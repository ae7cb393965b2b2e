package io.stampede.history;

import java.util.ArrayList;
import java.util.List;

/** A mutable value. Every caller spoils the one they get, so the checker finds no origin for one that another has had. */
public final class Row {

    private final List<Long> value = new ArrayList<>();

    Row(long value) {
        this.value.add(value);
    }

    public long value() {
        return value.get(0);
    }

    /** Returns the value, and leaves one in its place that no load or put has made. */
    long spoil() {
        return value.set(0, -1L);
    }

    /** A row with something that Redis cannot hold, so that it stays in the process of the node that made it. */
    public static final class Held {

        final Row row;
        final Runnable callback = () -> {};

        Held(long value) {
            row = new Row(value);
        }

        public long value() {
            return row.value();
        }
    }
}
