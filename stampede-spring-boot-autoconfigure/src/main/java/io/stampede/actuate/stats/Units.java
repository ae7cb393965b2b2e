package io.stampede.actuate.stats;

import java.time.Duration;

/** Turns the engine's nanoseconds into figures to read and values to set. */
public final class Units {

    public static final long SECOND = Duration.ofSeconds(1).toNanos();

    private Units() {}

    /** Converts to milliseconds, rounded to the microsecond. */
    public static double millis(double nanos) {
        return Math.round(nanos / 1e3) / 1e3;
    }

    public static double rounded(double figure) {
        return Math.round(figure * 100) / 100.0;
    }

    /** A duration for a message, such as {@code 400 ms} or {@code 1.5 s}. */
    public static String readable(double nanos) {
        return nanos < SECOND ? Math.round(nanos / 1e6) + " ms" : Math.round(nanos / 1e8) / 10.0 + " s";
    }

    /** A round duration of at least this length, written as a property's value, such as {@code 90s}. */
    public static String atLeast(double nanos) {
        if (nanos < SECOND) {
            return (long) Math.ceil(nanos / 1e7) * 10 + "ms";
        }
        long seconds = (long) Math.ceil(nanos / 1e9);
        return seconds < 120 ? seconds + "s" : (seconds + 59) / 60 + "m";
    }
}
