package io.stampede.monitor.stats;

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

    /** The next of 1, 2, 3, 5, 10, 20 and so on. The steps are so wide that advice stays put while an estimate drifts. */
    public static long steady(double atLeast) {
        double power = Math.pow(10, Math.floor(Math.log10(Math.max(1, atLeast))));
        double first = Math.ceil(Math.max(1, atLeast) / power);
        return (long) (power * (first <= 3 ? first : first <= 5 ? 5 : 10));
    }

    /** A {@link #steady} number of milliseconds, seconds or minutes, written as a property's value. */
    public static String steadyDuration(double nanos) {
        if (nanos <= SECOND / 2.0) {
            return steady(nanos / 1e6) + "ms";
        }
        return nanos <= 30.0 * SECOND ? steady(nanos / 1e9) + "s" : steady(nanos / 60e9) + "m";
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
