package io.stampede.monitor.stats;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Limits;
import io.stampede.monitor.fleet.Merged;
import io.stampede.monitor.fleet.Merged.Rule;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Predicts when some caches' fresh entries will be reloaded. It looks ahead by their longest {@code ttl}, but by ten
 * seconds at least and ten minutes at most.
 */
public final class Forecast {

    private static final int MAX_STEPS = 60;
    private static final long NEAREST_HORIZON = 10;
    private static final long FARTHEST_HORIZON = 600;

    /**
     * The loads that are coming, in equal steps of time.
     *
     * @param loads the loads that fall due in each step from now; the first includes those that are due already
     * @param capacity the loads that the upstream can do in one step, if its limits and its delta are known
     */
    public record Due(
            @Merged(Rule.UNIT) long stepSeconds,
            @Merged(Rule.SUM_UNLESS_SHARED) List<Long> loads,
            @Merged(Rule.SUM_UNLESS_SHARED) @Nullable Double capacity) {}

    private final long stepSeconds;
    private final double[] loads;
    private double deltaSum;
    private double firstLoads;

    public Forecast(List<NamedCache> caches) {
        long ttl = caches.stream()
                .mapToLong(cache -> cache.policy().ttl().toSeconds())
                .max()
                .orElse(0);
        long horizon = Math.max(NEAREST_HORIZON, Math.min(ttl, FARTHEST_HORIZON));
        stepSeconds = (horizon + MAX_STEPS - 1) / MAX_STEPS;
        loads = new double[(int) ((horizon + stepSeconds - 1) / stepSeconds)];
    }

    /**
     * Adds the coming loads of one entry.
     *
     * @param nanosFromNow when the entry is next due
     * @param period the time between its later loads; infinite if nobody reads it
     * @param share the entry's share of one load, which is less than 1 in a batch
     */
    void add(double nanosFromNow, double period, double delta, double share) {
        deltaSum += share * delta;
        firstLoads += share;
        double step = (double) (stepSeconds * Units.SECOND);
        // An entry may reload many times in one step. Those loads are added together, which keeps this loop short.
        double stride = Math.max(1, period / step);
        double each = share * Math.max(1, step / period);
        for (double at = Math.max(0, nanosFromNow) / step; at < loads.length; at += stride) {
            loads[(int) at] += each;
        }
    }

    public Due due(@Nullable Limits limits) {
        Double capacity = limits == null || deltaSum == 0
                ? null
                : Units.rounded(stepSeconds * Units.SECOND / limits.timeToLoad(1, deltaSum / firstLoads));
        return new Due(
                stepSeconds,
                Arrays.stream(loads)
                        .mapToObj(sum -> (long) Math.ceil(Units.rounded(sum)))
                        .toList(),
                capacity);
    }
}
