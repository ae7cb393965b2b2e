package io.stampede.actuate.stats;

import java.time.Duration;

/** Turns the engine's nanoseconds into figures to read and values to set. */
public final class Units {

    public static final long SECOND = Duration.ofSeconds(1).toNanos();

    private Units() {}

    /** To the microsecond. */
    public static double millis(double nanos) {
        return Math.round(nanos / 1e3) / 1e3;
    }

    public static double rounded(double figure) {
        return Math.round(figure * 100) / 100.0;
    }

    /** For a sentence. */
    public static String spoken(double nanos) {
        return nanos < SECOND ? Math.round(nanos / 1e6) + " ms" : Math.round(nanos / 1e8) / 10.0 + " s";
    }

    /** A property's value: a round duration of at least this length. */
    public static String atLeast(double nanos) {
        if (nanos < SECOND) {
            return (long) Math.ceil(nanos / 1e7) * 10 + "ms";
        }
        long seconds = (long) Math.ceil(nanos / 1e9);
        return seconds < 120 ? seconds + "s" : (seconds + 59) / 60 + "m";
    }
}
