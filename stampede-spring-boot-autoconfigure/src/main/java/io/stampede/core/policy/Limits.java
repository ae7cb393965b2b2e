package io.stampede.core.policy;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.NumberUtils;

/**
 * What an upstream can take.
 *
 * @param concurrency the most loads at a time, over all caches and nodes
 * @param rate the quota, or null if there is none
 * @param queue the most loads that may wait for a permit on one node
 * @param automatic whether a lower concurrency is found from the load times
 */
public record Limits(int concurrency, @Nullable Rate rate, int queue, boolean automatic) {

    /** The largest concurrency. An upstream that declares no number has this one. */
    public static final int MAX_CONCURRENCY = 100_000;

    /** The limits of {@code concurrency: auto}. The queue is so long that no burst of callers is refused. */
    public static final Limits AUTOMATIC = new Limits(MAX_CONCURRENCY, null, 100_000, true);

    /** The limits that automatic jitter assumes for a cache that names no upstream. They are not enforced. */
    public static final Limits ASSUMED = new Limits(8, null, 0);

    private static final int DEFAULT_QUEUE = 1000;

    public Limits(int concurrency, @Nullable Rate rate, int queue) {
        this(concurrency, rate, queue, false);
    }

    /** Checks what is set for one name under {@code stampede.upstreams}. */
    public static Limits parse(
            String upstream, @Nullable String concurrency, @Nullable String rate, @Nullable Integer queue) {
        String path = Setting.path("upstreams", upstream);
        SettingValue quota = SettingValue.of(path + ".rate", rate);
        SettingValue atOnce = SettingValue.of(path + ".concurrency", concurrency);
        if (atOnce == null && quota == null) {
            throw new SetupException(path + " limits nothing.", "Set " + path + ".concurrency, or " + path + ".rate.");
        }
        if (queue != null && queue < 0) {
            throw new SettingValue(path + ".queue", queue.toString()).refused("is negative", "Use 0 or more.");
        }
        boolean automatic = atOnce != null && atOnce.value().equalsIgnoreCase("auto");
        return new Limits(
                atOnce == null || automatic ? MAX_CONCURRENCY : parseConcurrency(atOnce),
                quota == null ? null : Rate.parse(quota),
                Objects.requireNonNullElse(queue, automatic ? AUTOMATIC.queue : DEFAULT_QUEUE),
                automatic);
    }

    private static int parseConcurrency(SettingValue written) {
        String fix = "Use 1 to " + MAX_CONCURRENCY + ", or auto.";
        try {
            int number = NumberUtils.parseNumber(written.value(), Integer.class);
            if (number < 1 || number > MAX_CONCURRENCY) {
                throw written.refused("is out of range", fix);
            }
            return number;
        } catch (NumberFormatException e) {
            throw written.refused("is not a whole number", fix);
        }
    }

    public Limits withConcurrency(int loads) {
        return new Limits(loads, rate, queue, automatic);
    }

    /** The least time in which this upstream can load so many keys, if each takes {@code delta} nanoseconds. */
    public double timeToLoad(double keys, double delta) {
        double perKey = delta / concurrency;
        return keys * (rate == null ? perKey : Math.max(perKey, (double) rate.windowNanos() / rate.loads()));
    }
}
